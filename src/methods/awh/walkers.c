/* What walkers that share a bias add up before each update: their new samples, and the slices they have covered. */
#include "methods/awh/awh.h"

int64_t awh_walkers_interval(const Parameters *p) {
  return awh_input(p)->share_multisim ? awh_update_interval(p) : 0;
}

int awh_walkers_part_count(const Parameters *p) {
  return awh_input(p)->nbias;
}

/* A walker covers a slice when it has visited all within the cover radius. */
static void mark_covered(const Bias *bias, double *state) {
  for (const Axis *axis = bias->axes; axis < bias->axes + bias->dimensions; axis++) {
    for (int index = 0; index < axis->count; index++) {
      bool is_covered = true;
      for (int near = index - axis->cover_radius; near <= index + axis->cover_radius && is_covered; near++) {
        const int wrapped = axis_wrap(axis, near);
        is_covered = wrapped < 0 || wrapped >= axis->count || !is_awaited(bias, state, axis->first_slice + wrapped);
      }
      MARK_AT(MARK_COVERED, axis->first_slice + index) = is_covered;
    }
  }
}

/* All that an update depends on. A period may follow from each walker's own box. */
static Hash add_options(Hash hash, const Bias *bias, const AwhBias *given) {
  const double numbers[] = {bias->kt,
                            bias->sample_time,
                            bias->cutoff,
                            bias->beta_scaling,
                            bias->metric_limit,
                            bias->growth_factor,
                            bias->tolerance,
                            bias->first_size,
                            bias->target,
                            given->grows_linearly,
                            given->equilibrate_histogram};
  hash = HASH_ADD(hash, numbers);
  for (const Axis *axis = bias->axes; axis < bias->axes + bias->dimensions; axis++)
    hash = HASH_ADD(HASH_ADD(HASH_ADD(hash, axis->origin), axis->stiffness), axis->count);
  if (!given->user_pmf) return hash;
  return hash_add(hash_add(hash, given->user_pmf, bias->point_count * sizeof(double)), given->user_weight,
                  bias->point_count * sizeof(double));
}

/* Walkers with a common history have the same bits in their weights, on any device. */
WalkersPart awh_walkers_part(const RunInput *input, int index, double *states) {
  const AwhBias *given = &awh_input(&input->parameters)->biases[index];
  const Bias bias = awh_plan(&input->parameters, index);
  const int first = field_place(&bias, field_new(&bias));
  WalkersPart part = {.group = given->share_group,
                      .first = bias.first_state + first,
                      .count = mark_place(&bias, MARK_COVERED + 1) - first};
  part.digest = states ? hash_add(hash_start(), states + bias.first_state + field_place(&bias, FIELD_WEIGHT),
                                  bias.point_count * sizeof *states)
                       : add_options(hash_start(), &bias, given);
  if (states) mark_covered(&bias, states + bias.first_state);
  return part;
}
