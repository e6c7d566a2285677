/* Builds the outer lists of each part, from the clusters' bounding spheres. */
#include "space/staging.h"
#include "space/step.h"

/* Room is counted with a little to spare, since the compiler may round the two passes differently. */
#define COUNTING_MARGIN 1e-4F

FUNCTION bool spheres_meet(float4 wide, float4 other) {
  const float limit = wide.w + other.w;
  return vec_square(vec_sub(vec_of(wide), vec_of(other))) < limit * limit;
}

FUNCTION int units_for(int entries) {
  return (entries + ENTRY_UNIT - 1) / ENTRY_UNIT;
}

FUNCTION int first_partner(const Part *part, int own) {
  return part->is_first ? own + 1 : part->own_count;
}

FUNCTION void list_cluster(Lanes lanes, const Part *part, int own, int flags, float4 wide, SHARED const float4 *spheres,
                           SHARED const int *first_atom, GLOBAL const int *mask_start, GLOBAL const int2 *masks,
                           GLOBAL uint32_t *list, GLOBAL int4 *head, int unit) {
  const int self = first_atom[own];
  const bool masked = (flags & CLUSTER_MASKED) != 0;
  const int first_mask = masked ? mask_start[self] : 0;
  const int lowest = masked ? masks[first_mask].x : self;
  const int highest = masked ? masks[mask_start[self + 1] - 1].x : self;
  int missing = 0;
  for (int i = flags & 3; i < CLUSTER_SIZE; i++) missing |= MASK_OF_OWNER_ATOM << i;

  int count = 0;
  for (int start = first_partner(part, own); start < part->staged_count; start += LANE_COUNT) {
    const int c = min_int(start + LANE, part->staged_count - 1);
    const int partner = first_atom[c];
    bool near = start + LANE < part->staged_count && spheres_meet(wide, spheres[c]) && partner != self;
    int mask = missing;
    if (near && partner >= lowest && partner <= highest) {
      int m = first_mask;
      while (masks[m].x < partner) m++;
      if (masks[m].x == partner) mask |= masks[m].y;
      near = mask != MASK_ALL;
    }
    const uint32_t votes = lane_ballot(lanes, near);
    if (near) list[count + popcount32(votes & ((1U << LANE) - 1))] = (uint32_t)(c | mask << MASK_SHIFT);
    count += popcount32(votes);
  }
  if (LANE == 0) *head = make_int4(unit, count, 0, flags);
}

/* A block for each part, and a warp for each of its own clusters in turn. A first pass counts. */
KERNEL_BOUNDED(search_parts, PART_MAX_THREADS, 1, VALUE(ListShape, shape), VALUE(ListRoom, room), IN(Cell, cells),
               IN(int4, staged), IN(float4, cluster_spheres), IN(int, mask_start), IN(int2, masks), OUT(Part, parts),
               OUT(int4, heads), OUT(uint32_t, outer), OUT(ListCounts, counts), OUT(Status, status)) {
  DYNAMIC_SHARED(float4, spheres);
  SHARED_ARRAY(int, unit, TILE_MAX_CLUSTERS + 1); /* the last is the part's own start */
  const Lanes lanes = LANES();
  if (BLOCK >= counts->wanted.parts || status->stale) return;
  SHARED int *first_atom = (SHARED int *)(spheres + shape.part_clusters);
  const Part part = parts[BLOCK];
  const Cell cell = *cells;
  for (int c = THREAD; c < part.staged_count; c += BLOCK_SIZE) {
    const int4 cluster = staged[part.first_staged + c];
    const float4 sphere = cluster_spheres[cluster.x];
    spheres[c] = vec_with(vec_add(vec_of(sphere), stage_offset(&cell, &part, cluster)), sphere.w);
    first_atom[c] = cluster.x;
  }
  barrier_block();

  for (int own = WARP; own < part.own_count; own += BLOCK_SIZE / LANE_COUNT) {
    const float4 wide = vec_with(vec_of(spheres[own]), (spheres[own].w + shape.outer_radius) * (1 + COUNTING_MARGIN));
    int count = 0;
    for (int c = first_partner(&part, own) + LANE; c < part.staged_count; c += LANE_COUNT)
      count += spheres_meet(wide, spheres[c]);
    count = lane_sum_int(lanes, count);
    if (LANE == 0) unit[own] = units_for(count);
  }
  barrier_block();

  if (THREAD == 0) {
    int total = 0;
    for (int own = 0; own < part.own_count; own++) {
      const int units = unit[own];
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

  const int own_count = unit[TILE_MAX_CLUSTERS] < 0 ? 0 : part.own_count;
  for (int own = WARP; own < own_count; own += BLOCK_SIZE / LANE_COUNT) {
    const float4 wide = vec_with(vec_of(spheres[own]), spheres[own].w + shape.outer_radius);
    const int start = unit[TILE_MAX_CLUSTERS] + unit[own];
    list_cluster(lanes, &part, own, staged[part.first_staged + own].y, wide, spheres, first_atom, mask_start, masks,
                 outer + (int64_t)start * ENTRY_UNIT, heads + part.first_head + own, start);
  }
}

PROGRAM(search, search_parts)
