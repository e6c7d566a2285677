/* Expanded ensembles and simulated tempering, against exact free energies. */
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "forces/probe.h"
#include "methods/expanded/weights.h"
#include "pairlist/buffers/conditions.h"
#include "run/shell.h"

#define DATA TEST_SOURCE_DIR "/data/"

enum { STATES = PROBE_STATES };

static const double LAMBDAS[LAMBDA_COUNT][STATES] = {[LAMBDA_BONDED] = {0, 0.25, 1}};
static const double SOFT = 2000;
static const double STIFF = 10000;
static const double TEMPERATURES[STATES] = {300, 450, 750};

static Expanded *use_moves(Arena *arena, RunInput *input, int interval, LmcMove move, LmcStats stats) {
  Parameters *p = &input->parameters;
  p->integrator = INTEGRATOR_MD_VV;
  p->expanded_ensemble = p->fep.walks = true;
  p->fep.move_interval = interval;
  p->expanded = (Expanded){.nstexpanded = interval,
                           .lmc_move = move,
                           .lmc_stats = stats,
                           .lmc_repeats = 1,
                           .lmc_gibbsdelta = -1,
                           .mc_temperature = 300,
                           .mininum_var_min = 100,
                           .wl_scale = 0.5,
                           .wl_ratio = 0.7,
                           .init_wl_delta = 1,
                           .wl_oneovert = true,
                           .init_lambda_weights = test_memory(arena, STATES, sizeof(double)),
                           .init_lambda_counts = test_memory(arena, STATES, sizeof(double)),
                           .init_wl_histogram_counts = test_memory(arena, STATES, sizeof(double))};
  return &p->expanded;
}

static RunInput *beads(Arena *arena, int count) {
  RunInput *input = mixture_create(arena, (Recipe){.seed = 1, .chains = count, .type_count = 1, .temperature = 300});
  Parameters *p = &input->parameters;
  probe_remove_lennard_jones(input);
  for (int i = 0; i < count; i++)
    mixture_molecule(input)->atoms[i].mass = mixture_molecule(input)->atoms[i].mass_b = 40;
  p->dt = 0.008;
  p->tcoupl = TCOUPL_ANDERSEN_MASSIVE;
  p->nsttcouple = 1;
  p->verlet_buffer_tolerance = -1;
  p->nstlist = 100;
  p->rlist = p->rcoulomb;
  probe_use_states(arena, input, LAMBDAS);
  return input;
}

/* Of length 0, so it has three harmonic coordinates. */
static RunInput *spring(Arena *arena) {
  RunInput *input = beads(arena, 2);
  memcpy(input->state.x, (float[][3]){{1, 1, 1}, {1.03F, 0.98F, 1.02F}}, 2 * sizeof *input->state.x);
  mixture_add_term(arena, input, (InteractionParameters){.type = INTERACTION_BOND, .real = {0, SOFT, 0, STIFF}},
                   (int[]){0, 1});
  return input;
}

static double spring_free_energy(int state) {
  return 1.5 * log(1 + LAMBDAS[LAMBDA_BONDED][state] * (STIFF / SOFT - 1));
}

static void use_tempering(Arena *arena, RunInput *input) {
  input->parameters.simulated_tempering = true;
  input->parameters.ensemble_temperature_setting = ENSEMBLE_TEMPERATURE_VARIABLE;
  input->parameters.fep.temperatures =
      memcpy(test_memory(arena, STATES, sizeof(double)), TEMPERATURES, sizeof TEMPERATURES);
}

static History history_in(const State *state) {
  return history_at(state->modules[state_find_module(state, "expanded ensemble's history")].values, STATES);
}

/* As a checkpoint has it after so many turns. */
static History history_after(Arena *arena, const RunInput *input, int turns) {
  const int steps = turns * input->parameters.fep.move_interval + 1;
  const Film film = film_run(arena, input, (Script){.steps = steps, .every = steps, .contents = REPORT_X});
  return history_in(&film.last);
}

TEST(each_move_keeps_detailed_balance) {
  enum { COUNT = 5 };
  const double odds[COUNT] = {900.3, 899, 901.2, 0, 900};
  for (int kind = 0; kind < 8; kind++) {
    const int move = LMC_MOVE_METROPOLIS + kind % 4;
    const ExpandedSettings settings = {.state_count = COUNT,
                                       .move = move,
                                       .reach = move < LMC_MOVE_GIBBS ? 1
                                                : kind < 4            ? 2
                                                                      : COUNT};
    for (int from = 0; from < COUNT; from++) {
      double leaving = 0;
      for (int to = 0; to < COUNT; to++) {
        if (to == from) continue;
        const double chance = move_chance(&settings, odds, from, to);
        NEAR(exp(odds[from] - 900) * chance, exp(odds[to] - 900) * move_chance(&settings, odds, to, from), 1e-11);
        assert_int_equal(chance > 1e-9, to != 3 && abs(to - from) <= settings.reach);
        leaving += chance;
      }
      assert_true(leaving <= 1 + 1e-11);
    }
  }
  const double pair[] = {0, -log(3)};
  const double wanted[] = {[LMC_MOVE_METROPOLIS] = 1.0 / 6, 1.0 / 8, 1.0 / 4, 1.0 / 3};
  for (int move = LMC_MOVE_METROPOLIS; move < LMC_MOVE_COUNT; move++)
    CLOSE(move_chance(&(ExpandedSettings){.state_count = 2, .move = move, .reach = 1}, pair, 0, 1), wanted[move]);
}

/* Charges, types and the dispersion correction change, so that some terms are linear in lambda and some are not. */
static RunInput *mutant(Arena *arena, int chains, double temperature) {
  static const double lambdas[LAMBDA_COUNT][STATES] = {
      [LAMBDA_COUL] = {0, 0.0625, 0.25}, [LAMBDA_VDW] = {0.25, 0.375, 0.4375}};
  RunInput *input =
      mixture_create(arena, (Recipe){.seed = 2, .chains = chains, .charge = 0.2, .temperature = temperature});
  Atom *atoms = mixture_molecule(input)->atoms;
  for (int i = 0; i < 4; i++) {
    atoms[i].type_b = (atoms[i].type + 1) % 3;
    atoms[i].charge_b = -atoms[i].charge;
  }
  probe_use_states(arena, input, lambdas);
  input->parameters.fep.sc_alpha = 0.5;
  input->parameters.dispcorr = DISPCORR_ENER;
  return input;
}

static double potential_in(Arena *arena, const RunInput *input, int state, const Shot *shot) {
  RunInput window = *input;
  window.parameters.expanded_ensemble = window.parameters.simulated_tempering = window.parameters.fep.walks = false;
  window.parameters.fep.move_interval = 0;
  window.parameters.fep.init_lambda_state = state;
  return film_still(arena, &window, &shot->box, (const float(*)[3])shot->x).energies.term[INTERACTION_POTENTIAL_ENERGY];
}

TEST(a_gibbs_move_has_the_odds_of_windows_and_the_next_step_the_new_energy) {
  RunInput *input = mutant(arena, 60, 300);
  mixture_use_pme(input);
  Expanded *options = use_moves(arena, input, 1, LMC_MOVE_METROPOLIZED_GIBBS, LMC_STATS_NO);
  options->mc_temperature = 200;
  options->init_lambda_weights[0] = 5;
  options->init_lambda_weights[2] = 4;
  const Film film = film_run(arena, input, (Script){.steps = 2});
  double odds[STATES];
  for (int s = 0; s < STATES; s++)
    odds[s] = options->init_lambda_weights[s] - potential_in(arena, input, s, &film.shots[1]) / (BOLTZMANN * 200);
  const double *chances = history_in(&film.last).expected + STATES;
  NEAR(log(chances[0] / chances[2]), odds[0] - odds[2], 2e-3);
  assert_true(fabs(odds[0] - odds[2] - 1) > 0.1 && film.last.lambda_state != 1);
  NEAR(film.shots[2].energies.term[INTERACTION_POTENTIAL_ENERGY],
       potential_in(arena, input, film.last.lambda_state, &film.shots[2]), 2e-3);
}

/* Lists for a cold gas fail their check, and the steps after that are done again. */
TEST(plain_walks_are_rolled_back_with_the_atoms) {
  RunInput *input = mutant(arena, 200, 5);
  input->parameters.verlet_buffer_tolerance = 0.005;
  use_moves(arena, input, 1, LMC_MOVE_METROPOLIZED_GIBBS, LMC_STATS_WANG_LANDAU);
  State hot;
  OK(state_clone(&input->state, arena, &hot, error));
  for (int i = 0; i < 3 * hot.atom_count; i++) hot.v[i / 3][i % 3] *= 30;
  const Film film = film_run_repeatably(arena, input, (Script){.steps = 62, .every = 62, .start = &hot});
  assert_true(film.last.list_level > 0);
  const History history = history_in(&film.last);
  CLOSE(total_of(history.visits, STATES), 61);
  /* The moves form one path, from the first state to the last. */
  for (int s = 0; s < STATES; s++) {
    const double arrivals = history.observed[s] + history.observed[STATES + s] + history.observed[2 * STATES + s];
    CLOSE(arrivals + (s == 1), history.visits[s] + (s == film.last.lambda_state));
  }
}

TEST(each_kind_of_weight_reaches_the_free_energy) {
  const struct {
    LmcMove move;
    LmcStats stats;
    int c_range;
  } cases[] = {{LMC_MOVE_METROPOLIS, LMC_STATS_BARKER, 2},
               {LMC_MOVE_BARKER, LMC_STATS_METROPOLIS, 0},
               {LMC_MOVE_METROPOLIZED_GIBBS, LMC_STATS_WANG_LANDAU, 0},
               {LMC_MOVE_GIBBS, LMC_STATS_WEIGHTED_WANG_LANDAU, 0}};
  for (size_t c = 0; c < COUNT_OF(cases); c++) {
    RunInput *input = spring(arena);
    Expanded *options = use_moves(arena, input, 7, cases[c].move, cases[c].stats);
    options->weight_c_range = cases[c].c_range;
    options->lmc_gibbsdelta = c == 2 ? 1 : -1;
    options->lmc_repeats = 2;
    const History history = history_after(arena, input, 4000);
    for (int s = 0; s < STATES; s++) {
      NEAR(history.weights[s], spring_free_energy(s), 0.2);
      NEAR(history.visits[s] / 4000, 1.0 / STATES, 0.06);
    }
  }
}

TEST(minvar_visits_each_state_by_the_root_of_its_variance) {
  RunInput *input = spring(arena);
  use_moves(arena, input, 7, LMC_MOVE_GIBBS, LMC_STATS_MINVAR);
  const History history = history_after(arena, input, 4000);
  /* The acceptances' variances, by integrals over the spring's energy in kT. */
  double variances[STATES] = {0};
  for (int pair = 0; pair < 2 * (STATES - 1); pair++) {
    const int from = (pair + 1) / 2;
    const double ratio = exp((spring_free_energy(pair % 2 ? from - 1 : from + 1) - spring_free_energy(from)) / 1.5);
    double sums[3] = {0};
    for (int i = 0; i < 3 * 2000; i++) {
      const double u = (floor(i / 3.0) + 0.5) / 100;
      sums[i % 3] += sqrt(u) * exp(-u) * pow(1 + exp((ratio - 1) * u), -(i % 3));
    }
    variances[from] += sums[2] * sums[0] / (sums[1] * sums[1]) - 1;
  }
  for (int s = 1; s < STATES; s++) {
    NEAR(total_of(history.rises, s), spring_free_energy(s), 0.15);
    NEAR(history.weights[s] - total_of(history.rises, s), log(variances[s] / variances[0]) / 2, 0.15);
    NEAR(log(history.visits[s] / history.visits[0]), log(variances[s] / variances[0]) / 2, 0.25);
  }
}

/* Both the spring and the temperature change. */
TEST(tempering_reaches_the_free_energy_with_any_thermostat) {
  const Tcoupl thermostats[] = {TCOUPL_ANDERSEN_MASSIVE, TCOUPL_ANDERSEN};
  for (size_t t = 0; t < COUNT_OF(thermostats); t++) {
    RunInput *input = spring(arena);
    use_moves(arena, input, 7, LMC_MOVE_GIBBS, LMC_STATS_BARKER);
    use_tempering(arena, input);
    input->parameters.tcoupl = thermostats[t];
    input->parameters.free_energy = t == 0 ? FREE_ENERGY_EXPANDED : FREE_ENERGY_NO;
    const History history = history_after(arena, input, 3000);
    for (int s = 0; s < STATES; s++)
      NEAR(history.weights[s], (t == 0) * spring_free_energy(s) - 1.5 * log(TEMPERATURES[s] / 300), 0.15);
  }
}

/* The volume of N atoms has the density V^N exp(-pV / kT). */
TEST(tempering_counts_the_work_of_the_barostat) {
  RunInput *input = beads(arena, 4);
  Parameters *p = &input->parameters;
  use_moves(arena, input, 5, LMC_MOVE_GIBBS, LMC_STATS_BARKER);
  use_tempering(arena, input);
  mixture_use_barostat(input, PCOUPL_C_RESCALE, PCOUPLTYPE_ISOTROPIC, 1);
  p->tau_p = 0.2;
  for (int d = 0; d < 3; d++) p->ref_p[d][d] = 0.5, p->compressibility[d][d] = 2;
  for (int d = 0; d < 3; d++) input->state.box.m[d][d] = 8;
  const History history = history_after(arena, input, 4000);
  for (int s = 0; s < STATES; s++) NEAR(history.weights[s], -5 * log(TEMPERATURES[s] / 300), 0.4);
}

/* Free atoms, and a thermostat too slow to matter. */
TEST(plain_tempering_scales_the_velocities) {
  const Tcoupl thermostats[] = {TCOUPL_V_RESCALE, TCOUPL_NOSE_HOOVER};
  for (size_t t = 0; t < COUNT_OF(thermostats); t++) {
    RunInput *input = beads(arena, 4);
    input->parameters.tcoupl = thermostats[t];
    input->parameters.nh_chain_length = (int)t;
    mixture_divide(arena, input, GROUP_TEMPERATURE, 1, 1);
    input->parameters.temperature_groups->tau_t = 1e9;
    use_moves(arena, input, 3, LMC_MOVE_METROPOLIZED_GIBBS, LMC_STATS_WANG_LANDAU);
    use_tempering(arena, input);
    const Film film = film_run_repeatably(arena, input, (Script){.steps = 122});
    const double first = film.shots->energies.term[INTERACTION_KINETIC_ENERGY] / TEMPERATURES[1];
    double visits[STATES] = {0};
    for (int step = 3; step < film.count; step += 3) {
      const double temperature = film.shots[step].energies.term[INTERACTION_KINETIC_ENERGY] / first;
      for (int s = 0; s < STATES; s++) visits[s] += fabs(temperature - TEMPERATURES[s]) < 0.5;
    }
    for (int s = 0; s < STATES; s++) {
      CLOSE(visits[s], history_in(&film.last).visits[s]);
      assert_true(visits[s] > 3);
    }
  }
}

TEST(the_lists_are_for_the_hottest_state) {
  RunInput *input = beads(arena, 2);
  use_tempering(arena, input);
  CLOSE(conditions_temperature(input), TEMPERATURES[STATES - 1]);
}

/* From the middle state, two turns each in the order 1, 0, (1), 2, and the counts start anew in the criterion's turn.
 */
TEST(weights_stop_at_each_criterion_after_the_forced_sweep) {
  const struct {
    LmcWeightsEquil criterion;
    int turn;
  } cases[] = {{LMC_EQUIL_YES, 1},           {LMC_EQUIL_NUMBER_ALL_LAMBDA, 7},
               {LMC_EQUIL_NUMBER_STEPS, 11}, {LMC_EQUIL_NUMBER_SAMPLES, 9},
               {LMC_EQUIL_COUNT_RATIO, 0},   {LMC_EQUIL_NO, 41}};
  for (size_t c = 0; c < COUNT_OF(cases); c++) {
    RunInput *input = spring(arena);
    Expanded *options = use_moves(arena, input, 2, LMC_MOVE_GIBBS, LMC_STATS_BARKER);
    options->lmc_weights_equil = cases[c].criterion;
    options->lmc_forced_nstart = 2;
    options->weight_equil_number_all_lambda = 1;
    options->weight_equil_number_steps = 21;
    options->weight_equil_number_samples = 9;
    options->weight_equil_count_ratio = 0.3;
    const History history = history_after(arena, input, 40);
    const int turn = 40 - (int)total_of(history.visits, STATES);
    assert_int_equal(history.head->is_equilibrated, cases[c].criterion != LMC_EQUIL_NO);
    assert_true(cases[c].turn == 0 ? turn >= 9 : turn == cases[c].turn % 41);
    if (turn == 0) continue;
    const History before = history_after(arena, input, max_int(turn - 1, 1));
    assert_memory_equal(history.weights, before.weights, STATES * sizeof(double));
  }
}

TEST(what_would_sample_wrongly_is_refused) {
  RunInput *input = spring(arena);
  Parameters *p = &input->parameters;
  use_moves(arena, input, 2, LMC_MOVE_GIBBS, LMC_STATS_NO);
  use_tempering(arena, input);
  OK(simulation_check(input, false, error));
  FAILS(simulation_check(input, true, error), UNSUPPORTED, "with -rerun");
  mixture_use_barostat(input, PCOUPL_BERENDSEN, PCOUPLTYPE_ISOTROPIC, 1);
  FAILS(simulation_check(input, false, error), UNSUPPORTED, "with Berendsen's thermostat or barostat");
  p->electric_field[1].e0 = 1;
  p->temperature_groups->tau_t = -1;
  mixture_use_barostat(input, PCOUPL_C_RESCALE, PCOUPLTYPE_SEMIISOTROPIC, 1);
  p->ref_p[2][2] = 2;
  p->fep.lambdas[LAMBDA_MASS][2] = 1;
  mixture_molecule(input)->atoms->mass_b = 1;
  FAILS(simulation_check(input, false, error), UNSUPPORTED, "with an electric field");
  CONTAINS(error->message, "atoms that no thermostat acts on");
  CONTAINS(error->message, "a ref-p that differs between axes");
  CONTAINS(error->message, "states that differ in masses");
}

static const char *last_table(const char *log) {
  const char *table = contents_of(log);
  CONTAINS(table, "MC-lambda information");
  for (const char *at = table; (at = strstr(at, "MC-lambda information")); at++) table = at;
  return text_of("%.*s", (int)(strstr(table, "  Step") - table), table);
}

TEST(runs_in_pieces_and_in_folders_have_the_bytes_of_a_whole_one) {
  static const char *const names[] = {"expanded", "tempering"};
  static const int pieces[] = {23, 2, 35};
  for (size_t n = 0; n < COUNT_OF(names); n++) {
    const char *name = names[n];
    SUCCEEDS(MDRUN "-s " DATA "%s -deffnm %s -nsteps 60", name, name);
    for (size_t i = 0; i < COUNT_OF(pieces); i++)
      SUCCEEDS(MDRUN "-s " DATA "%s -deffnm md%zu -cpi -nsteps %d", name, n, pieces[i]);
    SAME_OUTPUTS(text_of("md%zu", n), name);
    assert_true(same_bytes(text_of("md%zu.xvg", n), text_of("%s.xvg", name)));
    assert_string_equal(last_table(text_of("md%zu.log", n)), last_table(text_of("%s.log", name)));
    make_member(text_of("%zu", n), text_of("../../forces/data/%s", name));
  }
  SUCCEEDS(MDRUN "-multidir 0 1 -deffnm md -nsteps 60");
  assert_true(same_bytes("0/md.xvg", "expanded.xvg") && same_bytes("1/md.xvg", "tempering.xvg"));
  REFUSES("an expanded ensemble", MDRUN "-multidir 0 1 -s md -deffnm swapped -replex 10");

  const char *log = contents_of("expanded.log");
  CONTAINS(log, "  Wang-Landau incrementor is:           2\n");
  CONTAINS(log, "\n  2  0.010  0.000        0    0.50000   -0.25000 <<\n  3  0.020  0.010        2    0.25000   ");
  CONTAINS(log, "Step 5: weights are now: 0.00000 -1.50000 0.25000\n");
  CONTAINS(log, "Step 10: Weights have equilibrated, using criteria: wl-delta\n");
  CONTAINS(last_table("tempering.log"), "Empirical Transition Matrix");
  const char *row = strstr(contents_of("expanded.xvg"), "\n1.0600 ");
  assert_int_equal(strtol(row + strlen("\n1.0600 "), NULL, 10), checkpoint_of("expanded.cpt").state.lambda_state);
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_move_keeps_detailed_balance),
      cmocka_unit_test(a_gibbs_move_has_the_odds_of_windows_and_the_next_step_the_new_energy),
      cmocka_unit_test(plain_walks_are_rolled_back_with_the_atoms),
      cmocka_unit_test(each_kind_of_weight_reaches_the_free_energy),
      cmocka_unit_test(minvar_visits_each_state_by_the_root_of_its_variance),
      cmocka_unit_test(tempering_reaches_the_free_energy_with_any_thermostat),
      cmocka_unit_test(tempering_counts_the_work_of_the_barostat),
      cmocka_unit_test(plain_tempering_scales_the_velocities),
      cmocka_unit_test(the_lists_are_for_the_hottest_state),
      cmocka_unit_test(weights_stop_at_each_criterion_after_the_forced_sweep),
      cmocka_unit_test(what_would_sample_wrongly_is_refused),
      IN_FOLDER(runs_in_pieces_and_in_folders_have_the_bytes_of_a_whole_one)};
  return film_main(argc, argv, tests, COUNT_OF(tests));
}
