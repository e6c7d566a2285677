/* What a simulation tells whoever watches it. */
#pragma once

#include "model/energy_groups.h"
#include "model/state.h"

enum { MAX_TEMPERATURE_GROUPS = 256 };

typedef struct Energies {
  /* With the totals: potential, kinetic, total and conserved energy, temperature, pressure and its correction. */
  double term[INTERACTION_COUNT];
  double module_term[MAX_MODULES];
  double virial[3][3], pressure[3][3], box_velocity[3][3];
  Box box; /* the one that GROMACS puts in this step's energy frame */
  double constraint_rmsd;
  double mass_slope; /* the kinetic energy's dH/dlambda, which `term` may have added to that of fep-lambdas */
  double group_temperature[MAX_TEMPERATURE_GROUPS], group_scaling[MAX_TEMPERATURE_GROUPS];
} Energies;

enum {
  REPORT_ENERGIES = 1,
  REPORT_X = 2,
  REPORT_V = 4,
  REPORT_F = 8,
  REPORT_STATE = 16,     /* for a checkpoint */
  REPORT_STEP = 32,      /* nothing but word that the step is done, as soon as it is: for progress and timing */
  REPORT_READINGS = 128, /* without energies, only those that modules set in every step */
  REPORT_MODULES = 256,  /* their state, after the step's forces */
  REPORT_LAST = 64       /* end the run with this step */
};

/* Pointers to what was not asked for are NULL. The others hold only during the call. */
typedef struct Report {
  int64_t step;
  int contents;
  Box box;
  const float (*x)[3], (*v)[3], (*f)[3]; /* x(step), v(step - 1/2), f(step); molecules are not whole */
  const Energies *energies;
  const double *readings;     /* see model/readings.h; they also come with the energies */
  const double *module_state; /* laid out as on the device */
  /* `state` is at the start of the step. A run repeats this one bit for bit if it starts from `origin`, the state at
   * the last list build, with every double unrounded, and asks for the same energies and forces from there on. In a
   * step that builds lists the two are the same object, except where md-vv passes on full steps. */
  const State *state, *origin;
} Report;

typedef struct Observer {
  void *self;
  /* REPORT_ bits. Called once for each step, in order, a few list intervals before the step is done. */
  int (*wants)(void *self, int64_t step);
  /* Called in order, on the simulation's thread, for each step that wanted something and has no fault in or before it.
   * The device works on meanwhile, for a few list intervals. A failure ends the run. */
  saltus_status (*report)(void *self, const Report *report, saltus_error *error);
  /* May be NULL. Called once for each step, before `wants`, when all earlier steps are on the device's stream. A
   * failure ends the run before that step, and it can go on from there. A minimisation or a pose calls it before
   * each evaluation. */
  saltus_status (*before)(void *self, int64_t step, saltus_error *error);
} Observer;

typedef struct Minimum {
  bool converged;
  bool stalled; /* the step became too small to change anything */
  int64_t steps;
  double potential, max_force, rms_force;
  int max_force_atom;
  Report last; /* the lowest point, with x, f and energies; holds until the simulation is used again */
} Minimum;
