/* The passes over all atoms that a coupling step adds: one to measure them, one to adjust them. */
#include "dynamics/measure.h"
#include "dynamics/coupling.h"

/* One more than the threads, so that those that sum the columns use different banks. */
#define COLUMN_STRIDE (TARGET_HOST ? 1 : MEASURE_BLOCK + 1)

FUNCTION void add_kinetic(double *sum, float mass, float4 v) {
  const Vec p = vec_scale(vec_of(v), 0.5F * mass);
  sum[0] += p.x * v.x;
  sum[1] += p.y * v.y;
  sum[2] += p.z * v.z;
  sum[3] += p.x * v.y;
  sum[4] += p.x * v.z;
  sum[5] += p.y * v.z;
}

FUNCTION void add_atom(double *sum, float mass, float4 v, float4 old_v) {
  add_kinetic(sum + KINETIC_NEW, mass, v);
  add_kinetic(sum + KINETIC_OLD, mass, old_v);
  sum[KINETIC_COLUMNS] += mass * v.x;
  sum[KINETIC_COLUMNS + 1] += mass * v.y;
  sum[KINETIC_COLUMNS + 2] += mass * v.z;
}

FUNCTION GLOBAL Sum *total_of(GLOBAL Totals *totals, Chunk chunk, int column) {
  if (chunk.group < 0) return &totals->stress[column];
  if (column < KINETIC_COLUMNS) return &totals->kinetic[chunk.group][column];
  return &totals->momentum[chunk.motion_group][column - KINETIC_COLUMNS];
}

KERNEL_BOUNDED(measure, MEASURE_BLOCK, 4, IN(Chunk, chunks), IN(int, order), IN(float, mass), IN(float4, v),
               IN(float4, old_v), IN(Stress, stress), OUT(Totals, totals)) {
  SHARED_ARRAY(double, columns, MEASURE_COLUMNS *COLUMN_STRIDE);
  const Chunk chunk = chunks[BLOCK];
  double sum[MEASURE_COLUMNS];
  UNROLL for (int i = 0; i < MEASURE_COLUMNS; i++) sum[i] = 0;
  if (chunk.group < 0) {
    for (int i = chunk.first + THREAD; i < chunk.end; i += BLOCK_SIZE) measure_add_stress(sum, stress[i]);
  } else {
    for (int i = chunk.first + THREAD; i < chunk.end; i += BLOCK_SIZE) {
      const int atom = order[i];
      add_atom(sum, mass[atom], v[atom], old_v[atom]);
    }
  }
  UNROLL for (int i = 0; i < MEASURE_COLUMNS; i++) columns[i * COLUMN_STRIDE + THREAD] = sum[i];
  barrier_block();
  const int column_count = chunk.group < 0 ? (int)STRESS_COLUMNS : (int)MEASURE_COLUMNS;
  for (int column = THREAD; column < column_count; column += BLOCK_SIZE) {
    double total = 0;
    for (int i = 0; i < BLOCK_SIZE; i++) total += columns[column * COLUMN_STRIDE + i];
    sum_add(total_of(totals, chunk, column), total);
  }
}

FUNCTION float4 strained(float4 a, Vec strain) {
  return make_float4(a.x + strain.x * a.x, a.y + strain.y * a.y, a.z + strain.z * a.z, a.w);
}

KERNEL(adjust, OUT(float4, xq), OUT(float4, v), IN(uint8_t, motion_group), IN(Adjustment, adjustment), OUT(Cell, cell),
       VALUE(int, count), VALUE(int, flags), VALUE(int, scales_velocities)) {
  const int atom = GLOBAL_THREAD;
  if (atom >= count) return;
  if (flags & STEP_REMOVE_MOTION || scales_velocities) {
    float4 velocity = v[atom];
    if (flags & STEP_REMOVE_MOTION) velocity = nudged(velocity, -1, adjustment->motion[motion_group[atom]]);
    v[atom] = scales_velocities ? strained(velocity, adjustment->velocity_strain) : velocity;
  }
  if (flags & (STEP_PISTON | STEP_RESCALE_BOX)) {
    xq[atom] = strained(xq[atom], adjustment->strain);
    if (atom == 0) *cell = adjustment->next_cell;
  }
}

PROGRAM(measure, measure, adjust)
