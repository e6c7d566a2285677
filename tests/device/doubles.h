/* What doubles.kernel.c computes from its Operands. */
#pragma once

#include "saltus/kernel.h"

/* clang-format off */
/* These have one right answer. */
#define EXACT_RESULTS(X)                                                                                           \
  X(a + b) X(a - b) X(a * b) X(a / b) X(sqrt(a)) X(-a) X(fabs(a)) X(rint(a)) X(floor(a)) X(ceil(a)) X(trunc(a))    \
  X(round(a)) X(ldexp(a, small)) X(fmin(a, b) + 0.0) X(fmax(a, b) + 0.0) X((float)a) X(small) X((uint32_t)small)   \
  X(word) X((uint64_t)word) X(fabs(a) < 0x1p62 ? (int64_t)a : 0) X(a < b) X(a <= b) X(a > b) X(a >= b) X(a == b)   \
  X(a != b) X(!a) X(a && b) X(7 % 3 + 1 / 3.0 - -2e-1) X(conversions(a, small))

/* These are taken at moderate operands, x and y. */
#define CLOSE_RESULTS(X)                                                                                           \
  X(exp(x)) X(expm1(x)) X(log(x)) X(log1p(x)) X(pow(x, y / 16)) X(pow(x, small % 20)) X(sin(x)) X(cos(x))          \
  X(tan(x)) X(asin(x)) X(acos(x)) X(atan(x)) X(atan2(x, y)) X(sinh(x)) X(cosh(x)) X(tanh(x)) X(asinh(x))           \
  X(acosh(x)) X(atanh(x))
/* clang-format on */

#define PLUS_ONE(result) +1 /* NOLINT(bugprone-macro-parentheses) */
enum { EXACT_COUNT = 0 EXACT_RESULTS(PLUS_ONE), RESULT_COUNT = EXACT_COUNT CLOSE_RESULTS(PLUS_ONE) };

typedef struct Operands {
  double a, b, x, y;
  int64_t word;
  int small, unused;
} Operands;
