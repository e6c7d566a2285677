/* The AWH options of a run input. */
#pragma once

#include "model/method_table.h"
#include "model/parameters.h"

/* Angles are in degrees, but for the force constant and the diffusion. */
typedef struct AwhDimension {
  int is_lambda;   /* coord-provider */
  int coord_index; /* from 0 */
  double start, end, period, force_constant, diffusion, cover_diameter;
  double initial; /* the coordinate's value at grompp */
} AwhDimension;

typedef struct AwhBias {
  AwhTarget target;
  double target_beta_scaling, target_cutoff, target_metric_scaling_limit;
  bool target_metric_scaling, equilibrate_histogram;
  int grows_linearly; /* growth */
  double growth_factor, histogram_tolerance, error_init;
  int user_data, share_group, ndim;
  AwhDimension dims[AWH_MAX_DIMENSIONS];
  double *user_pmf, *user_weight; /* not in a .tpr: those of -awh, for each point of the grid */
} AwhBias;

typedef struct Awh {
  int nbias, nstout, nstsample, nsamples_update;
  int64_t seed;
  int is_umbrella; /* awh-potential */
  bool share_multisim;
  AwhBias *biases;
} Awh;

/* Zeros if it is off. */
static inline const Awh *awh_input(const Parameters *p) {
  static const Awh off;
  return p->method_inputs[AWH_INPUT] ? p->method_inputs[AWH_INPUT] : &off;
}
