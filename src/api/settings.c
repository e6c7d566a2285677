/* The parameters of the input that a caller may change: temperature and lambda. */

#include "api/handle.h"
#include "base/demand.h"
#include "engine/readings.h"

saltus_status handle_keep_parameters(saltus_simulation *simulation, saltus_error *error) {
  const Parameters *p = &simulation->run.input.parameters;
  Parameters *given = &simulation->given;
  *given = *p;
  ALLOCATE(&simulation->run.arena, given->temperature_groups, p->temperature_group_count, error);
  for (int g = 0; g < p->temperature_group_count; g++) given->temperature_groups[g] = p->temperature_groups[g];
  return SALTUS_OK;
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

saltus_status handle_use_settings(saltus_simulation *simulation, Settings settings, saltus_error *error) {
  Simulation *engine = simulation->run.simulation;
  const Settings before = simulation->run.settings;
  TRY(simulation_forget_graphs(engine, error));
  put_in_force(simulation, settings);
  saltus_status status = SALTUS_OK;
  if (settings.lambda_setting != before.lambda_setting || settings.lambda != before.lambda)
    status = readings_reload(simulation_system(engine), simulation_context(engine), error);
  if (status == SALTUS_OK && settings.temperature != before.temperature) status = simulation_retune(engine, error);
  if (status != SALTUS_OK) put_in_force(simulation, before);
  return status;
}

static saltus_status change(saltus_simulation *simulation, Settings settings, saltus_error *error) {
  TRY(settings_check(settings, &simulation->given, error));
  TRY(handle_fetch_for_change(simulation, error));
  TRY(handle_use_settings(simulation, settings, error));
  handle_changed(simulation);
  return SALTUS_OK;
}

double saltus_simulation_temperature(const saltus_simulation *simulation) {
  const Parameters *p = &simulation->run.input.parameters;
  return settings_have_thermostat(p) ? p->temperature_groups[0].ref_t : NAN;
}

static saltus_status set_temperature(saltus_simulation *simulation, double temperature, saltus_error *error) {
  TRY(settings_check_temperature(temperature, error));
  Settings settings = simulation->run.settings;
  settings.temperature = temperature;
  return change(simulation, settings, error);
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
  return change(simulation, (Settings){simulation->run.settings.temperature, setting, value}, error);
}

saltus_status saltus_simulation_set_lambda_state(saltus_simulation *simulation, int state, saltus_error *error) {
  GUARDED(simulation, error, set_lambda(simulation, LAMBDA_BY_STATE, state, error));
}

saltus_status saltus_simulation_set_lambda(saltus_simulation *simulation, double lambda, saltus_error *error) {
  GUARDED(simulation, error, set_lambda(simulation, LAMBDA_BY_VALUE, lambda, error));
}
