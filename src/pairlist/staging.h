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
