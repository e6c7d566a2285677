/* dV/dlambda of the bonded forms. Each function comes after the formula of its name, whose parameters it gets as p,
 * with their slopes d. */
#pragma once

#include "forces/bonded/bonds.h"
#include "forces/bonded/restraints.h"
#include "forces/bonded/tables.h"

#define SLOPE(formula) FUNCTION float formula##_slope(const Term *term, GLOBAL const float *p, GLOBAL const float *d)

/* x0, k: of k (x - x0)^2 / 2, where `away` is x - x0 */
FUNCTION float spring_slope(GLOBAL const float *p, GLOBAL const float *d, float away) {
  return away * (0.5F * d[1] * away - p[1] * d[0]);
}

SLOPE(harmonic_bond) {
  return spring_slope(p, d, stretch_of(term->link[0]).r - p[0]);
}

SLOPE(quartic_bond) {
  return 0.5F * spring_slope(p, d, vec_square(term->link[0]) - p[0]);
}

SLOPE(morse_bond) {
  const float away = stretch_of(term->link[0]).r - p[0];
  const float x = -expm1f(-p[2] * away);
  return x * (d[1] * x + 2 * p[1] * (1 - x) * (d[2] * away - p[2] * d[0]));
}

SLOPE(restraint_potential) {
  const float r = stretch_of(term->link[0]).r;
  const Well well = well_at(p, r);
  const float harmonic = fminf(well.excess, well.most);
  const float beyond = well.excess - harmonic;
  return d[3] * harmonic * (well.excess - 0.5F * harmonic) +
         p[3] * (beyond * (d[2] - d[1]) - harmonic * (r > p[1] ? d[1] : d[0]));
}

SLOPE(harmonic_angle) {
  return spring_slope(p, d, bend_angle(bend_at(term, 0)) - p[0]);
}

SLOPE(urey_bradley) {
  return harmonic_angle_slope(term, p, d) + spring_slope(p + 2, d + 2, outer_span(term).r - p[2]);
}

SLOPE(cosine_angle) {
  return spring_slope(p, d, bend_at(term, 0).cosine - p[0]);
}

SLOPE(linear_angle) {
  const Vec span = vec_add(term->link[0], term->link[1]);
  const Vec offset = vec_sub(vec_scale(span, p[1]), term->link[1]);
  return 0.5F * d[0] * vec_square(offset) + p[0] * d[1] * vec_dot(offset, span);
}

FUNCTION float wave_phase(const Term *term, GLOBAL const float *p) {
  return p[2] * torsion_from(torsion_at(term, 0), 0) - p[0];
}

/* phi0, k, n: V = k (1 + cos(n phi - phi0)). The tiles' Fourier series would not be linear in phi0. */
FUNCTION void wave_torsion(Term *term, GLOBAL const float *p) {
  const float phase = wave_phase(term, p);
  term->energy = p[1] * (1 + cosf(phase));
  add_torsion_slope(term, 0, torsion_at(term, 0), -p[1] * p[2] * sinf(phase));
}

SLOPE(wave_torsion) {
  const float phase = wave_phase(term, p);
  return d[1] * (1 + cosf(phase)) + p[1] * d[0] * sinf(phase);
}

SLOPE(polynomial_torsion) {
  (void)p;
  float unused = 0;
  return polynomial(d, 5, -torsion_at(term, 0).cosine, &unused);
}

SLOPE(harmonic_torsion) {
  return spring_slope(p, d, torsion_from(torsion_at(term, 0), p[0]));
}

SLOPE(position_restraint) {
  const Vec away = vec_sub(term->link[0], anchored_lever(term->cell, p));
  const Vec drift = cell_translate(term->cell, vec(d[3], d[4], d[5]), vec(d[0], d[1], d[2]));
  return 0.5F * vec_dot(away, vec(d[6] * away.x, d[7] * away.y, d[8] * away.z)) - vec_dot(term->gradient[0], drift);
}

FUNCTION float angle_well_slope(GLOBAL const float *p, GLOBAL const float *d, Bend bend) {
  const float phase = p[2] * (bend_angle(bend) - p[0]);
  return d[1] * (1 - cosf(phase)) - p[1] * p[2] * d[0] * sinf(phase);
}

SLOPE(angle_restraint) {
  return angle_well_slope(p, d, bend_between(term->link[0], term->link[2]));
}

SLOPE(angle_restraint_z) {
  return angle_well_slope(p, d, bend_between(term->link[0], vec(0, 0, 1)));
}

SLOPE(dihedral_restraint) {
  const float away = torsion_from(torsion_at(term, 0), p[0]);
  const float excess = fmaxf(fabsf(away) - p[1], 0);
  return excess * (0.5F * d[2] * excess - p[2] * (d[1] + (away > 0 ? d[0] : -d[0])));
}

SLOPE(tabulated_bond) {
  return d[0] * table_at(term, p, stretch_of(term->link[0]).r).x;
}

SLOPE(tabulated_angle) {
  return d[0] * table_at(term, p, bend_angle(bend_at(term, 0))).x;
}

SLOPE(tabulated_torsion) {
  return d[0] * table_at(term, p, table_torsion(torsion_at(term, 0))).x;
}

/* X(form, formula, lambda component) */
#define PERTURBED_FORMS(X)                               \
  X(BOND, harmonic_bond, BONDED)                         \
  X(G96_BOND, quartic_bond, BONDED)                      \
  X(MORSE, morse_bond, BONDED)                           \
  X(HARMONIC_POTENTIAL, harmonic_bond, BONDED)           \
  X(RESTRAINT_POTENTIAL, restraint_potential, RESTRAINT) \
  X(ANGLE, harmonic_angle, BONDED)                       \
  X(G96_ANGLE, cosine_angle, BONDED)                     \
  X(LINEAR_ANGLE, linear_angle, BONDED)                  \
  X(UREY_BRADLEY, urey_bradley, BONDED)                  \
  X(PROPER_DIHEDRAL, wave_torsion, BONDED)               \
  X(RB_DIHEDRAL, polynomial_torsion, BONDED)             \
  X(FOURIER_DIHEDRAL, polynomial_torsion, BONDED)        \
  X(IMPROPER_DIHEDRAL, harmonic_torsion, BONDED)         \
  X(PERIODIC_IMPROPER, wave_torsion, BONDED)             \
  X(TABULATED_BOND, tabulated_bond, BONDED)              \
  X(TABULATED_BOND_NO_EXCLUSION, tabulated_bond, BONDED) \
  X(TABULATED_ANGLE, tabulated_angle, BONDED)            \
  X(TABULATED_DIHEDRAL, tabulated_torsion, BONDED)       \
  X(POSITION_RESTRAINT, position_restraint, RESTRAINT)   \
  X(ANGLE_RESTRAINT, angle_restraint, RESTRAINT)         \
  X(ANGLE_RESTRAINT_Z, angle_restraint_z, RESTRAINT)     \
  X(DIHEDRAL_RESTRAINT, dihedral_restraint, RESTRAINT)
