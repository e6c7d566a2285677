/* The numbers of a formula that also serves the CPU's vectors: a float, unless simd/real.h came first. */
#pragma once

#include "base/hints.h"

#ifndef SALTUS_REAL_IS_VECTOR
typedef float Real;
typedef float2 RealPair;
typedef int RealTest; /* what comparing them gives. Combine these with & and | */

FUNCTION Real real_of(float value) {
  return value;
}
FUNCTION Real real_divide(Real a, Real b) {
  return a * fast_reciprocal(b);
}
/* The positive part of a b + c. `is_small`: it is at most 1 where it matters, and a GPU then does this for free. */
FUNCTION Real real_positive_fma(Real a, Real b, float c, bool is_small) {
  return is_small ? saturated_fma(a, b, c) : fmaxf(a * b + c, 0.0F);
}
FUNCTION bool real_any(RealTest test) {
  return test;
}
FUNCTION Real real_choose(RealTest test, Real if_so, Real if_not) {
  return test ? if_so : if_not;
}
FUNCTION Real real_max(Real a, Real b) {
  return fmaxf(a, b);
}
#define real_abs fabsf
#define real_sqrt sqrtf
#define real_cbrt cbrtf
#define real_rsqrt fast_rsqrt
#endif
