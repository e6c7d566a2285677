/* Free energy of atoms that change their charge, type and mass. */
#include <string.h>

#include "forces/probe.h"
#include "support/all_pairs.h"

enum { PERTURBED = 10, DUMMY = 3 };

static const double LAMBDAS[LAMBDA_COUNT][PROBE_STATES] = {[LAMBDA_MASS] = {0, 0.5, 1},
                                                           [LAMBDA_COUL] = {0, 0.375, 1},
                                                           [LAMBDA_VDW] = {0, 0.625, 1},
                                                           [LAMBDA_BONDED] = {0, 0.25, 1}};

/* Of the first atoms some vanish, some appear, and some only change. Two have a 1-4 pair. */
static RunInput *mutant(Arena *arena, Recipe recipe) {
  RunInput *input = mixture_create(arena, recipe);
  Atom *atoms = mixture_molecule(input)->atoms;
  for (int i = 0; i < PERTURBED; i++) {
    atoms[i].type = i % 3 == 0 ? DUMMY : i % 2;
    atoms[i].type_b = i % 3 == 1 ? DUMMY : 2;
    atoms[i].charge = atoms[i].type == DUMMY ? 0 : 0.25;
    atoms[i].charge_b = atoms[i].type_b == DUMMY ? 0 : -0.375;
  }
  probe_use_states(arena, input, LAMBDAS);
  FreeEnergy *fep = &input->parameters.fep;
  fep->sc_alpha = 0.5;
  fep->sc_coul = true;
  fep->sc_gapsys_scale_linpoint_lj = 0.95;
  fep->sc_gapsys_scale_linpoint_q = 0.35;
  return input;
}

static const Recipe LIQUID = {.seed = 2, .chains = 40, .shortest = 3, .longest = 5, .charge = 0.4, .temperature = 300};

/* A droplet that lies within the cut-off, whose steps would spoil finite differences. A vanishing atom is deep inside
 * the soft core of another. */
static RunInput *droplet(Arena *arena) {
  RunInput *input = mutant(
      arena,
      (Recipe){
          .seed = 4, .box = SKEWED_BOX, .chains = 4, .shortest = 3, .links = LINKS_NONE, .charge = 0.4, .radius = 0.3});
  input->parameters.rcoulomb = input->parameters.rvdw = 1.15;
  input->parameters.rvdw_switch = 0.5;
  const InteractionParameters pair = {.type = INTERACTION_LJ_14, .lj_14 = {1e-3, 5e-7, 0, 0}};
  mixture_add_term(arena, input, pair, (int[]){0, 2});
  mixture_add_term(arena, input, pair, (int[]){2, 4});
  return input;
}

static void expect_derivatives(Arena *arena, RunInput *input, const char *name) {
  probe_expect_gradient(arena, input, name, 12, VIRIAL_WHOLE);
  assert_int_equal(probe_expect_slopes(arena, input, name), 1 << LAMBDA_COUL | 1 << LAMBDA_VDW);
}

TEST(soft_cores_have_the_forces_and_slopes_of_their_energies) {
  const struct {
    const char *name;
    ScFunction function;
    int power;
    double alpha;
    CoulombType coulomb;
    Modifier modifier;
  } cases[] = {{"linear", SC_FUNCTION_BEUTLER, 1, 0, COULOMB_CUTOFF, MODIFIER_NONE},
               {"Beutler, PME", SC_FUNCTION_BEUTLER, 1, 0.5, COULOMB_PME, MODIFIER_FORCE_SWITCH},
               {"Beutler, squared", SC_FUNCTION_BEUTLER, 2, 0.7, COULOMB_REACTION_FIELD, MODIFIER_POTENTIAL_SWITCH},
               {"Gapsys, Ewald", SC_FUNCTION_GAPSYS, 1, 0, COULOMB_EWALD, MODIFIER_POTENTIAL_SHIFT},
               {"Gapsys, field", SC_FUNCTION_GAPSYS, 1, 0, COULOMB_REACTION_FIELD, MODIFIER_FORCE_SWITCH}};
  for (size_t c = 0; c < COUNT_OF(cases); c++) {
    RunInput *input = droplet(arena);
    Parameters *p = &input->parameters;
    mixture_use_pme(input);
    for (int d = 0; d < 3 && cases[c].coulomb == COULOMB_EWALD; d++) p->fourier_n[d] = 4;
    p->coulombtype = cases[c].coulomb;
    p->vdw_modifier = cases[c].modifier;
    p->dispcorr = DISPCORR_ENER;
    p->fep.sc_function = cases[c].function;
    p->fep.sc_power = cases[c].power;
    p->fep.sc_alpha = cases[c].alpha;
    assert_int_equal(probe_expect_slopes(arena, input, cases[c].name), 1 << LAMBDA_COUL | 1 << LAMBDA_VDW);
    p->dispcorr = DISPCORR_NO;
    probe_expect_gradient(arena, input, cases[c].name, 12, VIRIAL_WHOLE);
  }
}

TEST(plain_soft_pairs_have_their_derivatives) {
  expect_derivatives(arena, droplet(arena), "Beutler");
}

TEST(lj_pme_has_its_derivatives) {
  for (int rule = 0; rule < LJ_PME_COUNT; rule++) {
    RunInput *input = droplet(arena);
    mixture_use_pme(input);
    input->parameters.vdwtype = VDW_PME;
    input->parameters.vdw_modifier = MODIFIER_POTENTIAL_SHIFT;
    input->parameters.ewald_rtol_lj = 0.01;
    input->parameters.lj_pme_comb_rule = rule;
    expect_derivatives(arena, input, lj_pme_comb_rule_names[rule]);
  }
}

/* The mesh has 0.625 c6 / r^6 = 0.3 kJ/mol of this pair, and about 1e-4 of its images. */
TEST(lj_pme_leaves_nothing_of_a_perturbed_exclusion_beyond_the_cutoff) {
  RunInput *input = mixture_create(
      arena, (Recipe){.box = {{{6, 0, 0}, {0, 6, 0}, {0, 0, 6}}}, .chains = 1, .shortest = 2, .links = LINKS_NONE});
  Parameters *p = &input->parameters;
  Atom *atoms = mixture_molecule(input)->atoms;
  *input->topology.lj = (LennardJones){0.5, 0};
  for (int i = 0; i < 2; i++) {
    atoms[i].type = DUMMY;
    atoms[i].type_b = 0;
    memcpy(input->state.x[i], (float[]){1 + (float)i, 1, 1}, sizeof input->state.x[i]);
  }
  probe_use_states(arena, input, LAMBDAS);
  p->vdwtype = VDW_PME;
  p->vdw_modifier = MODIFIER_POTENTIAL_SHIFT;
  p->ewald_rtol_lj = 0.3;
  p->pme_order = 8;
  for (int d = 0; d < 3; d++) p->fourier_n[d] = 48;
  const Still still = probe_still(arena, input);
  assert_true(p->rvdw < 1 && still.energies.term[INTERACTION_LJ_RECIPROCAL] < -1);
  NEAR(still.potential, 0, 1e-3);
  NEAR(still.energies.term[INTERACTION_DVDL_VDW], 0, 1e-3);
  NEAR(still.f[0][0], 0, 1e-3);
}

TEST(plain_fields_refuse_a_perturbed_exclusion_beyond_the_cutoff) {
  RunInput *input = mixture_create(
      arena, (Recipe){.box = {{{4, 0, 0}, {0, 4, 0}, {0, 0, 4}}}, .chains = 1, .shortest = 2, .links = LINKS_NONE});
  Parameters *p = &input->parameters;
  Atom *atoms = mixture_molecule(input)->atoms;
  p->coulombtype = COULOMB_REACTION_FIELD;
  probe_use_states(arena, input, LAMBDAS);
  for (int i = 0; i < 2; i++) {
    atoms[i].charge = 0.1;
    atoms[i].charge_b = 0;
    memcpy(input->state.x[i], (float[]){1 + (float)(i * (p->rcoulomb - 0.02)), 1, 1}, sizeof(float[3]));
    memcpy(input->state.v[i], (float[]){i ? 1 : -1, 0, 0}, sizeof(float[3]));
  }
  Simulation *simulation = NULL;
  const SimulationOptions options = film_options();
  OK(simulation_create(input, &options, &simulation, error));
  FAILS(simulation_run(simulation, &input->state, true, &(Observer){.wants = film_wants_nothing}, error), UNSTABLE,
        "farther apart than rcoulomb, at atom 1");
  assert_null(strstr(error->message, "step 0:"));
  simulation_destroy(simulation);
}

static void expect_end_states(Arena *arena, RunInput *input) {
  for (int state = 0; state < PROBE_STATES; state += 2) {
    input->parameters.fep.init_lambda_state = state;
    Shot shot = film_still(arena, input, &input->state.box, (const float(*)[3])input->state.x);
    Atom *atoms = mixture_molecule(input)->atoms;
    for (int i = 0; i < input->topology.atom_count && state > 0; i++) {
      atoms[i].type = atoms[i].type_b;
      atoms[i].charge = atoms[i].charge_b;
    }
    assert_true(all_pairs_expect(input, &shot) > 500);
  }
}

TEST(end_states_are_plain_systems) {
  for (int variant = 0; variant < 4; variant++) {
    Recipe recipe = LIQUID;
    if (variant % 2) recipe.box = (Box){{{2.2, 0, 0}, {0, 2.2, 0}, {1.1, 1.1, 1.556}}};
    RunInput *input = mutant(arena, recipe);
    if (variant / 2) mixture_use_pme(input);
    input->parameters.fep.sc_function = variant % 2;
    expect_end_states(arena, input);
  }
}

TEST(an_atom_with_more_partners_than_its_row_holds_loses_none) {
  expect_end_states(arena,
                    mutant(arena, (Recipe){.seed = 1, .chains = 760, .charge = 0.1, .radius = 0.45, .spacing = 0.05}));
}

/* The first box is thin, the second is skewed, and the last has more bins than slots. */
TEST(many_perturbed_atoms_find_their_partners_in_bins) {
  const Recipe recipes[] = {{.box = {{{9, 0, 0}, {0, 3.1, 0}, {0, 0, 1.9}}}},
                            {.box = {{{6, 0, 0}, {0, 6, 0}, {3, 3, 4.243}}}},
                            {.box = {{{60, 0, 0}, {0, 50, 0}, {0, 0, 40}}}, .radius = 3}};
  for (size_t r = 0; r < COUNT_OF(recipes); r++) {
    Recipe recipe = recipes[r];
    recipe.chains = 440;
    recipe.shortest = 3;
    recipe.charge = 0.4;
    recipe.spacing = 0.22;
    RunInput *input = mutant(arena, recipe);
    Atom *atoms = mixture_molecule(input)->atoms;
    for (int i = PERTURBED; i < input->topology.atom_count; i++)
      atoms[i].charge_b = atoms[i].charge + (i % 8 ? 0.125 : 0);
    expect_end_states(arena, input);
  }
}

TEST(a_vanished_atom_may_lie_on_another) {
  for (int function = 0; function < SC_FUNCTION_COUNT; function++) {
    RunInput *input = mutant(arena, LIQUID);
    input->parameters.fep.sc_function = function;
    mixture_molecule(input)->atoms[50].type = mixture_molecule(input)->atoms[50].type_b = 0;
    memcpy(input->state.x[50], input->state.x[1], sizeof input->state.x[0]);
    for (int state = 1; state < PROBE_STATES; state++) {
      input->parameters.fep.init_lambda_state = state;
      const Still still = probe_still(arena, input);
      assert_true(fabs(still.energies.term[INTERACTION_DVDL_VDW]) < 1e9);
      assert_true(modules_foreign_energy(input, still.readings, 0) > 1e9);
    }
  }
}

/* The energy grows by the integral of dH/dlambda. */
TEST(plain_slow_growth_does_the_work_of_its_slope_and_repeats) {
  enum { STEPS = 157 };
  RunInput *input = mutant(arena, LIQUID);
  FreeEnergy *fep = &input->parameters.fep;
  input->parameters.vdw_modifier = MODIFIER_FORCE_SWITCH;
  input->parameters.dt = 0.0005;
  *fep = (FreeEnergy){.init_lambda_state = -1,
                      .init_lambda = 0.2,
                      .delta_lambda = 0.004,
                      .sc_alpha = 0.5,
                      .sc_coul = true,
                      .sc_r_power = 6,
                      .sc_power = 1,
                      .sc_sigma = 0.3,
                      .separate_dvdl[LAMBDA_FEP] = true};
  const Film film = film_run_repeatably(arena, input, (Script){.steps = STEPS});
  double work = 0;
  for (int s = 0; s <= STEPS; s++) {
    work += (s % STEPS ? 1 : 0.5) * fep->delta_lambda * film.shots[s].energies.term[INTERACTION_DVDL_REMAINING];
  }
  assert_true(fabs(work) > 5);
  NEAR(
      film.shots[STEPS].energies.term[INTERACTION_TOTAL_ENERGY] - film.shots[0].energies.term[INTERACTION_TOTAL_ENERGY],
      work, 0.01 * fabs(work));
}

/* Two atoms that spin about each other: their constraint pulls with mu v^2 / r, and lambda would lengthen it. */
TEST(a_rotor_has_the_slopes_of_its_masses_and_its_length) {
  RunInput *input = mixture_create(arena, (Recipe){.chains = 1, .shortest = 2, .links = LINKS_CONSTRAINED});
  Atom *atoms = mixture_molecule(input)->atoms;
  input->topology.parameters[0].constraint.length = 0.14;
  input->topology.parameters[0].constraint.length_b = 0.18;
  for (int i = 0; i < 2; i++) {
    atoms[i].mass = 10;
    atoms[i].mass_b = 14;
    memcpy(input->state.x[i], (float[]){1 + 0.15F * (float)i, 1, 1}, sizeof input->state.x[i]);
    input->state.v[i][1] = i ? 0.5F : -0.5F;
  }
  probe_use_states(arena, input, LAMBDAS);
  Film film = film_run(arena, input, (Script){.steps = 20});
  const double *term = film.shots[20].energies.term;
  NEAR(term[INTERACTION_KINETIC_ENERGY], 12 * 0.25, 0.01);
  NEAR(term[INTERACTION_DKDL], 4 * 0.25, 0.003);
  NEAR(term[INTERACTION_DVDL_BONDED], -6 * 1 / 0.15 * 0.04, 0.05);

  /* From the middle state to 0.314 of the way to the last. The speed times the length is kept, whatever the mass. */
  input->parameters.fep.delta_lambda = 0.001;
  film = film_run_repeatably(arena, input, (Script){.steps = 157});
  const Shot *last = &film.shots[157];
  const double length = 0.15 + 0.314 * 0.03;
  const double radial = 0.002 * 0.03 / input->parameters.dt / 2;
  NEAR(hypotf(last->x[1][0] - last->x[0][0], last->x[1][1] - last->x[0][1]), length, 1e-6);
  NEAR(last->energies.term[INTERACTION_KINETIC_ENERGY],
       (12 + 0.314 * 2) * (pow(0.5 * 0.15 / length, 2) + radial * radial), 0.01);
}

/* All masses double from A to B, so halfway the kinetic energy is 1.5 times its own slope. Beside the flow, the atoms
 * have a velocity in common. */
TEST(plain_a_flow_has_no_share_in_the_slope_of_the_masses) {
  for (int deforms = 0; deforms < 2; deforms++) {
    RunInput *input = mixture_create(arena, (Recipe){.chains = 100, .temperature = 300});
    Atom *atoms = mixture_molecule(input)->atoms;
    probe_use_states(arena, input, LAMBDAS);
    *(deforms ? &input->parameters.deform[2][0] : &input->parameters.cos_acceleration) = deforms ? 2 : 50;
    for (int i = 0; i < input->state.atom_count; i++) {
      atoms[i].mass_b = 2 * atoms[i].mass;
      input->state.v[i][0] += (float)(2 * input->state.x[i][2] / input->state.box.m[2][2]);
      input->state.v[i][2] += 3;
    }
    const Film film = film_run_repeatably(arena, input, (Script){.steps = 60, .every = 5, .list_interval = 20});
    for (const Shot *shot = film.shots; shot < film.shots + film.count; shot++)
      NEAR(1.5 * shot->energies.term[INTERACTION_DKDL] / shot->energies.term[INTERACTION_KINETIC_ENERGY], 1, 1e-5);
  }
}

/* A length that changes at a steady rate needs no force, from the first step of the path to the last. */
TEST(a_growing_constraint_feels_no_jolt_at_the_ends_of_the_path) {
  enum { STEPS = 100 };
  static double halves[] = {0, 0.5, 1};
  for (int variant = 0; variant < 4; variant++) {
    const bool rises = variant & 1;
    RunInput *input = mixture_create(arena, (Recipe){.chains = 1, .shortest = 2, .links = LINKS_CONSTRAINED});
    Parameters *p = &input->parameters;
    input->topology.parameters[0].constraint.length = 0.15;
    input->topology.parameters[0].constraint.length_b = 0.14;
    for (int i = 0; i < 2; i++) memcpy(input->state.x[i], (float[]){1 + 0.145F * (float)i, 1, 1}, sizeof(float[3]));
    p->continuation = false;
    p->free_energy = FREE_ENERGY_YES;
    p->fep = (FreeEnergy){.init_lambda_state = -1,
                          .init_lambda = !rises,
                          .delta_lambda = rises ? 0.01F : -0.01F,
                          .state_count = variant & 2 ? 3 : 0,
                          .sc_r_power = 6,
                          .separate_dvdl[LAMBDA_FEP] = true};
    for (int c = 0; c < LAMBDA_COUNT; c++) p->fep.lambdas[c] = halves;
    const Film film = film_run_repeatably(arena, input, (Script){.steps = STEPS + 5});
    /* A jolt would be about 5. */
    for (int s = 0; s <= STEPS; s++) NEAR(film.shots[s].energies.term[INTERACTION_DVDL_REMAINING], 0, 0.1);
    const Shot *last = &film.shots[STEPS + 5];
    if (!rises || variant & 2) NEAR(last->x[1][0] - last->x[0][0], rises ? 0.14 : 0.15, 1e-6);
  }
}

/* With mts, the constraints' force comes from a trial move, which must aim at the same lengths. */
TEST(a_growing_constraint_feels_no_force_with_mts) {
  RunInput *input = mixture_create(arena, (Recipe){.chains = 1, .shortest = 2, .links = LINKS_CONSTRAINED});
  Parameters *p = &input->parameters;
  input->topology.parameters[0].constraint.length = 0.15;
  input->topology.parameters[0].constraint.length_b = 0.14;
  for (int i = 0; i < 2; i++) memcpy(input->state.x[i], (float[]){1 + 0.15F * (float)i, 1, 1}, sizeof(float[3]));
  mixture_use_pme(input);
  p->continuation = false;
  p->mts = true;
  p->mts_levels = 2;
  p->mts_level = (MtsLevel[]){{0, 1}, {1 << MTS_LONGRANGE_NONBONDED, 2}};
  p->free_energy = FREE_ENERGY_YES;
  p->fep =
      (FreeEnergy){.init_lambda_state = -1, .delta_lambda = 0.005F, .sc_r_power = 6, .separate_dvdl[LAMBDA_FEP] = true};
  const Film film = film_run_repeatably(arena, input, (Script){.steps = 130, .every = 2});
  for (int s = 0; s < film.count; s++) NEAR(film.shots[s].energies.term[INTERACTION_DVDL_REMAINING], 0, 0.1);
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(soft_cores_have_the_forces_and_slopes_of_their_energies),
      cmocka_unit_test(plain_soft_pairs_have_their_derivatives),
      cmocka_unit_test(lj_pme_has_its_derivatives),
      cmocka_unit_test(lj_pme_leaves_nothing_of_a_perturbed_exclusion_beyond_the_cutoff),
      cmocka_unit_test(plain_fields_refuse_a_perturbed_exclusion_beyond_the_cutoff),
      cmocka_unit_test(end_states_are_plain_systems),
      cmocka_unit_test(an_atom_with_more_partners_than_its_row_holds_loses_none),
      cmocka_unit_test(many_perturbed_atoms_find_their_partners_in_bins),
      cmocka_unit_test(a_vanished_atom_may_lie_on_another),
      cmocka_unit_test(a_rotor_has_the_slopes_of_its_masses_and_its_length),
      cmocka_unit_test(plain_a_flow_has_no_share_in_the_slope_of_the_masses),
      cmocka_unit_test(a_growing_constraint_feels_no_jolt_at_the_ends_of_the_path),
      cmocka_unit_test(a_growing_constraint_feels_no_force_with_mts),
      cmocka_unit_test(plain_slow_growth_does_the_work_of_its_slope_and_repeats),
  };
  return film_main(argc, argv, tests, COUNT_OF(tests));
}
