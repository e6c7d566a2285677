/* Short-range forces on a CPU: a thread works through a part, with a lane for each entry of a cluster's inner list. */
#include "space/cpu_stage.h"

#include "forces/pairs/model.h"
#include "space/step.h"
#include "space/sums.h"

typedef struct PartWork {
  CpuStage stage;
  const float2 *table;
  int tag_count;
  double coulomb, vdw;
} PartWork;

/* A cluster's atoms in every lane, and their sums so far. */
typedef struct OwnAtoms {
  Columns xq[CLUSTER_SIZE];
  const float2 *row[CLUSTER_SIZE];
  Columns force[CLUSTER_SIZE];
  Floats coulomb, vdw;
} OwnAtoms;

FUNCTION void add_vector(const PairForms *forms, const PartWork *work, int kind, bool with_energy,
                         const uint16_t *entries, OwnAtoms *own) {
  const int size = kind == KIND_SINGLE ? 1 : CLUSTER_SIZE;
  const bool masked = kind == KIND_GENERAL || kind == KIND_SINGLE;
  const int vdw_size = forms->vdw == VDW_FORM_NONE ? 0 : kind == KIND_WATER ? 1 : size;
  size_t slots[SIMD_WIDTH];
  size_t tags[SIMD_WIDTH];
  SIMD_UNROLL for (int lane = 0; lane < SIMD_WIDTH; lane++) {
    slots[lane] = masked ? entries[lane] & ((1U << SLOT_BITS) - 1) : entries[lane];
    tags[lane] = work->stage.atoms.tag[slots[lane]];
  }
  const Columns other = simd_gather_rows(work->stage.atoms.xq, slots);
  Columns on_other = {0};
  RealPair lj = {0};
  SIMD_UNROLL for (int i = 0; i < size; i++) {
    const Floats x = other.x - own->xq[i].x;
    const Floats y = other.y - own->xq[i].y;
    const Floats z = other.z - own->xq[i].z;
    const Floats r2 = z * z + (y * y + (x * x + TINY_SQUARE));
    const Floats inverse_r = simd_rsqrt(r2);
    Ints counts = r2 < forms->cutoff_squared;
    if (masked) counts &= (simd_load_shorts(entries) & 1 << (SLOT_BITS + i)) == 0;
    Floats over_r = {0};
    if (forms->coulomb != COULOMB_FORM_NONE) {
      const Floats charges = own->xq[i].w * other.w;
      over_r = coulomb_force(forms, r2, inverse_r, charges);
      if (with_energy) own->coulomb += simd_where(counts, coulomb_energy(forms, r2, inverse_r, charges));
    }
    if (i < vdw_size) {
      Floats energy;
      if (!(kind == KIND_TWINS && i == 2)) lj = simd_gather_pairs(own->row[i], tags);
      const Floats part = vdw_force(forms, r2, inverse_r, lj, &energy);
      const Ints within = r2 < forms->vdw_cutoff_squared;
      over_r += forms->vdw_is_shorter ? simd_where(within, part) : part;
      if (with_energy) own->vdw += simd_where(counts & within, energy);
    }
    over_r = simd_where(counts, over_r);
    own->force[i].x -= over_r * x;
    own->force[i].y -= over_r * y;
    own->force[i].z -= over_r * z;
    on_other.x = i == 0 ? over_r * x : on_other.x + over_r * x;
    on_other.y = i == 0 ? over_r * y : on_other.y + over_r * y;
    on_other.z = i == 0 ? over_r * z : on_other.z + over_r * z;
  }
  on_other.w = on_other.z; /* never read; this saves a register */
  simd_add_to_rows(work->stage.force, slots, on_other);
}

/* `kind` and `with_energy` should be literals. */
FUNCTION void add_cluster(const PairForms *forms, PartWork *work, int cluster, int kind, bool with_energy,
                          const uint16_t *list, int count) {
  const PartWork fixed = *work;
  const Stage *atoms = &fixed.stage.atoms;
  OwnAtoms own = {0};
  SIMD_UNROLL for (int i = 0; i < CLUSTER_SIZE; i++) {
    const float4 xq = atoms->xq[CLUSTER_SIZE * cluster + i];
    own.xq[i] = (Columns){simd_of(xq.x), simd_of(xq.y), simd_of(xq.z), simd_of(xq.w * forms->coulomb_factor)};
    own.row[i] = fixed.table + (size_t)atoms->tag[CLUSTER_SIZE * cluster + i] * fixed.tag_count;
  }
  for (int start = 0; start < count; start += SIMD_WIDTH)
    add_vector(forms, &fixed, kind, with_energy, list + start, &own);
  const int size = kind == KIND_SINGLE ? 1 : CLUSTER_SIZE;
  SIMD_UNROLL for (int i = 0; i < size; i++) {
    float4 *force = fixed.stage.force + CLUSTER_SIZE * cluster + i;
    quad_store(force, quad_load(force) + simd_sum_rows(own.force[i]));
  }
  if (!with_energy) return;
  const Quad energies = simd_sum_rows((Columns){.x = own.coulomb, .y = own.vdw});
  work->coulomb += energies[0];
  work->vdw += energies[1];
}

FUNCTION void add_clusters(const PairForms *forms, PartWork *work, int own_count, bool with_energy, uint16_t *inner) {
  const Stage *atoms = &work->stage.atoms;
  for (int own = 0; own < own_count; own++) {
    const int4 head = atoms->heads[own];
    const uint16_t *tags = atoms->tag + CLUSTER_SIZE * own;
    const int kind = cluster_kind(head.w, tags[1], tags[2]);
    const uint16_t *next = inner_list(inner, atoms->heads[own + 1 < own_count ? own + 1 : own]);
    SIMD_UNROLL for (int entry = 0; entry < 256; entry += 32) __builtin_prefetch(next + entry);
#define RUN_AS(literal) add_cluster(forms, work, own, literal, with_energy, inner_list(inner, head), head.z)
    if (kind == KIND_WATER) {
      RUN_AS(KIND_WATER);
    } else if (kind == KIND_UNMASKED && tags[1] == tags[2]) {
      RUN_AS(KIND_TWINS);
    } else if (kind == KIND_SINGLE) {
      RUN_AS(KIND_SINGLE);
    } else {
      RUN_AS(KIND_GENERAL);
    }
  }
}

/* A GPU's kernel is compiled for the run's forms. Here the usual ones have copies with those choices as literals. */
#define ADD_CLUSTERS_WITH(name, with_energy, ...)                                                               \
  static __attribute__((noinline)) void name(PairForms forms, PartWork *work, int own_count, uint16_t *inner) { \
    __VA_ARGS__;                                                                                                \
    add_clusters(&forms, work, own_count, with_energy, inner);                                                  \
  }

FUNCTION void assume_usual(PairForms *forms, int vdw) {
  forms->coulomb = COULOMB_FORM_EWALD;
  forms->screening.force.count = RATIO_USUAL_TERMS;
  forms->vdw = vdw;
  forms->vdw_is_shorter = false;
}

ADD_CLUSTERS_WITH(add_plain, false, assume_usual(&forms, VDW_FORM_PLAIN))
ADD_CLUSTERS_WITH(add_force_switched, false, assume_usual(&forms, VDW_FORM_FORCE_SWITCH))
ADD_CLUSTERS_WITH(add_any, false, )
ADD_CLUSTERS_WITH(add_with_energies, true, )

/* The part's forces sum to zero, so its virial can be taken from the staged positions. */
static void add_to_tally(const PartWork *work, int slot_count, Tally *tally) {
  double virial[3][3] = {{0}};
  for (int slot = 0; slot < slot_count; slot++) {
    const Quad x = quad_load(work->stage.atoms.xq + slot);
    const Quad f = quad_load(work->stage.force + slot);
    SIMD_UNROLL for (int row = 0; row < 3; row++) {
      SIMD_UNROLL for (int column = 0; column <= row; column++) virial[row][column] += (double)f[row] * x[column];
    }
  }
  for (int item = 0; item < 9; item++)
    sum_add(tally->virial + item, -0.5 * virial[max_int(item / 3, item % 3)][min_int(item / 3, item % 3)]);
  sum_add(tally->energy + INTERACTION_COULOMB, work->coulomb);
  sum_add(tally->energy + INTERACTION_LJ, work->vdw);
}

KERNEL(pair_forces, VALUE(Step, when), VALUE(int, prune_offset), IN(ListCounts, counts), IN(Part, parts),
       IN(int4, staged), IN(Cell, cell), IN(float4, xq), IN(float2, table), IN(uint32_t, outer), OUT(int4, heads),
       OUT(uint16_t, inner), OUT(float4, staged_force), OUT(Tally, tally), OUT(Status, status)) {
  CONSTANTS(PairModel, model);
  DYNAMIC_SHARED(float4, memory);
  if (BLOCK >= counts->wanted.parts) return;
  const Part part = parts[BLOCK];
  const PairForms *forms = &model->forms;
  PartWork work = {
      .stage = cpu_stage_load(memory, model->tile_clusters, model->part_clusters, &part, cell, staged, heads, xq),
      .table = table,
      .tag_count = model->tag_count};
  for (int own = 0; own < part.own_count; own++) {
    if (rolling_prune_due(model->prune_interval, prune_offset, own))
      cpu_prune_cluster(&work.stage, own, model->inner_radius, outer, inner, heads + part.first_head);
  }
  const int slot_count = CLUSTER_SIZE * part.staged_count;
  memset(work.stage.force, 0, sizeof(float4) * (slot_count + 1));
  const bool usual = forms->coulomb == COULOMB_FORM_EWALD && forms->screening.force.count == RATIO_USUAL_TERMS &&
                     !forms->vdw_is_shorter;
  (when.flags & STEP_ENERGY                       ? add_with_energies
   : usual && forms->vdw == VDW_FORM_PLAIN        ? add_plain
   : usual && forms->vdw == VDW_FORM_FORCE_SWITCH ? add_force_switched
                                                  : add_any)(*forms, &work, part.own_count, inner);
  if (slot_count > 0)
    memcpy(staged_force + (int64_t)CLUSTER_SIZE * part.first_staged, work.stage.force, sizeof(float4) * slot_count);
  if (when.flags & STEP_VIRIAL) add_to_tally(&work, slot_count, tally);
}

SIMD_PROGRAM(pairs, pair_forces)
