/* What a Simulation is made of. Private to this folder. */
#ifndef SALTUS_ENGINE_PARTS_H
#define SALTUS_ENGINE_PARTS_H

#include "engine/forces.h"
#include "engine/frame.h"
#include "engine/simulation.h"
#include "forces/pairs/audit.h"

struct Simulation {
  System system;
  Forces forces;
  Sites sites;
  Dynamics *dynamics; /* NULL unless the simulation is to run dynamics */
  Audit *audit;       /* or NULL */
  Queue queue;        /* the system's stream */

  Camera camera;
  Frame frame;
  saltus_kernel *begin_segment;
  struct Pipeline *pipeline; /* made by the first run */

  /* What the report of an evaluation or a minimum points to. */
  HostFrame still;
  Energies energies;
  double *readings;
  Sum *reading_sums;
};

#endif
