/* The settings of a system from arrays: some of the .mdp options, with what grompp would make of them. */
#pragma once

#include "base/md5.h"
#include "model/state.h"

/* Fills in the parameters, but for the degrees of freedom, and what the topology has of the settings. The state's box
 * must be known. What was given is added to `identity`. */
saltus_status system_settings_read(const char *text, Arena *arena, RunInput *input, Md5 *identity, saltus_error *error);
