#include "engine/rollback.h"

static void set_list_level(Rollback *rollback, int level) {
  ListMonitor *monitor = &rollback->segment->simulation->monitor;
  if (level != monitor->level) graphs_forget(rollback->graphs);
  monitor_set_level(monitor, level);
}

static saltus_status load_state(Rollback *rollback, const State *state, saltus_error *error) {
  Simulation *simulation = rollback->segment->simulation;
  set_list_level(rollback, state->list_level);
  TRY(forces_set_positions(&simulation->forces, &state->box, (const float(*)[3])state->x, error));
  TRY(forces_load(&simulation->forces, state, error));
  TRY(dynamics_set_state(simulation->dynamics, state, error));
  TRY(saltus_clear(simulation->queue.stream, simulation->sums.force, error));
  return segment_rewind(rollback->segment, state->step, error);
}

/* Trying the lists moves the atoms into the box, so the state is loaded anew. Those with a halo make their own room. */
saltus_status rollback_load(Rollback *rollback, const State *state, saltus_error *error) {
  Simulation *simulation = rollback->segment->simulation;
  TRY(load_state(rollback, state, error));
  if (simulation->forces.non_local) return SALTUS_OK;
  TRY(dynamics_prepare_lists(simulation->dynamics, simulation->queue, error));
  const saltus_status status = forces_make_room(&simulation->forces, error);
  /* Graphs hold no part of the state, and making them again takes as long as hundreds of steps. */
  if (simulation->forces.lists_have_grown) graphs_forget(rollback->graphs);
  simulation->forces.lists_have_grown = false;
  TRY(status);
  return load_state(rollback, state, error);
}

/* Small simulations that are loaded together spend longer trying their lists than on a dozen steps. Theirs have room
 * to spare, and the first step finds out if that is not enough. */
saltus_status rollback_reload(Rollback *rollback, const State *state, saltus_error *error) {
  const Simulation *simulation = rollback->segment->simulation;
  const bool may_fit =
      simulation->device.merges && rollback->graphs->launches > 0 && !simulation->forces.lists_have_grown;
  return (may_fit ? load_state : rollback_load)(rollback, state, error);
}

saltus_status rollback_fetch(Rollback *rollback, const Snapshot *snapshot, int64_t step, saltus_error *error) {
  const Simulation *simulation = rollback->segment->simulation;
  TRY(snapshot_fetch(&simulation->source, simulation->queue, REPORT_X | REPORT_V, snapshot, &rollback->copy, error));
  TRY(saltus_stream_wait(simulation->queue.stream, error));
  snapshot_fill_state(&simulation->source, &rollback->copy, step, &rollback->state);
  return SALTUS_OK;
}

static saltus_status change_level(Rollback *rollback, int change, saltus_error *error) {
  SCRATCH_ARENA(scratch);
  Simulation *simulation = rollback->segment->simulation;
  State state = rollback->state;
  state.list_level = min_int(state.list_level + change, LIST_MAX_LEVEL);
  *(change > 0 ? &simulation->levels.tightened : &simulation->levels.loosened) += 1;
  simulation->levels.highest = max_int(simulation->levels.highest, state.list_level);
  TRY(snapshot_share_state(simulation->decomposition.ranks, false, scratch, &state, error));
  return load_state(rollback, &state, error);
}

saltus_status rollback_renew_lists(Rollback *rollback, const Status *status, saltus_error *error) {
  const Fault fault = fault_kind(status->first_fault);
  const Snapshot *snapshot = fault == FAULT_LIST_ROOM ? &rollback->segment->origin : &rollback->segment->cut;
  TRY(rollback_fetch(rollback, snapshot, status->segment_start + fault_offset(status->first_fault), error));
  if (fault == FAULT_LIST_ROOM) return rollback_load(rollback, &rollback->state, error);
  return change_level(rollback, fault == FAULT_LIST_ERROR ? 1 : -1, error);
}

/* Copies all that one step leaves for the next, away or back. The lists need no copy: a step builds or prunes them
 * before it uses them, from positions that will be the same again, and a check that fails will fail again. */
static saltus_status copy_carried(Rollback *rollback, bool back, saltus_error *error) {
  const Simulation *simulation = rollback->segment->simulation;
  saltus_buffer **saved = rollback->saved.buffers;
  const DynamicsBuffers dynamics = dynamics_buffers(simulation->dynamics);
  saltus_buffer *const carried[MAX_CARRIED] = {
      simulation->arrays.xq,       simulation->arrays.cell,         simulation->arrays.lambdas,
      simulation->sums.status,     rollback->segment->next_start,   dynamics.v,
      dynamics.coupling,           simulation->forces.module_state, simulation->monitor.built,
      simulation->monitor.checked, simulation->monitor.cells,       simulation->monitor.entries};
  for (int b = 0; b < MAX_CARRIED; b++) {
    if (!carried[b]) continue;
    const size_t bytes = saltus_buffer_size(carried[b]);
    if (!saved[b]) TRY(saltus_buffer_create(simulation->device.handle, bytes, &saved[b], error));
    TRY(saltus_copy(simulation->device.stream, back ? carried[b] : saved[b], 0, back ? saved[b] : carried[b], 0, bytes,
                    error));
  }
  return SALTUS_OK;
}

saltus_status rollback_save(Rollback *rollback, saltus_error *error) {
  rollback->saved.step = rollback->segment->step;
  rollback->saved.offset = rollback->segment->offset;
  rollback->saved.level = rollback->segment->simulation->monitor.level;
  return copy_carried(rollback, false, error);
}

saltus_status rollback_restore(Rollback *rollback, saltus_error *error) {
  rollback->segment->step = rollback->saved.step;
  rollback->segment->offset = rollback->saved.offset;
  set_list_level(rollback, rollback->saved.level);
  return copy_carried(rollback, true, error);
}
