/* What many threads add to: forces, energies and the virial. All are integers, so the order of additions changes no
 * bit. */
#ifndef SALTUS_SPACE_SUMS_H
#define SALTUS_SPACE_SUMS_H

#include "base/vec.h"
#include "model/interaction_type.h"

/* A force buffer holds three int64_t an atom, in units of 2^-FORCE_BITS kJ/(mol nm). One addition is cut to
 * FORCE_LIMIT, which NaN becomes too, so that 32 of them cannot wrap. Dynamics calls far less than that a blow-up. */
#define FORCE_BITS 20
#define FORCE_SCALE 1048576.0F
#define FORCE_LIMIT 2.7e11F

FUNCTION int64_t force_to_fixed(float f) {
  if (TARGET_HOST && fabsf(f) < FORCE_LIMIT) return round_to_long(f * FORCE_SCALE); /* fminf is a call there */
  return round_to_long(fmaxf(fminf(f, FORCE_LIMIT), -FORCE_LIMIT) * FORCE_SCALE);
}

#if TARGET_HOST
#define MODEST_FORCE 0x1p30F

/* The same bits below MODEST_FORCE, in a form that becomes vectors: doubles near 1.5 2^52 are one apart. */
FUNCTION int64_t modest_force_to_fixed(float f) {
  const union {
    double real;
    int64_t bits;
  } zero = {0x1.8p52}, sum = {0x1.8p52 + (double)f * FORCE_SCALE};
  return sum.bits - zero.bits;
}
#endif

FUNCTION void force_add(GLOBAL int64_t *force, int atom, Vec f) {
  GLOBAL int64_t *at = force + 3 * (int64_t)atom;
  atomic_add_long(at, force_to_fixed(f.x));
  atomic_add_long(at + 1, force_to_fixed(f.y));
  atomic_add_long(at + 2, force_to_fixed(f.z));
}

FUNCTION Vec force_read(GLOBAL const int64_t *force, int atom) {
  GLOBAL const int64_t *at = force + 3 * (int64_t)atom;
  return vec_scale(vec((float)at[0], (float)at[1], (float)at[2]), 1.0F / FORCE_SCALE);
}

/* A real number, to 2^-24, in two words. One addition is cut to SUM_LIMIT, which NaN becomes too. */
typedef struct Sum {
  int64_t coarse, fine;
} Sum;

#define SUM_LIMIT 1e21
#define SUM_COARSE_UNIT 65536.0
#define SUM_FINE_SCALE 16777216.0

/* Up to 2^24 additions. Sum within a warp or block first: all threads meet at this one address. */
FUNCTION void sum_add(GLOBAL Sum *sum, double value) {
  const double limited = fmax(fmin(value, SUM_LIMIT), -SUM_LIMIT);
  const double coarse = rint(limited / SUM_COARSE_UNIT);
  if (coarse != 0) atomic_add_long(&sum->coarse, (int64_t)coarse);
  if (value != 0) atomic_add_long(&sum->fine, (int64_t)rint((limited - coarse * SUM_COARSE_UNIT) * SUM_FINE_SCALE));
}

FUNCTION double sum_value(Sum sum) {
  return (double)sum.coarse * SUM_COARSE_UNIT + (double)sum.fine / SUM_FINE_SCALE;
}

/* Adds the values of a warp's lanes. */
FUNCTION void sum_add_lanes(Lanes lanes, GLOBAL Sum *sum, double value) {
  const double total = lane_sum_double(lanes, value);
  if (LANE == 0) sum_add(sum, total);
}

/* The potential terms and their virial, -1/2 sum x f, by rows. Zero at the start of each step that has STEP_VIRIAL. */
typedef struct Tally {
  Sum energy[INTERACTION_COUNT];
  Sum virial[9];
} Tally;

#endif
