/* The integrator's line of a log. */
#include <stdio.h>

#include "dynamics/stepper.h"

/* Appends to the description if `applies`. */
#define DESCRIBE(applies, ...)                                                                                   \
  do {                                                                                                           \
    const size_t used = strlen(dynamics->description);                                                           \
    if (applies) (void)snprintf(dynamics->description + used, sizeof dynamics->description - used, __VA_ARGS__); \
  } while (0)

static void describe_moves(Dynamics *dynamics) {
  static const char *const integrators[INTEGRATOR_COUNT] = {[INTEGRATOR_MD] = "Leap-frog",
                                                            [INTEGRATOR_SD] = "Langevin dynamics",
                                                            [INTEGRATOR_BD] = "Brownian dynamics",
                                                            [INTEGRATOR_MD_VV] = "Velocity Verlet"};
  const Parameters *p = &dynamics->system->input->parameters;
  const Mover *mover = &dynamics->mover;
  const MoveConstants *constants = &mover->constants;
  const SiteList *sites = &dynamics->sites->list;
  DESCRIBE(true, "%s, %g fs", integrators[p->integrator], 1000 * p->dt);
  DESCRIBE(dynamics->slow.factor > 0, ", and the long-range forces every %d steps", dynamics->slow.factor);
  DESCRIBE(mover->water_count > 0, "; SETTLE on %d waters", mover->water_count);
  DESCRIBE(mover->lincs_count > 0, "; LINCS on %d constraints (lincs-order %d, lincs-iter %d)", mover->lincs_count,
           constants->order, constants->iterations);
  DESCRIBE(mover->lincs_count > 0 && p->constraint_algorithm == CONSTRAINT_ALGORITHM_SHAKE,
           " in place of SHAKE, checked in each step to a relative error of %.2g", (constants->most_stretch - 1) / 2);
  DESCRIBE(constants->shakes, ", and SHAKE itself on coupled sets of up to %d atoms", TILE_ATOMS);
  DESCRIBE(sites->count > 0, "; %d virtual sites, of which %d move with their waters", sites->count,
           sites->rider_count);
  DESCRIBE(mover->drives, "; frozen or accelerated groups");
}

void dynamics_describe(Dynamics *dynamics) {
  const Parameters *p = &dynamics->system->input->parameters;
  const Schemes *schemes = &dynamics->couplings.schemes;
  describe_moves(dynamics);
  DESCRIBE(p->tcoupl != TCOUPL_NO, "; %s thermostat (nsttcouple %d)", tcoupl_names[p->tcoupl],
           schemes->thermostat.interval);
  DESCRIBE(parameters_deform(p), "; a deforming box");
  DESCRIBE(schemes->anneals, "; annealing");
  DESCRIBE(p->pcoupl != PCOUPL_NO, "; %s barostat (%s, nstpcouple %d)", pcoupl_names[p->pcoupl],
           pcoupltype_names[p->pcoupltype], p->nstpcouple);
  DESCRIBE(schemes->motion.interval > 0, "; centre-of-mass motion %sremoved (nstcomm %d)",
           schemes->removes_rotation ? "and rotation " : "", p->nstcomm);
}
