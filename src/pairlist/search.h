/* What a GPU and a CPU share of building each part's outer lists from the clusters' bounding spheres. */
#pragma once

#include "pairlist/staging.h"
#include "system/step.h"

typedef struct Spheres {
  SHARED float *x, *y, *z, *radius;
  SHARED int *first_atom;
  int count;
} Spheres;

/* A GPU has two bits for each of a part's own clusters and each staged one. */
enum { MARKS_A_WORD = 32 };

/* For each own cluster. An odd number puts those of neighbours in different banks of shared memory. */
FUNCTION int mark_words(int part_clusters) {
  return (part_clusters + MARKS_A_WORD - 1) / MARKS_A_WORD | 1;
}

FUNCTION int search_bytes(const ListShape *shape) {
  return (shape->part_clusters + SEARCH_PADDING) * (int)(sizeof(float4) + sizeof(int)) +
         shape->tile_clusters * mark_words(shape->part_clusters) * (int)sizeof(uint2);
}

FUNCTION float4 sphere_at(Spheres spheres, int c) {
  return make_float4(spheres.x[c], spheres.y[c], spheres.z[c], spheres.radius[c]);
}

FUNCTION int first_partner(const Part *part, int own) {
  return part->is_first ? own + 1 : part->own_count;
}

/* See system/locals.h. */
typedef struct Zones {
  GLOBAL const int *of_atom; /* null: all pairs are this list's */
  GLOBAL const int4 *staged;
  Vec strides;
} Zones;

FUNCTION Zones zones_of(GLOBAL const int *of_atom, GLOBAL const int4 *staged, ListShape shape) {
  const Zones zones = {of_atom, staged,
                       vec((float)shape.zone_strides[0], (float)shape.zone_strides[1], (float)shape.zone_strides[2])};
  return zones;
}

FUNCTION int staged_zone(Zones zones, int c) {
  const int4 cluster = zones.staged[c];
  const Vec shift = cluster_shift(cluster);
  const int steps =
      (int)(shift.x * zones.strides.x) + (int)(shift.y * zones.strides.y) + (int)(shift.z * zones.strides.z);
  return zones.of_atom[cluster.x] + steps;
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
  owner.missing = missing_atoms_mask(flags);
  owner.zones = zones;
  return owner;
}

/* For staged cluster c, whose first atom is `partner`. MASK_ALL if it is not to be listed. */
FUNCTION int entry_mask(const Owner *owner, int c, int partner) {
  if (partner == owner->self ||
      (owner->zones.of_atom && staged_zone(owner->zones, c) <= owner->zones.of_atom[owner->self]))
    return MASK_ALL;
  if ((uint32_t)(partner - owner->lowest) > (uint32_t)(owner->highest - owner->lowest)) return owner->missing;
  GLOBAL const int2 *mask = owner->masks;
  while (mask->x < partner) mask++;
  return owner->missing | (mask->x == partner ? mask->y : 0);
}

/* All threads of the block call this, and then pass a barrier. `memory` has five columns of floats. */
FUNCTION Spheres spheres_stage(SHARED float *memory, int64_t column, const Part *part, const Cell *cell,
                               GLOBAL const int4 *staged, GLOBAL const float4 *cluster_spheres) {
  const Spheres spheres = {memory,
                           memory + column,
                           memory + 2 * column,
                           memory + 3 * column,
                           (SHARED int *)(memory + 4 * column),
                           part->staged_count};
  for (int c = THREAD; c < part->staged_count; c += BLOCK_SIZE) {
    const int4 cluster = staged[part->first_staged + c];
    const float4 sphere = cluster_spheres[cluster.x];
    const Vec centre = vec_add(vec_of(sphere), stage_offset(cell, part, cluster));
    spheres.x[c] = centre.x;
    spheres.y[c] = centre.y;
    spheres.z[c] = centre.z;
    spheres.radius[c] = sphere.w;
    spheres.first_atom[c] = cluster.x;
  }
  return spheres;
}

/* Returns where so many units start, or -1 if they do not fit. The part is then left without work. */
FUNCTION int claim_units(int units, ListRoom room, GLOBAL Part *part, GLOBAL ListCounts *counts,
                         GLOBAL Status *status) {
  const int start = atomic_add_int(&counts->wanted.units, units);
  if (start >= 0 && start <= room.units - units) return start;
  part->own_count = 0;
  fault_raise(status, FAULT_LIST_ROOM, 0, -1);
  return -1;
}
