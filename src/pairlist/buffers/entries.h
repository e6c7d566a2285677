/* Counting a list's entries, from which its check knows the density. */
#pragma once

#include "pairlist/shells.h"

/* This thread's share of the near lists' entries. A group's stand for those of each of its atoms. */
FUNCTION int64_t count_entries(int first, int stride, int room, GLOBAL const ListCounts *counts,
                               GLOBAL const int4 *heads) {
  int64_t entries = 0;
  const int count = room > 0 ? min_int(counts->wanted.heads, room) : 0;
  for (int head = first; head < count; head += stride) {
    const int flags = TARGET_HOST ? heads[head].w : 0;
    entries += (int64_t)low_half(heads[head].z) * (flags & CLUSTER_GROUP ? flags & 3 : 1);
  }
  return entries;
}
