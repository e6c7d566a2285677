/* The lists of the perturbed atoms' partners, and what the kernels of a GPU and of a CPU share. */
#pragma once

#include "forces/ewald/mesh/spline.h"
#include "forces/group_readings.h"
#include "forces/lambdas.h"
#include "methods/free_energy/soft_core.h"
#include "pairlist/folded_grid.h"

/* Of every atom, in the A and the B state. */
typedef struct __attribute__((aligned(16))) SoftAtom {
  float charge[2];
  int type[2];
} SoftAtom;

/* A perturbed atom, which has a row of partners. A pair of two such atoms is in the row of the first. Those in
 * `barred[first_barred]` up to `barred[end_barred]` are excluded from it. */
typedef struct SoftOwner {
  int atom, first_barred, end_barred;
} SoftOwner;

/* An owner's position, and the turn of the next in its slot of the bins, or 0. */
typedef struct __attribute__((aligned(16))) SoftLink {
  Vec x;
  int next;
} SoftLink;

/* On a GPU a row holds its partners in no fixed order, so each pair's numbers become integers before they are summed.
 * An owner with more partners than `room` tries all atoms instead. */
typedef struct SoftList {
  int atom_count, owner_count, room, type_count;
  int warps; /* that share a row */
  float radius;
} SoftList;

/* A CPU's thread gathers the forces on an atom in the entry that the atom's low bits name, and so needs few atomics. */
enum { HELD_FORCES = 4096 };
typedef struct HeldForce {
  int64_t units[3], atom;
} HeldForce;

/* An atom's turn is its number among the owners, from 1, or 0 if it is not perturbed. */
FUNCTION bool may_pair(SoftOwner owner, int atom, GLOBAL const int *turns, GLOBAL const int *barred) {
  if (turns[atom] > 0 && turns[atom] <= turns[owner.atom]) return false;
  for (int b = owner.first_barred; b < owner.end_barred; b++) {
    if (barred[b] == atom) return false;
  }
  return true;
}

#define SEARCH_PARAMETERS                                                                                         \
  VALUE(SoftList, list), IN(SoftOwner, owners), IN(int, turns), IN(int, barred), IN(float4, xq), IN(Cell, cells), \
      OUT(int, counts), OUT(int, rows)

/* Bins are slices of the cell along its vectors. */
FUNCTION int slot_at(const FoldedGrid *grid, Reciprocal r, Vec x) {
  const Vec u = grid_coordinates(r, grid->cells, x);
  int bin[3];
  UNROLL for (int d = 0; d < 3; d++) bin[d] = grid_cell(vec_at(u, d), 0, grid->slots[d]);
  return folded_slot(grid, bin);
}

/* Along each axis, the `span` slots from `first` on hold all that is within `radius` of x. None comes twice. */
FUNCTION void slots_within(const FoldedGrid *grid, Reciprocal r, Vec x, float radius, int *first, int *span) {
  const Vec inverse_widths = vec(sqrtf(vec_square(r.a)), sqrtf(vec_square(r.b)), r.c.z);
  const Vec u = grid_coordinates(r, grid->cells, x);
  UNROLL for (int d = 0; d < 3; d++) {
    const float reach = (radius * vec_at(inverse_widths, d) + 1e-5F) * (float)grid->cells[d]; /* beyond rounding */
    first[d] = grid_cell(vec_at(u, d) - reach, 0, grid->slots[d]);
    span[d] = (int)fminf(floorf(vec_at(u, d) + reach) - floorf(vec_at(u, d) - reach) + 1, (float)grid->slots[d]);
  }
}

enum { WALK_THREADS = 128, FOREIGN_AT_ONCE = 8 }; /* on a GPU */

#define WALK_PARAMETERS                                                                                              \
  VALUE(SoftList, list), VALUE(Step, when), IN(SoftOwner, owners), IN(int, turns), IN(int, barred), IN(int, counts), \
      IN(int, rows), IN(SoftAtom, atoms), IN(float4, table), IN(float4, xq), IN(Cell, cells), IN(Lambdas, lambdas),  \
      IN(Status, status)

/* The virial, the two energies and their slopes. */
enum { OWN_SUMS = 13 };

typedef struct Results {
  GLOBAL int64_t *force;
  float force_scale;
  GLOBAL Tally *tally;
  GLOBAL Sum *slopes;
  GroupReadings groups;
} Results;

FUNCTION GLOBAL Sum *total_of(Results results, int i) {
  return i < 9    ? results.tally->virial + i
         : i < 11 ? results.tally->energy + (i == 9 ? INTERACTION_COULOMB : INTERACTION_LJ)
                  : results.slopes + (i == 11 ? LAMBDA_COUL : LAMBDA_VDW);
}
