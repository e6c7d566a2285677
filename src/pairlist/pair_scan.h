/* Sums over pairs of atoms on the host, in double precision: over those in the inner list, and over those that an
 * exact search finds. The two share no code with the kernels, nor with each other. */
#pragma once

#include "pairlist/pair_list.h"

enum { PAIR_SCAN_SUMS = 3 };

typedef struct PairScan {
  int64_t listed, in_range;
  double sums[PAIR_SCAN_SUMS];
} PairScan;

/* Adds a pair within the cut-off; if it `is_far`, only its Lennard-Jones. It is called from many threads. */
typedef struct PairMeasure {
  const void *self;
  void (*add)(const void *self, int first, int second, double distance_squared, bool is_far,
              double sums[PAIR_SCAN_SUMS]);
} PairMeasure;

/* At the context's positions. Waits for the device. `measure` and `exact` may be NULL. */
saltus_status pair_scan(const PairList *list, const StepContext *context, const PairMeasure *measure, PairScan *listed,
                        PairScan *exact, saltus_error *error);
