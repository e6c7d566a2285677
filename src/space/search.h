/* Builds the outer lists of each part, from the clusters' bounding spheres. */
#ifndef SALTUS_SPACE_SEARCH_H
#define SALTUS_SPACE_SEARCH_H

#include "space/staging.h"
#include "space/step.h"

/* Room is counted with a little to spare, since the compiler may round the two passes differently. */
#define COUNTING_MARGIN 1e-4F

typedef struct Spheres {
  SHARED float *x, *y, *z, *radius;
  SHARED int *first_atom;
  int count;
} Spheres;

FUNCTION float4 sphere_at(Spheres spheres, int c) {
  return make_float4(spheres.x[c], spheres.y[c], spheres.z[c], spheres.radius[c]);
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

/* The cluster that a list is for. */
typedef struct Owner {
  int self, lowest, highest; /* first atoms: its own, and the range of those that it has masks for */
  int missing;               /* the mask of its missing atoms' pairs */
  GLOBAL const int2 *masks;
  Zones zones;
} Owner;

FUNCTION Owner owner_of(int self, int flags, Zones zones, GLOBAL const int *mask_start, GLOBAL const int2 *masks) {
  const bool masked = (flags & CLUSTER_MASKED) != 0;
  Owner owner;
  owner.self = self;
  owner.masks = masks + (masked ? mask_start[self] : 0);
  owner.lowest = masked ? owner.masks->x : self;
  owner.highest = masked ? masks[mask_start[self + 1] - 1].x : self;
  owner.missing = 0;
  for (int i = flags & 3; i < CLUSTER_SIZE; i++) owner.missing |= MASK_OF_OWNER_ATOM << i;
  owner.zones = zones;
  return owner;
}

/* For staged cluster c, whose first atom is `partner`. MASK_ALL if it is not to be listed. */
FUNCTION int entry_mask(const Owner *owner, int c, int partner) {
  if (partner == owner->self || (owner->zones.of_atom && !zone_is_above(owner->zones, c, owner->self))) return MASK_ALL;
  if ((uint32_t)(partner - owner->lowest) > (uint32_t)(owner->highest - owner->lowest)) return owner->missing;
  GLOBAL const int2 *mask = owner->masks;
  while (mask->x < partner) mask++;
  return owner->missing | (mask->x == partner ? mask->y : 0);
}

/* Whoever includes this file defines these, for the spheres from `first` on that meet `wide`. Both return how many. */
FUNCTION int count_spheres(Lanes lanes, Spheres spheres, int first, float4 wide);
FUNCTION int list_spheres(Lanes lanes, Spheres spheres, int first, float4 wide, const Owner *owner,
                          GLOBAL uint32_t *list);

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
    const int count = count_spheres(lanes, spheres, first_partner(&part, own), wide);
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
    const int flags = staged[part.first_staged + own].y;
    const Owner owner = owner_of(spheres.first_atom[own], flags, zones, mask_start, masks);
    const int count =
        list_spheres(lanes, spheres, first_partner(&part, own), wide, &owner, outer + (int64_t)start * ENTRY_UNIT);
    if (LANE == 0) heads[part.first_head + own] = make_int4(start, count, 0, flags);
  }
}

#endif
