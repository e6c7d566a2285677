/* A part's lists come from main memory, and are too short for their loads to run far enough ahead. So the whole block
 * asks for them while it stages the atoms. */
#pragma once

#include "base/hints.h"
#include "pairlist/shells.h"
#include "pairlist/staging.h"

enum { PREFETCH_THREADS = 8 }; /* for each cluster */

FUNCTION void prefetch_bytes(GLOBAL const void *start, int bytes, int thread) {
  const int skipped = (int)((uint64_t)start % CACHE_LINE_BYTES);
  NO_UNROLL
  for (int at = thread * CACHE_LINE_BYTES - skipped; at < bytes; at += PREFETCH_THREADS * CACHE_LINE_BYTES)
    prefetch_line((GLOBAL const char *)start + at);
}

FUNCTION void prefetch_outer_lists(const Part *part, Pruning pruning, GLOBAL const uint32_t *outer,
                                   GLOBAL const int4 *part_heads) {
  for (int n = THREAD; n < PREFETCH_THREADS * part->own_count; n += BLOCK_SIZE) {
    const int4 head = part_heads[n / PREFETCH_THREADS];
    const int units = pruning.far_shell == 0 ? units_for(head.y) : head_units(head);
    prefetch_bytes(outer + (int64_t)head.x * ENTRY_UNIT, units * ENTRY_UNIT * (int)sizeof *outer, n % PREFETCH_THREADS);
  }
}

FUNCTION void prefetch_inner_lists(const Part *part, Pruning pruning, GLOBAL uint16_t *inner,
                                   GLOBAL const int4 *part_heads) {
  for (int n = THREAD; n < PREFETCH_THREADS * part->own_count; n += BLOCK_SIZE) {
    const int thread = n % PREFETCH_THREADS;
    const int4 head = part_heads[n / PREFETCH_THREADS];
    GLOBAL const uint16_t *room = inner_list(inner, head);
    const Span near = inner_lists_of(head).near;
    const int back = high_half(head.z);
    prefetch_bytes(room + near.start, near.count * (int)sizeof *room, thread);
    if (pruning.far_shell == 0) continue;
    if (near.start > 0) prefetch_bytes(room, head_front(head) * (int)sizeof *room, thread);
    if (back > 0) prefetch_bytes(room + head_inner_room(head) - back, back * (int)sizeof *room, thread);
  }
}
