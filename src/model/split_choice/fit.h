/* The polynomial splitting that is best for water on a cubic grid. */
#pragma once

#include "model/split_choice/force_errors.h"
#include "model/split_choice/pressure_error.h"

/* A barostat stretches the grid with the box, so the pressure is estimated at up to so many spacings. */
enum { MOST_SPACINGS = 6 };

/* It points into itself, so it cannot be copied. */
typedef struct FitWeights {
  ChargeStructure water;
  ErrorWeights forces;
  int spacing_count;
  PressureWeights pressure[MOST_SPACINGS]; /* from the input's spacing upwards */
} FitWeights;

/* The spacing may grow by the factor `stretch` in the run. */
void fit_weights_find(double spacing, double stretch, GridWindow window, FitWeights *weights);

/* It has the least force errors among those that leave the mean pressure right to a bar, and to two on a stretched
 * grid. False if this cut-off is too short for that. */
bool split_fit(const FitWeights *weights, double cutoff, Splitting *splitting);
