/* The passes over all atoms that a coupling step adds: one to measure them, one to adjust them. */
#include "dynamics/coupling/passes.h"

KERNEL_BOUNDED(measure, MEASURE_BLOCK, 4, VALUE(int, first_slice), IN(Slice, slices), IN(int, order), IN(float, mass),
               IN(float4, v), IN(float4, old_v), IN(Stress, stress), OUT(Totals, totals)) {
  SHARED_ARRAY(double, columns, MEASURE_COLUMNS *COLUMN_STRIDE);
  const Slice slice = slices[first_slice + BLOCK];
  double sum[MEASURE_COLUMNS];
  UNROLL for (int i = 0; i < MEASURE_COLUMNS; i++) sum[i] = 0;
  if (slice.group < 0) {
    for (int i = slice.first + THREAD; i < slice.end; i += BLOCK_SIZE) measure_add_stress(sum, stress[i]);
  } else {
    for (int i = slice.first + THREAD; i < slice.end; i += BLOCK_SIZE) {
      const int atom = order[i];
      add_atom(sum, mass[atom], v[atom], old_v[atom]);
    }
  }
  measure_share(columns, sum);
  const int column_count = column_count_of(slice);
  for (int column = THREAD; column < column_count; column += BLOCK_SIZE)
    sum_add(total_of(totals, slice, column), measure_total(columns, column));
}

/* `forcings` may be null. */
KERNEL(adjust, OUT(float4, xq), OUT(float4, v), IN(uint8_t, group), IN(uint8_t, motion_group), IN(Forcing, forcings),
       IN(Adjustment, adjustment), OUT(Cell, cell), VALUE(int, count), VALUE(int, what), VALUE(float, rewind)) {
  const int atom = GLOBAL_THREAD;
  if (what & ADJUST_BOX && atom == 0) adjust_cell(adjustment, cell);
  if (atom >= count) return;
  const int frozen = forcings ? forcings[atom].frozen : 0;
  const Vec motion = motion_of(adjustment, what, motion_group, atom);
  if (adjusts_velocities(what))
    v[atom] = adjusted_velocity(adjustment, what, frozen, motion, heat_of(adjustment, what, group, atom), v[atom]);
  if (adjusts_positions(what, rewind)) xq[atom] = adjusted_position(adjustment, what, frozen, motion, rewind, xq[atom]);
}

PROGRAM(measure, measure, adjust)
