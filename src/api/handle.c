#include "api/handle.h"

#include "base/demand.h"
#include "run/cut_forces.h"

bool handle_has_parents_files(const saltus_simulation *simulation) {
  return simulation->attached && simulation->thread_generation != fork_generation();
}

saltus_status handle_enter(saltus_simulation *simulation, saltus_error *error) {
  DEMAND(simulation, error, "The simulation is NULL.");
  DEMAND(!handle_has_parents_files(simulation), error,
         "This process is a fork, and the simulation writes its parent's files. Detach them before the fork, or "
         "make a new simulation.");
  DEMAND(!atomic_exchange(&simulation->busy, true), error,
         "The simulation is in another call: a callback must not use it, nor may two threads at once.");
  if (simulation->breakdown.status == SALTUS_OK) return SALTUS_OK;
  *error = simulation->breakdown;
  error_prefix(error, "The simulation cannot go on after this failure: ");
  atomic_store(&simulation->busy, false);
  return error->status;
}

saltus_status handle_need_dynamics(const saltus_simulation *simulation, const char *action, saltus_error *error) {
  if (simulation->run.mode == MODE_DYNAMICS) return SALTUS_OK;
  return FAIL(error, SALTUS_ERROR_ARGUMENT, "Cannot %s: the input has integrator = %s.", action,
              integrator_names[simulation->run.input.parameters.integrator]);
}

void handle_forget_files(saltus_simulation *simulation) {
  Run *run = &simulation->run;
  outputs_close(&run->outputs);
  recorder_release(&run->recorder);
  arena_release(&simulation->output_arena);
  run->outputs = (Outputs){0};
  run->recorder = (Recorder){0};
  simulation->attached = false;
}

saltus_status handle_close_files(saltus_simulation *simulation, saltus_status status, saltus_error *error) {
  if (!simulation->attached) return status;
  simulation->run.outcome = OUTCOME_FINISHED;
  simulation->run.timed_to = run_mark(simulation->run.step);
  status = run_close_outputs(&simulation->run, status, error);
  handle_forget_files(simulation);
  return status;
}

saltus_status handle_adopt(saltus_simulation *simulation, const State *state, saltus_error *error) {
  Arena arena = {0};
  State copy;
  const saltus_status status = state_clone(state, &arena, &copy, error);
  arena_release(status == SALTUS_OK ? &simulation->state_arena : &arena);
  TRY(status);
  simulation->state_arena = arena;
  simulation->run.input.state = copy;
  simulation->run.step = copy.step;
  simulation->on_host = true;
  return SALTUS_OK;
}

saltus_status handle_fetch(saltus_simulation *simulation, saltus_error *error) {
  if (simulation->on_host) return SALTUS_OK;
  const State *state = NULL;
  TRY(simulation_read_state(simulation->run.simulation, &state, error));
  return handle_adopt(simulation, state, error);
}

void handle_changed(saltus_simulation *simulation) {
  cut_forces_forget(&simulation->run);
  simulation->on_device = simulation->evaluated = simulation->at_checkpoint = false;
}

saltus_status handle_break_down(saltus_simulation *simulation, saltus_error *error) {
  simulation->breakdown = *error;
  return handle_close_files(simulation, error->status, error);
}

saltus_status handle_judge(saltus_simulation *simulation, saltus_status status, saltus_error *error) {
  if (status == SALTUS_OK || status == SALTUS_ERROR_UNSTABLE) return status;
  return handle_break_down(simulation, error);
}

saltus_status handle_need_bonds(saltus_simulation *simulation, saltus_error *error) {
  if (simulation->bonds.trees) return SALTUS_OK;
  BondGraph bonds;
  TRY(whole_create(&simulation->run.input.topology, &simulation->run.arena, &bonds, error));
  simulation->bonds = bonds;
  return SALTUS_OK;
}
