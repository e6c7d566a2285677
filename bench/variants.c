/* Times a run input's step, or each of its kernels alone, for several variants of the choices in system/tuning.h. */
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "engine/simulation.h"
#include "formats/tpr.h"
#include "saltus/device.h"

enum { WARM_UP_STEPS = 400 };

static const struct {
  const char *name;
  size_t offset;
} CHOICES[] = {{"interval", offsetof(Tuning, list_interval)},
               {"prune", offsetof(Tuning, prune_interval)},
               {"tile", offsetof(Tuning, tile_clusters)},
               {"stage", offsetof(Tuning, stage_kilobytes)},
               {"threads", offsetof(Tuning, pair_threads)}};

typedef struct Stopwatch {
  Simulation *simulation;
  int64_t energy_interval, first_step, last_step;
  double start, seconds;
} Stopwatch;

static int wants(void *self, int64_t step) {
  const Stopwatch *watch = self;
  const bool has_energies = watch->energy_interval > 0 && step % watch->energy_interval == 0;
  return (has_energies ? REPORT_ENERGIES : 0) | (step == watch->first_step ? REPORT_STEP : 0) |
         (step == watch->last_step ? REPORT_STEP | REPORT_LAST : 0);
}

static saltus_status report(void *self, const Report *report, saltus_error *error) {
  Stopwatch *watch = self;
  watch->seconds = wall_seconds() - watch->start;
  if (report->step != watch->first_step) return SALTUS_OK;
  watch->start = wall_seconds();
  return simulation_reset_profile(watch->simulation, error);
}

/* The integrator that an expanded ensemble needs, with couplings that it takes. */
static void use_verlet(Parameters *p) {
  p->integrator = INTEGRATOR_MD_VV;
  p->tcoupl = TCOUPL_V_RESCALE;
  p->nsttcouple = p->nstcalcenergy;
  if (p->pcoupl != PCOUPL_NO) p->pcoupl = PCOUPL_C_RESCALE;
}

/* Makes a window an expanded ensemble of all its states, which moves in each step with energies. */
static saltus_status expand_window(Parameters *p, Arena *arena, saltus_error *error) {
  NEW(arena, double, zeros, p->fep.state_count, error);
  use_verlet(p);
  p->free_energy = FREE_ENERGY_EXPANDED;
  p->expanded_ensemble = p->fep.walks = true;
  p->fep.move_interval = p->nstcalcenergy;
  p->fep.first_foreign_state = 0;
  p->fep.end_foreign_state = p->fep.state_count;
  p->expanded = (Expanded){.nstexpanded = p->nstcalcenergy,
                           .lmc_move = LMC_MOVE_METROPOLIZED_GIBBS,
                           .lmc_stats = LMC_STATS_WANG_LANDAU,
                           .lmc_repeats = 1,
                           .lmc_gibbsdelta = -1,
                           .mc_temperature = p->ensemble_temperature,
                           .wl_scale = 0.8,
                           .wl_ratio = 0.8,
                           .init_wl_delta = 1,
                           .init_lambda_weights = zeros,
                           .init_lambda_counts = zeros,
                           .init_wl_histogram_counts = zeros};
  return SALTUS_OK;
}

/* Reads a variant such as "tile=32,threads=768,kernels". */
static saltus_status read_variant(const char *variant, SimulationOptions *options, Parameters *parameters, Arena *arena,
                                  saltus_error *error) {
  for (const char *word = variant; *word; word += strcspn(word, ","), word += *word == ',') {
    const size_t length = strcspn(word, "=,");
    size_t c = 0;
    while (c < COUNT_OF(CHOICES) && strncmp(word, CHOICES[c].name, length) != 0) c++;
    if (c < COUNT_OF(CHOICES) && word[length] == '=') {
      const int value = (int)strtol(word + length + 1, NULL, 10);
      memcpy((char *)&options->tuning + CHOICES[c].offset, &value, sizeof value);
    } else if (strncmp(word, "domains=", length + 1) == 0) {
      options->split = (Split){.grid = {1, 1, (int)strtol(word + length + 1, NULL, 10)}};
    } else if (strncmp(word, "kernels", length) == 0) {
      options->profile = true;
    } else if (strncmp(word, "notunepme", length) == 0) {
      options->coulomb = (SplitChoice){0};
    } else if (strncmp(word, "verlet", length) == 0) {
      use_verlet(parameters);
    } else if (strncmp(word, "expanded", length) == 0) {
      TRY(expand_window(parameters, arena, error));
    } else if (strncmp(word, "default", length) != 0) {
      return FAIL(error, SALTUS_ERROR_ARGUMENT, "The variant %s has an unknown choice.", variant);
    }
  }
  return SALTUS_OK;
}

static saltus_status time_variant(const RunInput *given, const char *device, int64_t steps, const char *variant,
                                  saltus_error *error) {
  SCRATCH_ARENA(scratch);
  RunInput *input = &(RunInput){0};
  *input = *given;
  SimulationOptions options = {.device = device};
  TRY(split_choose(input, &options.coulomb, error));
  TRY(read_variant(variant, &options, &input->parameters, scratch, error));
  options.tuning.forgoes_timers = !options.profile;
  const int64_t first_step = input->state.step + (steps < WARM_UP_STEPS ? steps : WARM_UP_STEPS) - 1;
  Stopwatch watch = {
      .energy_interval = input->parameters.nstcalcenergy, .first_step = first_step, .last_step = first_step + steps};
  TRY(simulation_create(input, &options, &watch.simulation, error));
  saltus_status status =
      simulation_run(watch.simulation, &input->state, true, &(Observer){&watch, wants, report, NULL}, error);
  if (status == SALTUS_OK) printf("%-48s %10.1f us a step\n", variant, 1e6 * watch.seconds / (double)steps);
  if (status == SALTUS_OK && options.profile) {
    simulation_describe(watch.simulation, stdout);
    status = simulation_describe_costs(watch.simulation, stdout, error);
  }
  simulation_destroy(watch.simulation);
  return status;
}

int main(int argc, char **argv) {
  const int64_t steps = argc > 4 ? strtoll(argv[3], NULL, 10) : 0;
  if (steps <= 0) {
    fprintf(stderr,
            "Usage: saltus-bench TPR DEVICE STEPS VARIANT...\n"
            "A variant is 'default', or choices with commas between them. 'kernels' times each kernel alone, and "
            "'notunepme' keeps the input's Ewald splitting. 'verlet' runs a lambda window by md-vv, and 'expanded' as "
            "an expanded ensemble. 'domains=N' divides a GPU's pairs into layers. The others are");
    for (size_t c = 0; c < COUNT_OF(CHOICES); c++) fprintf(stderr, " %s=N", CHOICES[c].name);
    fprintf(stderr, ".\n");
    return EXIT_FAILURE;
  }
  saltus_error error;
  Arena arena = {0};
  RunInput input;
  saltus_status status = tpr_read(argv[1], &arena, &input, &error);
  /* Held open, so that the driver does not start anew for each variant. */
  saltus_device *device = NULL;
  if (status == SALTUS_OK) status = saltus_device_open(argv[2], 0, &device, &error);
  for (int v = 4; v < argc && status == SALTUS_OK; v++) status = time_variant(&input, argv[2], steps, argv[v], &error);
  if (status != SALTUS_OK) fprintf(stderr, "%s\n", error.message);
  saltus_device_close(device);
  arena_release(&arena);
  return status == SALTUS_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
