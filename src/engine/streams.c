#include "engine/streams.h"

#include <string.h>

saltus_status streams_add(const Device *device, StreamRole role, Streams *streams, saltus_error *error) {
  const saltus_priority priority = role == STREAM_PAIRS   ? SALTUS_PRIORITY_LOW
                                   : role == STREAM_SHORT ? SALTUS_PRIORITY_NORMAL
                                                          : SALTUS_PRIORITY_HIGH;
  if (role != STREAM_MAIN) TRY(saltus_stream_create(device->handle, priority, &streams->streams[role], error));
  return saltus_event_create(device->handle, &streams->events[role], error);
}

saltus_status streams_create(const Device *device, Streams *streams, saltus_error *error) {
  *streams = (Streams){.on_cpu = device->simd != SIMD_NONE, .has_slow_events = device_has_slow_events(device)};
  for (StreamRole role = 0; role < STREAM_HALO; role++) TRY(streams_add(device, role, streams, error));
  return SALTUS_OK;
}

saltus_status streams_fork(Streams *streams, Queue main, saltus_error *error) {
  streams->main = main;
  memset(streams->forked, 0, sizeof streams->forked);
  return streams_follow(streams, STREAM_MAIN, error);
}

saltus_status streams_take(Streams *streams, StreamRole role, Queue *queue, saltus_error *error) {
  *queue = streams->main;
  /* Not with a halo: the short terms need it, and the pairs' stream does not wait for it. */
  if (role == STREAM_SHORT && streams->has_slow_events && !streams->streams[STREAM_HALO]) role = STREAM_PAIRS;
  /* A CPU runs one kernel at a time, and each stream has scratch of its own. Only a timeline tells them apart. */
  const bool is_serial = queue->profile ? profile_is_serial(queue->profile) : streams->on_cpu;
  if (!streams->streams[role] || is_serial) return SALTUS_OK;
  queue->stream = streams->streams[role];
  if (streams->forked[role]) return SALTUS_OK;
  streams->forked[role] = true;
  return saltus_stream_wait_event(queue->stream, streams->events[streams->start], error);
}

saltus_status streams_follow(Streams *streams, StreamRole role, saltus_error *error) {
  Queue queue;
  if (!streams->events[role]) return SALTUS_OK;
  TRY(streams_take(streams, role, &queue, error));
  streams->start = role;
  return saltus_event_record(queue.stream, streams->events[role], error);
}

saltus_status streams_join(const Streams *streams, StreamRole role, saltus_error *error) {
  if (!streams->forked[role]) return SALTUS_OK;
  TRY(saltus_event_record(streams->streams[role], streams->events[role], error));
  return saltus_stream_wait_event(streams->main.stream, streams->events[role], error);
}
