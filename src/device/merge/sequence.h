/* A graph as plain data: launches in an order that honours their dependencies. */
#pragma once

#include "device/backend/cache.h"
#include "device/graph.h"
#include "device/merge/bytes.h"

typedef struct Entry {
  Launch launch;
  saltus_priority priority;
  int mark;
  int left; /* of the entries with its mark, those after it */
  const Progress *progress;
  int *after, after_count; /* the entries that it follows directly */
} Entry;

typedef struct Sequence {
  Entry *entries;
  int count;
  Hash digest; /* equal for sequences that do the same */
} Sequence;

/* Sets `graph->sequence`. */
saltus_status sequence_create(saltus_graph *graph, const ByteKernels *kernels, saltus_error *error);

/* The nodes do every entry of at most MAX_MERGED sequences once, and keep the order of each. */
saltus_status sequences_merge(const Sequence *const *sequences, int count, Arena *arena, Node **nodes, int *node_count,
                              saltus_error *error);
