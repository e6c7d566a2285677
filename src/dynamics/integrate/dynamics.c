#include "dynamics/integrate/dynamics.h"

#include "dynamics/integrate/stepper.h"
#include "model/method_table.h"

extern const Stepper leap_frog_stepper, verlet_stepper, avek_stepper;

/* Appends to the description if `applies`. */
#define DESCRIBE(applies, ...)                                                                                   \
  do {                                                                                                           \
    const size_t used = strlen(dynamics->description);                                                           \
    if (applies) (void)snprintf(dynamics->description + used, sizeof dynamics->description - used, __VA_ARGS__); \
  } while (0)

static void describe(Dynamics *dynamics) {
  static const char *const integrators[INTEGRATOR_COUNT] = {
      [INTEGRATOR_MD] = "Leap-frog",
      [INTEGRATOR_SD] = "Langevin dynamics",
      [INTEGRATOR_BD] = "Brownian dynamics",
      [INTEGRATOR_MD_VV] = "Velocity Verlet",
      [INTEGRATOR_MD_VV_AVEK] = "Velocity Verlet with the half steps' temperature"};
  const Parameters *p = &dynamics->system->input->parameters;
  const Update *update = &dynamics->update;
  const MoveConstants *constants = &update->constants;
  const CouplingPlan *plan = &dynamics->couplings.plan;
  const SiteList *sites = &dynamics->sites->list;
  DESCRIBE(true, "%s, %g fs", integrators[p->integrator], 1000 * p->dt);
  DESCRIBE(dynamics->slow.factor > 0, ", and the long-range forces every %d steps", dynamics->slow.factor);
  DESCRIBE(update->water_count > 0, "; SETTLE on %d waters", update->water_count);
  DESCRIBE(update->lincs_count > 0, "; LINCS on %d constraints (lincs-order %d, lincs-iter %d)", update->lincs_count,
           constants->order, constants->iterations);
  DESCRIBE(update->lincs_count > 0 && p->constraint_algorithm == CONSTRAINT_ALGORITHM_SHAKE,
           " in place of SHAKE, checked in each step to a relative error of %.2g", (constants->most_stretch - 1) / 2);
  DESCRIBE(constants->shakes, ", and SHAKE itself on coupled sets of up to %d atoms", CHUNK_ATOMS);
  DESCRIBE(sites->count > 0, "; %d virtual sites, of which %d move with their waters", sites->count,
           sites->fused_count);
  DESCRIBE(update->forcings, "; frozen or accelerated groups");
  DESCRIBE(p->tcoupl != TCOUPL_NO, "; %s thermostat (nsttcouple %d)", tcoupl_names[p->tcoupl],
           plan->thermostat.interval);
  DESCRIBE(parameters_deform(p), "; a deforming box");
  DESCRIBE(p->cos_acceleration != 0, "; cos-acceleration");
  DESCRIBE(plan->anneals, "; annealing");
  DESCRIBE(p->fep.temperatures, "; the lambda state's temperature");
  DESCRIBE(p->pcoupl != PCOUPL_NO, "; %s barostat (%s, nstpcouple %d)", pcoupl_names[p->pcoupl],
           pcoupltype_names[p->pcoupltype], p->nstpcouple);
  DESCRIBE(plan->motion.interval > 0, "; centre-of-mass motion %sremoved (nstcomm %d)",
           plan->removes_rotation ? "and rotation " : "", p->nstcomm);
}

saltus_status dynamics_create(const System *system, Device *device, Decomposition *decomposition,
                              const AtomArrays *arrays, StepSums *sums, const Sites *sites, Dynamics **dynamics,
                              saltus_error *error) {
  NEW(&device->arena, Dynamics, made, 1, error);
  made->system = system;
  made->device = device;
  made->sites = sites;
  const Integrator integrator = system->input->parameters.integrator;
  made->stepper = integrator == INTEGRATOR_MD_VV        ? &verlet_stepper
                  : integrator == INTEGRATOR_MD_VV_AVEK ? &avek_stepper
                                                        : &leap_frog_stepper;
  TRY(update_create(system, device, decomposition, arrays, sums, &sites->list, &made->update, error));
  TRY(couplings_create(&made->update, &made->couplings, error));
  TRY(slow_forces_create(system, device, decomposition, sums, &made->slow, error));
  TRY(perturbed_setup(&made->update, made->couplings.reduction.mass, &made->perturbed, error));
  describe(made);
  *dynamics = made;
  return SALTUS_OK;
}

DynamicsBuffers dynamics_buffers(const Dynamics *dynamics) {
  return (DynamicsBuffers){dynamics->update.v, dynamics->couplings.coupling, dynamics->couplings.observables};
}

const char *dynamics_description(const Dynamics *dynamics) {
  return dynamics->description;
}

saltus_status dynamics_retune(Dynamics *dynamics, saltus_error *error) {
  return couplings_tune(&dynamics->couplings, error);
}

saltus_status dynamics_add_hook(Dynamics *dynamics, MoveHook hook, saltus_error *error) {
  if (dynamics->hook_count == MAX_MODULES)
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "The integrator has too many hooks.");
  dynamics->hooks[dynamics->hook_count++] = hook;
  return SALTUS_OK;
}

int dynamics_flags(const Dynamics *dynamics, int64_t step) {
  int flags = coupling_flags(&dynamics->couplings.plan, step);
  if (dynamics->slow.factor > 0) flags |= STEP_SPLIT_FORCES | (step % dynamics->slow.factor == 0 ? STEP_SLOW_KICK : 0);
  if (step == dynamics->system->input->parameters.init_step) flags &= ~STEP_END_CHAIN;
  if (!dynamics->starts_kicked || step != dynamics->first_step) return flags;
  return (flags & ~(STEP_REMOVE_MOTION | STEP_END_CHAIN)) | STEP_KICKED;
}

static saltus_status prime(Dynamics *dynamics, Queue queue, saltus_error *error) {
  return dynamics->stepper->prime(&dynamics->couplings, queue, (Step){.flags = STEP_PRIME}, error);
}

static saltus_status upload_coupling(Couplings *couplings, const State *state, saltus_error *error) {
  SCRATCH_ARENA(scratch);
  const size_t bytes = saltus_buffer_size(couplings->coupling);
  NEW(scratch, Coupling, coupling, bytes / sizeof *coupling + 1, error);
  coupling_pack(&couplings->plan, state, coupling);
  return device_upload(couplings->update->device, couplings->coupling, coupling, bytes, error);
}

saltus_status dynamics_set_state(Dynamics *dynamics, const State *state, saltus_error *error) {
  const CouplingSettings *settings = &dynamics->couplings.plan.settings;
  if (state->atom_count != dynamics->system->atoms.count || state->temperature_group_count != settings->group_count ||
      (settings->chain_length > 0 && state->chain_length != settings->chain_length)) {
    return FAIL(error, SALTUS_ERROR_ARGUMENT,
                "The state has %d atoms, %d temperature groups and chains of %d; the input, %d, %d and %d.",
                state->atom_count, state->temperature_group_count, state->chain_length, dynamics->system->atoms.count,
                settings->group_count, settings->chain_length);
  }
  TRY(update_set_velocities(&dynamics->update, (const float(*)[3])state->v, error));
  TRY(perturbed_start(&dynamics->perturbed, state->step, 0, error));
  TRY(upload_coupling(&dynamics->couplings, state, error));
  const bool is_verlet = dynamics->stepper != &leap_frog_stepper;
  dynamics->first_step = state->step;
  dynamics->starts_kicked = is_verlet && state->has_kinetics;
  /* For a thermostat that acts in the first step. */
  return is_verlet || state->has_kinetics ? SALTUS_OK
                                          : prime(dynamics, (Queue){.stream = dynamics->device->stream}, error);
}

void dynamics_read_coupling(const Dynamics *dynamics, const void *coupling, State *state) {
  coupling_unpack(&dynamics->couplings.plan, coupling, state);
}

saltus_status dynamics_tidy(Dynamics *dynamics, Queue queue, saltus_error *error) {
  Update *update = &dynamics->update;
  TRY(couplings_adjust(&dynamics->couplings, queue, STEP_PRIME, error));
  if (update_constrains(update)) {
    TRY(perturbed_start(&dynamics->perturbed, dynamics->first_step, 0, error));
    TRY(update_constrain_positions(update, queue, error));
    TRY(perturbed_start(&dynamics->perturbed, dynamics->first_step, -1, error));
    const Stepper *timing = dynamics->starts_kicked ? &verlet_stepper : dynamics->stepper;
    TRY(update_move(update, queue, timing->first_move(dynamics->system->input->parameters.dt), error));
  }
  if (dynamics->couplings.plan.motion.interval == 0) return SALTUS_OK;
  TRY(prime(dynamics, queue, error));
  return couplings_adjust(&dynamics->couplings, queue, STEP_REMOVE_MOTION | STEP_PRIME, error);
}

/* GROMACS has two programs for md-vv, which differ in this. These are the inputs that it gives to the older. */
bool dynamics_passes_full_steps(const Dynamics *dynamics) {
  const RunInput *input = dynamics->system->input;
  if (dynamics->stepper != &verlet_stepper) return false;
  return dynamics->couplings.plan.anneals || input->parameters.method_inputs[AWH_INPUT] ||
         input->parameters.fep.temperatures || dynamics->sites->list.count > 0 ||
         dynamics->update.constants.has_forcings || input->parameters.freeze_group_count > 1 ||
         topology_term_count(&input->topology, INTERACTION_DISTANCE_RESTRAINT) > 0 ||
         topology_term_count(&input->topology, INTERACTION_ORIENTATION_RESTRAINT) > 0;
}

saltus_status dynamics_begin(Dynamics *dynamics, Queue queue, saltus_error *error) {
  const bool continues = dynamics->system->input->parameters.continuation;
  if (continues && !dynamics_passes_full_steps(dynamics)) return SALTUS_OK;
  dynamics->starts_kicked |= dynamics->stepper == &verlet_stepper;
  if (!continues) TRY(dynamics_tidy(dynamics, queue, error));
  return prime(dynamics, queue, error);
}

saltus_status dynamics_prepare_lists(Dynamics *dynamics, Queue queue, saltus_error *error) {
  TRY(couplings_correct_box(&dynamics->couplings, queue, error));
  TRY(sites_build(dynamics->sites, queue, SITES_ALL, true, dynamics->update.v, error));
  return deform_before_wrap(&dynamics->couplings.deform, queue, error);
}

saltus_status dynamics_after_forces(Dynamics *dynamics, Queue queue, Step step, Shown shown, saltus_error *error) {
  if (step.offset == 0) TRY(deform_after_wrap(&dynamics->couplings.deform, queue, error));
  TRY(slow_forces_add(&dynamics->slow, queue, step, error));
  TRY(sites_spread(dynamics->sites, queue, shown.forces ? SITES_ALL : SITES_UNFUSED, step, error));
  if (dynamics->stepper->after_forces)
    TRY(dynamics->stepper->after_forces(dynamics, queue, step, shown.velocities, error));
  return shown.velocities ? sites_build(dynamics->sites, queue, SITES_UNFUSED, false, dynamics->update.v, error)
                          : SALTUS_OK;
}

saltus_status dynamics_advance(Dynamics *dynamics, Queue queue, Step step, saltus_error *error) {
  TRY(dynamics->stepper->advance(dynamics, queue, step, error));
  return sites_build(dynamics->sites, queue, SITES_UNFUSED, true, NULL, error);
}

saltus_status dynamics_observe(Dynamics *dynamics, Queue queue, saltus_error *error) {
  const Update *update = &dynamics->update;
  Couplings *couplings = &dynamics->couplings;
  const Step step = {.flags = STEP_ENERGY | STEP_VIRIAL};
  TRY(deform_after_wrap(&couplings->deform, queue, error));
  TRY(saltus_copy(queue.stream, update->old_v, 0, update->v, 0, saltus_buffer_size(update->v), error));
  TRY(saltus_clear(queue.stream, update->stress, error));
  if (dynamics->stepper != &leap_frog_stepper) TRY(couplings_midway(couplings, queue, step, error));
  TRY(couplings_measure_flow(couplings, queue, error));
  return couplings_after(couplings, queue, step, error);
}
