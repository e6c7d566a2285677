/* A kernel of one's own on saltus/device.h, run on every device that works. It fails if any of them miscounts. */
#include <saltus/device.h>
#include <stdio.h>

extern const saltus_program_source histogram_program;

enum { VALUES = 1 << 16, BINS = 16 };

static saltus_status count(saltus_device *device, const float *values, int bins[BINS], saltus_error *error) {
  saltus_stream *stream = NULL;
  saltus_program *program = NULL;
  saltus_kernel *kernel = NULL;
  saltus_buffer *input = NULL;
  saltus_buffer *output = NULL;
  SALTUS_TRY(saltus_stream_create(device, SALTUS_PRIORITY_NORMAL, &stream, error));
  SALTUS_TRY(saltus_program_build(device, &histogram_program, NULL, 0, NULL, 0, &program, error));
  SALTUS_TRY(saltus_program_kernel(program, "count_values", &kernel, error));
  SALTUS_TRY(saltus_buffer_create(device, VALUES * sizeof *values, &input, error));
  SALTUS_TRY(saltus_buffer_create(device, BINS * sizeof *bins, &output, error));
  SALTUS_TRY(saltus_upload(stream, input, 0, values, VALUES * sizeof *values, error));
  SALTUS_TRY(
      SALTUS_LAUNCH(stream, kernel, saltus_config_items(kernel, VALUES, 256), error, input, VALUES, BINS, output));
  return saltus_download(stream, bins, output, 0, BINS * sizeof *bins, error);
}

static bool counts_evenly(const char *label, const float *values) {
  saltus_device *device = NULL;
  saltus_error error;
  int bins[BINS] = {0};
  saltus_status status = saltus_device_open(label, 0, &device, &error);
  if (status == SALTUS_OK) status = count(device, values, bins, &error);
  saltus_device_close(device); /* and all that was made on it */
  bool even = true;
  for (int b = 0; b < BINS; b++) even = even && bins[b] == VALUES / BINS;
  printf("%s: %s\n", label, status != SALTUS_OK ? error.message : even ? "right" : "wrong");
  return even;
}

int main(void) {
  static float values[VALUES];
  for (int i = 0; i < VALUES; i++) values[i] = (float)(i * 7919 % VALUES) / VALUES;
  saltus_device_list *devices = NULL;
  if (saltus_devices_detect(&devices, NULL) != SALTUS_OK) return 1;
  int failures = 0;
  for (int d = 0; d < saltus_devices_count(devices); d++) {
    const saltus_device_info *info = saltus_devices_at(devices, d);
    if (info->status == SALTUS_DEVICE_COMPATIBLE) failures += !counts_evenly(info->label, values);
  }
  saltus_devices_destroy(devices);
  return failures;
}
