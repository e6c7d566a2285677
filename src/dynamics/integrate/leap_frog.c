/* The integrators md, sd and bd, whose velocities lie half a step behind the positions. */
#include "dynamics/integrate/stepper.h"

/* The constraints' virial must answer the plain sum of the forces, so it comes from a trial move with those. */
static saltus_status turn_to_slow_kick(Dynamics *dynamics, Queue queue, Step step, Move *leap, saltus_error *error) {
  if (leap->flags & MOVE_STRESS && update_constrains(&dynamics->update))
    TRY(update_try(&dynamics->update, queue, *leap, error));
  leap->flags &= ~MOVE_STRESS;
  TRY(slow_forces_top_up(&dynamics->slow, queue, step, error));
  return sites_spread(dynamics->sites, queue, SITES_UNFUSED, (Step){.offset = step.offset}, error);
}

/* dEkin/dlambda has the velocities of the kinetic energy: those of both half steps, less any flow. */
static saltus_status tally_masses(const Dynamics *dynamics, Queue queue, Step step, saltus_error *error) {
  const Perturbed *perturbed = &dynamics->perturbed;
  const Couplings *couplings = &dynamics->couplings;
  if (!(step.flags & STEP_ENERGY) || !perturbed->has_masses) return SALTUS_OK;
  if (couplings->deform.reduction) return deform_tally_masses(&couplings->deform, perturbed, queue, error);
  if (couplings->cosine_flow.reduction)
    return cosine_flow_tally_masses(&couplings->cosine_flow, perturbed, queue, error);
  TRY(perturbed_tally_masses(perturbed, queue, step, dynamics->update.old_v, 0.5F, error));
  return perturbed_tally_masses(perturbed, queue, step, dynamics->update.v, 0.5F, error);
}

static saltus_status prime(Couplings *couplings, Queue queue, Step step, saltus_error *error) {
  TRY(couplings_measure_flow(couplings, queue, error));
  return couplings_after(couplings, queue, step, error);
}

static saltus_status advance(Dynamics *dynamics, Queue queue, Step step, saltus_error *error) {
  static const int baths[INTEGRATOR_COUNT] = {[INTEGRATOR_SD] = MOVE_FRICTION, [INTEGRATOR_BD] = MOVE_COLLISIONS};
  const Integrator integrator = dynamics->system->input->parameters.integrator;
  Couplings *couplings = &dynamics->couplings;
  const bool scales_kick = step.flags & (STEP_THERMOSTAT | STEP_PISTON);
  const bool measures = step.flags & (STEP_KEEP_KINETICS | STEP_ENERGY);
  Move leap = stepper_plain_drift(dynamics, step);
  leap.kick = integrator == INTEGRATOR_BD ? leap.dt / 2 : leap.dt;
  leap.flags = baths[integrator] | (scales_kick ? MOVE_SCALING : 0) | (measures ? MOVE_KEEP_OLD : MOVE_EXPIRE) |
               (step_needs_pressure(step) ? MOVE_STRESS : 0);

  TRY(perturbed_follow(&dynamics->perturbed, queue, step, error));
  if (baths[integrator] || scales_kick || measures) TRY(couplings_anneal(couplings, queue, step, error));
  if (scales_kick) TRY(couplings_before(couplings, queue, step, error));
  if (step.flags & STEP_THERMOSTAT) TRY(deform_hold_flow(&couplings->deform, queue, error));
  TRY(cosine_flow_drive(&couplings->cosine_flow, queue, scales_kick, error));
  if (slow_forces_are_shown(&dynamics->slow, step)) TRY(turn_to_slow_kick(dynamics, queue, step, &leap, error));
  TRY(stepper_move(dynamics, queue, step, leap, error));
  if (measures) TRY(couplings_measure_flow(couplings, queue, error));
  TRY(tally_masses(dynamics, queue, step, error));
  if (measures) TRY(couplings_after(couplings, queue, step, error));
  TRY(couplings_adjust(couplings, queue, step.flags, error));
  return deform_next_box(&couplings->deform, queue, step, error);
}

const Stepper leap_frog_stepper = {.first_move = stepper_step_back, .prime = prime, .advance = advance};
