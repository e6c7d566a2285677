/* A stream whose work is timed by name when a profile is asked for. */
#ifndef SALTUS_SPACE_QUEUE_H
#define SALTUS_SPACE_QUEUE_H

#include "base/error.h"
#include "saltus/device.h"

enum { PROFILE_MAX_REGIONS = 64 };

/* Starts as {device}. */
typedef struct Profile {
  saltus_device *device;
  int count;
  const char *names[PROFILE_MAX_REGIONS];
  saltus_timer *timers[PROFILE_MAX_REGIONS];
} Profile;

typedef struct Queue {
  saltus_stream *stream;
  Profile *profile; /* NULL: nothing is timed */
} Queue;

/* Runs `call`, which enqueues on the queue's stream, inside the region `name`, a literal. Returns on failure. */
#define TIMED(queue, name, error, call)                     \
  do {                                                      \
    saltus_timer *region = NULL;                            \
    TRY(queue_open_region(queue, name, &region, error));    \
    TRY(call);                                              \
    TRY(saltus_timer_close((queue).stream, region, error)); \
  } while (0)

/* SALTUS_LAUNCH inside the region `name`. Returns on failure. */
#define ENQUEUE(queue, name, kernel, config, error, ...) \
  TIMED(queue, name, error, SALTUS_LAUNCH((queue).stream, kernel, config, error, __VA_ARGS__))

saltus_status queue_open_region(Queue queue, const char *name, saltus_timer **region, saltus_error *error);

#endif
