/* The short-range force and energy of a pair of atoms. model/nonbonded.h defines the shapes. */
#pragma once

#include "base/real.h"
#include "model/mesh_share.h"
#include "model/split_polynomial.h"

#define RATIO_MAX_TERMS 10
#define RATIO_USUAL_TERMS 5

/* (above[0] + above[1] s + above[2] s^2) / (1 + below[0] s + below[1] s^2 + ...), with `count` terms in `below`. */
typedef struct Ratio {
  float above[3];
  int count;
  float below[RATIO_MAX_TERMS];
} Ratio;

/* What the mesh takes from a pair of unit charges, erf(beta r) / r, and its force over r, as functions of s = r^2. */
typedef struct Screening {
  Ratio energy, force;
} Screening;

enum { COULOMB_FORM_NONE, COULOMB_FORM_FIELD, COULOMB_FORM_EWALD, COULOMB_FORM_POLYNOMIAL };
enum { VDW_FORM_NONE, VDW_FORM_PLAIN, VDW_FORM_FORCE_SWITCH, VDW_FORM_POTENTIAL_SWITCH, VDW_FORM_MESH_SHARE };

/* A PowerShape divided by its power, for use with 6 c6 and 12 c12. */
typedef struct ScaledPower {
  float a, b, shift;
} ScaledPower;

typedef struct PairForms {
  int coulomb, vdw;
  float cutoff_squared, vdw_cutoff_squared; /* the first is that of all pairs */
  int vdw_is_shorter;
  float coulomb_factor, beta, k_rf, coulomb_shift;
  Screening screening;
  SplitPolynomial split; /* with a cut-off of its own, at most that of all pairs */
  float switch_start, inverse_switch_width;
  int narrow_switch; /* at most 1 nm wide */
  ScaledPower dispersion, repulsion;
  MeshShare mesh_share;
} PairForms;

/* Forces are given over r, positive when they repel. */

FUNCTION Real ratio_at(const Ratio *ratio, Real s) {
  Real below = real_of(0);
  UNROLL
  for (int n = RATIO_MAX_TERMS - 1; n >= 0; n--) {
    if (n < ratio->count) below = n + 1 == ratio->count ? real_of(ratio->below[n]) : below * s + ratio->below[n];
  }
  return real_divide((ratio->above[2] * s + ratio->above[1]) * s + ratio->above[0], below * s + 1);
}

/* Whether Coulomb ends at split.cutoff_squared. The caller tests that: the polynomial is wrong beyond. */
FUNCTION bool coulomb_has_own_cutoff(const PairForms *forms) {
  return forms->coulomb == COULOMB_FORM_POLYNOMIAL;
}

/* `charges` is their product, with the Coulomb factor. */
FUNCTION Real coulomb_force(const PairForms *forms, Real r2, Real inverse_r, Real charges) {
  const Real less = forms->coulomb == COULOMB_FORM_POLYNOMIAL ? split_force(&forms->split, r2)
                    : forms->coulomb == COULOMB_FORM_EWALD    ? ratio_at(&forms->screening.force, r2)
                                                              : real_of(2 * forms->k_rf);
  return charges * (inverse_r * inverse_r * inverse_r - less);
}

FUNCTION Real coulomb_energy(const PairForms *forms, Real r2, Real inverse_r, Real charges) {
  if (forms->coulomb == COULOMB_FORM_POLYNOMIAL) return charges * (inverse_r - split_energy(&forms->split, r2));
  const Real less = forms->coulomb == COULOMB_FORM_EWALD ? ratio_at(&forms->screening.energy, r2) : -forms->k_rf * r2;
  return charges * (inverse_r - less - forms->coulomb_shift);
}

/* `c` holds 6 c6 and 12 c12. */
FUNCTION Real plain_vdw_force_of_square(Real inverse_r2, RealPair c) {
  const Real inverse_r6 = inverse_r2 * inverse_r2 * inverse_r2;
  return (c.y * inverse_r6 - c.x) * inverse_r6 * inverse_r2;
}

FUNCTION Real plain_vdw_force(Real inverse_r, RealPair c) {
  return plain_vdw_force_of_square(inverse_r * inverse_r, c);
}

/* A force switch adds t^2 (x + y t) to the force, at t past its start. */
FUNCTION RealPair force_switch_terms(const PairForms *forms, RealPair c) {
  RealPair terms;
  terms.x = c.y * forms->repulsion.a - c.x * forms->dispersion.a;
  terms.y = c.y * forms->repulsion.b - c.x * forms->dispersion.b;
  return terms;
}

/* With the input's modifier. A caller that has no use for the energy does not pay for it. */
FUNCTION Real vdw_force_from_terms(const PairForms *forms, Real r2, Real inverse_r, RealPair c, RealPair terms,
                                   Real *energy) {
  if (forms->vdw == VDW_FORM_MESH_SHARE) { /* c.x is the mesh's c6 */
    const Real push = mesh_share_at(&forms->mesh_share, r2, energy);
    *energy = c.x * (*energy - forms->mesh_share.shift);
    return c.x * push;
  }
  const Real inverse_r2 = inverse_r * inverse_r;
  const Real inverse_r6 = inverse_r2 * inverse_r2 * inverse_r2;
  Real force = plain_vdw_force(inverse_r, c);
  *energy = (c.y * inverse_r6 * (1.0F / 12) - c.x * (1.0F / 6)) * inverse_r6 -
            (c.y * forms->repulsion.shift - c.x * forms->dispersion.shift);
  if (forms->vdw == VDW_FORM_PLAIN) return force;

  const Real t = real_positive_fma(r2, inverse_r, -forms->switch_start, forms->narrow_switch);
  if (forms->vdw == VDW_FORM_FORCE_SWITCH) {
    *energy -= t * t * t * (terms.x * (1.0F / 3) + terms.y * t * 0.25F);
    return force + (t * t * inverse_r) * (terms.x + terms.y * t);
  }
  const Real u = t * forms->inverse_switch_width;
  const Real factor = 1 + u * u * u * (-10 + u * (15 - 6 * u));
  const Real hump = u * (1 - u);
  force = force * factor + *energy * inverse_r * (30 * forms->inverse_switch_width) * hump * hump;
  *energy *= factor;
  return force;
}

FUNCTION Real vdw_force(const PairForms *forms, Real r2, Real inverse_r, RealPair c, Real *energy) {
  return vdw_force_from_terms(forms, r2, inverse_r, c, force_switch_terms(forms, c), energy);
}
