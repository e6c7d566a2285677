/* simd/simd.h for AVX2 with FMA. */
#include <immintrin.h>

#include "simd/packing.h"

#define SIMD_SET avx2
#define SIMD_WIDTH 8
#define SIMD_HAS_STREAMING_STORES
SIMD_TYPES

FUNCTION Floats simd_divide(Floats a, Floats b) {
  return a / b;
}
/* Twelve bits, and a step of Newton's method. */
FUNCTION Floats simd_rsqrt(Floats a) {
  const Floats guess = _mm256_rsqrt_ps(a);
  return guess * -0.5F * (a * guess * guess - 3);
}
FUNCTION Floats simd_multiply_add(Floats a, Floats b, Floats c) {
  return _mm256_fmadd_ps(a, b, c);
}
FUNCTION Floats simd_max(Floats a, Floats b) {
  return _mm256_max_ps(a, b);
}
FUNCTION Floats simd_min(Floats a, Floats b) {
  return _mm256_min_ps(a, b);
}
FUNCTION Floats simd_permute(Floats table, Ints at) {
  return _mm256_permutevar8x32_ps(table, (__m256i)at);
}
FUNCTION bool simd_any_bits(Ints a, int bits) {
  return !_mm256_testz_si256((__m256i)a, _mm256_set1_epi32(bits));
}
FUNCTION Ints simd_load_shorts(const uint16_t *from) {
  return (Ints)_mm256_cvtepu16_epi32(_mm_loadu_si128((const void *)from));
}
FUNCTION Floats simd_join(const Quad *quads) {
  return _mm256_set_m128(quads[1], quads[0]);
}
FUNCTION void simd_split(Floats a, Quad *quads) {
  quads[0] = _mm256_castps256_ps128(a);
  quads[1] = _mm256_extractf128_ps(a, 1);
}
FUNCTION Floats simd_zip_low(Floats a, Floats b) {
  return _mm256_unpacklo_ps(a, b);
}
FUNCTION Floats simd_zip_high(Floats a, Floats b) {
  return _mm256_unpackhi_ps(a, b);
}
FUNCTION Floats simd_halves_low(Floats a, Floats b) {
  return _mm256_shuffle_ps(a, b, _MM_SHUFFLE(1, 0, 1, 0));
}
FUNCTION Floats simd_halves_high(Floats a, Floats b) {
  return _mm256_shuffle_ps(a, b, _MM_SHUFFLE(3, 2, 3, 2));
}
FUNCTION unsigned simd_sign_bits(Ints values) {
  return (unsigned)_mm256_movemask_ps((Floats)values);
}
FUNCTION unsigned simd_below(Floats a, Floats b) {
  return simd_sign_bits(a < b);
}
FUNCTION int simd_store_chosen(uint16_t *to, unsigned bits, Ints values) {
  const __m256i low = _mm256_castsi128_si256(_mm_loadu_si128((const void *)simd_packing[bits & 15]));
  const __m256i order = _mm256_insertf128_si256(low, _mm_loadu_si128((const void *)simd_packing[bits >> 4]), 1);
  const __m256i packed = _mm256_shuffle_epi8((__m256i)values, order);
  _mm_storel_epi64((void *)to, _mm256_castsi256_si128(packed));
  _mm_storel_epi64((void *)(to + popcount32(bits & 15)), _mm256_extracti128_si256(packed, 1));
  return popcount32(bits);
}
