/* A thread for each home atom that another rank has in its halo, once for each such rank. */
#include "saltus/kernel.h"

KERNEL(pick_positions, VALUE(int, count), IN(int, places), IN(float4, xq), OUT(float4, picked)) {
  if (GLOBAL_THREAD < count) picked[GLOBAL_THREAD] = xq[places[GLOBAL_THREAD]];
}

KERNEL(add_forces, VALUE(int, count), IN(int, places), IN(int64_t, returned), OUT(int64_t, force)) {
  const int64_t n = GLOBAL_THREAD;
  if (n >= count) return;
  UNROLL for (int axis = 0; axis < 3; axis++) {
    if (returned[3 * n + axis] != 0) atomic_add_long(force + 3 * (int64_t)places[n] + axis, returned[3 * n + axis]);
  }
}

PROGRAM(halo, pick_positions, add_forces)
