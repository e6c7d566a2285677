/* The calls that involve no other rank. The rest are in commands.c. */
#include "engine/simulation.h"

#include "engine/pipeline.h"
#include "engine/statics.h"

saltus_status simulation_preview(Simulation *simulation, const Observer *observer, saltus_error *error) {
  TRY(parts_need_one_rank(simulation, "preview a step", error));
  return pipeline_preview(simulation, observer, error);
}

saltus_status simulation_read_previewed(Simulation *simulation, const State **state, saltus_error *error) {
  return pipeline_read_snapshot(simulation, state, error);
}

saltus_status simulation_evaluate_step(Simulation *simulation, int64_t step, Report *report, saltus_error *error) {
  TRY(parts_need_one_rank(simulation, "evaluate a step", error));
  return statics_evaluate_step(simulation, step, report, error);
}

saltus_status simulation_evaluate_pose(Simulation *simulation, const State *pose, const Observer *observer,
                                       Report *report, saltus_error *error) {
  TRY(parts_need_one_rank(simulation, "evaluate a pose", error));
  return statics_evaluate_pose(simulation, pose, observer, report, error);
}

saltus_status simulation_constrain(Simulation *simulation, const State *state, const State **result,
                                   saltus_error *error) {
  TRY(parts_need_one_rank(simulation, "constrain a state", error));
  TRY(pipeline_constrain(simulation, state, error));
  return pipeline_read_state(simulation, result, error);
}

saltus_status simulation_forget_graphs(Simulation *simulation, saltus_error *error) {
  TRY(saltus_stream_wait(simulation->queue.stream, error));
  pipeline_forget_graphs(simulation);
  return SALTUS_OK;
}

saltus_status simulation_refresh(Simulation *simulation, Change change, saltus_error *error) {
  const FlatAtoms *atoms = &simulation->system.atoms;
  TRY(parts_need_one_rank(simulation, "change its parameters", error));
  TRY(simulation_forget_graphs(simulation, error));
  if (change == CHANGE_CHARGES)
    memcpy(atoms->charge, simulation->system.input->topology.charges, atoms->count * sizeof *atoms->charge);
  return forces_refresh(&simulation->forces, change, error);
}

saltus_status simulation_add_term(Simulation *simulation, const ForceTerm *term, saltus_error *error) {
  TRY(parts_need_one_rank(simulation, "add forces", error));
  TRY(simulation_forget_graphs(simulation, error));
  return forces_add_term(&simulation->forces, term, error);
}

saltus_status simulation_retune(Simulation *simulation, saltus_error *error) {
  TRY(parts_need_one_rank(simulation, "change its temperature", error));
  return dynamics_retune(simulation->dynamics, error);
}

const System *simulation_system(const Simulation *simulation) {
  return &simulation->system;
}

Device *simulation_device(Simulation *simulation) {
  return &simulation->device;
}

StepContext simulation_context(const Simulation *simulation) {
  return parts_context(simulation, simulation->queue, (Step){0});
}

int simulation_list_interval(const Simulation *simulation) {
  return simulation->forces.plan.interval;
}
