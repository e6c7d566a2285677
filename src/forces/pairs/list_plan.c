#include "forces/pairs/list_plan.h"

#include <math.h>

/* Divisors of the usual output and coupling intervals, so that few kinds of segment occur. */
static const int INTERVALS[] = {1, 2, 5, 10, 20, 25, 50, LIST_MAX_INTERVAL};
static const int PRUNE_INTERVALS[] = {1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 25};

/* Lists are tested in single precision, from positions that the pair kernel rounds in its own way. */
static const double ROUNDING_MARGIN = 1e-4;

/* For each of the two lists, whose errors add up. Half would keep the tolerance, but GROMACS's larger clusters hide
 * more buffer, and its users are accustomed to a drift far below what they ask for. */
static const double SHARE_OF_TOLERANCE = 0.125;

/* The time of a step on an H100, or much the same on a CPU, in units of the pair kernel's for a list radius of 1 nm.
 * Each stage's work goes with the volume that it searches, which the clusters' extent widens. */
static double step_cost(const ListPlan *plan, const System *system) {
  const double pairs = pow(plan->inner_radius + 0.04, 3);
  const double prune = 0.3 * pow(plan->outer_radius + 0.16, 3);
  const double staging = 0.04 * pow(plan->outer_radius + 0.8, 2);
  const double latency = system->simd == SIMD_NONE ? 60000.0 / system->atoms.count : 0;
  const double division = !system->ranks ? 0 : system->simd == SIMD_NONE ? 200 : 0.5; /* of the box, on the host */
  const double build = 8 * staging + prune + latency + division;
  return pairs + staging + prune / plan->prune_interval + build / plan->interval;
}

static void choose_moving(const BufferModel *model, const System *system, ListPlan *plan) {
  const Tuning *tuning = &system->tuning;
  double inner_radii[COUNT_OF(PRUNE_INTERVALS)];
  for (size_t p = 0; p < COUNT_OF(PRUNE_INTERVALS); p++)
    inner_radii[p] = buffers_radius(model, PRUNE_INTERVALS[p], SHARE_OF_TOLERANCE);
  double least = INFINITY;
  for (size_t i = 0; i < COUNT_OF(INTERVALS); i++) {
    if (tuned(tuning->list_interval, INTERVALS[i]) != INTERVALS[i]) continue;
    ListPlan trial = {INTERVALS[i],
                      1,
                      plan->cutoff,
                      buffers_radius(model, INTERVALS[i], SHARE_OF_TOLERANCE),
                      0,
                      buffers_tolerance(model),
                      model};
    for (size_t p = 0; p < COUNT_OF(PRUNE_INTERVALS) && PRUNE_INTERVALS[p] <= trial.interval; p++) {
      if (tuned(tuning->prune_interval, PRUNE_INTERVALS[p]) != PRUNE_INTERVALS[p]) continue;
      trial.prune_interval = PRUNE_INTERVALS[p];
      trial.inner_radius = inner_radii[p];
      if (step_cost(&trial, system) >= least) continue;
      least = step_cost(&trial, system);
      *plan = trial;
    }
  }
}

/* Rounded up to a picometre, so that similar inputs share a compiled kernel. */
static double tidy(double radius) {
  return ceil((radius + ROUNDING_MARGIN) * 1000) / 1000;
}

saltus_status list_plan_choose(System *system, bool moving, ListPlan *plan, saltus_error *error) {
  const RunInput *input = system->input;
  const double cutoff = fmax(input->parameters.rcoulomb, input->parameters.rvdw);
  *plan = (ListPlan){1, 1, cutoff, cutoff, cutoff, {0, 0}, NULL};
  if (moving) {
    BufferModel *model = NULL;
    TRY(buffers_create(input, &system->arena, &model, error));
    buffers_heat(model, system->max_temperature);
    choose_moving(model, system, plan);
  }
  plan->outer_radius = tidy(plan->outer_radius);
  plan->inner_radius = tidy(plan->inner_radius);
  return SALTUS_OK;
}

static bool suffices(const ListPlan *plan, Conditions conditions) {
  const double half = 0.5;
  return buffers_suffice(plan->model, conditions, plan->interval, plan->outer_radius, half) &&
         buffers_suffice(plan->model, conditions, plan->prune_interval, plan->inner_radius, half);
}

saltus_status list_plan_check(const ListPlan *plan, const RunInput *input, saltus_error *error) {
  if (!plan->model) return SALTUS_OK;
  const Conditions conditions = buffers_conditions(plan->model, input);
  if (suffices(plan, conditions)) return SALTUS_OK;
  if (suffices(plan, (Conditions){conditions.temperature, 1})) {
    return FAIL(error, SALTUS_ERROR_ARGUMENT,
                "At %.3g times the input's density, the pair lists would miss more than the input allows. Make a run "
                "input of the denser state.",
                conditions.compression);
  }
  return FAIL(error, SALTUS_ERROR_ARGUMENT,
              "With velocities of %.4g K or more, the pair lists would miss more than the input allows. Create the "
              "simulation with a higher max_temperature.",
              conditions.temperature);
}
