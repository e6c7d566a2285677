/* The weights that tie an atom to four grid points, in place of the cubic B-spline's, with a polynomial splitting.
 *
 * Any window of four points that keeps an atom's charge and dipole follows from its outermost weight p(t), which is
 * t^3 / 6 for the B-spline. This p minimises the force error of model/split_choice/force_errors.h on water, at a
 * cut-off of 5.5 to 6 grid spacings, where that error is half the B-spline's. Its weights are continuous, but their
 * slopes have small jumps. */
#pragma once

#include "saltus/kernel.h"

#define QUARTIC_T1 0.029F
#define QUARTIC_T2 0.0032F
#define QUARTIC_T3 0.1767F
#define QUARTIC_T4 (-0.011F)

FUNCTION float quartic_edge(float t) {
  return t * (QUARTIC_T1 + t * (QUARTIC_T2 + t * (QUARTIC_T3 + t * QUARTIC_T4)));
}

FUNCTION float quartic_edge_slope(float t) {
  return QUARTIC_T1 + t * (2 * QUARTIC_T2 + t * (3 * QUARTIC_T3 + t * (4 * QUARTIC_T4)));
}

/* For an atom at t, from 0 to 1, between the two middle points. Slopes are by t. */
FUNCTION void quartic_window_at(float t, float *weight, float *slope) {
  weight[0] = quartic_edge(1 - t);
  weight[3] = quartic_edge(t);
  weight[1] = (1 - t) + weight[3] - 2 * weight[0];
  weight[2] = t + weight[0] - 2 * weight[3];
  slope[0] = -quartic_edge_slope(1 - t);
  slope[3] = quartic_edge_slope(t);
  slope[1] = slope[3] - 2 * slope[0] - 1;
  slope[2] = slope[0] - 2 * slope[3] + 1;
}
