#include "dynamics/coupling/plan.h"

typedef struct Algorithm {
  bool exists;
  int flags, next_flags;
  bool scales_velocities;
} Algorithm;

enum { READS_PRESSURE = STEP_VIRIAL | STEP_PRESSURE | STEP_KEEP_KINETICS };

static const Algorithm thermostats[TCOUPL_COUNT] = {
    [TCOUPL_NO] = {.exists = true},
    [TCOUPL_BERENDSEN] = {.exists = true, .flags = STEP_KEEP_KINETICS, .next_flags = STEP_THERMOSTAT},
    [TCOUPL_NOSE_HOOVER] = {.exists = true, .flags = STEP_KEEP_KINETICS, .next_flags = STEP_THERMOSTAT},
    [TCOUPL_V_RESCALE] = {.exists = true, .flags = STEP_KEEP_KINETICS, .next_flags = STEP_THERMOSTAT},
};
static const Algorithm verlet_thermostats[TCOUPL_COUNT] = {
    [TCOUPL_NO] = {.exists = true},
    [TCOUPL_BERENDSEN] = {.exists = true, .flags = STEP_KEEP_KINETICS | STEP_THERMOSTAT},
    [TCOUPL_NOSE_HOOVER] = {.exists = true,
                            .flags = STEP_KEEP_KINETICS | STEP_THERMOSTAT,
                            .next_flags = STEP_KEEP_KINETICS | STEP_END_CHAIN},
    [TCOUPL_ANDERSEN] = {.exists = true, .flags = STEP_COLLIDE},
    [TCOUPL_ANDERSEN_MASSIVE] = {.exists = true, .flags = STEP_COLLIDE},
    [TCOUPL_V_RESCALE] = {.exists = true, .flags = STEP_KEEP_KINETICS | STEP_THERMOSTAT},
};
static const Algorithm barostats[PCOUPL_COUNT] = {
    [PCOUPL_NO] = {.exists = true},
    [PCOUPL_BERENDSEN] = {.exists = true, .flags = READS_PRESSURE | STEP_RESCALE_BOX},
    [PCOUPL_C_RESCALE] = {.exists = true, .flags = READS_PRESSURE | STEP_RESCALE_BOX, .scales_velocities = true},
    [PCOUPL_MTTK] = {.exists = true, .flags = STEP_VIRIAL, .next_flags = STEP_VIRIAL}, /* with Nose-Hoover's flags */
    [PCOUPL_PARRINELLO_RAHMAN] = {.exists = true, .flags = READS_PRESSURE, .next_flags = STEP_PISTON},
};
static const Algorithm comm_modes[COMM_COUNT] = {
    [COMM_NONE] = {.exists = true},
    [COMM_LINEAR] = {.exists = true, .flags = STEP_REMOVE_MOTION | STEP_KEEP_KINETICS},
    [COMM_ANGULAR] = {.exists = true, .flags = STEP_REMOVE_MOTION | STEP_KEEP_KINETICS},
    [COMM_LINEAR_ACCELERATION_CORRECTION] = {.exists = true, .flags = STEP_REMOVE_MOTION | STEP_KEEP_KINETICS},
};

static saltus_status choose(const Algorithm *algorithm, const char *option, const char *choice, int interval,
                            Timing *timing, saltus_error *error) {
  if (!algorithm->exists) return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "%s = %s is not supported.", option, choice);
  if (algorithm->flags == 0) return SALTUS_OK;
  if (interval <= 0) return FAIL(error, SALTUS_ERROR_FORMAT, "%s = %s needs a positive interval.", option, choice);
  *timing = (Timing){interval, algorithm->flags, algorithm->next_flags};
  return SALTUS_OK;
}

/* Andersen's collisions come in each step, or all at once every tau-t. */
static int thermostat_interval(const Parameters *p) {
  if (p->tcoupl == TCOUPL_ANDERSEN) return 1;
  if (p->tcoupl != TCOUPL_ANDERSEN_MASSIVE) return p->nsttcouple;
  return (int)fmax(fmin(round(p->temperature_groups[0].tau_t / p->dt), INT32_MAX), 0);
}

static Matrix matrix_from(const double m[3][3]) {
  Matrix matrix;
  memcpy(matrix.m, m, sizeof matrix.m);
  return matrix;
}

saltus_status coupling_plan_create(const RunInput *input, CouplingPlan *plan, saltus_error *error) {
  const Parameters *p = &input->parameters;
  const int motion_groups = max_int(input->topology.groups[GROUP_COM_REMOVAL].count, 1);
  if (p->temperature_group_count < 1 || max_int(p->temperature_group_count, motion_groups) > DYNAMICS_MAX_GROUPS) {
    return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "tc-grps and comm-grps must each have from 1 to %d groups.",
                DYNAMICS_MAX_GROUPS);
  }
  if (!(p->dt > 0)) return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "dt must be positive.");
  if (p->pcoupl != PCOUPL_NO && !(p->tau_p > 0)) return FAIL(error, SALTUS_ERROR_FORMAT, "tau-p must be positive.");
  const CommMode mode = p->nstcomm > 0 ? p->comm_mode : COMM_NONE;
  const bool is_constant = p->ensemble_temperature_setting == ENSEMBLE_TEMPERATURE_CONSTANT;
  /* A piston that changes only the diagonal of a triclinic box changes its angles. */
  const bool changes_angles = p->pcoupl == PCOUPL_PARRINELLO_RAHMAN && p->pcoupltype == PCOUPLTYPE_ANISOTROPIC &&
                              is_sheared(input->state.box.m);
  *plan = (CouplingPlan){
      .barostat_scales_velocities = barostats[p->pcoupl].scales_velocities,
      .removes_rotation = mode == COMM_ANGULAR,
      .motion_rewind = mode == COMM_LINEAR_ACCELERATION_CORRECTION ? (float)(p->nstcomm * p->dt / 2) : 0,
      .settings = {.seed = p->ld_seed,
                   .integrator = (int)p->integrator,
                   .tcoupl = (int)p->tcoupl,
                   .pcoupl = (int)p->pcoupl,
                   .pcoupltype = (int)p->pcoupltype,
                   .chain_length = p->tcoupl == TCOUPL_NOSE_HOOVER ? p->nh_chain_length : 0,
                   .keeps_shape = p->pcoupl != PCOUPL_NO && p->deform[0][0] == 0 &&
                                  (p->pcoupltype == PCOUPLTYPE_ISOTROPIC || p->pcoupltype == PCOUPLTYPE_SEMIISOTROPIC),
                   .has_shear = p->pcoupl != PCOUPL_NO && (is_sheared(p->compressibility) || changes_angles),
                   .motion_axes = p->pbc == PBC_XY && p->nwall > 0 ? 2 : 3,
                   .group_count = p->temperature_group_count,
                   .motion_group_count = motion_groups + 1,
                   .tinit = p->tinit,
                   .dt = p->dt,
                   .thermostat_period = p->nsttcouple * p->dt,
                   .barostat_period = p->nstpcouple * p->dt,
                   .tau_p = p->tau_p,
                   .ensemble_temperature = is_constant ? p->ensemble_temperature : -1,
                   .ref_p = matrix_from(p->ref_p),
                   .compressibility = matrix_from(p->compressibility)},
  };
  for (int g = 0; g < p->temperature_group_count; g++)
    plan->anneals |= p->temperature_groups[g].annealing != ANNEALING_NO;
  const Algorithm *thermostat = &(IS_VELOCITY_VERLET(p->integrator) ? verlet_thermostats : thermostats)[p->tcoupl];
  TRY(choose(thermostat, "tcoupl", tcoupl_names[p->tcoupl], thermostat_interval(p), &plan->thermostat, error));
  TRY(choose(&barostats[p->pcoupl], "pcoupl", pcoupl_names[p->pcoupl], p->nstpcouple, &plan->barostat, error));
  return choose(&comm_modes[mode], "comm-mode", comm_mode_names[mode], p->nstcomm, &plan->motion, error);
}

static int timing_flags(Timing timing, int64_t step) {
  if (timing.interval == 0) return 0;
  return (step % timing.interval == 0 ? timing.flags : 0) | ((step - 1) % timing.interval == 0 ? timing.next_flags : 0);
}

int coupling_flags(const CouplingPlan *plan, int64_t step) {
  return timing_flags(plan->thermostat, step) | timing_flags(plan->barostat, step) | timing_flags(plan->motion, step);
}

size_t coupling_bytes(const CouplingPlan *plan) {
  const size_t chain = plan->settings.chain_length * sizeof(ChainLink);
  return offsetof(Coupling, groups) + (size_t)plan->settings.group_count * (sizeof(GroupCoupling) + chain) +
         (plan->settings.pcoupl == PCOUPL_MTTK ? chain + sizeof(MttkState) : 0);
}

/* A state that was not made for a barostat has no shape to keep, and takes that of its box. */
static Matrix box_shape(const CouplingPlan *plan, const State *state) {
  Matrix shape = matrix_from(state->box_rel);
  if (!plan->settings.keeps_shape || shape.m[1][1] != 0) return shape;
  for (int i = 1; i < 3; i++) {
    for (int j = 0; j <= i; j++) shape.m[i][j] = state->box.m[i][j] / state->box.m[0][0];
  }
  return shape;
}

/* A run input has no initial volume. */
static void pack_mttk(const CouplingSettings *settings, const State *state, Coupling *coupling) {
  ChainLink *links = coupling_chain(settings, coupling, settings->group_count);
  for (int i = 0; i < settings->chain_length; i++)
    links[i] = (ChainLink){state->barostat_xi[i], state->barostat_vxi[i]};
  *coupling_mttk(settings, coupling) =
      (MttkState){state->veta, state->initial_volume > 0 ? state->initial_volume : box_volume(&state->box),
                  matrix_from(state->force_virial)};
}

void coupling_pack(const CouplingPlan *plan, const State *state, Coupling *coupling) {
  coupling->barostat_integral = state->barostat_integral;
  coupling->box_shape = box_shape(plan, state);
  coupling->box_velocity = matrix_from(state->box_velocity);
  coupling->previous_pressure = matrix_from(state->previous_pressure);
  const CouplingSettings *settings = &plan->settings;
  for (int g = 0; g < settings->group_count; g++)
    coupling->groups[g].thermostat_integral = state->thermostat_integral[g];
  ChainLink *links = coupling_chain(settings, coupling, 0);
  for (int i = 0; i < settings->group_count * settings->chain_length; i++)
    links[i] = (ChainLink){state->xi[i], state->vxi[i]};
  if (settings->pcoupl == PCOUPL_MTTK) pack_mttk(settings, state, coupling);
  if (!state->has_kinetics) return;
  coupling->kinetics_known = KINETICS_KEPT;
  coupling->total_kinetic = matrix_from(state->total_kinetic);
  for (int g = 0; g < plan->settings.group_count; g++) {
    const GroupKinetics *kinetics = &state->kinetics[g];
    coupling->groups[g].half_step = matrix_from(kinetics->half_step);
    coupling->groups[g].previous_half_step = matrix_from(kinetics->previous_half_step);
    coupling->groups[g].full_step = matrix_from(kinetics->full_step);
  }
}

static void store(double to[3][3], Matrix from) {
  memcpy(to, from.m, sizeof from.m);
}

static void unpack_mttk(const CouplingSettings *settings, const Coupling *coupling, State *state) {
  const ChainLink *links = coupling_chain(settings, coupling, settings->group_count);
  const MttkState *mttk = coupling_mttk(settings, coupling);
  for (int i = 0; i < settings->chain_length; i++) {
    state->barostat_xi[i] = links[i].xi;
    state->barostat_vxi[i] = links[i].vxi;
  }
  state->veta = mttk->rate;
  state->initial_volume = mttk->initial_volume;
  store(state->force_virial, mttk->virial);
}

void coupling_unpack(const CouplingPlan *plan, const Coupling *coupling, State *state) {
  const CouplingSettings *settings = &plan->settings;
  if (settings->pcoupl == PCOUPL_MTTK) unpack_mttk(settings, coupling, state);
  state->barostat_integral = coupling->barostat_integral;
  store(state->box_rel, coupling->box_shape);
  store(state->box_velocity, coupling->box_velocity);
  store(state->previous_pressure, coupling->previous_pressure);
  state->has_kinetics = coupling->kinetics_known == KINETICS_KEPT;
  store(state->total_kinetic, state->has_kinetics ? coupling->total_kinetic : matrix_zero());
  for (int g = 0; g < settings->group_count; g++) {
    state->thermostat_integral[g] = coupling->groups[g].thermostat_integral;
    const GroupCoupling group = state->has_kinetics ? coupling->groups[g] : (GroupCoupling){0};
    store(state->kinetics[g].half_step, group.half_step);
    store(state->kinetics[g].previous_half_step, group.previous_half_step);
    store(state->kinetics[g].full_step, group.full_step);
  }
  const ChainLink *links = coupling_chain(settings, coupling, 0);
  for (int i = 0; i < settings->group_count * settings->chain_length; i++) {
    state->xi[i] = links[i].xi;
    state->vxi[i] = links[i].vxi;
  }
}
