#include "base/integers.h"
#include "base/units.h"
#include "forces/group_source.h"
#include "forces/pairs/lj_table.h"
#include "methods/free_energy/perturbed.h"
#include "methods/free_energy/soft_list.h"

SIMD_PROGRAMS(soft_pairs);

enum { THREADS = 128, ENOUGH_WARPS = 4096 };
/* On average, so that few warps have more than one for each lane. */
enum { PARTNERS_A_WARP = 24 };
/* Other simulations fill the GPU, so fuller warps pay. Their sums are integers. */
enum { MERGED_PARTNERS_A_WARP = 192 };
/* Up to so many owners, trying all pairs is quicker than bins. */
enum { FEW_OWNERS_ON_HOST = 128, FEW_OWNERS = 1024 };
static const double BIN_THICKNESS = 0.6; /* in list radii */
static const double USUAL_DENSITY = 100;
static const double MOST_DENSITY = 220; /* atoms in 1 nm^3: a third more than five-site water has */

typedef struct SoftPairs {
  const System *system;
  Device *device;
  Decomposition *decomposition;
  int *perturbed; /* the owners' atoms */
  SoftList list;
  int first_reading;
  saltus_buffer *owners, *turns, *barred, *counts, *rows, *atoms, *table;
  GroupSource groups;
  FoldedGrid grid;
  saltus_buffer *heads, *links; /* NULL with few owners. A CPU bins all atoms, and a GPU the owners */
  saltus_kernel *bin, *search, *forces, *tallied, *foreign;
} SoftPairs;

#define SEARCH_ARGUMENTS(self, context)                                                                       \
  SALTUS_STRUCT((self)->list), (self)->owners, (self)->turns, (self)->barred, (context)->xq, (context)->cell, \
      (self)->counts, (self)->rows

static saltus_status prepare_on_host(void *state, const StepContext *context, saltus_error *error) {
  const SoftPairs *self = state;
  if (self->heads) {
    ENQUEUE(context->queue, "Perturbed pairs, search", self->bin, saltus_config_blocks(self->bin, 1, 1, 0), error,
            self->list.atom_count, SALTUS_STRUCT(self->grid), context->xq, context->cell, self->heads, self->links);
  }
  ENQUEUE(context->queue, "Perturbed pairs, search", self->search,
          saltus_config_blocks(self->search, self->list.owner_count, 1, 0), error, SEARCH_ARGUMENTS(self, context),
          SALTUS_STRUCT(self->grid), self->heads, self->links);
  return SALTUS_OK;
}

static saltus_status prepare(void *state, const StepContext *context, saltus_error *error) {
  const SoftPairs *self = state;
  TRY(saltus_clear(context->queue.stream, self->counts, error));
  const saltus_launch_config each_atom = saltus_config_items(self->search, self->list.atom_count, THREADS);
  if (!self->heads) {
    ENQUEUE(context->queue, "Perturbed pairs, search", self->search, each_atom, error, SEARCH_ARGUMENTS(self, context));
    return SALTUS_OK;
  }
  TRY(saltus_clear(context->queue.stream, self->heads, error));
  ENQUEUE(context->queue, "Perturbed pairs, search", self->bin,
          saltus_config_items(self->bin, self->list.owner_count, THREADS), error, self->list.owner_count,
          SALTUS_STRUCT(self->grid), self->owners, context->xq, context->cell, self->heads, self->links);
  ENQUEUE(context->queue, "Perturbed pairs, search", self->search, each_atom, error, SEARCH_ARGUMENTS(self, context),
          SALTUS_STRUCT(self->grid), self->heads, self->links);
  return SALTUS_OK;
}

#define WALK_ARGUMENTS(self, list, context)                                                                           \
  SALTUS_STRUCT(list), SALTUS_STRUCT((context)->step), (self)->owners, (self)->turns, (self)->barred, (self)->counts, \
      (self)->rows, (self)->atoms, (self)->table, (context)->xq, (context)->cell, (context)->lambdas,                 \
      (context)->status

static saltus_status compute_on_host(void *state, const StepContext *context, saltus_error *error) {
  const SoftPairs *self = state;
  const int states = context->step.flags & STEP_ENERGY ? foreign_state_count(&self->system->input->parameters) : 0;
  const int threads = min_int(saltus_device_get_info(self->device->handle)->compute_units, self->list.owner_count);
  ENQUEUE(context->queue, "Perturbed pairs", self->forces,
          saltus_config_blocks(self->forces, threads, 1, HELD_FORCES * sizeof(HeldForce) + states * sizeof(double)),
          error, WALK_ARGUMENTS(self, self->list, context), self->first_reading, context->force, context->force_scale,
          context->tally, context->readings, GROUP_ARGUMENTS(self->groups), self->first_reading + FOREIGN_READINGS,
          states);
  return SALTUS_OK;
}

static saltus_status compute(void *state, const StepContext *context, saltus_error *error) {
  const SoftPairs *self = state;
  SoftList list = self->list;
  const saltus_kernel *forces = context->step.flags & STEP_VIRIAL ? self->tallied : self->forces;
  ENQUEUE(context->queue, "Perturbed pairs", forces,
          saltus_config_warps(forces, (int64_t)list.owner_count * list.warps, WALK_THREADS, 0), error,
          WALK_ARGUMENTS(self, list, context), self->first_reading, context->force, context->force_scale,
          context->tally, context->readings, GROUP_ARGUMENTS(self->groups));
  const int states = foreign_state_count(&self->system->input->parameters);
  if (!(context->step.flags & STEP_ENERGY) || states == 0) return SALTUS_OK;
  const int turns = (int)divide_up(states, FOREIGN_AT_ONCE);
  list.warps = max_int(list.warps / turns, 1);
  ENQUEUE(context->queue, "Perturbed pairs, foreign energies", self->foreign,
          saltus_config_warps(self->foreign, (int64_t)list.owner_count * list.warps * turns, WALK_THREADS, 0), error,
          WALK_ARGUMENTS(self, list, context), self->first_reading + FOREIGN_READINGS, states, context->readings);
  return SALTUS_OK;
}

/* A rank has the pairs of its home atoms with all perturbed atoms. */
static void request(void *state, HaloRequests requests) {
  const SoftPairs *self = state;
  for (int o = 0; o < self->list.owner_count; o++) requests.add(requests.self, self->perturbed[o]);
}

static saltus_status reindex(void *state, Arena *scratch, saltus_error *error) {
  SoftPairs *self = state;
  const Locals *locals = &self->decomposition->locals;
  const int64_t *start = self->system->exclusions.start;
  int64_t most = 0;
  int count = 0;
  for (int o = 0; o < self->list.owner_count; o++) most += start[self->perturbed[o] + 1] - start[self->perturbed[o]];
  NEW(scratch, SoftOwner, owners, self->list.owner_count, error);
  NEW(scratch, int, barred, most, error);
  NEW(scratch, int, turns, locals->count, error);
  for (int o = 0; o < self->list.owner_count; o++) {
    const int atom = self->perturbed[o];
    const int first = count;
    for (int64_t e = start[atom]; e < start[atom + 1]; e++)
      barred[count++] = local_place(locals, self->system->exclusions.atoms[e]);
    owners[o] = (SoftOwner){local_place(locals, atom), first, count};
    turns[owners[o].atom] = o + 1;
  }
  self->list.atom_count = locals->home;
  TRY(device_store(self->device, owners, self->list.owner_count * sizeof *owners, &self->owners, error));
  TRY(device_store(self->device, turns, locals->count * sizeof *turns, &self->turns, error));
  return device_store(self->device, barred, count * sizeof *barred, &self->barred, error);
}

static saltus_status find_owners(const TermSetup *setup, SoftPairs *self, saltus_error *error) {
  const FlatAtoms *atoms = &setup->system->atoms;
  for (int atom = 0; atom < atoms->count; atom++) self->list.owner_count += atoms->detached[atom];
  ALLOCATE(&setup->device->arena, self->perturbed, self->list.owner_count, error);
  for (int atom = 0, o = 0; atom < atoms->count; atom++) {
    if (atoms->detached[atom]) self->perturbed[o++] = atom;
  }
  return locals_add_hook(setup->decomposition, (LocalsHook){.self = self, .request = request, .reindex = reindex},
                         error);
}

static saltus_status upload_states(const TermSetup *setup, SoftPairs *self, Arena *scratch, saltus_error *error) {
  const FlatAtoms *atoms = &setup->system->atoms;
  NEW(locals_arena(setup->decomposition, scratch), SoftAtom, states, atoms->count, error);
  for (int i = 0; i < atoms->count; i++) {
    states[i] = (SoftAtom){{atoms->charge_a[i], atoms->charge_b[i]}, {atoms->type[i], atoms->type_b[i]}};
  }
  TRY(locals_array(setup->decomposition, states, sizeof *states, &self->atoms, error));
  return lj_table_upload_whole(setup->system, setup->device, &self->table, error);
}

static saltus_status create_bins(SoftPairs *self, saltus_error *error) {
  const Reciprocal r = reciprocal_of(cell_from_box(&self->system->input->state.box));
  const double widths[3] = {1 / sqrtf(vec_square(r.a)), 1 / sqrtf(vec_square(r.b)), 1 / r.c.z};
  self->grid = folded_grid(widths, BIN_THICKNESS * self->list.radius, self->system->atoms.count);
  const int binned = self->device->simd == SIMD_NONE ? self->list.owner_count : self->system->atoms.count;
  TRY(device_store(self->device, NULL, (folded_slot_count(&self->grid) + 1) * sizeof(int), &self->heads, error));
  return saltus_buffer_create(self->device->handle, binned * sizeof(SoftLink), &self->links, error);
}

static saltus_status set_up(const TermSetup *setup, SoftPairs *self, Arena *scratch, saltus_error *error) {
  SoftList *list = &self->list;
  TRY(find_owners(setup, self, error));
  TRY(group_source_create(setup, &self->groups, error));
  TRY(upload_states(setup, self, scratch, error));
  const bool host = setup->device->simd != SIMD_NONE;
  const double in_range = USUAL_DENSITY * 4 * PI / 3 * pow(setup->system->input->parameters.rcoulomb, 3);
  const int partners = setup->device->merges ? MERGED_PARTNERS_A_WARP : PARTNERS_A_WARP;
  list->warps = host ? 1 : max_int(min_int(ENOUGH_WARPS / list->owner_count, (int)ceil(in_range / partners)), 1);
  list->room = (int)fmin(MOST_DENSITY * 4 * PI / 3 * pow(list->radius, 3), setup->system->atoms.count);
  TRY(saltus_buffer_create(setup->device->handle, list->owner_count * sizeof(int), &self->counts, error));
  TRY(saltus_buffer_create(setup->device->handle, list->owner_count * sizeof(int) * list->room, &self->rows, error));
  if (list->owner_count > (host ? FEW_OWNERS_ON_HOST : FEW_OWNERS)) TRY(create_bins(self, error));
  SoftCore core = soft_core_of(setup->system, false);
  core.is_weak = scales_are_weak(&setup->system->scales);
  if (host) {
    const KernelName kernels[] = {
        {"soft_sort", &self->bin}, {"soft_search", &self->search}, {"soft_forces", &self->forces}, {0}};
    return device_build(setup->device, soft_pairs_programs[setup->device->simd], &core, sizeof core, NULL, kernels,
                        error);
  }
  const KernelName kernels[] = {{self->heads ? "soft_search_bins" : "soft_search", &self->search},
                                {"soft_bin", &self->bin},
                                {"soft_forces", &self->forces},
                                {"soft_forces_tallied", &self->tallied},
                                {"soft_foreign", &self->foreign},
                                {0}};
  return device_build_aside(setup->device, PROGRAM_SOURCE(soft_pairs), &core, sizeof core, kernels, error);
}

/* The same buffer, beyond the input's Coulomb cut-off. */
static double list_radius_of(const TermSetup *setup) {
  const Parameters *parameters = &setup->system->input->parameters;
  return setup->list_radius +
         fmax(parameters->rcoulomb - splitting_pair_cutoff(&setup->system->splitting, parameters), 0);
}

saltus_status soft_pairs_create(const TermSetup *setup, ForceTerm *term, saltus_error *error) {
  if (!setup->system->atoms.detached) return SALTUS_OK;
  NEW(&setup->device->arena, SoftPairs, self, 1, error);
  *self = (SoftPairs){
      .system = setup->system,
      .device = setup->device,
      .decomposition = setup->decomposition,
      .list = {.type_count = setup->system->input->topology.type_count, .radius = (float)list_radius_of(setup)},
      .first_reading = setup->slots.first_reading};
  SCRATCH_ARENA(scratch);
  const saltus_status status = set_up(setup, self, scratch, error);
  const bool host = setup->device->simd != SIMD_NONE;
  *term = (ForceTerm){
      .self = self, .prepare = host ? prepare_on_host : prepare, .compute = host ? compute_on_host : compute};
  (void)snprintf(term->description, sizeof term->description, "Perturbed pairs: of %d atoms, with the %s soft core",
                 self->list.owner_count, sc_function_names[setup->system->input->parameters.fep.sc_function]);
  return status;
}
