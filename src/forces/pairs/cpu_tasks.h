/* On a CPU, a part's inner lists are sorted by their kind, so that one loop runs through all of a kind. */
#pragma once

#include "forces/pairs/model.h"
#include "pairlist/cpu_stage.h"

/* One of a cluster's inner lists. It is not empty. */
typedef struct Task {
  const uint16_t *entries;
  int count, cluster;
} Task;

enum { KIND_COUNT = KIND_FAR_SHARED_TAG + 1, TASK_CLUSTERS = 128, TASKS_AHEAD = 2 };

/* A cluster has at most one task of each kind, except that its near list may be of the kind of a far one. The last of a
 * kind is repeated TASKS_AHEAD times past the end. */
typedef struct Tasks {
  Task of[KIND_COUNT][2 * TASK_CLUSTERS + TASKS_AHEAD];
  Task *end[KIND_COUNT];
} Tasks;

FUNCTION void tasks_add(Tasks *tasks, int kind, const uint16_t *room, Span span, int cluster) {
  Task *end = tasks->end[kind];
  *end = (Task){room + span.start, span.count, cluster};
  tasks->end[kind] = end + (span.count > 0);
}

FUNCTION int near_kind(const CpuStage *stage, int cluster) {
  const int first = CLUSTER_SIZE * cluster;
  const int second_tag = staged_tag(stage, first + 1), third_tag = staged_tag(stage, first + 2);
  const int kind = cluster_kind(stage->heads[cluster].w, second_tag, third_tag);
  if (kind == KIND_UNMASKED) return second_tag == third_tag ? KIND_SHARED_TAG : KIND_GENERAL;
  uint32_t charges = 0;
  SIMD_UNROLL for (int k = 0; k < CLUSTER_SIZE; k++) charges |= float_bits(staged_charge(stage, first + k));
  return kind == KIND_GENERAL && charges << 1 == 0 ? KIND_FAR_WHOLE : kind;
}

/* For at most TASK_CLUSTERS of the part's own. */
static void tasks_list(const CpuStage *stage, int first, int end, uint16_t *inner, Tasks *tasks) {
  for (int kind = 0; kind < KIND_COUNT; kind++) tasks->end[kind] = tasks->of[kind];
  for (int own = first; own < end; own++) {
    const int4 head = stage->heads[own];
    const InnerLists lists = inner_lists_of(head);
    const uint16_t *room = inner_list(inner, head);
    const int kind = near_kind(stage, own);
    tasks_add(tasks, kind, room, lists.near, own);
    if (head_front(head) + high_half(head.z) == 0) continue;
    tasks_add(tasks, head_far_kind(head) == FAR_MIXED ? KIND_FAR_WEAK : KIND_FAR_FIRST, room, lists.far_first, own);
    tasks_add(tasks, kind == KIND_SHARED_TAG ? KIND_FAR_SHARED_TAG : KIND_FAR_WHOLE, room, lists.far_whole, own);
  }
  for (int kind = 0; kind < KIND_COUNT; kind++) {
    for (int n = 0; n < TASKS_AHEAD && tasks->end[kind] > tasks->of[kind]; n++)
      tasks->end[kind][n] = tasks->end[kind][-1];
  }
}
