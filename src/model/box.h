/* The periodic cell. Row i is box vector i; vector 0 lies along x and vector 1 in the xy plane, so the matrix is lower
 * triangular. Units throughout the model are GROMACS's: nm, ps, kJ/mol, e, u, K, bar, and degrees for stored angles. */
#pragma once

#include <math.h>
#include <stdbool.h>

#include "base/error.h"

#define BOX_MAX_LENGTH 1e5 /* nm */

typedef struct Box {
  double m[3][3];
} Box;

static inline double dot3(const double a[3], const double b[3]) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/* Whether a box, or a tensor that acts on one, has an element below its diagonal. */
static inline bool is_sheared(const double m[3][3]) {
  return m[1][0] != 0 || m[2][0] != 0 || m[2][1] != 0;
}

double box_volume(const Box *box);

/* Row i, times box vector i, is `scale`; times the others, it is 0. */
Box box_reciprocal(const Box *box, double scale);

/* rint, below 2^51, without a call or a branch. */
static inline double nearest_whole(double x) {
  return x + 0x1.8p52 - 0x1.8p52;
}

/* x - floor(x), likewise. */
static inline double fractional_part(double x) {
  const double rest = x - nearest_whole(x);
  return rest + (rest < 0);
}

/* The length of a difference's nearest image, if that is within half of the box's least height; otherwise of one that
 * is fairly near. All heights must be positive. */
static inline double box_image_length(const Box *box, double x, double y, double z) {
  const double(*m)[3] = box->m;
  const double c = nearest_whole(z / m[2][2]);
  const double b = nearest_whole((y - c * m[2][1]) / m[1][1]);
  const double a = nearest_whole((x - c * m[2][0] - b * m[1][0]) / m[0][0]);
  const double d[3] = {x - c * m[2][0] - b * m[1][0] - a * m[0][0], y - c * m[2][1] - b * m[1][1], z - c * m[2][2]};
  return sqrt(dot3(d, d));
}

static inline double box_distance(const Box *box, const float *a, const float *b) {
  return box_image_length(box, a[0] - b[0], a[1] - b[1], a[2] - b[2]);
}

/* Accepts a box whose first `periodic_dimensions` (0, 2 or 3) vectors are usable: finite, lower triangular, of positive
 * height, at most BOX_MAX_LENGTH, and no more skewed than a barostat leaves them. Otherwise SALTUS_ERROR_FORMAT. */
saltus_status box_check(const Box *box, int periodic_dimensions, saltus_error *error);
