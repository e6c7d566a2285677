/* Vectors of SIMD_WIDTH lanes, for a *.simd.c file, which includes this first and holds kernels for the host alone.
 *
 * Floats and Ints take C's operators, with scalars too; a comparison gives Ints of all ones or zeros. A vector is a row
 * of quads, of four lanes each. An instruction set's header gives
 *   simd_rsqrt, simd_divide            to about single precision
 *   simd_multiply_add                  a b + c, where the compiler would share the product instead of fusing it
 *   simd_max, simd_min
 *   simd_below                         a bit for each lane where a < b
 *   simd_sign_bits                     a bit for each negative lane, such as those of a comparison that holds
 *   simd_any_bits                      whether any lane has one of these bits
 *   simd_permute                       the table's lanes that `at` names, modulo SIMD_WIDTH
 *   simd_load_shorts                   from 16 bits each, unsigned
 *   simd_join, simd_split              between a vector and its quads
 *   simd_zip_low, simd_zip_high        in each quad, a0 b0 a1 b1 and a2 b2 a3 b3
 *   simd_halves_low, simd_halves_high  in each quad, a0 a1 b0 b1 and a2 a3 b2 b3
 *   simd_store_chosen                  the lanes that have a bit, packed, as 16 bits each. It may write SIMD_WIDTH.
 * and defines SIMD_HAS_STREAMING_STORES if it has those of SSE. */
#pragma once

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

/* Lane by lane, to the vector type `To`. GCC 8 lacks the built-in. */
#if defined(__clang__) || __GNUC__ > 8
#define simd_convert __builtin_convertvector
#else
#define simd_convert(vector, To)                                                                                   \
  __extension__({                                                                                                  \
    To converted = {0};                                                                                            \
    for (size_t lane = 0; lane < sizeof converted / sizeof converted[0]; lane++) converted[lane] = (vector)[lane]; \
    converted;                                                                                                     \
  })
#endif

FUNCTION Floats simd_of(float value) {
  return value - (Floats){0};
}
/* Zero in the other lanes, even of NaN. */
FUNCTION Floats simd_where(Ints chosen, Floats value) {
  return (Floats)(chosen & (Ints)value);
}
FUNCTION Floats simd_choose_lanes(Ints first, Floats a, Floats b) {
  return (Floats)((first & (Ints)a) | (~first & (Ints)b));
}
FUNCTION Ints simd_lane_numbers(void) {
  Ints numbers = {0};
  SIMD_UNROLL for (int lane = 0; lane < SIMD_WIDTH; lane++) numbers[lane] = lane;
  return numbers;
}

/* None of the loads and stores needs alignment. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `Type` is a type. */
#define SIMD_MEMORY(load, store, Type)                                 \
  typedef Type __attribute__((aligned(1), may_alias)) Unaligned##Type; \
  FUNCTION Type load(const void *from) {                               \
    return *(const Unaligned##Type *)from;                             \
  }                                                                    \
  FUNCTION void store(void *to, Type value) {                          \
    *(Unaligned##Type *)to = value;                                    \
  }
/* NOLINTEND(bugprone-macro-parentheses) */
SIMD_MEMORY(quad_load, quad_store, Quad)
SIMD_MEMORY(bits_quad_load, bits_quad_store, BitsQuad)
SIMD_MEMORY(simd_load, simd_store, Floats)
SIMD_MEMORY(simd_load_ints, simd_store_ints, Ints)

/* For a thread that replaces what others have read. To take a line back from another core's cache costs 7 to 30 ns on
 * an EPYC, with no overlap; a store that goes past the caches costs 3. `to` is aligned as a float4 is. The others may
 * read once the thread has called simd_end_publishing. */
FUNCTION void quad_publish(void *to, Quad value) {
#ifdef SIMD_HAS_STREAMING_STORES
  _mm_stream_ps(to, value);
#else
  quad_store(to, value);
#endif
}
FUNCTION void simd_end_publishing(void) {
#ifdef SIMD_HAS_STREAMING_STORES
  _mm_sfence();
#endif
}
FUNCTION void simd_publish(void *to, const void *from, int64_t quads) {
  for (int64_t n = 0; n < quads; n++) quad_publish((Quad *)to + n, quad_load((const Quad *)from + n));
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
  const Floats xy = simd_zip_low(columns.x, columns.y) + simd_zip_high(columns.x, columns.y);
  const Floats zw = simd_zip_low(columns.z, columns.w) + simd_zip_high(columns.z, columns.w);
  return simd_sum_of_quads(simd_halves_low(xy, zw) + simd_halves_high(xy, zw));
}

/* SIMD_WIDTH rows as they come from memory: lane l's is quad l / 4 of vector l % 4. */
typedef struct Rows {
  Floats of[4];
} Rows;

FUNCTION Columns simd_columns_of(Rows rows) {
  return simd_transpose(rows.of[0], rows.of[1], rows.of[2], rows.of[3]);
}

FUNCTION Rows simd_rows_of(Columns columns) {
  const Columns turned = simd_transpose(columns.x, columns.y, columns.z, columns.w);
  return (Rows){{turned.x, turned.y, turned.z, turned.w}};
}

FUNCTION Rows simd_rows_plus(Rows rows, Columns columns) {
  const Rows added = simd_rows_of(columns);
  SIMD_UNROLL for (int first = 0; first < 4; first++) rows.of[first] += added.of[first];
  return rows;
}

/* Reading offsets anew for each use is cheaper than keeping them, or than taking them out of a vector. */
FUNCTION const uint32_t *simd_anew(const uint32_t *offsets) {
  __asm__ volatile("" : "+r"(offsets));
  return offsets;
}

/* Lane l's row lies bytes[l] past `base`. */
FUNCTION Rows simd_load_rows(const void *base, const uint32_t bytes[SIMD_WIDTH]) {
  Rows rows;
  bytes = simd_anew(bytes);
  SIMD_UNROLL for (int first = 0; first < 4; first++) {
    Quad quads[SIMD_QUADS];
    SIMD_UNROLL for (int q = 0; q < SIMD_QUADS; q++) quads[q] = quad_load((const char *)base + bytes[4 * q + first]);
    rows.of[first] = simd_join(quads);
  }
  return rows;
}

FUNCTION void simd_store_rows(void *base, const uint32_t bytes[SIMD_WIDTH], Rows rows) {
  bytes = simd_anew(bytes);
  SIMD_UNROLL for (int first = 0; first < 4; first++) {
    SIMD_UNROLL for (int q = 0; q < SIMD_QUADS; q++) {
      Quad quads[SIMD_QUADS];
      simd_split(rows.of[first], quads);
      quad_store((char *)base + bytes[4 * q + first], quads[q]);
    }
  }
}

/* Adds rows.of[first] up to rows.of[end] to their rows in memory. */
FUNCTION void simd_add_rows(void *base, const uint32_t bytes[SIMD_WIDTH], Rows rows, int first, int end) {
  const char *again = (const char *)simd_anew(base); /* or each address would be worked out, to be used twice */
  SIMD_UNROLL for (int n = first; n < end; n++) {
    const uint32_t *own = simd_anew(bytes);
    Quad quads[SIMD_QUADS];
    simd_split(rows.of[n], quads);
    SIMD_UNROLL for (int q = 0; q < SIMD_QUADS; q++) {
      const uint32_t at = own[4 * q + n];
      quad_store((char *)base + at, quad_load(again + at) + quads[q]);
    }
  }
}

/* Lane l gets the four floats at starts[l] + `past`. */
FUNCTION Columns simd_gather_from(const float *const starts[SIMD_WIDTH], int past) {
  Rows rows;
  SIMD_UNROLL for (int first = 0; first < 4; first++) {
    Quad quads[SIMD_QUADS];
    SIMD_UNROLL for (int q = 0; q < SIMD_QUADS; q++) quads[q] = quad_load(starts[4 * q + first] + past);
    rows.of[first] = simd_join(quads);
  }
  return simd_columns_of(rows);
}

/* Lane l gets rows[at[l]]. */
FUNCTION Columns simd_gather_rows(const float4 *rows, const size_t at[SIMD_WIDTH]) {
  const float *starts[SIMD_WIDTH];
  SIMD_UNROLL for (int lane = 0; lane < SIMD_WIDTH; lane++) starts[lane] = &rows[at[lane]].x;
  return simd_gather_from(starts, 0);
}

/* Lanes may name the same row. */
FUNCTION void simd_add_to_rows(float4 *rows, const size_t at[SIMD_WIDTH], Columns columns) {
  const Rows added = simd_rows_of(columns);
  SIMD_UNROLL for (int first = 0; first < 4; first++) {
    Quad quads[SIMD_QUADS];
    simd_split(added.of[first], quads);
    SIMD_UNROLL for (int q = 0; q < SIMD_QUADS; q++) {
      float4 *row = rows + at[4 * q + first];
      quad_store(row, quad_load(row) + quads[q]);
    }
  }
}
