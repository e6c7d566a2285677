/* A whole run, behind options that can be added to. */
#include "run/run.h"

#include <limits.h>
#include <stdlib.h>

#include "api/sized.h"
#include "api/text.h"
#include "base/demand.h"
#include "base/integers.h"
#include "engine/support.h"
#include "formats/bonded_table.h"
#include "formats/tpr.h"
#include "run/job.h"
#include "run/status.h"
#include "run/warnings.h"
#include "saltus/saltus.h"

struct saltus_run {
  RunOptions options;
  Arena texts;
  bool joined;
  Ranks *world;
  atomic_int stop_requests, checkpoint_requests;
  void (*say)(void *self, const char *text);
  void (*progress)(void *self, const saltus_progress *progress);
  void *self;
};

typedef enum Kind {
  KIND_TEXT,
  KIND_SWITCH,
  KIND_OPPOSITE,
  KIND_INT,
  KIND_LONG,
  KIND_GPU,
  KIND_APPENDING,
  KIND_REAL
} Kind;

enum { MAX_DOMAINS = 1024 }; /* along an axis; the product fits an int */

typedef struct Option {
  saltus_run_option number;
  Kind kind;
  size_t offset;
  int64_t least, most;
} Option;

#define OPTION(name, kind, member, least, most) \
  { SALTUS_RUN_##name, kind, offsetof(RunOptions, member), least, most }
#define TEXT(name, member) OPTION(name, KIND_TEXT, member, 0, 0)
#define SWITCH(name, member) OPTION(name, KIND_SWITCH, member, 0, 1)

static const Option OPTIONS[] = {
    TEXT(INPUT, files.input),
    TEXT(RESUME_FROM, files.resume_from),
    TEXT(RERUN, files.rerun),
    TEXT(PLUMED, files.plumed),
    TEXT(LOG, files.output[OUTPUT_LOG]),
    TEXT(ENERGIES, files.output[OUTPUT_EDR]),
    TEXT(XTC, files.output[OUTPUT_XTC]),
    TEXT(TRR, files.output[OUTPUT_TRR]),
    TEXT(STRUCTURE, files.output[OUTPUT_STRUCTURE]),
    TEXT(CHECKPOINT, files.output[OUTPUT_CHECKPOINT]),
    TEXT(DEVICE, simulation.device),
    TEXT(PROFILE_TRACE, timeline),
    TEXT(PREAMBLE, preamble),
    TEXT(TABLE, tables),
    TEXT(FOLDER, folders),
    TEXT(AWH, files.methods.awh),
    OPTION(STEPS, KIND_LONG, files.steps, STEPS_FROM_INPUT, INT64_MAX),
    OPTION(HOST_THREADS, KIND_INT, simulation.host_threads, 0, 4096),
    OPTION(APPEND, KIND_APPENDING, files.appending, 0, 1),
    OPTION(MAX_BACKUPS, KIND_INT, files.max_backups, 0, INT_MAX),
    SWITCH(NUMBER_CHECKPOINTS, number_checkpoints),
    SWITCH(WRITE_FINAL, write_final),
    SWITCH(TUNE_PME, tune_pme),
    OPTION(XVG_HEADERS, KIND_OPPOSITE, bare_series, 0, 1),
    OPTION(RESET_STEP, KIND_LONG, reset_step, -1, INT64_MAX),
    SWITCH(RESET_HALFWAY, reset_halfway),
    OPTION(PROGRESS_INTERVAL, KIND_INT, progress_interval, 1, INT_MAX),
    SWITCH(PROFILE, simulation.profile),
    SWITCH(AUDIT, simulation.audit),
    OPTION(PIN, KIND_INT, pin.mode, PIN_OFF, PIN_AUTO),
    OPTION(PIN_OFFSET, KIND_INT, pin.offset, 0, INT_MAX),
    OPTION(PIN_STRIDE, KIND_INT, pin.stride, 0, INT_MAX),
    OPTION(GPU, KIND_GPU, gpus, 0, INT_MAX),
    OPTION(EXCHANGE_INTERVAL, KIND_INT, exchange.interval, 0, INT_MAX),
    OPTION(EXCHANGE_PAIRS, KIND_INT, exchange.random_pairs, 0, INT_MAX),
    OPTION(EXCHANGE_SEED, KIND_LONG, exchange.seed, INT64_MIN, INT64_MAX),
    SWITCH(EXCHANGE_HAMILTONIAN, exchange.hamiltonian),
    OPTION(DOMAINS_X, KIND_INT, simulation.split.grid[0], 0, MAX_DOMAINS),
    OPTION(DOMAINS_Y, KIND_INT, simulation.split.grid[1], 0, MAX_DOMAINS),
    OPTION(DOMAINS_Z, KIND_INT, simulation.split.grid[2], 0, MAX_DOMAINS),
    OPTION(PME_RANKS, KIND_INT, simulation.split.mesh_ranks, -1, INT_MAX),
    OPTION(BALANCE, KIND_OPPOSITE, simulation.split.fixed_borders, 0, 1),
    OPTION(MAX_HOURS, KIND_REAL, max_hours, 0, 0),
    OPTION(CHECKPOINT_MINUTES, KIND_REAL, checkpoint_minutes, 0, 0),
    OPTION(LARGE_FORCE, KIND_REAL, least_shown_force, 0, 0),
};

static void say(void *self, const char *text) {
  const saltus_run *run = self;
  if (run->say) run->say(run->self, text);
}

static void show_progress(void *self, const Progress *now) {
  const saltus_run *run = self;
  const double potential = now->energies ? now->energies->term[INTERACTION_POTENTIAL_ENERGY] : NAN;
  run->progress(run->self, &(saltus_progress){now->step, now->first_step, now->last_step, now->seconds_per_step,
                                              now->ns_per_step, potential, now->done});
}

saltus_status saltus_run_create(saltus_run **run, saltus_error *error) {
  saltus_run *made = *run = calloc(1, sizeof *made);
  if (!made) return FAIL(error, SALTUS_ERROR_MEMORY, "Out of memory.");
  made->options = run_default_options();
  made->options.console = (Console){made, say, NULL, &made->stop_requests, &made->checkpoint_requests};
  made->options.simulation.stop_requests = &made->stop_requests;
  return SALTUS_OK;
}

void saltus_run_destroy(saltus_run *run) {
  if (!run) return;
  ranks_leave(run->world);
  arena_release(&run->texts);
  free(run);
}

saltus_status saltus_run_join(saltus_run *run, int *rank, int *rank_count, saltus_error *error) {
  const saltus_status status = run->joined ? SALTUS_OK : ranks_join(&run->world, error);
  run->joined = status == SALTUS_OK;
  if (rank) *rank = ranks_index(run->world);
  if (rank_count) *rank_count = ranks_count(run->world);
  return status;
}

/* An option whose kind is from `first` to `last`, or NULL. */
static const Option *find(saltus_run_option number, Kind first, Kind last, saltus_error *error) {
  for (const Option *option = OPTIONS; option < OPTIONS + COUNT_OF(OPTIONS); option++) {
    if (option->number == number && option->kind >= first && option->kind <= last) return option;
  }
  error_set(error, SALTUS_ERROR_ARGUMENT, "A run has no option %d that takes such a value.", (int)number);
  return NULL;
}

static void *member(saltus_run *run, const Option *option) {
  return (char *)&run->options + option->offset;
}

static saltus_status add_text(saltus_run *run, const char *const **list, int *count, const char *text,
                              saltus_error *error) {
  NEW(&run->texts, const char *, longer, *count + 1, error);
  for (int i = 0; i < *count; i++) longer[i] = (*list)[i];
  TRY(arena_copy_text(&run->texts, text, &longer[*count], error));
  *list = longer;
  ++*count;
  return SALTUS_OK;
}

static saltus_status add_gpu(saltus_run *run, int gpu, saltus_error *error) {
  RunOptions *options = &run->options;
  NEW(&run->texts, int, longer, options->gpu_count + 1, error);
  for (int i = 0; i < options->gpu_count; i++) longer[i] = options->gpus[i];
  longer[options->gpu_count++] = gpu;
  options->gpus = longer;
  return SALTUS_OK;
}

saltus_status saltus_run_set_text(saltus_run *run, saltus_run_option option, const char *value, saltus_error *error) {
  DEMAND(value, error, "The text of option %d is NULL.", (int)option);
  RunOptions *options = &run->options;
  for (int s = 0; modules_series(s); s++) {
    if (!modules_series(s)->option || modules_series(s)->option != option) continue;
    options->files.named_series |= 1 << s;
    return arena_copy_text(&run->texts, value, &options->files.output[OUTPUT_SERIES + s], error);
  }
  const Option *found = find(option, KIND_TEXT, KIND_TEXT, error);
  if (!found) return SALTUS_ERROR_ARGUMENT;
  if (option == SALTUS_RUN_TABLE) return add_text(run, &options->tables, &options->table_count, value, error);
  if (option == SALTUS_RUN_FOLDER) return add_text(run, &options->folders, &options->folder_count, value, error);
  return arena_copy_text(&run->texts, value, member(run, found), error);
}

saltus_status saltus_run_set_integer(saltus_run *run, saltus_run_option option, int64_t value, saltus_error *error) {
  const Option *found = find(option, KIND_SWITCH, KIND_APPENDING, error);
  if (!found) return SALTUS_ERROR_ARGUMENT;
  DEMAND(value >= found->least && value <= found->most, error, "Option %d takes %lld to %lld, not %lld.", (int)option,
         (long long)found->least, (long long)found->most, (long long)value);
  if (found->kind == KIND_SWITCH) *(bool *)member(run, found) = value;
  if (found->kind == KIND_OPPOSITE) *(bool *)member(run, found) = !value;
  if (found->kind == KIND_GPU) return add_gpu(run, (int)value, error);
  if (found->kind == KIND_INT) *(int *)member(run, found) = (int)value;
  if (found->kind == KIND_LONG) *(int64_t *)member(run, found) = value;
  if (found->kind == KIND_APPENDING) run->options.files.appending = value ? APPEND_ALWAYS : APPEND_NEVER;
  return SALTUS_OK;
}

saltus_status saltus_run_set_real(saltus_run *run, saltus_run_option option, double value, saltus_error *error) {
  const Option *found = find(option, KIND_REAL, KIND_REAL, error);
  if (!found) return SALTUS_ERROR_ARGUMENT;
  DEMAND(isfinite(value), error, "Option %d must be finite.", (int)option);
  *(double *)member(run, found) = value;
  if (option == SALTUS_RUN_LARGE_FORCE) run->options.shows_large_forces = value >= 0;
  return SALTUS_OK;
}

void saltus_run_set_console(saltus_run *run, void (*say)(void *self, const char *text),
                            void (*progress)(void *self, const saltus_progress *progress), void *self) {
  run->say = say;
  run->progress = progress;
  run->self = self;
  run->options.console.progress = progress ? show_progress : NULL;
}

saltus_status saltus_run_check(saltus_run *run, saltus_error *error) {
  const RunOptions *options = &run->options;
  SCRATCH_ARENA(arena);
  SCRATCH(Buffer, out, buffer_release);
  RunInput input;
  TRY(tpr_read(options->files.input, arena, &input, error));
  input.plumed_file = options->files.plumed;
  TRY(run_check(&input, options->files.rerun != NULL, error));
  log_input(out, options->files.input, &input);
  if (options->table_count > 0)
    TRY(bonded_tables_read(options->tables, options->table_count, arena, &input.topology, out, error));
  if (!options->files.rerun) warnings_describe(&input, out);
  warnings_describe_subset(&input, out);
  const int megabyte = 1000000;
  buffer_printf(out, "Saltus can run it, in about %lld MB of device memory.\n",
                (long long)divide_up((int64_t)simulation_estimate_bytes(&input), megabyte));
  saltus_error on_ranks;
  if (support_check_ranks(&input, false, &on_ranks) != SALTUS_OK) buffer_printf(out, "%s\n", on_ranks.message);
  TRY(buffer_terminate(out, error));
  say(run, (const char *)out->data);
  return SALTUS_OK;
}

saltus_status saltus_run_execute(saltus_run *run, saltus_outcome *outcome, saltus_error *error) {
  static const saltus_outcome outcomes[OUTCOME_COUNT] = {
      [OUTCOME_FINISHED] = SALTUS_OUTCOME_FINISHED,       [OUTCOME_UNCONVERGED] = SALTUS_OUTCOME_UNCONVERGED,
      [OUTCOME_OUT_OF_TIME] = SALTUS_OUTCOME_OUT_OF_TIME, [OUTCOME_SIGNALLED] = SALTUS_OUTCOME_STOPPED,
      [OUTCOME_BLOWN_UP] = SALTUS_OUTCOME_BLOWN_UP,       [OUTCOME_FAILED] = SALTUS_OUTCOME_FAILED};
  Outcome own = OUTCOME_FAILED;
  const saltus_status status =
      run->options.files.rerun && run->options.files.steps != STEPS_FROM_INPUT
          ? FAIL(error, SALTUS_ERROR_ARGUMENT, "-nsteps does not go with -rerun, which evaluates every frame.")
          : job_execute(&run->options, run->world, &own, error);
  if (outcome) *outcome = outcomes[own];
  atomic_store(&run->stop_requests, 0);
  atomic_store(&run->checkpoint_requests, 0);
  return status;
}

void saltus_run_request_stop(saltus_run *run) {
  atomic_fetch_add(&run->stop_requests, 1);
}

void saltus_run_request_checkpoint(saltus_run *run) {
  atomic_fetch_add(&run->checkpoint_requests, 1);
}

saltus_status saltus_log_summarise(const char *log, saltus_log_summary *summary, saltus_error *error) {
  saltus_log_summary own;
  RunStatus status;
  TRY(sized_read(summary, &own, sizeof own, error));
  TRY(run_status_read(log, &status, error));
  own.state = status.state;
  own.reason = status.reason;
  own.step = status.step;
  (void)snprintf(own.log, sizeof own.log, "%s", status.log.text);
  sized_write(&own, sizeof own, summary);
  return SALTUS_OK;
}
