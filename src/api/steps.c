/* Stepping, and keeping the host's and the device's state in agreement. Each is copied only when it is needed. */
#include "api/handle.h"
#include "base/demand.h"
#include "run/cut_forces.h"

/* One call's steps. */
typedef struct Advance {
  saltus_simulation *simulation;
  int64_t end;
  bool trial;
  int extra_contents;
  Look *look;
  void *looker;
  bool has_cut_force;   /* in a trial; on a frozen atom, that is no blow-up */
  bool refused;         /* by the callback for external forces */
  saltus_error failure; /* of a report: the steps under way are still done, so the state stays known */
} Advance;

static saltus_status load(saltus_simulation *simulation, saltus_error *error) {
  if (simulation->on_device) return SALTUS_OK;
  TRY(simulation_load(simulation->run.simulation, &simulation->run.input.state, simulation->fresh, error));
  simulation->on_device = true;
  return SALTUS_OK;
}

/* Energies and forces are asked for as by mdrun, with files or without, since that decides the bits. */
static int wants(void *self, int64_t step) {
  Advance *advance = self;
  const saltus_simulation *simulation = advance->simulation;
  const int scheduled = record_needs(record_schedule(&simulation->run.input, 0, step, false), MODE_DYNAMICS);
  if (advance->failure.status != SALTUS_OK) advance->end = step + 1;
  return (simulation->attached ? scheduled : scheduled & (REPORT_ENERGIES | REPORT_F)) | advance->extra_contents |
         (step + 1 == advance->end ? REPORT_LAST : 0);
}

static saltus_status record(void *self, const Report *report, saltus_error *error) {
  saltus_simulation *simulation = self;
  Run *run = &simulation->run;
  Record record = {.actions = record_schedule(&run->input, 0, report->step, false),
                   .time = parameters_time_of(&run->input.parameters, report->step),
                   .report = *report};
  if (simulation->attached) TRY(cut_forces_mend(run, &record, error));
  if (simulation->attached && (record.actions || record.remark))
    TRY(output_thread_submit(run->output_thread, &record, error));
  if (!simulation->watch || !(record.actions & RECORD_EDR)) return SALTUS_OK;
  TRY(energy_table_fill(&run->table, report->energies, report->readings, report->step, simulation->watched_values,
                        error));
  simulation->watch(simulation->watcher, report->step, record.time, simulation->watched_values);
  return SALTUS_OK;
}

static saltus_status report(void *self, const Report *report, saltus_error *error) {
  (void)error;
  Advance *advance = self;
  advance->has_cut_force |= advance->trial && cut_forces_are_in(&advance->simulation->run, report);
  if (advance->look && advance->failure.status == SALTUS_OK)
    advance->failure.status = advance->look(advance->looker, report, &advance->failure);
  return SALTUS_OK;
}

static saltus_status before(void *self, int64_t step, saltus_error *error) {
  Advance *advance = self;
  saltus_simulation *simulation = advance->simulation;
  const saltus_force_step when = {step, parameters_time_of(&simulation->run.input.parameters, step),
                                  simulation->external.count, advance->trial};
  const saltus_status status = external_call(&simulation->external, &when, error);
  if (status != SALTUS_OK) advance->end = step;
  advance->refused = status != SALTUS_OK;
  return status;
}

static Observer observer_of(Advance *advance) {
  return (Observer){advance, wants, report, external_is_on(&advance->simulation->external) ? before : NULL};
}

static saltus_status roll_back(saltus_simulation *simulation, int64_t faulty_step, saltus_error *error) {
  simulation->run.step = faulty_step;
  (void)handle_close_files(simulation, error->status, error);
  const State *origin = NULL;
  if (simulation_read_origin(simulation->run.simulation, &origin, NULL) != SALTUS_OK ||
      handle_adopt(simulation, origin, NULL) != SALTUS_OK) {
    return handle_break_down(simulation, error);
  }
  handle_changed(simulation);
  return error->status;
}

saltus_status handle_advance(saltus_simulation *simulation, int64_t end, bool replay, saltus_error *error) {
  Simulation *engine = simulation->run.simulation;
  if (end == simulation->run.step) return SALTUS_OK;
  TRY(load(simulation, error));
  Advance advance = {simulation, end, replay, .look = replay ? NULL : record, .looker = simulation};
  const Observer observer = observer_of(&advance);
  const saltus_status status = simulation_advance(engine, &observer, error);
  if (advance.end > simulation->run.step) {
    simulation->on_host = simulation->fresh = simulation->evaluated = simulation->at_checkpoint = false;
  }
  simulation->run.step = advance.end;
  if (status == SALTUS_OK) {
    return error_pass_on(&advance.failure, error) == SALTUS_OK ? SALTUS_OK
                                                               : handle_close_files(simulation, error->status, error);
  }
  const int64_t faulty_step = status == SALTUS_ERROR_UNSTABLE ? simulation_faulty_step(engine) : -1;
  if (faulty_step >= 0) return roll_back(simulation, faulty_step, error);
  return advance.refused ? status : handle_break_down(simulation, error);
}

/* The energies and forces of atoms that overlap exist, though no step can be taken from there. */
static saltus_status look_without_step(const Advance *advance, saltus_error *error) {
  saltus_simulation *simulation = advance->simulation;
  Report report;
  TRY(handle_fetch(simulation, error));
  handle_changed(simulation);
  const saltus_status status =
      simulation_evaluate_step(simulation->run.simulation, simulation->run.step, &report, error);
  if (status == SALTUS_OK) return advance->look(advance->looker, &report, error);
  return handle_judge(simulation, status, error);
}

saltus_status handle_try_pose(saltus_simulation *simulation, const State *pose, Report *report, saltus_error *error) {
  Advance advance = {simulation, .trial = true};
  const Observer observer = observer_of(&advance);
  simulation->on_device = simulation->at_checkpoint = false;
  const saltus_status status = simulation_evaluate_pose(simulation->run.simulation, pose, &observer, report, error);
  return advance.refused ? status : handle_judge(simulation, status, error);
}

saltus_status handle_preview(saltus_simulation *simulation, int contents, Look *look, void *self, saltus_error *error) {
  TRY(load(simulation, error));
  Advance advance = {simulation, simulation->run.step + 1, true, contents, .look = look, .looker = self};
  const Observer observer = observer_of(&advance);
  const saltus_status status = simulation_preview(simulation->run.simulation, &observer, error);
  const bool overlaps =
      status == SALTUS_OK ? advance.has_cut_force : status == SALTUS_ERROR_UNSTABLE && !advance.refused;
  if (overlaps && contents & REPORT_ENERGIES) return look_without_step(&advance, error);
  if (status == SALTUS_OK) return error_pass_on(&advance.failure, error);
  return advance.refused || status == SALTUS_ERROR_UNSTABLE ? status : handle_break_down(simulation, error);
}

/* A state from which no step can be taken stays as it is, so that it can be mended. */
saltus_status handle_fetch_for_change(saltus_simulation *simulation, saltus_error *error) {
  RunInput *input = &simulation->run.input;
  TRY(handle_fetch(simulation, error));
  if (!IS_VELOCITY_VERLET(input->parameters.integrator) || simulation->fresh || input->state.has_kinetics)
    return SALTUS_OK;
  saltus_error cause;
  const saltus_status status = handle_preview(simulation, REPORT_X | REPORT_V, NULL, NULL, &cause);
  if (status != SALTUS_OK) return status == SALTUS_ERROR_UNSTABLE ? SALTUS_OK : error_pass_on(&cause, error);
  const State *shown = NULL;
  TRY(handle_judge(simulation, simulation_read_previewed(simulation->run.simulation, &shown, error), error));
  state_take_motion(&input->state, shown);
  return SALTUS_OK;
}

static saltus_status step(saltus_simulation *simulation, int64_t count, saltus_error *error) {
  TRY(handle_need_dynamics(simulation, "step", error));
  DEMAND(count >= 0 && count <= INT64_MAX / 2 - simulation->run.step, error, "Cannot take %lld steps.",
         (long long)count);
  return handle_advance(simulation, simulation->run.step + count, false, error);
}

saltus_status saltus_simulation_step(saltus_simulation *simulation, int64_t count, saltus_error *error) {
  GUARDED(simulation, error, step(simulation, count, error));
}

static saltus_status watch(saltus_simulation *simulation, saltus_energy_callback *callback, void *self) {
  simulation->watch = callback;
  simulation->watcher = self;
  return SALTUS_OK;
}

saltus_status saltus_simulation_watch_energies(saltus_simulation *simulation, saltus_energy_callback *callback,
                                               void *self, saltus_error *error) {
  GUARDED(simulation, error, watch(simulation, callback, self));
}

static saltus_status set_forces(saltus_simulation *simulation, Callback callback, saltus_error *error) {
  simulation->evaluated = false;
  return external_set(&simulation->external, simulation->run.simulation, callback, error);
}

saltus_status saltus_simulation_set_host_forces(saltus_simulation *simulation, saltus_host_forces *callback, void *self,
                                                saltus_error *error) {
  GUARDED(simulation, error, set_forces(simulation, (Callback){.on_host = callback, .self = self}, error));
}

saltus_status saltus_simulation_set_device_forces(saltus_simulation *simulation, saltus_device_forces *callback,
                                                  void *self, saltus_error *error) {
  GUARDED(simulation, error, set_forces(simulation, (Callback){.on_device = callback, .self = self}, error));
}

static saltus_status choose_atoms(saltus_simulation *simulation, const int32_t *atoms, size_t count,
                                  saltus_error *error) {
  simulation->evaluated = false;
  return external_choose(&simulation->external, simulation->run.simulation, atoms, count, error);
}

saltus_status saltus_simulation_choose_atoms(saltus_simulation *simulation, const int32_t *atoms, size_t count,
                                             saltus_error *error) {
  GUARDED(simulation, error, choose_atoms(simulation, atoms, count, error));
}
