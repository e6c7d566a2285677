/* The engine's forces, energies and virial against a sum over all pairs, at the start of a run and along it. */
#include <math.h>

#include "support/all_pairs.h"

static const Recipe LIQUID = {.seed = 1, .chains = 70, .longest = 5, .charge = 0.5, .temperature = 300};

/* Shots fall at many ages of the lists. Returns the fewest pairs that one had. */
static int expect_run(Arena *arena, const RunInput *input, int steps, int every) {
  const Film film = film_run(arena, input, (Script){.steps = steps, .every = every});
  assert_true(film.list_interval > 1 && film.list_interval < steps);
  int fewest = INT32_MAX;
  for (int s = 0; s < film.count; s++) fewest = (int)fmin(fewest, all_pairs_expect(input, &film.shots[s]));
  assert_true(fewest > 0);
  return fewest;
}

static void expect_with_field_and_mesh(Arena *arena, RunInput *input) {
  expect_run(arena, input, 120, 11);
  mixture_use_pme(input);
  expect_run(arena, input, 120, 33);
}

TEST(each_modifier_and_kind_of_coulomb) {
  const struct {
    CoulombType coulomb;
    Modifier coulomb_modifier, vdw_modifier;
    double epsilon_r, epsilon_rf, rvdw;
  } forms[] = {
      {COULOMB_REACTION_FIELD, MODIFIER_POTENTIAL_SHIFT, MODIFIER_NONE, 2, 54, 0.9},
      {COULOMB_CUTOFF, MODIFIER_POTENTIAL_SHIFT, MODIFIER_FORCE_SWITCH, 1, 1, 0.9},
      {COULOMB_CUTOFF, MODIFIER_NONE, MODIFIER_POTENTIAL_SWITCH, 1, 1, 0.9},
      {COULOMB_PME, MODIFIER_NONE, MODIFIER_FORCE_SWITCH, 1, 0, 0.9},
      {COULOMB_PME, MODIFIER_POTENTIAL_SHIFT, MODIFIER_POTENTIAL_SWITCH, 3, 0, 0.9},
      {COULOMB_PME, MODIFIER_POTENTIAL_SHIFT, MODIFIER_NONE, 1, 0, 0.75},
      {COULOMB_PME, MODIFIER_POTENTIAL_SHIFT, MODIFIER_POTENTIAL_SHIFT, 1, 0, 0.75},
      {COULOMB_PME, MODIFIER_POTENTIAL_SHIFT, MODIFIER_FORCE_SWITCH, 1, 0, 0.8},
      {COULOMB_PME, MODIFIER_POTENTIAL_SHIFT, MODIFIER_POTENTIAL_SWITCH, 1, 0, 0.8},
  };
  RunInput *input = mixture_create(arena, LIQUID);
  Parameters *p = &input->parameters;
  mixture_use_pme(input);
  for (size_t i = 0; i < COUNT_OF(forms); i++) {
    p->coulombtype = forms[i].coulomb;
    p->coulomb_modifier = forms[i].coulomb_modifier;
    p->vdw_modifier = forms[i].vdw_modifier;
    p->epsilon_r = forms[i].epsilon_r;
    p->epsilon_rf = forms[i].epsilon_rf;
    p->rvdw = forms[i].rvdw;
    expect_run(arena, input, 110, 70);
  }
}

TEST(atoms_that_start_several_boxes_away) {
  Recipe recipe = LIQUID;
  recipe.box = (Box){{{2.6, 0, 0}, {0.5, 2.6, 0}, {-0.9, 0.7, 2.6}}};
  RunInput *input = mixture_create(arena, recipe);
  const Shot at_home = film_still(arena, input, &input->state.box, (const float(*)[3])input->state.x);
  for (int i = 0; i < input->state.atom_count; i++) {
    for (int along = 0; along < 3; along++) {
      const double turns = (double)draw_below(&recipe.seed, 15) - 7;
      for (int d = 0; d < 3; d++) input->state.x[i][d] += (float)(turns * recipe.box.m[along][d]);
    }
  }
  const Shot away = film_still(arena, input, &input->state.box, (const float(*)[3])input->state.x);
  all_pairs_expect(input, &away);
  NEAR(away.energies.term[INTERACTION_POTENTIAL_ENERGY], at_home.energies.term[INTERACTION_POTENTIAL_ENERGY], 0.05);
  expect_run(arena, input, 120, 11);
}

TEST(a_sparse_cluster_in_a_large_triclinic_box) {
  Recipe recipe = LIQUID;
  recipe.box = (Box){{{40, 0, 0}, {19, 35, 0}, {-18, 17, 30}}};
  recipe.radius = 2;
  expect_run(arena, mixture_create(arena, recipe), 120, 11);
}

TEST(a_truncated_octahedron) {
  const double d = 2.8;
  Recipe recipe = LIQUID;
  recipe.box = (Box){{{d, 0, 0}, {d / 3, d * sqrt(8) / 3, 0}, {-d / 3, d * sqrt(2) / 3, d * sqrt(6) / 3}}};
  expect_with_field_and_mesh(arena, mixture_create(arena, recipe));
}

TEST(boxes_barely_over_twice_the_cutoff) {
  const double d = 1.801;
  const Box boxes[] = {{{{d, 0, 0}, {0, d, 0}, {0, 0, d}}}, {{{d, 0, 0}, {0, d, 0}, {d / 2, d / 2, d / sqrt(2)}}}};
  for (size_t b = 0; b < COUNT_OF(boxes); b++) {
    Recipe recipe = LIQUID;
    recipe.box = boxes[b];
    recipe.chains = 20;
    expect_with_field_and_mesh(arena, mixture_create(arena, recipe));
  }
}

/* The usual tolerance would allow lost pairs, and a plain cut-off makes each one show. */
TEST(a_near_vacuum_loses_no_pair_to_pruning) {
  const Box box = {{{9, 0, 0}, {0, 9, 0}, {0, 0, 9}}};
  RunInput *input = mixture_create(arena, (Recipe){.box = box, .chains = 150, .charge = 0.2, .temperature = 600});
  input->parameters.coulombtype = COULOMB_CUTOFF;
  input->parameters.verlet_buffer_tolerance = 0.005;
  input->parameters.dt = 0.004;
  const Film film = film_run(arena, input, (Script){.steps = 400, .list_interval = 100});
  assert_int_equal(film.list_interval, 100);
  for (int s = 0; s < film.count; s++) assert_true(all_pairs_expect(input, &film.shots[s]) > 0);
}

TEST(a_very_dense_spot) {
  const Box box = {{{6, 0, 0}, {0, 6, 0}, {0, 0, 6}}};
  RunInput *input = mixture_create(
      arena, (Recipe){.box = box, .chains = 1200, .charge = 0.02, .radius = 0.5, .spacing = 0.05, .temperature = 300});
  input->parameters.dt = 0.0005;
  assert_true(expect_run(arena, input, 101, 60) > 500000);
}

TEST(lists_that_overflow_in_mid_run) {
  const RunInput *input = mixture_implosion(arena);
  const Film film = film_run_repeatably(arena, input, (Script){.steps = 215, .every = 43});
  const int first = all_pairs_expect(input, &film.shots[0]);
  for (int s = 1; s < film.count - 1; s++) all_pairs_expect(input, &film.shots[s]);
  assert_true(all_pairs_expect(input, &film.shots[film.count - 1]) > 30 * first);
}

TEST(no_charges) {
  Recipe recipe = LIQUID;
  recipe.charge = 0;
  expect_with_field_and_mesh(arena, mixture_create(arena, recipe));
}

TEST(a_net_charge) {
  Recipe recipe = LIQUID;
  recipe.net_charge = 7;
  expect_with_field_and_mesh(arena, mixture_create(arena, recipe));
}

TEST(hundreds_of_types) {
  Recipe recipe = LIQUID;
  recipe.box = (Box){{{3.6, 0, 0}, {0, 3.6, 0}, {0, 0, 3.6}}};
  recipe.chains = 200;
  recipe.type_count = 700;
  expect_run(arena, mixture_create(arena, recipe), 110, 37);
}

/* Without their bonds, the atoms that share a cluster or an exclusion fly apart. */
TEST(excluded_atoms_that_part) {
  Recipe recipe = LIQUID;
  recipe.links = LINKS_NONE;
  recipe.charge = 0.2;
  RunInput *input = mixture_create(arena, recipe);
  input->parameters.dt = 0.004;
  mixture_use_pme(input);
  expect_run(arena, input, 320, 106);
}

/* Beads are too far apart for clusters, so a CPU groups them by place: with those of their own chain, which they
 * exclude, or with others. In the small boxes a group meets its own image. */
TEST(chains_of_beads) {
  const double d = 1.801;
  const Box boxes[] = {{{{d, 0, 0}, {0, d, 0}, {d / 2, d / 2, d / sqrt(2)}}},
                       {{{3.4, 0, 0}, {-1, 3.2, 0}, {1.5, 1, 3.3}}}};
  for (int b = 0; b < 2; b++) {
    const Recipe beads = {.seed = 5,
                          .box = boxes[b],
                          .chains = b ? 130 : 11,
                          .longest = 6,
                          .link = 0.31,
                          .charge = 0.5,
                          .temperature = 300};
    RunInput *input = mixture_create(arena, beads);
    expect_with_field_and_mesh(arena, input);
    film_run_repeatably(arena, input, (Script){.steps = 105, .every = 35});
  }
}

TEST(runs_repeat_bit_for_bit) {
  Recipe recipe = LIQUID;
  recipe.waters = 30;
  recipe.chains = 45;
  recipe.links = LINKS_CONSTRAINED;
  RunInput *input = mixture_create(arena, recipe);
  Parameters *p = &input->parameters;
  mixture_use_pme(input);
  p->continuation = false;
  p->tcoupl = TCOUPL_V_RESCALE;
  mixture_use_barostat(input, PCOUPL_C_RESCALE, PCOUPLTYPE_ISOTROPIC, 10);
  const Script script = {.steps = 127, .every = 9};
  const Film film = film_run_repeatably(arena, input, script);
  const Film again = film_run(arena, input, script);
  film_expect_same(&film, &again);
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_modifier_and_kind_of_coulomb),
      cmocka_unit_test(atoms_that_start_several_boxes_away),
      cmocka_unit_test(a_sparse_cluster_in_a_large_triclinic_box),
      cmocka_unit_test(a_truncated_octahedron),
      cmocka_unit_test(boxes_barely_over_twice_the_cutoff),
      cmocka_unit_test(a_near_vacuum_loses_no_pair_to_pruning),
      cmocka_unit_test(a_very_dense_spot),
      cmocka_unit_test(lists_that_overflow_in_mid_run),
      cmocka_unit_test(no_charges),
      cmocka_unit_test(a_net_charge),
      cmocka_unit_test(hundreds_of_types),
      cmocka_unit_test(excluded_atoms_that_part),
      cmocka_unit_test(chains_of_beads),
      cmocka_unit_test(runs_repeat_bit_for_bit),
  };
  return film_main(argc, argv, tests, COUNT_OF(tests));
}
