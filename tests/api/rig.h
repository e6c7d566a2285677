/* What the tests of the public interface share. SALTUS_TEST_DEVICE replaces the CPU. */
#pragma once

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "run/shell.h"
#include "saltus/saltus.h"

/* For OK and FAILS. NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables) */
static saltus_error error[1];

enum { MAX_ATOMS = 256, MAX_TERMS = 128 };

typedef struct Vectors {
  float at[MAX_ATOMS][3];
} Vectors;

static inline const char *test_device(void) {
  const char *device = getenv("SALTUS_TEST_DEVICE"); /* NOLINT(concurrency-mt-unsafe): only main sets it */
  return device ? device : "cpu";
}

static inline saltus_simulation_options test_options(void) {
  return (saltus_simulation_options){
      .size = sizeof(saltus_simulation_options), .device = test_device(), .host_threads = 1};
}

static inline saltus_simulation *load_with(const char *input, saltus_simulation_options options) {
  saltus_simulation *simulation = NULL;
  OK(saltus_simulation_create(input, &options, &simulation, error));
  assert_in_range(saltus_simulation_atom_count(simulation), 1, MAX_ATOMS);
  return simulation;
}

static inline saltus_simulation *load(const char *input) {
  return load_with(input, test_options());
}

static inline size_t floats_of(const saltus_simulation *simulation, saltus_quantity quantity) {
  return quantity == SALTUS_BOX ? 9 : 3 * (size_t)saltus_simulation_atom_count(simulation);
}

static inline Vectors get(saltus_simulation *simulation, saltus_quantity quantity) {
  Vectors vectors = {0};
  OK(saltus_simulation_get(simulation, quantity, (float *)&vectors, floats_of(simulation, quantity), error));
  return vectors;
}

static inline void set(saltus_simulation *simulation, saltus_quantity quantity, Vectors vectors) {
  OK(saltus_simulation_set(simulation, quantity, (float *)&vectors, floats_of(simulation, quantity), error));
}

static inline double energy(saltus_simulation *simulation, const char *name) {
  double value = NAN;
  OK(saltus_simulation_energy(simulation, name, &value, error));
  return value;
}

static inline bool same_state(saltus_simulation *one, saltus_simulation *other) {
  bool same = saltus_simulation_step_number(one) == saltus_simulation_step_number(other);
  for (saltus_quantity quantity = SALTUS_POSITIONS; quantity <= SALTUS_BOX; quantity++) {
    const Vectors pair[] = {get(one, quantity), get(other, quantity)};
    same = same && memcmp((const char *)&pair[0], (const char *)&pair[1], sizeof pair[0]) == 0;
  }
  return same;
}
