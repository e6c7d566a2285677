/* space/search.h on a CPU, with a lane for each sphere. */
#include "simd/simd.h"

#include "space/search.h"

/* A bit for each of a vector from `start`. It reads past the last. */
FUNCTION unsigned spheres_meeting(Spheres spheres, int start, float4 wide) {
  const Floats x = simd_load(spheres.x + start) - wide.x;
  const Floats y = simd_load(spheres.y + start) - wide.y;
  const Floats z = simd_load(spheres.z + start) - wide.z;
  const Floats limit = simd_load(spheres.radius + start) + wide.w;
  return simd_below(x * x + y * y + z * z, limit * limit);
}

/* Runs `take` with the `votes` of each vector's `start`. The first vector is the short one. */
#define EACH_VECTOR(take)                                                                             \
  for (int start = first, step = (spheres.count - first - 1) % SIMD_WIDTH + 1; start < spheres.count; \
       start += step, step = SIMD_WIDTH) {                                                            \
    const unsigned votes = spheres_meeting(spheres, start, wide) & ((1U << step) - 1);                \
    take;                                                                                             \
  }

FUNCTION int count_spheres(Lanes lanes, Spheres spheres, int first, float4 wide) {
  (void)lanes;
  int count = 0;
  EACH_VECTOR(count += popcount32(votes))
  return count;
}

FUNCTION int list_spheres(Lanes lanes, Spheres spheres, int first, float4 wide, const Owner *owner, uint32_t *list) {
  (void)lanes;
  uint16_t met[PART_MAX_CLUSTERS + SIMD_WIDTH];
  int met_count = 0;
  EACH_VECTOR(met_count += simd_store_chosen(met + met_count, votes, simd_lane_numbers() + start))
  int count = 0;
  for (int m = 0; m < met_count; m++) {
    const int mask = entry_mask(owner, met[m], spheres.first_atom[met[m]]);
    if (mask != MASK_ALL) list[count++] = (uint32_t)(met[m] | mask << MASK_SHIFT);
  }
  return count;
}

SIMD_PROGRAM(search, search_parts)
