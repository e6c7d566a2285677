#include "forces/ewald/convolution/fused/fused.h"

#include "forces/ewald/convolution/fused/layout.h"
#include "forces/ewald/convolution/wave_gains.h"

enum { LARGEST_RADIX = 20 /* that stays in 64 registers */, MANY_LINES = 4096 };

/* Two passes if they can do, else three; the radices as even as can be, and falling. Zeros if none will do. */
static void plan_radices(int length, int radix[AXIS_PASSES]) {
  for (int passes = 2; passes <= AXIS_PASSES; passes++) {
    for (int first = 1; first <= LARGEST_RADIX; first++) {
      for (int middle = 1; middle <= (passes == 2 ? 1 : first); middle++) {
        const int last = length / (first * middle);
        if (first * middle * last != length || last > first) continue;
        if (!radix_split(first) || !radix_split(middle) || !radix_split(last)) continue;
        radix[0] = first;
        radix[1] = middle;
        radix[2] = last;
        return;
      }
    }
  }
}

static bool fits(const Device *device, int bytes) {
  return (size_t)bytes + SHARED_BYTES_KEPT <= saltus_device_get_limits(device->handle)->max_shared_bytes;
}

void fused_plan(const int size[3], const Device *device, ConvolutionPlan *plan) {
  for (int d = 0; d < 3; d++) plan_radices(fused_length(size, d), plan->radix[d]);
  plan->plane_threads = threads_for(size[1] * size[2] / 8.0, 128, 512);
  plan->in_strips = !fits(device, fused_plane_bytes(size));
  plan->lines = 16;
  if (fused_line_count(size) < MANY_LINES || !fused_can_take(size, device, plan)) plan->lines = 8;
  plan->line_threads = threads_for((double)plan->lines * size[0] / max_int(plan->radix[0][0], 1), 128, 256);
}

bool fused_can_take(const int size[3], const Device *device, const ConvolutionPlan *plan) {
  for (int d = 0; d < 3; d++) {
    int product = 1;
    for (int pass = 0; pass < AXIS_PASSES; pass++) {
      if (!radix_split(plan->radix[d][pass])) return false;
      product *= plan->radix[d][pass];
    }
    if (product != fused_length(size, d)) return false;
  }
  const int across = plan->in_strips
                         ? max_int(fused_rows_bytes(size, plan->lines), fused_columns_bytes(size, plan->lines))
                         : fused_plane_bytes(size);
  return size[2] % 2 == 0 && fits(device, across) && fits(device, fused_lines_bytes(size, plan->lines));
}

typedef struct Stage {
  saltus_kernel *kernel;
  saltus_launch_config config;
} Stage;

typedef struct FusedConvolution {
  const Mesh *mesh;
  bool in_strips;
  saltus_buffer *spectrum, *roots, *waves, *wave_lines;
  Stage forward, backward; /* planes or rows */
  Stage columns[2];        /* forward and backward */
  Stage lines[2];          /* without and with the tally */
} FusedConvolution;

static saltus_status run_columns(const FusedConvolution *self, Queue queue, bool backward, saltus_error *error) {
  if (!self->in_strips) return SALTUS_OK;
  const Stage *stage = &self->columns[backward];
  ENQUEUE(queue, backward ? "PME columns backward" : "PME columns forward", stage->kernel, stage->config, error,
          self->spectrum, self->roots);
  return SALTUS_OK;
}

static saltus_status run(void *state, const StepContext *context, saltus_error *error) {
  const FusedConvolution *self = state;
  const Mesh *mesh = self->mesh;
  const Stage *lines = &self->lines[(context->step.flags & STEP_VIRIAL) != 0];
  ENQUEUE(context->queue, self->in_strips ? "PME rows forward" : "PME planes forward", self->forward.kernel,
          self->forward.config, error, mesh->charge, self->spectrum, self->roots, context->status,
          SALTUS_STRUCT(context->step));
  TRY(run_columns(self, context->queue, false, error));
  ENQUEUE(context->queue, "PME lines and solve", lines->kernel, lines->config, error, self->spectrum, self->roots,
          self->waves, self->wave_lines, context->cell, context->tally, context->status, SALTUS_STRUCT(context->step));
  TRY(run_columns(self, context->queue, true, error));
  ENQUEUE(context->queue, self->in_strips ? "PME rows backward" : "PME planes backward", self->backward.kernel,
          self->backward.config, error, self->spectrum, mesh->potential, self->roots);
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

static WaveLine line_of_strips(const WaveGains *gains, const Fused *fused, int line) {
  const int kz = line % fused->row_waves;
  if (kz > fused->axis[2].length) return (WaveLine){0};
  return wave_line(gains, axis_frequency(&fused->axis[1], line / fused->row_waves), kz);
}

static WaveLine line_of_planes(const WaveGains *gains, const Fused *fused, int line) {
  if (line >= fused_line_count(fused->ewald.size)) return (WaveLine){0};
  const int rows = fused->axis[1].length;
  const int columns = fused->axis[2].length;
  const int ky = axis_frequency(&fused->axis[1], line / 2 % rows);
  const int kz = line / 2 / rows;
  WaveLine wave = line % 2 == 0 ? wave_line(gains, ky, kz) : wave_line(gains, (rows - ky) % rows, columns - kz);
  if (2 * kz == columns) wave.weight /= 2;
  return wave;
}

/* The lines that pad the spectrum stay zero. */
static saltus_status upload_tables(FusedConvolution *self, const Fused *fused, saltus_error *error) {
  Device *device = self->mesh->device;
  const int *size = fused->ewald.size;
  const int root_count = size[0] + size[1] + size[2];
  NEW(&device->arena, float2, roots, root_count, error);
  NEW(&device->arena, WaveX, waves, size[0], error);
  NEW(&device->arena, WaveLine, lines, fused->padded_lines, error);
  float2 *root = roots;
  for (int d = 0; d < 3; d++) {
    for (int k = 0; k < size[d]; k++) *root++ = root_of_unity(k, size[d]);
  }
  WaveGains gains;
  TRY(wave_gains_create(self->mesh, &device->arena, &gains, error));
  for (int k = 0; k < size[0]; k++) waves[axis_place(&fused->axis[0], k)] = wave_x(&gains, k);
  for (int line = 0; line < fused->padded_lines; line++)
    lines[line] = (fused->row_waves > 0 ? line_of_strips : line_of_planes)(&gains, fused, line);
  TRY(device_store(device, roots, root_count * sizeof *roots, &self->roots, error));
  TRY(device_store(device, waves, size[0] * sizeof *waves, &self->waves, error));
  return device_store(device, lines, fused->padded_lines * sizeof *lines, &self->wave_lines, error);
}

static void configure(Stage *stage, int blocks, int threads, int bytes) {
  stage->config = saltus_config_blocks(stage->kernel, blocks, threads, bytes);
}

static saltus_status build_planes(FusedConvolution *self, const Fused *fused, const ConvolutionPlan *plan,
                                  saltus_error *error) {
  const KernelName kernels[] = {
      {"pme_planes_forward", &self->forward.kernel}, {"pme_planes_backward", &self->backward.kernel}, {0}};
  TRY(device_build(self->mesh->device, PROGRAM_SOURCE(pme_planes), fused, sizeof *fused, NULL, kernels, error));
  const int *size = fused->ewald.size;
  configure(&self->forward, size[0], plan->plane_threads, fused_plane_bytes(size));
  configure(&self->backward, size[0], plan->plane_threads, fused_plane_bytes(size));
  return SALTUS_OK;
}

static saltus_status build_strips(FusedConvolution *self, const Fused *fused, const ConvolutionPlan *plan,
                                  saltus_error *error) {
  const KernelName kernels[] = {{"pme_rows_forward", &self->forward.kernel},
                                {"pme_rows_backward", &self->backward.kernel},
                                {"pme_columns_forward", &self->columns[0].kernel},
                                {"pme_columns_backward", &self->columns[1].kernel},
                                {0}};
  TRY(device_build(self->mesh->device, PROGRAM_SOURCE(pme_strips), fused, sizeof *fused, NULL, kernels, error));
  const int *size = fused->ewald.size;
  for (int backward = 0; backward < 2; backward++) {
    configure(backward ? &self->backward : &self->forward, divide_up(size[0] * size[1], fused->lines),
              plan->line_threads, fused_rows_bytes(size, fused->lines));
    configure(&self->columns[backward], size[0] * (fused->row_waves / fused->lines), plan->line_threads,
              fused_columns_bytes(size, fused->lines));
  }
  return SALTUS_OK;
}

static saltus_status build_lines(FusedConvolution *self, const Fused *fused, const ConvolutionPlan *plan,
                                 saltus_error *error) {
  const KernelName kernels[] = {
      {"pme_lines", &self->lines[0].kernel}, {"pme_lines_tallied", &self->lines[1].kernel}, {0}};
  TRY(device_build(self->mesh->device, PROGRAM_SOURCE(pme_fused), fused, sizeof *fused, NULL, kernels, error));
  for (Stage *stage = self->lines; stage < self->lines + 2; stage++) {
    stage->config = saltus_config_uniform_blocks(stage->kernel, fused->padded_lines / fused->lines, plan->line_threads,
                                                 fused_lines_bytes(fused->ewald.size, fused->lines));
  }
  return SALTUS_OK;
}

saltus_status fused_convolution_create(const Slab *slab, const ConvolutionPlan *plan, Convolution *convolution,
                                       saltus_error *error) {
  const Mesh *mesh = slab->mesh;
  const int *size = mesh->bricks.size;
  if (!fused_can_take(size, mesh->device, plan)) {
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "the plan's fused FFT cannot take a grid of %d x %d x %d on this device",
                size[0], size[1], size[2]);
  }
  Fused fused = {.ewald = ewald_of(mesh),
                 .lines = plan->lines,
                 .padded_lines = divide_up(fused_line_count(size), 2 * plan->lines) * 2 * plan->lines};
  if (plan->in_strips) {
    fused.row_waves = divide_up(size[2] / 2 + 1, plan->lines) * plan->lines;
    fused.padded_lines = size[1] * fused.row_waves;
  }
  for (int d = 0; d < 3; d++) fused.axis[d] = axis_of(fused_length(size, d), size[d], plan->radix[d]);
  NEW(&mesh->device->arena, FusedConvolution, self, 1, error);
  self->mesh = mesh;
  self->in_strips = plan->in_strips;
  TRY(saltus_buffer_create(mesh->device->handle, sizeof(float2) * size[0] * fused.padded_lines, &self->spectrum,
                           error));
  TRY(upload_tables(self, &fused, error));
  TRY((plan->in_strips ? build_strips : build_planes)(self, &fused, plan, error));
  TRY(build_lines(self, &fused, plan, error));
  *convolution = (Convolution){.self = self, .run = run};
  return SALTUS_OK;
}
