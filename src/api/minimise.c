/* Minimising from the present state. An engine of its own does it, so the lists and graphs of dynamics are spared. */

#include "api/handle.h"
#include "api/sized.h"
#include "base/demand.h"

typedef struct Search {
  saltus_minimisation *settings;
  saltus_simulation *simulation;
  External
      external; /* of the search's engine. It asks the simulation's, so that a callback always has the same arrays */
  bool ended;
} Search;

static saltus_status pass_on(void *self, const saltus_force_step *step, const saltus_host_arrays *arrays,
                             saltus_error *error) {
  return external_pass_on(self, step, arrays, error);
}

static saltus_status before(void *self, int64_t step, saltus_error *error) {
  (void)step;
  Search *search = self;
  const saltus_force_step when = {search->simulation->run.step, saltus_simulation_time(search->simulation),
                                  search->external.count, true};
  return external_call(&search->external, &when, error);
}

static int wants(void *self, int64_t step) {
  (void)step;
  const Search *search = self;
  return (search->settings->progress ? REPORT_ENERGIES : 0) | (search->ended ? REPORT_LAST : 0);
}

static saltus_status report(void *self, const Report *report, saltus_error *error) {
  (void)error;
  Search *search = self;
  const saltus_minimisation *settings = search->settings;
  if (search->ended) return SALTUS_OK;
  search->ended =
      !settings->progress(settings->self, report->step, report->energies->term[INTERACTION_POTENTIAL_ENERGY]);
  return SALTUS_OK;
}

static saltus_status descend(Simulation *engine, saltus_simulation *simulation, saltus_minimisation *settings,
                             saltus_error *error) {
  State *state = &simulation->run.input.state;
  External *outer = &simulation->external;
  Search search = {settings, .simulation = simulation};
  Observer observer = {.self = &search, .wants = wants, .report = report};
  if (external_is_on(outer)) {
    TRY(external_choose(&search.external, engine, outer->chosen, outer->count, error));
    TRY(external_set(&search.external, engine, (Callback){.on_host = pass_on, .self = outer}, error));
    observer.before = before;
  }
  Minimum minimum;
  TRY(simulation_minimise(engine, &observer, &minimum, error));
  memcpy(state->x, minimum.last.x, state->atom_count * sizeof *state->x);
  settings->steps = minimum.steps;
  settings->converged = minimum.converged;
  settings->potential = minimum.potential;
  settings->max_force = minimum.max_force;
  return SALTUS_OK;
}

static RunInput descent_input(const RunInput *input, const saltus_minimisation *settings) {
  RunInput descent = *input;
  Parameters *p = &descent.parameters;
  if (parameters_are_dynamical(p)) {
    p->integrator = INTEGRATOR_STEEP;
    p->tcoupl = TCOUPL_NO;
    p->pcoupl = PCOUPL_NO;
    p->continuation = false;
    p->nsteps = -1;
  }
  if (settings->max_steps > 0) p->nsteps = settings->max_steps;
  if (settings->tolerance > 0) p->emtol = settings->tolerance;
  return descent;
}

static saltus_status choose_method(const char *name, Parameters *p, saltus_error *error) {
  static const Integrator methods[] = {INTEGRATOR_STEEP, INTEGRATOR_CG, INTEGRATOR_LBFGS};
  for (size_t m = 0; m < COUNT_OF(methods); m++) {
    if (strcmp(name, integrator_names[methods[m]]) != 0) continue;
    /* An input's own is checked only if it uses that method. */
    if (methods[m] != p->integrator) p->nbfgscorr = 10;
    p->integrator = methods[m];
    return SALTUS_OK;
  }
  return FAIL(error, SALTUS_ERROR_ARGUMENT, "There is no method '%.60s'. Take steep, cg or l-bfgs.", name);
}

static saltus_status minimise(saltus_simulation *simulation, saltus_minimisation *minimisation, saltus_error *error) {
  saltus_minimisation settings;
  TRY(sized_read(minimisation, &settings, sizeof settings, error));
  DEMAND(settings.tolerance >= 0 && settings.rms_tolerance >= 0 && settings.max_steps >= 0, error,
         "The tolerance and the number of steps must not be negative.");
  TRY(handle_fetch_for_change(simulation, error));
  RunInput input = descent_input(&simulation->run.input, &settings);
  if (settings.method) TRY(choose_method(settings.method, &input.parameters, error));
  Simulation *engine = NULL;
  SimulationOptions options = simulation->options.simulation;
  options.coulomb = simulation->run.coulomb;
  options.rms_tolerance = settings.rms_tolerance;
  options.minimised_step = simulation->run.mode == MODE_DYNAMICS ? simulation->run.step : 0;
  TRY(simulation_create(&input, &options, &engine, error));
  const saltus_status status = descend(engine, simulation, &settings, error);
  simulation_destroy(engine);
  TRY(status);
  handle_changed(simulation);
  sized_write(&settings, sizeof settings, minimisation);
  return SALTUS_OK;
}

saltus_status saltus_simulation_minimise(saltus_simulation *simulation, saltus_minimisation *minimisation,
                                         saltus_error *error) {
  GUARDED(simulation, error, minimise(simulation, minimisation, error));
}
