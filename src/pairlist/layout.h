/* The pair list in device memory.
 *
 * Up to three consecutive atoms that are bonded neighbours form a cluster, for the whole run. At each build the
 * clusters are sorted into the bins of a grid, and a bin's clusters form a tile. One block works on a part: a tile,
 * with the clusters near it in the upper half-space, all staged in shared memory with their periodic shifts applied. A
 * tile has several parts only if its neighbours do not fit at once. Each pair of atoms is in one part, once.
 *
 * In a part, atom k of staged cluster c has slot 3 c + k, or on a GPU just c if all clusters are single atoms. The
 * tile's own clusters come first. Each of those has an outer list of staged clusters, and an inner list of slots that
 * is pruned from it. A CPU keeps the outer list in a form of its own: see pairlist/cpu_outer.h. */
#pragma once

#include "system/cell.h"

#define CLUSTER_SIZE 3
#define TILE_MAX_CLUSTERS 512
#define PART_MAX_THREADS 1024
#define CURVE_BITS 4 /* along each axis, of a place on the Z-curve through a bin */
#define SLOT_BITS 13
#define PART_MAX_CLUSTERS ((1 << SLOT_BITS) / CLUSTER_SIZE)

/* A cluster travels as an int4. x: its first atom, which also names it. y: from the low byte up, its size and
 * flags, then its shift in box vectors a, b and c, signed. z and w: a 16-bit tag for each atom. */
#define CLUSTER_MASKED 4 /* it is short of atoms, or has exclusions beyond its own, which all exclude each other */
#define CLUSTER_GROUP 8  /* its atoms are not consecutive: see pairlist/groups.h */

/* An atom's tag is its row in the table of Lennard-Jones parameters. Row 0 is all zeros. */
#define TAG_WITHOUT_VDW 0

FUNCTION int cluster_size(int4 cluster) {
  return cluster.y & 3;
}
FUNCTION int cluster_tag(int4 cluster, int k) {
  return (k == 0 ? cluster.z : k == 1 ? cluster.z >> 16 : cluster.w) & 65535;
}
/* For an atom that had none. */
FUNCTION int4 cluster_with_tag(int4 cluster, int k, int tag) {
  cluster.z |= k < 2 ? (int)((uint32_t)tag << 16 * k) : 0;
  cluster.w |= k == 2 ? tag : 0;
  return cluster;
}
FUNCTION int cluster_pack_shift(int a, int b, int c) {
  return (int)((uint32_t)(a & 255) << 8 | (uint32_t)(b & 255) << 16 | (uint32_t)c << 24);
}
FUNCTION Vec cluster_shift(int4 cluster) {
  return vec((float)(signed char)(cluster.y >> 8), (float)(signed char)(cluster.y >> 16), (float)(cluster.y >> 24));
}

/* Between two ranges, or 0 if they overlap. */
FUNCTION float gap_between(float low, float high, float other_low, float other_high) {
  const float gap = low - other_high > other_low - high ? low - other_high : other_low - high;
  return 0.5F * (gap + fabsf(gap)); /* its positive part, without a call or a branch on a CPU */
}

/* An outer entry has a staged cluster in its low 16 bits. Above them, bit 3 k + i is set if the pair of that cluster's
 * atom k and the owner's atom i does not count. An inner entry has a slot, and above it that atom's three bits. */
#define MASK_SHIFT 16
#define MASK_ALL 511
#define MASK_OF_OWNER_ATOM 73 /* shifted left by i: all pairs of atom i */

FUNCTION int missing_atoms_mask(int flags) {
  int mask = 0;
  for (int i = flags & 3; i < CLUSTER_SIZE; i++) mask |= MASK_OF_OWNER_ATOM << i;
  return mask;
}

/* Room for entries is counted in units of this many outer ones, and three times as many inner ones. */
#define ENTRY_UNIT 16

FUNCTION int units_for(int entries) {
  return (entries + ENTRY_UNIT - 1) / ENTRY_UNIT;
}

/* Loads run this many entries ahead. */
#define ENTRY_PADDING 256
/* The search reads this many spheres past the last. */
#define SEARCH_PADDING 32

/* A head is an int4. x: where its lists start, in units. y: outer entries. z: inner entries. w: the cluster's y.
 * pairlist/shells.h packs more into these. */

typedef struct Part {
  Vec origin;   /* staged positions are relative to this */
  int is_first; /* of its tile: it has the pairs among the tile's own clusters */
  int first_staged, staged_count;
  int first_head, own_count;
  int cost; /* on a GPU, the units of its outer lists */
} Part;

typedef struct ListRoom {
  int parts, staged, heads, units;
} ListRoom;

/* Zeroed at each build. */
typedef struct ListCounts {
  ListRoom wanted; /* may exceed the room, with FAULT_LIST_ROOM */
  int sorted, tiles;
  int widest; /* float_bits of the largest radius of a cluster */
  int unused;
} ListCounts;

/* How the inner lists are made. */
typedef struct Pruning {
  float radius;
  float far_shell; /* by how much less the radius for Coulomb is, or 0: see pairlist/shells.h */
  int weak_tag;    /* of atoms that do not feel each other in the far shell, or TAG_WITHOUT_VDW */
  int width;       /* slots for each staged cluster: CLUSTER_SIZE or 1 */
} Pruning;

/* What follows from the input. */
typedef struct ListShape {
  int bins_x, bins_y, bins_z;
  int table_bits;    /* the bins are hashed into 2 to the power of this many slots, unless it is 0; see
                      * pairlist/bin_table.h
                      */
  int tile_clusters; /* the most in a tile */
  int most_tiles;    /* if not 0, heavy bins are halved to make up to so many: see pairlist/balance.h */
  int has_waves;     /* a GPU cannot run all parts at once: see pairlist/order.kernel.c */
  int part_clusters; /* staged clusters that fit in shared memory: a multiple of 8, and at least two full tiles */
  int threads;       /* of a block that works on a part */
  float cutoff, outer_radius;
  float outer_far_shell; /* as in Pruning */
  Pruning pruning;
  int prune_interval;
  int is_non_local;    /* the tiles are another list's, and this one's clusters are their partners, on all sides */
  int zone_strides[3]; /* see system/locals.h */
  /* If 0, a tile's parts share its neighbours evenly. Otherwise they are filled in turn, first with those this close.
   * That keeps most lists whole, and so their warps full. */
  float first_part_radius;
} ListShape;
