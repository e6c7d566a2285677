/* At a list build, on a region's own card: its pieces, and the atoms that they need. A stale build does nothing.
 * `spheres`, `staged_by` and `place_of` go by a cluster's first atom. */
#include "base/prefix_sums.h"
#include "domain/cards/layout.h"
#include "domain/cards/strips.h"
#include "pairlist/buffers/entries.h"
#include "system/step.h"

KERNEL(take_sorting, VALUE(int, cluster_count), IN(Status, status), IN(int4, sorted), IN(float4, sorted_spheres),
       OUT(float4, spheres), OUT(int, staged_by), OUT(RegionTotals, totals)) {
  const int c = GLOBAL_THREAD;
  if (c >= cluster_count || status->stale) return;
  const RegionTotals none = {0, {0}};
  if (c == 0) *totals = none;
  spheres[sorted[c].x] = sorted_spheres[c];
  staged_by[sorted[c].x] = 0;
}

FUNCTION int bin_along(float fraction, int bins) {
  return min_int((int)(saturate(fraction) * (float)bins), bins - 1);
}

FUNCTION int strip_of_part(ListShape shape, Vec heights, Vec origin) {
  const Bin bin = {0, bin_along(origin.y / heights.y, shape.bins_y), bin_along(origin.z / heights.z, shape.bins_z)};
  return strip_of(shape, bin, 2);
}

FUNCTION int parts_before(int piece, int count) {
  return (int)((int64_t)count * piece_start(piece) / PIECE_PARTS);
}

/* One block. A piece gets exactly its share of the parts, so the host can size its launches, and gets them in about
 * their order. No bit depends on which those are. */
KERNEL(cut_pieces, VALUE(ListShape, shape), VALUE(int, room), IN(Status, status), IN(Cell, cell),
       IN(ListCounts, counts), IN(Part, parts), OUT(int, piece_of), OUT(Part, parts_0), OUT(Part, parts_1),
       OUT(Part, parts_2), OUT(ListCounts, counts_0), OUT(ListCounts, counts_1), OUT(ListCounts, counts_2)) {
  SHARED_ARRAY(int, next_rank, STRIPS);
  SHARED_ARRAY(int, filled, PIECES);
  const int count = status->stale ? 0 : min_int(counts->wanted.parts, room);
  const Vec heights = vec(cell->a.x, cell->b.y, cell->c.z);
  for (int strip = THREAD; strip < STRIPS; strip += BLOCK_SIZE) next_rank[strip] = 0;
  for (int piece = THREAD; piece < PIECES; piece += BLOCK_SIZE) filled[piece] = 0;
  barrier_block();
  for (int p = THREAD; p < count; p += BLOCK_SIZE)
    shared_add_int(next_rank + strip_of_part(shape, heights, parts[p].origin), 1);
  barrier_block();
  counts_to_starts(next_rank, STRIPS, THREAD);
  barrier_block();
  for (int p = THREAD; p < count; p += BLOCK_SIZE) {
    const int rank = shared_add_int(next_rank + strip_of_part(shape, heights, parts[p].origin), 1);
    const int piece = (rank >= parts_before(1, count)) + (rank >= parts_before(2, count));
    piece_of[p] = piece;
    (piece == 0 ? parts_0 : piece == 1 ? parts_1 : parts_2)[shared_add_int(filled + piece, 1)] = parts[p];
  }
  for (int piece = THREAD; piece < PIECES && !status->stale; piece += BLOCK_SIZE) {
    GLOBAL ListCounts *own = piece == 0 ? counts_0 : piece == 1 ? counts_1 : counts_2;
    own->wanted.parts = parts_before(piece + 1, count) - parts_before(piece, count);
  }
}

/* A block for each part. `staged_by` gets a bit for each piece. */
KERNEL(mark_staged, IN(Status, status), IN(ListCounts, counts), IN(Part, parts), IN(int, piece_of), IN(int4, staged),
       OUT(int, staged_by)) {
  if (BLOCK >= counts->wanted.parts || status->stale) return;
  const Part part = parts[BLOCK];
  for (int c = THREAD; c < part.staged_count; c += BLOCK_SIZE)
    atomic_or_int(staged_by + staged[part.first_staged + c].x, 1 << piece_of[BLOCK]);
}

FUNCTION int group_of(int staged_by) {
  const int first = lowest_bit((uint32_t)staged_by);
  const int last = staged_by & 4 ? 2 : staged_by >> 1;
  return last - first == 2 ? GROUP_0_TO_2 : GROUP_0 + first + last;
}

/* Places within each group, in about the sorted order, so that a part stages a few runs of them. No bit depends on the
 * exact one. */
KERNEL(count_places, VALUE(int, cluster_count), IN(Status, status), IN(int4, sorted), IN(int, staged_by),
       OUT(int, place_of), OUT(RegionTotals, totals)) {
  SHARED_ARRAY(int, in_block, GROUPS); /* its atoms, and then its first place */
  const int4 cluster = sorted[min_int(GLOBAL_THREAD, cluster_count - 1)];
  const bool is_staged = GLOBAL_THREAD < cluster_count && !status->stale && staged_by[cluster.x] != 0;
  const int group = is_staged ? group_of(staged_by[cluster.x]) : 0;
  for (int g = THREAD; g < GROUPS; g += BLOCK_SIZE) in_block[g] = 0;
  barrier_block();
  const int within = is_staged ? shared_add_int(in_block + group, cluster_size(cluster)) : 0;
  barrier_block();
  for (int g = THREAD; g < GROUPS; g += BLOCK_SIZE) {
    if (in_block[g] > 0) in_block[g] = atomic_add_int(totals->places + g, in_block[g]);
  }
  barrier_block();
  if (is_staged) place_of[cluster.x] = in_block[group] + within;
}

KERNEL(give_places, VALUE(int, cluster_count), IN(Status, status), IN(int4, sorted), IN(int, staged_by),
       IN(RegionTotals, totals), OUT(int, place_of), OUT(int, atom_at)) {
  if (GLOBAL_THREAD >= cluster_count || status->stale) return;
  const int4 cluster = sorted[GLOBAL_THREAD];
  if (staged_by[cluster.x] == 0) return;
  const int place = place_of[cluster.x] + group_start(totals, group_of(staged_by[cluster.x]));
  place_of[cluster.x] = place;
  for (int k = 0; k < cluster_size(cluster); k++) atom_at[place + k] = cluster.x + k;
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
KERNEL(sum_entries, VALUE(int, room), IN(ListCounts, counts), IN(int4, heads), OUT(RegionTotals, totals)) {
  atomic_add_long(&totals->entries, count_entries(GLOBAL_THREAD, GRID_SIZE * BLOCK_SIZE, room, counts, heads));
}

PROGRAM(places, take_sorting, cut_pieces, mark_staged, count_places, give_places, stage_by_place, sum_entries)
