/* The convolution through lanes.simd.c. */
#include "base/units.h"
#include "forces/ewald/convolution.h"
#include "forces/ewald/lanes.h"

SIMD_PROGRAMS(pme_lanes);

typedef struct LanesConvolution {
  const Mesh *mesh;
  saltus_buffer *roots, *along_x, *lines, *spectrum, *kept, *kept_for;
  saltus_kernel *forward, *solve, *backward;
} LanesConvolution;

static saltus_status run(void *state, Queue queue, Step step, saltus_error *error) {
  const LanesConvolution *self = state;
  const Mesh *mesh = self->mesh;
  const System *system = mesh->system;
  const int *size = mesh->bricks.size;
  const size_t bytes = lanes_scratch_bytes(size);
  ENQUEUE(queue, "PME FFT along z and y", self->forward, saltus_config_blocks(self->forward, size[0], 1, bytes), error,
          mesh->charge, self->roots, self->spectrum, system->status, SALTUS_STRUCT(step));
  ENQUEUE(queue, "PME FFTs along x, and solve", self->solve, saltus_config_blocks(self->solve, size[1], 1, bytes),
          error, self->kept, self->kept_for, self->roots, self->spectrum, self->along_x, self->lines, system->cell,
          mesh->source.tally, system->status, SALTUS_STRUCT(step));
  ENQUEUE(queue, "PME FFT along y and z", self->backward, saltus_config_blocks(self->backward, size[0], 1, bytes),
          error, self->spectrum, self->roots, mesh->potential);
  return SALTUS_OK;
}

static saltus_status upload_tables(LanesConvolution *self, LanesModel *model, saltus_error *error) {
  const Mesh *mesh = self->mesh;
  const int *size = mesh->bricks.size;
  const int columns = size[2] / 2 + 1;
  float2 *roots = NULL;
  WaveX *along_x = NULL;
  WaveLine *lines = NULL;
  ALLOCATE(&mesh->system->arena, roots, size[0] + size[1] + size[2], error);
  ALLOCATE(&mesh->system->arena, along_x, size[0], error);
  ALLOCATE(&mesh->system->arena, lines, (size_t)size[1] * columns, error);
  int count = 0;
  for (int d = 0; d < 3; d++) {
    lanes_plan_axis(size[d], model->axis + d);
    model->axis[d].first_root = count;
    for (int k = 0; k < size[d]; k++)
      roots[count++] = make_float2((float)cos(2 * PI * k / size[d]), (float)-sin(2 * PI * k / size[d]));
  }
  for (int k = 0; k < size[0]; k++) along_x[k] = wave_x(mesh, k);
  for (int line = 0; line < size[1] * columns; line++) lines[line] = wave_line(mesh, line / columns, line % columns);
  TRY(system_upload(mesh->system, roots, count * sizeof *roots, &self->roots, error));
  TRY(system_upload(mesh->system, along_x, size[0] * sizeof *along_x, &self->along_x, error));
  return system_upload(mesh->system, lines, sizeof *lines * size[1] * columns, &self->lines, error);
}

saltus_status lanes_convolution_create(const Mesh *mesh, Convolution *convolution, saltus_error *error) {
  System *system = mesh->system;
  const int *size = mesh->bricks.size;
  LanesConvolution *self = NULL;
  ALLOCATE(&system->arena, self, 1, error);
  *convolution = (Convolution){.self = self, .run = run};
  self->mesh = mesh;
  LanesModel model = {.ewald = ewald_of(mesh)};
  TRY(upload_tables(self, &model, error));
  const size_t waves = lanes_columns(size, LANES_MOST) * size[0] * size[1];
  TRY(saltus_buffer_create(system->device, waves * sizeof(float2), &self->spectrum, error));
  TRY(saltus_buffer_create(system->device, waves * sizeof(float), &self->kept, error));
  TRY(saltus_buffer_create(system->device, size[1] * sizeof(Cell), &self->kept_for, error));
  const KernelName kernels[] = {
      {"lanes_forward", &self->forward}, {"lanes_solve", &self->solve}, {"lanes_backward", &self->backward}, {0}};
  return system_build(system, pme_lanes_programs[system->simd], &model, sizeof model, NULL, kernels, error);
}
