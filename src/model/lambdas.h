/* Where a free-energy run is between its A and B states. Kernels include this too. */
#ifndef SALTUS_MODEL_LAMBDAS_H
#define SALTUS_MODEL_LAMBDAS_H

#include "saltus/kernel.h"

/* The place at a step is start + rate step. With states it counts them from 0; without, it is lambda itself. */
typedef struct LambdaPath {
  double start, rate;
  int state_count;
  int unused;
} LambdaPath;

/* `of_states` has one component's value in each state. */
FUNCTION double lambda_on_path(LambdaPath path, GLOBAL const double *of_states, int64_t step_number) {
  const double place = fmax(path.start + path.rate * (double)step_number, 0.0);
  if (path.state_count == 0) return place;
  if (place >= path.state_count - 1) return of_states[path.state_count - 1];
  const int before = (int)place;
  return of_states[before] + (place - before) * (of_states[before + 1] - of_states[before]);
}

#endif
