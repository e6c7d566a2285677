/* The convolution through the device's FFT library, for any grid. */
#include "forces/ewald/convolution.h"
#include "forces/ewald/solver.h"

typedef struct LibraryConvolution {
  Solver solver;
  saltus_fft *fft;
  saltus_buffer *spectrum;
} LibraryConvolution;

static saltus_status run(void *state, Queue queue, Step step, saltus_error *error) {
  const LibraryConvolution *self = state;
  const Mesh *mesh = self->solver.mesh;
  TRY(solver_convert(&self->solver, queue, step, mesh->charge, mesh->potential, error));
  TIMED(queue, "PME forward FFT", error,
        saltus_fft_forward(queue.stream, self->fft, mesh->potential, self->spectrum, error));
  TRY(solver_solve(&self->solver, queue, step, self->spectrum, error));
  TIMED(queue, "PME backward FFT", error,
        saltus_fft_backward(queue.stream, self->fft, self->spectrum, mesh->potential, error));
  return SALTUS_OK;
}

saltus_status library_convolution_create(const Mesh *mesh, Convolution *convolution, saltus_error *error) {
  System *system = mesh->system;
  const int *size = mesh->bricks.size;
  LibraryConvolution *self = NULL;
  ALLOCATE(&system->arena, self, 1, error);
  *convolution = (Convolution){.self = self, .run = run};
  TRY(solver_create(mesh, 0, size[1], &self->solver, error));
  TRY(saltus_buffer_create(system->device, sizeof(float2) * size[0] * self->solver.line_count, &self->spectrum, error));
  return saltus_fft_create(system->device, size, &self->fft, error);
}
