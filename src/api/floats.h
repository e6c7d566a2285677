/* Positions and boxes that come from a caller. */
#pragma once

#include <math.h>
#include <stddef.h>

#include "base/demand.h"
#include "model/box.h"

/* In rows of three. */
static inline saltus_status floats_check(const char *name, const float *values, size_t count, saltus_error *error) {
  DEMAND(values, error, "There is no array for the %s.", name);
  for (size_t i = 0; i < count; i++) {
    DEMAND(fabsf(values[i]) <= (float)BOX_MAX_LENGTH, error, "Row %zu of the %s holds %g; the limit is %g.", i / 3,
           name, values[i], BOX_MAX_LENGTH);
  }
  return SALTUS_OK;
}

static inline saltus_status floats_to_box(const float *values, int periodic_dimensions, Box *box, saltus_error *error) {
  TRY(floats_check("box", values, 9, error));
  Box read;
  for (int i = 0; i < 9; i++) read.m[i / 3][i % 3] = values[i];
  if (box_check(&read, periodic_dimensions, error) != SALTUS_OK) {
    if (error) error->status = SALTUS_ERROR_ARGUMENT;
    return SALTUS_ERROR_ARGUMENT;
  }
  *box = read;
  return SALTUS_OK;
}
