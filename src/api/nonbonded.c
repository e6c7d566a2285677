/* The pair term, driven by a caller in place of the schedule. */
#include <stdlib.h>

#include "api/locality.h"
#include "api/pair_input.h"
#include "api/sized.h"
#include "base/demand.h"

struct saltus_nonbonded {
  RunInput input;
  System system;
  Device device;
  Decomposition decomposition;
  Locality local, non_local;
  saltus_event *placed; /* the last upload's box and home atoms */
  bool has_halo, has_lists;
};

static saltus_status set_up_halo(saltus_nonbonded *self, const saltus_nonbonded_model *model, saltus_error *error) {
  const Locality *local = &self->local;
  Locality *other = &self->non_local;
  *other = (Locality){.device = local->device,
                      .context = local->context,
                      .follow = local->follow,
                      .take = local->take,
                      .first = local->end,
                      .end = model->atom_count};
  TRY(pairs_create_non_local(&local->term, &other->term, &other->list, error));
  TRY(saltus_event_create(local->device, &self->placed, error));
  TRY(locality_set_up(other, SALTUS_PRIORITY_HIGH, model->timed, error));
  return locality_upload(other, model->positions + 3 * (size_t)other->first, NULL, error);
}

static saltus_status set_up(saltus_nonbonded *self, const saltus_nonbonded_model *model, saltus_error *error) {
  System *system = &self->system;
  Device *device = &self->device;
  AtomArrays arrays = {0};
  Locality *local = &self->local;
  ListPlan plan;
  TRY(pair_input_create(model, &device->arena, &self->input, &plan, error));
  TRY(system_create(&self->input, false, &device->arena, system, error));
  TRY(device_open(device, model->device, model->host_threads, error));
  self->decomposition = decomposition_single(device, model->atom_count);
  TRY(atom_arrays_create(&self->decomposition, &arrays, error));
  const State *start = &self->input.state;
  TRY(atom_arrays_set_positions(&arrays, system, &self->decomposition, &start->box, (const float(*)[3])start->x,
                                error));
  self->has_halo = model->halo_count > 0;
  *local = (Locality){.device = device->handle,
                      .context = {.xq = arrays.xq, .cell = arrays.cell, .force_scale = system->scales.force}};
  local->end = self->decomposition.locals.home = model->atom_count - (int)model->halo_count;
  TRY(pairs_create(&(TermSetup){system, device, &self->decomposition, plan.outer_radius, .slots = {0}}, &plan,
                   &local->term, &local->list, error));
  TRY(BUILD_KERNELS(device, nonbonded, error, {"follow_atoms", &local->follow}, {"take_forces", &local->take}));
  TRY(locality_set_up(local, self->has_halo ? SALTUS_PRIORITY_LOW : SALTUS_PRIORITY_HIGH, model->timed, error));
  if (self->has_halo) TRY(set_up_halo(self, model, error));
  TRY(saltus_stream_wait(device->stream, error));
  return saltus_nonbonded_search(self, error);
}

saltus_status saltus_nonbonded_create(const saltus_nonbonded_model *model, saltus_nonbonded **nonbonded,
                                      saltus_error *error) {
  *nonbonded = NULL;
  saltus_nonbonded_model known;
  TRY(sized_read(model, &known, sizeof known, error));
  saltus_nonbonded *made = calloc(1, sizeof *made);
  if (!made) return FAIL(error, SALTUS_ERROR_MEMORY, "Out of memory.");
  const saltus_status status = set_up(made, &known, error);
  if (status != SALTUS_OK) saltus_nonbonded_destroy(made);
  *nonbonded = status == SALTUS_OK ? made : NULL;
  return status;
}

void saltus_nonbonded_destroy(saltus_nonbonded *nonbonded) {
  if (!nonbonded) return;
  device_close(&nonbonded->device);
  free(nonbonded);
}

static saltus_status need_halo(const saltus_nonbonded *self, saltus_error *error) {
  return self->has_halo ? SALTUS_OK : FAIL(error, SALTUS_ERROR_ARGUMENT, "The model has no halo.");
}

saltus_status saltus_nonbonded_upload(saltus_nonbonded *nonbonded, const float *positions, const float *box,
                                      saltus_error *error) {
  Locality *local = &nonbonded->local;
  DEMAND(box, error, "The box is NULL.");
  /* The non-local pairs may still be reading the last ones. */
  if (nonbonded->has_halo) TRY(saltus_stream_wait_event(local->stream, nonbonded->non_local.done, error));
  TRY(locality_upload(local, positions, box, error));
  TRY(locality_place(local, error));
  return nonbonded->has_halo ? saltus_event_record(local->stream, nonbonded->placed, error) : SALTUS_OK;
}

saltus_status saltus_nonbonded_upload_halo(saltus_nonbonded *nonbonded, const float *positions, saltus_error *error) {
  TRY(need_halo(nonbonded, error));
  return locality_upload(&nonbonded->non_local, positions, NULL, error);
}

/* Only at its use, since the halo may have come before its box. */
static saltus_status place_halo(saltus_nonbonded *self, saltus_error *error) {
  TRY(saltus_stream_wait_event(self->non_local.stream, self->placed, error));
  return locality_place(&self->non_local, error);
}

saltus_status saltus_nonbonded_search(saltus_nonbonded *nonbonded, saltus_error *error) {
  nonbonded->has_lists = false;
  if (nonbonded->has_halo) {
    TRY(place_halo(nonbonded, error));
    TRY(saltus_stream_wait(nonbonded->non_local.stream, error));
  }
  TRY(locality_search(&nonbonded->local, error));
  if (nonbonded->has_halo) TRY(locality_search(&nonbonded->non_local, error));
  nonbonded->has_lists = true;
  return SALTUS_OK;
}

static saltus_status check_launch(const saltus_nonbonded *self, int flags, saltus_error *error) {
  DEMAND(!(flags & ~(SALTUS_NONBONDED_VIRIAL | SALTUS_NONBONDED_ENERGIES)), error, "There are no such flags as %d.",
         flags);
  DEMAND(self->has_lists, error, "There are no lists after a failure. Search again.");
  return SALTUS_OK;
}

saltus_status saltus_nonbonded_launch(saltus_nonbonded *nonbonded, int flags, saltus_error *error) {
  TRY(check_launch(nonbonded, flags, error));
  return locality_launch(&nonbonded->local, flags, error);
}

saltus_status saltus_nonbonded_launch_non_local(saltus_nonbonded *nonbonded, int flags, saltus_error *error) {
  TRY(need_halo(nonbonded, error));
  TRY(check_launch(nonbonded, flags, error));
  TRY(place_halo(nonbonded, error));
  return locality_launch(&nonbonded->non_local, flags, error);
}

static saltus_status collect(saltus_nonbonded *self, Locality *locality, bool wait,
                             const saltus_nonbonded_results **results, saltus_error *error) {
  *results = NULL;
  if (locality == &self->non_local) TRY(need_halo(self, error));
  const saltus_status status = locality_results(locality, wait, results, error);
  if (status == SALTUS_ERROR_UNSTABLE) self->has_lists = false;
  return status;
}

saltus_status saltus_nonbonded_wait(saltus_nonbonded *nonbonded, const saltus_nonbonded_results **results,
                                    saltus_error *error) {
  return collect(nonbonded, &nonbonded->local, true, results, error);
}

saltus_status saltus_nonbonded_poll(saltus_nonbonded *nonbonded, const saltus_nonbonded_results **results,
                                    saltus_error *error) {
  return collect(nonbonded, &nonbonded->local, false, results, error);
}

saltus_status saltus_nonbonded_wait_non_local(saltus_nonbonded *nonbonded, const saltus_nonbonded_results **results,
                                              saltus_error *error) {
  return collect(nonbonded, &nonbonded->non_local, true, results, error);
}

saltus_status saltus_nonbonded_poll_non_local(saltus_nonbonded *nonbonded, const saltus_nonbonded_results **results,
                                              saltus_error *error) {
  return collect(nonbonded, &nonbonded->non_local, false, results, error);
}
