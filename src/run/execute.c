#include "run/execute.h"

#include "base/clock.h"
#include "multisim/seeds.h"
#include "run/host.h"
#include "run/modes.h"
#include "run/warnings.h"

typedef struct Call {
  bool wanted;
  Settings settings;
  int64_t ld_seed;
} Call;

saltus_status run_call_followers(const RunOptions *options, const Run *run, saltus_error *error) {
  Call call = run ? (Call){true, run->settings, run->input.parameters.ld_seed} : (Call){0};
  return ranks_broadcast(options->simulation.ranks, 0, &call, sizeof call, error);
}

/* The engine opens the device for itself. This handle only tells where the run goes, and closing it first would start
 * the driver twice. */
static saltus_status follow_on_device(Run *run, saltus_error *error) {
  const SimulationOptions *options = &run->options->simulation;
  saltus_device *device = NULL;
  TRY(saltus_device_open(options->device, options->host_threads, &device, error));
  saltus_status status = run_pin_threads(run, saltus_device_get_info(device), error);
  if (status == SALTUS_OK) status = simulation_follow(&run->input, options, error);
  saltus_device_close(device);
  return status;
}

/* If the first rank cannot read the input either, it refuses the run and says why. */
static saltus_status follow(Run *run, saltus_error *error) {
  Ranks *ranks = run->options->simulation.ranks;
  saltus_status status = run_read_input(run, error);
  Call call = {0};
  TRY(ranks_broadcast(ranks, 0, &call, sizeof call, error));
  if (!call.wanted) return SALTUS_OK;
  if (status == SALTUS_OK) settings_apply(call.settings, &run->input.parameters);
  run->input.parameters.ld_seed = call.ld_seed;
  if (status == SALTUS_OK) status = follow_on_device(run, error);
  if (status != SALTUS_OK) ranks_alarm(ranks, error);
  return status;
}

saltus_status run_follow(const RunOptions *options, Outcome *outcome, saltus_error *error) {
  Run run = {.options = options};
  const saltus_status status = follow(&run, error);
  *outcome = status == SALTUS_OK ? OUTCOME_FINISHED : OUTCOME_FAILED;
  run_release(&run);
  return status;
}

static saltus_status open_trajectory(Run *run, saltus_error *error) {
  const char *name = run->options->files.rerun;
  TRY(trajectory_open(name, &run->trajectory, error));
  TRY(rerun_advance(run, error));
  return run->frame ? SALTUS_OK : FAIL(error, SALTUS_ERROR_FORMAT, "%s has no frame with positions.", name);
}

static saltus_status join_replicas(Run *run, saltus_error *error) {
  ALLOCATE(&run->arena, run->exchange, 1, error);
  const RunOptions *options = run->options;
  *run->exchange = (Exchange){.member = options->member,
                              .folders = options->folders,
                              .input = &run->input,
                              .host = run->host,
                              .options = options->exchange};
  run->lockstep = options->member;
  TRY(exchange_join(run->exchange, &options->files, &run->arena, &run->start, &run->remarks, error));
  return exchange_agree_on_splitting(run->exchange, &run->coulomb, error);
}

static saltus_status join_walkers(Run *run, saltus_error *error) {
  run->walkers = (Walkers){.member = run->options->member, .folders = run->options->folders, .input = &run->input};
  TRY(walkers_join(&run->walkers, error));
  if (!run->walkers.module) return SALTUS_OK;
  if (run->host)
    return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "Walkers that share %s cannot use %s.", run->walkers.module->name,
                run->host->name);
  return run_join_lockstep(run, error);
}

static saltus_status look_for_copies(Run *run, saltus_error *error) {
  const RunOptions *options = run->options;
  if (run->exchange || run->walkers.module)
    return seeds_separate(options->member, options->folders, !run->exchange, &run->input, &run->remarks, error);
  const bool only_input = run->mode == MODE_DYNAMICS && !run->start.resumed && !run->host && options->table_count == 0;
  return seeds_warn_of_copies(options->member, options->folders, &run->input, only_input, &run->remarks, error);
}

static saltus_status create_simulation(Run *run, saltus_error *error) {
  Member *member = run->options->member;
  run->has_followers = true;
  TRY(run_call_followers(run->options, run, error));
  TRY(run_renew_simulation(run, error));
  if (run->options->exchange.hamiltonian)
    TRY(exchange_create_evaluator(run->exchange, &run->options->simulation, run->coulomb, error));
  if (member && member->index == 0) TRY(members_wait(member, error));
  if (run->analyst) {
    TRY(run->analyst->analysis->create(simulation_system(run->simulation), simulation_device(run->simulation),
                                       &run->analysis, error));
  }
  TRY(host_start(run, error));
  return run_pin_threads(run, saltus_device_get_info(simulation_device(run->simulation)->handle), error);
}

/* Those with a host method may read each other's files. */
static Deferral deferral_of(const Run *run) {
  const bool is_endless = run->mode == MODE_DYNAMICS && run->start.last_step == INT64_MAX;
  if (run->lockstep || run->host || is_endless) return DEFERRAL_NEVER;
  return run->options->max_hours > 0 ? DEFERRAL_FOR_MEMORY : DEFERRAL_ANY;
}

/* The first member of an ensemble goes ahead, so that the others find its kernels in the cache. None starts unless all
 * can, and after that only replicas have to do with each other. */
static saltus_status create_in_turn(Run *run, Member *member, saltus_error *error) {
  const Ticket ticket = run->options->ticket;
  backlog_ask(ticket, simulation_estimate_bytes(&run->input), deferral_of(run));
  TRY(members_wait(member, error));
  member->deferred = !backlog_allows(ticket, BACKLOG_RUN);
  if (member->index > 0) TRY(members_wait(member, error));
  if (!member->deferred) TRY(create_simulation(run, error));
  if (ticket.number == 0) ticket.backlog->device = *saltus_device_get_info(simulation_device(run->simulation)->handle);
  TRY(members_wait(member, error));
  if (!run->lockstep) member->released = true;
  return SALTUS_OK;
}

/* Everything that can refuse a run, the quick things first. It changes no file. */
static saltus_status prepare(Run *run, saltus_error *error) {
  const RunOptions *options = run->options;
  TRY(run_read_input(run, error));
  TRY(start_find(&options->files, &run->input, &run->arena, &run->start, &run->remarks, error));
  TRY(host_open(run, error));
  run->settings = run->start.settings;
  settings_apply(run->settings, &run->input.parameters);
  run->coulomb = settings_splitting(run->settings, run->coulomb, &run->input.parameters);
  settings_describe(run->settings, options->files.resume_from, &run->remarks);
  if (options->exchange.interval > 0) TRY(join_replicas(run, error));
  if (options->member) TRY(join_walkers(run, error));
  if (options->member) TRY(look_for_copies(run, error));
  run->step = run->start.step;
  if (options->files.steps != STEPS_FROM_INPUT) run->input.parameters.nsteps = options->files.steps;
  if (run->mode == MODE_DYNAMICS) warnings_describe(&run->input, &run->remarks);
  warnings_describe_subset(&run->input, &run->remarks);
  if (run->mode == MODE_RERUN) TRY(open_trajectory(run, error));
  if (options->timeline) TRY(file_check_writable(options->timeline, error));
  TRY(run_claim_outputs(run, &run->arena, error));
  TRY(host_check_appending(run, error));
  return options->member ? create_in_turn(run, options->member, error) : create_simulation(run, error);
}

static saltus_status simulate(Run *run, saltus_error *error) {
  static saltus_status (*const modes[])(Run *, saltus_error *) = {
      [MODE_DYNAMICS] = run_dynamics, [MODE_MINIMISATION] = run_minimisation, [MODE_RERUN] = run_rerun};
  TRY(output_thread_start(&run->recorder, &run->output_thread, error));
  if (run->pinning) machine_free_thread(&run->pinning->machine, output_thread_id(run->output_thread));
  return (run->analyst ? run_analysis : modes[run->mode])(run, error);
}

Outcome run_reason_not_to_start(const RunOptions *options) {
  const Outcome reason = run_reason_to_stop(&(Run){.options = options}, wall_seconds());
  if (reason != OUTCOME_FINISHED) {
    options->console.say(options->console.self,
                         "The command ends before this simulation's turn, so it has not been started.\n");
  }
  return reason;
}

/* A member of an ensemble that was deferred comes back as a run on its own, with its ticket. */
static bool takes_turn(Run *run) {
  const RunOptions *options = run->options;
  if (options->member) return !options->member->deferred;
  if (!options->ticket.backlog) return true;
  if (!backlog_wait_for_turn(options->ticket)) return false;
  run->outcome = run_reason_not_to_start(options);
  return run->outcome == OUTCOME_FINISHED;
}

saltus_status run_execute(const RunOptions *options, Outcome *outcome, saltus_error *error) {
  saltus_error unseen;
  if (!error) error = &unseen;
  Run run = {.options = options};
  saltus_status status = prepare(&run, error);
  const bool is_due = status == SALTUS_OK && takes_turn(&run);
  if (is_due) status = run_open_outputs(&run, error);
  if (status == SALTUS_OK && is_due) status = run_close_outputs(&run, simulate(&run, error), error);
  if (status != SALTUS_OK) host_pass_on_failure(&run, error);
  *outcome = status == SALTUS_OK || run.outcome == OUTCOME_BLOWN_UP ? run.outcome : OUTCOME_FAILED;
  run_release(&run);
  if (run.has_followers) {
    simulation_dismiss(options->simulation.ranks);
  } else {
    (void)run_call_followers(options, NULL, NULL);
  }
  return status;
}
