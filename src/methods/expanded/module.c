/* Expanded ensembles: Lyubartsev, Martsinovski, Shevkunov and Vorontsov-Velyaminov, J. Chem. Phys. 96, 1776 (1992); and
 * simulated tempering: Marinari and Parisi, Europhys. Lett. 19, 451 (1992). Monte Carlo moves among the lambda states
 * give each a share of exp(weight - F / kT). */

#include "methods/expanded/layout.h"
#include "methods/expanded/log.h"
#include "model/method_table.h"

#define HISTORY_NAME "expanded ensemble's history"

enum { THREADS = 64, MOST_STATES = 1000, MOST_C_RANGE = 1000 };

typedef struct Ensemble {
  const RunInput *input;
  const Decomposition *decomposition;
  ExpandedSettings settings;
  double *first_history;
  saltus_buffer *module_state, *temperatures, *room;
  saltus_kernel *move;
} Ensemble;

static bool is_on(const RunInput *input) {
  return input->parameters.expanded_ensemble;
}

static int state_count(const RunInput *input) {
  return history_size(input->parameters.fep.state_count, input->parameters.expanded.weight_c_range);
}

static int reading_count(const RunInput *input) {
  return 1 + input->parameters.fep.state_count;
}

static saltus_status move_lambda(void *data, const StepContext *context, saltus_error *error) {
  const Ensemble *self = data;
  saltus_buffer *readings = decomposition_leads(self->decomposition) ? context->readings : NULL;
  ENQUEUE(context->queue, "Expanded ensemble", self->move, saltus_config_blocks(self->move, 1, THREADS, 0), error,
          SALTUS_STRUCT(self->settings), SALTUS_STRUCT(context->step), self->temperatures, context->cell,
          context->status, self->room, context->lambdas, self->module_state, readings);
  return SALTUS_OK;
}

static saltus_status load(void *data, const StepContext *context, const State *state, saltus_error *error) {
  const Ensemble *self = data;
  if (state_find_module(state, HISTORY_NAME) >= 0) return SALTUS_OK;
  return saltus_upload(context->queue.stream, self->module_state, self->settings.first_state * sizeof(double),
                       self->first_history, state_count(self->input) * sizeof(double), error);
}

static void begin_history(const Parameters *p, History history) {
  const Expanded *options = &p->expanded;
  *history.head = (HistoryHead){.state = p->fep.init_lambda_state, .increment = options->init_wl_delta};
  for (int s = 0; s < p->fep.state_count; s++) {
    history.weights[s] = options->init_lambda_weights[s];
    history.visits[s] = options->init_lambda_counts[s];
    history.histogram[s] = options->init_wl_histogram_counts[s];
    if (s > 0) history.rises[s - 1] = history.weights[s] - history.weights[s - 1];
  }
}

static ExpandedSettings settings_of(const Parameters *p, ModuleSlots slots) {
  const Expanded *options = &p->expanded;
  const int count = p->fep.state_count;
  const int gibbs_reach = options->lmc_gibbsdelta < 0 ? count : min_int(options->lmc_gibbsdelta, count);
  const double thresholds[LMC_EQUIL_COUNT] = {[LMC_EQUIL_WL_DELTA] = options->weight_equil_wl_delta,
                                              [LMC_EQUIL_NUMBER_ALL_LAMBDA] = options->weight_equil_number_all_lambda,
                                              [LMC_EQUIL_NUMBER_STEPS] = options->weight_equil_number_steps,
                                              [LMC_EQUIL_NUMBER_SAMPLES] = options->weight_equil_number_samples,
                                              [LMC_EQUIL_COUNT_RATIO] = options->weight_equil_count_ratio};
  return (ExpandedSettings){
      .state_count = count,
      .move = (int)options->lmc_move,
      .repeats = options->lmc_repeats,
      .reach = options->lmc_move == LMC_MOVE_METROPOLIS || options->lmc_move == LMC_MOVE_BARKER ? 1 : gibbs_reach,
      .forced_samples = options->lmc_forced_nstart,
      .seed = options->lmc_seed,
      .stats = (int)options->lmc_stats,
      .one_over_t = options->wl_oneovert,
      .minvar_samples = options->mininum_var_min,
      .c_range = options->weight_c_range,
      .criterion = (int)options->lmc_weights_equil,
      .first_state = slots.first_state,
      .first_reading = slots.first_reading,
      .temperature = options->mc_temperature,
      .pressure = p->pcoupl == PCOUPL_NO ? 0 : p->ref_p[0][0],
      .threshold = thresholds[options->lmc_weights_equil],
      .first_increment = options->init_wl_delta,
      .wl_scale = options->wl_scale,
      .wl_ratio = options->wl_ratio};
}

static saltus_status create(const TermSetup *setup, ForceTerm *term, saltus_error *error) {
  const RunInput *input = setup->system->input;
  const Parameters *p = &input->parameters;
  const int count = p->fep.state_count;
  NEW(&setup->device->arena, Ensemble, self, 1, error);
  *self = (Ensemble){input, setup->decomposition, settings_of(p, setup->slots), .module_state = setup->module_state};
  ALLOCATE(&setup->device->arena, self->first_history, state_count(input), error);
  begin_history(p, history_at(self->first_history, count));
  TRY(device_store(setup->device, NULL, 3 * sizeof(double) * count, &self->room, error));
  if (p->fep.temperatures)
    TRY(device_store(setup->device, p->fep.temperatures, count * sizeof(double), &self->temperatures, error));
  *term = (ForceTerm){.self = self, .load = load, .move_lambda = move_lambda};
  (void)snprintf(term->description, sizeof term->description, "%s: lmc-move = %s, lmc-stats = %s",
                 p->fep.temperatures ? "Simulated tempering" : "Expanded ensemble",
                 lmc_move_names[p->expanded.lmc_move], lmc_stats_names[p->expanded.lmc_stats]);
  return BUILD_KERNELS(setup->device, expanded, error, {"expanded_move", &self->move});
}

static bool all_follow_thermostat(const Parameters *p) {
  bool follow = p->tcoupl != TCOUPL_NO && p->ensemble_temperature_setting != ENSEMBLE_TEMPERATURE_CONSTANT;
  for (const TemperatureGroup *group = p->temperature_groups;
       group < p->temperature_groups + p->temperature_group_count; group++) {
    const bool is_coupled =
        group->ref_t > 0 && (group->tau_t > 0 || (group->tau_t == 0 && p->tcoupl == TCOUPL_V_RESCALE));
    follow &= group->annealing == ANNEALING_NO && (is_coupled || !(group->degrees_of_freedom > 0));
  }
  return follow;
}

static bool has_one_pressure(const Parameters *p) {
  bool equal = p->pcoupltype != PCOUPLTYPE_SURFACE_TENSION;
  for (int i = 0; i < 9; i++) equal &= p->ref_p[i / 3][i % 3] == (i % 4 == 0 ? p->ref_p[0][0] : 0);
  return p->pcoupl == PCOUPL_NO || equal;
}

/* Their work is not in the potential energy. */
static bool has_outside_forces(const Parameters *p) {
  return p->cos_acceleration != 0 || parameters_have_field(p) || parameters_accelerate(p);
}

static void visit_rules(const RunInput *input, bool evaluate_only, const RuleVisitor *visitor) {
  (void)evaluate_only;
  const Parameters *p = &input->parameters;
  const Expanded *options = &p->expanded;
  const bool tempers = p->simulated_tempering;
  const Limit limits[] = {
      {"an expanded ensemble, except with integrator = md-vv", p->integrator != INTEGRATOR_MD_VV},
      {"an expanded ensemble with nstexpanded below 1", !is_on(input) || options->nstexpanded < 1},
      {"an expanded ensemble with no lambda states, or over 1000",
       p->fep.state_count < 1 || p->fep.state_count > MOST_STATES},
      {"an expanded ensemble without a positive mc-temperature", !tempers && !(options->mc_temperature > 0)},
      {"an expanded ensemble with AWH", p->method_inputs[AWH_INPUT]},
      {"an expanded ensemble with shells or pcoupl = MTTK", input->topology.has_shells || p->pcoupl == PCOUPL_MTTK},
      {"weight-c-range above 1000", options->weight_c_range > MOST_C_RANGE},
      {"simulated-tempering with annealing, a constant ensemble-temperature, or atoms that no thermostat acts on",
       tempers && !all_follow_thermostat(p)},
      {"simulated-tempering with Berendsen's thermostat or barostat",
       tempers && (p->tcoupl == TCOUPL_BERENDSEN || p->pcoupl == PCOUPL_BERENDSEN)},
      {"simulated-tempering with a surface tension, or a ref-p that differs between axes",
       tempers && !has_one_pressure(p)},
      {"simulated-tempering with an electric field, accelerated atoms or -plumed",
       tempers && (has_outside_forces(p) || input->plumed_file)}};
  VISIT_LIMITS(visitor, "Expanded ensembles", limits,
               is_on(input) || tempers || p->free_energy == FREE_ENERGY_EXPANDED);
}

const Module expanded_module = {
    .name = "an expanded ensemble",
    .is_on = is_on,
    .spans_ranks = true,
    .terms = {{.create = create}},
    .state = {.name = HISTORY_NAME, .version = 1, .count = state_count},
    .reading_count = reading_count,
    .history = {expanded_tables_are_due, expanded_write_tables},
    .write_news = expanded_write_news,
    .visit_rules = visit_rules,
    .options =
        "nstexpanded, lmc-stats, lmc-move, lmc-seed, mc-temperature, lmc-repeats, lmc-gibbsdelta, lmc-forced-nstart, "
        "wl-ratio, wl-scale, init-wl-delta, wl-oneovert, mininum-var-min, weight-c-range, lmc-weights-equil, "
        "weight-equil-number-all-lambda, weight-equil-number-samples, weight-equil-number-steps, "
        "weight-equil-wl-delta, "
        "weight-equil-count-ratio, init-lambda-weights, init-lambda-counts, init-wl-histogram-counts, "
        "nst-transition-matrix, symmetrized-transition-matrix, simulated-tempering, simulated-tempering-scaling, "
        "sim-temp-low, sim-temp-high, temperature-lambdas",
    .disturbance = "an expanded ensemble"};
