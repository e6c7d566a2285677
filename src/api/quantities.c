/* Reading and setting a simulation's arrays and energies. */

#include "api/floats.h"
#include "api/handle.h"
#include "base/demand.h"
#include "dynamics/inertia.h"
#include "engine/modules.h"

static saltus_status keep(void *self, const Report *report, saltus_error *error) {
  saltus_simulation *simulation = self;
  memcpy(simulation->forces, report->f, saltus_simulation_atom_count(simulation) * sizeof *report->f);
  memcpy(simulation->pressure, report->energies->pressure, sizeof simulation->pressure);
  return energy_table_fill(&simulation->run.table, report->energies, report->readings, report->step, simulation->values,
                           error);
}

static saltus_status evaluate(saltus_simulation *simulation, saltus_error *error) {
  if (simulation->evaluated) return SALTUS_OK;
  if (simulation->run.mode == MODE_DYNAMICS) {
    TRY(handle_preview(simulation, REPORT_ENERGIES | REPORT_F, keep, simulation, error));
  } else {
    const State *state = &simulation->run.input.state;
    Report report;
    TRY(external_is_on(&simulation->external) ? handle_try_pose(simulation, state, &report, error)
                                              : simulation_evaluate(simulation->run.simulation, &state->box,
                                                                    (const float(*)[3])state->x, &report, error));
    TRY(keep(simulation, &report, error));
  }
  /* A callback may give other forces when it is asked again. */
  simulation->evaluated = !external_is_on(&simulation->external);
  return SALTUS_OK;
}

static const struct {
  const char *name;
  size_t fixed, each_atom;
  bool settable;
} QUANTITIES[] = {[SALTUS_POSITIONS] = {"positions", 0, 3, true},
                  [SALTUS_VELOCITIES] = {"velocities", 0, 3, true},
                  [SALTUS_BOX] = {"box", 9, 0, true},
                  [SALTUS_WHOLE_POSITIONS] = {"whole positions", 0, 3, false},
                  [SALTUS_FORCES] = {"forces", 0, 3, false},
                  [SALTUS_MASSES] = {"masses", 0, 1, false},
                  [SALTUS_CHARGES] = {"charges", 0, 1, false}};

static saltus_status check_quantity(const saltus_simulation *simulation, saltus_quantity quantity, const float *values,
                                    size_t count, saltus_error *error) {
  DEMAND((size_t)quantity < COUNT_OF(QUANTITIES), error, "There is no quantity %d.", (int)quantity);
  const size_t wanted =
      QUANTITIES[quantity].fixed + QUANTITIES[quantity].each_atom * saltus_simulation_atom_count(simulation);
  return demand_count(QUANTITIES[quantity].name, values, count, wanted, error);
}

static saltus_status make_whole(saltus_simulation *simulation, float (*x)[3], saltus_error *error) {
  const RunInput *input = &simulation->run.input;
  if (input->parameters.periodic_molecules) {
    return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "With periodic-molecules = yes, molecules cannot be made whole.");
  }
  TRY(handle_need_bonds(simulation, error));
  whole_apply(&simulation->bonds, &input->state.box, parameters_periodic_dimensions(&input->parameters), x);
  return SALTUS_OK;
}

/* With md-vv, a state with kinetics has the velocities of its own step; between steps they lie half a step behind. */
static bool is_verlet(const saltus_simulation *simulation) {
  return IS_VELOCITY_VERLET(simulation->run.input.parameters.integrator);
}

typedef struct Room {
  float *values;
  size_t count;
} Room;

static saltus_status copy_velocities(void *self, const Report *report, saltus_error *error) {
  (void)error;
  const Room *room = self;
  memcpy(room->values, (const void *)report->v, room->count * sizeof *room->values);
  return SALTUS_OK;
}

static saltus_status get(saltus_simulation *simulation, saltus_quantity quantity, float *values, size_t count,
                         saltus_error *error) {
  TRY(check_quantity(simulation, quantity, values, count, error));
  if (quantity == SALTUS_VELOCITIES && is_verlet(simulation)) {
    return handle_preview(simulation, REPORT_V, copy_velocities, &(Room){values, count}, error);
  }
  if (quantity == SALTUS_FORCES) TRY(evaluate(simulation, error));
  if (quantity <= SALTUS_WHOLE_POSITIONS) TRY(handle_fetch(simulation, error));
  const State *state = &simulation->run.input.state;
  const FlatAtoms *atoms = &simulation_system(simulation->run.simulation)->atoms;
  const Cell cell = cell_from_box(&state->box);
  const void *const sources[] = {
      [SALTUS_POSITIONS] = state->x,       [SALTUS_VELOCITIES] = state->v,       [SALTUS_BOX] = &cell,
      [SALTUS_WHOLE_POSITIONS] = state->x, [SALTUS_FORCES] = simulation->forces, [SALTUS_MASSES] = atoms->mass,
      [SALTUS_CHARGES] = atoms->charge_a};
  memcpy(values, sources[quantity], count * sizeof *values);
  return quantity == SALTUS_WHOLE_POSITIONS ? make_whole(simulation, (float(*)[3])values, error) : SALTUS_OK;
}

saltus_status saltus_simulation_get(saltus_simulation *simulation, saltus_quantity quantity, float *values,
                                    size_t count, saltus_error *error) {
  GUARDED(simulation, error, get(simulation, quantity, values, count, error));
}

static saltus_status set_box(saltus_simulation *simulation, const float *values, saltus_error *error) {
  RunInput *input = &simulation->run.input;
  TRY(floats_to_box(values, parameters_periodic_dimensions(&input->parameters), &input->state.box, error));
  /* A barostat that keeps the box's shape takes it anew. */
  memset(input->state.box_rel, 0, sizeof input->state.box_rel);
  return SALTUS_OK;
}

static void set_positions(const RunInput *input, const float *values, State *state) {
  modules_follow_positions(input, (const float(*)[3])values, state);
  memcpy(state->x, values, state->atom_count * sizeof *state->x);
}

/* Those of frozen atoms would count towards the temperature, and mislead the thermostat. */
static void set_velocities(saltus_simulation *simulation, const float *values) {
  const Parameters *p = &simulation->run.input.parameters;
  const FlatAtoms *atoms = &simulation_system(simulation->run.simulation)->atoms;
  State *state = &simulation->run.input.state;
  for (int atom = 0; atom < atoms->count; atom++) {
    const int frozen = inertia_forcing(p, atoms, atom).frozen;
    for (int d = 0; d < 3; d++) state->v[atom][d] = frozen >> d & 1 ? 0 : values[3 * (size_t)atom + d];
  }
  state_renew_kinetics(state, is_verlet(simulation));
}

static saltus_status set(saltus_simulation *simulation, saltus_quantity quantity, const float *values, size_t count,
                         saltus_error *error) {
  TRY(check_quantity(simulation, quantity, values, count, error));
  const char *name = QUANTITIES[quantity].name;
  DEMAND(QUANTITIES[quantity].settable, error, "The %s cannot be set.", name);
  TRY(floats_check(name, values, count, error));
  TRY(handle_fetch_for_change(simulation, error));
  if (quantity == SALTUS_POSITIONS) set_positions(&simulation->run.input, values, &simulation->run.input.state);
  if (quantity == SALTUS_VELOCITIES) set_velocities(simulation, values);
  if (quantity == SALTUS_BOX) TRY(set_box(simulation, values, error));
  handle_changed(simulation);
  return SALTUS_OK;
}

saltus_status saltus_simulation_set(saltus_simulation *simulation, saltus_quantity quantity, const float *values,
                                    size_t count, saltus_error *error) {
  GUARDED(simulation, error, set(simulation, quantity, values, count, error));
}

static saltus_status try_pose(saltus_simulation *simulation, const float *positions, size_t count, const float *box,
                              double *potential, float *forces, saltus_error *error) {
  const RunInput *input = &simulation->run.input;
  TRY(check_quantity(simulation, SALTUS_POSITIONS, positions, count, error));
  TRY(demand_count("energy", potential, 1, 1, error));
  TRY(floats_check("positions", positions, count, error));
  TRY(handle_fetch(simulation, error));
  SCRATCH_ARENA(scratch);
  State pose;
  TRY(state_clone(&input->state, scratch, &pose, error));
  set_positions(input, positions, &pose);
  if (box) TRY(floats_to_box(box, parameters_periodic_dimensions(&input->parameters), &pose.box, error));
  Report report;
  TRY(handle_try_pose(simulation, &pose, &report, error));
  *potential = report.energies->term[INTERACTION_POTENTIAL_ENERGY];
  if (forces) memcpy(forces, (const void *)report.f, count * sizeof *forces);
  return SALTUS_OK;
}

saltus_status saltus_simulation_try_pose(saltus_simulation *simulation, const float *positions, size_t count,
                                         const float *box, double *potential, float *forces, saltus_error *error) {
  GUARDED(simulation, error, try_pose(simulation, positions, count, box, potential, forces, error));
}

int saltus_simulation_term_count(const saltus_simulation *simulation) {
  return simulation->run.table.count;
}

const char *saltus_simulation_term_name(const saltus_simulation *simulation, int term) {
  return term >= 0 && term < simulation->run.table.count ? simulation->run.table.names[term] : NULL;
}

const char *saltus_simulation_term_unit(const saltus_simulation *simulation, int term) {
  return term >= 0 && term < simulation->run.table.count ? simulation->run.table.units[term] : NULL;
}

static saltus_status copy_evaluated(saltus_simulation *simulation, const char *what, const double *from, size_t wanted,
                                    double *to, size_t count, saltus_error *error) {
  TRY(demand_count(what, to, count, wanted, error));
  TRY(evaluate(simulation, error));
  memcpy(to, from, count * sizeof *to);
  return SALTUS_OK;
}

saltus_status saltus_simulation_energies(saltus_simulation *simulation, double *values, size_t count,
                                         saltus_error *error) {
  GUARDED(
      simulation, error,
      copy_evaluated(simulation, "energies", simulation->values, simulation->run.table.count, values, count, error));
}

static saltus_status find_energy(saltus_simulation *simulation, const char *name, double *value, saltus_error *error) {
  const EnergyTable *table = &simulation->run.table;
  for (int term = 0; name && term < table->count; term++) {
    if (strcmp(name, table->names[term]) != 0) continue;
    return copy_evaluated(simulation, "energy", simulation->values + term, 1, value, 1, error);
  }
  error_set(error, SALTUS_ERROR_ARGUMENT, "There is no term '%.60s'. The terms are", name ? name : "");
  for (int term = 0; term < table->count; term++) error_append(error, "%s '%s'", term ? "," : "", table->names[term]);
  return SALTUS_ERROR_ARGUMENT;
}

saltus_status saltus_simulation_energy(saltus_simulation *simulation, const char *name, double *value,
                                       saltus_error *error) {
  GUARDED(simulation, error, find_energy(simulation, name, value, error));
}

saltus_status saltus_simulation_pressure(saltus_simulation *simulation, double pressure[3][3], saltus_error *error) {
  GUARDED(simulation, error,
          copy_evaluated(simulation, "pressure", (double *)simulation->pressure, 9, (double *)pressure, 9, error));
}
