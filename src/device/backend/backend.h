/* What a back end provides. The front end checks every argument first, so a back end only does the work. */
#pragma once

#include "base/error.h"
#include "device/backend/types.h"
#include "saltus/device.h"

enum { MAX_DEVICES = 64 }; /* of one back end */

typedef struct Candidate {
  saltus_device_info info;
  double speed; /* ranks the devices of one back end */
} Candidate;

typedef struct Survey {
  Candidate candidates[MAX_DEVICES];
  int count;
} Survey;

typedef struct Build {
  const saltus_program_source *source;
  const char *text; /* the source, after this run's constants and defines; the host may get none */
  const void *constants;
  size_t constants_bytes;
  bool merges; /* its kernels get their merged form too */
} Build;

enum { MAX_MERGED = 16 };

struct saltus_kernel {
  const saltus_kernel_source *source;
  saltus_device *device;
  /* The back end sets the rest. */
  void *handle;
  int max_block;
  size_t static_shared_bytes;
  uint64_t identity; /* the same for kernels of several devices whose launches can be merged */
  struct {
    void *handle;
    int max_block, max_launches;
  } merged; /* the form that does several launches in one, or zeros */
};

/* One end of a copy: a buffer's handle and an offset, or else host memory. */
typedef struct Place {
  void *buffer;
  size_t offset;
  void *host;
} Place;

typedef struct Copy {
  Place to, from;
  size_t bytes;
} Copy;

typedef struct Fill {
  Place to;
  size_t bytes;
  uint32_t word;
} Fill;

typedef struct Launch {
  const saltus_kernel *kernel;
  saltus_launch_config config;
  void *arguments[SALTUS_MAX_PARAMETERS]; /* the address of each value; a buffer's value is its handle */
} Launch;

/* Launches of one kernel, with one size of block, that are done as one. */
typedef struct Node {
  const Launch *launches[MAX_MERGED];
  int count;
  saltus_priority priority;
  int *after, after_count; /* in a list of nodes, the earlier ones that it must follow */
} Node;

typedef struct Transform {
  void *fft, *real, *spectrum;
  bool forward;
} Transform;

/* Objects are handles of the back end's own. A create that fails may leave a handle, which is then destroyed. */
typedef struct Backend {
  /* Fails, saying why, if it finds no device. */
  saltus_status (*survey)(Survey *survey, saltus_error *error);
  /* May amend `info`, and on failure set its status. */
  saltus_status (*open)(saltus_device_info *info, int host_threads, saltus_device_limits *limits, void **context,
                        saltus_error *error);
  void (*close)(void *context);
  /* Optional: device_enter and device_leave. */
  void *(*enter)(void *context);
  void (*leave)(void *context, void *earlier);

  saltus_status (*stream_create)(void *context, saltus_priority priority, void **stream, saltus_error *error);
  void (*stream_destroy)(void *context, void *stream);
  /* With `done` it only checks; with NULL it waits. So does event_finish. */
  saltus_status (*stream_finish)(void *context, void *stream, bool *done, saltus_error *error);
  saltus_status (*stream_wait_event)(void *context, void *stream, void *event, saltus_error *error);

  saltus_status (*event_create)(void *context, bool timed, void **event, saltus_error *error);
  void (*event_destroy)(void *context, void *event);
  saltus_status (*event_record)(void *context, void *stream, void *event, saltus_error *error);
  saltus_status (*event_finish)(void *context, void *event, bool *done, saltus_error *error);
  saltus_status (*event_elapsed)(void *context, void *start, void *end, double *seconds, saltus_error *error);

  bool creates_zeros; /* otherwise a new buffer gets a fill */
  saltus_status (*buffer_create)(void *context, size_t bytes, void **buffer, saltus_error *error);
  void (*buffer_destroy)(void *context, void *buffer);
  saltus_status (*pinned_create)(void *context, size_t bytes, void **pinned, void **memory, saltus_error *error);
  void (*pinned_destroy)(void *context, void *pinned);
  saltus_status (*copy)(void *context, void *stream, const Copy *copy, saltus_error *error);
  saltus_status (*fill)(void *context, void *stream, const Fill *fill, saltus_error *error);

  saltus_status (*program_create)(void *context, const Build *build, saltus_kernel *kernels, void **program,
                                  saltus_error *error);
  void (*program_destroy)(void *context, void *program);
  saltus_status (*launch)(void *context, void *stream, const Launch *launch, saltus_error *error);

  saltus_status (*fft_create)(void *context, const int size[3], FftAxes axes, void **fft, size_t *work_bytes,
                              saltus_error *error);
  void (*fft_destroy)(void *context, void *fft);
  saltus_status (*transform)(void *context, void *stream, const Transform *transform, saltus_error *error);

  /* Optional: without them, the front end records the commands and replays them. */
  saltus_status (*graph_begin)(void *context, void *stream, saltus_error *error);
  saltus_status (*graph_end)(void *context, void *stream, void **graph, saltus_error *error);
  saltus_status (*graph_launch)(void *context, void *stream, void *graph, saltus_error *error);
  void (*graph_destroy)(void *context, void *graph);

  /* Optional, for device/merge/merging.h. The launches may be of other devices on the same card. */
  saltus_status (*node_launch)(void *context, void *stream, const Node *node, saltus_error *error);
  saltus_status (*graph_of_nodes)(void *context, const Node *nodes, int count, void **graph, saltus_error *error);

  /* Optional. The first does as `launch` would for each in turn, and says which one failed. */
  saltus_status (*launch_series)(void *context, void *stream, const Launch *const *launches, int count, int *failed,
                                 saltus_error *error);
  saltus_status (*reach)(void *context, void *other_context, saltus_error *error); /* see device_reach */
  saltus_status (*buffer_export)(void *context, void *buffer, PeerKey *key, saltus_error *error);
  saltus_status (*buffer_import)(void *context, const PeerKey *key, void **buffer, saltus_error *error);
  void (*import_destroy)(void *context, void *buffer);

  void (*profiler_enable)(void *context, bool enabled); /* optional */
  void (*prefer_shared)(void *context, void *kernel);   /* optional; see device/carveout.h */
  void (*forgo_timers)(void *context);                  /* optional; see device/untimed.h */
} Backend;

extern const Backend host_backend, cuda_backend, hip_backend, opencl_backend;
