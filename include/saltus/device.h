/* One interface to CUDA, OpenCL and the host's threads. saltus/kernel.h says how to write the kernels.
 *
 * A device owns all that is made on it, and closing it destroys what is left. Every destroy accepts NULL. Destroy an
 * object only after the work that uses it has finished. A stream, with its timers, takes work from one thread at a
 * time; waiting, creating and building are safe from any thread. Sizes and offsets are in bytes. Structs that the
 * library returns by pointer may grow at their end. */
#ifndef SALTUS_DEVICE_H
#define SALTUS_DEVICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "saltus/error.h"
#include "saltus/kernel/source.h"

typedef struct saltus_device_list saltus_device_list;
typedef struct saltus_device saltus_device;
typedef struct saltus_stream saltus_stream;
typedef struct saltus_event saltus_event;
typedef struct saltus_buffer saltus_buffer;
typedef struct saltus_program saltus_program;
typedef struct saltus_kernel saltus_kernel;
typedef struct saltus_graph saltus_graph;
typedef struct saltus_timer saltus_timer;
typedef struct saltus_fft saltus_fft;

/* ---- Detection ---- */

typedef enum saltus_backend {
  SALTUS_BACKEND_HOST = 0,
  SALTUS_BACKEND_CUDA = 1,
  SALTUS_BACKEND_OPENCL = 2,
  SALTUS_BACKEND_HIP = 3
} saltus_backend;

typedef enum saltus_device_status {
  SALTUS_DEVICE_COMPATIBLE = 0,
  SALTUS_DEVICE_TOO_OLD = 1,
  SALTUS_DEVICE_NOT_WORKING = 2,
  SALTUS_DEVICE_BUSY = 3
} saltus_device_status;

typedef struct saltus_device_info {
  saltus_backend backend;
  int index;      /* among the back end's devices */
  char label[24]; /* what chooses it: "cpu", "cuda:0", "opencl:1" */
  char name[256];
  char version[256]; /* architecture and driver, in words */
  uint64_t memory_bytes;
  int compute_units; /* multiprocessors; on the host, threads */
  bool is_gpu;
  saltus_device_status status;
  char problem[512]; /* why it is not compatible, or empty */
} saltus_device_info;

/* Lists every device, the host too, and runs a sanity kernel on each. Fails only if host memory runs out. */
saltus_status saltus_devices_detect(saltus_device_list **list, saltus_error *error);
int saltus_devices_count(const saltus_device_list *list);
const saltus_device_info *saltus_devices_at(const saltus_device_list *list, int position);
/* Why `backend` found no device, or NULL if it found some. */
const char *saltus_devices_absence(const saltus_device_list *list, saltus_backend backend);
void saltus_devices_destroy(saltus_device_list *list);

const char *saltus_backend_name(saltus_backend backend);            /* "cpu", "cuda", "opencl", "hip" */
const char *saltus_device_status_name(saltus_device_status status); /* "compatible", "too old", ... */

/* ---- Opening ---- */

typedef struct saltus_device_choice {
  int backend;   /* a saltus_backend, or -1 for any */
  int index;     /* or -1 for the fastest that works */
  bool gpu_only; /* "gpu" */
} saltus_device_choice;

/* Reads "auto" (or NULL), "cpu", "cuda[:N]", "hip[:N]", "opencl[:N]" or "gpu[:N]", which is a GPU of any back end. */
saltus_status saltus_device_parse(const char *text, saltus_device_choice *choice, saltus_error *error);

typedef struct saltus_device_limits {
  int lane_count;          /* LANE_COUNT: 32, or in OpenCL also 8 or 16; 1 on the host */
  int max_block;           /* threads a block; 1 on the host */
  int max_lane_block;      /* the same, for kernels that use lane operations */
  size_t max_shared_bytes; /* static and dynamic together, a block */
  uint64_t max_buffer_bytes;
  int max_uniform_block; /* threads a block, for kernels in which the whole block makes each lane operation together */
} saltus_device_limits;

/* Opens the fastest working device that `choice` (see saltus_device_parse) allows, and never another. `host_threads`
 * matters only to the host back end; 0 means OpenMP's default. */
saltus_status saltus_device_open(const char *choice, int host_threads, saltus_device **device, saltus_error *error);
void saltus_device_close(saltus_device *device);
const saltus_device_info *saltus_device_get_info(const saltus_device *device);
const saltus_device_limits *saltus_device_get_limits(const saltus_device *device);
/* A sentence for the log: why this device was chosen. */
const char *saltus_device_reason(const saltus_device *device);
/* Of buffers and FFT work areas. */
uint64_t saltus_device_bytes_in_use(saltus_device *device);
uint64_t saltus_device_peak_bytes(saltus_device *device);

/* ---- Streams and events. Work on one stream runs in order; only events order work between streams. ---- */

typedef enum saltus_priority {
  SALTUS_PRIORITY_LOW = -1,
  SALTUS_PRIORITY_NORMAL = 0,
  SALTUS_PRIORITY_HIGH = 1
} saltus_priority;

saltus_status saltus_stream_create(saltus_device *device, saltus_priority priority, saltus_stream **stream,
                                   saltus_error *error);
void saltus_stream_destroy(saltus_stream *stream);
saltus_status saltus_stream_wait(saltus_stream *stream, saltus_error *error);
saltus_status saltus_stream_query(saltus_stream *stream, bool *done, saltus_error *error);

/* An event that was never recorded counts as done. */
saltus_status saltus_event_create(saltus_device *device, saltus_event **event, saltus_error *error);
void saltus_event_destroy(saltus_event *event);
saltus_status saltus_event_record(saltus_stream *stream, saltus_event *event, saltus_error *error);
/* Makes later work on `stream` wait for the event's latest record. The caller does not wait. */
saltus_status saltus_stream_wait_event(saltus_stream *stream, saltus_event *event, saltus_error *error);
saltus_status saltus_event_wait(saltus_event *event, saltus_error *error);
saltus_status saltus_event_query(saltus_event *event, bool *done, saltus_error *error);

/* ---- Memory ---- */

/* Zero-filled by the time the call returns. A size of zero is allowed. */
saltus_status saltus_buffer_create(saltus_device *device, size_t bytes, saltus_buffer **buffer, saltus_error *error);
void saltus_buffer_destroy(saltus_buffer *buffer);
size_t saltus_buffer_size(const saltus_buffer *buffer);

/* Zero-filled host memory that asynchronous copies can use. */
saltus_status saltus_pinned_create(saltus_device *device, size_t bytes, void **memory, saltus_error *error);
void saltus_pinned_destroy(saltus_device *device, void *memory);
/* Pinned memory of the buffer's size, made on the first call and destroyed with the buffer. On the host back end it is
 * the buffer itself, and a copy between the same offsets of the two costs nothing. So a write to one leaves those bytes
 * of the other undefined, until they are copied. */
saltus_status saltus_buffer_mirror(saltus_buffer *buffer, void **memory, saltus_error *error);
/* Whether all of the range lies in pinned memory of this device. */
bool saltus_is_pinned(saltus_device *device, const void *memory, size_t bytes);

/* These take any host memory, run after the stream's earlier work, and return when done. */
saltus_status saltus_upload(saltus_stream *stream, saltus_buffer *to, size_t offset, const void *from, size_t bytes,
                            saltus_error *error);
saltus_status saltus_download(saltus_stream *stream, void *to, const saltus_buffer *from, size_t offset, size_t bytes,
                              saltus_error *error);
/* The rest only enqueue. Host memory must be pinned, and left alone until the copy has run. */
saltus_status saltus_upload_async(saltus_stream *stream, saltus_buffer *to, size_t offset, const void *from,
                                  size_t bytes, saltus_error *error);
saltus_status saltus_download_async(saltus_stream *stream, void *to, const saltus_buffer *from, size_t offset,
                                    size_t bytes, saltus_error *error);
/* The ranges must not overlap. */
saltus_status saltus_copy(saltus_stream *stream, saltus_buffer *to, size_t to_offset, const saltus_buffer *from,
                          size_t from_offset, size_t bytes, saltus_error *error);
/* Repeats `word`; `offset` and `bytes` are multiples of four. */
saltus_status saltus_fill(saltus_stream *stream, saltus_buffer *buffer, size_t offset, size_t bytes, uint32_t word,
                          saltus_error *error);
saltus_status saltus_clear(saltus_stream *stream, saltus_buffer *buffer, saltus_error *error);

/* ---- Programs and launches ---- */

typedef struct saltus_define {
  const char *name;
  int value;
} saltus_define;

/* Compiles `source`, which PROGRAM() defines. `constants`, a struct of 4-byte fields or NULL, is copied, and kernels
 * see it through CONSTANTS(). `defines` reach CUDA and OpenCL only: the host's code was compiled with the application,
 * so the source must give each a default under #ifndef that is right for the host. */
saltus_status saltus_program_build(saltus_device *device, const saltus_program_source *source, const void *constants,
                                   size_t constants_bytes, const saltus_define *defines, int define_count,
                                   saltus_program **program, saltus_error *error);
void saltus_program_destroy(saltus_program *program);
/* The kernel lives as long as its program. */
saltus_status saltus_program_kernel(saltus_program *program, const char *name, saltus_kernel **kernel,
                                    saltus_error *error);
int saltus_kernel_max_block(const saltus_kernel *kernel);

typedef struct saltus_launch_config {
  int64_t blocks; /* with none, the launch is checked and does nothing */
  int block_size;
  int grain;           /* the fewest blocks that are worth waking a host thread for; 0 means 1 */
  size_t shared_bytes; /* for DYNAMIC_SHARED */
} saltus_launch_config;

/* Each clamps `preferred_block` to what the kernel allows, which is 1 on the host. */
/* At least `items` threads. */
saltus_launch_config saltus_config_items(const saltus_kernel *kernel, int64_t items, int preferred_block);
saltus_launch_config saltus_config_blocks(const saltus_kernel *kernel, int64_t blocks, int preferred_block,
                                          size_t shared_bytes);
/* For kernels with lane operations: blocks of whole warps, within max_lane_block. At least `warps` warps. */
saltus_launch_config saltus_config_warps(const saltus_kernel *kernel, int64_t warps, int preferred_block,
                                         size_t shared_bytes_per_warp);
saltus_launch_config saltus_config_lane_blocks(const saltus_kernel *kernel, int64_t blocks, int preferred_block,
                                               size_t shared_bytes);
/* The same within max_uniform_block, which is far more where a GPU has no lane operations of its own. */
saltus_launch_config saltus_config_uniform_blocks(const saltus_kernel *kernel, int64_t blocks, int preferred_block,
                                                  size_t shared_bytes);

/* Made by SALTUS_LAUNCH, SALTUS_ARGUMENT and SALTUS_STRUCT. */
typedef struct saltus_argument {
  saltus_argument_kind kind;
  size_t size;
  union {
    const saltus_buffer *buffer;
    const void *bytes; /* of a struct; copied by the launch */
    uint32_t word;
    uint64_t long_word;
    float real;
    double long_real;
  } as;
} saltus_argument;

saltus_status saltus_launch(saltus_stream *stream, const saltus_kernel *kernel, saltus_launch_config config,
                            const saltus_argument *arguments, int argument_count, saltus_error *error);

/* SALTUS_LAUNCH(stream, kernel, config, error, positions, count, 0.5F, SALTUS_STRUCT(settings)). An argument is a
 * buffer, NULL, a 32- or 64-bit integer (a bool goes as an int), a float, a double or a wrapped struct. Its kind and
 * size must be those of the kernel's parameter: nothing is converted. */
#define SALTUS_LAUNCH(stream, kernel, config, error, ...)                                                   \
  saltus_launch(stream, kernel, config, (const saltus_argument[]){SALTUS_EACH(SALTUS_LISTED, __VA_ARGS__)}, \
                SALTUS_COUNT(__VA_ARGS__), error)
#define SALTUS_STRUCT(lvalue) ((saltus_argument){SALTUS_ARGUMENT_STRUCT, sizeof(lvalue), {.bytes = &(lvalue)}})
/* clang-format off */
#define SALTUS_ARGUMENT(value)                                                                \
  _Generic((value),                                                                           \
      saltus_buffer *: saltus_argument_buffer, const saltus_buffer *: saltus_argument_buffer, \
      void *: saltus_argument_null, saltus_argument: saltus_argument_same,                    \
      bool: saltus_argument_int, int: saltus_argument_int, unsigned: saltus_argument_unsigned, \
      int64_t: saltus_argument_int64, uint64_t: saltus_argument_uint64,                       \
      float: saltus_argument_float, double: saltus_argument_double)(value)
/* clang-format on */
#define SALTUS_LISTED(value) SALTUS_ARGUMENT(value),

static inline saltus_argument saltus_argument_buffer(const saltus_buffer *buffer) {
  return (saltus_argument){SALTUS_ARGUMENT_BUFFER, sizeof(void *), {.buffer = buffer}};
}
static inline saltus_argument saltus_argument_null(const void *null) {
  return (saltus_argument){null ? SALTUS_ARGUMENT_INVALID : SALTUS_ARGUMENT_BUFFER, sizeof null, {.buffer = NULL}};
}
static inline saltus_argument saltus_argument_same(saltus_argument argument) {
  return argument;
}
static inline saltus_argument saltus_argument_unsigned(unsigned value) {
  return (saltus_argument){SALTUS_ARGUMENT_INTEGER, sizeof value, {.word = value}};
}
static inline saltus_argument saltus_argument_int(int value) {
  return saltus_argument_unsigned((unsigned)value);
}
static inline saltus_argument saltus_argument_uint64(uint64_t value) {
  return (saltus_argument){SALTUS_ARGUMENT_INTEGER, sizeof value, {.long_word = value}};
}
static inline saltus_argument saltus_argument_int64(int64_t value) {
  return saltus_argument_uint64((uint64_t)value);
}
static inline saltus_argument saltus_argument_float(float value) {
  return (saltus_argument){SALTUS_ARGUMENT_REAL, sizeof value, {.real = value}};
}
static inline saltus_argument saltus_argument_double(double value) {
  return (saltus_argument){SALTUS_ARGUMENT_REAL, sizeof value, {.long_real = value}};
}

/* ---- Graphs ----
 * Between begin and end, on one thread, the stream records its launches, fills, asynchronous copies and FFTs instead
 * of running them. Another stream joins by waiting for an event recorded in the capture, and the first stream must in
 * turn wait for all its work before the end. Such events are only edges of the graph: record them anew before using
 * them outside it, and do not wait inside it for a record made outside. While it captures, the thread must not
 * create or destroy anything, nor wait. Argument values are frozen; pinned memory is read at each replay. */
saltus_status saltus_graph_begin(saltus_stream *stream, saltus_error *error);
/* Ends the capture, also when it fails. A NULL `graph` discards it. */
saltus_status saltus_graph_end(saltus_stream *stream, saltus_graph **graph, saltus_error *error);
saltus_status saltus_graph_launch(saltus_stream *stream, saltus_graph *graph, saltus_error *error);
void saltus_graph_destroy(saltus_graph *graph);

/* ---- Region timers. A NULL timer is off and costs nothing; so is any timer while its stream is captured. ---- */

saltus_status saltus_timer_create(saltus_device *device, saltus_timer **timer, saltus_error *error);
void saltus_timer_destroy(saltus_timer *timer);
/* Neither waits for the device. */
saltus_status saltus_timer_open(saltus_stream *stream, saltus_timer *timer, saltus_error *error);
saltus_status saltus_timer_close(saltus_stream *stream, saltus_timer *timer, saltus_error *error);
/* Waits for the closed regions. Any result may be NULL. */
saltus_status saltus_timer_read(saltus_timer *timer, double *last_seconds, double *total_seconds, int64_t *count,
                                saltus_error *error);
saltus_status saltus_timer_reset(saltus_timer *timer, saltus_error *error);
/* For a timeline. From now on `hook` hears of each region, in some later call on the timer, with its start in seconds
 * since the start of the only region of `origin`, which must be done. */
typedef void saltus_region_hook(void *self, double start_seconds, double seconds);
saltus_status saltus_timer_watch(saltus_timer *timer, const saltus_timer *origin, saltus_region_hook *hook, void *self,
                                 saltus_error *error);

/* ---- For profilers such as Nsight. Without one, these do nothing. ---- */

/* A named range of the calling thread, by NVTX, if its header was there when the library was built. */
void saltus_range_push(const char *name);
void saltus_range_pop(void);
/* Starts or stops a CUDA profiler's collection. */
void saltus_profiler_enable(saltus_device *device, bool enabled);

/* ---- 3D real FFT ----
 * Single precision, out of place, unnormalised, last index fastest, any size. `real` holds size[0] * size[1] * size[2]
 * floats, and `spectrum` size[0] * size[1] * (size[2] / 2 + 1) pairs. Forward has exp(-i...); backward may destroy
 * the spectrum. A plan runs on one stream at a time. On OpenCL, size[2] must be at least 2. */
saltus_status saltus_fft_create(saltus_device *device, const int size[3], saltus_fft **fft, saltus_error *error);
void saltus_fft_destroy(saltus_fft *fft);
saltus_status saltus_fft_forward(saltus_stream *stream, saltus_fft *fft, saltus_buffer *real, saltus_buffer *spectrum,
                                 saltus_error *error);
saltus_status saltus_fft_backward(saltus_stream *stream, saltus_fft *fft, saltus_buffer *spectrum, saltus_buffer *real,
                                  saltus_error *error);

#endif
