/* On a CPU, each part leaves the forces on its staged atoms in memory, and each cluster then collects those of its
 * copies, in a fixed order. Atomic additions would cost more than the pairs. */
#include "space/cpu_stage.h"

#include <stdlib.h>

#include "space/step.h"
#include "space/sums.h"

static int compare_keys(const void *a, const void *b) {
  return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

/* Lists the clusters whose first atoms are in [low, high), and adds those below to `below`. It has no branch to miss.
 */
FUNCTION int choose_between(const int4 *clusters, int count, int low, int high, uint16_t *chosen, int *below) {
  int found = 0;
  for (int c = 0; c < count; c++) {
    chosen[found] = (uint16_t)c;
    found += (uint32_t)(clusters[c].x - low) < (uint32_t)(high - low);
    *below += clusters[c].x < low;
  }
  return found;
}

/* Each of any number of blocks takes a range of atoms. The copies of the cluster with first atom a are at
 * copies[ranges[a].x] up to copies[ranges[a].y]. Where a part lies in memory varies from run to run, so they are taken
 * by their first atoms. */
KERNEL(index_copies, VALUE(int, atom_count), VALUE(ListRoom, room), IN(ListCounts, counts), IN(Part, parts),
       IN(int4, staged), OUT(int2, ranges), OUT(int, copies)) {
  DYNAMIC_SHARED(int64_t, order);
  const int low = (int)((int64_t)atom_count * BLOCK / GRID_SIZE);
  const int high = (int)((int64_t)atom_count * (BLOCK + 1) / GRID_SIZE);
  int part_count = 0, place = 0;
  memset(ranges + low, 0, sizeof *ranges * (high - low));
  for (int p = 0; p < min_int(counts->wanted.parts, room.parts); p++) {
    if (parts[p].staged_count == 0) continue;
    const int4 *clusters = staged + parts[p].first_staged;
    order[part_count++] = (int64_t)clusters[0].x << 32 | p;
    uint16_t mine[PART_MAX_CLUSTERS];
    const int count = choose_between(clusters, parts[p].staged_count, low, high, mine, &place);
    /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.ArraySubscript): it wrote that many */
    for (int m = 0; m < count; m++) ranges[clusters[mine[m]].x].y++;
  }
  qsort(order, (size_t)part_count, sizeof *order, compare_keys);
  for (int atom = low; atom < high; atom++) {
    const int count = ranges[atom].y;
    ranges[atom] = make_int2(place, place);
    place += count;
  }
  for (int p = 0; p < part_count; p++) {
    const Part *part = &parts[order[p] & INT32_MAX];
    const int4 *clusters = staged + part->first_staged;
    uint16_t mine[PART_MAX_CLUSTERS];
    const int count = choose_between(clusters, part->staged_count, low, high, mine, &(int){0});
    for (int m = 0; m < count; m++) copies[ranges[clusters[mine[m]].x].y++] = part->first_staged + mine[m];
  }
}

/* An item for each cluster, in the order of the bins: there the copies of one follow those of the last. */
KERNEL(return_forces, VALUE(Step, when), VALUE(int, count), IN(int4, sorted), IN(int2, ranges), IN(int, copies),
       IN(float4, staged_force), OUT(int64_t, force), OUT(Status, status)) {
  const int4 cluster = sorted[GLOBAL_THREAD];
  const int soon = sorted[min_int(GLOBAL_THREAD + CLUSTERS_AHEAD / 2, count - 1)].x;
  __builtin_prefetch(ranges + sorted[min_int(GLOBAL_THREAD + CLUSTERS_AHEAD, count - 1)].x);
  __builtin_prefetch(copies + ranges[soon].x);
  __builtin_prefetch(force + 3 * (int64_t)soon, 1);
  __builtin_prefetch(force + 3 * (int64_t)soon + 3 * CLUSTER_SIZE - 1, 1);
  if (ranges[cluster.x].x == ranges[cluster.x].y) return;
  Quad sum[CLUSTER_SIZE] = {{0}};
  for (int copy = ranges[cluster.x].x; copy < ranges[cluster.x].y; copy++) {
    const float4 *forces = staged_force + (int64_t)CLUSTER_SIZE * copies[copy];
    __builtin_prefetch(forces + 8 * CLUSTER_SIZE);
    SIMD_UNROLL for (int k = 0; k < CLUSTER_SIZE; k++) sum[k] += quad_load(forces + k);
  }
  for (int k = 0; k < cluster_size(cluster); k++) {
    if (!isfinite(sum[k][0] + sum[k][1] + sum[k][2])) fault_raise(status, FAULT_FORCE, when.offset, cluster.x + k);
    SIMD_UNROLL for (int d = 0; d < 3; d++) force[3 * (int64_t)(cluster.x + k) + d] += force_to_fixed(sum[k][d]);
  }
}

SIMD_PROGRAM(returns, index_copies, return_forces)
