/* The convolution through the device's FFT library, for any grid. */
#include "forces/ewald/convolution.h"

extern const saltus_program_source pme_solving_program;

enum { THREADS = 256, SHARE = 4 * THREADS };

typedef struct LibraryConvolution {
  const Mesh *mesh;
  saltus_fft *fft;
  saltus_buffer *spectrum, *along_x, *lines, *kept, *kept_for;
  saltus_kernel *convert, *solve;
  saltus_launch_config convert_config, solve_config;
} LibraryConvolution;

static saltus_status run(void *state, Queue queue, Step step, saltus_error *error) {
  const LibraryConvolution *self = state;
  const Mesh *mesh = self->mesh;
  const System *system = mesh->system;
  const int share = SHARE;
  ENQUEUE(queue, "PME convert", self->convert, self->convert_config, error, mesh->charge, mesh->potential,
          system->status, share, SALTUS_STRUCT(step));
  TIMED(queue, "PME forward FFT", error,
        saltus_fft_forward(queue.stream, self->fft, mesh->potential, self->spectrum, error));
  ENQUEUE(queue, "PME solve", self->solve, self->solve_config, error, self->kept, self->kept_for, self->spectrum,
          self->along_x, self->lines, system->cell, mesh->source.tally, system->status, share, SALTUS_STRUCT(step));
  TIMED(queue, "PME backward FFT", error,
        saltus_fft_backward(queue.stream, self->fft, self->spectrum, mesh->potential, error));
  return SALTUS_OK;
}

saltus_status library_convolution_create(const Mesh *mesh, Convolution *convolution, saltus_error *error) {
  System *system = mesh->system;
  const int *size = mesh->bricks.size;
  const int columns = size[2] / 2 + 1;
  const int line_count = size[1] * columns;
  LibraryConvolution *self = NULL;
  WaveX *along_x = NULL;
  WaveLine *lines = NULL;
  ALLOCATE(&system->arena, self, 1, error);
  ALLOCATE(&system->arena, along_x, size[0], error);
  ALLOCATE(&system->arena, lines, line_count, error);
  self->mesh = mesh;
  for (int k = 0; k < size[0]; k++) along_x[k] = wave_x(mesh, k);
  for (int line = 0; line < line_count; line++) lines[line] = wave_line(mesh, line / columns, line % columns);
  TRY(system_upload(system, along_x, size[0] * sizeof *along_x, &self->along_x, error));
  TRY(system_upload(system, lines, line_count * sizeof *lines, &self->lines, error));
  TRY(saltus_buffer_create(system->device, sizeof(float2) * size[0] * line_count, &self->spectrum, error));
  TRY(saltus_fft_create(system->device, size, &self->fft, error));

  const Ewald ewald = ewald_of(mesh);
  TRY(system_build(system, &pme_solving_program, &ewald, sizeof ewald, NULL,
                   (KernelName[]){{"pme_convert", &self->convert}, {"pme_solve", &self->solve}, {0}}, error));
  self->convert_config = saltus_config_blocks(self->convert, divide_up(size[0] * size[1] * size[2], SHARE), THREADS, 0);
  self->solve_config = saltus_config_lane_blocks(self->solve, divide_up(size[0] * line_count, SHARE), THREADS, 0);
  if (system->simd != SIMD_NONE) {
    TRY(saltus_buffer_create(system->device, sizeof(float) * size[0] * line_count, &self->kept, error));
    TRY(saltus_buffer_create(system->device, sizeof(Cell) * self->solve_config.blocks, &self->kept_for, error));
  }
  *convolution = (Convolution){self, run};
  return SALTUS_OK;
}
