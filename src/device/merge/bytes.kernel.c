/* Copies and fills as kernels, which can be merged. Offsets and sizes are in bytes, and a thread has four. */
#include "saltus/kernel.h"

KERNEL(copy_bytes, OUT(uint8_t, to), VALUE(int64_t, to_offset), IN(uint8_t, from), VALUE(int64_t, from_offset),
       VALUE(int64_t, bytes)) {
  const int64_t first = 4 * (int64_t)GLOBAL_THREAD;
  for (int64_t at = first; at < first + 4 && at < bytes; at++) to[to_offset + at] = from[from_offset + at];
}

KERNEL(fill_words, OUT(uint32_t, to), VALUE(int64_t, offset), VALUE(int64_t, bytes), VALUE(uint32_t, word)) {
  if (GLOBAL_THREAD < bytes / 4) to[offset / 4 + GLOBAL_THREAD] = word;
}

PROGRAM(bytes, copy_bytes, fill_words)
