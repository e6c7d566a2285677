/* Kernels on the host: the application's own compiled code, with the blocks shared out among threads. */
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "device/host/host.h"
#include "device/support.h"

/* Enough pieces to even out blocks of unequal cost. */
enum { CHUNKS_PER_THREAD = 8 };

typedef struct HostProgram {
  size_t constants_bytes;
  max_align_t constants[];
} HostProgram;

saltus_status host_program_create(void *context, const Build *build, saltus_kernel *kernels, void **program,
                                  saltus_error *error) {
  HostProgram *self = *program = device_allocate(sizeof *self + build->constants_bytes, error);
  if (!self) return SALTUS_ERROR_MEMORY;
  self->constants_bytes = build->constants_bytes;
  if (build->constants_bytes) memcpy(self->constants, build->constants, build->constants_bytes);
  for (int i = 0; i < build->source->kernel_count; i++) {
    kernels[i].handle = self;
    kernels[i].max_block = 1;
  }
  return SALTUS_OK;
}

static saltus_status reserve_shared(HostStream *stream, size_t bytes, saltus_error *error) {
  if (bytes <= stream->shared_bytes) return SALTUS_OK;
  free(stream->shared);
  stream->shared_bytes = 0;
  TRY(host_allocate(bytes, &stream->shared, error));
  stream->shared_bytes = bytes;
  return SALTUS_OK;
}

/* Returns whether the kernel refused the program's constants. */
static bool run_blocks(const Launch *launch, int64_t first, int64_t end, void *shared) {
  const HostProgram *program = launch->kernel->handle;
  saltus_host_call call = {.arguments = launch->arguments,
                           .constants = program->constants,
                           .constants_bytes = program->constants_bytes,
                           .shared = shared,
                           .first_block = (int)first,
                           .end_block = (int)(end < launch->config.blocks ? end : launch->config.blocks),
                           .grid_size = (int)launch->config.blocks};
  launch->kernel->source->run(&call);
  return call.wrong_constants;
}

saltus_status host_launch(void *context, void *stream, const Launch *launch, saltus_error *error) {
  const int64_t blocks = launch->config.blocks, grain = launch->config.grain > 1 ? launch->config.grain : 1;
  /* All threads or one: libgomp ends and restarts threads when a team changes its size. */
  const int threads = blocks >= 2 * grain ? ((const Host *)context)->threads : 1;
  const size_t stride = (launch->config.shared_bytes / CACHE_LINE + 1) * CACHE_LINE;
  TRY(reserve_shared(stream, stride * (size_t)threads, error));
  char *shared = ((HostStream *)stream)->shared;
  int refused = 0;
  if (threads == 1) {
    refused = run_blocks(launch, 0, blocks, shared);
  } else {
    const int64_t even = blocks / ((int64_t)threads * CHUNKS_PER_THREAD), least = (grain + 3) / 4;
    const int64_t chunk = even > least ? even : least;
#pragma omp parallel for num_threads(threads) schedule(dynamic) reduction(| : refused)
    for (int64_t first = 0; first < blocks; first += chunk)
      refused |= run_blocks(launch, first, first + chunk, shared + stride * (size_t)omp_get_thread_num());
  }
  if (refused)
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "the program's constants do not have the size that CONSTANTS expects.");
  return SALTUS_OK;
}
