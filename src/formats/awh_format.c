/* AWH's section of a .tpr. */
#include "formats/awh_input.h"
#include "formats/method_format.h"
#include "formats/tpr_parts.h"

#define FIELDS_OF Awh
static const Field awh_options[] = {
    INT(nstout, ANY),       INT64(seed, ANY),    INT(nstsample, 1, INT32_MAX), INT(nsamples_update, 1, INT32_MAX),
    CHOICE(is_umbrella, 2), BOOL(share_multisim)};
#undef FIELDS_OF

#define FIELDS_OF AwhBias
static const Field awh_bias[] = {
    CHOICE(target, AWH_TARGET_COUNT),
    DOUBLE(target_beta_scaling, ANY),
    DOUBLE(target_cutoff, ANY),
    CHOICE(grows_linearly, 2),
    DOUBLE(growth_factor, ANY, .since = TPR_AWH_GROWTH_FACTOR),
    CHOICE(user_data, 2),
    BOOL_SINCE(target_metric_scaling, TPR_AWH_METRIC_SCALING),
    DOUBLE(target_metric_scaling_limit, ANY, .since = TPR_AWH_METRIC_SCALING),
    DOUBLE(error_init, ANY),
    INT(ndim, 1, AWH_MAX_DIMENSIONS),
    INT(share_group, ANY),
    BOOL(equilibrate_histogram),
    DOUBLE(histogram_tolerance, ANY, .since = TPR_AWH_HISTOGRAM_TOLERANCE),
};
#undef FIELDS_OF

#define FIELDS_OF AwhDimension
static const Field awh_dimension[] = {
    CHOICE(is_lambda, 2),   INT(coord_index, ANY),        DOUBLE(start, ANY),
    DOUBLE(end, ANY),       DOUBLE(period, NOT_NEGATIVE), DOUBLE(force_constant, ANY),
    DOUBLE(diffusion, ANY), DOUBLE(initial, ANY),         DOUBLE(cover_diameter, ANY)};
#undef FIELDS_OF

/* Tells lambda or a collective variable that a bias acts on it. The module refuses a variable that does not exist. */
static void note_use(const Awh *awh, const AwhDimension *dimension, Parameters *p) {
  if (dimension->is_lambda) {
    p->fep.move_interval = awh->nstsample;
    p->fep.walks = true;
  } else if (dimension->coord_index >= 0 && dimension->coord_index < p->variable_count) {
    p->variables[dimension->coord_index].uses++;
  }
}

static saltus_status read_awh(const TprFile *file, int atom_count, Parameters *p) {
  (void)atom_count;
  Reader *reader = file->reader;
  if (file->version < TPR_AWH || !read_bool(reader)) return reader->status;
  NEW(reader->arena, Awh, awh, 1, reader->error);
  p->method_inputs[AWH_INPUT] = awh;
  awh->nbias = read_count(reader, 40, "AWH biases");
  READ_FIELDS(file, awh_options, awh);
  ALLOCATE(reader->arena, awh->biases, awh->nbias, reader->error);
  for (AwhBias *bias = awh->biases; bias < awh->biases + awh->nbias; bias++) {
    *bias = (AwhBias){.growth_factor = 3, .target_metric_scaling_limit = 10, .histogram_tolerance = 0.2};
    READ_FIELDS(file, awh_bias, bias);
    for (int d = 0; d < bias->ndim; d++) {
      READ_FIELDS(file, awh_dimension, &bias->dims[d]);
      note_use(awh, &bias->dims[d], p);
    }
  }
  return reader->status;
}

const MethodFormat awh_format = {.name = "awh", .read = read_awh};
