#include "methods/awh/plan.h"

#include "base/units.h"

double awh_unit(const Parameters *p, const AwhDimension *dimension) {
  return !dimension->is_lambda && parameters_variable(p, dimension->coord_index).is_angular ? PI / 180 : 1;
}

int64_t awh_update_interval(const Parameters *p) {
  return (int64_t)awh_input(p)->nstsample * awh_input(p)->nsamples_update;
}

static double interval_length(const AwhDimension *given, double unit) {
  const double length = given->end * unit - given->start * unit;
  return length < 0 ? length + given->period * unit : length;
}

/* GROMACS's points, so that its files of -awh fit: they are at most an umbrella's width apart, and divide a period. */
static Axis variable_axis(const AwhDimension *given, double unit, double kt) {
  const double length = interval_length(given, unit);
  Axis axis = {.origin = given->start * unit,
               .period = given->period * unit,
               .stiffness = 1 / kt * given->force_constant,
               .span = 2 * AWH_REACH + 1,
               .coordinate = given->coord_index};
  const double intervals = fmin(ceil(length * sqrt(axis.stiffness)), AWH_MOST_POINTS);
  axis.count = (int)intervals + 1;
  axis.spacing = length > 0 ? length / intervals : 1 / sqrt(axis.stiffness);
  if (axis.period > 0) {
    axis.period_count = length > 0 ? (int)fmin(ceil(axis.period / length * intervals), INT32_MAX / 2.0) : 1;
    axis.spacing = axis.period / axis.period_count;
    axis.count = (int)fmin(round(length / axis.spacing) + 1, axis.period_count);
    axis.span = min_int(axis.span, axis.period_count);
  }
  return axis;
}

static Bias plan_alone(const Parameters *p, int index) {
  const AwhBias *given = &awh_input(p)->biases[index];
  const double kt = BOLTZMANN * p->ensemble_temperature;
  const int states = p->fep.state_count;
  Bias bias = {.kt = kt,
               .sample_time = p->dt * awh_input(p)->nstsample,
               .cutoff = given->target_cutoff / kt,
               .beta_scaling = given->target_beta_scaling,
               .metric_limit = given->target_metric_scaling ? given->target_metric_scaling_limit : 0,
               .growth_factor = given->growth_factor,
               .tolerance = given->histogram_tolerance,
               .visit_weight = 1,
               .seed = awh_input(p)->seed,
               .dimensions = given->ndim,
               .point_count = 1,
               .neighbour_count = 1,
               .target = (int)given->target,
               .lambda_axis = -1,
               .is_pooled = awh_input(p)->share_multisim && given->share_group > 0,
               .index = index};
  double crossing_time = 0;
  double covering_samples = 0; /* the fewest that could do */
  for (int d = 0; d < given->ndim; d++) {
    const AwhDimension *dimension = &given->dims[d];
    const double unit = awh_unit(p, dimension);
    Axis *axis = &bias.axes[d];
    *axis = dimension->is_lambda ? (Axis){.spacing = 1, .count = states, .span = states, .coordinate = -1}
                                 : variable_axis(dimension, unit, kt);
    axis->first_slice = bias.slice_count;
    axis->cover_radius = (int)fmax(fmin(round(0.5 * dimension->cover_diameter * unit / axis->spacing), axis->count), 0);
    bias.slice_count += axis->count;
    bias.point_count = (int)fmin((double)bias.point_count * axis->count, AWH_MOST_POINTS + 1);
    bias.neighbour_count = (int)fmin((double)bias.neighbour_count * axis->span, INT32_MAX);
    if (dimension->is_lambda) bias.lambda_axis = d;
    if (!dimension->is_lambda) bias.visit_weight *= axis->spacing * sqrt(axis->stiffness / (2 * PI));
    const double length = dimension->is_lambda ? 1 : interval_length(dimension, unit);
    crossing_time = fmax(crossing_time, length * length / (2 * dimension->diffusion));
    covering_samples = fmax(covering_samples, dimension->is_lambda ? states : ceil(length * sqrt(axis->stiffness)) + 1);
  }
  const int covering_updates = (int)fmin(covering_samples, AWH_MOST_POINTS) / awh_input(p)->nsamples_update;
  bias.covering_interval = max_int(covering_updates, 1) * awh_update_interval(p);
  bias.first_size = crossing_time / (pow(given->error_init / kt, 2) * bias.sample_time);
  return bias;
}

Bias awh_plan(const Parameters *p, int index) {
  Bias bias = plan_alone(p, index);
  for (int b = 0; b < index; b++) {
    const Bias earlier = plan_alone(p, b);
    bias.first_state += awh_state_size(&earlier);
  }
  return bias;
}

int awh_state_size(const Bias *bias) {
  return mark_place(bias, MARK_COUNT);
}

double awh_convolve(const Bias *bias, const double *values, const double *weights, int point) {
  const Spot spot = spot_of_point(bias, point);
  double shift = values[point];
  double sum = 0;
  for (int n = 0; n < bias->neighbour_count; n++) {
    const Umbrella at = neighbour_of(bias, &spot, n);
    if (at.point < 0 || (weights && weights[at.point] == 0)) continue;
    if (at.lambda_state >= 0 && at.lambda_state != spot.index[bias->lambda_axis]) continue;
    const double term = values[at.point] - at.energy;
    if (term > shift) sum *= exp(shift - term), shift = term;
    sum += exp(term - shift);
  }
  return shift + log(sum);
}

static int first_umbrella(const Parameters *p, const Bias *bias) {
  Spot spot = {0};
  for (int d = 0; d < bias->dimensions; d++) {
    const AwhDimension *dimension = &awh_input(p)->biases[bias->index].dims[d];
    spot.value[d] = dimension->is_lambda ? p->fep.init_lambda_state : dimension->initial * awh_unit(p, dimension);
  }
  locate(bias, &spot);
  return umbrella_at(bias, &spot, spot.index).point;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares `point` */
#define FOR_REGION(point)                                 \
  for (int point = 0; point < bias->point_count; point++) \
    if (is_in_region(bias, state, point))
/* NOLINTEND(bugprone-macro-parentheses) */

/* The first PMF counts as much as the first histogram's samples would. */
void awh_begin_state(const Parameters *p, const Bias *bias, double *state) {
  const AwhBias *given = &awh_input(p)->biases[bias->index];
  BiasHead *head = (BiasHead *)state;
  head->umbrella = first_umbrella(p, bias);
  head->size = bias->first_size;
  head->stage = given->grows_linearly          ? STAGE_FINAL
                : given->equilibrate_histogram ? STAGE_EQUILIBRATING
                                               : STAGE_INITIAL;
  for (int point = 0; point < bias->point_count; point++) {
    AT(FIELD_USER_WEIGHT, point) = given->user_weight ? given->user_weight[point] : 1;
    AT(FIELD_LOG_DENSITY, point) = given->user_pmf ? -given->user_pmf[point] : 0;
  }
  double least = INFINITY;
  double log_densities = LOG_OF_NOTHING;
  double log_populations = LOG_OF_NOTHING;
  FOR_REGION(point) {
    if (given->user_pmf) AT(FIELD_FREE_ENERGY, point) = -awh_convolve(bias, &AT(FIELD_LOG_DENSITY, 0), NULL, point);
    AT(FIELD_REFERENCE, point) = 1;
    head->region_count++;
    least = fmin(least, AT(FIELD_FREE_ENERGY, point));
    log_densities = log_sum_exp(log_densities, AT(FIELD_LOG_DENSITY, point));
    log_populations = log_sum_exp(log_populations, -AT(FIELD_FREE_ENERGY, point));
  }
  double targets = 0;
  FOR_REGION(point) targets += AT(FIELD_TARGET, point) = plain_target(bias, state, point, least);
  FOR_REGION(point) {
    set_bias(bias, state, point, targets, least);
    AT(FIELD_REFERENCE, point) = head->size * AT(FIELD_TARGET, point);
    AT(FIELD_LOG_DENSITY, point) += log(head->size) + log_populations - log_densities;
  }
}
