/* Choices that concern speed alone, for the benchmark program to try. Zero leaves a choice to Saltus, as all runs do.
 */
#ifndef SALTUS_SPACE_TUNING_H
#define SALTUS_SPACE_TUNING_H

typedef struct Tuning {
  int list_interval, prune_interval; /* steps */
  int tile_clusters;                 /* on average */
  int stage_kilobytes;               /* the most shared memory for a part */
  int pair_threads;                  /* of a block */
} Tuning;

static inline int tuned(int choice, int otherwise) {
  return choice > 0 ? choice : otherwise;
}

#endif
