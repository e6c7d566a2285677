/* Free energy: what differs between the A and the B state. The other terms leave it out, and see a perturbed atom as
 * one with no charge and no Lennard-Jones. PME and the dispersion correction mix the two states themselves. */
#pragma once

#include "methods/module.h"

/* The readings: for each LambdaComponent, dV/dlambda of the terms that are not linear in it; and from here, for each
 * state that calc-lambda-neighbors selects, its energy less this step's. */
enum { FOREIGN_READINGS = LAMBDA_COUNT };

static inline int foreign_state_count(const Parameters *p) {
  return p->fep.end_foreign_state - p->fep.first_foreign_state;
}

/* With a method that walks among the states, one more follows: the step's state. */
static inline int state_reading(const Parameters *p) {
  return FOREIGN_READINGS + foreign_state_count(p);
}

/* Holds the state for such a method, and gives it the energies. It exerts no force. */
ForceTermCreate lambda_walk_create;

/* The short-range pairs of the perturbed atoms, from lists of their own. */
ForceTermCreate soft_pairs_create;

/* Perturbed bonded terms and restraints, and the 1-4 and excluded pairs of the perturbed atoms. */
ForceTermCreate perturbed_listed_create;

/* Whether a term of this type may differ between the states. */
bool perturbed_supports(InteractionType type);
