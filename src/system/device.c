#include "system/device.h"

#include <pthread.h>
#include <string.h>

#include "base/integers.h"
#include "device/sharing.h"
#include "device/untimed.h"

typedef struct PendingBuild {
  struct PendingBuild *earlier;
  pthread_t thread;
  const Device *device;
  const saltus_program_source *source;
  char *constants;
  size_t constants_bytes;
  KernelName *kernels;
  saltus_status status;
  saltus_error error;
} PendingBuild;

saltus_status device_open(Device *device, const char *choice, int host_threads, saltus_error *error) {
  TRY(saltus_device_open(choice, host_threads, &device->handle, error));
  if (device->tuning.forgoes_timers) device_forgo_timers(device->handle);
  device->simd = SIMD_NONE;
  if (saltus_device_get_info(device->handle)->backend == SALTUS_BACKEND_HOST) TRY(simd_choose(&device->simd, error));
  return saltus_stream_create(device->handle, SALTUS_PRIORITY_HIGH, &device->stream, error);
}

void device_borrow(Device *device, const Device *owner) {
  device->handle = owner->handle;
  device->stream = owner->stream;
  device->simd = owner->simd;
  device->merges = owner->merges;
  device->is_borrowed = true;
}

void device_close(Device *device) {
  device_finish_builds(device, NULL);
  if (!device->is_borrowed) saltus_device_close(device->handle);
  arena_release(&device->arena);
  *device = (Device){0};
}

saltus_status device_store(const Device *device, const void *data, size_t bytes, saltus_buffer **buffer,
                           saltus_error *error) {
  if (*buffer) {
    TRY(buffer_resize(*buffer, bytes, error));
    if (!data) TRY(saltus_clear(device->stream, *buffer, error));
  } else {
    TRY(saltus_buffer_create(device->handle, bytes, buffer, error));
  }
  return data ? saltus_upload(device->stream, *buffer, 0, data, bytes, error) : SALTUS_OK;
}

saltus_status device_create_staging(Device *device, size_t bytes, saltus_error *error) {
  void *pinned = NULL;
  TRY(saltus_pinned_create(device->handle, bytes, &pinned, error));
  device->staging.pinned = pinned;
  device->staging.bytes = bytes;
  return SALTUS_OK;
}

saltus_status device_upload(Device *device, saltus_buffer *buffer, const void *data, size_t bytes,
                            saltus_error *error) {
  if (device->staging.used + bytes >= device->staging.bytes)
    return saltus_upload(device->stream, buffer, 0, data, bytes, error);
  const void *copy = memcpy(device->staging.pinned + device->staging.used, data, bytes);
  device->staging.used += bytes;
  return saltus_upload_async(device->stream, buffer, 0, copy, bytes, error);
}

saltus_status device_wait(Device *device, saltus_error *error) {
  TRY(saltus_stream_wait(device->stream, error));
  device->staging.used = 0;
  return SALTUS_OK;
}

saltus_launch_config config_uniform_items(const saltus_kernel *kernel, int64_t items, int preferred_block) {
  saltus_launch_config config = saltus_config_uniform_blocks(kernel, 0, preferred_block, 0);
  config.blocks = divide_up(items, config.block_size);
  return config;
}

saltus_status device_build(const Device *device, const saltus_program_source *source, const void *constants,
                           size_t constants_bytes, const saltus_define *defines, const KernelName *kernels,
                           saltus_error *error) {
  int define_count = 0;
  while (defines && defines[define_count].name) define_count++;
  saltus_program *program = NULL;
  TRY(saltus_program_build(device->handle, source, constants, constants_bytes, defines, define_count, &program, error));
  for (; kernels->name; kernels++) TRY(saltus_program_kernel(program, kernels->name, kernels->kernel, error));
  return SALTUS_OK;
}

static void *build_pending(void *self) {
  PendingBuild *build = self;
  build->status = device_build(build->device, build->source, build->constants, build->constants_bytes, NULL,
                               build->kernels, &build->error);
  return NULL;
}

saltus_status device_build_aside(Device *device, const saltus_program_source *source, const void *constants,
                                 size_t constants_bytes, const KernelName *kernels, saltus_error *error) {
  if (!device->builds_aside) return device_build(device, source, constants, constants_bytes, NULL, kernels, error);
  size_t count = 0;
  while (kernels[count].name) count++;
  NEW(&device->arena, PendingBuild, build, 1, error);
  *build = (PendingBuild){device->builds, .device = device, .source = source, .constants_bytes = constants_bytes};
  ALLOCATE(&device->arena, build->constants, constants_bytes, error);
  ALLOCATE(&device->arena, build->kernels, count + 1, error);
  if (constants) memcpy(build->constants, constants, constants_bytes);
  memcpy(build->kernels, kernels, count * sizeof *kernels);
  if (pthread_create(&build->thread, NULL, build_pending, build) != 0)
    return FAIL(error, SALTUS_ERROR_MEMORY, "No thread could be started to compile program %s.", source->name);
  device->builds = build;
  return SALTUS_OK;
}

saltus_status device_finish_builds(Device *device, saltus_error *error) {
  saltus_status status = SALTUS_OK;
  device->builds_aside = false;
  for (; device->builds; device->builds = device->builds->earlier) {
    pthread_join(device->builds->thread, NULL);
    if (device->builds->status == SALTUS_OK) continue;
    status = device->builds->status;
    if (error) *error = device->builds->error;
  }
  return status;
}
