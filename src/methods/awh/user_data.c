/* The files of -awh: a first PMF in kT, and weights for the target, on an even grid of their own. */
#include <stdlib.h>

#include "base/c_locale.h"
#include "base/paths.h"
#include "formats/source.h"
#include "methods/awh/awh.h"

enum { MAX_LINE = 4096 };
/* In the output of gmx awh -more, the target is this many columns after the PMF. */
enum { TARGET_AFTER_PMF = 4 };

typedef struct DataRow {
  double value[AWH_MAX_DIMENSIONS], pmf, weight;
} DataRow;

static bool parse_row(const char *line, int dimensions, DataRow *row) {
  double numbers[AWH_MAX_DIMENSIONS + TARGET_AFTER_PMF + 1];
  int count = 0;
  for (char *end = NULL; count <= dimensions + TARGET_AFTER_PMF && *line; line = end + strspn(end, " \t")) {
    numbers[count] = strtod(line, &end);
    if (end == line || !isfinite(numbers[count++])) return false;
  }
  if (count != dimensions + 2 && count <= dimensions + TARGET_AFTER_PMF) return false;
  *row = (DataRow){.pmf = numbers[dimensions], .weight = numbers[count - 1]};
  memcpy(row->value, numbers, dimensions * sizeof *numbers);
  return true;
}

static saltus_status read_rows(Source *source, int dimensions, Buffer *rows, saltus_error *error) {
  for (int number = 1; !source_at_end(source); number++) {
    char line[MAX_LINE];
    TRY(source_read_line(source, line, sizeof line, error));
    if (number > 4 * AWH_MOST_POINTS) return FAIL(error, SALTUS_ERROR_FORMAT, "it has too many lines.");
    line[strcspn(line, "#@&")] = '\0';
    const char *at = line + strspn(line, " \t");
    if (!*at) continue;
    DataRow row;
    if (!parse_row(at, dimensions, &row)) {
      return FAIL(error, SALTUS_ERROR_FORMAT,
                  "line %d, \"%.80s\", must have %d finite numbers, which are the coordinate, the PMF and the "
                  "target's weight, or the columns of gmx awh -more -kt.",
                  number, at, dimensions + 2);
    }
    if (row.weight < 0 || fabs(row.pmf) > 700)
      return FAIL(error, SALTUS_ERROR_FORMAT, "line %d has a negative weight, or a PMF beyond 700 kT.", number);
    buffer_append(rows, &row, sizeof row);
  }
  return buffer_status(rows, error);
}

/* Gives `data` the axes of the rows, in the file's units. It starts as the bias. */
static saltus_status find_grid(const Parameters *p, const DataRow *rows, int count, Bias *data, saltus_error *error) {
  int stride = 1;
  for (int d = data->dimensions - 1; d >= 0 && stride <= count; d--) {
    Axis *axis = &data->axes[d];
    axis->period = awh_input(p)->biases[data->index].dims[d].period;
    axis->origin = rows->value[d];
    axis->count = 1;
    while ((int64_t)axis->count * stride < count && rows[(size_t)axis->count * stride].value[d] != axis->origin)
      axis->count++;
    const double length = rows[count - 1].value[d] - axis->origin;
    axis->spacing = axis->count > 1 ? (length < 0 ? length + axis->period : length) / (axis->count - 1) : 1e-4;
    stride *= axis->count;
  }
  bool is_even = stride == count;
  for (int i = 0; is_even && i < count * data->dimensions; i++) {
    const int d = i % data->dimensions;
    const Axis *axis = &data->axes[d];
    const double miss =
        rows[i / data->dimensions].value[d] - axis_value(axis, axis_index(data, d, i / data->dimensions));
    is_even = fabs(within_period(miss, axis->period)) < 0.25 * axis->spacing;
  }
  if (is_even) return SALTUS_OK;
  return FAIL(error, SALTUS_ERROR_FORMAT,
              "its rows must fill a grid in even, ascending steps, with the last dimension running fastest.");
}

/* Each point takes the nearest row. The weights are scaled to a greatest of 1. */
static saltus_status fill_bias(const Parameters *p, int index, const DataRow *rows, int count, Arena *arena,
                               saltus_error *error) {
  AwhBias *given = &awh_input(p)->biases[index];
  const Bias bias = awh_plan(p, index);
  Bias data = bias;
  if (count < 2) return FAIL(error, SALTUS_ERROR_FORMAT, "it has fewer than two rows.");
  TRY(find_grid(p, rows, count, &data, error));
  ALLOCATE(arena, given->user_pmf, bias.point_count, error);
  ALLOCATE(arena, given->user_weight, bias.point_count, error);
  double greatest = 0;
  for (int point = 0; point < bias.point_count; point++) {
    Spot spot = spot_of_point(&bias, point);
    for (int d = 0; d < bias.dimensions; d++) spot.value[d] /= awh_unit(p, &given->dims[d]);
    locate(&data, &spot);
    if (!spot.is_inside) return FAIL(error, SALTUS_ERROR_FORMAT, "its rows do not span the bias's intervals.");
    const DataRow *row = &rows[umbrella_at(&data, &spot, spot.index).point];
    given->user_pmf[point] = row->pmf;
    given->user_weight[point] = row->weight;
    greatest = fmax(greatest, row->weight);
  }
  if (greatest == 0) return FAIL(error, SALTUS_ERROR_FORMAT, "all its weights in the bias's intervals are zero.");
  for (int point = 0; point < bias.point_count; point++) given->user_weight[point] /= greatest;
  return SALTUS_OK;
}

static saltus_status read_file(const char *path, const Parameters *p, int index, Arena *arena, saltus_error *error) {
  Source source;
  SCRATCH(Buffer, rows, buffer_release);
  TRY(source_open(&source, path, error));
  saltus_status status;
  IN_C_LOCALE(status = read_rows(&source, awh_input(p)->biases[index].ndim, rows, error));
  source_close(&source);
  TRY(status);
  return fill_bias(p, index, (const DataRow *)rows->data, (int)(rows->size / sizeof(DataRow)), arena, error);
}

/* Several biases have files numbered from 0, as GROMACS has it in spite of its manual. */
saltus_status awh_read_user_data(RunInput *input, const char *name, Arena *arena, saltus_error *error) {
  const Awh *awh = awh_input(&input->parameters);
  for (int b = 0; b < awh->nbias; b++) {
    if (!awh->biases[b].user_data) continue;
    TRY(path_check(name, error));
    const Path path = path_with_suffix(name, awh->nbias > 1 ? path_format("%d", b).text : "");
    const saltus_status status = read_file(path.text, &input->parameters, b, arena, error);
    if (status != SALTUS_OK) error_prefix(error, "%s, for awh%d-user-data: ", path.text, b + 1);
    TRY(status);
    if (awh->nbias == 1) input->data_file = name;
  }
  return SALTUS_OK;
}
