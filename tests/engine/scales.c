/* Systems whose forces and lengths are far from those of atoms, and atoms that overlap. */
#include <math.h>

#include "support/all_pairs.h"

static const Recipe LIQUID = {.seed = 1, .chains = 70, .longest = 5, .charge = 0.5, .temperature = 300};

/* The same motion in other units: energies and lengths are so many times as large. */
static RunInput *similar(RunInput *input, double energy, double length) {
  Parameters *p = &input->parameters;
  Topology *topology = &input->topology;
  p->dt *= length / sqrt(energy);
  p->rcoulomb = p->rvdw = 0.9 * length;
  p->verlet_buffer_tolerance = -1;
  p->rlist = 1.1 * length;
  p->epsilon_r /= energy * length;
  p->ensemble_temperature = p->temperature_groups[0].ref_t = 300 * energy;
  for (int i = 0; i < topology->type_count * topology->type_count; i++) {
    topology->lj[i].c6 *= energy * pow(length, 6);
    topology->lj[i].c12 *= energy * pow(length, 12);
  }
  for (int i = 0; i < topology->parameter_count; i++) {
    InteractionParameters *bond = &topology->parameters[i];
    bond->harmonic.x0 = bond->harmonic.x0_b = 0.14 * length; /* stretched from the start */
    bond->harmonic.k = bond->harmonic.k_b = bond->harmonic.k * energy / (length * length);
  }
  for (int i = 0; i < 9; i++) input->state.box.m[i / 3][i % 3] *= length;
  for (int i = 0; i < 3 * input->state.atom_count; i++) {
    input->state.x[i / 3][i % 3] *= (float)length;
    input->state.v[i / 3][i % 3] *= (float)sqrt(energy);
  }
  return input;
}

static void expect_similar_forces(const Shot *usual, const Shot *shot, int atom_count, double factor) {
  double squares = 0;
  double errors = 0;
  for (int i = 0; i < 3 * atom_count; i++) {
    squares += pow(usual->f[i / 3][i % 3], 2);
    errors += pow(shot->f[i / 3][i % 3] / factor - usual->f[i / 3][i % 3], 2);
  }
  NEAR(sqrt(errors / squares), 0, 1e-4);
}

static void expect_similar(const Shot *usual, const Shot *shot, int atom_count, double energy, double length) {
  expect_similar_forces(usual, shot, atom_count, energy / length);
  for (int term = 0; term <= INTERACTION_KINETIC_ENERGY; term++)
    NEAR(shot->energies.term[term] / energy, usual->energies.term[term], 1e-4 * fabs(usual->energies.term[term]));
  NEAR(shot->energies.virial[0][0] / energy, usual->energies.virial[0][0], 1e-3 * fabs(usual->energies.virial[0][0]));
}

static void expect_similar_runs(Arena *arena, RunInput *(*make)(Arena *), double energy, double length) {
  const Script script = {.steps = 14, .every = 7, .list_interval = 10};
  const Film usual = film_run(arena, similar(make(arena), 1, 1), script);
  const Film film = film_run_repeatably(arena, similar(make(arena), energy, length), script);
  for (int s = 0; s < film.count; s++) expect_similar(&usual.shots[s], &film.shots[s], film.atom_count, energy, length);
}

static RunInput *liquid(Arena *arena) {
  return mixture_create(arena, LIQUID);
}

static RunInput *liquid_with_mesh(Arena *arena) {
  RunInput *input = liquid(arena);
  mixture_use_pme(input);
  return input;
}

static RunInput *only_bonds(Arena *arena) {
  Recipe recipe = LIQUID;
  recipe.charge = 0;
  recipe.type_count = 1;
  RunInput *input = mixture_create(arena, recipe);
  *input->topology.lj = (LennardJones){0, 0};
  return input;
}

TEST(plain_weak_forces) {
  expect_similar_runs(arena, liquid, 0x1p-36, 1);
}

TEST(weak_bonds_and_meshes) {
  expect_similar_runs(arena, only_bonds, 0x1p-30, 1);
  expect_similar_runs(arena, liquid_with_mesh, 0x1p-20, 1);
}

TEST(plain_strong_forces) {
  expect_similar_runs(arena, liquid, 0x1p36, 1);
}

/* They move several nm in a step, and the cut-off reaches the slots of missing atoms. */
TEST(plain_colloids) {
  expect_similar_runs(arena, liquid, 1, 2048);
}

TEST(stiff_bonds_among_weak_pairs) {
  RunInput *input = only_bonds(arena);
  *input->topology.lj = (LennardJones){1e-15, 1e-18};
  const Film film = film_run(arena, input, (Script){.steps = 12, .every = 6});
  for (int s = 0; s < film.count; s++) all_pairs_expect(input, &film.shots[s]);
}

TEST(weak_forces_that_the_time_step_does_not_follow) {
  Recipe recipe = LIQUID;
  recipe.links = LINKS_NONE;
  recipe.temperature = 0;
  const Script script = {.steps = 1};
  const Film usual = film_run(arena, similar(mixture_create(arena, recipe), 1, 1), script);
  RunInput *input = similar(mixture_create(arena, recipe), 0x1p-40, 1);
  input->parameters.dt = 0.001;
  expect_similar_forces(usual.shots, film_run(arena, input, script).shots, usual.atom_count, 0x1p-40);
}

/* Two atoms `distance` apart, and two that are out of their reach and not close. */
static RunInput *clash(Arena *arena, float distance) {
  RunInput *input = mixture_create(arena, (Recipe){.chains = 4, .type_count = 1});
  const float x[4][3] = {{0, 0, 0}, {distance, 0, 0}, {1, 1, 1}, {1.4F, 1, 1}};
  for (int i = 0; i < 12; i++) input->state.x[i / 3][i % 3] = x[i / 3][i % 3];
  return input;
}

TEST(plain_overlaps_have_their_true_energy_and_force) {
  const float distances[] = {0.05F, 0.02F, 0.003F, 0.0012F};
  for (size_t d = 0; d < COUNT_OF(distances); d++) {
    const RunInput *input = clash(arena, distances[d]);
    const Shot shot = film_still(arena, input, &input->state.box, (const float(*)[3])input->state.x);
    const Exact exact = all_pairs_of_shot(arena, input, &shot);
    NEAR(shot.energies.term[INTERACTION_LJ] / exact.potential, 1, 2e-3);
    NEAR(shot.f[0][0] / exact.f[0][0], 1, 2e-3);
    NEAR(shot.f[1][0] / exact.f[1][0], 1, 2e-3);
    NEAR(shot.f[2][0], exact.f[2][0], 1e-3);
  }
}

/* As the atoms of a sheet without exclusions, which are frozen or held by their mass. Two others pass by. */
TEST(plain_lasting_overlaps_leave_others_their_precision) {
  static bool frozen[2][3] = {{true, true, true}, {false}};
  for (int by_mass = 0; by_mass < 2; by_mass++) {
    RunInput *input = clash(arena, 0.1F);
    const float x[2][3] = {{0.05F, 0.45F, 0}, {0.05F, 0, 0.5F}};
    memcpy(input->state.x + 2, x, sizeof x);
    if (by_mass) {
      for (Atom *atom = mixture_molecule(input)->atoms; atom < mixture_molecule(input)->atoms + 2; atom++)
        atom->mass = atom->mass_b = 1e9;
    } else {
      mixture_divide(arena, input, GROUP_FREEZE, 2, 2);
      input->parameters.freeze_group_count = 2;
      input->parameters.freezedim = frozen;
    }
    enum { STEPS = 8 };
    const Film film = film_run(arena, input, (Script){.steps = STEPS, .every = STEPS});
    double kick = 0;
    for (int s = 0; s < film.count; s++) {
      all_pairs_expect(input, &film.shots[s]);
      kick +=
          STEPS * input->parameters.dt * film.shots[s].f[2][1] / mixture_molecule(input)->atoms[2].mass / film.count;
    }
    /* The steps between have no energies, and a kernel of their own. */
    NEAR((film.shots[1].v[2][1] - film.shots[0].v[2][1]) / kick, 1, 1e-3);
  }
}

static Simulation *simulation_of(const RunInput *input) {
  saltus_error *error = &(saltus_error){0};
  Simulation *simulation = NULL;
  OK(simulation_create(input, &(SimulationOptions){.device = film_device(), .host_threads = 1}, &simulation, error));
  return simulation;
}

static int only_step(void *self, int64_t step) {
  (void)self, (void)step;
  return REPORT_LAST;
}

static saltus_status ignore(void *self, const Report *report, saltus_error *error) {
  (void)self, (void)report, (void)error;
  return SALTUS_OK;
}

static const Observer ONE_STEP = {.wants = only_step, .report = ignore};

TEST(a_force_beyond_single_precision_is_an_error) {
  const RunInput *input = clash(arena, 1e-4F);
  Simulation *simulation = simulation_of(input);
  FAILS(simulation_evaluate(simulation, &input->state.box, (const float(*)[3])input->state.x, &(Report){0}, error),
        UNSTABLE, "cannot be computed");
  simulation_destroy(simulation);
}

TEST(a_cut_force_on_a_heavy_atom_is_a_blow_up) {
  RunInput *input = clash(arena, 0.02F);
  for (int i = 0; i < 2; i++) mixture_molecule(input)->atoms[i].mass = mixture_molecule(input)->atoms[i].mass_b = 1e9;
  Simulation *simulation = simulation_of(input);
  FAILS(simulation_run(simulation, &input->state, true, &ONE_STEP, error), UNSTABLE, "blew up at step 0");
  simulation_destroy(simulation);
}

TEST(a_minimiser_reports_the_true_force_of_an_overlap) {
  RunInput *input = clash(arena, 0.03F);
  input->parameters.integrator = INTEGRATOR_STEEP;
  input->parameters.emstep = 0.01;
  Simulation *simulation = simulation_of(input);
  Minimum minimum;
  OK(simulation_minimise(simulation, &ONE_STEP, &minimum, error));
  const Shot shot = shot_of(arena, &minimum.last, 4);
  const Exact exact = all_pairs_of_shot(arena, input, &shot);
  assert_true(exact.f[1][0] > 1e13);
  NEAR(minimum.max_force / exact.f[1][0], 1, 1e-3);
  NEAR(shot.f[1][0] / exact.f[1][0], 1, 1e-3);
  simulation_destroy(simulation);
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(plain_weak_forces),
      cmocka_unit_test(weak_bonds_and_meshes),
      cmocka_unit_test(plain_strong_forces),
      cmocka_unit_test(plain_colloids),
      cmocka_unit_test(stiff_bonds_among_weak_pairs),
      cmocka_unit_test(weak_forces_that_the_time_step_does_not_follow),
      cmocka_unit_test(plain_overlaps_have_their_true_energy_and_force),
      cmocka_unit_test(plain_lasting_overlaps_leave_others_their_precision),
      cmocka_unit_test(a_force_beyond_single_precision_is_an_error),
      cmocka_unit_test(a_cut_force_on_a_heavy_atom_is_a_blow_up),
      cmocka_unit_test(a_minimiser_reports_the_true_force_of_an_overlap),
  };
  return film_main(argc, argv, tests, COUNT_OF(tests));
}
