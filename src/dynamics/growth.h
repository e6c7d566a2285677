/* Perturbed masses and constraints: their course in slow growth, and the constraints' dH/dlambda. The mover starts with
 * their values at the input's first step. */
#ifndef SALTUS_DYNAMICS_GROWTH_H
#define SALTUS_DYNAMICS_GROWTH_H

#include "dynamics/mover.h"

typedef struct Growth {
  const Mover *mover;
  saltus_buffer *mass; /* the meter's */
  bool moves;
  int atom_count, constraint_count;
  saltus_buffer *atoms, *constraints;
  saltus_kernel *follow, *slopes;
} Growth;

saltus_status growth_create(const Mover *mover, saltus_buffer *mass, Growth *growth, saltus_error *error);

/* For a state of this step that was just uploaded, with the constraints of `lead` steps later. */
saltus_status growth_start(const Growth *growth, int64_t step, int lead, saltus_error *error);

/* Before and after a step's move. */
saltus_status growth_follow(const Growth *growth, Queue queue, Step step, saltus_error *error);
saltus_status growth_tally(const Growth *growth, Queue queue, Step step, saltus_error *error);

#endif
