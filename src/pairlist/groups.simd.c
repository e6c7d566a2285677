/* Forms the groups of pairlist/groups.h. Along a tile's curve, each free atom takes the nearest one that is left, and
 * then the one nearest to their middle. */
#include "simd/simd.h"

#include <float.h>

#include "pairlist/groups.h"
#include "system/step.h"

/* Of the cut-off. Atoms that are farther apart share too few partners. */
static const float MOST_SPAN = 0.7F;
static const float NOWHERE = 1e15F;

/* A tile's clusters. Those that cannot join a group lie NOWHERE. */
typedef struct Candidates {
  float x[TILE_MAX_CLUSTERS], y[TILE_MAX_CLUSTERS], z[TILE_MAX_CLUSTERS];
  int zone[TILE_MAX_CLUSTERS];
  int count;
} Candidates;

/* Takes the nearest candidate after `lead` that is in its zone. Returns -1 if none is within `span`. */
FUNCTION int take_nearest(Candidates *left, int lead, Vec to, float span) {
  enum { INDEX_BITS = TILE_MAX_CLUSTERS - 1 };
  Floats least = simd_of(NOWHERE);
  for (int start = lead / SIMD_WIDTH * SIMD_WIDTH; start < left->count; start += SIMD_WIDTH) {
    const Floats x = simd_load(left->x + start) - to.x;
    const Floats y = simd_load(left->y + start) - to.y;
    const Floats z = simd_load(left->z + start) - to.z;
    const Floats square = simd_choose_lanes(simd_load_ints(left->zone + start) == left->zone[lead],
                                            z * z + (y * y + (x * x + FLT_EPSILON)), simd_of(NOWHERE));
    least = simd_min(least, (Floats)(((Ints)square & ~INDEX_BITS) | (simd_lane_numbers() + start)));
  }
  SIMD_UNROLL for (int apart = SIMD_WIDTH / 2; apart > 0; apart /= 2) least =
      simd_min(least, simd_permute(least, simd_lane_numbers() ^ apart));
  const float nearest = least[0];
  if (!(nearest < span * span)) return -1;
  const int found = (int)(float_bits(nearest) & INDEX_BITS);
  left->x[found] = NOWHERE;
  return found;
}

/* Leaves the group at `lead`, and no atoms at the others. */
FUNCTION void form_group(Candidates *left, int lead, float span, int4 *clusters, float4 *spheres, Membership *members) {
  int4 *group = clusters + lead;
  Vec atoms[CLUSTER_SIZE] = {vec_of(spheres[lead])};
  Vec centre = atoms[0];
  int size = 1;
  left->x[lead] = NOWHERE;
  for (int mate; size < CLUSTER_SIZE && (mate = take_nearest(left, lead, centre, span)) >= 0; size++) {
    atoms[size] = vec_of(spheres[mate]);
    centre = vec_add_scaled(centre, 1.0F / (float)(size + 1), vec_sub(atoms[size], centre));
    members[group->x].mates[size - 1] = clusters[mate].x;
    members[clusters[mate].x] = (Membership){.to_lead = group->x - clusters[mate].x, .position = size};
    *group = cluster_with_tag(*group, size, cluster_tag(clusters[mate], 0));
    clusters[mate].y = 0;
  }
  if (size == 1) return;
  float square = 0;
  for (int k = 0; k < size; k++) {
    const float own = vec_square(vec_sub(atoms[k], centre));
    square = own > square ? own : square;
  }
  group->y = size | CLUSTER_MASKED | CLUSTER_GROUP;
  spheres[lead] = vec_with(centre, sqrtf(square));
}

/* A box around the groups' spheres would be wider, and the tile would stage half as much again. */
FUNCTION void find_corners(const float4 *spheres, int count, float4 corners[2]) {
  Floats low = simd_of(NOWHERE), high = -low;
  for (int c = 0; c < count; c++) {
    const Floats centre = {spheres[c].x, spheres[c].y, spheres[c].z};
    low = simd_min(low, centre - spheres[c].w);
    high = simd_max(high, centre + spheres[c].w);
  }
  corners[0] = make_float4(low[0], low[1], low[2], 0);
  corners[1] = make_float4(high[0], high[1], high[2], 0);
}

/* A block for each tile. What it frees of the sorted arrays has no atoms, and is far from all. */
KERNEL(group_atoms, VALUE(float, cutoff), IN(int, zones), IN(Status, status), OUT(int4, tiles),
       OUT(float4, tile_corners), OUT(int2, bins), OUT(int4, sorted), OUT(float4, sorted_spheres),
       OUT(float4, spheres_of_atom), OUT(Membership, members), OUT(ListCounts, counts)) {
  if (BLOCK >= counts->tiles || status->stale || status->faults & FAULT_FORCE) return;
  const int4 tile = tiles[BLOCK];
  int4 *clusters = sorted + tile.y;
  float4 *spheres = sorted_spheres + tile.y;
  find_corners(spheres, tile.z, tile_corners + 2 * BLOCK);
  Candidates left;
  left.count = tile.z;
  for (int c = 0; c < (tile.z + SIMD_WIDTH - 1) / SIMD_WIDTH * SIMD_WIDTH; c++) {
    const bool is_single = c < tile.z && cluster_size(clusters[c]) == 1;
    const Vec at = is_single ? vec_of(spheres[c]) : vec(NOWHERE, 0, 0);
    left.x[c] = at.x;
    left.y[c] = at.y;
    left.z[c] = at.z;
    left.zone[c] = is_single && zones ? zones[clusters[c].x] : 0;
    if (is_single) members[clusters[c].x] = (Membership){0};
  }
  int kept = 0;
  float widest = 0;
  for (int c = 0; c < tile.z; c++) {
    /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): whole vectors were written */
    if (left.x[c] != NOWHERE) form_group(&left, c, MOST_SPAN * cutoff, clusters, spheres, members);
    if (cluster_size(clusters[c]) == 0) continue;
    widest = spheres[c].w > widest ? spheres[c].w : widest;
    spheres_of_atom[clusters[c].x] = spheres[kept] = spheres[c];
    clusters[kept++] = clusters[c];
  }
  for (int c = kept; c < tile.z; c++) {
    clusters[c].y = 0;
    spheres[c] = make_float4(NOWHERE, 0, 0, 0);
  }
  atomic_max_int(&counts->widest, (int)float_bits(widest));
  tiles[BLOCK].z = kept;
  if (bins[tile.x].y == tile.z) bins[tile.x].y = kept;
}

SIMD_PROGRAM(groups, group_atoms)
