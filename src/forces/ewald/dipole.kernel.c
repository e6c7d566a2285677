#include "base/units.h"
#include "space/cell.h"
#include "space/step.h"
#include "space/sums.h"

/* The dipole, and the sum of q z^2. An atom stands for the charge of all that hangs on it in a tree of bonds. */
KERNEL(sum_dipole, VALUE(int, atom_count), IN(int, parents), IN(float, hanging), IN(float4, xq), IN(Cell, cells),
       OUT(Sum, sums)) {
  const Lanes lanes = LANES();
  const Cell cell = *cells;
  double own[4] = {0, 0, 0, 0};
  for (int atom = GLOBAL_THREAD; atom < atom_count; atom += GRID_SIZE * BLOCK_SIZE) {
    const Vec x = vec_of(xq[atom]);
    const Vec arm = parents[atom] < 0 ? x : cell_difference(&cell, x, vec_of(xq[parents[atom]]));
    UNROLL for (int d = 0; d < 3; d++) own[d] += (double)hanging[atom] * vec_at(arm, d);
    own[3] += (double)xq[atom].w * x.z * x.z;
  }
  NO_UNROLL for (int i = 0; i < 4; i++) sum_add_lanes(lanes, sums + i, own[i]);
}

/* V = (sum of strength[d] M[d]^2 - strength.z Q (sum q z^2 + Q L^2 / 12)) / volume, where Q is `strength.w`. */
KERNEL(apply_dipole, VALUE(int, atom_count), VALUE(float4, strength), VALUE(Step, when), VALUE(int, first_reading),
       IN(Sum, sums), IN(float4, xq), IN(Cell, cells), OUT(int64_t, force), OUT(Tally, tally), OUT(Sum, readings)) {
  const int atom = GLOBAL_THREAD;
  if (atom >= atom_count) return;
  const Cell cell = *cells;
  const Vec weight = vec_scale(vec_of(strength), cell.inverse_height.x * cell.inverse_height.y * cell.inverse_height.z);
  const Vec dipole = vec((float)sum_value(sums[0]), (float)sum_value(sums[1]), (float)sum_value(sums[2]));
  const Vec slope = vec(weight.x * dipole.x, weight.y * dipole.y, weight.z * (dipole.z - strength.w * xq[atom].z));
  force_add(force, atom, vec_scale(slope, -2 * xq[atom].w));
  if (atom > 0 || !(when.flags & STEP_ENERGY)) return;
  double energy = -weight.z * strength.w * (sum_value(sums[3]) + strength.w * cell.c.z * cell.c.z / 12);
  for (int d = 0; d < 3; d++) {
    energy += vec_at(weight, d) * sum_value(sums[d]) * sum_value(sums[d]);
    sum_add(readings + first_reading + d, sum_value(sums[d]) * DEBYE_PER_DIPOLE);
  }
  sum_add(&tally->energy[INTERACTION_COULOMB_RECIPROCAL], energy);
}

PROGRAM(dipole, sum_dipole, apply_dipole)
