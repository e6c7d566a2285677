#include "device/merge/launcher.h"

saltus_status launcher_create(saltus_device *device, Launcher *launcher, saltus_error *error) {
  TRY(saltus_stream_create(device, SALTUS_PRIORITY_HIGH, &launcher->stream, error));
  return saltus_event_create(device, &launcher->done, error);
}

static void forget(const Launcher *launcher, Merger *merger) {
  const saltus_device *device = launcher->stream->object.device;
  if (merger->graph) device->backend->graph_destroy(device->context, merger->graph);
  *merger = (Merger){0};
}

void launcher_forget(Launcher *launcher) {
  for (int k = 0; k < KEPT_MERGERS; k++) forget(launcher, &launcher->kept[k]);
}

/* A new one takes the place of the one unused for longest. */
static Merger *find_merger(Launcher *launcher, const Sequence *const *sequences, int count) {
  Hash digest = hash_start();
  for (int s = 0; s < count; s++) digest = hash_add(digest, &sequences[s]->digest, sizeof digest);
  Merger *oldest = launcher->kept;
  for (Merger *merger = launcher->kept; merger < launcher->kept + KEPT_MERGERS; merger++) {
    if (merger->last_launch && merger->digest.high == digest.high && merger->digest.low == digest.low) return merger;
    if (merger->last_launch < oldest->last_launch) oldest = merger;
  }
  forget(launcher, oldest);
  oldest->digest = digest;
  return oldest;
}

static saltus_status launch_node(const saltus_stream *stream, const Node *node, saltus_error *error) {
  const saltus_device *device = stream->object.device;
  if (device->backend->node_launch)
    return device->backend->node_launch(device->context, stream->object.handle, node, error);
  for (int n = 0; n < node->count; n++) {
    const Launch *launch = node->launches[n];
    TRY(device->backend->launch(launch->kernel->device->context, stream->object.handle, launch, error));
  }
  return SALTUS_OK;
}

/* A graph costs more to make than its launches do, so the first time they go in a row. */
static saltus_status merge(const Launcher *launcher, const Sequence *const *sequences, int count, Merger *merger,
                           saltus_error *error) {
  SCRATCH_ARENA(scratch);
  const saltus_device *device = launcher->stream->object.device;
  Node *nodes = NULL;
  TRY(sequences_merge(sequences, count, scratch, &nodes, &merger->node_count, error));
  if (merger->last_launch && device->backend->graph_of_nodes)
    return device->backend->graph_of_nodes(device->context, nodes, merger->node_count, &merger->graph, error);
  for (int n = 0; n < merger->node_count; n++) TRY(launch_node(launcher->stream, &nodes[n], error));
  return SALTUS_OK;
}

saltus_status launcher_launch(Launcher *launcher, const Sequence *const *sequences, int count, int *node_count,
                              saltus_error *error) {
  const saltus_device *device = launcher->stream->object.device;
  Merger *merger = find_merger(launcher, sequences, count);
  if (!merger->graph) TRY(merge(launcher, sequences, count, merger, error));
  merger->last_launch = ++launcher->launches;
  *node_count = merger->node_count;
  if (merger->graph)
    TRY(device->backend->graph_launch(device->context, launcher->stream->object.handle, merger->graph, error));
  return saltus_event_record(launcher->stream, launcher->done, error);
}

bool launcher_is_busy(const Launcher *launcher) {
  bool done = true;
  return saltus_event_query(launcher->done, &done, NULL) == SALTUS_OK && !done;
}
