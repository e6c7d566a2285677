/* Builds the outer lists of each part, from the clusters' bounding spheres. */
#include "space/staging.h"
#include "space/step.h"

/* Room is counted with a little to spare, since the compiler may round the two passes differently. */
#define COUNTING_MARGIN 1e-4F

/* Spheres are tested this many at a time: by a warp, or by a loop that a CPU's compiler turns into vectors. */
#define GROUP 32

typedef struct Spheres {
  SHARED float *x, *y, *z, *radius;
  SHARED int *first_atom;
  int count;
} Spheres;

FUNCTION float4 sphere_at(Spheres spheres, int c) {
  return make_float4(spheres.x[c], spheres.y[c], spheres.z[c], spheres.radius[c]);
}

/* A bit for each of a GROUP from `start` that meets `wide`. It reads past the last. */
FUNCTION uint32_t spheres_meeting(Lanes lanes, Spheres spheres, int start, float4 wide) {
  uint32_t votes = 0;
  for (int lane = LANE; lane < GROUP; lane += LANE_COUNT) {
    const float4 other = sphere_at(spheres, start + lane);
    const float limit = wide.w + other.w;
    votes |= (uint32_t)(vec_square(vec_sub(vec_of(wide), vec_of(other))) < limit * limit) << lane;
  }
  if (LANE_COUNT > 1) votes = lane_ballot(lanes, votes != 0);
  return spheres.count - start < GROUP ? votes & ((1U << (spheres.count - start)) - 1) : votes;
}

FUNCTION int units_for(int entries) {
  return (entries + ENTRY_UNIT - 1) / ENTRY_UNIT;
}

FUNCTION int first_partner(const Part *part, int own) {
  return part->is_first ? own + 1 : part->own_count;
}

/* See space/locals.h. */
typedef struct Zones {
  GLOBAL const int *of_atom; /* null: all pairs are this list's */
  GLOBAL const int4 *staged;
  Vec strides;
} Zones;

FUNCTION bool zone_is_above(Zones zones, int c, int self) {
  const int4 cluster = zones.staged[c];
  const Vec shift = cluster_shift(cluster);
  const int steps =
      (int)(shift.x * zones.strides.x) + (int)(shift.y * zones.strides.y) + (int)(shift.z * zones.strides.z);
  return zones.of_atom[cluster.x] + steps > zones.of_atom[self];
}

FUNCTION void list_cluster(Lanes lanes, const Part *part, int own, int flags, float4 wide, Spheres spheres, Zones zones,
                           GLOBAL const int *mask_start, GLOBAL const int2 *masks, GLOBAL uint32_t *list,
                           GLOBAL int4 *head, int unit) {
  const int self = spheres.first_atom[own];
  const bool masked = (flags & CLUSTER_MASKED) != 0;
  const int first_mask = masked ? mask_start[self] : 0;
  const int lowest = masked ? masks[first_mask].x : self;
  const int highest = masked ? masks[mask_start[self + 1] - 1].x : self;
  int missing = 0;
  for (int i = flags & 3; i < CLUSTER_SIZE; i++) missing |= MASK_OF_OWNER_ATOM << i;

  int count = 0;
  for (int start = first_partner(part, own); start < spheres.count; start += GROUP) {
    /* A warp takes all of them at once, and a CPU one after the other. */
    for (uint32_t left = spheres_meeting(lanes, spheres, start, wide); left; left &= LANE_COUNT > 1 ? 0 : left - 1) {
      const int lane = LANE_COUNT > 1 ? LANE : lowest_bit(left);
      const int partner = spheres.first_atom[start + lane];
      bool near = left >> lane & 1 && partner != self;
      if (zones.of_atom && near) near = zone_is_above(zones, start + lane, self);
      int mask = missing;
      if (near && (uint32_t)(partner - lowest) <= (uint32_t)(highest - lowest)) {
        int m = first_mask;
        while (masks[m].x < partner) m++;
        if (masks[m].x == partner) mask |= masks[m].y;
        near = mask != MASK_ALL;
      }
      const uint32_t votes = lane_ballot(lanes, near);
      if (near) list[count + popcount32(votes & ((1U << LANE) - 1))] = (uint32_t)((start + lane) | mask << MASK_SHIFT);
      count += popcount32(votes);
    }
  }
  if (LANE == 0) *head = make_int4(unit, count, 0, flags);
}

/* A block for each part, and a warp for each of its own clusters in turn. A first pass counts. */
KERNEL_BOUNDED(search_parts, PART_MAX_THREADS, 1, VALUE(ListShape, shape), VALUE(ListRoom, room), IN(Cell, cells),
               IN(int4, staged), IN(float4, cluster_spheres), IN(int, mask_start), IN(int2, masks),
               IN(int, zone_of_atom), OUT(Part, parts), OUT(int4, heads), OUT(uint32_t, outer), OUT(ListCounts, counts),
               OUT(Status, status)) {
  DYNAMIC_SHARED(float, memory);
  SHARED_ARRAY(int, unit, TILE_MAX_CLUSTERS + 1); /* the last is the part's own start */
  const Lanes lanes = LANES();
  if (BLOCK >= counts->wanted.parts || status->stale) return;
  const Part part = parts[BLOCK];
  const int64_t column = shape.part_clusters + SEARCH_PADDING;
  const Spheres spheres = {
      memory,           memory + column, memory + 2 * column, memory + 3 * column, (SHARED int *)(memory + 4 * column),
      part.staged_count};
  const Cell cell = *cells;
  for (int c = THREAD; c < part.staged_count; c += BLOCK_SIZE) {
    const int4 cluster = staged[part.first_staged + c];
    const float4 sphere = cluster_spheres[cluster.x];
    const Vec centre = vec_add(vec_of(sphere), stage_offset(&cell, &part, cluster));
    spheres.x[c] = centre.x;
    spheres.y[c] = centre.y;
    spheres.z[c] = centre.z;
    spheres.radius[c] = sphere.w;
    spheres.first_atom[c] = cluster.x;
  }
  barrier_block();

  for (int own = WARP; own < part.own_count; own += BLOCK_SIZE / LANE_COUNT) {
    float4 wide = sphere_at(spheres, own);
    wide.w = (wide.w + shape.outer_radius) * (1 + COUNTING_MARGIN);
    int count = 0;
    for (int start = first_partner(&part, own); start < spheres.count; start += GROUP)
      count += popcount32(spheres_meeting(lanes, spheres, start, wide));
    if (LANE == 0) unit[own] = units_for(count);
  }
  barrier_block();

  if (THREAD == 0) {
    int total = 0;
    for (int own = 0; own < part.own_count; own++) {
      const int units = unit[own]; /* NOLINT(clang-analyzer-core.uninitialized.Assign): the first pass set it */
      unit[own] = total;
      total += units;
    }
    const int start = atomic_add_int(&counts->wanted.units, total);
    const bool fits = start >= 0 && start <= room.units - total;
    unit[TILE_MAX_CLUSTERS] = fits ? start : -1;
    if (!fits) {
      parts[BLOCK].own_count = 0;
      fault_raise(status, FAULT_LIST_ROOM, 0, -1);
    }
  }
  barrier_block();

  const Zones zones = {zone_of_atom, staged + part.first_staged,
                       vec((float)shape.zone_strides[0], (float)shape.zone_strides[1], (float)shape.zone_strides[2])};
  const int own_count = unit[TILE_MAX_CLUSTERS] < 0 ? 0 : part.own_count;
  for (int own = WARP; own < own_count; own += BLOCK_SIZE / LANE_COUNT) {
    float4 wide = sphere_at(spheres, own);
    wide.w += shape.outer_radius;
    const int start = unit[TILE_MAX_CLUSTERS] + unit[own]; /* NOLINT(clang-analyzer-core.Undefined*) */
    list_cluster(lanes, &part, own, staged[part.first_staged + own].y, wide, spheres, zones, mask_start, masks,
                 outer + (int64_t)start * ENTRY_UNIT, heads + part.first_head + own, start);
  }
}

PROGRAM(search, search_parts)
