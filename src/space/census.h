/* Sums over pairs of atoms on the host, in double precision: over those in the inner list, and over those that an
 * exact search finds. The two share no code with the kernels, nor with each other. */
#ifndef SALTUS_SPACE_CENSUS_H
#define SALTUS_SPACE_CENSUS_H

#include "space/pair_list.h"

enum { CENSUS_SUMS = 3 };

typedef struct Census {
  int64_t listed, in_range;
  double sums[CENSUS_SUMS];
} Census;

/* Adds a pair within the cut-off. It is called from many threads. */
typedef struct PairMeasure {
  const void *self;
  void (*add)(const void *self, int first, int second, double distance_squared, double sums[CENSUS_SUMS]);
} PairMeasure;

/* At the system's present positions. Waits for the device. `measure` and `exact` may be NULL. */
saltus_status census_take(const PairList *list, const PairMeasure *measure, Census *listed, Census *exact,
                          saltus_error *error);

#endif
