#include "model/box.h"

#include <math.h>
#include <stddef.h>

/* GROMACS keeps an off-diagonal element within half the diagonal one, but corrects only at pair-search steps. */
#define MAX_SKEW 0.75
#define MIN_HEIGHT 1e-3

double box_volume(const Box *box) {
  return box->m[0][0] * box->m[1][1] * box->m[2][2];
}

Box box_reciprocal(const Box *box, double scale) {
  Box reciprocal;
  for (int d = 0; d < 3; d++) {
    const double *a = box->m[(d + 1) % 3], *b = box->m[(d + 2) % 3];
    for (int i = 0; i < 3; i++)
      reciprocal.m[d][i] =
          scale * (a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3]) / box_volume(box);
  }
  return reciprocal;
}

static saltus_status check_vector(const Box *box, int row, saltus_error *error) {
  const double *v = box->m[row];
  const char *fault = v[row] < MIN_HEIGHT ? "has no positive height" : NULL;
  for (int d = 0; d < 3 && !fault; d++) {
    if (d > row && v[d] != 0) fault = "does not leave the box lower triangular";
    if (d < row && fabs(v[d]) > MAX_SKEW * box->m[d][d]) fault = "is too skewed";
  }
  if (!fault) return SALTUS_OK;
  return FAIL(error, SALTUS_ERROR_FORMAT, "Box vector %d, (%g, %g, %g) nm, %s.", row + 1, v[0], v[1], v[2], fault);
}

saltus_status box_check(const Box *box, int periodic_dimensions, saltus_error *error) {
  for (int i = 0; i < 9; i++) {
    const double element = box->m[i / 3][i % 3];
    if (!(fabs(element) <= BOX_MAX_LENGTH)) {
      return FAIL(error, SALTUS_ERROR_FORMAT, "The box has an element of %g nm; the limit is %g nm.", element,
                  BOX_MAX_LENGTH);
    }
  }
  for (int row = 0; row < periodic_dimensions; row++) TRY(check_vector(box, row, error));
  return SALTUS_OK;
}
