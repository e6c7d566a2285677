/* The numbers of a formula that also serves the CPU's vectors: a float, unless simd/simd.h came first. */
#ifndef SALTUS_BASE_REAL_H
#define SALTUS_BASE_REAL_H

#include "saltus/kernel.h"

#ifndef SALTUS_REAL_IS_VECTOR
typedef float Real;
typedef float2 RealPair;

FUNCTION Real real_of(float value) {
  return value;
}
FUNCTION Real real_divide(Real a, Real b) {
  return a * fast_reciprocal(b);
}
FUNCTION Real real_positive_part(Real value) {
  return fmaxf(value, 0.0F);
}
/* Of a value that is at most 1 where it matters, which a GPU does for free. */
FUNCTION Real real_small_positive_part(Real value) {
  return saturate(value);
}
#endif

#endif
