/* The integrators, with constraints, virtual sites, couplings and removal of centre-of-mass motion, all on the device.
 *
 * All that a run carries from step to step is in the atoms' `xq` and `cell` and in the buffers `v` and `coupling`.
 * STEP_ENERGY and STEP_VIRIAL change no bit of them. */
#pragma once

#include "dynamics/integrate/hook.h"
#include "dynamics/observables.h"
#include "dynamics/sites/sites.h"

typedef struct Dynamics Dynamics;

/* Copy them whole: saltus_buffer_size gives the bytes in use. */
typedef struct DynamicsBuffers {
  saltus_buffer *v;           /* float4: v(step - 1/2) in xyz; w is the integrator's own */
  saltus_buffer *coupling;    /* see dynamics_read_coupling */
  saltus_buffer *observables; /* Observables; holds until the next step with STEP_ENERGY */
} DynamicsBuffers;

/* It ends with the device. */
saltus_status dynamics_create(const System *system, Device *device, Decomposition *decomposition,
                              const AtomArrays *arrays, StepSums *sums, const Sites *sites, Dynamics **dynamics,
                              saltus_error *error);
DynamicsBuffers dynamics_buffers(const Dynamics *dynamics);
/* A line for the log. */
const char *dynamics_description(const Dynamics *dynamics);

/* With the device idle, follows the input's ref-t and ensemble-temperature if they were changed. Graphs are void. */
saltus_status dynamics_retune(Dynamics *dynamics, saltus_error *error);

saltus_status dynamics_add_hook(Dynamics *dynamics, MoveHook hook, saltus_error *error);

/* What this absolute step needs: STEP_VIRIAL, and bits from STEP_DYNAMICS up. */
int dynamics_flags(const Dynamics *dynamics, int64_t step);

/* Uploads the state's velocities and coupling variables on the device's stream. Positions and box are the
 * caller's to upload. */
saltus_status dynamics_set_state(Dynamics *dynamics, const State *state, saltus_error *error);
/* From a copy of the `coupling` buffer, fills in the couplings' variables and kinetics of a state from state_create.
 * It has kinetics only after a step that measured them for the next; otherwise they follow from v.
 * With md-vv, a state that has kinetics has v(step), like an input without `continuation`; any other has v(step - 1/2).
 */
void dynamics_read_coupling(const Dynamics *dynamics, const void *coupling, State *state);

/* Whether the input's velocities are those of its step even with `continuation`, as its checkpoints' must then be. */
bool dynamics_passes_full_steps(const Dynamics *dynamics);

/* For the state of a run input, once it is on the device: unless `continuation` is set, constrains positions and
 * velocities and removes centre-of-mass motion. The forces must be zero, and stay so. Faults have offset 0. */
saltus_status dynamics_begin(Dynamics *dynamics, Queue queue, saltus_error *error);
/* Its part that a continuation lacks: constraints, and the removal of motion. */
saltus_status dynamics_tidy(Dynamics *dynamics, Queue queue, saltus_error *error);

/* A step is: dynamics_prepare_lists if it builds them; the forces; dynamics_after_forces; its frame; dynamics_advance.
 * Each only enqueues, and only what the input needs. `step.flags` has at least those of dynamics_flags. */

/* Shortens the vectors of a box that is too skewed, and builds all virtual sites. A second call changes nothing. */
saltus_status dynamics_prepare_lists(Dynamics *dynamics, Queue queue, saltus_error *error);

/* What the step's frame will have. */
typedef struct Shown {
  bool velocities, forces;
} Shown;

/* Passes on the virtual sites' forces and, with md-vv, brings v to the full step. */
saltus_status dynamics_after_forces(Dynamics *dynamics, Queue queue, Step step, Shown shown, saltus_error *error);

/* In place of dynamics_after_forces and dynamics_advance: fills the observables from the tally and the velocities as
 * they are, with no virial of the constraints. Set a state before the next step. */
saltus_status dynamics_observe(Dynamics *dynamics, Queue queue, saltus_error *error);

/* To x(n + 1), v(n + 1/2) and the next cell. Leaves the forces zero. */
saltus_status dynamics_advance(Dynamics *dynamics, Queue queue, Step step, saltus_error *error);
