/* Leap-frog with constraints, thermostat, barostat and removal of centre-of-mass motion, all on the device.
 *
 * All that a run carries from step to step is in the system's `xq` and `cell` and in the buffers `v` and `coupling`.
 * STEP_ENERGY and STEP_VIRIAL change no bit of them. */
#ifndef SALTUS_DYNAMICS_DYNAMICS_H
#define SALTUS_DYNAMICS_DYNAMICS_H

#include "dynamics/observables.h"
#include "space/system.h"

typedef struct Dynamics Dynamics;

/* Copy them whole: saltus_buffer_size gives the bytes in use. */
typedef struct DynamicsBuffers {
  saltus_buffer *v;           /* float4: v(step - 1/2) in xyz; w is the integrator's own, and constant */
  saltus_buffer *coupling;    /* see dynamics_read_coupling */
  saltus_buffer *observables; /* Observables; holds until the next step with STEP_ENERGY */
} DynamicsBuffers;

/* It ends with the system. */
saltus_status dynamics_create(System *system, Dynamics **dynamics, saltus_error *error);
DynamicsBuffers dynamics_buffers(const Dynamics *dynamics);
/* A line for the log. */
const char *dynamics_description(const Dynamics *dynamics);

/* What this absolute step needs: STEP_VIRIAL, and bits from STEP_DYNAMICS up. */
int dynamics_flags(const Dynamics *dynamics, int64_t step);

/* Uploads the state's velocities and coupling variables on the system's stream, and waits. Positions and box are the
 * caller's to upload. */
saltus_status dynamics_set_state(Dynamics *dynamics, const State *state, saltus_error *error);
/* From a copy of the `coupling` buffer, fills in the couplings' variables and kinetics of a state from state_create.
 * It has kinetics only after a step that measured them for the next; otherwise they follow from v. */
void dynamics_read_coupling(const Dynamics *dynamics, const void *coupling, State *state);

/* For the state of a run input, once it is on the device: unless `continuation` is set, constrains positions and
 * velocities and removes centre-of-mass motion. The forces must be zero, and stay so. Faults have offset 0. */
saltus_status dynamics_begin(Dynamics *dynamics, Queue queue, saltus_error *error);

/* From x(n), v(n - 1/2) and the summed forces to x(n + 1), v(n + 1/2) and the next cell. Leaves the forces zero, and
 * only reads the tally. `step.flags` has at least those of dynamics_flags. Only enqueues. */
saltus_status dynamics_advance(Dynamics *dynamics, Queue queue, Step step, saltus_error *error);

/* Call before each list build. If a barostat has skewed the box too far, replaces its vectors by shorter ones of the
 * same lattice. Enqueues nothing where that cannot happen. */
saltus_status dynamics_correct_box(Dynamics *dynamics, Queue queue, saltus_error *error);

#endif
