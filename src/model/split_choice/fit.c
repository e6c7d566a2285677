#include "model/split_choice/fit.h"

#include <math.h>

/* In bar. On a coarse grid the least force errors come with ten times as much, and it costs them little to give that
 * up. With no bias at all they would grow by up to two fifths. */
static const double MOST_PRESSURE_ERROR = 1, MOST_STRETCHED_ERROR = 2;

/* Of the force errors, by the bounds on stretched grids. Beyond, those are met by a strong tail of the spectrum whose
 * parts cancel, and that holds only for the very water and spacings of the estimate. */
static const double MOST_ERROR_GROWTH = 1.2;

/* From one spacing to the next. The pressure's error changes its sign about every third step. */
static const double SPACING_RATIO = 1.07;

enum { SWEEPS = 500 };
static const double SWEEP_TOLERANCE = 0.05; /* in bar */

static const double ATOM_WEIGHT = 0.1; /* a residue's error is the harder to meet */

/* A value for each of the splitting's terms. */
typedef struct Terms {
  double of[SPLIT_TERMS];
} Terms;

typedef struct Matrix {
  Terms rows[SPLIT_TERMS];
} Matrix;

void fit_weights_find(double spacing, double stretch, GridWindow window, FitWeights *weights) {
  weights->water = charge_structure_of_water();
  weights->spacing_count = (int)fmin(1 + rint(log(stretch) / log(SPACING_RATIO)), MOST_SPACINGS);
  for (int n = 0; n < weights->spacing_count; n++) {
    const double side = spacing * pow(SPACING_RATIO, n);
    GridWaves waves;
    grid_waves_init(&(Box){{{side, 0, 0}, {0, side, 0}, {0, 0, side}}}, window, &waves);
    if (n == 0) error_weights_find(&weights->water, &waves, &weights->forces);
    pressure_weights_find(&waves, weights->pressure + n);
  }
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

static double quadratic_form(const Matrix *matrix, Terms x) {
  double sum = 0;
  for (int i = 0; i < SPLIT_TERMS; i++) sum += x.of[i] * dot(matrix->rows[i], x);
  return sum;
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

static double within_bound(double pressure, int spacing) {
  const double most = spacing == 0 ? MOST_PRESSURE_ERROR : MOST_STRETCHED_ERROR;
  return fmax(fmin(pressure, most), -most);
}

/* The forces' variance is a quadratic form M in the terms' shares, and the pressure's error at each spacing a linear
 * one, p. Among shares that add up to 1, M^-1 (1, ..., 1) has the least variance. The cheapest way from there to
 * another pressure is along M^-1 p, less what keeps their sum. Each bound in turn takes back its last move along its
 * way, and moves only as far as it must: Hildreth's method for a quadratic programme. */
static bool minimise_variance(Matrix variance, const Terms *pressure, int count, Terms *shares) {
  Terms ones, ways[MOST_SPACINGS];
  for (int i = 0; i < SPLIT_TERMS; i++) ones.of[i] = 1;
  const Terms least = solve(variance, ones);
  *shares = plus_multiple((Terms){0}, 1 / dot(ones, least), least);
  for (int n = 0; n < count; n++) {
    const Terms way = solve(variance, pressure[n]);
    ways[n] = plus_multiple(way, -dot(ones, way), *shares);
  }
  double moves[MOST_SPACINGS] = {0};
  for (int turn = 0; turn < SWEEPS * count; turn++) {
    const int n = turn % count;
    *shares = plus_multiple(*shares, -moves[n], ways[n]);
    const double bias = dot(pressure[n], *shares);
    moves[n] = (within_bound(bias, n) - bias) / dot(pressure[n], ways[n]);
    *shares = plus_multiple(*shares, moves[n], ways[n]);
  }
  for (int n = 0; n < count; n++) {
    const double bias = dot(pressure[n], *shares);
    if (!(fabs(within_bound(bias, n) - bias) < SWEEP_TOLERANCE)) return false;
  }
  return true;
}

bool split_fit(const FitWeights *weights, double cutoff, Splitting *splitting) {
  Spectrum spectra[SPLIT_TERMS];
  Matrix variance;
  Terms pressure[MOST_SPACINGS], unstretched, shares;
  for (int i = 0; i < SPLIT_TERMS; i++) {
    Terms alone = {0};
    alone.of[i] = 1;
    const Splitting term = splitting_of_shares(cutoff, alone.of);
    for (int n = 0; n < weights->spacing_count; n++) pressure[n].of[i] = pressure_error(weights->pressure + n, &term);
    spectra[i] = spectrum_of(&weights->forces, &term);
    for (int j = 0; j <= i; j++) {
      variance.rows[i].of[j] = variance.rows[j].of[i] =
          error_covariance(&weights->forces, PROBE_RESIDUE, spectra + i, spectra + j) +
          ATOM_WEIGHT * error_covariance(&weights->forces, PROBE_ATOM, spectra + i, spectra + j);
    }
  }
  if (!minimise_variance(variance, pressure, 1, &unstretched) ||
      !minimise_variance(variance, pressure, weights->spacing_count, &shares) ||
      quadratic_form(&variance, shares) > pow(MOST_ERROR_GROWTH, 2) * quadratic_form(&variance, unstretched))
    return false;
  /* Rounded, so that no bit of a run depends on the last ones of the host's sines. */
  for (int i = 0; i < SPLIT_TERMS; i++) shares.of[i] = rint(1e4 * shares.of[i]);
  *splitting = splitting_of_shares(cutoff, shares.of);
  return true;
}
