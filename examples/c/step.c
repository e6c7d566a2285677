/* Steps a run input and prints its temperature and potential energy.
 *
 *   cc step.c $(pkg-config --cflags --libs saltus) -o step && ./step md.tpr [DEVICE] */
#include <saltus/saltus.h>
#include <stdio.h>

static saltus_status simulate(saltus_simulation *simulation, saltus_error *error) {
  for (int chunk = 0; chunk < 5; chunk++) {
    double temperature = 0;
    double potential = 0;
    SALTUS_TRY(saltus_simulation_step(simulation, 10, error));
    SALTUS_TRY(saltus_simulation_energy(simulation, "Temperature", &temperature, error));
    SALTUS_TRY(saltus_simulation_energy(simulation, "Potential", &potential, error));
    printf("%.3f ps: %.1f K, %.1f kJ/mol\n", saltus_simulation_time(simulation), temperature, potential);
  }
  return SALTUS_OK;
}

int main(int argc, char **argv) {
  const saltus_simulation_options options = {.size = sizeof options, .device = argc > 2 ? argv[2] : NULL};
  saltus_simulation *simulation = NULL;
  saltus_error error;
  saltus_status status = saltus_simulation_create(argc > 1 ? argv[1] : "topol.tpr", &options, &simulation, &error);
  if (status == SALTUS_OK) status = simulate(simulation, &error);
  if (status != SALTUS_OK) fprintf(stderr, "%s\n", error.message);
  saltus_simulation_destroy(simulation);
  return status != SALTUS_OK;
}
