/* Running dynamics: a few batches are pending on the device while the host reports on the oldest. */
#pragma once

#include "engine/parts.h"

/* One rank's part in the function of engine/simulation.h with that verb. */
saltus_status pipeline_load(Simulation *simulation, const State *state, bool fresh, saltus_error *error);
saltus_status pipeline_constrain(Simulation *simulation, const State *state, saltus_error *error);
saltus_status pipeline_amend(Simulation *simulation, const State *state, saltus_error *error);
saltus_status pipeline_advance(Simulation *simulation, const Observer *observer, saltus_error *error);
saltus_status pipeline_preview(Simulation *simulation, const Observer *observer, saltus_error *error);
saltus_status pipeline_read_state(Simulation *simulation, const State **state, saltus_error *error);
saltus_status pipeline_read_snapshot(Simulation *simulation, const State **state, saltus_error *error);
saltus_status pipeline_read_origin(Simulation *simulation, const State **state, saltus_error *error);

/* With the device idle, when a step's work has changed. */
void pipeline_forget_graphs(Simulation *simulation);
