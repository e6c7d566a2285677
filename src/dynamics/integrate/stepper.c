#include "dynamics/integrate/stepper.h"

Move stepper_plain_drift(const Dynamics *dynamics, Step step) {
  const Parameters *parameters = &dynamics->system->input->parameters;
  Move move = update_plain_drift(parameters->dt);
  move.seed = parameters->ld_seed;
  move.offset = step.offset;
  return move;
}

Move stepper_step_back(double dt) {
  Move backwards = update_plain_drift(-dt);
  backwards.drift = 0;
  return backwards;
}

saltus_status stepper_move(Dynamics *dynamics, Queue queue, Step step, Move move, saltus_error *error) {
  TRY(update_move(&dynamics->update, queue, move, error));
  TRY(perturbed_tally(&dynamics->perturbed, queue, step, error));
  const StepContext context = step_context(queue, step, dynamics->update.arrays, dynamics->update.sums);
  for (int h = 0; h < dynamics->hook_count; h++)
    TRY(dynamics->hooks[h].after_move(dynamics->hooks[h].self, &context, error));
  return SALTUS_OK;
}
