/* Watches a dynamics run: says what each step must report, and when to checkpoint and stop. */

#include "base/clock.h"
#include "run/blowup.h"
#include "run/cut_forces.h"
#include "run/host.h"
#include "run/large_forces.h"
#include "run/modes.h"

/* Seconds between the states that are kept for explaining a blow-up, and so about what its replay takes. */
static const double history_pause = 20;

/* Seconds in which the next simulations of a device are set up, if many start together. */
static const double set_up_time = 3;

enum { STEPS_BETWEEN_VOTES = 50 };
/* After a bit for each Outcome that is a reason to stop. */
enum { VOTE_CHECKPOINT = 1 << OUTCOME_COUNT, VOTE_WRITING = VOTE_CHECKPOINT << 1, VOTE_END = VOTE_CHECKPOINT << 2 };

typedef struct Watch {
  Run *run;
  int list_interval;
  int64_t first_step;     /* before run->start.step while the steps since the origin are replayed */
  int64_t first_new_step; /* those before it have been written, and are only done again */
  bool replaying, strayed;
  bool pauses;          /* the steps under way end with the replay, and for no other reason */
  saltus_error failure; /* of a vote; the steps under way are then not written */

  int64_t last_step;  /* moves forward when the run is stopped */
  int64_t reset_step; /* or -1 */
  int64_t last_asked; /* the latest step that will be reported */
  double checkpoint_due;
  int checkpoint_requests; /* those that have been served */
  int64_t checkpoint_step; /* the latest that was planned */
  int64_t exchange_step;   /* the one that the steps under way end with, or -1 */
  bool adds_up;            /* the steps under way end before one for which walkers add up their samples */
  bool exchange_is_saved;  /* its state is wanted for a checkpoint or the history too */

  History *history;
  double history_due;
  int64_t history_step; /* one whose state is on its way for the history alone, or -1 */

  Mark first_report, latest_report; /* `steps` is the step's number */
  int64_t last_shown;
} Watch;

/* All but the checkpoint. Apart from the run's last step, it depends on the step's number alone, and so do the bits. */
static int scheduled_actions(const Watch *watch, int64_t step) {
  const Run *run = watch->run;
  const bool done = step == run->start.last_step;
  return record_schedule(&run->input, run->options->files.named_series, step, step == watch->last_step) |
         (done && run->options->write_final ? RECORD_STRUCTURE : 0);
}

static double seconds_per_step(const Watch *watch) {
  const int64_t steps = watch->latest_report.steps - watch->first_report.steps;
  return steps > 0 ? (watch->latest_report.wall - watch->first_report.wall) / (double)steps : 0;
}

/* A step is planned well before it is done, which on a slow device is a long time. */
static double expected_time(const Watch *watch, int64_t step) {
  const Mark *latest = &watch->latest_report;
  return fmax(wall_seconds(), latest->wall + seconds_per_step(watch) * (double)(step - latest->steps));
}

static bool host_wants_to_stop(const Run *run) {
  return run->host && run->host->wants_to_stop;
}

static int own_vote(const Watch *watch, double when) {
  const Run *run = watch->run;
  const RunOptions *options = run->options;
  const bool due = atomic_load(options->console.checkpoint_requests) != watch->checkpoint_requests ||
                   (options->checkpoint_minutes >= 0 && when >= watch->checkpoint_due);
  /* While one replica still writes, none starts another: their checkpoints are never more than one apart. */
  const bool writing = run->lockstep && atomic_load(&run->recorder.saved_step) < watch->checkpoint_step;
  return 1 << run_reason_to_stop(run, when) | (due ? VOTE_CHECKPOINT : 0) | (writing ? VOTE_WRITING : 0) |
         (host_wants_to_stop(run) ? VOTE_END : 0);
}

/* Makes `step` the last if anyone wants to stop, and says whether it gets a checkpoint otherwise. */
static bool decide(Watch *watch, int64_t step, bool may_checkpoint) {
  Run *run = watch->run;
  const double when = expected_time(watch, step);
  const int requests = atomic_load(run->options->console.checkpoint_requests);
  int votes = own_vote(watch, when);
  watch->failure.status = members_vote(run->lockstep, &votes, &watch->failure);
  if (votes & 1 << OUTCOME_OUT_OF_TIME) run->outcome = OUTCOME_OUT_OF_TIME;
  if (votes & 1 << OUTCOME_SIGNALLED) run->outcome = OUTCOME_SIGNALLED;
  if (run->outcome != OUTCOME_FINISHED || watch->failure.status != SALTUS_OK) watch->last_step = step;
  if (watch->failure.status == SALTUS_OK && votes & VOTE_END) {
    run->outcome = OUTCOME_FINISHED;
    run->start.last_step = watch->last_step = step;
    buffer_printf(&run->summary, "The run ends early, as %s asked.\n\n", run->host->name);
  }
  if (!may_checkpoint || (votes & (VOTE_CHECKPOINT | VOTE_WRITING)) != VOTE_CHECKPOINT) return false;
  watch->checkpoint_requests = requests;
  watch->checkpoint_due = when + run->options->checkpoint_minutes * SECONDS_PER_MINUTE;
  watch->checkpoint_step = step;
  return true;
}

/* By the pace of the planning, since some runs report too seldom. */
static void announce_near_end(const Watch *watch, int64_t step) {
  const Run *run = watch->run;
  const double elapsed = wall_seconds() - run->timed_from.wall;
  if (elapsed * (double)(watch->last_step - step) < set_up_time * (double)(step - run->timed_from.steps))
    backlog_announce_end(run->options->ticket);
}

/* What clocks and signals decide. It happens at list builds, where a checkpoint needs no replay; but replicas differ in
 * those, and must all decide at once. */
static int plan(Watch *watch, int64_t step) {
  const Run *run = watch->run;
  const RunOptions *options = run->options;
  const bool builds_list = step % watch->list_interval == 0;
  const bool regular = run->lockstep ? step % STEPS_BETWEEN_VOTES == 0 : builds_list;
  const bool urgent = !run->lockstep && (atomic_load(options->console.stop_requests) > 1 || host_wants_to_stop(run));
  const bool checkpoints = step < watch->last_step && (regular || urgent) && decide(watch, step, regular);
  if (step == watch->last_step) {
    /* A command with -cpi will be given again, and must not start over. */
    const bool worth_keeping = options->write_final || run->outcome == OUTCOME_SIGNALLED || options->files.resume_from;
    return worth_keeping && options->checkpoint_minutes >= 0 ? REPORT_STATE : 0;
  }
  if (builds_list && options->ticket.backlog) announce_near_end(watch, step);
  if (builds_list && options->reset_halfway && (watch->reset_step < 0 || watch->reset_step > step) &&
      run_time_used(run, expected_time(watch, step)) >= 0.5) {
    watch->reset_step = step;
  }
  if (checkpoints) return REPORT_STATE;
  if (!builds_list || run->host || watch->history_step >= 0 || wall_seconds() < watch->history_due) return 0;
  watch->history_step = step;
  return REPORT_STATE;
}

/* Most runs report energies often enough. For the others, the step before a list build ends a launch anyway. */
static bool progress_is_overdue(const Watch *watch, int64_t step) {
  const RunOptions *options = watch->run->options;
  return options->console.progress && (step + 1) % watch->list_interval == 0 &&
         step - watch->last_asked >= options->progress_interval;
}

static bool is_for_exchange(const Watch *watch, int64_t step) {
  return step > 0 && is_due(step, watch->run->options->exchange.interval);
}

/* The contents of a step's report that change bits, which any replay must have too. */
static int needed_for_bits(void *self, int64_t step) {
  const int needs =
      record_needs(scheduled_actions(self, step), MODE_DYNAMICS) | large_forces_needs(((Watch *)self)->run);
  return (needs & (REPORT_ENERGIES | REPORT_F)) | (is_for_exchange(self, step) ? REPORT_ENERGIES : 0);
}

static int wants(void *self, int64_t step) {
  Watch *watch = self;
  const int64_t start = watch->run->start.step;
  /* After an exchange, the launches that follow are then the same as those of a replica that had none. */
  if (step < watch->first_new_step)
    return needed_for_bits(watch, step) | (is_for_exchange(watch, step) ? REPORT_STEP : 0);
  int contents = step > start ? plan(watch, step) : 0;
  if (watch->run->host && contents & REPORT_STATE) watch->run->host->checkpoint_step = step;
  if (is_for_exchange(watch, step) && step < watch->last_step) {
    watch->exchange_step = step;
    watch->exchange_is_saved = contents & REPORT_STATE;
    contents |= REPORT_STATE | REPORT_LAST;
  }
  watch->adds_up =
      watch->run->walkers.module && (step + 1) % watch->run->walkers.interval == 0 && step < watch->last_step;
  if (watch->adds_up) contents |= REPORT_LAST;
  contents |= record_needs(scheduled_actions(watch, step), MODE_DYNAMICS) | needed_for_bits(watch, step);
  contents |= large_forces_needs(watch->run);
  if (step == start && watch->first_step < start) contents |= REPORT_STATE;
  if (step == watch->reset_step || progress_is_overdue(watch, step)) contents |= REPORT_STEP;
  if (step == watch->last_step) contents |= REPORT_STEP | REPORT_LAST;
  /* A GPU plans ahead. Votes on the steps after a replay that then strays would be cast twice. */
  watch->pauses = watch->run->lockstep && watch->replaying && !(contents & REPORT_LAST);
  if (watch->pauses) contents |= REPORT_LAST;
  if (contents) watch->last_asked = step;
  return contents;
}

/* With another device or build, the replay does not lead to the checkpoint, and must not replace it. */
static saltus_status end_replay(Watch *watch, const State *reached, saltus_error *error) {
  if (!start_is_reached(&watch->run->start, reached)) {
    watch->strayed = true;
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "The replay did not lead to the checkpoint.");
  }
  watch->replaying = false;
  return SALTUS_OK;
}

static void show_progress(Watch *watch, int64_t step) {
  const Run *run = watch->run;
  const Console *console = &run->options->console;
  const int interval = run->options->progress_interval;
  const bool done = step == watch->last_step;
  if (!console->progress) return;
  if (!done && watch->last_shown >= 0 && step / interval == watch->last_shown / interval) return;
  watch->last_shown = step;
  const Progress progress = {.step = step,
                             .first_step = run->start.step,
                             .last_step = run->start.last_step == INT64_MAX ? -1 : run->start.last_step,
                             .seconds_per_step = seconds_per_step(watch),
                             .ns_per_step = run->input.parameters.dt / 1000,
                             .done = done};
  console->progress(console->self, &progress);
}

/* With several ranks, these states are also what is left if one fails, so the first come sooner. */
static double next_history_time(const Watch *watch) {
  const double now = wall_seconds();
  const double running = watch->first_report.wall > 0 ? now - watch->first_report.wall : 0;
  return now + (watch->run->recorder.stop_requests ? fmin(history_pause, 2 * running) : history_pause);
}

static saltus_status report(void *self, const Report *report, saltus_error *error) {
  Watch *watch = self;
  Run *run = watch->run;
  const int64_t step = report->step;
  if (step < watch->first_new_step || watch->failure.status != SALTUS_OK) return SALTUS_OK;
  if (watch->replaying) TRY(end_replay(watch, report->state, error));

  run->step = step;
  watch->latest_report = (Mark){.steps = step, .wall = wall_seconds()};
  /* Reports come in bursts, and the first includes the start-up: the pace is taken from the end of that burst. */
  if (watch->first_report.wall == 0 || step / watch->list_interval == watch->first_step / watch->list_interval) {
    watch->first_report = watch->latest_report;
  }
  if (step == watch->last_step) run->timed_to = run_mark(step + 1);

  Record record = {.actions = scheduled_actions(watch, step),
                   .time = parameters_time_of(&run->input.parameters, step),
                   .report = *report};
  if (step == watch->exchange_step) TRY(exchange_offer(run->exchange, report, error));
  if (report->state && step > run->start.step && (step != watch->exchange_step || watch->exchange_is_saved)) {
    if (step != watch->history_step) record.actions |= RECORD_CHECKPOINT;
    if (step == watch->history_step && run->recorder.stop_requests) record.actions |= RECORD_RESERVE;
    if (step == watch->history_step) watch->history_step = -1;
    watch->history_due = next_history_time(watch);
    TRY(history_keep(watch->history, report->origin, error));
  }
  if (step == watch->reset_step && step < watch->last_step) {
    run->timed_from = run_mark(step + 1);
    TRY(simulation_reset_profile(run->simulation, error));
    record.remark = "The timers were reset here.\n";
  }
  TRY(cut_forces_mend(run, &record, error));
  large_forces_show(run, &record.report);
  TRY(host_record(run, &record, step == watch->last_step, error));
  /* The last checkpoint is not put to the vote, and it too must leave the replicas at most one apart. */
  if (run->lockstep && step == watch->last_step) {
    TRY(output_thread_wait(run->output_thread, error));
    TRY(members_wait(run->lockstep, error));
  }
  show_progress(watch, step);
  return record.actions || record.remark ? output_thread_submit(run->output_thread, &record, error) : SALTUS_OK;
}

static int64_t planned_reset(const Run *run) {
  const RunOptions *options = run->options;
  const int64_t steps = run->start.last_step - run->start.step;
  if (options->reset_step >= 0) return options->reset_step < steps ? run->start.step + options->reset_step : -1;
  return options->reset_halfway && run->start.last_step != INT64_MAX ? run->start.step + steps / 2 : -1;
}

static saltus_status exchange_and_go_on(Watch *watch, const Observer *observer, saltus_error *error) {
  Run *run = watch->run;
  const int64_t step = watch->exchange_step;
  const State *state = NULL;
  Record note = {.report.step = step};
  watch->exchange_step = -1;
  TRY(exchange_attempt(run->exchange, step, &state, &note.remark, error));
  TRY(output_thread_submit(run->output_thread, &note, error));
  if (!state) return simulation_advance(run->simulation, observer, error);
  history_start(watch->history, state, false);
  watch->first_new_step = step + 1;
  return simulation_run(run->simulation, state, false, observer, error);
}

static saltus_status add_up_and_go_on(Watch *watch, const Observer *observer, saltus_error *error) {
  Run *run = watch->run;
  const State *state = NULL;
  TRY(simulation_read_state(run->simulation, &state, error));
  TRY(walkers_add_up(&run->walkers, state, error));
  history_start(watch->history, &run->walkers.state, false);
  TRY(simulation_amend(run->simulation, &run->walkers.state, error));
  return simulation_advance(run->simulation, observer, error);
}

static saltus_status run_from(Run *run, const State *state, History *history, Watch *watch, saltus_error *error) {
  history_start(history, state, !run->start.resumed);
  *watch = (Watch){.run = run,
                   .list_interval = simulation_list_interval(run->simulation),
                   .first_step = state->step,
                   .first_new_step = run->start.step,
                   .exchange_step = -1,
                   .replaying = state->step < run->start.step,
                   .last_step = run->start.last_step,
                   .reset_step = planned_reset(run),
                   .last_asked = run->start.step,
                   .checkpoint_due = wall_seconds() + run->options->checkpoint_minutes * SECONDS_PER_MINUTE,
                   .history = history,
                   .history_step = -1,
                   .last_shown = -1};
  watch->history_due = next_history_time(watch);
  const Observer observer = {.self = watch, .wants = wants, .report = report};
  run->outcome = OUTCOME_FINISHED;
  run->timed_from = run_mark(state->step);
  TRY(simulation_run(run->simulation, state, !run->start.resumed, &observer, error));
  if (watch->pauses) TRY(simulation_advance(run->simulation, &observer, error));
  while (watch->exchange_step >= 0) TRY(exchange_and_go_on(watch, &observer, error));
  while (watch->adds_up) TRY(add_up_and_go_on(watch, &observer, error));
  return error_pass_on(&watch->failure, error);
}

static saltus_status run_from_start(Run *run, History *history, Watch *watch, saltus_error *error) {
  State fresh = run->input.state;
  fresh.step = run->start.step;
  const saltus_status status = run_from(run, run->start.resumed ? &run->start.origin : &fresh, history, watch, error);
  if (!watch->strayed && !(watch->replaying && status == SALTUS_ERROR_UNSTABLE)) return status;

  const Record note = {
      .report.step = run->start.step,
      .remark =
          "Note: the device, build or number of ranks is not that of the checkpoint, so the run goes on "
          "correctly but not bit for bit.\n"};
  run->options->console.say(run->options->console.self, note.remark);
  TRY(output_thread_submit(run->output_thread, &note, error));
  TRY(run_renew_simulation(run, error));
  return run_from(run, &run->start.checkpoint.state, history, watch, error);
}

saltus_status run_dynamics(Run *run, saltus_error *error) {
  History history = {0};
  Watch watch;
  const saltus_status status = run_from_start(run, &history, &watch, error);
  if (status == SALTUS_ERROR_UNSTABLE)
    blowup_explain(run, &history, &(Observer){.self = &watch, .wants = needed_for_bits}, error);
  history_release(&history);
  return status;
}
