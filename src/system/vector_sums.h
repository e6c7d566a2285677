/* Between vectors of forces and the integers of system/sums.h, for a *.simd.c file. */
#pragma once

#include "simd/simd.h"
#include "system/sums.h"

/* Whether modest_force_to_fixed serves for all. It reads whole vectors. */
FUNCTION bool forces_are_modest(const void *forces, int count, float scale) {
  Ints modest = ~(Ints){0};
  for (int n = 0; n < count; n += SIMD_WIDTH) {
    const Floats f = simd_load((const float *)forces + n) * scale;
    modest &= f * f < MODEST_FORCE_UNITS * MODEST_FORCE_UNITS;
  }
  return !simd_any_bits(~modest, 1);
}

/* As force_read, with 0 in the last lane. */
FUNCTION Quad force_read_quad(const int64_t *force, float scale, int atom) {
  typedef int64_t Longs __attribute__((vector_size(32)));
  const int64_t *at = force + 3 * (int64_t)atom;
  return simd_convert(((Longs){at[0], at[1], at[2], 0}), Quad) * (1 / scale);
}
