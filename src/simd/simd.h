/* Vectors of SIMD_WIDTH lanes, for a *.simd.c file, which includes this first and holds kernels for the host alone.
 *
 * Floats and Ints take C's operators, with scalars too; a comparison gives Ints of all ones or zeros. A vector is a row
 * of quads, of four lanes each. An instruction set's header gives
 *   simd_rsqrt, simd_divide            to about single precision
 *   simd_max
 *   simd_join, simd_split              between a vector and its quads
 *   simd_zip_low, simd_zip_high        in each quad, a0 b0 a1 b1 and a2 b2 a3 b3
 *   simd_halves_low, simd_halves_high  in each quad, a0 a1 b0 b1 and a2 a3 b2 b3
 *   simd_store_chosen                  the chosen lanes, packed, as 16 bits each. It may write SIMD_WIDTH of them. */
#ifndef SALTUS_SIMD_SIMD_H
#define SALTUS_SIMD_SIMD_H

#define SALTUS_HOST_CLONES
#undef SALTUS_KERNEL_TEXT
#define SALTUS_KERNEL_TEXT simd_no_text
#include "saltus/kernel.h"

typedef float Quad __attribute__((vector_size(16)));
typedef uint32_t BitsQuad __attribute__((vector_size(16)));

#define SIMD_TYPES                                                   \
  typedef float Floats __attribute__((vector_size(4 * SIMD_WIDTH))); \
  typedef int Ints __attribute__((vector_size(4 * SIMD_WIDTH)));
#define SIMD_QUADS (SIMD_WIDTH / 4)
#define SIMD_UNROLL _Pragma("GCC unroll 16")

#ifndef SIMD_SET_HEADER
#define SIMD_SET_HEADER "simd/portable.h"
#endif
#include SIMD_SET_HEADER

#define SIMD_PROGRAM(name, ...) SIMD_PROGRAM_FOR(name, SIMD_SET, __VA_ARGS__)
#define SIMD_PROGRAM_FOR(name, set, ...) SIMD_PROGRAM_PASTED(name, set, __VA_ARGS__)
#define SIMD_PROGRAM_PASTED(name, set, ...) PROGRAM(name##_##set, __VA_ARGS__)

FUNCTION Floats simd_of(float value) {
  return value - (Floats){0};
}
/* Zero in the other lanes, even of NaN. */
FUNCTION Floats simd_where(Ints chosen, Floats value) {
  return (Floats)(chosen & (Ints)value);
}
FUNCTION Ints simd_lane_numbers(void) {
  Ints numbers = {0};
  SIMD_UNROLL for (int lane = 0; lane < SIMD_WIDTH; lane++) numbers[lane] = lane;
  return numbers;
}

/* None of the loads and stores needs alignment. */
#define SIMD_MEMORY(load, store, Type)        \
  FUNCTION Type load(const void *from) {      \
    Type value;                               \
    memcpy(&value, from, sizeof value);       \
    return value;                             \
  }                                           \
  FUNCTION void store(void *to, Type value) { \
    memcpy(to, &value, sizeof value);         \
  }
SIMD_MEMORY(quad_load, quad_store, Quad)
SIMD_MEMORY(bits_quad_load, bits_quad_store, BitsQuad)
SIMD_MEMORY(simd_load, simd_store, Floats)
SIMD_MEMORY(simd_load_ints, simd_store_ints, Ints)

FUNCTION Ints simd_load_shorts(const uint16_t *from) {
  uint16_t __attribute__((vector_size(2 * SIMD_WIDTH))) shorts;
  memcpy(&shorts, from, sizeof shorts);
  return __builtin_convertvector(shorts, Ints);
}

/* Four vectors as SIMD_WIDTH rows of four, or the reverse. */
typedef struct Columns {
  Floats x, y, z, w;
} Columns;

FUNCTION Columns simd_transpose(Floats a, Floats b, Floats c, Floats d) {
  const Floats low[2] = {simd_zip_low(a, b), simd_zip_low(c, d)};
  const Floats high[2] = {simd_zip_high(a, b), simd_zip_high(c, d)};
  return (Columns){simd_halves_low(low[0], low[1]), simd_halves_high(low[0], low[1]), simd_halves_low(high[0], high[1]),
                   simd_halves_high(high[0], high[1])};
}

FUNCTION Quad simd_sum_of_quads(Floats value) {
  Quad quads[SIMD_QUADS];
  simd_split(value, quads);
  SIMD_UNROLL for (int q = 1; q < SIMD_QUADS; q++) quads[0] += quads[q];
  return quads[0];
}

/* The sum of each column's lanes. */
FUNCTION Quad simd_sum_rows(Columns columns) {
  const Columns rows = simd_transpose(columns.x, columns.y, columns.z, columns.w);
  return simd_sum_of_quads((rows.x + rows.y) + (rows.z + rows.w));
}

/* Lane l gets rows[at[l]]. */
FUNCTION Columns simd_gather_rows(const float4 *rows, const size_t at[SIMD_WIDTH]) {
  Floats every_fourth[4];
  SIMD_UNROLL for (int first = 0; first < 4; first++) {
    Quad quads[SIMD_QUADS];
    SIMD_UNROLL for (int q = 0; q < SIMD_QUADS; q++) quads[q] = quad_load(rows + at[4 * q + first]);
    every_fourth[first] = simd_join(quads);
  }
  return simd_transpose(every_fourth[0], every_fourth[1], every_fourth[2], every_fourth[3]);
}

/* Lanes may name the same row. */
FUNCTION void simd_add_to_rows(float4 *rows, const size_t at[SIMD_WIDTH], Columns columns) {
  const Columns turned = simd_transpose(columns.x, columns.y, columns.z, columns.w);
  const Floats every_fourth[4] = {turned.x, turned.y, turned.z, turned.w};
  SIMD_UNROLL for (int first = 0; first < 4; first++) {
    Quad quads[SIMD_QUADS];
    simd_split(every_fourth[first], quads);
    SIMD_UNROLL for (int q = 0; q < SIMD_QUADS; q++) {
      float4 *row = rows + at[4 * q + first];
      quad_store(row, quad_load(row) + quads[q]);
    }
  }
}

/* What base/real.h gives for a float. */
#define SALTUS_REAL_IS_VECTOR
typedef Floats Real;
typedef struct RealPair {
  Floats x, y;
} RealPair;
#define real_of simd_of
#define real_divide simd_divide
FUNCTION Floats real_positive_part(Floats value, bool is_small) {
  (void)is_small;
  return simd_max(value, simd_of(0));
}

/* Lane l gets pairs[at[l]]. */
FUNCTION RealPair simd_gather_pairs(const float2 *pairs, const size_t at[SIMD_WIDTH]) {
  Floats halves[2];
  SIMD_UNROLL for (int first = 0; first < 2; first++) {
    Quad quads[SIMD_QUADS];
    SIMD_UNROLL for (int q = 0; q < SIMD_QUADS; q++) {
      double both[2];
      memcpy(both, pairs + at[4 * q + first], sizeof(float2));
      memcpy(both + 1, pairs + at[4 * q + first + 2], sizeof(float2));
      quads[q] = (Quad)(double __attribute__((vector_size(16)))){both[0], both[1]};
    }
    halves[first] = simd_join(quads);
  }
  const Floats low = simd_zip_low(halves[0], halves[1]);
  const Floats high = simd_zip_high(halves[0], halves[1]);
  return (RealPair){simd_halves_low(low, high), simd_halves_high(low, high)};
}

#endif
