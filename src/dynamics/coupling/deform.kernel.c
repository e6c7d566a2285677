#include "dynamics/coupling/barostat.h"
#include "dynamics/measure.h"
#include "dynamics/update/mass_slope.h"
#include "system/flow.h"

/* In the atoms' single precision. */
FUNCTION LatticeRates rates_of(const DeformSettings *settings) {
  const Cell as_cell = cell_of_box(settings->rate);
  const LatticeRates rates = {as_cell.a, as_cell.b, as_cell.c};
  return rates;
}

/* The velocity that keeps a point's place in the lattice. The middle of the brick of the cell's heights is at rest. */
FUNCTION Vec flow_at(const DeformSettings *settings, GLOBAL const Cell *cell, Vec x) {
  const LatticeRates rates = rates_of(settings);
  const float along_c = x.z * cell->inverse_height.z - 0.5F;
  const float along_b = (x.y - along_c * cell->c.y) * cell->inverse_height.y - 0.5F;
  const float along_a = (x.x - along_c * cell->c.x - along_b * cell->b.x) * cell->inverse_height.x - 0.5F;
  return lattice_velocity(&rates, vec(along_a, along_b, along_c));
}

KERNEL(follow_wrap, IN(float4, unwrapped), IN(float4, xq), IN(Cell, cell_in), OUT(float4, v), VALUE(int, count),
       VALUE(DeformSettings, settings)) {
  const int atom = GLOBAL_THREAD;
  if (atom >= count) return;
  const Cell cell = *cell_in;
  const LatticeRates rates = rates_of(&settings);
  v[atom] = velocity_after_wrap(&rates, &cell, unwrapped[atom], xq[atom], v[atom]);
}

KERNEL(hold_flow, IN(float4, xq), IN(float, mass), IN(Cell, cell), IN(Scaling, scaling), OUT(int64_t, force),
       VALUE(float, force_scale), VALUE(int, count), VALUE(DeformSettings, settings)) {
  const int atom = GLOBAL_THREAD;
  if (atom >= count) return;
  const float4 retain = scaling->groups[0];
  const Vec flow = flow_at(&settings, cell, vec_of(xq[atom]));
  const Vec loss = vec((1 - retain.x) * flow.x, (1 - retain.y) * flow.y, (1 - retain.z) * flow.z);
  force_add(force, force_scale, atom, vec_scale(loss, mass[atom] / (retain.w * (float)settings.dt)));
}

/* An atom's new or old velocity, less the flow. The old one goes with the position from before the drift. */
FUNCTION float4 beside_flow(const DeformSettings *settings, GLOBAL const Cell *cell, float4 xq, float4 v, float4 old_v,
                            int is_old) {
  const Vec x = vec_add_scaled(vec_of(xq), is_old ? -(float)settings->dt : 0, vec_of(v));
  return nudged(is_old ? old_v : v, -1, flow_at(settings, cell, x));
}

/* Two blocks a slice. */
KERNEL_BOUNDED(measure_flow, MEASURE_BLOCK, 4, IN(Slice, slices), IN(int, order), IN(float, mass), IN(float4, xq),
               IN(float4, v), IN(float4, old_v), IN(Cell, cell), OUT(Sum, sums), VALUE(DeformSettings, settings)) {
  SHARED_ARRAY(double, columns, MEASURE_COLUMNS *COLUMN_STRIDE);
  const Slice slice = slices[BLOCK / 2];
  const int is_old = BLOCK % 2;
  double sum[MEASURE_COLUMNS];
  UNROLL for (int i = 0; i < MEASURE_COLUMNS; i++) sum[i] = 0;
  for (int n = slice.first + THREAD; n < slice.end; n += BLOCK_SIZE) {
    const int atom = order[n];
    const float4 own = beside_flow(&settings, cell, xq[atom], v[atom], old_v[atom], is_old);
    measure_add_kinetic(sum, mass[atom], own);
    UNROLL for (int i = 0; i < 3; i++) sum[FLOW_MOMENTUM + i] += mass[atom] * vec_at(vec_of(own), i);
  }
  measure_share(columns, sum);
  for (int column = THREAD; column < FLOW_COLUMNS; column += BLOCK_SIZE)
    sum_add(sums + (is_old * FLOW_COLUMNS + column), measure_total(columns, column));
}

/* A thread for each of the 2 x 9 elements. What all atoms have in common is part of the flow. */
KERNEL(replace_kinetics, IN(Sum, sums), OUT(Totals, totals), VALUE(DeformSettings, settings)) {
  const int is_old = GLOBAL_THREAD / 9;
  const int i = GLOBAL_THREAD / 3 % 3;
  const int j = GLOBAL_THREAD % 3;
  if (is_old > 1 || j > i) return;
  GLOBAL const Sum *own = sums + (int64_t)is_old * FLOW_COLUMNS;
  GLOBAL Sum *total = &totals->kinetic[0][(is_old ? KINETIC_OLD : KINETIC_NEW) + symmetric_index(i, j)];
  *total = own[symmetric_index(i, j)];
  sum_add(total, -sum_value(own[FLOW_MOMENTUM + i]) * sum_value(own[FLOW_MOMENTUM + j]) / (2 * settings.mass));
}

KERNEL(deformed_mass_slopes, VALUE(int, count), IN(PerturbedAtom, atoms), IN(float4, xq), IN(float4, v),
       IN(float4, old_v), IN(Cell, cell), IN(Sum, sums), OUT(Tally, tally), VALUE(DeformSettings, settings)) {
  if (GLOBAL_THREAD >= count) return;
  const PerturbedAtom own = atoms[GLOBAL_THREAD];
  for (int is_old = 0; is_old < 2; is_old++) {
    GLOBAL const Sum *sum = sums + (is_old * FLOW_COLUMNS + FLOW_MOMENTUM);
    const Vec momentum = vec((float)sum_value(sum[0]), (float)sum_value(sum[1]), (float)sum_value(sum[2]));
    const float4 velocity = beside_flow(&settings, cell, xq[own.atom], v[own.atom], old_v[own.atom], is_old);
    add_mass_slope(tally, own, 0.5F, vec_add_scaled(vec_of(velocity), (float)(-1 / settings.mass), momentum));
  }
}

/* From the input's box, so that no rounding adds up. A sheared vector stays in the fold that it was last given. */
KERNEL(deform_box, OUT(Cell, cell), OUT(Status, status), VALUE(DeformSettings, settings), VALUE(int, offset)) {
  const double time = (double)(status->segment_start + offset + 1 - settings.first_step) * settings.dt;
  Matrix box = box_of_cell(*cell);
  bool is_sound = true;
  UNROLL for (int i = 0; i < 3; i++) {
    UNROLL for (int j = 0; j <= i; j++) {
      if (settings.rate.m[i][j] == 0) continue;
      const double value = settings.first_box.m[i][j] + time * settings.rate.m[i][j];
      box.m[i][j] = i == j ? value : value - box.m[j][j] * rint((value - box.m[i][j]) / box.m[j][j]);
    }
    is_sound = is_sound && box.m[i][i] > 1e-6 && box.m[i][i] < 1e6;
  }
  if (is_sound) *cell = cell_of_box(box);
  if (!is_sound) fault_raise(status, FAULT_BOX, offset, -1);
}

PROGRAM(deform, follow_wrap, hold_flow, measure_flow, replace_kinetics, deformed_mass_slopes, deform_box)
