/* Kernels on the host: the application's own compiled code, with the blocks shared out among threads. */
#include <omp.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "device/backend/support.h"
#include "device/host/host.h"

/* Enough pieces to even out blocks of unequal cost. */
enum { CHUNKS_PER_THREAD = 16 };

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
    if (!build->source->kernels[i]->run)
      return FAIL(error, SALTUS_ERROR_ARGUMENT, "Program %s has no code for the host.", build->source->name);
    kernels[i].handle = self;
    kernels[i].max_block = kernels[i].merged.max_block = 1;
    kernels[i].identity = (uintptr_t)kernels[i].source;
    kernels[i].merged.max_launches = MAX_MERGED;
  }
  return SALTUS_OK;
}

static saltus_status reserve_shared(HostStream *stream, size_t bytes, saltus_error *error) {
  if (bytes <= stream->shared_bytes) return SALTUS_OK;
  host_free(stream->shared);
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

/* The chunks that are left of a thread's share: the first in the low word, and their end in the high one. A thread has
 * the same share in each launch, so it finds its data in its own cache; others take from the end once they are idle. */
typedef _Atomic uint64_t Share;

/* Returns -1 if none is left. */
static int64_t take_chunk(Share *share, bool is_own) {
  uint64_t left = atomic_load_explicit(share, memory_order_relaxed);
  while ((uint32_t)left < left >> 32) {
    const uint64_t after = is_own ? left + 1 : left - ((uint64_t)1 << 32);
    if (atomic_compare_exchange_weak(share, &left, after)) return (int64_t)(is_own ? (uint32_t)left : after >> 32);
  }
  return -1;
}

/* Each thread has `stride` bytes of `memory`: a cache line for its Share, and then its shared memory. */
static bool run_on_team(const Launch *launch, int threads, int64_t chunk, char *memory, size_t stride) {
  const uint64_t chunks = (uint64_t)((launch->config.blocks + chunk - 1) / chunk);
  for (uint64_t t = 0; t < (uint64_t)threads; t++)
    atomic_init((Share *)(memory + stride * t), (chunks * (t + 1) / threads) << 32 | chunks * t / threads);
  atomic_bool refused = false;
#pragma omp parallel num_threads(threads)
  for (int turn = 0, self = omp_get_thread_num(); turn < threads; turn++) {
    Share *share = (Share *)(memory + stride * ((self + turn) % threads));
    for (int64_t next = 0; (next = take_chunk(share, turn == 0)) >= 0;) {
      if (run_blocks(launch, next * chunk, (next + 1) * chunk, memory + stride * self + CACHE_LINE)) refused = true;
    }
  }
  return refused;
}

saltus_status host_launch(void *context, void *stream, const Launch *launch, saltus_error *error) {
  const int64_t blocks = launch->config.blocks, grain = launch->config.grain > 1 ? launch->config.grain : 1;
  /* All threads or one: libgomp ends and restarts threads when a team changes its size. */
  const int threads = blocks >= 2 * grain ? ((const Host *)context)->threads : 1;
  const size_t stride = (launch->config.shared_bytes / CACHE_LINE + 2) * CACHE_LINE;
  TRY(reserve_shared(stream, stride * (size_t)threads, error));
  const HostStream *own = stream;
  const int64_t even = blocks / ((int64_t)threads * CHUNKS_PER_THREAD), least = (grain + 3) / 4;
  /* Threads keep their places in the memory from launch to launch. */
  const size_t places = own->shared_bytes / (size_t)threads / CACHE_LINE * CACHE_LINE;
  if (threads == 1 ? run_blocks(launch, 0, blocks, own->shared)
                   : run_on_team(launch, threads, even > least ? even : least, own->shared, places))
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "the program's constants do not have the size that CONSTANTS expects.");
  return SALTUS_OK;
}
