#include "methods/nmr/distance.h"
#include "forces/bonded/restraints.h"
#include "methods/nmr/pair.h"
#include "methods/nmr/running_mean.h"

/* A restraint's distance r, which is its pairs' sum of r^-6 to the power -1/6, and the well there. */
typedef struct Violation {
  float r;
  Well well;
} Violation;

FUNCTION Violation violation_at(GLOBAL const float *well, double sum) {
  Violation violation;
  violation.r = apparent_distance((float)sum);
  violation.well = well_at(well, violation.r);
  return violation;
}

/* The force on one pair over k, from the geometric mean of two violations. A conservative one is the mean of the
 * forces that each would give, and is limited as the geometric mean is. */
FUNCTION float mixed_tension(Violation averaged, Violation present, float averaged_r, float present_r, int pairs,
                             bool is_conservative) {
  Well well = averaged.well;
  well.excess = (float)mixed_violation(averaged.well.excess, present.well.excess);
  if (!is_conservative || well.excess == 0) return pair_tension(well, 1, 1, (float)pairs, false);
  return fminf(well.excess, well.most) / (2 * well.excess) *
         (slope_by_pair(averaged.well.excess, averaged.r, averaged_r) +
          slope_by_pair(present.well.excess, present.r, present_r));
}

FUNCTION double inverse_cube(Vec link) {
  const double square = fmaxf(vec_square(link), LEAST_PAIR_SQUARE);
  return 1 / (square * sqrt(square));
}

/* A thread for each restraint. */
KERNEL(restrain_distances, VALUE(DistanceSettings, settings), VALUE(int, flags), IN(AveragedDistance, restraints),
       IN(int2, pairs), IN(float4, xq), IN(Cell, cells), IN(double, module_state), OUT(double, next),
       OUT(int64_t, force), VALUE(float, force_scale), OUT(Tally, tally), OUT(Sum, readings)) {
  if (GLOBAL_THREAD >= settings.count) return;
  const Cell cell = *cells;
  GLOBAL const AveragedDistance *restraint = restraints + GLOBAL_THREAD;
  GLOBAL const double *state = module_state + settings.first_state;
  const double weight = mean_add(settings.decay, state[MEAN_WEIGHT], 1);
  if (GLOBAL_THREAD == 0) next[MEAN_WEIGHT] = weight;

  double present_sum = 0;
  double averaged_sum = 0;
  for (int p = restraint->first_pair; p < restraint->end_pair; p++) {
    const Vec link = pair_link(&cell, xq, pairs[p]);
    const double cube = inverse_cube(link);
    next[MEAN_SUMS + p] = mean_add(settings.decay, state[MEAN_SUMS + p], cube);
    const double mean = next[MEAN_SUMS + p] / weight;
    present_sum += cube * cube;
    averaged_sum += mean * mean;
    if (!(flags & (STEP_READINGS | STEP_ENERGY))) continue;
    sum_set(readings + (settings.first_reading + p), sqrt((double)vec_square(link)));
    sum_set(readings + (settings.first_reading + settings.pair_count + p), mean);
  }
  const Violation present = violation_at(restraint->well, present_sum);
  const Violation averaged = violation_at(restraint->well, restraint->is_averaged ? averaged_sum : present_sum);
  if (averaged.well.excess == 0) return;

  const int count = restraint->end_pair - restraint->first_pair;
  double own[OWN_SUMS] = {0};
  for (int p = restraint->first_pair; p < restraint->end_pair; p++) {
    const Vec link = pair_link(&cell, xq, pairs[p]);
    const Stretch now = stretch_of(link);
    const float r = restraint->is_averaged ? cbrtf((float)(weight / next[MEAN_SUMS + p])) : now.r;
    const float tension = settings.is_mixed && restraint->is_averaged
                              ? mixed_tension(averaged, present, r, now.r, count, restraint->is_conservative)
                              : pair_tension(averaged.well, averaged.r, r, (float)count, restraint->is_conservative);
    pair_add_forces(force, force_scale, pairs[p], link,
                    vec_scale(now.unit, (float)weight * restraint->well[3] * tension), own);
  }
  own[OWN_ENERGY] = weight * averaged.well.energy;
  own[OWN_VIOLATION] = fabs(settings.is_mixed ? mixed_violation(averaged.well.excess, present.well.excess)
                                              : (double)averaged.well.excess);
  tally_own_sums(tally, flags, INTERACTION_DISTANCE_RESTRAINT, own);
}

PROGRAM(distance, restrain_distances)
