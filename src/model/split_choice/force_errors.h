/* The force errors that a splitting leaves on a PME grid.
 *
 * This is Hockney and Eastwood's sum over a wave's aliases, for forces from the window's slope. The sources have the
 * system's structure factor, and the probe is an atom or a whole residue. To it come the force of an atom's own image
 * on the grid, and what a Gaussian's pairs drop beyond the cut-off. */
#pragma once

#include "model/split_choice/charge_structure.h"
#include "model/split_choice/grid_waves.h"
#include "model/splitting.h"

enum { PROBE_ATOM, PROBE_RESIDUE, PROBE_COUNT };

/* Root mean squares, in units of the Coulomb factor over a nm^2. */
typedef struct ForceErrors {
  double on[PROBE_COUNT];
} ForceErrors;

/* All that does not depend on the splitting, for shells of waves. With a spectrum s, an atom's or a residue's variance
 * is the sum of pair s^2 over the shells, plus the squares of the sums of self s, each harmonic's times its count of
 * atoms. */
typedef struct ErrorWeights {
  const ChargeStructure *structure;
  double shell_width;
  double pair[PROBE_COUNT][WAVE_SHELLS];
  double self[3 * WINDOW_ALIASES][WAVE_SHELLS];
} ErrorWeights;

/* `structure` must outlive the result. */
void error_weights_find(const ChargeStructure *structure, const GridWaves *waves, ErrorWeights *weights);

ForceErrors split_errors(const ErrorWeights *weights, const Splitting *splitting);

/* The Fourier transform of a splitting's long-range part over that of 1 / r. */
typedef struct Spectrum {
  double at[WAVE_SHELLS];
} Spectrum;

Spectrum spectrum_of(const ErrorWeights *weights, const Splitting *splitting);

/* Of the mesh's errors with two spectra, for each of the probe's atoms. */
double error_covariance(const ErrorWeights *weights, int probe, const Spectrum *a, const Spectrum *b);
