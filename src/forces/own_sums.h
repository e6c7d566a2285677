/* Sums that a thread keeps for itself. They are exact, so the order in which it meets its items changes no bit. */
#ifndef SALTUS_FORCES_OWN_SUMS_H
#define SALTUS_FORCES_OWN_SUMS_H

#include "space/sums.h"

/* Rounds as sum_add does. */
FUNCTION void own_add(Sum *own, float value) {
  const float limited = fmaxf(fminf(value, (float)SUM_LIMIT), (float)-SUM_LIMIT);
  const float coarse = rintf(limited * (float)(1 / SUM_COARSE_UNIT));
  own->coarse += round_to_long(coarse);
  own->fine += round_to_long((limited - coarse * (float)SUM_COARSE_UNIT) * (float)SUM_FINE_SCALE);
}

FUNCTION void own_commit(GLOBAL Sum *sum, Sum own) {
  if (own.coarse != 0) atomic_add_long(&sum->coarse, own.coarse);
  if (own.fine != 0) atomic_add_long(&sum->fine, own.fine);
}

FUNCTION void own_commit_lanes(Lanes lanes, GLOBAL Sum *sum, Sum own) {
  own.coarse = lane_sum_long(lanes, own.coarse);
  own.fine = lane_sum_long(lanes, own.fine);
  if (LANE == 0) own_commit(sum, own);
}

#endif
