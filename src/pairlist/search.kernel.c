/* The outer lists on a GPU. Threads first mark which spheres meet, in a table of bits; warps then list those. */
#define THREADS_MAY_BE_WARPS
#include "pairlist/search.h"
#include "base/hints.h"
#include "pairlist/shells.h"

/* The bits of a word from `first` up to `end`, either of which may lie outside it. */
FUNCTION uint32_t bits_between(int first, int end) {
  const uint32_t below_first = first <= 0 ? 0 : first >= MARKS_A_WORD ? ~0U : (1U << first) - 1;
  return (end >= MARKS_A_WORD ? ~0U : (1U << end) - 1) & ~below_first;
}

/* Of the spheres from `start` on: in x those that meet `wide`, and in y those that would without the far shell. It
 * reads past the last. A sign bit says which is larger. */
FUNCTION uint2 mark_spheres(Spheres spheres, int start, float4 wide, float far_shell) {
  uint2 marks = make_uint2(0, 0);
  UNROLL
  for (int n = MARKS_A_WORD / 4 - 1; n >= 0; n--) {
    const float4 x = ((SHARED const float4 *)(spheres.x + start))[n];
    const float4 y = ((SHARED const float4 *)(spheres.y + start))[n];
    const float4 z = ((SHARED const float4 *)(spheres.z + start))[n];
    const float4 radius = ((SHARED const float4 *)(spheres.radius + start))[n];
    const float4 others[4] = {make_float4(x.w, y.w, z.w, radius.w), make_float4(x.z, y.z, z.z, radius.z),
                              make_float4(x.y, y.y, z.y, radius.y), make_float4(x.x, y.x, z.x, radius.x)};
    UNROLL
    for (int k = 0; k < 4; k++) {
      const float square = vec_square(vec_sub(vec_of(wide), vec_of(others[k])));
      const float limit = wide.w + others[k].w;
      const float near_limit = wide.w - far_shell + others[k].w;
      marks.x = marks.x << 1 | float_bits(square - limit * limit) >> 31;
      marks.y = marks.y << 1 | float_bits(square - near_limit * near_limit) >> 31;
    }
  }
  return marks;
}

/* Returns the y of the head. The far section is written backwards from the end of the `room`. `is_plain`, a literal,
 * promises an owner without masks or zones. */
FUNCTION int list_spheres(Lanes lanes, Spheres spheres, SHARED const uint2 *marks, const Owner *owner, bool is_plain,
                          GLOBAL uint32_t *list, int room) {
  const uint32_t lower_lanes = (1U << LANE) - 1;
  const uint32_t all_lanes = ~0U >> (MARKS_A_WORD - LANE_COUNT);
  int near = 0;
  int far = 0;
  NO_UNROLL
  for (uint32_t start = 0; start < (uint32_t)spheres.count; start += LANE_COUNT) {
    const uint2 word = marks[start / MARKS_A_WORD];
    const uint32_t meets = word.x >> start % MARKS_A_WORD & all_lanes;
    const uint32_t nears = word.y >> start % MARKS_A_WORD;
    if (meets == 0) continue;
    const int c = (int)start + LANE;
    const int partner = spheres.first_atom[c];
    const int mask = !(meets >> LANE & 1)     ? MASK_ALL
                     : !is_plain              ? entry_mask(owner, c, partner)
                     : partner == owner->self ? MASK_ALL
                                              : 0;
    const bool is_near = nears >> LANE & 1;
    const uint32_t votes = lane_ballot(lanes, mask != MASK_ALL);
    const int before = popcount32(votes & (is_near ? nears : ~nears) & lower_lanes);
    if (mask != MASK_ALL)
      list[(uint32_t)(is_near ? near + before : room - 1 - far - before)] = (uint32_t)(c | mask << MASK_SHIFT);
    near += popcount32(votes & nears);
    far += popcount32(votes & ~nears);
  }
  return near | far << HALF_BITS;
}

/* A block for each part. */
KERNEL_BOUNDED(search_parts, PART_MAX_THREADS, 1, VALUE(ListShape, shape), VALUE(ListRoom, room), IN(Cell, cells),
               IN(int4, staged), IN(float4, cluster_spheres), IN(int, mask_start), IN(int2, masks),
               IN(int, zone_of_atom), OUT(Part, parts), OUT(int4, heads), OUT(uint32_t, outer), OUT(ListCounts, counts),
               OUT(Status, status)) {
  DYNAMIC_SHARED(float, memory);
  SHARED_ARRAY(int, found, TILE_MAX_CLUSTERS);
  SHARED_ARRAY(int, taken, 2); /* units: by the part's clusters so far, and by other parts */
  const Lanes lanes = LANES();
  if (BLOCK >= counts->wanted.parts || status->stale) return;
  const Part part = parts[BLOCK];
  const Cell cell = *cells;
  const int column = shape.part_clusters + SEARCH_PADDING;
  const Spheres spheres = spheres_stage(memory, column, &part, &cell, staged, cluster_spheres);
  SHARED uint2 *marks = (SHARED uint2 *)(spheres.first_atom + column);
  const int pitch = mark_words(shape.part_clusters);
  for (int own = THREAD; own < part.own_count; own += BLOCK_SIZE) found[own] = 0;
  if (THREAD == 0) taken[0] = 0;
  barrier_block();

  /* Neighbouring threads read the same spheres. */
  const float far_shell = shape.outer_far_shell;
  const int words = (spheres.count + MARKS_A_WORD - 1) / MARKS_A_WORD;
  for (int item = THREAD; item < words * part.own_count; item += BLOCK_SIZE) {
    const int own = item % part.own_count;
    const int start = item / part.own_count * MARKS_A_WORD;
    float4 wide = sphere_at(spheres, own);
    wide.w += shape.outer_radius;
    uint2 word = mark_spheres(spheres, start, wide, far_shell);
    word.x &= bits_between(first_partner(&part, own) - start, spheres.count - start);
    marks[own * pitch + start / MARKS_A_WORD] = word;
    shared_add_int(found + own, popcount32(word.x));
  }
  barrier_block();

  /* Where a list lies varies from run to run. `found` gets that place, above the list's room. */
  for (int own = THREAD; own < part.own_count; own += BLOCK_SIZE) {
    const int units = units_for(found[own]); /* NOLINT(clang-analyzer-core.CallAndMessage): it was zeroed */
    found[own] = units | shared_add_int(taken, units) << 8;
  }
  barrier_block();
  if (THREAD == 0) {
    parts[BLOCK].cost = taken[0];
    taken[1] = claim_units(taken[0], room, parts + BLOCK, counts, status);
  }
  barrier_block();

  const Zones zones = zones_of(zone_of_atom, staged + part.first_staged, shape);
  const int own_count = taken[1] < 0 ? 0 : part.own_count;
  for (int own = TARGET_NVIDIA ? lane_agree(lanes, WARP) : WARP; own < own_count; own += BLOCK_SIZE / LANE_COUNT) {
    const int start = taken[1] + (found[own] >> 8); /* NOLINT(clang-analyzer-core.Undefined*): likewise */
    const int units = found[own] & 255;
    const int4 cluster = staged[part.first_staged + own];
    const Owner owner = owner_of(spheres.first_atom[own], cluster.y, zones, mask_start, masks);
    GLOBAL uint32_t *list = (GLOBAL uint32_t *)opaque_address(outer + (int64_t)start * ENTRY_UNIT);
    const int lengths =
        NATIVE_LANES && !(cluster.y & CLUSTER_MASKED) && !zone_of_atom
            ? list_spheres(lanes, spheres, marks + own * pitch, &owner, true, list, units * ENTRY_UNIT)
            : list_spheres(lanes, spheres, marks + own * pitch, &owner, false, list, units * ENTRY_UNIT);
    const int more =
        far_shell == 0 ? 0 : units << UNITS_SHIFT | far_kind_of(cluster, shape.pruning.weak_tag) << KIND_SHIFT;
    if (LANE == 0) heads[part.first_head + own] = make_int4(start, lengths, 0, cluster.y | more);
  }
}

PROGRAM(search, search_parts)
