/* Short-range forces: a block stages a part, its warps sum the pairs' forces there, and it adds them to the atoms. */
#include "base/hints.h"
#include "forces/pairs/cluster_forces.h"
#include "pairlist/prefetch.h"
#include "pairlist/prune.h"
#include "system/step.h"
#include "system/sums.h"

/* A part with a force too large for the model's units, as at the start of a minimisation, is computed again with
 * coarser ones. Where the other forces must keep their precision, they then go to the atoms pair by pair. */
#define COARSENING 16
#define MOST_ATTEMPTS 30

#define MAX_WARPS (TARGET_HOST ? 1 : 32)
#define TOTALS 8 /* the virial's lower triangle, and two energies */

typedef struct PartWork {
  Part part;
  Stage stage;
  SHARED int *next_cluster, *failed_attempts;
  GLOBAL uint16_t *inner;
  GLOBAL const float2 *table;
} PartWork;

/* Warps take the next cluster as they come free, which integer sums allow. A tile's last clusters have the longest
 * lists, and come first. Energies need a fixed order. */
FUNCTION void sum_pairs(Lanes lanes, const PairModel *model, const PartWork *work, bool with_energy, int attempt,
                        float scale, PairEnergies *energies) {
  const Stage stage = work->stage;
  for (int turn = TARGET_NVIDIA ? lane_agree(lanes, WARP) : WARP; turn < work->part.own_count;) {
    const int own = with_energy ? turn : work->part.own_count - 1 - turn;
    const int4 head = stage.heads[own];
    if (!cluster_forces(lanes, model, stage, own, head, with_energy,
                        (GLOBAL const uint16_t *)opaque_address(inner_list(work->inner + LANE, head)), work->table,
                        scale, energies))
      shared_max_int(work->failed_attempts, attempt + 1);
    if (with_energy || BLOCK_WIDE_LANES || BLOCK_SIZE == LANE_COUNT) {
      turn += BLOCK_SIZE / LANE_COUNT;
    } else {
      turn = lane_agree(lanes, LANE == 0 ? shared_increment(work->next_cluster) : 0);
    }
  }
}

/* Neighbouring threads take neighbouring words. Most of the outer atoms have no force. */
FUNCTION void add_to_atoms(const PartWork *work, bool is_usual, float scale, GLOBAL int64_t *force, float force_scale) {
  const int words = 3 * work->stage.width;
  const int at_once = max_int(BLOCK_SIZE / words, 1);
  if (THREAD >= at_once * words) return;
  for (int word = THREAD % words; word < words; word += min_int(BLOCK_SIZE, words)) {
    for (int c = THREAD / words; c < work->part.staged_count; c += at_once) {
      const int value = work->stage.force[words * c + word];
      const uint32_t first = (uint32_t)work->stage.first_atom[c];
      const int64_t wide =
          is_usual ? (int64_t)value * UNITS_PER_STAGED_UNIT : force_to_fixed((float)value / scale, force_scale);
      if (value != 0) atomic_add_long(force + word + 3 * (int64_t)first, wide);
    }
  }
}

/* The part's forces sum to zero, so its virial can be taken from the staged positions. */
FUNCTION void add_to_tally(Lanes lanes, const PartWork *work, float scale, PairEnergies energies,
                           SHARED double *scratch, GLOBAL Tally *tally) {
  double total[TOTALS] = {0, 0, 0, 0, 0, 0, energies.coulomb, energies.vdw};
  for (int slot = THREAD; slot < work->stage.width * work->part.staged_count; slot += BLOCK_SIZE) {
    const Vec x = vec_of(work->stage.xq[slot]);
    UNROLL
    for (int row = 0; row < 3; row++) {
      const double f = (double)work->stage.force[3 * slot + row];
      UNROLL
      for (int column = 0; column <= row; column++) total[row * (row + 1) / 2 + column] += f * vec_at(x, column);
    }
  }
  UNROLL
  for (int t = 0; t < TOTALS; t++) {
    const double sum = lane_sum_double(lanes, total[t]);
    if (LANE == 0) scratch[WARP * TOTALS + t] = sum;
  }
  barrier_block();
  for (int item = THREAD; item < 9 + 2; item += BLOCK_SIZE) {
    const int row = max_int(item / 3, item % 3);
    const int t = item < 9 ? row * (row + 1) / 2 + min_int(item / 3, item % 3) : item - 3;
    double sum = 0;
    for (int warp = 0; warp < BLOCK_SIZE / LANE_COUNT; warp++) sum += scratch[warp * TOTALS + t];
    if (item < 9) sum_add(tally->virial + item, -0.5 * sum / scale);
    if (item >= 9) sum_add(tally->energy + (item == 9 ? INTERACTION_COULOMB : INTERACTION_LJ), sum);
  }
  /* In a kernel that may return early, PoCL 3.1 lets every thread take the first one's last branch. */
  if (TARGET_OPENCL && !NATIVE_LANES) barrier_block();
}

FUNCTION void prepare_lists(Lanes lanes, const PairModel *model, const PartWork *work, bool prunes,
                            GLOBAL const uint32_t *outer, GLOBAL int4 *part_heads) {
  if (TARGET_NVIDIA && model->lists_outgrow_cache && !prunes)
    prefetch_inner_lists(&work->part, model->pruning, work->inner, part_heads);
  if (TARGET_OPENCL || !prunes) return;
  if (TARGET_NVIDIA) prefetch_outer_lists(&work->part, model->pruning, outer, part_heads);
  barrier_block();
  prune_part(lanes, work->stage, &work->part, model->pruning, outer, work->inner, part_heads);
}

FUNCTION void part_forces(Lanes lanes, const PairModel *model, const PartWork *work, Step when, bool with_energy,
                          SHARED double *scratch, GLOBAL int64_t *force, float force_scale, GLOBAL Tally *tally,
                          GLOBAL Status *status) {
  PairEnergies energies = {0, 0};
  float scale = model->staged_scale;
  int attempt = 0;
  const bool stays_precise = model->overlaps_last || (with_energy && when.flags & STEP_OVERLAPS);
  const bool needs_stage = !model->overlaps_last || with_energy || when.flags & STEP_VIRIAL;
  if (THREAD == 0) *work->failed_attempts = 0;
  for (;; attempt++) {
    SHARED int4 *zeros = (SHARED int4 *)work->stage.force;
    for (int n = THREAD; 4 * n < 3 * work->stage.width * work->part.staged_count; n += BLOCK_SIZE)
      zeros[n] = make_int4(0, 0, 0, 0);
    if (THREAD == 0) *work->next_cluster = BLOCK_SIZE / LANE_COUNT;
    barrier_block();
    sum_pairs(lanes, model, work, with_energy, attempt, scale, &energies);
    barrier_block();
    if (*work->failed_attempts == attempt || attempt + 1 == MOST_ATTEMPTS || !needs_stage) break;
    scale *= 1.0F / COARSENING;
    energies.coulomb = energies.vdw = 0;
  }
  if (*work->failed_attempts == MOST_ATTEMPTS && THREAD == 0) fault_raise(status, FAULT_FORCE, when.offset, -1);
  const bool is_usual = attempt == 0 && force_scale == model->staged_scale * UNITS_PER_STAGED_UNIT;
  if (stays_precise && *work->failed_attempts > 0) {
    const Unstaged sums = {force, force_scale};
    for (int own = WARP; own < work->part.own_count; own += BLOCK_SIZE / LANE_COUNT) {
      const int4 head = work->stage.heads[own];
      cluster_forces_unstaged(model, work->stage, own, head, LANE, inner_list(work->inner + LANE, head), work->table,
                              sums);
    }
  } else {
    add_to_atoms(work, is_usual, scale, force, force_scale);
  }
  if (when.flags & STEP_VIRIAL) add_to_tally(lanes, work, scale, energies, scratch, tally);
}

#define PAIR_KERNEL(name, with_energy)                                                                     \
  KERNEL_BOUNDED(name, PART_MAX_THREADS, 1, VALUE(Step, when), VALUE(int, prunes), IN(ListCounts, counts), \
                 IN(Part, parts), IN(int4, staged), IN(Cell, cells), IN(float4, xq), IN(float2, table),    \
                 IN(uint32_t, outer), OUT(int4, heads), OUT(uint16_t, inner), OUT(int64_t, force),         \
                 VALUE(float, force_scale), OUT(Tally, tally), OUT(Status, status)) {                      \
    CONSTANTS(PairModel, model);                                                                           \
    DYNAMIC_SHARED(float4, memory);                                                                        \
    SHARED_ARRAY(double, scratch, TOTALS *MAX_WARPS);                                                      \
    SHARED_ARRAY(int, counters, 2);                                                                        \
    const Lanes lanes = LANES();                                                                           \
    const Part part = parts[BLOCK];                                                                        \
    const Cell cell = *cells;                                                                              \
    if (BLOCK >= counts->wanted.parts) return;                                                             \
    const PartWork work = {                                                                                \
        part,     stage_in(memory, model->tile_clusters, model->part_clusters, model->pruning.width),      \
        counters, counters + 1,                                                                            \
        inner,    table};                                                                                  \
    stage_load(work.stage, &part, &cell, staged, heads, xq);                                               \
    prepare_lists(lanes, model, &work, prunes, outer, heads + part.first_head);                            \
    part_forces(lanes, model, &work, when, with_energy, scratch, force, force_scale, tally, status);       \
  }

PAIR_KERNEL(pair_forces, false)
PAIR_KERNEL(pair_energies, true)

PROGRAM(pairs, pair_forces, pair_energies)
