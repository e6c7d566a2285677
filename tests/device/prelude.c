#include <float.h>

#include "device/bench.h"

static void run_numbers(Bench *bench, const float *inputs, int count, const float **reals, const int64_t **integers) {
  saltus_error *error = bench->error;
  const saltus_kernel *kernel = bench_kernel(bench, "numbers");
  saltus_buffer *in = bench_buffer(bench, inputs, (size_t)count * sizeof(float));
  saltus_buffer *real = bench_buffer(bench, NULL, (size_t)count * NUMBER_RESULTS * sizeof(float));
  saltus_buffer *integer = bench_buffer(bench, NULL, (size_t)count * INTEGER_RESULTS * sizeof(int64_t));
  OK(SALTUS_LAUNCH(bench->stream, kernel, saltus_config_items(kernel, count, 32), error, in, real, integer, count));
  *reals = bench_read(bench, real);
  *integers = bench_read(bench, integer);
}

static void functions_match_double_precision(void **state) {
  const float inputs[] = {-5.25F, -2.5F, -0.3F, 1e-3F, 0.5F, 0.7F, 1.5F, 2.5F, 3.14F, 4.9F};
  const float *reals = NULL;
  const int64_t *integers = NULL;
  run_numbers(*state, inputs, COUNT_OF(inputs), &reals, &integers);
  for (size_t i = 0; i < COUNT_OF(inputs); i++) {
    const double x = inputs[i];
    const double real[NUMBER_RESULTS] = {sqrt(fabs(x)), sin(x),  acos(x / 8),         atan2(x, 0.5),
                                         exp(x),        erfc(x), log(fabs(x)),        1 / sqrt(fabs(x)),
                                         exp2(x),       1 / x,   fmin(fmax(x, 0), 1), floor(x)};
    /* OpenCL allows erfc 16 units in the last place, and the others fewer. */
    for (size_t k = 0; k < NUMBER_RESULTS; k++)
      if (!(fabs(reals[i * NUMBER_RESULTS + k] - real[k]) <= 16 * FLT_EPSILON * fabs(real[k])))
        fail_msg("function %zu of %g gave %.9g, not %.9g", k, x, reals[i * NUMBER_RESULTS + k], real[k]);
    const uint32_t bits = float_bits(inputs[i]);
    const int64_t integer[INTEGER_RESULTS] = {llrint(x),
                                              llrint(x),
                                              __builtin_popcount(bits),
                                              __builtin_ctz(bits),
                                              (int64_t)(bits * UINT64_C(0x9e3779b9) >> 32),
                                              x < 0 ? (int)bits : 7,
                                              x < 0 ? 7 : (int)bits,
                                              1};
    assert_memory_equal(integers + i * INTEGER_RESULTS, integer, sizeof integer);
  }
}

static void rounding_saturates(void **state) {
  const float inputs[] = {0x1p40F, -0x1p40F, 1e30F, -INFINITY, NAN};
  const int64_t expected[][2] = {
      {INT32_MAX, INT64_C(1) << 40}, {INT32_MIN, -(INT64_C(1) << 40)}, {INT32_MAX, INT64_MAX}, {INT32_MIN, INT64_MIN}};
  const float *reals = NULL;
  const int64_t *integers = NULL;
  run_numbers(*state, inputs, COUNT_OF(inputs), &reals, &integers);
  for (size_t i = 0; i < COUNT_OF(expected); i++)
    assert_memory_equal(integers + i * INTEGER_RESULTS, expected[i], sizeof *expected);
  assert_true(reals[4 * NUMBER_RESULTS + 10] == 0);       /* saturate(NaN) */
  assert_int_equal(integers[4 * INTEGER_RESULTS + 7], 0); /* isfinite(NaN) */
}

static void atomics_lose_nothing(void **state) {
  Bench *bench = *state;
  saltus_error *error = bench->error;
  enum { COUNT = 50000 };
  const saltus_kernel *kernel = bench_kernel(bench, "atomics");
  const int words[] = {COUNT, COUNT - 1, 1 - COUNT, INT32_MAX};
  const int64_t longs[] = {-(int64_t)COUNT * (COUNT - 1) / 2 * 0x100000001, (COUNT - 6) * 0x100000001};
  saltus_buffer *word = bench_buffer(bench, NULL, sizeof words), *wide = bench_buffer(bench, NULL, sizeof longs);
  saltus_buffer *ticket = bench_buffer(bench, NULL, COUNT * sizeof(int));
  OK(SALTUS_LAUNCH(bench->stream, kernel, saltus_config_items(kernel, COUNT, 128), error, word, wide, ticket, COUNT));
  assert_memory_equal(bench_read(bench, word), words, sizeof words);
  assert_memory_equal(bench_read(bench, wide), longs, sizeof longs);
  const int *tickets = bench_read(bench, ticket);
  for (int i = 0; i < COUNT; i++) assert_int_equal(tickets[i], 1);
}

static void check_reversal(Bench *bench, int count) {
  saltus_error *error = bench->error;
  enum { BLOCKS = 7 };
  const saltus_kernel *kernel = bench_kernel(bench, "reverse");
  const size_t bytes = (size_t)count * sizeof(int);
  int *before = bench_memory(bench, BLOCKS * bytes);
  for (int i = 0; i < BLOCKS * count; i++) before[i] = i % 997;
  saltus_buffer *values = bench_buffer(bench, before, BLOCKS * bytes),
                *summary = bench_buffer(bench, NULL, BLOCKS * sizeof(int4));
  OK(SALTUS_LAUNCH(bench->stream, kernel, saltus_config_blocks(kernel, BLOCKS, 96, bytes), error, values, summary,
                   count));
  const int *after = bench_read(bench, values);
  const int4 *summaries = bench_read(bench, summary);
  for (int block = 0; block < BLOCKS; block++) {
    int4 expected = {0};
    for (int i = 0; i < count; i++) {
      const int value = before[block * count + i];
      assert_int_equal(after[block * count + count - 1 - i], value);
      expected =
          make_int4(expected.x + value, max_int(expected.y, value), min_int(expected.z, -value), expected.w | value);
    }
    assert_memory_equal(&summaries[block], &expected, sizeof expected);
  }
}

static void shared_memory_works_up_to_its_limit(void **state) {
  Bench *bench = *state;
  const size_t limit = bench->limits->max_shared_bytes < 300000 ? bench->limits->max_shared_bytes : 300000;
  check_reversal(bench, 50);
  check_reversal(bench, (int)((limit - 64) / sizeof(int)));
}

static void the_last_block_sees_the_others_work(void **state) {
  Bench *bench = *state;
  saltus_error *error = bench->error;
  enum { BLOCKS = 3000 };
  const saltus_kernel *kernel = bench_kernel(bench, "last_block_sums");
  saltus_buffer *parts = bench_buffer(bench, NULL, BLOCKS * sizeof(int));
  saltus_buffer *finished = bench_buffer(bench, NULL, sizeof(int)), *total = bench_buffer(bench, NULL, sizeof(int));
  OK(SALTUS_LAUNCH(bench->stream, kernel, saltus_config_blocks(kernel, BLOCKS, 64, 0), error, parts, finished, total));
  assert_int_equal(*(int *)bench_read(bench, total), BLOCKS * (BLOCKS + 1) / 2);
}

typedef struct WarpFacts {
  int64_t sum, ballot;
  int least, most;
} WarpFacts;

static WarpFacts warp_facts(int warp, int lanes, int round) {
  WarpFacts facts = {0, 0, INT32_MAX, INT32_MIN};
  for (int lane = 0; lane < lanes; lane++) {
    const int value = sample_value(warp, lane, round);
    facts = (WarpFacts){facts.sum + value, facts.ballot | (int64_t)(value > 0) << lane, min_int(facts.least, value),
                        max_int(facts.most, value)};
  }
  return facts;
}

static void expect_lane(int warp, int lane, int lanes, int64_t sums[LANE_RESULTS]) {
  for (int outer = 0; outer < warp % 4; outer++) {
    for (int round = 0; round <= outer + warp % 3; round++) {
      const WarpFacts facts = warp_facts(warp, lanes, round);
      sums[0] += facts.ballot;
      sums[1] += sample_value(warp, (lane * 5 + 3) % lanes, round);
      sums[2] += sample_value(warp, lane ^ (lanes / 4), round);
      sums[3] += facts.sum;
      sums[4] += round % 2 ? 0 : facts.sum;
    }
    const WarpFacts facts = warp_facts(warp, lanes, outer);
    sums[7] += facts.least;
    sums[8] += facts.most;
    sums[11] += sample_value(warp, lanes - 1 - lane, outer);
    for (int used = 0; used < facts.most; used += 16) sums[12] += sample_value(warp, lane, outer) > used ? 1 : 100;
  }
  sums[5] = sums[6] = sums[4] * 0x100000001;
  sums[9] = sums[7];
  sums[10] = sums[8];
}

static void lanes_cooperate_in_nested_loops(void **state) {
  Bench *bench = *state;
  saltus_error *error = bench->error;
  enum { WARPS = 51 };
  const int lanes = bench->limits->lane_count;
  const saltus_kernel *kernel = bench_kernel(bench, "lane_loops");
  saltus_buffer *buffer = bench_buffer(bench, NULL, (size_t)lanes * WARPS * LANE_RESULTS * sizeof(int64_t));
  OK(SALTUS_LAUNCH(bench->stream, kernel, saltus_config_warps(kernel, WARPS, 128, (size_t)lanes * sizeof(int)), error,
                   buffer, WARPS));
  const int64_t *results = bench_read(bench, buffer);
  for (int thread = 0; thread < WARPS * lanes; thread++) {
    int64_t expected[LANE_RESULTS] = {0};
    expect_lane(thread / lanes, thread % lanes, lanes, expected);
    for (int k = 0; k < LANE_RESULTS; k++)
      if (results[thread * LANE_RESULTS + k] != expected[k])
        fail_msg("result %d of thread %d is %lld, not %lld", k, thread, (long long)results[thread * LANE_RESULTS + k],
                 (long long)expected[k]);
  }
}

static const struct CMUnitTest tests[] = {cmocka_unit_test(functions_match_double_precision),
                                          cmocka_unit_test(rounding_saturates),
                                          cmocka_unit_test(atomics_lose_nothing),
                                          cmocka_unit_test(shared_memory_works_up_to_its_limit),
                                          cmocka_unit_test(the_last_block_sees_the_others_work),
                                          cmocka_unit_test(lanes_cooperate_in_nested_loops)};
const Suite prelude_suite = {tests, COUNT_OF(tests)};
