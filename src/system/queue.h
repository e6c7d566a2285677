/* A stream whose work is timed by name when a profile is asked for. */
#pragma once

#include "system/profile.h"

typedef struct Queue {
  saltus_stream *stream;
  Profile *profile; /* NULL: nothing is timed */
} Queue;

/* Runs `call`, which enqueues on the queue's stream, inside the region `name`, a literal. Returns on failure. */
#define TIMED(queue, name, error, call)                                             \
  do {                                                                              \
    saltus_timer *timed = NULL;                                                     \
    TRY(profile_open_region((queue).profile, (queue).stream, name, &timed, error)); \
    saltus_range_push(name);                                                        \
    const saltus_status enqueued = (call);                                          \
    saltus_range_pop();                                                             \
    TRY(enqueued);                                                                  \
    TRY(saltus_timer_close((queue).stream, timed, error));                          \
  } while (0)

/* SALTUS_LAUNCH inside the region `name`. Returns on failure. */
#define ENQUEUE(queue, name, kernel, config, error, ...) \
  TIMED(queue, name, error, SALTUS_LAUNCH((queue).stream, kernel, config, error, __VA_ARGS__))
