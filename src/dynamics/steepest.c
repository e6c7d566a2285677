#include "dynamics/steepest.h"

#include "dynamics/mover.h"
#include "dynamics/survey.h"

extern const saltus_program_source survey_program;

/* GROMACS's step control, and the least step, in nm, of its single-precision build. */
#define GROWTH 1.2
#define SHRINKAGE 0.5
#define LEAST_STEP 1e-6

enum { SURVEY_BLOCK = 32 };

struct Steepest {
  System *system;
  Mover mover; /* its velocities hold the projected forces, then the move */
  saltus_buffer *lowest_xq, *lowest_force, *surveys;
  saltus_kernel *survey_forces;
  Survey *host_surveys;
  int survey_count;
  double step_length; /* of the atom with the largest force */
  bool trial_failed;  /* the system holds the lowest point again, in place of a trial */
  SteepestProgress progress;
};

static Queue queue_of(const Steepest *steepest) {
  return (Queue){.stream = steepest->system->stream};
}

static saltus_status copy_whole(const Steepest *steepest, saltus_buffer *to, const saltus_buffer *from,
                                saltus_error *error) {
  return saltus_copy(steepest->system->stream, to, 0, from, 0, saltus_buffer_size(from), error);
}

/* Reads and clears the faults of the mover, which are kept apart from the system's. */
static saltus_status take_status(Steepest *steepest, Status *status, saltus_error *error) {
  TRY(saltus_download(steepest->system->stream, status, steepest->mover.status, 0, sizeof *status, error));
  return saltus_clear(steepest->system->stream, steepest->mover.status, error);
}

static saltus_status constrain_start(Steepest *steepest, saltus_error *error) {
  if (steepest->system->input->parameters.continuation || steepest->mover.stress_count == 0) return SALTUS_OK;
  TRY(mover_constrain_positions(&steepest->mover, queue_of(steepest), error));
  Status status;
  TRY(take_status(steepest, &status, error));
  if (status.faults == 0) return SALTUS_OK;
  return FAIL(error, SALTUS_ERROR_UNSTABLE,
              "The starting positions around atom %d cannot be constrained. Minimise without constraints first.",
              fault_atom(status.first_fault) + 1);
}

saltus_status steepest_create(System *system, const SiteList *sites, Steepest **steepest, saltus_error *error) {
  Steepest *made = NULL;
  ALLOCATE(&system->arena, made, 1, error);
  *made = (Steepest){.system = system, .step_length = system->input->parameters.emstep};
  TRY(mover_create(system, sites, &made->mover, error));
  made->survey_count = (max_int(system->atoms.count, made->mover.stress_count) + SURVEY_SHARE - 1) / SURVEY_SHARE;
  ALLOCATE(&system->arena, made->host_surveys, (size_t)made->survey_count, error);
  TRY(saltus_buffer_create(system->device, (size_t)made->survey_count * sizeof(Survey), &made->surveys, error));
  TRY(saltus_buffer_create(system->device, sizeof(Status), &made->mover.status, error));
  TRY(saltus_buffer_create(system->device, saltus_buffer_size(system->xq), &made->lowest_xq, error));
  TRY(saltus_buffer_create(system->device, saltus_buffer_size(system->force), &made->lowest_force, error));
  const KernelName kernels[] = {{"survey_forces", &made->survey_forces}, {0}};
  TRY(system_build(system, &survey_program, NULL, 0, NULL, kernels, error));
  *steepest = made;
  return constrain_start(made, error);
}

static saltus_status project_forces(Steepest *steepest, Survey *total, saltus_error *error) {
  System *system = steepest->system;
  Mover *mover = &steepest->mover;
  const Move projection = {
      .kick = 1, .dt = 1, .inverse_dt = 1, .speed_limit_squared = INFINITY, .flags = MOVE_PROJECT | MOVE_STRESS};
  TRY(mover_move(mover, queue_of(steepest), projection, error));
  TRY(saltus_clear(system->stream, mover->status, error));
  TRY(SALTUS_LAUNCH(system->stream, steepest->survey_forces,
                    saltus_config_items(steepest->survey_forces, steepest->survey_count, SURVEY_BLOCK), error, mover->v,
                    mover->stress, system->force, steepest->surveys, system->atoms.count, mover->stress_count));
  TRY(saltus_download(system->stream, steepest->host_surveys, steepest->surveys, 0,
                      saltus_buffer_size(steepest->surveys), error));
  *total = (Survey){0};
  for (int i = 0; i < steepest->survey_count; i++) {
    const Survey *share = &steepest->host_surveys[i];
    for (int column = 0; column < STRESS_COLUMNS; column++) total->stress[column] += share->stress[column];
    total->sum_of_squares += share->sum_of_squares;
    if (share->max_square > total->max_square) {
      total->max_square = share->max_square;
      total->max_atom = share->max_atom;
    }
  }
  return SALTUS_OK;
}

static saltus_status accept(Steepest *steepest, double potential, const Survey *survey, saltus_error *error) {
  SteepestProgress *progress = &steepest->progress;
  progress->potential = potential;
  progress->max_force = sqrt((double)survey->max_square);
  progress->max_force_atom = survey->max_atom;
  progress->rms_force = sqrt(survey->sum_of_squares / steepest->system->atoms.count);
  progress->converged = progress->max_force < steepest->system->input->parameters.emtol;
  TRY(copy_whole(steepest, steepest->lowest_xq, steepest->system->xq, error));
  return copy_whole(steepest, steepest->lowest_force, steepest->system->force, error);
}

static bool is_last_step(const Steepest *steepest) {
  const int64_t nsteps = steepest->system->input->parameters.nsteps;
  return nsteps >= 0 && steepest->progress.step >= nsteps;
}

saltus_status steepest_judge(Steepest *steepest, double potential, SteepestProgress *progress, saltus_error *error) {
  SteepestProgress *own = &steepest->progress;
  Survey survey;
  TRY(project_forces(steepest, &survey, error));
  const bool is_finite = isfinite(potential) && isfinite(survey.sum_of_squares);
  if (own->step == 0 && !is_finite) {
    return FAIL(error, SALTUS_ERROR_UNSTABLE, "The starting energy or forces are not finite: atoms probably overlap.");
  }
  for (int i = 0; i < 3; i++) {
    for (int j = 0; j < 3; j++) own->constraint_virial[i][j] = survey.stress[symmetric_index(i, j)];
  }
  own->constraint_rmsd = measure_rmsd(survey.stress[STRESS_DEVIATION], steepest->mover.lincs_count);

  own->accepted = own->step == 0 || (is_finite && !steepest->trial_failed && potential < own->potential);
  if (own->accepted) TRY(accept(steepest, potential, &survey, error));
  if (own->step > 0) steepest->step_length *= own->accepted ? GROWTH : SHRINKAGE;
  own->stalled = !own->converged && !(steepest->step_length >= LEAST_STEP && own->max_force > 0);
  own->done = own->converged || own->stalled || is_last_step(steepest);
  *progress = *own;
  return SALTUS_OK;
}

static saltus_status try_move(Steepest *steepest, saltus_error *error) {
  Move move = mover_coasting(1);
  move.retain = 0;
  move.kick = (float)(steepest->step_length / steepest->progress.max_force);
  move.speed_limit_squared = INFINITY;
  steepest->progress.step++;
  TRY(steepest_restore(steepest, error));
  TRY(mover_move(&steepest->mover, queue_of(steepest), move, error));
  Status status;
  TRY(take_status(steepest, &status, error));
  steepest->trial_failed = status.faults != 0;
  return SALTUS_OK;
}

saltus_status steepest_move(Steepest *steepest, saltus_error *error) {
  for (;;) {
    TRY(try_move(steepest, error));
    if (!steepest->trial_failed) return SALTUS_OK;
    /* It counts as a rejected step. The one that ends the search is left for steepest_judge to reject. */
    TRY(mover_set_velocities(&steepest->mover, NULL, error));
    if (is_last_step(steepest) || steepest->step_length * SHRINKAGE < LEAST_STEP) {
      return copy_whole(steepest, steepest->system->xq, steepest->lowest_xq, error);
    }
    steepest->step_length *= SHRINKAGE;
  }
}

saltus_status steepest_restore(Steepest *steepest, saltus_error *error) {
  TRY(copy_whole(steepest, steepest->system->xq, steepest->lowest_xq, error));
  return copy_whole(steepest, steepest->system->force, steepest->lowest_force, error);
}
