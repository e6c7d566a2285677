/* Integer arithmetic, for the host and for kernels. */
#pragma once

#include "saltus/kernel.h"

/* How many parts of `size` hold `count`. A negative count stays as it is, for a later check to find. */
FUNCTION int64_t divide_up(int64_t count, int size) {
  return count > 0 ? (count - 1) / size + 1 : count;
}

/* Where share `index` starts, if `size` items are divided into `count`. */
FUNCTION int share_start(int size, int count, int index) {
  return (int)((int64_t)index * size / count);
}
