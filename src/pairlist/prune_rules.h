/* Which slots of an outer list go into which inner list. */
#pragma once

#include "pairlist/shells.h"
#include "pairlist/staging.h"

/* The positions of a cluster's atoms. A single one stands for all. */
FUNCTION void load_cluster(Stage stage, int own, Vec *x) {
  UNROLL for (int i = 0; i < CLUSTER_SIZE; i++) x[i] = vec_of(stage.xq[stage.width * own + (i < stage.width ? i : 0)]);
}

/* A cluster's inner lists grow from both ends of their room. */
typedef struct Ends {
  int front, back;
} Ends;

/* To which end of the room a slot goes, if to any. */
typedef struct Verdict {
  bool to_front, to_back;
  bool is_near;
} Verdict;

/* By the cluster's atoms, `mine`. The lowest bits of `mask` are the slot's. */
FUNCTION Verdict judge_slot(Stage stage, const Vec *mine, uint32_t slot, uint32_t mask, bool listed, bool may_be_near,
                            int kind, Pruning pruning) {
  const float near_radius = pruning.radius - pruning.far_shell;
  const float far_square = pruning.radius * pruning.radius;
  const int tag = stage.tag[slot];
  const Vec x = vec_of(stage.xq[slot]);
  float squares[CLUSTER_SIZE];
  UNROLL
  for (int i = 0; i < CLUSTER_SIZE; i++) squares[i] = mask >> i & 1 ? far_square : vec_square(vec_sub(x, mine[i]));
  const float least = stage.width == 1 ? squares[0] : fminf(squares[0], fminf(squares[1], squares[2]));
  const bool is_whole = kind == FAR_WHOLE || (kind == FAR_MIXED && tag != pruning.weak_tag);
  const bool is_far = listed & (tag != TAG_WITHOUT_VDW) & ((is_whole ? least : squares[0]) < far_square);
  Verdict verdict;
  verdict.is_near = may_be_near & listed & (least < near_radius * near_radius);
  verdict.to_front = verdict.is_near | (kind == FAR_MIXED && is_whole && is_far);
  verdict.to_back = is_far & !verdict.to_front;
  return verdict;
}
