/* The launches that thermostats, barostats and the removal of centre-of-mass motion add to a step. */
#pragma once

#include "dynamics/coupling/cosine_flow.h"
#include "dynamics/coupling/deform.h"
#include "dynamics/coupling/plan.h"

typedef struct Couplings {
  Update *update;
  CouplingPlan plan;
  Reduction reduction;
  Deform deform;
  CosineFlow cosine_flow;
  Knot *host_knots;
  saltus_buffer *coupling, *observables, *adjustment, *group_settings, *motion_group, *knots, *moments;
  saltus_buffer *temperatures; /* of the lambda states, with tempering */
  saltus_kernel *before, *midway, *after, *correct_box, *adjust, *anneal, *measure_rotation, *remove_rotation;
  saltus_kernel *temper, *heat;
  saltus_kernel *half_step, *mttk_before, *mttk_midway, *mttk_expand; /* NULL if the input has no use for them */
} Couplings;

/* Gives the update the buffers that it reads from the couplings. */
saltus_status couplings_create(Update *update, Couplings *couplings, saltus_error *error);

/* Reads the temperatures from the input again. Waits. */
saltus_status couplings_tune(Couplings *couplings, saltus_error *error);

/* Brings the reference temperatures to the step's time or lambda state, if they change. */
saltus_status couplings_anneal(Couplings *couplings, Queue queue, Step step, saltus_error *error);

/* With tempering, once the thermostat has acted at the old state's temperature: scales the velocities to the new. */
saltus_status couplings_follow_state(Couplings *couplings, Queue queue, saltus_error *error);

/* With `deform` or `cos-acceleration`, which only leap-frog has: between a move and couplings_after. */
saltus_status couplings_measure_flow(Couplings *couplings, Queue queue, saltus_error *error);

/* Each enqueues the kernel of that name in couplings.kernel.c; the last two measure first. */
saltus_status couplings_before(Couplings *couplings, Queue queue, Step step, saltus_error *error);
saltus_status couplings_midway(Couplings *couplings, Queue queue, Step step, saltus_error *error);
saltus_status couplings_after(Couplings *couplings, Queue queue, Step step, saltus_error *error);

/* For md-vv-avek: measures, before a step's first kick or after its second. The next move must apply the Scaling. */
saltus_status couplings_half_step(Couplings *couplings, Queue queue, saltus_error *error);

/* For MTTK, and otherwise they do nothing: before each half kick, which must then apply the Scaling; and at a step's
 * end. */
saltus_status couplings_drag(Couplings *couplings, Queue queue, Step step, bool is_second, saltus_error *error);
saltus_status couplings_expand(Couplings *couplings, Queue queue, saltus_error *error);

/* Applies to atoms and box what those have left for the step's flags, if anything. STEP_PRIME stops frozen atoms. */
saltus_status couplings_adjust(Couplings *couplings, Queue queue, int flags, saltus_error *error);

/* If the box has become too skewed, replaces its vectors by shorter ones of the same lattice. */
saltus_status couplings_correct_box(Couplings *couplings, Queue queue, saltus_error *error);

static inline bool step_needs_pressure(Step step) {
  return step.flags & (STEP_PRESSURE | STEP_ENERGY);
}
