/* What the kernels of pairlist/returns.simd.c share with the host. */
#pragma once

#include "pairlist/layout.h"

/* The places of a cluster's atoms. */
typedef struct ClusterAtoms {
  int at[CLUSTER_SIZE];
} ClusterAtoms;

enum { NO_ATOM = -1 };

/* A thread's clusters, by their numbers, and its part of the list of copies. */
typedef struct Share {
  int first_cluster, end_cluster;
  int first_copy, end_copy;
} Share;

/* For sorting the parts. */
enum { PART_KEY_BYTES = 32 };

enum { RETURN_PLACES = 128 };

/* Loads run so far past the last place's row, and past the last staged cluster's number. */
enum { RETURN_PADDING = 128 };
