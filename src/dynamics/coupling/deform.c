#include "dynamics/coupling/deform.h"

enum { DEFORM_BLOCK = 256 };

saltus_status deform_create(const Reduction *reduction, Deform *deform, saltus_error *error) {
  const Update *update = reduction->update;
  const Parameters *parameters = &update->system->input->parameters;
  *deform = (Deform){.settings = {.first_step = parameters->init_step, .dt = parameters->dt}};
  if (!parameters_deform(parameters)) return SALTUS_OK;
  deform->reduction = reduction;
  memcpy(deform->settings.first_box.m, update->system->input->state.box.m, sizeof(Matrix));
  memcpy(deform->settings.rate.m, parameters->deform, sizeof(Matrix));
  for (int atom = 0; atom < update->system->atoms.count; atom++) deform->settings.mass += update->mass[atom];
  if (locals_are_fixed(&update->decomposition->locals))
    TRY(saltus_buffer_create(update->device->handle, saltus_buffer_size(update->arrays->xq), &deform->unwrapped,
                             error));
  TRY(saltus_buffer_create(update->device->handle, sizeof(Sum) * 2 * FLOW_COLUMNS, &deform->sums, error));
  return BUILD_KERNELS(update->device, deform, error, {"follow_wrap", &deform->follow_wrap},
                       {"hold_flow", &deform->hold_flow}, {"measure_flow", &deform->measure_flow},
                       {"replace_kinetics", &deform->replace_kinetics}, {"deformed_mass_slopes", &deform->mass_slopes},
                       {"deform_box", &deform->deform_box});
}

saltus_status deform_before_wrap(const Deform *deform, Queue queue, saltus_error *error) {
  if (!deform->unwrapped) return SALTUS_OK;
  return saltus_copy(queue.stream, deform->unwrapped, 0, deform->reduction->update->arrays->xq, 0,
                     saltus_buffer_size(deform->unwrapped), error);
}

saltus_status deform_after_wrap(const Deform *deform, Queue queue, saltus_error *error) {
  if (!deform->unwrapped) return SALTUS_OK;
  const Update *update = deform->reduction->update;
  ENQUEUE(queue, "deformation", deform->follow_wrap,
          saltus_config_items(deform->follow_wrap, update->system->atoms.count, DEFORM_BLOCK), error, deform->unwrapped,
          update->arrays->xq, update->arrays->cell, update->v, update->system->atoms.count,
          SALTUS_STRUCT(deform->settings));
  return SALTUS_OK;
}

saltus_status deform_hold_flow(const Deform *deform, Queue queue, saltus_error *error) {
  if (!deform->reduction) return SALTUS_OK;
  const Update *update = deform->reduction->update;
  ENQUEUE(queue, "deformation", deform->hold_flow,
          saltus_config_items(deform->hold_flow, update->decomposition->locals.home, DEFORM_BLOCK), error,
          update->arrays->xq, deform->reduction->mass, update->arrays->cell, update->scaling, update->sums->force,
          update->sums->force_scale, update->decomposition->locals.home, SALTUS_STRUCT(deform->settings));
  return SALTUS_OK;
}

saltus_status deform_measure(const Deform *deform, Queue queue, saltus_error *error) {
  const Reduction *reduction = deform->reduction;
  if (!reduction) return SALTUS_OK;
  TRY(saltus_clear(queue.stream, deform->sums, error));
  ENQUEUE(queue, "deformation", deform->measure_flow,
          saltus_config_blocks(deform->measure_flow, 2 * (int64_t)reduction->atom_slices, MEASURE_BLOCK, 0), error,
          reduction->slices, reduction->order, reduction->mass, reduction->update->arrays->xq, reduction->update->v,
          reduction->update->old_v, reduction->update->arrays->cell, deform->sums, SALTUS_STRUCT(deform->settings));
  const SumRange sums = {deform->sums, 0, saltus_buffer_size(deform->sums)};
  return decomposition_sum(reduction->update->decomposition, queue, &sums, 1, error);
}

saltus_status deform_subtract(const Deform *deform, Queue queue, saltus_error *error) {
  if (!deform->reduction) return SALTUS_OK;
  ENQUEUE(queue, "deformation", deform->replace_kinetics, saltus_config_items(deform->replace_kinetics, 18, 32), error,
          deform->sums, deform->reduction->totals, SALTUS_STRUCT(deform->settings));
  return SALTUS_OK;
}

saltus_status deform_tally_masses(const Deform *deform, const Perturbed *perturbed, Queue queue, saltus_error *error) {
  const Update *update = perturbed->update;
  if (perturbed->atom_count == 0) return SALTUS_OK;
  ENQUEUE(queue, "Perturbed masses", deform->mass_slopes,
          saltus_config_items(deform->mass_slopes, perturbed->atom_count, DEFORM_BLOCK), error, perturbed->atom_count,
          perturbed->atoms, update->arrays->xq, update->v, update->old_v, update->arrays->cell, deform->sums,
          update->sums->tally, SALTUS_STRUCT(deform->settings));
  return SALTUS_OK;
}

saltus_status deform_next_box(const Deform *deform, Queue queue, Step step, saltus_error *error) {
  if (!deform->reduction) return SALTUS_OK;
  ENQUEUE(queue, "deformation", deform->deform_box, saltus_config_blocks(deform->deform_box, 1, 1, 0), error,
          deform->reduction->update->arrays->cell, deform->reduction->update->sums->status,
          SALTUS_STRUCT(deform->settings), step.offset);
  return SALTUS_OK;
}
