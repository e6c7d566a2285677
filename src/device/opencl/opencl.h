/* The OpenCL 1.2 back end. The loader is opened at run time; its headers supply only types. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <pthread.h>
#include <stdatomic.h>

#include "device/backend/backend.h"

/* clang-format off */
#define OPENCL_FUNCTIONS(X)                                                                                        \
  X(GetPlatformInfo)                                                                                               \
  X(GetPlatformIDs) X(GetDeviceIDs) X(GetDeviceInfo) X(CreateContext) X(ReleaseContext) X(CreateCommandQueue)      \
  X(ReleaseCommandQueue) X(Flush) X(Finish) X(EnqueueMarkerWithWaitList) X(EnqueueBarrierWithWaitList)             \
  X(WaitForEvents) X(GetEventInfo) X(GetEventProfilingInfo) X(RetainEvent) X(ReleaseEvent) X(CreateBuffer)         \
  X(ReleaseMemObject) X(EnqueueMapBuffer) X(EnqueueUnmapMemObject) X(EnqueueReadBuffer) X(EnqueueWriteBuffer)      \
  X(EnqueueCopyBuffer) X(EnqueueFillBuffer) X(CreateProgramWithSource) X(CreateProgramWithBinary) X(BuildProgram)  \
  X(GetProgramInfo) X(GetProgramBuildInfo) X(ReleaseProgram) X(CreateKernel) X(GetKernelWorkGroupInfo)             \
  X(SetKernelArg) X(EnqueueNDRangeKernel) X(ReleaseKernel)
/* clang-format on */

#define OPENCL_POINTER(name) __typeof__(cl##name) *(name);
typedef struct OpenclApi {
  OPENCL_FUNCTIONS(OPENCL_POINTER)
} OpenclApi;

typedef struct Opencl {
  OpenclApi api;
  cl_platform_id platform;
  cl_device_id device;
  cl_context context;
  cl_command_queue mapping; /* maps pinned memory */
  int nvidia;               /* NVIDIA_ARCH of saltus/kernel.h */
  int subgroup;             /* SALTUS_SUBGROUP of saltus/kernel.h */
  bool requires_subgroup;   /* kernels must ask for that size */
  bool block_wide_lanes;    /* BLOCK_WIDE_LANES of saltus/kernel.h */
  bool soft_doubles;        /* see soft_doubles/translate.h */
  bool is_gpu, has_nvidia_compiler, exact_division;
  bool loads_constants; /* from a hidden buffer: PoCL's compiler is slow, so each program is compiled only once */
  bool forgoes_timers;
  int max_block;
  pthread_mutex_t lock; /* guards every OpenclEvent, and a kernel from its first argument to its launch */
} Opencl;

/* A cl_event happens once, so each record replaces it. */
typedef struct OpenclEvent {
  cl_event latest;
} OpenclEvent;

/* OpenCL cannot ask a queue whether it is done. An event for each command would cost NVIDIA's driver 3 us a launch, so
 * a marker is enqueued only for whoever asks. */
typedef struct OpenclStream {
  cl_command_queue queue;
  OpenclEvent tail;     /* the last marker */
  atomic_bool unmarked; /* commands have followed it */
} OpenclStream;

enum { SHARED_ALIGNMENT = 16 };

/* What the prelude takes of the hidden shared argument for each thread's lane operations. */
static inline size_t lane_scratch_bytes(const Opencl *cl) {
  return cl->nvidia || cl->subgroup ? 0 : 8;
}

saltus_status opencl_check(cl_int code, const char *call, saltus_error *error);
/* Calls cl<name> through the table of `cl`, an Opencl *, and evaluates to a saltus_status. */
#define OPENCL_CALL(cl, error, name, ...) opencl_check((cl)->api.name(__VA_ARGS__), "cl" #name, error)

/* Checks the result of an enqueue, and notes that the stream has more work. */
saltus_status opencl_enqueued(OpenclStream *stream, cl_int code, const char *call, saltus_error *error);

saltus_status opencl_survey(Survey *survey, saltus_error *error);
saltus_status opencl_open(saltus_device_info *info, int host_threads, saltus_device_limits *limits, void **context,
                          saltus_error *error);
void opencl_close(void *context);

saltus_status opencl_program_create(void *context, const Build *build, saltus_kernel *kernels, void **program,
                                    saltus_error *error);
void opencl_program_destroy(void *context, void *program);
saltus_status opencl_launch(void *context, void *stream, const Launch *launch, saltus_error *error);

saltus_status opencl_fft_create(void *context, const int size[3], FftAxes axes, void **fft, size_t *work_bytes,
                                saltus_error *error);
void opencl_fft_destroy(void *context, void *fft);
saltus_status opencl_transform(void *context, void *stream, const Transform *transform, saltus_error *error);
