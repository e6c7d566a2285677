/* Steepest descent with GROMACS's step control. The caller computes the forces:
 *
 *   steepest_create(...);
 *   for (;;) {
 *     build lists; compute forces and the potential energy;
 *     steepest_judge(steepest, potential, &progress);   and report the step if progress.accepted
 *     if (progress.done) break;
 *     steepest_move(steepest);
 *   }
 *   steepest_restore(steepest);
 *
 * All of it runs on the system's stream. */
#ifndef SALTUS_DYNAMICS_STEEPEST_H
#define SALTUS_DYNAMICS_STEEPEST_H

#include "dynamics/site_list.h"
#include "space/system.h"

typedef struct Steepest Steepest;

typedef struct SteepestProgress {
  int64_t step;  /* of the trial that was judged, from 0 */
  bool accepted; /* it is the lowest point so far; the first always is */
  bool converged, stalled;
  bool done; /* either of those, or nsteps is reached */
  /* Of the lowest point, without the forces along constraints. */
  double potential, max_force, rms_force;
  int max_force_atom;
  double constraint_virial[3][3]; /* of the trial */
  double constraint_rmsd;
} SteepestProgress;

/* Constrains the system's positions unless `continuation` is set. It ends with the system. */
saltus_status steepest_create(System *system, const SiteList *sites, Steepest **steepest, saltus_error *error);

/* Takes the constraints' share out of the system's forces, leaving the rest there to be read, and keeps the point if
 * it is the lowest. Waits for the device. SALTUS_ERROR_UNSTABLE if the first potential is not finite. */
saltus_status steepest_judge(Steepest *steepest, double potential, SteepestProgress *progress, saltus_error *error);

/* Puts the next trial in the system's positions, and zeroes its forces. A move that the constraints cannot follow is
 * shortened, and raises no fault. Waits for the device. */
saltus_status steepest_move(Steepest *steepest, saltus_error *error);

/* Puts the lowest point's positions and forces back in the system. */
saltus_status steepest_restore(Steepest *steepest, saltus_error *error);

#endif
