/* Lists with a far shell, for a Coulomb cut-off that is shorter than that of Lennard-Jones.
 *
 * A cluster's inner list then falls into three. The near list has the slots within the near radius, for both forces.
 * Beyond that only slots with Lennard-Jones are listed: in one list if they act on the cluster's first atom alone, as
 * on a water's oxygen, and in another if they act on the whole cluster. A slot that belongs in a far list may also be
 * in the near one instead. They share the room of 3 entries for each outer one:
 *
 *   | whole-cluster list, if FAR_MIXED | perhaps a gap | near list | ... | the far list of the cluster's kind |
 *
 * The outer list has two sections, so that most of it is pruned with little work: first the clusters that may come
 * near, and at the end of its room the others. */
#pragma once

#include "pairlist/layout.h"

/* FAR_MIXED is for a cluster whose last two atoms have the weak tag: slots with that tag act on its first atom alone.
 */
enum { FAR_FIRST, FAR_WHOLE, FAR_MIXED };

FUNCTION int far_kind_of(int4 cluster, int weak_tag) {
  const int second = cluster_tag(cluster, 1);
  const int third = cluster_tag(cluster, 2);
  if (second == TAG_WITHOUT_VDW && third == TAG_WITHOUT_VDW) return FAR_FIRST;
  return second == weak_tag && third == weak_tag ? FAR_MIXED : FAR_WHOLE;
}

/* In a head, y has the near and the far section's lengths in its halves, and z those of the near list and of the list
 * at the room's end. Above the cluster's flags, w has the gap, the length of the list at the room's start, the outer
 * list's room in units, and the far kind. Without a far shell all but the first of each are zero. */
/* Unless the gap is 0, the near list starts at that many GAP_UNITs past the last multiple that the list before reaches.
 */
enum { GAP_SHIFT = 4, GAP_UNIT = 16, MOST_GAP = 15 * GAP_UNIT };
enum { HALF_BITS = 16, FRONT_SHIFT = 8, UNITS_SHIFT = FRONT_SHIFT + SLOT_BITS, KIND_SHIFT = UNITS_SHIFT + 8 };

FUNCTION int low_half(int word) {
  return word & ((1 << HALF_BITS) - 1);
}
FUNCTION int high_half(int word) {
  return word >> HALF_BITS;
}
FUNCTION int head_units(int4 head) {
  return head.w >> UNITS_SHIFT & 255;
}
FUNCTION int head_far_kind(int4 head) {
  return head.w >> KIND_SHIFT;
}
FUNCTION int head_inner_room(int4 head) {
  return CLUSTER_SIZE * (low_half(head.y) + high_half(head.y));
}

FUNCTION int4 head_with_lengths(int4 head, int front, int near, int back) {
  head.z = near | back << HALF_BITS;
  head.w = (head.w & ~(((1 << SLOT_BITS) - 1) << FRONT_SHIFT)) | front << FRONT_SHIFT;
  return head;
}

FUNCTION int head_front(int4 head) {
  return head.w >> FRONT_SHIFT & ((1 << SLOT_BITS) - 1);
}

/* `start` is the end of the list before, or a multiple of GAP_UNIT less than MOST_GAP past it. */
FUNCTION int4 head_with_near_start(int4 head, int start) {
  const int gap = start == head_front(head) ? 0 : start / GAP_UNIT - head_front(head) / GAP_UNIT;
  head.w = (head.w & ~(15 << GAP_SHIFT)) | gap << GAP_SHIFT;
  return head;
}

/* Of entries, from the start of the cluster's room. */
typedef struct Span {
  int start, count;
} Span;

typedef struct InnerLists {
  Span near, far_first, far_whole;
} InnerLists;

FUNCTION InnerLists inner_lists_of(int4 head) {
  const Span front = {0, head_front(head)};
  const int gap = head.w >> GAP_SHIFT & 15;
  const int near_start = gap == 0 ? front.count : (front.count / GAP_UNIT + gap) * GAP_UNIT;
  const Span back = {head_inner_room(head) - high_half(head.z), high_half(head.z)};
  const bool is_whole = head_far_kind(head) == FAR_WHOLE;
  const InnerLists lists = {{near_start, low_half(head.z)},
                            {back.start, is_whole ? 0 : back.count},
                            {is_whole ? back.start : 0, is_whole ? back.count : front.count}};
  return lists;
}
