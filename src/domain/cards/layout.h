/* What the kernels of domain/cards/regions.h share with the host. */
#pragma once

#include "saltus/kernel.h"

/* Of the box along z, of its layer along y and of its row along x, a region has the work from `low` to `high`, in these
 * parts. */
#define EXTENT_PARTS 65536

typedef struct Extent {
  int low[3], high[3];
} Extent;

/* What a region's last list build found. */
typedef struct Census {
  int64_t entries; /* see pairlist/buffers/entries.h */
  int places, unused;
} Census;

#define REGION_THREADS 256
