/* Grouping the atoms into clusters, and their exclusions into masks. See pairlist/layout.h. */
#pragma once

#include "pairlist/layout.h"
#include "system/arrays.h"

typedef struct Clusters {
  int count, single_count; /* the latter have one atom */
  int4 *clusters;
  /* For the cluster whose first atom is a, masks[mask_start[a]] up to masks[mask_start[a + 1]] hold, in ascending
   * order, each cluster with which it has an excluded pair, itself too, and their mask. Only clusters with
   * CLUSTER_MASKED have any. */
  int *mask_start;
  int2 *masks;
  int mask_count;
  int *cluster_of; /* for each atom */
} Clusters;

/* `tags` has a value for each atom. */
saltus_status clusters_create(const System *system, const Decomposition *decomposition, const uint16_t *tags,
                              int most_atoms, Arena *arena, Clusters *clusters, saltus_error *error);

/* Those at the places from `first` to `end`, with places for atoms. Only home clusters have masks, and those leave out
 * the clusters that have no place. The result has no `cluster_of` or `single_count`. */
saltus_status clusters_select(const Clusters *whole, const Locals *locals, int first, int end, Arena *arena,
                              Clusters *clusters, saltus_error *error);

bool are_excluded(const Exclusions *exclusions, int a, int b);
