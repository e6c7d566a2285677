/* The forces of an AWH bias, and its samples: Lindahl, Lidmar and Hess, J. Chem. Phys. 141, 044110 (2014). A point's
 * weight is its probability given the atoms' positions, exp(bias - umbrella) over the sum of those. */
#include "base/random.h"
#include "forces/lambda_walk.h"
#include "forces/variable_layout.h"
#include "methods/awh/estimates.h"
#include "methods/awh/tasks.h"

#define SAMPLING_PARAMETERS                                                                             \
  IN(Bias, bias), VALUE(Step, when), VALUE(int, tasks), OUT(double, module_state), OUT(BiasWork, work), \
      OUT(VariableState, variables), OUT(Lambdas, lambdas), OUT(Tally, tally), OUT(Status, status)

FUNCTION Spot spot_now(GLOBAL const Bias *bias, GLOBAL const VariableState *variables, GLOBAL const Lambdas *lambdas) {
  Spot spot = {{0, 0, 0, 0}, {0, 0, 0, 0}, true, false};
  for (int d = 0; d < bias->dimensions; d++)
    spot.value[d] = d == bias->lambda_axis ? lambda_walk(lambdas)->state : variables[bias->axes[d].coordinate].value;
  locate(bias, &spot);
  return spot;
}

FUNCTION GLOBAL double *neighbour_weights(GLOBAL BiasWork *work) {
  return (GLOBAL double *)(work + 1);
}

/* The energy and the force are in kT. */
FUNCTION void exert(GLOBAL const Bias *bias, int tasks, double energy, const double *force, double offset,
                    GLOBAL VariableState *variables, GLOBAL Tally *tally) {
  if (!(tasks & TASK_EXERT)) return;
  for (int d = 0; d < bias->dimensions; d++) {
    if (d != bias->lambda_axis) variables[bias->axes[d].coordinate].force = bias->kt * force[d];
  }
  if (tasks & TASK_TALLY) sum_add(&tally->energy[INTERACTION_BIAS], bias->kt * energy + offset);
}

/* Sums over one thread's neighbours, of their weights over exp(shift). */
typedef struct Weighing {
  double weight, force[AWH_MAX_DIMENSIONS];
  float shift;
} Weighing;

FUNCTION void raise_shift(Weighing *sums, float shift) {
  const double factor = exp((double)sums->shift - shift);
  sums->weight *= factor;
  UNROLL for (int d = 0; d < AWH_MAX_DIMENSIONS; d++) sums->force[d] *= factor;
  sums->shift = shift;
}

FUNCTION_APART Weighing weigh_some(GLOBAL const Bias *bias, GLOBAL const double *state, GLOBAL const Lambdas *lambdas,
                                   Spot spot, int first, int stride, GLOBAL double *log_weights) {
  Weighing sums = {0, {0, 0, 0, 0}, (float)LOG_OF_NOTHING};
  for (int n = first; n < bias->neighbour_count; n += stride) {
    const Umbrella at = neighbour_of(bias, &spot, n);
    log_weights[n] = LOG_OF_NOTHING;
    if (!is_in_region(bias, state, at.point)) continue;
    const double alchemical = at.lambda_state < 0 ? 0 : lambda_energies(lambdas)[at.lambda_state] / bias->kt;
    const double log_weight = AT(FIELD_BIAS, at.point) - at.energy - alchemical;
    if (!(log_weight > -1e6)) continue;
    log_weights[n] = log_weight;
    if (log_weight > sums.shift + 50) raise_shift(&sums, (float)log_weight);
    const double weight = exp(log_weight - sums.shift);
    sums.weight += weight;
    UNROLL for (int d = 0; d < AWH_MAX_DIMENSIONS; d++) sums.force[d] += weight * at.force[d];
  }
  return sums;
}

enum { WEIGHING_SUMS = 1 + AWH_MAX_DIMENSIONS, WEIGHING_WARPS = WEIGHING_THREADS / LANE_COUNT };

/* Leaves the block's total with its first thread. */
FUNCTION void add_up_weighings(Lanes lanes, SHARED float *shifts, SHARED double *parts, Weighing *sums) {
  const int warps = BLOCK_SIZE / LANE_COUNT;
  float shift = lane_max_float(lanes, sums->shift);
  if (LANE == 0) shifts[WARP] = shift;
  barrier_block();
  for (int w = 0; w < warps; w++) shift = fmaxf(shift, shifts[w]);
  raise_shift(sums, shift);
  sums->weight = lane_sum_double(lanes, sums->weight);
  UNROLL for (int d = 0; d < AWH_MAX_DIMENSIONS; d++) sums->force[d] = lane_sum_double(lanes, sums->force[d]);
  if (LANE == 0) {
    UNROLL for (int d = 0; d < AWH_MAX_DIMENSIONS; d++) parts[WEIGHING_SUMS * WARP + d] = sums->force[d];
    parts[WEIGHING_SUMS * WARP + AWH_MAX_DIMENSIONS] = sums->weight;
  }
  barrier_block();
  for (int w = 1; THREAD == 0 && w < warps; w++) {
    UNROLL for (int d = 0; d < AWH_MAX_DIMENSIONS; d++) sums->force[d] += parts[WEIGHING_SUMS * w + d];
    sums->weight += parts[WEIGHING_SUMS * w + AWH_MAX_DIMENSIONS];
  }
}

FUNCTION void begin_sample(GLOBAL BiasHead *head, GLOBAL BiasWork *work, int64_t step_number) {
  work->is_repeat = head->next_step == (double)(step_number + 1);
  head->next_step = (double)(step_number + 1);
  const Sum zero = {0, 0, 0, 0};
  work->metric = zero;
  work->metric_points = zero;
  work->judged_target = zero;
  work->matched_target = zero;
  work->target = zero;
  work->depth = work->was_covered = 0;
}

/* One block. It leaves the logarithms of the neighbours' weights, and that of their sum, which is minus the convolved
 * potential. */
KERNEL(awh_weigh, SAMPLING_PARAMETERS) {
  SHARED_ARRAY(float, shifts, WEIGHING_WARPS);
  SHARED_ARRAY(double, parts, WEIGHING_SUMS *WEIGHING_WARPS);
  const Lanes lanes = LANES();
  GLOBAL double *state = module_state + bias->first_state;
  GLOBAL BiasHead *head = (GLOBAL BiasHead *)state;
  const Spot spot = spot_now(bias, variables, lambdas);
  Weighing sums = weigh_some(bias, state, lambdas, spot, THREAD, BLOCK_SIZE, neighbour_weights(work));
  add_up_weighings(lanes, shifts, parts, &sums);
  if (THREAD > 0) return;
  const double weight = sums.weight;
  UNROLL for (int d = 0; d < AWH_MAX_DIMENSIONS; d++) sums.force[d] = sums.force[d] / weight;
  if (spot.is_lost || !(weight > 0 && weight < 1e100)) fault_raise(status, (Fault)bias->fault, when.offset, -1);
  const double log_sum = log(weight) + sums.shift;
  if (tasks & TASK_BEGIN) begin_sample(head, work, step_number_of(status, when));
  if (tasks & TASK_CANCEL_JUMP) head->energy_offset += bias->kt * (log_sum - work->log_sum);
  work->log_sum = log_sum;
  if (weight > 0) exert(bias, tasks, -log_sum, sums.force, head->energy_offset, variables, tally);
}

/* dH/dlambda in a state, from the energies of those beside it, by the component that changes most between them. */
FUNCTION double lambda_slope(GLOBAL const Lambdas *lambdas, int lambda_state) {
  const int low = max_int(lambda_state - 1, 0);
  const int high = min_int(lambda_state + 1, lambdas->state_count - 1);
  double path = 0;
  for (int s = low; s < high; s++) {
    double change = 0;
    for (int c = 0; c < LAMBDA_COUNT; c++)
      change = fmax(change, fabs(lambda_states(lambdas, c)[s + 1] - lambda_states(lambdas, c)[s]));
    path += change;
  }
  return path > 0 ? (lambda_energies(lambdas)[high] - lambda_energies(lambdas)[low]) / path : 0;
}

/* A thread for each neighbour, whose weight it normalises. Unbiased, a sample weighs 1 / sum at the nearest point. */
KERNEL(awh_sample, SAMPLING_PARAMETERS) {
  const int n = GLOBAL_THREAD;
  if (n >= bias->neighbour_count) return;
  GLOBAL double *state = module_state + bias->first_state;
  const double weight = neighbour_weights(work)[n] = exp(neighbour_weights(work)[n] - work->log_sum);
  if (work->is_repeat || !(tasks & TASK_COUNT)) return;
  if (n == 0) state[new_samples_place(bias)] += 1;
  const Spot spot = spot_now(bias, variables, lambdas);
  const Umbrella at = neighbour_of(bias, &spot, n);
  if (!is_in_region(bias, state, at.point) || !(weight > 0)) return;
  NEW_AT(NEW_WEIGHT, at.point) += weight;
  NEW_AT(NEW_SQUARES, at.point) += weight * weight;
  AT(FIELD_COVERING, at.point) += weight;
  for (int d = 0; d < bias->dimensions; d++) {
    NEW_AT(NEW_X + d, at.point) +=
        weight * (d == bias->lambda_axis ? lambda_slope(lambdas, at.lambda_state) : bias->kt * at.force[d]);
    if (AT(FIELD_COVERING, at.point) > bias->visit_weight)
      MARK_AT(MARK_VISITED, bias->axes[d].first_slice + axis_index(bias, d, at.point)) = 1;
  }
  if (!at.is_nearest || !spot.is_inside) return;
  NEW_AT(NEW_DENSITY, at.point) += weight * exp(at.energy);
  if (at.lambda_state < 0 || at.lambda_state == spot.index[bias->lambda_axis]) NEW_AT(NEW_VISITS, at.point) += 1;
}

/* -1 if none has any weight. */
FUNCTION int draw_neighbour(GLOBAL const Bias *bias, GLOBAL const double *weights, int64_t step_number) {
  Random stream = random_start(bias->seed, RANDOM_AWH, step_number, bias->index);
  double left = random_uniform(&stream);
  int drawn = -1;
  for (int n = 0; n < bias->neighbour_count && left > 0; n++) {
    if (weights[n] > 0) drawn = n;
    left -= weights[n];
  }
  return drawn;
}

/* One thread. A step in which the umbrella moves has the mean of the old force and the new, for its two half kicks. */
KERNEL(awh_umbrella, SAMPLING_PARAMETERS) {
  if (GLOBAL_THREAD > 0) return;
  GLOBAL BiasHead *head = (GLOBAL BiasHead *)(module_state + bias->first_state);
  const Spot spot = spot_now(bias, variables, lambdas);
  if (spot.is_lost) fault_raise(status, (Fault)bias->fault, when.offset, -1);
  const Spot centre = spot_of_point(bias, (int)head->umbrella);
  Umbrella old = umbrella_at(bias, &spot, centre.index);
  const double offset = head->energy_offset;
  const bool moves = tasks & TASK_MOVE && !work->is_repeat;
  const int drawn = moves ? draw_neighbour(bias, neighbour_weights(work), step_number_of(status, when)) : -1;
  const Umbrella moved = neighbour_of(bias, &spot, max_int(drawn, 0));
  if (drawn >= 0 && moved.point >= 0) {
    head->umbrella = moved.point;
    head->energy_offset += bias->kt * (old.energy - moved.energy);
    for (int d = 0; d < bias->dimensions; d++) old.force[d] = 0.5 * (old.force[d] + moved.force[d]);
    if (moved.lambda_state >= 0) lambda_move_to(lambdas, module_state, moved.lambda_state);
  }
  exert(bias, tasks, old.energy, old.force, offset, variables, tally);
}

PROGRAM(awh_sampling, awh_weigh, awh_sample, awh_umbrella)
