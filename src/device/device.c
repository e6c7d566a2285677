/* An open device. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "device/backend/support.h"
#include "device/fork.h"
#include "device/reuse.h"

extern const saltus_program_source sanity_program;

static saltus_status run_sanity_kernel(saltus_device *device, saltus_error *error) {
  const int count = 200;
  const int64_t expected = (int64_t)(count - 1) * count * (2 * count - 1) / 6;
  saltus_program *program = NULL;
  saltus_kernel *kernel = NULL;
  saltus_buffer *buffer = NULL;
  int64_t sum = 0;
  TRY(saltus_program_build(device, &sanity_program, NULL, 0, NULL, 0, &program, error));
  TRY(saltus_program_kernel(program, "sum_squares", &kernel, error));
  TRY(saltus_buffer_create(device, sizeof sum, &buffer, error));
  const saltus_launch_config config = saltus_config_warps(kernel, count / device->limits.lane_count + 1, 64, 0);
  TRY(SALTUS_LAUNCH(device->service, kernel, config, error, buffer, count));
  TRY(saltus_download(device->service, &sum, buffer, 0, sizeof sum, error));
  saltus_buffer_destroy(buffer);
  /* The program stays, so that other devices on the card need not load it again. */
  device->peak_bytes = 0;
  if (sum == expected) return SALTUS_OK;
  return FAIL(error, SALTUS_ERROR_DEVICE, "The sanity kernel gave %" PRId64 " instead of %" PRId64 ".", sum, expected);
}

/* A GPU then works as one with so little would. */
static saltus_status limit_shared_memory(saltus_device *device, saltus_error *error) {
  enum { LEAST_KILOBYTES = 32 };
  const char *asked = getenv("SALTUS_SHARED_KB");
  if (!asked || !*asked || device->info.backend == SALTUS_BACKEND_HOST) return SALTUS_OK;
  char *end = NULL;
  const long kilobytes = strtol(asked, &end, 10);
  if (*end || kilobytes < LEAST_KILOBYTES)
    return FAIL(error, SALTUS_ERROR_DEVICE, "SALTUS_SHARED_KB is '%.20s', but must be a whole number from %d up.",
                asked, LEAST_KILOBYTES);
  if ((size_t)kilobytes <= device->limits.max_shared_bytes / 1024)
    device->limits.max_shared_bytes = (size_t)kilobytes * 1024;
  return SALTUS_OK;
}

static saltus_status start(saltus_device *device, saltus_device_info *info, int host_threads, saltus_error *error) {
  TRY(device->backend->open(info, host_threads, &device->limits, &device->context, error));
  device->info = *info;
  TRY(limit_shared_memory(device, error));
  TRY(saltus_stream_create(device, SALTUS_PRIORITY_NORMAL, &device->service, error));
  return reuse_is_under_way(device) ? SALTUS_OK : run_sanity_kernel(device, error);
}

saltus_status device_start(const Backend *backend, saltus_device_info *info, int host_threads, saltus_device **device,
                           saltus_error *error) {
  saltus_device *self = *device = device_allocate(sizeof *self, error);
  if (!self) return SALTUS_ERROR_MEMORY;
  self->backend = backend;
  self->generation = fork_generation();
  pthread_mutex_init(&self->lock, NULL);
  saltus_error problem = {0};
  const saltus_status status = start(self, info, host_threads, &problem);
  if (status == SALTUS_OK) return SALTUS_OK;
  saltus_device_close(self);
  *device = NULL;
  if (info->status == SALTUS_DEVICE_COMPATIBLE)
    info->status = status == SALTUS_ERROR_MEMORY ? SALTUS_DEVICE_BUSY : SALTUS_DEVICE_NOT_WORKING;
  snprintf(info->problem, sizeof info->problem, "%.*s", (int)sizeof info->problem - 1, problem.message);
  return FAIL(error, status, "%s", problem.message);
}

void saltus_device_close(saltus_device *device) {
  if (!device || device_check_alive(device, NULL) != SALTUS_OK) return;
  for (Object *object = device->newest; object; object = object->older) {
    if (object->kind != OBJECT_STREAM) continue;
    saltus_stream *stream = (saltus_stream *)object;
    if (stream->capture && stream->member == 0) saltus_graph_end(stream, NULL, NULL);
  }
  for (Object *object = device->newest; object; object = object->older)
    if (object->kind == OBJECT_STREAM) saltus_stream_wait((saltus_stream *)object, NULL);
  reuse_leave(device);
  while (device->newest) {
    Object *object = device->newest;
    device->newest = object->older;
    object_free(object);
  }
  if (device->context) device->backend->close(device->context);
  pthread_mutex_destroy(&device->lock);
  free(device);
}

void *device_enter(const saltus_device *device) {
  return device->backend->enter ? device->backend->enter(device->context) : NULL;
}

void device_leave(const saltus_device *device, void *earlier) {
  if (device->backend->leave) device->backend->leave(device->context, earlier);
}

saltus_status device_reach(const saltus_device *device, saltus_device *other, saltus_error *error) {
  if (device->backend != other->backend || !device->backend->reach)
    return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "Only CUDA's devices can reach each other's memory.");
  TRY(device->backend->reach(device->context, other->context, error));
  other->reached_by = device;
  return SALTUS_OK;
}

const saltus_device_info *saltus_device_get_info(const saltus_device *device) {
  return &device->info;
}

const saltus_device_limits *saltus_device_get_limits(const saltus_device *device) {
  return &device->limits;
}

const char *saltus_device_reason(const saltus_device *device) {
  return device->reason;
}
