/* Each operation of simd/simd.h beside scalar code, on seeded numbers. Compiled once for each instruction set. */
#include "simd/real.h"

#include <float.h>

#include "simd/lanewise.h"
#include "formats/samples.h"
#include "system/sums.h"

enum { ROUNDS = 300, ROWS = 11 };
#define SAME(got, wanted) assert_true((got) == (wanted))

/* Small whole numbers, whose sums are exact in any order. */
static Floats draw(uint64_t *seed) {
  Floats values = {0};
  EACH_LANE values[lane] = (float)draw_below(seed, 20001) - 10000;
  return values;
}

static void arithmetic(uint64_t *seed) {
  const Floats a = draw(seed), b = draw(seed);
  Floats wide = {0}, doubtful = a;
  EACH_LANE wide[lane] = (float)exp(draw_between(seed, -60, 60));
  const Ints chosen = a < b;
  Ints places = {0};
  EACH_LANE places[lane] = (int)b[lane];
  EACH_LANE doubtful[lane] = chosen[lane] ? a[lane] : NAN;
  EACH_LANE {
    const double root = 1 / sqrt((double)wide[lane]), ratio = (double)a[lane] / wide[lane];
    NEAR(simd_rsqrt(wide)[lane], root, 3 * FLT_EPSILON * root);
    NEAR(simd_divide(a, wide)[lane], ratio, 3 * FLT_EPSILON * fabs(ratio));
    SAME(simd_max(a, b)[lane], fmaxf(a[lane], b[lane]));
    SAME(simd_min(a, b)[lane], fminf(a[lane], b[lane]));
    SAME(simd_multiply_add(a, simd_of(3), b)[lane], 3 * a[lane] + b[lane]);
    SAME(simd_below(doubtful, b) >> lane & 1, a[lane] < b[lane]);
    SAME(simd_sign_bits(places) >> lane & 1, b[lane] < 0);
    SAME(simd_choose_lanes(chosen, a, b)[lane], fminf(a[lane], b[lane]));
    SAME(simd_permute(a, places)[lane], a[(int)b[lane] & (SIMD_WIDTH - 1)]);
    assert_true(simd_any_bits((simd_lane_numbers() == lane) & 6, 12) && !simd_any_bits(chosen & 3, 12));
    NEAR(lanewise_atan2(a[lane], b[lane]), atan2((double)a[lane], b[lane]), 3e-7);
    const double logarithm = log((double)wide[lane]), cube_root = cbrt((double)wide[lane]);
    NEAR(lanewise_log(wide[lane]), logarithm, 2e-7 * fabs(logarithm));
    NEAR(real_cbrt(wide)[lane], cube_root, 3 * FLT_EPSILON * cube_root);
    SAME(real_positive_fma(a, real_of(2), 1, false)[lane], fmaxf(2 * a[lane] + 1, 0));
    SAME(simd_of(a[0])[lane], a[0]);
    SAME(simd_where(chosen, doubtful)[lane], a[lane] < b[lane] ? a[lane] : 0);
    SAME(simd_lane_numbers()[lane], lane);
  }
}

static void shuffles(uint64_t *seed) {
  const Floats in[4] = {draw(seed), draw(seed), draw(seed), draw(seed)};
  const Columns turned = simd_transpose(in[0], in[1], in[2], in[3]);
  const Floats out[4] = {turned.x, turned.y, turned.z, turned.w};
  Quad quads[SIMD_QUADS];
  simd_split(in[0], quads);
  float by_place[4] = {0}, by_column[4] = {0};
  EACH_LANE {
    const int k = lane % 4, quad = lane - k;
    SAME(quads[lane / 4][k], in[0][lane]);
    SAME(simd_join(quads)[lane], in[0][lane]);
    SAME(simd_zip_low(in[0], in[1])[lane], in[k % 2][quad + k / 2]);
    SAME(simd_zip_high(in[0], in[1])[lane], in[k % 2][quad + 2 + k / 2]);
    SAME(simd_halves_low(in[0], in[1])[lane], in[k / 2][quad + k % 2]);
    SAME(simd_halves_high(in[0], in[1])[lane], in[k / 2][quad + 2 + k % 2]);
    for (int c = 0; c < 4; c++) SAME(out[c][lane], in[k][quad + c]);
    for (int c = 0; c < 4; c++) by_column[c] += in[c][lane];
    by_place[k] += in[0][lane];
  }
  for (int c = 0; c < 4; c++) {
    SAME(simd_sum_of_quads(in[0])[c], by_place[c]);
    SAME(simd_sum_rows((Columns){in[0], in[1], in[2], in[3]})[c], by_column[c]);
  }
}

#define COPIES(load, store, Type)                        \
  do {                                                   \
    float to[SIMD_WIDTH + 2] = {0};                      \
    const int count = sizeof(Type) / sizeof(float);      \
    store(to + 1, load(from + 1));                       \
    assert_memory_equal(to + 1, from + 1, sizeof(Type)); \
    assert_true(to[0] == 0 && to[count + 1] == 0);       \
  } while (0)

static void unaligned_memory(uint64_t *seed) {
  float from[SIMD_WIDTH + 1] = {0};
  uint16_t shorts[SIMD_WIDTH + 1] = {0};
  EACH_LANE from[lane + 1] = (float)draw_between(seed, 1, 2);
  EACH_LANE shorts[lane + 1] = (uint16_t)draw_below(seed, 1 << 16);
  COPIES(quad_load, quad_store, Quad);
  COPIES(bits_quad_load, bits_quad_store, BitsQuad);
  COPIES(simd_load, simd_store, Floats);
  COPIES(simd_load_ints, simd_store_ints, Ints);
  EACH_LANE SAME(simd_load(from + 1)[lane], from[lane + 1]);
  EACH_LANE SAME(simd_load_shorts(shorts + 1)[lane], shorts[lane + 1]);
}

/* There are so few rows that lanes often share one. */
static void gathers_and_scatter(uint64_t *seed) {
  float4 rows[ROWS];
  float2 pairs[ROWS];
  float wanted[ROWS][4];
  for (int r = 0; r < ROWS; r++) quad_store(wanted[r], simd_sum_of_quads(draw(seed)));
  memcpy(rows, wanted, sizeof rows);
  memcpy(pairs, wanted, sizeof pairs);
  size_t at[SIMD_WIDTH];
  uint32_t narrow[SIMD_WIDTH];
  EACH_LANE at[lane] = narrow[lane] = (uint32_t)draw_below(seed, ROWS);
  const Columns got = simd_gather_rows(rows, at);
  const RealPair pair = simd_gather_pairs(pairs, narrow);
  EACH_LANE {
    const float4 row = rows[at[lane]];
    assert_true(got.x[lane] == row.x && got.y[lane] == row.y && got.z[lane] == row.z && got.w[lane] == row.w);
    assert_true(pair.x[lane] == pairs[at[lane]].x && pair.y[lane] == pairs[at[lane]].y);
  }
  const Floats added[4] = {draw(seed), draw(seed), draw(seed), draw(seed)};
  simd_add_to_rows(rows, at, (Columns){added[0], added[1], added[2], added[3]});
  for (int c = 0; c < 4; c++) EACH_LANE wanted[at[lane]][c] += added[c][lane];
  assert_memory_equal(rows, wanted, sizeof rows);
}

static void rows_at_offsets(uint64_t *seed) {
  float4 rows[SIMD_WIDTH], before[SIMD_WIDTH];
  uint32_t bytes[SIMD_WIDTH];
  const int turn = (int)draw_below(seed, SIMD_WIDTH);
  EACH_LANE quad_store(rows + lane, simd_sum_of_quads(draw(seed)));
  EACH_LANE bytes[lane] = sizeof(float4) * ((3 * lane + turn) % SIMD_WIDTH);
  memcpy(before, rows, sizeof rows);
  const Floats added = draw(seed);
  const Rows loaded = simd_load_rows(rows, bytes);
  simd_store_rows(rows, bytes, simd_rows_plus(loaded, (Columns){added, 2 * added, 3 * added, 4 * added}));
  EACH_LANE {
    const size_t at = bytes[lane] / sizeof(float4);
    SAME(simd_columns_of(loaded).z[lane], before[at].z);
    for (int c = 0; c < 4; c++) SAME(quad_load(rows + at)[c], quad_load(before + at)[c] + (float)(c + 1) * added[lane]);
  }
  float4 again[SIMD_WIDTH];
  simd_publish(again, before, SIMD_WIDTH);
  simd_end_publishing();
  const Rows more = simd_rows_of((Columns){added, 2 * added, 3 * added, 4 * added});
  simd_add_rows(again, bytes, more, 0, 1);
  simd_add_rows(again, bytes, more, 1, 4);
  assert_memory_equal(again, rows, sizeof rows);
}

/* Many of these lie halfway between two units. */
static void modest_forces(uint64_t *seed) {
  const float scale = ldexpf(1, (int)draw_below(seed, 60));
  const Floats forces = draw(seed) * ldexpf(1 / scale, (int)draw_below(seed, 40) - 3);
  EACH_LANE SAME(modest_force_to_fixed(forces[lane], scale), force_to_fixed(forces[lane], scale));
}

static void packing_with_every_mask(uint64_t *seed) {
  Ints values = {0};
  EACH_LANE values[lane] = (int)draw_below(seed, 1 << 20);
  for (int mask = 0; mask < 1 << SIMD_WIDTH; mask++) {
    uint16_t got[SIMD_WIDTH + 2] = {0}, wanted[SIMD_WIDTH];
    int count = 0;
    EACH_LANE if (mask >> lane & 1) wanted[count++] = (uint16_t)values[lane];
    SAME(simd_store_chosen(got + 1, (unsigned)mask, values), count);
    assert_memory_equal(got + 1, wanted, count * sizeof *wanted);
    assert_true(got[0] == 0 && got[SIMD_WIDTH + 1] == 0);
  }
}

#define PASTED(name, set) name##_##set
#define FOR_SET(name, set) PASTED(name, set)
void FOR_SET(check_operations, SIMD_SET)(void) {
  uint64_t seed = 1;
  for (int round = 0; round < ROUNDS; round++) {
    arithmetic(&seed);
    shuffles(&seed);
    unaligned_memory(&seed);
    gathers_and_scatter(&seed);
    rows_at_offsets(&seed);
    modest_forces(&seed);
  }
  packing_with_every_mask(&seed);
}
