#include "dynamics/dynamics.h"

#include <stddef.h>
#include <stdio.h>

#include "dynamics/meter.h"
#include "dynamics/schemes.h"

extern const saltus_program_source coupling_program, measure_program;

enum { COUPLING_BLOCK = 64, ADJUST_BLOCK = 256 };

struct Dynamics {
  System *system;
  Schemes schemes;
  Mover mover;
  Meter meter;
  saltus_buffer *coupling, *observables, *adjustment, *group_settings, *motion_group;
  saltus_kernel *couple_before, *couple_after, *correct_box, *measure, *adjust;
  char description[384];
};

static saltus_status upload_group_settings(Dynamics *dynamics, saltus_error *error) {
  System *system = dynamics->system;
  const CouplingSettings *settings = &dynamics->schemes.settings;
  GroupSettings groups[DYNAMICS_MAX_GROUPS + 1] = {0};
  for (int g = 0; g < settings->group_count; g++) {
    const TemperatureGroup *group = &system->input->parameters.temperature_groups[g];
    groups[g] = (GroupSettings){group->degrees_of_freedom, group->ref_t, group->tau_t, 0};
  }
  for (int atom = 0; atom < system->atoms.count; atom++) {
    const int g = system->atoms.group[GROUP_COM_REMOVAL][atom];
    if (g >= settings->motion_group_count || system->atoms.group[GROUP_TEMPERATURE][atom] >= settings->group_count) {
      return FAIL(error, SALTUS_ERROR_FORMAT, "Atom %d is in a coupling group that does not exist.", atom + 1);
    }
    if (g < settings->motion_group_count - 1) groups[g].motion_mass += system->atoms.mass[atom];
  }
  return system_upload(system, groups, sizeof groups, &dynamics->group_settings, error);
}

static saltus_status create_buffers(Dynamics *dynamics, saltus_error *error) {
  System *system = dynamics->system;
  Mover *mover = &dynamics->mover;
  const size_t atoms = (size_t)system->atoms.count;
  const size_t groups = (size_t)dynamics->schemes.settings.group_count;
  const size_t observables_bytes = offsetof(Observables, groups) + groups * sizeof(GroupObservables);
  TRY(saltus_buffer_create(system->device, schemes_coupling_bytes(&dynamics->schemes), &dynamics->coupling, error));
  TRY(saltus_buffer_create(system->device, observables_bytes, &dynamics->observables, error));
  TRY(saltus_buffer_create(system->device, sizeof(Adjustment), &dynamics->adjustment, error));
  TRY(saltus_buffer_create(system->device, groups * sizeof(float4), &mover->group_retain, error));
  TRY(system_upload(system, system->atoms.group[GROUP_TEMPERATURE], atoms, &mover->group, error));
  TRY(system_upload(system, system->atoms.group[GROUP_COM_REMOVAL], atoms, &dynamics->motion_group, error));
  mover->expiring = dynamics->coupling;
  return upload_group_settings(dynamics, error);
}

static saltus_status build_kernels(Dynamics *dynamics, saltus_error *error) {
  const KernelName couplings[] = {{"couple_before", &dynamics->couple_before},
                                  {"couple_after", &dynamics->couple_after},
                                  {"correct_box", &dynamics->correct_box},
                                  {0}};
  const KernelName passes[] = {{"measure", &dynamics->measure}, {"adjust", &dynamics->adjust}, {0}};
  TRY(system_build(dynamics->system, &coupling_program, NULL, 0, NULL, couplings, error));
  return system_build(dynamics->system, &measure_program, NULL, 0, NULL, passes, error);
}

/* Appends to the description if `applies`. */
#define DESCRIBE(dynamics, applies, ...)                                                                            \
  do {                                                                                                              \
    const size_t used = strlen((dynamics)->description);                                                            \
    if (applies) (void)snprintf((dynamics)->description + used, sizeof(dynamics)->description - used, __VA_ARGS__); \
  } while (0)

static void describe(Dynamics *dynamics) {
  const Parameters *p = &dynamics->system->input->parameters;
  const Mover *mover = &dynamics->mover;
  DESCRIBE(dynamics, true, "Leap-frog, %g fs", 1000 * p->dt);
  DESCRIBE(dynamics, mover->water_count > 0, "; SETTLE on %d waters", mover->water_count);
  DESCRIBE(dynamics, mover->lincs_count > 0, "; LINCS on %d constraints (lincs-order %d, lincs-iter %d)",
           mover->lincs_count, p->lincs_order, p->lincs_iter);
  DESCRIBE(dynamics, p->tcoupl != TCOUPL_NO, "; %s thermostat (nsttcouple %d)", tcoupl_names[p->tcoupl], p->nsttcouple);
  DESCRIBE(dynamics, p->pcoupl != PCOUPL_NO, "; %s barostat (%s, nstpcouple %d)", pcoupl_names[p->pcoupl],
           pcoupltype_names[p->pcoupltype], p->nstpcouple);
  DESCRIBE(dynamics, dynamics->schemes.motion.interval > 0, "; centre-of-mass motion removed (nstcomm %d)", p->nstcomm);
}

saltus_status dynamics_create(System *system, Dynamics **dynamics, saltus_error *error) {
  Dynamics *made = NULL;
  ALLOCATE(&system->arena, made, 1, error);
  made->system = system;
  TRY(schemes_choose(system->input, &made->schemes, error));
  TRY(mover_create(system, false, &made->mover, error));
  made->schemes.settings.lincs_count = made->mover.lincs_count;
  TRY(create_buffers(made, error));
  TRY(build_kernels(made, error));
  TRY(meter_create(&made->mover, made->measure, &made->meter, error));
  describe(made);
  *dynamics = made;
  return SALTUS_OK;
}

DynamicsBuffers dynamics_buffers(const Dynamics *dynamics) {
  return (DynamicsBuffers){dynamics->mover.v, dynamics->coupling, dynamics->observables};
}

const char *dynamics_description(const Dynamics *dynamics) {
  return dynamics->description;
}

int dynamics_flags(const Dynamics *dynamics, int64_t step) {
  return schemes_flags(&dynamics->schemes, step);
}

static saltus_status couple_before(Dynamics *dynamics, Queue queue, Step step, saltus_error *error) {
  const System *system = dynamics->system;
  ENQUEUE(queue, "coupling", dynamics->couple_before,
          saltus_config_blocks(dynamics->couple_before, 1, COUPLING_BLOCK, 0), error, dynamics->group_settings,
          system->cell, dynamics->coupling, dynamics->adjustment, dynamics->mover.group_retain, system->status,
          SALTUS_STRUCT(dynamics->schemes.settings), SALTUS_STRUCT(step));
  return SALTUS_OK;
}

static bool needs_pressure(Step step) {
  return step.flags & (STEP_PRESSURE | STEP_ENERGY);
}

static saltus_status couple_after(Dynamics *dynamics, Queue queue, Step step, saltus_error *error) {
  const System *system = dynamics->system;
  TRY(meter_measure(&dynamics->meter, queue, needs_pressure(step), error));
  const size_t shared_bytes = (size_t)dynamics->schemes.settings.group_count * sizeof(Matrix);
  ENQUEUE(queue, "coupling", dynamics->couple_after,
          saltus_config_blocks(dynamics->couple_after, 1, COUPLING_BLOCK, shared_bytes), error,
          dynamics->group_settings, system->cell, system->tally, dynamics->meter.totals, dynamics->coupling,
          dynamics->adjustment, dynamics->observables, system->status, SALTUS_STRUCT(dynamics->schemes.settings),
          SALTUS_STRUCT(step));
  return SALTUS_OK;
}

static saltus_status adjust(Dynamics *dynamics, Queue queue, int flags, saltus_error *error) {
  const System *system = dynamics->system;
  const bool scales_velocities = flags & STEP_RESCALE_BOX && dynamics->schemes.barostat_scales_velocities;
  ENQUEUE(queue, "rescale", dynamics->adjust, saltus_config_items(dynamics->adjust, system->atoms.count, ADJUST_BLOCK),
          error, system->xq, dynamics->mover.v, dynamics->motion_group, dynamics->adjustment, system->cell,
          system->atoms.count, flags, scales_velocities);
  return SALTUS_OK;
}

/* Measures the velocities as they are, for a thermostat that acts in the first step. */
static saltus_status prime(Dynamics *dynamics, Queue queue, saltus_error *error) {
  return couple_after(dynamics, queue, (Step){.flags = STEP_PRIME}, error);
}

saltus_status dynamics_set_state(Dynamics *dynamics, const State *state, saltus_error *error) {
  const System *system = dynamics->system;
  if (state->atom_count != system->atoms.count ||
      state->temperature_group_count != dynamics->schemes.settings.group_count) {
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "The state has %d atoms in %d temperature groups; the input, %d in %d.",
                state->atom_count, state->temperature_group_count, system->atoms.count,
                dynamics->schemes.settings.group_count);
  }
  TRY(mover_set_velocities(&dynamics->mover, (const float(*)[3])state->v, error));
  Coupling coupling = {0};
  schemes_pack(&dynamics->schemes, state, &coupling);
  TRY(saltus_upload(system->stream, dynamics->coupling, 0, &coupling, saltus_buffer_size(dynamics->coupling), error));
  if (!state->has_kinetics) TRY(prime(dynamics, (Queue){.stream = system->stream}, error));
  return saltus_stream_wait(system->stream, error);
}

void dynamics_read_coupling(const Dynamics *dynamics, const void *coupling, State *state) {
  schemes_unpack(&dynamics->schemes, coupling, state);
}

saltus_status dynamics_begin(Dynamics *dynamics, Queue queue, saltus_error *error) {
  const Parameters *parameters = &dynamics->system->input->parameters;
  if (parameters->continuation) return SALTUS_OK;
  if (dynamics->mover.stress_count > 0) {
    TRY(mover_constrain_positions(&dynamics->mover, queue, error));
    /* The velocities must have come from constrained positions, one step ago. */
    Move backwards = mover_coasting(-parameters->dt);
    backwards.drift = 0;
    TRY(mover_move(&dynamics->mover, queue, backwards, error));
  }
  if (dynamics->schemes.motion.interval > 0) {
    TRY(prime(dynamics, queue, error));
    TRY(adjust(dynamics, queue, STEP_REMOVE_MOTION, error));
  }
  return prime(dynamics, queue, error);
}

saltus_status dynamics_advance(Dynamics *dynamics, Queue queue, Step step, saltus_error *error) {
  const bool scales_kick = step.flags & (STEP_THERMOSTAT | STEP_PISTON);
  const bool measures = step.flags & (STEP_KEEP_KINETICS | STEP_ENERGY);
  Move leap = mover_coasting(dynamics->system->input->parameters.dt);
  leap.kick = leap.dt;
  leap.offset = step.offset;
  leap.flags = (scales_kick ? MOVE_GROUP_RETAIN : 0) | (measures ? MOVE_KEEP_OLD : MOVE_EXPIRE) |
               (needs_pressure(step) ? MOVE_STRESS : 0);

  if (scales_kick) TRY(couple_before(dynamics, queue, step, error));
  TRY(mover_move(&dynamics->mover, queue, leap, error));
  if (measures) TRY(couple_after(dynamics, queue, step, error));
  if (step.flags & (STEP_REMOVE_MOTION | STEP_PISTON | STEP_RESCALE_BOX))
    TRY(adjust(dynamics, queue, step.flags, error));
  return SALTUS_OK;
}

saltus_status dynamics_correct_box(Dynamics *dynamics, Queue queue, saltus_error *error) {
  const System *system = dynamics->system;
  const Box *box = &system->input->state.box;
  const bool is_skewed = box->m[1][0] != 0 || box->m[2][0] != 0 || box->m[2][1] != 0;
  if (dynamics->schemes.barostat.interval == 0 || !is_skewed) return SALTUS_OK;
  ENQUEUE(queue, "coupling", dynamics->correct_box, saltus_config_blocks(dynamics->correct_box, 1, 1, 0), error,
          system->cell, dynamics->coupling);
  return SALTUS_OK;
}
