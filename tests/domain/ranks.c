/* A system on several ranks, against exact sums and against one rank. Under mpirun each rank makes each input; without
 * it, the ranks are threads. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "comm/threads.h"
#include "formats/tpr.h"
#include "model/readings.h"
#include "support/all_pairs.h"

static const Box BRICK = {{{2.4, 0, 0}, {0, 2.6, 0}, {0, 0, 2.8}}};
static const Box SKEWED = {{{2.9, 0, 0}, {-1.4, 2.6, 0}, {1.3, -1.2, 2.3}}};
static const Box LONG_SKEWED = {{{7, 0, 0}, {0.9, 2.4, 0}, {-1.1, 1.1, 2.2}}};

enum { THREAD_RANKS = 4 };

static Ranks *launched; /* NULL without mpirun */
static Ranks *world;    /* of the first rank, during a check */
static int rank_count = THREAD_RANKS;

typedef void Check(Arena *arena, const RunInput *input, Split split, saltus_error *error);

typedef struct Trial {
  Arena *arena;
  const RunInput *input;
  Split split;
  Check *check;
} Trial;

static saltus_status take_part(void *self, Ranks *ranks, saltus_error *error) {
  const Trial *trial = self;
  const SimulationOptions options = {.device = film_device(), .host_threads = 1, .ranks = ranks};
  if (ranks_index(ranks) > 0) return simulation_follow(trial->input, &options, error);
  world = ranks;
  trial->check(trial->arena, trial->input, trial->split, error);
  simulation_dismiss(ranks);
  return SALTUS_OK;
}

static void across(Arena *arena, const RunInput *input, Split split, Check *check, saltus_error *error) {
  Trial trial = {arena, input, split, check};
  OK(launched ? take_part(&trial, launched, error) : ranks_run_as_threads(rank_count, take_part, &trial, error));
}

/* Its own choice, slices along each axis, which are thinner than the cut-off, and domains that may be empty. */
static Split some_split(int which) {
  Split split = {.fixed_borders = which % 5 == 4};
  if (which % 5 < 3) split.grid[which % 5] = rank_count;
  return split;
}

static void has_exact_forces(Arena *arena, const RunInput *input, Split split, saltus_error *error) {
  (void)error;
  film_share(world, split);
  const Shot shot = film_still(arena, input, &input->state.box, (const float(*)[3])input->state.x);
  assert_true(all_pairs_expect(input, &shot) > 0);
}

static void has_forces_as_alone(Arena *arena, const RunInput *input, Split split, saltus_error *error) {
  (void)error;
  Shot shots[2];
  for (int shared = 0; shared < 2; shared++) {
    film_share(shared ? world : NULL, shared ? split : (Split){0});
    shots[shared] = film_still(arena, input, &input->state.box, (const float(*)[3])input->state.x);
  }
  for (int i = 0; i < input->topology.atom_count; i++) {
    for (int d = 0; d < 3; d++) NEAR(shots[1].f[i][d], shots[0].f[i][d], 1e-2 + 1e-4 * fabsf(shots[0].f[i][d]));
  }
  const double mesh_energy = shots[0].energies.term[INTERACTION_COULOMB_RECIPROCAL];
  NEAR(shots[1].energies.term[INTERACTION_COULOMB_RECIPROCAL], mesh_energy, 1e-5 * mesh_energy);
}

TEST(all_take_the_first_ranks_splitting) {
  RunInput *input = mixture_create(arena, (Recipe){.seed = 3, .box = SKEWED, .waters = 80, .charge = 0.8});
  mixture_use_pme(input);
  SplitChoice choice;
  OK(split_choose(input, &choice, error));
  assert_true(choice.splitting.is_polynomial);
  film_split_coulomb(choice.splitting);
  across(arena, input, (Split){0}, has_forces_as_alone, error);
  film_split_coulomb((Splitting){0});
}

TEST(plain_each_pair_and_bond_counts_once) {
  const Box boxes[] = {BRICK, SKEWED, LONG_SKEWED};
  for (int seed = 0; seed < 15; seed++) {
    const Recipe recipe = {.seed = seed,
                           .box = boxes[seed % 3],
                           .waters = 25,
                           .chains = 20,
                           .longest = 9,
                           .link = seed % 7 < 3 ? 0.28 : 0,
                           .charge = 0.5,
                           .links = seed % 2 ? LINKS_CONSTRAINED : LINKS_HARMONIC,
                           .net_charge = seed % 4 == 0};
    RunInput *input = mixture_create(arena, recipe);
    if (seed % 4 != 3) mixture_use_pme(input);
    across(arena, input, some_split(seed), has_exact_forces, error);
  }
}

/* The CPU's own FFT takes all but the third. Windows wrap round all of them, and the smallest are hardly wider than a
 * spline. */
TEST(any_grid_goes_through_the_slabs) {
  const int grids[][3] = {{22, 21, 26}, {6, 5, 7}, {17, 19, 23}, {4, 4, 28}, {28, 9, 4}};
  for (int g = 0; g < (int)COUNT_OF(grids); g++) {
    RunInput *input = mixture_create(arena, (Recipe){.seed = g, .box = SKEWED, .waters = 60, .charge = 0.5});
    mixture_use_pme(input);
    memcpy(input->parameters.fourier_n, grids[g], sizeof grids[g]);
    across(arena, input, some_split(g), has_forces_as_alone, error);
  }
}

TEST(windows_lie_anywhere_on_the_grid) {
  const Box boxes[] = {BRICK, SKEWED, LONG_SKEWED};
  for (int round = 0; round < 24; round++) {
    uint64_t seed = round;
    RunInput *input = mixture_create(
        arena,
        (Recipe){.seed = round, .box = boxes[round % 3], .waters = 2 + (int)draw_below(&seed, 30), .charge = 0.5});
    mixture_use_pme(input);
    for (int d = 0; d < 3; d++) input->parameters.fourier_n[d] = 3 + (int)draw_below(&seed, 38);
    across(arena, input, some_split(round), has_forces_as_alone, error);
  }
}

TEST(ranks_may_have_different_instruction_sets) {
  if (!launched) skip();
  RunInput *input = mixture_create(arena, (Recipe){.box = BRICK, .waters = 60, .charge = 0.5});
  mixture_use_pme(input);
  if (ranks_index(launched) == 1) setenv("SALTUS_SIMD", "portable", 1);
  across(arena, input, (Split){0}, has_exact_forces, error);
  if (ranks_index(launched) == 1) unsetenv("SALTUS_SIMD");
}

static void reads_as_alone(Arena *arena, const RunInput *input, Split split, saltus_error *error) {
  (void)arena;
  Simulation *simulations[2];
  Report reports[2];
  for (int shared = 0; shared < 2; shared++) {
    film_share(shared ? world : NULL, shared ? split : (Split){0});
    SimulationOptions options = film_options();
    options.evaluate_only = true;
    OK(simulation_create(input, &options, simulations + shared, error));
    OK(simulation_evaluate(simulations[shared], &input->state.box, (const float(*)[3])input->state.x, reports + shared,
                           error));
  }
  double squares = 0;
  for (int r = 0; r < reading_layout(input).count; r++) {
    NEAR(reports[1].readings[r], reports[0].readings[r], 0.02 + 1e-5 * fabs(reports[0].readings[r]));
    squares += reports[0].readings[r] * reports[0].readings[r];
  }
  assert_true(squares > 100);
  for (int shared = 0; shared < 2; shared++) simulation_destroy(simulations[shared]);
}

TEST(energy_groups_divide_the_same_totals) {
  RunInput *input =
      mixture_create(arena, (Recipe){.box = SKEWED, .waters = 60, .chains = 20, .longest = 6, .charge = 0.5});
  mixture_use_pme(input);
  mixture_divide(arena, input, GROUP_ENERGY, 3, 7);
  input->parameters.energy_group_count = 3;
  across(arena, input, (Split){0}, reads_as_alone, error);
  across(arena, input, (Split){.mesh_ranks = 1}, reads_as_alone, error);
}

TEST(ranks_may_have_no_atoms) {
  const Box roomy = {{{9, 0, 0}, {0, 5, 0}, {0, 0, 5}}};
  RunInput *input = mixture_create(arena, (Recipe){.box = roomy, .waters = 12, .charge = 0.5, .radius = 0.9});
  mixture_use_pme(input);
  across(arena, input, (Split){.grid = {rank_count}, .fixed_borders = true}, has_exact_forces, error);
  across(arena, input, (Split){.mesh_ranks = rank_count / 2}, has_exact_forces, error);
}

static void expect_alike(const Shot *a, const Shot *b, int count) {
  for (int i = 0; i < count; i++) {
    double d[3];
    nearest_image(&a->box, (double[]){a->x[i][0], a->x[i][1], a->x[i][2]},
                  (double[]){b->x[i][0], b->x[i][1], b->x[i][2]}, d);
    for (int axis = 0; axis < 3; axis++) {
      NEAR(d[axis], 0, 1e-4);
      NEAR(a->v[i][axis], b->v[i][axis], 1e-2);
    }
  }
  for (int term = 0; term < INTERACTION_COUNT; term++) {
    const double scale = term == INTERACTION_PRESSURE ? 2e4 : 500;
    NEAR(a->energies.term[term], b->energies.term[term], 1e-4 * (scale + fabs(b->energies.term[term])));
  }
  NEAR(box_volume(&a->box), box_volume(&b->box), 1e-4);
}

static void moves_as_alone_and_repeats(Arena *arena, const RunInput *input, Split split, saltus_error *error) {
  (void)error;
  const Script script = {.steps = 24, .every = 6, .list_interval = 5};
  film_share(NULL, (Split){0});
  const Film alone = film_run(arena, input, script);
  film_share(world, split);
  const Film shared = film_run_repeatably(arena, input, script);
  for (int s = 0; s < alone.count; s++) expect_alike(&shared.shots[s], &alone.shots[s], alone.atom_count);
}

static RunInput *warm_liquid(Arena *arena, Box box) {
  RunInput *input = mixture_smooth_liquid(arena, box);
  Parameters *p = &input->parameters;
  mixture_divide(arena, input, GROUP_TEMPERATURE, 2, 15);
  p->comm_mode = COMM_LINEAR;
  p->nstcomm = 4;
  p->nsttcouple = 3;
  p->continuation = false;
  return input;
}

TEST(plain_couplings_act_on_the_whole) {
  RunInput *input = warm_liquid(arena, SKEWED);
  input->parameters.tcoupl = TCOUPL_V_RESCALE;
  mixture_use_pme(input);
  mixture_use_barostat(input, PCOUPL_C_RESCALE, PCOUPLTYPE_ISOTROPIC, 4);
  across(arena, input, (Split){0}, moves_as_alone_and_repeats, error);
  across(arena, input, (Split){.mesh_ranks = 1}, moves_as_alone_and_repeats, error);
}

TEST(an_atom_keeps_its_random_numbers_wherever_it_is) {
  RunInput *input = warm_liquid(arena, BRICK);
  input->parameters.integrator = INTEGRATOR_SD;
  across(arena, input, (Split){0}, moves_as_alone_and_repeats, error);
}

TEST(velocity_verlet_and_a_chain_through_all_domains) {
  RunInput *input = mixture_long_chain(arena);
  input->parameters.integrator = INTEGRATOR_MD_VV;
  across(arena, input, (Split){0}, moves_as_alone_and_repeats, error);
}

TEST(virtual_sites_go_with_their_parents) {
  RunInput *input =
      mixture_create(arena, (Recipe){.waters = 70, .water_sites = true, .charge = 0.3, .temperature = 300});
  mixture_use_pme(input);
  across(arena, input, (Split){0}, moves_as_alone_and_repeats, error);
}

TEST(walls_and_dipole_corrections) {
  const Box slab = {{{2.6, 0, 0}, {0.7, 2.5, 0}, {0, 0, 3}}};
  for (int which = 0; which < 4; which++) {
    const Recipe recipe = {.seed = which,
                           .box = slab,
                           .waters = 40,
                           .chains = 12,
                           .longest = 6,
                           .charge = 0.4,
                           .temperature = 300,
                           .net_charge = which == 2};
    RunInput *input = mixture_create(arena, recipe);
    mixture_use_pme(input);
    input->parameters.dt = 0.0005;
    input->parameters.ewald_geometry = which == 3 ? EWALD_GEOMETRY_3D : EWALD_GEOMETRY_3DC;
    input->parameters.epsilon_surface = which == 3 ? 2 : 0;
    if (which < 3) mixture_add_walls(arena, input, WALL_9_3, 0.3);
    across(arena, input, some_split(which), moves_as_alone_and_repeats, error);
    across(arena, input, some_split(which), reads_as_alone, error);
  }
}

/* The streams carry many atoms through the moving faces. Only one rank at a time has the perturbed mass. */
TEST(plain_a_box_is_sheared_or_stretched) {
  for (int column = 0; column < 3; column += 2) {
    RunInput *input = mixture_smooth_liquid(arena, BRICK);
    input->parameters.tcoupl = TCOUPL_V_RESCALE;
    input->parameters.nsttcouple = 3;
    input->parameters.deform[2][column] = 2;
    if (column == 2) {
      input->parameters.free_energy = FREE_ENERGY_YES;
      input->parameters.fep = (FreeEnergy){.init_lambda_state = -1, .sc_r_power = 6, .separate_dvdl[LAMBDA_FEP] = true};
      mixture_molecule(input)->atoms[input->state.atom_count - 1].mass_b += 20;
    }
    for (int i = 0; i < input->state.atom_count; i++) {
      input->state.v[i][column] += (float)(2 * input->state.x[i][2] / BRICK.m[2][2]);
      input->state.v[i][2] += 3;
    }
    across(arena, input, some_split(column), moves_as_alone_and_repeats, error);
  }
}

static void tightens_as_alone_and_repeats(Arena *arena, const RunInput *input, Split split, saltus_error *error) {
  State start;
  OK(state_clone(&input->state, arena, &start, error));
  start.v[start.atom_count - 1][0] = 25;
  const Script script = {.steps = 24, .every = 6, .start = &start};
  film_share(NULL, (Split){0});
  const Film alone = film_run(arena, input, script);
  film_share(world, split);
  const Film shared = film_run_repeatably(arena, input, script);
  assert_true(shared.last.list_level > 0);
  for (int s = 0; s < alone.count; s++) expect_alike(&shared.shots[s], &alone.shots[s], alone.atom_count);
}

TEST(plain_a_fast_atom_on_one_rank_tightens_all_lists) {
  RunInput *input = mixture_create(arena, (Recipe){.chains = 150, .charge = 0.2, .temperature = 100});
  input->parameters.dt = 0.0005;
  across(arena, input, (Split){0}, tightens_as_alone_and_repeats, error);
}

TEST(a_distance_restraint_has_pairs_in_several_domains) {
  RunInput input;
  OK(tpr_read(TEST_SOURCE_DIR "/../forces/data/restraints/conservative.tpr", arena, &input, error));
  input.parameters.disre_tau = 0;
  for (int which = 0; which < 3; which++) across(arena, &input, some_split(which), moves_as_alone_and_repeats, error);
}

TEST(the_first_rank_computes_the_terms_that_go_by_number) {
  static const char *const names[] = {TEST_SOURCE_DIR "/../forces/data/restraints/mixed.tpr",
                                      TEST_SOURCE_DIR "/../forces/data/restraints/averaged-orientations.tpr",
                                      TEST_SOURCE_DIR "/../forces/data/driven/rotated.tpr"};
  for (size_t n = 0; n < COUNT_OF(names); n++) {
    RunInput input;
    OK(tpr_read(names[n], arena, &input, error));
    across(arena, &input, some_split((int)n), moves_as_alone_and_repeats, error);
  }
  RunInput *input = mixture_create(arena, (Recipe){.seed = 3, .box = BRICK, .chains = 40, .temperature = 300});
  memcpy(input->parameters.userint, (int[]){1103697, 30, 40, 0}, sizeof input->parameters.userint);
  memcpy(input->state.x[29], (float[]){2.3F, 0.1F, 0.2F}, sizeof *input->state.x);
  memcpy(input->state.x[39], (float[]){0.5F, 0.5F, 0.3F}, sizeof *input->state.x);
  input->parameters.userreal[0] = 1e4;
  input->state.v[39][0] = 2;
  across(arena, input, some_split(0), moves_as_alone_and_repeats, error);
}

TEST(free_energy_and_pulling) {
  RunInput input;
  OK(tpr_read(TEST_SOURCE_DIR "/../forces/data/perturbed.tpr", arena, &input, error));
  across(arena, &input, (Split){0}, moves_as_alone_and_repeats, error);
  OK(tpr_read(TEST_SOURCE_DIR "/../forces/data/pulled.tpr", arena, &input, error));
  across(arena, &input, (Split){0}, moves_as_alone_and_repeats, error);
}

TEST(all_make_the_same_moves_among_lambda_states) {
  static const char *const names[] = {TEST_SOURCE_DIR "/../forces/data/expanded.tpr",
                                      TEST_SOURCE_DIR "/../forces/data/tempering.tpr"};
  for (size_t n = 0; n < COUNT_OF(names); n++) {
    RunInput input;
    OK(tpr_read(names[n], arena, &input, error));
    input.parameters.fep.move_interval = 2;
    across(arena, &input, (Split){.mesh_ranks = (int)n}, moves_as_alone_and_repeats, error);
  }
}

TEST(all_build_the_same_awh_bias) {
  static const char *const names[] = {TEST_SOURCE_DIR "/../forces/data/awh/cutoff.tpr",
                                      TEST_SOURCE_DIR "/../forces/data/awh/lambda.tpr"};
  for (size_t n = 0; n < COUNT_OF(names); n++) {
    RunInput input;
    OK(tpr_read(names[n], arena, &input, error));
    across(arena, &input, (Split){0}, moves_as_alone_and_repeats, error);
  }
}

static int wants_nothing(void *self, int64_t step) {
  (void)self;
  return step >= 200 ? REPORT_LAST : 0;
}

static saltus_status hear(void *self, const Report *report, saltus_error *error) {
  (void)self, (void)report, (void)error;
  return SALTUS_OK;
}

static const Observer IDLE = {.wants = wants_nothing, .report = hear};

static Simulation *create(const RunInput *input, Ranks *ranks, saltus_error *error) {
  Simulation *simulation = NULL;
  OK(simulation_create(input, &(SimulationOptions){.device = film_device(), .host_threads = 1, .ranks = ranks},
                       &simulation, error));
  return simulation;
}

static void minimises_as_alone(Arena *arena, const RunInput *input, Split split, saltus_error *error) {
  (void)arena, (void)split;
  Minimum minima[2];
  for (int shared = 0; shared < 2; shared++) {
    Simulation *simulation = create(input, shared ? world : NULL, error);
    OK(simulation_minimise(simulation, &IDLE, &minima[shared], error));
    simulation_destroy(simulation);
  }
  NEAR(minima[1].potential, minima[0].potential, 0.05);
  NEAR(minima[1].max_force, minima[0].max_force, 1e-2 * minima[0].max_force);
  assert_int_equal(minima[1].max_force_atom, minima[0].max_force_atom);
}

TEST(minimisers_search_as_one) {
  RunInput *input = mixture_smooth_liquid(arena, SKEWED);
  Parameters *p = &input->parameters;
  p->nsteps = 6;
  p->emstep = 0.01;
  p->emtol = 1e-3;
  p->integrator = INTEGRATOR_STEEP;
  across(arena, input, (Split){0}, minimises_as_alone, error);
  p->integrator = INTEGRATOR_CG;
  across(arena, input, (Split){0}, minimises_as_alone, error);
}

static void names_the_fast_atom(Arena *arena, const RunInput *input, Split split, saltus_error *error) {
  (void)arena, (void)split;
  Simulation *simulation = create(input, world, error);
  FAILS(simulation_run(simulation, &input->state, true, &IDLE, error), UNSTABLE, "at atom 78 ");
  assert_int_equal(simulation_faulty_step(simulation), 0);
  simulation_destroy(simulation);
}

TEST(a_blow_up_on_any_rank_reaches_the_first) {
  RunInput *input = mixture_create(arena, (Recipe){.chains = 90, .links = LINKS_NONE, .charge = 0.2});
  mixture_use_pme(input);
  input->state.x[77][0] = input->state.x[77][1] = input->state.x[77][2] = 2.5F;
  input->state.v[77][1] = 1e30F;
  across(arena, input, (Split){0}, names_the_fast_atom, error);
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(plain_each_pair_and_bond_counts_once),
      cmocka_unit_test(all_take_the_first_ranks_splitting),
      cmocka_unit_test(any_grid_goes_through_the_slabs),
      cmocka_unit_test(windows_lie_anywhere_on_the_grid),
      cmocka_unit_test(ranks_may_have_different_instruction_sets),
      cmocka_unit_test(ranks_may_have_no_atoms),
      cmocka_unit_test(energy_groups_divide_the_same_totals),
      cmocka_unit_test(plain_couplings_act_on_the_whole),
      cmocka_unit_test(an_atom_keeps_its_random_numbers_wherever_it_is),
      cmocka_unit_test(velocity_verlet_and_a_chain_through_all_domains),
      cmocka_unit_test(virtual_sites_go_with_their_parents),
      cmocka_unit_test(walls_and_dipole_corrections),
      cmocka_unit_test(plain_a_box_is_sheared_or_stretched),
      cmocka_unit_test(plain_a_fast_atom_on_one_rank_tightens_all_lists),
      cmocka_unit_test(a_distance_restraint_has_pairs_in_several_domains),
      cmocka_unit_test(the_first_rank_computes_the_terms_that_go_by_number),
      cmocka_unit_test(free_energy_and_pulling),
      cmocka_unit_test(all_make_the_same_moves_among_lambda_states),
      cmocka_unit_test(all_build_the_same_awh_bias),
      cmocka_unit_test(minimisers_search_as_one),
      cmocka_unit_test(a_blow_up_on_any_rank_reaches_the_first),
  };
  saltus_error error;
  if (ranks_join(&launched, &error) != SALTUS_OK) {
    (void)fprintf(stderr, "%s\n", error.message);
    return 1;
  }
  if (launched) rank_count = ranks_count(launched);
  /* After a failure, the ranks would be at different inputs. */
  setenv("CMOCKA_TEST_ABORT", "1", 1);
  if (ranks_index(launched) > 0 && !freopen("/dev/null", "w", stdout)) return 1;
  const int failed = film_main(argc, argv, tests, COUNT_OF(tests));
  ranks_leave(launched);
  return failed;
}
