/* What the schedule knows of a force term. Terms run side by side: each reads its context's positions and cell, and
 * adds to its forces and, as the step's flags ask, to its tally. The hooks only enqueue, so graphs can capture them.
 * With several ranks there are no graphs, and all ranks call the same hooks, which may wait for each other. */
#pragma once

#include <stdio.h>

#include "system/arrays.h"

/* What a program may set between steps. The last is a module's `setting`. */
typedef enum Change { CHANGE_CHARGES, CHANGE_LENNARD_JONES, CHANGE_RESTRAINT_CENTRES, CHANGE_MODULE } Change;

/* The collective variables of the Parameters, which one term computes for the bias of a later one. That one calls
 * `measure`, sets its variables' forces, and calls `exert`. */
typedef struct Variables {
  const void *self;
  saltus_buffer *states; /* a VariableState for each */
  saltus_status (*measure)(const void *self, const StepContext *context, saltus_error *error);
  saltus_status (*exert)(const void *self, const StepContext *context, saltus_error *error);
} Variables;

typedef struct ForceTerm {
  void *self;
  /* At each list build, after atoms were moved into the box and before `compute`. May be NULL. */
  saltus_status (*prepare)(void *self, const StepContext *context, saltus_error *error);
  /* NULL, like `move_lambda`, `relax` and `variables`, if the input has no use for the term. */
  saltus_status (*compute)(void *self, const StepContext *context, saltus_error *error);
  /* May be NULL. The rest of `compute`, after that of all terms: it waits for other ranks. */
  saltus_status (*conclude)(void *self, const StepContext *context, saltus_error *error);
  /* These three may be NULL too. The first comes after the positions of a run's state are on the device, the second
   * before the first step of a run input, and the third after each step's atoms have moved. */
  saltus_status (*load)(void *self, const StepContext *context, const State *state, saltus_error *error);
  saltus_status (*begin)(void *self, const StepContext *context, int64_t step, saltus_error *error);
  saltus_status (*after_move)(void *self, const StepContext *context, saltus_error *error);
  /* May be NULL. In a step with STEP_MOVE_LAMBDA, between its frame and the atoms' move: see forces/lambda_walk.h. */
  saltus_status (*move_lambda)(void *self, const StepContext *context, saltus_error *error);
  /* May be NULL. After the forces of all terms: it may wait for the device, move particles that have no mass, and have
   * the step's forces computed `again`. No graph holds such a step. */
  saltus_status (*relax)(void *self, const StepContext *context, bool *again, saltus_error *error);
  /* May be NULL. Its lines for the end of the log. */
  void (*summarise)(const void *self, FILE *out);
  /* On the host: completes a step's readings from its energy `terms`. May be NULL. */
  void (*finish)(const void *self, const double *terms, double *readings);
  /* Follows a change of the system, with the device idle and without compiling. If it is NULL, neither charges nor
   * Lennard-Jones parameters can be set. */
  saltus_status (*refresh)(void *self, Change change, saltus_error *error);
  const Variables *variables; /* in place of `compute` */
  bool moves_atoms;           /* in `after_move` */
  int only_with;              /* step flags without which `compute` has nothing to do */
  char description[256];      /* a line for the log */
} ForceTerm;

/* A module's parts of what all modules share on the device. See methods/module.h. */
typedef struct ModuleSlots {
  int first_state, first_reading;
  int energy; /* in Tally.module_energy */
  Fault fault;
  int step_flag; /* this bit of a Step's flags, and the next */
} ModuleSlots;

/* What a term is made from. The parts outlive the term. */
typedef struct TermSetup {
  const System *system;
  Device *device;
  Decomposition *decomposition;
  double list_radius; /* a list to here, made at a build, keeps the input's tolerances until the next */
  /* For a module's term: */
  ModuleSlots slots;
  saltus_buffer *module_state;
  const Variables *variables; /* an earlier term's, or NULL */
} TermSetup;

/* Fills in `term`, which starts as zeros. */
typedef saltus_status ForceTermCreate(const TermSetup *setup, ForceTerm *term, saltus_error *error);

/* The `refresh` of a term that no Change concerns. */
static inline saltus_status term_is_unchanged(void *self, Change change, saltus_error *error) {
  (void)self, (void)change, (void)error;
  return SALTUS_OK;
}
