/* The streams on which a step's force terms run side by side. */
#pragma once

#include "system/device.h"
#include "system/queue.h"

typedef enum StreamRole {
  STREAM_MAIN,  /* the device's own, with the longest chain of launches */
  STREAM_PAIRS, /* the launch that fills the device */
  STREAM_SHORT, /* terms of a launch or two */
  STREAM_CHAIN, /* other long chains */
  STREAM_HALO,  /* what other domains wait for */
  STREAM_COUNT
} StreamRole;

typedef struct Streams {
  saltus_stream *streams[STREAM_COUNT];
  saltus_event *events[STREAM_COUNT];
  bool on_cpu, has_slow_events;
  /* Of the present step. */
  Queue main;
  StreamRole start; /* whose mark a stream waits for before its first work */
  bool forked[STREAM_COUNT];
} Streams;

saltus_status streams_create(const Device *device, Streams *streams, saltus_error *error);
/* For a role beyond those that every simulation has. */
saltus_status streams_add(const Device *device, StreamRole role, Streams *streams, saltus_error *error);

/* The other streams start from here. */
saltus_status streams_fork(Streams *streams, Queue main, saltus_error *error);
saltus_status streams_take(Streams *streams, StreamRole role, Queue *queue, saltus_error *error);
/* Those not yet taken start after the work so far of this role. */
saltus_status streams_follow(Streams *streams, StreamRole role, saltus_error *error);
/* The main stream waits for it. */
saltus_status streams_join(const Streams *streams, StreamRole role, saltus_error *error);
