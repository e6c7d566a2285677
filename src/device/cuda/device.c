/* Finding and opening CUDA devices. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "device/backend/support.h"
#include "device/cuda/cuda.h"

enum {
  MIN_ARCHITECTURE = 60,
  MIN_DRIVER = 11070, /* the first with node priorities in graphs */
  WARP = 32
};

saltus_status cuda_check(const CudaApi *api, int code, const char *call, saltus_error *error) {
  if (code == CUDA_SUCCESS) return SALTUS_OK;
  const char *text = NULL;
  if (api->GetErrorString(code, &text) != CUDA_SUCCESS || !text) text = "unknown error";
  const saltus_status status = code == CUDA_ERROR_OUT_OF_MEMORY ? SALTUS_ERROR_MEMORY : SALTUS_ERROR_DEVICE;
  return FAIL(error, status, "%s failed: %s (%s error %d).%s", call, text, api->is_hip ? "HIP" : "CUDA", code,
              code == CUDA_ERROR_NOT_INITIALIZED ? " So it does in a fork of a process that has used a GPU." : "");
}

/* If these calls fail, so does the caller's next, which reports it. */
void *cuda_enter(void *context) {
  const Cuda *cuda = context;
  void *earlier = NULL;
  cuda->api.CtxGetCurrent(&earlier);
  if (earlier != cuda->context) cuda->api.CtxSetCurrent(cuda->context);
  return earlier;
}

void cuda_leave(void *context, void *earlier) {
  const Cuda *cuda = context;
  void *current = NULL;
  cuda->api.CtxGetCurrent(&current);
  if (current != earlier) cuda->api.CtxSetCurrent(earlier);
}

static saltus_status load_driver(Cuda *cuda, int *version, saltus_error *error) {
#define CUDA_SYMBOL(name, suffix, ...) {"cu" #name suffix, offsetof(CudaApi, name)},
  static const Symbol symbols[] = {CUDA_FUNCTIONS(CUDA_SYMBOL)};
  if (library_load("libcuda.so.1", symbols, COUNT_OF(symbols), &cuda->api, error) != SALTUS_OK) {
    error_prefix(error, "NVIDIA's driver cannot be opened: ");
    return SALTUS_ERROR_DEVICE;
  }
  TRY(CUDA_CALL(cuda, error, Init, 0));
  return CUDA_CALL(cuda, error, DriverGetVersion, version);
}

int cuda_attribute(const Cuda *cuda, int name) {
  int value = 0;
  return cuda->api.DeviceGetAttribute(&value, name, cuda->device) == CUDA_SUCCESS ? value : 0;
}

static int architecture(const Cuda *cuda) {
  return 10 * cuda_attribute(cuda, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
         cuda_attribute(cuda, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

saltus_status cuda_name_device(const Cuda *cuda, saltus_device_info *info, saltus_error *error) {
  size_t memory_bytes = 0;
  info->is_gpu = true;
  TRY(CUDA_CALL(cuda, error, DeviceGetName, info->name, (int)sizeof info->name - 1, cuda->device));
  TRY(CUDA_CALL(cuda, error, DeviceTotalMem, &memory_bytes, cuda->device));
  info->memory_bytes = memory_bytes;
  return SALTUS_OK;
}

static saltus_status describe(Cuda *cuda, int index, int driver, Candidate *candidate, saltus_error *error) {
  saltus_device_info *info = &candidate->info;
  TRY(CUDA_CALL(cuda, error, DeviceGet, &cuda->device, index));
  TRY(cuda_name_device(cuda, info, error));
  info->compute_units = cuda_attribute(cuda, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  const int sm = architecture(cuda);
  snprintf(info->version, sizeof info->version, "sm_%d, driver for CUDA %d.%d", sm, driver / 1000, driver % 1000 / 10);
  /* Single-precision lanes a multiprocessor, from the programming guide's table of throughputs. */
  const double lanes = sm == 60 || (sm >= 70 && sm <= 80) ? 64 : 128;
  candidate->speed = lanes * info->compute_units * cuda_attribute(cuda, CU_DEVICE_ATTRIBUTE_CLOCK_RATE);
  if (sm < MIN_ARCHITECTURE || driver < MIN_DRIVER) {
    info->status = SALTUS_DEVICE_TOO_OLD;
    snprintf(info->problem, sizeof info->problem, "Saltus needs sm_%d and a driver for CUDA %d.%d, or newer.",
             MIN_ARCHITECTURE, MIN_DRIVER / 1000, MIN_DRIVER % 1000 / 10);
  }
  return SALTUS_OK;
}

saltus_status cuda_survey(Survey *survey, saltus_error *error) {
  Cuda cuda = {0};
  int driver = 0, count = 0;
  TRY(load_driver(&cuda, &driver, error));
  TRY(CUDA_CALL(&cuda, error, DeviceGetCount, &count));
  if (count == 0) return FAIL(error, SALTUS_ERROR_DEVICE, "NVIDIA's driver reports no device.");
  survey->count = count < MAX_DEVICES ? count : MAX_DEVICES;
  for (int i = 0; i < survey->count; i++) {
    saltus_device_info *info = &survey->candidates[i].info;
    saltus_error problem;
    if (describe(&cuda, i, driver, &survey->candidates[i], &problem) == SALTUS_OK) continue;
    info->status = SALTUS_DEVICE_NOT_WORKING;
    snprintf(info->problem, sizeof info->problem, "%.*s", (int)sizeof info->problem - 1, problem.message);
  }
  return SALTUS_OK;
}

saltus_status cuda_open(saltus_device_info *info, int host_threads, saltus_device_limits *limits, void **context,
                        saltus_error *error) {
  Cuda *cuda = *context = device_allocate(sizeof *cuda, error);
  if (!cuda) return SALTUS_ERROR_MEMORY;
  int driver = 0;
  TRY(load_driver(cuda, &driver, error));
  TRY(CUDA_CALL(cuda, error, DeviceGet, &cuda->device, info->index));
  const saltus_status compiler = nvrtc_open(&cuda->nvrtc, architecture(cuda), driver / 1000, error);
  if (compiler == SALTUS_ERROR_UNSUPPORTED) info->status = SALTUS_DEVICE_TOO_OLD;
  TRY(compiler);
  const int opt_in = cuda_attribute(cuda, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  cuda->max_shared_bytes = opt_in > DEFAULT_SHARED_BYTES ? opt_in : DEFAULT_SHARED_BYTES;
  return cuda_take_context(cuda, cuda_attribute(cuda, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK), info, limits, error);
}

saltus_status cuda_take_context(Cuda *cuda, int max_block, saltus_device_info *info, saltus_device_limits *limits,
                                saltus_error *error) {
  void *primary = NULL;
  const int code = cuda->api.DevicePrimaryCtxRetain(&primary, cuda->device);
  if (code == CUDA_ERROR_DEVICE_UNAVAILABLE || code == CUDA_ERROR_CONTEXT_ALREADY_IN_USE)
    info->status = SALTUS_DEVICE_BUSY;
  TRY(cuda_check(&cuda->api, code, "DevicePrimaryCtxRetain", error));
  cuda->context = primary;
  CUDA_SCOPE(cuda);
  TRY(CUDA_CALL(cuda, error, CtxGetStreamPriorityRange, &cuda->least_priority, &cuda->greatest_priority));
  *limits = (saltus_device_limits){.lane_count = WARP,
                                   .max_block = max_block,
                                   .max_lane_block = max_block,
                                   .max_uniform_block = max_block,
                                   .max_shared_bytes = (size_t)cuda->max_shared_bytes,
                                   .max_buffer_bytes = info->memory_bytes};
  return SALTUS_OK;
}

void cuda_close(void *context) {
  Cuda *cuda = context;
  if (cuda->context) cuda->api.DevicePrimaryCtxRelease(cuda->device);
  free(cuda);
}

saltus_status cuda_buffer_create(void *context, size_t bytes, void **buffer, saltus_error *error) {
  CUDA_ENTER(cuda, context);
  CudaAddress start = 0;
  TRY(CUDA_CALL(cuda, error, MemAlloc, &start, bytes));
  memcpy(buffer, &start, sizeof start);
  return SALTUS_OK;
}

void cuda_buffer_destroy(void *context, void *buffer) {
  CUDA_ENTER(cuda, context);
  cuda->api.MemFree((uintptr_t)buffer);
}
