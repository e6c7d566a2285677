#include "forces/ewald/states.h"

#include <stdio.h>

#include "base/integers.h"
#include "forces/ewald/pme.h"
#include "model/perturbation.h"

typedef struct MeshState {
  const System *system;
  const Decomposition *decomposition;
  MeshSource source;
  ForceTerm mesh;
  MeshWeight weight;
  int run; /* atoms for each thread of `stage` */
  saltus_buffer *charges, *spread, *own_tally;
  saltus_kernel *stage, *tally;
} MeshState;

#define WEIGHT_ARGUMENTS(self, context)                                                                        \
  (int)(self)->weight.component, (self)->weight.at_zero, (self)->weight.slope, SALTUS_STRUCT((context)->step), \
      (context)->lambdas, (context)->status

static saltus_status stage(const MeshState *self, const StepContext *context, saltus_error *error) {
  const int count = self->decomposition->locals.home;
  ENQUEUE(context->queue, "PME states", self->stage, saltus_config_items(self->stage, divide_up(count, self->run), 256),
          error, WEIGHT_ARGUMENTS(self, context), count, self->run, context->xq, self->charges, self->spread,
          self->source.gather);
  return SALTUS_OK;
}

static StepContext mesh_context(const MeshState *self, const StepContext *context) {
  StepContext own = *context;
  own.xq = self->spread;
  own.tally = self->own_tally;
  return own;
}

static saltus_status prepare(void *state, const StepContext *context, saltus_error *error) {
  const MeshState *self = state;
  const StepContext own = mesh_context(self, context);
  TRY(stage(self, context, error));
  return self->mesh.prepare ? self->mesh.prepare(self->mesh.self, &own, error) : SALTUS_OK;
}

static saltus_status compute(void *state, const StepContext *context, saltus_error *error) {
  const MeshState *self = state;
  const Parameters *p = &self->system->input->parameters;
  const bool weightless = !lambda_moves(p, self->weight.component) &&
                          self->weight.at_zero + self->weight.slope * lambda_at(p, self->weight.component, 0) == 0;
  if (weightless && !(context->step.flags & STEP_ENERGY)) return SALTUS_OK;
  if (context->step.offset > 0) TRY(stage(self, context, error));
  const StepContext own = mesh_context(self, context);
  TRY(self->mesh.compute(self->mesh.self, &own, error));
  if (!(context->step.flags & STEP_VIRIAL)) return SALTUS_OK;
  ENQUEUE(context->queue, "PME states", self->tally, saltus_config_items(self->tally, 10, 32), error,
          WEIGHT_ARGUMENTS(self, context),
          (int)(self->source.dispersion ? INTERACTION_LJ_RECIPROCAL : INTERACTION_COULOMB_RECIPROCAL), self->own_tally,
          context->tally);
  return SALTUS_OK;
}

static saltus_status conclude(void *state, const StepContext *context, saltus_error *error) {
  const MeshState *self = state;
  const StepContext own = mesh_context(self, context);
  return self->mesh.conclude(self->mesh.self, &own, error);
}

saltus_status pme_weighted_create(const TermSetup *setup, MeshSource source, MeshWeight weight, const char *name,
                                  ForceTerm *term, saltus_error *error) {
  const float *charges = source.charges;
  NEW(&setup->device->arena, MeshState, self, 1, error);
  self->source = source;
  self->weight = weight;
  self->run = setup->device->simd == SIMD_NONE ? 1 : 64;
  self->system = setup->system;
  self->decomposition = setup->decomposition;
  TRY(locals_array(setup->decomposition, charges, sizeof *charges, &self->charges, error));
  TRY(locals_array(setup->decomposition, NULL, sizeof(float4), &self->spread, error));
  TRY(locals_array(setup->decomposition, NULL, sizeof(float4), &self->source.gather, error));
  TRY(saltus_buffer_create(setup->device->handle, sizeof(Tally), &self->own_tally, error));
  TRY(pme_create_for(setup, self->source, NULL, &self->mesh, error));
  TRY(BUILD_KERNELS(setup->device, pme_states, error, {"stage_state", &self->stage}, {"tally_state", &self->tally}));

  *term = (ForceTerm){
      .self = self, .prepare = prepare, .compute = compute, .conclude = self->mesh.conclude ? conclude : NULL};
  (void)snprintf(term->description, sizeof term->description, "%.200s; for %s", self->mesh.description, name);
  return SALTUS_OK;
}

saltus_status pme_state_a_create(const TermSetup *setup, ForceTerm *term, saltus_error *error) {
  const float *charges = setup->system->atoms.charge_a;
  if (!setup->system->atoms.detached || !pme_is_needed(setup->system, charges)) return SALTUS_OK;
  const float slope = topology_perturbs_atoms(&setup->system->input->topology, LAMBDA_COUL) ? -1 : 0;
  return pme_weighted_create(setup, (MeshSource){.charges = charges}, (MeshWeight){LAMBDA_COUL, 1, slope}, "state A",
                             term, error);
}

saltus_status pme_state_b_create(const TermSetup *setup, ForceTerm *term, saltus_error *error) {
  const float *charges = setup->system->atoms.charge_b;
  if (!setup->system->atoms.detached || !pme_is_needed(setup->system, charges)) return SALTUS_OK;
  if (!topology_perturbs_atoms(&setup->system->input->topology, LAMBDA_COUL)) return SALTUS_OK;
  return pme_weighted_create(setup, (MeshSource){.charges = charges}, (MeshWeight){LAMBDA_COUL, 0, 1}, "state B", term,
                             error);
}
