/* A pair between two states: V = (1 - lambda) V_A + lambda V_B, each softened by how far it has faded.
 *
 * Beutler et al. (Chem. Phys. Lett. 222, 529, 1994) take V at the distance whose sixth power is
 * r^6 + alpha sigma^6 faded^p. Gapsys et al. (J. Chem. Theory Comput. 8, 2373, 2012) continue V by its Taylor series
 * of second order, inside a radius that goes as faded^(1/6). */
#pragma once

#include "forces/pairs/formulas.h"

typedef struct SoftCore {
  PairForms
      forms; /* with Ewald, the bare 1 / r, which alone is softened, to the input's cut-off whatever the splitting */
  int ewald, gapsys, squared;
  int meshed;                     /* LJ-PME, which also softens the bare potential */
  float coulomb_scale, vdw_scale; /* alpha, or the factor of Gapsys's radius */
  float default_sigma6, least_sigma6;
  float longest_core; /* Gapsys's radius for Coulomb */
  int is_weak;        /* see own_add */
} SoftCore;

typedef struct PairState {
  Real charges; /* their product, in e^2 */
  RealPair lj;  /* 6 c6 and 12 c12 */
  Real mesh_c6; /* only if `meshed` */
} PairState;

/* `force` is over r, and positive when it repels. `slope` is by lambda or, for one state, by how far that has faded. */
typedef struct Blend {
  Real energy, force, slope;
} Blend;

typedef struct SoftPair {
  Blend coulomb, vdw;
} SoftPair;

/* These keep r^-3 and r^-14 finite where atoms coincide. */
#define LEAST_COULOMB_SQUARE 1e-12F
#define LEAST_VDW_SQUARE 1e-5F

FUNCTION Blend no_blend(void) {
  const Blend zero = {real_of(0), real_of(0), real_of(0)};
  return zero;
}

FUNCTION Blend blend_choose(RealTest test, Blend if_so, Blend if_not) {
  const Blend chosen = {real_choose(test, if_so.energy, if_not.energy), real_choose(test, if_so.force, if_not.force),
                        real_choose(test, if_so.slope, if_not.slope)};
  return chosen;
}

FUNCTION Blend hard_core(const SoftCore *core, bool is_coulomb, PairState state, Real r2) {
  const PairForms *forms = &core->forms;
  Blend at = no_blend();
  r2 = real_max(r2, real_of(is_coulomb ? LEAST_COULOMB_SQUARE : LEAST_VDW_SQUARE));
  const Real inverse_r = real_rsqrt(r2);
  if (is_coulomb) {
    at.energy = coulomb_energy(forms, r2, inverse_r, forms->coulomb_factor * state.charges);
    at.force = coulomb_force(forms, r2, inverse_r, forms->coulomb_factor * state.charges);
    return core->ewald ? at : blend_choose(r2 < forms->cutoff_squared, at, no_blend());
  }
  at.force = vdw_force(forms, r2, inverse_r, state.lj, &at.energy);
  return core->meshed ? at : blend_choose(r2 < forms->vdw_cutoff_squared, at, no_blend());
}

FUNCTION Blend beutler_core(const SoftCore *core, bool is_coulomb, PairState state, Real r2, Real size, float faded) {
  const Real growth = size * (core->squared ? faded : 1);
  const RealTest is_soft = growth * faded > 0;
  const Real soft_r2 = real_any(is_soft) ? real_choose(is_soft, real_cbrt(r2 * r2 * r2 + growth * faded), r2) : r2;
  const Real inverse_r4 = real_divide(real_of(1), soft_r2 * soft_r2);
  Blend at = hard_core(core, is_coulomb, state, soft_r2);
  at.slope =
      real_choose(size > 0, -at.force * (core->squared ? 2.0F : 1.0F) * growth * inverse_r4 * (1.0F / 6), real_of(0));
  at.force *= r2 * r2 * inverse_r4;
  return at;
}

/* `fixed`: the radius does not change with lambda. */
FUNCTION Blend gapsys_core(const SoftCore *core, bool is_coulomb, PairState state, Real r2, Real radius, RealTest fixed,
                           float faded) {
  const Real r = real_sqrt(r2);
  const Blend at = hard_core(core, is_coulomb, state, real_max(r2, radius * radius));
  if (!real_any(r < radius)) return at;
  const Real inverse = 1 / radius;
  const Real inverse2 = inverse * inverse;
  const Real inverse6 = inverse2 * inverse2 * inverse2;
  const Real charges = core->forms.coulomb_factor * state.charges;
  /* The second derivative by r, and minus the third times the radius. */
  const Real second = is_coulomb ? 2 * charges * (inverse2 * inverse + core->forms.k_rf)
                                 : (13 * state.lj.y * inverse6 - 7 * state.lj.x) * inverse6 * inverse2;
  const Real third = is_coulomb ? 6 * charges * inverse2 * inverse
                                : (182 * state.lj.y * inverse6 - 56 * state.lj.x) * inverse6 * inverse2;
  const Real depth = radius - r;
  const Real push = at.force * radius;
  const Blend inside = {at.energy + depth * (push + 0.5F * second * depth), (push + second * depth) / r,
                        real_choose(fixed, real_of(0), -third * depth * depth / (12 * faded))};
  return blend_choose(r < radius, inside, at);
}

FUNCTION Blend soft_state(const SoftCore *core, bool is_coulomb, PairState state, Real r2, Real scale, float faded) {
  const Real sigma6 = real_choose((state.lj.x > 0) & (state.lj.y > 0),
                                  real_max(real_divide(0.5F * state.lj.y, state.lj.x), real_of(core->least_sigma6)),
                                  real_of(core->default_sigma6));
  if (!core->gapsys) return beutler_core(core, is_coulomb, state, r2, scale * sigma6, faded);
  const Real sixth_power = (faded > 0 ? faded : 0) * (is_coulomb ? real_of(1) : 26.0F / 7 * sigma6);
  const Real radius =
      scale * real_sqrt(real_cbrt(sixth_power)) * (is_coulomb ? 1 + real_abs(state.charges) : real_of(1));
  const RealTest fixed = radius > (is_coulomb ? real_of(core->longest_core) : radius);
  return gapsys_core(core, is_coulomb, state, r2, real_choose(fixed, real_of(core->longest_core), radius), fixed,
                     faded);
}

/* A pair that repels in both states needs no soft core. */
FUNCTION Blend blend_states(const SoftCore *core, bool is_coulomb, PairState a, PairState b, Real r2, float lambda) {
  const Real scale =
      real_choose((a.lj.y > 0) & (b.lj.y > 0), real_of(0), real_of(is_coulomb ? core->coulomb_scale : core->vdw_scale));
  Blend total = no_blend();
  UNROLL for (int side = 0; side < 2; side++) {
    const PairState state = side ? b : a;
    if (!real_any(is_coulomb ? state.charges != 0 : (state.lj.x != 0) | (state.lj.y != 0))) continue;
    const float weight = side ? lambda : 1 - lambda;
    const Blend at = soft_state(core, is_coulomb, state, r2, scale, side ? 1 - lambda : lambda);
    total.energy += weight * at.energy;
    total.force += weight * at.force;
    total.slope += (side ? 1.0F : -1.0F) * (at.energy - weight * at.slope);
  }
  return total;
}

/* What a mesh has of a pair, for a unit coefficient. Its force over r is unit fall. */
typedef struct Smooth {
  Real energy, fall;
  float unit;
} Smooth;

/* `a` and `b` are the states' coefficients. */
FUNCTION Blend less_mesh(Blend total, Smooth smooth, Real a, Real b, float lambda) {
  const Real blended = (1 - lambda) * a + lambda * b;
  total.energy -= blended * smooth.energy;
  total.force -= blended * smooth.unit * smooth.fall;
  total.slope -= (b - a) * smooth.energy;
  return total;
}

/* With Ewald, its Coulomb part is the whole 1 / r. */
FUNCTION_APART SoftPair soft_pair(const SoftCore *core, PairState a, PairState b, Real r2, float coulomb_lambda,
                                  float vdw_lambda) {
  SoftPair pair;
  r2 = real_max(r2, real_of(LEAST_COULOMB_SQUARE));
  pair.coulomb = blend_states(core, true, a, b, r2, coulomb_lambda);
  pair.vdw = blend_states(core, false, a, b, r2, vdw_lambda);
  if (!core->meshed) return pair;
  Smooth smooth;
  smooth.unit = 1;
  smooth.fall = -mesh_share_at(&core->forms.mesh_share, r2, &smooth.energy);
  smooth.energy = core->forms.mesh_share.shift - smooth.energy;
  pair.vdw = blend_choose(r2 < core->forms.vdw_cutoff_squared,
                          less_mesh(pair.vdw, smooth, a.mesh_c6, b.mesh_c6, vdw_lambda), no_blend());
  return pair;
}

/* A pair of the lists. The Coulomb mesh's share is that of the main pair kernel. */
FUNCTION SoftPair soft_pair_less_mesh(const SoftCore *core, PairState a, PairState b, Real r2, float coulomb_lambda,
                                      float vdw_lambda) {
  const PairForms *forms = &core->forms;
  SoftPair pair = soft_pair(core, a, b, r2, coulomb_lambda, vdw_lambda);
  if (!core->ewald) return pair;
  Smooth smooth;
  smooth.unit = forms->coulomb_factor;
  if (forms->split.cutoff_squared > 0) {
    const RealTest is_near = r2 < forms->split.cutoff_squared;
    const Real inverse = real_rsqrt(r2);
    smooth.energy = real_choose(is_near, split_energy(&forms->split, r2), inverse);
    smooth.fall = real_choose(is_near, split_force(&forms->split, r2), inverse * inverse * inverse);
  } else {
    smooth.energy = ratio_at(&forms->screening.energy, r2);
    smooth.fall = ratio_at(&forms->screening.force, r2);
  }
  smooth.energy *= smooth.unit;
  pair.coulomb = less_mesh(pair.coulomb, smooth, a.charges, b.charges, coulomb_lambda);
  return pair;
}

#if TARGET_HOST
struct System;
/* For the pairs within the cut-off or, with `listed`, for 1-4 pairs, which have none. */
SoftCore soft_core_of(const struct System *system, bool listed);
#endif
