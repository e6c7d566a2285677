/* What a saltus_simulation is made of: a run whose steps the caller asks for. */
#pragma once

#include "api/external.h"
#include "api/text.h"
#include "device/fork.h"
#include "model/whole.h"
#include "run/run.h"

struct saltus_simulation {
  Run run; /* its `step` is the next to be done, and its input's state is the host's copy of the state */
  RunOptions options;
  atomic_bool busy;
  saltus_error breakdown; /* a failure that left the device in no known state */
  Parameters given;       /* the input's, without the settings */

  /* The run's engine is one of these. The second is made when the settings first need the Ewald sum of a crystal, and
   * borrows the first's device, on which the caller may have kernels and buffers. */
  Simulation *engines[2];
  SplitChoice first_coulomb;
  State first_state; /* if there may be a second, which is planned for that too */
  unsigned changes;  /* a bit for each Change that the caller has made */

  /* Of the present state: the host has it, the device has it, no step has been done, its energies are known. */
  bool on_host, on_device, fresh, evaluated;
  Arena state_arena;
  double *values, *watched_values, pressure[3][3];
  float (*forces)[3];
  /* Made when first needed: */
  BondGraph bonds;
  const saltus_labels *labels;
  double first_strengths[2]; /* of the input's charges and Lennard-Jones: see parameters.c */

  External external;
  saltus_energy_callback *watch;
  void *watcher;

  bool attached, at_checkpoint;
  int thread_generation; /* see device/fork.h */
  Arena start_arena, output_arena;
};

/* The body of a public call that does `call`, one at a time and never with a NULL `error`. */
#define GUARDED(simulation, error, call)    \
  saltus_error unseen;                      \
  if (!(error)) (error) = &unseen;          \
  TRY(handle_enter(simulation, error));     \
  const saltus_status guarded = (call);     \
  atomic_store(&(simulation)->busy, false); \
  return guarded

/* A fork has no output thread, and must leave the files as they are. */
bool handle_has_parents_files(const saltus_simulation *simulation);

saltus_status handle_enter(saltus_simulation *simulation, saltus_error *error);

/* `action` completes "Cannot ...". */
saltus_status handle_need_dynamics(const saltus_simulation *simulation, const char *action, saltus_error *error);

/* Call once, when the run has its engine and nothing is set. */
saltus_status handle_keep_input(saltus_simulation *simulation, saltus_error *error);
/* Replaces all settings by ones that have been checked. Call handle_changed afterwards. */
saltus_status handle_use_settings(saltus_simulation *simulation, Settings settings, saltus_error *error);

/* Brings the host's copy of the state up to date. */
saltus_status handle_fetch(saltus_simulation *simulation, saltus_error *error);
/* The same, before that copy or a parameter changes. Velocity Verlet first ends the last step by the old values. */
saltus_status handle_fetch_for_change(saltus_simulation *simulation, saltus_error *error);
/* Makes a copy of `state` the present one. */
saltus_status handle_adopt(saltus_simulation *simulation, const State *state, saltus_error *error);
/* Call after changing the host's copy, or a parameter. */
void handle_changed(saltus_simulation *simulation);

/* Steps up to `end`. A replay writes nothing. */
saltus_status handle_advance(saltus_simulation *simulation, int64_t end, bool replay, saltus_error *error);

/* Calls `look` with these REPORT_ contents of the present step, which stays to be done. */
typedef saltus_status Look(void *self, const Report *report, saltus_error *error);
saltus_status handle_preview(saltus_simulation *simulation, int contents, Look *look, void *self, saltus_error *error);

/* The energies and forces of a state like the host's, but for its positions and box. */
saltus_status handle_try_pose(saltus_simulation *simulation, const State *pose, Report *report, saltus_error *error);

/* Keeps `error` as the answer to later calls, and closes the files. */
saltus_status handle_break_down(saltus_simulation *simulation, saltus_error *error);

/* For a `status` of the engine. Any failure but a blow-up has left the device in no known state. */
saltus_status handle_judge(saltus_simulation *simulation, saltus_status status, saltus_error *error);

saltus_status handle_need_bonds(saltus_simulation *simulation, saltus_error *error);

/* Ends the attached files, if any, after steps that ended with `status` and `error`. */
saltus_status handle_close_files(saltus_simulation *simulation, saltus_status status, saltus_error *error);
/* Lets go of them without a word. */
void handle_forget_files(saltus_simulation *simulation);
