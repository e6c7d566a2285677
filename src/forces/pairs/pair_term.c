#include "forces/pairs/pair_term.h"

#include <stdio.h>

#include "forces/pairs/forms.h"
#include "forces/pairs/lj_table.h"
#include "forces/pairs/sweep.h"

/* Up to about so many atoms, the lists stay in a GPU's second-level cache from one step to the next. */
enum { CACHED_ATOMS = 50000 };

/* With LJ-PME, a second pass over the list takes out what the mesh has of each pair. */
typedef struct Pairs {
  PairList list, non_local;
  Pruning compiled; /* into the passes */
  Pass whole, mesh_share;
  Sweep deferred, non_local_deferred;
  /* What the kernels were compiled for: */
  bool has_charges;
  int tag_count, *tag_of;
  float2 weak_entry;
} Pairs;

static saltus_status prepare(void *self, const StepContext *context, saltus_error *error) {
  return pair_list_build(&((Pairs *)self)->list, context, error);
}

/* The rest of the first pass, and then any second. */
static saltus_status finish(const Pairs *pairs, Sweep first, saltus_error *error) {
  TRY(sweep_finish(&first, error));
  Sweep second = {.list = first.list, .pass = &pairs->mesh_share, .context = first.context};
  return second.pass->table ? sweep_finish(&second, error) : SALTUS_OK;
}

/* Other ranks wait for the non-local pairs. Each thread gets a few parts, so that none waits long for the others. */
static saltus_status advance_deferred(void *self, bool *is_done, saltus_error *error) {
  Pairs *pairs = self;
  Sweep *sweep = sweep_has_parts_left(&pairs->non_local_deferred) ? &pairs->non_local_deferred : &pairs->deferred;
  const int threads = saltus_device_get_info(pairs->list.device->handle)->compute_units;
  *is_done = !sweep_has_parts_left(sweep);
  return *is_done ? SALTUS_OK : sweep_advance(sweep, threads == 1 ? 1 : 4 * threads, error);
}

/* A GPU works on the pairs while its host waits for other ranks. A CPU defers them until then. The parts' forces
 * add up in a fixed order, so no bit depends on when that is done. */
static saltus_status compute_list(Pairs *pairs, PairList *list, const StepContext *context, saltus_error *error) {
  if (list->is_empty) return SALTUS_OK;
  /* The pair kernel prunes too, unless the two are to be timed apart, or it was compiled for another inner list.
   * OpenCL's compilers for CPUs take minutes over the two together. */
  const bool is_timed = profile_is_serial(context->queue.profile);
  const bool is_opencl = saltus_device_get_info(list->device->handle)->backend == SALTUS_BACKEND_OPENCL;
  const bool apart = is_timed || is_opencl || list->shape.pruning.radius != pairs->compiled.radius;
  const bool prunes = context->step.offset > 0 && context->step.offset % list->shape.prune_interval == 0;
  if (prunes && apart) TRY(pair_list_prune(list, context, error));
  const Sweep sweep = {list, &pairs->whole, *context, prunes && !apart, 0};
  if (is_timed || list->device->simd == SIMD_NONE ||
      !decomposition_defer(list->decomposition, (IdleWork){pairs, advance_deferred}))
    return finish(pairs, sweep, error);
  *(list->local ? &pairs->non_local_deferred : &pairs->deferred) = sweep;
  return SALTUS_OK;
}

static saltus_status finish_deferred(const Pairs *pairs, Sweep *deferred, saltus_error *error) {
  const Sweep rest = *deferred;
  *deferred = (Sweep){0};
  return rest.list ? finish(pairs, rest, error) : SALTUS_OK;
}

static saltus_status conclude(void *self, const StepContext *context, saltus_error *error) {
  (void)context;
  return finish_deferred(self, &((Pairs *)self)->deferred, error);
}

static saltus_status conclude_non_local(void *self, const StepContext *context, saltus_error *error) {
  (void)context;
  return finish_deferred(self, &((Pairs *)self)->non_local_deferred, error);
}

static saltus_status compute(void *self, const StepContext *context, saltus_error *error) {
  return compute_list(self, &((Pairs *)self)->list, context, error);
}

saltus_status pairs_compute_list(const ForceTerm *term, PairList *list, const StepContext *context,
                                 saltus_error *error) {
  return compute_list(term->self, list, context, error);
}

static saltus_status prepare_non_local(void *self, const StepContext *context, saltus_error *error) {
  PairList *list = &((Pairs *)self)->non_local;
  TRY(pair_list_wrap(list, context, error));
  return pair_list_build(list, context, error);
}

static saltus_status compute_non_local(void *self, const StepContext *context, saltus_error *error) {
  return compute_list(self, &((Pairs *)self)->non_local, context, error);
}

static saltus_status refresh(void *self, Change change, saltus_error *error) {
  Pairs *pairs = self;
  if (change == CHANGE_CHARGES && !pairs->has_charges)
    return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "The input has none.");
  if (change != CHANGE_LENNARD_JONES) return SALTUS_OK;
  SCRATCH_ARENA(scratch);
  const size_t count = (size_t)pairs->tag_count * pairs->tag_count;
  NEW(scratch, float2, entries, count, error);
  TRY(lj_table_refill(pairs->list.system, pairs->tag_of, pairs->tag_count, entries, error));
  const float2 weak = entries[(size_t)pairs->compiled.weak_tag * (pairs->tag_count + 1)];
  if (fabsf(weak.x) > fabsf(pairs->weak_entry.x) || fabsf(weak.y) > fabsf(pairs->weak_entry.y))
    return FAIL(error, SALTUS_ERROR_UNSUPPORTED,
                "A type that was too weak for the far lists cannot grow. Use no_tune_pme.");
  return pass_store_table(pairs->list.device, pairs->tag_count, entries, &pairs->whole, error);
}

static saltus_status keep_tags(const System *system, const LjTable *table, Arena *arena, Pairs *pairs,
                               saltus_error *error) {
  ALLOCATE(arena, pairs->tag_of, system->input->topology.type_count, error);
  for (int type = 0; type < system->input->topology.type_count; type++) pairs->tag_of[type] = -1;
  for (int atom = 0; atom < system->atoms.count; atom++) pairs->tag_of[system->atoms.type[atom]] = table->tags[atom];
  pairs->tag_count = table->tag_count;
  pairs->weak_entry = table->entries[(size_t)pairs->compiled.weak_tag * (table->tag_count + 1)];
  return SALTUS_OK;
}

/* They are frozen, or have been given a mass far above any atom's or bead's. */
static bool has_held_atoms(const System *system) {
  const float holding_mass = 1e4F;
  return parameters_freeze(&system->input->parameters) || system->atoms.largest_mass >= holding_mass;
}

static saltus_status set_up(const TermSetup *setup, const ListPlan *plan, Pairs *pairs, Arena *scratch,
                            saltus_error *error) {
  LjTable table;
  TRY(lj_table_create(setup->system, scratch, &table, error));
  const System *system = setup->system;
  bool has_charges = false;
  for (int atom = 0; atom < system->atoms.count; atom++) has_charges |= system->atoms.charge[atom] != 0;
  PairForms forms = pair_forms(&system->input->parameters, has_charges, table.tag_count > 1);
  pair_forms_split(&forms, &system->splitting);
  Pruning pruning = {.radius = (float)plan->inner_radius};
  const bool has_shells = plan->far_shell > 0 && coulomb_has_own_cutoff(&forms);
  if (has_shells) {
    pruning.far_shell = (float)(plan->far_shell - plan->inner_excess);
    pruning.weak_tag = lj_table_weak_tag(&table, system->splitting.cutoff, 1 / system->scales.staged_force);
  }
  const ListShape radii = {.cutoff = (float)plan->cutoff,
                           .outer_radius = (float)plan->outer_radius,
                           .outer_far_shell = has_shells ? (float)(plan->far_shell - plan->outer_excess) : 0,
                           .pruning = pruning,
                           .prune_interval = plan->prune_interval};
  TRY(pair_list_create(system, setup->device, setup->decomposition, radii, table.tags, &pairs->list, error));
  pairs->compiled = radii.pruning;
  pairs->has_charges = has_charges;
  TRY(keep_tags(system, &table, &setup->device->arena, pairs, error));

  PairModel model = {.forms = forms,
                     .lists_outgrow_cache = system->atoms.count > CACHED_ATOMS,
                     .has_empty_lists = pairs->list.shape.first_part_radius > 0,
                     .overlaps_last = has_held_atoms(system),
                     .tag_count = table.tag_count,
                     .tile_clusters = pairs->list.shape.tile_clusters,
                     .part_clusters = pairs->list.shape.part_clusters,
                     .pruning = pairs->list.shape.pruning};
  TRY(pass_create(setup->system, setup->device, &model, table.entries, &pairs->whole, error));
  if (!table.mesh_entries) return SALTUS_OK;
  model.forms = mesh_share_forms(&setup->system->input->parameters);
  return pass_create(setup->system, setup->device, &model, table.mesh_entries, &pairs->mesh_share, error);
}

saltus_status pairs_create(const TermSetup *setup, const ListPlan *plan, ForceTerm *term, PairList **list,
                           saltus_error *error) {
  Pairs *pairs = NULL;
  ALLOCATE(&setup->device->arena, pairs, 1, error);
  Arena scratch = {0};
  const saltus_status status = set_up(setup, plan, pairs, &scratch, error);
  arena_release(&scratch);
  *list = &pairs->list;
  *term = (ForceTerm){.self = pairs, .prepare = prepare, .compute = compute, .conclude = conclude, .refresh = refresh};
  const Parameters *parameters = &setup->system->input->parameters;
  snprintf(term->description, sizeof term->description, "Pairs: Lennard-Jones to %g nm (%s), Coulomb to %g nm (%s)",
           parameters->rvdw, modifier_names[parameters->vdw_modifier], setup->system->splitting.cutoff,
           coulombtype_names[parameters->coulombtype]);
  return status;
}

saltus_status pairs_create_non_local(const ForceTerm *local, ForceTerm *term, PairList **list, saltus_error *error) {
  Pairs *pairs = local->self;
  *list = &pairs->non_local;
  *term = (ForceTerm){
      .self = pairs, .prepare = prepare_non_local, .compute = compute_non_local, .conclude = conclude_non_local};
  return pair_list_create_non_local(&pairs->list, *list, error);
}
