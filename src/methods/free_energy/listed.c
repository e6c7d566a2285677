#include "methods/free_energy/listed.h"

#include "forces/bonded/owned.h"
#include "forces/group_source.h"
#include "methods/free_energy/perturbed.h"
#include "methods/free_energy/slopes.h"
#include "model/nonbonded.h"

enum { THREADS = 64 };

typedef struct PerturbedListed {
  Device *device;
  Decomposition *decomposition;
  const Listing *listing;
  PerturbedTerm *whole; /* beside its terms */
  int count, foreign_count;
  int first_reading, fault;
  GroupSource groups;
  saltus_buffer *terms, *points, *words;
  saltus_kernel *forces, *foreign;
} PerturbedListed;

#define FORM_ROW(form, formula, lambda) [FORM_##form] = {INTERACTION_##form, LAMBDA_##lambda},
static const struct {
  InteractionType type;
  LambdaComponent component;
} forms[FORM_COUNT] = {PERTURBED_FORMS(FORM_ROW) FORM_ROW(LJ_14, , VDW) FORM_ROW(LJ, , VDW) FORM_ROW(COULOMB, , COUL)};

bool perturbed_supports(InteractionType type) {
  for (int form = 0; form < FORM_COUNT; form++) {
    if (forms[form].component != LAMBDA_FEP && forms[form].type == type) return true;
  }
  return false;
}

#define LISTED_ARGUMENTS(self, context)                                                                         \
  (self)->count, SALTUS_STRUCT((context)->step), (self)->terms, (self)->points, (context)->xq, (context)->cell, \
      (context)->lambdas, (context)->status, (self)->words, (context)->readings

static saltus_status compute(void *state, const StepContext *context, saltus_error *error) {
  const PerturbedListed *self = state;
  if (self->count == 0) return SALTUS_OK;
  const saltus_launch_config config = config_uniform_items(self->forces, self->count, THREADS);
  ENQUEUE(context->queue, "Perturbed bonded", self->forces, config, error, LISTED_ARGUMENTS(self, context),
          self->first_reading, self->fault, context->force, context->force_scale, context->tally,
          GROUP_ARGUMENTS(self->groups));
  if (!(context->step.flags & STEP_ENERGY) || self->foreign_count == 0) return SALTUS_OK;
  ENQUEUE(context->queue, "Perturbed bonded, foreign energies", self->foreign,
          saltus_config_items(self->foreign, (int64_t)self->count * self->foreign_count, THREADS), error,
          LISTED_ARGUMENTS(self, context), self->first_reading + FOREIGN_READINGS, self->foreign_count);
  return SALTUS_OK;
}

static void fill_state(const Listing *listing, int index, const float *charges, float *words) {
  const ListedTerm *term = &listing->terms[index];
  const float product = term->atom_count == 2 ? charges[term->atoms[0]] * charges[term->atoms[1]] : 0;
  if (term->form == FORM_COULOMB) {
    words[0] = term->atoms[0] == term->atoms[1] ? product / 2 : product;
    return;
  }
  memcpy(words, listing->parameters.words + term->parameters, PERTURBED_WORDS * sizeof *words);
  if (term->form == FORM_LJ_14) words[2] = listing->model.fudge_qq * product;
}

static void request(void *state, HaloRequests requests) {
  const PerturbedListed *self = state;
  for (const ListedTerm *term = self->listing->terms; term < self->listing->terms + self->listing->count; term++) {
    if (term_is_owned(&self->decomposition->locals, term)) term_request(term, requests);
  }
}

static saltus_status reindex(void *state, Arena *scratch, saltus_error *error) {
  PerturbedListed *self = state;
  const Locals *locals = &self->decomposition->locals;
  NEW(scratch, PerturbedTerm, terms, self->listing->count, error);
  self->count = 0;
  for (int t = 0; t < self->listing->count; t++) {
    const ListedTerm *listed = &self->listing->terms[t];
    if (!term_is_owned(locals, listed)) continue;
    PerturbedTerm *term = &terms[self->count++];
    *term = self->whole[t];
    for (int i = 0; i < listed->atom_count; i++) term->atoms[i] = local_place(locals, listed->atoms[i]);
  }
  TRY(device_store(self->device, terms, self->count * sizeof *terms, &self->terms, error));
  const size_t threads = (size_t)self->count * max_int(self->foreign_count, 1);
  return device_store(self->device, NULL, threads * PERTURBED_WORDS * sizeof(float), &self->words, error);
}

static saltus_status set_up(const TermSetup *setup, PerturbedListed *self, Arena *scratch, saltus_error *error) {
  NEW(scratch, Listing, states, 2, error);
  TRY(listing_create(setup->system, setup->device, LISTING_STATE_A, scratch, &states[0], error));
  TRY(listing_create(setup->system, setup->device, LISTING_STATE_B, scratch, &states[1], error));
  self->count = states[0].count;
  if (self->count == 0) return SALTUS_OK;
  NEW(scratch, PerturbedTerm, terms, self->count, error);
  for (int t = 0; t < self->count; t++) {
    const ListedTerm *listed = &states[0].terms[t];
    PerturbedTerm *term = &terms[t];
    term->atom_count = listed->atom_count;
    term->type = forms[listed->form].type;
    term->component = forms[listed->form].component;
    fill_state(&states[0], t, setup->system->atoms.charge_a, term->a);
    fill_state(&states[1], t, setup->system->atoms.charge_b, term->b);
    for (int w = 0; w < PERTURBED_WORDS; w++) term->slope[w] = term->b[w] - term->a[w];
  }
  self->whole = terms;
  self->listing = states;
  TRY(locals_add_hook(setup->decomposition, (LocalsHook){.self = self, .request = request, .reindex = reindex}, error));
  TRY(device_store(setup->device, states[0].cmap, states[0].cmap_points * sizeof(float4), &self->points, error));
  TRY(group_source_create(setup, &self->groups, error));
  const Parameters *p = &setup->system->input->parameters;
  const PerturbedModel model = {states[0].model, soft_core_of(setup->system, true),
                                p->vdwtype == VDW_PME ? (float)pow(mesh_beta(p), 2) : 0};
  const KernelName kernels[] = {{"perturbed_forces", &self->forces}, {"perturbed_foreign", &self->foreign}, {0}};
  return device_build_aside(setup->device, PROGRAM_SOURCE(perturbed_listed), &model, sizeof model, kernels, error);
}

saltus_status perturbed_listed_create(const TermSetup *setup, ForceTerm *term, saltus_error *error) {
  NEW(&setup->device->arena, PerturbedListed, self, 1, error);
  self->device = setup->device;
  self->decomposition = setup->decomposition;
  self->first_reading = setup->slots.first_reading;
  self->fault = (int)setup->slots.fault;
  self->foreign_count = foreign_state_count(&setup->system->input->parameters);
  SCRATCH_ARENA(scratch);
  const saltus_status status = set_up(setup, self, locals_arena(setup->decomposition, scratch), error);
  *term = (ForceTerm){.self = self, .compute = self->count > 0 ? compute : NULL};
  (void)snprintf(term->description, sizeof term->description, "Perturbed bonded terms and excluded pairs: %d",
                 self->count);
  return status;
}
