/* IEEE doubles in integer arithmetic, each operation rounded to nearest. This is OpenCL C, and comes before the
 * prelude. It uses no operator on a double. */
#pragma once

typedef struct F64 {
  ulong bits;
} F64;

/* What is short, or turns a constant into a float, is inlined. With more, a kernel would take minutes to compile. */
#define F64_INLINE static inline __attribute__((always_inline))
#define F64_CALLED static __attribute__((noinline))

#define F64_SIGN 0x8000000000000000UL
#define F64_INFINITY 0x7ff0000000000000UL
#define F64_NAN 0x7ff8000000000000UL

F64_INLINE double f64_of_bits(ulong bits) {
  double x;
  x.bits = bits;
  return x;
}

/* A magnitude of `digits` times 2 to the `exponent`. If it is inexact, the lowest digit is set. */
typedef struct F64Parts {
  ulong digits;
  int exponent;
} F64Parts;

/* A format has so many significant bits, and this bias in its exponent. */
F64_INLINE F64Parts f64_unpack(ulong magnitude, int precision, int bias) {
  const int stored = (int)(magnitude >> (precision - 1)), field = stored ? stored : 1;
  const F64Parts parts = {magnitude - ((ulong)(field - 1) << (precision - 1)), field - bias - (precision - 1)};
  return parts;
}

/* With the highest digit at `place`. */
F64_INLINE F64Parts f64_normalise(F64Parts parts, int place) {
  const int shift = __builtin_clzl(parts.digits) - (63 - place);
  parts.digits <<= shift;
  parts.exponent -= shift;
  return parts;
}

F64_INLINE ulong f64_pack(F64Parts parts, int precision, int bias) {
  if (parts.digits == 0) return 0;
  parts = f64_normalise(parts, 63);
  const int field = parts.exponent + 63 + bias;
  const int dropped = 64 - precision + (field < 1 ? 1 - field : 0);
  if (field > 2 * bias) return (ulong)(2 * bias + 1) << (precision - 1);
  if (dropped > 64) return 0;
  const ulong kept = parts.digits >> 1 >> (dropped - 1), rest = parts.digits << (64 - dropped);
  const bool goes_up = rest > F64_SIGN || (rest == F64_SIGN && kept & 1);
  return ((ulong)(field < 1 ? 0 : field - 1) << (precision - 1)) + kept + goes_up;
}

F64_INLINE ulong f64_magnitude(double x) {
  return x.bits & ~F64_SIGN;
}
F64_INLINE F64Parts f64_parts(double x) {
  return f64_unpack(f64_magnitude(x), 53, 1023);
}
/* With the sign bit of `sign`. */
F64_INLINE double f64_rounded(ulong sign, ulong digits, int exponent) {
  const F64Parts parts = {digits, exponent};
  return f64_of_bits((sign & F64_SIGN) | f64_pack(parts, 53, 1023));
}

F64_INLINE int f64_isnan(double x) {
  return f64_magnitude(x) > F64_INFINITY;
}
F64_INLINE int f64_isinf(double x) {
  return f64_magnitude(x) == F64_INFINITY;
}
F64_INLINE int f64_isfinite(double x) {
  return f64_magnitude(x) < F64_INFINITY;
}
F64_INLINE bool f64_is_true(double x) {
  return f64_magnitude(x) != 0;
}
F64_INLINE double f64_negate(double x) {
  return f64_of_bits(x.bits ^ F64_SIGN);
}
F64_INLINE double f64_fabs(double x) {
  return f64_of_bits(f64_magnitude(x));
}
F64_INLINE double f64_copysign(double x, double sign) {
  return f64_of_bits(f64_magnitude(x) | (sign.bits & F64_SIGN));
}

/* The compiler chooses among these, so the translation need not know the type of what is no double. */
#define F64_FROM(type, sign, magnitude)                            \
  F64_CALLED __attribute__((overloadable)) double f64_of(type n) { \
    return f64_rounded(sign, magnitude, 0);                        \
  }
F64_FROM(int, (ulong)(long)n, (ulong)(n < 0 ? -(long)n : n))
F64_FROM(long, (ulong)n, n < 0 ? -(ulong)n : (ulong)n)
F64_FROM(uint, 0, n)
F64_FROM(ulong, 0, n)

F64_CALLED __attribute__((overloadable)) double f64_of(float x) {
  const ulong bits = as_uint(x), magnitude = bits & 0x7fffffff;
  const F64Parts parts = f64_unpack(magnitude, 24, 127);
  if (magnitude >= 0x7f800000) return f64_of_bits((bits << 32 & F64_SIGN) | magnitude << 29 | F64_INFINITY);
  return f64_rounded(bits << 32, parts.digits, parts.exponent);
}

F64_INLINE float f64_to_float(double x) {
  return as_float((uint)((x.bits & F64_SIGN) >> 32 | (f64_isnan(x) ? 0x7fc00000 : f64_pack(f64_parts(x), 24, 127))));
}

/* Towards zero. Cast to ulong, it is right up to 2^64. */
F64_INLINE long f64_to_long(double x) {
  const F64Parts parts = f64_parts(x);
  const ulong whole = parts.exponent > 11  ? ~F64_SIGN
                      : parts.exponent > 0 ? parts.digits << parts.exponent
                                           : parts.digits >> min(-parts.exponent, 63);
  return (long)(x.bits & F64_SIGN ? -whole : whole);
}

/* An integer with the same order. */
F64_INLINE long f64_rank(double x) {
  return x.bits & F64_SIGN ? -(long)f64_magnitude(x) : (long)x.bits;
}
#define F64_COMPARISON(name, operator)                                         \
  F64_INLINE int name(double a, double b) {                                    \
    return !f64_isnan(a) & !f64_isnan(b) & (f64_rank(a) operator f64_rank(b)); \
  }
F64_COMPARISON(f64_equal, ==)
F64_COMPARISON(f64_below, <)
F64_COMPARISON(f64_above, >)
F64_COMPARISON(f64_at_most, <=)
F64_COMPARISON(f64_at_least, >=)

F64_CALLED double f64_add(double a, double b) {
  enum { GUARD = 9 };
  const bool is_ordered = f64_magnitude(a) >= f64_magnitude(b);
  const double large = is_ordered ? a : b, small = is_ordered ? b : a;
  const bool opposed = (a.bits ^ b.bits) & F64_SIGN;
  if (!f64_isfinite(large)) return opposed && f64_isinf(small) ? f64_of_bits(F64_NAN) : large;
  const F64Parts x = f64_parts(large), y = f64_parts(small);
  const int shift = min(x.exponent - y.exponent, 63);
  const ulong wide = y.digits << GUARD, aligned = wide >> shift | (wide >> shift << shift != wide);
  const ulong sum = opposed ? (x.digits << GUARD) - aligned : (x.digits << GUARD) + aligned;
  return f64_rounded(sum == 0 && opposed ? 0 : large.bits, sum, x.exponent - GUARD);
}

F64_INLINE double f64_subtract(double a, double b) {
  return f64_add(a, f64_negate(b));
}

/* A product or quotient of which an operand is no finite number, or is zero. */
F64_INLINE double f64_extreme(double a, double b, bool is_zero, bool is_infinite) {
  if (f64_isnan(a) || f64_isnan(b) || (is_zero && is_infinite)) return f64_of_bits(F64_NAN);
  return f64_of_bits(((a.bits ^ b.bits) & F64_SIGN) | (is_zero ? 0 : F64_INFINITY));
}

F64_CALLED double f64_multiply(double a, double b) {
  const bool is_zero = !f64_is_true(a) || !f64_is_true(b), is_infinite = !f64_isfinite(a) || !f64_isfinite(b);
  if (is_zero || is_infinite) return f64_extreme(a, b, is_zero, is_infinite);
  const F64Parts x = f64_normalise(f64_parts(a), 63), y = f64_normalise(f64_parts(b), 63);
  return f64_rounded(a.bits ^ b.bits, mul_hi(x.digits, y.digits) | (x.digits * y.digits != 0),
                     x.exponent + y.exponent + 64);
}

/* Long division, with as many bits at a time as a word has room for. */
F64_CALLED double f64_divide(double a, double b) {
  enum { STEPS = 5, BITS = 11 };
  const bool is_zero = !f64_is_true(a) || !f64_isfinite(b), is_infinite = !f64_isfinite(a) || !f64_is_true(b);
  if (is_zero || is_infinite) return f64_extreme(a, b, is_zero, is_infinite);
  const F64Parts x = f64_normalise(f64_parts(a), 52), y = f64_normalise(f64_parts(b), 52);
  ulong quotient = 0, rest = x.digits;
  for (int i = 0; i < STEPS; i++) {
    const ulong more = (rest << BITS) / y.digits;
    quotient = (quotient << BITS) + more;
    rest = (rest << BITS) - more * y.digits;
  }
  return f64_rounded(a.bits ^ b.bits, quotient << 1 | (rest != 0), x.exponent - y.exponent - STEPS * BITS - 1);
}

/* Digit by digit. */
F64_CALLED double f64_sqrt(double a) {
  enum { DIGITS = 56 };
  if (!f64_is_true(a) || a.bits == F64_INFINITY) return a;
  if (a.bits > F64_INFINITY) return f64_of_bits(F64_NAN);
  F64Parts x = f64_normalise(f64_parts(a), 62);
  if (x.exponent & 1) x = f64_normalise(x, 63);
  ulong root = 0, rest = 0;
  for (int i = 0; i < DIGITS; i++, x.digits <<= 2) {
    rest = rest << 2 | x.digits >> 62;
    const bool fits = rest > root << 2;
    if (fits) rest -= root << 2 | 1;
    root = root << 1 | fits;
  }
  return f64_rounded(0, root << 1 | (rest != 0), x.exponent / 2 + 32 - DIGITS - 1);
}

F64_CALLED double f64_ldexp(double a, int n) {
  const F64Parts x = f64_parts(a);
  return f64_isfinite(a) ? f64_rounded(a.bits, x.digits, x.exponent + clamp(n, -4096, 4096)) : a;
}
