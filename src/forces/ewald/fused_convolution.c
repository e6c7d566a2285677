/* The convolution in three kernels of our own, for grids whose planes fit in shared memory. */
#include "forces/ewald/convolution.h"
#include "forces/ewald/fused.h"

extern const saltus_program_source pme_fused_program;

typedef struct FusedConvolution {
  const Mesh *mesh;
  saltus_buffer *spectrum, *roots, *waves, *wave_lines;
  saltus_kernel *forward, *backward;
  saltus_kernel *lines[2]; /* without and with the tally */
  saltus_launch_config forward_config, backward_config, lines_config[2];
} FusedConvolution;

static saltus_status run(void *state, Queue queue, Step step, saltus_error *error) {
  const FusedConvolution *self = state;
  const System *system = self->mesh->system;
  const bool tallied = step.flags & STEP_VIRIAL;
  ENQUEUE(queue, "PME planes forward", self->forward, self->forward_config, error, self->mesh->charge, self->spectrum,
          self->roots, system->status, SALTUS_STRUCT(step));
  ENQUEUE(queue, "PME lines and solve", self->lines[tallied], self->lines_config[tallied], error, self->spectrum,
          self->roots, self->waves, self->wave_lines, system->cell, self->mesh->source.tally, system->status,
          SALTUS_STRUCT(step));
  ENQUEUE(queue, "PME planes backward", self->backward, self->backward_config, error, self->spectrum,
          self->mesh->potential, self->roots);
  return SALTUS_OK;
}

/* `table_size` roots of unity serve the axis's twiddle factors. */
static Axis axis_of(int length, int table_size, const int radix[AXIS_PASSES]) {
  Axis axis = {.length = length};
  int span = length;
  int outer_radix = 1;
  for (int p = 0; p < AXIS_PASSES; p++) {
    Pass *pass = &axis.pass[p];
    *pass = (Pass){.dft = {.radix = radix[p], .split = radix_split(radix[p])},
                   .stride = span / radix[p],
                   .outer_radix = outer_radix,
                   .twiddle_step = table_size / (span * outer_radix)};
    span = pass->stride;
    if (radix[p] > 1) outer_radix = radix[p];
  }
  return axis;
}

static WaveLine spectrum_line(const Mesh *mesh, const Fused *fused, int line) {
  const int rows = fused->axis[1].length;
  const int columns = fused->axis[2].length;
  const int ky = axis_frequency(&fused->axis[1], line / 2 % rows);
  const int kz = line / 2 / rows;
  WaveLine wave = line % 2 == 0 ? wave_line(mesh, ky, kz) : wave_line(mesh, (rows - ky) % rows, columns - kz);
  if (2 * kz == columns) wave.weight /= 2;
  return wave;
}

/* The lines that pad the spectrum stay zero. */
static saltus_status upload_tables(FusedConvolution *self, const Fused *fused, saltus_error *error) {
  System *system = self->mesh->system;
  const int *size = fused->ewald.size;
  const int root_count = size[0] + size[1] + size[2];
  float2 *roots = NULL;
  WaveX *waves = NULL;
  WaveLine *lines = NULL;
  ALLOCATE(&system->arena, roots, root_count, error);
  ALLOCATE(&system->arena, waves, size[0], error);
  ALLOCATE(&system->arena, lines, fused->padded_lines, error);
  float2 *root = roots;
  for (int d = 0; d < 3; d++) {
    for (int k = 0; k < size[d]; k++) *root++ = root_of_unity(k, size[d]);
  }
  for (int k = 0; k < size[0]; k++) waves[axis_place(&fused->axis[0], k)] = wave_x(self->mesh, k);
  for (int line = 0; line < fused_line_count(size); line++) lines[line] = spectrum_line(self->mesh, fused, line);
  TRY(system_upload(system, roots, root_count * sizeof *roots, &self->roots, error));
  TRY(system_upload(system, waves, size[0] * sizeof *waves, &self->waves, error));
  return system_upload(system, lines, fused->padded_lines * sizeof *lines, &self->wave_lines, error);
}

static saltus_status build_kernels(FusedConvolution *self, const Fused *fused, const PmePlan *plan,
                                   saltus_error *error) {
  const int threads = plan->plane_threads;
  const KernelName kernels[] = {{"pme_planes_forward", &self->forward},
                                {"pme_lines", &self->lines[0]},
                                {"pme_lines_tallied", &self->lines[1]},
                                {"pme_planes_backward", &self->backward},
                                {0}};
  TRY(system_build(self->mesh->system, &pme_fused_program, fused, sizeof *fused, NULL, kernels, error));
  const int *size = fused->ewald.size;
  self->forward_config = saltus_config_blocks(self->forward, size[0], threads, fused_plane_bytes(size));
  self->backward_config = saltus_config_blocks(self->backward, size[0], threads, fused_plane_bytes(size));
  for (int tallied = 0; tallied < 2; tallied++) {
    self->lines_config[tallied] = saltus_config_lane_blocks(self->lines[tallied], fused->padded_lines / fused->lines,
                                                            plan->line_threads, fused_lines_bytes(size, fused->lines));
  }
  return SALTUS_OK;
}

saltus_status fused_convolution_create(const Mesh *mesh, const PmePlan *plan, Convolution *convolution,
                                       saltus_error *error) {
  System *system = mesh->system;
  const int *size = mesh->bricks.size;
  if (!pme_plan_can_fuse(system, plan)) {
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "the plan's fused FFT cannot take a grid of %d x %d x %d on this device",
                size[0], size[1], size[2]);
  }
  Fused fused = {.ewald = ewald_of(mesh),
                 .lines = plan->lines,
                 .padded_lines = divide_up(fused_line_count(size), 2 * plan->lines) * 2 * plan->lines};
  for (int d = 0; d < 3; d++) fused.axis[d] = axis_of(fused_length(size, d), size[d], plan->radix[d]);
  FusedConvolution *self = NULL;
  ALLOCATE(&system->arena, self, 1, error);
  self->mesh = mesh;
  TRY(saltus_buffer_create(system->device, sizeof(float2) * size[0] * fused.padded_lines, &self->spectrum, error));
  TRY(upload_tables(self, &fused, error));
  TRY(build_kernels(self, &fused, plan, error));
  *convolution = (Convolution){.self = self, .run = run};
  return SALTUS_OK;
}
