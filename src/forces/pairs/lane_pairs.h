/* One lane's share of one of a cluster's inner lists: the forces of its pairs, in fixed point. */
#pragma once

#include "base/hints.h"
#include "forces/pairs/model.h"
#include "pairlist/shells.h"
#include "pairlist/staging.h"
#include "system/sums.h"

/* What a lane has summed for its cluster's own atoms. */
typedef struct LaneShare {
  Vec force[CLUSTER_SIZE];
  float coulomb, vdw; /* times the forces' scale; and, unless rescaled, the table's */
} LaneShare;

/* The atoms' own sums, as system/sums.h has them. */
typedef struct Unstaged {
  GLOBAL int64_t *force;
  float scale;
} Unstaged;

/* How the pairs are summed. The loops are fastest where all of this is literal. */
typedef struct Summing {
  bool with_energy;
  bool is_rescaled;         /* the forces' units are not the model's */
  float scale;              /* takes a force to fixed point */
  const Unstaged *unstaged; /* unless null, takes the forces in place of the stage */
} Summing;

/* The cluster that the lists are for. */
typedef struct OwnAtoms {
  float4 xq[CLUSTER_SIZE];                /* with the Coulomb factor and the model's scale in the charge */
  GLOBAL const float2 *row[CLUSTER_SIZE]; /* of the Lennard-Jones table, which has the model's `table_scale` */
} OwnAtoms;

/* One of a cluster's lists, as a lane sees it: it takes every LANE_COUNT-th entry. */
typedef struct LaneList {
  GLOBAL const uint16_t *at;
  int count; /* of the whole list */
  uint32_t first, second;
} LaneList;

/* `room` is the lane's first entry in the cluster's room. */
FUNCTION LaneList lane_list(GLOBAL const uint16_t *room, Span span, int lane) {
  LaneList list = {(GLOBAL const uint16_t *)opaque_address(room + span.start), span.count, 0, 0};
  list.first = load_short_if(lane < span.count, list.at, 0);
  list.second = load_short_if(lane < span.count - LANE_COUNT, list.at + LANE_COUNT, 0);
  return list;
}

FUNCTION OwnAtoms own_atoms(const PairModel *model, Stage stage, int own, GLOBAL const float2 *table) {
  OwnAtoms atoms;
  UNROLL
  for (int i = 0; i < CLUSTER_SIZE; i++) {
    const int slot = stage.width * own + (i < stage.width ? i : 0);
    atoms.xq[i] = stage.xq[slot];
    atoms.xq[i].w *= model->forms.coulomb_factor * model->staged_scale;
    atoms.row[i] =
        (GLOBAL const float2 *)opaque_address(table + (uint32_t)stage.tag[slot] * (uint32_t)model->tag_count);
  }
  return atoms;
}

/* The slot of a missing atom has no force. */
FUNCTION void add_unstaged(Unstaged sums, Stage stage, uint32_t slot, Vec f) {
  const uint32_t width = (uint32_t)stage.width;
  if (f.x != 0 || f.y != 0 || f.z != 0)
    force_add(sums.force, sums.scale, stage.first_atom[slot / width] + (int)(slot % width), f);
}

/* Whether the near list's pairs seldom reach a switch, so that it pays to test for that once for each entry. */
FUNCTION bool switch_is_far(const PairModel *model) {
  const float usual_span = 0.16F; /* of a cluster, in nm */
  const bool has_switch = model->forms.vdw == VDW_FORM_FORCE_SWITCH || model->forms.vdw == VDW_FORM_POTENTIAL_SWITCH;
  return has_switch && model->pruning.radius - model->pruning.far_shell + usual_span < model->forms.switch_start;
}

/* Of a pair of tags. */
typedef struct VdwParameters {
  float2 c, switch_terms;
} VdwParameters;

FUNCTION VdwParameters vdw_parameters(const PairModel *model, Summing how, float2 entry) {
  const float unscale = how.is_rescaled ? 1 / model->table_scale : 1;
  const float2 c = make_float2(entry.x * unscale, entry.y * unscale);
  const VdwParameters parameters = {c, force_switch_terms(&model->forms, c)};
  return parameters;
}

/* An atom's distances from those of a cluster. */
typedef struct Distances {
  Vec d[CLUSTER_SIZE];
  float square[CLUSTER_SIZE], inverse[CLUSTER_SIZE];
} Distances;

/* Sets `over_r` and `energy` for the cluster's first `size` atoms. */
FUNCTION void vdw_forces(const PairModel *model, int kind, int size, bool with_energy, const Distances *r,
                         const VdwParameters *lj, float *over_r, float *energy) {
  const PairForms *forms = &model->forms;
  bool is_plain = !with_energy && kind_has_coulomb(kind) && size > 1 && switch_is_far(model);
  if (is_plain) {
    is_plain = fmaxf(r->square[0], fmaxf(r->square[1], r->square[2])) < forms->switch_start * forms->switch_start;
    UNROLL for (int i = 0; i < size; i++) over_r[i] = plain_vdw_force(r->inverse[i], lj[i].c);
  }
  if (USUALLY(is_plain)) return;
  UNROLL
  for (int i = 0; i < size; i++) {
    const bool within = r->square[i] < forms->vdw_cutoff_squared;
    const float part =
        vdw_force_from_terms(forms, r->square[i], r->inverse[i], lj[i].c, lj[i].switch_terms, energy + i);
    over_r[i] = within ? part : 0;
    energy[i] = within ? energy[i] : 0;
  }
}

/* Adds the pairs of one entry to `share`, and to the sums of the entry's atom. `with_weak` is for KIND_FAR_WEAK. */
FUNCTION void add_entry(const PairModel *model, Stage stage, const OwnAtoms *own, VdwParameters with_weak, int kind,
                        Summing how, uint32_t entry, LaneShare *share) {
  const PairForms *forms = &model->forms;
  const int size = kind_size(kind);
  const bool masked = kind_is_masked(kind);
  const bool has_coulomb = forms->coulomb != COULOMB_FORM_NONE && kind_has_coulomb(kind);
  const int vdw_size = forms->vdw == VDW_FORM_NONE ? 0 : kind == KIND_WATER ? 1 : size;
  const uint32_t slot = masked ? entry & ((1U << SLOT_BITS) - 1) : entry;
  const uint32_t tag = stage.tag[slot];
  const float4 other = stage.xq[slot];

  VdwParameters lj[CLUSTER_SIZE];
  Distances r;
  UNROLL
  for (int i = 0; i < size; i++) {
    if (i < vdw_size) {
      lj[i] = kind == KIND_FAR_WEAK             ? with_weak
              : i == 2 && kind_shares_tag(kind) ? lj[1]
                                                : vdw_parameters(model, how, own->row[i][tag]);
    }
    r.d[i] = vec_sub(vec_of(other), vec_of(own->xq[i]));
    r.square[i] = r.d[i].z * r.d[i].z + (r.d[i].y * r.d[i].y + (r.d[i].x * r.d[i].x + TINY_SQUARE));
    r.inverse[i] = fast_rsqrt(r.square[i]);
  }
  float over_r[CLUSTER_SIZE] = {0, 0, 0};
  float vdw[CLUSTER_SIZE] = {0, 0, 0};
  vdw_forces(model, kind, vdw_size, how.with_energy, &r, lj, over_r, vdw);

  Vec on_other = vec(0, 0, 0);
  UNROLL
  for (int i = 0; i < size; i++) {
    const bool counts = !(masked && entry >> (SLOT_BITS + i) & 1);
    if (i < vdw_size) over_r[i] *= how.is_rescaled ? how.scale : model->staged_scale / model->table_scale;
    if (has_coulomb) {
      const float limit = coulomb_has_own_cutoff(forms) ? forms->split.cutoff_squared : forms->cutoff_squared;
      const bool within = r.square[i] < limit;
      const float charges = own->xq[i].w * (how.is_rescaled ? how.scale / model->staged_scale : 1) * other.w;
      const float part = coulomb_force(forms, r.square[i], r.inverse[i], charges);
      over_r[i] = !within ? over_r[i] : i < vdw_size ? over_r[i] + part : part;
      if (how.with_energy)
        share->coulomb += (counts & within) ? coulomb_energy(forms, r.square[i], r.inverse[i], charges) : 0;
    }
    if (how.with_energy && i < vdw_size) share->vdw += counts ? vdw[i] : 0;
    over_r[i] = counts ? over_r[i] : 0;
    share->force[i] = vec_add_scaled(share->force[i], -over_r[i], r.d[i]);
    on_other = i == 0 ? vec_scale(r.d[i], over_r[i]) : vec_add_scaled(on_other, over_r[i], r.d[i]);
  }
  if (how.unstaged) {
    add_unstaged(*how.unstaged, stage, slot, on_other);
    return;
  }
  shared_add_int(stage.force + 3 * slot, round_to_int(on_other.x));
  shared_add_int(stage.force + 3 * slot + 1, round_to_int(on_other.y));
  shared_add_int(stage.force + 3 * slot + 2, round_to_int(on_other.z));
}

/* `kind` should be a literal. All lanes go round equally often: a warp whose lanes leave a loop one by one stays apart,
 * and then does all that follows twice. */
FUNCTION void lane_pairs(const PairModel *model, Stage stage, const OwnAtoms *own, int kind, Summing how, LaneList list,
                         int lane, LaneShare *share) {
  VdwParameters with_weak = {{0, 0}, {0, 0}};
  if (kind == KIND_FAR_WEAK) with_weak = vdw_parameters(model, how, own->row[0][model->pruning.weak_tag]);
  /* A short turn of the loop takes less time than a load, so then each turn takes two entries. */
  const bool takes_two = TARGET_CUDA && !how.with_energy && !how.is_rescaled && kind_size(kind) == 1;
  const int stride = takes_two ? 2 * LANE_COUNT : LANE_COUNT;
  uint32_t next = list.first;
  uint32_t next_second = list.second;
  NO_UNROLL
  for (int left = list.count; left > 0; left -= stride) {
    if (lane >= left) continue;
    const uint32_t entry = next;
    const uint32_t second = next_second; /* NOLINT(clang-analyzer-deadcode.DeadStores): not with CUDA */
    list.at += stride;
    next = load_short_if(lane < left - stride, list.at, next);
    if (takes_two) next_second = load_short_if(lane < left - stride - LANE_COUNT, list.at + LANE_COUNT, next_second);
    add_entry(model, stage, own, with_weak, kind, how, entry, share);
    if (takes_two && lane < left - LANE_COUNT) add_entry(model, stage, own, with_weak, kind, how, second, share);
  }
}
