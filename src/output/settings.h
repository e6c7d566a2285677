/* The parameters of an input that a caller of the library may change, and that checkpoints then carry. */
#pragma once

#include "formats/buffer.h"
#include "model/parameters.h"
#include "model/split_choice/split_choice.h"

/* Checkpoints store these numbers. */
typedef enum LambdaSetting { LAMBDA_OF_INPUT, LAMBDA_BY_STATE, LAMBDA_BY_VALUE } LambdaSetting;

/* {0} leaves all as the input has it. */
typedef struct Settings {
  double temperature;
  LambdaSetting lambda_setting;
  double lambda; /* or the state's number */
  bool was_cold; /* an earlier temperature may have frozen the system */
} Settings;

Settings settings_with_temperature(Settings settings, double temperature);
/* The Ewald sum that they need, where the input alone gets `of_input`. */
SplitChoice settings_splitting(Settings settings, SplitChoice of_input, const Parameters *parameters);

bool settings_have_thermostat(const Parameters *parameters);
saltus_status settings_check_temperature(double temperature, saltus_error *error);

/* Whether an input with these parameters can take them. */
saltus_status settings_check(Settings settings, const Parameters *parameters, saltus_error *error);
void settings_apply(Settings settings, Parameters *parameters);

/* A line for each that overrules the input. */
void settings_describe(Settings settings, const char *checkpoint, Buffer *remarks);
