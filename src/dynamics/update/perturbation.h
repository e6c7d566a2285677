/* Perturbed masses and constraints: their course in slow growth, and their dH/dlambda. The update starts
 * with their values at the input's first step. */
#pragma once

#include "dynamics/update/update.h"

typedef struct Perturbed {
  const Update *update;
  saltus_buffer *mass; /* the reduction's */
  bool moves;
  bool has_masses; /* on any rank */
  int atom_count, constraint_count;
  saltus_buffer *atoms, *constraints;
  saltus_kernel *follow, *length_slopes, *mass_slopes;
} Perturbed;

saltus_status perturbed_setup(const Update *update, saltus_buffer *mass, Perturbed *perturbed, saltus_error *error);

/* For a state of this step that was just uploaded, with the constraints of `lead` steps later. */
saltus_status perturbed_start(const Perturbed *perturbed, int64_t step, int lead, saltus_error *error);

/* Adds this share of dEkin/dlambda at the velocities `v`, in a step with energies. */
saltus_status perturbed_tally_masses(const Perturbed *perturbed, Queue queue, Step step, const saltus_buffer *v,
                                     float share, saltus_error *error);

/* Before a step's first move, be it only a trial, and after its last. */
saltus_status perturbed_follow(const Perturbed *perturbed, Queue queue, Step step, saltus_error *error);
saltus_status perturbed_tally(const Perturbed *perturbed, Queue queue, Step step, saltus_error *error);
