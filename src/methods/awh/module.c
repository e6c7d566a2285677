/* What AWH declares. */
#include <strings.h>

#include "methods/awh/awh.h"

/* The first version of a .tpr file in which an angle's cover-diameter is in degrees. */
enum { TPR_COVER_IN_DEGREES = 127 };

static bool is_on(const RunInput *input) {
  return input->parameters.method_inputs[AWH_INPUT];
}

static saltus_status complete_input(RunInput *input, const MethodFiles *names, bool in_ensemble, Arena *arena,
                                    saltus_error *error) {
  Awh *awh = input->parameters.method_inputs[AWH_INPUT];
  awh->share_multisim &= in_ensemble;
  return awh_read_user_data(input, names->awh, arena, error);
}

static bool is_whole_below(double value, double end) {
  return value >= 0 && value < end && value == floor(value);
}

static saltus_status restore(const RunInput *input, ModuleState *state, saltus_error *error) {
  const Parameters *p = &input->parameters;
  for (int b = 0; b < awh_input(p)->nbias && state->count == awh_state_count(input); b++) {
    const Bias bias = awh_plan(p, b);
    const BiasHead *head = (const BiasHead *)(state->values + bias.first_state);
    if (!is_whole_below(head->umbrella, bias.point_count) || !is_whole_below(head->coverings, INT32_MAX) ||
        !(head->size > 0))
      return FAIL(error, SALTUS_ERROR_ARGUMENT, "The checkpoint's history of AWH bias %d does not fit this input.",
                  b + 1);
  }
  return SALTUS_OK;
}

static bool is_for_awh(const Parameters *p, int c) {
  const char *bias = parameters_variable(p, c).bias;
  return bias && strcasecmp(bias, "awh") == 0;
}

static bool has_sound_numbers(const AwhBias *bias) {
  const bool is_boltzmann = bias->target == AWH_TARGET_BOLTZMANN || bias->target == AWH_TARGET_LOCAL_BOLTZMANN;
  bool sound = bias->error_init > 0 && (bias->grows_linearly || bias->growth_factor > 1) &&
               (!is_boltzmann || (bias->target_beta_scaling >= 0 && bias->target_beta_scaling <= 1)) &&
               (bias->target != AWH_TARGET_CUTOFF || bias->target_cutoff > 0) &&
               (!bias->target_metric_scaling || bias->target_metric_scaling_limit >= 1);
  bool has_length = false;
  for (const AwhDimension *d = bias->dims; d < bias->dims + bias->ndim; d++) {
    sound &= d->diffusion > 0 && (d->is_lambda || (d->force_constant > 0 && d->end + d->period >= d->start));
    has_length |= d->is_lambda || (d->end != d->start && d->end + d->period != d->start);
  }
  return sound && has_length;
}

static void visit_rules(const RunInput *input, bool evaluate_only, const RuleVisitor *visitor) {
  const Parameters *p = &input->parameters;
  const Awh *awh = awh_input(p);
  bool sound = awh->nbias > 0;
  bool stray = false;
  int lambda_axes = 0;
  bool partial = false;
  bool stages_locally = false;
  bool shares_within = false;
  bool covers_angle = false;
  for (const AwhBias *bias = awh->biases; bias < awh->biases + awh->nbias; bias++) {
    sound &= has_sound_numbers(bias);
    stages_locally |= bias->target == AWH_TARGET_LOCAL_BOLTZMANN && !bias->grows_linearly;
    for (const AwhBias *other = awh->biases; other < bias; other++)
      shares_within |= bias->share_group > 0 && other->share_group == bias->share_group;
    for (const AwhDimension *d = bias->dims; d < bias->dims + bias->ndim; d++) {
      covers_angle |= d->cover_diameter != 0 && awh_unit(p, d) != 1;
      stray |= !d->is_lambda && !is_for_awh(p, d->coord_index);
      lambda_axes += d->is_lambda;
      partial |= d->is_lambda && (d->start != 0 || d->end != p->fep.state_count - 1);
    }
  }
  const bool is_warm = p->ensemble_temperature_setting == ENSEMBLE_TEMPERATURE_CONSTANT && p->ensemble_temperature > 0;
  double points = 0;
  for (int b = 0; b < awh->nbias && sound && !stray && is_warm && points <= AWH_MOST_POINTS; b++)
    points += awh_plan(p, b).point_count;
  const Limit limits[] = {
      {"awh = yes in a minimisation or with -rerun", evaluate_only || !parameters_are_dynamical(p)},
      {"awh = yes without a constant ensemble-temperature", !is_warm},
      {"AWH options outside the ranges that grompp allows, or a bias whose intervals are all empty", !sound},
      {"an AWH dimension whose coord-index names a coordinate that is not an external-potential of awh", stray},
      {"awh-target = local-boltzmann with awh-growth = exp-linear", stages_locally},
      {"two AWH biases of one input with the same share-group", shares_within},
      {"the cover-diameter of an angle in a .tpr from before GROMACS 2022, which has it in radians",
       covers_angle && input->file_version < TPR_COVER_IN_DEGREES},
      {"AWH grids with over 4,000,000 points in all", points > AWH_MOST_POINTS},
      {"AWH along lambda with awh-potential = convolved, in several dimensions, or without lambda states",
       lambda_axes > 1 ||
           (lambda_axes > 0 && (!awh->is_umbrella || p->free_energy == FREE_ENERGY_NO || p->fep.state_count < 1))},
      {"AWH along lambda whose start and end are not the first and last state", partial},
  };
  VISIT_LIMITS(visitor, "AWH", limits, p->method_inputs[AWH_INPUT]);
}

const Module awh_module = {
    .name = "AWH",
    .is_on = is_on,
    .terms = {{awh_create, .own_stream = true}},
    .spans_ranks = true,
    .is_bias = true,
    .step_flags = awh_step_flags,
    .complete_input = complete_input,
    .state = {.name = AWH_STATE_NAME, .version = 1, .count = awh_state_count, .restore = restore},
    .history = {awh_history_is_due, awh_write_history},
    .visit_rules = visit_rules,
    .options =
        "awh, awh-potential, awh-seed, awh-nstout, awh-nstsample, awh-nsamples-update, awh-nbias, "
        "awh-share-multisim, and all options of each bias and dimension",
    .fault = {"an AWH coordinate left its grid",
              "It must stay within ten points of its interval, and within five of a point whose target is not zero. "
              "Start inside the interval, and raise the force constant or lower the diffusion constant."},
    .walkers = {awh_walkers_interval, awh_walkers_part_count, awh_walkers_part, "AWH bias",
                "If any simulation has awh-share-multisim = yes, all need it, and the same awh-nbias and steps between "
                "updates."},
    .disturbance = "awh"};
