/* Pruning on a CPU, with a lane for each cluster of a bundle. Each inner list is filled up to whole vectors.
 *
 * With the far shell of pairlist/shells.h, the outer list has one section. The other's length stands for spare room for
 * that filling, which the far lists' lengths count. */
#pragma once

#include "pairlist/cpu_bundle.h"

enum { NO_FAR_SHELL = -1 }; /* in place of a far kind */

typedef struct Drafts {
  uint16_t near[CLUSTER_SIZE * PART_MAX_CLUSTERS + SIMD_WIDTH],
      far_first[CLUSTER_SIZE * PART_MAX_CLUSTERS + SIMD_WIDTH],
      far_whole[CLUSTER_SIZE * PART_MAX_CLUSTERS + SIMD_WIDTH];
} Drafts;

/* One cluster's work so far. */
typedef struct Pruned {
  Reach reach;
  Floats near_square, far_square;
  Drafts *drafts;
  int near, far_first, far_whole; /* counts */
} Pruned;

/* Sorts atom k of the `listed` lanes into the lists. `entries` has their slots and masks. Of those lanes,
 * `first_counts` has the ones that act on the cluster's first atom. Returns their squared distances from its nearest.
 * `may_be_near` should be a literal. Each branch goes the same way for nearly all bundles of waters. */
FUNCTION Floats prune_atoms(Pruned *own, int kind, bool may_be_near, const Bundle *bundle, int k, Ints entries,
                            unsigned listed, unsigned first_counts) {
  const Squares squares = squares_in_reach(&own->reach, bundle, k);
  const unsigned near = may_be_near ? listed & simd_below(squares.least, own->near_square) : 0;
  if (may_be_near) own->near += simd_store_chosen(own->drafts->near + own->near, near, entries);
  if (kind == NO_FAR_SHELL) return squares.least;
  const unsigned whole = kind == FAR_WHOLE ? ~0U : kind == FAR_MIXED ? bundle->not_weak[k] : 0;
  const unsigned on_whole = bundle->has_vdw[k] & whole, on_first = bundle->has_vdw[k] & ~whole, far = listed & ~near;
  if (on_whole) {
    own->far_whole += simd_store_chosen(own->drafts->far_whole + own->far_whole,
                                        far & on_whole & simd_below(squares.least, own->far_square), entries);
  }
  if (on_first) {
    own->far_first += simd_store_chosen(own->drafts->far_first + own->far_first,
                                        far & on_first & first_counts & simd_below(squares.first, own->far_square),
                                        entries & ((1 << SLOT_BITS) - 1));
  }
  return squares.least;
}

/* All atoms but the first, for these words of the outer list. */
FUNCTION void prune_others(Pruned *own, int kind, bool may_be_near, const Bundle *bundles, Ints lanes,
                           const uint32_t *words, int count) {
  for (int n = 0; n < count; n++) {
    /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): that many were written */
    const int number = low_half((int)words[n]);
    SIMD_UNROLL for (int k = 1; k < CLUSTER_SIZE; k++) {
      prune_atoms(own, kind, may_be_near, bundles + number, k, lanes + (CLUSTER_SIZE * SIMD_WIDTH * number + k),
                  words[n] >> HALF_BITS, ~0U);
    }
  }
}

/* First atoms come first, and show in which bundles the others may be near, and in which only in the far shell. */
FUNCTION void prune_bundles(Pruned *own, int kind, const Bundle *bundles, const OuterList *list, int flags) {
  const Ints lanes = CLUSTER_SIZE * simd_lane_numbers() | (missing_atoms_mask(flags) & 7) << SLOT_BITS;
  uint32_t near[PART_MAX_CLUSTERS / SIMD_WIDTH + 2], far[PART_MAX_CLUSTERS / SIMD_WIDTH + 2];
  int near_count = 0, far_count = 0;
  for (int n = 0, count = list->bundle_count; n < count; n++) {
    const uint32_t word = list->words[n];
    const int number = low_half((int)word);
    const unsigned listed = word >> HALF_BITS;
    const Bundle *bundle = bundles + number;
    const Floats least =
        prune_atoms(own, kind, true, bundle, 0, lanes + CLUSTER_SIZE * SIMD_WIDTH * number, listed, ~0U);
    const bool may_be_near = listed & simd_below(least, bundle->near_square);
    near[near_count] = word;
    near_count += may_be_near;
    if (kind == NO_FAR_SHELL) continue;
    far[far_count] = word;
    far_count += !may_be_near & ((listed & (bundle->has_vdw[1] | bundle->has_vdw[2])) != 0);
  }
  prune_others(own, kind, true, bundles, lanes, near, near_count);
  prune_others(own, kind, false, bundles, lanes, far, far_count);
}

FUNCTION void prune_entries(Pruned *own, int kind, const CpuStage *stage, const int4 *staged, const OuterList *list,
                            Pruning pruning) {
  const uint32_t *words = list->words + list->bundle_count;
  for (int left = list->entry_count; left > 0; left -= SIMD_WIDTH, words += SIMD_WIDTH) {
    const Ints entries = simd_load_ints(words) & (simd_lane_numbers() < left);
    const Ints clusters = entries & ((1 << MASK_SHIFT) - 1);
    size_t at[SIMD_WIDTH];
    for (int lane = 0; lane < SIMD_WIDTH; lane++) at[lane] = (size_t)clusters[lane];
    Bundle bundle;
    bundle_fill(&bundle, stage->x, staged, at, pruning);
    SIMD_UNROLL for (int k = 0; k < CLUSTER_SIZE; k++) {
      const Ints mask = entries >> (MASK_SHIFT + CLUSTER_SIZE * k) & 7;
      prune_atoms(own, kind, true, &bundle, k, (CLUSTER_SIZE * clusters + k) | mask << SLOT_BITS,
                  simd_sign_bits((mask != 7) & (simd_lane_numbers() < left)), simd_sign_bits((mask & 1) == 0));
    }
  }
}

FUNCTION int whole_vectors(int count) {
  return bundles_for(count) * SIMD_WIDTH;
}

FUNCTION void place_draft(uint16_t *draft, int count, int nobody, uint16_t *to) {
  simd_store_chosen(draft + count, (1U << SIMD_WIDTH) - 1, nobody + simd_lane_numbers());
  for (int at = 0; at < count; at += SIMD_WIDTH) {
    memcpy(to + at, draft + at, SIMD_WIDTH * sizeof *to);
    __asm__ volatile(""); /* a call to copy so little costs more */
  }
}

/* Returns the cluster's new head. `kind` should be a literal. */
FUNCTION int4 prune_cluster(const CpuStage *stage, const int4 *staged, int cluster, int kind, Pruning pruning,
                            Drafts *drafts, uint16_t *inner) {
  int4 head = stage->heads[cluster];
  const float near = pruning.radius - pruning.far_shell;
  Pruned own = {.reach = reach_of(stage->x + CLUSTER_SIZE * cluster, head.w & 3),
                .near_square = simd_of(near * near),
                .far_square = simd_of(pruning.radius * pruning.radius),
                .drafts = drafts};
  prune_bundles(&own, kind, stage->bundles, outer_list(inner, head), head.w);
  prune_entries(&own, kind, stage, staged, outer_list(inner, head), pruning);
  uint16_t *to = inner_list(inner, head);
  const int front = kind == FAR_MIXED ? whole_vectors(own.far_whole) : 0;
  if (front > 0) place_draft(drafts->far_whole, own.far_whole, stage->nobody, to);
  place_draft(drafts->near, own.near, stage->nobody, to + front);
  if (kind == NO_FAR_SHELL) {
    head.z = own.near;
    return head;
  }
  const int back = kind == FAR_WHOLE ? own.far_whole : own.far_first;
  place_draft(kind == FAR_WHOLE ? drafts->far_whole : drafts->far_first, back, stage->nobody,
              to + head_inner_room(head) - whole_vectors(back));
  return head_with_lengths(head, front, own.near, whole_vectors(back));
}

/* The inner lists will be about as long as they were, or if they are new, as those of the cluster `before`. */
FUNCTION void prefetch_lists(int4 head, int4 before, uint16_t *inner) {
  enum { OUTER_LINES = 3, LINE_BYTES = 64, LINE_ENTRIES = LINE_BYTES / sizeof *inner };
  SIMD_UNROLL for (int line = 0; line < OUTER_LINES; line++)
      __builtin_prefetch((const char *)outer_list(inner, head) + LINE_BYTES * line);
  const int4 like = head.z == 0 ? before : head;
  const uint16_t *room = inner_list(inner, head);
  for (int entry = 0; entry < head_front(like) + low_half(like.z); entry += LINE_ENTRIES)
    __builtin_prefetch(room + entry, 1);
  for (int entry = high_half(like.z); entry > 0; entry -= LINE_ENTRIES)
    __builtin_prefetch(room + max_int(head_inner_room(head) - entry, 0), 1);
}

/* `staged` has the part's clusters. */
static __attribute__((unused)) void cpu_prune(CpuStage stage, const int4 *staged, int own_count, Pruning pruning,
                                              uint16_t *inner) {
  if (own_count == 0) return;
  prefetch_lists(stage.heads[0], stage.heads[0], inner);
  bundles_fill(stage.bundles, stage.x, staged, stage.nobody / CLUSTER_SIZE, pruning);
  Drafts drafts;
  for (int own = 0; own < own_count; own++) {
    if (own + 1 < own_count) prefetch_lists(stage.heads[own + 1], stage.heads[max_int(own - 1, 0)], inner);
    if (stage.heads[own].y == 0) continue;
    const int kind = pruning.far_shell == 0 ? NO_FAR_SHELL : head_far_kind(stage.heads[own]);
#define PRUNE_AS(literal) prune_cluster(&stage, staged, own, literal, pruning, &drafts, inner)
    stage.heads[own] = kind == NO_FAR_SHELL ? PRUNE_AS(NO_FAR_SHELL)
                       : kind == FAR_FIRST  ? PRUNE_AS(FAR_FIRST)
                       : kind == FAR_MIXED  ? PRUNE_AS(FAR_MIXED)
                                            : PRUNE_AS(FAR_WHOLE);
  }
}
