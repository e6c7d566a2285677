/* The host back end. Work runs on the calling thread's OpenMP team, and is done when the call that enqueues it returns.
 */
#pragma once

#include "device/backend/backend.h"

enum { CACHE_LINE = 64 };

typedef struct Host {
  int threads;
} Host;

typedef struct HostStream {
  void *shared; /* each thread's dynamic shared memory */
  size_t shared_bytes;
} HostStream;

/* Zeros, aligned to a cache line. */
saltus_status host_allocate(size_t bytes, void **memory, saltus_error *error);
void host_free(void *memory);

saltus_status host_program_create(void *context, const Build *build, saltus_kernel *kernels, void **program,
                                  saltus_error *error);
saltus_status host_launch(void *context, void *stream, const Launch *launch, saltus_error *error);
saltus_status host_launch_series(void *context, void *stream, const Launch *const *launches, int count, int *failed,
                                 saltus_error *error);

saltus_status host_fft_create(void *context, const int size[3], FftAxes axes, void **fft, size_t *work_bytes,
                              saltus_error *error);
void host_fft_destroy(void *context, void *fft);
saltus_status host_transform(void *context, void *stream, const Transform *transform, saltus_error *error);
