/* The kernel that a device must get right before it is trusted. */
#include "saltus/kernel.h"

/* Adds the squares of 0 to count - 1, by way of doubles, lanes and a 64-bit atomic. */
KERNEL(sum_squares, OUT(int64_t, sum), VALUE(int, count)) {
  const Lanes lanes = LANES();
  const double value = GLOBAL_THREAD < count ? GLOBAL_THREAD : 0;
  const double warp_sum = lane_sum_double(lanes, value * value);
  if (LANE == 0) atomic_add_long(sum, (int64_t)warp_sum);
}

PROGRAM(sanity, sum_squares)
