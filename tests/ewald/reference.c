#include "ewald/reference.h"

#include <complex.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"

enum { MAX_ORDER = 12 };

/* Row i is the reciprocal vector of box vector i. */
static Box reciprocal_box(const Box *box) {
  Box reciprocal;
  for (int i = 0; i < 3; i++) {
    const double *u = box->m[(i + 1) % 3];
    const double *v = box->m[(i + 2) % 3];
    for (int d = 0; d < 3; d++) {
      reciprocal.m[i][d] = (u[(d + 1) % 3] * v[(d + 2) % 3] - u[(d + 2) % 3] * v[(d + 1) % 3]) / box_volume(box);
    }
  }
  return reciprocal;
}

static double dot(const double a[3], const double b[3]) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static void start_with_background(const Sample *sample, Outcome *outcome) {
  memset(outcome, 0, sizeof *outcome);
  double net = 0;
  for (int i = 0; i < sample->count; i++) net += sample->charge[i];
  outcome->energy = -PI * sample->factor * net * net / (2 * box_volume(&sample->box) * sample->beta * sample->beta);
  for (int d = 0; d < 3; d++) outcome->virial[d][d] = -outcome->energy / 2;
}

/* Adds the wave m, whose structure factor has this squared size. Returns its energy over half of that, and its vector.
 */
static double add_wave(const Sample *sample, const int m[3], double squared, double h[3], Outcome *outcome) {
  const Box reciprocal = reciprocal_box(&sample->box);
  for (int d = 0; d < 3; d++) h[d] = m[0] * reciprocal.m[0][d] + m[1] * reciprocal.m[1][d] + m[2] * reciprocal.m[2][d];
  const double h2 = dot(h, h);
  if (h2 == 0) return 0;
  const double decay = pow(PI / sample->beta, 2);
  const double green = sample->factor * exp(-decay * h2) / (PI * box_volume(&sample->box) * h2);
  const double energy = green * squared / 2;
  outcome->energy += energy;
  for (int i = 0; i < 3; i++) {
    for (int j = 0; j < 3; j++) outcome->virial[i][j] -= energy / 2 * ((i == j) - 2 * (decay + 1 / h2) * h[i] * h[j]);
  }
  return green;
}

void reference_ewald(const Sample *sample, int most, Outcome *outcome) {
  start_with_background(sample, outcome);
  const Box reciprocal = reciprocal_box(&sample->box);
  const int width = 2 * most + 1;
  for (int wave = 0; wave < width * width * width; wave++) {
    const int m[3] = {wave / (width * width) - most, wave / width % width - most, wave % width - most};
    double complex term[SAMPLE_MAX_ATOMS];
    double complex structure = 0;
    for (int i = 0; i < sample->count; i++) {
      double turns = 0;
      for (int d = 0; d < 3; d++) turns += m[d] * dot(reciprocal.m[d], sample->x[i]);
      term[i] = sample->charge[i] * cexp(2 * PI * I * turns);
      structure += term[i];
    }
    double h[3];
    const double green = add_wave(sample, m, creal(structure * conj(structure)), h, outcome);
    for (int i = 0; i < sample->count; i++) {
      for (int d = 0; d < 3; d++) outcome->force[i][d] += 2 * PI * green * h[d] * cimag(term[i] * conj(structure));
    }
  }
}

/* The cardinal B-spline, from its truncated powers. */
static double spline(int order, double u) {
  u = fmin(u, order - u);
  double sum = 0;
  for (int k = 0; k < u; k++) sum += (k % 2 ? -1 : 1) * pow(u - k, order - 1) / (tgamma(k + 1) * tgamma(order - k + 1));
  return sum * order;
}

static double modulus(int order, int k, int size) {
  if (order % 2 == 1 && 2 * k == size) k--;
  double complex sum = 0;
  for (int j = 1; j < order; j++) sum += spline(order, j) * cexp(2 * PI * I * j * k / size);
  return creal(sum * conj(sum));
}

static void *zeros(size_t count, size_t size) {
  void *memory = calloc(count, size);
  if (!memory) abort();
  return memory;
}

static void transform(const int size[3], double complex *grid, int sign) {
  const int points = size[0] * size[1] * size[2];
  for (int d = 2, stride = 1; d >= 0; stride *= size[d--]) {
    const int n = size[d];
    double complex *roots = zeros(2 * (size_t)n, sizeof *roots);
    double complex *line = roots + n;
    for (int k = 0; k < n; k++) roots[k] = cexp(sign * 2 * PI * I * k / n);
    for (int first = 0; first < points; first++) {
      if (first / stride % n != 0) continue;
      for (int j = 0; j < n; j++) line[j] = grid[first + j * stride];
      for (int k = 0; k < n; k++) {
        double complex sum = 0;
        for (int j = 0; j < n; j++) sum += line[j] * roots[j * k % n];
        grid[first + k * stride] = sum;
      }
    }
    free(roots);
  }
}

/* Adds an atom's charge to the grid or, given `force`, takes its force from it. */
static void visit_points(const Sample *sample, int atom, double complex *grid, double *force) {
  const Box reciprocal = reciprocal_box(&sample->box);
  const int order = sample->order;
  double weight[3][MAX_ORDER] = {{0}};
  double slope[3][MAX_ORDER] = {{0}};
  int point[3][MAX_ORDER] = {{0}};
  for (int d = 0; d < 3; d++) {
    const int n = sample->size[d];
    const double u = n * dot(reciprocal.m[d], sample->x[atom]);
    for (int j = 0; j < order; j++) {
      const double distance = u - floor(u) + j;
      point[d][j] = (((int)floor(u) - j) % n + n) % n;
      weight[d][j] = spline(order, distance);
      slope[d][j] = n * (spline(order - 1, distance) - spline(order - 1, distance - 1));
    }
  }
  for (int p = 0; p < order * order * order; p++) {
    const int i = p / (order * order);
    const int j = p / order % order;
    const int k = p % order;
    double complex *at = &grid[(point[0][i] * sample->size[1] + point[1][j]) * sample->size[2] + point[2][k]];
    if (!force) *at += sample->charge[atom] * weight[0][i] * weight[1][j] * weight[2][k];
    for (int d = 0; force && d < 3; d++) {
      force[d] -= sample->charge[atom] * creal(*at) *
                  (slope[0][i] * weight[1][j] * weight[2][k] * reciprocal.m[0][d] +
                   weight[0][i] * slope[1][j] * weight[2][k] * reciprocal.m[1][d] +
                   weight[0][i] * weight[1][j] * slope[2][k] * reciprocal.m[2][d]);
    }
  }
}

void reference_pme(const Sample *sample, Outcome *outcome) {
  start_with_background(sample, outcome);
  const int *size = sample->size;
  const int points = size[0] * size[1] * size[2];
  double complex *grid = zeros(points, sizeof *grid);
  double(*moduli)[3] = zeros((size_t)size[0] + size[1] + size[2], sizeof *moduli);
  for (int d = 0; d < 3; d++) {
    for (int k = 0; k < size[d]; k++) moduli[k][d] = modulus(sample->order, k, size[d]);
  }
  for (int i = 0; i < sample->count; i++) visit_points(sample, i, grid, NULL);
  transform(size, grid, -1);
  for (int p = 0; p < points; p++) {
    const int k[3] = {p / (size[1] * size[2]), p / size[2] % size[1], p % size[2]};
    /* GROMACS keeps the half with mz >= 0, where Nyquist waves are negative along x and y. */
    const bool mirrored = 2 * k[2] > size[2];
    int m[3];
    double correction = 1;
    for (int d = 0; d < 3; d++) {
      const int kept = mirrored ? (size[d] - k[d]) % size[d] : k[d];
      m[d] = d == 2 || 2 * kept < size[d] ? kept : kept - size[d];
      correction /= moduli[k[d]][d];
    }
    double h[3];
    grid[p] *= correction * add_wave(sample, m, correction * creal(grid[p] * conj(grid[p])), h, outcome);
  }
  transform(size, grid, 1);
  for (int i = 0; i < sample->count; i++) visit_points(sample, i, grid, outcome->force[i]);
  free(moduli);
  free(grid);
}
