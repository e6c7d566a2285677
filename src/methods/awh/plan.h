/* From an input's options to its biases' grids and first states. */
#pragma once

#include "formats/awh_input.h"
#include "methods/awh/estimates.h"

enum { AWH_MOST_POINTS = 4000000 }; /* of all biases together */

/* From the units of the input and the output to those of the grid. */
double awh_unit(const Parameters *p, const AwhDimension *dimension);

/* In steps. */
int64_t awh_update_interval(const Parameters *p);

/* `first_state` counts from the module's own. With too many points, only `point_count` holds, and is above the most. */
Bias awh_plan(const Parameters *p, int index);

int awh_state_size(const Bias *bias);

/* The logarithm of the sum of exp(value - umbrella) over a point's neighbours in its lambda state. With `weights`, only
 * over those whose weight is not zero. */
double awh_convolve(const Bias *bias, const double *values, const double *weights, int point);

/* `state` starts as zeros. */
void awh_begin_state(const Parameters *p, const Bias *bias, double *state);
