/* A simulation's life. */
#include <stdlib.h>

#include "api/handle.h"
#include "api/sized.h"
#include "api/system_input.h"
#include "api/system_settings.h"
#include "base/demand.h"
#include "run/warnings.h"

enum { MAX_HOST_THREADS = 4096 };

const char *saltus_version(void) {
  return SALTUS_VERSION;
}

/* Without a file's name, it is the system's. */
static saltus_status take_input(saltus_simulation *simulation, const char *file, const saltus_system *system,
                                saltus_error *error) {
  Run *run = &simulation->run;
  TRY(arena_copy_text(&run->arena, file ? file : "the system from arrays", &simulation->options.files.input, error));
  if (file) return run_read_input(run, error);
  saltus_system known;
  TRY(sized_read(system, &known, sizeof known, error));
  TRY(system_input_create(&known, &run->arena, &run->input, error));
  return run_accept_input(run, error);
}

static saltus_status set_up(saltus_simulation *simulation, const char *input, const saltus_system *system,
                            const saltus_simulation_options *options, saltus_error *error) {
  Run *run = &simulation->run;
  simulation->options = run_default_options();
  simulation->options.files.steps = STEPS_ENDLESS;
  simulation->options.simulation.host_threads = (int)options->host_threads;
  simulation->options.simulation.device = options->device;
  simulation->options.tune_pme = options->no_tune_pme == 0;
  simulation->options.simulation.tuning.shares_device = options->shares_device != 0;
  simulation->options.tables = options->tables;
  while (options->tables && options->tables[simulation->options.table_count]) simulation->options.table_count++;
  run->options = &simulation->options;
  TRY(take_input(simulation, input, system, error));
  if (options->seed != 0) run->input.parameters.ld_seed = options->seed;
  TRY(start_find(&simulation->options.files, &run->input, &simulation->start_arena, &run->start, &run->remarks, error));
  if (run->mode == MODE_DYNAMICS) warnings_describe(&run->input, &run->remarks);
  if (options->seed != 0 && !parameters_use_seed(&run->input.parameters)) {
    buffer_printf(&run->remarks,
                  "WARNING: the seed has no effect, so copies of one state stay alike. That needs sd, bd, v-rescale, "
                  "Andersen or C-rescale.\n");
  }
  TRY(buffer_terminate(&run->remarks, error));
  ALLOCATE(&run->arena, simulation->values, run->table.count, error);
  ALLOCATE(&run->arena, simulation->watched_values, run->table.count, error);
  ALLOCATE(&run->arena, simulation->forces, run->input.topology.atom_count, error);
  run->step = run->input.state.step = run->start.step;
  simulation->on_host = simulation->fresh = true;
  if (options->max_temperature != 0) TRY(settings_check_temperature(options->max_temperature, error));
  simulation->options.simulation.max_temperature = options->max_temperature;
  TRY(run_renew_simulation(run, error));
  simulation->options.simulation.device = saltus_device_get_info(saltus_simulation_device(simulation))->label;
  return handle_keep_input(simulation, error);
}

static saltus_status create(const char *input, const saltus_system *system, const saltus_simulation_options *options,
                            saltus_simulation **simulation, saltus_error *error) {
  if (simulation) *simulation = NULL;
  DEMAND((input || system) && simulation, error, "The input or the handle is NULL.");
  saltus_simulation_options known = {0};
  if (options) TRY(sized_read(options, &known, sizeof known, error));
  DEMAND(known.host_threads >= 0 && known.host_threads <= MAX_HOST_THREADS, error,
         "There can be from 0 to %d host threads.", MAX_HOST_THREADS);
  saltus_simulation *made = calloc(1, sizeof *made);
  if (!made) return FAIL(error, SALTUS_ERROR_MEMORY, "Out of memory.");
  const saltus_status status = set_up(made, input, system, &known, error);
  if (status != SALTUS_OK) saltus_simulation_destroy(made);
  *simulation = status == SALTUS_OK ? made : NULL;
  return status;
}

saltus_status saltus_simulation_create(const char *input, const saltus_simulation_options *options,
                                       saltus_simulation **simulation, saltus_error *error) {
  return create(input, NULL, options, simulation, error);
}

saltus_status saltus_simulation_create_from(const saltus_system *system, const saltus_simulation_options *options,
                                            saltus_simulation **simulation, saltus_error *error) {
  return create(NULL, system, options, simulation, error);
}

void saltus_simulation_destroy(saltus_simulation *simulation) {
  if (!simulation || handle_has_parents_files(simulation)) return;
  saltus_error error = {SALTUS_ERROR_ARGUMENT, "The simulation was destroyed before its outputs were detached."};
  (void)handle_close_files(simulation, error.status, &error);
  if (simulation->engines[1]) simulation->run.simulation = simulation->engines[0];
  simulation_destroy(simulation->engines[1]);
  run_release(&simulation->run);
  arena_release(&simulation->state_arena);
  arena_release(&simulation->start_arena);
  arena_release(&simulation->output_arena);
  free(simulation);
}

int saltus_simulation_atom_count(const saltus_simulation *simulation) {
  return simulation->run.input.topology.atom_count;
}

int64_t saltus_simulation_step_number(const saltus_simulation *simulation) {
  return simulation->run.step;
}

double saltus_simulation_time(const saltus_simulation *simulation) {
  return parameters_time_of(&simulation->run.input.parameters, simulation->run.step);
}

saltus_device *saltus_simulation_device(saltus_simulation *simulation) {
  return simulation_device(simulation->run.simulation)->handle;
}

const char *saltus_simulation_notes(const saltus_simulation *simulation) {
  return (const char *)simulation->run.remarks.data;
}
