/* A part on one thread of a CPU, and the pruning of its lists with a lane for each outer entry. */
#ifndef SALTUS_SPACE_CPU_STAGE_H
#define SALTUS_SPACE_CPU_STAGE_H

#include "simd/simd.h"
#include "space/staging.h"

/* It takes less than twice the memory of a GPU's. */
typedef struct CpuStage {
  Stage atoms;
  float4 *force;
  uint16_t *pruned; /* scratch for an inner list */
  uint16_t nobody;  /* a slot far away, which fills inner lists up to whole vectors */
} CpuStage;

enum { CLUSTERS_AHEAD = 24 };

/* Its rows may lie in two cache lines. */
FUNCTION void prefetch_cluster(const float4 *rows) {
  __builtin_prefetch(rows);
  __builtin_prefetch(rows + CLUSTER_SIZE - 1);
}

/* As stage_load. Runs of clusters have one shift, and nearly all have three atoms. */
FUNCTION void stage_clusters(Stage stage, const Part *part, const Cell *cell, const int4 *staged, const float4 *xq) {
  int shift = 0;
  Quad offset = {0};
  for (int c = 0; c < part->staged_count; c++) {
    const int4 cluster = staged[c];
    prefetch_cluster(xq + staged[min_int(c + CLUSTERS_AHEAD, part->staged_count - 1)].x);
    if (c == 0 || cluster.y >> 8 != shift) {
      const Vec by = stage_offset(cell, part, cluster);
      offset = (Quad){by.x, by.y, by.z, 0};
      shift = cluster.y >> 8;
    }
    SIMD_UNROLL for (int k = 0; k < CLUSTER_SIZE; k++) {
      const Quad atom = k == 0 || k < cluster_size(cluster) ? quad_load(xq + cluster.x + k) + offset : (Quad){FAR_AWAY};
      quad_store(stage.xq + CLUSTER_SIZE * c + k, atom);
      stage.tag[CLUSTER_SIZE * c + k] = (uint16_t)cluster_tag(cluster, k);
    }
  }
}

FUNCTION CpuStage cpu_stage_load(float4 *memory, int tile_clusters, int part_clusters, const Part *part,
                                 const Cell *cell, const int4 *staged, const int4 *heads, const float4 *xq) {
  const int room = part_clusters + 8;
  CpuStage stage = {.atoms = stage_in(memory, tile_clusters, room),
                    .nobody = (uint16_t)(CLUSTER_SIZE * part->staged_count)};
  stage.force = (float4 *)stage.atoms.force;
  stage.pruned = (uint16_t *)(stage.force + CLUSTER_SIZE * room);
  for (int own = 0; own < part->own_count; own++) stage.atoms.heads[own] = heads[part->first_head + own];
  stage_clusters(stage.atoms, part, cell, staged + part->first_staged, xq);
  for (int k = 0; k < CLUSTER_SIZE; k++) stage.atoms.xq[stage.nobody + k] = make_float4(0, FAR_AWAY, 0, 0);
  stage.atoms.tag[stage.nobody] = 0;
  return stage;
}

/* `masked` should be a literal. */
FUNCTION int prune_vector(const CpuStage *stage, const float4 *mine, bool masked, float radius, const uint32_t *entries,
                          uint16_t *to) {
  const Ints entry = simd_load_ints(entries);
  const Ints slot = CLUSTER_SIZE * (entry & ((1 << MASK_SHIFT) - 1));
  size_t at[SIMD_WIDTH];
  SIMD_UNROLL for (int lane = 0; lane < SIMD_WIDTH; lane++) at[lane] = (size_t)CLUSTER_SIZE * (uint16_t)entries[lane];
  int kept = 0;
  SIMD_UNROLL for (int k = 0; k < CLUSTER_SIZE; k++) {
    const Columns other = simd_gather_rows(stage->atoms.xq + k, at);
    const Ints mask = masked ? entry >> (MASK_SHIFT + CLUSTER_SIZE * k) & 7 : (Ints){0};
    Ints near = {0};
    SIMD_UNROLL for (int i = 0; i < CLUSTER_SIZE; i++) {
      const Floats x = other.x - mine[i].x;
      const Floats y = other.y - mine[i].y;
      const Floats z = other.z - mine[i].z;
      near |= (x * x + y * y + z * z < radius * radius) & ((mask & 1 << i) == 0);
    }
    kept += simd_store_chosen(to + kept, near, (slot + k) | mask << SLOT_BITS);
  }
  return kept;
}

FUNCTION void cpu_prune_cluster(const CpuStage *stage, int own, float radius, const uint32_t *outer, uint16_t *inner,
                                int4 *part_heads) {
  const int4 head = stage->atoms.heads[own];
  const uint32_t *from = outer + (int64_t)head.x * ENTRY_UNIT;
  for (int entry = 0; entry < head.y; entry += ENTRY_UNIT) __builtin_prefetch(from + entry);
  float4 mine[CLUSTER_SIZE];
  memcpy(mine, stage->atoms.xq + CLUSTER_SIZE * own, sizeof mine);
  const int whole = head.y / SIMD_WIDTH * SIMD_WIDTH;
  uint32_t rest[SIMD_WIDTH];
  const Ints listed = simd_lane_numbers() < head.y - whole;
  simd_store_ints(rest, (listed & simd_load_ints(from + whole)) | (~listed & stage->nobody / CLUSTER_SIZE));
  int kept = 0;
  for (int start = 0; start < head.y; start += SIMD_WIDTH) {
    const uint32_t *entries = start < whole ? from + start : rest;
    kept += head.w & CLUSTER_MASKED ? prune_vector(stage, mine, true, radius, entries, stage->pruned + kept)
                                    : prune_vector(stage, mine, false, radius, entries, stage->pruned + kept);
  }
  for (int lane = 0; lane < SIMD_WIDTH; lane++) stage->pruned[kept + lane] = stage->nobody;
  memcpy(inner_list(inner, head), stage->pruned,
         sizeof(uint16_t) * SIMD_WIDTH * ((kept + SIMD_WIDTH - 1) / SIMD_WIDTH));
  part_heads[own].z = stage->atoms.heads[own].z = kept;
}

#endif
