/* Minimax fits of what Ewald's mesh takes from a pair. They fall off as a power of r, so a ratio of polynomials with
 * seven multiplications does what a single polynomial needs twelve for. */
#include "forces/pairs/screening.h"

#include <math.h>

#include "base/units.h"

enum { POINTS = 200, ROUNDS = 40, PLAIN_ROUNDS = 5, ABOVE = 3, MOST_UNKNOWNS = ABOVE + RATIO_MAX_TERMS };
static const double LEAST_FORCE_GOAL = 1e-6;

/* Of x = beta r, the share of Coulomb's force that the mesh takes. Of the energy it is erf(x). */
static double force_share(double x) {
  return erf(x) - 2 / sqrt(PI) * x * exp(-x * x);
}

/* share(x) / x^power, from x = 0 to last_x. */
typedef struct Curve {
  double (*share)(double x);
  int power;
  double last_x;
} Curve;

/* Least squares by modified Gram-Schmidt. Column `count` is the right-hand side. Destroys the columns. */
static void least_squares(double columns[][POINTS], int count, double *solution) {
  double upper[MOST_UNKNOWNS][MOST_UNKNOWNS + 1] = {{0}};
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

static double polynomial(const double *terms, int count, double t) {
  double sum = 0;
  while (count-- > 0) sum = sum * t + terms[count];
  return sum;
}

/* In t = (x / last_x)^2. Each round is linear, since it takes its denominator from the one before (Sanathanan and
 * Koerner), and weights grow where the error is large (Lawson). Returns the largest error, relative to Coulomb's. */
static double fit_terms(Curve curve, int below_count, double *terms) {
  const int count = ABOVE + below_count;
  double t[POINTS], value[POINTS], scale[POINTS], weight[POINTS], below[POINTS];
  for (int p = 0; p < POINTS; p++) {
    const double x = curve.last_x * (p + 1) / POINTS;
    t[p] = pow(x / curve.last_x, 2);
    value[p] = curve.share(x) / pow(x, curve.power);
    scale[p] = pow(fmax(x, fmin(0.5, curve.last_x)), curve.power);
    weight[p] = below[p] = 1;
  }
  double worst = 0;
  for (int round = 0; round < ROUNDS; round++) {
    double columns[MOST_UNKNOWNS + 1][POINTS];
    for (int p = 0; p < POINTS; p++) {
      const double factor = sqrt(weight[p]) * scale[p] / below[p];
      for (int n = 0; n < count; n++)
        columns[n][p] = n < ABOVE ? (n ? columns[n - 1][p] * t[p] : factor)
                                  : t[p] * (n > ABOVE ? columns[n - 1][p] : -factor * value[p]);
      columns[count][p] = factor * value[p];
    }
    least_squares(columns, count, terms);
    double errors[POINTS];
    worst = 0;
    for (int p = 0; p < POINTS; p++) {
      below[p] = 1 + t[p] * polynomial(terms + ABOVE, below_count, t[p]);
      errors[p] = below[p] > 0 ? fabs(polynomial(terms, ABOVE, t[p]) / below[p] - value[p]) * scale[p] : 1;
      worst = fmax(worst, errors[p]);
    }
    for (int p = 0; p < POINTS && round >= PLAIN_ROUNDS; p++) weight[p] *= (errors[p] + 1e-15) / (worst + 1e-15);
  }
  return worst;
}

static Ratio fit_ratio(Curve curve, double beta, double cutoff, double goal) {
  Ratio ratio = {0};
  double least = INFINITY;
  for (int count = 1; count <= RATIO_MAX_TERMS && least > goal; count++) {
    double terms[MOST_UNKNOWNS];
    const double error = fit_terms(curve, count, terms);
    if (!(error < least)) continue;
    least = error;
    ratio.count = max_int(count, RATIO_USUAL_TERMS);
    for (int n = 0; n < ABOVE; n++) ratio.above[n] = (float)(terms[n] * pow(beta, curve.power) * pow(cutoff, -2 * n));
    for (int n = 0; n < count; n++) ratio.below[n] = (float)(terms[ABOVE + n] * pow(cutoff, -2 * (n + 1)));
  }
  return ratio;
}

Screening screening_fit(double beta, double cutoff, bool is_closest) {
  /* A loose ewald-rtol is no licence for a loose fit. */
  const double force_goal =
      is_closest ? LEAST_FORCE_GOAL : fmin(fmax(0.07 * (1 - force_share(beta * cutoff)), LEAST_FORCE_GOAL), 1e-5);
  return (Screening){.energy = fit_ratio((Curve){erf, 1, beta * cutoff}, beta, cutoff, 2e-7),
                     .force = fit_ratio((Curve){force_share, 3, beta * cutoff}, beta, cutoff, force_goal)};
}
