#include "forces/ewald/convolution/library/library.h"

#include "device/sharing.h"

enum { THREADS = 256, SHARE = 4 * THREADS, ROW_THREADS = 64 };

/* One rank transforms the whole grid at once. Several transform their planes, transpose, and transform along x. */
typedef struct LibraryConvolution {
  const Slab *slab;
  int line_count, solving_blocks;
  saltus_buffer *spectrum, *along_x, *lines, *kept, *kept_for;
  saltus_kernel *convert, *solve;
  saltus_fft *fft;
  /* With several ranks. */
  saltus_fft *line_fft;
  saltus_kernel *sort_rows;
  MessageBuffer by_plane, by_row;
} LibraryConvolution;

static saltus_status transpose(const LibraryConvolution *self, saltus_stream *stream, bool back, saltus_error *error) {
  const Slab *slab = self->slab;
  const saltus_launch_config config =
      saltus_config_blocks(self->sort_rows, (int64_t)slab->planes * slab->mesh->bricks.size[1], ROW_THREADS, 0);
  if (back) TRY(transfer_messages(slab->mesh->decomposition, stream, &self->by_row, &self->by_plane, error));
  TRY(SALTUS_LAUNCH(stream, self->sort_rows, config, error, slab->planes, slab->count, back, self->spectrum,
                    self->by_plane.buffer));
  return back ? SALTUS_OK : transfer_messages(slab->mesh->decomposition, stream, &self->by_plane, &self->by_row, error);
}

static saltus_status run(void *state, const StepContext *context, saltus_error *error) {
  const LibraryConvolution *self = state;
  const Slab *slab = self->slab;
  const Queue queue = context->queue;
  saltus_buffer *waves = self->line_fft ? self->by_row.buffer : self->spectrum;
  const int count = (int)(saltus_buffer_size(slab->charge) / sizeof(int));
  ENQUEUE(queue, "PME convert", self->convert, saltus_config_blocks(self->convert, divide_up(count, SHARE), THREADS, 0),
          error, slab->charge, slab->potential, context->status, count, (int)SHARE, SALTUS_STRUCT(context->step));
  TIMED(queue, "PME forward FFT", error,
        saltus_fft_forward(queue.stream, self->fft, slab->potential, self->spectrum, error));
  if (self->line_fft) {
    TIMED(queue, "PME: transposition", error, transpose(self, queue.stream, false, error));
    TIMED(queue, "PME forward FFT", error, saltus_fft_forward(queue.stream, self->line_fft, waves, waves, error));
  }
  ENQUEUE(queue, "PME solve", self->solve, saltus_config_uniform_blocks(self->solve, self->solving_blocks, THREADS, 0),
          error, self->kept, self->kept_for, waves, self->along_x, self->lines, context->cell, context->tally,
          context->status, self->line_count, slab->first_row == 0, (int)SHARE, SALTUS_STRUCT(context->step));
  if (self->line_fft) {
    TIMED(queue, "PME backward FFT", error, saltus_fft_backward(queue.stream, self->line_fft, waves, waves, error));
    TIMED(queue, "PME: transposition", error, transpose(self, queue.stream, true, error));
  }
  TIMED(queue, "PME backward FFT", error,
        saltus_fft_backward(queue.stream, self->fft, self->spectrum, slab->potential, error));
  return SALTUS_OK;
}

saltus_status library_convolution_create(const Slab *slab, const ConvolutionPlan *plan, Convolution *convolution,
                                         saltus_error *error) {
  (void)plan;
  const Mesh *mesh = slab->mesh;
  Device *device = mesh->device;
  const int *size = mesh->bricks.size;
  const int columns = size[2] / 2 + 1;
  NEW(&device->arena, LibraryConvolution, self, 1, error);
  *convolution = (Convolution){self, run};
  self->slab = slab;
  self->line_count = slab->rows * columns;
  self->solving_blocks = divide_up(size[0] * self->line_count, SHARE);
  TRY(wave_tables_create(slab, &self->along_x, &self->lines, error));
  if (device->simd != SIMD_NONE) {
    TRY(saltus_buffer_create(device->handle, sizeof(float) * size[0] * self->line_count, &self->kept, error));
    TRY(saltus_buffer_create(device->handle, sizeof(Cell) * self->solving_blocks, &self->kept_for, error));
  }
  const Ewald ewald = ewald_of(mesh);
  TRY(device_build(device, PROGRAM_SOURCE(pme_solving), &ewald, sizeof ewald, NULL,
                   (KernelName[]){{"pme_convert", &self->convert}, {"pme_solve", &self->solve}, {0}}, error));
  TRY(saltus_buffer_create(device->handle, sizeof(float2) * slab->planes * size[1] * columns, &self->spectrum, error));
  if (!mesh->decomposition->ranks) return saltus_fft_create(device->handle, size, &self->fft, error);

  TRY(slab_create_buffers(slab, sizeof(float2) * columns, &self->by_plane, &self->by_row, error));
  TRY(fft_create_along(device->handle, (int[]){slab->planes, size[1], size[2]}, FFT_PLANES, &self->fft, error));
  TRY(fft_create_along(device->handle, (int[]){size[0], slab->rows, size[2]}, FFT_LINES, &self->line_fft, error));
  return device_build(device, PROGRAM_SOURCE(pme_transpose), &mesh->bricks, sizeof mesh->bricks, NULL,
                      (KernelName[]){{"pme_sort_rows", &self->sort_rows}, {0}}, error);
}
