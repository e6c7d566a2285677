/* Short-range forces on a CPU: a thread works through a part, with a lane for each entry of a cluster's inner list. */
#include "simd/real.h"

#include "forces/pairs/cpu_tasks.h"
#include "pairlist/cpu_prune.h"
#include "system/step.h"
#include "system/sums.h"

typedef struct PartWork {
  CpuStage stage;
  const float2 *table;
  int tag_count, weak_tag;
  double coulomb, vdw;
} PartWork;

/* A cluster's atoms, and their sums so far. Positions and rows are read anew for each use, which spares registers. */
typedef struct OwnAtoms {
  const float4 *x;
  float charge[CLUSTER_SIZE];          /* with the Coulomb factor */
  const float2 *row[CLUSTER_SIZE];     /* of the table, */
  const float *common[CLUSTER_SIZE];   /* its first entries, which are for the commonest tags, */
  RealPair common_terms[CLUSTER_SIZE]; /* and their force switches */
  RealPair weak;                       /* the first atom's entry for the weak tag */
  Columns force[CLUSTER_SIZE];         /* that they exert */
  Floats coulomb, vdw;
} OwnAtoms;

/* A vector's pairs are one long chain of operations, and a CPU looks too short a way ahead to overlap two of them. So
 * the loop has three vectors under way, which may be of different tasks: it fetches the atoms of the next while it
 * computes the present one, and adds the forces of the last to their rows. */
typedef struct Pipeline {
  uint32_t *last, *present, *next; /* the offsets of their rows, in bytes */
  Columns atoms;                   /* of the present one */
  Columns on_last;
} Pipeline;

/* Pairs with Coulomb must load the rows of forces for their charges, and add to them at once. */
FUNCTION bool adds_later(int kind) {
  return !kind_has_coulomb(kind);
}

/* Clusters with masks have them above the slots. */
FUNCTION void find_rows(const uint16_t *entries, uint32_t *offsets) {
  simd_store_ints(offsets, (simd_load_shorts(entries) & ((1 << SLOT_BITS) - 1)) * (int)sizeof(float4));
}

FUNCTION Columns plus_scaled(Columns a, Floats s, Columns b) {
  return (Columns){simd_multiply_add(s, b.x, a.x), simd_multiply_add(s, b.y, a.y), simd_multiply_add(s, b.z, a.z), a.w};
}

FUNCTION RealPair load_common(const float *common) {
  return (RealPair){simd_load(common), simd_load(common + LJ_COMMON_TAGS)};
}

FUNCTION RealPair permuted(RealPair table, Ints at) {
  return (RealPair){simd_permute(table.x, at), simd_permute(table.y, at)};
}

/* For tags that take two vectors. */
FUNCTION RealPair permuted_twice(const float *common, Ints at) {
  const RealPair low = permuted(load_common(common), at), high = permuted(load_common(common + SIMD_WIDTH), at);
  const Ints is_high = at >= SIMD_WIDTH;
  return (RealPair){simd_choose_lanes(is_high, high.x, low.x), simd_choose_lanes(is_high, high.y, low.y)};
}

#define EACH_ATOM(count) SIMD_UNROLL for (int i = 0; i < (count); i++)

/* The Lennard-Jones parameters of a vector's pairs. */
typedef struct Coefficients {
  RealPair lj[CLUSTER_SIZE], terms[CLUSTER_SIZE];
} Coefficients;

FUNCTION Coefficients look_up(const PairForms *forms, const OwnAtoms *own, int kind, int size, Ints tags) {
  Coefficients found = {{own->weak}, {force_switch_terms(forms, own->weak)}};
  if (kind == KIND_FAR_WEAK) return found;
  const int count = kind_shares_tag(kind) ? 2 : size;
  if (__builtin_expect(simd_any_bits(tags, -SIMD_WIDTH), false)) {
    if (2 * SIMD_WIDTH <= LJ_COMMON_TAGS && !simd_any_bits(tags, -2 * SIMD_WIDTH)) {
      EACH_ATOM(count) found.lj[i] = permuted_twice(own->common[i], tags);
    } else {
      uint32_t stored[SIMD_WIDTH];
      simd_store_ints(stored, tags);
      EACH_ATOM(count) found.lj[i] = simd_gather_pairs(own->row[i], stored);
    }
    EACH_ATOM(count) found.terms[i] = force_switch_terms(forms, found.lj[i]);
  } else {
    EACH_ATOM(count) found.lj[i] = permuted(load_common(own->common[i]), tags);
    EACH_ATOM(count) found.terms[i] = permuted(own->common_terms[i], tags);
  }
  if (!kind_shares_tag(kind)) return found;
  found.lj[2] = found.lj[1];
  found.terms[2] = found.terms[1];
  return found;
}

/* A vector's pairs with each of the cluster's atoms. */
typedef struct Pairs {
  Floats r2[CLUSTER_SIZE], inverse_r[CLUSTER_SIZE], inverse_r2[CLUSTER_SIZE], over_r[CLUSTER_SIZE];
  Ints counts[CLUSTER_SIZE];
} Pairs;

FUNCTION void add_coulomb(const PairForms *forms, int kind, bool with_energy, Floats charge, Pairs *pairs,
                          OwnAtoms *own) {
  const int size = kind_size(kind);
  const Floats *r2 = pairs->r2, *inverse_r = pairs->inverse_r;
  Floats charges[CLUSTER_SIZE];
  EACH_ATOM(size) charges[i] = charge * own->charge[i];
  if (coulomb_has_own_cutoff(forms))
    EACH_ATOM(size) charges[i] = simd_where(r2[i] < forms->split.cutoff_squared, charges[i]);
  EACH_ATOM(size) pairs->over_r[i] = coulomb_force(forms, r2[i], inverse_r[i], charges[i]);
  if (with_energy) EACH_ATOM(size)
  own->coulomb += simd_where(pairs->counts[i], coulomb_energy(forms, r2[i], inverse_r[i], charges[i]));
}

FUNCTION void add_vdw(const PairForms *forms, int kind, bool with_energy, Ints tags, Pairs *pairs, OwnAtoms *own) {
  const int size = kind == KIND_WATER ? 1 : kind_size(kind);
  const Coefficients c = look_up(forms, own, kind, size, tags);
  EACH_ATOM(size) {
    Floats energy;
    Floats part = vdw_force_from_terms(forms, pairs->r2[i], pairs->inverse_r[i], c.lj[i], c.terms[i], &energy);
    if (!kind_has_coulomb(kind) && forms->vdw == VDW_FORM_PLAIN) /* then no root is needed */
      part = plain_vdw_force_of_square(pairs->inverse_r2[i], c.lj[i]);
    const Ints within = pairs->r2[i] < forms->vdw_cutoff_squared;
    pairs->over_r[i] += forms->vdw_is_shorter ? simd_where(within, part) : part;
    if (with_energy) own->vdw += simd_where(pairs->counts[i] & within, energy);
  }
}

/* Each stage is done for all of the cluster's atoms before the next, with work for the other vectors in between. */
FUNCTION void add_vector(const PairForms *forms, const CpuStage *stage, int kind, bool with_energy,
                         const uint16_t *entries, Pipeline *pipe, OwnAtoms *own) {
  const int size = kind_size(kind);
  const Columns other = pipe->atoms;
  const Rows rows = adds_later(kind) ? simd_rows_of(pipe->on_last) : simd_load_rows(stage->force, pipe->present);
  Columns d[CLUSTER_SIZE];
  Pairs pairs;
  EACH_ATOM(size) d[i] = (Columns){other.x - own->x[i].x, other.y - own->x[i].y, other.z - own->x[i].z, simd_of(0)};
  EACH_ATOM(size) pairs.r2[i] = d[i].z * d[i].z + (d[i].y * d[i].y + (d[i].x * d[i].x + TINY_SQUARE));
  if (adds_later(kind)) simd_add_rows(stage->force, pipe->last, rows, 0, 2);
  EACH_ATOM(size) {
    pairs.inverse_r[i] = simd_rsqrt(pairs.r2[i]);
    pairs.inverse_r2[i] = simd_divide(simd_of(1), pairs.r2[i]);
    pairs.counts[i] = pairs.r2[i] < forms->cutoff_squared;
    if (kind_is_masked(kind)) pairs.counts[i] &= (simd_load_shorts(entries) & 1 << (SLOT_BITS + i)) == 0;
    pairs.over_r[i] = simd_of(-0.0F); /* unlike 0, it need not be added */
  }
  if (adds_later(kind)) simd_add_rows(stage->force, pipe->last, rows, 2, 4);
  if (kind_has_coulomb(kind) && forms->coulomb != COULOMB_FORM_NONE)
    add_coulomb(forms, kind, with_energy, simd_columns_of(rows).w, &pairs, own);
  if (forms->vdw != VDW_FORM_NONE) add_vdw(forms, kind, with_energy, (Ints)other.w, &pairs, own);
  const Rows next = simd_load_rows(stage->x, pipe->next);

  Columns on_other = {0};
  EACH_ATOM(size) {
    const Floats f = simd_where(pairs.counts[i], pairs.over_r[i]);
    own->force[i] = plus_scaled(own->force[i], f, d[i]);
    on_other = i == 0 ? (Columns){f * d[i].x, f * d[i].y, f * d[i].z, simd_of(0)} : plus_scaled(on_other, f, d[i]);
  }
  if (!adds_later(kind)) simd_store_rows(stage->force, pipe->present, simd_rows_plus(rows, on_other));
  *pipe = (Pipeline){pipe->present, pipe->next, pipe->last, simd_columns_of(next), on_other};
}

FUNCTION OwnAtoms own_atoms(const PairForms *forms, const PartWork *work, int first) {
  OwnAtoms own = {.x = work->stage.x + first};
  EACH_ATOM(CLUSTER_SIZE) {
    const int64_t tag = staged_tag(&work->stage, first + i);
    own.charge[i] = staged_charge(&work->stage, first + i) * forms->coulomb_factor;
    own.row[i] = work->table + tag * work->tag_count;
    own.common[i] = (const float *)(work->table + lj_common_row(work->tag_count, tag));
    own.common_terms[i] = force_switch_terms(forms, load_common(own.common[i]));
  }
  own.weak = (RealPair){simd_of(own.row[0][work->weak_tag].x), simd_of(own.row[0][work->weak_tag].y)};
  return own;
}

/* `kind` and `with_energy` should be literals. */
FUNCTION void add_tasks(const PairForms *forms, PartWork *work, int kind, bool with_energy, const Tasks *tasks) {
  const Task *task = tasks->of[kind], *end = tasks->end[kind];
  if (task == end) return;
  const PartWork fixed = *work;
  const CpuStage *stage = &fixed.stage;
  _Alignas(Floats) uint32_t offsets[3][SIMD_WIDTH];
  Pipeline pipe = {.last = offsets[0], .present = offsets[1], .next = offsets[2]};
  find_rows(task->entries, pipe.last); /* they get zeros */
  find_rows(task->entries, pipe.present);
  pipe.atoms = simd_columns_of(simd_load_rows(stage->x, pipe.present));
  for (; task < end; task++) {
    const int first = CLUSTER_SIZE * task->cluster, size = kind_size(kind);
    OwnAtoms own = own_atoms(forms, &fixed, first);
    const uint16_t *entries = task->entries, *past = entries + task->count;
    const ptrdiff_t ahead = task[TASKS_AHEAD].entries - entries;
    do {
      __builtin_prefetch(entries + ahead);
      find_rows(entries + SIMD_WIDTH < past ? entries + SIMD_WIDTH : task[1].entries, pipe.next);
      add_vector(forms, stage, kind, with_energy, entries, &pipe, &own);
      entries += SIMD_WIDTH;
    } while (entries < past);
    EACH_ATOM(size) {
      float4 *force = stage->force + first + i;
      quad_store(force, quad_load(force) - simd_sum_rows(own.force[i]));
    }
    if (!with_energy) continue;
    const Quad energies = simd_sum_rows((Columns){.x = own.coulomb, .y = own.vdw});
    work->coulomb += energies[0];
    work->vdw += energies[1];
  }
  if (adds_later(kind)) simd_add_rows(stage->force, pipe.last, simd_rows_of(pipe.on_last), 0, 4);
}

FUNCTION void add_clusters(const PairForms *forms, PartWork *work, int own_count, bool with_energy, uint16_t *inner) {
  const bool may_have_shells = coulomb_has_own_cutoff(forms) || forms->coulomb == COULOMB_FORM_NONE;
  for (int first = 0; first < own_count; first += TASK_CLUSTERS) {
    Tasks tasks;
    tasks_list(&work->stage, first, min_int(first + TASK_CLUSTERS, own_count), inner, &tasks);
    add_tasks(forms, work, KIND_GENERAL, with_energy, &tasks);
    add_tasks(forms, work, KIND_WATER, with_energy, &tasks);
    add_tasks(forms, work, KIND_SHARED_TAG, with_energy, &tasks);
    add_tasks(forms, work, KIND_SINGLE, with_energy, &tasks);
    add_tasks(forms, work, KIND_FAR_WHOLE, with_energy, &tasks);
    if (!may_have_shells) continue;
    add_tasks(forms, work, KIND_FAR_SHARED_TAG, with_energy, &tasks);
    add_tasks(forms, work, KIND_FAR_FIRST, with_energy, &tasks);
    add_tasks(forms, work, KIND_FAR_WEAK, with_energy, &tasks);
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

/* The part's forces sum to zero, so its virial can be taken from the staged positions. A lane adds a few products in
 * single precision, which is no coarser than the forces' own sums. */
static void add_to_tally(const PartWork *work, int slot_count, Tally *tally) {
  enum { RUN_SLOTS = 4 * SIMD_QUADS }; /* the last run may take in slots of `nobody` */
  const Ints lanes = simd_lane_numbers(), axis = lanes & 3;
  double diagonals[SIMD_WIDTH] = {0}, others[SIMD_WIDTH] = {0};
  for (int first = 0; first < slot_count; first += RUN_SLOTS) {
    Floats diagonal = {0}, other = {0};
    SIMD_UNROLL for (int slot = 0; slot < RUN_SLOTS; slot += SIMD_QUADS) {
      const Floats x = simd_where(axis < 3, simd_load(work->stage.x + first + slot));
      const Floats f = simd_load(work->stage.force + first + slot);
      diagonal += f * x;
      other += f * simd_permute(x, lanes - axis + (axis + 1) % 3);
    }
    float stored[2][SIMD_WIDTH];
    simd_store(stored[0], diagonal);
    simd_store(stored[1], other);
    _Pragma("GCC unroll 1") for (int lane = 0; lane < SIMD_WIDTH; lane++) {
      diagonals[lane] += stored[0][lane];
      others[lane] += stored[1][lane];
    }
  }
  double virial[9] = {0};
  for (int lane = 0; lane < SIMD_WIDTH; lane++) {
    const int i = lane & 3, j = (i + 1) % 3;
    if (i == 3) continue;
    virial[4 * i] += diagonals[lane];
    virial[3 * j + i] = virial[3 * i + j] += others[lane];
  }
  for (int item = 0; item < 9; item++) sum_add(tally->virial + item, -0.5 * virial[item]);
  sum_add(tally->energy + INTERACTION_COULOMB, work->coulomb);
  sum_add(tally->energy + INTERACTION_LJ, work->vdw);
}

/* Without `copies`, the thread is alone, and adds to `sums`. */
KERNEL(pair_forces, VALUE(Step, when), VALUE(int, prunes), VALUE(int, first_part), IN(int, order),
       IN(ListCounts, counts), IN(Part, parts), IN(int4, staged), IN(int, numbers), IN(ClusterAtoms, atoms),
       IN(Cell, cell), IN(float4, xq), IN(float2, table), OUT(int4, heads), OUT(uint16_t, inner), OUT(float4, copies),
       OUT(float4, sums), OUT(Tally, tally), OUT(Status, status)) {
  CONSTANTS(PairModel, model);
  DYNAMIC_SHARED(float4, memory);
  if (first_part + BLOCK >= counts->wanted.parts) return;
  const Part part = parts[order[first_part + BLOCK]];
  if (part.staged_count == 0) return;
  const PairForms *forms = &model->forms;
  PartWork work = {.stage = cpu_stage_load(memory, model->part_clusters, &part, cell,
                                           (StageSource){staged, numbers, atoms, xq}, heads, true),
                   .table = table,
                   .tag_count = model->tag_count,
                   .weak_tag = model->pruning.weak_tag};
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
  if (copies) {
    simd_publish(copies + (int64_t)CLUSTER_SIZE * part.first_staged, work.stage.force, slot_count);
  } else {
    cpu_stage_add_forces(&work.stage, numbers + part.first_staged, part.staged_count, sums);
  }
  if (when.flags & STEP_VIRIAL) add_to_tally(&work, slot_count, tally);
  simd_end_publishing();
}

SIMD_PROGRAM(pairs, pair_forces)
