/* The front end's objects, behind the handles of saltus/device.h. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "device/backend/backend.h"
#include "device/sharing.h"

typedef enum ObjectKind { OBJECT_STREAM, OBJECT_PINNED, OBJECT_OTHER } ObjectKind;

/* The first member of everything that a device owns. */
typedef struct Object {
  struct Object *older, *newer;
  saltus_device *device;
  ObjectKind kind;
  void *handle; /* the back end's */
  void (*destroy_handle)(void *context, void *handle);
  void (*release)(struct Object *object); /* optional: frees what else it holds */
  size_t device_bytes;
  size_t allocated_bytes; /* if the handle is a whole allocation of memory */
} Object;

/* One allocation from which small ones are cut. They end with it, when the device is closed. */
typedef struct Slab {
  char *next;
  size_t left;
} Slab;

struct saltus_device {
  const Backend *backend;
  void *context;
  saltus_device_info info;
  saltus_device_limits limits;
  char reason[2048];
  int generation;                  /* of the process that opened it */
  saltus_stream *service;          /* zeroes new buffers */
  const saltus_device *reached_by; /* see device_reach */
  bool merges, has_fft;
  saltus_device *next_joined; /* see device/reuse.h, which one that merges has joined */
  pthread_mutex_t lock;       /* guards the rest */
  Object *newest;
  Slab buffer_slab, pinned_slab;
  uint64_t bytes_in_use, peak_bytes;
};

enum { MAX_CAPTURED_STREAMS = 48 };

/* For each stream in a capture, the last of its commands that is known to come before some point. Those of all streams
 * are numbered together, from 1. */
typedef struct Progress {
  int commands[MAX_CAPTURED_STREAMS];
} Progress;

struct saltus_stream {
  Object object;
  saltus_graph *_Atomic capture; /* the graph that it is recording into */
  int member;                    /* its number in that capture */
  Progress progress;
  saltus_priority priority;
  /* Of a stream that has joined others: see device/merge/merging.h. The second waits for its work in their queue. */
  struct Participant *participant;
  saltus_status (*leave_queue)(saltus_stream *stream, saltus_error *error);
};

typedef enum EventState { EVENT_NEW, EVENT_RECORDED, EVENT_CAPTURED } EventState;

struct saltus_event {
  Object object;
  _Atomic EventState state;
  saltus_graph *capture; /* while the capture that recorded it lasts */
  Progress progress;
};

struct saltus_buffer {
  Object object;
  size_t bytes; /* after a resize, object.device_bytes may be more */
  struct Pinned *mirror;
};

enum { ARGUMENT_ALIGNMENT = 16 };

typedef struct Command {
  enum { COMMAND_COPY, COMMAND_FILL, COMMAND_LAUNCH, COMMAND_TRANSFORM } kind;
  union {
    Copy copy;
    Fill fill;
    Launch launch;
    Transform transform;
  };
} Command;

static inline bool device_reaches(const saltus_device *device, const saltus_device *other) {
  return device == other || other->reached_by == device;
}

/* A fork's child cannot use its parent's devices. */
static inline bool devices_share_card(const saltus_device *a, const saltus_device *b) {
  return a->backend == b->backend && a->info.index == b->info.index && a->generation == b->generation;
}

/* Refuses a device that a fork has left without its driver. */
saltus_status device_check_alive(const saltus_device *device, saltus_error *error);

/* A zeroed object of `bytes` that the device now owns. NULL, with `error` set, if there is no room. */
void *object_create(saltus_device *device, ObjectKind kind, size_t bytes, void (*destroy_handle)(void *, void *),
                    saltus_error *error);
void object_destroy(void *object);
void object_free(Object *object); /* one that has left its device's list */
/* Returns the object if `status` says that it was set up, and otherwise destroys it and returns NULL. */
void *object_keep(void *object, saltus_status status);
void object_count_bytes(Object *object, size_t bytes);
/* Refuses a missing object, or one that belongs to another device than the stream. */
saltus_status object_check(const saltus_stream *stream, const void *object, const char *noun, saltus_error *error);

/* Opens the device that `info` describes and runs the sanity kernel, unless simulations are sharing its card already. A
 * failure is also written to `info`. */
saltus_status device_start(const Backend *backend, saltus_device_info *info, int host_threads, saltus_device **device,
                           saltus_error *error);

/* Only where a buffer's handle is its address. It saves the driver's calls for small buffers. */
saltus_status memory_add_slabs(saltus_device *device, saltus_error *error);

/* Runs a checked command, or records it if the stream is captured. */
saltus_status command_submit(saltus_stream *stream, const Command *command, saltus_error *error);
/* Notes an event's record, or a wait for it, as an edge of the graph under capture. */
saltus_status capture_record(saltus_stream *stream, saltus_event *event, saltus_error *error);
saltus_status capture_wait(saltus_stream *stream, const saltus_event *event, saltus_error *error);
/* The stream that began the capture. */
saltus_stream *capture_origin(const saltus_graph *graph);
/* Refuses a missing stream, or one that is captured; `action` completes "Cannot ...". */
saltus_status capture_forbid(const saltus_stream *stream, const char *action, saltus_error *error);
