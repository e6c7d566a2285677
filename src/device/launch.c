/* Launch configurations, and the checks of a launch against its kernel and device. */
#include <inttypes.h>
#include <string.h>

#include "base/integers.h"
#include "device/carveout.h"
#include "device/objects.h"

enum {
  ITEM_GRAIN = 256, /* waking the host's threads costs about as much as this many light items */
  WARP_GRAIN = 8,
  MAX_ARGUMENT_BYTES = 4080 /* CUDA's 4 kB, less OpenCL's hidden argument */
};

int saltus_kernel_max_block(const saltus_kernel *kernel) {
  return kernel ? kernel->max_block : 1;
}

void kernel_prefer_shared_memory(const saltus_kernel *kernel) {
  const saltus_device *device = kernel->device;
  if (device->backend->prefer_shared) device->backend->prefer_shared(device->context, kernel->handle);
}

static int clamp(int value, int low, int high) {
  if (value > high) value = high;
  return value < low ? low : value;
}

static int lane_count(const saltus_kernel *kernel) {
  return kernel ? kernel->device->limits.lane_count : 1;
}

saltus_launch_config saltus_config_blocks(const saltus_kernel *kernel, int64_t blocks, int preferred_block,
                                          size_t shared_bytes) {
  const int block = clamp(preferred_block, 1, saltus_kernel_max_block(kernel));
  return (saltus_launch_config){.blocks = blocks, .block_size = block, .grain = 1, .shared_bytes = shared_bytes};
}

saltus_launch_config saltus_config_items(const saltus_kernel *kernel, int64_t items, int preferred_block) {
  saltus_launch_config config = saltus_config_blocks(kernel, 0, preferred_block, 0);
  config.blocks = divide_up(items, config.block_size);
  config.grain = ITEM_GRAIN;
  return config;
}

saltus_launch_config saltus_config_uniform_blocks(const saltus_kernel *kernel, int64_t blocks, int preferred_block,
                                                  size_t shared_bytes) {
  saltus_launch_config config = saltus_config_blocks(kernel, blocks, preferred_block, shared_bytes);
  const int lanes = lane_count(kernel);
  if (kernel)
    config.block_size = clamp(config.block_size, lanes, kernel->device->limits.max_uniform_block) / lanes * lanes;
  return config;
}

saltus_launch_config saltus_config_lane_blocks(const saltus_kernel *kernel, int64_t blocks, int preferred_block,
                                               size_t shared_bytes) {
  if (kernel) preferred_block = clamp(preferred_block, 1, kernel->device->limits.max_lane_block);
  return saltus_config_uniform_blocks(kernel, blocks, preferred_block, shared_bytes);
}

saltus_launch_config saltus_config_warps(const saltus_kernel *kernel, int64_t warps, int preferred_block,
                                         size_t shared_bytes_per_warp) {
  saltus_launch_config config = saltus_config_lane_blocks(kernel, 0, preferred_block, 0);
  const int lanes = lane_count(kernel);
  int per_block = config.block_size / lanes;
  if (kernel && shared_bytes_per_warp) {
    const size_t room = (kernel->device->limits.max_shared_bytes - kernel->static_shared_bytes) / shared_bytes_per_warp;
    if (room < (size_t)per_block) per_block = room ? (int)room : 1;
  }
  config.block_size = per_block * lanes;
  config.blocks = divide_up(warps, per_block);
  config.shared_bytes = shared_bytes_per_warp * (size_t)per_block;
  config.grain = WARP_GRAIN;
  return config;
}

static saltus_status check_config(const saltus_kernel *kernel, saltus_launch_config config, saltus_error *error) {
  const size_t max_shared = kernel->device->limits.max_shared_bytes;
  if (config.block_size < 1 || config.block_size > kernel->max_block)
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "a block has %d threads, but must have from 1 to %d.", config.block_size,
                kernel->max_block);
  /* GLOBAL_THREAD is an int. */
  if (config.blocks < 0 || config.blocks > INT32_MAX / config.block_size)
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "the grid has %" PRId64 " blocks, but must have from 0 to %d.",
                config.blocks, INT32_MAX / config.block_size);
  if (config.shared_bytes > max_shared || config.shared_bytes + kernel->static_shared_bytes > max_shared)
    return FAIL(error, SALTUS_ERROR_ARGUMENT,
                "%zu dynamic and %zu static bytes of shared memory exceed the device's %zu.", config.shared_bytes,
                kernel->static_shared_bytes, max_shared);
  return SALTUS_OK;
}

static const char *kind_name(saltus_argument_kind kind) {
  static const char *const names[] = {"a host pointer or bool", "a buffer", "an integer", "a real number", "a struct"};
  return names[kind <= SALTUS_ARGUMENT_STRUCT ? kind : SALTUS_ARGUMENT_INVALID];
}

static saltus_status read_argument(const saltus_stream *stream, const saltus_parameter *parameter,
                                   const saltus_argument *argument, void *value, saltus_error *error) {
  if (parameter->kind == SALTUS_ARGUMENT_INVALID)
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "parameter %s is a bool, which OpenCL forbids. Make it an int.",
                parameter->name);
  if (argument->kind != parameter->kind || argument->size != parameter->size)
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "parameter %s is %s of %zu bytes, but got %s of %zu.", parameter->name,
                kind_name(parameter->kind), parameter->size, kind_name(argument->kind), argument->size);
  if (argument->kind != SALTUS_ARGUMENT_BUFFER) {
    memcpy(value, argument->kind == SALTUS_ARGUMENT_STRUCT ? argument->as.bytes : (const void *)&argument->as,
           argument->size);
    return SALTUS_OK;
  }
  const saltus_buffer *buffer = argument->as.buffer;
  if (buffer && !device_reaches(stream->object.device, buffer->object.device))
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "parameter %s got a buffer of another device.", parameter->name);
  void *handle = buffer ? buffer->object.handle : NULL;
  memcpy(value, &handle, sizeof handle);
  return SALTUS_OK;
}

/* Checks the launch, and points its arguments at their values in `storage`. */
static saltus_status prepare(const saltus_stream *stream, Launch *launch, const saltus_argument *arguments, int count,
                             char *storage, saltus_error *error) {
  const saltus_kernel_source *source = launch->kernel->source;
  if (!stream || stream->object.device != launch->kernel->device)
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "the stream is NULL or belongs to another device.");
  TRY(device_check_alive(stream->object.device, error));
  TRY(check_config(launch->kernel, launch->config, error));
  if (count != source->parameter_count)
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "it has %d parameters, but got %d arguments.", source->parameter_count,
                count);
  size_t used = 0;
  for (int i = 0; i < count; i++) {
    launch->arguments[i] = storage + used;
    used += (source->parameters[i].size + ARGUMENT_ALIGNMENT - 1) / ARGUMENT_ALIGNMENT * ARGUMENT_ALIGNMENT;
    if (used > MAX_ARGUMENT_BYTES)
      return FAIL(error, SALTUS_ERROR_ARGUMENT, "its parameters exceed %d bytes.", MAX_ARGUMENT_BYTES);
    TRY(read_argument(stream, &source->parameters[i], &arguments[i], launch->arguments[i], error));
  }
  return SALTUS_OK;
}

saltus_status saltus_launch(saltus_stream *stream, const saltus_kernel *kernel, saltus_launch_config config,
                            const saltus_argument *arguments, int argument_count, saltus_error *error) {
  if (!kernel) return FAIL(error, SALTUS_ERROR_ARGUMENT, "The kernel is NULL.");
  _Alignas(ARGUMENT_ALIGNMENT) char storage[MAX_ARGUMENT_BYTES];
  Command command = {.kind = COMMAND_LAUNCH, .launch = {.kernel = kernel, .config = config}};
  const saltus_status status = prepare(stream, &command.launch, arguments, argument_count, storage, error);
  if (status != SALTUS_OK) {
    error_prefix(error, "Kernel %s: ", kernel->source->name);
    return status;
  }
  return config.blocks ? command_submit(stream, &command, error) : SALTUS_OK;
}
