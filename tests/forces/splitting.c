/* The polynomial splitting of the Ewald sum, and how it is chosen. */
#include "base/units.h"
#include "forces/probe.h"
#include "model/quartic_window.h"

/* Its net charge, its skewed box and its excluded pairs beyond a short cut-off each have a formula of their own. */
static RunInput *solution(Arena *arena) {
  RunInput *input = mixture_create(arena, (Recipe){.seed = 5,
                                                   .box = SKEWED_BOX,
                                                   .waters = 60,
                                                   .chains = 12,
                                                   .shortest = 3,
                                                   .longest = 5,
                                                   .charge = 0.8,
                                                   .net_charge = 2,
                                                   .temperature = 300});
  mixture_use_pme(input);
  return input;
}

static SplitChoice choice_for(const RunInput *input) {
  saltus_error *error = &(saltus_error){0};
  SplitChoice choice;
  OK(split_choose(input, &choice, error));
  return choice;
}

static Splitting use_choice(const RunInput *input) {
  const Splitting splitting = choice_for(input).splitting;
  assert_true(splitting.is_polynomial);
  film_split_coulomb(splitting);
  return splitting;
}

static Still with_own_splitting(Arena *arena, const RunInput *input) {
  film_split_coulomb((Splitting){0});
  return probe_still(arena, input);
}

static Still converged(Arena *arena, RunInput input) {
  input.parameters.coulombtype = COULOMB_EWALD;
  input.parameters.ewald_rtol = 1e-7;
  for (int d = 0; d < 3; d++) input.parameters.fourier_n[d] = 15;
  return with_own_splitting(arena, &input);
}

static double force_error(const RunInput *input, const Still *still, const Still *exact) {
  double sum = 0;
  for (int i = 0; i < 3 * input->topology.atom_count; i++)
    sum += pow(still->f[i / 3][i % 3] - exact->f[i / 3][i % 3], 2);
  return sqrt(sum / input->topology.atom_count);
}

static double virial_error(const Still *still, const Still *exact) {
  double most = 0;
  for (int i = 0; i < 9; i++)
    most = fmax(most, fabs(still->energies.virial[i / 3][i % 3] - exact->energies.virial[i / 3][i % 3]));
  return most;
}

static void expect_as_exact(const RunInput *input, const Still *still, const Still *own, const Still *exact) {
  NEAR(force_error(input, still, exact), 0, force_error(input, own, exact));
  NEAR(still->potential, exact->potential, fabs(own->potential - exact->potential));
  NEAR(virial_error(still, exact), 0, virial_error(own, exact));
}

TEST(the_spectrum_and_its_fall_are_those_of_the_long_range_part) {
  enum { NODES = 4000 };
  const Splitting splitting = splitting_of_shares(0.7, (double[]){1, -1, 33, -18, 85});
  const CosineTransform spectrum = splitting_spectrum(&splitting), fall = splitting_spectrum_fall(&splitting);
  NEAR(splitting_long_range(&splitting, 0.7 - 1e-9), 1 / 0.7, 1e-8);
  for (int step = 1; step < 120; step++) {
    const double z = 0.33 * step;
    double lost = 0, slope = 0, integral = 0;
    for (int node = 0; node < NODES; node++) {
      const double x = (node + 0.5) / NODES;
      const double screen = (1 - 0.7 * x * splitting_long_range(&splitting, 0.7 * x)) / NODES;
      lost += screen * z * sin(z * x);
      slope += screen * (sin(z * x) + z * x * cos(z * x)) / (2 * z);
      integral += 4 * 0.7 * 0.7 * screen * x;
    }
    NEAR(cosine_transform_at(&spectrum, (float)(z * z)), 1 - lost, 1e-6 + 1e-8 * z * z);
    NEAR(cosine_transform_at(&fall, (float)(z * z)), slope, 1e-7);
    NEAR(splitting_short_range_integral(&splitting), integral, 1e-7);
  }
}

TEST(the_quartic_window_has_its_transform) {
  enum { NODES = 2000 };
  for (int step = 0; step < 40; step++) {
    const double angle = 0.01 * step * step;
    double sum = 0;
    for (int node = 0; node < NODES; node++) {
      const float t = ((float)node + 0.5F) / NODES;
      float weight[4], slope[4];
      quartic_window_at(t, weight, slope);
      for (int j = 0; j < 4; j++) sum += weight[j] * cos(angle * (j - 1.0 - t)) / NODES;
    }
    NEAR(window_transform((GridWindow){4, true, true}, angle), sum, 3e-7);
  }
}

TEST(the_choice_is_as_exact_as_the_input_asks) {
  for (int order = 4; order <= 5; order++) {
    RunInput *input = solution(arena);
    input->parameters.pme_order = order;
    if (order == 5) input->parameters.epsilon_r = 200; /* only so weak a liquid has its charges at random */
    const Still exact = converged(arena, *input);
    const Still own = with_own_splitting(arena, input);
    assert_true(use_choice(input).cutoff < 0.85 * input->parameters.rcoulomb);
    const Still chosen = probe_still(arena, input);
    expect_as_exact(input, &chosen, &own, &exact);
  }
}

TEST(excluded_pairs_may_lie_beyond_the_cutoff) {
  RunInput *input = solution(arena);
  const Still exact = converged(arena, *input);
  const Still own = with_own_splitting(arena, input);
  for (int d = 0; d < 3; d++) input->parameters.fourier_n[d] = 72;
  film_split_coulomb(splitting_of_shares(0.25, (double[]){5, -2, 274, -134, 857}));
  const Still still = probe_still(arena, input);
  expect_as_exact(input, &still, &own, &exact);
}

/* The quartic window's slopes jump at the grid's planes, which a finite difference must not cross. */
static void move_off_grid_planes(RunInput *input, int atoms) {
  const Box *box = &input->state.box;
  const Box reciprocal = box_reciprocal(box, 1);
  for (int i = 0; i < 3 * atoms; i++) {
    float *x = input->state.x[i / 3];
    const int points = input->parameters.fourier_n[i % 3];
    const double place = points * dot3(reciprocal.m[i % 3], (double[]){x[0], x[1], x[2]});
    const double shift = 0.3 * (0.5 - (place - floor(place))) / points;
    for (int d = 0; d < 3; d++) x[d] += (float)(shift * box->m[i % 3][d]);
  }
}

TEST(plain_forces_and_virial_are_derivatives_of_the_energy) {
  RunInput *input = mixture_create(
      arena, (Recipe){.seed = 6, .box = SKEWED_BOX, .chains = 12, .shortest = 3, .charge = 1, .net_charge = 1});
  probe_remove_lennard_jones(input);
  mixture_use_pme(input);
  use_choice(input);
  move_off_grid_planes(input, 9);
  probe_expect_smooth_gradient(arena, input, "polynomial splitting", 9, VIRIAL_WHOLE);
}

/* The soft core reaches to the input's cut-off, beyond both of the pair kernel's. */
TEST(free_energies_do_not_depend_on_the_splitting) {
  static const double lambdas[LAMBDA_COUNT][PROBE_STATES] = {[LAMBDA_COUL] = {0, 0.375, 1}};
  RunInput *input = solution(arena);
  Parameters *p = &input->parameters;
  Atom *atoms = mixture_molecule(input)->atoms;
  for (int i = 180; i < 187; i++) {
    atoms[i].charge_b = 0;
    atoms[i].type_b = 3;
  }
  probe_use_states(arena, input, lambdas);
  p->fep.sc_alpha = 4;
  p->fep.sc_coul = true;
  p->rvdw = 0.6;
  const Still exact = converged(arena, *input);
  const Still own = with_own_splitting(arena, input);
  use_choice(input);
  const Still chosen = probe_still(arena, input);
  expect_as_exact(input, &chosen, &own, &exact);
  const int slope = INTERACTION_DVDL_REMAINING + LAMBDA_COUL;
  NEAR(chosen.energies.term[slope], exact.energies.term[slope], 0.1);
  for (int state = 0; state < PROBE_STATES; state++)
    NEAR(modules_foreign_energy(input, chosen.readings, state), modules_foreign_energy(input, exact.readings, state),
         0.1);
}

/* Steps without energies have loops of their own, and either cut-off may be the longer. */
TEST(dynamics_repeats_and_has_the_forces_of_its_positions) {
  for (int variant = 0; variant < 3; variant++) {
    RunInput *input = solution(arena);
    if (variant == 1) input->parameters.vdw_modifier = MODIFIER_FORCE_SWITCH;
    if (variant == 2) input->parameters.rvdw = 0.5;
    assert_int_equal(use_choice(input).cutoff > input->parameters.rvdw, variant == 2);
    const Film film = film_run_repeatably(
        arena, input, (Script){.steps = 45, .every = 15, .contents = REPORT_F, .list_interval = 20});
    for (const Shot *shot = film.shots; shot < film.shots + film.count; shot++) {
      const Shot still = film_still(arena, input, &shot->box, (const float(*)[3])shot->x);
      assert_true(force_error(input, &(Still){.f = shot->f}, &(Still){.f = still.f}) < 0.02);
    }
  }
}

TEST(a_salt_takes_a_coarser_grid_and_is_as_exact) {
  RunInput *input = mixture_create(arena, (Recipe){.seed = 5, .chains = 300, .type_count = 3, .charge = 1});
  mixture_use_pme(input);
  input->parameters.epsilon_r = 200; /* as above */
  MoleculeType *ions = mixture_molecule(input);
  ions->residue_count = ions->atom_count;
  ions->residues = test_memory(arena, ions->atom_count, sizeof(Residue));
  for (int i = 0; i < ions->atom_count; i++) ions->atoms[i].residue = i;
  const Still exact = converged(arena, *input);
  const Still own = with_own_splitting(arena, input);
  const Splitting splitting = use_choice(input);
  NEAR(splitting.cutoff, input->parameters.rvdw, 0);
  assert_true(splitting_grid(&splitting, &input->parameters).n[0] < input->parameters.fourier_n[0]);
  const Still chosen = probe_still(arena, input);
  expect_as_exact(input, &chosen, &own, &exact);
}

static Box cube_of(double edge) {
  return (Box){{{edge, 0, 0}, {0, edge, 0}, {0, 0, edge}}};
}

/* Of unit charges in rock salt: the sum of r times the force on one, over the pairs that the cut-off drops. */
static double dropped_in_rock_salt(const Splitting *splitting, double spacing) {
  double sum = 0;
  for (int n = 0; n < 21 * 21 * 21; n++) {
    const int site[3] = {n % 21 - 10, n / 21 % 21 - 10, n / 21 / 21 - 10};
    const double r = spacing * hypot(hypot(site[0], site[1]), site[2]), x = splitting->beta * r;
    const double sign = (site[0] + site[1] + site[2]) % 2 ? -1 : 1;
    if (r > splitting->cutoff) sum += sign * (erfc(x) + 2 / sqrt(PI) * x * exp(-x * x)) / r;
  }
  return sum;
}

TEST(a_crystal_keeps_its_splitting_and_has_the_virial_of_madelung) {
  enum { SIDE = 10, IONS = SIDE * SIDE * SIDE };
  const double madelung = 1.7475645946, spacing = 0.29;
  RunInput *input = mixture_create(arena, (Recipe){.box = cube_of(SIDE * spacing), .chains = IONS, .spacing = 0.1});
  for (int i = 0; i < IONS; i++) {
    const int site[3] = {i % SIDE, i / SIDE % SIDE, i / SIDE / SIDE};
    for (int d = 0; d < 3; d++) input->state.x[i][d] = (float)(spacing * site[d]);
    Atom *ion = mixture_molecule(input)->atoms + i;
    ion->charge = ion->charge_b = (site[0] + site[1] + site[2]) % 2 ? 1 : -1;
  }
  probe_remove_lennard_jones(input);
  mixture_use_pme(input);
  input->parameters.rcoulomb = 1.2;
  assert_false(choice_for(input).splitting.is_polynomial);
  input->parameters.pme_order = 8;
  for (int d = 0; d < 3; d++) input->parameters.fourier_n[d] = 48;
  const Splitting splitting = choice_for(input).splitting;
  film_split_coulomb(splitting);
  const double virial = IONS * COULOMB_FACTOR * (madelung / spacing + dropped_in_rock_salt(&splitting, spacing)) / 12;
  NEAR(probe_still(arena, input).energies.virial[0][0], virial, 6e-6 * virial);
}

TEST(a_droplet_gets_no_long_polynomial_cutoff) {
  for (int is_droplet = 0; is_droplet < 2; is_droplet++) {
    RunInput *input = mixture_create(arena, (Recipe){.box = cube_of(3.3 * (1 + is_droplet)),
                                                     .waters = 900,
                                                     .charge = 0.8,
                                                     .radius = 2 * is_droplet,
                                                     .spacing = 0.15});
    mixture_use_pme(input);
    assert_true(choice_for(input).splitting.is_polynomial);
    input->parameters.rcoulomb = 1.6;
    assert_int_equal(choice_for(input).splitting.is_polynomial, !is_droplet);
  }
}

TEST(a_droplet_in_oil_is_a_droplet) {
  RunInput *input =
      mixture_create(arena, (Recipe){.box = cube_of(4.4), .waters = 1200, .charge = 0.8, .spacing = 0.15});
  mixture_use_pme(input);
  input->parameters.rcoulomb = 1.6;
  assert_true(choice_for(input).splitting.is_polynomial);
  for (int i = 0; i < input->topology.atom_count; i++) {
    Atom *atom = mixture_molecule(input)->atoms + i;
    if (box_distance(&input->state.box, input->state.x[i - i % 3], (float[3]){0}) > 1.5)
      atom->charge = atom->charge_b = 0;
  }
  const Splitting splitting = choice_for(input).splitting;
  assert_false(splitting.is_polynomial || splitting.is_for_crystal);
}

TEST(two_layers_of_salt_under_water_are_a_crystal_at_any_cutoff) {
  enum { SIDE = 10, WATERS = 700, IONS = 2 * SIDE * SIDE };
  const double spacing = 0.29;
  RunInput *input = mixture_create(
      arena, (Recipe){.box = cube_of(SIDE * spacing), .waters = WATERS, .chains = IONS, .charge = 0.8, .spacing = 0.1});
  mixture_use_pme(input);
  for (int i = 0; i < IONS; i++) {
    Atom *ion = mixture_molecule(input)->atoms + 3 * WATERS + i;
    ion->charge = ion->charge_b = (i + i / SIDE + i / SIDE / SIDE) % 2 ? 1 : -1;
  }
  assert_false(choice_for(input).splitting.is_for_crystal);
  for (int i = 0; i < IONS; i++) {
    const int site[3] = {i % SIDE, i / SIDE % SIDE, i / SIDE / SIDE};
    for (int d = 0; d < 3; d++) input->state.x[3 * WATERS + i][d] = (float)(spacing * site[d]);
  }
  for (int tenths = 9; tenths <= 14; tenths++) {
    input->parameters.rcoulomb = 0.1 * tenths;
    assert_true(choice_for(input).splitting.is_for_crystal);
  }
}

TEST(a_liquid_that_its_bath_may_freeze_is_taken_for_a_crystal) {
  RunInput *input = solution(arena);
  Parameters *p = &input->parameters;
  TemperatureGroup *bath = p->temperature_groups;
  *bath = (TemperatureGroup){.degrees_of_freedom = 400, .ref_t = 250, .tau_t = 1};
  assert_true(choice_for(input).splitting.is_polynomial);
  p->tcoupl = TCOUPL_V_RESCALE;
  assert_true(choice_for(input).splitting.is_for_crystal);
  bath->degrees_of_freedom = 0;
  assert_true(choice_for(input).splitting.is_polynomial);

  *bath = (TemperatureGroup){.degrees_of_freedom = 400, .ref_t = 273, .tau_t = 1};
  assert_true(choice_for(input).splitting.is_polynomial);
  bath->annealing = ANNEALING_SINGLE;
  bath->annealing_npoints = 3;
  bath->annealing_temp = (double[]){300, 230, 300};
  assert_true(choice_for(input).splitting.is_for_crystal);
  bath->tau_t = -1;
  assert_true(choice_for(input).splitting.is_polynomial);

  p->fep.state_count = 2;
  p->fep.temperatures = (double[]){300, 260};
  assert_true(choice_for(input).splitting.is_for_crystal);
}

TEST(an_odd_order_on_a_coarse_grid_is_as_exact_as_the_input_asks) {
  for (int order = 3; order <= 5; order += 2) {
    RunInput *input = solution(arena);
    input->parameters.pme_order = order;
    input->parameters.epsilon_r = 200; /* as above */
    for (int d = 0; d < 3; d++) input->parameters.fourier_n[d] = 14;
    const Still exact = converged(arena, *input);
    const Still own = with_own_splitting(arena, input);
    const SplitChoice choice = choice_for(input);
    const double error = force_error(input, &own, &exact);
    NEAR(choice.input_errors.on[PROBE_ATOM], 0, error);
    use_choice(input);
    const Still chosen = probe_still(arena, input);
    NEAR(force_error(input, &chosen, &exact), 0, error);
  }
}

TEST(a_loose_tolerance_or_a_coarse_grid_gets_no_very_short_cutoff) {
  RunInput *input = mixture_create(arena, (Recipe){.box = cube_of(3), .waters = 700, .charge = 0.8, .spacing = 0.15});
  mixture_use_pme(input);
  input->parameters.ewald_rtol = 1e-2;
  NEAR(choice_for(input).splitting.cutoff, 0.52, 1e-9);
  for (int d = 0; d < 3; d++) input->parameters.fourier_n[d] = 60;
  NEAR(choice_for(input).splitting.cutoff, 0.42, 1e-9);
  for (int d = 0; d < 3; d++) input->parameters.fourier_n[d] = 20;
  NEAR(choice_for(input).splitting.cutoff, 0.68, 1e-9);
  input->parameters.rcoulomb = 1;
  NEAR(choice_for(input).splitting.cutoff, 0.74, 1e-9);
}

TEST(the_choice_follows_the_accuracy_and_not_the_positions) {
  RunInput *input = solution(arena);
  Parameters *p = &input->parameters;
  const SplitChoice first = choice_for(input);
  for (int probe = 0; probe < PROBE_COUNT; probe++)
    assert_true(first.errors.on[probe] > 0 && first.errors.on[probe] <= first.input_errors.on[probe]);
  for (int i = 0; i < input->topology.atom_count; i++) input->state.x[i][0] += 2.6F * (float)(i % 3) + 0.8F;
  const SplitChoice moved = choice_for(input);
  assert_memory_equal(moved.splitting.b, first.splitting.b, sizeof first.splitting.b);
  p->rcoulomb = 1.15;
  const SplitChoice tighter = choice_for(input);
  assert_true(tighter.splitting.cutoff > first.splitting.cutoff);
  assert_ptr_equal(split_safer(&first, &tighter), &tighter);
  p->pme_order = 10;
  for (int d = 0; d < 3; d++) p->fourier_n[d] *= 2;
  p->ewald_rtol = 1e-9;
  const SplitChoice tightest = choice_for(input);
  assert_false(tightest.splitting.is_polynomial);
  assert_ptr_equal(split_safer(&tightest, &tighter), &tightest);
  assert_ptr_equal(split_safer(&tighter, &tightest), &tightest);
}

TEST(some_inputs_keep_their_own_splitting) {
  for (int variant = 0; variant < 6; variant++) {
    RunInput *input = solution(arena);
    Atom *atoms = mixture_molecule(input)->atoms;
    if (variant == 0) input->parameters.mts = true;
    if (variant == 1) input->parameters.coulombtype = COULOMB_EWALD;
    if (variant == 2) input->parameters.epsilon_r = 0;
    if (variant == 3) mixture_divide(arena, input, GROUP_ENERGY, 2, 3);
    if (variant == 5) input->parameters.deform[2][2] = 0.001;
    for (int i = 0; variant == 4 && i < input->topology.atom_count; i++) atoms[i].charge = atoms[i].charge_b = 0;
    assert_false(choice_for(input).splitting.is_polynomial);
  }
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(the_spectrum_and_its_fall_are_those_of_the_long_range_part),
                                     cmocka_unit_test(the_quartic_window_has_its_transform),
                                     cmocka_unit_test(the_choice_is_as_exact_as_the_input_asks),
                                     cmocka_unit_test(a_salt_takes_a_coarser_grid_and_is_as_exact),
                                     cmocka_unit_test(a_crystal_keeps_its_splitting_and_has_the_virial_of_madelung),
                                     cmocka_unit_test(a_droplet_gets_no_long_polynomial_cutoff),
                                     cmocka_unit_test(a_droplet_in_oil_is_a_droplet),
                                     cmocka_unit_test(two_layers_of_salt_under_water_are_a_crystal_at_any_cutoff),
                                     cmocka_unit_test(a_liquid_that_its_bath_may_freeze_is_taken_for_a_crystal),
                                     cmocka_unit_test(an_odd_order_on_a_coarse_grid_is_as_exact_as_the_input_asks),
                                     cmocka_unit_test(a_loose_tolerance_or_a_coarse_grid_gets_no_very_short_cutoff),
                                     cmocka_unit_test(excluded_pairs_may_lie_beyond_the_cutoff),
                                     cmocka_unit_test(plain_forces_and_virial_are_derivatives_of_the_energy),
                                     cmocka_unit_test(free_energies_do_not_depend_on_the_splitting),
                                     cmocka_unit_test(dynamics_repeats_and_has_the_forces_of_its_positions),
                                     cmocka_unit_test(the_choice_follows_the_accuracy_and_not_the_positions),
                                     cmocka_unit_test(some_inputs_keep_their_own_splitting)};
  return film_main(argc, argv, tests, COUNT_OF(tests));
}
