#include "system/arrays.h"

saltus_status atom_arrays_create(Decomposition *decomposition, AtomArrays *arrays, saltus_error *error) {
  TRY(locals_array(decomposition, NULL, sizeof(float4), &arrays->xq, error));
  return saltus_buffer_create(decomposition->device->handle, sizeof(Cell), &arrays->cell, error);
}

saltus_status atom_arrays_set_positions(const AtomArrays *arrays, const System *system,
                                        const Decomposition *decomposition, const Box *box, const float (*x)[3],
                                        saltus_error *error) {
  const Parameters *p = &system->input->parameters;
  const Locals *locals = &decomposition->locals;
  const Queue queue = {.stream = decomposition->device->stream};
  TRY(decomposition_repartition(decomposition, queue, REPARTITION_BY_NUMBER, error));
  const Cell cell = p->pbc == PBC_XY ? cell_as_slab(cell_from_box(box), (float)p->wall_ewald_zfac) : cell_from_box(box);
  TRY(device_upload(decomposition->device, arrays->cell, &cell, sizeof cell, error));
  SCRATCH_ARENA(scratch);
  NEW(scratch, float4, xq, (size_t)locals->home, error);
  for (int place = 0; place < locals->home; place++) {
    const int i = local_atom(locals, place);
    xq[place] = make_float4(x[i][0], x[i][1], x[i][2], system->atoms.charge[i]);
  }
  TRY(device_upload(decomposition->device, arrays->xq, xq, locals->home * sizeof *xq, error));
  return decomposition_import_positions(decomposition, queue, error);
}

saltus_status step_sums_create(const System *system, Decomposition *decomposition, StepSums *sums,
                               saltus_error *error) {
  saltus_device *device = decomposition->device->handle;
  TRY(locals_array(decomposition, NULL, 3 * sizeof(int64_t), &sums->force, error));
  sums->slow_force = sums->force;
  sums->force_scale = system->scales.force;
  TRY(saltus_buffer_create(device, sizeof(Tally), &sums->tally, error));
  return saltus_buffer_create(device, sizeof(Status), &sums->status, error);
}
