/* The convolution in three kernels: planes forward; lines forward, times the influence function, and back; planes back.
 * From the middle of the second on, all numbers are the complex conjugates of the true ones. `roots` holds a table of
 * size[d] roots of unity for each axis in turn. */
#include "forces/ewald/fused.h"
#include "forces/ewald/async_copy.h"

/* These bounds hold a kernel to 64 registers a thread, so that its blocks find room beside others. */
#define MAX_THREADS 1024

/* Loads in flight for each thread, where a pass does not provide them. */
enum { BATCH = 4 };

typedef struct Plane {
  Lines columns, rows; /* along y and along z */
} Plane;

FUNCTION Plane plane_in(const Fused *fused, SHARED float2 *memory) {
  const int *size = fused->ewald.size;
  Plane plane;
  plane.columns.roots = memory;
  plane.rows.roots = memory + size[1];
  plane.columns.data = plane.rows.data = memory + size[1] + size[2];
  plane.columns.count = size[2] / 2;
  plane.rows.count = size[1];
  plane.columns.line_step = plane.rows.point_step = 1;
  plane.columns.point_step = plane.rows.line_step = fused_pitch(size);
  return plane;
}

/* The places in the plane of (ky, kz) and (-ky, m - kz). */
typedef struct WavePair {
  int kz, first, second;
} WavePair;

FUNCTION WavePair wave_pair(const Fused *fused, Plane plane, int index) {
  const Axis *y = &fused->axis[1];
  const Axis *z = &fused->axis[2];
  WavePair pair;
  pair.kz = quotient(index, y->length);
  const int row = index - pair.kz * y->length;
  const int other_row = row == 0 ? 0 : axis_place(y, y->length - axis_frequency(y, row));
  pair.first = line_index(plane.rows, row, axis_place(z, pair.kz));
  pair.second = line_index(plane.rows, other_row, pair.kz == 0 ? 0 : axis_place(z, z->length - pair.kz));
  return pair;
}

/* From a pair of the packed plane's waves to twice the real plane's. On conjugates it is also the way back. */
FUNCTION float4 untangle(float2 first, float2 second, float2 root) {
  const float2 even = complex_add(first, complex_conjugate(second));
  const float2 odd = complex_times_i(complex_mul(complex_sub(first, complex_conjugate(second)), root));
  return make_float4(even.x - odd.x, even.y - odd.y, even.x + odd.x, -even.y - odd.y);
}

/* The first pass along y, from a plane of the integer grid, which it leaves zero. Returns the largest size it met. */
FUNCTION float read_charge(const Axis *y, Lines columns, GLOBAL int2 *charge) {
  const Pass *pass = &y->pass[0];
  float largest = 0;
  NO_UNROLL for (int index = THREAD; index < butterfly_count(y, pass, columns); index += BLOCK_SIZE) {
    float2 v[DFT_MAX_RADIX];
    UNROLL for (int r = 0; r < pass->dft.radix; r++) {
      const int2 units = charge[index + r * pass->stride * columns.count];
      v[r] = make_float2((float)units.x, (float)units.y);
      largest = fmaxf(largest, fmaxf(fabsf(v[r].x), fabsf(v[r].y)));
    }
    UNROLL for (int r = 0; r < pass->dft.radix; r++) charge[index + r * pass->stride * columns.count] = make_int2(0, 0);
    dft(&pass->dft, v);
    butterfly_store(pass, columns, butterfly_of(pass, columns, index), v);
  }
  return largest;
}

/* A block for each x. */
KERNEL_BOUNDED(pme_planes_forward, MAX_THREADS, 1, OUT(int2, charge), OUT(float4, spectrum), IN(float2, roots),
               OUT(Status, status), VALUE(Step, step_now)) {
  CONSTANTS(Fused, fused);
  DYNAMIC_SHARED(float2, memory);
  const int *size = fused->ewald.size;
  const Plane plane = plane_in(fused, memory);
  start_block_copy(memory, roots + size[0], 2 * (size[1] + size[2]));
  const float largest = read_charge(&fused->axis[1], plane.columns, charge + (int64_t)BLOCK * size[1] * (size[2] / 2));
  barrier_after_copies();
  axis_pass(&fused->axis[1], 1, plane.columns, true);
  axis_pass(&fused->axis[1], 2, plane.columns, true);
  axis_pass(&fused->axis[2], 0, plane.rows, true);
  axis_pass(&fused->axis[2], 1, plane.rows, true);
  axis_pass(&fused->axis[2], 2, plane.rows, true);
  GLOBAL float4 *pairs = spectrum + (int64_t)BLOCK * (fused->padded_lines / 2);
  const float unit = 0.5F * fused->ewald.charge_unit;
  NO_UNROLL for (int index = THREAD; index < fused_line_count(size) / 2; index += BLOCK_SIZE) {
    const WavePair pair = wave_pair(fused, plane, index);
    const float4 waves = untangle(plane.rows.data[pair.first], plane.rows.data[pair.second], plane.rows.roots[pair.kz]);
    pairs[index] = make_float4(unit * waves.x, unit * waves.y, unit * waves.z, unit * waves.w);
  }
  check_grid_points(largest, step_now, status);
}

FUNCTION void read_spectrum(const Fused *fused, Plane plane, GLOBAL const float4 *pairs, GLOBAL const float2 *roots_z) {
  const int count = fused_line_count(fused->ewald.size) / 2;
  NO_UNROLL for (int first = THREAD; first < count; first += BATCH * BLOCK_SIZE) {
    float4 waves[BATCH];
    float2 root[BATCH];
    UNROLL for (int b = 0; b < BATCH; b++) {
      const int index = min_int(first + b * BLOCK_SIZE, count - 1);
      waves[b] = pairs[index];
      root[b] = roots_z[quotient(index, plane.rows.count)];
    }
    UNROLL for (int b = 0; b < BATCH; b++) {
      const int index = first + b * BLOCK_SIZE;
      const WavePair pair = wave_pair(fused, plane, index);
      const float4 packed = untangle(make_float2(waves[b].x, waves[b].y), make_float2(waves[b].z, waves[b].w), root[b]);
      /* In these two columns the second place is the first of another pair. */
      const bool own_second = pair.kz != 0 && 2 * pair.kz != plane.columns.count;
      if (index < count) plane.rows.data[pair.first] = make_float2(packed.x, packed.y);
      if (index < count && own_second) plane.rows.data[pair.second] = make_float2(packed.z, packed.w);
    }
  }
}

/* The last pass back along an axis, to global memory with `pitch` between a line's points. */
FUNCTION void write_lines(const Axis *axis, Lines lines, GLOBAL float2 *to, int pitch, bool conjugate) {
  const Pass *pass = &axis->pass[0];
  NO_UNROLL for (int index = THREAD; index < butterfly_count(axis, pass, lines); index += BLOCK_SIZE) {
    const Butterfly butterfly = butterfly_of(pass, lines, index);
    float2 v[DFT_MAX_RADIX];
    butterfly_load(pass, lines, butterfly, v);
    dft(&pass->dft, v);
    GLOBAL float2 *first = to + (butterfly.first * pitch + butterfly.line);
    UNROLL for (int r = 0; r < pass->dft.radix; r++) {
      first[(int64_t)r * pass->stride * pitch] = conjugate ? complex_conjugate(v[r]) : v[r];
    }
  }
}

/* A block for each x. */
KERNEL_BOUNDED(pme_planes_backward, MAX_THREADS, 1, IN(float4, spectrum), OUT(float2, potential), IN(float2, roots)) {
  CONSTANTS(Fused, fused);
  DYNAMIC_SHARED(float2, memory);
  const int *size = fused->ewald.size;
  const Plane plane = plane_in(fused, memory);
  start_block_copy(memory, roots + size[0], 2 * (size[1] + size[2]));
  read_spectrum(fused, plane, spectrum + (int64_t)BLOCK * (fused->padded_lines / 2), roots + size[0] + size[1]);
  barrier_after_copies();
  axis_pass(&fused->axis[2], 2, plane.rows, false);
  axis_pass(&fused->axis[2], 1, plane.rows, false);
  axis_pass(&fused->axis[2], 0, plane.rows, false);
  axis_pass(&fused->axis[1], 2, plane.columns, false);
  axis_pass(&fused->axis[1], 1, plane.columns, false);
  write_lines(&fused->axis[1], plane.columns, potential + (int64_t)BLOCK * size[1] * (size[2] / 2), size[2] / 2, true);
}

/* The first pass along an axis, from global memory with `pitch` between a line's points. */
FUNCTION void read_lines(const Axis *axis, Lines lines, GLOBAL const float2 *from, int pitch) {
  const Pass *pass = &axis->pass[0];
  NO_UNROLL for (int index = THREAD; index < butterfly_count(axis, pass, lines); index += BLOCK_SIZE) {
    const Butterfly butterfly = butterfly_of(pass, lines, index);
    GLOBAL const float2 *first = from + (butterfly.first * pitch + butterfly.line);
    float2 v[DFT_MAX_RADIX];
    UNROLL for (int r = 0; r < pass->dft.radix; r++) v[r] = first[(int64_t)r * pass->stride * pitch];
    dft(&pass->dft, v);
    butterfly_store(pass, lines, butterfly, v);
  }
}

/* The last pass forward, the influence function and the first pass back, all in registers. Returns the first wave. */
FUNCTION float turn_lines(const Fused *fused, Lines lines, Influence influence, SHARED const WaveX *along_x,
                          SHARED const WaveLine *wave_lines, bool tallied, WaveSums *sums) {
  const Axis *x = &fused->axis[0];
  const Pass *pass = &x->pass[AXIS_PASSES - 1];
  float first_wave = 0;
  NO_UNROLL for (int index = THREAD; index < butterfly_count(x, pass, lines); index += BLOCK_SIZE) {
    const Butterfly butterfly = butterfly_of(pass, lines, index);
    const WaveLine line = wave_lines[butterfly.line];
    float2 v[DFT_MAX_RADIX];
    butterfly_load(pass, lines, butterfly, v);
    butterfly_twiddle(pass, lines, butterfly, v);
    dft(&pass->dft, v);
    if (index == 0) first_wave = v[0].x;
    UNROLL for (int r = 0; r < pass->dft.radix; r++) {
      const WaveX wave = along_x[butterfly_place(pass, butterfly, r)];
      v[r] = complex_scale(complex_conjugate(v[r]),
                           wave_response(&fused->ewald, influence, wave, line, v[r], tallied, sums));
    }
    dft(&pass->dft, v);
    butterfly_twiddle(pass, lines, butterfly, v);
    butterfly_store(pass, lines, butterfly, v);
  }
  barrier_block();
  return first_wave;
}

/* Convolves a block's lines along x. `waves` is WaveX in the order of the forward passes' results. */
FUNCTION WaveSums convolve_lines(const Fused *fused, int block, SHARED float2 *memory, GLOBAL float2 *spectrum,
                                 GLOBAL const float2 *roots, GLOBAL const WaveX *waves,
                                 GLOBAL const WaveLine *wave_lines, Influence influence, bool tallied, Step step_now,
                                 GLOBAL Status *status) {
  const Axis *x = &fused->axis[0];
  const int first_line = block * fused->lines;
  SHARED WaveLine *shared_lines = (SHARED WaveLine *)memory;
  SHARED WaveX *shared_waves = (SHARED WaveX *)(shared_lines + fused->lines);
  SHARED float2 *shared_roots = (SHARED float2 *)(shared_waves + x->length);
  Lines lines;
  lines.roots = shared_roots;
  lines.data = shared_roots + x->length;
  lines.count = lines.point_step = fused->lines;
  lines.line_step = 1;

  start_block_copy(shared_lines, wave_lines + first_line, 4 * fused->lines);
  start_block_copy(shared_waves, waves, 2 * x->length);
  start_block_copy(shared_roots, roots, 2 * x->length);
  read_lines(x, lines, spectrum + first_line, fused->padded_lines);
  barrier_after_copies();
  axis_pass(x, 1, lines, true);
  WaveSums sums = no_wave_sums();
  const float first_wave = turn_lines(fused, lines, influence, shared_waves, shared_lines, tallied, &sums);
  axis_pass(x, 1, lines, false);
  write_lines(x, lines, spectrum + first_line, fused->padded_lines, false);
  if (block == 0 && THREAD == 0) check_total_charge(&fused->ewald, first_wave, step_now, status);
  return sums;
}

KERNEL_BOUNDED(pme_lines, MAX_THREADS, 1, OUT(float2, spectrum), IN(float2, roots), IN(WaveX, waves),
               IN(WaveLine, wave_lines), IN(Cell, cell), OUT(Tally, tally), OUT(Status, status),
               VALUE(Step, step_now)) {
  CONSTANTS(Fused, fused);
  DYNAMIC_SHARED(float2, memory);
  convolve_lines(fused, BLOCK, memory, spectrum, roots, waves, wave_lines, influence_of(&fused->ewald, *cell), false,
                 step_now, status);
}

KERNEL(pme_lines_tallied, OUT(float2, spectrum), IN(float2, roots), IN(WaveX, waves), IN(WaveLine, wave_lines),
       IN(Cell, cell), OUT(Tally, tally), OUT(Status, status), VALUE(Step, step_now)) {
  CONSTANTS(Fused, fused);
  DYNAMIC_SHARED(float2, memory);
  SHARED_ARRAY(PartialSum, partial, WAVE_SUM_ROOM);
  const Lanes lanes = LANES();
  const Influence influence = influence_of(&fused->ewald, *cell);
  const WaveSums sums =
      convolve_lines(fused, BLOCK, memory, spectrum, roots, waves, wave_lines, influence, true, step_now, status);
  tally_waves(&fused->ewald, influence, lanes, sums, BLOCK == 0, partial, step_now, tally);
}

PROGRAM(pme_fused, pme_planes_forward, pme_lines, pme_lines_tallied, pme_planes_backward)
