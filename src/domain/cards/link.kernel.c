#include "saltus/kernel.h"

KERNEL(write_sample, VALUE(int, count), OUT(int4, sample)) {
  const int n = GLOBAL_THREAD;
  if (n < count) sample[n] = make_int4(4 * n, 4 * n + 1, 4 * n + 2, 4 * n + 3);
}

KERNEL(read_sample, VALUE(int, words), IN(int, sample), OUT(int, differs)) {
  const int n = GLOBAL_THREAD;
  if (n < words && sample[n] != n) *differs = 1;
}

PROGRAM(link, write_sample, read_sample)
