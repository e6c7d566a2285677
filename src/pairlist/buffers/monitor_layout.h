/* What the kernels of pairlist/buffers/monitor.h work with. */
#pragma once

#include "system/cell.h"

#define MONITOR_BLOCK_ATOMS 1024

/* How one list is tested at one check. Until the next check, or for as long as it lives, an atom is expected to move
 * by `of_total` times its displacement since the build, plus `of_recent` times that since the last check. */
typedef struct ListTest {
  int steps; /* of the list's life by then; with 1, it misses nothing */
  float of_total, of_recent;
  float strain_of_total, strain_of_recent; /* the same for the box */
  float radius, excess, limit;             /* see ListPlan */
} ListTest;

enum { OUTER_LIST, INNER_LIST, LISTS };

typedef struct LevelTest {
  ListTest lists[LISTS];
  float against_partner; /* how much farther an atom moves against its partners than against the box */
} LevelTest;

enum { PRESENT_LEVEL, LOOSER_LEVEL, TESTED_LEVELS };

typedef struct ListCheck {
  int offset, is_first;
  int level_count; /* 1 at level 0 */
  LevelTest levels[TESTED_LEVELS];
  /* The atoms' errors are summed at the input's density, and in parts of the tolerances. */
  float density, dt, inverse_drift, inverse_pressure;
  float density_per_entry; /* of the inner lists */
} ListCheck;

/* All are int64_t, so that ranks can add them. Zero between checks. */
typedef struct LevelSums {
  int64_t drift, pressure; /* in parts of ERROR_SCALE */
  int64_t beyond_limit;
} LevelSums;

typedef struct MonitorSums {
  LevelSums levels[TESTED_LEVELS];
  int64_t entries;        /* of the inner lists after the build */
  int64_t earlier_faults; /* not zero if any rank had one before this step */
} MonitorSums;

#define ERROR_SCALE 1024.0F

typedef struct MonitorCells {
  Cell built, checked;
} MonitorCells;
