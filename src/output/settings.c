#include "output/settings.h"

#include "model/method_table.h"

#include <math.h>

static bool may_freeze(Settings settings) {
  return settings.was_cold || (settings.temperature != 0 && split_may_freeze(settings.temperature));
}

Settings settings_with_temperature(Settings settings, double temperature) {
  settings.was_cold = may_freeze(settings);
  settings.temperature = temperature;
  return settings;
}

SplitChoice settings_splitting(Settings settings, SplitChoice of_input, const Parameters *p) {
  return may_freeze(settings) && of_input.splitting.is_polynomial ? split_for_crystal(p) : of_input;
}

bool settings_have_thermostat(const Parameters *p) {
  return parameters_are_dynamical(p) && parameters_have_bath(p);
}

saltus_status settings_check_temperature(double temperature, saltus_error *error) {
  if (temperature > 0 && isfinite(temperature)) return SALTUS_OK;
  return FAIL(error, SALTUS_ERROR_ARGUMENT, "A temperature must be positive, not %g K.", temperature);
}

static saltus_status check_thermostat(const Parameters *p, double temperature, saltus_error *error) {
  if (!settings_have_thermostat(p)) return FAIL(error, SALTUS_ERROR_ARGUMENT, "The input has no thermostat.");
  if (p->fep.move_interval > 0)
    return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "The input's moves among lambda states fix its temperature.");
  if (p->method_inputs[AWH_INPUT])
    return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "The input's AWH grid and bias are for its own temperature.");
  TRY(settings_check_temperature(temperature, error));
  for (int g = 0; g < p->temperature_group_count; g++) {
    if (p->temperature_groups[g].annealing == ANNEALING_NO) continue;
    return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "The input's annealing decides its temperature.");
  }
  return SALTUS_OK;
}

static saltus_status check_lambda(const Parameters *p, LambdaSetting setting, double value, saltus_error *error) {
  const bool by_state = p->fep.init_lambda_state >= 0;
  if (p->free_energy == FREE_ENERGY_NO) return FAIL(error, SALTUS_ERROR_ARGUMENT, "The input has free-energy = no.");
  if (p->fep.move_interval > 0) return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "The input's moves decide its lambda.");
  if (p->fep.delta_lambda != 0)
    return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "The input's delta-lambda decides its lambda.");
  if (setting != (by_state ? LAMBDA_BY_STATE : LAMBDA_BY_VALUE)) {
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "The input has %s, so set that.",
                by_state ? "init-lambda-state" : "init-lambda");
  }
  const int most = by_state ? p->fep.state_count - 1 : 1;
  if (value >= 0 && value <= most) return SALTUS_OK;
  return FAIL(error, SALTUS_ERROR_ARGUMENT, "It must be from 0 to %d, not %g.", most, value);
}

saltus_status settings_check(Settings settings, const Parameters *p, saltus_error *error) {
  if (settings.temperature != 0) TRY(check_thermostat(p, settings.temperature, error));
  if (settings.lambda_setting == LAMBDA_OF_INPUT) return SALTUS_OK;
  return check_lambda(p, settings.lambda_setting, settings.lambda, error);
}

void settings_apply(Settings settings, Parameters *p) {
  if (settings.lambda_setting == LAMBDA_BY_STATE) p->fep.init_lambda_state = (int)settings.lambda;
  if (settings.lambda_setting == LAMBDA_BY_VALUE) p->fep.init_lambda = settings.lambda;
  if (settings.temperature == 0) return;
  for (int g = 0; g < p->temperature_group_count; g++) p->temperature_groups[g].ref_t = settings.temperature;
  p->ensemble_temperature = settings.temperature;
}

void settings_describe(Settings settings, const char *checkpoint, Buffer *remarks) {
  static const char *const format = "Note: the run goes on with %s = %g, which was set when %s was saved.\n";
  if (settings.temperature != 0) buffer_printf(remarks, format, "ref-t", settings.temperature, checkpoint);
  if (settings.lambda_setting == LAMBDA_OF_INPUT) return;
  buffer_printf(remarks, format, settings.lambda_setting == LAMBDA_BY_STATE ? "init-lambda-state" : "init-lambda",
                settings.lambda, checkpoint);
}
