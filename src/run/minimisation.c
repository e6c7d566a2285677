/* Watches a minimisation. Its time is the number of the trial step, and steepest descent's output intervals count
 * accepted steps. */
#include "base/clock.h"
#include "run/large_forces.h"
#include "run/modes.h"

typedef struct Watch {
  Run *run;
  int64_t accepted;
} Watch;

static int wants(void *self, int64_t step) {
  Run *run = ((Watch *)self)->run;
  const Parameters *p = &run->input.parameters;
  const bool last = step >= run->start.last_step || run_should_stop(run, wall_seconds());
  return REPORT_ENERGIES | (p->nstxout > 0 ? REPORT_X : 0) | (p->nstfout > 0 ? REPORT_F : 0) | large_forces_needs(run) |
         (last ? REPORT_LAST : 0);
}

static int due_frames(const Watch *watch) {
  const Parameters *p = &watch->run->input.parameters;
  const bool counts_steps = p->integrator != INTEGRATOR_STEEP;
  if (counts_steps && watch->accepted == 2) return 0; /* step 0 again */
  const int64_t count = counts_steps ? watch->run->step : watch->accepted;
  return (is_due(count, p->nstxout) ? RECORD_TRR_X : 0) | (is_due(count, p->nstfout) ? RECORD_TRR_F : 0);
}

static void show_progress(const Run *run, const Report *report, bool done) {
  const Console *console = &run->options->console;
  const Progress progress = {.step = report->step, .last_step = -1, .energies = report->energies, .done = done};
  if (console->progress) console->progress(console->self, &progress);
}

static saltus_status report(void *self, const Report *report, saltus_error *error) {
  Watch *watch = self;
  watch->accepted++;
  watch->run->step = report->step;
  show_progress(watch->run, report, false);
  large_forces_show(watch->run, report);
  const Record record = {
      .actions = RECORD_EDR | RECORD_LOG | due_frames(watch), .time = (double)report->step, .report = *report};
  return output_thread_submit(watch->run->output_thread, &record, error);
}

saltus_status run_minimisation(Run *run, saltus_error *error) {
  const Parameters *p = &run->input.parameters;
  Watch watch = {.run = run};
  const Observer observer = {.self = &watch, .wants = wants, .report = report};
  Minimum minimum;
  run->timed_from = run_mark(0);
  const saltus_status status = simulation_minimise(run->simulation, &observer, &minimum, error);
  const State *start = &run->input.state;
  if (status == SALTUS_ERROR_UNSTABLE && watch.accepted == 0)
    simulation_diagnose(run->simulation, &start->box, (const float(*)[3])start->x, true, error);
  TRY(status);
  run->timed_to = run_mark(minimum.steps);
  show_progress(run, &minimum.last, true);

  const bool ended = run->outcome == OUTCOME_FINISHED || minimum.converged || minimum.stalled;
  if (ended) run->outcome = minimum.converged ? OUTCOME_FINISHED : OUTCOME_UNCONVERGED;
  log_minimum(&run->summary, &minimum, p);

  const int frames = (RECORD_TRR_X | (p->nstfout > 0 ? RECORD_TRR_F : 0)) & ~due_frames(&watch);
  Record record = {.actions = frames | (ended && run->options->write_final ? RECORD_STRUCTURE : 0),
                   .time = (double)minimum.steps,
                   .report = minimum.last};
  record.report.step = minimum.steps;
  return output_thread_submit(run->output_thread, &record, error);
}
