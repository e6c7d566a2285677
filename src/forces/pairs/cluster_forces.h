/* One warp's work on one cluster: the forces of all pairs in its inner lists, added to the stage in fixed point. */
#pragma once

#include "forces/pairs/lane_pairs.h"

/* A staged force has 32 bits. While no lane's share exceeds this, it takes 16 shares in one direction to wrap. */
#define LANE_FORCE_LIMIT 134217728.0F

typedef struct PairEnergies {
  double coulomb, vdw;
} PairEnergies;

FUNCTION LaneShare no_share(void) {
  const LaneShare none = {{{0, 0, 0}, {0, 0, 0}, {0, 0, 0}}, 0, 0};
  return none;
}

FUNCTION InnerLists lists_of(const PairModel *model, int4 head) {
  const InnerLists one = {{0, head.z}, {0, 0}, {0, 0}};
  return model->pruning.far_shell == 0 ? one : inner_lists_of(head);
}

/* All the lists of any cluster, in little code. `room` is as for lane_list. */
FUNCTION_APART LaneShare any_cluster_share(const PairModel *model, Stage stage, int own, int4 head, int lane,
                                           Summing how, GLOBAL const uint16_t *room, GLOBAL const float2 *table) {
  const InnerLists lists = lists_of(model, head);
  const OwnAtoms atoms = own_atoms(model, stage, own, table);
  const bool is_single = stage.width == 1;
  LaneShare share = no_share();
  lane_pairs(model, stage, &atoms, is_single ? KIND_SINGLE : KIND_GENERAL, how, lane_list(room, lists.near, lane), lane,
             &share);
  if (model->pruning.far_shell == 0) return share;
  lane_pairs(model, stage, &atoms, KIND_FAR_FIRST, how, lane_list(room, lists.far_first, lane), lane, &share);
  if (!is_single)
    lane_pairs(model, stage, &atoms, KIND_FAR_WHOLE, how, lane_list(room, lists.far_whole, lane), lane, &share);
  return share;
}

/* The same in the model's units, with loops that do no more than the cluster's kind needs. */
FUNCTION_APART LaneShare cluster_share(const PairModel *model, Stage stage, int own, int4 head, int lane,
                                       bool with_energy, GLOBAL const uint16_t *room, GLOBAL const float2 *table) {
  const Summing how = {with_energy, false, model->staged_scale, 0};
  const InnerLists lists = lists_of(model, head);
  const LaneList near = lane_list(room, lists.near, lane);
  const LaneList far_first = lane_list(room, lists.far_first, lane);
  const bool is_wide = stage.width > 1;
  const int second = is_wide ? stage.tag[CLUSTER_SIZE * own + 1] : TAG_WITHOUT_VDW;
  const int third = is_wide ? stage.tag[CLUSTER_SIZE * own + 2] : TAG_WITHOUT_VDW;
  const int kind = is_wide ? cluster_kind(head.w, second, third) : KIND_SINGLE;
  const OwnAtoms atoms = own_atoms(model, stage, own, table);
  LaneShare share = no_share();
#define RUN_AS(literal, list) lane_pairs(model, stage, &atoms, literal, how, list, lane, &share)
  if (kind == KIND_WATER) {
    RUN_AS(KIND_WATER, near);
    RUN_AS(KIND_FAR_FIRST, far_first);
  } else if (kind == KIND_SINGLE) {
    RUN_AS(KIND_SINGLE, near);
    RUN_AS(KIND_FAR_FIRST, far_first);
  } else if (kind == KIND_UNMASKED && second == third && !with_energy) {
    RUN_AS(KIND_SHARED_TAG, near);
    const LaneList far_whole = lane_list(room, lists.far_whole, lane);
    if (model->pruning.weak_tag != TAG_WITHOUT_VDW) RUN_AS(KIND_FAR_WEAK, far_first);
    RUN_AS(KIND_FAR_SHARED_TAG, far_whole);
  } else {
    RUN_AS(KIND_GENERAL, near);
    const LaneList far_whole = lane_list(room, lists.far_whole, lane);
    RUN_AS(KIND_FAR_FIRST, far_first);
    RUN_AS(KIND_FAR_WHOLE, far_whole);
  }
  return share;
}

/* Additions to one word take turns, so the lanes start at different ones. */
FUNCTION void add_staggered(SHARED int *sums, int width, const LaneShare *share) {
  UNROLL
  for (int n = 0; n < CLUSTER_SIZE; n++) {
    if (n >= width) continue;
    const int i = (LANE + n) % width;
    const Vec first = share->force[0], second = share->force[1], third = share->force[2];
    const Vec f = vec(vec_at(vec(first.x, second.x, third.x), i), vec_at(vec(first.y, second.y, third.y), i),
                      vec_at(vec(first.z, second.z, third.z), i));
    UNROLL
    for (int turn = 0; turn < 3; turn++) {
      const int axis = (LANE / width + turn) % 3;
      shared_add_int(sums + 3 * i + axis, round_to_int(vec_at(f, axis)));
    }
  }
}

/* `scale` takes a force to fixed point. Returns whether this lane's forces were small enough for that. */
FUNCTION bool cluster_forces(Lanes lanes, const PairModel *model, Stage stage, int own, int4 head, bool with_energy,
                             GLOBAL const uint16_t *room, GLOBAL const float2 *table, float scale,
                             PairEnergies *energies) {
  if (NATIVE_LANES && model->has_empty_lists && head.z == 0 && head_front(head) == 0) return true;
  const bool is_usual = scale == model->staged_scale;
  const Summing coarsely = {with_energy, true, scale, 0};
  const LaneShare share = USUALLY(is_usual) ? cluster_share(model, stage, own, head, LANE, with_energy, room, table)
                                            : any_cluster_share(model, stage, own, head, LANE, coarsely, room, table);
  SHARED int *sums = stage.force + 3 * stage.width * own;
  float magnitude = 0;
  int mine[CLUSTER_SIZE] = {0, 0, 0};
  UNROLL
  for (int component = 0; component < 3 * CLUSTER_SIZE; component++) {
    if (component >= 3 * stage.width) continue;
    const float value = vec_at(share.force[component / 3], component % 3);
    magnitude = component == 0 ? fabsf(value) : magnitude + fabsf(value);
    if (NATIVE_LANES) {
      const int total = lane_sum_int(lanes, round_to_int(value));
      mine[component / 3] = component % 3 == 0 || LANE == component % 3 ? total : mine[component / 3];
    }
  }
  if (!NATIVE_LANES) add_staggered(sums, stage.width, &share);
  if (NATIVE_LANES && LANE < 3) {
    UNROLL for (int i = 0; i < CLUSTER_SIZE; i++) {
      if (i < stage.width) shared_add_int(sums + 3 * i + LANE, mine[i]);
    }
  }
  if (with_energy) {
    energies->coulomb += share.coulomb / scale;
    energies->vdw += is_usual ? share.vdw / model->table_scale : share.vdw;
  }
  return magnitude < LANE_FORCE_LIMIT;
}

/* Far slower, but each atom's force is precise whatever the size of the others'. */
FUNCTION void cluster_forces_unstaged(const PairModel *model, Stage stage, int own, int4 head, int lane,
                                      GLOBAL const uint16_t *room, GLOBAL const float2 *table, Unstaged sums) {
  const Summing how = {false, true, 1, &sums};
  const LaneShare share = any_cluster_share(model, stage, own, head, lane, how, room, table);
  UNROLL for (int i = 0; i < CLUSTER_SIZE; i++) {
    if (i < stage.width) add_unstaged(sums, stage, (uint32_t)(stage.width * own + i), share.force[i]);
  }
}
