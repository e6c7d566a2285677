/* A box that deforms at a constant rate, and the flow that goes with it: Lees and Edwards, J. Phys. C 5, 1921 (1972),
 * with a leaning box. Atoms are not scaled. One that is moved by a box vector takes on that vector's velocity, and
 * temperature and thermostat concern only the motion relative to the flow. Without `deform` nothing is enqueued. */
#ifndef SALTUS_DYNAMICS_FLOW_H
#define SALTUS_DYNAMICS_FLOW_H

#include "dynamics/flow_layout.h"
#include "dynamics/meter.h"

typedef struct Flow {
  const Meter *meter; /* NULL without deformation */
  FlowSettings settings;
  saltus_buffer *unwrapped, *sums;
  saltus_kernel *follow_wrap, *hold_flow, *measure_flow, *replace_kinetics, *deform_box;
} Flow;

saltus_status flow_create(const Meter *meter, Flow *flow, saltus_error *error);

/* On either side of the list build's moving of atoms into the box. */
saltus_status flow_before_wrap(const Flow *flow, Queue queue, saltus_error *error);
saltus_status flow_after_wrap(const Flow *flow, Queue queue, saltus_error *error);

/* Adds the forces that give the flow back what the mover's Scaling will take from it. */
saltus_status flow_hold(const Flow *flow, Queue queue, saltus_error *error);

/* After the meter has measured the atoms: replaces the kinetic energies in its totals. */
saltus_status flow_measure(const Flow *flow, Queue queue, saltus_error *error);

/* At the end of a step. */
saltus_status flow_deform_box(const Flow *flow, Queue queue, Step step, saltus_error *error);

#endif
