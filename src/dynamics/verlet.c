/* The integrator md-vv: Swope, Andersen, Berens and Wilson, J. Chem. Phys. 76, 637 (1982), with RATTLE's projection.
 * Between steps its velocities lie half a step behind, like leap-frog's; frames and kinetic energies have the full
 * step's. */
#include "dynamics/stepper.h"

static Move projection(double dt) {
  Move move = mover_coasting(dt);
  move.dt = move.inverse_dt = 1;
  move.drift = 0;
  move.flags = MOVE_PROJECT | MOVE_KEEP_FORCES;
  return move;
}

static saltus_status project(Dynamics *dynamics, Queue queue, Step step, float kicks, int flags, saltus_error *error) {
  const Move coasting = dynamics_coasting(dynamics, step);
  Move move = projection(coasting.dt);
  move.seed = coasting.seed;
  move.offset = step.offset;
  move.kick = kicks * coasting.dt;
  move.flags |= flags;
  return mover_move(&dynamics->mover, queue, move, error);
}

/* A frame may become a checkpoint, and measuring marks its velocities as the full step's. */
static saltus_status arrive(Dynamics *dynamics, Queue queue, Step step, bool shows_velocities, saltus_error *error) {
  Couplings *couplings = &dynamics->couplings;
  const bool measures = step.flags & (STEP_KEEP_KINETICS | STEP_ENERGY) || shows_velocities;
  if (measures || step.flags & STEP_COLLIDE) TRY(couplings_anneal(couplings, queue, step, error));
  if (!(step.flags & STEP_KICKED)) TRY(project(dynamics, queue, step, 0.5F, 0, error));
  if (measures) TRY(couplings_midway(couplings, queue, step, error));
  return couplings_adjust(couplings, queue, step.flags & (STEP_REMOVE_MOTION | STEP_END_CHAIN), error);
}

static saltus_status advance(Dynamics *dynamics, Queue queue, Step step, saltus_error *error) {
  Couplings *couplings = &dynamics->couplings;
  Move move = dynamics_coasting(dynamics, step);
  move.kick = move.dt / 2;
  move.flags =
      MOVE_EXPIRE | (step.flags & STEP_THERMOSTAT ? MOVE_SCALING : 0) | (step_needs_pressure(step) ? MOVE_STRESS : 0);

  if (step.flags & STEP_COLLIDE) TRY(project(dynamics, queue, step, 0, MOVE_COLLISIONS, error));
  if (step.flags & STEP_THERMOSTAT) TRY(couplings_before(couplings, queue, step, error));
  TRY(dynamics_drift(dynamics, queue, step, move, error));
  if (step_needs_pressure(step)) TRY(couplings_after(couplings, queue, step, error));
  return couplings_adjust(couplings, queue, step.flags & STEP_RESCALE_BOX, error);
}

/* GROMACS has two programs for md-vv, which differ in this. These are the inputs that it gives to the older. */
bool dynamics_passes_full_steps(const Dynamics *dynamics) {
  const RunInput *input = dynamics->system->input;
  if (dynamics->stepper != &verlet_stepper) return false;
  return dynamics->couplings.schemes.anneals || dynamics->sites->list.count > 0 ||
         dynamics->mover.constants.has_drives || input->parameters.freeze_group_count > 1 ||
         topology_term_count(&input->topology, INTERACTION_DISTANCE_RESTRAINT) > 0;
}

const Stepper verlet_stepper = {
    .first_move = projection, .prime = couplings_midway, .arrive = arrive, .advance = advance};
