/* Small complex DFTs in registers. On a GPU a Dft is a constant, so the loops unroll and the roots become literals. */
#pragma once

#include "base/units.h"
#include "saltus/kernel.h"

enum { DFT_MAX_RADIX = 28, DFT_MAX_BASIC = 13 };

typedef struct Dft {
  int radix;
  int split; /* radix_split(radix) */
} Dft;

FUNCTION bool is_basic_radix(int n) {
  return (n >= 1 && n <= 5) || n == 7 || n == 11 || n == 13;
}

/* The larger of two basic radices whose product is `radix`, or 0 if there are none. */
FUNCTION int radix_split(int radix) {
  for (int split = DFT_MAX_BASIC; split > 0 && radix <= DFT_MAX_RADIX; split--) {
    if (radix % split == 0 && is_basic_radix(split) && is_basic_radix(radix / split)) return split;
  }
  return 0;
}

FUNCTION float2 complex_add(float2 a, float2 b) {
  /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it cannot tell that p q is the radix */
  return make_float2(a.x + b.x, a.y + b.y);
}
FUNCTION float2 complex_sub(float2 a, float2 b) {
  return make_float2(a.x - b.x, a.y - b.y);
}
FUNCTION float2 complex_mul(float2 a, float2 b) {
  return make_float2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}
FUNCTION float2 complex_scale(float2 a, float s) {
  return make_float2(s * a.x, s * a.y);
}
FUNCTION float2 complex_conjugate(float2 a) {
  return make_float2(a.x, -a.y);
}
FUNCTION float2 complex_times_i(float2 a) {
  return make_float2(-a.y, a.x);
}

/* No compiler works out a series in emulated doubles. In floats it is right to 4e-7. */
#ifdef SALTUS_SOFT_DOUBLES
typedef float SeriesTerm;
#else
typedef double SeriesTerm;
#endif

/* exp(-2 pi i k / n), for k in [0, n), right to 1e-12 before it is rounded. Every device's compiler works a Taylor
 * series out for constant arguments, which is not so with its own sine, nor with a table. */
FUNCTION float2 root_of_unity(int k, int n) {
  const SeriesTerm angle = (SeriesTerm)(2 * PI) * (2 * k > n ? n - k : -k) / n;
  SeriesTerm cosine = 1;
  SeriesTerm sine = 1;
  UNROLL for (int power = 24; power > 0; power -= 2) {
    cosine = 1 - cosine * angle * angle / (power * (power - 1));
    sine = 1 - sine * angle * angle / (power * (power + 1));
  }
  return make_float2((float)cosine, (float)(sine * angle));
}

/* Points j and n - j meet conjugate roots, so their sum needs only the real parts and their difference the others. */
FUNCTION void dft_odd(int n, float2 *v) {
  float2 sum[DFT_MAX_BASIC / 2 + 1];
  float2 difference[DFT_MAX_BASIC / 2 + 1];
  const float2 first = v[0];
  UNROLL for (int j = 1; j <= n / 2; j++) {
    sum[j] = complex_add(v[j], v[n - j]);
    difference[j] = complex_sub(v[j], v[n - j]);
    v[0] = complex_add(v[0], sum[j]);
  }
  UNROLL for (int k = 1; k <= n / 2; k++) {
    float2 even = first;
    float2 odd = make_float2(-0.0F, -0.0F); /* unlike +0, this sum folds away */
    UNROLL for (int j = 1; j <= n / 2; j++) {
      const float2 root = root_of_unity(j * k % n, n);
      even = complex_add(even, complex_scale(sum[j], root.x));
      odd = complex_add(odd, complex_scale(difference[j], root.y));
    }
    v[k] = complex_add(even, complex_times_i(odd));
    v[n - k] = complex_sub(even, complex_times_i(odd));
  }
}

FUNCTION void dft_basic(int n, float2 *v) {
  if (n == 2) {
    const float2 first = v[0];
    v[0] = complex_add(first, v[1]);
    v[1] = complex_sub(first, v[1]);
  } else if (n == 4) {
    const float2 even_sum = complex_add(v[0], v[2]);
    const float2 even_difference = complex_sub(v[0], v[2]);
    const float2 odd_sum = complex_add(v[1], v[3]);
    const float2 odd_difference = complex_times_i(complex_sub(v[1], v[3]));
    v[0] = complex_add(even_sum, odd_sum);
    v[1] = complex_sub(even_difference, odd_difference);
    v[2] = complex_sub(even_sum, odd_sum);
    v[3] = complex_add(even_difference, odd_difference);
  } else {
    dft_odd(n, v);
  }
}

/* v[k] becomes the sum of v[j] exp(-2 pi i j k / radix), by DFTs of p and then q points. If those are coprime, Good's
 * order of the points needs no twiddle factors between them. */
FUNCTION_APART void dft(const Dft *plan, float2 *v) {
  const int p = plan->split;
  const int q = plan->radix / p;
  const bool coprime = q == 1 || p % q != 0;
  float2 between[DFT_MAX_RADIX];
  float2 part[DFT_MAX_BASIC];
  UNROLL for (int b = 0; b < q; b++) {
    UNROLL for (int a = 0; a < p; a++) part[a] = v[coprime ? (q * a + p * b) % plan->radix : q * a + b];
    dft_basic(p, part);
    UNROLL for (int a = 0; a < p; a++) {
      const int k = coprime ? 0 : a * b;
      const float2 turned = 4 * k == plan->radix ? complex_scale(complex_times_i(part[a]), -1)
                                                 : complex_mul(part[a], root_of_unity(k, plan->radix));
      between[a * q + b] = k == 0 ? part[a] : turned;
    }
  }
  UNROLL for (int a = 0; a < p; a++) {
    UNROLL for (int b = 0; b < q; b++) part[b] = between[a * q + b];
    dft_basic(q, part);
    UNROLL for (int b = 0; b < q; b++) v[a + p * b] = part[coprime ? (a + p * b) % q : b];
  }
}
