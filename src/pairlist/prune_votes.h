/* Pruning by votes: a warp takes a cluster, and each lane an outer entry. */
#pragma once

#include "base/hints.h"
#include "pairlist/prune_rules.h"

/* A lane's way through an outer list. It loads each entry a round ahead. */
typedef struct OuterReader {
  GLOBAL const uint32_t *from;
  uint32_t next;
} OuterReader;

FUNCTION OuterReader outer_reader(GLOBAL const uint32_t *list) {
  const OuterReader reader = {list + LANE, list[LANE]};
  return reader;
}

/* A staged cluster's first slot, and the masks of all its slots. */
typedef struct OuterEntry {
  uint32_t slot, masks;
} OuterEntry;

/* A lane that is past the list's end gets the first cluster. */
FUNCTION OuterEntry read_outer(OuterReader *reader, Stage stage, bool masked, bool listed) {
  const uint32_t word = listed ? reader->next : 0;
  reader->from += LANE_COUNT;
  reader->next = *reader->from;
  const OuterEntry entry = {(uint32_t)stage.width * (masked ? word & ((1U << MASK_SHIFT) - 1) : word),
                            masked ? word >> MASK_SHIFT : 0};
  return entry;
}

/* For a list without a far shell. Returns the length of the inner list. `masked` should be a literal. */
FUNCTION int prune_entries(Lanes lanes, Stage stage, int own, bool masked, Pruning pruning, GLOBAL const uint32_t *from,
                           int count, GLOBAL uint16_t *to) {
  Vec mine[CLUSTER_SIZE];
  load_cluster(stage, own, mine);
  const uint32_t lower_lanes = (1U << LANE) - 1;
  int kept = 0;
  OuterReader reader = outer_reader(from);
  NO_UNROLL
  for (int start = 0; start < count; start += LANE_COUNT) {
    const bool listed = start + LANE < count;
    const OuterEntry entry = read_outer(&reader, stage, masked, listed);
    bool near[CLUSTER_SIZE] = {false, false, false};
    int at = kept;
    UNROLL
    for (int k = 0; k < CLUSTER_SIZE; k++) {
      if (NATIVE_LANES && k >= stage.width) continue;
      near[k] = judge_slot(stage, mine, entry.slot + k, entry.masks >> CLUSTER_SIZE * k, listed & (k < stage.width),
                           true, FAR_FIRST, pruning)
                    .is_near;
      const uint32_t votes = lane_ballot(lanes, near[k]);
      at += popcount32(votes & lower_lanes);
      kept += popcount32(votes);
    }
    UNROLL
    for (int k = 0; k < CLUSTER_SIZE; k++) {
      if (near[k]) to[(uint32_t)at] = (uint16_t)((entry.slot + k) | entry.masks >> CLUSTER_SIZE * k << SLOT_BITS);
      at += near[k];
    }
  }
  return kept;
}

/* NOLINTBEGIN(clang-analyzer-deadcode.DeadStores): the linter sees the host's form, which has no native lanes */

/* Where a cluster's lists grow while a section is pruned. Until `whole` comes close to `whole_end`, the slots of the
 * near section that belong in the whole-cluster list go there. */
typedef struct Cursors {
  Ends ends;
  int whole, whole_end;
} Cursors;

FUNCTION Cursors cursors_after(Cursors at, int front, int back, int whole) {
  const Cursors after = {{at.ends.front + front, at.ends.back - back}, at.whole + whole, at.whole_end};
  return after;
}

/* One section of an outer list with a far shell. It is fastest if `masked`, `may_be_near` and `kind` are literals.
 * A cluster's slots stay side by side in a list, since they lie in different banks of shared memory. */
FUNCTION Cursors prune_section(Lanes lanes, Stage stage, int own, bool masked, bool may_be_near, int kind,
                               Pruning pruning, GLOBAL const uint32_t *from, int count, GLOBAL uint16_t *to,
                               Cursors next_free) {
  Vec mine[CLUSTER_SIZE];
  load_cluster(stage, own, mine);
  const uint32_t lower_lanes = (1U << LANE) - 1;
  OuterReader reader = outer_reader(from);
  NO_UNROLL
  for (int start = 0; start < count; start += LANE_COUNT) {
    const bool listed = start + LANE < count;
    const OuterEntry entry = read_outer(&reader, stage, masked, listed);
    const uint32_t slot = entry.slot;
    const bool sorts_whole = NATIVE_LANES && !masked && may_be_near && kind == FAR_MIXED;
    const bool has_room = next_free.whole + CLUSTER_SIZE * LANE_COUNT <= next_free.whole_end;
    bool to_front[CLUSTER_SIZE] = {false, false, false};
    bool to_back[CLUSTER_SIZE] = {false, false, false};
    bool to_whole[CLUSTER_SIZE] = {false, false, false};
    Cursors at = next_free;
    UNROLL_IF_NATIVE
    for (int k = 0; k < CLUSTER_SIZE; k++) {
      if (NATIVE_LANES && k >= stage.width) continue;
      const bool has_vdw = listed & (stage.tag[slot + k] != TAG_WITHOUT_VDW);
      if (NATIVE_LANES && !may_be_near && kind == FAR_FIRST && k > 0 && lane_ballot(lanes, has_vdw) == 0) continue;
      const uint32_t mask = entry.masks >> CLUSTER_SIZE * k;
      const Verdict verdict =
          judge_slot(stage, mine, slot + k, mask, listed & (k < stage.width), may_be_near, kind, pruning);
      to_whole[k] = sorts_whole && has_room & verdict.to_front & !verdict.is_near;
      to_front[k] = verdict.to_front & !to_whole[k];
      to_back[k] = verdict.to_back;
      const uint32_t front_votes =
          !NATIVE_LANES || may_be_near || kind == FAR_MIXED ? lane_ballot(lanes, to_front[k]) : 0;
      const uint32_t back_votes = lane_ballot(lanes, to_back[k]);
      const uint32_t whole_votes = sorts_whole ? lane_ballot(lanes, to_whole[k]) : 0;
      at = cursors_after(at, popcount32(front_votes & lower_lanes), popcount32(back_votes & lower_lanes),
                         popcount32(whole_votes & lower_lanes));
      next_free = cursors_after(next_free, popcount32(front_votes), popcount32(back_votes), popcount32(whole_votes));
    }
    UNROLL
    for (int k = 0; k < CLUSTER_SIZE; k++) {
      const uint32_t mask = to_front[k] || kind == FAR_WHOLE ? entry.masks >> CLUSTER_SIZE * k : 0;
      const int place = to_front[k] ? at.ends.front : to_whole[k] ? at.whole : at.ends.back - 1;
      if (to_front[k] | to_back[k] | to_whole[k]) to[(uint32_t)place] = (uint16_t)((slot + k) | mask << SLOT_BITS);
      at = cursors_after(at, to_front[k], to_back[k], to_whole[k]);
    }
  }
  return next_free;
}

FUNCTION int4 prune_sections(Lanes lanes, Stage stage, int own, bool masked, int kind, Pruning pruning, int4 head,
                             GLOBAL const uint32_t *from, GLOBAL uint16_t *to) {
  const int far_start = ENTRY_UNIT * head_units(head) - high_half(head.y);
  Cursors at = {{0, head_inner_room(head)}, 0, 0};
  UNROLL_IF_NATIVE
  for (int is_near = 0; is_near < 2; is_near++) {
    if (is_near) {
      /* What the far section has left of its share of the room can go to the whole-cluster list. */
      const int spare = at.ends.back - CLUSTER_SIZE * low_half(head.y);
      const bool sorts_whole = NATIVE_LANES && !masked && kind == FAR_MIXED;
      const int aligned = min_int(spare, at.ends.front + MOST_GAP - GAP_UNIT) / GAP_UNIT * GAP_UNIT;
      at.whole = at.ends.front;
      at.whole_end = at.ends.front = sorts_whole ? max_int(aligned, at.whole) : at.whole;
    }
    at = prune_section(lanes, stage, own, masked, is_near, kind, pruning, is_near ? from : from + far_start,
                       is_near ? low_half(head.y) : high_half(head.y), to, at);
  }
  head = head_with_lengths(head, at.whole, at.ends.front - at.whole_end, head_inner_room(head) - at.ends.back);
  return head_with_near_start(head, at.whole_end);
}

/* NOLINTEND(clang-analyzer-deadcode.DeadStores) */

/* Renews the cluster's head in the stage too. */
FUNCTION void prune_cluster(Lanes lanes, Stage stage, int own, Pruning pruning, GLOBAL const uint32_t *outer,
                            GLOBAL uint16_t *inner, GLOBAL int4 *part_heads) {
  int4 head = stage.heads[own];
  GLOBAL const uint32_t *from = outer + (int64_t)head.x * ENTRY_UNIT;
  GLOBAL uint16_t *to = (GLOBAL uint16_t *)opaque_address(inner_list(inner, head));
  const bool masked = stage.width == 1 || (head.w & CLUSTER_MASKED) != 0;
  const int kind = stage.width == 1 ? FAR_FIRST : head_far_kind(head);
  if (pruning.far_shell == 0) {
    head.z = masked ? prune_entries(lanes, stage, own, true, pruning, from, head.y, to)
                    : prune_entries(lanes, stage, own, false, pruning, from, head.y, to);
  } else if (NATIVE_LANES && !masked && kind == FAR_FIRST) {
    head = prune_sections(lanes, stage, own, false, FAR_FIRST, pruning, head, from, to);
  } else if (NATIVE_LANES && !masked && pruning.weak_tag != TAG_WITHOUT_VDW && kind == FAR_MIXED) {
    head = prune_sections(lanes, stage, own, false, FAR_MIXED, pruning, head, from, to);
  } else {
    head = prune_sections(lanes, stage, own, true, kind, pruning, head, from, to);
  }
  lane_sync(lanes);
  if (LANE == 0) part_heads[own] = stage.heads[own] = head;
}

/* The whole block calls this between two barriers. A tile's last clusters have the longest lists, and come first. */
FUNCTION void prune_part(Lanes lanes, Stage stage, const Part *part, Pruning pruning, GLOBAL const uint32_t *outer,
                         GLOBAL uint16_t *inner, GLOBAL int4 *part_heads) {
  const int warps = BLOCK_SIZE / LANE_COUNT;
  const int warp = TARGET_NVIDIA ? lane_agree(lanes, WARP) : WARP;
  /* Every other round goes backwards, so that the warps get even shares. */
  NO_UNROLL
  for (int round = 0; round * warps < part->own_count; round++) {
    const int own = part->own_count - 1 - round * warps - (round & 1 ? warps - 1 - warp : warp);
    if (own >= 0) prune_cluster(lanes, stage, own, pruning, outer, inner, part_heads);
  }
}
