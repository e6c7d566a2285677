/* Prints the speeds on several GPUs that docs/scaling.md models, from the measured times of one card. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "domain/cards/forecast.h"

int main(int argc, char **argv) {
  enum { ATOMS = 1, STEP, BESIDE, UPDATE, HALO, RATE, WORDS };
  double given[WORDS] = {[RATE] = 1e-9 * NVLINK_RATE};
  bool is_sound = argc == RATE || argc == WORDS;
  for (int w = ATOMS; is_sound && w < argc; w++) {
    char *end = NULL;
    given[w] = strtod(argv[w], &end);
    is_sound = !*end && given[w] > 0;
  }
  if (!is_sound || given[STEP] <= given[BESIDE] + given[UPDATE]) {
    (void)fprintf(stderr,
                  "Usage: saltus-forecast ATOMS STEP MESH_AND_BONDED UPDATE HALO [GB/s]\n"
                  "Times are in us a step. HALO is the outer list's radius over the box's height.\n");
    return 2;
  }
  const Workload work = {.pairs = 1e-6 * (given[STEP] - given[BESIDE] - given[UPDATE]),
                         .beside = 1e-6 * given[BESIDE],
                         .update = 1e-6 * given[UPDATE],
                         .atoms = given[ATOMS],
                         .halo = given[HALO]};
  const double rate = 1e9 * given[RATE];
  printf("| GPUs | us a step | Times one GPU | The first's share of the pairs |\n|---|---|---|---|\n");
  for (int cards = 1; cards <= 8; cards++) {
    const Forecast step = forecast_step(work, cards, rate);
    printf("| %d | %.0f | %.2f | %.0f%% |\n", cards, 1e6 * step.seconds, 1e-6 * given[STEP] / step.seconds,
           100 * step.first_share);
  }
  printf("Of 8 GPUs, %d would be used.\n", forecast_cards(work, 8, rate));
  return 0;
}
