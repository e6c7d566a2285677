#include "forces/ewald/convolution/lanes/lanes.h"

#include "base/units.h"
#include "forces/ewald/convolution/lanes/layout.h"

SIMD_PROGRAMS(pme_lanes);

typedef struct LanesConvolution {
  const Slab *slab;
  MessageBuffer by_plane, by_row;
  saltus_buffer *roots, *along_x, *lines, *kept, *kept_for;
  saltus_kernel *forward, *solve, *backward;
} LanesConvolution;

static saltus_status transpose(const Decomposition *decomposition, Queue queue, const MessageBuffer *from,
                               const MessageBuffer *to, saltus_error *error) {
  if (decomposition->ranks)
    TIMED(queue, "PME: transposition", error, transfer_messages(decomposition, queue.stream, from, to, error));
  return SALTUS_OK;
}

static saltus_status run(void *state, const StepContext *context, saltus_error *error) {
  const LanesConvolution *self = state;
  const Slab *slab = self->slab;
  const size_t bytes = lanes_scratch_bytes(slab->mesh->bricks.size);
  ENQUEUE(context->queue, "PME FFT along z and y", self->forward,
          saltus_config_blocks(self->forward, slab->planes, 1, bytes), error, slab->charge, self->roots,
          self->by_plane.buffer, context->status, SALTUS_STRUCT(context->step));
  TRY(transpose(slab->mesh->decomposition, context->queue, &self->by_plane, &self->by_row, error));
  ENQUEUE(context->queue, "PME FFTs along x, and solve", self->solve,
          saltus_config_blocks(self->solve, slab->rows, 1, bytes), error, self->kept, self->kept_for, self->roots,
          self->by_row.buffer, self->along_x, self->lines, context->cell, context->tally, context->status, slab->count,
          slab->first_row, SALTUS_STRUCT(context->step));
  TRY(transpose(slab->mesh->decomposition, context->queue, &self->by_row, &self->by_plane, error));
  ENQUEUE(context->queue, "PME FFT along y and z", self->backward,
          saltus_config_blocks(self->backward, slab->planes, 1, bytes), error, self->by_plane.buffer, self->roots,
          slab->potential);
  return SALTUS_OK;
}

static saltus_status upload_tables(LanesConvolution *self, LanesModel *model, saltus_error *error) {
  const Mesh *mesh = self->slab->mesh;
  const int *size = mesh->bricks.size;
  NEW(&mesh->device->arena, float2, roots, size[0] + size[1] + size[2], error);
  int count = 0;
  for (int d = 0; d < 3; d++) {
    lanes_plan_axis(size[d], model->axis + d);
    model->axis[d].first_root = count;
    for (int k = 0; k < size[d]; k++)
      roots[count++] = make_float2((float)cos(2 * PI * k / size[d]), (float)-sin(2 * PI * k / size[d]));
  }
  TRY(device_store(mesh->device, roots, count * sizeof *roots, &self->roots, error));
  return wave_tables_create(self->slab, &self->along_x, &self->lines, error);
}

bool lanes_can_take(const int size[3], const Device *device) {
  bool factors = true;
  for (int d = 0; d < 3; d++) factors &= lanes_plan_axis(size[d], &(LanesAxis){0});
  return factors && device->simd != SIMD_NONE &&
         lanes_scratch_bytes(size) <= saltus_device_get_limits(device->handle)->max_shared_bytes;
}

saltus_status lanes_convolution_create(const Slab *slab, const ConvolutionPlan *plan, Convolution *convolution,
                                       saltus_error *error) {
  (void)plan;
  const Mesh *mesh = slab->mesh;
  Device *device = mesh->device;
  const int *size = mesh->bricks.size;
  NEW(&device->arena, LanesConvolution, self, 1, error);
  *convolution = (Convolution){.self = self, .run = run};
  self->slab = slab;
  LanesModel model = {.ewald = ewald_of(mesh)};
  TRY(upload_tables(self, &model, error));
  const size_t columns = lanes_columns(size, LANES_MOST);
  TRY(slab_create_buffers(slab, columns * sizeof(float2), &self->by_plane, &self->by_row, error));
  TRY(saltus_buffer_create(device->handle, columns * size[0] * slab->rows * sizeof(float), &self->kept, error));
  TRY(saltus_buffer_create(device->handle, slab->rows * sizeof(Cell), &self->kept_for, error));
  const KernelName kernels[] = {
      {"lanes_forward", &self->forward}, {"lanes_solve", &self->solve}, {"lanes_backward", &self->backward}, {0}};
  return device_build(device, pme_lanes_programs[device->simd], &model, sizeof model, NULL, kernels, error);
}
