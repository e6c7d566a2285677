/* The parameters of the input that a caller may change: temperature and lambda. */

#include "api/handle.h"
#include "base/demand.h"
#include "engine/readings.h"

saltus_status handle_keep_input(saltus_simulation *simulation, saltus_error *error) {
  const Parameters *p = &simulation->run.input.parameters;
  Parameters *given = &simulation->given;
  *given = *p;
  ALLOCATE(&simulation->run.arena, given->temperature_groups, p->temperature_group_count, error);
  for (int g = 0; g < p->temperature_group_count; g++) given->temperature_groups[g] = p->temperature_groups[g];
  simulation->engines[0] = simulation->run.simulation;
  simulation->first_coulomb = simulation->run.coulomb;
  if (!simulation->first_coulomb.splitting.is_polynomial || !settings_have_thermostat(p)) return SALTUS_OK;
  return state_clone(&simulation->run.input.state, &simulation->run.arena, &simulation->first_state, error);
}

static void put_in_force(saltus_simulation *simulation, Settings settings) {
  const Parameters *given = &simulation->given;
  Parameters *p = &simulation->run.input.parameters;
  for (int g = 0; g < p->temperature_group_count; g++) p->temperature_groups[g] = given->temperature_groups[g];
  p->ensemble_temperature = given->ensemble_temperature;
  p->fep = given->fep;
  settings_apply(settings, p);
  simulation->run.settings = settings;
}

/* From the input's state and settings, so that its bits do not depend on when it is made. */
static saltus_status make_second_engine(saltus_simulation *simulation, SplitChoice coulomb, saltus_error *error) {
  Run *run = &simulation->run;
  const State state = run->input.state;
  const Settings settings = run->settings;
  SimulationOptions options = simulation->options.simulation;
  options.lender = simulation_device(simulation->engines[0]);
  options.coulomb = coulomb;
  run->input.state = simulation->first_state;
  put_in_force(simulation, (Settings){0});
  const saltus_status status = simulation_create(&run->input, &options, &simulation->engines[1], error);
  run->input.state = state;
  put_in_force(simulation, settings);
  return status;
}

/* Has the engine follow the settings that are in force. One that was idle must catch up with all that was set. */
static saltus_status follow(saltus_simulation *simulation, Simulation *engine, Settings before, saltus_error *error) {
  const Settings now = simulation->run.settings;
  const bool was_idle = engine != simulation->run.simulation;
  TRY(simulation_forget_graphs(engine, error));
  for (int change = 0; was_idle && simulation->changes >> change; change++) {
    if (simulation->changes >> change & 1) TRY(simulation_refresh(engine, (Change)change, error));
  }
  if (was_idle || now.lambda_setting != before.lambda_setting || now.lambda != before.lambda)
    TRY(readings_reload(simulation_system(engine), simulation_context(engine), error));
  if (was_idle || now.temperature != before.temperature) TRY(simulation_retune(engine, error));
  return external_move(&simulation->external, engine, error);
}

saltus_status handle_use_settings(saltus_simulation *simulation, Settings settings, saltus_error *error) {
  Run *run = &simulation->run;
  const Settings before = run->settings;
  const SplitChoice coulomb = settings_splitting(settings, simulation->first_coulomb, &simulation->given);
  const bool needs_second = coulomb.splitting.is_polynomial != simulation->first_coulomb.splitting.is_polynomial;
  if (needs_second && !simulation->engines[1]) TRY(make_second_engine(simulation, coulomb, error));
  put_in_force(simulation, settings);
  const saltus_status status = follow(simulation, simulation->engines[needs_second], before, error);
  if (status != SALTUS_OK) put_in_force(simulation, before);
  TRY(status);
  run->simulation = simulation->engines[needs_second];
  run->coulomb = coulomb;
  return SALTUS_OK;
}

static saltus_status change(saltus_simulation *simulation, Settings settings, saltus_error *error) {
  TRY(settings_check(settings, &simulation->given, error));
  TRY(handle_fetch_for_change(simulation, error));
  const Simulation *engine = simulation->run.simulation;
  TRY(handle_use_settings(simulation, settings, error));
  handle_changed(simulation);
  if (!simulation->attached || simulation->run.simulation == engine) return SALTUS_OK;
  const Record note = {.report.step = simulation->run.step,
                       .remark = "Ewald splitting: the input's from here on, since the system may freeze\n"};
  const saltus_status status = output_thread_submit(simulation->run.output_thread, &note, error);
  return status == SALTUS_OK ? status : handle_close_files(simulation, status, error);
}

double saltus_simulation_temperature(const saltus_simulation *simulation) {
  const Parameters *p = &simulation->run.input.parameters;
  return settings_have_thermostat(p) ? p->temperature_groups[0].ref_t : NAN;
}

static saltus_status set_temperature(saltus_simulation *simulation, double temperature, saltus_error *error) {
  TRY(settings_check_temperature(temperature, error));
  return change(simulation, settings_with_temperature(simulation->run.settings, temperature), error);
}

saltus_status saltus_simulation_set_temperature(saltus_simulation *simulation, double temperature,
                                                saltus_error *error) {
  GUARDED(simulation, error, set_temperature(simulation, temperature, error));
}

int saltus_simulation_lambda_state(const saltus_simulation *simulation) {
  const Parameters *p = &simulation->run.input.parameters;
  return p->free_energy == FREE_ENERGY_NO ? -1 : p->fep.init_lambda_state;
}

double saltus_simulation_lambda(const saltus_simulation *simulation) {
  const Parameters *p = &simulation->run.input.parameters;
  return p->free_energy == FREE_ENERGY_NO || p->fep.init_lambda_state >= 0 ? -1 : p->fep.init_lambda;
}

static saltus_status set_lambda(saltus_simulation *simulation, LambdaSetting setting, double value,
                                saltus_error *error) {
  DEMAND(!simulation->attached || simulation->given.free_energy == FREE_ENERGY_NO, error,
         "The attached outputs are of one lambda. Detach them first.");
  Settings settings = simulation->run.settings;
  settings.lambda_setting = setting;
  settings.lambda = value;
  return change(simulation, settings, error);
}

saltus_status saltus_simulation_set_lambda_state(saltus_simulation *simulation, int state, saltus_error *error) {
  GUARDED(simulation, error, set_lambda(simulation, LAMBDA_BY_STATE, state, error));
}

saltus_status saltus_simulation_set_lambda(saltus_simulation *simulation, double lambda, saltus_error *error) {
  GUARDED(simulation, error, set_lambda(simulation, LAMBDA_BY_VALUE, lambda, error));
}
