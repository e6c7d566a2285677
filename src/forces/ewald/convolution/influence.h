/* What each wave of the charge grid adds to the potential, the energy and the virial.
 *
 * The spectrum holds the waves with 0 <= mz <= size / 2, and counts a Nyquist wave as negative along x and y. In a
 * triclinic cell that choice shows in the last digits; it is GROMACS's. */
#pragma once

#include "forces/ewald/mesh/spline.h"
#include "model/cosine_transform.h"
#include "system/step.h"
#include "system/sums.h"

typedef struct Ewald {
  int size[3];
  float factor;      /* 1 / (4 pi epsilon0 epsilon_r), over pi */
  float decay;       /* (pi / beta)^2, or for any splitting pi^2 times its short-range integral */
  float decay_bits;  /* the same over ln 2 */
  float net_charge;  /* in e */
  float charge_unit; /* of the integer grid, in e */
  int dispersion;    /* LJ-PME, whose factor is -pi^1.5 beta^3 / 3 */
  /* Of a polynomial splitting; see model/splitting.h. */
  float spectrum_scale; /* z^2 over h^2; 0 with a Gaussian */
  CosineTransform spectrum, spectrum_fall;
} Ewald;

/* A wave number along x, and its window_gain. */
typedef struct __attribute__((aligned(8))) WaveX {
  float m, gain;
} WaveX;

/* The waves that share their numbers along y and z. */
typedef struct __attribute__((aligned(16))) WaveLine {
  float my, mz, gain;
  float weight; /* of a wave in the energy: 1/2 if the spectrum also holds its conjugate or a copy, else 1 */
} WaveLine;

#if TARGET_HOST
struct Mesh;
Ewald ewald_of(const struct Mesh *mesh);
#endif

typedef struct Influence {
  Reciprocal reciprocal;
  float strength; /* factor / volume */
} Influence;

FUNCTION Influence influence_of(const Ewald *ewald, Cell cell) {
  Influence influence;
  influence.reciprocal = reciprocal_of(cell);
  influence.strength = ewald->factor * cell.inverse_height.x * cell.inverse_height.y * cell.inverse_period;
  return influence;
}

FUNCTION bool cell_is_same(const Cell *a, const Cell *b) {
  return a->a.x == b->a.x && a->b.x == b->b.x && a->b.y == b->b.y && a->c.x == b->c.x && a->c.y == b->c.y &&
         a->c.z == b->c.z;
}

/* The host adds a whole block's waves in one thread, too many for a float. */
#if TARGET_HOST
typedef double PartialSum;
#else
typedef float PartialSum;
#endif

enum { WAVE_SUM_COUNT = 7, WAVE_SUM_ROOM = 32 * WAVE_SUM_COUNT };

/* The energy; then the virial's xx, xy, xz, yy, yz and zz, without the -energy / 2 on its diagonal. */
typedef struct WaveSums {
  PartialSum of[WAVE_SUM_COUNT];
} WaveSums;

FUNCTION WaveSums no_wave_sums(void) {
  WaveSums sums;
  UNROLL for (int i = 0; i < WAVE_SUM_COUNT; i++) sums.of[i] = 0;
  return sums;
}

/* 1 / h^2, or zero for the constant wave. */
FUNCTION float wave_inverse_square(Vec h) {
  return vec_square(h) > 0 ? fast_reciprocal(vec_square(h)) : 0;
}

/* With b = pi h / beta, Essmann's f(b) times 3 (equation 5.4), and minus its slope by h^2. */
FUNCTION float dispersion_shape(const Ewald *ewald, Vec h, float *fall) {
  const float b2 = ewald->decay * vec_square(h);
  const float gaussian = expf(-b2);
  const float rest = gaussian - 1.7724538509F * sqrtf(b2) * erfcf(sqrtf(b2));
  *fall = 3 * ewald->decay * rest;
  return gaussian - 2 * b2 * rest;
}

FUNCTION float wave_shape(const Ewald *ewald, Vec h) {
  float fall = 0;
  if (ewald->dispersion) return dispersion_shape(ewald, h, &fall);
  if (ewald->spectrum_scale > 0)
    return cosine_transform_at(&ewald->spectrum, ewald->spectrum_scale * vec_square(h)) * wave_inverse_square(h);
  return fast_exp2(-ewald->decay_bits * vec_square(h)) * wave_inverse_square(h);
}

FUNCTION float other_sign_if_nyquist(float m, int size) {
  return fabsf(m) == 0.5F * (float)size ? -m : m;
}

/* The potential's amplitude over the charge's, `amplitude`. With `tally`, also adds to `sums`. */
FUNCTION float wave_response(const Ewald *ewald, Influence influence, WaveX x, WaveLine line, float2 amplitude,
                             bool tally, WaveSums *sums) {
  const Vec h = reciprocal_combine(influence.reciprocal, vec(x.m, line.my, line.mz));
  const float gain = influence.strength * line.gain * x.gain;
  const float response = gain * wave_shape(ewald, h);
  if (tally) {
    const float energy = line.weight * response * (amplitude.x * amplitude.x + amplitude.y * amplitude.y);
    float fall = energy * (ewald->decay + wave_inverse_square(h));
    if (ewald->dispersion) {
      dispersion_shape(ewald, h, &fall);
      fall *= line.weight * gain * (amplitude.x * amplitude.x + amplitude.y * amplitude.y);
    } else if (ewald->spectrum_scale > 0) {
      fall = ewald->spectrum_scale * cosine_transform_at(&ewald->spectrum_fall, ewald->spectrum_scale * vec_square(h));
      fall *= line.weight * gain * (amplitude.x * amplitude.x + amplitude.y * amplitude.y);
      fall = (fall + energy) * wave_inverse_square(h);
    }
    const Vec stress = vec_scale(h, fall);
    const float terms[WAVE_SUM_COUNT] = {energy,         stress.x * h.x, stress.x * h.y, stress.x * h.z,
                                         stress.y * h.y, stress.y * h.z, stress.z * h.z};
    UNROLL for (int i = 0; i < WAVE_SUM_COUNT; i++) sums->of[i] += terms[i];
  }
  /* Where the spectrum holds both a wave and its conjugate, a real potential needs one response for the two. */
  if (line.mz != 0 && line.mz != 0.5F * (float)ewald->size[2]) return response;
  const Vec conjugate =
      vec(other_sign_if_nyquist(x.m, ewald->size[0]), other_sign_if_nyquist(line.my, ewald->size[1]), -line.mz);
  return 0.5F * (response + gain * wave_shape(ewald, reciprocal_combine(influence.reciprocal, conjugate)));
}

/* Adds a block's sums to the tally, and from the first block the energy of the background that cancels a net charge.
 * That goes as 1 / volume, so its virial is -energy / 2. `partial` has WAVE_SUM_ROOM elements. */
FUNCTION void tally_waves(const Ewald *ewald, Influence influence, Lanes lanes, WaveSums sums, bool first_block,
                          SHARED PartialSum *partial, Step step_now, GLOBAL Tally *tally) {
  UNROLL for (int i = 0; i < WAVE_SUM_COUNT; i++) {
    const PartialSum sum = TARGET_HOST ? sums.of[i] : lane_sum_float(lanes, (float)sums.of[i]);
    if (LANE == 0) partial[WARP * WAVE_SUM_COUNT + i] = sum;
  }
  barrier_block();
  const float background = -0.5F * influence.strength * ewald->decay * ewald->net_charge * ewald->net_charge;
  /* Elements 0 to 8 are the virial's, and 9 is the energy. */
  for (int element = THREAD; element < 10; element += BLOCK_SIZE) {
    const int row = min_int(element / 3, element % 3);
    const int column = max_int(element / 3, element % 3);
    const int term = 1 + row * (5 - row) / 2 + column;
    double energy = first_block && !ewald->dispersion ? background : 0;
    double virial = 0;
    NO_UNROLL for (int warp = 0; warp < BLOCK_SIZE / LANE_COUNT; warp++) {
      energy += partial[warp * WAVE_SUM_COUNT + 0];
      virial += partial[warp * WAVE_SUM_COUNT + term];
    }
    if (element < 9) {
      sum_add(&tally->virial[element], row == column ? virial - energy / 2 : virial);
    } else if (step_now.flags & STEP_ENERGY) {
      sum_add(&tally->energy[INTERACTION_COULOMB_RECIPROCAL], energy);
    }
  }
}

/* The integer grid is checked twice. A point in the outer half of its range counts as an overflow, and one that wrapped
 * all the way round changes the total charge by 2^32 units. */
FUNCTION void check_grid_points(float largest_units, Step step_now, GLOBAL Status *status) {
  if (largest_units > 0x1p30F) fault_raise(status, FAULT_CHARGE_GRID, step_now.offset, -1);
}

FUNCTION void check_total_charge(const Ewald *ewald, float total, Step step_now, GLOBAL Status *status) {
  const float allowed = 0x1p31F * ewald->charge_unit + 1e-5F * fabsf(ewald->net_charge);
  if (fabsf(total - ewald->net_charge) > allowed) fault_raise(status, FAULT_CHARGE_GRID, step_now.offset, -1);
}
