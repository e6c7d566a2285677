/* Formulas of restraints. Each comment lists the parameters, p. */
#pragma once

#include "forces/bonded/geometry.h"

/* What the link of anchored_displacement has beside the displacement. */
FUNCTION Vec anchored_lever(const Cell *cell, GLOBAL const float *p) {
  return vec(p[3], p[4], cell_is_slab(cell) ? 0 : p[5]);
}

/* An anchor in box vectors, and the reference's offset from it in nm. Returns the atom's displacement. GROMACS takes
 * the virial about the anchor, which moves with the box, and across a slab about the reference. */
FUNCTION Vec anchored_displacement(Term *term, GLOBAL const float *p) {
  const Vec offset = vec(p[3], p[4], p[5]);
  const Vec reference = cell_translate(term->cell, offset, vec(p[0], p[1], p[2]));
  const Vec d = shortest_difference(term->cell, vec_of(term->atom[0]), reference);
  term->link[0] = vec_add(anchored_lever(term->cell, p), d);
  return d;
}

/* anchor, offset, kx, ky, kz */
FUNCTION void position_restraint(Term *term, GLOBAL const float *p) {
  const Vec d = anchored_displacement(term, p);
  term->gradient[0].x = add_harmonic(term, p[6], d.x);
  term->gradient[0].y = add_harmonic(term, p[7], d.y);
  term->gradient[0].z = add_harmonic(term, p[8], d.z);
}

/* anchor, offset, radius, k, geometry. A negative radius keeps the atom out. */
FUNCTION void flat_bottom(Term *term, GLOBAL const float *p) {
  const Vec d = anchored_displacement(term, p);
  const int shape = 1 << (int)p[8];
  const int along_z = 1 << FLAT_BOTTOM_CYLINDER | 1 << FLAT_BOTTOM_CYLINDER_Z;
  const int free_x = 1 << FLAT_BOTTOM_Y | 1 << FLAT_BOTTOM_Z | 1 << FLAT_BOTTOM_CYLINDER_X;
  const int free_y = 1 << FLAT_BOTTOM_X | 1 << FLAT_BOTTOM_Z | 1 << FLAT_BOTTOM_CYLINDER_Y;
  const int free_z = 1 << FLAT_BOTTOM_X | 1 << FLAT_BOTTOM_Y | along_z;
  const Stretch away = stretch_of(vec(shape & free_x ? 0 : d.x, shape & free_y ? 0 : d.y, shape & free_z ? 0 : d.z));
  const float excess = away.r - fabsf(p[6]);
  /* GROMACS gives no energy at the very centre, where an atom that is its own reference starts. */
  if (away.r > 0 && (excess < 0) == (p[6] < 0)) add_gradient(term, 0, add_harmonic(term, p[7], excess), away.unit);
}

/* low, up1, up2, k: flat from low to up1, harmonic outside, and linear past up2. */
typedef struct Well {
  float excess, energy;
  float most; /* the excess at which the slope stops growing */
} Well;

FUNCTION Well well_at(GLOBAL const float *p, float r) {
  Well well;
  well.excess = r > p[1] ? r - p[1] : fminf(r - p[0], 0);
  well.most = r > p[1] ? p[2] - p[1] : 0;
  const float harmonic = fminf(well.excess, well.most);
  well.energy = p[3] * harmonic * (well.excess - 0.5F * harmonic);
  return well;
}

FUNCTION void restraint_potential(Term *term, GLOBAL const float *p) {
  const Stretch bond = stretch_of(term->link[0]);
  const Well well = well_at(p, bond.r);
  term->energy = well.energy;
  add_gradient(term, 0, p[3] * fminf(well.excess, well.most), bond.unit);
}

/* The pairs of a distance restraint together have this distance, from their sum of r^-6. */
FUNCTION float apparent_distance(float sum) {
  return 1 / sqrtf(cbrtf(sum));
}

#define LEAST_PAIR_SQUARE 1e-10F

/* `slope`, which is by the apparent distance r, by that of one pair. */
FUNCTION float slope_by_pair(float slope, float r, float own_r) {
  const float ratio = r / fmaxf(own_r, r);
  const float cube = ratio * ratio * ratio;
  return slope * cube * cube * ratio;
}

/* The force on one of so many pairs, over k. */
FUNCTION float pair_tension(Well well, float r, float own_r, float pairs, bool is_conservative) {
  return is_conservative ? slope_by_pair(fminf(well.excess, well.most), r, own_r)
                         : fminf(well.excess / pairs, well.most);
}

/* A well, whether its force is conservative, N, and the bits of the atoms of N pairs. Each pair is a term, with a share
 * of the energy and of the violation. */
FUNCTION void distance_restraint(Term *term, GLOBAL const float *p) {
  float sum = 0;
  GLOBAL const float *pair = p + RESTRAINT_ATOMS;
  const float pairs = p[RESTRAINT_PAIR_COUNT];
  for (int n = (int)pairs; n > 0; n--, pair += 2) {
    const Vec d =
        shortest_difference(term->cell, vec_of(term->xq[float_bits(pair[1])]), vec_of(term->xq[float_bits(*pair)]));
    const float square = fmaxf(vec_square(d), LEAST_PAIR_SQUARE);
    sum += 1 / (square * square * square);
  }
  const float r = apparent_distance(sum);
  const Well well = well_at(p, r);
  term->energy = well.energy / pairs;
  term->second_energy = fabsf(well.excess) / pairs;

  const Stretch own = stretch_of(term->link[0]);
  add_gradient(term, 0, p[3] * pair_tension(well, r, own.r, pairs, p[4] != 0), own.unit);
}

/* theta0, k, n: V = k (1 - cos(n (theta - theta0))). Returns the slope. */
FUNCTION float add_angle_well(Term *term, GLOBAL const float *p, Bend bend) {
  const float phase = p[2] * (bend_angle(bend) - p[0]);
  const float half_sine = sinf(0.5F * phase);
  term->energy = 2 * p[1] * half_sine * half_sine;
  return p[1] * p[2] * sinf(phase);
}

/* Between the first and the last link. */
FUNCTION void angle_restraint(Term *term, GLOBAL const float *p) {
  const Bend bend = bend_between(term->link[0], term->link[2]);
  const float slope = add_angle_well(term, p, bend);
  add_gradient(term, 0, slope, bend.by_first);
  add_gradient(term, 2, slope, bend.by_second);
}

FUNCTION void angle_restraint_z(Term *term, GLOBAL const float *p) {
  const Bend bend = bend_between(term->link[0], vec(0, 0, 1));
  add_gradient(term, 0, add_angle_well(term, p, bend), bend.by_first);
}

/* phi0, dphi, k: harmonic beyond dphi from phi0 */
FUNCTION void dihedral_restraint(Term *term, GLOBAL const float *p) {
  const Torsion torsion = torsion_at(term, 0);
  const float away = torsion_from(torsion, p[0]);
  add_torsion_slope(term, 0, torsion, add_harmonic(term, p[2], copysignf(fmaxf(fabsf(away) - p[1], 0), away)));
}
