/* The polynomial splitting that is best for water on a cubic grid. */
#pragma once

#include "model/split_choice/force_errors.h"
#include "model/split_choice/pressure_error.h"

/* It points into itself, so it cannot be copied. */
typedef struct FitWeights {
  ChargeStructure water;
  ErrorWeights forces;
  PressureWeights pressure;
} FitWeights;

void fit_weights_find(double spacing, GridWindow window, FitWeights *weights);

/* It has the least force errors among those that leave the mean pressure right to a bar. */
Splitting split_fit(const FitWeights *weights, double cutoff);
