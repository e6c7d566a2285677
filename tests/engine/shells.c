/* With a short Coulomb cut-off, the far shell has each Lennard-Jones pair once, at any age of the lists. */
#include <math.h>

#include "support/all_pairs.h"

enum { WATERS = 60, TYPES = 5, WEAK_TYPE = 3, BARE_TYPE = 4 };

/* Its chains have all types, and one to five atoms. Atoms of WEAK_TYPE hardly feel each other, but do feel the rest. */
static RunInput *solution_of(Arena *arena, int waters, double link, int hydrogen_type, Modifier modifier) {
  RunInput *input = mixture_create(arena, (Recipe){.seed = 3,
                                                   .box = {{{2.7, 0, 0}, {0.4, 2.6, 0}, {-0.7, 0.5, 2.6}}},
                                                   .waters = waters,
                                                   .chains = 35,
                                                   .longest = 5,
                                                   .link = link,
                                                   .links = LINKS_CONSTRAINED,
                                                   .type_count = TYPES,
                                                   .charge = 0.1,
                                                   .temperature = 300});
  Atom *atoms = mixture_molecule(input)->atoms;
  for (int i = 0; i < 3 * waters; i++) atoms[i].type = atoms[i].type_b = i % 3 == 0 ? 0 : hydrogen_type;
  input->topology.lj[WEAK_TYPE * (TYPES + 1)] = (LennardJones){1e-10, 1e-15};
  input->parameters.vdw_modifier = modifier;
  mixture_use_pme(input);
  return input;
}

static RunInput *solution(Arena *arena, double link, int hydrogen_type, Modifier modifier) {
  return solution_of(arena, WATERS, link, hydrogen_type, modifier);
}

/* The forces of a run, less those that its charges alone give at the same positions, are those of Lennard-Jones. */
static void expect_all_lennard_jones(Arena *arena, RunInput *input) {
  film_split_coulomb(splitting_of_shares(0.55, (double[]){1, -1, 33, -18, 85}));
  const Film film = film_run(arena, input, (Script){.steps = 45, .every = 9, .list_interval = 20});
  RunInput charges = *input;
  charges.topology.lj = test_memory(arena, (size_t)TYPES * TYPES, sizeof(LennardJones));
  RunInput neutral = *input;
  neutral.parameters.coulombtype = COULOMB_CUTOFF;
  neutral.parameters.epsilon_r = 1e30;
  for (const Shot *shot = film.shots; shot < film.shots + film.count; shot++) {
    const Shot coulomb = film_still(arena, &charges, &shot->box, (const float(*)[3])shot->x);
    const Exact exact = all_pairs_of_shot(arena, &neutral, shot);
    NEAR(shot->energies.term[INTERACTION_LJ], exact.energy[INTERACTION_LJ], exact.energy_slack[INTERACTION_LJ]);
    for (int n = 0; n < 3 * film.atom_count; n++)
      NEAR(shot->f[n / 3][n % 3] - coulomb.f[n / 3][n % 3], exact.f[n / 3][n % 3], exact.f_slack[n / 3]);
  }
}

TEST(water_whose_hydrogens_have_no_lennard_jones) {
  expect_all_lennard_jones(arena, solution(arena, 0, BARE_TYPE, MODIFIER_POTENTIAL_SHIFT));
}

TEST(water_whose_hydrogens_hardly_feel_each_other) {
  expect_all_lennard_jones(arena, solution(arena, 0, WEAK_TYPE, MODIFIER_POTENTIAL_SHIFT));
}

TEST(water_like_any_cluster_with_a_force_switch) {
  expect_all_lennard_jones(arena, solution(arena, 0, 1, MODIFIER_FORCE_SWITCH));
}

/* With so many waters, some of a GPU's lists have the room for a gap. */
TEST(a_switch_that_few_near_pairs_reach) {
  for (int is_force = 0; is_force < 2; is_force++) {
    RunInput *input =
        solution_of(arena, 150, 0, WEAK_TYPE, is_force ? MODIFIER_FORCE_SWITCH : MODIFIER_POTENTIAL_SWITCH);
    input->parameters.rvdw_switch = 0.8;
    input->parameters.rvdw = input->parameters.rcoulomb = 1.2;
    expect_all_lennard_jones(arena, input);
  }
}

TEST(so_many_beads_that_a_gpu_takes_the_waters_apart) {
  expect_all_lennard_jones(arena, solution_of(arena, 10, 0.28, WEAK_TYPE, MODIFIER_POTENTIAL_SHIFT));
}

TEST(beads_that_a_cpu_groups) {
  expect_all_lennard_jones(arena, solution(arena, 0.28, WEAK_TYPE, MODIFIER_POTENTIAL_SHIFT));
}

TEST(runs_repeat_bit_for_bit) {
  film_split_coulomb(splitting_of_shares(0.55, (double[]){1, -1, 33, -18, 85}));
  film_run_repeatably(arena, solution(arena, 0, WEAK_TYPE, MODIFIER_POTENTIAL_SHIFT),
                      (Script){.steps = 45, .every = 9, .list_interval = 20});
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(water_whose_hydrogens_have_no_lennard_jones),
      cmocka_unit_test(water_whose_hydrogens_hardly_feel_each_other),
      cmocka_unit_test(water_like_any_cluster_with_a_force_switch),
      cmocka_unit_test(a_switch_that_few_near_pairs_reach),
      cmocka_unit_test(so_many_beads_that_a_gpu_takes_the_waters_apart),
      cmocka_unit_test(beads_that_a_cpu_groups),
      cmocka_unit_test(runs_repeat_bit_for_bit),
  };
  return film_main(argc, argv, tests, COUNT_OF(tests));
}
