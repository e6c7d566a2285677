#include "engine/forces.h"

#include "dynamics/slow_forces.h"
#include "engine/readings.h"
#include "forces/bias/field.h"
#include "forces/bias/pull.h"
#include "forces/bonded/bonded.h"
#include "forces/dispersion/dispersion.h"
#include "forces/ewald/dipole.h"
#include "forces/ewald/pme.h"
#include "forces/ewald/states.h"
#include "forces/groups/groups.h"
#include "forces/perturbed/perturbed.h"
#include "forces/walls/walls.h"

/* Beside the pairs, which come last: short launches should reach the device before the one that fills it. */
static const struct {
  ForceTermCreate *create;
  Line line;
  bool is_long_range;
} TERMS[] = {{pme_create, LINE_MAIN, true},
             {pme_state_a_create, LINE_MAIN, true},
             {pme_state_b_create, LINE_EXTRA, true},
             {pme_dispersion_create, LINE_EXTRA, true},
             {soft_pairs_create, LINE_SIDE, false},
             {perturbed_listed_create, LINE_SIDE, false},
             {perturbed_masses_create, LINE_SIDE, false},
             {bonded_create, LINE_SIDE, false},
             {dispersion_create, LINE_SIDE, false},
             {dipole_create, LINE_SIDE, false},
             {field_create, LINE_SIDE, false},
             {walls_create, LINE_SIDE, false},
             {groups_create, LINE_SIDE, false},
             {pull_create, LINE_EXTRA, false}};

static const saltus_priority PRIORITIES[LINE_COUNT] = {
    [LINE_BULK] = SALTUS_PRIORITY_LOW, [LINE_SIDE] = SALTUS_PRIORITY_NORMAL, [LINE_EXTRA] = SALTUS_PRIORITY_HIGH};

saltus_status forces_create(System *system, bool moving, Forces *forces, saltus_error *error) {
  *forces = (Forces){.system = system, .streams[LINE_MAIN] = system->stream};
  for (int line = 0; line < LINE_COUNT; line++) {
    if (line != LINE_MAIN) TRY(saltus_stream_create(system->device, PRIORITIES[line], &forces->streams[line], error));
    TRY(saltus_event_create(system->device, &forces->events[line], error));
  }
  TRY(readings_create(system, error));
  TRY(list_plan_choose(system, moving, &forces->plan, error));
  system->list_radius = forces->plan.outer_radius;
  for (size_t t = 0; t < COUNT_OF(TERMS); t++) {
    ForceTerm term = {0};
    TRY(TERMS[t].create(system, &term, error));
    if (!term.compute) continue;
    if (term.pull_centres) forces->pull_centres = term.pull_centres;
    forces->terms[forces->term_count] = term;
    forces->is_long_range[forces->term_count] = TERMS[t].is_long_range;
    forces->lines[forces->term_count++] = TERMS[t].line;
  }
  forces->lines[forces->term_count] = LINE_BULK;
  return pairs_create(system, &forces->plan, &forces->terms[forces->term_count++], &forces->list, error);
}

/* A term adds to whichever buffer the system has for its forces when it is enqueued. */
static saltus_status compute_slow(System *system, const ForceTerm *term, Queue queue, Step step, saltus_error *error) {
  if (!slow_forces_are_needed(step)) return SALTUS_OK;
  saltus_buffer *force = system->force;
  system->force = system->slow_force;
  const saltus_status status = term->compute(term->self, queue, step, error);
  system->force = force;
  return status;
}

saltus_status forces_compute(Forces *forces, Queue queue, Step step, saltus_error *error) {
  if (step.offset == 0) TRY(pair_list_wrap(forces->list, queue, error));
  if (step.flags & STEP_VIRIAL) TRY(saltus_clear(queue.stream, forces->system->tally, error));
  if (step.flags & STEP_ENERGY && forces->system->readings)
    TRY(saltus_clear(queue.stream, forces->system->readings, error));
  TRY(saltus_event_record(queue.stream, forces->events[LINE_MAIN], error));

  bool forked[LINE_COUNT] = {false};
  for (int t = 0; t < forces->term_count; t++) {
    const ForceTerm *term = &forces->terms[t];
    const bool prepares = step.offset == 0 && term->prepare;
    const bool computes = (step.flags & term->only_with) == term->only_with;
    if (!prepares && !computes) continue;
    const Line line = profile_is_serial(queue.profile) ? LINE_MAIN : forces->lines[t];
    const Queue own = {forces->streams[line], queue.profile};
    if (line != LINE_MAIN && !forked[line]) {
      TRY(saltus_stream_wait_event(own.stream, forces->events[LINE_MAIN], error));
      forked[line] = true;
    }
    if (prepares) TRY(term->prepare(term->self, own, error));
    if (!computes) continue;
    const bool is_slow = forces->is_long_range[t] && step.flags & STEP_SPLIT_FORCES;
    TRY(is_slow ? compute_slow(forces->system, term, own, step, error) : term->compute(term->self, own, step, error));
  }
  for (int line = 0; line < LINE_COUNT; line++) {
    if (!forked[line]) continue;
    TRY(saltus_event_record(forces->streams[line], forces->events[line], error));
    TRY(saltus_stream_wait_event(queue.stream, forces->events[line], error));
  }
  return SALTUS_OK;
}

saltus_status forces_load(Forces *forces, const State *state, saltus_error *error) {
  for (const ForceTerm *term = forces->terms; term < forces->terms + forces->term_count; term++) {
    if (term->load) TRY(term->load(term->self, state, error));
  }
  return SALTUS_OK;
}

saltus_status forces_begin(Forces *forces, Queue queue, int64_t step, saltus_error *error) {
  for (const ForceTerm *term = forces->terms; term < forces->terms + forces->term_count; term++) {
    if (term->begin) TRY(term->begin(term->self, queue, step, error));
  }
  return SALTUS_OK;
}

saltus_status forces_make_room(Forces *forces, saltus_error *error) {
  const System *system = forces->system;
  const Queue queue = {system->stream, NULL};
  for (;;) {
    Status status;
    TRY(saltus_clear(queue.stream, system->status, error));
    TRY(pair_list_wrap(forces->list, queue, error));
    TRY(pair_list_build(forces->list, queue, error));
    TRY(saltus_download(queue.stream, &status, system->status, 0, sizeof status, error));
    if (!(status.faults & FAULT_LIST_ROOM)) return saltus_clear(queue.stream, system->status, error);
    TRY(pair_list_grow(forces->list, error));
  }
}
