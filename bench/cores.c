/* Prints how fast its CPU multiplies in registers: in one chain, and in enough chains to fill the core. The first
 * follows the clock. The second also falls, by up to half, when another thread works on the same core. */
#include <stdio.h>

#include "base/clock.h"
#include "saltus/kernel.h"

enum { MANY_CHAINS = 12, ROUNDS = 100000 };
static const double SECONDS = 2;

typedef float Vector __attribute__((vector_size(32)));

static volatile Vector unknown = {1, 1, 1, 1, 1, 1, 1, 1};

/* In 1e9 a second. `chains` should be a literal. */
FUNCTION double products(int chains) {
  const double start = wall_seconds();
  double count = 0;
  while (wall_seconds() - start < SECONDS) {
    const Vector factor = unknown;
    Vector values[MANY_CHAINS];
    for (int c = 0; c < chains; c++) values[c] = unknown;
    for (int round = 0; round < ROUNDS; round++) {
#pragma GCC unroll 12
      for (int c = 0; c < chains; c++) values[c] *= factor;
    }
    for (int c = 0; c < chains; c++) unknown = values[c];
    count += chains * ROUNDS;
  }
  return 1e-9 * count / (wall_seconds() - start);
}

SALTUS_HOST_CLONES static void print_rates(void) {
  const double one = products(1);
  printf("%.3f %.3f\n", one, products(MANY_CHAINS));
}

int main(void) {
  print_rates();
  return 0;
}
