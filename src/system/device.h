/* A device as one simulation uses it. Modules take their host memory from `arena` and the rest from `handle`. Both end
 * when it is closed, so no module has anything to destroy. */
#pragma once

#include "base/arena.h"
#include "saltus/device.h"
#include "simd/choice.h"
#include "system/tuning.h"

/* Starts as zeros. */
typedef struct Device {
  saltus_device *handle;
  saltus_stream *stream; /* for set-up, and a step's longest chain of launches */
  bool is_borrowed;      /* those two are another Device's */
  SimdSet simd;
  Tuning tuning;
  bool merges; /* its launches may be merged with those of other simulations */
  Arena arena;
  bool builds_aside; /* see device_build_aside */
  struct PendingBuild *builds;
  struct {
    char *pinned;
    size_t bytes, used;
  } staging; /* see device_upload */
} Device;

/* For `choice`, see saltus_device_open. Close it after a failure too. */
saltus_status device_open(Device *device, const char *choice, int host_threads, saltus_error *error);
/* In place of that. What is made on the handle then lasts until `owner` is closed. */
void device_borrow(Device *device, const Device *owner);
void device_close(Device *device);

/* It is a CPU, and runs a kernel's blocks one after the other. */
static inline bool device_has_one_thread(const Device *device) {
  return device->simd != SIMD_NONE && saltus_device_get_info(device->handle)->compute_units == 1;
}

/* A wait between two streams costs more than a short kernel gains by running beside others. */
static inline bool device_has_slow_events(const Device *device) {
  return saltus_device_get_info(device->handle)->backend == SALTUS_BACKEND_OPENCL;
}

/* Makes `*buffer`, which starts as NULL, hold these bytes, or zeros without `data`. */
saltus_status device_store(const Device *device, const void *data, size_t bytes, saltus_buffer **buffer,
                           saltus_error *error);

/* Fills the start of a buffer, in the order of `stream`, and has done with `data` when it returns. It does not wait for
 * the stream if the bytes fit the staging memory, which device_wait frees again. Each wait takes the driver's lock, for
 * which the simulations on a card queue when all get new states at once. */
saltus_status device_upload(Device *device, saltus_buffer *buffer, const void *data, size_t bytes, saltus_error *error);
saltus_status device_create_staging(Device *device, size_t bytes, saltus_error *error);
saltus_status device_wait(Device *device, saltus_error *error);

/* At least `items` threads, in blocks as saltus_config_uniform_blocks makes them. */
saltus_launch_config config_uniform_items(const saltus_kernel *kernel, int64_t items, int preferred_block);

/* The source of the program that a kernel file defines as `name`_program. */
#define PROGRAM_SOURCE(name)                           \
  __extension__({                                      \
    extern const saltus_program_source name##_program; \
    &name##_program;                                   \
  })

typedef struct KernelName {
  const char *name;
  saltus_kernel **kernel;
} KernelName;

/* Builds a program and looks up its kernels. `kernels` ends with {0}, and so does `defines` unless it is NULL. */
saltus_status device_build(const Device *device, const saltus_program_source *source, const void *constants,
                           size_t constants_bytes, const saltus_define *defines, const KernelName *kernels,
                           saltus_error *error);
/* The same for the program `name`, without constants or defines. The KernelNames follow `error`. */
#define BUILD_KERNELS(device, name, error, ...) \
  device_build(device, PROGRAM_SOURCE(name), NULL, 0, NULL, (const KernelName[]){__VA_ARGS__, {0}}, error)
/* device_build for kernels that set-up does not touch. While `builds_aside` is set, it leaves the work to a thread
 * until device_finish_builds: with a cold cache, a run's kernels take ten seconds in a row. */
saltus_status device_build_aside(Device *device, const saltus_program_source *source, const void *constants,
                                 size_t constants_bytes, const KernelName *kernels, saltus_error *error);
saltus_status device_finish_builds(Device *device, saltus_error *error);
