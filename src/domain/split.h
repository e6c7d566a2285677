/* How several ranks or GPUs divide a system. */
#pragma once

#include "model/state.h"

/* Zeros leave it to Saltus. */
typedef struct Split {
  int grid[3];        /* domains along x, y and z */
  int mesh_ranks;     /* that do only PME's convolution; with none, all share it */
  bool fixed_borders; /* domains of equal volume, not of equal work */
} Split;

static inline int64_t split_domain_count(Split split) {
  int64_t count = 1;
  for (int axis = 0; axis < 3; axis++) count *= split.grid[axis] > 1 ? split.grid[axis] : 1;
  return count;
}

typedef struct GpuList {
  const int *numbers;
  int count;
} GpuList;

enum { MOST_DOMAINS_AN_AXIS = 64 };

/* Fills in the grid with the least halo, or says why this many ranks cannot be split so. */
saltus_status split_complete(const RunInput *input, int rank_count, Split *split, saltus_error *error);
