#include "dynamics/minimise/minimiser.h"

#include "base/integers.h"
#include "dynamics/minimise/search.h"

extern const Search steepest_search, line_search;

static Queue queue_of(const Minimiser *minimiser) {
  return (Queue){.stream = minimiser->device->stream};
}

/* Reads and clears the faults of the update, which are kept apart from the step's. */
static saltus_status take_status(Minimiser *minimiser, Status *status, saltus_error *error) {
  TRY(saltus_download(minimiser->device->stream, status, minimiser->update.status, 0, sizeof *status, error));
  TRY(decomposition_agree_on_faults(minimiser->decomposition, status, error));
  return saltus_clear(minimiser->device->stream, minimiser->update.status, error);
}

static saltus_status constrain_start(Minimiser *minimiser, saltus_error *error) {
  if (minimiser->system->input->parameters.continuation || !update_constrains(&minimiser->update)) return SALTUS_OK;
  TRY(update_constrain_positions(&minimiser->update, queue_of(minimiser), error));
  Status status;
  TRY(take_status(minimiser, &status, error));
  if (status.faults == 0) return SALTUS_OK;
  return FAIL(error, SALTUS_ERROR_UNSTABLE,
              "The starting positions around atom %d cannot be constrained. Minimise without constraints first.",
              fault_atom(status.first_fault) + 1);
}

saltus_status minimiser_create(const System *system, Device *device, Decomposition *decomposition,
                               const AtomArrays *arrays, StepSums *sums, const SiteList *sites, Minimiser **minimiser,
                               saltus_error *error) {
  NEW(&device->arena, Minimiser, made, 1, error);
  made->system = system;
  made->device = device;
  made->decomposition = decomposition;
  made->search = system->input->parameters.integrator == INTEGRATOR_STEEP ? &steepest_search : &line_search;
  TRY(update_create(system, device, decomposition, arrays, sums, sites, &made->update, error));
  made->share_count = divide_up(max_int(decomposition->locals.home, made->update.stress_count), FIELD_SHARE);
  ALLOCATE(&device->arena, made->host_partials, (size_t)max_int(made->share_count, ranks_count(decomposition->ranks)),
           error);
  TRY(saltus_buffer_create(device->handle, (size_t)made->share_count * sizeof(FieldSums), &made->partials, error));
  TRY(saltus_buffer_create(device->handle, sizeof(Status), &made->update.status, error));
  TRY(saltus_buffer_create(device->handle, sizeof(int64_t) * 3 * decomposition->locals.home, &made->accepted_force,
                           error));
  TRY(search_new_field(made, &made->accepted_xq, error));
  TRY(search_new_field(made, &made->downhill, error));
  TRY(BUILD_KERNELS(device, fields, error, {"sum_forces", &made->sum_forces}, {"dot_product", &made->dot_product},
                    {"axpby", &made->axpby}));
  TRY(made->search->create(made, error));
  *minimiser = made;
  return constrain_start(made, error);
}

static saltus_status project_forces(Minimiser *minimiser, saltus_error *error) {
  Update *update = &minimiser->update;
  const Move projection = {
      .kick = 1, .dt = 1, .inverse_dt = 1, .speed_limit_squared = INFINITY, .flags = MOVE_PROJECT | MOVE_STRESS};
  TRY(search_axpby(minimiser, update->v, 0, 0, minimiser->downhill, error));
  TRY(update_move(update, queue_of(minimiser), projection, error));
  TRY(saltus_clear(minimiser->device->stream, update->status, error));
  TRY(SALTUS_LAUNCH(minimiser->device->stream, minimiser->sum_forces,
                    saltus_config_items(minimiser->sum_forces, minimiser->share_count, SUM_BLOCK), error, update->v,
                    update->stress, minimiser->update.sums->force, minimiser->update.sums->force_scale,
                    minimiser->partials, minimiser->decomposition->locals.home, update->stress_count,
                    minimiser->share_count));
  return search_sum(minimiser, &minimiser->trial, error);
}

saltus_status minimiser_judge(Minimiser *minimiser, double potential, MinimiserProgress *progress,
                              saltus_error *error) {
  MinimiserProgress *own = &minimiser->progress;
  const FieldSums *trial = &minimiser->trial;
  TRY(project_forces(minimiser, error));
  const bool is_sound = isfinite(potential) && isfinite(trial->product) && !minimiser->trial_failed;
  if (!minimiser->has_start && !is_sound) {
    return FAIL(error, SALTUS_ERROR_UNSTABLE, "The starting energy or forces are not finite: atoms probably overlap.");
  }
  for (int i = 0; i < 3; i++) {
    for (int j = 0; j < 3; j++) own->constraint_virial[i][j] = trial->stress[symmetric_index(i, j)];
  }
  own->constraint_rmsd = measure_rmsd(trial->stress[STRESS_DEVIATION], minimiser->update.lincs_count);

  own->accepted = own->step_ended = false;
  TRY(minimiser->search->judge(minimiser, is_sound ? potential : INFINITY, error));
  minimiser->has_start = true;
  const int64_t nsteps = minimiser->system->input->parameters.nsteps;
  own->stalled = !own->converged && (own->stalled || own->max_force == 0);
  own->done = own->converged || own->stalled || (own->step_ended && nsteps >= 0 && own->step >= nsteps);
  *progress = *own;
  return SALTUS_OK;
}

saltus_status minimiser_move(Minimiser *minimiser, saltus_error *error) {
  Move move = update_plain_drift(1);
  move.speed_limit_squared = INFINITY;
  minimiser->progress.step += minimiser->progress.step_ended;
  TRY(search_copy(minimiser, minimiser->update.arrays->xq, minimiser->accepted_xq, error));
  TRY(search_axpby(minimiser, minimiser->update.v, 0, minimiser->stride, minimiser->direction, error));
  TRY(update_move(&minimiser->update, queue_of(minimiser), move, error));
  /* A long move turns bonds further than LINCS can follow in one go. */
  move.retain = 0;
  if (minimiser->update.lincs_count > 0) TRY(update_move(&minimiser->update, queue_of(minimiser), move, error));
  Status status;
  TRY(take_status(minimiser, &status, error));
  minimiser->trial_failed = status.faults != 0;
  return minimiser->trial_failed ? minimiser_restore(minimiser, error) : SALTUS_OK;
}

saltus_status minimiser_restore(Minimiser *minimiser, saltus_error *error) {
  TRY(search_copy(minimiser, minimiser->update.arrays->xq, minimiser->accepted_xq, error));
  minimiser->update.sums->force_scale = minimiser->accepted_force_scale;
  return search_copy(minimiser, minimiser->update.sums->force, minimiser->accepted_force, error);
}
