/* Evaluates the frames of a trajectory. */
#include "base/clock.h"
#include "run/host.h"
#include "run/large_forces.h"
#include "run/modes.h"

static saltus_status check_frame(const Run *run, const Frame *frame, saltus_error *error) {
  const RunInput *input = &run->input;
  const int wanted = run->analyst ? run->analyst->analysis->atom_count(input) : input->topology.atom_count;
  if (run->analyst && frame->atom_count != wanted) {
    return FAIL(error, SALTUS_ERROR_FORMAT, "a frame has %d atoms, but %s with this input needs %d.", frame->atom_count,
                run->analyst->name, wanted);
  }
  const int dimensions = parameters_periodic_dimensions(&input->parameters);
  if (frame->atom_count != wanted) {
    return FAIL(error, SALTUS_ERROR_FORMAT, "a frame has %d atoms, but the run input has %d.", frame->atom_count,
                input->topology.atom_count);
  }
  if (dimensions > 0 && !frame->has_box) return FAIL(error, SALTUS_ERROR_FORMAT, "a frame has no box.");
  return box_check(&frame->box, dimensions, error);
}

saltus_status rerun_advance(Run *run, saltus_error *error) {
  do {
    TRY(trajectory_next(run->trajectory, &run->frame, error));
  } while (run->frame && !run->frame->x);
  const saltus_status status = run->frame ? check_frame(run, run->frame, error) : SALTUS_OK;
  if (status != SALTUS_OK) error_prefix(error, "%s: ", run->options->files.rerun);
  return status;
}

static saltus_status evaluate(Run *run, int64_t step, saltus_error *error) {
  const Parameters *p = &run->input.parameters;
  const Console *console = &run->options->console;
  const Frame *frame = run->frame;
  const float(*x)[3] = (const float(*)[3])frame->x;
  Record record = {.time = frame->has_time ? frame->time : (double)step};
  run->step = step;
  TRY(simulation_begin_frame(run->simulation, step, error));
  const saltus_status status = simulation_evaluate(run->simulation, &frame->box, x, &record.report, error);
  if (status == SALTUS_ERROR_UNSTABLE) {
    simulation_diagnose(run->simulation, &frame->box, x, true, error);
    error_prefix(error, "%s, in the frame of step %lld at %g ps: ", run->options->files.rerun, (long long)step,
                 record.time);
  }
  TRY(status);
  record.report.step = step;
  record.report.box = frame->box;
  record.report.x = x;
  record.report.v = (const float(*)[3])frame->v;
  record.actions =
      RECORD_EDR | RECORD_LOG | series_due(&run->input, MODE_RERUN, run->options->files.named_series, step) |
      (is_due(step, p->nstxout) ? RECORD_TRR_X : 0) | (is_due(step, p->nstvout) && frame->v ? RECORD_TRR_V : 0) |
      (is_due(step, p->nstfout) ? RECORD_TRR_F : 0);
  const Progress progress = {.step = step, .last_step = -1, .energies = record.report.energies};
  if (console->progress) console->progress(console->self, &progress);
  large_forces_show(run, &record.report);
  TRY(host_record(run, &record, false, error));
  return output_thread_submit(run->output_thread, &record, error);
}

saltus_status run_rerun(Run *run, saltus_error *error) {
  int64_t count = 0;
  run->timed_from = run_mark(0);
  do {
    TRY(evaluate(run, run->frame->has_step ? run->frame->step : run->start.step + count, error));
    count++;
    TRY(rerun_advance(run, error));
  } while (run->frame && !run_should_stop(run, wall_seconds()) && !(run->host && run->host->wants_to_stop));
  run->timed_to = run_mark(count);
  return host_record(run, &(Record){.report.step = run->step}, true, error);
}
