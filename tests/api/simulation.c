/* Stepping from a program, against the command line. */
#include <pthread.h>

#include "api/rig.h"

#define DATA TEST_SOURCE_DIR "/data/"

static void look_at_everything(saltus_simulation *simulation) {
  (void)get(simulation, SALTUS_WHOLE_POSITIONS);
  (void)get(simulation, SALTUS_FORCES);
  OK(saltus_simulation_save(simulation, "aside.cpt", error));
}

/* The chunks end on, before and after list builds, couplings and frames. */
static void chunks_and_looks_give_the_files_of_the_command_line(void **state) {
  (void)state;
  const char *more = getenv("SALTUS_TEST_INPUT"); /* NOLINT(concurrency-mt-unsafe) */
  const char *const inputs[] = {"md.tpr", "nose.tpr", "late.tpr", DATA "verlet.tpr", DATA "state-1.tpr", NULL};
  const char *const *input = more ? (const char *const[]){more, NULL} : inputs;
  static const int chunks[] = {0, 1, 1, 7, 1, 10, 4, 1, 24, 1, 1, 49, 1, 2};
  for (; *input; input++) {
    saltus_simulation *simulation = NULL;
    const saltus_simulation_options options = test_options();
    OK(saltus_simulation_create(*input, &options, &simulation, error));
    OK(saltus_simulation_attach(simulation, "api", false, error));
    int steps = 0;
    for (size_t c = 0; c < COUNT_OF(chunks); steps += chunks[c++]) {
      OK(saltus_simulation_step(simulation, chunks[c], error));
      if (saltus_simulation_atom_count(simulation) <= MAX_ATOMS) look_at_everything(simulation);
      assert_true(isfinite(energy(simulation, "Potential")));
    }
    OK(saltus_simulation_detach(simulation, error));
    saltus_simulation_destroy(simulation);
    SUCCEEDS(MDRUN "-s %s -deffnm cli -nsteps %d", *input, steps);
    assert_true(size_of("cli.edr") > 0 && size_of("cli.gro") > 0);
    static const char *const kinds[] = {"xtc", "trr", "edr", "gro", "xvg"};
    for (size_t k = 0; k < COUNT_OF(kinds); k++) {
      const char *name = text_of("cli.%s", kinds[k]);
      if (size_of(name) >= 0 && !same_bytes(name, text_of("api.%s", kinds[k])))
        fail_msg("%s: %s differs", *input, name);
    }
    assert_non_null(strstr(SUCCEEDS("status api"), "finished"));
  }
}

typedef struct Rows {
  int count;
  int64_t steps[16];
  double first_terms[16];
} Rows;

static void add_row(void *self, int64_t step, double time, const double *values) {
  Rows *rows = self;
  assert_true(fabs(time - 0.002 * (double)step) < 1e-9);
  rows->steps[rows->count] = step;
  rows->first_terms[rows->count++] = values[0];
}

static void without_files_the_energies_are_those_of_the_edr(void **state) {
  (void)state;
  SUCCEEDS(MDRUN "-s md -deffnm cli -nsteps 64");
  const EnergyFile file = energies_of("cli.edr");
  saltus_simulation *simulation = load("md.tpr");
  Rows rows = {0};
  OK(saltus_simulation_watch_energies(simulation, add_row, &rows, error));
  OK(saltus_simulation_step(simulation, 64, error));
  assert_int_equal(rows.count, file.frame_count - 1);
  for (int r = 0; r < rows.count; r++) {
    assert_int_equal(rows.steps[r], file.steps[r]);
    assert_true((float)rows.first_terms[r] == file.values[(size_t)r * file.term_count]);
  }
  double values[MAX_TERMS];
  double pressure[3][3];
  assert_int_equal(saltus_simulation_term_count(simulation), file.term_count);
  OK(saltus_simulation_energies(simulation, values, file.term_count, error));
  for (int t = 0; t < file.term_count; t++) {
    assert_string_equal(saltus_simulation_term_name(simulation, t), file.names[t]);
    assert_true((float)values[t] == file.values[rows.count * file.term_count + t]);
  }
  OK(saltus_simulation_pressure(simulation, pressure, error));
  assert_true(pressure[0][1] == energy(simulation, "Pres-XY"));
  saltus_simulation_destroy(simulation);
}

static void checkpoints_pass_between_the_library_and_the_command_line(void **state) {
  (void)state;
  SUCCEEDS(MDRUN "-s md -deffnm whole -nsteps 90");
  saltus_simulation *simulation = load("md.tpr");
  OK(saltus_simulation_attach(simulation, "parts", false, error));
  OK(saltus_simulation_step(simulation, 23, error));
  OK(saltus_simulation_save(simulation, "early.cpt", error));
  OK(saltus_simulation_step(simulation, 30, error));
  saltus_simulation_destroy(simulation);
  SUCCEEDS(MDRUN "-s md -deffnm parts -cpi early.cpt -nsteps 19");

  simulation = load("md.tpr");
  FAILS(saltus_simulation_attach(simulation, "parts", true, error), ARGUMENT, "restored");
  OK(saltus_simulation_restore(simulation, "parts.cpt", error));
  assert_string_equal(saltus_simulation_notes(simulation), "");
  assert_int_equal(saltus_simulation_step_number(simulation), 42);
  OK(saltus_simulation_attach(simulation, "parts", true, error));
  OK(saltus_simulation_step(simulation, 48, error));
  OK(saltus_simulation_detach(simulation, error));
  SAME_OUTPUTS("whole", "parts");

  OK(saltus_simulation_restore(simulation, "gromacs.cpt", error));
  assert_non_null(strstr(saltus_simulation_notes(simulation), "GROMACS"));
  saltus_simulation_destroy(simulation);
}

static void a_state_that_was_set_is_saved_and_restored_exactly(void **state) {
  (void)state;
  saltus_simulation *one = load("md.tpr");
  saltus_simulation *other = load("md.tpr");
  OK(saltus_simulation_step(one, 13, error));
  set(one, SALTUS_VELOCITIES, get(other, SALTUS_VELOCITIES));
  OK(saltus_simulation_step(one, 3, error));
  OK(saltus_simulation_save(one, "one.cpt", error));
  OK(saltus_simulation_restore(other, "one.cpt", error));
  REFUSES("-noappend", MDRUN "-s md -cpi one.cpt -nsteps 1");
  assert_int_equal(checkpoint_of("one.cpt").file_count, 1);
  OK(saltus_simulation_step(one, 30, error));
  assert_false(same_state(one, other));
  OK(saltus_simulation_step(other, 30, error));
  assert_true(same_state(one, other));
  saltus_simulation_destroy(one);
  saltus_simulation_destroy(other);
}

/* The inputs have the same Ewald sum, but the default one also depends on the barostat. */
static void what_is_set_reaches_the_device(void **state) {
  (void)state;
  saltus_simulation_options options = test_options();
  options.no_tune_pme = true;
  saltus_simulation *moved = load_with("md.tpr", options);
  saltus_simulation *given = load_with("md.tpr", options);
  saltus_simulation *still = load_with("steep.tpr", options);
  OK(saltus_simulation_step(moved, 35, error));
  const double potential = energy(moved, "Potential");
  assert_true(fabs(energy(given, "Potential") - potential) > 1);
  for (saltus_quantity quantity = SALTUS_POSITIONS; quantity <= SALTUS_BOX; quantity++)
    set(given, quantity, get(moved, quantity));
  assert_true(fabs(energy(given, "Potential") - potential) < 0.02);
  assert_true(fabs(energy(given, "Temperature") - energy(moved, "Temperature")) < 0.01);

  const Vectors whole = get(moved, SALTUS_WHOLE_POSITIONS);
  set(still, SALTUS_POSITIONS, whole);
  set(still, SALTUS_BOX, get(moved, SALTUS_BOX));
  const Vectors forces[] = {get(moved, SALTUS_FORCES), get(still, SALTUS_FORCES)};
  for (int atom = 0; atom < saltus_simulation_atom_count(moved); atom++) {
    for (int d = 0; d < 3; d++) {
      assert_true(fabsf(forces[0].at[atom][d] - forces[1].at[atom][d]) < 0.2F);
      assert_true(fabsf(whole.at[atom][d] - whole.at[atom - atom % 3][d]) < 0.1F);
    }
  }
  saltus_simulation_destroy(moved);
  saltus_simulation_destroy(given);
  saltus_simulation_destroy(still);
}

/* hot.tpr is md.tpr at 350 K. */
static void a_new_temperature_acts_like_that_of_an_input(void **state) {
  (void)state;
  saltus_simulation *heated = load("md.tpr");
  saltus_simulation *hot = load("hot.tpr");
  assert_true(saltus_simulation_temperature(heated) == 300);
  OK(saltus_simulation_set_temperature(heated, 350, error));
  for (int leg = 0; leg < 2; leg++) {
    OK(saltus_simulation_step(heated, 25, error));
    OK(saltus_simulation_step(hot, 25, error));
    assert_true((fabs(energy(heated, "Temperature") - energy(hot, "Temperature")) < 0.05) == (leg == 0));
    OK(saltus_simulation_set_temperature(heated, 300, error));
  }
  saltus_simulation_destroy(heated);
  saltus_simulation_destroy(hot);
}

static void a_checkpoint_brings_back_the_temperature(void **state) {
  (void)state;
  saltus_simulation *one = load("md.tpr");
  saltus_simulation *other = load("md.tpr");
  OK(saltus_simulation_save(one, "unset.cpt", error));
  OK(saltus_simulation_set_temperature(one, 400, error));
  OK(saltus_simulation_step(one, 13, error));
  OK(saltus_simulation_save(one, "set.cpt", error));
  OK(saltus_simulation_restore(other, "set.cpt", error));
  assert_true(saltus_simulation_temperature(other) == 400);
  OK(saltus_simulation_step(one, 30, error));
  OK(saltus_simulation_step(other, 30, error));
  assert_true(same_state(one, other));

  CONTAINS(SUCCEEDS(MDRUN "-deffnm md -cpi set.cpt -noappend -nsteps 10"), "ref-t = 400");
  SUCCEEDS(MDRUN "-deffnm md -cpi -nsteps 20");
  OK(saltus_simulation_restore(other, "unset.cpt", error));
  OK(saltus_simulation_restore(other, "md.cpt", error));
  assert_true(saltus_simulation_temperature(other) == 400);
  NEAR(energy(other, "Temperature"), energy(one, "Temperature"), 0.05);
  saltus_simulation_destroy(other);

  other = load("md.tpr");
  OK(saltus_simulation_restore(one, "unset.cpt", error));
  assert_true(saltus_simulation_temperature(one) == 300);
  OK(saltus_simulation_step(one, 30, error));
  OK(saltus_simulation_step(other, 30, error));
  assert_true(same_state(one, other));
  OK(saltus_simulation_set_temperature(one, 320, error));
  OK(saltus_simulation_restore(one, "gromacs.cpt", error));
  assert_true(saltus_simulation_temperature(one) == 320);
  saltus_simulation_destroy(one);
  saltus_simulation_destroy(other);
}

static Vectors scaled(Vectors vectors, float factor) {
  for (int n = 0; n < 3 * MAX_ATOMS; n++) vectors.at[n / 3][n % 3] *= factor;
  return vectors;
}

static void hot_velocities_need_no_hint(void **state) {
  (void)state;
  saltus_simulation_options options = test_options();
  options.max_temperature = 3000;
  saltus_simulation *simulations[2] = {load("md.tpr")};
  OK(saltus_simulation_create("md.tpr", &options, &simulations[1], error));
  for (int s = 0; s < 2; s++) {
    set(simulations[s], SALTUS_VELOCITIES, scaled(get(simulations[s], SALTUS_VELOCITIES), 3));
    OK(saltus_simulation_step(simulations[s], 9, error));
  }
  assert_true(energy(simulations[0], "Temperature") > 1000);
  NEAR(energy(simulations[0], "Total Energy"), energy(simulations[1], "Total Energy"), 0.5);
  for (int s = 0; s < 2; s++) saltus_simulation_destroy(simulations[s]);
}

static void a_new_lambda_acts_like_that_of_an_input(void **state) {
  (void)state;
  static const char *const inputs[2][2] = {{DATA "state-0.tpr", DATA "state-1.tpr"},
                                           {DATA "lambda-0.tpr", DATA "lambda-half.tpr"}};
  for (int by_value = 0; by_value < 2; by_value++) {
    saltus_simulation *changed = load(inputs[by_value][0]);
    saltus_simulation *given = load(inputs[by_value][1]);
    const double unset = energy(changed, "Potential");
    assert_true(fabs(unset - energy(given, "Potential")) > 10);
    OK(saltus_simulation_save(changed, "before.cpt", error));
    if (by_value) {
      FAILS(saltus_simulation_set_lambda_state(changed, 1, error), ARGUMENT, "init-lambda,");
      OK(saltus_simulation_set_lambda(changed, 0.5, error));
    } else {
      FAILS(saltus_simulation_set_lambda_state(changed, 3, error), ARGUMENT, "from 0 to 2");
      OK(saltus_simulation_set_lambda_state(changed, 1, error));
    }
    assert_true(saltus_simulation_lambda(changed) == (by_value ? 0.5 : -1));
    assert_int_equal(saltus_simulation_lambda_state(changed), by_value ? -1 : 1);
    OK(saltus_simulation_step(changed, 30, error));
    OK(saltus_simulation_step(given, 30, error));
    assert_true(same_state(changed, given) && energy(changed, "Potential") == energy(given, "Potential"));
    OK(saltus_simulation_save(changed, "after.cpt", error));
    OK(saltus_simulation_restore(changed, "before.cpt", error));
    assert_true(saltus_simulation_lambda(changed) + saltus_simulation_lambda_state(changed) == -1);
    assert_true(energy(changed, "Potential") == unset);
    OK(saltus_simulation_restore(changed, "after.cpt", error));
    assert_null(strstr(saltus_simulation_notes(changed), "another lambda"));
    assert_true(same_state(changed, given) && energy(changed, "Potential") == energy(given, "Potential"));
    OK(saltus_simulation_restore(given, "before.cpt", error));
    CONTAINS(saltus_simulation_notes(given), "another lambda");
    saltus_simulation_destroy(changed);
    saltus_simulation_destroy(given);
  }
}

static void with_velocity_verlet_the_velocities_are_of_the_step_itself(void **state) {
  (void)state;
  saltus_simulation *simulation = load(DATA "verlet.tpr");
  for (int leg = 0; leg < 2; leg++) {
    OK(saltus_simulation_step(simulation, 7, error));
    Vectors v = get(simulation, SALTUS_VELOCITIES);
    double kinetic = 0;
    for (int n = 0; n < 3 * 8; n++) kinetic += 15.0 * v.at[n / 3][n % 3] * v.at[n / 3][n % 3];
    NEAR(energy(simulation, "Kinetic En."), kinetic, 1e-4);
    for (int n = 0; n < 3 * 8; n++) v.at[n / 3][n % 3] /= 2;
    set(simulation, SALTUS_VELOCITIES, v);
    NEAR(energy(simulation, "Kinetic En."), kinetic / 4, 1e-4);
  }
  saltus_simulation_destroy(simulation);
}

static bool until_step_5(void *self, int64_t step, double potential) {
  assert_true(potential < *(double *)self);
  *(double *)self = potential;
  return step < 5;
}

static void minimising_matches_the_command_line_and_cures_a_clash(void **state) {
  (void)state;
  SUCCEEDS(MDRUN "-s steep -deffnm cli -nsteps 20");
  const EnergyFile file = energies_of("cli.edr");
  int term = 0;
  while (strcmp(file.names[term], "Potential") != 0) term++;
  saltus_simulation *simulation = load("steep.tpr");
  saltus_minimisation search = {.size = sizeof search, .max_steps = 20};
  OK(saltus_simulation_minimise(simulation, &search, error));
  assert_true((float)search.potential == file.values[(file.frame_count - 1) * file.term_count + term]);
  assert_true(fabs(energy(simulation, "Potential") - search.potential) < 0.02);
  double lowest = INFINITY;
  search = (saltus_minimisation){.size = sizeof search, .tolerance = 1, .progress = until_step_5, .self = &lowest};
  OK(saltus_simulation_minimise(simulation, &search, error));
  assert_in_range(search.steps, 6, 12);
  FAILS(saltus_simulation_step(simulation, 1, error), ARGUMENT, "steep");
  saltus_simulation_destroy(simulation);

  simulation = load("clash.tpr");
  FAILS(saltus_simulation_step(simulation, 10, error), UNSTABLE, "blew up at step");
  assert_int_equal(saltus_simulation_step_number(simulation), 0);
  search = (saltus_minimisation){.size = sizeof search, .tolerance = 3000};
  OK(saltus_simulation_minimise(simulation, &search, error));
  assert_true(search.converged && search.max_force < 3000);
  OK(saltus_simulation_step(simulation, 10, error));
  saltus_simulation_destroy(simulation);
}

static void a_blow_up_goes_back_to_the_last_list_and_ends_the_files(void **state) {
  (void)state;
  saltus_simulation *simulation = load("snap.tpr");
  saltus_simulation *careful = load("snap.tpr");
  OK(saltus_simulation_attach(simulation, "api", false, error));
  FAILS(saltus_simulation_step(simulation, 600, error), UNSTABLE, "step 131");
  assert_non_null(strstr(SUCCEEDS("status api"), "blown-up"));
  assert_in_range(saltus_simulation_step_number(simulation), 100, 131);
  OK(saltus_simulation_step(careful, saltus_simulation_step_number(simulation), error));
  assert_true(same_state(simulation, careful));
  set(simulation, SALTUS_VELOCITIES, (Vectors){0});
  OK(saltus_simulation_step(simulation, 100, error));
  saltus_simulation_destroy(simulation);
  saltus_simulation_destroy(careful);
}

static void *create_and_step(void *result) {
  const saltus_simulation_options options = test_options();
  saltus_simulation **simulation = result;
  if (saltus_simulation_create("md.tpr", &options, simulation, NULL) == SALTUS_OK)
    (void)saltus_simulation_step(*simulation, 40, NULL);
  return NULL;
}

static void simulations_on_several_threads_do_not_meet(void **state) {
  (void)state;
  enum { THREADS = 3 };
  pthread_t threads[THREADS];
  saltus_simulation *simulations[THREADS];
  for (int t = 0; t < THREADS; t++)
    assert_int_equal(pthread_create(&threads[t], NULL, create_and_step, &simulations[t]), 0);
  for (int t = 0; t < THREADS; t++) pthread_join(threads[t], NULL);
  saltus_simulation *alone = load("md.tpr");
  OK(saltus_simulation_step(alone, 40, error));
  for (int t = 0; t < THREADS; t++) {
    assert_non_null(simulations[t]);
    assert_true(same_state(alone, simulations[t]));
    saltus_simulation_destroy(simulations[t]);
  }
  saltus_simulation_destroy(alone);
}

static void structs_of_older_and_newer_headers_are_understood(void **state) {
  (void)state;
  struct {
    saltus_simulation_options known;
    int64_t newer;
  } options = {test_options(), 1};
  saltus_simulation *simulation = NULL;
  options.known.size = sizeof options;
  FAILS(saltus_simulation_create("md.tpr", &options.known, &simulation, error), UNSUPPORTED, "newer");
  options.known.size = 0;
  FAILS(saltus_simulation_create("md.tpr", &options.known, &simulation, error), ARGUMENT, "size");
  options.newer = 0;
  const size_t sizes[] = {sizeof options, offsetof(saltus_simulation_options, max_temperature)};
  for (size_t s = 0; s < COUNT_OF(sizes); s++) {
    options.known.size = sizes[s];
    OK(saltus_simulation_create("md.tpr", &options.known, &simulation, error));
    saltus_simulation_destroy(simulation);
    options.known.max_temperature = -1;
  }
}

static void bad_calls_are_refused_and_change_nothing(void **state) {
  (void)state;
  saltus_simulation *simulation = NULL;
  FAILS(saltus_simulation_create("absent.tpr", NULL, &simulation, error), FILE, "absent.tpr");
  FAILS(saltus_simulation_create("unsupported.tpr", NULL, &simulation, error), UNSUPPORTED, "nm");
  simulation = load("md.tpr");
  OK(saltus_simulation_step(simulation, 3, error));
  const size_t count = floats_of(simulation, SALTUS_POSITIONS);
  Vectors bad = {.at[7][1] = NAN};
  float *values = (float *)&bad;
  double value = 0;
  FAILS(saltus_simulation_set(simulation, SALTUS_POSITIONS, values, count, error), ARGUMENT, "Row 7");
  FAILS(saltus_simulation_set(simulation, SALTUS_BOX, values, 9, error), ARGUMENT, "height");
  FAILS(saltus_simulation_set(simulation, SALTUS_FORCES, values, count, error), ARGUMENT, "cannot be set");
  FAILS(saltus_simulation_get(simulation, SALTUS_POSITIONS, values, count - 3, error), ARGUMENT, "takes");
  FAILS(saltus_simulation_get(simulation, (saltus_quantity)99, values, count, error), ARGUMENT, "99");
  FAILS(saltus_simulation_energy(simulation, "potential", &value, error), ARGUMENT, "'Potential'");
  FAILS(saltus_simulation_step(simulation, -1, error), ARGUMENT, "-1");
  FAILS(saltus_simulation_set_temperature(simulation, NAN, error), ARGUMENT, "positive");
  FAILS(saltus_simulation_set_lambda(simulation, 0.5, error), ARGUMENT, "free-energy");
  FAILS(saltus_simulation_restore(simulation, "absent.cpt", error), FILE, "does not exist");
  FAILS(saltus_simulation_restore(simulation, "md.tpr", error), FORMAT, "md.tpr");
  FAILS(saltus_simulation_save(simulation, "absent/md.cpt", error), FILE, "absent");
  FAILS(saltus_simulation_attach(simulation, "absent/md", false, error), FILE, "absent");
  assert_int_equal(saltus_simulation_step(simulation, INT64_MAX, NULL), SALTUS_ERROR_ARGUMENT);
  saltus_simulation *spared = load("md.tpr");
  OK(saltus_simulation_step(simulation, 27, error));
  OK(saltus_simulation_step(spared, 30, error));
  assert_true(same_state(simulation, spared));
  saltus_simulation_destroy(simulation);
  saltus_simulation_destroy(spared);
}

static void a_run_takes_options_of_the_right_kind(void **state) {
  (void)state;
  saltus_run *run = NULL;
  saltus_outcome outcome = SALTUS_OUTCOME_FAILED;
  OK(saltus_run_create(&run, error));
  FAILS(saltus_run_set_real(run, SALTUS_RUN_STEPS, 1, error), ARGUMENT, "no option");
  FAILS(saltus_run_set_integer(run, SALTUS_RUN_PROGRESS_INTERVAL, 0, error), ARGUMENT, "not 0");
  OK(saltus_run_set_text(run, SALTUS_RUN_INPUT, "md.tpr", error));
  OK(saltus_run_set_text(run, SALTUS_RUN_DEVICE, test_device(), error));
  OK(saltus_run_set_integer(run, SALTUS_RUN_HOST_THREADS, 1, error));
  saltus_run_request_stop(run);
  OK(saltus_run_execute(run, &outcome, error));
  assert_int_equal(outcome, SALTUS_OUTCOME_STOPPED);
  assert_true(checkpoint_of("state.cpt").state.step < 600 && size_of("ener.edr") > 0);
  saltus_run_destroy(run);
}

int main(int argc, char **argv) {
  if (argc > 1) cmocka_set_test_filter(argv[1]);
  const struct CMUnitTest tests[] = {IN_FOLDER(chunks_and_looks_give_the_files_of_the_command_line),
                                     IN_FOLDER(without_files_the_energies_are_those_of_the_edr),
                                     IN_FOLDER(checkpoints_pass_between_the_library_and_the_command_line),
                                     IN_FOLDER(a_state_that_was_set_is_saved_and_restored_exactly),
                                     IN_FOLDER(what_is_set_reaches_the_device),
                                     IN_FOLDER(a_new_temperature_acts_like_that_of_an_input),
                                     IN_FOLDER(a_checkpoint_brings_back_the_temperature),
                                     IN_FOLDER(hot_velocities_need_no_hint),
                                     IN_FOLDER(a_new_lambda_acts_like_that_of_an_input),
                                     IN_FOLDER(with_velocity_verlet_the_velocities_are_of_the_step_itself),
                                     IN_FOLDER(minimising_matches_the_command_line_and_cures_a_clash),
                                     IN_FOLDER(a_blow_up_goes_back_to_the_last_list_and_ends_the_files),
                                     IN_FOLDER(simulations_on_several_threads_do_not_meet),
                                     IN_FOLDER(structs_of_older_and_newer_headers_are_understood),
                                     IN_FOLDER(bad_calls_are_refused_and_change_nothing),
                                     IN_FOLDER(a_run_takes_options_of_the_right_kind)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
