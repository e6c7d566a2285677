/* The CUDA back end, on a device's primary context. A buffer's handle is its device address. */
#pragma once

#include "device/backend/backend.h"
#include "device/cuda/driver.h"
#include "device/cuda/nvrtc.h"

_Static_assert(sizeof(void *) == sizeof(CudaAddress), "a device address must fit a handle");

/* What a kernel may use without asking. */
enum { DEFAULT_SHARED_BYTES = 48 * 1024 };

typedef struct Cuda {
  CudaApi api;
  Nvrtc nvrtc;
  int device;
  void *context;
  int max_shared_bytes;
  int least_priority, greatest_priority;
} Cuda;

/* Makes the device current on this thread, and returns the context that was, for cuda_leave. */
void *cuda_enter(void *context);
void cuda_leave(void *context, void *earlier);

typedef struct CudaScope {
  void *context, *earlier;
} CudaScope;

static inline void cuda_end_scope(const CudaScope *scope) {
  cuda_leave(scope->context, scope->earlier);
}

/* Makes the device current until the block ends. The thread is the caller's, who may work on another device. */
#define CUDA_SCOPE(context) \
  __attribute__((cleanup(cuda_end_scope), unused)) const CudaScope scope = {context, cuda_enter(context)}
/* The same, and declares `cuda` as the back end's context. */
#define CUDA_ENTER(cuda, context) \
  const Cuda *cuda = context;     \
  CUDA_SCOPE(context)

saltus_status cuda_check(const CudaApi *api, int code, const char *call, saltus_error *error);
/* Calls cu<name> through the table of `cuda`, a Cuda *, and evaluates to a saltus_status. */
#define CUDA_CALL(cuda, error, name, ...) cuda_check(&(cuda)->api, (cuda)->api.name(__VA_ARGS__), #name, error)

static inline int cuda_priority(const Cuda *cuda, saltus_priority priority) {
  if (priority == SALTUS_PRIORITY_NORMAL) return (cuda->least_priority + cuda->greatest_priority) / 2;
  return priority == SALTUS_PRIORITY_HIGH ? cuda->greatest_priority : cuda->least_priority;
}

/* 0 if the driver does not know it. */
int cuda_attribute(const Cuda *cuda, int name);
/* Its name and memory. */
saltus_status cuda_name_device(const Cuda *cuda, saltus_device_info *info, saltus_error *error);
/* The last of opening, when the compiler and `max_shared_bytes` are known. */
saltus_status cuda_take_context(Cuda *cuda, int max_block, saltus_device_info *info, saltus_device_limits *limits,
                                saltus_error *error);

saltus_status cuda_survey(Survey *survey, saltus_error *error);
saltus_status cuda_open(saltus_device_info *info, int host_threads, saltus_device_limits *limits, void **context,
                        saltus_error *error);
void cuda_close(void *context);
saltus_status cuda_buffer_create(void *context, size_t bytes, void **buffer, saltus_error *error);
void cuda_buffer_destroy(void *context, void *buffer);

saltus_status cuda_program_create(void *context, const Build *build, saltus_kernel *kernels, void **program,
                                  saltus_error *error);
void cuda_program_destroy(void *context, void *program);
saltus_status cuda_launch(void *context, void *stream, const Launch *launch, saltus_error *error);
saltus_status cuda_node_launch(void *context, void *stream, const Node *node, saltus_error *error);
saltus_status cuda_add_nodes(const Cuda *cuda, void *graph, const Node *nodes, int count, saltus_error *error);

saltus_status cuda_fft_create(void *context, const int size[3], FftAxes axes, void **fft, size_t *work_bytes,
                              saltus_error *error);
void cuda_fft_destroy(void *context, void *fft);
saltus_status cuda_transform(void *context, void *stream, const Transform *transform, saltus_error *error);
