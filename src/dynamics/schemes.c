#include "dynamics/schemes.h"

#include <stddef.h>

typedef struct Scheme {
  bool exists;
  int flags, next_flags;
  bool scales_velocities;
} Scheme;

enum { READS_PRESSURE = STEP_VIRIAL | STEP_PRESSURE | STEP_KEEP_KINETICS };

static const Scheme thermostats[TCOUPL_COUNT] = {
    [TCOUPL_NO] = {.exists = true},
    [TCOUPL_BERENDSEN] = {.exists = true, .flags = STEP_KEEP_KINETICS, .next_flags = STEP_THERMOSTAT},
    [TCOUPL_NOSE_HOOVER] = {.exists = true, .flags = STEP_KEEP_KINETICS, .next_flags = STEP_THERMOSTAT},
    [TCOUPL_V_RESCALE] = {.exists = true, .flags = STEP_KEEP_KINETICS, .next_flags = STEP_THERMOSTAT},
};
static const Scheme barostats[PCOUPL_COUNT] = {
    [PCOUPL_NO] = {.exists = true},
    [PCOUPL_BERENDSEN] = {.exists = true, .flags = READS_PRESSURE | STEP_RESCALE_BOX},
    [PCOUPL_C_RESCALE] = {.exists = true, .flags = READS_PRESSURE | STEP_RESCALE_BOX, .scales_velocities = true},
    [PCOUPL_PARRINELLO_RAHMAN] = {.exists = true, .flags = READS_PRESSURE, .next_flags = STEP_PISTON},
};
static const Scheme motion_removers[COMM_COUNT] = {
    [COMM_NONE] = {.exists = true},
    [COMM_LINEAR] = {.exists = true, .flags = STEP_REMOVE_MOTION | STEP_KEEP_KINETICS},
};

static saltus_status choose(const Scheme *scheme, const char *option, const char *choice, int interval, Rhythm *rhythm,
                            saltus_error *error) {
  if (!scheme->exists) return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "%s = %s is not supported.", option, choice);
  if (scheme->flags == 0) return SALTUS_OK;
  if (interval <= 0) return FAIL(error, SALTUS_ERROR_FORMAT, "%s = %s needs a positive interval.", option, choice);
  *rhythm = (Rhythm){interval, scheme->flags, scheme->next_flags};
  return SALTUS_OK;
}

static saltus_status check_barostat(const Parameters *parameters, saltus_error *error) {
  if (parameters->pcoupl == PCOUPL_NO) return SALTUS_OK;
  if (parameters->pcoupltype != PCOUPLTYPE_ISOTROPIC && parameters->pcoupltype != PCOUPLTYPE_SEMIISOTROPIC) {
    return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "pcoupltype = %s is not supported.",
                pcoupltype_names[parameters->pcoupltype]);
  }
  if (!(parameters->tau_p > 0)) return FAIL(error, SALTUS_ERROR_FORMAT, "tau-p must be positive.");
  if (parameters->pcoupl == PCOUPL_C_RESCALE &&
      parameters->ensemble_temperature_setting != ENSEMBLE_TEMPERATURE_CONSTANT) {
    return FAIL(error, SALTUS_ERROR_UNSUPPORTED,
                "pcoupl = C-rescale needs a constant ensemble temperature: give all groups one ref-t, or set "
                "ensemble-temperature-setting = constant.");
  }
  return SALTUS_OK;
}

static Matrix matrix_from(const double m[3][3]) {
  Matrix matrix;
  memcpy(matrix.m, m, sizeof matrix.m);
  return matrix;
}

saltus_status schemes_choose(const RunInput *input, Schemes *schemes, saltus_error *error) {
  const Parameters *p = &input->parameters;
  const int motion_groups = max_int(input->topology.groups[GROUP_COM_REMOVAL].count, 1);
  if (p->temperature_group_count < 1 || max_int(p->temperature_group_count, motion_groups) > DYNAMICS_MAX_GROUPS) {
    return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "tc-grps and comm-grps must each have from 1 to %d groups.",
                DYNAMICS_MAX_GROUPS);
  }
  if (!(p->dt > 0)) return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "dt must be positive.");
  *schemes = (Schemes){
      .barostat_scales_velocities = barostats[p->pcoupl].scales_velocities,
      .settings = {.seed = p->ld_seed,
                   .tcoupl = (int)p->tcoupl,
                   .pcoupl = (int)p->pcoupl,
                   .pcoupltype = (int)p->pcoupltype,
                   .group_count = p->temperature_group_count,
                   .motion_group_count = motion_groups + 1,
                   .thermostat_period = p->nsttcouple * p->dt,
                   .barostat_period = p->nstpcouple * p->dt,
                   .tau_p = p->tau_p,
                   .ensemble_temperature = p->ensemble_temperature,
                   .ref_p = matrix_from(p->ref_p),
                   .compressibility = matrix_from(p->compressibility)},
  };
  const CommMode mode = p->nstcomm > 0 ? p->comm_mode : COMM_NONE;
  TRY(choose(&thermostats[p->tcoupl], "tcoupl", tcoupl_names[p->tcoupl], p->nsttcouple, &schemes->thermostat, error));
  TRY(choose(&barostats[p->pcoupl], "pcoupl", pcoupl_names[p->pcoupl], p->nstpcouple, &schemes->barostat, error));
  TRY(choose(&motion_removers[mode], "comm-mode", comm_mode_names[mode], p->nstcomm, &schemes->motion, error));
  return check_barostat(p, error);
}

static int rhythm_flags(Rhythm rhythm, int64_t step) {
  if (rhythm.interval == 0) return 0;
  return (step % rhythm.interval == 0 ? rhythm.flags : 0) | ((step - 1) % rhythm.interval == 0 ? rhythm.next_flags : 0);
}

int schemes_flags(const Schemes *schemes, int64_t step) {
  return rhythm_flags(schemes->thermostat, step) | rhythm_flags(schemes->barostat, step) |
         rhythm_flags(schemes->motion, step);
}

size_t schemes_coupling_bytes(const Schemes *schemes) {
  return offsetof(Coupling, groups) + (size_t)schemes->settings.group_count * sizeof(GroupCoupling);
}

/* A state that was not made for a barostat has no shape to keep, and takes that of its box. */
static Matrix box_shape(const Schemes *schemes, const State *state) {
  Matrix shape = matrix_from(state->box_rel);
  if (schemes->settings.pcoupl == PCOUPL_NO || shape.m[1][1] != 0) return shape;
  for (int i = 1; i < 3; i++) {
    for (int j = 0; j <= i; j++) shape.m[i][j] = state->box.m[i][j] / state->box.m[0][0];
  }
  return shape;
}

void schemes_pack(const Schemes *schemes, const State *state, Coupling *coupling) {
  coupling->barostat_integral = state->barostat_integral;
  coupling->box_shape = box_shape(schemes, state);
  coupling->box_velocity = matrix_from(state->box_velocity);
  coupling->previous_pressure = matrix_from(state->previous_pressure);
  for (int g = 0; g < schemes->settings.group_count; g++) {
    coupling->groups[g].thermostat_integral = state->thermostat_integral[g];
    if (schemes->settings.tcoupl != TCOUPL_NOSE_HOOVER) continue;
    coupling->groups[g].xi = state->xi[g];
    coupling->groups[g].vxi = state->vxi[g];
  }
  if (!state->has_kinetics) return;
  coupling->kinetics_known = KINETICS_KEPT;
  coupling->total_kinetic = matrix_from(state->total_kinetic);
  for (int g = 0; g < schemes->settings.group_count; g++) {
    const GroupKinetics *kinetics = &state->kinetics[g];
    coupling->groups[g].half_step = matrix_from(kinetics->half_step);
    coupling->groups[g].previous_half_step = matrix_from(kinetics->previous_half_step);
    coupling->groups[g].full_step = matrix_from(kinetics->full_step);
  }
}

static void store(double to[3][3], Matrix from) {
  memcpy(to, from.m, sizeof from.m);
}

void schemes_unpack(const Schemes *schemes, const void *coupling, State *state) {
  Coupling whole;
  memcpy(&whole, coupling, schemes_coupling_bytes(schemes));
  state->barostat_integral = whole.barostat_integral;
  store(state->box_rel, whole.box_shape);
  store(state->box_velocity, whole.box_velocity);
  store(state->previous_pressure, whole.previous_pressure);
  state->has_kinetics = whole.kinetics_known == KINETICS_KEPT;
  store(state->total_kinetic, state->has_kinetics ? whole.total_kinetic : matrix_zero());
  for (int g = 0; g < schemes->settings.group_count; g++) {
    state->thermostat_integral[g] = whole.groups[g].thermostat_integral;
    if (schemes->settings.tcoupl == TCOUPL_NOSE_HOOVER) {
      state->xi[g] = whole.groups[g].xi;
      state->vxi[g] = whole.groups[g].vxi;
    }
    const GroupCoupling group = state->has_kinetics ? whole.groups[g] : (GroupCoupling){0};
    store(state->kinetics[g].half_step, group.half_step);
    store(state->kinetics[g].previous_half_step, group.previous_half_step);
    store(state->kinetics[g].full_step, group.full_step);
  }
}
