/* On a CPU, each part leaves the forces on its staged clusters in memory. Each thread then adds up these copies for a
 * range of clusters, in a fixed order, and at last returns the sums to a range of atoms. Atomic additions would cost
 * more than the pairs. A thread that is alone takes the parts in that order and adds their forces up as it goes, which
 * gives the same bits with far less traffic to memory.
 *
 * Clusters are numbered in the order of their bins, and parts are taken in much the same. So most of what a thread
 * reads is its own work, and no two threads write to one line of cache. */
#include "pairlist/cpu_stage.h"

#include <stdlib.h>

#include "base/integers.h"
#include "pairlist/groups.h"
#include "system/step.h"
#include "system/vector_sums.h"

FUNCTION int count_clusters(const int4 *sorted, int end) {
  int count = 0;
  for (int c = 0; c < end; c++) count += cluster_size(sorted[c]) > 0;
  return count;
}

/* Each of any number of blocks takes a range of `sorted`, and then of `local_sorted`, which a non-local list has too.
 * Atom k of the cluster with number n gets row 3 n + k. Block b leaves the range of its numbers in `shares[b]`. */
KERNEL(number_clusters, VALUE(int, count), IN(int4, sorted), VALUE(int, local_count), IN(int4, local_sorted),
       IN(Membership, members), OUT(ClusterAtoms, atoms), OUT(int, rows), OUT(Share, shares)) {
  const int first = share_start(count + local_count, GRID_SIZE, BLOCK);
  const int end = share_start(count + local_count, GRID_SIZE, BLOCK + 1);
  int number = count_clusters(sorted, min_int(first, count)) + count_clusters(local_sorted, first - count);
  shares[BLOCK].first_cluster = number;
  for (int c = first; c < end; c++) {
    const int4 cluster = c < count ? sorted[c] : local_sorted[c - count];
    if (cluster_size(cluster) == 0) continue;
    for (int k = 0; k < CLUSTER_SIZE; k++) {
      atoms[number].at[k] = k < cluster_size(cluster) ? cluster_atom(cluster, k, members) : NO_ATOM;
      if (k < cluster_size(cluster)) rows[atoms[number].at[k]] = CLUSTER_SIZE * number + k;
    }
    number++;
  }
  shares[BLOCK].end_cluster = number;
}

typedef struct PartKey {
  int64_t layer, row, first_atom, part;
} PartKey;
_Static_assert(sizeof(PartKey) == PART_KEY_BYTES, "the host makes the room");

static int compare_keys(const void *first, const void *second) {
  const PartKey *a = first, *b = second;
  const int64_t ahead = a->layer != b->layer             ? a->layer - b->layer
                        : a->row != b->row               ? a->row - b->row
                        : a->first_atom != b->first_atom ? a->first_atom - b->first_atom
                                                         : a->part - b->part;
  return (ahead > 0) - (ahead < 0);
}

FUNCTION int listed_parts(ListRoom room, const ListCounts *counts) {
  return max_int(min_int(counts->wanted.parts, room.parts), 0);
}

/* One block. Where a part lies in memory varies from run to run, so they are put in the order of their bins' layers and
 * rows, and then of their first atoms. */
KERNEL(order_parts, VALUE(ListShape, shape), VALUE(ListRoom, room), IN(Cell, cell), IN(ListCounts, counts),
       IN(Part, parts), IN(int4, staged), OUT(int, order)) {
  DYNAMIC_SHARED(PartKey, keys);
  const int count = listed_parts(room, counts);
  for (int p = 0; p < count; p++) {
    keys[p] = (PartKey){.layer = (int64_t)(saturate(parts[p].origin.z / cell->c.z) * (float)shape.bins_z),
                        .row = (int64_t)(saturate(parts[p].origin.y / cell->b.y) * (float)shape.bins_y),
                        .first_atom = parts[p].staged_count ? staged[parts[p].first_staged].x : 0,
                        .part = p};
  }
  qsort(keys, (size_t)count, sizeof *keys, compare_keys);
  for (int p = 0; p < count; p++) order[p] = (int)keys[p].part;
}

/* Launched as number_clusters is. Lists the copies of each share's clusters, in the order of the parts. */
KERNEL(index_copies, VALUE(ListRoom, room), IN(ListCounts, counts), IN(Part, parts), IN(int, numbers), IN(int, order),
       OUT(Share, shares), OUT(int, copies)) {
  const int low = shares[BLOCK].first_cluster, high = shares[BLOCK].end_cluster;
  const int part_count = listed_parts(room, counts);
  int at = 0;
  for (const Part *part = parts; part < parts + part_count; part++) {
    for (int c = 0; c < part->staged_count; c++) at += numbers[part->first_staged + c] < low;
  }
  shares[BLOCK].first_copy = at;
  for (int p = 0; p < part_count; p++) {
    const Part part = parts[order[p]];
    for (int c = 0; c < part.staged_count; c += SIMD_WIDTH) {
      const Ints own = simd_load_ints(numbers + part.first_staged + c);
      const Ints is_mine = (own >= low) & (own < high) & (simd_lane_numbers() < part.staged_count - c);
      for (unsigned lanes = simd_sign_bits(is_mine); lanes; lanes &= lanes - 1)
        copies[at++] = part.first_staged + c + lowest_bit(lanes);
    }
  }
  shares[BLOCK].end_copy = at;
}

enum { COPIES_AHEAD = 64, PLACES_AHEAD = RETURN_PADDING / 2 };

/* A block for each share. `totals` is a copy of `sums` for the other threads. */
KERNEL(add_copies, IN(Share, shares), IN(int, copies), IN(int, numbers), IN(float4, staged_force), OUT(float4, sums),
       OUT(float4, totals)) {
  const Share share = shares[BLOCK];
  const int64_t first = CLUSTER_SIZE * (int64_t)share.first_cluster,
                rows = CLUSTER_SIZE * (int64_t)share.end_cluster - first;
  memset(sums + first, 0, sizeof *sums * rows);
  for (int at = share.first_copy; at < share.end_copy; at++) {
    const float4 *soon = staged_force + (int64_t)CLUSTER_SIZE * copies[min_int(at + COPIES_AHEAD, share.end_copy - 1)];
    __builtin_prefetch(soon + CLUSTER_SIZE - 1, 0, 0);
    add_cluster_rows(sums, numbers[copies[at]], staged_force + (int64_t)CLUSTER_SIZE * copies[at]);
  }
  simd_publish(totals + first, sums + first, rows);
  simd_end_publishing();
}

FUNCTION void return_force(Quad sum, int place, Step when, int64_t *force, float scale, Status *status) {
  if (!isfinite(sum[0] + sum[1] + sum[2])) fault_raise(status, FAULT_FORCE, when.offset, place);
  SIMD_UNROLL for (int d = 0; d < 3; d++) force[3 * (int64_t)place + d] += force_to_fixed(sum[d], scale);
}

/* Returns false, and does nothing, if a force is not modest. */
FUNCTION bool return_run(const float4 *restrict sums, const int *rows, int64_t *restrict force, float scale) {
  float packed[3 * RETURN_PLACES + 1];
  for (int n = 0; n < RETURN_PLACES; n++) {
    __builtin_prefetch(sums + rows[n + PLACES_AHEAD]);
    if (n % 2 == 0) __builtin_prefetch(force + 3 * n, 1);
    quad_store(packed + 3 * n, quad_load(sums + rows[n]));
  }
  if (!forces_are_modest(packed, 3 * RETURN_PLACES, scale)) return false;
  for (int n = 0; n < 3 * RETURN_PLACES; n++) force[n] += modest_force_to_fixed(packed[n], scale);
  return true;
}

/* A block for each RETURN_PLACES places. */
KERNEL(return_sums, VALUE(Step, when), VALUE(int, count), IN(int, rows), IN(float4, sums), OUT(int64_t, force),
       VALUE(float, force_scale), OUT(Status, status)) {
  const int first = RETURN_PLACES * BLOCK, left = count - first;
  if (left >= RETURN_PLACES && return_run(sums, rows + first, force + 3 * (int64_t)first, force_scale)) return;
  for (int place = first; place < first + min_int(left, RETURN_PLACES); place++)
    return_force(quad_load(sums + rows[place]), place, when, force, force_scale, status);
}

SIMD_PROGRAM(returns, number_clusters, order_parts, index_copies, add_copies, return_sums)
