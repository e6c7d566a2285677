/* The checks around each back end's 3D real FFT. */
#include "device/reuse.h"

struct saltus_fft {
  Object object;
  size_t real_bytes, spectrum_bytes;
  FftAxes axes;
};

saltus_status fft_create_along(saltus_device *device, const int size[3], FftAxes axes, saltus_fft **fft,
                               saltus_error *error) {
  *fft = NULL;
  /* The libraries index with an int. */
  if (size[0] < 1 || size[1] < 1 || size[2] < 1 || (double)size[0] * size[1] * (size[2] + 2.0) > INT32_MAX)
    return FAIL(error, SALTUS_ERROR_ARGUMENT,
                "An FFT of %d x %d x %d is impossible: it must have from 1 to 2^31 points.", size[0], size[1], size[2]);
  saltus_fft *self = object_create(device, OBJECT_OTHER, sizeof *self, device->backend->fft_destroy, error);
  if (!self) return SALTUS_ERROR_MEMORY;
  const size_t rows = (size_t)size[0] * (size_t)size[1];
  device->has_fft = true;
  self->axes = axes;
  self->real_bytes = rows * (size_t)size[2] * sizeof(float);
  self->spectrum_bytes = rows * (size_t)(size[2] / 2 + 1) * 2 * sizeof(float);
  size_t work_bytes = 0;
  const saltus_status status = CREATE_WITH_ROOM(&self->object, error, device->backend->fft_create, device->context,
                                                size, axes, &self->object.handle, &work_bytes);
  if (status == SALTUS_OK) {
    object_count_bytes(&self->object, work_bytes);
  } else {
    error_prefix(error, "Cannot plan an FFT of %d x %d x %d on %s. ", size[0], size[1], size[2], device->info.label);
  }
  *fft = object_keep(self, status);
  return status;
}

saltus_status saltus_fft_create(saltus_device *device, const int size[3], saltus_fft **fft, saltus_error *error) {
  return fft_create_along(device, size, FFT_WHOLE, fft, error);
}

void saltus_fft_destroy(saltus_fft *fft) {
  object_destroy(fft);
}

static saltus_status transform(saltus_stream *stream, saltus_fft *fft, saltus_buffer *real, saltus_buffer *spectrum,
                               bool forward, saltus_error *error) {
  TRY(object_check(stream, fft, "FFT plan", error));
  TRY(object_check(stream, real, "real grid", error));
  TRY(object_check(stream, spectrum, "spectrum", error));
  if ((real == spectrum) != (fft->axes == FFT_LINES) || saltus_buffer_size(real) < fft->real_bytes ||
      saltus_buffer_size(spectrum) < fft->spectrum_bytes)
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "This FFT needs a real grid of %zu bytes and a separate spectrum of %zu.",
                fft->real_bytes, fft->spectrum_bytes);
  const Transform work = {fft->object.handle, real->object.handle, spectrum->object.handle, forward};
  return command_submit(stream, &(Command){.kind = COMMAND_TRANSFORM, .transform = work}, error);
}

saltus_status saltus_fft_forward(saltus_stream *stream, saltus_fft *fft, saltus_buffer *real, saltus_buffer *spectrum,
                                 saltus_error *error) {
  return transform(stream, fft, real, spectrum, true, error);
}

saltus_status saltus_fft_backward(saltus_stream *stream, saltus_fft *fft, saltus_buffer *spectrum, saltus_buffer *real,
                                  saltus_error *error) {
  return transform(stream, fft, real, spectrum, false, error);
}
