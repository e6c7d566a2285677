/* An input's forces, virial and dH/dlambda against finite differences of its energy. */
#pragma once

#include "engine/modules.h"
#include "support/film.h"

extern const Box SKEWED_BOX;

/* At the input's own positions. */
typedef struct Still {
  Energies energies;
  double potential;
  double *readings;
  float (*f)[3];
} Still;

Still probe_still(Arena *arena, const RunInput *input);

typedef enum VirialCheck { VIRIAL_WHOLE, VIRIAL_DIAGONAL, VIRIAL_NONE } VirialCheck;

/* For the first `atoms` atoms, within a thousandth of the largest force, which must not be small. */
void probe_expect_gradient(Arena *arena, const RunInput *input, const char *name, int atoms, VirialCheck virial);
/* The same with longer differences, in which the energy's rounding counts less. */
void probe_expect_smooth_gradient(Arena *arena, const RunInput *input, const char *name, int atoms, VirialCheck virial);

/* Turns on free energy, with the run in the second of these three states, and all of them foreign. */
enum { PROBE_STATES = 3 };
void probe_use_states(Arena *arena, RunInput *input, const double lambdas[LAMBDA_COUNT][PROBE_STATES]);

/* After that: each component's slope is that of the energy, and each foreign energy that of a run in its state.
 * Returns a bit for each component whose slope is not zero. */
int probe_expect_slopes(Arena *arena, RunInput *input, const char *name);

void probe_remove_lennard_jones(RunInput *input);
