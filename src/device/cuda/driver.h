/* The part of CUDA's driver API that Saltus uses, declared here so that building needs no toolkit. Names and numbers
 * are cuda.h's; every handle is a pointer, and a device address a 64-bit integer. */
#pragma once

#include <stdbool.h>

#include "device/backend/types.h"

typedef unsigned long long CudaAddress;

enum {
  CUDA_SUCCESS = 0,
  CUDA_ERROR_OUT_OF_MEMORY = 2,
  CUDA_ERROR_NOT_INITIALIZED = 3,
  CUDA_ERROR_DEVICE_UNAVAILABLE = 46,
  CUDA_ERROR_CONTEXT_ALREADY_IN_USE = 216,
  CUDA_ERROR_NOT_READY = 600,
  CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED = 704,
  CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 1,
  CU_DEVICE_ATTRIBUTE_CLOCK_RATE = 13,
  CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16,
  CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
  CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76,
  CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN = 97,
  CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 0,
  CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES = 1,
  CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8,
  CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT = 9,
  CU_KERNEL_NODE_ATTRIBUTE_PRIORITY = 8,
  CU_STREAM_NON_BLOCKING = 1,
  CU_STREAM_CAPTURE_MODE_THREAD_LOCAL = 1,
  CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS = 1,
  CU_EVENT_DEFAULT = 0,
  CU_EVENT_DISABLE_TIMING = 2,
  CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY = 8
};

typedef struct CudaKernelNode {
  void *function;
  unsigned grid[3], block[3], shared_bytes;
  void **arguments, **extra;
} CudaKernelNode;

typedef union CudaNodeAttribute {
  int priority;
  _Alignas(void *) char bytes[64];
} CudaNodeAttribute;

/* Name, the suffix of its symbol, and parameters. Each returns a CUresult. cuEventElapsedTime_v2 came only with 12.8.
 */
#define CUDA_FUNCTIONS(X)                                                                                             \
  X(Init, "", unsigned flags)                                                                                         \
  X(DriverGetVersion, "", int *version)                                                                               \
  X(GetErrorString, "", int code, const char **text)                                                                  \
  X(DeviceGetCount, "", int *count)                                                                                   \
  X(DeviceGet, "", int *device, int ordinal)                                                                          \
  X(DeviceGetName, "", char *name, int length, int device)                                                            \
  X(DeviceGetAttribute, "", int *value, int attribute, int device)                                                    \
  X(DeviceTotalMem, "_v2", size_t *bytes, int device)                                                                 \
  X(DevicePrimaryCtxRetain, "", void **context, int device)                                                           \
  X(DevicePrimaryCtxRelease, "_v2", int device)                                                                       \
  X(CtxGetCurrent, "", void **context)                                                                                \
  X(CtxSetCurrent, "", void *context)                                                                                 \
  X(CtxEnablePeerAccess, "", void *peer_context, unsigned flags)                                                      \
  X(CtxGetStreamPriorityRange, "", int *least, int *greatest)                                                         \
  X(StreamCreateWithPriority, "", void **stream, unsigned flags, int priority)                                        \
  X(StreamDestroy, "_v2", void *stream)                                                                               \
  X(StreamSynchronize, "", void *stream)                                                                              \
  X(StreamQuery, "", void *stream)                                                                                    \
  X(StreamWaitEvent, "", void *stream, void *event, unsigned flags)                                                   \
  X(EventCreate, "", void **event, unsigned flags)                                                                    \
  X(EventDestroy, "_v2", void *event)                                                                                 \
  X(EventRecord, "", void *event, void *stream)                                                                       \
  X(EventSynchronize, "", void *event)                                                                                \
  X(EventQuery, "", void *event)                                                                                      \
  X(EventElapsedTime, "", float *milliseconds, void *start, void *end)                                                \
  X(MemAlloc, "_v2", CudaAddress *address, size_t bytes)                                                              \
  X(MemFree, "_v2", CudaAddress address)                                                                              \
  X(IpcGetMemHandle, "", PeerKey *key, CudaAddress address)                                                           \
  X(IpcOpenMemHandle, "_v2", CudaAddress *address, PeerKey key, unsigned flags)                                       \
  X(IpcCloseMemHandle, "", CudaAddress address)                                                                       \
  X(MemHostAlloc, "", void **memory, size_t bytes, unsigned flags)                                                    \
  X(MemFreeHost, "", void *memory)                                                                                    \
  X(MemcpyHtoDAsync, "_v2", CudaAddress to, const void *from, size_t bytes, void *stream)                             \
  X(MemcpyDtoHAsync, "_v2", void *to, CudaAddress from, size_t bytes, void *stream)                                   \
  X(MemcpyDtoDAsync, "_v2", CudaAddress to, CudaAddress from, size_t bytes, void *stream)                             \
  X(MemsetD32Async, "", CudaAddress to, unsigned word, size_t count, void *stream)                                    \
  X(ModuleLoadData, "", void **module, const void *image)                                                             \
  X(ModuleUnload, "", void *module)                                                                                   \
  X(ModuleGetFunction, "", void **function, void *module, const char *name)                                           \
  X(FuncGetAttribute, "", int *value, int attribute, void *function)                                                  \
  X(FuncSetAttribute, "", void *function, int attribute, int value)                                                   \
  X(LaunchKernel, "", void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,            \
    unsigned block_y, unsigned block_z, unsigned shared_bytes, void *stream, void **arguments, void **extra)          \
  X(StreamBeginCapture, "_v2", void *stream, int mode)                                                                \
  X(StreamEndCapture, "", void *stream, void **graph)                                                                 \
  X(GraphCreate, "", void **graph, unsigned flags)                                                                    \
  X(GraphAddKernelNode, "", void **node, void *graph, void *const *after, size_t count, const CudaKernelNode *launch) \
  X(GraphKernelNodeSetAttribute, "", void *node, int attribute, const CudaNodeAttribute *value)                       \
  X(GraphInstantiateWithFlags, "", void **executable, void *graph, unsigned long long flags)                          \
  X(GraphUpload, "", void *executable, void *stream)                                                                  \
  X(GraphLaunch, "", void *executable, void *stream)                                                                  \
  X(ProfilerStart, "", void)                                                                                          \
  X(ProfilerStop, "", void)                                                                                           \
  X(GraphDestroy, "", void *graph)                                                                                    \
  X(GraphExecDestroy, "", void *executable)

#define CUDA_POINTER(name, suffix, ...) int (*(name))(__VA_ARGS__);
typedef struct CudaApi {
  CUDA_FUNCTIONS(CUDA_POINTER)
  bool is_hip; /* see device/cuda/hip.c; the functions that it does not list are NULL */
} CudaApi;
