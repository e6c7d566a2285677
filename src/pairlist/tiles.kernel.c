/* Finds the clusters that each tile must stage, and divides them into parts.
 *
 * Of two bins, the pairs belong to the one that comes first by layer, then row, then column, counted on through the
 * periodic images; a non-local list takes all. The box is lower triangular, so layers line up between images, and rows
 * do within a layer. */
#include "pairlist/bin_table.h"
#include "system/step.h"

#define MAX_WARPS 32
#define MAX_SHIFT 100 /* fits a byte */

typedef struct Neighbourhood {
  Cell cell;
  Vec bin_size;
  Vec low, high; /* around the tile's atoms */
  float radius;  /* of the outer list */
  float reach;   /* from `low` and `high` to the centre of any cluster that may count */
  float inner;   /* ListShape's first_part_radius */
  int x, y, z;   /* the tile's bin */
  int first_z;   /* the lowest layer that may count */
  int own_end;   /* in the sorted arrays */
} Neighbourhood;

/* Where neighbour n of a tile goes. */
typedef struct Division {
  int first_staged, own_count, each;
} Division;

FUNCTION int floor_divide(int a, int b) {
  return (a + MAX_SHIFT * b) / b - MAX_SHIFT;
}

/* In bins: a wrapped centre may lie just outside the one that it was put in. */
FUNCTION float rounding_margin(ListShape shape) {
  return fmaxf(1e-3F, 1e-6F * (float)max_int(shape.bins_x, max_int(shape.bins_y, shape.bins_z)));
}

FUNCTION int bin_at(float position, float size, int bins, float margin) {
  const float most = (float)(MAX_SHIFT * bins);
  return (int)floorf(fminf(fmaxf(position / size + margin, -most), most));
}

FUNCTION float gap_squared(const Neighbourhood *around, Vec low, Vec high) {
  return vec_square(vec(gap_between(around->low.x, around->high.x, low.x, high.x),
                        gap_between(around->low.y, around->high.y, low.y, high.y),
                        gap_between(around->low.z, around->high.z, low.z, high.z)));
}

/* Of neighbours: those beyond the first part's radius come after all others. */
typedef struct Found {
  int early, late;
} Found;

/* Teams of warps take the rows of bins in turn, and a team's warps the bins. Returns `found` plus the neighbours that
 * this warp found, which it stages unless `staged` is null. */
FUNCTION Found visit_neighbours(Lanes lanes, const Neighbourhood *around, ListShape shape, GLOBAL const int2 *bins,
                                GLOBAL const int64_t *bin_names, GLOBAL const int4 *sorted,
                                GLOBAL const float4 *spheres, Found found, Division division, GLOBAL int4 *staged) {
  const Cell *cell = &around->cell;
  const Vec size = around->bin_size;
  const float reach = around->reach;
  const float margin = rounding_margin(shape);
  const float bin_reach = reach + margin * (size.x + size.y + size.z);
  const int warps = BLOCK_SIZE / LANE_COUNT;
  const int team_size = warps % 8 == 0 ? 4 : 1;
  int rows_to_skip = WARP / team_size;
  /* A slab's outer layers also hold what has gone into the walls, so there the bins are bounded only in x and y. */
  const bool slab = cell_is_slab(cell);
  const int reached_z = bin_at(around->high.z + reach, size.z, shape.bins_z, margin);
  const int last_z = slab ? min_int(max_int(reached_z, 0), shape.bins_z - 1) : reached_z;
  for (int z = around->first_z; z <= last_z; z++) {
    const int c = floor_divide(z, shape.bins_z);
    const float offset_y = (float)c * cell->c.y;
    const bool own_layer = z == around->z && !shape.is_non_local;
    const int first_y = own_layer ? around->y : bin_at(around->low.y - reach - offset_y, size.y, shape.bins_y, -margin);
    const int last_y = bin_at(around->high.y + reach - offset_y, size.y, shape.bins_y, margin);
    for (int y = first_y; y <= last_y; y++) {
      if (rows_to_skip-- > 0) continue;
      rows_to_skip = warps / team_size - 1;
      const int b = floor_divide(y, shape.bins_y);
      const bool own_row = own_layer && y == around->y;
      const float offset_x = (float)c * cell->c.x + (float)b * cell->b.x;
      const int first_x = own_row ? around->x : bin_at(around->low.x - reach - offset_x, size.x, shape.bins_x, -margin);
      const int last_x = bin_at(around->high.x + reach - offset_x, size.x, shape.bins_x, margin);
      for (int x = first_x + WARP % team_size; x <= last_x; x += team_size) {
        const Vec corner =
            vec((float)x * size.x + offset_x, (float)y * size.y + offset_y, slab ? around->low.z : (float)z * size.z);
        if (gap_squared(around, corner, vec_add(corner, size)) > bin_reach * bin_reach) continue;

        const int a = floor_divide(x, shape.bins_x);
        const Bin home = {x - a * shape.bins_x, y - b * shape.bins_y, z - c * shape.bins_z};
        const int slot = bin_find(shape, bin_names, home);
        const int2 bin = slot == NO_SLOT ? make_int2(0, 0) : bins[slot];
        const int end = bin.x + bin.y;
        const Vec shift = cell_translate(cell, vec(0, 0, 0), vec((float)a, (float)b, (float)c));
        for (int start = own_row && x == around->x ? around->own_end : bin.x; start < end; start += LANE_COUNT) {
          const int at = min_int(start + LANE, end - 1);
          const float4 sphere = spheres[at];
          const Vec centre = vec_add(vec_of(sphere), shift);
          const float limit = around->radius + sphere.w;
          const bool near = start + LANE < end && gap_squared(around, centre, centre) < limit * limit;
          const float inner = around->inner + sphere.w;
          const bool is_late = around->inner > 0 && near && gap_squared(around, centre, centre) >= inner * inner;
          /* PoCL would copy all that follows for each way past a vote. */
          const bool votes_twice = around->inner > 0 || (TARGET_OPENCL && !NATIVE_LANES);
          const uint32_t late_votes = votes_twice ? lane_ballot(lanes, is_late) : 0;
          const uint32_t votes = lane_ballot(lanes, near) & ~late_votes;
          if (near && staged) {
            const int n =
                (is_late ? found.late : found.early) + popcount32((is_late ? late_votes : votes) & ((1U << LANE) - 1));
            int4 cluster = sorted[at];
            cluster.y |= cluster_pack_shift(a, b, c);
            staged[division.first_staged + (n / division.each + 1) * division.own_count + n] = cluster;
          }
          found.early += popcount32(votes);
          found.late += popcount32(late_votes);
        }
      }
    }
  }
  return found;
}

/* `corners`, unless null, has those of a box around the tile's atoms. */
FUNCTION Neighbourhood neighbourhood_of(Lanes lanes, int4 tile, Bin bin, ListShape shape, Cell cell, float widest,
                                        GLOBAL const float4 *spheres, GLOBAL const float4 *corners) {
  Neighbourhood around;
  around.cell = cell;
  around.bin_size = vec(cell.a.x / (float)shape.bins_x, cell.b.y / (float)shape.bins_y, cell.c.z / (float)shape.bins_z);
  around.radius = shape.outer_radius;
  around.reach = shape.outer_radius + widest;
  around.x = bin.x;
  around.y = bin.y;
  around.z = bin.z;
  around.own_end = tile.y + tile.z;
  Vec low = vec_of(corners ? corners[0] : spheres[tile.y]);
  Vec high = corners ? vec_of(corners[1]) : low;
  for (int own = LANE; own < tile.z && !corners; own += LANE_COUNT) {
    const float4 s = spheres[tile.y + own];
    low = vec(fminf(low.x, s.x - s.w), fminf(low.y, s.y - s.w), fminf(low.z, s.z - s.w));
    high = vec(fmaxf(high.x, s.x + s.w), fmaxf(high.y, s.y + s.w), fmaxf(high.z, s.z + s.w));
  }
  around.low = vec(lane_min_float(lanes, low.x), lane_min_float(lanes, low.y), lane_min_float(lanes, low.z));
  around.high = vec(lane_max_float(lanes, high.x), lane_max_float(lanes, high.y), lane_max_float(lanes, high.z));
  around.first_z = shape.is_non_local
                       ? bin_at(around.low.z - around.reach, around.bin_size.z, shape.bins_z, -rounding_margin(shape))
                       : around.z;
  if (cell_is_slab(&cell)) around.first_z = min_int(max_int(around.first_z, 0), shape.bins_z - 1);
  return around;
}

/* A block for each tile. */
KERNEL_BOUNDED(make_parts, PART_MAX_THREADS, 1, VALUE(ListShape, shape), VALUE(ListRoom, room), IN(Cell, cells),
               IN(int4, tiles), IN(int64_t, own_bin_names), IN(int4, own_sorted), IN(float4, own_spheres),
               IN(float4, tile_corners), IN(int2, bins), IN(int64_t, bin_names), IN(int4, sorted), IN(float4, spheres),
               OUT(int4, staged), OUT(Part, parts), OUT(ListCounts, counts), OUT(Status, status)) {
  CONSTANTS(float, first_part_radius);
  SHARED_ARRAY(int, found, MAX_WARPS);
  SHARED_ARRAY(int, found_late, MAX_WARPS);
  SHARED_ARRAY(int, first, 3); /* part, staged cluster and head */
  const Lanes lanes = LANES();
  if (BLOCK >= counts->tiles || status->stale || status->faults & (FAULT_BOX | FAULT_FORCE)) return;
  const int4 tile = tiles[BLOCK];
  Neighbourhood around = neighbourhood_of(
      lanes, tile, bin_in_slot(shape, own_bin_names, tile.x), shape, *cells, bits_float((uint32_t)counts->widest),
      own_spheres, TARGET_HOST && tile_corners ? tile_corners + 2 * BLOCK : (GLOBAL const float4 *)0);
  const bool is_uneven = !TARGET_HOST && *first_part_radius > 0;
  around.inner = is_uneven ? *first_part_radius : 0;
  Division division = {0, tile.z, 1};
  Found before = {0, 0};
  const Found found_here =
      visit_neighbours(lanes, &around, shape, bins, bin_names, sorted, spheres, before, division, (GLOBAL int4 *)0);
  if (LANE == 0) found[WARP] = found_here.early;
  if (LANE == 0 && is_uneven) found_late[WARP] = found_here.late;
  barrier_block();

  int total = 0;
  for (int warp = 0; warp < BLOCK_SIZE / LANE_COUNT; warp++) {
    const int late = is_uneven ? found_late[warp] : 0;
    before.early += warp < WARP ? found[warp] : 0;
    before.late += found[warp] + (warp < WARP ? late : 0);
    total += found[warp] + late;
  }
  if (total == 0 && shape.is_non_local) return;
  const int space = shape.part_clusters - tile.z;
  const int part_count = max_int(1, (total + space - 1) / space);
  const int head_count = part_count * tile.z;
  if (THREAD == 0) {
    first[0] = atomic_add_int(&counts->wanted.parts, part_count);
    first[1] = atomic_add_int(&counts->wanted.staged, head_count + total);
    first[2] = atomic_add_int(&counts->wanted.heads, head_count);
  }
  barrier_block();

  /* Unsigned, since a count that has wrapped does not fit either. */
  const bool fits = (uint32_t)first[0] + (uint32_t)part_count <= (uint32_t)room.parts && first[1] >= 0 &&
                    (uint32_t)first[1] + (uint32_t)(head_count + total) <= (uint32_t)room.staged &&
                    (uint32_t)first[2] + (uint32_t)head_count <= (uint32_t)room.heads;
  division.first_staged = first[1];
  division.each = is_uneven ? space : max_int(1, (total + part_count - 1) / part_count);
  for (int p = THREAD; p < part_count && first[0] + p < room.parts; p += BLOCK_SIZE) {
    Part part;
    part.origin = vec_scale(vec_add(around.low, around.high), 0.5F);
    part.is_first = p == 0 && !shape.is_non_local;
    part.first_staged = first[1] + p * (tile.z + division.each);
    part.staged_count = fits ? tile.z + max_int(0, min_int(division.each, total - p * division.each)) : 0;
    part.first_head = first[2] + p * tile.z;
    part.own_count = fits ? tile.z : 0;
    part.cost = 0;
    parts[first[0] + p] = part;
  }
  if (!fits) {
    if (THREAD == 0) fault_raise(status, FAULT_LIST_ROOM, 0, -1);
    return;
  }
  for (int own = THREAD; own < head_count; own += BLOCK_SIZE) {
    staged[first[1] + own / tile.z * division.each + own] = own_sorted[tile.y + own % tile.z];
  }
  visit_neighbours(lanes, &around, shape, bins, bin_names, sorted, spheres, before, division, staged);
}

PROGRAM(tiles, make_parts)
