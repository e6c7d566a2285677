/* A simulation's checkpoints and outputs, which are those of a run. */

#include "api/handle.h"
#include "base/demand.h"
#include "run/warnings.h"

static saltus_status open_files(saltus_simulation *simulation, const char *stem, saltus_error *error) {
  Run *run = &simulation->run;
  const RunOptions defaults = run_default_options();
  for (int kind = 0; kind < OUTPUT_COUNT; kind++) {
    if (!defaults.files.output[kind]) continue;
    const Path name = path_format("%s%s", stem, path_extension(defaults.files.output[kind]));
    TRY(arena_copy_text(&simulation->output_arena, name.text, &simulation->options.files.output[kind], error));
  }
  TRY(run_claim_outputs(run, &simulation->output_arena, error));
  TRY(run_open_outputs(run, error));
  simulation->thread_generation = fork_generation();
  return output_thread_start(&run->recorder, &run->output_thread, error);
}

static saltus_status attach(saltus_simulation *simulation, const char *stem, bool append, saltus_error *error) {
  Run *run = &simulation->run;
  TRY(handle_need_dynamics(simulation, "attach outputs", error));
  DEMAND(stem && *stem, error, "The outputs have no name.");
  TRY(path_check(stem, error));
  DEMAND(!simulation->attached, error, "Outputs are attached already. Detach them first.");
  DEMAND(!append || simulation->at_checkpoint, error,
         "Outputs can be appended to only straight after a checkpoint is restored.");
  run->start.step = run->step;
  run->start.resumed = simulation->at_checkpoint;
  run->start.appending = append;
  run->start.file_part = 0;
  run->timed_from = run_mark(run->step);
  const saltus_status status = open_files(simulation, stem, error);
  simulation->attached = status == SALTUS_OK;
  if (!simulation->attached) handle_forget_files(simulation);
  return status;
}

saltus_status saltus_simulation_attach(saltus_simulation *simulation, const char *stem, bool append,
                                       saltus_error *error) {
  GUARDED(simulation, error, attach(simulation, stem, append, error));
}

static int last_actions(const Run *run) {
  return record_schedule(&run->input, 0, run->step, true) | RECORD_STRUCTURE | RECORD_CHECKPOINT;
}

static saltus_status write_last(void *self, const Report *report, saltus_error *error) {
  Run *run = self;
  const Record record = {
      .actions = last_actions(run), .time = parameters_time_of(&run->input.parameters, run->step), .report = *report};
  return output_thread_submit(run->output_thread, &record, error);
}

static saltus_status detach(saltus_simulation *simulation, saltus_error *error) {
  Run *run = &simulation->run;
  if (!simulation->attached) return SALTUS_OK;
  const int contents = record_needs(last_actions(run), MODE_DYNAMICS);
  return handle_close_files(simulation, handle_preview(simulation, contents, write_last, run, error), error);
}

saltus_status saltus_simulation_detach(saltus_simulation *simulation, saltus_error *error) {
  GUARDED(simulation, error, detach(simulation, error));
}

typedef struct Saving {
  Run *run;
  const char *name;
} Saving;

static saltus_status write_checkpoint(void *self, const Report *report, saltus_error *error) {
  const Saving *saving = self;
  const Record record = {.time = parameters_time_of(&saving->run->input.parameters, report->step), .report = *report};
  return recorder_save(&saving->run->recorder, &record, saving->name, error);
}

static saltus_status save_alone(saltus_simulation *simulation, Saving *saving, saltus_error *error) {
  Run *run = saving->run;
  run->recorder = (Recorder){.input = &run->input,
                             .settings = &run->settings,
                             .table = &run->table,
                             .outputs = &run->outputs,
                             .part = run->start.part,
                             .renews_checkpoint = true};
  saltus_status status =
      recorder_prepare(&run->recorder, &(Start){.step = run->step}, &simulation->output_arena, error);
  if (status == SALTUS_OK) status = handle_preview(simulation, REPORT_STATE, write_checkpoint, saving, error);
  handle_forget_files(simulation);
  return status;
}

/* The checkpoint holds the files' lengths, so the output thread must have caught up. */
static saltus_status save(saltus_simulation *simulation, const char *name, saltus_error *error) {
  Run *run = &simulation->run;
  Saving saving = {run, name};
  TRY(handle_need_dynamics(simulation, "save a checkpoint", error));
  DEMAND(name, error, "The checkpoint has no name.");
  TRY(path_check(name, error));
  if (!simulation->attached) return save_alone(simulation, &saving, error);
  const saltus_status status = output_thread_wait(run->output_thread, error);
  if (status != SALTUS_OK) return handle_close_files(simulation, status, error);
  return handle_preview(simulation, REPORT_STATE, write_checkpoint, &saving, error);
}

saltus_status saltus_simulation_save(saltus_simulation *simulation, const char *checkpoint, saltus_error *error) {
  GUARDED(simulation, error, save(simulation, checkpoint, error));
}

static saltus_status start_at(saltus_simulation *simulation, const State *state, saltus_error *error) {
  TRY(handle_adopt(simulation, state, error));
  handle_changed(simulation);
  simulation->fresh = false;
  return SALTUS_OK;
}

static saltus_status compare(void *self, const Report *report, saltus_error *error) {
  return start_is_reached(self, report->state) ? SALTUS_OK : FAIL(error, SALTUS_ERROR_ARGUMENT, "The replay strayed.");
}

static saltus_status replay(saltus_simulation *simulation, saltus_error *error) {
  Run *run = &simulation->run;
  Start *start = &run->start;
  TRY(start_at(simulation, &start->origin, error));
  if (run->step == start->step) return SALTUS_OK;
  simulation->external.failed = false;
  saltus_status status = handle_advance(simulation, start->step, true, error);
  if (status == SALTUS_OK) status = handle_preview(simulation, REPORT_STATE, compare, start, error);
  if (status == SALTUS_OK || simulation->breakdown.status != SALTUS_OK) return status;
  TRY(start_at(simulation, &start->checkpoint.state, error));
  if (simulation->external.failed) return status;
  buffer_printf(&run->remarks,
                "Note: the device, build, settings or external forces are not those of the checkpoint, so the run "
                "goes on correctly but not bit for bit.\n");
  return SALTUS_OK;
}

/* The scratch ends up with whichever are no longer needed: the new start and remarks, or the old. */
static saltus_status read_start(saltus_simulation *simulation, const char *name, saltus_error *error) {
  SCRATCH_ARENA(arena);
  SCRATCH(Buffer, remarks, buffer_release);
  Run *run = &simulation->run;
  FileOptions options = simulation->options.files;
  options.appending = APPEND_NEVER;
  Start start;
  TRY(arena_copy_text(arena, name, &options.resume_from, error));
  warnings_describe(&run->input, remarks);
  TRY(start_find(&options, &run->input, arena, &start, remarks, error));
  if (!start.resumed) return FAIL(error, SALTUS_ERROR_FILE, "The checkpoint %s does not exist.", name);
  if (start.has_settings) TRY(handle_use_settings(simulation, start.settings, error));
  if (start_has_other_lambda(&start, &run->input.parameters))
    buffer_printf(remarks, "WARNING: %s was saved at another lambda. The simulation keeps its own.\n", name);
  const Arena old_arena = simulation->start_arena;
  const Buffer old_remarks = run->remarks;
  simulation->start_arena = *arena;
  simulation->options.files.resume_from = options.resume_from;
  run->remarks = *remarks;
  run->start = start;
  *arena = old_arena;
  *remarks = old_remarks;
  return SALTUS_OK;
}

static saltus_status restore(saltus_simulation *simulation, const char *name, saltus_error *error) {
  TRY(handle_need_dynamics(simulation, "restore a checkpoint", error));
  DEMAND(name, error, "The checkpoint has no name.");
  DEMAND(!simulation->attached, error, "Detach the outputs before restoring a checkpoint.");
  TRY(read_start(simulation, name, error));
  const saltus_status status = replay(simulation, error);
  simulation->at_checkpoint = status == SALTUS_OK;
  TRY(buffer_terminate(&simulation->run.remarks, error));
  return status;
}

saltus_status saltus_simulation_restore(saltus_simulation *simulation, const char *checkpoint, saltus_error *error) {
  GUARDED(simulation, error, restore(simulation, checkpoint, error));
}
