/* Pruning as a launch of its own: all clusters after a build, or those whose turn it is. The pair kernel can do the
 * latter itself, on the atoms that it has staged anyway. */
#include "pairlist/prune.h"

KERNEL_BOUNDED(prune_parts, PART_MAX_THREADS, 1, VALUE(ListShape, shape), VALUE(int, offset), IN(ListCounts, counts),
               IN(Part, parts), IN(int4, staged), IN(Cell, cells), IN(float4, xq), IN(uint32_t, outer),
               OUT(int4, heads), OUT(uint16_t, inner)) {
  CONSTANTS(int, width);
  DYNAMIC_SHARED(float4, memory);
  const Lanes lanes = LANES();
  if (BLOCK >= counts->wanted.parts) return;
  const Part part = parts[BLOCK];
  const Cell cell = *cells;
  const Stage stage = stage_in(memory, shape.tile_clusters, shape.part_clusters, *width);
  stage_load(stage, &part, &cell, staged, heads, xq);
  barrier_block();
  for (int own = WARP; own < part.own_count; own += BLOCK_SIZE / LANE_COUNT) {
    if (offset == 0 || rolling_prune_due(shape.pruning.interval, offset, own)) {
      prune_cluster(lanes, stage, own, shape.pruning, outer, inner, heads + part.first_head);
    }
  }
}

PROGRAM(prune, prune_parts)
