/* With a short Coulomb cut-off, the far shell has each Lennard-Jones pair once, at any age of the lists. */
#include <math.h>

#include "forces/pairs/pair_term.h"
#include "pairlist/pair_scan.h"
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

static void add_coulomb_pair(const void *cutoff, int first, int second, double square, bool is_far,
                             double sums[PAIR_SCAN_SUMS]) {
  sums[0] += first != second && !is_far && sqrt(square) < *(const double *)cutoff;
}

/* Of the pairs within Coulomb's cut-off, once each atom has gone `distance` since the lists were built. */
static int missed_coulomb_pairs(Arena *arena, const ListPlan *plan, double distance, bool prunes) {
  saltus_error *error = &(saltus_error){0};
  const RunInput *input = solution_of(arena, 150, 0, 1, MODIFIER_FORCE_SWITCH);
  System system;
  Device device = {0};
  AtomArrays arrays = {0};
  StepSums sums = {0};
  ForceTerm term;
  PairList *list = NULL;
  OK(system_create(input, false, arena, &system, error));
  system.splitting = splitting_of_shares(plan->cutoff - plan->far_shell, (double[]){1, -1, 33, -18, 85});
  OK(device_open(&device, film_device(), 1, error));
  Decomposition decomposition = decomposition_single(&device, system.atoms.count);
  OK(atom_arrays_create(&decomposition, &arrays, error));
  OK(step_sums_create(&system, &decomposition, &sums, error));
  OK(atom_arrays_set_positions(&arrays, &system, &decomposition, &input->state.box, (const float(*)[3])input->state.x,
                               error));
  OK(pairs_create(&(TermSetup){&system, &device, &decomposition, .list_radius = plan->outer_radius}, plan, &term, &list,
                  error));
  const StepContext context = step_context((Queue){.stream = device.stream}, (Step){0}, &arrays, &sums);
  for (Status status = {.faults = FAULT_LIST_ROOM}; status.faults & FAULT_LIST_ROOM;) {
    OK(pair_list_grow(list, error));
    OK(saltus_clear(device.stream, sums.status, error));
    OK(pair_list_wrap(list, &context, error));
    OK(pair_list_build(list, &context, error));
    OK(saltus_download(device.stream, &status, sums.status, 0, sizeof status, error));
  }

  /* Threes of atoms go opposite ways along x, so that many pairs close in by twice the distance. */
  const size_t bytes = system.atoms.count * sizeof(float4);
  float4 *xq = test_memory(arena, system.atoms.count, sizeof *xq);
  OK(saltus_download(device.stream, xq, arrays.xq, 0, bytes, error));
  for (int atom = 0; atom < system.atoms.count; atom++) xq[atom].x += (float)(atom / 3 % 2 ? distance : -distance);
  OK(saltus_upload(device.stream, arrays.xq, 0, xq, bytes, error));
  if (prunes) OK(pair_list_prune(list, &context, error));
  PairScan listed;
  PairScan exact;
  OK(pair_scan(list, &context, &(PairMeasure){&system.splitting.cutoff, add_coulomb_pair}, &listed, &exact, error));
  device_close(&device);
  assert_true(exact.sums[0] > 1000);
  return (int)(exact.sums[0] - listed.sums[0]);
}

/* Within half of a buffer, no pair can be missed. Here Lennard-Jones has next to none. */
TEST(coulomb_has_its_own_buffer_in_both_lists) {
  const ListPlan plan = {.interval = 20,
                         .prune_interval = 5,
                         .cutoff = 0.9,
                         .far_shell = 0.35,
                         .outer_radius = 0.901,
                         .outer_excess = 0.16,
                         .inner_radius = 0.901,
                         .inner_excess = 0.04};
  assert_int_equal(missed_coulomb_pairs(arena, &plan, plan.inner_excess / 2, false), 0);
  assert_int_equal(missed_coulomb_pairs(arena, &plan, plan.outer_excess / 2, true), 0);
  /* The scan must not take those that are only in a far list for found. */
  assert_true(missed_coulomb_pairs(arena, &plan, plan.outer_excess / 2, false) > 50);
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(water_whose_hydrogens_have_no_lennard_jones),
      cmocka_unit_test(water_whose_hydrogens_hardly_feel_each_other),
      cmocka_unit_test(water_like_any_cluster_with_a_force_switch),
      cmocka_unit_test(a_switch_that_few_near_pairs_reach),
      cmocka_unit_test(so_many_beads_that_a_gpu_takes_the_waters_apart),
      cmocka_unit_test(beads_that_a_cpu_groups),
      cmocka_unit_test(coulomb_has_its_own_buffer_in_both_lists),
      cmocka_unit_test(runs_repeat_bit_for_bit),
  };
  return film_main(argc, argv, tests, COUNT_OF(tests));
}
