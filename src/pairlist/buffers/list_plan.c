#include "pairlist/buffers/list_plan.h"

#include <math.h>

/* Divisors of the usual output and coupling intervals, so that few kinds of segment occur. */
static const int INTERVALS[] = {1, 2, 5, 10, 20, 25, 50, LIST_MAX_INTERVAL};
static const int PRUNE_INTERVALS[] = {1, 2, 3, 4, 5, 7, 9, 10, 13, 17, 25};

/* Lists are tested in single precision, from positions that the pair kernel rounds in its own way. */
static const double ROUNDING_MARGIN = 1e-4;

/* For each of the two lists, whose errors add up. Half would keep the tolerance, but GROMACS's larger clusters hide
 * more buffer, and its users are accustomed to a drift far below what they ask for. */
static const double SHARE_OF_TOLERANCE = 0.125;

/* A short Coulomb cut-off has a steep tail, with which free flight over a long life overstates a liquid's error some
 * tenfold. The lists' check measures the real one. */
static const double SHARE_OF_LONG_FLIGHT = 0.5;
enum { LONG_FLIGHT_STEPS = 20 };

/* Of the tolerances, for Lennard-Jones alone where it gets a smaller buffer than Coulomb: too little to show in a
 * drift. */
static const double SHARE_OF_VDW = 1.0 / 64;
static const double EXCESS_STEP = 0.004; /* nm; coarse, so that similar inputs share a compiled kernel */

/* What an entry of the far shell costs, on average, where a near one costs 1. */
static const double FAR_ENTRY_COST = 0.35;

/* In atoms/nm^3. With fewer, as beads or ions, a CPU spends more on each atom than on its pairs. */
static const double WATER_DENSITY = 100, MOST_DILUTION = 16;

/* Of the cut-off. A cold input would need next to none, and then have none left for when it warms. */
static const double LEAST_BUFFER = 0.1;

/* The time of a step on an H100, or much the same on a CPU, in units of the pair kernel's for a list radius of 1 nm.
 * Each stage's work goes with the volume that it searches, which the clusters' extent widens. */
static double step_cost(const ListPlan *plan) {
  const double near = pow(plan->inner_radius - plan->far_shell + plan->inner_excess + 0.04, 3);
  const double pairs = near + FAR_ENTRY_COST * (pow(plan->inner_radius + 0.04, 3) - near);
  const double prune = 0.3 * plan->overhead * pow(plan->outer_radius + 0.16, 3);
  const double staging = 0.04 * plan->overhead * pow(plan->outer_radius + 0.8, 2);
  const double build = 8 * staging + prune + plan->build_latency + plan->repartition_cost;
  const int later_prunes = (plan->interval - 1) / plan->prune_interval;
  return pairs + staging + (later_prunes * prune + build) / plan->interval;
}

/* Rounded up to a picometre, so that similar inputs share a compiled kernel. */
static double tidy(double radius) {
  return ceil((radius + ROUNDING_MARGIN) * 1000) / 1000;
}

static double radius_for(const BufferModel *model, int interval, double excess) {
  return tidy(buffers_radius(model, interval, excess, SHARE_OF_TOLERANCE));
}

static double outer_radius_for(const ListPlan *plan, const BufferModel *model, int interval) {
  const bool overstates = plan->far_shell > 0 && interval >= LONG_FLIGHT_STEPS;
  const double share = overstates ? SHARE_OF_LONG_FLIGHT : SHARE_OF_TOLERANCE;
  return tidy(buffers_radius(model, interval, plan->outer_excess, share));
}

/* How much less Lennard-Jones needs than the `radius` that serves both forces. That is much if it is switched. */
static double excess_for(const ListPlan *plan, int interval, double radius) {
  if (plan->far_shell == 0) return 0;
  const double alone = tidy(buffers_radius(plan->model, interval, INFINITY, SHARE_OF_VDW));
  return EXCESS_STEP * floor(fmin(fmax(radius - alone, 0), plan->far_shell / 2) / EXCESS_STEP + 0.1);
}

/* An inner list for each of PRUNE_INTERVALS. */
typedef struct InnerChoices {
  double excess[COUNT_OF(PRUNE_INTERVALS)], radius[COUNT_OF(PRUNE_INTERVALS)];
} InnerChoices;

/* Gives a plan that has its outer list the cheapest inner one, and the limits of both. */
static void choose_inner(const BufferModel *model, const InnerChoices *choices, int wanted_interval, ListPlan *plan) {
  ListPlan trial = *plan;
  double least = INFINITY;
  for (size_t p = 0; p < COUNT_OF(PRUNE_INTERVALS) && PRUNE_INTERVALS[p] <= plan->interval; p++) {
    trial.prune_interval = PRUNE_INTERVALS[p];
    if (tuned(wanted_interval, trial.prune_interval) != trial.prune_interval) continue;
    trial.inner_excess = choices->excess[p];
    trial.inner_radius = choices->radius[p];
    if (trial.inner_radius > trial.outer_radius || step_cost(&trial) >= least) continue;
    least = step_cost(&trial);
    *plan = trial;
  }
  plan->outer_limit = buffers_displacement_limit(model, plan->interval, plan->outer_radius);
  plan->inner_limit = buffers_displacement_limit(model, plan->prune_interval, plan->inner_radius);
}

static void choose_outer(ListPlan *plan) {
  const double least = tidy((1 + LEAST_BUFFER) * plan->cutoff);
  plan->outer_excess =
      excess_for(plan, plan->interval, fmax(outer_radius_for(plan, plan->model, plan->interval), least));
  plan->outer_radius = fmax(outer_radius_for(plan, plan->model, plan->interval), least - plan->outer_excess);
}

static void choose_moving(const Device *device, ListPlan *plan) {
  const ListPlan every_step = *plan;
  InnerChoices inner;
  for (size_t p = 0; p < COUNT_OF(PRUNE_INTERVALS); p++) {
    const double for_both = radius_for(plan->model, PRUNE_INTERVALS[p], 0);
    inner.excess[p] = excess_for(plan, PRUNE_INTERVALS[p], for_both);
    inner.radius[p] = inner.excess[p] > 0 ? radius_for(plan->model, PRUNE_INTERVALS[p], inner.excess[p]) : for_both;
  }
  double least = INFINITY;
  for (size_t i = 0; i < COUNT_OF(INTERVALS); i++) {
    if (tuned(device->tuning.list_interval, INTERVALS[i]) != INTERVALS[i]) continue;
    ListPlan trial = every_step;
    trial.interval = INTERVALS[i];
    if (trial.interval > 1) choose_outer(&trial);
    choose_inner(plan->model, &inner, device->tuning.prune_interval, &trial);
    if (step_cost(&trial) >= least) continue;
    least = step_cost(&trial);
    *plan = trial;
  }
}

saltus_status list_plan_choose(const System *system, Device *device, Decomposition *decomposition, bool moving,
                               double max_temperature, ListPlan *plan, saltus_error *error) {
  const RunInput *input = system->input;
  const double cutoff = splitting_pair_cutoff(&system->splitting, &input->parameters);
  *plan = (ListPlan){
      .interval = 1, .prune_interval = 1, .cutoff = cutoff, .outer_radius = tidy(cutoff), .inner_radius = tidy(cutoff)};
  if (system->splitting.is_polynomial) plan->far_shell = cutoff - system->splitting.cutoff;
  if (!moving) return SALTUS_OK;
  BufferModel *model = NULL;
  ALLOCATE(&device->arena, model, 1, error);
  TRY(buffers_create(input, &system->splitting, &device->arena, model, error));
  model->temperature = fmax(model->temperature, max_temperature);
  plan->model = model;
  const bool on_cpu = device->simd != SIMD_NONE;
  const double dilution = on_cpu ? fmin(fmax(WATER_DENSITY / model->density.local, 1), MOST_DILUTION) : 1;
  plan->overhead = sqrt(dilution);
  plan->build_latency = on_cpu ? 0.6 * (dilution - 1) : (plan->far_shell > 0 ? 30000.0 : 60000.0) / system->atoms.count;
  plan->repartition_cost = decomposition->repartition_cost;
  choose_moving(device, plan);
  return SALTUS_OK;
}

/* An interval of 1 would leave no step in which to see that the atoms have calmed. One of 2 is checked exactly. */
ListPlan list_plan_at_level(const ListPlan *first, int level) {
  if (level == 0 || first->interval == 1) return *first;
  BufferModel hot = *first->model;
  hot.temperature = ldexp(hot.temperature, level);
  ListPlan plan = *first;
  plan.interval = 2;
  for (size_t i = 0; i < COUNT_OF(INTERVALS) && INTERVALS[i] <= first->interval; i++) {
    if (INTERVALS[i] > 2 && outer_radius_for(first, &hot, INTERVALS[i]) <= plan.outer_radius)
      plan.interval = INTERVALS[i];
  }
  InnerChoices inner = {{0}, {0}};
  for (size_t p = 0; p < COUNT_OF(PRUNE_INTERVALS) && PRUNE_INTERVALS[p] <= plan.interval; p++) {
    inner.excess[p] = first->inner_excess; /* it is compiled into the kernels */
    inner.radius[p] = radius_for(&hot, PRUNE_INTERVALS[p], inner.excess[p]);
  }
  choose_inner(&hot, &inner, 0, &plan);
  return plan;
}
