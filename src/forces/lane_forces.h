/* Adding the forces of a warp, whose lanes each have one atom. */
#pragma once

#include "system/sums.h"

/* force_add for a warp, through 4 words a lane at `stage`. Three neighbouring lanes add one atom's components, which
 * then reach memory as one request. An atom of -1 is none. */
FUNCTION void force_add_lanes(Lanes lanes, SHARED int *stage, GLOBAL int64_t *force, float force_scale, int atom,
                              Vec f) {
  UNROLL for (int d = 0; d < 3; d++) stage[3 * LANE + d] = (int)float_bits(vec_at(f, d));
  stage[3 * LANE_COUNT + LANE] = atom;
  lane_sync(lanes);
  UNROLL for (int turn = 0; turn < 3; turn++) {
    const uint32_t word = (uint32_t)(turn * LANE_COUNT + LANE);
    const int owner = stage[3 * LANE_COUNT + word / 3];
    const int64_t component = force_to_fixed(bits_float((uint32_t)stage[word]), force_scale);
    if (owner >= 0) atomic_add_long(&force[3 * (int64_t)owner + word % 3], component);
  }
  lane_sync(lanes);
}
