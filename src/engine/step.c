#include "engine/step.h"

static saltus_status evaluate(Simulation *simulation, Step step, saltus_error *error) {
  const Decomposition *decomposition = &simulation->decomposition;
  Forces *forces = &simulation->forces;
  const Queue queue = simulation->queue;
  Queue halo;

  /* Lists. Their repartition brings the halo's positions too. */
  if (step.offset == 0) TRY(forces_update_lists(forces, queue, error));
  /* Import, beside the forces that need no halo. */
  TRY(forces_start(forces, queue, step, &halo, error));
  if (step.offset > 0) TRY(decomposition_import_positions(decomposition, halo, error));
  /* Forces. */
  TRY(forces_compute(forces, step, error));
  /* Return. */
  TRY(decomposition_return_forces(decomposition, queue, error));
  return forces_finish(forces, step, error);
}

saltus_status step_forces(Simulation *simulation, Step step, saltus_error *error) {
  for (bool again = true; again;) {
    TRY(evaluate(simulation, step, error));
    TRY(forces_relax(&simulation->forces, simulation->queue, step, &again, error));
  }
  return SALTUS_OK;
}

saltus_status step_dynamics(Segment *segment, Step step, Stages stages, int shown, saltus_error *error) {
  Simulation *simulation = segment->simulation;
  const SnapshotSource *source = &simulation->source;
  const Queue queue = simulation->queue;

  if (stages.bits & STAGE_BEGIN) {
    if (step.offset == 0) TRY(segment_begin(segment, error));
    if (shown & REPORT_STATE) TRY(snapshot_take(source, queue, REPORT_X | REPORT_V, &simulation->before_kick, error));
  }
  if (stages.bits & STAGE_SEND_EARLY) TRY(host_term_gather(simulation->host, queue, stages.room, error));
  /* Forces, beside the check that the lists still hold. */
  if (stages.bits & STAGE_FORCES) {
    TRY(segment_start_check(segment, step, error));
    TRY(step_forces(simulation, step, error));
    TRY(segment_finish_check(segment, step, error));
  }
  if (stages.bits & STAGE_SEND_LATE) TRY(host_term_gather(simulation->host, queue, stages.room, error));
  if (stages.bits & STAGE_ADD) TRY(host_term_add(simulation->host, queue, step, stages.room, error));
  if (!(stages.bits & STAGE_MOVE)) return SALTUS_OK;
  /* Complete the forces and velocities of this step. */
  TRY(dynamics_after_forces(simulation->dynamics, queue, step, (Shown){shown & REPORT_V, shown & REPORT_F}, error));
  if (shown) TRY(snapshot_take(source, queue, shown, &simulation->snapshot, error));
  /* Let a method choose the lambda state of the next steps. */
  if (step.flags & STEP_MOVE_LAMBDA) TRY(forces_move_lambda(&simulation->forces, queue, step, error));
  /* Integrate and constrain, in one kernel; then couple. */
  TRY(dynamics_advance(simulation->dynamics, queue, step, error));
  /* Record. */
  return step.flags & STEP_READINGS ? segment_record(segment, step, error) : SALTUS_OK;
}
