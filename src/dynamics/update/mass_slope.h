/* dEkin/dlambda, for kernels. */
#pragma once

#include "dynamics/layout.h"
#include "forces/lambdas.h"

/* Adds this share of an atom's, at the velocity that counts in its kinetic energy. */
FUNCTION void add_mass_slope(GLOBAL Tally *tally, PerturbedAtom own, float share, Vec v) {
  add_linear_slope(tally, LAMBDA_MASS, share / 2 * (own.mass[1] - own.mass[0]) * vec_square(v));
}
