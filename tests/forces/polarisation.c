/* Shells, and the terms that hold them. */
#include <string.h>

#include "forces/probe.h"
#include "run/shell.h"

#define DATA TEST_SOURCE_DIR "/data/restraints/"

enum { ION, NUCLEUS, SHELL };
static const double ALPHA = 2e-3;

/* A neutral, polarisable atom at `gap` along x from an ion of charge 1. Coulomb's law is plain. */
static RunInput *atom_and_ion(Arena *arena, float gap) {
  RunInput *input =
      mixture_create(arena, (Recipe){.seed = 3, .chains = 2, .longest = 2, .type_count = 1, .links = LINKS_NONE});
  probe_remove_lennard_jones(input);
  Atom *atoms = mixture_molecule(input)->atoms;
  for (int i = 0; i < 3; i++) {
    atoms[i].charge = atoms[i].charge_b = (const double[]){1, 2, -2}[i];
    atoms[i].mass = atoms[i].mass_b = i == SHELL ? 0 : 20;
    memcpy(input->state.x[i], (float[]){i == ION ? 0.1F : 0.1F + gap, 0.1F, 0.1F}, sizeof *input->state.x);
  }
  atoms[SHELL].particle = PARTICLE_SHELL;
  input->topology.has_shells = true;
  mixture_add_term(arena, input, (InteractionParameters){.type = INTERACTION_POLARIZATION, .real = {ALPHA}},
                   (int[]){NUCLEUS, SHELL});
  input->parameters.epsilon_rf = 1;
  input->parameters.emtol = 0.02;
  input->parameters.niter = 20;
  return input;
}

/* It is alpha times the field at the shell. */
static void expect_induced_dipole(const Shot *shot) {
  double arm[3];
  double d[3];
  shot_difference(shot, SHELL, NUCLEUS, arm);
  shot_difference(shot, SHELL, ION, d);
  const double r = sqrt(d[0] * d[0] + d[1] * d[1] + d[2] * d[2]);
  for (int k = 0; k < 3; k++) NEAR(-2 * arm[k], ALPHA * d[k] / (r * r * r), 1e-6);
}

/* The two swing past each other. */
TEST(plain_shells_follow_the_field_and_conserve_energy) {
  RunInput *input = atom_and_ion(arena, 0.5F);
  input->state.v[NUCLEUS][0] = -0.5F;
  input->state.v[NUCLEUS][1] = 1;
  input->parameters.dt = 0.0005;
  const Film film = film_run_repeatably(arena, input, (Script){.steps = 657, .every = 9});
  double largest = 0;
  for (const Shot *shot = film.shots; shot < film.shots + film.count; shot++) {
    expect_induced_dipole(shot);
    NEAR(shot->energies.term[INTERACTION_TOTAL_ENERGY], film.shots->energies.term[INTERACTION_TOTAL_ENERGY], 2e-3);
    largest = fmax(largest, shot->energies.term[INTERACTION_POLARIZATION]);
  }
  assert_true(largest > film.shots->energies.term[INTERACTION_POLARIZATION] + 0.5);
}

TEST(an_evaluation_relaxes_them_and_so_does_a_minimiser) {
  RunInput *input = atom_and_ion(arena, 0.5F);
  const Shot still = film_still(arena, input, &input->state.box, (const float(*)[3])input->state.x);
  expect_induced_dipole(&still);

  Parameters *p = &input->parameters;
  p->integrator = INTEGRATOR_CG; /* `steep` goes by the energy alone, whose rounding hides 2e-5 nm */
  p->emstep = 0.001;
  p->nsteps = 200;
  mixture_divide(arena, input, GROUP_FREEZE, 2, SHELL);
  p->freeze_group_count = 2;
  p->freezedim = (bool[2][3]){{true, true, true}};
  Simulation *simulation = NULL;
  Minimum minimum;
  OK(simulation_create(input, &(SimulationOptions){.device = film_device(), .host_threads = 1}, &simulation, error));
  OK(simulation_minimise(simulation, &(Observer){.wants = film_wants_nothing}, &minimum, error));
  assert_true(minimum.converged);
  NEAR(minimum.last.x[SHELL][0], still.x[SHELL][0], 1e-6);
  simulation_destroy(simulation);
}

TEST(a_shell_that_falls_on_a_charge_ends_the_run) {
  RunInput *input = atom_and_ion(arena, 0.3F);
  Simulation *simulation = NULL;
  OK(simulation_create(input, &(SimulationOptions){.device = film_device(), .host_threads = 1}, &simulation, error));
  FAILS(simulation_run(simulation, &input->state, true, &(Observer){.wants = film_wants_nothing}, error), UNSTABLE,
        "blew up");
  simulation_destroy(simulation);
}

TEST(shells_that_cannot_be_relaxed_are_refused) {
  RunInput *input = atom_and_ion(arena, 0.5F);
  Atom *shell = &mixture_molecule(input)->atoms[SHELL];
  shell->mass = 0.4;
  FAILS(simulation_check(input, false, error), UNSUPPORTED, "Atom 3 is a shell that has mass");
  shell->mass = shell->charge = shell->charge_b = 0;
  FAILS(simulation_check(input, false, error), UNSUPPORTED, "has no spring");
  shell->charge = -2;
  probe_use_states(arena, input, (const double[LAMBDA_COUNT][PROBE_STATES]){{0}});
  FAILS(simulation_check(input, false, error), UNSUPPORTED, "Atom 3 is perturbed");
}

TEST(every_kind_of_spring_follows_gromacs) {
  const char *said = SUCCEEDS(MDRUN "-s " DATA "shells -deffnm md");
  expect_energies_like("md.edr", DATA "shells.edr", 0.02, 2e-4);
  CONTAINS(said, "evaluations of the forces a step");
  assert_null(strstr(said, "did not reach emtol"));
  for (int steps = 13; steps < 30; steps += 14)
    SUCCEEDS(MDRUN "-s " DATA "shells -deffnm pieces -cpi -nsteps %d", steps);
  SAME_OUTPUTS("pieces", "md");
  CONTAINS(SUCCEEDS(MDRUN "-s " DATA "hasty -nsteps 3"), "in 4 of 4 steps the shells did not reach emtol");
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(plain_shells_follow_the_field_and_conserve_energy),
                                     cmocka_unit_test(an_evaluation_relaxes_them_and_so_does_a_minimiser),
                                     cmocka_unit_test(a_shell_that_falls_on_a_charge_ends_the_run),
                                     cmocka_unit_test(shells_that_cannot_be_relaxed_are_refused),
                                     IN_FOLDER(every_kind_of_spring_follows_gromacs)};
  return film_main(argc, argv, tests, COUNT_OF(tests));
}
