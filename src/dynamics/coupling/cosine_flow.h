/* cos-acceleration: the periodic perturbation of Hess, J. Chem. Phys. 116, 209 (2002). An acceleration A cos(2 pi z /
 * L) along x drives a flow V cos(2 pi z / L), which is no part of the temperature, and which no coupling scales. V is
 * measured from the velocities whenever it is needed, so there is no state. Each call but the last does nothing for
 * other inputs. */
#pragma once

#include "dynamics/coupling/reduction.h"
#include "dynamics/update/perturbation.h"

typedef struct CosineFlow {
  const Reduction *reduction; /* NULL without the option */
  saltus_buffer *sums;
  saltus_kernel *measure, *drive, *subtract, *mass_slopes;
} CosineFlow;

saltus_status cosine_flow_create(const Reduction *reduction, CosineFlow *flow, saltus_error *error);

/* Before the kick, adds the force that accelerates; and, if the kick `is_scaled`, the one that keeps the flow. */
saltus_status cosine_flow_drive(const CosineFlow *flow, Queue queue, bool is_scaled, saltus_error *error);

/* Finds V, for the next two. */
saltus_status cosine_flow_measure(const CosineFlow *flow, Queue queue, saltus_error *error);

/* After a reduction, takes the flow out of the kinetic energies, and leaves V among the readings. */
saltus_status cosine_flow_subtract(const CosineFlow *flow, Queue queue, saltus_error *error);

/* In a step with energies: adds dEkin/dlambda. */
saltus_status cosine_flow_tally_masses(const CosineFlow *flow, const Perturbed *perturbed, Queue queue,
                                       saltus_error *error);
