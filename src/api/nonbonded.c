/* The pair term, driven by a caller in place of the schedule. */
#include <stdlib.h>

#include "api/floats.h"
#include "api/pair_input.h"
#include "api/sized.h"

extern const saltus_program_source nonbonded_program;

enum { TIME_UPLOAD, TIME_SEARCH, TIME_FORCES, TIME_DOWNLOAD, TIME_COUNT };

typedef struct Pinned {
  Cell cell;
  Status status;
  Tally tally;
} Pinned;

struct saltus_nonbonded {
  Arena arena;
  RunInput input;
  System system;
  ListPlan plan;
  ForceTerm term;
  PairList *list;
  saltus_kernel *follow, *take;
  saltus_buffer *x, *f;
  void *host_x, *host_f;
  Pinned *pinned;
  saltus_event *uploaded, *done;
  saltus_timer *timers[TIME_COUNT]; /* NULL unless timed */
  bool has_lists, launched;
  Step step; /* the flags of the last launch, and the offset of the next */
  saltus_nonbonded_results results;
};

static saltus_status set_up(saltus_nonbonded *self, const saltus_nonbonded_model *model, saltus_error *error) {
  System *system = &self->system;
  TRY(pair_input_create(model, &self->arena, &self->input, &self->plan, error));
  TRY(system_create(&self->input, model->device, model->host_threads, system, error));
  TRY(pairs_create(system, &self->plan, &self->term, &self->list, error));
  const KernelName kernels[] = {{"follow_atoms", &self->follow}, {"take_forces", &self->take}, {0}};
  TRY(system_build(system, &nonbonded_program, NULL, 0, NULL, kernels, error));
  TRY(saltus_buffer_create(system->device, model->atom_count * sizeof(Vec), &self->x, error));
  TRY(saltus_buffer_create(system->device, model->atom_count * sizeof(Vec), &self->f, error));
  TRY(saltus_buffer_mirror(self->x, &self->host_x, error));
  TRY(saltus_buffer_mirror(self->f, &self->host_f, error));
  void *pinned = NULL;
  TRY(saltus_pinned_create(system->device, sizeof(Pinned), &pinned, error));
  self->pinned = pinned;
  TRY(saltus_event_create(system->device, &self->uploaded, error));
  TRY(saltus_event_create(system->device, &self->done, error));
  for (int t = 0; t < TIME_COUNT && model->timed; t++)
    TRY(saltus_timer_create(system->device, &self->timers[t], error));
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
  if (status == SALTUS_OK) {
    *nonbonded = made;
  } else {
    saltus_nonbonded_destroy(made);
  }
  return status;
}

void saltus_nonbonded_destroy(saltus_nonbonded *nonbonded) {
  if (!nonbonded) return;
  system_destroy(&nonbonded->system);
  arena_release(&nonbonded->arena);
  free(nonbonded);
}

saltus_status saltus_nonbonded_upload(saltus_nonbonded *nonbonded, const float *positions, const float *box,
                                      saltus_error *error) {
  const System *system = &nonbonded->system;
  const int count = system->atoms.count;
  saltus_stream *stream = system->stream;
  Box read;
  TRY(floats_check("positions", positions, 3 * (size_t)count, error));
  TRY(floats_to_box(box, 3, &read, error));
  TRY(saltus_event_wait(nonbonded->uploaded, error));
  memcpy(nonbonded->host_x, positions, count * sizeof(Vec));
  nonbonded->pinned->cell = cell_from_box(&read);
  TRY(saltus_timer_open(stream, nonbonded->timers[TIME_UPLOAD], error));
  TRY(saltus_upload_async(stream, nonbonded->x, 0, nonbonded->host_x, count * sizeof(Vec), error));
  TRY(saltus_upload_async(stream, system->cell, 0, &nonbonded->pinned->cell, sizeof(Cell), error));
  TRY(saltus_event_record(stream, nonbonded->uploaded, error));
  TRY(SALTUS_LAUNCH(stream, nonbonded->follow, saltus_config_items(nonbonded->follow, count, 256), error, count,
                    nonbonded->x, system->cell, system->xq));
  return saltus_timer_close(stream, nonbonded->timers[TIME_UPLOAD], error);
}

static saltus_status explain(const Status *status, saltus_error *error) {
  if (!status->faults) return SALTUS_OK;
  if (status->faults & FAULT_BOX) return FAIL(error, SALTUS_ERROR_UNSTABLE, "The box is too small for the cut-off.");
  return FAIL(error, SALTUS_ERROR_UNSTABLE, "A force is absurdly large. Look for overlapping atoms.");
}

static saltus_status build(saltus_nonbonded *self, Status *status, saltus_error *error) {
  const System *system = &self->system;
  const Queue queue = {system->stream, NULL};
  TRY(saltus_clear(queue.stream, system->status, error));
  TRY(saltus_timer_open(queue.stream, self->timers[TIME_SEARCH], error));
  TRY(pair_list_wrap(self->list, queue, error));
  TRY(self->term.prepare(self->term.self, queue, error));
  TRY(saltus_timer_close(queue.stream, self->timers[TIME_SEARCH], error));
  return saltus_download(queue.stream, status, system->status, 0, sizeof *status, error);
}

saltus_status saltus_nonbonded_search(saltus_nonbonded *nonbonded, saltus_error *error) {
  Status status;
  nonbonded->has_lists = false;
  TRY(build(nonbonded, &status, error));
  while (status.faults & FAULT_LIST_ROOM) {
    TRY(pair_list_grow(nonbonded->list, error));
    TRY(build(nonbonded, &status, error));
  }
  TRY(explain(&status, error));
  nonbonded->has_lists = true;
  nonbonded->step.offset = 0;
  return SALTUS_OK;
}

static saltus_status download(saltus_nonbonded *self, saltus_error *error) {
  const System *system = &self->system;
  saltus_stream *stream = system->stream;
  TRY(saltus_timer_open(stream, self->timers[TIME_DOWNLOAD], error));
  TRY(SALTUS_LAUNCH(stream, self->take, saltus_config_items(self->take, system->atoms.count, 256), error,
                    system->atoms.count, system->force, self->f));
  TRY(saltus_download_async(stream, self->host_f, self->f, 0, saltus_buffer_size(self->f), error));
  TRY(saltus_download_async(stream, &self->pinned->status, system->status, 0, sizeof(Status), error));
  if (self->step.flags & STEP_VIRIAL)
    TRY(saltus_download_async(stream, &self->pinned->tally, system->tally, 0, sizeof(Tally), error));
  TRY(saltus_timer_close(stream, self->timers[TIME_DOWNLOAD], error));
  return saltus_event_record(stream, self->done, error);
}

saltus_status saltus_nonbonded_launch(saltus_nonbonded *nonbonded, int flags, saltus_error *error) {
  if (flags & ~(SALTUS_NONBONDED_VIRIAL | SALTUS_NONBONDED_ENERGIES)) {
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "There are no such flags as %d.", flags);
  }
  if (!nonbonded->has_lists)
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "There are no lists after a failure. Search again.");
  const Queue queue = {nonbonded->system.stream, NULL};
  Step *step = &nonbonded->step;
  step->flags = STEP_TRUE_FORCES | (flags ? STEP_VIRIAL : 0) | (flags & SALTUS_NONBONDED_ENERGIES ? STEP_ENERGY : 0);
  if (flags) TRY(saltus_clear(queue.stream, nonbonded->system.tally, error));
  TRY(saltus_timer_open(queue.stream, nonbonded->timers[TIME_FORCES], error));
  TRY(nonbonded->term.compute(nonbonded->term.self, queue, *step, error));
  TRY(saltus_timer_close(queue.stream, nonbonded->timers[TIME_FORCES], error));
  /* Offset 0 is the search's; the others matter only to whose turn it is to be pruned. */
  step->offset = step->offset % nonbonded->plan.prune_interval + 1;
  nonbonded->launched = true;
  return download(nonbonded, error);
}

saltus_status saltus_nonbonded_wait(saltus_nonbonded *nonbonded, const saltus_nonbonded_results **results,
                                    saltus_error *error) {
  *results = NULL;
  if (!nonbonded->launched) return FAIL(error, SALTUS_ERROR_ARGUMENT, "Nothing has been launched.");
  TRY(saltus_event_wait(nonbonded->done, error));
  if (nonbonded->pinned->status.faults) nonbonded->has_lists = false;
  TRY(explain(&nonbonded->pinned->status, error));
  const Tally *tally = &nonbonded->pinned->tally;
  const int flags = nonbonded->step.flags;
  saltus_nonbonded_results *own = &nonbonded->results;
  own->forces = nonbonded->host_f;
  own->vdw_energy = flags & STEP_ENERGY ? sum_value(tally->energy[INTERACTION_LJ]) : NAN;
  own->coulomb_energy = flags & STEP_ENERGY ? sum_value(tally->energy[INTERACTION_COULOMB]) : NAN;
  for (int i = 0; i < 9; i++) own->virial[i / 3][i % 3] = flags & STEP_VIRIAL ? sum_value(tally->virial[i]) : NAN;
  double *const seconds[TIME_COUNT] = {&own->upload_seconds, &own->search_seconds, &own->force_seconds,
                                       &own->download_seconds};
  for (int t = 0; t < TIME_COUNT && nonbonded->timers[t]; t++)
    TRY(saltus_timer_read(nonbonded->timers[t], NULL, seconds[t], NULL, error));
  *results = own;
  return SALTUS_OK;
}

saltus_status saltus_nonbonded_poll(saltus_nonbonded *nonbonded, const saltus_nonbonded_results **results,
                                    saltus_error *error) {
  bool done = false;
  *results = NULL;
  TRY(saltus_event_query(nonbonded->done, &done, error));
  return done ? saltus_nonbonded_wait(nonbonded, results, error) : SALTUS_OK;
}
