/* A program with constants and a define. */
#include "device/samples.h"

#ifndef SCALE
#define SCALE 1
#endif

KERNEL_BOUNDED(evaluate, 128, 2, OUT(float, values), VALUE(int, count)) {
  CONSTANTS(SampleModel, model);
  if (GLOBAL_THREAD < count) values[GLOBAL_THREAD] = SCALE * sample_formula(model, values[GLOBAL_THREAD]);
}

PROGRAM(folding, evaluate)
