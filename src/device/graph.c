/* Graph capture. CUDA's rules are checked here for every back end, so that a schedule that is wrong on a GPU fails
 * on the host too. A back end without graphs gets a list of commands, replayed in order on one stream. */
#include "device/graph.h"

#include <string.h>

typedef struct Edge {
  struct Edge *next;
  saltus_event *event;
} Edge;

static saltus_status name_kernel(saltus_status status, const Launch *launch, saltus_error *error) {
  if (status != SALTUS_OK) error_prefix(error, "Kernel %s: ", launch->kernel->source->name);
  return status;
}

static saltus_status run(saltus_stream *stream, const Command *command, saltus_error *error) {
  const Backend *backend = stream->object.device->backend;
  void *context = stream->object.device->context, *handle = stream->object.handle;
  switch (command->kind) {
    case COMMAND_COPY:
      return backend->copy(context, handle, &command->copy, error);
    case COMMAND_FILL:
      return backend->fill(context, handle, &command->fill, error);
    case COMMAND_TRANSFORM:
      return backend->transform(context, handle, &command->transform, error);
    case COMMAND_LAUNCH:
      break;
  }
  return name_kernel(backend->launch(context, handle, &command->launch, error), &command->launch, error);
}

/* Runs `*next`, with the launches after it if the back end takes several, and moves on. */
static saltus_status run_some(saltus_stream *stream, const Recorded **next, saltus_error *error) {
  enum { LONGEST_SERIES = 128 };
  const saltus_device *device = stream->object.device;
  const Launch *series[LONGEST_SERIES];
  const int most = device->backend->launch_series ? LONGEST_SERIES : 0;
  int count = 0, failed = 0;
  for (; count < most && *next && (*next)->command.kind == COMMAND_LAUNCH; *next = (*next)->next)
    series[count++] = &(*next)->command.launch;
  if (count == 0) {
    const Command *command = &(*next)->command;
    *next = (*next)->next;
    return run(stream, command, error);
  }
  const saltus_status status =
      device->backend->launch_series(device->context, stream->object.handle, series, count, &failed, error);
  return name_kernel(status, series[failed], error);
}

static saltus_status keep_arguments(Arena *arena, Launch *launch, saltus_error *error) {
  const saltus_kernel_source *source = launch->kernel->source;
  size_t places[SALTUS_MAX_PARAMETERS + 1] = {0};
  for (int i = 0; i < source->parameter_count; i++)
    places[i + 1] =
        places[i] + (source->parameters[i].size + ARGUMENT_ALIGNMENT - 1) / ARGUMENT_ALIGNMENT * ARGUMENT_ALIGNMENT;
  char *values = NULL;
  ALLOCATE_UNSET(arena, values, places[source->parameter_count], error);
  for (int i = 0; i < source->parameter_count; i++)
    launch->arguments[i] = memcpy(values + places[i], launch->arguments[i], source->parameters[i].size);
  return SALTUS_OK;
}

saltus_status command_submit(saltus_stream *stream, const Command *command, saltus_error *error) {
  saltus_graph *graph = stream->capture;
  const Progress before = stream->progress;
  if (graph) stream->progress.commands[stream->member] = ++graph->command_count;
  if (!graph || !graph->is_list) return run(stream, command, error);
  NEW(&graph->arena, Recorded, recorded, 1, error);
  *recorded = (Recorded){NULL, *command, stream->priority, before, graph->mark};
  if (command->kind == COMMAND_LAUNCH) TRY(keep_arguments(&graph->arena, &recorded->command.launch, error));
  *(graph->last ? &graph->last->next : &graph->first) = recorded;
  graph->last = recorded;
  return SALTUS_OK;
}

static void join(saltus_graph *graph, saltus_stream *stream) {
  stream->member = graph->member_count++;
  stream->progress = (Progress){{0}};
  stream->capture = graph;
  graph->members[stream->member] = stream;
}

saltus_stream *capture_origin(const saltus_graph *graph) {
  return graph->members[0];
}

saltus_status capture_forbid(const saltus_stream *stream, const char *action, saltus_error *error) {
  if (!stream) return FAIL(error, SALTUS_ERROR_ARGUMENT, "The stream is NULL.");
  if (stream->capture)
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "Cannot %s while the stream is being captured.", action);
  return SALTUS_OK;
}

saltus_status capture_record(saltus_stream *stream, saltus_event *event, saltus_error *error) {
  saltus_graph *graph = stream->capture;
  if (event->capture != graph) {
    NEW(&graph->arena, Edge, edge, 1, error);
    *edge = (Edge){graph->edges, event};
    graph->edges = edge;
  }
  event->capture = graph;
  event->progress = stream->progress;
  event->state = EVENT_CAPTURED;
  return SALTUS_OK;
}

saltus_status capture_wait(saltus_stream *stream, const saltus_event *event, saltus_error *error) {
  saltus_graph *graph = event->capture;
  if (!graph || (stream->capture && stream->capture != graph))
    return FAIL(error, SALTUS_ERROR_ARGUMENT,
                "A captured stream cannot wait for an event that was recorded outside its capture.");
  if (!stream->capture) {
    if (graph->member_count == MAX_CAPTURED_STREAMS)
      return FAIL(error, SALTUS_ERROR_ARGUMENT, "A graph cannot span more than %d streams.", MAX_CAPTURED_STREAMS);
    join(graph, stream);
  }
  for (int i = 0; i < graph->member_count; i++)
    if (event->progress.commands[i] > stream->progress.commands[i])
      stream->progress.commands[i] = event->progress.commands[i];
  return SALTUS_OK;
}

static void release_graph(Object *object) {
  arena_release(&((saltus_graph *)object)->arena);
}

static saltus_status begin(saltus_stream *stream, bool as_list, saltus_error *error) {
  TRY(capture_forbid(stream, "begin a graph", error));
  if (stream->participant && !as_list) TRY(stream->leave_queue(stream, error));
  saltus_device *device = stream->object.device;
  const Backend *backend = device->backend;
  saltus_graph *graph = object_create(device, OBJECT_OTHER, sizeof *graph, backend->graph_destroy, error);
  if (!graph) return SALTUS_ERROR_MEMORY;
  graph->object.release = release_graph;
  graph->is_list = as_list || !backend->graph_begin;
  const saltus_status status =
      graph->is_list ? SALTUS_OK : backend->graph_begin(device->context, stream->object.handle, error);
  if (object_keep(graph, status)) join(graph, stream);
  return status;
}

saltus_status saltus_graph_begin(saltus_stream *stream, saltus_error *error) {
  return begin(stream, false, error);
}

saltus_status graph_begin_list(saltus_stream *stream, saltus_error *error) {
  return begin(stream, true, error);
}

/* Frees the streams and events. Returns whether the first stream had waited for all the others' work. */
static bool disband(saltus_graph *graph) {
  bool joined = true;
  for (int i = 0; i < graph->member_count; i++) {
    joined &= graph->members[i]->progress.commands[i] == graph->members[0]->progress.commands[i];
    graph->members[i]->capture = NULL;
  }
  for (const Edge *edge = graph->edges; edge; edge = edge->next)
    if (edge->event->capture == graph) edge->event->capture = NULL;
  return joined;
}

saltus_status saltus_graph_end(saltus_stream *stream, saltus_graph **graph, saltus_error *error) {
  if (graph) *graph = NULL;
  saltus_graph *self = stream ? stream->capture : NULL;
  if (!self || stream->member != 0) return FAIL(error, SALTUS_ERROR_ARGUMENT, "No graph was begun on this stream.");
  const saltus_device *device = stream->object.device;
  const bool joined = disband(self);
  saltus_status status = SALTUS_OK;
  if (!self->is_list)
    status =
        device->backend->graph_end(device->context, stream->object.handle, &self->object.handle, graph ? error : NULL);
  if (!graph) {
    object_destroy(self);
    return SALTUS_OK;
  }
  if (!joined)
    status = FAIL(error, SALTUS_ERROR_ARGUMENT,
                  "The stream that began a graph must wait for the other streams' work before it ends.");
  *graph = object_keep(self, status);
  return status;
}

saltus_status saltus_graph_launch(saltus_stream *stream, saltus_graph *graph, saltus_error *error) {
  TRY(object_check(stream, graph, "graph", error));
  TRY(capture_forbid(stream, "launch a graph", error));
  const saltus_device *device = stream->object.device;
  if (graph->object.handle)
    return device->backend->graph_launch(device->context, stream->object.handle, graph->object.handle, error);
  for (const Recorded *next = graph->first; next;) TRY(run_some(stream, &next, error));
  return SALTUS_OK;
}

void saltus_graph_destroy(saltus_graph *graph) {
  object_destroy(graph);
}
