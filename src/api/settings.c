/* The parameters of the input that a caller may change: temperature and lambda. */
#include <math.h>

#include "api/handle.h"
#include "engine/readings.h"

static bool has_thermostat(const Parameters *p) {
  return parameters_are_dynamical(p) &&
         (p->tcoupl != TCOUPL_NO || p->integrator == INTEGRATOR_SD || p->integrator == INTEGRATOR_BD);
}

static saltus_status check_temperature(double temperature, saltus_error *error) {
  if (temperature > 0 && isfinite(temperature)) return SALTUS_OK;
  return FAIL(error, SALTUS_ERROR_ARGUMENT, "A temperature must be positive, not %g K.", temperature);
}

static saltus_status check_thermostat(const Parameters *p, double temperature, saltus_error *error) {
  if (!has_thermostat(p)) return FAIL(error, SALTUS_ERROR_ARGUMENT, "The input has no thermostat.");
  TRY(check_temperature(temperature, error));
  for (int g = 0; g < p->temperature_group_count; g++) {
    if (p->temperature_groups[g].annealing == ANNEALING_NO) continue;
    return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "The input's annealing decides its temperature.");
  }
  return SALTUS_OK;
}

saltus_status handle_create_engine(saltus_simulation *simulation, double max_temperature, saltus_error *error) {
  if (max_temperature != 0) TRY(check_temperature(max_temperature, error));
  const Parameters *p = &simulation->run.input.parameters;
  simulation->options.simulation.max_temperature = simulation->max_temperature = max_temperature;
  for (const TemperatureGroup *group = p->temperature_groups;
       group < p->temperature_groups + p->temperature_group_count; group++) {
    if (group->tau_t >= 0) simulation->max_temperature = fmax(simulation->max_temperature, group->ref_t);
  }
  return run_renew_simulation(&simulation->run, error);
}

double saltus_simulation_temperature(const saltus_simulation *simulation) {
  const Parameters *p = &simulation->run.input.parameters;
  return has_thermostat(p) ? p->temperature_groups[0].ref_t : NAN;
}

static saltus_status set_temperature(saltus_simulation *simulation, double temperature, saltus_error *error) {
  Parameters *p = &simulation->run.input.parameters;
  TRY(check_thermostat(p, temperature, error));
  /* A run input has it in single precision. */
  if ((float)temperature > (float)simulation->max_temperature) {
    return FAIL(
        error, SALTUS_ERROR_ARGUMENT,
        "The pair lists were made for at most %g K, not %g K. Create the simulation with a higher max_temperature.",
        simulation->max_temperature, temperature);
  }
  TRY(handle_fetch(simulation, error));
  for (int g = 0; g < p->temperature_group_count; g++) p->temperature_groups[g].ref_t = temperature;
  p->ensemble_temperature = temperature;
  handle_changed(simulation);
  return simulation_retune(simulation->run.simulation, error);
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

static saltus_status check_lambda(const saltus_simulation *simulation, bool by_state, double value,
                                  saltus_error *error) {
  const Parameters *p = &simulation->run.input.parameters;
  if (p->free_energy == FREE_ENERGY_NO) return FAIL(error, SALTUS_ERROR_ARGUMENT, "The input has free-energy = no.");
  if (p->fep.delta_lambda != 0)
    return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "The input's delta-lambda decides its lambda.");
  if (by_state != (p->fep.init_lambda_state >= 0)) {
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "The input has %s, so set that.",
                by_state ? "init-lambda" : "init-lambda-state");
  }
  const int most = by_state ? p->fep.state_count - 1 : 1;
  if (!(value >= 0 && value <= most))
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "It must be from 0 to %d, not %g.", most, value);
  if (!simulation->attached) return SALTUS_OK;
  return FAIL(error, SALTUS_ERROR_ARGUMENT, "The attached outputs are of one lambda. Detach them first.");
}

static saltus_status set_lambda(saltus_simulation *simulation, bool by_state, double value, saltus_error *error) {
  Parameters *p = &simulation->run.input.parameters;
  TRY(check_lambda(simulation, by_state, value, error));
  TRY(handle_fetch(simulation, error));
  const Parameters before = *p;
  if (by_state) p->fep.init_lambda_state = (int)value;
  if (!by_state) p->fep.init_lambda = value;
  const saltus_status status = readings_reload(simulation_system(simulation->run.simulation), error);
  if (status == SALTUS_OK) {
    handle_changed(simulation);
  } else {
    *p = before;
  }
  return status;
}

saltus_status saltus_simulation_set_lambda_state(saltus_simulation *simulation, int state, saltus_error *error) {
  GUARDED(simulation, error, set_lambda(simulation, true, state, error));
}

saltus_status saltus_simulation_set_lambda(saltus_simulation *simulation, double lambda, saltus_error *error) {
  GUARDED(simulation, error, set_lambda(simulation, false, lambda, error));
}
