/* What dynamics/flow.h shares with its kernels. */
#ifndef SALTUS_DYNAMICS_FLOW_LAYOUT_H
#define SALTUS_DYNAMICS_FLOW_LAYOUT_H

#include "dynamics/coupling.h"

/* For the new velocities and then the old: a kinetic tensor, and a momentum. */
enum { FLOW_MOMENTUM = 6, FLOW_COLUMNS = 9 };

typedef struct FlowSettings {
  Matrix first_box, rate; /* a vector in each row */
  int64_t first_step;
  double dt, mass;
} FlowSettings;

#endif
