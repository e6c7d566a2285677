/* What base/real.h gives for a float, for a vector. Include this before the formulas that use it. */
#pragma once

#include "simd/simd.h"

#define SALTUS_REAL_IS_VECTOR
typedef Floats Real;
typedef struct RealPair {
  Floats x, y;
} RealPair;
typedef Ints RealTest;
#define real_of simd_of
#define real_choose simd_choose_lanes
#define real_max simd_max
#define real_rsqrt simd_rsqrt
#define real_divide simd_divide
FUNCTION Floats real_positive_fma(Floats a, Floats b, float c, bool is_small) {
  (void)is_small;
  return simd_max(a * b + c, simd_of(0));
}
FUNCTION bool real_any(Ints test) {
  return simd_any_bits(test, 1);
}
FUNCTION Floats real_abs(Floats value) {
  return simd_max(value, -value);
}
FUNCTION Floats real_sqrt(Floats value) {
  return value * simd_rsqrt(simd_max(value, simd_of(0x1p-126F)));
}
/* Of 0 or a positive normal number. A third of its bits gives value^(-1/3) within 4%; then come Newton's steps. */
FUNCTION Floats real_cbrt(Floats value) {
  const Floats third = simd_convert((Ints)value, Floats) * (1.0F / 3);
  Floats inverse = (Floats)(0x54A23000 - simd_convert(third, Ints));
  SIMD_UNROLL for (int n = 0; n < 2; n++) inverse *= 4.0F / 3 - value * inverse * inverse * (inverse * (1.0F / 3));
  const Floats root = value * inverse * inverse;
  return root + (value - root * root * root) * (inverse * inverse * (1.0F / 3));
}

/* Lane l gets pairs[at[l]]. */
FUNCTION RealPair simd_gather_pairs(const float2 *pairs, const uint32_t at[SIMD_WIDTH]) {
  at = simd_anew(at);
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
