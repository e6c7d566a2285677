/* Queues, events and memory. OpenCL 1.2 has no priorities. */
#include "device/opencl/opencl.h"

#include <stdlib.h>

#include "device/backend/support.h"

typedef struct OpenclPinned {
  cl_mem buffer;
  void *memory;
} OpenclPinned;

static void replace(Opencl *cl, OpenclEvent *event, cl_event latest) {
  pthread_mutex_lock(&cl->lock);
  cl_event old = event->latest;
  event->latest = latest;
  pthread_mutex_unlock(&cl->lock);
  if (old) cl->api.ReleaseEvent(old);
}

/* A reference of the caller's own, which outlasts a new record on another thread. */
static cl_event hold(Opencl *cl, const OpenclEvent *event) {
  pthread_mutex_lock(&cl->lock);
  cl_event latest = event->latest;
  if (latest) cl->api.RetainEvent(latest);
  pthread_mutex_unlock(&cl->lock);
  return latest;
}

static saltus_status event_create(void *context, bool timed, void **event, saltus_error *error) {
  *event = device_allocate(sizeof(OpenclEvent), error);
  return *event ? SALTUS_OK : SALTUS_ERROR_MEMORY;
}

static void event_destroy(void *context, void *event) {
  replace(context, event, NULL);
  free(event);
}

/* Under the lock, so that a thread that polls never finds the stream marked and its tail still the old one. */
static saltus_status mark(Opencl *cl, OpenclStream *stream, bool always, saltus_error *error) {
  cl_int code = CL_SUCCESS;
  pthread_mutex_lock(&cl->lock);
  if (atomic_exchange(&stream->unmarked, false) || always) {
    cl_event marker = NULL;
    code = cl->api.EnqueueMarkerWithWaitList(stream->queue, 0, NULL, &marker);
    if (stream->tail.latest) cl->api.ReleaseEvent(stream->tail.latest);
    stream->tail.latest = marker;
    if (code != CL_SUCCESS) atomic_store(&stream->unmarked, true);
  }
  pthread_mutex_unlock(&cl->lock);
  TRY(opencl_check(code, "clEnqueueMarkerWithWaitList", error));
  /* Otherwise a wait elsewhere might never end. */
  return OPENCL_CALL(cl, error, Flush, stream->queue);
}

static saltus_status event_record(void *context, void *stream, void *event, saltus_error *error) {
  Opencl *cl = context;
  OpenclStream *self = stream;
  TRY(mark(cl, self, true, error));
  replace(cl, event, hold(cl, &self->tail));
  return SALTUS_OK;
}

static saltus_status event_finish(void *context, void *event, bool *done, saltus_error *error) {
  Opencl *cl = context;
  cl_event latest = hold(cl, event);
  cl_int state = CL_COMPLETE, code = CL_SUCCESS;
  if (latest) {
    code = done ? cl->api.GetEventInfo(latest, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL)
                : cl->api.WaitForEvents(1, &latest);
    cl->api.ReleaseEvent(latest);
  }
  if (done) *done = state == CL_COMPLETE;
  return opencl_check(state < 0 ? state : code, "Work on the device", error);
}

static saltus_status event_elapsed(void *context, void *start, void *end, double *seconds, saltus_error *error) {
  const Opencl *cl = context;
  const OpenclEvent *events[] = {start, end};
  cl_ulong times[2];
  for (int i = 0; i < 2; i++)
    TRY(OPENCL_CALL(cl, error, GetEventProfilingInfo, events[i]->latest, CL_PROFILING_COMMAND_END, sizeof *times,
                    &times[i], NULL));
  *seconds = times[1] > times[0] ? 1e-9 * (double)(times[1] - times[0]) : 0;
  return SALTUS_OK;
}

static void forgo_timers(void *context) {
  ((Opencl *)context)->forgoes_timers = true;
}

static saltus_status stream_create(void *context, saltus_priority priority, void **stream, saltus_error *error) {
  const Opencl *cl = context;
  OpenclStream *self = *stream = device_allocate(sizeof *self, error);
  if (!self) return SALTUS_ERROR_MEMORY;
  cl_int code = CL_SUCCESS;
  const cl_command_queue_properties properties = cl->forgoes_timers ? 0 : CL_QUEUE_PROFILING_ENABLE;
  self->queue = cl->api.CreateCommandQueue(cl->context, cl->device, properties, &code);
  return opencl_check(code, "clCreateCommandQueue", error);
}

static void stream_destroy(void *context, void *stream) {
  Opencl *cl = context;
  OpenclStream *self = stream;
  replace(cl, &self->tail, NULL);
  if (self->queue) cl->api.ReleaseCommandQueue(self->queue);
  free(self);
}

static saltus_status stream_finish(void *context, void *stream, bool *done, saltus_error *error) {
  Opencl *cl = context;
  OpenclStream *self = stream;
  TRY(mark(cl, self, false, error));
  if (!done) TRY(OPENCL_CALL(cl, error, Finish, self->queue));
  return event_finish(cl, &self->tail, done, error);
}

static saltus_status stream_wait_event(void *context, void *stream, void *event, saltus_error *error) {
  Opencl *cl = context;
  cl_event latest = hold(cl, event);
  const cl_int code = cl->api.EnqueueBarrierWithWaitList(((OpenclStream *)stream)->queue, 1, &latest, NULL);
  cl->api.ReleaseEvent(latest);
  return opencl_enqueued(stream, code, "clEnqueueBarrierWithWaitList", error);
}

static saltus_status buffer_create(void *context, size_t bytes, void **buffer, saltus_error *error) {
  const Opencl *cl = context;
  cl_int code = CL_SUCCESS;
  *buffer = cl->api.CreateBuffer(cl->context, CL_MEM_READ_WRITE, bytes, NULL, &code);
  return opencl_check(code, "clCreateBuffer", error);
}

static void buffer_destroy(void *context, void *buffer) {
  ((const Opencl *)context)->api.ReleaseMemObject(buffer);
}

/* Drivers pin the host side of a mapped buffer. */
static saltus_status pinned_create(void *context, size_t bytes, void **pinned, void **memory, saltus_error *error) {
  const Opencl *cl = context;
  OpenclPinned *self = *pinned = device_allocate(sizeof *self, error);
  if (!self) return SALTUS_ERROR_MEMORY;
  cl_int code = CL_SUCCESS;
  self->buffer = cl->api.CreateBuffer(cl->context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes, NULL, &code);
  TRY(opencl_check(code, "clCreateBuffer", error));
  *memory = self->memory = cl->api.EnqueueMapBuffer(cl->mapping, self->buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                                    bytes, 0, NULL, NULL, &code);
  return opencl_check(code, "clEnqueueMapBuffer", error);
}

static void pinned_destroy(void *context, void *pinned) {
  const Opencl *cl = context;
  OpenclPinned *self = pinned;
  if (self->memory) cl->api.EnqueueUnmapMemObject(cl->mapping, self->buffer, self->memory, 0, NULL, NULL);
  cl->api.Finish(cl->mapping);
  if (self->buffer) cl->api.ReleaseMemObject(self->buffer);
  free(self);
}

static saltus_status copy_bytes(void *context, void *stream, const Copy *copy, saltus_error *error) {
  Opencl *cl = context;
  cl_command_queue queue = ((OpenclStream *)stream)->queue;
  const Place to = copy->to, from = copy->from;
  cl_int code = CL_SUCCESS;
  if (from.host) {
    code = cl->api.EnqueueWriteBuffer(queue, to.buffer, CL_FALSE, to.offset, copy->bytes, from.host, 0, NULL, NULL);
  } else if (to.host) {
    code = cl->api.EnqueueReadBuffer(queue, from.buffer, CL_FALSE, from.offset, copy->bytes, to.host, 0, NULL, NULL);
  } else {
    code = cl->api.EnqueueCopyBuffer(queue, from.buffer, to.buffer, from.offset, to.offset, copy->bytes, 0, NULL, NULL);
  }
  return opencl_enqueued(stream, code, "A copy", error);
}

static saltus_status fill_words(void *context, void *stream, const Fill *fill, saltus_error *error) {
  Opencl *cl = context;
  const cl_int code = cl->api.EnqueueFillBuffer(((OpenclStream *)stream)->queue, fill->to.buffer, &fill->word,
                                                sizeof fill->word, fill->to.offset, fill->bytes, 0, NULL, NULL);
  return opencl_enqueued(stream, code, "clEnqueueFillBuffer", error);
}

const Backend opencl_backend = {
    .survey = opencl_survey,
    .open = opencl_open,
    .close = opencl_close,
    .stream_create = stream_create,
    .stream_destroy = stream_destroy,
    .stream_finish = stream_finish,
    .stream_wait_event = stream_wait_event,
    .event_create = event_create,
    .event_destroy = event_destroy,
    .event_record = event_record,
    .event_finish = event_finish,
    .event_elapsed = event_elapsed,
    .buffer_create = buffer_create,
    .buffer_destroy = buffer_destroy,
    .pinned_create = pinned_create,
    .pinned_destroy = pinned_destroy,
    .copy = copy_bytes,
    .fill = fill_words,
    .program_create = opencl_program_create,
    .program_destroy = opencl_program_destroy,
    .launch = opencl_launch,
    .fft_create = opencl_fft_create,
    .fft_destroy = opencl_fft_destroy,
    .transform = opencl_transform,
    .forgo_timers = forgo_timers,
};
