/* A CPU's part of pairlist/sort.kernel.c. In its large bins, comparing all with all takes too long. */
#include "simd/simd.h"

#include "pairlist/layout.h"
#include "system/step.h"

enum { BUCKET_BITS = 9, BUCKETS = 1 << BUCKET_BITS };

typedef int64_t __attribute__((may_alias)) Key;

FUNCTION int bucket_of(int64_t key) {
  return (int)(key >> (32 + 3 * CURVE_BITS - BUCKET_BITS));
}

/* One block. Completes wrap_clusters. */
KERNEL(count_arrivals, VALUE(int, cluster_count), IN(Status, status), OUT(int4, places), OUT(int2, bins)) {
  if (status->stale) return;
  for (int c = 0; c < cluster_count; c++) places[c].y = bins[places[c].x].y++;
}

/* A block for each bin's slot. It sorts into buckets, and then by insertion, in the memory of its result. */
KERNEL(sort_bins, IN(Status, status), IN(int64_t, keys), IN(int2, bins), IN(int4, clusters), IN(float4, spheres),
       OUT(int4, sorted), OUT(float4, sorted_spheres)) {
  const int first = bins[BLOCK].x, count = bins[BLOCK].y;
  if (count == 0 || status->stale) return;
  int next[BUCKETS + 1] = {0};
  for (int n = 0; n < count; n++) next[bucket_of(keys[first + n]) + 1]++;
  for (int bucket = 1; bucket < BUCKETS; bucket++) next[bucket] += next[bucket - 1];
  Key *order = (void *)(sorted + first);
  for (int n = 0; n < count; n++) order[next[bucket_of(keys[first + n])]++] = keys[first + n];
  for (int n = 1; n < count; n++) {
    const int64_t key = order[n];
    int at = n;
    for (; at > 0 && order[at - 1] > key; at--) order[at] = order[at - 1];
    order[at] = key;
  }
  for (int n = count - 1; n >= 0; n--) { /* a cluster covers only keys that are done with */
    const int4 cluster = clusters[order[n] & INT32_MAX];
    sorted_spheres[first + n] = spheres[cluster.x];
    memcpy(sorted + first + n, &cluster, sizeof cluster);
  }
}

SIMD_PROGRAM(sort, count_arrivals, sort_bins)
