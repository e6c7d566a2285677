#include "bench.h"

#include <stdlib.h>
#include <time.h>

enum { STREAMS = 4, LINK_BYTES = 32 << 20, LINK_COPIES = 8 };

typedef struct Bench {
  Unpacking unpackings[STREAMS];
  saltus_graph *graphs[STREAMS]; /* NULL: each call is enqueued by itself */
  int repeats;
  double *latencies;
} Bench;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static int ascending(const void *left, const void *right) {
  const double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

static saltus_status start(Bench *bench, int stream, saltus_error *error) {
  const Unpacking *unpacking = &bench->unpackings[stream];
  if (bench->graphs[stream]) return saltus_graph_launch(unpacking->stream, bench->graphs[stream], error);
  return unpacking_start(unpacking, error);
}

static saltus_status measure_latencies(Bench *bench, saltus_error *error) {
  for (int i = 0; i < bench->repeats; i++) {
    const double before = now();
    SALTUS_TRY(start(bench, 0, error));
    SALTUS_TRY(unpacking_finish(&bench->unpackings[0], error));
    bench->latencies[i] = now() - before;
  }
  qsort(bench->latencies, (size_t)bench->repeats, sizeof *bench->latencies, ascending);
  return SALTUS_OK;
}

/* A stream takes its next event once the host has the last one's results. */
static saltus_status measure_rate(Bench *bench, double *rate, saltus_error *error) {
  const double before = now();
  for (int i = 0; i < bench->repeats + STREAMS; i++) {
    if (i >= STREAMS) SALTUS_TRY(unpacking_finish(&bench->unpackings[i % STREAMS], error));
    if (i < bench->repeats) SALTUS_TRY(start(bench, i % STREAMS, error));
  }
  *rate = bench->repeats / (now() - before);
  return SALTUS_OK;
}

static saltus_status report_speed(Bench *bench, const char *way, saltus_error *error) {
  double rate = 0;
  SALTUS_TRY(measure_rate(bench, &rate, error)); /* to warm up */
  SALTUS_TRY(measure_latencies(bench, error));
  SALTUS_TRY(measure_rate(bench, &rate, error));
  printf("%-14slatency %.1f us (median; 99%% within %.1f); %.0f events/s on %d streams\n", way,
         1e6 * bench->latencies[bench->repeats / 2], 1e6 * bench->latencies[(int)(0.99 * bench->repeats)], rate,
         STREAMS);
  return SALTUS_OK;
}

static saltus_status capture_graphs(Bench *bench, saltus_error *error) {
  for (int i = 0; i < STREAMS; i++) {
    const Unpacking *unpacking = &bench->unpackings[i];
    SALTUS_TRY(saltus_graph_begin(unpacking->stream, error));
    SALTUS_TRY(unpacking_start(unpacking, error));
    SALTUS_TRY(saltus_graph_end(unpacking->stream, &bench->graphs[i], error));
  }
  return SALTUS_OK;
}

static saltus_status report_regions(Bench *bench, saltus_error *error) {
  enum { REGIONS = 3 };
  static saltus_status (*const enqueue[REGIONS])(const Unpacking *, saltus_error *) = {
      unpacking_upload, unpacking_launch, unpacking_download};
  Unpacking *unpacking = &bench->unpackings[0];
  saltus_timer *timers[REGIONS];
  double seconds[REGIONS];
  for (int r = 0; r < REGIONS; r++) SALTUS_TRY(saltus_timer_create(unpacking->unpacker->device, &timers[r], error));
  for (int i = 0; i < bench->repeats; i++) {
    for (int r = 0; r < REGIONS; r++) {
      SALTUS_TRY(saltus_timer_open(unpacking->stream, timers[r], error));
      SALTUS_TRY(enqueue[r](unpacking, error));
      SALTUS_TRY(saltus_timer_close(unpacking->stream, timers[r], error));
    }
    SALTUS_TRY(unpacking_finish(unpacking, error));
  }
  for (int r = 0; r < REGIONS; r++) SALTUS_TRY(saltus_timer_read(timers[r], NULL, &seconds[r], NULL, error));
  const double scale = 1e6 / bench->repeats;
  printf("%-14supload %.1f us, kernels %.1f us, download %.1f us (means, with the timers' own cost)\n",
         "Regions:", scale * seconds[0], scale * seconds[1], scale * seconds[2]);
  return SALTUS_OK;
}

/* The best of a few large copies, in bytes a second. */
static saltus_status measure_link(saltus_stream *stream, Mirror mirror, bool up, double *rate, saltus_error *error) {
  *rate = 0;
  for (int i = 0; i < LINK_COPIES; i++) {
    const double before = now();
    SALTUS_TRY(up ? saltus_upload(stream, mirror.buffer, 0, mirror.host, LINK_BYTES, error)
                  : saltus_download(stream, mirror.host, mirror.buffer, 0, LINK_BYTES, error));
    *rate = fmax(*rate, LINK_BYTES / (now() - before));
  }
  return SALTUS_OK;
}

/* PCIe carries both directions at once, so the slower one sets the limit. */
static saltus_status report_link(const Unpacking *unpacking, saltus_error *error) {
  saltus_device *device = unpacking->unpacker->device;
  if (!saltus_device_get_info(device)->is_gpu) return SALTUS_OK;
  Mirror mirror = {0};
  double up = 0, down = 0;
  SALTUS_TRY(mirror_reserve(device, &mirror, LINK_BYTES, error));
  SALTUS_TRY(measure_link(unpacking->stream, mirror, true, &up, error));
  SALTUS_TRY(measure_link(unpacking->stream, mirror, false, &down, error));
  const double seconds =
      fmax((double)event_bytes((size_t)unpacking->word_count) / up, (double)unpacking_download_bytes(unpacking) / down);
  printf("%-14s%.1f GB/s up, %.1f GB/s down, which allows at most %.0f events/s\n", "PCIe:", 1e-9 * up, 1e-9 * down,
         1 / seconds);
  return SALTUS_OK;
}

static saltus_status report_all(Bench *bench, const Unpacker *unpacker, const EventFile *file, saltus_error *error) {
  const saltus_device_info *info = saltus_device_get_info(unpacker->device);
  Unpacking *first = &bench->unpackings[0];
  for (int i = 0; i < STREAMS; i++) {
    bench->unpackings[i].unpacker = unpacker;
    SALTUS_TRY(unpacking_take_file(&bench->unpackings[i], file, error));
  }
  SALTUS_TRY(unpacking_start(first, error));
  SALTUS_TRY(unpacking_finish(first, error));
  int hits = 0;
  for (int i = 0; i < file->word_count; i++) hits += first->digis[i].module != NO_MODULE;
  printf("%-14s%s (%s), %s: %d\n", "Device:", info->label, info->name,
         info->backend == SALTUS_BACKEND_HOST ? "threads" : "compute units", info->compute_units);
  printf("%-14s%d words, %d hits, %d error records; %zu bytes up, %zu down\n", "Event:", file->word_count, hits,
         first->error_count, event_bytes((size_t)file->word_count), unpacking_download_bytes(first));
  SALTUS_TRY(report_speed(bench, "Call by call:", error));
  SALTUS_TRY(capture_graphs(bench, error));
  SALTUS_TRY(report_speed(bench, "As a graph:", error));
  SALTUS_TRY(report_regions(bench, error));
  return report_link(first, error);
}

saltus_status bench_run(const Unpacker *unpacker, const EventFile *file, int repeats, saltus_error *error) {
  Bench bench = {.repeats = repeats, .latencies = calloc((size_t)repeats, sizeof(double))};
  if (!bench.latencies) return FAILURE(error, SALTUS_ERROR_MEMORY, "There is not enough memory for the timings.");
  const saltus_status status = report_all(&bench, unpacker, file, error);
  free(bench.latencies);
  return status;
}
