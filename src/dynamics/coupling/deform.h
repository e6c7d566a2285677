/* A box that deforms at a constant rate, and the flow that goes with it: Lees and Edwards, J. Phys. C 5, 1921 (1972),
 * with a leaning box. Atoms are not scaled. One that is moved by a box vector takes on that vector's velocity, and
 * temperature and thermostat concern only the motion relative to the flow. Without `deform` nothing is enqueued. */
#pragma once

#include "dynamics/coupling/reduction.h"
#include "dynamics/coupling/variables.h"
#include "dynamics/update/perturbation.h"

typedef struct Deform {
  const Reduction *reduction; /* NULL without deformation */
  DeformSettings settings;
  saltus_buffer *unwrapped, *sums;
  saltus_kernel *follow_wrap, *hold_flow, *measure_flow, *replace_kinetics, *mass_slopes, *deform_box;
} Deform;

saltus_status deform_create(const Reduction *reduction, Deform *deform, saltus_error *error);

/* On either side of the list build's moving of atoms into the box. With several domains, their repartition does that
 * and sees to the velocities. */
saltus_status deform_before_wrap(const Deform *deform, Queue queue, saltus_error *error);
saltus_status deform_after_wrap(const Deform *deform, Queue queue, saltus_error *error);

/* Adds the forces that give the flow back what the update's Scaling will take from it. */
saltus_status deform_hold_flow(const Deform *deform, Queue queue, saltus_error *error);

/* Sums the motion beside the flow, over all ranks, for the next two. */
saltus_status deform_measure(const Deform *deform, Queue queue, saltus_error *error);

/* After the reduction has measured the atoms: replaces the kinetic energies in its totals. */
saltus_status deform_subtract(const Deform *deform, Queue queue, saltus_error *error);

/* In a step with energies: adds dEkin/dlambda. Only with `deform`. */
saltus_status deform_tally_masses(const Deform *deform, const Perturbed *perturbed, Queue queue, saltus_error *error);

/* At the end of a step. */
saltus_status deform_next_box(const Deform *deform, Queue queue, Step step, saltus_error *error);
