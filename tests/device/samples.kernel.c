/* Kernels that between them use the whole prelude. */
#include "device/samples.h"

/* Not commutative, so that it shows the order of launches. */
KERNEL(triple_and_add, OUT(int, values), VALUE(int, count), VALUE(int, addend)) {
  if (GLOBAL_THREAD < count) values[GLOBAL_THREAD] = (int)(3 * (uint32_t)values[GLOBAL_THREAD] + (uint32_t)addend);
}

KERNEL(echo, OUT(double, out), IN(float4, absent), VALUE(int, a), VALUE(Mixed, mixed), VALUE(uint32_t, b),
       VALUE(int64_t, c), VALUE(float, d), VALUE(double, e)) {
  const double values[] = {absent ? 1.0 : 0.0,
                           (double)a,
                           (double)b,
                           (double)c,
                           d,
                           e,
                           (double)mixed.first,
                           mixed.vector.w,
                           (double)mixed.middle,
                           mixed.last,
                           (double)sizeof(Mixed)};
  for (int i = THREAD; i < 11; i += BLOCK_SIZE) out[i] = values[i];
}

KERNEL(numbers, IN(float, in), OUT(float, reals), OUT(int64_t, integers), VALUE(int, count)) {
  if (GLOBAL_THREAD >= count) return;
  const float x = in[GLOBAL_THREAD], size = fabsf(x);
  const uint32_t bits = float_bits(x);
  const float4 vector = make_float4(x, 0.0F, 0.0F, bits_float(bits));
  const float real[NUMBER_RESULTS] = {sqrtf(size),
                                      sinf(x),
                                      acosf(0.125F * x),
                                      atan2f(x, 0.5F),
                                      expf(x),
                                      erfcf(x),
                                      (float)log((double)size),
                                      fast_rsqrt(size),
                                      fast_exp2(x),
                                      fast_reciprocal(x),
                                      saturate(x),
                                      floorf(vector.w)};
  const int64_t integer[INTEGER_RESULTS] = {
      round_to_int(x),       round_to_long(x),      popcount32(bits),   lowest_bit(bits), mul_hi32(bits, 0x9e3779b9U),
      min_int((int)bits, 7), max_int((int)bits, 7), isfinite(x) ? 1 : 0};
  for (int i = 0; i < NUMBER_RESULTS; i++) reals[GLOBAL_THREAD * NUMBER_RESULTS + i] = real[i];
  for (int i = 0; i < INTEGER_RESULTS; i++) integers[GLOBAL_THREAD * INTEGER_RESULTS + i] = integer[i];
}

KERNEL(atomics, OUT(int, words), OUT(int64_t, longs), OUT(int, tickets), VALUE(int, count)) {
  const int i = GLOBAL_THREAD;
  if (i >= count) return;
  tickets[atomic_add_int(&words[0], 1)] += 1;
  atomic_max_int(&words[1], i);
  atomic_min_int(&words[2], -i);
  atomic_or_int(&words[3], 1 << (i % 31));
  atomic_add_long(&longs[0], -(int64_t)i * 0x100000001);
  atomic_max_long(&longs[1], (int64_t)(i - 5) * 0x100000001);
}

/* Each block reverses its `count` values through dynamic shared memory, and summarises them in static. */
KERNEL(reverse, OUT(int, values), OUT(int4, summaries), VALUE(int, count)) {
  DYNAMIC_SHARED(int, tile);
  SHARED_ARRAY(int, summary, 4);
  GLOBAL int *const mine = values + (int64_t)BLOCK * count;
  for (int i = THREAD; i < 4; i += BLOCK_SIZE) summary[i] = 0;
  for (int i = THREAD; i < count; i += BLOCK_SIZE) tile[i] = mine[i];
  barrier_block();
  NO_UNROLL for (int i = THREAD; i < count; i += BLOCK_SIZE) {
    const int value = mine[i] = tile[count - 1 - i];
    shared_add_int(&summary[0], value);
    shared_max_int(&summary[1], value);
    shared_min_int(&summary[2], -value);
    shared_or_int(&summary[3], value);
  }
  barrier_block();
  if (THREAD == 0) summaries[BLOCK] = make_int4(summary[0], summary[1], summary[2], summary[3]);
}

/* The last block to finish adds up what all of them wrote. */
KERNEL(last_block_sums, OUT(int, parts), OUT(int, finished), OUT(int, total)) {
  SHARED_ARRAY(int, is_last, 1);
  if (THREAD == 0) {
    parts[BLOCK] = BLOCK + 1;
    memory_fence();
    is_last[0] = atomic_add_int(finished, 1) == GRID_SIZE - 1;
  }
  barrier_block();
  if (!is_last[0]) return;
  memory_fence();
  for (int i = THREAD; i < GRID_SIZE; i += BLOCK_SIZE) atomic_add_int(total, coherent_load(int, parts + i));
}

/* Lane operations in nested loops and under conditions that differ from warp to warp. */
KERNEL(lane_loops, OUT(int64_t, results), VALUE(int, warps)) {
  const Lanes lanes = LANES();
  DYNAMIC_SHARED(int, all_slots);
  const int warp = GLOBAL_WARP, first_slot = WARP * LANE_COUNT;
  if (warp >= warps) return;
  int64_t sums[LANE_RESULTS];
  for (int i = 0; i < LANE_RESULTS; i++) sums[i] = 0;
  for (int outer = 0; outer < warp % 4; outer++) {
    for (int round = 0; round <= outer + warp % 3; round++) {
      const int value = sample_value(warp, LANE, round);
      sums[0] += lane_ballot(lanes, value > 0);
      sums[1] += lane_shuffle_int(lanes, value, (LANE * 5 + 3) % LANE_COUNT);
      sums[2] += (int64_t)lane_xor_float(lanes, (float)value, LANE_COUNT / 4);
      sums[3] += lane_sum_int(lanes, value);
      if (round % 2) continue;
      sums[4] += (int64_t)lane_sum_float(lanes, (float)value);
      sums[5] += lane_sum_long(lanes, value * (int64_t)0x100000001);
      sums[6] += (int64_t)lane_sum_double(lanes, value * 4294967297.0);
    }
    const int value = sample_value(warp, LANE, outer);
    sums[7] += lane_min_int(lanes, value);
    sums[8] += lane_max_int(lanes, value);
    sums[9] += (int64_t)lane_min_float(lanes, (float)value);
    sums[10] += (int64_t)lane_max_float(lanes, (float)value);
    all_slots[first_slot + LANE] = value;
    lane_sync(lanes);
    sums[11] += all_slots[first_slot + LANE_COUNT - 1 - LANE];
    lane_sync(lanes);
    /* A loop that runs until the slowest lane is done. */
    for (int left = value; lane_ballot(lanes, left > 0); left -= 16) sums[12] += left > 0 ? 1 : 100;
  }
  for (int i = 0; i < LANE_RESULTS; i++) results[GLOBAL_THREAD * LANE_RESULTS + i] = sums[i];
}

PROGRAM(samples, triple_and_add, echo, numbers, atomics, reverse, last_block_sums, lane_loops)
