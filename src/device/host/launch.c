/* Kernels on the host: the application's own compiled code, with the blocks shared out among threads. */
#include <omp.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/integers.h"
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

/* A thread's part of the stream's memory. Launches take the shares in turn, so that one is filled while the other is in
 * use. */
typedef struct ThreadMemory {
  struct {
    _Alignas(CACHE_LINE) Share left;
  } shares[2];
  char shared[];
} ThreadMemory;

/* Launches, and the team that does them. */
typedef struct Series {
  const Launch *const *launches;
  int first, count, threads; /* the team starts at `first` */
  char *memory;
  size_t stride;      /* from one thread's to the next */
  atomic_int refused; /* the number of a launch that did, or -1 */
} Series;

static ThreadMemory *memory_of(const Series *series, int thread) {
  return (ThreadMemory *)(series->memory + series->stride * thread);
}

static int64_t grain_of(const Launch *launch) {
  return launch->config.grain > 1 ? launch->config.grain : 1;
}

/* All threads or one: libgomp ends and restarts threads when a team changes its size. */
static bool is_shared_out(const Launch *launch) {
  return launch->config.blocks >= 2 * grain_of(launch);
}

/* In blocks. */
static int64_t chunk_size(const Launch *launch, int threads) {
  const int64_t even = launch->config.blocks / ((int64_t)threads * CHUNKS_PER_THREAD);
  const int64_t least = divide_up(grain_of(launch), 4);
  return even > least ? even : least;
}

static void run_part(Series *series, int n, int64_t first, int64_t end, int self) {
  if (atomic_load_explicit(&series->refused, memory_order_relaxed) >= 0) return;
  if (run_blocks(series->launches[n], first, end, memory_of(series, self)->shared)) series->refused = n;
}

/* OpenMP may give fewer threads than were asked for. */
static void fill_shares(const Series *series, int n, int turn, int self, int team) {
  const Launch *launch = series->launches[n];
  const uint64_t chunks = (uint64_t)divide_up(launch->config.blocks, chunk_size(launch, series->threads));
  for (int t = self; t < series->threads; t += team) {
    const uint64_t first = chunks * t / series->threads, end = chunks * (t + 1) / series->threads;
    atomic_store_explicit(&memory_of(series, t)->shares[turn].left, end << 32 | first, memory_order_relaxed);
  }
}

static void take_shares(Series *series, int n, int turn, int self) {
  const int64_t chunk = chunk_size(series->launches[n], series->threads);
  for (int other = 0; other < series->threads; other++) {
    Share *share = &memory_of(series, (self + other) % series->threads)->shares[turn].left;
    for (int64_t next = 0; (next = take_chunk(share, other == 0)) >= 0;)
      run_part(series, n, next * chunk, (next + 1) * chunk, self);
  }
}

/* A parallel region for each launch would cost two barriers, and the time in which one thread sets up the team. The
 * first launch has its shares already. */
static void run_on_team(Series *series) {
  const int self = omp_get_thread_num(), team = omp_get_num_threads();
  take_shares(series, series->first, 0, self);
  for (int n = series->first + 1, turn = 0; n < series->count; n++) {
    const bool by_all = is_shared_out(series->launches[n]);
    if (by_all) fill_shares(series, n, turn ^= 1, self, team);
    if (by_all || is_shared_out(series->launches[n - 1])) {
#pragma omp barrier
    }
    if (by_all) take_shares(series, n, turn, self);
    if (!by_all && self == 0) run_part(series, n, 0, series->launches[n]->config.blocks, 0);
  }
}

saltus_status host_launch_series(void *context, void *stream, const Launch *const *launches, int count, int *failed,
                                 saltus_error *error) {
  const HostStream *own = stream;
  const int threads = ((const Host *)context)->threads;
  size_t most_bytes = 0;
  for (int n = 0; n < count; n++)
    if (launches[n]->config.shared_bytes > most_bytes) most_bytes = launches[n]->config.shared_bytes;
  TRY(reserve_shared(stream, (sizeof(ThreadMemory) + most_bytes + CACHE_LINE) * (size_t)threads, error));
  /* Threads keep their places in the memory from launch to launch. */
  const size_t stride = own->shared_bytes / (size_t)threads / CACHE_LINE * CACHE_LINE;
  Series series = {launches, 0, count, threads, own->shared, stride, -1};
  for (; series.first < count && !(threads > 1 && is_shared_out(launches[series.first])); series.first++)
    run_part(&series, series.first, 0, launches[series.first]->config.blocks, 0);
  if (series.first < count) {
    fill_shares(&series, series.first, 0, 0, 1);
#pragma omp parallel num_threads(threads)
    run_on_team(&series);
  }
  if (series.refused < 0) return SALTUS_OK;
  *failed = series.refused;
  return FAIL(error, SALTUS_ERROR_ARGUMENT, "the program's constants do not have the size that CONSTANTS expects.");
}

saltus_status host_launch(void *context, void *stream, const Launch *launch, saltus_error *error) {
  return host_launch_series(context, stream, &launch, 1, &(int){0}, error);
}
