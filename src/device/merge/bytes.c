#include "device/merge/bytes.h"

extern const saltus_program_source bytes_program;

enum { BLOCK_THREADS = 256 };

_Static_assert(sizeof(size_t) == sizeof(int64_t), "the kernels take sizes as they are");

saltus_status byte_kernels_create(saltus_device *device, ByteKernels *kernels, saltus_error *error) {
  saltus_program *program = NULL;
  TRY(saltus_program_build(device, &bytes_program, NULL, 0, NULL, 0, &program, error));
  TRY(saltus_program_kernel(program, "copy_bytes", &kernels->copy, error));
  return saltus_program_kernel(program, "fill_words", &kernels->fill, error);
}

static void **start_of(Place *place) {
  return place->buffer ? &place->buffer : &place->host;
}

static saltus_launch_config config_for(const saltus_kernel *kernel, size_t bytes) {
  return saltus_config_items(kernel, (int64_t)(bytes + 3) / 4, BLOCK_THREADS);
}

saltus_status command_as_launch(const ByteKernels *kernels, Command *command, Launch *launch, saltus_error *error) {
  Copy *copy = &command->copy;
  Fill *fill = &command->fill;
  switch (command->kind) {
    case COMMAND_COPY:
      *launch =
          (Launch){kernels->copy,
                   config_for(kernels->copy, copy->bytes),
                   {start_of(&copy->to), &copy->to.offset, start_of(&copy->from), &copy->from.offset, &copy->bytes}};
      break;
    case COMMAND_FILL:
      *launch = (Launch){kernels->fill,
                         config_for(kernels->fill, fill->bytes),
                         {&fill->to.buffer, &fill->to.offset, &fill->bytes, &fill->word}};
      break;
    case COMMAND_LAUNCH:
      *launch = command->launch;
      break;
    case COMMAND_TRANSFORM:
      return FAIL(error, SALTUS_ERROR_ARGUMENT, "A graph that is merged cannot have an FFT.");
  }
  if (launch->config.blocks <= INT32_MAX / launch->config.block_size) return SALTUS_OK;
  return FAIL(error, SALTUS_ERROR_ARGUMENT, "A copy or fill is too large for a graph that is merged.");
}
