/* The outer lists on a CPU, with a lane for each sphere. */
#include "simd/simd.h"

#include "pairlist/cpu_outer.h"
#include "pairlist/groups.h"
#include "pairlist/search.h"

/* Lists are made here, and moved once their room is known. The longest that there can be fits twice. */
enum { DRAFT_BYTES = 28 * 1024 };
_Static_assert(2 * sizeof(uint32_t) * (PART_MAX_CLUSTERS + PART_MAX_CLUSTERS / SIMD_WIDTH + 3) < DRAFT_BYTES,
               "a list must fit");

typedef uint32_t Words __attribute__((vector_size(sizeof(Ints))));

typedef struct Neighbours {
  Spheres spheres;
  const int *zone; /* NULL: all pairs are this list's */
} Neighbours;

/* A bit for each of a vector from `start`. */
FUNCTION unsigned spheres_meeting(Spheres spheres, int start, float4 wide) {
  const Floats x = simd_load(spheres.x + start) - wide.x;
  const Floats y = simd_load(spheres.y + start) - wide.y;
  const Floats z = simd_load(spheres.z + start) - wide.z;
  const Floats limit = simd_load(spheres.radius + start) + wide.w;
  return simd_below(x * x + y * y + z * z, limit * limit);
}

/* Negative where so. */
FUNCTION Ints may_be_in(PartnerFilter filter, Ints atoms) {
  return (Ints)(filter.words[0] << (Words)(atoms & 31) & filter.words[1] << (Words)(atoms >> 5 & 31));
}

/* Returns how many partners staged cluster `own` has, from `first` on. `groups` is a literal NULL if there are none. */
FUNCTION int draft_list(Neighbours around, const Owner *owner, const GroupMasks *groups, int own, float4 wide,
                        int first, OuterList *list) {
  const int4 cluster = owner->zones.staged[own];
  const int own_zone = around.zone ? owner->zones.of_atom[owner->self] : 0;
  const int lowest = owner->lowest, highest = owner->highest;
  const PartnerFilter filter = groups ? group_filter(groups, cluster) : (PartnerFilter){{0}};
  uint32_t entries[PART_MAX_CLUSTERS], doubtful[PART_MAX_CLUSTERS / SIMD_WIDTH + 2];
  int count = 0, bundle_count = 0, entry_count = 0, doubtful_count = 0;
  unsigned allowed = ~0U << first % SIMD_WIDTH;
  for (int start = first / SIMD_WIDTH * SIMD_WIDTH; start < around.spheres.count; start += SIMD_WIDTH, allowed = ~0U) {
    const Ints atoms = simd_load_ints(around.spheres.first_atom + start);
    unsigned met = allowed & spheres_meeting(around.spheres, start, wide);
    if (around.zone) met &= simd_sign_bits(simd_load_ints(around.zone + start) > own_zone);
    const unsigned may_have_mask =
        met & simd_sign_bits(groups ? may_be_in(filter, atoms) : ~((atoms - lowest) | (highest - atoms)));
    list->words[bundle_count] = (uint32_t)start / SIMD_WIDTH | met << HALF_BITS;
    doubtful[doubtful_count] = (uint32_t)bundle_count | may_have_mask << HALF_BITS;
    bundle_count += met != 0;
    doubtful_count += may_have_mask != 0;
    count += popcount32(met);
  }
  for (int n = 0; n < doubtful_count; n++) {
    uint32_t *word = list->words + low_half((int)doubtful[n]);
    for (unsigned lanes = doubtful[n] >> HALF_BITS; lanes; lanes &= lanes - 1) {
      const int c = SIMD_WIDTH * low_half((int)*word) + __builtin_ctz(lanes);
      const int partner = around.spheres.first_atom[c];
      const int mask = groups
                           ? owner->missing | group_mask(groups, cluster, partner) | (c == own ? MASK_NOT_EARLIER : 0)
                           : entry_mask(owner, c, partner);
      *word ^= mask == owner->missing ? 0 : (lanes & -lanes) << HALF_BITS;
      entries[entry_count] = (uint32_t)(c | mask << MASK_SHIFT);
      entry_count += mask != owner->missing && mask != MASK_ALL;
      count -= mask == MASK_ALL;
    }
  }
  for (int n = 0; n < entry_count; n++) list->words[bundle_count + n] = entries[n];
  list->bundle_count = (uint16_t)bundle_count;
  list->entry_count = (uint16_t)entry_count;
  return count;
}

/* The last bundle is filled up with spheres far away. */
FUNCTION Neighbours neighbours_of(Spheres spheres, Zones zones, int *zone) {
  const Neighbours around = {spheres, zones.of_atom ? zone : NULL};
  for (int c = 0; around.zone && c < spheres.count; c++) zone[c] = staged_zone(zones, c);
  for (int c = spheres.count; c < SIMD_WIDTH * bundles_for(spheres.count); c++) {
    spheres.x[c] = INFINITY;
    spheres.y[c] = spheres.z[c] = spheres.radius[c] = 0;
    spheres.first_atom[c] = 0;
    if (around.zone) zone[c] = 0;
  }
  return around;
}

/* The heads' starts count from that of the first. */
FUNCTION void place_drafts(const char *drafts, int start, int4 *heads, int count, uint16_t *inner) {
  for (int4 *head = heads; head < heads + count; head++) {
    const size_t bytes = outer_bytes((const OuterList *)drafts);
    head->x += start;
    if (head->y > 0) memcpy(outer_list(inner, *head), drafts, bytes);
    drafts += bytes;
  }
}

/* A block for each part, with the shared memory of a CpuStage. */
KERNEL(search_parts, VALUE(ListShape, shape), VALUE(ListRoom, room), IN(Cell, cell), IN(int4, staged),
       IN(float4, cluster_spheres), IN(int, mask_start), IN(int2, masks), IN(int, zone_of_atom), OUT(Part, parts),
       OUT(int4, heads), OUT(uint16_t, inner), OUT(ListCounts, counts), OUT(Status, status), IN(Membership, members),
       IN(int, order), IN(int, rows), OUT(int, numbers)) {
  DYNAMIC_SHARED(float, memory);
  if (BLOCK >= counts->wanted.parts || status->stale) return;
  const Part part = parts[order[BLOCK]];
  for (int c = part.first_staged; c < part.first_staged + part.staged_count; c++)
    numbers[c] = rows[staged[c].x] / CLUSTER_SIZE;
  const int64_t column = (int64_t)SIMD_WIDTH * bundles_for(part.staged_count);
  const Zones zones = zones_of(zone_of_atom, staged + part.first_staged, shape);
  const Neighbours around = neighbours_of(spheres_stage(memory, column, &part, cell, staged, cluster_spheres), zones,
                                          (int *)(memory + 5 * column));
  const GroupMasks groups = {mask_start, masks, members};
  char *drafts = (char *)(memory + 6 * column);
  for (int own = 0; own < part.own_count;) {
    const int first = own;
    int units = 0;
    for (size_t used = 0; own < part.own_count && used < DRAFT_BYTES / 2; own++) {
      const int flags = zones.staged[own].y;
      const Owner owner = owner_of(around.spheres.first_atom[own], flags, zones, mask_start, masks);
      OuterList *list = (OuterList *)(drafts + used);
      float4 wide = sphere_at(around.spheres, own);
      wide.w += shape.outer_radius;
      const int first_other = first_partner(&part, own) - (part.is_first && flags & CLUSTER_GROUP);
      const int count = members ? draft_list(around, &owner, &groups, own, wide, first_other, list)
                                : draft_list(around, &owner, NULL, own, wide, first_other, list);
      const size_t bytes = outer_bytes(list);
      const bool has_shells = count > 0 && shape.pruning.far_shell != 0;
      const int spare = has_shells ? SIMD_WIDTH : 0; /* see pairlist/cpu_prune.h */
      const int kind = has_shells ? far_kind_of(zones.staged[own], shape.pruning.weak_tag) : 0;
      heads[part.first_head + own] = make_int4(units, count | spare << HALF_BITS, 0, flags | kind << KIND_SHIFT);
      if (count > 0) units += units_for(count + spare) + (int)((bytes + UNIT_BYTES - 1) / UNIT_BYTES);
      used += bytes;
    }
    const int start = claim_units(units, room, parts + order[BLOCK], counts, status);
    if (start >= 0) place_drafts(drafts, start, heads + part.first_head + first, own - first, inner);
  }
}

SIMD_PROGRAM(search, search_parts)
