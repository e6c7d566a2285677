/* Pruning without votes, for BLOCK_WIDE_LANES. Each lane judges a run of consecutive outer entries, and a sum over the
 * lanes before it says where its slots go. So a block's warps meet once for hundreds of entries. */
#pragma once

#include "pairlist/prune_rules.h"

enum { LONGEST_RUN = 10 /* a bit for each slot fits a word */, COUNT_BITS = 10 /* for a warp's slots */ };

/* A lane's share of an outer list, whose entries are numbered through the far section and then the near one. */
typedef struct Run {
  GLOBAL const uint32_t *list;
  int far_start, far_count;
  int first, count;
} Run;

FUNCTION Run run_of(GLOBAL const uint32_t *outer, int4 head, int start) {
  const int far_count = high_half(head.y);
  const int left = max_int(far_count + low_half(head.y) - start, 0);
  const int each = min_int((left + LANE_COUNT - 1) / LANE_COUNT, LONGEST_RUN);
  const Run run = {outer + (int64_t)head.x * ENTRY_UNIT, ENTRY_UNIT * head_units(head) - far_count, far_count,
                   start + each * LANE, max_int(min_int(each, left - each * LANE), 0)};
  return run;
}

/* An outer entry's first slot, and the masks of all its slots. */
typedef struct Entry {
  uint32_t slot, masks;
} Entry;

FUNCTION Entry run_entry(Stage stage, Run run, int n) {
  const int number = run.first + n;
  const uint32_t word = run.list[number < run.far_count ? run.far_start + number : number - run.far_count];
  const Entry entry = {(uint32_t)stage.width * (word & ((1U << MASK_SHIFT) - 1)), word >> MASK_SHIFT};
  return entry;
}

/* Bit 3 n + k is set if slot k of entry n goes to the front of the room (x), or to its back (y). */
FUNCTION_APART uint2 judge_run(Stage stage, int own, int kind, Pruning pruning, Run run) {
  Vec mine[CLUSTER_SIZE];
  load_cluster(stage, own, mine);
  uint2 kept = make_uint2(0, 0);
  NO_UNROLL
  for (int n = 0; n < run.count; n++) {
    const Entry entry = run_entry(stage, run, n);
    UNROLL
    for (int k = 0; k < CLUSTER_SIZE; k++) {
      if (k >= stage.width) continue;
      const Verdict verdict = judge_slot(stage, mine, entry.slot + k, entry.masks >> CLUSTER_SIZE * k, true,
                                         run.first + n >= run.far_count, kind, pruning);
      kept.x |= (uint32_t)verdict.to_front << (CLUSTER_SIZE * n + k);
      kept.y |= (uint32_t)(verdict.to_back && pruning.far_shell != 0) << (CLUSTER_SIZE * n + k);
    }
  }
  return kept;
}

FUNCTION_APART void write_run(Stage stage, Run run, uint2 kept, int kind, GLOBAL uint16_t *to, Ends ends) {
  NO_UNROLL
  for (int n = 0; n < run.count; n++) {
    const Entry entry = run_entry(stage, run, n);
    UNROLL
    for (int k = 0; k < CLUSTER_SIZE; k++) {
      const uint32_t slot = entry.slot + k, mask = entry.masks >> CLUSTER_SIZE * k << SLOT_BITS;
      const int bit = CLUSTER_SIZE * n + k;
      if (kept.x >> bit & 1) to[ends.front++] = (uint16_t)(slot | mask);
      if (kept.y >> bit & 1) to[--ends.back] = (uint16_t)(slot | (kind == FAR_WHOLE ? mask : 0));
    }
  }
}

FUNCTION int packed_count(int counts, int which) {
  return counts >> (which * COUNT_BITS) & ((1 << COUNT_BITS) - 1);
}

/* The whole block calls this between two barriers. */
FUNCTION void prune_part(Lanes lanes, Stage stage, const Part *part, Pruning pruning, GLOBAL const uint32_t *outer,
                         GLOBAL uint16_t *inner, GLOBAL int4 *part_heads) {
  NO_UNROLL
  for (int first = 0; first < part->own_count; first += BLOCK_SIZE / LANE_COUNT) {
    const int own = first + WARP;
    const bool has_cluster = own < part->own_count;
    const int4 head = has_cluster ? stage.heads[own] : make_int4(0, 0, 0, 0);
    const int kind = head_far_kind(head);
    Ends ends = {0, head_inner_room(head)};
    int from_far = 0;
    /* No list is longer than the stage, so all warps go round equally often. */
    int start = 0;
    do {
      const Run run = run_of(outer, head, start);
      const uint2 kept = judge_run(stage, has_cluster ? own : 0, kind, pruning, run);
      const int far_entries = min_int(max_int(run.far_count - run.first, 0), LONGEST_RUN);
      const int counts = popcount32(kept.x) | popcount32(kept.y) << COUNT_BITS |
                         popcount32(kept.x & ((1U << CLUSTER_SIZE * far_entries) - 1)) << 2 * COUNT_BITS;
      const int2 sums = saltus_lane_scan(lanes, counts);
      const Ends mine = {ends.front + packed_count(sums.x, 0), ends.back - packed_count(sums.x, 1)};
      write_run(stage, run, kept, kind, inner_list(inner, head), mine);
      ends.front += packed_count(sums.y, 0);
      ends.back -= packed_count(sums.y, 1);
      from_far += packed_count(sums.y, 2);
      start += LONGEST_RUN * LANE_COUNT;
    } while (start < part->staged_count);
    if (has_cluster && LANE == 0) {
      part_heads[own] = stage.heads[own] =
          head_with_lengths(head, from_far, ends.front - from_far, head_inner_room(head) - ends.back);
    }
    barrier_block(); /* or PoCL 3.1 lets every thread take the first one's branch */
  }
}
