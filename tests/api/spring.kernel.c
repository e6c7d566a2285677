#include "saltus/kernel.h"

/* The test's spring, on the device. Its constant is a power of two, so every back end rounds alike. */
KERNEL(spring, IN(float, x), OUT(float, f), OUT(double, energy), OUT(double, virial)) {
  if (GLOBAL_THREAD > 0) return;
  const float stretch = x[0] - x[3];
  f[0] -= 1024 * stretch;
  f[3] += 1024 * stretch;
  *energy += 512.0 * stretch * stretch;
  virial[0] += 512.0 * stretch * stretch;
}

PROGRAM(spring, spring)
