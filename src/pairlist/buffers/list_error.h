/* What a pair list misses because one atom has moved, for the host's estimate and the device's measurement alike.
 *
 * Pall and Hess, Comput. Phys. Commun. 184, 2641 (2013), take the error of a buffered list to be the energy of the
 * pairs that came from beyond its radius into the cut-off, among partners of uniform density. Here an atom moves a
 * distance s against its partners, in a direction that has the cosine u with the line to one of them. That one can get
 * as deep as p = s u - b into the cut-off, where b is the buffer. With V the potential at a depth, less its value at
 * the cut-off, and I1 and I2 the first two integrals of |V| over the depth, a unit area misses the energy I1(p) and the
 * force |V(p)|. Over all directions, that makes 2 pi r^2 I2(s - b) / s and 2 pi r^2 I1(s - b) / s, of which half is the
 * atom's. Errors of different pairs never cancel. */
#pragma once

#include "base/units.h"
#include "saltus/kernel.h"

#define TAIL_INTERVALS 64
#define TAIL_DEPTH 0.7F /* of the cut-off: far enough to reach the repulsive core */

/* The integrals for a mean pair, at even depths p, divided by the power of p with which they start. */
typedef struct TailTable {
  float cutoff;
  float vdw_i1[TAIL_INTERVALS + 1];     /* over p^2 */
  float vdw_i2[TAIL_INTERVALS + 1];     /* over p^3 */
  float coulomb_i2[TAIL_INTERVALS + 1]; /* over p^3 */
} TailTable;

/* For an atom, at a density of one atom in a cubic nm. The missed Coulomb forces cancel in the pressure. */
typedef struct Missed {
  float energy, vdw_force;
} Missed;

FUNCTION float tail_at(GLOBAL const float *column, float place) {
  const int below = min_int((int)place, TAIL_INTERVALS - 1);
  return column[below] + (place - (float)below) * (column[below + 1] - column[below]);
}

/* Of the pairs that one of the two forces misses. */
typedef struct Intrusion {
  float depth;
  float place;  /* in the table */
  float factor; /* times I1 over p^2 gives the force, and times the depth and I2 over p^3 the energy */
} Intrusion;

/* A box that shrinks may leave a negative buffer. An atom that moves less than that is taken to move as much. */
FUNCTION Intrusion intrusion_of(GLOBAL const TailTable *table, float buffer, float moved) {
  Intrusion found = {0, 0, 0};
  moved = fmaxf(moved, -buffer);
  if (!(moved > buffer)) return found;
  found.depth = moved - buffer;
  found.place = saturate(found.depth / (TAIL_DEPTH * table->cutoff)) * TAIL_INTERVALS;
  /* Of the two r, one is where the pair ends, and the other at most where it started. */
  found.factor =
      (float)PI * table->cutoff * (table->cutoff + 0.5F * (buffer + moved)) * found.depth * found.depth / moved;
  return found;
}

/* `weights` are those of the atom's Lennard-Jones and Coulomb pairs: see pairlist/buffers/pair_tail.h. `buffers` are
 * in that order too. */
FUNCTION Missed missed_by_atom(GLOBAL const TailTable *table, float2 weights, float2 buffers, float moved) {
  const Intrusion vdw = intrusion_of(table, buffers.x, moved);
  const Intrusion coulomb = intrusion_of(table, buffers.y, moved);
  Missed missed;
  missed.energy = weights.x * vdw.factor * vdw.depth * tail_at(table->vdw_i2, vdw.place) +
                  weights.y * coulomb.factor * coulomb.depth * tail_at(table->coulomb_i2, coulomb.place);
  missed.vdw_force = weights.x * vdw.factor * tail_at(table->vdw_i1, vdw.place);
  return missed;
}

/* The drift, in kJ/(mol ps) an atom, if a list that lives for `interval` steps misses this much in its last. */
FUNCTION float list_drift(Missed missed, float density, int interval, float dt) {
  return density * missed.energy / ((float)interval * dt);
}

/* The same for the error of the pressure, in bar. Its mean over the list's life is at most half of the last. */
FUNCTION float list_pressure_error(Missed missed, float density, float cutoff) {
  return density * density * missed.vdw_force * cutoff * (float)(BAR_PER_ENERGY_DENSITY / 3 / 2);
}
