#include "domain/cards/link.h"

#include <math.h>

#include "device/sharing.h"

enum { SAMPLE_WORDS = 1 << 22, ROUNDS = 4 };

static saltus_status time_sample(const Device *first, const saltus_kernel *kernel, saltus_buffer *sample, double *rate,
                                 saltus_error *error) {
  saltus_timer *timer = NULL;
  TRY(saltus_timer_create(first->handle, &timer, error));
  *rate = 0;
  for (int round = 0; round < ROUNDS; round++) {
    double seconds = 0;
    TRY(saltus_timer_open(first->stream, timer, error));
    TRY(SALTUS_LAUNCH(first->stream, kernel, saltus_config_items(kernel, SAMPLE_WORDS / 4, 256), error,
                      SAMPLE_WORDS / 4, sample));
    TRY(saltus_timer_close(first->stream, timer, error));
    TRY(saltus_timer_read(timer, &seconds, NULL, NULL, error));
    *rate = fmax(*rate, (double)saltus_buffer_size(sample) / seconds);
  }
  return SALTUS_OK;
}

static saltus_status check_written(const Device *other, const saltus_buffer *sample, saltus_error *error) {
  SCRATCH_ARENA(scratch);
  NEW(scratch, int, words, SAMPLE_WORDS, error);
  TRY(saltus_download(other->stream, words, sample, 0, SAMPLE_WORDS * sizeof *words, error));
  for (int n = 0; n < SAMPLE_WORDS; n++) {
    if (words[n] != n) return FAIL(error, SALTUS_ERROR_DEVICE, "What the first GPU wrote to it did not arrive.");
  }
  return SALTUS_OK;
}

/* Forces return this way, and zeros in their place would go unnoticed. */
static saltus_status check_read(const Device *first, const saltus_kernel *kernel, const saltus_buffer *sample,
                                saltus_error *error) {
  saltus_buffer *flag = NULL;
  int differs = 0;
  TRY(saltus_buffer_create(first->handle, sizeof differs, &flag, error));
  TRY(SALTUS_LAUNCH(first->stream, kernel, saltus_config_items(kernel, SAMPLE_WORDS, 256), error, (int)SAMPLE_WORDS,
                    sample, flag));
  TRY(saltus_download(first->stream, &differs, flag, 0, sizeof differs, error));
  return differs ? FAIL(error, SALTUS_ERROR_DEVICE, "What the first GPU read from it did not arrive.") : SALTUS_OK;
}

saltus_status link_open(const Device *first, const Device *other, double *rate, saltus_error *error) {
  saltus_kernel *writes = NULL, *reads = NULL;
  saltus_buffer *sample = NULL;
  TRY(device_reach(first->handle, other->handle, error));
  TRY(BUILD_KERNELS(first, link, error, {"write_sample", &writes}, {"read_sample", &reads}));
  TRY(saltus_buffer_create(other->handle, SAMPLE_WORDS * sizeof(int), &sample, error));
  TRY(time_sample(first, writes, sample, rate, error));
  TRY(check_written(other, sample, error));
  TRY(check_read(first, reads, sample, error));
  saltus_buffer_destroy(sample);
  return SALTUS_OK;
}
