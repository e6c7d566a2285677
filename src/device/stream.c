/* Streams and the events between them. */
#include "device/graph.h"
#include "device/sharing.h"

saltus_status saltus_stream_create(saltus_device *device, saltus_priority priority, saltus_stream **stream,
                                   saltus_error *error) {
  saltus_stream *self = *stream =
      object_create(device, OBJECT_STREAM, sizeof *self, device->backend->stream_destroy, error);
  if (!self) return SALTUS_ERROR_MEMORY;
  self->priority = priority;
  const saltus_status status = device->backend->stream_create(device->context, priority, &self->object.handle, error);
  *stream = object_keep(self, status);
  return status;
}

void saltus_stream_destroy(saltus_stream *stream) {
  if (!stream) return;
  if (stream->capture) saltus_graph_end(capture_origin(stream->capture), NULL, NULL);
  saltus_stream_wait(stream, NULL);
  object_destroy(stream);
}

void *stream_handle(const saltus_stream *stream) {
  return stream->object.handle;
}

static saltus_status finish_stream(saltus_stream *stream, bool *done, saltus_error *error) {
  TRY(capture_forbid(stream, "wait for a stream", error));
  const saltus_device *device = stream->object.device;
  TRY(device_check_alive(device, error));
  if (stream->participant && !done) TRY(stream->leave_queue(stream, error));
  return device->backend->stream_finish(device->context, stream->object.handle, done, error);
}

saltus_status saltus_stream_wait(saltus_stream *stream, saltus_error *error) {
  return finish_stream(stream, NULL, error);
}

saltus_status saltus_stream_query(saltus_stream *stream, bool *done, saltus_error *error) {
  return finish_stream(stream, done, error);
}

saltus_status saltus_event_create(saltus_device *device, saltus_event **event, saltus_error *error) {
  saltus_event *self = *event =
      object_create(device, OBJECT_OTHER, sizeof *self, device->backend->event_destroy, error);
  if (!self) return SALTUS_ERROR_MEMORY;
  const saltus_status status = device->backend->event_create(device->context, false, &self->object.handle, error);
  *event = object_keep(self, status);
  return status;
}

void saltus_event_destroy(saltus_event *event) {
  if (event && event->capture) saltus_graph_end(capture_origin(event->capture), NULL, NULL);
  object_destroy(event);
}

/* A replayed list runs in the order of its capture, which already honours every event. */
static bool backend_sees_events(const saltus_stream *stream) {
  return !stream->capture || !stream->capture->is_list;
}

saltus_status saltus_event_record(saltus_stream *stream, saltus_event *event, saltus_error *error) {
  TRY(object_check(stream, event, "event", error));
  const saltus_device *device = stream->object.device;
  if (backend_sees_events(stream))
    TRY(device->backend->event_record(device->context, stream->object.handle, event->object.handle, error));
  if (stream->capture) return capture_record(stream, event, error);
  event->capture = NULL;
  event->state = EVENT_RECORDED;
  return SALTUS_OK;
}

static saltus_status refuse_captured_event(saltus_error *error) {
  return FAIL(error, SALTUS_ERROR_ARGUMENT,
              "An event that was last recorded in a graph's capture cannot be waited for outside it.");
}

static bool are_on_peers(const saltus_stream *stream, const saltus_event *event) {
  return stream && event &&
         (stream->object.device->reached_by == event->object.device ||
          event->object.device->reached_by == stream->object.device);
}

saltus_status saltus_stream_wait_event(saltus_stream *stream, saltus_event *event, saltus_error *error) {
  if (!are_on_peers(stream, event)) TRY(object_check(stream, event, "event", error));
  if (event->state == EVENT_NEW) return SALTUS_OK;
  if (stream->capture || event->capture) {
    TRY(capture_wait(stream, event, error));
  } else if (event->state == EVENT_CAPTURED) {
    return refuse_captured_event(error);
  }
  if (!backend_sees_events(stream)) return SALTUS_OK;
  const saltus_device *device = stream->object.device;
  return device->backend->stream_wait_event(device->context, stream->object.handle, event->object.handle, error);
}

static saltus_status finish_event(saltus_event *event, bool *done, saltus_error *error) {
  if (!event) return FAIL(error, SALTUS_ERROR_ARGUMENT, "The event is NULL.");
  const EventState state = event->state;
  if (state == EVENT_CAPTURED) return refuse_captured_event(error);
  if (done) *done = true;
  if (state == EVENT_NEW) return SALTUS_OK;
  const saltus_device *device = event->object.device;
  TRY(device_check_alive(device, error));
  return device->backend->event_finish(device->context, event->object.handle, done, error);
}

saltus_status saltus_event_wait(saltus_event *event, saltus_error *error) {
  return finish_event(event, NULL, error);
}

saltus_status saltus_event_query(saltus_event *event, bool *done, saltus_error *error) {
  return finish_event(event, done, error);
}
