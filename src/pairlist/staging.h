/* A part's atoms in shared memory. */
#pragma once

#include "pairlist/layout.h"

/* Where the slots of missing atoms lie: beyond most cut-offs, yet with normal powers of the distance. They have no
 * charge and no Lennard-Jones, so it does no harm if one is within reach. */
#define FAR_AWAY 1000.0F

typedef struct Stage {
  SHARED float4 *xq; /* relative to the part's origin */
  SHARED int4 *heads;
  SHARED int *first_atom;
  SHARED uint16_t *tag;
  SHARED int *force; /* three a slot, for the pair kernel */
  int width;         /* see Pruning */
} Stage;

#define STAGE_BYTES_PER_OWN_CLUSTER 16

FUNCTION int stage_bytes_per_cluster(int width) {
  return width * (16 + 12 + 2) + 4;
}

FUNCTION int stage_bytes(const ListShape *shape) {
  return shape->tile_clusters * STAGE_BYTES_PER_OWN_CLUSTER +
         shape->part_clusters * stage_bytes_per_cluster(shape->pruning.width);
}

FUNCTION Stage stage_in(SHARED float4 *memory, int tile_clusters, int part_clusters, int width) {
  Stage stage;
  stage.xq = memory;
  stage.heads = (SHARED int4 *)(stage.xq + width * part_clusters);
  stage.first_atom = (SHARED int *)(stage.heads + tile_clusters);
  stage.tag = (SHARED uint16_t *)(stage.first_atom + part_clusters);
  stage.force = (SHARED int *)(stage.tag + width * part_clusters);
  stage.width = width;
  return stage;
}

FUNCTION GLOBAL uint16_t *inner_list(GLOBAL uint16_t *inner, int4 head) {
  return inner + (int64_t)head.x * (ENTRY_UNIT * CLUSTER_SIZE);
}

/* The rolling prune: after the first, at offset 0, a cluster's turn comes every `prune_interval` steps. */
FUNCTION bool rolling_prune_due(int prune_interval, int offset, int own) {
  return offset > 0 && (uint32_t)(own + offset) % (uint32_t)prune_interval == 0;
}

/* The order in which warps take a part's clusters, the slowest first: those that are due for pruning, and then the
 * others, each backwards, since a tile's last clusters have the longest lists. */
typedef struct ClusterOrder {
  int last, first_due, due_count; /* `first_due` counts back from the last */
} ClusterOrder;

FUNCTION ClusterOrder cluster_order(int prune_interval, int offset, int own_count) {
  const int first_due = (int)((uint32_t)(own_count - 1 + offset) % (uint32_t)prune_interval);
  const ClusterOrder order = {own_count - 1, offset > 0 ? first_due : own_count,
                              offset > 0 ? (own_count - first_due + prune_interval - 1) / prune_interval : 0};
  return order;
}

FUNCTION int cluster_in_turn(ClusterOrder order, int prune_interval, int turn) {
  const int n = turn - order.due_count;
  const int others = max_int(prune_interval - 1, 1); /* between two that are due */
  const int skipped = n < order.first_due ? 0 : (int)((uint32_t)(n - order.first_due) / (uint32_t)others) + 1;
  return order.last - (n < 0 ? order.first_due + turn * prune_interval : n + skipped);
}

/* What takes a staged cluster's atoms to their place in the part. */
FUNCTION Vec stage_offset(const Cell *cell, const Part *part, int4 cluster) {
  return cell_translate(cell, vec_scale(part->origin, -1), cluster_shift(cluster));
}

/* All threads of the block call this, and then pass a barrier. */
FUNCTION void stage_load(Stage stage, const Part *part, const Cell *cell, GLOBAL const int4 *staged,
                         GLOBAL const int4 *heads, GLOBAL const float4 *xq) {
  for (int own = THREAD; own < part->own_count; own += BLOCK_SIZE) stage.heads[own] = heads[part->first_head + own];
  int4 next = make_int4(0, 0, 0, 0);
  if (THREAD < part->staged_count) next = staged[part->first_staged + THREAD];
  NO_UNROLL
  for (int c = THREAD; c < part->staged_count; c += BLOCK_SIZE) {
    const int4 cluster = next;
    if (c + BLOCK_SIZE < part->staged_count) next = staged[part->first_staged + c + BLOCK_SIZE];
    const Vec offset = stage_offset(cell, part, cluster);
    stage.first_atom[c] = cluster.x;
    float4 atoms[CLUSTER_SIZE];
    UNROLL
    for (int k = 0; k < CLUSTER_SIZE; k++) atoms[k] = xq[cluster.x + (k < cluster_size(cluster) ? k : 0)];
    UNROLL
    for (int k = 0; k < CLUSTER_SIZE; k++) {
      if (k >= stage.width) continue;
      float4 atom = vec_with(vec_add(vec_of(atoms[k]), offset), atoms[k].w);
      if (k > 0 && k >= cluster_size(cluster)) atom = make_float4(atom.x + FAR_AWAY, atom.y, atom.z, 0);
      stage.xq[stage.width * c + k] = atom;
      stage.tag[stage.width * c + k] = (uint16_t)cluster_tag(cluster, k);
    }
  }
}
