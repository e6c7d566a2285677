/* What is compiled into the pair kernel. */
#pragma once

#include "forces/pairs/formulas.h"
#include "pairlist/layout.h"

/* Added to each squared distance at no cost, so that atoms that coincide and do not interact give zero, not NaN. */
#define TINY_SQUARE 1e-12F

/* Each kind of cluster has a loop of its own, which does no more than that kind needs. */
enum {
  KIND_GENERAL,
  KIND_UNMASKED,
  KIND_WATER,      /* unmasked, with Lennard-Jones on its first atom alone */
  KIND_SHARED_TAG, /* unmasked, with one tag for its last two atoms, as CHARMM's water */
  KIND_SINGLE,
  KIND_FAR_FIRST, /* the far lists of pairlist/shells.h, which have no Coulomb */
  KIND_FAR_WEAK,  /* the same, where all entries have the weak tag */
  KIND_FAR_WHOLE,
  KIND_FAR_SHARED_TAG /* the same, for a cluster of KIND_SHARED_TAG */
};

/* How many of the cluster's atoms take part. */
FUNCTION int kind_size(int kind) {
  return kind == KIND_SINGLE || kind == KIND_FAR_FIRST || kind == KIND_FAR_WEAK ? 1 : CLUSTER_SIZE;
}
FUNCTION bool kind_is_masked(int kind) {
  return kind == KIND_GENERAL || kind == KIND_SINGLE || kind == KIND_FAR_WHOLE;
}
FUNCTION bool kind_has_coulomb(int kind) {
  return kind < KIND_FAR_FIRST;
}
FUNCTION bool kind_shares_tag(int kind) {
  return kind == KIND_SHARED_TAG || kind == KIND_FAR_SHARED_TAG;
}

FUNCTION int cluster_kind(int flags, int second_tag, int third_tag) {
  if (flags & CLUSTER_MASKED) return (flags & 3) == 1 ? KIND_SINGLE : KIND_GENERAL;
  return second_tag == TAG_WITHOUT_VDW && third_tag == TAG_WITHOUT_VDW ? KIND_WATER : KIND_UNMASKED;
}

/* A CPU's table ends with the start of each row again, in a form for vectors: 6 c6 for so many tags, and then 12 c12.
 */
enum { LJ_COMMON_TAGS = 16 };

/* In entries. Each starts a line of cache. */
FUNCTION int64_t lj_common_row(int tag_count, int64_t tag) {
  return ((int64_t)tag_count * tag_count / LJ_COMMON_TAGS + 1 + tag) * LJ_COMMON_TAGS;
}

typedef struct PairModel {
  PairForms forms;
  int tag_count;
  int tile_clusters, part_clusters;
  Pruning pruning;
  int lists_outgrow_cache;
  int has_empty_lists; /* many: see ListShape's first_part_radius */
  int overlaps_last;   /* some atoms are held, so a huge force need not push them apart */
  float staged_scale;  /* see Scales; pass_create sets it */
  float table_scale;   /* that the Lennard-Jones table has on a GPU: the same, or 1 where that would not fit a float */
} PairModel;
