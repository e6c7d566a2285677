#include "engine/batch.h"

#include "device/merge/merging.h"

/* A method on the host cuts a segment into several launches for each step. */
saltus_status graphs_create(Simulation *simulation, Graphs *graphs, saltus_error *error) {
  *graphs = (Graphs){.set_count = simulation->host ? simulation->forces.plan.interval : 1};
  ALLOCATE(&simulation->device.arena, graphs->sets, graphs->set_count, error);
  return SALTUS_OK;
}

static saltus_status enqueue_batch(Segment *segment, const Batch *batch, saltus_error *error) {
  segment->record_count = 0;
  for (int n = 0; n < batch->count; n++) {
    const Step step = {batch->flags[n], batch->first_offset + n};
    merging_mark(segment->simulation->queue.stream, n - batch->count); /* launches end at the same steps */
    TRY(step_dynamics(segment, step, batch->stages, n + 1 == batch->count ? batch->shown : 0, error));
  }
  return SALTUS_OK;
}

static saltus_status capture(Segment *segment, const Batch *batch, saltus_graph **graph, saltus_error *error) {
  saltus_stream *stream = segment->simulation->queue.stream;
  TRY((batch->is_merged ? merging_begin_graph : saltus_graph_begin)(stream, error));
  const saltus_status status = enqueue_batch(segment, batch, error);
  if (status == SALTUS_OK) return saltus_graph_end(stream, graph, error);
  saltus_graph_end(stream, NULL, NULL);
  return status;
}

static saltus_status launch_graph(Segment *segment, KnownBatch *known, saltus_error *error) {
  saltus_stream *stream = segment->simulation->queue.stream;
  if (!known->graph) TRY(capture(segment, &known->batch, &known->graph, error));
  return (known->batch.is_merged ? merging_launch : saltus_graph_launch)(stream, known->graph, error);
}

/* OpenCL's and HIP's graphs are lists that run on one stream, and a GPU gains more from streams side by side. */
static bool graphs_pay(const saltus_device *device) {
  const saltus_device_info *info = saltus_device_get_info(device);
  return info->backend == SALTUS_BACKEND_CUDA || !info->is_gpu;
}

/* A graph costs more to make than its launches do, so only a batch that has come before gets one. A new batch takes the
 * place of the one unused for longest, which the device has done with. */
saltus_status batch_launch(Segment *segment, const Batch *batch, Graphs *graphs, saltus_error *error) {
  const Queue queue = segment->simulation->queue;
  if (queue.profile || segment->simulation->audit || segment->simulation->decomposition.blocks_host ||
      segment->simulation->forces.relaxes || !graphs_pay(segment->simulation->device.handle))
    return enqueue_batch(segment, batch, error);
  KnownBatch *known = graphs->sets[batch->first_offset % graphs->set_count];
  int oldest = 0;
  for (int k = 0; k < MAX_GRAPHS; k++) {
    if (known[k].last_launch && memcmp(&known[k].batch, batch, sizeof *batch) == 0) {
      known[k].last_launch = ++graphs->launches;
      return launch_graph(segment, &known[k], error);
    }
    if (known[k].last_launch < known[oldest].last_launch) oldest = k;
  }
  saltus_graph_destroy(known[oldest].graph);
  known[oldest].graph = NULL;
  known[oldest].batch = *batch;
  known[oldest].last_launch = ++graphs->launches;
  return batch->is_merged ? launch_graph(segment, &known[oldest], error) : enqueue_batch(segment, batch, error);
}

void graphs_forget(Graphs *graphs) {
  for (int k = 0; k < graphs->set_count * MAX_GRAPHS; k++) {
    KnownBatch *known = &graphs->sets[k / MAX_GRAPHS][k % MAX_GRAPHS];
    saltus_graph_destroy(known->graph);
    known->graph = NULL;
  }
}
