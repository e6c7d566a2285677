/* Streams, events, memory and graphs. */
#include "device/cuda/hip.h"

#include <pthread.h>
#include <string.h>

static saltus_status stream_create(void *context, saltus_priority priority, void **stream, saltus_error *error) {
  CUDA_ENTER(cuda, context);
  return CUDA_CALL(cuda, error, StreamCreateWithPriority, stream, CU_STREAM_NON_BLOCKING,
                   cuda_priority(cuda, priority));
}

static void stream_destroy(void *context, void *stream) {
  CUDA_ENTER(cuda, context);
  cuda->api.StreamDestroy(stream);
}

static saltus_status check_progress(const Cuda *cuda, int code, bool *done, saltus_error *error) {
  if (done) *done = code == CUDA_SUCCESS;
  return done && code == CUDA_ERROR_NOT_READY ? SALTUS_OK : cuda_check(&cuda->api, code, "Work on the device", error);
}

static saltus_status stream_finish(void *context, void *stream, bool *done, saltus_error *error) {
  CUDA_ENTER(cuda, context);
  return check_progress(cuda, done ? cuda->api.StreamQuery(stream) : cuda->api.StreamSynchronize(stream), done, error);
}

static saltus_status stream_wait_event(void *context, void *stream, void *event, saltus_error *error) {
  CUDA_ENTER(cuda, context);
  return CUDA_CALL(cuda, error, StreamWaitEvent, stream, event, 0);
}

static saltus_status event_create(void *context, bool timed, void **event, saltus_error *error) {
  CUDA_ENTER(cuda, context);
  return CUDA_CALL(cuda, error, EventCreate, event, timed ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING);
}

static void event_destroy(void *context, void *event) {
  CUDA_ENTER(cuda, context);
  cuda->api.EventDestroy(event);
}

static saltus_status event_record(void *context, void *stream, void *event, saltus_error *error) {
  CUDA_ENTER(cuda, context);
  return CUDA_CALL(cuda, error, EventRecord, event, stream);
}

static saltus_status event_finish(void *context, void *event, bool *done, saltus_error *error) {
  CUDA_ENTER(cuda, context);
  return check_progress(cuda, done ? cuda->api.EventQuery(event) : cuda->api.EventSynchronize(event), done, error);
}

static saltus_status event_elapsed(void *context, void *start, void *end, double *seconds, saltus_error *error) {
  CUDA_ENTER(cuda, context);
  float milliseconds = 0;
  TRY(CUDA_CALL(cuda, error, EventElapsedTime, &milliseconds, start, end));
  *seconds = 1e-3 * milliseconds;
  return SALTUS_OK;
}

/* Two handles of one card have the same context. */
static saltus_status reach(void *context, void *other_context, saltus_error *error) {
  CUDA_ENTER(cuda, context);
  const Cuda *other = other_context;
  const int code = other->context == cuda->context ? CUDA_SUCCESS : cuda->api.CtxEnablePeerAccess(other->context, 0);
  return code == CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED ? SALTUS_OK
                                                        : cuda_check(&cuda->api, code, "CtxEnablePeerAccess", error);
}

static saltus_status export_buffer(void *context, void *buffer, PeerKey *key, saltus_error *error) {
  CUDA_ENTER(cuda, context);
  return CUDA_CALL(cuda, error, IpcGetMemHandle, key, (uintptr_t)buffer);
}

static saltus_status import_buffer(void *context, const PeerKey *key, void **buffer, saltus_error *error) {
  CUDA_ENTER(cuda, context);
  CudaAddress start = 0;
  TRY(CUDA_CALL(cuda, error, IpcOpenMemHandle, &start, *key, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
  memcpy(buffer, &start, sizeof start);
  return SALTUS_OK;
}

static void import_destroy(void *context, void *buffer) {
  CUDA_ENTER(cuda, context);
  cuda->api.IpcCloseMemHandle((uintptr_t)buffer);
}

static saltus_status pinned_create(void *context, size_t bytes, void **pinned, void **memory, saltus_error *error) {
  CUDA_ENTER(cuda, context);
  TRY(CUDA_CALL(cuda, error, MemHostAlloc, memory, bytes, 0));
  *pinned = *memory;
  return SALTUS_OK;
}

static void pinned_destroy(void *context, void *pinned) {
  CUDA_ENTER(cuda, context);
  cuda->api.MemFreeHost(pinned);
}

static CudaAddress address(Place place) {
  return (uintptr_t)place.buffer + place.offset;
}

static saltus_status copy_bytes(void *context, void *stream, const Copy *copy, saltus_error *error) {
  CUDA_ENTER(cuda, context);
  const Place to = copy->to, from = copy->from;
  if (from.host) return CUDA_CALL(cuda, error, MemcpyHtoDAsync, address(to), from.host, copy->bytes, stream);
  if (to.host) return CUDA_CALL(cuda, error, MemcpyDtoHAsync, to.host, address(from), copy->bytes, stream);
  return CUDA_CALL(cuda, error, MemcpyDtoDAsync, address(to), address(from), copy->bytes, stream);
}

static saltus_status fill_words(void *context, void *stream, const Fill *fill, saltus_error *error) {
  CUDA_ENTER(cuda, context);
  return CUDA_CALL(cuda, error, MemsetD32Async, address(fill->to), fill->word, fill->bytes / sizeof fill->word, stream);
}

/* Thread-local, so that other threads may still allocate and wait. */
static saltus_status graph_begin(void *context, void *stream, saltus_error *error) {
  CUDA_ENTER(cuda, context);
  return CUDA_CALL(cuda, error, StreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
}

static pthread_mutex_t graph_locks[MAX_DEVICES];

static void create_graph_locks(void) {
  for (int i = 0; i < MAX_DEVICES; i++) pthread_mutex_init(&graph_locks[i], NULL);
}

/* Threads take turns at a card's executable graphs. CUDA asks that only for one and the same graph, but driver 580
 * can spin for ever in an instantiation, holding the context's lock, if other threads upload and launch theirs. */
static pthread_mutex_t *lock_graphs(const Cuda *cuda) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, create_graph_locks);
  pthread_mutex_t *lock = &graph_locks[cuda->device % MAX_DEVICES];
  pthread_mutex_lock(lock);
  return lock;
}

/* Destroys `graph`. Without a stream, the first launch uploads it. */
static saltus_status instantiate(const Cuda *cuda, void *graph, void *stream, void **executable, saltus_error *error) {
  void *made = NULL;
  pthread_mutex_t *lock = lock_graphs(cuda);
  saltus_status status =
      CUDA_CALL(cuda, error, GraphInstantiateWithFlags, &made, graph, CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY);
  cuda->api.GraphDestroy(graph);
  if (status == SALTUS_OK) *executable = made;
  if (status == SALTUS_OK && stream) status = CUDA_CALL(cuda, error, GraphUpload, made, stream);
  pthread_mutex_unlock(lock);
  return status;
}

static saltus_status graph_end(void *context, void *stream, void **graph, saltus_error *error) {
  CUDA_ENTER(cuda, context);
  void *captured = NULL;
  TRY(CUDA_CALL(cuda, error, StreamEndCapture, stream, &captured));
  return instantiate(cuda, captured, stream, graph, error);
}

static saltus_status graph_of_nodes(void *context, const Node *nodes, int count, void **graph, saltus_error *error) {
  CUDA_ENTER(cuda, context);
  void *made = NULL;
  TRY(CUDA_CALL(cuda, error, GraphCreate, &made, 0));
  const saltus_status status = cuda_add_nodes(cuda, made, nodes, count, error);
  if (status == SALTUS_OK) return instantiate(cuda, made, NULL, graph, error);
  cuda->api.GraphDestroy(made);
  return status;
}

static saltus_status graph_launch(void *context, void *stream, void *graph, saltus_error *error) {
  CUDA_ENTER(cuda, context);
  pthread_mutex_t *lock = lock_graphs(cuda);
  const saltus_status status = CUDA_CALL(cuda, error, GraphLaunch, graph, stream);
  pthread_mutex_unlock(lock);
  return status;
}

static void graph_destroy(void *context, void *graph) {
  CUDA_ENTER(cuda, context);
  pthread_mutex_t *lock = lock_graphs(cuda);
  cuda->api.GraphExecDestroy(graph);
  pthread_mutex_unlock(lock);
}

static void profiler_enable(void *context, bool enabled) {
  CUDA_ENTER(cuda, context);
  (enabled ? cuda->api.ProfilerStart : cuda->api.ProfilerStop)();
}

/* Only a hint, so a failure does not matter. */
static void prefer_shared(void *context, void *kernel) {
  enum { PERCENT = 100 };
  CUDA_ENTER(cuda, context);
  cuda->api.FuncSetAttribute(kernel, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, PERCENT);
}

#define SHARED_WITH_HIP                                                                                     \
  .close = cuda_close, .enter = cuda_enter, .leave = cuda_leave, .stream_create = stream_create,            \
  .stream_destroy = stream_destroy, .stream_finish = stream_finish, .stream_wait_event = stream_wait_event, \
  .event_create = event_create, .event_destroy = event_destroy, .event_record = event_record,               \
  .event_finish = event_finish, .event_elapsed = event_elapsed, .buffer_create = cuda_buffer_create,        \
  .buffer_destroy = cuda_buffer_destroy, .pinned_create = pinned_create, .pinned_destroy = pinned_destroy,  \
  .copy = copy_bytes, .fill = fill_words, .program_create = cuda_program_create,                            \
  .program_destroy = cuda_program_destroy, .launch = cuda_launch, .fft_create = cuda_fft_create,            \
  .fft_destroy = cuda_fft_destroy, .transform = cuda_transform

const Backend cuda_backend = {
    SHARED_WITH_HIP,
    .survey = cuda_survey,
    .open = cuda_open,
    .reach = reach,
    .buffer_export = export_buffer,
    .buffer_import = import_buffer,
    .import_destroy = import_destroy,
    .graph_begin = graph_begin,
    .graph_end = graph_end,
    .graph_launch = graph_launch,
    .graph_destroy = graph_destroy,
    .node_launch = cuda_node_launch,
    .graph_of_nodes = graph_of_nodes,
    .profiler_enable = profiler_enable,
    .prefer_shared = prefer_shared,
};

const Backend hip_backend = {SHARED_WITH_HIP, .survey = hip_survey, .open = hip_open};
