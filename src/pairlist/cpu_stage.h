/* A part on one thread of a CPU. */
#pragma once

#include "simd/simd.h"

#include "pairlist/cpu_layout.h"
#include "pairlist/cpu_outer.h"

/* It takes less than twice the memory of a GPU's. */
typedef struct CpuStage {
  float4 *x;     /* w holds the tag's bits, */
  float4 *force; /* and here the charge, so that pairs without Coulomb need only add to these rows */
  int4 *heads;
  struct Bundle *bundles; /* scratch for pruning */
  int nobody;             /* the first of SIMD_WIDTH slots far away, which fill inner lists up to whole vectors */
} CpuStage;

enum { TAG_BITS = 65535 };

enum { CLUSTERS_AHEAD = 24 };

/* A part's staged clusters, and where their atoms are. */
typedef struct StageSource {
  const int4 *staged;
  const int *numbers;
  const ClusterAtoms *atoms;
  const float4 *xq;
} StageSource;

FUNCTION int staged_tag(const CpuStage *stage, int slot) {
  return (int)float_bits(stage->x[slot].w);
}

FUNCTION float staged_charge(const CpuStage *stage, int slot) {
  return stage->force[slot].w;
}

/* As stage_load. Runs of clusters have one shift. `with_forces` should be a literal. */
FUNCTION CpuStage cpu_stage_load(float4 *memory, int part_clusters, const Part *part, const Cell *cell,
                                 StageSource from, int4 *heads, bool with_forces) {
  const int slots = CLUSTER_SIZE * (part_clusters + 8);
  const CpuStage stage = {memory, memory + slots, heads + part->first_head, (struct Bundle *)(memory + 2 * slots),
                          CLUSTER_SIZE * part->staged_count};
  const int4 *staged = from.staged + part->first_staged;
  const int *numbers = from.numbers + part->first_staged;
  const int64_t count = part->staged_count;
  const BitsQuad is_w = {0, 0, 0, ~0U};
  for (int64_t c = 0; c < count;) {
    const Vec by = stage_offset(cell, part, staged[c]);
    const Quad offset = {by.x, by.y, by.z, 0};
    const float4 missing = make_float4(FAR_AWAY - by.x, -by.y, -by.z, 0);
    for (const int shift = staged[c].y >> 8; c < count && staged[c].y >> 8 == shift; c++) {
      const ClusterAtoms *soon = from.atoms + numbers[c + CLUSTERS_AHEAD < count ? c + CLUSTERS_AHEAD : c];
      const ClusterAtoms atoms = from.atoms[numbers[c]];
      const BitsQuad words = bits_quad_load(staged + c);
      const BitsQuad both = {words[2], words[2], words[2], words[2]};
      const BitsQuad tags[CLUSTER_SIZE] = {both & (is_w & TAG_BITS), (both & is_w) >> 16, words & (is_w & TAG_BITS)};
      SIMD_UNROLL for (int k = 0; k < CLUSTER_SIZE; k++) {
        __builtin_prefetch(from.xq + soon->at[k]);
        const Quad atom = quad_load(k > 0 && atoms.at[k] == NO_ATOM ? &missing : from.xq + atoms.at[k]);
        bits_quad_store(stage.x + CLUSTER_SIZE * c + k, ((BitsQuad)(atom + offset) & ~is_w) | tags[k]);
        if (with_forces) bits_quad_store(stage.force + CLUSTER_SIZE * c + k, (BitsQuad)atom & is_w);
      }
    }
  }
  for (int k = 0; k < SIMD_WIDTH; k++) {
    stage.x[stage.nobody + k] = make_float4(0, FAR_AWAY, 0, 0);
    stage.force[stage.nobody + k] = make_float4(0, 0, 0, 0);
  }
  return stage;
}

/* Adds the forces on a copy of the cluster with this number. See pairlist/returns.simd.c. */
FUNCTION void add_cluster_rows(float4 *sums, int64_t number, const float4 *forces) {
  SIMD_UNROLL for (int k = 0; k < CLUSTER_SIZE; k++) {
    float4 *sum = sums + CLUSTER_SIZE * number + k;
    quad_store(sum, quad_load(sum) + quad_load(forces + k));
  }
}

FUNCTION void cpu_stage_add_forces(const CpuStage *stage, const int *numbers, int count, float4 *sums) {
  for (int64_t c = 0; c < count; c++) {
    __builtin_prefetch(sums + CLUSTER_SIZE * (int64_t)numbers[c + CLUSTERS_AHEAD], 1);
    add_cluster_rows(sums, numbers[c], stage->force + CLUSTER_SIZE * c);
  }
}
