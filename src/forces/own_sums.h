/* Sums that a thread keeps for itself. They are exact, so the order in which it meets its items changes no bit. */
#pragma once

#include "system/sums.h"

/* The fine word of a Sum. */
typedef struct OwnSum {
  int64_t fine;
} OwnSum;

/* Rounds as sum_add does. A value that is large, or small in a system of weak forces, goes straight to `sum`. */
FUNCTION void own_add(OwnSum *own, GLOBAL Sum *sum, bool is_weak, float value) {
  if (fabsf(value) < (float)(SUM_COARSE_UNIT / 2) && !(is_weak && fabsf(value) < 1)) {
    own->fine += round_to_long(value * (float)(1 / SUM_FINE_UNIT));
  } else {
    sum_add(sum, value);
  }
}

FUNCTION void own_commit_lanes(Lanes lanes, GLOBAL Sum *sum, OwnSum own) {
  const int64_t fine = lane_sum_long(lanes, own.fine);
  if (LANE == 0 && fine != 0) atomic_add_long(&sum->fine, fine);
}
