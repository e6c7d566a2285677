/* External forces. */
#include <stdio.h>

#include "api/rig.h"
#include "saltus/device.h"

extern const saltus_program_source spring_program;

typedef struct Bias {
  saltus_simulation *simulation;
  int64_t next_step, failing_step;
  int trials;
} Bias;

static saltus_status on_host(void *self, const saltus_force_step *step, const saltus_host_arrays *arrays,
                             saltus_error *error) {
  Bias *bias = self;
  assert_int_equal(step->step, bias->next_step);
  assert_true(arrays->forces[0][0] == 0 && *arrays->energy == 0 && arrays->box[2][2] > 0.5F);
  assert_int_equal(saltus_simulation_step(bias->simulation, 1, NULL), SALTUS_ERROR_ARGUMENT);
  if (step->step == bias->failing_step) {
    arrays->forces[0][0] = 1e6F;
    (void)snprintf(error->message, sizeof error->message, "The bias has had enough.");
    return SALTUS_ERROR_UNSTABLE;
  }
  bias->trials += step->trial;
  bias->next_step += !step->trial;
  const float stretch = arrays->positions[0][0] - arrays->positions[1][0];
  arrays->forces[0][0] = -1024 * stretch;
  arrays->forces[1][0] = 1024 * stretch;
  *arrays->energy = arrays->virial[0][0] = 512.0 * stretch * stretch;
  return SALTUS_OK;
}

static saltus_status on_device(void *kernel, const saltus_force_step *step, const saltus_device_arrays *arrays,
                               saltus_error *error) {
  (void)step;
  return SALTUS_LAUNCH(arrays->stream, kernel, saltus_config_items(kernel, 1, 1), error, arrays->positions,
                       arrays->forces, arrays->energy, arrays->virial);
}

static saltus_simulation *biased(const char *input, Bias *bias) {
  *bias = (Bias){.simulation = load(input), .failing_step = -1};
  OK(saltus_simulation_set_host_forces(bias->simulation, on_host, bias, error));
  return bias->simulation;
}

static void forces_energy_and_virial_are_added(void **state) {
  (void)state;
  Bias bias;
  saltus_simulation *with = biased("md.tpr", &bias);
  saltus_simulation *without = load("md.tpr");
  const Vectors x = get(with, SALTUS_POSITIONS);
  const double stretch = x.at[0][0] - x.at[1][0];
  assert_true(fabs(stretch) > 0.005);
  assert_true(fabs(get(with, SALTUS_FORCES).at[1][0] - get(without, SALTUS_FORCES).at[1][0] - 1024 * stretch) < 1e-3);
  assert_true(fabs(energy(with, "Potential") - energy(without, "Potential") - 512 * stretch * stretch) < 1e-6);
  assert_true(bias.trials == 2 && bias.next_step == 0);
  OK(saltus_simulation_set_host_forces(with, NULL, NULL, error));
  OK(saltus_simulation_step(with, 30, error));
  OK(saltus_simulation_step(without, 30, error));
  assert_true(same_state(with, without));
  saltus_simulation_destroy(with);
  saltus_simulation_destroy(without);

  /* Without constraints, nothing else in the virial answers to the spring. */
  with = biased("snap.tpr", &bias);
  without = load("snap.tpr");
  assert_true(fabs(energy(with, "Vir-XX") - energy(without, "Vir-XX") - 512 * 0.3 * 0.3) < 1e-3);
  /* The spring stores what it takes from the beads. */
  const double total = energy(with, "Total Energy");
  assert_true(fabs(total - 1046.08) < 1);
  OK(saltus_simulation_step(with, 120, error));
  assert_true(fabs(energy(with, "Total Energy") - total) < 0.05 && energy(with, "Potential") > 250);
  saltus_simulation_destroy(with);
  saltus_simulation_destroy(without);
}

static void host_and_device_callbacks_agree_also_after_a_failure(void **state) {
  (void)state;
  Bias bias;
  saltus_simulation *host = biased("md.tpr", &bias);
  static const int64_t failures[] = {0, 17, 50};
  for (size_t f = 0; f < COUNT_OF(failures); f++) {
    bias.failing_step = failures[f];
    FAILS(saltus_simulation_step(host, 60, error), UNSTABLE, "had enough");
    assert_int_equal(saltus_simulation_step_number(host), failures[f]);
  }
  bias.failing_step = -1;
  OK(saltus_simulation_step(host, 10, error));

  saltus_simulation *device = load("md.tpr");
  saltus_program *program = NULL;
  saltus_kernel *kernel = NULL;
  OK(saltus_program_build(saltus_simulation_device(device), &spring_program, NULL, 0, NULL, 0, &program, error));
  OK(saltus_program_kernel(program, "spring", &kernel, error));
  OK(saltus_simulation_set_device_forces(device, on_device, kernel, error));
  OK(saltus_simulation_step(device, 60, error));
  assert_true(same_state(host, device));
  assert_true(energy(host, "Potential") == energy(device, "Potential"));

  /* The replay from the last list build asks for the forces again. */
  OK(saltus_simulation_step(device, 3, error));
  OK(saltus_simulation_save(device, "biased.cpt", error));
  OK(saltus_simulation_restore(device, "biased.cpt", error));
  assert_string_equal(saltus_simulation_notes(device), "");
  OK(saltus_simulation_set_host_forces(host, NULL, NULL, error));
  OK(saltus_simulation_restore(host, "biased.cpt", error));
  assert_non_null(strstr(saltus_simulation_notes(host), "not bit for bit"));
  assert_true(same_state(host, device));
  saltus_simulation_destroy(host);
  saltus_simulation_destroy(device);
}

/* Under 273 K the simulation takes another Ewald sum, and at the checkpoint the first again. */
static void the_callers_kernels_outlast_a_change_of_the_sum(void **state) {
  (void)state;
  const saltus_simulation_options options = test_options();
  saltus_simulation *simulation = NULL;
  saltus_program *program = NULL;
  saltus_kernel *kernel = NULL;
  OK(saltus_simulation_create(TEST_SOURCE_DIR "/../../examples/demo/peptide.tpr", &options, &simulation, error));
  saltus_device *device = saltus_simulation_device(simulation);
  OK(saltus_program_build(device, &spring_program, NULL, 0, NULL, 0, &program, error));
  OK(saltus_program_kernel(program, "spring", &kernel, error));
  OK(saltus_simulation_set_device_forces(simulation, on_device, kernel, error));
  OK(saltus_simulation_save(simulation, "warm.cpt", error));
  double potentials[2];
  uint64_t bytes[2];
  for (int pass = 0; pass < 2; pass++) {
    OK(saltus_simulation_restore(simulation, "warm.cpt", error));
    const double warm = energy(simulation, "Coulomb (SR)");
    OK(saltus_simulation_set_temperature(simulation, 250, error));
    assert_true(fabs(energy(simulation, "Coulomb (SR)") - warm) > 10);
    OK(saltus_simulation_step(simulation, 3, error));
    potentials[pass] = energy(simulation, "Potential");
    bytes[pass] = saltus_device_bytes_in_use(device);
  }
  assert_ptr_equal(saltus_simulation_device(simulation), device);
  assert_true(potentials[0] == potentials[1] && bytes[0] == bytes[1]);
  OK(saltus_simulation_set_device_forces(simulation, NULL, NULL, error));
  assert_true(energy(simulation, "Potential") < potentials[1]);
  saltus_simulation_destroy(simulation);
}

static saltus_status gather(void *self, const saltus_force_step *step, const saltus_host_arrays *arrays,
                            saltus_error *error) {
  (void)error;
  int64_t *next_step = self;
  assert_int_equal(step->step, (*next_step)++);
  for (int n = 0; n < 3 * step->atom_count; n += n % 3 == 2 ? 7 : 1) {
    arrays->forces[n / 3][n % 3] = -20 * (arrays->positions[n / 3][n % 3] - arrays->box[0][0] / 2);
  }
  return SALTUS_OK;
}

/* Reading an energy tries the next step, which may be one that changes the lists. */
static void tightening_the_lists_repeats_no_call_and_no_look_changes_a_bit(void **state) {
  (void)state;
  Bias biases[2];
  saltus_simulation *simulations[2];
  for (int s = 0; s < 2; s++) {
    simulations[s] = biased("md.tpr", &biases[s]);
    Vectors v = get(simulations[s], SALTUS_VELOCITIES);
    for (int atom = 0; atom < 3; atom++) v.at[atom][0] += 12;
    set(simulations[s], SALTUS_VELOCITIES, v);
  }
  OK(saltus_simulation_step(simulations[0], 40, error));
  for (int step = 0; step < 40; step++) {
    assert_true(energy(simulations[1], "Temperature") > 0);
    OK(saltus_simulation_step(simulations[1], 1, error));
  }
  assert_true(same_state(simulations[0], simulations[1]));
  for (int s = 0; s < 2; s++) {
    assert_int_equal(biases[s].next_step, 40);
    saltus_simulation_destroy(simulations[s]);
  }
}

/* A vapour is drawn together, so the lists outgrow their room and steps are launched again. The second time they fit.
 */
static void each_step_is_asked_for_once_while_the_lists_grow(void **state) {
  (void)state;
  saltus_simulation_options options = test_options();
  options.no_tune_pme = 1; /* the collapse is chaotic, and goes far enough with these forces */
  saltus_simulation *simulation = NULL;
  OK(saltus_simulation_create("md.tpr", &options, &simulation, error));
  const Vectors whole = get(simulation, SALTUS_WHOLE_POSITIONS);
  Vectors x = whole;
  for (int n = 0; n < 3 * saltus_simulation_atom_count(simulation); n++)
    x.at[n / 3][n % 3] += whole.at[n / 9 * 3][n % 3];
  set(simulation, SALTUS_POSITIONS, x);
  set(simulation, SALTUS_BOX, (Vectors){{{2.6F, 0, 0}, {0, 2.6F, 0}, {0, 0, 2.6F}}});
  OK(saltus_simulation_save(simulation, "vapour.cpt", error));
  double potentials[2];
  for (int pass = 0; pass < 2; pass++) {
    int64_t next_step = 0;
    OK(saltus_simulation_restore(simulation, "vapour.cpt", error));
    OK(saltus_simulation_set_host_forces(simulation, gather, &next_step, error));
    const uint64_t bytes = saltus_device_bytes_in_use(saltus_simulation_device(simulation));
    OK(saltus_simulation_step(simulation, 810, error));
    assert_true((saltus_device_bytes_in_use(saltus_simulation_device(simulation)) > bytes) == (pass == 0));
    OK(saltus_simulation_set_host_forces(simulation, NULL, NULL, error));
    potentials[pass] = energy(simulation, "Potential");
  }
  assert_true(potentials[0] == potentials[1]);
  saltus_simulation_destroy(simulation);
}

int main(void) {
  const struct CMUnitTest tests[] = {IN_FOLDER(forces_energy_and_virial_are_added),
                                     IN_FOLDER(host_and_device_callbacks_agree_also_after_a_failure),
                                     IN_FOLDER(the_callers_kernels_outlast_a_change_of_the_sum),
                                     IN_FOLDER(tightening_the_lists_repeats_no_call_and_no_look_changes_a_bit),
                                     IN_FOLDER(each_step_is_asked_for_once_while_the_lists_grow)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
