/* The launches that thermostats, barostats and the removal of centre-of-mass motion add to a step. */
#ifndef SALTUS_DYNAMICS_COUPLINGS_H
#define SALTUS_DYNAMICS_COUPLINGS_H

#include "dynamics/flow.h"
#include "dynamics/schemes.h"

typedef struct Couplings {
  Mover *mover;
  Schemes schemes;
  Meter meter;
  Flow flow;
  Knot *host_knots;
  saltus_buffer *coupling, *observables, *adjustment, *group_settings, *motion_group, *knots, *spins;
  saltus_kernel *before, *midway, *after, *correct_box, *adjust, *anneal, *measure_spin, *remove_spin;
} Couplings;

/* Gives the mover the buffers that it reads from the couplings. */
saltus_status couplings_create(Mover *mover, Couplings *couplings, saltus_error *error);

/* Reads the temperatures from the input again. Waits. */
saltus_status couplings_tune(Couplings *couplings, saltus_error *error);

/* Brings the reference temperatures to the step's time, if they change. */
saltus_status couplings_anneal(Couplings *couplings, Queue queue, Step step, saltus_error *error);

/* Each enqueues the kernel of that name in coupling.kernel.c; the last two measure first. */
saltus_status couplings_before(Couplings *couplings, Queue queue, Step step, saltus_error *error);
saltus_status couplings_midway(Couplings *couplings, Queue queue, Step step, saltus_error *error);
saltus_status couplings_after(Couplings *couplings, Queue queue, Step step, saltus_error *error);

/* Carries out on the atoms and the box what those have left for the step's flags, if anything. STEP_PRIME stops frozen
 * atoms. */
saltus_status couplings_adjust(Couplings *couplings, Queue queue, int flags, saltus_error *error);

/* If the box has become too skewed, replaces its vectors by shorter ones of the same lattice. */
saltus_status couplings_correct_box(Couplings *couplings, Queue queue, saltus_error *error);

static inline bool step_needs_pressure(Step step) {
  return step.flags & (STEP_PRESSURE | STEP_ENERGY);
}

#endif
