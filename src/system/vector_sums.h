/* Turning many forces into the integers of system/sums.h at once, for a *.simd.c file. */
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
