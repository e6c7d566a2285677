/* space/prune.kernel.c for the CPU. */
#include "space/cpu_stage.h"

KERNEL(prune_parts, VALUE(ListShape, shape), VALUE(int, offset), IN(ListCounts, counts), IN(Part, parts),
       IN(int4, staged), IN(Cell, cell), IN(float4, xq), IN(uint32_t, outer), OUT(int4, heads), OUT(uint16_t, inner)) {
  DYNAMIC_SHARED(float4, memory);
  if (BLOCK >= counts->wanted.parts) return;
  const Part part = parts[BLOCK];
  const CpuStage stage =
      cpu_stage_load(memory, shape.tile_clusters, shape.part_clusters, &part, cell, staged, heads, xq);
  for (int own = 0; own < part.own_count; own++) {
    if (offset == 0 || rolling_prune_due(shape.prune_interval, offset, own))
      cpu_prune_cluster(&stage, own, shape.inner_radius, outer, inner, heads + part.first_head);
  }
}

SIMD_PROGRAM(prune, prune_parts)
