#include "system/cell.h"
#include "system/step.h"
#include "system/sums.h"

/* Row n of the caller's arrays is of atoms[n]. */
KERNEL(expose_atoms, VALUE(int, count), IN(int, atoms), IN(float4, xq), IN(Cell, cell), OUT(Vec, x), OUT(Vec, box),
       OUT(Vec, f), OUT(double, energy), OUT(double, virial)) {
  const int row = GLOBAL_THREAD;
  if (row >= count) return;
  x[row] = vec_of(xq[atoms[row]]);
  f[row] = vec(0, 0, 0);
  if (row > 0) return;
  box[0] = cell->a;
  box[1] = cell->b;
  box[2] = cell->c;
  *energy = 0;
  for (int i = 0; i < 9; i++) virial[i] = 0;
}

/* The energy has no term of its own in an .edr file, and counts towards the potential. */
KERNEL(add_external, VALUE(int, count), IN(int, atoms), VALUE(Step, when), IN(Vec, f), IN(double, energy),
       IN(double, virial), OUT(int64_t, force), VALUE(float, force_scale), OUT(Tally, tally), OUT(Status, status)) {
  const int row = GLOBAL_THREAD;
  if (row >= count) return;
  const Vec own = f[row];
  if (own.x != 0 || own.y != 0 || own.z != 0) force_add(force, force_scale, atoms[row], own);
  if (row > 0) return;
  double size = fabs(*energy);
  for (int i = 0; i < 9; i++) size += fabs(virial[i]);
  if (!(size < SUM_LIMIT)) fault_raise(status, FAULT_FORCE, when.offset, -1);
  if (!(when.flags & STEP_VIRIAL)) return;
  sum_add(&tally->energy[INTERACTION_NEURAL_POTENTIAL], *energy);
  for (int i = 0; i < 9; i++) sum_add(&tally->virial[i], virial[i]);
}

PROGRAM(external, expose_atoms, add_external)
