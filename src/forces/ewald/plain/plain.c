#include "forces/ewald/plain/plain.h"

#include <stdio.h>

#include "forces/ewald/convolution/influence.h"
#include "forces/ewald/plain/waves.h"

enum { THREADS = 64 };

typedef struct PlainEwald {
  const System *system;
  MeshSource source;
  Waves runs;
  saltus_buffer *spectrum;
  saltus_kernel *waves, *forces;
} PlainEwald;

static saltus_status compute(void *state, const StepContext *context, saltus_error *error) {
  const PlainEwald *self = state;
  ENQUEUE(context->queue, "Ewald waves", self->waves,
          saltus_config_lane_blocks(self->waves, self->runs.run_count, 1, 0), error, SALTUS_STRUCT(self->runs),
          self->system->atoms.count, SALTUS_STRUCT(context->step), context->xq, context->cell, self->spectrum,
          context->tally);
  ENQUEUE(context->queue, "Ewald forces", self->forces,
          saltus_config_items(self->forces, self->system->atoms.count, THREADS), error, SALTUS_STRUCT(self->runs),
          self->system->atoms.count, self->source.gather ? self->source.gather : context->xq, context->cell,
          self->spectrum, context->force, context->force_scale);
  return SALTUS_OK;
}

saltus_status plain_ewald_create(const TermSetup *setup, MeshSource source, ForceTerm *term, saltus_error *error) {
  const int *n = setup->system->input->parameters.fourier_n;
  NEW(&setup->device->arena, PlainEwald, self, 1, error);
  const int waves = (2 * n[0] + 1) * (2 * n[1] + 1) * (2 * n[2] + 1) / 2;
  *self = (PlainEwald){.system = setup->system, .source = source, .runs = waves_up_to(n)};
  TRY(saltus_buffer_create(setup->device->handle, sizeof(float2) * LONGEST_RUN * self->runs.run_count, &self->spectrum,
                           error));
  /* A mesh with no points has no Nyquist waves. */
  const Ewald ewald = ewald_of(&(Mesh){.system = setup->system,
                                       .device = setup->device,
                                       .decomposition = setup->decomposition,
                                       .source = source,
                                       .bricks.charge_scale = 1});
  const KernelName kernels[] = {{"ewald_waves", &self->waves}, {"ewald_forces", &self->forces}, {0}};
  *term = (ForceTerm){.self = self, .compute = compute};
  (void)snprintf(term->description, sizeof term->description, "Ewald sum: %d waves", waves);
  return device_build(setup->device, PROGRAM_SOURCE(plain_ewald), &ewald, sizeof ewald, NULL, kernels, error);
}
