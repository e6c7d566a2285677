/* What a launch of sampling.kernel.c is to do, beyond what its kernel always does. */
#pragma once

enum {
  TASK_EXERT = 1,       /* set the variables' forces */
  TASK_TALLY = 2,       /* and add the energy */
  TASK_BEGIN = 4,       /* this is the first launch of a sample */
  TASK_COUNT = 8,       /* add the sample to the histograms */
  TASK_MOVE = 16,       /* draw a point for the umbrella */
  TASK_CANCEL_JUMP = 32 /* the bias has changed since the last launch */
};

/* The step waits for the weights, so each neighbour in two dimensions has a thread. */
enum { WEIGHING_THREADS = 128 };
