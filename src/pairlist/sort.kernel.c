/* Moves the clusters into the box and sorts them by bin, then along a Z-curve, then by index. Where a bin lies in
 * memory varies from run to run; the order inside it does not. */
#include "pairlist/balance.h"
#include "pairlist/bin_table.h"
#include "pairlist/wrap.h"
#include "system/step.h"

FUNCTION int spread_bits(int value) {
  int spread = 0;
  UNROLL
  for (int bit = 0; bit < CURVE_BITS; bit++) spread |= (value >> bit & 1) << (3 * bit);
  return spread;
}

/* A bin's index, with the place inside it in the low CURVE_BITS. */
FUNCTION int fine_bin(float fraction, int bins) {
  const int count = bins << CURVE_BITS;
  return min_int((int)(saturate(fraction) * (float)count), count - 1);
}

FUNCTION bool box_fits(const Cell *cell, float cutoff) {
  const float least = 4 * cutoff * cutoff;
  return vec_square(cell->a) >= least && vec_square(cell->b) >= least &&
         (vec_square(cell->c) >= least || cell_is_slab(cell));
}

/* A stale build does nothing, so the counts of the one that failed stay. */
KERNEL(clear_bins, VALUE(ListShape, shape), VALUE(int, slot_count), IN(Status, status), OUT(int2, bins),
       OUT(int64_t, bin_names), OUT(int, weights), OUT(ListCounts, counts)) {
  if (GLOBAL_THREAD >= slot_count || status->stale) return;
  const ListCounts none = {{0, 0, 0, 0}, 0, 0, 0, 0};
  if (GLOBAL_THREAD == 0) *counts = none;
  bins[GLOBAL_THREAD] = make_int2(0, 0);
  if (shape.most_tiles > 0) weights[GLOBAL_THREAD] = 0;
  if (shape.table_bits > 0) bin_names[GLOBAL_THREAD] = 0;
}

/* Leaves each cluster's bounding sphere, and its place: its bin's slot, order of arrival there, and position on the
 * curve. With `counts_later`, the arrivals are left to count_arrivals. */
KERNEL(wrap_clusters, VALUE(ListShape, shape), VALUE(int, cluster_count), VALUE(int, moves), VALUE(int, counts_later),
       IN(int4, clusters), IN(Cell, cells), OUT(float4, xq), OUT(float4, spheres), OUT(int4, places), OUT(int2, bins),
       OUT(int64_t, bin_names), OUT(int, weights), OUT(ListCounts, counts), OUT(Status, status)) {
  const int c = GLOBAL_THREAD;
  if (c >= cluster_count || status->stale) return;
  const Cell cell = *cells;
  if (c == 0 && !box_fits(&cell, shape.cutoff)) fault_raise(status, FAULT_BOX, 0, -1);
  const int first = clusters[c].x;
  const float4 sphere = wrap_cluster(&cell, xq + first, cluster_size(clusters[c]), moves);
  const Vec centre = vec_of(sphere);
  const float radius = sphere.w;
  if (!sphere_is_sound(&cell, sphere)) fault_raise(status, FAULT_FORCE, 0, first);
  if ((int)float_bits(radius) > counts->widest) atomic_max_int(&counts->widest, (int)float_bits(radius));
  spheres[first] = sphere;

  const int x = fine_bin(centre.x * cell.inverse_height.x, shape.bins_x);
  const int y = fine_bin(centre.y * cell.inverse_height.y, shape.bins_y);
  const int z = fine_bin(centre.z * (1.0F / cell.c.z), shape.bins_z);
  const Bin bin = {x >> CURVE_BITS, y >> CURVE_BITS, z >> CURVE_BITS};
  const int slot = bin_claim(shape, bin_names, bin);
  if (shape.most_tiles > 0) atomic_add_int(weights + slot, cluster_weight(clusters[c]));
  places[c] = make_int4(slot, counts_later ? 0 : atomic_add_int((GLOBAL int *)(bins + slot) + 1, 1),
                        spread_bits(x) | spread_bits(y) << 1 | spread_bits(z) << 2, 0);
}

/* A bin is its start in the sorted arrays and its count. A tile is its bin's slot, its start, and its count; a crowded
 * bin makes several. */
KERNEL(place_bins, VALUE(int, slot_count), VALUE(ListShape, shape), IN(int, weights), OUT(int2, bins), OUT(int4, tiles),
       OUT(ListCounts, counts), IN(Status, status)) {
  const int slot = GLOBAL_THREAD;
  const int count = slot < slot_count ? bins[slot].y : 0;
  if (count == 0 || status->stale) return;
  const int start = atomic_add_int(&counts->sorted, count);
  const int pieces = (count + shape.tile_clusters - 1) / shape.tile_clusters;
  const bool is_halved = shape.most_tiles > 0 && first_half(count) <= shape.tile_clusters &&
                         bin_is_halved(weights, slot_count, shape.most_tiles, slot);
  const int each = is_halved ? first_half(count) : (count + pieces - 1) / pieces;
  int tile = atomic_add_int(&counts->tiles, (count + each - 1) / each);
  bins[slot].x = start;
  for (int done = 0; done < count; done += each)
    tiles[tile++] = make_int4(slot, start + done, min_int(each, count - done), 0);
}

KERNEL(scatter_keys, IN(ListCounts, counts), IN(int4, places), IN(int2, bins), OUT(int64_t, keys)) {
  const int c = GLOBAL_THREAD;
  if (c >= counts->sorted) return;
  const int4 place = places[c];
  keys[bins[place.x].x + place.y] = (int64_t)place.z << 32 | c;
}

KERNEL(rank_clusters, IN(ListCounts, counts), IN(int64_t, keys), IN(int4, places), IN(int2, bins), IN(int4, clusters),
       IN(float4, spheres), OUT(int4, sorted), OUT(float4, sorted_spheres)) {
  if (GLOBAL_THREAD >= counts->sorted) return;
  const int64_t key = keys[GLOBAL_THREAD];
  const int c = (int)(key & 0x7fffffff);
  const int2 bin = bins[places[c].x];
  int at = bin.x;
  for (int other = 0; other < bin.y; other++) at += keys[bin.x + other] < key;
  sorted[at] = clusters[c];
  sorted_spheres[at] = spheres[clusters[c].x];
}

PROGRAM(sort, clear_bins, wrap_clusters, place_bins, scatter_keys, rank_clusters)
