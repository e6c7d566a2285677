/* pairlist/prune.kernel.c for the CPU. */
#include "pairlist/cpu_prune.h"

KERNEL(prune_parts, VALUE(ListShape, shape), IN(ListCounts, counts), IN(int, order), IN(Part, parts), IN(int4, staged),
       IN(int, numbers), IN(ClusterAtoms, atoms), IN(Cell, cell), IN(float4, xq), OUT(int4, heads),
       OUT(uint16_t, inner)) {
  DYNAMIC_SHARED(float4, memory);
  if (BLOCK >= counts->wanted.parts) return;
  const Part part = parts[order[BLOCK]];
  if (part.staged_count == 0) return;
  const StageSource from = {staged, numbers, atoms, xq};
  cpu_prune(cpu_stage_load(memory, shape.part_clusters, &part, cell, from, heads, false), staged + part.first_staged,
            part.own_count, shape.pruning, inner);
}

SIMD_PROGRAM(prune, prune_parts)
