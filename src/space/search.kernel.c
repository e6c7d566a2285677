/* space/search.h on a GPU, with a lane for each sphere. */
#include "space/search.h"

/* It reads past the last. */
FUNCTION bool sphere_meets(Spheres spheres, int c, float4 wide) {
  const float4 other = sphere_at(spheres, c);
  const float limit = wide.w + other.w;
  return (vec_square(vec_sub(vec_of(wide), vec_of(other))) < limit * limit) & (c < spheres.count);
}

FUNCTION int count_spheres(Lanes lanes, Spheres spheres, int first, float4 wide) {
  int count = 0;
  for (int start = first; start < spheres.count; start += LANE_COUNT)
    count += popcount32(lane_ballot(lanes, sphere_meets(spheres, start + LANE, wide)));
  return count;
}

FUNCTION int list_spheres(Lanes lanes, Spheres spheres, int first, float4 wide, const Owner *owner,
                          GLOBAL uint32_t *list) {
  int count = 0;
  for (int start = first; start < spheres.count; start += LANE_COUNT) {
    const int c = start + LANE;
    const bool meets = sphere_meets(spheres, c, wide);
    if (lane_ballot(lanes, meets) == 0) continue;
    const int mask = meets ? entry_mask(owner, c, spheres.first_atom[c]) : MASK_ALL;
    const uint32_t votes = lane_ballot(lanes, mask != MASK_ALL);
    if (mask != MASK_ALL) list[count + popcount32(votes & ((1U << LANE) - 1))] = (uint32_t)(c | mask << MASK_SHIFT);
    count += popcount32(votes);
  }
  return count;
}

PROGRAM(search, search_parts)
