/* Enqueues the sums of dynamics/measure.h. */
#ifndef SALTUS_DYNAMICS_METER_H
#define SALTUS_DYNAMICS_METER_H

#include "dynamics/mover.h"

typedef struct Meter {
  const Mover *mover;
  saltus_buffer *totals; /* Totals */
  saltus_buffer *chunks, *order, *mass;
  int atom_chunks, all_chunks; /* those of the stresses come last */
  saltus_kernel *measure;
} Meter;

saltus_status meter_create(const Mover *mover, saltus_kernel *measure, Meter *meter, saltus_error *error);

/* Adds the mover's velocities, old and new, to the totals, and its stresses if asked. */
saltus_status meter_measure(const Meter *meter, Queue queue, bool with_stress, saltus_error *error);

#endif
