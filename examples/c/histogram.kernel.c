#include "saltus/kernel.h"

/* One source for CUDA, OpenCL and the host. The values are from 0 to 1. */
KERNEL(count_values, IN(float, values), VALUE(int, value_count), VALUE(int, bin_count), OUT(int, bins)) {
  if (GLOBAL_THREAD >= value_count) return;
  atomic_add_int(bins + min_int((int)(values[GLOBAL_THREAD] * (float)bin_count), bin_count - 1), 1);
}

PROGRAM(histogram, count_values)
