/* New velocities, and constraining what a caller has set. */

#include "api/handle.h"
#include "base/random.h"
#include "base/units.h"
#include "dynamics/inertia.h"

/* Replaces the host's velocities, and its positions if it `moves`, by those of `given` once they are constrained. */
static saltus_status take_constrained(saltus_simulation *simulation, const State *given, bool moves,
                                      saltus_error *error) {
  State *state = &simulation->run.input.state;
  const State *result = NULL;
  handle_changed(simulation);
  TRY(handle_judge(simulation, simulation_constrain(simulation->run.simulation, given, &result, error), error));
  if (moves) memcpy(state->x, result->x, state->atom_count * sizeof *state->x);
  memcpy(state->v, result->v, state->atom_count * sizeof *state->v);
  /* With md-vv it says which step's velocities they are. */
  state->has_kinetics = given->has_kinetics && IS_VELOCITY_VERLET(simulation->run.input.parameters.integrator);
  return SALTUS_OK;
}

static saltus_status constrain(saltus_simulation *simulation, saltus_error *error) {
  TRY(handle_need_dynamics(simulation, "constrain the state", error));
  TRY(handle_fetch(simulation, error));
  return take_constrained(simulation, &simulation->run.input.state, true, error);
}

saltus_status saltus_simulation_constrain(saltus_simulation *simulation, saltus_error *error) {
  GUARDED(simulation, error, constrain(simulation, error));
}

static saltus_status draw(saltus_simulation *simulation, double temperature, int64_t seed, saltus_error *error) {
  const Parameters *p = &simulation->run.input.parameters;
  const FlatAtoms *atoms = &simulation_system(simulation->run.simulation)->atoms;
  TRY(handle_need_dynamics(simulation, "draw velocities", error));
  if (parameters_deform(p))
    return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "With deform, new velocities would lack the flow.");
  if (temperature != 0) TRY(settings_check_temperature(temperature, error));
  TRY(handle_fetch_for_change(simulation, error));
  SCRATCH_ARENA(scratch);
  Inertia inertia;
  TRY(inertia_create(&simulation->run.input, atoms, scratch, &inertia, error));
  State drawn = simulation->run.input.state;
  drawn.has_kinetics = IS_VELOCITY_VERLET(p->integrator);
  ALLOCATE(scratch, drawn.v, atoms->count, error);
  for (int atom = 0; atom < atoms->count; atom++) {
    Random stream = random_start(seed, RANDOM_VELOCITIES, 0, atom);
    const int frozen = inertia_forcing(p, atoms, atom).frozen;
    for (int d = 0; d < 3 && atoms->mass[atom] > 0; d++)
      drawn.v[atom][d] =
          frozen >> d & 1 ? 0 : (float)(sqrt(BOLTZMANN * temperature / inertia.mass[atom]) * random_normal(&stream));
  }
  TRY(take_constrained(simulation, &drawn, false, error));
  state_renew_kinetics(&simulation->run.input.state, drawn.has_kinetics);
  return SALTUS_OK;
}

saltus_status saltus_simulation_draw_velocities(saltus_simulation *simulation, double temperature, int64_t seed,
                                                saltus_error *error) {
  GUARDED(simulation, error, draw(simulation, temperature, seed, error));
}
