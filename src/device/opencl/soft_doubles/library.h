/* What a translated program calls: the arithmetic, and math.h's functions on top of it, right to a few units in the
 * last place. This text is translated with the program, so here doubles have their operators. */
#pragma once

#include "device/opencl/soft_doubles/arithmetic.h"

#define F64_PI 0x1.921fb54442d18p1
/* The first part has so few digits that its multiples are exact. */
#define F64_LOG_2_HIGH 0x1.62e42feep-1
#define F64_LOG_2_LOW 0x1.a39ef35793c76p-33

F64_INLINE double f64_fmin(double a, double b) {
  return a < b || isnan(b) ? a : b;
}
F64_INLINE double f64_fmax(double a, double b) {
  return a > b || isnan(b) ? a : b;
}

F64_CALLED double f64_rint(double x) {
  return fabs(x) < 0x1p52 ? copysign(fabs(x) + 0x1p52 - 0x1p52, x) : x;
}
F64_CALLED double f64_floor(double x) {
  const double nearest = rint(x);
  return nearest > x ? nearest - 1 : nearest;
}
F64_INLINE double f64_ceil(double x) {
  return -floor(-x);
}
F64_INLINE double f64_trunc(double x) {
  return copysign(floor(fabs(x)), x);
}
F64_CALLED double f64_round(double x) {
  const double whole = trunc(x);
  return fabs(x - whole) >= 0.5 ? whole + copysign(1.0, x) : whole;
}

/* The sum of x^j / (first + j stride)! up to last!, where first is 0 or 1. Whole coefficients need one division. */
F64_CALLED double f64_factorial_series(double x, int first, int stride, int last) {
  double sum = 1;
  long coefficient = 1;
  for (int n = last; n > first; n--) {
    coefficient *= n;
    if ((n - 1 - first) % stride == 0) sum = sum * x + coefficient;
  }
  return sum / coefficient;
}

/* atanh(x) for a `sign` of 1, and atan(x) for -1, where |x| < 0.18. */
F64_CALLED double f64_odd_series(double x, double sign) {
  enum { LAST = 23, COMMON_MULTIPLE = 334639305 };
  const double square = sign * x * x;
  double sum = 0;
  for (int n = LAST; n > 1; n -= 2) sum = (sum + COMMON_MULTIPLE / n) * square;
  return x + x * sum / COMMON_MULTIPLE;
}

/* For |x| < 0.35. */
F64_INLINE double f64_small_expm1(double x) {
  return x * f64_factorial_series(x, 1, 1, 14);
}
F64_CALLED double f64_exp(double x) {
  if (!(fabs(x) < 800)) return x < 0 ? 0 : x * INFINITY;
  const double n = rint(x * (1 / (F64_LOG_2_HIGH + F64_LOG_2_LOW)));
  return ldexp(1 + f64_small_expm1(x - n * F64_LOG_2_HIGH - n * F64_LOG_2_LOW), (int)n);
}
F64_CALLED double f64_expm1(double x) {
  return fabs(x) < 0.35 ? f64_small_expm1(x) : exp(x) - 1;
}

F64_CALLED double f64_log(double x) {
  if (!(x > 0 && isfinite(x))) return x == 0 ? -INFINITY : x > 0 ? x : NAN;
  int n = f64_normalise(f64_parts(x), 52).exponent + 52;
  n += ldexp(x, -n) > 1.4142135623730951;
  const double near_one = ldexp(x, -n);
  return n * F64_LOG_2_HIGH + (2 * f64_odd_series((near_one - 1) / (near_one + 1), 1) + n * F64_LOG_2_LOW);
}
F64_CALLED double f64_log1p(double x) {
  return fabs(x) < 0.29 ? 2 * f64_odd_series(x / (x + 2), 1) : log(1 + x);
}

/* Small whole powers are products. The error of others grows with the result's logarithm. */
F64_CALLED double f64_pow(double x, double y) {
  const bool is_whole = y == rint(y);
  if (is_whole && fabs(y) <= 32) {
    double power = 1;
    for (int n = (int)fabs(y); n > 0; n--) power *= x;
    return y < 0 ? 1 / power : power;
  }
  const double size = x == 1 ? 1 : exp(y * log(is_whole || isinf(x) ? fabs(x) : x));
  return is_whole && 0.5 * y != rint(0.5 * y) ? copysign(size, x) : size;
}

/* The sine of x plus so many right angles. Beyond a million, the error is that of x's own last place. */
F64_CALLED double f64_turned_sine(double x, int quarters) {
  if (!(fabs(x) < 0x1p48)) return NAN;
  const double n = rint(x * (2 / F64_PI));
  const double rest = x - n * 0x1.921fb544p0 - n * 0x1.0b4611a6p-34 - n * 0x1.3198a2e037073p-69;
  const long quadrant = (long)n + quarters;
  const double value =
      quadrant & 1 ? f64_factorial_series(-rest * rest, 0, 2, 18) : rest * f64_factorial_series(-rest * rest, 1, 2, 17);
  return quadrant & 2 ? -value : value;
}
F64_INLINE double f64_sin(double x) {
  return f64_turned_sine(x, 0);
}
F64_INLINE double f64_cos(double x) {
  return f64_turned_sine(x, 1);
}
F64_INLINE double f64_tan(double x) {
  return sin(x) / cos(x);
}

/* Halves the angle until the series serves. */
F64_CALLED double f64_atan(double x) {
  const bool is_steep = fabs(x) > 1;
  double tangent = is_steep ? 1 / x : x;
  int halvings = 0;
  for (; fabs(tangent) > 0.17; halvings++) tangent /= 1 + sqrt(1 + tangent * tangent);
  const double angle = ldexp(f64_odd_series(tangent, -1), halvings);
  return is_steep ? copysign(F64_PI / 2, x) - angle : angle;
}
F64_CALLED double f64_atan2(double y, double x) {
  const double angle = y == 0 && x == x ? 0 : atan(fabs(y / x));
  return copysign(x.bits & F64_SIGN ? F64_PI - angle : angle, y);
}
F64_INLINE double f64_asin(double x) {
  return atan2(x, sqrt((1 - x) * (1 + x)));
}
F64_INLINE double f64_acos(double x) {
  return atan2(sqrt((1 - x) * (1 + x)), x);
}

F64_CALLED double f64_sinh(double x) {
  return 0.5 * (expm1(x) - expm1(-x));
}
F64_CALLED double f64_cosh(double x) {
  return 0.5 * (exp(x) + exp(-x));
}
F64_CALLED double f64_tanh(double x) {
  const double fall = expm1(-2 * fabs(x));
  return copysign(fall / (2 + fall), x);
}
F64_CALLED double f64_asinh(double x) {
  const double size = fabs(x);
  return copysign(size > 0x1p30 ? log(size) + log(2.0) : log1p(size + size * size / (1 + sqrt(1 + size * size))), x);
}
F64_CALLED double f64_acosh(double x) {
  return x < 1 ? NAN : asinh(sqrt(x - 1) * sqrt(x + 1));
}
F64_CALLED double f64_atanh(double x) {
  return copysign(0.5 * log1p(2 * fabs(x) / (1 - fabs(x))), x);
}
