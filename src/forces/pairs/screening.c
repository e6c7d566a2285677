/* A minimax fit of Ewald's screening factor, erfc(x) + 2 x exp(-x^2) / sqrt(pi) at x = beta r. With the Gaussian taken
 * out the rest is nearly linear, so seven terms do where a plain polynomial in r^2 needs twelve. */
#include <math.h>

#include "base/units.h"
#include "forces/pairs/forms.h"

enum { POINTS = 200, ROUNDS = 40, FEWEST_TERMS = 4 };

static double screening_at(double x) {
  return erfc(x) + 2 / sqrt(PI) * x * exp(-x * x);
}

/* Least squares by modified Gram-Schmidt. Column `count` is the right-hand side. Destroys the columns. */
static void least_squares(double columns[][POINTS], int count, double *solution) {
  double upper[SCREENING_MAX_TERMS][SCREENING_MAX_TERMS + 1];
  for (int k = 0; k < count; k++) {
    for (int j = k; j <= count; j++) {
      upper[k][j] = 0;
      for (int p = 0; p < POINTS; p++) upper[k][j] += columns[k][p] * columns[j][p];
      for (int p = 0; j > k && p < POINTS; p++) columns[j][p] -= upper[k][j] / upper[k][k] * columns[k][p];
    }
  }
  for (int k = count - 1; k >= 0; k--) {
    solution[k] = upper[k][count];
    for (int j = k + 1; j < count; j++) solution[k] -= upper[k][j] * solution[j];
    solution[k] /= upper[k][k];
  }
}

/* Lawson's method: least squares, with weights that grow where the error is large. Returns the largest error. */
static double fit_terms(double last_x, int count, double *terms) {
  double basis[SCREENING_MAX_TERMS + 1][POINTS];
  double weight[POINTS];
  for (int p = 0; p < POINTS; p++) {
    const double x = last_x * (p + 1) / POINTS;
    for (int n = 0; n < count; n++) basis[n][p] = exp(-x * x) * pow(x, n + 2);
    basis[count][p] = screening_at(x) - exp(-x * x);
    weight[p] = 1;
  }
  double worst = 0;
  for (int round = 0; round < ROUNDS; round++) {
    double columns[SCREENING_MAX_TERMS + 1][POINTS];
    for (int n = 0; n <= count; n++) {
      for (int p = 0; p < POINTS; p++) columns[n][p] = basis[n][p] * sqrt(weight[p]);
    }
    least_squares(columns, count, terms);
    double total = 0;
    worst = 0;
    for (int p = 0; p < POINTS; p++) {
      double error = -basis[count][p];
      for (int n = 0; n < count; n++) error += terms[n] * basis[n][p];
      worst = fmax(worst, fabs(error));
      weight[p] *= fabs(error) + 1e-15;
      total += weight[p];
    }
    for (int p = 0; p < POINTS; p++) weight[p] /= total;
  }
  return worst;
}

Screening screening_fit(double beta, double cutoff) {
  /* A loose ewald-rtol is no licence for a loose fit. */
  const double goal = fmin(fmax(0.07 * screening_at(beta * cutoff), 1e-6), 1e-5);
  double terms[SCREENING_MAX_TERMS];
  int count = FEWEST_TERMS;
  while (fit_terms(beta * cutoff, count, terms) > goal && count < SCREENING_MAX_TERMS) count++;
  Screening screening = {.decay = (float)(-beta * beta / log(2)), .term_count = count};
  for (int n = 0; n < count; n++) screening.term[n] = (float)(terms[n] * pow(beta, n + 2));
  return screening;
}
