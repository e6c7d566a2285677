#include "dynamics/coupling/cosine_flow.h"

#include "dynamics/coupling/variables.h"
#include "model/readings.h"

saltus_status cosine_flow_create(const Reduction *reduction, CosineFlow *flow, saltus_error *error) {
  const Update *update = reduction->update;
  if (update->system->input->parameters.cos_acceleration == 0) return SALTUS_OK;
  flow->reduction = reduction;
  TRY(saltus_buffer_create(update->device->handle, COSINE_COLUMNS * sizeof(Sum), &flow->sums, error));
  return BUILD_KERNELS(update->device, cosine_flow, error, {"measure_cosine", &flow->measure},
                       {"drive_cosine", &flow->drive}, {"subtract_cosine", &flow->subtract},
                       {"cosine_mass_slopes", &flow->mass_slopes});
}

saltus_status cosine_flow_measure(const CosineFlow *flow, Queue queue, saltus_error *error) {
  const Reduction *reduction = flow->reduction;
  if (!reduction) return SALTUS_OK;
  const Update *update = reduction->update;
  const float dt = (float)update->system->input->parameters.dt;
  TRY(saltus_clear(queue.stream, flow->sums, error));
  ENQUEUE(queue, "cosine flow", flow->measure,
          saltus_config_blocks(flow->measure, reduction->atom_slices, MEASURE_BLOCK, 0), error, reduction->slices,
          reduction->order, reduction->mass, update->arrays->xq, update->v, update->old_v, update->arrays->cell,
          flow->sums, dt);
  return SALTUS_OK;
}

saltus_status cosine_flow_drive(const CosineFlow *flow, Queue queue, bool is_scaled, saltus_error *error) {
  if (!flow->reduction) return SALTUS_OK;
  const Update *update = flow->reduction->update;
  const Parameters *p = &update->system->input->parameters;
  const int count = update->system->atoms.count;
  if (is_scaled) TRY(cosine_flow_measure(flow, queue, error));
  ENQUEUE(queue, "cosine flow", flow->drive, saltus_config_items(flow->drive, count, MEASURE_BLOCK), error,
          update->arrays->xq, flow->reduction->mass, update->group, update->arrays->cell, update->scaling, flow->sums,
          update->sums->force, update->sums->force_scale, count, (int)is_scaled, (float)p->cos_acceleration,
          (float)p->dt);
  return SALTUS_OK;
}

saltus_status cosine_flow_subtract(const CosineFlow *flow, Queue queue, saltus_error *error) {
  const Reduction *reduction = flow->reduction;
  if (!reduction) return SALTUS_OK;
  const Update *update = reduction->update;
  const float dt = (float)update->system->input->parameters.dt;
  ENQUEUE(queue, "cosine flow", flow->subtract,
          saltus_config_blocks(flow->subtract, reduction->atom_slices, MEASURE_BLOCK, 0), error, reduction->slices,
          reduction->order, reduction->mass, update->arrays->xq, update->v, update->old_v, update->arrays->cell,
          flow->sums, reduction->totals, update->sums->readings, reading_layout(update->system->input).flow, dt);
  return SALTUS_OK;
}

saltus_status cosine_flow_tally_masses(const CosineFlow *flow, const Perturbed *perturbed, Queue queue,
                                       saltus_error *error) {
  const Update *update = perturbed->update;
  const float dt = (float)update->system->input->parameters.dt;
  if (perturbed->atom_count == 0) return SALTUS_OK;
  ENQUEUE(queue, "Perturbed masses", flow->mass_slopes,
          saltus_config_items(flow->mass_slopes, perturbed->atom_count, MEASURE_BLOCK), error, perturbed->atom_count,
          perturbed->atoms, update->arrays->xq, update->v, update->old_v, update->arrays->cell, flow->sums,
          update->sums->tally, dt);
  return SALTUS_OK;
}
