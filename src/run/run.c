#include "run/run.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "formats/bonded_table.h"
#include "formats/parameters_text.h"
#include "formats/tpr.h"

static RunMode mode_of(const RunInput *input, bool rerun) {
  if (rerun) return MODE_RERUN;
  return parameters_are_dynamical(&input->parameters) ? MODE_DYNAMICS : MODE_MINIMISATION;
}

saltus_status run_check(const RunInput *input, bool rerun, saltus_error *error) {
  TRY(simulation_check(input, rerun, error));
  return energy_table_check(input, error);
}

static void choose_outputs(Run *run) {
  const Parameters *p = &run->input.parameters;
  Output *of = run->outputs.of;
  of[OUTPUT_LOG].used = true;
  if (run->analyst) return;
  of[OUTPUT_EDR].used = true;
  of[OUTPUT_XTC].used = run->mode == MODE_DYNAMICS && p->nstxout_compressed > 0;
  of[OUTPUT_TRR].used = run->mode == MODE_MINIMISATION || p->nstxout > 0 || p->nstvout > 0 || p->nstfout > 0;
  of[OUTPUT_STRUCTURE].used = run->mode != MODE_RERUN && run->options->write_final;
  of[OUTPUT_CHECKPOINT].used = run->mode == MODE_DYNAMICS;
}

saltus_status run_read_input(Run *run, saltus_error *error) {
  TRY(tpr_read(run->options->files.input, &run->arena, &run->input, error));
  run->input.plumed_file = run->options->files.plumed;
  return run_accept_input(run, error);
}

saltus_status run_accept_input(Run *run, saltus_error *error) {
  run->mode = mode_of(&run->input, run->options->files.rerun != NULL);
  TRY(run_check(&run->input, run->mode == MODE_RERUN, error));
  FOR_ACTIVE_MODULES(m, &run->input) {
    if (MODULES[m]->analysis) run->analyst = MODULES[m];
    if (run->options->folder_count < 2 || !MODULES[m]->ensemble_limit) continue;
    return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "With -multidir, Saltus does not support %s.",
                MODULES[m]->ensemble_limit);
  }
  TRY(bonded_tables_read(run->options->tables, run->options->table_count, &run->arena, &run->input.topology,
                         &run->remarks, error));
  FOR_ACTIVE_MODULES(m, &run->input) {
    if (MODULES[m]->complete_input)
      TRY(MODULES[m]->complete_input(&run->input, &run->options->files.methods, run->options->folder_count > 1,
                                     &run->arena, error));
  }
  if (run->options->tune_pme && run->mode != MODE_RERUN) TRY(split_choose(&run->input, &run->coulomb, error));
  TRY(energy_table_create(&run->input, run->mode, &run->arena, &run->table, error));
  return edr_encode_header(run->table.count, run->table.names, run->table.units, &run->energy_header, error);
}

saltus_status run_join_lockstep(Run *run, saltus_error *error) {
  Member *member = run->lockstep = run->options->member;
  TRY(exchange_agree_on_start(member, &run->input, &run->options->files, &run->arena, &run->start, &run->remarks,
                              error));
  const int64_t own[] = {run->start.step, run->start.last_step};
  const int64_t(*all)[2] = NULL;
  TRY(members_all_gather(member, own, sizeof own, (const void **)&all, error));
  for (int m = 0; m < member->group->count; m++) {
    if (memcmp(all[m], own, sizeof own) != 0)
      return FAIL(error, SALTUS_ERROR_ARGUMENT, "Simulations that share a bias must start and end at the same steps.");
  }
  return SALTUS_OK;
}

/* Samples of another lambda or other columns would be read as those that the files began with. */
static saltus_status check_appending(const Run *run, saltus_error *error) {
  const Parameters *p = &run->input.parameters;
  if (p->fep.nstdhdl > 0 && p->fep.delta_lambda == 0 && start_has_other_lambda(&run->start, p)) {
    return FAIL(error, SALTUS_ERROR_ARGUMENT,
                "%s was saved at another lambda than this input's. Go on into new files, with -noappend.",
                run->options->files.resume_from);
  }
  const bool is_same_input = run->start.has_settings;
  return is_same_input ? SALTUS_OK : series_check_continued(&run->input, &run->outputs, error);
}

static bool resumes_from(const RunOptions *options, const char *name) {
  return options->files.resume_from && path_same_file(options->files.resume_from, name);
}

saltus_status run_claim_outputs(Run *run, Arena *arena, saltus_error *error) {
  const RunOptions *options = run->options;
  const Start *start = &run->start;
  choose_outputs(run);
  FileOptions named = options->files;
  if (!start->resumed) named.resume_from = NULL;
  Path names[OUTPUT_COUNT];
  series_choose(&run->input, run->mode, &named, names, &run->outputs);
  named.data = run->input.data_file;
  TRY(outputs_claim(&run->outputs, &named, start->file_part, start->appending ? &start->checkpoint : NULL,
                    &run->energy_header, error));
  if (start->appending) TRY(check_appending(run, error));
  const char *checkpoint = options->files.output[OUTPUT_CHECKPOINT];
  run->recorder =
      (Recorder){.input = &run->input,
                 .settings = &run->settings,
                 .table = &run->table,
                 .outputs = &run->outputs,
                 .mode = run->mode,
                 .part = start->part,
                 .numbers_checkpoints = options->number_checkpoints,
                 /* A command that looks for NAME.cpt will be given again, and must not start over. */
                 .renews_checkpoint = !options->number_checkpoints || resumes_from(options, checkpoint),
                 .keeps_previous = start->appending && resumes_from(options, path_of_previous(checkpoint).text)};
  /* Simulations in lockstep would need theirs of one step. */
  if (options->simulation.ranks && !run->lockstep && options->checkpoint_minutes >= 0)
    run->recorder.stop_requests = options->console.stop_requests;
  return recorder_prepare(&run->recorder, start, arena, error);
}

saltus_status run_pin_threads(Run *run, const saltus_device_info *device, saltus_error *error) {
  if (device->backend != SALTUS_BACKEND_HOST) return SALTUS_OK;
  ALLOCATE(&run->arena, run->pinning, 1, error);
  machine_survey(&run->pinning->machine);
  pinning_plan(run->pinning, run->options->pin, device->compute_units);
  pinning_apply(run->pinning);
  /* A user who insisted should hear of it on the console too. */
  if (run->options->pin.mode == PIN_ON) pinning_describe(run->pinning, &run->remarks);
  return SALTUS_OK;
}

typedef saltus_status Describer(Simulation *simulation, FILE *out, saltus_error *error);

static saltus_status describe_plan(Simulation *simulation, FILE *out, saltus_error *error) {
  (void)error;
  simulation_describe(simulation, out);
  return SALTUS_OK;
}

/* Appends the engine's own lines. */
static saltus_status describe_simulation(Simulation *simulation, Describer *describe, Buffer *out,
                                         saltus_error *error) {
  char *text = NULL;
  size_t size = 0;
  FILE *stream = open_memstream(&text, &size);
  if (!stream) return FAIL(error, SALTUS_ERROR_MEMORY, "There is no memory for the log.");
  saltus_status status;
  IN_C_LOCALE(status = describe(simulation, stream, error));
  if (fclose(stream) == 0) buffer_printf(out, "%s\n", text);
  free(text);
  return status;
}

static saltus_status write_timeline(const Run *run, saltus_error *error) {
  SCRATCH(Buffer, text, buffer_release);
  TRY(describe_simulation(run->simulation, simulation_write_timeline, text, error));
  return file_replace(run->options->timeline, text, NULL, error);
}

/* Shows what `text` holds from `offset` on. */
static void say(const Run *run, Buffer *text, size_t offset) {
  if (buffer_terminate(text, NULL) != SALTUS_OK) return;
  run->options->console.say(run->options->console.self, (const char *)text->data + offset);
}

static void describe_start(const Run *run, Buffer *out) {
  const Start *start = &run->start;
  buffer_printf(out, LOG_START_MARK "%" PRId64, start->step);
  if (start->resumed) buffer_printf(out, " of %s, as part %d", run->options->files.resume_from, start->part);
  if (run->mode == MODE_RERUN) {
    buffer_printf(out, ", to evaluate the frames of %s", run->options->files.rerun);
  } else if (start->last_step != INT64_MAX) {
    buffer_printf(out, ", to end at step %" PRId64, start->last_step);
  }
  buffer_printf(out, ". The log is %s.\n\n", run->outputs.of[OUTPUT_LOG].file.name.text);
}

saltus_status run_open_outputs(Run *run, saltus_error *error) {
  SCRATCH(Buffer, text, buffer_release);
  TRY(outputs_open(&run->outputs, error));
  TRY(start_settle(&run->options->files, &run->start, error));
  buffer_printf(text, "Saltus " SALTUS_VERSION ", started on %s\n%s", date_in(0).text, run->options->preamble);
  log_input(text, run->options->files.input, &run->input);
  buffer_printf(text, "\n");
  TRY(describe_simulation(run->simulation, describe_plan, text, error));
  if (run->pinning && run->options->pin.mode != PIN_ON) pinning_describe(run->pinning, text);
  if (run->exchange) swaps_log_start(&run->exchange->swaps, text);
  const size_t plan_end = text->size;
  parameters_encode(&run->input.parameters, text);
  if (run->host) run->host->take_log(run->host->self, text);
  const size_t shown_from = text->size;
  TRY(buffer_status(&run->remarks, error));
  if (run->remarks.size > 0) buffer_append(text, run->remarks.data, run->remarks.size);
  describe_start(run, text);
  TRY(file_append(&run->outputs.of[OUTPUT_LOG].file, text, error));
  File *edr = &run->outputs.of[OUTPUT_EDR].file;
  if (edr->is_open && edr->length == 0) TRY(file_append(edr, &run->energy_header, error));
  if (!run->options->bare_series) TRY(series_begin(&run->input, &run->outputs, &run->recorder.bytes, error));
  text->data[plan_end] = 0; /* the parameters are too many for the console */
  if (run->options->console.progress) say(run, text, 0);
  say(run, text, shown_from);
  return SALTUS_OK;
}

static saltus_status close_log(Run *run, saltus_error *error) {
  SCRATCH(Buffer, text, buffer_release);
  const int64_t steps = run->timed_to.steps - run->timed_from.steps;
  TRY(outputs_sync(&run->outputs, error));
  log_averages(text, &run->table, &run->recorder.sums);
  if (run->exchange) swaps_log_statistics(&run->exchange->swaps, text);
  TRY(describe_simulation(run->simulation, simulation_describe_costs, text, error));
  if (run->options->timeline) TRY(write_timeline(run, error));
  const size_t shown_from = text->size;
  TRY(describe_simulation(run->simulation, simulation_summarise, text, error));
  if (run->summary.size > 0) buffer_append(text, run->summary.data, run->summary.size);
  log_timing(text, run->timed_to.core - run->timed_from.core, run->timed_to.wall - run->timed_from.wall, steps,
             run->mode == MODE_DYNAMICS ? (double)steps * run->input.parameters.dt : 0);
  log_outcome(text, run->outcome, run->step);
  File *log = &run->outputs.of[OUTPUT_LOG].file;
  TRY(file_append(log, text, error));
  TRY(file_sync(log, error));
  say(run, text, shown_from);
  return SALTUS_OK;
}

/* The log may be the very file that cannot be written, and the caller reports the failure in any case. */
static void log_failure(Run *run, const saltus_error *error) {
  SCRATCH(Buffer, text, buffer_release);
  buffer_printf(text, "Error: %s\n", error->message);
  log_outcome(text, run->outcome, run->step);
  (void)file_append(&run->outputs.of[OUTPUT_LOG].file, text, NULL);
}

saltus_status run_close_outputs(Run *run, saltus_status status, saltus_error *error) {
  /* The output thread is at an earlier step, so its failure came first. */
  const saltus_status written = output_thread_finish(run->output_thread, error);
  run->output_thread = NULL;
  if (written != SALTUS_OK) status = written;
  if (written == SALTUS_OK && ranks_are_alarmed(run->options->simulation.ranks))
    (void)recorder_save_reserve(&run->recorder, NULL);
  if (status == SALTUS_OK) status = close_log(run, error);
  if (status != SALTUS_OK) {
    run->outcome = status == SALTUS_ERROR_UNSTABLE ? OUTCOME_BLOWN_UP : OUTCOME_FAILED;
    log_failure(run, error);
  }
  return status;
}

void run_release(Run *run) {
  if (run->pinning) pinning_undo(run->pinning);
  if (run->host && run->host->close) run->host->close(run->host->self);
  outputs_close(&run->outputs);
  simulation_destroy(run->simulation);
  simulation_destroy(run->evaluator);
  if (run->exchange) exchange_release(run->exchange);
  walkers_release(&run->walkers);
  trajectory_close(run->trajectory);
  recorder_release(&run->recorder);
  buffer_release(&run->host_text);
  buffer_release(&run->summary);
  buffer_release(&run->remarks);
  buffer_release(&run->energy_header);
  arena_release(&run->arena);
}

/* The rest of -maxh is for the last steps and the checkpoint. */
static const double usable_time = 0.99;

Mark run_mark(int64_t steps) {
  return (Mark){.steps = steps, .wall = wall_seconds(), .core = core_seconds()};
}

double run_time_used(const Run *run, double when) {
  const double hours = run->options->max_hours;
  return hours > 0 ? (when - run->options->began) / (usable_time * hours * SECONDS_PER_HOUR) : 0;
}

Outcome run_reason_to_stop(const Run *run, double when) {
  if (atomic_load(run->options->console.stop_requests) > 0) return OUTCOME_SIGNALLED;
  return run_time_used(run, when) >= 1 ? OUTCOME_OUT_OF_TIME : OUTCOME_FINISHED;
}

bool run_should_stop(Run *run, double when) {
  const Outcome reason = run_reason_to_stop(run, when);
  if (reason != OUTCOME_FINISHED) run->outcome = reason;
  return run->outcome != OUTCOME_FINISHED;
}

saltus_status run_renew_simulation(Run *run, saltus_error *error) {
  SimulationOptions options = run->options->simulation;
  options.evaluate_only = run->mode == MODE_RERUN;
  options.host = run->host;
  options.coulomb = run->coulomb;
  options.in_lockstep = run->lockstep != NULL;
  options.timeline = run->options->timeline != NULL;
  simulation_destroy(run->simulation);
  return simulation_create(&run->input, &options, &run->simulation, error);
}
