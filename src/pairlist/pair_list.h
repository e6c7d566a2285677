/* The outer and inner pair lists, built and pruned on the device. pairlist/layout.h describes them. */
#pragma once

#include "pairlist/clusters.h"

typedef struct PairList {
  const System *system;
  Device *device;
  Decomposition *decomposition;
  Clusters whole;               /* of the system; kept only if places can change */
  const struct PairList *local; /* in a non-local list, the one whose tiles it uses */
  bool is_empty;                /* it has no pairs, and launches nothing */
  ListShape shape;
  ListRoom room;
  int cluster_count, slot_count, most_tiles; /* slots for bins: see pairlist/bin_table.h */
  /* For kernels that use the lists. The last five are replaced when the room grows. */
  saltus_buffer *counts, *parts, *staged, *heads, *outer, *inner;

  saltus_buffer *clusters, *mask_start, *masks, *zones, *spheres, *places, *bins, *bin_names, *weights, *tiles, *keys,
      *sorted, *sorted_spheres;
  saltus_kernel *clear_bins, *wrap_clusters, *place_bins, *scatter_keys, *rank_clusters, *make_parts, *search_parts,
      *order_by_cost, *prune_parts;
  saltus_buffer *spare_parts; /* for order_by_cost */

  /* On a CPU; see pairlist/returns.simd.c. */
  saltus_buffer *order, *numbers;                         /* of the parts, and of each staged cluster */
  saltus_buffer *cluster_atoms, *sums;                    /* by those numbers */
  saltus_buffer *rows;                                    /* of each place, in `sums` */
  saltus_buffer *staged_force, *copies, *shares, *totals; /* with several threads */
  saltus_kernel *count_arrivals, *sort_bins, *number_clusters, *order_parts, *index_copies, *add_copies, *return_sums;

  bool has_groups;        /* see pairlist/groups.h */
  saltus_buffer *members; /* NULL without them, and in a non-local list */
  saltus_buffer *tile_corners;
  saltus_kernel *group_atoms;
} PairList;

/* Each locality has timers of its own. */
#define LOCALITY(list, name) ((list)->local ? "non-local " name : (name))

/* `radii` gives the cut-off, the radii and the prune interval. `tags` has a value for each atom, which is staged with
 * it. There is no room yet: build and grow until it suffices. */
saltus_status pair_list_create(const System *system, Device *device, Decomposition *decomposition, ListShape radii,
                               const uint16_t *tags, PairList *list, saltus_error *error);

/* That list has the pairs among home atoms; this one, those of a home atom with one in the halo. It is built after
 * that. */
saltus_status pair_list_create_non_local(const PairList *local, PairList *list, saltus_error *error);

/* A build is these two. The first moves atoms into the box, unless a repartition has; the second only reads them, and
 * ends with the first prune.
 */
saltus_status pair_list_wrap(PairList *list, const StepContext *context, saltus_error *error);
saltus_status pair_list_build(PairList *list, const StepContext *context, saltus_error *error);

/* The stages of pair_list_build. The search is for those in `tiles`. The last also renews the inner lists later. */
saltus_status pair_list_sort(PairList *list, const StepContext *context, saltus_error *error);
saltus_status pair_list_search(PairList *list, const StepContext *context, saltus_error *error);
saltus_status pair_list_prune(PairList *list, const StepContext *context, saltus_error *error);

/* On a CPU: adds the parts' forces to the context's forces. */
saltus_status pair_list_return_forces(PairList *list, const StepContext *context, saltus_error *error);

/* After FAULT_LIST_ROOM, with the device idle: makes room for what that build wanted. Graphs with the lists are void.
 */
saltus_status pair_list_grow(PairList *list, saltus_error *error);

/* After a build that had room. Waits for the device. */
saltus_status pair_list_check_empty(PairList *list, saltus_error *error);

/* A block for each part that there may be, with shared memory for a Stage. */
saltus_launch_config pair_list_launch(const PairList *list, const saltus_kernel *kernel);
