#include "api/locality.h"

#include "api/floats.h"
#include "base/demand.h"

enum { THREADS = 256 };

typedef struct Pinned {
  Cell cell;
  Status status;
  Tally tally;
} Pinned;

saltus_status locality_set_up(Locality *self, saltus_priority priority, bool timed, saltus_error *error) {
  saltus_device *device = self->device;
  TRY(saltus_stream_create(device, priority, &self->stream, error));
  self->context.queue.stream = self->stream;
  TRY(saltus_buffer_create(device, (self->end - self->first) * sizeof(Vec), &self->x, error));
  TRY(saltus_buffer_create(device, self->end * sizeof(Vec), &self->f, error));
  TRY(saltus_buffer_create(device, sizeof(int64_t[3]) * self->end, &self->context.force, error));
  TRY(saltus_buffer_create(device, sizeof(Tally), &self->context.tally, error));
  TRY(saltus_buffer_create(device, sizeof(Status), &self->context.status, error));
  TRY(saltus_buffer_mirror(self->x, &self->host_x, error));
  TRY(saltus_buffer_mirror(self->f, &self->host_f, error));
  void *pinned = NULL;
  TRY(saltus_pinned_create(device, sizeof(Pinned), &pinned, error));
  self->pinned = pinned;
  TRY(saltus_event_create(device, &self->uploaded, error));
  TRY(saltus_event_create(device, &self->done, error));
  for (int t = 0; t < TIME_COUNT && timed; t++) TRY(saltus_timer_create(device, &self->timers[t], error));
  return SALTUS_OK;
}

saltus_status locality_upload(Locality *self, const float *positions, const float *box, saltus_error *error) {
  const size_t bytes = saltus_buffer_size(self->x);
  Box read;
  TRY(floats_check("positions", positions, bytes / sizeof(float), error));
  if (box) TRY(floats_to_box(box, 3, &read, error));
  TRY(saltus_event_wait(self->uploaded, error));
  memcpy(self->host_x, positions, bytes);
  TRY(saltus_timer_open(self->stream, self->timers[TIME_UPLOAD], error));
  TRY(saltus_upload_async(self->stream, self->x, 0, self->host_x, bytes, error));
  if (box) {
    self->pinned->cell = cell_from_box(&read);
    TRY(saltus_upload_async(self->stream, self->context.cell, 0, &self->pinned->cell, sizeof(Cell), error));
  }
  TRY(saltus_timer_close(self->stream, self->timers[TIME_UPLOAD], error));
  return saltus_event_record(self->stream, self->uploaded, error);
}

saltus_status locality_place(Locality *self, saltus_error *error) {
  return SALTUS_LAUNCH(self->stream, self->follow, saltus_config_items(self->follow, self->end - self->first, THREADS),
                       error, self->first, self->end, self->x, self->context.cell, self->context.xq);
}

static saltus_status explain(const Status *status, saltus_error *error) {
  if (!status->faults) return SALTUS_OK;
  if (status->faults & FAULT_BOX) return FAIL(error, SALTUS_ERROR_UNSTABLE, "The box is too small for the cut-off.");
  return FAIL(error, SALTUS_ERROR_UNSTABLE, "A force is absurdly large. Look for overlapping atoms.");
}

static saltus_status build(Locality *self, Status *status, saltus_error *error) {
  TRY(saltus_clear(self->stream, self->context.status, error));
  TRY(saltus_timer_open(self->stream, self->timers[TIME_SEARCH], error));
  TRY(pair_list_wrap(self->list, &self->context, error));
  TRY(pair_list_build(self->list, &self->context, error));
  TRY(saltus_timer_close(self->stream, self->timers[TIME_SEARCH], error));
  return saltus_download(self->stream, status, self->context.status, 0, sizeof *status, error);
}

saltus_status locality_search(Locality *self, saltus_error *error) {
  Status status;
  self->list->is_empty = false;
  self->context.step.offset = 0;
  TRY(build(self, &status, error));
  while (status.faults & FAULT_LIST_ROOM) {
    TRY(pair_list_grow(self->list, error));
    TRY(build(self, &status, error));
  }
  TRY(explain(&status, error));
  return self->list->local ? pair_list_check_empty(self->list, error) : SALTUS_OK;
}

static saltus_status download(Locality *self, saltus_error *error) {
  saltus_stream *stream = self->stream;
  TRY(saltus_timer_open(stream, self->timers[TIME_DOWNLOAD], error));
  TRY(SALTUS_LAUNCH(stream, self->take, saltus_config_items(self->take, self->end, THREADS), error, self->end,
                    self->context.force, self->context.force_scale, self->f, self->context.status));
  TRY(saltus_download_async(stream, self->host_f, self->f, 0, saltus_buffer_size(self->f), error));
  TRY(saltus_download_async(stream, &self->pinned->status, self->context.status, 0, sizeof(Status), error));
  if (self->context.step.flags & STEP_VIRIAL)
    TRY(saltus_download_async(stream, &self->pinned->tally, self->context.tally, 0, sizeof(Tally), error));
  TRY(saltus_timer_close(stream, self->timers[TIME_DOWNLOAD], error));
  return saltus_event_record(stream, self->done, error);
}

saltus_status locality_launch(Locality *self, int flags, saltus_error *error) {
  Step *step = &self->context.step;
  step->flags = STEP_TRUE_FORCES | (flags ? STEP_VIRIAL : 0) | (flags & SALTUS_NONBONDED_ENERGIES ? STEP_ENERGY : 0);
  if (flags) TRY(saltus_clear(self->stream, self->context.tally, error));
  TRY(saltus_timer_open(self->stream, self->timers[TIME_FORCES], error));
  TRY(self->term.compute(self->term.self, &self->context, error));
  TRY(saltus_timer_close(self->stream, self->timers[TIME_FORCES], error));
  /* Offset 0 is the search's; the last of the others is a pruning's. */
  step->offset = step->offset % self->list->shape.prune_interval + 1;
  self->launched = true;
  return download(self, error);
}

saltus_status locality_results(Locality *self, bool wait, const saltus_nonbonded_results **results,
                               saltus_error *error) {
  DEMAND(self->launched, error, "Nothing has been launched.");
  bool done = true;
  TRY(wait ? saltus_event_wait(self->done, error) : saltus_event_query(self->done, &done, error));
  if (!done) return SALTUS_OK;
  TRY(explain(&self->pinned->status, error));
  const Tally *tally = &self->pinned->tally;
  const int flags = self->context.step.flags;
  saltus_nonbonded_results *own = &self->results;
  own->forces = self->host_f;
  own->vdw_energy = flags & STEP_ENERGY ? sum_value(tally->energy[INTERACTION_LJ]) : NAN;
  own->coulomb_energy = flags & STEP_ENERGY ? sum_value(tally->energy[INTERACTION_COULOMB]) : NAN;
  for (int i = 0; i < 9; i++) own->virial[i / 3][i % 3] = flags & STEP_VIRIAL ? sum_value(tally->virial[i]) : NAN;
  double *const seconds[TIME_COUNT] = {&own->upload_seconds, &own->search_seconds, &own->force_seconds,
                                       &own->download_seconds};
  for (int t = 0; t < TIME_COUNT && self->timers[t]; t++)
    TRY(saltus_timer_read(self->timers[t], NULL, seconds[t], NULL, error));
  *results = own;
  return SALTUS_OK;
}
