/* Pruning as a launch of its own, as after a build. Later the pair kernel does it, on the atoms that it has staged
 * anyway. */
#include "pairlist/prune.h"
#include "pairlist/prefetch.h"

KERNEL_BOUNDED(prune_parts, PART_MAX_THREADS, 1, VALUE(ListShape, shape), IN(ListCounts, counts), IN(Part, parts),
               IN(int4, staged), IN(Cell, cells), IN(float4, xq), IN(uint32_t, outer), OUT(int4, heads),
               OUT(uint16_t, inner)) {
  CONSTANTS(int, width);
  DYNAMIC_SHARED(float4, memory);
  const Lanes lanes = LANES();
  if (BLOCK >= counts->wanted.parts) return;
  const Part part = parts[BLOCK];
  const Cell cell = *cells;
  const Stage stage = stage_in(memory, shape.tile_clusters, shape.part_clusters, *width);
  stage_load(stage, &part, &cell, staged, heads, xq);
  if (TARGET_NVIDIA) prefetch_outer_lists(&part, shape.pruning, outer, heads + part.first_head);
  barrier_block();
  prune_part(lanes, stage, &part, shape.pruning, outer, inner, heads + part.first_head);
}

PROGRAM(prune, prune_parts)
