/* Streams, events and graphs. */
#include <string.h>

#include "device/mock/driver.h"

typedef struct Graph {
  Object object;
  Work *end; /* it follows all nodes */
  bool spans_cards;
} Graph;

/* The work that a stream has been given, or that an event has seen. */
typedef struct Point {
  Object object;
  Work *work;
  Graph *capture;
  bool is_stale;        /* of an event: its capture has ended */
  Work *before_capture; /* of a stream */
} Point;

/* The mode is thread-local, so it restricts only the thread that began it. */
static _Thread_local const Point *origin;

static Point *own(Kind kind, int card, void *handle) {
  Point *point = object_of(kind, handle);
  REQUIRE(point->object.card == card, "A stream or an event must be of the current context.");
  return point;
}

void stream_enqueue(int card, void *stream, void (*run)(const Work *), void *details) {
  Point *self = own(KIND_STREAM, card, stream);
  self->work = work_create(card, run, details, &self->work, 1);
  if (self->capture) self->capture->spans_cards |= self->capture->object.card != card;
}

void card_finish(int card) {
  REQUIRE(!origin, "A thread that captures may not wait for a card.");
  for (const Object *object = objects; object; object = object->next) {
    const Point *stream = (const Point *)object;
    if (object->kind == KIND_STREAM && object->card == card)
      work_finish(stream->capture ? stream->before_capture : stream->work);
  }
}

static int create(Kind kind, void **handle) {
  ON_CURRENT_CARD();
  *handle = object_add(kind, card, sizeof(Point));
  return CUDA_SUCCESS;
}

static int finish(Kind kind, void *handle) {
  ON_CURRENT_CARD();
  const Point *point = own(kind, card, handle);
  REQUIRE(!point->capture && !point->is_stale, "The host cannot wait for captured work.");
  work_finish(point->work);
  return CUDA_SUCCESS;
}

static int destroy(Kind kind, void *handle) {
  ON_CURRENT_CARD();
  object_remove(kind, handle);
  return CUDA_SUCCESS;
}

EXPORTED int cuStreamCreateWithPriority(void **stream, unsigned flags, int priority) {
  return create(KIND_STREAM, stream);
}

EXPORTED int cuEventCreate(void **event, unsigned flags) {
  return create(KIND_EVENT, event);
}

#define FOR_HANDLE(name, action, kind) \
  EXPORTED int name(void *handle) {    \
    return action(kind, handle);       \
  }
FOR_HANDLE(cuStreamSynchronize, finish, KIND_STREAM)
FOR_HANDLE(cuStreamQuery, finish, KIND_STREAM)
FOR_HANDLE(cuEventSynchronize, finish, KIND_EVENT)
FOR_HANDLE(cuEventQuery, finish, KIND_EVENT)
FOR_HANDLE(cuStreamDestroy_v2, destroy, KIND_STREAM)
FOR_HANDLE(cuEventDestroy_v2, destroy, KIND_EVENT)
FOR_HANDLE(cuGraphDestroy, destroy, KIND_GRAPH)
FOR_HANDLE(cuGraphExecDestroy, destroy, KIND_GRAPH)

EXPORTED int cuEventRecord(void *event, void *stream) {
  ON_CURRENT_CARD();
  const Point *from = own(KIND_STREAM, card, stream);
  Point *self = own(KIND_EVENT, card, event);
  *self = (Point){self->object, from->work, .capture = from->capture};
  return CUDA_SUCCESS;
}

EXPORTED int cuEventElapsedTime(float *milliseconds, void *start, void *end) {
  ON_CURRENT_CARD();
  own(KIND_EVENT, card, start);
  own(KIND_EVENT, card, end);
  *milliseconds = 0.05F;
  return CUDA_SUCCESS;
}

static void join_capture(Point *stream, Graph *capture) {
  *stream = (Point){stream->object, .capture = capture, .before_capture = stream->work};
}

/* The event may be of any context. */
EXPORTED int cuStreamWaitEvent(void *stream, void *event, unsigned flags) {
  ON_CURRENT_CARD();
  Point *self = own(KIND_STREAM, card, stream);
  const Point *point = object_of(KIND_EVENT, event);
  if (point->capture && !self->capture) join_capture(self, point->capture);
  REQUIRE(self->capture == point->capture && !point->is_stale, "A wait cannot cross the border of a capture.");
  self->work = work_create(card, NULL, NULL, (Work *[]){self->work, point->work}, 2);
  return CUDA_SUCCESS;
}

EXPORTED int cuStreamBeginCapture_v2(void *stream, int mode) {
  ON_CURRENT_CARD();
  Point *self = own(KIND_STREAM, card, stream);
  REQUIRE(!self->capture && !origin, "The stream and the thread must not be capturing.");
  join_capture(self, object_add(KIND_GRAPH, card, sizeof(Graph)));
  origin = self;
  return CUDA_SUCCESS;
}

EXPORTED int cuStreamEndCapture(void *stream, Graph **graph) {
  ON_CURRENT_CARD();
  REQUIRE(own(KIND_STREAM, card, stream) == origin, "A capture ends on the stream and the thread that began it.");
  *graph = origin->capture;
  (*graph)->end = origin->work;
  origin = NULL;
  for (Object *object = objects; object; object = object->next) {
    Point *point = (Point *)object;
    if ((object->kind == KIND_STREAM || object->kind == KIND_EVENT) && point->capture == *graph)
      *point = (Point){*object, point->before_capture, .is_stale = object->kind == KIND_EVENT};
  }
  return CUDA_SUCCESS;
}

EXPORTED int cuGraphCreate(void **graph, unsigned flags) {
  ON_CURRENT_CARD();
  *graph = object_add(KIND_GRAPH, card, sizeof(Graph));
  return CUDA_SUCCESS;
}

EXPORTED int cuGraphAddKernelNode(Work **node, void *graph, Work *const *after, size_t count,
                                  const CudaKernelNode *launch) {
  ON_CURRENT_CARD();
  Graph *self = object_of(KIND_GRAPH, graph);
  *node = work_create(card, kernel_run, kernel_prepare(card, launch), after, (int)count);
  self->end = work_create(card, NULL, NULL, (Work *[]){self->end, *node}, 2);
  return CUDA_SUCCESS;
}

EXPORTED int cuGraphKernelNodeSetAttribute(void *node, int attribute, const CudaNodeAttribute *value) {
  return CUDA_SUCCESS;
}

EXPORTED int cuGraphInstantiateWithFlags(Graph **executable, void *graph, unsigned long long flags) {
  ON_CURRENT_CARD();
  const Graph *from = object_of(KIND_GRAPH, graph);
  *executable = object_add(KIND_GRAPH, card, sizeof(Graph));
  **executable = (Graph){(*executable)->object, from->end, from->spans_cards};
  return CUDA_SUCCESS;
}

EXPORTED int cuGraphUpload(void *executable, void *stream) {
  ON_CURRENT_CARD();
  object_of(KIND_GRAPH, executable);
  own(KIND_STREAM, card, stream);
  return CUDA_SUCCESS;
}

static void run_graph(const Work *work) {
  work_repeat(((const Graph *)work->details)->end);
}

/* It follows the stream's work, and not that of the streams that it was captured on. */
EXPORTED int cuGraphLaunch(void *executable, void *stream) {
  ON_CURRENT_CARD();
  const Graph *graph = object_of(KIND_GRAPH, executable);
  mock_counts.graphs_across_cards += graph->spans_cards;
  stream_enqueue(card, stream, run_graph, memcpy(zeros(sizeof *graph), graph, sizeof *graph));
  return CUDA_SUCCESS;
}
