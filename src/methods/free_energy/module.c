/* What free energy declares. The legends of dhdl.xvg are GROMACS's, from which gmx bar and alchemlyb read the columns'
 * meaning. */

#include "base/paths.h"
#include "methods/free_energy/perturbed.h"
#include "methods/free_energy/samples.h"
#include "model/perturbation.h"

#define LAMBDA "\\xl\\f{}"
#define DELTA_H "\\xD\\f{}H"

static bool is_on(const RunInput *input) {
  return input->parameters.free_energy != FREE_ENERGY_NO || input->parameters.fep.move_interval > 0;
}

static int step_flags(const Parameters *p, int64_t step, int own) {
  (void)own;
  const bool moves = p->fep.move_interval > 0 && step % p->fep.move_interval == 0 && step != p->init_step;
  return moves ? STEP_MOVE_LAMBDA | STEP_ENERGY | STEP_VIRIAL | STEP_TRUE_FORCES : 0;
}

static int state_count(const RunInput *input) {
  return input->parameters.fep.move_interval > 0;
}

static saltus_status restore(const RunInput *input, ModuleState *state, saltus_error *error) {
  const int count = input->parameters.fep.state_count;
  if (state->count != 1 || (*state->values >= 0 && *state->values < count)) return SALTUS_OK;
  return FAIL(error, SALTUS_ERROR_ARGUMENT, "The checkpoint is in lambda state %g of %d.", *state->values, count);
}

static bool has_energy(const Parameters *p, InteractionType type) {
  return p->free_energy != FREE_ENERGY_NO && type >= INTERACTION_DVDL_REMAINING &&
         type < INTERACTION_DVDL_TEMPERATURE && p->fep.separate_dvdl[type - INTERACTION_DVDL_REMAINING];
}

static int reading_count(const RunInput *input) {
  const Parameters *p = &input->parameters;
  return state_reading(p) + (p->fep.move_interval > 0);
}

/* A component without a dH/dlambda of its own counts towards that of fep-lambdas. */
static void finish(const Parameters *p, int64_t step, double *terms, double *readings) {
  double *slopes = terms + INTERACTION_DVDL_REMAINING;
  for (int c = 0; c < LAMBDA_COUNT && p->free_energy != FREE_ENERGY_NO; c++) {
    const float lambda =
        (float)(p->fep.walks ? p->fep.lambdas[c][(int)readings[state_reading(p)]] : lambda_at(p, c, step));
    for (int f = 0; f < foreign_state_count(p); f++)
      readings[FOREIGN_READINGS + f] += slopes[c] * ((float)p->fep.lambdas[c][p->fep.first_foreign_state + f] - lambda);
    slopes[c] += readings[c];
    if (c == LAMBDA_FEP || p->fep.separate_dvdl[c]) continue;
    slopes[LAMBDA_FEP] += slopes[c];
    slopes[c] = 0;
  }
}

static double foreign_energy(const Parameters *p, const double *readings, int state) {
  const int foreign = state - p->fep.first_foreign_state;
  return foreign >= 0 && foreign < foreign_state_count(p) ? readings[FOREIGN_READINGS + foreign] : NAN;
}

static bool has_one_lambda(const FreeEnergy *fep) {
  return fep->init_lambda >= 0 && separate_count(fep) == 1;
}

enum { STATE_NAMES = -2, STATE_OWN = -1 };

static Path component_text(const FreeEnergy *fep, int component, int state) {
  const char *name = lambda_names[component];
  if (state == STATE_NAMES) return path_format("%.*s", (int)strlen(name) - 1, name);
  if (state == STATE_OWN && (fep->init_lambda >= 0 || fep->init_lambda_state < 0))
    return path_format("%.4f", fep->init_lambda);
  return path_format("%.4f", fep->lambdas[component][state == STATE_OWN ? fep->init_lambda_state : state]);
}

/* The components that have a dH/dlambda of their own, in brackets if there are several. */
static Path state_text(const FreeEnergy *fep, int state) {
  Path list = {""};
  for (int c = 0; c < LAMBDA_COUNT; c++) {
    if (!fep->separate_dvdl[c]) continue;
    list = path_format("%s%s%s", list.text, *list.text ? ", " : "", component_text(fep, c, state).text);
  }
  return separate_count(fep) > 1 ? path_format("(%s)", list.text) : list;
}

static void list_slopes(Columns *columns) {
  const FreeEnergy *fep = &columns->input->parameters.fep;
  for (int c = 0; fep->dhdl_derivatives && c < LAMBDA_COUNT; c++) {
    if (!fep->separate_dvdl[c]) continue;
    COLUMN(columns, columns->terms[INTERACTION_DVDL_REMAINING + c], "dH/d" LAMBDA " %s%s %s",
           has_one_lambda(fep) ? LAMBDA : component_text(fep, c, STATE_NAMES).text, has_one_lambda(fep) ? "" : " =",
           component_text(fep, c, STATE_OWN).text);
  }
}

static void list_free_energy(Columns *columns) {
  const Parameters *p = &columns->input->parameters;
  const FreeEnergy *fep = &p->fep;
  const bool potential = fep->dhdl_print_energy == DHDL_PRINT_ENERGY_POTENTIAL;
  if (fep->walks) {
    const char *format = columns->format;
    if (format) columns->format = " %4.0f";
    COLUMN(columns, columns->readings[state_reading(p)], "Thermodynamic state");
    columns->format = format;
  }
  if (fep->dhdl_print_energy != DHDL_PRINT_ENERGY_NO) {
    COLUMN(columns, printed_energy(columns), "%s Energy (kJ/mol)", potential ? "Potential" : "Total");
  }
  list_slopes(columns);
  for (int state = fep->first_foreign_state; state < fep->end_foreign_state; state++) {
    COLUMN(columns, energy_difference(columns, state), DELTA_H " " LAMBDA " %s%s%s", has_one_lambda(fep) ? "" : "to ",
           state_text(fep, state).text,
           fep->temperatures ? path_format("T = %g (K)", fep->temperatures[state]).text : "");
  }
  if (!has_pv(p) || fep->state_count == 0 || fep->init_lambda >= 0) return;
  COLUMN(columns, pv_of(columns), "pV (kJ/mol)");
}

static void write_subtitle(const Parameters *p, Buffer *out) {
  const FreeEnergy *fep = &p->fep;
  buffer_printf(out, "@ subtitle \"");
  if (p->ensemble_temperature_setting == ENSEMBLE_TEMPERATURE_CONSTANT) {
    buffer_printf(out, "T = %g (K) ", p->ensemble_temperature);
  }
  const bool stays = p->free_energy != FREE_ENERGY_SLOW_GROWTH && !fep->walks;
  if (stays && has_one_lambda(fep)) {
    buffer_printf(out, LAMBDA " = %.4f", fep->init_lambda);
  } else if (stays) {
    buffer_printf(out, LAMBDA " state %d: %s = %s", fep->init_lambda_state, state_text(fep, STATE_NAMES).text,
                  state_text(fep, STATE_OWN).text);
  }
  buffer_printf(out, "\"\n");
}

static int dhdl_interval(const Parameters *p, bool rerun) {
  return rerun ? p->fep.nstdhdl > 0 : p->fep.nstdhdl;
}

static bool perturbs_water_masses(const Topology *topology) {
  bool found = false;
  for (const MoleculeBlock *block = topology->blocks; block < topology->blocks + topology->block_count; block++) {
    const MoleculeType *molecule = &topology->molecule_types[block->type];
    const TermList *waters = &molecule->terms[INTERACTION_SETTLE];
    for (int i = 0; block->molecule_count > 0 && i < 3 * waters->count; i++)
      found |= molecule->atoms[waters->atoms[i]].mass != molecule->atoms[waters->atoms[i]].mass_b;
  }
  return found;
}

static void visit_rules(const RunInput *input, bool evaluate_only, const RuleVisitor *visitor) {
  const Parameters *p = &input->parameters;
  const Topology *topology = &input->topology;
  const bool moving = !evaluate_only && parameters_are_dynamical(p);
  const bool perturbs = moving && p->free_energy != FREE_ENERGY_NO;
  const bool masses = perturbs && topology_perturbs_atoms(topology, LAMBDA_MASS);
  const bool lengths = perturbs && topology_perturbs_lengths(topology);
  const bool masses_move = masses && lambda_moves(p, LAMBDA_MASS);
  const bool lengths_move = lengths && lambda_moves(p, LAMBDA_BONDED);
  const bool has_walk = p->fep.move_interval > 0;
  const bool grows = (masses_move || lengths_move) && p->fep.delta_lambda != 0;
  const Limit limits[] = {
      {"sc-r-power other than 6", p->fep.sc_r_power != 6},
      {"delta-lambda, with -rerun", p->fep.delta_lambda != 0 && evaluate_only},
      {"delta-lambda that changes masses or constraints, with freezegrps", grows && parameters_freeze(p)},
      {"moves among lambda states that differ in masses or constraints", has_walk && (masses_move || lengths_move)},
      {"moves among lambda states, with delta-lambda or init-lambda",
       has_walk && (p->fep.delta_lambda != 0 || p->fep.init_lambda >= 0)},
      {"moves among lambda states, without calc-lambda-neighbors = -1",
       has_walk && foreign_state_count(p) != p->fep.state_count},
      {"moves among lambda states, in a minimisation or with -rerun", has_walk && !moving},
      {"delta-lambda that changes masses in [ settles ]", masses_move && perturbs_water_masses(topology)},
      {"perturbed masses or constraints with integrator = bd", (masses || lengths) && p->integrator == INTEGRATOR_BD},
      {"delta-lambda that changes masses or constraints, with integrator = md-vv",
       grows && p->integrator == INTEGRATOR_MD_VV},
  };
  VISIT_LIMITS(visitor, "Free energy", limits, is_on(input));
  VISIT(visitor, choice, (Choice)CHOICE("free-energy", free_energy_names, ~0U, ONE(p->free_energy)));
  for (InteractionType type = 0; type < INTERACTION_COUNT; type++) {
    const bool is_length = interaction_info[type].flags & INTERACTION_IS_CONSTRAINT && type != INTERACTION_SETTLE;
    if (interaction_info[type].atom_count > 0)
      VISIT(visitor, perturbation, type, is_length || perturbed_supports(type));
  }
}

static bool lambda_changes(const Parameters *p) {
  return p->fep.delta_lambda != 0;
}

static Hash add_lambdas(Hash hash, const RunInput *input) {
  const FreeEnergy *fep = &input->parameters.fep;
  for (int c = 0; fep->state_count > 0 && c < LAMBDA_COUNT; c++)
    hash = hash_add(hash, fep->lambdas[c], fep->state_count * sizeof(double));
  return hash;
}

static const SharedSetting SHARED_SETTINGS[] = {
    SHARED_DIGEST("the lists of lambdas", add_lambdas),
    SHARED_FIELD("free-energy", free_energy),
    SHARED_FIELD("init-lambda (give each an init-lambda-state instead)", fep.init_lambda),
    SHARED_FIELD("sc-function", fep.sc_function),
    SHARED_FIELD("sc-alpha", fep.sc_alpha),
    SHARED_FIELD("sc-sigma", fep.sc_sigma),
    SHARED_FIELD("sc-power", fep.sc_power),
    SHARED_FIELD("sc-coul", fep.sc_coul),
    SHARED_FIELD("sc-gapsys-scale-linpoint-lj", fep.sc_gapsys_scale_linpoint_lj),
    SHARED_FIELD("sc-gapsys-scale-linpoint-q", fep.sc_gapsys_scale_linpoint_q),
    SHARED_FIELD("sc-gapsys-sigma-lj", fep.sc_gapsys_sigma_lj),
    {0}};

const Module free_energy_module = {
    .name = "free energy",
    .is_on = is_on,
    .spans_ranks = true,
    .step_flags = step_flags,
    .terms = {{.create = soft_pairs_create}, {.create = perturbed_listed_create}, {.create = lambda_walk_create}},
    .state = {.name = LAMBDA_STATE_NAME, .version = 1, .count = state_count, .restore = restore},
    .has_energy = has_energy,
    .reading_count = reading_count,
    .finish = finish,
    .foreign_energy = foreign_energy,
    .files = {{.option = SALTUS_RUN_DHDL,
               .suffix = "_dhdl",
               .keeps_name = true,
               .needs_energies = true,
               .title = "dH/d" LAMBDA " and " DELTA_H,
               .quantity = "dH/d" LAMBDA " and " DELTA_H " (kJ/mol [" LAMBDA "]\\S-1\\N)",
               .format = " %#.8g",
               .interval = dhdl_interval,
               .list = list_free_energy,
               .write_subtitle = write_subtitle,
               .sampled = &free_energy_samples}},
    .visit_rules = visit_rules,
    .options =
        "init-lambda, init-lambda-state, delta-lambda, nstdhdl, fep-lambdas, mass-lambdas, coul-lambdas, vdw-lambdas, "
        "bonded-lambdas, restraint-lambdas, calc-lambda-neighbors, dhdl-print-energy, dhdl-derivatives, sc-function, "
        "sc-alpha, sc-power, sc-sigma, sc-coul, sc-gapsys-scale-linpoint-lj, sc-gapsys-scale-linpoint-q, "
        "sc-gapsys-sigma-lj, separate-dhdl-file, dh-hist-size, dh-hist-spacing",
    .fault = {"two atoms that exclude each other and have perturbed charges are farther apart than rcoulomb",
              "Without PME that makes the free energy wrong. Use a longer rcoulomb, PME, or couple-intramol = yes."},
    .disturbance = "delta-lambda",
    .disturbs = lambda_changes,
    .shared = SHARED_SETTINGS};
