#include "engine/forces.h"

#include "dynamics/integrate/slow_forces.h"

#include "engine/first_rank_term.h"
#include "forces/bonded/bonded.h"
#include "forces/dispersion/dispersion.h"
#include "forces/ewald/dipole.h"
#include "forces/ewald/lennard_jones.h"
#include "forces/ewald/pme.h"
#include "forces/ewald/states.h"
#include "forces/walls/walls.h"

typedef struct TermEntry {
  ForceTermCreate *create;
  StreamRole role;
  bool is_long_range;
  const Module *module; /* or NULL */
} TermEntry;

/* The modules' terms come between these two, and the pairs last: short launches should reach the device before the one
 * that fills it. */
static const TermEntry MESH_TERMS[] = {{pme_create, STREAM_MAIN, true, NULL},
                                       {pme_state_a_create, STREAM_MAIN, true, NULL},
                                       {pme_state_b_create, STREAM_CHAIN, true, NULL},
                                       {pme_dispersion_create, STREAM_CHAIN, true, NULL}};
static const TermEntry LATER_TERMS[] = {
    {bonded_create, STREAM_SHORT, false, NULL},
    {dispersion_create, STREAM_SHORT, false, NULL},
    {dipole_create, STREAM_SHORT, true, NULL},
    {walls_create, STREAM_SHORT, false, NULL},
};

static saltus_status add_term(Forces *forces, TermSetup *setup, TermEntry entry, saltus_error *error) {
  ForceTerm term = {0};
  TRY(entry.create(setup, &term, error));
  if (!term.compute && !term.move_lambda && !term.relax && !term.variables) return SALTUS_OK;
  if (term.variables) setup->variables = term.variables;
  if (entry.module && entry.module->mark_atoms) TRY(first_rank_term_wrap(setup, entry.module, &term, error));
  forces->relaxes |= term.relax != NULL;
  forces->moves_atoms |= term.moves_atoms;
  forces->terms[forces->term_count] = term;
  forces->is_long_range[forces->term_count] = entry.is_long_range;
  forces->roles[forces->term_count++] = entry.role;
  return SALTUS_OK;
}

saltus_status forces_create(const System *system, Device *device, Decomposition *decomposition, AtomArrays *arrays,
                            StepSums *sums, bool moving, double max_temperature, Forces *forces, saltus_error *error) {
  *forces = (Forces){.system = system,
                     .device = device,
                     .decomposition = decomposition,
                     .arrays = arrays,
                     .sums = sums,
                     .repartition = REPARTITION_ATOMS};
  TRY(streams_create(device, &forces->streams, error));
  TRY(list_plan_choose(system, device, decomposition, moving, max_temperature, &forces->plan, error));
  const RunInput *input = system->input;
  const size_t state_bytes = modules_state_count(input) * sizeof(double);
  if (state_bytes > 0) TRY(device_store(device, NULL, state_bytes, &forces->module_state, error));
  TermSetup setup = {system, device, decomposition, forces->plan.outer_radius, .module_state = forces->module_state};
  for (size_t t = 0; t < COUNT_OF(MESH_TERMS); t++) TRY(add_term(forces, &setup, MESH_TERMS[t], error));
  FOR_ACTIVE_MODULES(m, input) {
    setup.slots = modules_slots(input, m);
    for (const ModuleTerm *term = MODULES[m]->terms; term < MODULES[m]->terms + MAX_MODULE_TERMS && term->create;
         term++)
      TRY(add_term(forces, &setup,
                   (TermEntry){term->create, term->own_stream ? STREAM_CHAIN : STREAM_SHORT, false, MODULES[m]},
                   error));
  }
  for (size_t t = 0; t < COUNT_OF(LATER_TERMS); t++) TRY(add_term(forces, &setup, LATER_TERMS[t], error));
  forces->roles[forces->term_count] = STREAM_PAIRS;
  return pairs_create(&setup, &forces->plan, &forces->terms[forces->term_count++], &forces->list, error);
}

saltus_status forces_add_halo(Forces *forces, Domain *domain, saltus_error *error) {
  const int last = forces->term_count++;
  ForceTerm *local = &forces->terms[last];
  *local = forces->terms[last - 1];
  forces->roles[last] = STREAM_PAIRS;
  forces->roles[last - 1] = STREAM_HALO;
  forces->early_count = 1;
  TRY(streams_add(forces->device, STREAM_HALO, &forces->streams, error));
  TRY(pairs_create_non_local(local, &forces->terms[last - 1], &forces->non_local, error));
  local->prepare = forces->terms[last - 1].prepare = NULL; /* see forces_update_lists */
  return domain_attach(domain, &forces->list->whole, forces->arrays, forces->sums->force, forces->plan.outer_radius,
                       error);
}

/* The pairs, which come last, if there is none that other cards could take. */
static const ForceTerm *find_bonded(const Forces *forces) {
  const ForceTerm *term = forces->terms;
  while (term < forces->terms + forces->term_count - 1 && bonded_load(term).terms == 0) term++;
  return term;
}

BondedLoad forces_bonded_load(const Forces *forces) {
  return bonded_load(find_bonded(forces));
}

saltus_status forces_divide(Forces *forces, Cards *cards, saltus_error *error) {
  TRY(pairs_divide(cards, &forces->plan, forces->list, &forces->terms[forces->term_count - 1], &forces->regions,
                   error));
  return cards->divides_bonded ? bonded_divide(cards, forces->regions, find_bonded(forces), error) : SALTUS_OK;
}

saltus_status forces_set_positions(Forces *forces, const Box *box, const float (*x)[3], saltus_error *error) {
  return atom_arrays_set_positions(forces->arrays, forces->system, forces->decomposition, box, x, error);
}

/* Builds the lists, and grows them until they fit. Each attempt starts from the status `before`. */
static saltus_status build_with_room(Forces *forces, Queue queue, const Status *before, saltus_error *error) {
  PairList *const lists[] = {forces->list, forces->non_local, NULL};
  const StepContext context = step_context(queue, (Step){0}, forces->arrays, forces->sums);
  for (;;) {
    Status status;
    TRY(saltus_upload(queue.stream, forces->sums->status, 0, before, sizeof *before, error));
    for (PairList *const *list = lists; *list; list++) {
      TRY(pair_list_wrap(*list, &context, error));
      TRY(forces->regions ? regions_build(forces->regions, &context, error) : pair_list_build(*list, &context, error));
    }
    TRY(saltus_download(queue.stream, &status, forces->sums->status, 0, sizeof status, error));
    if (!(status.faults & FAULT_LIST_ROOM)) return SALTUS_OK;
    forces->lists_have_grown = true;
    for (PairList *const *list = lists; *list; list++)
      TRY(forces->regions ? regions_grow(forces->regions, error) : pair_list_grow(*list, error));
  }
}

/* Lists with a halo are built at once, since the host waits for the repartition anyway. Others are built by the pair
 * term, beside the other terms. */
saltus_status forces_update_lists(Forces *forces, Queue queue, saltus_error *error) {
  const StepContext context = step_context(queue, (Step){0}, forces->arrays, forces->sums);
  TRY(decomposition_repartition(forces->decomposition, queue, forces->repartition, error));
  if (!forces->non_local) return pair_list_wrap(forces->list, &context, error);
  Status status;
  TRY(saltus_download(queue.stream, &status, forces->sums->status, 0, sizeof status, error));
  TRY(build_with_room(forces, queue, &status, error));
  return pair_list_check_empty(forces->non_local, error);
}

static saltus_status launch_term(Forces *forces, int t, Step step, bool concludes, saltus_error *error) {
  const ForceTerm *term = &forces->terms[t];
  const bool is_slow = forces->is_long_range[t] && step.flags & STEP_SPLIT_FORCES;
  const bool prepares = !concludes && step.offset == 0 && term->prepare;
  const bool computes =
      (step.flags & term->only_with) == term->only_with && (concludes ? term->conclude : term->compute);
  if (!prepares && !computes) return SALTUS_OK;
  StepContext context = step_context((Queue){0}, step, forces->arrays, forces->sums);
  if (is_slow) context.force = forces->sums->slow_force;
  TRY(streams_take(&forces->streams, forces->roles[t], &context.queue, error));
  if (prepares) TRY(term->prepare(term->self, &context, error));
  if (!computes || (is_slow && !slow_forces_are_needed(step))) return SALTUS_OK;
  return (concludes ? term->conclude : term->compute)(term->self, &context, error);
}

static saltus_status launch_early_terms(Forces *forces, Step step, bool concludes, saltus_error *error) {
  for (int t = forces->term_count - forces->early_count; t < forces->term_count; t++)
    TRY(launch_term(forces, t, step, concludes, error));
  return SALTUS_OK;
}

saltus_status forces_start(Forces *forces, Queue queue, Step step, Queue *halo, saltus_error *error) {
  if (step.flags & STEP_VIRIAL) TRY(saltus_clear(queue.stream, forces->sums->tally, error));
  if (step.flags & STEP_ENERGY) TRY(saltus_clear(queue.stream, forces->sums->readings, error));
  forces->step_count++;
  TRY(streams_fork(&forces->streams, queue, error));
  TRY(launch_early_terms(forces, step, false, error));
  return streams_take(&forces->streams, STREAM_HALO, halo, error);
}

/* After early terms the others are taken backwards, so that the device has work while the host waits for other ranks.
 */
saltus_status forces_compute(Forces *forces, Step step, saltus_error *error) {
  const int count = forces->term_count - forces->early_count;
  TRY(streams_follow(&forces->streams, STREAM_HALO, error));
  for (int t = 0; t < count; t++) TRY(launch_term(forces, forces->early_count ? count - 1 - t : t, step, false, error));
  for (int t = 0; t < count; t++) TRY(launch_term(forces, t, step, true, error));
  for (StreamRole role = STREAM_PAIRS + 1; role < STREAM_COUNT; role++)
    TRY(streams_join(&forces->streams, role, error));
  return SALTUS_OK;
}

saltus_status forces_finish(Forces *forces, Step step, saltus_error *error) {
  decomposition_defer(forces->decomposition, (IdleWork){0});
  TRY(launch_early_terms(forces, step, true, error));
  return streams_join(&forces->streams, STREAM_PAIRS, error);
}

saltus_status forces_move_lambda(Forces *forces, Queue queue, Step step, saltus_error *error) {
  const StepContext context = step_context(queue, step, forces->arrays, forces->sums);
  for (const ForceTerm *term = forces->terms; term < forces->terms + forces->term_count; term++) {
    if (term->move_lambda) TRY(term->move_lambda(term->self, &context, error));
  }
  return SALTUS_OK;
}

saltus_status forces_relax(Forces *forces, Queue queue, Step step, bool *again, saltus_error *error) {
  const StepContext context = step_context(queue, step, forces->arrays, forces->sums);
  *again = false;
  for (const ForceTerm *term = forces->terms; term < forces->terms + forces->term_count && !*again; term++) {
    if (term->relax) TRY(term->relax(term->self, &context, again, error));
  }
  return *again ? saltus_clear(queue.stream, forces->sums->force, error) : SALTUS_OK;
}

saltus_status forces_add_term(Forces *forces, const ForceTerm *term, saltus_error *error) {
  if (forces->term_count == MAX_FORCE_TERMS)
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "There are too many force terms.");
  forces->roles[forces->term_count] = STREAM_SHORT;
  forces->terms[forces->term_count++] = *term;
  return SALTUS_OK;
}

/* What the state lacks becomes zero. */
static saltus_status load_module_state(const Forces *forces, const State *state, saltus_error *error) {
  const RunInput *input = forces->system->input;
  saltus_stream *stream = forces->device->stream;
  TRY(saltus_clear(stream, forces->module_state, error));
  FOR_ACTIVE_MODULES(m, input) {
    const int found = MODULES[m]->state.name ? state_find_module(state, MODULES[m]->state.name) : -1;
    if (found < 0) continue;
    TRY(saltus_upload(stream, forces->module_state, modules_slots(input, m).first_state * sizeof(double),
                      state->modules[found].values, state->modules[found].count * sizeof(double), error));
  }
  return SALTUS_OK;
}

saltus_status forces_load(Forces *forces, const State *state, saltus_error *error) {
  if (forces->module_state) TRY(load_module_state(forces, state, error));
  const StepContext context =
      step_context((Queue){forces->device->stream, NULL}, (Step){0}, forces->arrays, forces->sums);
  for (const ForceTerm *term = forces->terms; term < forces->terms + forces->term_count; term++) {
    if (term->load) TRY(term->load(term->self, &context, state, error));
  }
  return SALTUS_OK;
}

saltus_status forces_begin(Forces *forces, Queue queue, int64_t step, saltus_error *error) {
  const StepContext context = step_context(queue, (Step){0}, forces->arrays, forces->sums);
  for (const ForceTerm *term = forces->terms; term < forces->terms + forces->term_count; term++) {
    if (term->begin) TRY(term->begin(term->self, &context, step, error));
  }
  return SALTUS_OK;
}

saltus_status forces_refresh(Forces *forces, Change change, saltus_error *error) {
  for (const ForceTerm *term = forces->terms; term < forces->terms + forces->term_count; term++) {
    if (term->refresh) TRY(term->refresh(term->self, change, error));
    if (term->refresh || (change != CHANGE_CHARGES && change != CHANGE_LENNARD_JONES)) continue;
    return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "This part of the input cannot follow them: %s.", term->description);
  }
  return SALTUS_OK;
}

saltus_status forces_make_room(Forces *forces, saltus_error *error) {
  const Queue queue = {forces->device->stream, NULL};
  TRY(build_with_room(forces, queue, &(Status){0}, error));
  return saltus_clear(queue.stream, forces->sums->status, error);
}
