/* An AWH bias in device memory. Free energies and the bias are in kT, and angles in radians. */
#pragma once

#include "model/options.h"
#include "system/sums.h"

/* A point has weight within this many spacings of the coordinate. Beyond the second from the grid, a run stops. */
enum { AWH_REACH = 5, AWH_MARGIN = 10 };

typedef struct Axis {
  double origin, spacing, period; /* a period of 0 is none */
  double stiffness;               /* the force constant over kT; 0 for lambda */
  int count, period_count;        /* of its points, and of those that a period would hold */
  int span;                       /* of a neighbourhood */
  int coordinate;                 /* a collective variable; -1 for lambda */
  int first_slice;                /* a slice is all points with one index along one axis */
  int cover_radius;               /* in points */
} Axis;

/* Points are numbered with the last axis running fastest. */
typedef struct Bias {
  Axis axes[AWH_MAX_DIMENSIONS];
  double kt, sample_time;
  double cutoff, beta_scaling, metric_limit; /* of the target; a limit of 0 for no scaling by the metric */
  double growth_factor, tolerance, first_size;
  double visit_weight;             /* what a point must collect to count as visited */
  int64_t seed, covering_interval; /* the steps between checks for a covering */
  int dimensions, point_count, neighbour_count, slice_count;
  int target, lambda_axis; /* -1 if none is */
  int is_pooled;           /* with those of other walkers, before each update */
  int index, first_state, fault;
} Bias;

enum { STAGE_EQUILIBRATING, STAGE_INITIAL, STAGE_FINAL };
enum { KEPT_COVERINGS = 64 };

/* A bias's state starts with this. Then come its fields, each with a number for each point, and its marks, each with a
 * number for each slice. */
typedef struct BiasHead {
  double next_step;     /* the one after the last that it has sampled */
  double umbrella;      /* its point */
  double energy_offset; /* in kJ/mol; cancels the jumps of the potential at updates and at the umbrella's moves */
  double region_count;  /* of the points whose target is not zero */
  double size;          /* N, of the reference histogram */
  double samples, updates, block_end;
  double stage;
  double log_weight, log_weight_at_covering; /* of a new sample */
  double equilibration_step, exit_step, coverings, covering_steps[KEPT_COVERINGS];
} BiasHead;

/* With samples of weight w and force f in blocks, W is a block's sum of w, and X that of w f. */
typedef enum Field {
  FIELD_BIAS,
  FIELD_FREE_ENERGY,
  FIELD_TARGET,
  FIELD_USER_WEIGHT,
  FIELD_REFERENCE,
  FIELD_LOG_DENSITY, /* minus the PMF */
  FIELD_WEIGHT,
  FIELD_VISITS,
  FIELD_COVERING, /* this walker's weight since the last covering */
  FIELD_SQUARES,  /* the sum of w w */
  FIELD_OPEN_W,   /* of the block under way */
  FIELD_WW,       /* summed over the closed blocks */
  FIELD_OPEN_X    /* one for each axis. The fields after it depend on their number. */
} Field;

/* What the samples since the last update add up to. These are the last fields. */
enum { NEW_WEIGHT, NEW_VISITS, NEW_SQUARES, NEW_DENSITY /* over exp(-bias) */, NEW_X };

/* Walkers add up all from the first new field to the end of MARK_COVERED, and the count of samples between them. */
typedef enum Mark {
  MARK_COVERED,
  MARK_VISITED,
  MARK_NEEDED, /* above the number of updates, if a covering must include the slice */
  MARK_COUNT
} Mark;

FUNCTION int tensor_size(int dimensions) {
  return dimensions * (dimensions + 1) / 2;
}

FUNCTION int field_wx(GLOBAL const Bias *bias) {
  return FIELD_OPEN_X + bias->dimensions;
}

/* The lower triangle, by rows. */
FUNCTION int field_xx(GLOBAL const Bias *bias) {
  return field_wx(bias) + bias->dimensions;
}

FUNCTION int field_new(GLOBAL const Bias *bias) {
  return field_xx(bias) + tensor_size(bias->dimensions);
}

/* These give places in the bias's state. */
FUNCTION int field_place(GLOBAL const Bias *bias, int field) {
  return (int)(sizeof(BiasHead) / sizeof(double)) + field * bias->point_count;
}

FUNCTION int new_samples_place(GLOBAL const Bias *bias) {
  return field_place(bias, field_new(bias) + NEW_X + bias->dimensions);
}

FUNCTION int mark_place(GLOBAL const Bias *bias, int mark) {
  return new_samples_place(bias) + 1 + mark * bias->slice_count;
}

/* Where `bias` and its `state` are in scope. */
#define AT(field, point) state[field_place(bias, field) + (point)]
#define NEW_AT(field, point) AT(field_new(bias) + (field), point)
#define MARK_AT(mark, slice) state[mark_place(bias, mark) + (slice)]

/* What one kernel of a step leaves for the next. It is followed by a double for each neighbour. */
typedef struct BiasWork {
  double log_sum; /* of the neighbours' weights */
  double reference_scale, log_density_scale;
  Sum metric, metric_points, judged_target, matched_target, target; /* times WORK_SUM_SCALE */
  int64_t depth;                                                    /* see least_free_energy */
  int is_repeat;                                                    /* a run has started from a state after this step */
  int was_covered;
} BiasWork;

#define WORK_SUM_SCALE 0x1p20
