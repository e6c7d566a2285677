#include "model/splitting.h"

#include <math.h>

#include "base/units.h"
#include "model/nonbonded.h"
#include "saltus/kernel.h"

Splitting splitting_of_input(const Parameters *parameters) {
  return (Splitting){.cutoff = parameters->rcoulomb, .beta = coulomb_shape(parameters).beta};
}

Splitting splitting_of_shares(double cutoff, const double shares[SPLIT_TERMS]) {
  Splitting splitting = {.is_polynomial = true, .cutoff = cutoff};
  double total = 0;
  for (int j = 0; j < SPLIT_TERMS; j++) total += shares[j];
  for (int j = 0; j < SPLIT_TERMS; j++) {
    total *= (2 * j + 2.0) / (2 * j + 3); /* now with the integral of the term */
    splitting.b[j] = shares[j] / total;
  }
  return splitting;
}

double splitting_pair_cutoff(const Splitting *splitting, const Parameters *parameters) {
  return fmax(splitting->cutoff, parameters->rvdw);
}

int smooth_grid_size(int size) {
  for (;; size++) {
    int rest = size;
    for (int factor = 2; factor <= 7; factor++) {
      while (rest % factor == 0) rest /= factor;
    }
    if (rest == 1) return size;
  }
}

GridSize splitting_grid(const Splitting *splitting, const Parameters *parameters) {
  GridSize grid;
  for (int d = 0; d < 3; d++) {
    const int own = parameters->fourier_n[d];
    const int least = 2 * parameters->pme_order;
    const bool is_coarser = splitting->coarsening > 0 && own > least;
    /* Even sizes suit the FFTs best. */
    grid.n[d] =
        is_coarser ? min_int(2 * smooth_grid_size((int)ceil(fmax(own / splitting->coarsening, least) / 2)), own) : own;
  }
  return grid;
}

GridWindow splitting_window(const Splitting *splitting, int order) {
  return (GridWindow){order, splitting->is_polynomial && order == 4, splitting->is_polynomial};
}

/* The coefficient of x^(2 n) in chi. */
static double chi_term(const Splitting *splitting, int n) {
  double sum = 0;
  for (int j = 0; j < SPLIT_TERMS; j++) {
    double term = splitting->b[j];
    for (int i = 0; i < n; i++) term *= (i - (j + 1.0)) / (i + 1);
    sum += term;
  }
  return sum;
}

/* That of r^(2 n) in L. */
static double long_range_term(const Splitting *splitting, int n) {
  return chi_term(splitting, n) / (2 * n + 1) / pow(splitting->cutoff, 2 * n + 1);
}

double splitting_long_range(const Splitting *splitting, double r) {
  if (!splitting->is_polynomial) return r > 0 ? erf(splitting->beta * r) / r : 2 * (splitting->beta / sqrt(PI));
  if (r >= splitting->cutoff) return 1 / r;
  double sum = 0;
  for (int n = SPLIT_TERMS; n >= 0; n--) sum = sum * r * r + long_range_term(splitting, n);
  return sum;
}

double splitting_short_range_integral(const Splitting *splitting) {
  if (!splitting->is_polynomial) return pow(splitting->beta, -2);
  double moment = 0;
  for (int n = 0; n <= SPLIT_TERMS; n++) moment += chi_term(splitting, n) / (2 * n + 3);
  return 2 * moment * splitting->cutoff * splitting->cutoff;
}

SplitPolynomial splitting_polynomial(const Splitting *splitting) {
  if (!splitting->is_polynomial) return (SplitPolynomial){0};
  SplitPolynomial split = {.cutoff_squared = (float)(splitting->cutoff * splitting->cutoff)};
  for (int n = 0; n <= SPLIT_TERMS; n++) split.energy[n] = (float)long_range_term(splitting, n);
  for (int n = 1; n <= SPLIT_TERMS; n++) split.force[n - 1] = (float)(-2 * n * long_range_term(splitting, n));
  return split;
}

/* `terms` are p's, by powers of x^2. */
static CosineTransform cosine_transform_of(const double terms[COSINE_POWERS]) {
  CosineTransform transform;
  double factor = 1;
  for (int i = 0; i < COSINE_SERIES_TERMS; i++) {
    double moment = 0;
    for (int n = 0; n < COSINE_POWERS; n++) moment += terms[n] / (2 * (n + i) + 1);
    transform.series[i] = (float)(factor * moment);
    factor /= -(2 * i + 1) * (2 * i + 2);
  }
  for (int order = 0; order < 2 * COSINE_POWERS; order++) {
    double derivative = 0; /* of p at 1 */
    for (int n = 0; n < COSINE_POWERS; n++) {
      double term = terms[n];
      for (int i = 0; i < order; i++) term *= 2 * n - i;
      derivative += term;
    }
    (order % 2 ? transform.cosine : transform.sine)[order / 2] = (float)(order / 2 % 2 ? -derivative : derivative);
  }
  return transform;
}

CosineTransform splitting_spectrum(const Splitting *splitting) {
  double terms[COSINE_POWERS] = {0};
  for (int n = 0; n <= SPLIT_TERMS; n++) terms[n] = chi_term(splitting, n);
  return cosine_transform_of(terms);
}

/* By parts, it is the transform of half the integral of x chi from x to 1. */
CosineTransform splitting_spectrum_fall(const Splitting *splitting) {
  double terms[COSINE_POWERS] = {0};
  for (int n = 0; n <= SPLIT_TERMS; n++) {
    terms[n + 1] = -chi_term(splitting, n) / (4 * n + 4);
    terms[0] -= terms[n + 1];
  }
  return cosine_transform_of(terms);
}
