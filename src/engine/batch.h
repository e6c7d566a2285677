/* Steps that are launched at once, as a graph where that pays. */
#pragma once

#include "engine/step.h"

/* Consecutive steps of one segment. Batches that are equal as bytes enqueue equal work. */
typedef struct Batch {
  int first_offset, count;
  Stages stages;                /* only a single step has any but the plain ones */
  int shown;                    /* in the last step: see step_dynamics */
  int is_merged;                /* with the batches of other simulations */
  int flags[LIST_MAX_INTERVAL]; /* of each Step; zero past the last */
} Batch;

enum { MAX_GRAPHS = 48 };

typedef struct KnownBatch {
  Batch batch;
  saltus_graph *graph; /* NULL until the batch comes a second time, unless it is merged */
  int64_t last_launch; /* 0: free */
} KnownBatch;

typedef struct Graphs {
  int64_t launches;
  int set_count; /* a batch's set goes by its first offset */
  KnownBatch (*sets)[MAX_GRAPHS];
} Graphs;

saltus_status graphs_create(Simulation *simulation, Graphs *graphs, saltus_error *error);

saltus_status batch_launch(Segment *segment, const Batch *batch, Graphs *graphs, saltus_error *error);

/* With the device idle, when buffers were replaced. */
void graphs_forget(Graphs *graphs);
