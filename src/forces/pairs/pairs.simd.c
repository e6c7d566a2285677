/* Short-range forces on a CPU: a thread works through a part, with a lane for each entry of a cluster's inner list. */
#include "simd/real.h"

#include "forces/pairs/model.h"
#include "pairlist/cpu_prune.h"
#include "system/step.h"
#include "system/sums.h"

typedef struct PartWork {
  CpuStage stage;
  const float2 *table;
  int tag_count;
  double coulomb, vdw;
} PartWork;

/* A cluster's atoms in every lane, and their sums so far. */
typedef struct OwnAtoms {
  Columns xq[CLUSTER_SIZE];
  const float2 *row[CLUSTER_SIZE]; /* of the table, */
  RealPair common[CLUSTER_SIZE];   /* and its first entries, which are for the commonest tags */
  Columns force[CLUSTER_SIZE];     /* that they exert */
  Floats coulomb, vdw;
} OwnAtoms;

/* Clusters with masks have them above the slots. Beyond the list's end, any slot of the stage results. */
FUNCTION void find_rows(const uint16_t *entries, uint32_t *offsets) {
  simd_store_ints(offsets, (simd_load_shorts(entries) & ((1 << SLOT_BITS) - 1)) * (int)sizeof(float4));
}

FUNCTION Columns plus_scaled(Columns a, Floats s, Columns b) {
  return (Columns){simd_multiply_add(s, b.x, a.x), simd_multiply_add(s, b.y, a.y), simd_multiply_add(s, b.z, a.z), a.w};
}

#define EACH_ATOM(count) SIMD_UNROLL for (int i = 0; i < (count); i++)
FUNCTION void look_up(const OwnAtoms *own, int count, Ints tags, RealPair *lj) {
  if (__builtin_expect(simd_any_bits(tags, TAG_BITS & -SIMD_WIDTH), false)) {
    uint32_t stored[SIMD_WIDTH];
    simd_store_ints(stored, tags & TAG_BITS);
    EACH_ATOM(count) lj[i] = simd_gather_pairs(own->row[i], stored);
  } else {
    EACH_ATOM(count) lj[i] = (RealPair){simd_permute(own->common[i].x, tags), simd_permute(own->common[i].y, tags)};
  }
}

/* Each stage is done for all of the cluster's atoms before the next, since a CPU looks too short a way ahead to overlap
 * whole pairs. `other` has the atoms of `entries`, and gets those of the next vector. */
FUNCTION void add_vector(const PairForms *forms, const CpuStage *stage, int kind, bool with_energy,
                         const uint16_t *entries, uint32_t *offsets, Columns *other, OwnAtoms *own) {
  const int size = kind_size(kind);
  const int vdw_size = kind == KIND_WATER ? 1 : size;
  find_rows(entries + 2 * SIMD_WIDTH, offsets + 2 * SIMD_WIDTH);
  Columns d[CLUSTER_SIZE]; /* w is the product of the charges */
  Floats r2[CLUSTER_SIZE], inverse_r[CLUSTER_SIZE], over_r[CLUSTER_SIZE] = {{0}};
  Ints counts[CLUSTER_SIZE];
  EACH_ATOM(size) {
    d[i] =
        (Columns){other->x - own->xq[i].x, other->y - own->xq[i].y, other->z - own->xq[i].z, other->w * own->xq[i].w};
    r2[i] = d[i].z * d[i].z + (d[i].y * d[i].y + (d[i].x * d[i].x + TINY_SQUARE));
  }
  EACH_ATOM(size) {
    inverse_r[i] = simd_rsqrt(r2[i]);
    counts[i] = r2[i] < forms->cutoff_squared;
    if (kind_is_masked(kind)) counts[i] &= (simd_load_shorts(entries) & 1 << (SLOT_BITS + i)) == 0;
  }
  if (kind_has_coulomb(kind) && coulomb_has_own_cutoff(forms))
    EACH_ATOM(size) d[i].w = simd_where(r2[i] < forms->split.cutoff_squared, d[i].w);
  if (kind_has_coulomb(kind) && forms->coulomb != COULOMB_FORM_NONE) {
    EACH_ATOM(size) over_r[i] = coulomb_force(forms, r2[i], inverse_r[i], d[i].w);
    EACH_ATOM(size) {
      if (with_energy) own->coulomb += simd_where(counts[i], coulomb_energy(forms, r2[i], inverse_r[i], d[i].w));
    }
  }
  const Rows sums = simd_load_rows(stage->force, offsets);
  RealPair lj[CLUSTER_SIZE] = {0};
  if (forms->vdw != VDW_FORM_NONE)
    look_up(own, kind == KIND_SHARED_TAG ? 2 : vdw_size, (Ints)simd_columns_of(sums).w, lj);
  if (kind == KIND_SHARED_TAG) lj[2] = lj[1];

  if (forms->vdw != VDW_FORM_NONE) {
    EACH_ATOM(vdw_size) {
      Floats energy;
      const Floats part = vdw_force(forms, r2[i], inverse_r[i], lj[i], &energy);
      const Ints within = r2[i] < forms->vdw_cutoff_squared;
      over_r[i] += forms->vdw_is_shorter ? simd_where(within, part) : part;
      if (with_energy) own->vdw += simd_where(counts[i] & within, energy);
    }
  }
  *other = simd_columns_of(simd_load_rows(stage->xq, offsets + SIMD_WIDTH));

  Columns on_other = {0};
  EACH_ATOM(size) {
    const Floats f = simd_where(counts[i], over_r[i]);
    own->force[i] = plus_scaled(own->force[i], f, d[i]);
    on_other = i == 0 ? (Columns){f * d[i].x, f * d[i].y, f * d[i].z, simd_of(0)} : plus_scaled(on_other, f, d[i]);
  }
  simd_store_rows(stage->force, offsets, simd_rows_plus(sums, on_other)); /* only `nobody` is in a list twice */
}

/* `kind` and `with_energy` should be literals. */
FUNCTION void add_cluster(const PairForms *forms, PartWork *work, int cluster, int kind, bool with_energy,
                          const uint16_t *list, int count, const uint16_t *next_list) {
  const PartWork fixed = *work;
  const CpuStage *stage = &fixed.stage;
  OwnAtoms own = {0};
  SIMD_UNROLL for (int i = 0; i < CLUSTER_SIZE; i++) {
    const float4 xq = stage->xq[CLUSTER_SIZE * cluster + i];
    own.xq[i] = (Columns){simd_of(xq.x), simd_of(xq.y), simd_of(xq.z), simd_of(xq.w * forms->coulomb_factor)};
    own.row[i] = fixed.table + (size_t)staged_tag(stage, CLUSTER_SIZE * cluster + i) * fixed.tag_count;
    own.common[i] = simd_load_pairs(own.row[i]);
  }
  find_rows(list, stage->offsets);
  find_rows(list + SIMD_WIDTH, stage->offsets + SIMD_WIDTH);
  Columns other = simd_columns_of(simd_load_rows(stage->xq, stage->offsets));
  for (int64_t at = 0; at < count; at += SIMD_WIDTH) {
    __builtin_prefetch(next_list + at);
    add_vector(forms, stage, kind, with_energy, list + at, stage->offsets + at, &other, &own);
  }
  const int size = kind_size(kind);
  SIMD_UNROLL for (int i = 0; i < size; i++) {
    float4 *force = fixed.stage.force + CLUSTER_SIZE * cluster + i;
    quad_store(force, quad_load(force) - simd_sum_rows(own.force[i]));
  }
  if (!with_energy) return;
  const Quad energies = simd_sum_rows((Columns){.x = own.coulomb, .y = own.vdw});
  work->coulomb += energies[0];
  work->vdw += energies[1];
}

FUNCTION bool is_uncharged(const float4 *atoms) {
  return (atoms[0].w == 0) & (atoms[1].w == 0) & (atoms[2].w == 0);
}

FUNCTION void add_clusters(const PairForms *forms, PartWork *work, int own_count, bool with_energy, uint16_t *inner) {
  const int4 *heads = work->stage.heads;
  const bool may_have_shells = coulomb_has_own_cutoff(forms) || forms->coulomb == COULOMB_FORM_NONE;
  for (int own = 0; own < own_count; own++) {
    const int4 head = heads[own];
    const InnerLists lists = inner_lists_of(head);
    const int second = staged_tag(&work->stage, CLUSTER_SIZE * own + 1);
    const int third = staged_tag(&work->stage, CLUSTER_SIZE * own + 2);
    const int kind = cluster_kind(head.w, second, third);
    const int4 next_head = heads[own + 1 < own_count ? own + 1 : own];
    const InnerLists next = inner_lists_of(next_head);
#define RUN_AS(literal, list)                                                                                       \
  add_cluster(forms, work, own, literal, with_energy, inner_list(inner, head) + lists.list.start, lists.list.count, \
              inner_list(inner, next_head) + next.list.start)
    if (may_have_shells && lists.far_first.count > 0) RUN_AS(KIND_FAR_FIRST, far_first);
    if (may_have_shells && lists.far_whole.count > 0) RUN_AS(KIND_FAR_WHOLE, far_whole);
    if (lists.near.count == 0) continue;
    if (kind == KIND_GENERAL && is_uncharged(work->stage.xq + CLUSTER_SIZE * own)) {
      RUN_AS(KIND_FAR_WHOLE, near);
    } else if (kind == KIND_WATER) {
      RUN_AS(KIND_WATER, near);
    } else if (kind == KIND_UNMASKED && second == third) {
      RUN_AS(KIND_SHARED_TAG, near);
    } else if (kind == KIND_SINGLE) {
      RUN_AS(KIND_SINGLE, near);
    } else {
      RUN_AS(KIND_GENERAL, near);
    }
  }
}

/* A GPU's kernel is compiled for the run's forms. Here the usual ones have copies with those choices as literals. */
#define ADD_CLUSTERS_WITH(name, with_energy, ...)                                                               \
  static __attribute__((noinline)) void name(PairForms forms, PartWork *work, int own_count, uint16_t *inner) { \
    __VA_ARGS__;                                                                                                \
    add_clusters(&forms, work, own_count, with_energy, inner);                                                  \
  }

FUNCTION void assume_usual(PairForms *forms, int coulomb, int vdw) {
  forms->coulomb = coulomb;
  forms->screening.force.count = RATIO_USUAL_TERMS;
  forms->vdw = vdw;
  forms->vdw_is_shorter = false;
}

ADD_CLUSTERS_WITH(add_plain, false, assume_usual(&forms, COULOMB_FORM_EWALD, VDW_FORM_PLAIN))
ADD_CLUSTERS_WITH(add_force_switched, false, assume_usual(&forms, COULOMB_FORM_EWALD, VDW_FORM_FORCE_SWITCH))
ADD_CLUSTERS_WITH(add_split_plain, false, assume_usual(&forms, COULOMB_FORM_POLYNOMIAL, VDW_FORM_PLAIN))
ADD_CLUSTERS_WITH(add_split_force_switched, false, assume_usual(&forms, COULOMB_FORM_POLYNOMIAL, VDW_FORM_FORCE_SWITCH))
ADD_CLUSTERS_WITH(add_split_potential_switched, false,
                  assume_usual(&forms, COULOMB_FORM_POLYNOMIAL, VDW_FORM_POTENTIAL_SWITCH))
ADD_CLUSTERS_WITH(add_field_plain, false, assume_usual(&forms, COULOMB_FORM_FIELD, VDW_FORM_PLAIN))
ADD_CLUSTERS_WITH(add_any, false, )
ADD_CLUSTERS_WITH(add_with_energies, true, )

/* The part's forces sum to zero, so its virial can be taken from the staged positions. */
static void add_to_tally(const PartWork *work, int slot_count, Tally *tally) {
  typedef double Doubles __attribute__((vector_size(32)));
  Doubles diagonal = {0}, below = {0}; /* xx yy zz, and yx zy zx */
  for (int slot = 0; slot < slot_count; slot++) {
    const Quad x = quad_load(work->stage.xq + slot);
    const Quad f = quad_load(work->stage.force + slot);
    diagonal += (Doubles){f[0], f[1], f[2], f[3]} * (Doubles){x[0], x[1], x[2], x[3]};
    const Quad g = {f[1], f[2], f[2], f[2]}, y = {x[0], x[1], x[0], x[0]};
    below += (Doubles){g[0], g[1], g[2], g[3]} * (Doubles){y[0], y[1], y[2], y[3]};
  }
  const double virial[9] = {diagonal[0], below[0], below[2], below[0],   diagonal[1],
                            below[1],    below[2], below[1], diagonal[2]};
  for (int item = 0; item < 9; item++) sum_add(tally->virial + item, -0.5 * virial[item]);
  sum_add(tally->energy + INTERACTION_COULOMB, work->coulomb);
  sum_add(tally->energy + INTERACTION_LJ, work->vdw);
}

/* With an `order`, the thread is alone, and `staged_force` has a row for each place. */
KERNEL(pair_forces, VALUE(Step, when), VALUE(int, prunes), VALUE(int, first_part), IN(int, order),
       IN(ListCounts, counts), IN(Part, parts), IN(int4, staged), IN(Membership, members), IN(Cell, cell),
       IN(float4, xq), IN(float2, table), OUT(int4, heads), OUT(uint16_t, inner), OUT(float4, staged_force),
       OUT(Tally, tally), OUT(Status, status)) {
  CONSTANTS(PairModel, model);
  DYNAMIC_SHARED(float4, memory);
  if (first_part + BLOCK >= counts->wanted.parts) return;
  const Part part = parts[order ? order[first_part + BLOCK] : first_part + BLOCK];
  if (part.staged_count == 0) return;
  const PairForms *forms = &model->forms;
  PartWork work = {.stage = cpu_stage_load(memory, model->part_clusters, &part, cell, staged, members, heads, xq, true),
                   .table = table,
                   .tag_count = model->tag_count};
  if (prunes) cpu_prune(work.stage, staged + part.first_staged, part.own_count, model->pruning, inner);
  const int slot_count = CLUSTER_SIZE * part.staged_count;
  const bool usual = forms->coulomb == COULOMB_FORM_EWALD && forms->screening.force.count == RATIO_USUAL_TERMS &&
                     !forms->vdw_is_shorter;
  const bool field = forms->coulomb == COULOMB_FORM_FIELD && !forms->vdw_is_shorter;
  const bool split = forms->coulomb == COULOMB_FORM_POLYNOMIAL && !forms->vdw_is_shorter;
  (when.flags & STEP_ENERGY                           ? add_with_energies
   : split && forms->vdw == VDW_FORM_PLAIN            ? add_split_plain
   : split && forms->vdw == VDW_FORM_FORCE_SWITCH     ? add_split_force_switched
   : split && forms->vdw == VDW_FORM_POTENTIAL_SWITCH ? add_split_potential_switched
   : field && forms->vdw == VDW_FORM_PLAIN            ? add_field_plain
   : usual && forms->vdw == VDW_FORM_PLAIN            ? add_plain
   : usual && forms->vdw == VDW_FORM_FORCE_SWITCH     ? add_force_switched
                                                      : add_any)(*forms, &work, part.own_count, inner);
  if (order) {
    cpu_stage_add_forces(&work.stage, staged + part.first_staged, members, part.staged_count, staged_force);
  } else {
    memcpy(staged_force + (int64_t)CLUSTER_SIZE * part.first_staged, work.stage.force, sizeof(float4) * slot_count);
  }
  if (when.flags & STEP_VIRIAL) add_to_tally(&work, slot_count, tally);
}

SIMD_PROGRAM(pairs, pair_forces)
