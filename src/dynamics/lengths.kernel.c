/* dH/dlambda of constraints whose length is perturbed: each one's force times its length's slope. */
#include "dynamics/move.h"
#include "forces/lambdas.h"

/* A thread for each Coupled. The trace of its virial is minus half its force times its length. */
KERNEL(length_slopes, VALUE(int, count), VALUE(int, first_stress), IN(float, growth), IN(Stress, stress),
       OUT(Tally, tally)) {
  const int index = GLOBAL_THREAD;
  if (index >= count || growth[index] == 0) return;
  const float4 virial = stress[first_stress + index].diagonal;
  add_linear_slope(tally, LAMBDA_BONDED, -2 * (virial.x + virial.y + virial.z) * growth[index]);
}

PROGRAM(lengths, length_slopes)
