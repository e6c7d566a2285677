/* simd/simd.h for AVX-512 (F, VL, DQ and BW). */
#include <immintrin.h>

#define SIMD_SET avx512
#define SIMD_WIDTH 16
#define SIMD_HAS_STREAMING_STORES
SIMD_TYPES

FUNCTION Floats simd_divide(Floats a, Floats b) {
  return a / b;
}
/* Fourteen bits, and a step of Newton's method. */
FUNCTION Floats simd_rsqrt(Floats a) {
  const Floats guess = _mm512_rsqrt14_ps(a);
  return guess * -0.5F * (a * guess * guess - 3);
}
FUNCTION Floats simd_multiply_add(Floats a, Floats b, Floats c) {
  return _mm512_fmadd_ps(a, b, c);
}
FUNCTION Floats simd_max(Floats a, Floats b) {
  return _mm512_max_ps(a, b);
}
FUNCTION Floats simd_min(Floats a, Floats b) {
  return _mm512_min_ps(a, b);
}
FUNCTION Floats simd_permute(Floats table, Ints at) {
  return _mm512_permutexvar_ps((__m512i)at, table);
}
FUNCTION bool simd_any_bits(Ints a, int bits) {
  return _mm512_test_epi32_mask((__m512i)a, _mm512_set1_epi32(bits)) != 0;
}
FUNCTION Ints simd_load_shorts(const uint16_t *from) {
  return (Ints)_mm512_cvtepu16_epi32(_mm256_loadu_si256((const void *)from));
}
/* By halves, since AMD's cores take twice as long for any operation on a whole vector. */
FUNCTION Floats simd_join(const Quad *quads) {
  const __m512 low = _mm512_castps256_ps512(_mm256_set_m128(quads[1], quads[0]));
  return _mm512_insertf32x8(low, _mm256_set_m128(quads[3], quads[2]), 1);
}
FUNCTION void simd_split(Floats a, Quad *quads) {
  const __m256 low = _mm512_castps512_ps256(a), high = _mm512_extractf32x8_ps(a, 1);
  quads[0] = _mm256_castps256_ps128(low);
  quads[1] = _mm256_extractf128_ps(low, 1);
  quads[2] = _mm256_castps256_ps128(high);
  quads[3] = _mm256_extractf128_ps(high, 1);
}
FUNCTION Floats simd_zip_low(Floats a, Floats b) {
  return _mm512_unpacklo_ps(a, b);
}
FUNCTION Floats simd_zip_high(Floats a, Floats b) {
  return _mm512_unpackhi_ps(a, b);
}
FUNCTION Floats simd_halves_low(Floats a, Floats b) {
  return _mm512_shuffle_ps(a, b, _MM_SHUFFLE(1, 0, 1, 0));
}
FUNCTION Floats simd_halves_high(Floats a, Floats b) {
  return _mm512_shuffle_ps(a, b, _MM_SHUFFLE(3, 2, 3, 2));
}
FUNCTION unsigned simd_below(Floats a, Floats b) {
  return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ);
}
FUNCTION unsigned simd_sign_bits(Ints values) {
  return _mm512_movepi32_mask((__m512i)values);
}
FUNCTION int simd_store_chosen(uint16_t *to, unsigned chosen, Ints values) {
  _mm256_storeu_si256((void *)to, _mm512_cvtepi32_epi16(_mm512_maskz_compress_epi32(chosen, (__m512i)values)));
  return popcount32(chosen);
}
