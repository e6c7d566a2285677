/* On a CPU, each part leaves the forces on its staged atoms in memory, and each cluster then collects those of its
 * copies, in a fixed order. Atomic additions would cost more than the pairs. */
#include "space/cpu_stage.h"

#include <stdlib.h>

#include "space/step.h"
#include "space/sums.h"

static int compare_keys(const void *a, const void *b) {
  return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

/* One block. The copies of the cluster with first atom a are at copies[start[a]] up to copies[start[a + 1]]. Where a
 * part lies in memory varies from run to run, so they are taken by their first atoms. */
KERNEL(index_copies, VALUE(int, atom_count), VALUE(ListRoom, room), IN(ListCounts, counts), IN(Part, parts),
       IN(int4, staged), OUT(int64_t, order), OUT(int, start), OUT(int, copies)) {
  int part_count = 0;
  memset(start, 0, sizeof(int) * ((size_t)atom_count + 1));
  for (int p = 0; p < min_int(counts->wanted.parts, room.parts); p++) {
    if (parts[p].staged_count == 0) continue;
    const int4 *clusters = staged + parts[p].first_staged;
    order[part_count++] = (int64_t)clusters[0].x << 32 | p;
    for (int c = 0; c < parts[p].staged_count; c++) start[clusters[c].x]++;
  }
  if (part_count > 0) qsort(order, (size_t)part_count, sizeof *order, compare_keys);
  for (int atom = 0; atom < atom_count; atom++) start[atom + 1] += start[atom];
  for (int p = 0; p < part_count; p++) {
    const Part *part = &parts[order[p] & INT32_MAX];
    for (int at = part->first_staged; at < part->first_staged + part->staged_count; at++)
      copies[--start[staged[at].x]] = at;
  }
}

/* An item for each cluster. */
KERNEL(return_forces, VALUE(Step, when), IN(int4, clusters), IN(int, start), IN(int, copies), IN(float4, staged_force),
       OUT(int64_t, force), OUT(Status, status)) {
  const int4 cluster = clusters[GLOBAL_THREAD];
  Quad sum[CLUSTER_SIZE] = {{0}};
  for (int copy = start[cluster.x]; copy < start[cluster.x + 1]; copy++) {
    const float4 *forces = staged_force + (int64_t)CLUSTER_SIZE * copies[copy];
    prefetch_cluster(staged_force + (int64_t)CLUSTER_SIZE * copies[copy + COPIES_AHEAD]);
    SIMD_UNROLL for (int k = 0; k < CLUSTER_SIZE; k++) sum[k] += quad_load(forces + k);
  }
  for (int k = 0; k < cluster_size(cluster); k++) {
    if (!isfinite(sum[k][0] + sum[k][1] + sum[k][2])) fault_raise(status, FAULT_FORCE, when.offset, cluster.x + k);
    SIMD_UNROLL for (int d = 0; d < 3; d++) force[3 * (int64_t)(cluster.x + k) + d] += force_to_fixed(sum[k][d]);
  }
}

SIMD_PROGRAM(returns, index_copies, return_forces)
