#include "model/split_choice/fit.h"

#include <math.h>

/* In bar. On a coarse grid the least force errors come with ten times as much, and it costs them little to give that
 * up. With no bias at all they would grow by up to two fifths. */
static const double MOST_PRESSURE_ERROR = 1;

static const double ATOM_WEIGHT = 0.1; /* a residue's error is the harder to meet */

/* A value for each of the splitting's terms. */
typedef struct Terms {
  double of[SPLIT_TERMS];
} Terms;

typedef struct Matrix {
  Terms rows[SPLIT_TERMS];
} Matrix;

void fit_weights_find(double spacing, GridWindow window, FitWeights *weights) {
  GridWaves waves;
  grid_waves_init(&(Box){{{spacing, 0, 0}, {0, spacing, 0}, {0, 0, spacing}}}, window, &waves);
  weights->water = charge_structure_of_water();
  error_weights_find(&weights->water, &waves, &weights->forces);
  pressure_weights_find(&waves, &weights->pressure);
}

static double dot(Terms a, Terms b) {
  double sum = 0;
  for (int i = 0; i < SPLIT_TERMS; i++) sum += a.of[i] * b.of[i];
  return sum;
}

static Terms plus_multiple(Terms a, double factor, Terms b) {
  for (int i = 0; i < SPLIT_TERMS; i++) a.of[i] += factor * b.of[i];
  return a;
}

/* Gauss-Jordan, for a positive definite matrix. */
static Terms solve(Matrix matrix, Terms right) {
  for (int pivot = 0; pivot < SPLIT_TERMS; pivot++) {
    for (int i = 0; i < SPLIT_TERMS; i++) {
      const double factor = i == pivot ? 0 : -matrix.rows[i].of[pivot] / matrix.rows[pivot].of[pivot];
      matrix.rows[i] = plus_multiple(matrix.rows[i], factor, matrix.rows[pivot]);
      right.of[i] += factor * right.of[pivot];
    }
  }
  for (int i = 0; i < SPLIT_TERMS; i++) right.of[i] /= matrix.rows[i].of[i];
  return right;
}

/* The forces' variance is a quadratic form M in the terms' shares, and the pressure's error a linear one, p. Among
 * shares that add up to 1, M^-1 (1, ..., 1) has the least variance. The cheapest way from there to another pressure is
 * along M^-1 p, less what keeps their sum. */
Splitting split_fit(const FitWeights *weights, double cutoff) {
  Spectrum spectra[SPLIT_TERMS];
  Matrix variance;
  Terms ones, pressure;
  for (int i = 0; i < SPLIT_TERMS; i++) {
    Terms alone = {0};
    ones.of[i] = alone.of[i] = 1;
    const Splitting term = splitting_of_shares(cutoff, alone.of);
    pressure.of[i] = pressure_error(&weights->pressure, &term);
    spectra[i] = spectrum_of(&weights->forces, &term);
    for (int j = 0; j <= i; j++) {
      variance.rows[i].of[j] = variance.rows[j].of[i] =
          error_covariance(&weights->forces, PROBE_RESIDUE, spectra + i, spectra + j) +
          ATOM_WEIGHT * error_covariance(&weights->forces, PROBE_ATOM, spectra + i, spectra + j);
    }
  }
  const Terms least = solve(variance, ones);
  Terms shares = plus_multiple((Terms){0}, 1 / dot(ones, least), least);
  const double bias = dot(pressure, shares);
  if (fabs(bias) > MOST_PRESSURE_ERROR) {
    Terms way = solve(variance, pressure);
    way = plus_multiple(way, -dot(ones, way), shares);
    shares = plus_multiple(shares, (copysign(MOST_PRESSURE_ERROR, bias) - bias) / dot(pressure, way), way);
  }
  /* Rounded, so that no bit of a run depends on the last ones of the host's sines. */
  for (int i = 0; i < SPLIT_TERMS; i++) shares.of[i] = rint(1e4 * shares.of[i]);
  return splitting_of_shares(cutoff, shares.of);
}
