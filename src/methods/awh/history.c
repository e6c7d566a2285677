/* What AWH writes: a block of the energy file, with the arrays that gmx awh expects, and its coverings in the log. */
#include "formats/xdr_writer.h"
#include "methods/awh/awh.h"

enum { BLOCK_AWH = 7 };
/* After one with three numbers, and one with the points' values for each axis. The friction tensor's follow. */
typedef enum Column {
  COLUMN_PMF,
  COLUMN_BIAS,
  COLUMN_VISITS,
  COLUMN_WEIGHT,
  COLUMN_TARGET,
  COLUMN_METRIC,
  COLUMN_COUNT
} Column;

bool awh_history_is_due(const Parameters *p, int64_t step, bool last) {
  return last || (awh_input(p)->nstout > 0 && step % awh_input(p)->nstout == 0);
}

static int array_count(int dimensions) {
  return 1 + dimensions + COLUMN_COUNT + tensor_size(dimensions);
}

static double column_value(const Bias *bias, const double *state, Column column, int point) {
  if (column == COLUMN_PMF) return -log_density(bias, state, point);
  if (column == COLUMN_BIAS) return awh_convolve(bias, &AT(FIELD_BIAS, 0), &AT(FIELD_USER_WEIGHT, 0), point);
  if (column == COLUMN_METRIC) return metric_volume(bias, state, point);
  return AT(column == COLUMN_VISITS ? FIELD_VISITS : column == COLUMN_WEIGHT ? FIELD_WEIGHT : FIELD_TARGET, point);
}

/* Energies have a minimum of 0, and distributions a mean of 1. All are 0 outside the region. */
static void write_column(const Bias *bias, const double *state, Column column, double *values, Buffer *out) {
  double least = INFINITY;
  double sum = 0;
  for (int point = 0; point < bias->point_count; point++) {
    if (!is_in_region(bias, state, point)) continue;
    values[point] = column_value(bias, state, column, point);
    least = fmin(least, values[point]);
    sum += values[point];
  }
  for (int point = 0; point < bias->point_count; point++) {
    const double value = column <= COLUMN_BIAS ? values[point] - least
                         : sum > 0             ? values[point] * bias->point_count / sum
                                               : 0;
    write_float(out, is_in_region(bias, state, point) ? (float)value : 0);
  }
}

static saltus_status write_arrays(const Parameters *p, const Bias *bias, const double *state, EnergyBlocks *blocks,
                                  saltus_error *error) {
  SCRATCH_ARENA(scratch);
  const AwhBias *given = &awh_input(p)->biases[bias->index];
  const BiasHead *head = (const BiasHead *)state;
  const int count = bias->point_count;
  NEW(scratch, double, values, count, error);
  Buffer *out = edr_add_array(blocks, EDR_FLOAT, 3);
  write_float(out, (float)array_count(bias->dimensions));
  write_float(out, (float)(given->error_init / bias->kt * sqrt(bias->first_size / head->size)));
  write_float(out, (float)head->log_weight);
  for (int d = 0; d < bias->dimensions; d++) {
    const Axis *axis = &bias->axes[d];
    out = edr_add_array(blocks, EDR_FLOAT, count);
    for (int point = 0; point < count; point++)
      write_float(out, (float)(within_period(axis_value(axis, axis_index(bias, d, point)), axis->period) /
                               awh_unit(p, &given->dims[d])));
  }
  for (Column column = 0; column < COLUMN_COUNT; column++)
    write_column(bias, state, column, values, edr_add_array(blocks, EDR_FLOAT, count));
  for (int d = 0; d < bias->dimensions; d++) {
    for (int e = 0; e <= d; e++) {
      out = edr_add_array(blocks, EDR_FLOAT, count);
      for (int point = 0; point < count; point++) write_float(out, (float)friction(bias, state, point, d, e));
    }
  }
  return SALTUS_OK;
}

static void log_event(const Parameters *p, const Bias *bias, const char *event, double step, double first,
                      Buffer *log) {
  if (step > 0 && step >= first)
    buffer_printf(log, "awh%d: %s at t = %g ps.\n\n", bias->index + 1, event, parameters_time_of(p, (int64_t)step));
}

/* Those since the last regular output. A bias along lambda has its turn after a step's output. */
static void log_events(const Parameters *p, const Bias *bias, const BiasHead *head, int64_t step, Buffer *log) {
  const int interval = awh_input(p)->nstout;
  const int64_t last_output = interval > 0 ? (step - 1) / interval * interval : 0;
  const double first = (double)(last_output + (bias->lambda_axis < 0));
  const int coverings = (int)head->coverings;
  log_event(p, bias, "equilibrated histogram", head->equilibration_step, first, log);
  for (int c = max_int(coverings - KEPT_COVERINGS, 0); c < coverings; c++)
    log_event(p, bias, "covering", head->covering_steps[c % KEPT_COVERINGS], first, log);
  log_event(p, bias, "out of the initial stage", head->exit_step, first, log);
}

/* Away from the region's edges. */
static bool is_interior(const Bias *bias, const double *state, int point) {
  const Spot spot = spot_of_point(bias, point);
  bool inside = true;
  for (int n = 0; n < bias->neighbour_count && inside; n++)
    inside = is_in_region(bias, state, neighbour_of(bias, &spot, n).point);
  return inside;
}

/* The coordinate should be about as often at a point as the umbrella is. */
static void log_lag(const Bias *bias, const double *state, Buffer *log) {
  enum { ENOUGH_SAMPLES = 100 };
  int lagging = 0;
  for (int point = 0; point < bias->point_count; point++) {
    const double weight = AT(FIELD_WEIGHT, point);
    lagging += weight > ENOUGH_SAMPLES && AT(FIELD_VISITS, point) < weight / 2 && is_interior(bias, state, point);
  }
  if (lagging > 0)
    buffer_printf(
        log,
        "awh%d warning: at %d points the coordinate has under half the samples that the bias counts. The PMF is "
        "uncertain there; raise the force constant.\n\n",
        bias->index + 1, lagging);
}

saltus_status awh_write_history(const RunInput *input, int64_t step, const double *states, EnergyBlocks *blocks,
                                Buffer *log, saltus_error *error) {
  const Parameters *p = &input->parameters;
  const bool has_block = awh_history_is_due(p, step, false);
  int arrays = 0;
  for (int b = 0; b < awh_input(p)->nbias; b++) arrays += array_count(awh_input(p)->biases[b].ndim);
  if (has_block) edr_add_block(blocks, BLOCK_AWH, arrays);
  for (int b = 0; b < awh_input(p)->nbias; b++) {
    const Bias bias = awh_plan(p, b);
    if (has_block) TRY(write_arrays(p, &bias, states + bias.first_state, blocks, error));
    log_events(p, &bias, (const BiasHead *)(states + bias.first_state), step, log);
    log_lag(&bias, states + bias.first_state, log);
  }
  return SALTUS_OK;
}
