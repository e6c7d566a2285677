/* At a list build: which tiles each region has, and which atoms it needs for them. A stale build does nothing. */
#include "domain/cards/layout.h"
#include "pairlist/bin_table.h"
#include "pairlist/buffers/entries.h"
#include "system/step.h"

#define STRIPS 512 /* along each axis; borders lie between them */
#define UNSTAGED (-1)

/* A layer of bins is cut into strips along another axis, so that a border can pass through it. */
FUNCTION int strip_of(ListShape shape, Bin bin, int axis) {
  if (axis == 0) return (bin.x * STRIPS + bin.z * STRIPS / shape.bins_z) / shape.bins_x;
  if (axis == 1) return (bin.y * STRIPS + bin.x * STRIPS / shape.bins_x) / shape.bins_y;
  return (bin.z * STRIPS + bin.y * STRIPS / shape.bins_y) / shape.bins_z;
}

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

/* On the first card, for another region's list: a thread for each cluster or bin. */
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

/* The rest run on a region's own card. `spheres` and `place_of` go by a cluster's first atom. */
KERNEL(take_sorting, VALUE(int, cluster_count), IN(Status, status), IN(int4, sorted), IN(float4, sorted_spheres),
       OUT(float4, spheres), OUT(int, place_of), OUT(Census, census)) {
  const int c = GLOBAL_THREAD;
  if (c >= cluster_count || status->stale) return;
  const Census none = {0, 0, 0};
  if (c == 0) *census = none;
  spheres[sorted[c].x] = sorted_spheres[c];
  place_of[sorted[c].x] = UNSTAGED;
}

/* A block for each part. */
KERNEL(mark_staged, IN(Status, status), IN(ListCounts, counts), IN(Part, parts), IN(int4, staged), OUT(int, place_of)) {
  if (BLOCK >= counts->wanted.parts || status->stale) return;
  const Part part = parts[BLOCK];
  for (int c = THREAD; c < part.staged_count; c += BLOCK_SIZE) place_of[staged[part.first_staged + c].x] = 0;
}

/* In about the sorted order, so that a part stages a few runs of places. No bit depends on the exact one. */
KERNEL(give_places, VALUE(int, cluster_count), IN(Status, status), IN(int4, sorted), OUT(int, place_of),
       OUT(int, atom_at), OUT(Census, census)) {
  SHARED_ARRAY(int, block, 2); /* its atoms, and its first place */
  const int4 cluster = sorted[min_int(GLOBAL_THREAD, cluster_count - 1)];
  const bool is_staged = GLOBAL_THREAD < cluster_count && !status->stale && place_of[cluster.x] != UNSTAGED;
  if (THREAD == 0) block[0] = 0;
  barrier_block();
  const int within = is_staged ? shared_add_int(block, cluster_size(cluster)) : 0;
  barrier_block();
  if (THREAD == 0) block[1] = atomic_add_int(&census->places, block[0]);
  barrier_block();
  if (is_staged) place_of[cluster.x] = block[1] + within;
  for (int k = 0; is_staged && k < cluster_size(cluster); k++) atom_at[block[1] + within + k] = cluster.x + k;
}

/* A block for each part. The search has done with the atoms' numbers, and what follows needs only where they are. */
KERNEL(stage_by_place, IN(Status, status), IN(ListCounts, counts), IN(Part, parts), IN(int, place_of),
       OUT(int4, staged)) {
  if (BLOCK >= counts->wanted.parts || status->stale) return;
  const Part part = parts[BLOCK];
  for (int c = part.first_staged + THREAD; c < part.first_staged + part.staged_count; c += BLOCK_SIZE)
    staged[c].x = place_of[staged[c].x];
}

/* A few blocks, after the first prune. */
KERNEL(sum_entries, VALUE(int, room), IN(ListCounts, counts), IN(int4, heads), OUT(Census, census)) {
  atomic_add_long(&census->entries, count_entries(GLOBAL_THREAD, GRID_SIZE * BLOCK_SIZE, room, counts, heads));
}

PROGRAM(tiling, choose_tiles, send_sorting, send_tiles, take_sorting, mark_staged, give_places, stage_by_place,
        sum_entries)
