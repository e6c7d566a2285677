/* At a list build, on the first card: which tiles each region has. A stale build does nothing. */
#include "domain/cards/layout.h"
#include "domain/cards/strips.h"
#include "system/step.h"

/* `borders` has the first strip along each axis, and then the ends. */
FUNCTION bool lies_within(ListShape shape, Bin bin, SHARED const int *borders, int lowest_axis) {
  bool within = true;
  for (int axis = lowest_axis; axis < 3; axis++) {
    const int strip = strip_of(shape, bin, axis);
    within &= strip >= borders[axis] && strip < borders[3 + axis];
  }
  return within;
}

/* Staging goes with the density, and the pairs with its square. Never 0. */
FUNCTION int tile_work(int clusters) {
  return clusters + clusters * clusters / 32;
}

/* A strip belongs to the region that has the middle of its work. */
FUNCTION void place_borders(SHARED const int *work, int low, int high, SHARED int *first, SHARED int *end) {
  int64_t total = 0;
  for (int strip = 0; strip < STRIPS; strip++) total += work[strip];
  int64_t before = 0;
  int below = 0;
  int up_to = 0;
  for (int strip = 0; strip < STRIPS; before += work[strip++]) {
    const int64_t middle = (2 * before + work[strip]) * (EXTENT_PARTS / 2);
    below += middle < low * total;
    up_to += middle < high * total;
  }
  *first = below;
  *end = up_to;
}

/* A block for each region, which has `most_tiles` in `chosen`. The work is counted in integers, so all blocks find the
 * same borders. */
KERNEL(choose_tiles, VALUE(ListShape, shape), VALUE(int, most_tiles), IN(Extent, extents), IN(ListCounts, counts),
       IN(int4, tiles), IN(int64_t, bin_names), IN(Status, status), OUT(int4, chosen), OUT(int, chosen_counts)) {
  SHARED_ARRAY(int, work, STRIPS);
  SHARED_ARRAY(int, borders, 6);
  SHARED_ARRAY(int, found, 1);
  const int count = status->stale ? 0 : counts->tiles;
  if (THREAD == 0) found[0] = 0;
  NO_UNROLL for (int axis = 2; axis >= 0; axis--) {
    for (int strip = THREAD; strip < STRIPS; strip += BLOCK_SIZE) work[strip] = 0;
    barrier_block();
    for (int t = THREAD; t < count; t += BLOCK_SIZE) {
      const Bin bin = bin_in_slot(shape, bin_names, tiles[t].x);
      if (lies_within(shape, bin, borders, axis + 1))
        shared_add_int(work + strip_of(shape, bin, axis), tile_work(tiles[t].z));
    }
    barrier_block();
    if (THREAD == 0)
      place_borders(work, extents[BLOCK].low[axis], extents[BLOCK].high[axis], borders + axis, borders + 3 + axis);
    barrier_block();
  }
  for (int t = THREAD; t < count; t += BLOCK_SIZE) {
    if (lies_within(shape, bin_in_slot(shape, bin_names, tiles[t].x), borders, 0))
      chosen[(int64_t)BLOCK * most_tiles + shared_add_int(found, 1)] = tiles[t];
  }
  barrier_block();
  if (THREAD == 0) chosen_counts[BLOCK] = found[0];
}

/* For another region's list: a thread for each cluster or bin. */
KERNEL(send_sorting, VALUE(ListShape, shape), VALUE(int, cluster_count), IN(Status, status), IN(Cell, cell),
       IN(ListCounts, counts), IN(int2, bins), IN(int64_t, bin_names), IN(int4, sorted), IN(float4, spheres),
       OUT(Status, their_status), OUT(Cell, their_cell), OUT(ListCounts, their_counts), OUT(int2, their_bins),
       OUT(int64_t, their_bin_names), OUT(int4, their_sorted), OUT(float4, their_spheres)) {
  const int n = GLOBAL_THREAD;
  if (n == 0) *their_status = *status;
  if (status->stale) return;
  if (n == 0) {
    const ListRoom none = {0, 0, 0, 0};
    *their_cell = *cell;
    *their_counts = *counts;
    their_counts->wanted = none;
  }
  if (n < bin_slot_count(shape)) their_bins[n] = bins[n];
  if (n < bin_name_count(shape)) their_bin_names[n] = bin_names[n];
  if (n >= cluster_count) return;
  their_sorted[n] = sorted[n];
  their_spheres[n] = spheres[n];
}

KERNEL(send_tiles, VALUE(int, region), VALUE(int, most_tiles), IN(Status, status), IN(int4, chosen),
       IN(int, chosen_counts), OUT(int4, their_tiles), OUT(ListCounts, their_counts)) {
  const int t = GLOBAL_THREAD;
  if (status->stale) return;
  if (t == 0) their_counts->tiles = chosen_counts[region];
  if (t < chosen_counts[region]) their_tiles[t] = chosen[(int64_t)region * most_tiles + t];
}

PROGRAM(tiling, choose_tiles, send_sorting, send_tiles)
