#include "methods/pull/pull.h"

#include "methods/pull/groups.h"
#include "methods/pull/rows.h"

enum { THREADS = 128 };

typedef struct Pulling {
  const System *system;
  Device *device;
  Decomposition *decomposition;
  PullSettings settings;
  ModuleSlots slots;
  PullGroups groups;               /* they name atoms; the device's name places */
  saltus_buffer *tally, *readings; /* where all domains but the leading one drop what they work out */
  saltus_buffer *chunks[USE_COUNT];
  saltus_buffer *members, *bodies, *rows, *sums, *cylinder_sums, *actions, *shifts;
  saltus_buffer *previous; /* the modules' state; NULL without pull-pbc-ref-prev-step-com */
  saltus_kernel *sum_groups, *sum_cylinders, *coordinates, *apply, *solve, *shift;
  saltus_buffer *scalars, *nodes; /* NULL where no coordinate needs them */
  saltus_kernel *transform, *transform_back;
  Variables variables; /* with a coordinate of type external-potential, that potential's module drives the steps */
} Pulling;

#define OUTPUTS(self, context) \
  (self)->tally ? (self)->readings : (context)->readings, (self)->tally ? (self)->tally : (context)->tally
#define CHUNKS(self, use) (self)->groups.chunk_count[use], (self)->chunks[use], (self)->members
#define TIME(context) SALTUS_STRUCT((context)->step), (context)->lambdas, (context)->status

static saltus_status sum_over_ranks(const Pulling *self, Queue queue, saltus_buffer *sums, saltus_error *error) {
  return decomposition_sum(self->decomposition, queue, &(SumRange){sums, 0, saltus_buffer_size(sums)}, 1, error);
}

static saltus_status sum_groups(const Pulling *self, const StepContext *context, Use use, const saltus_buffer *previous,
                                const saltus_buffer *v, saltus_error *error) {
  if (self->groups.chunk_count[use] == 0) return SALTUS_OK;
  ENQUEUE(context->queue, "Pull, sums", self->sum_groups,
          saltus_config_warps(self->sum_groups, self->groups.chunk_count[use], THREADS, 0), error, CHUNKS(self, use),
          TIME(context), self->bodies, context->xq, previous, v, context->cell, self->sums);
  return sum_over_ranks(self, context->queue, self->sums, error);
}

/* Applies the forces of `chunks` chunks, and ends the use of the sums. */
static saltus_status apply(const Pulling *self, const StepContext *context, int chunks, bool anchored,
                           saltus_error *error) {
  const int sums = max_int(self->settings.group_count, CYLINDER_SUMS * self->settings.coordinate_count);
  ENQUEUE(context->queue, "Pull, forces", self->apply,
          saltus_config_items(self->apply, max_int(chunks * PULL_CHUNK_SIZE, sums), THREADS), error, chunks,
          self->chunks[USE_FORCE], self->members, TIME(context), SALTUS_STRUCT(self->settings), anchored, self->bodies,
          self->rows, self->actions, self->scalars, context->xq, context->cell, self->previous, self->sums,
          self->cylinder_sums, context->force, context->force_scale);
  return SALTUS_OK;
}

static saltus_status sum_centres(const Pulling *self, const StepContext *context, PullSettings settings,
                                 saltus_error *error) {
  TRY(sum_groups(self, context, USE_CENTRE, self->previous, NULL, error));
  if (self->groups.chunk_count[USE_CYLINDER] > 0) {
    ENQUEUE(context->queue, "Pull, sums", self->sum_cylinders,
            saltus_config_warps(self->sum_cylinders, self->groups.chunk_count[USE_CYLINDER], THREADS, 0), error,
            CHUNKS(self, USE_CYLINDER), TIME(context), SALTUS_STRUCT(settings), self->bodies, self->rows, context->xq,
            self->previous, context->cell, self->sums, self->cylinder_sums);
    TRY(sum_over_ranks(self, context->queue, self->cylinder_sums, error));
  }
  return SALTUS_OK;
}

static saltus_status work_out(const Pulling *self, const StepContext *context, PullSettings settings,
                              bool only_measures, saltus_error *error) {
  ENQUEUE(context->queue, "Pull, coordinates", self->coordinates,
          saltus_config_items(self->coordinates, settings.coordinate_count, 32), error, SALTUS_STRUCT(settings),
          SALTUS_STRUCT(context->step), self->slots.first_reading, (int)only_measures, self->scalars, self->bodies,
          self->rows, context->xq, self->previous, context->cell, context->lambdas, self->sums, self->cylinder_sums,
          self->actions, OUTPUTS(self, context), context->status);
  return SALTUS_OK;
}

static saltus_status transform(const Pulling *self, const StepContext *context, saltus_kernel *kernel,
                               saltus_error *error) {
  if (!self->nodes) return SALTUS_OK;
  ENQUEUE(context->queue, "Pull, expressions", kernel, saltus_config_items(kernel, 1, 1), error,
          SALTUS_STRUCT(self->settings), SALTUS_STRUCT(context->step), self->rows, context->lambdas, self->nodes,
          self->scalars, context->status);
  return SALTUS_OK;
}

static saltus_status measure(const void *state, const StepContext *context, saltus_error *error) {
  const Pulling *self = state;
  TRY(sum_centres(self, context, self->settings, error));
  if (self->scalars) TRY(work_out(self, context, self->settings, true, error));
  return transform(self, context, self->transform, error);
}

static saltus_status exert(const void *state, const StepContext *context, saltus_error *error) {
  const Pulling *self = state;
  TRY(transform(self, context, self->transform_back, error));
  if (!self->scalars || context->step.flags & (STEP_READINGS | STEP_VIRIAL))
    TRY(work_out(self, context, self->settings, false, error));
  return apply(self, context, self->groups.chunk_count[USE_FORCE], false, error);
}

static saltus_status compute(void *state, const StepContext *context, saltus_error *error) {
  TRY(measure(state, context, error));
  return exert(state, context, error);
}

static saltus_status constrain(const Pulling *self, const StepContext *context, PullSettings settings,
                               PullCorrection correction, saltus_error *error) {
  TRY(sum_groups(self, context, USE_CONSTRAINT, NULL, context->v, error));
  ENQUEUE(context->queue, "Pull, constraints", self->solve, saltus_config_blocks(self->solve, 1, 1, 0), error,
          SALTUS_STRUCT(settings), SALTUS_STRUCT(correction), SALTUS_STRUCT(context->step), self->slots.first_reading,
          self->bodies, self->rows, self->sums, self->actions, self->shifts, OUTPUTS(self, context), context->status);
  ENQUEUE(
      context->queue, "Pull, constraints", self->shift,
      saltus_config_items(self->shift, (int64_t)self->groups.chunk_count[USE_CONSTRAINT] * PULL_CHUNK_SIZE, THREADS),
      error, CHUNKS(self, USE_CONSTRAINT), SALTUS_STRUCT(correction), self->shifts, context->xq, context->v);
  return SALTUS_OK;
}

static saltus_status after_move(void *state, const StepContext *context, saltus_error *error) {
  const Pulling *self = state;
  const double dt = self->settings.dt;
  return constrain(self, context, self->settings, (PullCorrection){dt, 1, (float)(1 / dt)}, error);
}

/* The positions must meet the constraints now, and must have met them a step ago. */
static saltus_status begin(void *state, const StepContext *context, int64_t first_step, saltus_error *error) {
  const Pulling *self = state;
  PullSettings settings = self->settings;
  settings.tinit += settings.dt * (double)first_step;
  const PullCorrection corrections[] = {{0, 1, 0}, {-settings.dt, 0, (float)(-1 / settings.dt)}};
  for (size_t c = 0; c < COUNT_OF(corrections); c++) {
    TRY(decomposition_import_positions(self->decomposition, context->queue, error));
    TRY(sum_centres(self, context, settings, error));
    TRY(work_out(self, context, settings, false, error));
    TRY(apply(self, context, 0, false, error));
    TRY(constrain(self, context, settings, corrections[c], error));
  }
  return SALTUS_OK;
}

/* A state that has no centres gets them from the anchor atoms. */
static saltus_status load(void *state, const StepContext *context, const State *from, saltus_error *error) {
  const Pulling *self = state;
  if (state_find_module(from, PULL_CENTRES) >= 0) return SALTUS_OK;
  TRY(sum_groups(self, context, USE_CENTRE, NULL, NULL, error));
  return apply(self, context, 0, true, error);
}

saltus_status pull_check(const RunInput *input, const FlatAtoms *atoms, Arena *scratch, saltus_error *error) {
  const Pull *pull = pull_input(&input->parameters);
  TRY(pull_groups_check(pull, atoms, scratch, error));
  NEW(scratch, PullRow, rows, pull->ncoords, error);
  return pull_compile_expressions(pull, rows, scratch, &(ExpressionNode *){NULL}, &(int){0}, error);
}

static void request(void *state, HaloRequests requests) {
  const Pulling *self = state;
  for (int g = 0; g < self->settings.group_count; g++) {
    if (self->groups.bodies[g].anchor >= 0) requests.add(requests.self, self->groups.bodies[g].anchor);
  }
}

static saltus_status reindex(void *state, Arena *scratch, saltus_error *error) {
  Pulling *self = state;
  const Locals *locals = &self->decomposition->locals;
  NEW(scratch, PullBody, bodies, self->settings.group_count, error);
  NEW(scratch, PullMember, members, self->groups.member_count, error);
  for (int g = 0; g < self->settings.group_count; g++) {
    bodies[g] = self->groups.bodies[g];
    if (bodies[g].anchor >= 0) bodies[g].anchor = local_place(locals, bodies[g].anchor);
  }
  for (int m = 0; m < self->groups.member_count; m++) {
    members[m] = self->groups.members[m];
    members[m].atom = home_place(locals, members[m].atom);
  }
  TRY(device_store(self->device, bodies, self->settings.group_count * sizeof *bodies, &self->bodies, error));
  return device_store(self->device, members, self->groups.member_count * sizeof *members, &self->members, error);
}

static saltus_status upload_groups(Pulling *self, Arena *scratch, saltus_error *error) {
  TRY(pull_groups_create(self->system->input, &self->system->atoms, self->slots.first_state,
                         locals_arena(self->decomposition, scratch), &self->groups, error));
  for (Use use = 0; use < USE_COUNT; use++) {
    TRY(device_store(self->device, self->groups.chunks[use], self->groups.chunk_count[use] * sizeof(PullChunk),
                     &self->chunks[use], error));
  }
  return locals_add_hook(self->decomposition, (LocalsHook){.self = self, .request = request, .reindex = reindex},
                         error);
}

static saltus_status refresh(void *state, Change change, saltus_error *error) {
  const Pulling *self = state;
  const Pull *pull = pull_input(&self->system->input->parameters);
  for (int c = 0; change == CHANGE_MODULE && c < pull->ncoords; c++) {
    const double init = pull_row_of(&pull->coords[c]).init;
    TRY(saltus_upload(self->device->stream, self->rows, c * sizeof(PullRow) + offsetof(PullRow, init), &init,
                      sizeof init, error));
  }
  return SALTUS_OK;
}

static bool has_provider(const Pull *pull) {
  bool found = false;
  for (int c = 0; c < pull->ncoords; c++) found |= pull->coords[c].type == PULL_TYPE_EXTERNAL_POTENTIAL;
  return found;
}

static saltus_status set_up_scalars(Pulling *self, const Pull *pull, PullRow *rows, Arena *scratch,
                                    saltus_error *error) {
  ExpressionNode *nodes = NULL;
  int count = 0;
  TRY(pull_compile_expressions(pull, rows, scratch, &nodes, &count, error));
  if (count > 0 || has_provider(pull))
    TRY(device_store(self->device, NULL, pull->ncoords * sizeof(VariableState), &self->scalars, error));
  if (count == 0) return SALTUS_OK;
  TRY(device_store(self->device, nodes, count * sizeof *nodes, &self->nodes, error));
  return BUILD_KERNELS(self->device, transformation, error, {"pull_transform", &self->transform},
                       {"pull_transform_back", &self->transform_back});
}

static saltus_status set_up(Pulling *self, const Pull *pull, Arena *scratch, saltus_error *error) {
  Device *device = self->device;
  const size_t coordinates = (size_t)pull->ncoords;
  const size_t components = 3 * (size_t)pull->ngroups;
  NEW(scratch, PullRow, rows, coordinates, error);
  for (size_t c = 0; c < coordinates; c++) rows[c] = pull_row_of(&pull->coords[c]);
  TRY(set_up_scalars(self, pull, rows, scratch, error));
  TRY(device_store(device, rows, coordinates * sizeof *rows, &self->rows, error));
  TRY(upload_groups(self, scratch, error));
  TRY(saltus_buffer_create(device->handle, components * sizeof(Sum), &self->sums, error));
  TRY(saltus_buffer_create(device->handle, coordinates * CYLINDER_SUMS * sizeof(Sum), &self->cylinder_sums, error));
  TRY(saltus_buffer_create(device->handle, coordinates * sizeof(PullAction), &self->actions, error));
  TRY(saltus_buffer_create(device->handle, components * sizeof(double), &self->shifts, error));
  if (!decomposition_leads(self->decomposition)) {
    TRY(saltus_buffer_create(device->handle, sizeof(Tally), &self->tally, error));
    TRY(saltus_buffer_create(device->handle,
                             (self->slots.first_reading + coordinates * PULL_READING_COUNT) * sizeof(Sum),
                             &self->readings, error));
  }
  return BUILD_KERNELS(device, pull, error, {"pull_sum_groups", &self->sum_groups},
                       {"pull_sum_cylinders", &self->sum_cylinders}, {"pull_coordinates", &self->coordinates},
                       {"pull_apply", &self->apply}, {"pull_solve", &self->solve}, {"pull_shift", &self->shift});
}

saltus_status pull_create(const TermSetup *setup, ForceTerm *term, saltus_error *error) {
  const Parameters *p = &setup->system->input->parameters;
  const Pull *pull = pull_input(p);
  NEW(&setup->device->arena, Pulling, self, 1, error);
  self->system = setup->system;
  self->device = setup->device;
  self->decomposition = setup->decomposition;
  self->settings = (PullSettings){p->tinit,      p->dt,         pull->constr_tol,  (float)pull->cylinder_r,
                                  pull->ngroups, pull->ncoords, setup->slots.fault};
  self->slots = setup->slots;
  self->previous = pull->pbc_ref_prev_step_com ? setup->module_state : NULL;
  SCRATCH_ARENA(scratch);
  const saltus_status status = set_up(self, pull, scratch, error);
  const bool constrains = self->groups.chunk_count[USE_CONSTRAINT] > 0;
  self->variables = (Variables){self, self->scalars, measure, exert};
  *term = (ForceTerm){.self = self,
                      .compute = has_provider(pull) ? NULL : compute,
                      .variables = has_provider(pull) ? &self->variables : NULL,
                      .refresh = refresh,
                      .moves_atoms = constrains,
                      .load = self->previous ? load : NULL,
                      .begin = constrains && !p->continuation ? begin : NULL,
                      .after_move = constrains ? after_move : NULL};
  (void)snprintf(term->description, sizeof term->description, "Pulling: %d coordinates of %d groups", pull->ncoords,
                 pull->ngroups - 1);
  return status;
}
