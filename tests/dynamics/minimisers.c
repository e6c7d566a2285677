/* Steepest descent, conjugate gradients and L-BFGS. */
#include <math.h>
#include <string.h>

#include "support/all_pairs.h"
#include "support/leap_frog.h"

static const Integrator METHODS[] = {INTEGRATOR_STEEP, INTEGRATOR_CG, INTEGRATOR_LBFGS};

typedef struct Descent {
  Minimum minimum;
  Shot end;
  int reports;
  double first_potential, last_potential;
} Descent;

static int wants(void *self, int64_t step) {
  (void)self;
  (void)step;
  return REPORT_ENERGIES;
}

static saltus_status follow(void *self, const Report *report, saltus_error *error) {
  (void)error;
  Descent *descent = self;
  const double potential = report->energies->term[INTERACTION_POTENTIAL_ENERGY];
  if (descent->reports++ == 0) descent->first_potential = descent->last_potential = potential;
  assert_true(potential <= descent->last_potential + 1e-6 * fabs(potential));
  descent->last_potential = potential;
  return SALTUS_OK;
}

static Descent minimise(Arena *arena, RunInput *input, Integrator method, int threads) {
  saltus_error *error = &(saltus_error){0};
  Parameters *p = &input->parameters;
  p->integrator = method;
  p->emstep = 0.01;
  p->nstcgsteep = 200;
  p->nbfgscorr = 8;
  p->vdw_modifier = MODIFIER_FORCE_SWITCH;
  Simulation *simulation = NULL;
  Descent descent = {0};
  OK(simulation_create(input, &(SimulationOptions){.device = film_device(), .host_threads = threads}, &simulation,
                       error));
  OK(simulation_minimise(simulation, &(Observer){.self = &descent, .wants = wants, .report = follow}, &descent.minimum,
                         error));
  descent.end = shot_of(arena, &descent.minimum.last, input->state.atom_count);
  simulation_destroy(simulation);
  return descent;
}

static const Recipe DROPLET = {.chains = 12, .longest = 4, .charge = 0.4, .radius = 0.6};

TEST(each_reaches_the_tolerance_and_the_better_ones_sooner) {
  RunInput *input = mixture_create(arena, DROPLET);
  input->parameters.emtol = 5;
  input->parameters.nsteps = 20000;
  int64_t steepest_steps = 0;
  for (size_t m = 0; m < COUNT_OF(METHODS); m++) {
    const Descent descent = minimise(arena, input, METHODS[m], 1);
    assert_true(descent.minimum.converged);
    all_pairs_expect(input, &descent.end);
    for (int i = 0; i < 3 * input->state.atom_count; i++) NEAR(descent.end.f[i / 3][i % 3], 0, 5);
    if (m == 0) steepest_steps = descent.minimum.steps;
    assert_true(m == 0 || 3 * descent.minimum.steps < steepest_steps);
  }
}

TEST(a_tolerance_out_of_reach_ends_the_search_too) {
  RunInput *input = mixture_create(arena, (Recipe){.chains = 4, .longest = 3, .charge = 0.4, .radius = 0.35});
  for (size_t m = 0; m < COUNT_OF(METHODS); m++) {
    const Minimum minimum = minimise(arena, input, METHODS[m], 1).minimum;
    assert_true(minimum.stalled && !minimum.converged && minimum.max_force < 10);
  }
}

TEST(constraints_sites_and_frozen_atoms_are_respected) {
  static bool frozen[2][3] = {{true, true, true}, {false}};
  RunInput *input = mixture_create(arena, (Recipe){.waters = 10,
                                                   .water_sites = true,
                                                   .chains = 12,
                                                   .longest = 5,
                                                   .links = LINKS_CONSTRAINED,
                                                   .charge = 0.5,
                                                   .radius = 0.9});
  mixture_divide(arena, input, GROUP_FREEZE, 2, 1);
  for (int i = 0; i < input->state.atom_count; i++)
    input->topology.groups[GROUP_FREEZE].of_atom[i] = i != 42 && i != 52;
  for (int i = 0; i < 3 * input->state.atom_count; i++) input->state.x[i / 3][i % 3] += 1.3F;
  input->parameters.freeze_group_count = 2;
  input->parameters.freezedim = frozen;
  input->parameters.nsteps = 60;
  for (size_t m = 0; m < COUNT_OF(METHODS); m++) {
    const Descent descent = minimise(arena, input, METHODS[m], 1);
    const Shot *end = &descent.end;
    assert_int_equal(descent.minimum.steps, 61);
    assert_true(descent.minimum.potential < descent.first_potential - 50);
    rods_expect(input, end, 2e-4);
    assert_memory_equal(end->x[52], input->state.x[52], sizeof *end->x);
    const Exact exact = all_pairs_of_shot(arena, input, end);
    NEAR(descent.minimum.potential, exact.potential, 0.01);
    for (int d = 0; d < 3; d++) {
      NEAR(end->x[3][d], 0.73 * end->x[0][d] + 0.12 * end->x[1][d] + 0.15 * end->x[2][d], 1e-6);
      assert_true(end->f[3][d] == 0);
    }
    const Descent again = minimise(arena, input, METHODS[m], 3);
    assert_memory_equal(again.end.x, end->x, input->state.atom_count * sizeof *end->x);
  }
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_reaches_the_tolerance_and_the_better_ones_sooner),
      cmocka_unit_test(a_tolerance_out_of_reach_ends_the_search_too),
      cmocka_unit_test(constraints_sites_and_frozen_atoms_are_respected),
  };
  return film_main(argc, argv, tests, COUNT_OF(tests));
}
