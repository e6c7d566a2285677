#include "dynamics/update/mass_slope.h"

FUNCTION float between_states(const float *states, float lambda) {
  return states[0] + lambda * (states[1] - states[0]);
}

/* A thread for each atom and each constraint. Without `status`, the step is `base`. The constraints are for the
 * positions of `lead` steps later. */
KERNEL(follow_lambda, VALUE(int, atom_count), VALUE(int, constraint_count), VALUE(int64_t, base), VALUE(int, lead),
       IN(PerturbedAtom, atoms), IN(PerturbedConstraint, constraints), IN(Lambdas, lambdas), IN(Status, status),
       OUT(float, mass), OUT(float4, v), OUT(Coupled, coupled)) {
  const int i = GLOBAL_THREAD;
  const int64_t now = base + (status ? status->segment_start : 0);
  const float mass_lambda = lambda_now(lambdas, LAMBDA_MASS, now);
  if (i < atom_count) {
    const PerturbedAtom own = atoms[i];
    mass[own.atom] = between_states(own.mass, mass_lambda);
    v[own.atom].w = 1 / between_states(own.mass, mass_lambda);
  }
  if (i >= constraint_count) return;
  const PerturbedConstraint own = constraints[i];
  const double length_lambda = lambda_ahead(lambdas->path, lambda_states(lambdas, LAMBDA_BONDED), now, lead);
  coupled[own.index].target = between_states(own.length, (float)length_lambda);
  coupled[own.index].reduced_mass =
      1 / (1 / between_states(own.mass[0], mass_lambda) + 1 / between_states(own.mass[1], mass_lambda));
}

/* A constraint's force times its length's slope. The trace of its virial is minus half its force times its length. */
KERNEL(length_slopes, VALUE(int, count), VALUE(int, first_stress), VALUE(float, factor),
       IN(PerturbedConstraint, constraints), IN(Coupled, coupled), IN(Stress, stress), OUT(Tally, tally)) {
  if (GLOBAL_THREAD >= count) return;
  const PerturbedConstraint own = constraints[GLOBAL_THREAD];
  const float4 virial = stress[first_stress + own.index].diagonal;
  const float force = -2 * factor * (virial.x + virial.y + virial.z) / coupled[own.index].target;
  add_linear_slope(tally, LAMBDA_BONDED, force * (own.length[1] - own.length[0]));
}

KERNEL(mass_slopes, VALUE(int, count), VALUE(float, share), IN(PerturbedAtom, atoms), IN(float4, v),
       OUT(Tally, tally)) {
  if (GLOBAL_THREAD >= count) return;
  const PerturbedAtom own = atoms[GLOBAL_THREAD];
  add_mass_slope(tally, own, share, vec_of(v[own.atom]));
}

PROGRAM(perturbation, follow_lambda, length_slopes, mass_slopes)
