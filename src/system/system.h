/* What is simulated, on the host: the input, and what follows from it alone. It does not change after set-up. */
#pragma once

#include "model/splitting.h"
#include "system/flow.h"
#include "system/scales.h"

typedef struct System {
  const RunInput *input;
  FlatAtoms atoms;
  Exclusions exclusions;
  Scales scales;
  Splitting splitting; /* system_create leaves the input's own */
} System;

/* `input` and `arena` must outlive it. `has_bias`: a module adds forces. */
saltus_status system_create(const RunInput *input, bool has_bias, Arena *arena, System *system, saltus_error *error);

Cell cell_from_box(const Box *box);
Box cell_to_box(const Cell *cell);
LatticeRates lattice_rates_of(const Parameters *p);
