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

enum { METER_ATOMS = 1, METER_STRESSES = 2 };

/* Adds to the totals the mover's velocities, old and new, or its stresses, or both. */
saltus_status meter_measure(const Meter *meter, Queue queue, int what, saltus_error *error);

#endif
