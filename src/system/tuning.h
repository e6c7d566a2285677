/* Choices that concern speed alone, for the benchmark program to try. Zero leaves a choice to Saltus, as all runs do
 * with the numbers. */
#pragma once

#include <stdbool.h>

typedef struct Tuning {
  int list_interval, prune_interval; /* steps */
  int tile_clusters;                 /* on average */
  int stage_kilobytes;               /* the most shared memory for a part */
  int pair_threads;                  /* of a block */
  bool shares_device;                /* with others of this process; unlike the above, it changes no bit */
  bool forgoes_timers;               /* see device/untimed.h; nor does this */
} Tuning;

static inline int tuned(int choice, int otherwise) {
  return choice > 0 ? choice : otherwise;
}
