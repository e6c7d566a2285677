/* The collective variables of a run input, as a bias needs to know them. */
#pragma once

#include "model/parameters.h"

typedef struct Variable {
  const char *bias;       /* the input's name for the method that is to act on it, or NULL */
  bool is_angular;        /* so it is in degrees in the input and the output, and in radians on the device */
  bool follows_reference; /* its periodic image is the one nearest to a reference value */
} Variable;

int variable_count(const Parameters *p);
/* Zeros if there is no such variable. */
Variable variable_at(const Parameters *p, int index);
