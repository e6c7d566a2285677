/* What a Simulation is made of. Private to this folder. */
#pragma once

#include "engine/forces.h"
#include "engine/host_term.h"
#include "engine/options.h"
#include "engine/snapshot.h"
#include "forces/pairs/audit.h"

typedef struct Simulation {
  System system;
  SplitChoice coulomb; /* for the log */
  Device device;
  Decomposition decomposition;
  AtomArrays arrays;
  StepSums sums;
  Domain *domain; /* NULL unless the decomposition is of that form */
  Cards cards;
  Forces forces;
  HostTerm *host; /* or NULL */
  Sites sites;
  Dynamics *dynamics;  /* NULL unless the simulation is to run dynamics */
  ListMonitor monitor; /* goes with the dynamics */
  struct {
    int64_t tightened, loosened;
    int highest;
  } levels;     /* of the lists, so far */
  Audit *audit; /* or NULL */
  Queue queue;  /* the device's stream */
  bool has_started_profiler;

  atomic_int *stop_requests;
  bool in_lockstep;
  double rms_tolerance;
  int64_t minimised_step;

  SnapshotSource source;
  Snapshot snapshot;
  Snapshot before_kick; /* if it has parts, md-vv reports its state from here: as it was before the step's half kick */
  saltus_kernel *find_cut_forces; /* built by the first evaluation */
  struct Pipeline *pipeline;      /* made by the first run */

  /* What the report of an evaluation or a minimum points to. */
  HostSnapshot result;
  Energies energies;
  double *readings;
  Sum *reading_sums;
} Simulation;

/* On this rank alone. */
saltus_status parts_create(const RunInput *input, const SimulationOptions *options, Simulation **simulation,
                           saltus_error *error);
void parts_destroy(Simulation *simulation);

static inline StepContext parts_context(const Simulation *simulation, Queue queue, Step step) {
  return step_context(queue, step, &simulation->arrays, &simulation->sums);
}

/* Fails with several ranks. `action` completes "cannot ...". */
static inline saltus_status parts_need_one_rank(const Simulation *simulation, const char *action, saltus_error *error) {
  return simulation->decomposition.ranks
             ? FAIL(error, SALTUS_ERROR_UNSUPPORTED, "A simulation on several ranks cannot %s.", action)
             : SALTUS_OK;
}
