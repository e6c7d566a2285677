/* Prints the speeds on several GPUs that docs/scaling.md models, from the measured times of one card. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "domain/cards/forecast.h"

int main(int argc, char **argv) {
  enum { ATOMS = 1, STEP, MESH, BONDED, UPDATE, HALO, COPIES, INTERVAL, RATE, WORDS };
  double given[WORDS] = {[RATE] = 1e-9 * NVLINK_RATE};
  bool is_sound = argc == RATE || argc == WORDS;
  for (int w = ATOMS; is_sound && w < argc; w++) {
    char *end = NULL;
    given[w] = strtod(argv[w], &end);
    is_sound = !*end && given[w] > 0;
  }
  if (!is_sound || given[STEP] <= given[MESH] + given[BONDED] + given[UPDATE]) {
    (void)fprintf(stderr,
                  "Usage: saltus-forecast ATOMS STEP MESH BONDED UPDATE HALO COPIES INTERVAL [GB/s]\n"
                  "Times are in us a step. For each atom, HALO is the positions that a further layer adds, and COPIES "
                  "those sent for bonded terms. INTERVAL is the steps between list builds.\n");
    return 2;
  }
  const Workload work = {.pairs = 1e-6 * (given[STEP] - given[MESH] - given[BONDED] - given[UPDATE]),
                         .bonded = 1e-6 * given[BONDED],
                         .mesh = 1e-6 * given[MESH],
                         .update = 1e-6 * given[UPDATE],
                         .atoms = given[ATOMS],
                         .halo = given[HALO],
                         .bonded_copies = given[COPIES],
                         .list_interval = given[INTERVAL]};
  const double rate = 1e9 * given[RATE];
  printf(
      "| GPUs | us a step | Times one GPU | The first's forces, us | The others' | The first's share of the pairs | "
      "Bonded terms |\n|---|---|---|---|---|---|---|\n");
  for (int cards = 1; cards <= 8; cards++) {
    const Forecast step = forecast_step(work, cards, rate);
    printf("| %d | %.0f | %.2f | %.0f | %.0f | %.0f%% | %s |\n", cards, 1e6 * step.seconds,
           1e-6 * given[STEP] / step.seconds, 1e6 * step.first, 1e6 * step.others, 100 * step.first_share,
           step.divides_bonded ? "the others" : "the first");
  }
  printf("Of 8 GPUs, %d would be used.\n", forecast_cards(work, 8, rate));
  return 0;
}
