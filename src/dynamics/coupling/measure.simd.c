/* dynamics/coupling/measure.kernel.c on a CPU, with a lane for each atom. */
#include "simd/lanewise.h"

#include "dynamics/coupling/passes.h"

/* A vector of atoms, and each lane's sums so far. */
typedef struct Measured {
  _Alignas(Floats) Lane v[4], old_v[4], mass;
  double sums[MEASURE_COLUMNS][SIMD_WIDTH];
} Measured;

static __attribute__((noinline)) void measure_lanes(Measured *restrict atoms) {
  EACH_LANE {
    double sum[MEASURE_COLUMNS];
    SIMD_UNROLL for (int column = 0; column < MEASURE_COLUMNS; column++) sum[column] = atoms->sums[column][lane];
    add_atom(sum, atoms->mass[lane], lane_row(atoms->v, lane), lane_row(atoms->old_v, lane));
    SIMD_UNROLL for (int column = 0; column < MEASURE_COLUMNS; column++) atoms->sums[column][lane] = sum[column];
  }
}

KERNEL(measure, VALUE(int, first_slice), IN(Slice, slices), IN(int, order), IN(float, mass), IN(float4, v),
       IN(float4, old_v), IN(Stress, stress), OUT(Totals, totals)) {
  const Slice slice = slices[first_slice + BLOCK];
  double sum[MEASURE_COLUMNS] = {0};
  if (slice.group < 0) {
    for (int i = slice.first; i < slice.end; i++) measure_add_stress(sum, stress[i]);
  } else {
    Measured atoms = {0};
    int i = slice.first;
    for (; slice.end - i >= SIMD_WIDTH; i += SIMD_WIDTH) {
      size_t at[SIMD_WIDTH];
      Floats masses;
      SIMD_UNROLL for (int lane = 0; lane < SIMD_WIDTH; lane++) at[lane] = (size_t)order[i + lane];
      SIMD_UNROLL for (int lane = 0; lane < SIMD_WIDTH; lane++) masses[lane] = mass[at[lane]];
      simd_store(atoms.mass, masses);
      lanes_store(atoms.v, simd_gather_rows(v, at));
      lanes_store(atoms.old_v, simd_gather_rows(old_v, at));
      measure_lanes(&atoms);
    }
    for (; i < slice.end; i++) add_atom(sum, mass[order[i]], v[order[i]], old_v[order[i]]);
    for (int lane = 0; lane < SIMD_WIDTH; lane++) {
      SIMD_UNROLL for (int column = 0; column < MEASURE_COLUMNS; column++) sum[column] += atoms.sums[column][lane];
    }
  }
  for (int column = 0; column < column_count_of(slice); column++) sum_add(total_of(totals, slice, column), sum[column]);
}

/* A vector of atoms. `values` are their positions or their velocities. */
typedef struct Adjusted {
  _Alignas(Floats) Lane values[4], motion[4], heat;
  int frozen[SIMD_WIDTH];
} Adjusted;

/* `what` should be a literal, as far as the formula asks about it. */
FUNCTION void adjust_each_lane(Adjusted *restrict atoms, const Adjustment *restrict adjustment, bool are_positions,
                               int what, float rewind) {
  EACH_LANE {
    const Vec motion = vec_of(lane_row(atoms->motion, lane));
    const float4 value = lane_row(atoms->values, lane);
    lane_set_row(atoms->values, lane,
                 are_positions
                     ? adjusted_position(adjustment, what, atoms->frozen[lane], motion, rewind, value)
                     : adjusted_velocity(adjustment, what, atoms->frozen[lane], motion, atoms->heat[lane], value));
  }
}

/* Lanes past `count` repeat the last. Without ADJUST_HEAT the heat is 0, and changes nothing. */
static __attribute__((noinline)) void adjust_rows(Adjusted *restrict atoms, const Adjustment *restrict adjustment,
                                                  bool are_positions, int what, float rewind, int count, float4 *rows) {
  uint32_t bytes[SIMD_WIDTH];
  const Ints lanes = simd_lane_numbers(), exists = lanes < count;
  simd_store_ints(bytes, ((lanes & exists) | ((count - 1) & ~exists)) * (int)sizeof(float4));
  lanes_store(atoms->values, simd_columns_of(simd_load_rows(rows, bytes)));
  if (are_positions && what & ADJUST_BOX) {
    adjust_each_lane(atoms, adjustment, true, ADJUST_BOX, rewind);
  } else if (are_positions) {
    adjust_each_lane(atoms, adjustment, true, 0, rewind);
  } else if (what & ADJUST_VELOCITY_STRAIN) {
    adjust_each_lane(atoms, adjustment, false, ADJUST_HEAT | ADJUST_VELOCITY_STRAIN, 0);
  } else {
    adjust_each_lane(atoms, adjustment, false, ADJUST_HEAT, 0);
  }
  simd_store_rows(rows, bytes, simd_rows_of(lanes_load(atoms->values)));
}

KERNEL(adjust, OUT(float4, xq), OUT(float4, v), IN(uint8_t, group), IN(uint8_t, motion_group), IN(Forcing, forcings),
       IN(Adjustment, adjustment), OUT(Cell, cell), VALUE(int, count), VALUE(int, what), VALUE(float, rewind)) {
  if (what & ADJUST_BOX && BLOCK == 0) adjust_cell(adjustment, cell);
  const bool atoms_differ = forcings || what & (ADJUST_MOTION | ADJUST_HEAT);
  const int start = BLOCK * ADJUST_HOST_ATOMS, end = start + min_int(count - start, ADJUST_HOST_ATOMS);
  Adjusted atoms = {0};
  for (int first = start; first < end; first += SIMD_WIDTH) {
    for (int lane = 0; atoms_differ && lane < SIMD_WIDTH; lane++) {
      const int atom = min_int(first + lane, end - 1);
      lane_set_row(atoms.motion, lane, vec_with(motion_of(adjustment, what, motion_group, atom), 0));
      atoms.heat[lane] = heat_of(adjustment, what, group, atom);
      atoms.frozen[lane] = forcings ? forcings[atom].frozen : 0;
    }
    if (adjusts_velocities(what)) adjust_rows(&atoms, adjustment, false, what, rewind, end - first, v + first);
    if (adjusts_positions(what, rewind)) adjust_rows(&atoms, adjustment, true, what, rewind, end - first, xq + first);
  }
}

SIMD_PROGRAM(measure, measure, adjust)
