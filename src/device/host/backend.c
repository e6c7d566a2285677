#include "device/host/host.h"

#include <omp.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/cpus.h"
#include "device/backend/support.h"

enum { MAX_SHARED_BYTES = 16 << 20 };

typedef struct HostEvent {
  _Atomic int64_t nanoseconds;
} HostEvent;

static void read_processor_name(saltus_device_info *info) {
  snprintf(info->name, sizeof info->name, "CPU");
  FILE *file = fopen("/proc/cpuinfo", "r");
  if (!file) return;
  char line[512];
  while (fgets(line, sizeof line, file) && sscanf(line, "model name : %255[^\n]", info->name) != 1) {
  }
  fclose(file);
}

/* OpenMP heeds OMP_NUM_THREADS and the affinity mask, but not a container's share of the CPUs' time. */
static int default_threads(void) {
  const int threads = omp_get_max_threads(), quota = getenv("OMP_NUM_THREADS") ? threads : cpus_quota("");
  return quota < threads ? quota : threads;
}

static saltus_status survey_host(Survey *survey, saltus_error *error) {
  saltus_device_info *info = &survey->candidates[survey->count++].info;
  read_processor_name(info);
  snprintf(info->version, sizeof info->version, "OpenMP threads");
  const long pages = sysconf(_SC_PHYS_PAGES);
  info->memory_bytes = pages > 0 ? (uint64_t)pages * (uint64_t)sysconf(_SC_PAGESIZE) : 0;
  info->compute_units = default_threads();
  return SALTUS_OK;
}

static saltus_status open_host(saltus_device_info *info, int host_threads, saltus_device_limits *limits, void **context,
                               saltus_error *error) {
  Host *host = *context = device_allocate(sizeof *host, error);
  if (!host) return SALTUS_ERROR_MEMORY;
  if (host_threads) info->compute_units = host_threads;
  host->threads = info->compute_units;
  *limits = (saltus_device_limits){.lane_count = 1,
                                   .max_block = 1,
                                   .max_lane_block = 1,
                                   .max_uniform_block = 1,
                                   .max_shared_bytes = MAX_SHARED_BYTES,
                                   .max_buffer_bytes = info->memory_bytes ? info->memory_bytes : PTRDIFF_MAX};
  return SALTUS_OK;
}

static void release_aligned(void *context, void *memory) {
  host_free(memory);
}

static void release(void *context, void *memory) {
  free(memory);
}

static saltus_status stream_create(void *context, saltus_priority priority, void **stream, saltus_error *error) {
  *stream = device_allocate(sizeof(HostStream), error);
  return *stream ? SALTUS_OK : SALTUS_ERROR_MEMORY;
}

static void stream_destroy(void *context, void *stream) {
  host_free(((HostStream *)stream)->shared);
  free(stream);
}

static saltus_status already_done(void *context, void *object, bool *done, saltus_error *error) {
  if (done) *done = true;
  return SALTUS_OK;
}

static saltus_status stream_wait_event(void *context, void *stream, void *event, saltus_error *error) {
  return SALTUS_OK;
}

static saltus_status event_create(void *context, bool timed, void **event, saltus_error *error) {
  *event = device_allocate(sizeof(HostEvent), error);
  return *event ? SALTUS_OK : SALTUS_ERROR_MEMORY;
}

static saltus_status event_record(void *context, void *stream, void *event, saltus_error *error) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  ((HostEvent *)event)->nanoseconds = (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
  return SALTUS_OK;
}

static saltus_status event_elapsed(void *context, void *start, void *end, double *seconds, saltus_error *error) {
  *seconds = 1e-9 * (double)(((HostEvent *)end)->nanoseconds - ((HostEvent *)start)->nanoseconds);
  return SALTUS_OK;
}

static saltus_status buffer_create(void *context, size_t bytes, void **buffer, saltus_error *error) {
  return host_allocate(bytes, buffer, error);
}

static saltus_status pinned_create(void *context, size_t bytes, void **pinned, void **memory, saltus_error *error) {
  TRY(host_allocate(bytes, pinned, error));
  *memory = *pinned;
  return SALTUS_OK;
}

static void *address(Place place) {
  return place.buffer ? (char *)place.buffer + place.offset : place.host;
}

static saltus_status copy_bytes(void *context, void *stream, const Copy *copy, saltus_error *error) {
  /* A buffer is its own mirror. */
  if (address(copy->to) != address(copy->from)) memmove(address(copy->to), address(copy->from), copy->bytes);
  return SALTUS_OK;
}

static saltus_status fill_words(void *context, void *stream, const Fill *fill, saltus_error *error) {
  uint32_t *words = address(fill->to);
  const uint32_t word = fill->word;
  if (word == 0) {
    memset(words, 0, fill->bytes);
  } else {
    for (size_t i = 0; i < fill->bytes / sizeof word; i++) words[i] = word;
  }
  return SALTUS_OK;
}

const Backend host_backend = {
    .survey = survey_host,
    .open = open_host,
    .close = free,
    .stream_create = stream_create,
    .stream_destroy = stream_destroy,
    .stream_finish = already_done,
    .stream_wait_event = stream_wait_event,
    .event_create = event_create,
    .event_destroy = release,
    .event_record = event_record,
    .event_finish = already_done,
    .event_elapsed = event_elapsed,
    .creates_zeros = true,
    .buffer_create = buffer_create,
    .buffer_destroy = release_aligned,
    .pinned_create = pinned_create,
    .pinned_destroy = release_aligned,
    .copy = copy_bytes,
    .fill = fill_words,
    .program_create = host_program_create,
    .program_destroy = release,
    .launch = host_launch,
    .launch_series = host_launch_series,
    .fft_create = host_fft_create,
    .fft_destroy = host_fft_destroy,
    .transform = host_transform,
};
