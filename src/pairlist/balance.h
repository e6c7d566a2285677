/* Where each tile has a multiprocessor to itself, the step waits for the slowest. A solute's tiles can take twice as
 * long as water's, so the multiprocessors that are left over go to the heaviest bins, which then make two tiles. */
#pragma once

#include "pairlist/layout.h"

/* About as its time in the pair kernel. */
FUNCTION int cluster_weight(int4 cluster) {
  return cluster.y & CLUSTER_MASKED && cluster_size(cluster) > 1 ? 3 : 2;
}

/* `weights` has the sum for each of `count` bins, which may make `most_tiles` in all. */
FUNCTION bool bin_is_halved(GLOBAL const int *weights, int count, int most_tiles, int bin) {
  const int own = weights[bin];
  int occupied = 0;
  int heavier = 0;
  int total = 0;
  for (int other = 0; other < count; other++) {
    occupied += weights[other] > 0;
    heavier += weights[other] > own || (weights[other] == own && other < bin);
    total += weights[other];
  }
  return occupied + heavier < most_tiles && 8 * (int64_t)own * occupied > 9 * (int64_t)total;
}

/* Of a halved bin's clusters, those in its first tile. They lie lower, and have fewer partners in the upper half-space.
 */
FUNCTION int first_half(int count) {
  return (3 * count + 2) / 5;
}
