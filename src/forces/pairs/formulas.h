/* The short-range force and energy of a pair of atoms. forces/nonbonded.h defines the shapes. */
#ifndef SALTUS_FORCES_PAIRS_FORMULAS_H
#define SALTUS_FORCES_PAIRS_FORMULAS_H

#include "saltus/kernel.h"

#define SCREENING_MAX_TERMS 10

/* Ewald's screened force, relative to Coulomb's: exp2(decay r^2) (1 + term[0] r^2 + term[1] r^3 + ...). */
typedef struct Screening {
  float decay;
  int term_count;
  float term[SCREENING_MAX_TERMS];
} Screening;

enum { COULOMB_FORM_NONE, COULOMB_FORM_FIELD, COULOMB_FORM_EWALD };
enum { VDW_FORM_NONE, VDW_FORM_PLAIN, VDW_FORM_FORCE_SWITCH, VDW_FORM_POTENTIAL_SWITCH };

/* A PowerShape divided by its power, for use with 6 c6 and 12 c12. */
typedef struct ScaledPower {
  float a, b, shift;
} ScaledPower;

typedef struct PairForms {
  int coulomb, vdw;
  float cutoff_squared, vdw_cutoff_squared;
  float coulomb_factor, beta, k_rf, coulomb_shift;
  Screening screening;
  float switch_start, inverse_switch_width;
  int narrow_switch; /* at most 1 nm wide */
  ScaledPower dispersion, repulsion;
} PairForms;

/* Forces are given over r, positive when they repel. */

/* Of two unit charges. Odd and even powers of r are summed apart, so r itself is never needed. */
FUNCTION float screened_force(const Screening *screening, float r2, float inverse_r, float charges) {
  float odd = 0;
  float even = 0;
  UNROLL
  for (int n = SCREENING_MAX_TERMS - 1; n >= 0; n--) {
    if (n >= screening->term_count) continue;
    const bool highest = n + 2 >= screening->term_count;
    if (n % 2 == 0) odd = highest ? screening->term[n] : odd * r2 + screening->term[n];
    if (n % 2 == 1) even = highest ? screening->term[n] : even * r2 + screening->term[n];
  }
  return ((inverse_r * inverse_r + odd) * inverse_r + even) * (charges * fast_exp2(screening->decay * r2));
}

/* `charges` is their product, with the Coulomb factor. */
FUNCTION float coulomb_force(const PairForms *forms, float r2, float inverse_r, float charges) {
  if (forms->coulomb == COULOMB_FORM_EWALD) return screened_force(&forms->screening, r2, inverse_r, charges);
  return charges * (inverse_r * inverse_r * inverse_r - 2 * forms->k_rf);
}

FUNCTION float coulomb_energy(const PairForms *forms, float r2, float inverse_r, float charges) {
  if (forms->coulomb == COULOMB_FORM_EWALD) {
    return charges * (erfcf(forms->beta * r2 * inverse_r) * inverse_r - forms->coulomb_shift);
  }
  return charges * (inverse_r + forms->k_rf * r2 - forms->coulomb_shift);
}

/* `c` holds 6 c6 and 12 c12. A caller that has no use for the energy does not pay for it. */
FUNCTION float vdw_force(const PairForms *forms, float r2, float inverse_r, float2 c, float *energy) {
  const float inverse_r2 = inverse_r * inverse_r;
  const float inverse_r6 = inverse_r2 * inverse_r2 * inverse_r2;
  float force = (c.y * inverse_r6 - c.x) * inverse_r6 * inverse_r2;
  *energy = (c.y * inverse_r6 * (1.0F / 12) - c.x * (1.0F / 6)) * inverse_r6 -
            (c.y * forms->repulsion.shift - c.x * forms->dispersion.shift);
  if (forms->vdw == VDW_FORM_PLAIN) return force;

  const float past = r2 * inverse_r - forms->switch_start;
  const float t = forms->narrow_switch ? saturate(past) : fmaxf(past, 0.0F);
  if (forms->vdw == VDW_FORM_FORCE_SWITCH) {
    const float a = c.y * forms->repulsion.a - c.x * forms->dispersion.a;
    const float b = c.y * forms->repulsion.b - c.x * forms->dispersion.b;
    *energy -= t * t * t * (a * (1.0F / 3) + b * t * 0.25F);
    return force + (t * t * inverse_r) * (a + b * t);
  }
  const float u = t * forms->inverse_switch_width;
  const float factor = 1 + u * u * u * (-10 + u * (15 - 6 * u));
  const float hump = u * (1 - u);
  force = force * factor + *energy * inverse_r * (30 * forms->inverse_switch_width) * hump * hump;
  *energy *= factor;
  return force;
}

#endif
