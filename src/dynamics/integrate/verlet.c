/* The integrators md-vv and md-vv-avek: Swope, Andersen, Berens and Wilson, J. Chem. Phys. 76, 637 (1982), with
 * RATTLE's projection. Between steps its velocities lie half a step behind, like leap-frog's; frames and kinetic
 * energies have the full step's. */
#include "dynamics/integrate/stepper.h"

static Move projection(double dt) {
  Move move = update_plain_drift(dt);
  move.dt = move.inverse_dt = 1;
  move.drift = 0;
  move.flags = MOVE_PROJECT | MOVE_KEEP_FORCES;
  return move;
}

static saltus_status project(Dynamics *dynamics, Queue queue, Step step, float kicks, int flags, saltus_error *error) {
  const Move drift = stepper_plain_drift(dynamics, step);
  Move move = projection(drift.dt);
  move.seed = drift.seed;
  move.offset = step.offset;
  move.kick = kicks * drift.dt;
  move.flags |= flags;
  return update_move(&dynamics->update, queue, move, error);
}

/* A frame may become a checkpoint, and measuring marks its velocities as the full step's. */
static saltus_status after_forces(Dynamics *dynamics, Queue queue, Step step, bool shows_velocities,
                                  saltus_error *error) {
  Couplings *couplings = &dynamics->couplings;
  const bool measures = step.flags & (STEP_KEEP_KINETICS | STEP_ENERGY) || shows_velocities;
  if (measures || step.flags & STEP_COLLIDE) TRY(couplings_anneal(couplings, queue, step, error));
  if (!(step.flags & STEP_KICKED)) {
    TRY(couplings_drag(couplings, queue, step, false, error));
    TRY(project(dynamics, queue, step, 0.5F, couplings->mttk_before || couplings->half_step ? MOVE_SCALING : 0, error));
  }
  if (measures) TRY(couplings_midway(couplings, queue, step, error));
  TRY(couplings_adjust(couplings, queue, step.flags & (STEP_REMOVE_MOTION | STEP_END_CHAIN), error));
  return perturbed_tally_masses(&dynamics->perturbed, queue, step, dynamics->update.v, 1, error);
}

/* With the drift. */
static Move second_kick(const Dynamics *dynamics, Step step) {
  const bool scales = step.flags & STEP_THERMOSTAT || dynamics->couplings.mttk_before;
  Move move = stepper_plain_drift(dynamics, step);
  move.kick = move.dt / 2;
  move.flags = MOVE_EXPIRE | (scales ? MOVE_SCALING : 0) | (step_needs_pressure(step) ? MOVE_STRESS : 0);
  return move;
}

static saltus_status advance(Dynamics *dynamics, Queue queue, Step step, saltus_error *error) {
  Couplings *couplings = &dynamics->couplings;
  if (step.flags & STEP_COLLIDE) TRY(project(dynamics, queue, step, 0, MOVE_COLLISIONS, error));
  if (step.flags & STEP_THERMOSTAT) TRY(couplings_before(couplings, queue, step, error));
  if (step.flags & STEP_MOVE_LAMBDA) TRY(couplings_follow_state(couplings, queue, error));
  TRY(couplings_drag(couplings, queue, step, true, error));
  TRY(stepper_move(dynamics, queue, step, second_kick(dynamics, step), error));
  if (step_needs_pressure(step)) TRY(couplings_after(couplings, queue, step, error));
  TRY(couplings_expand(couplings, queue, error));
  return couplings_adjust(couplings, queue, step.flags & STEP_RESCALE_BOX, error);
}

const Stepper verlet_stepper = {
    .first_move = projection, .prime = couplings_midway, .after_forces = after_forces, .advance = advance};

/* With md-vv-avek, Nose-Hoover acts only on the half steps. */
static Step without_chain(const Dynamics *dynamics, Step step) {
  if (dynamics->couplings.plan.settings.chain_length > 0) step.flags &= ~(STEP_THERMOSTAT | STEP_END_CHAIN);
  return step;
}

static saltus_status avek_after_forces(Dynamics *dynamics, Queue queue, Step step, bool shows_velocities,
                                       saltus_error *error) {
  TRY(couplings_anneal(&dynamics->couplings, queue, step, error));
  if (!(step.flags & STEP_KICKED)) TRY(couplings_half_step(&dynamics->couplings, queue, error));
  return after_forces(dynamics, queue, without_chain(dynamics, step), shows_velocities, error);
}

/* The velocities are measured and scaled between the kick and the drift. */
static saltus_status avek_advance(Dynamics *dynamics, Queue queue, Step step, saltus_error *error) {
  Couplings *couplings = &dynamics->couplings;
  step = without_chain(dynamics, step);
  Move kick = second_kick(dynamics, step);
  Move drift = stepper_plain_drift(dynamics, step);
  kick.drift = 0;
  drift.flags = MOVE_SCALING;
  if (step.flags & STEP_THERMOSTAT) TRY(couplings_before(couplings, queue, step, error));
  TRY(update_move(&dynamics->update, queue, kick, error));
  TRY(couplings_half_step(couplings, queue, error));
  if (step_needs_pressure(step)) TRY(couplings_after(couplings, queue, step, error));
  TRY(stepper_move(dynamics, queue, step, drift, error));
  return couplings_adjust(couplings, queue, step.flags & STEP_RESCALE_BOX, error);
}

/* Its input has v(-1/2), like leap-frog's. */
const Stepper avek_stepper = {.first_move = stepper_step_back,
                              .prime = couplings_after,
                              .after_forces = avek_after_forces,
                              .advance = avek_advance};
