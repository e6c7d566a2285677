/* The error that a polynomial splitting leaves in the mean pressure of water.
 *
 * The polynomial's spectrum has a weak tail, which a coarse grid loses or moves to aliases. Water's hydrogen bonds give
 * strong waves just there, at 31 / nm. Their error has the same sign in every frame, unlike that of a force. */
#pragma once

#include "model/split_choice/grid_waves.h"
#include "model/splitting.h"

/* With a spectrum s, the error is the sum over the shells of `level` s and `slope` k ds/dk. */
typedef struct PressureWeights {
  double shell_width;
  double level[WAVE_SHELLS], slope[WAVE_SHELLS];
} PressureWeights;

void pressure_weights_find(const GridWaves *waves, PressureWeights *weights);

/* In bar, against the exact sum. */
double pressure_error(const PressureWeights *weights, const Splitting *splitting);
