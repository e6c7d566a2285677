#include "base/units.h"
#include "dynamics/coupling/variables.h"
#include "dynamics/measure.h"
#include "dynamics/update/mass_slope.h"

FUNCTION float cosine_at(GLOBAL const Cell *cell, float z) {
  return cosf(2 * (float)PI * z / cell->c.z);
}

/* The old velocities go with the positions from before the drift. */
FUNCTION float old_cosine_at(GLOBAL const Cell *cell, float4 xq, float4 v, float dt) {
  return cosine_at(cell, xq.z - dt * v.z);
}

FUNCTION double amplitude_of(GLOBAL const Sum *sums, int column) {
  return 2 * sum_value(sums[column]) / sum_value(sums[COSINE_MASS]);
}

/* A block a slice. */
KERNEL_BOUNDED(measure_cosine, MEASURE_BLOCK, 4, IN(Slice, slices), IN(int, order), IN(float, mass), IN(float4, xq),
               IN(float4, v), IN(float4, old_v), IN(Cell, cell), OUT(Sum, sums), VALUE(float, dt)) {
  SHARED_ARRAY(double, columns, MEASURE_COLUMNS *COLUMN_STRIDE);
  const Slice slice = slices[BLOCK];
  double sum[MEASURE_COLUMNS];
  UNROLL for (int i = 0; i < MEASURE_COLUMNS; i++) sum[i] = 0;
  for (int n = slice.first + THREAD; n < slice.end; n += BLOCK_SIZE) {
    const int atom = order[n];
    sum[COSINE_NEW] += mass[atom] * v[atom].x * cosine_at(cell, xq[atom].z);
    sum[COSINE_OLD] += mass[atom] * old_v[atom].x * old_cosine_at(cell, xq[atom], v[atom], dt);
    sum[COSINE_MASS] += mass[atom];
  }
  measure_share(columns, sum);
  for (int column = THREAD; column < COSINE_COLUMNS; column += BLOCK_SIZE)
    sum_add(sums + column, measure_total(columns, column));
}

KERNEL(drive_cosine, IN(float4, xq), IN(float, mass), IN(uint8_t, group), IN(Cell, cell), IN(Scaling, scaling),
       IN(Sum, sums), OUT(int64_t, force), VALUE(float, force_scale), VALUE(int, count), VALUE(int, is_scaled),
       VALUE(float, acceleration), VALUE(float, dt)) {
  const int atom = GLOBAL_THREAD;
  if (atom >= count) return;
  Vec push = vec(acceleration, 0, 0);
  if (is_scaled) {
    const float4 retain = scaling->groups[group[atom]];
    const float rate = (float)amplitude_of(sums, COSINE_NEW) / dt;
    push = vec((acceleration + (1 - retain.x) * rate) / retain.w, scaling->shear.x * rate, scaling->shear.y * rate);
  }
  force_add(force, force_scale, atom, vec_scale(push, mass[atom] * cosine_at(cell, xq[atom].z)));
}

/* What a kinetic tensor changes by, when a flow along x is taken from v. */
FUNCTION void add_change(double *sum, float mass, float4 v, float flow) {
  sum[symmetric_index(0, 0)] += mass * flow * (0.5F * flow - v.x);
  sum[symmetric_index(1, 0)] -= 0.5F * mass * flow * v.y;
  sum[symmetric_index(2, 0)] -= 0.5F * mass * flow * v.z;
}

KERNEL_BOUNDED(subtract_cosine, MEASURE_BLOCK, 4, IN(Slice, slices), IN(int, order), IN(float, mass), IN(float4, xq),
               IN(float4, v), IN(float4, old_v), IN(Cell, cell), IN(Sum, sums), OUT(Totals, totals), OUT(Sum, readings),
               VALUE(int, reading), VALUE(float, dt)) {
  SHARED_ARRAY(double, columns, MEASURE_COLUMNS *COLUMN_STRIDE);
  const Slice slice = slices[BLOCK];
  const float amplitude = (float)amplitude_of(sums, COSINE_NEW);
  const float old_amplitude = (float)amplitude_of(sums, COSINE_OLD);
  double sum[MEASURE_COLUMNS];
  UNROLL for (int i = 0; i < MEASURE_COLUMNS; i++) sum[i] = 0;
  for (int n = slice.first + THREAD; n < slice.end; n += BLOCK_SIZE) {
    const int atom = order[n];
    add_change(sum + KINETIC_NEW, mass[atom], v[atom], amplitude * cosine_at(cell, xq[atom].z));
    add_change(sum + KINETIC_OLD, mass[atom], old_v[atom], old_amplitude * old_cosine_at(cell, xq[atom], v[atom], dt));
  }
  measure_share(columns, sum);
  for (int column = THREAD; column < KINETIC_COLUMNS; column += BLOCK_SIZE)
    sum_add(&totals->kinetic[slice.group][column], measure_total(columns, column));
  if (GLOBAL_THREAD == 0) sum_set(readings + reading, amplitude);
}

KERNEL(cosine_mass_slopes, VALUE(int, count), IN(PerturbedAtom, atoms), IN(float4, xq), IN(float4, v),
       IN(float4, old_v), IN(Cell, cell), IN(Sum, sums), OUT(Tally, tally), VALUE(float, dt)) {
  if (GLOBAL_THREAD >= count) return;
  const PerturbedAtom own = atoms[GLOBAL_THREAD];
  const int atom = own.atom;
  const float flow = (float)amplitude_of(sums, COSINE_NEW) * cosine_at(cell, xq[atom].z);
  const float old_flow = (float)amplitude_of(sums, COSINE_OLD) * old_cosine_at(cell, xq[atom], v[atom], dt);
  add_mass_slope(tally, own, 0.5F, vec_sub(vec_of(v[atom]), vec(flow, 0, 0)));
  add_mass_slope(tally, own, 0.5F, vec_sub(vec_of(old_v[atom]), vec(old_flow, 0, 0)));
}

PROGRAM(cosine_flow, measure_cosine, drive_cosine, subtract_cosine, cosine_mass_slopes)
