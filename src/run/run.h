/* A run under way: what dynamics, minimisation and rerun share. */
#pragma once

#include "formats/trajectory.h"
#include "multisim/walkers.h"
#include "output/thread.h"
#include "run/options.h"

/* A moment of the run: `steps` were done by then. */
typedef struct Mark {
  int64_t steps;
  double wall, core;
} Mark;

typedef struct Run {
  const RunOptions *options;
  RunMode mode;
  Arena arena;
  RunInput input;
  Settings settings;   /* those that the input's parameters have taken */
  SplitChoice coulomb; /* chosen while the input still has its own positions; the settings may overrule it */
  Start start;
  EnergyTable table;
  Outputs outputs;
  Recorder recorder;
  OutputThread *output_thread;
  Simulation *simulation;
  Simulation *evaluator; /* NULL until a frame has forces that were cut */
  float (*true_forces)[3];
  Pinning *pinning; /* or NULL, unless mdrun runs it on the CPU */
  bool has_followers;
  HostMethod *host; /* or NULL */
  bool host_has_started;
  Buffer host_text;
  Ranks *peers;       /* NULL, or those that it shares with the other members' */
  Member *lockstep;   /* the run's own, if the members checkpoint and stop together; or NULL */
  Exchange *exchange; /* or NULL */
  Walkers walkers;
  Trajectory *trajectory; /* of a rerun */
  const Frame *frame;     /* its next frame */
  const Module *analyst;  /* the module that takes the frames; or NULL */
  void *analysis;

  Outcome outcome;
  int64_t step; /* the last that was reported, or the one that blew up */
  Mark timed_from, timed_to;
  Buffer remarks, energy_header; /* made while the run may still be refused, and written once it starts */
  Buffer summary;                /* for the end of the log and the console */
} Run;

/* Whether the engine can run `input`, or evaluate frames with it, and its output can be written. Needs no device. */
saltus_status run_check(const RunInput *input, bool rerun, saltus_error *error);

/* The stages of a run. The first two change no file. */
saltus_status run_read_input(Run *run, saltus_error *error);
saltus_status run_claim_outputs(Run *run, Arena *arena, saltus_error *error);
saltus_status run_open_outputs(Run *run, saltus_error *error);
/* Stops the output thread and ends the log. `status` and `error` say how the steps ended; so does the result. */
saltus_status run_close_outputs(Run *run, saltus_status status, saltus_error *error);
void run_release(Run *run);
/* In place of run_read_input, for an input that is no file's. */
saltus_status run_accept_input(Run *run, saltus_error *error);

/* For all members of an ensemble, before they claim their outputs: they will checkpoint and stop together, as replicas
 * do. */
saltus_status run_join_lockstep(Run *run, saltus_error *error);

/* Does nothing unless the device is the CPU. */
saltus_status run_pin_threads(Run *run, const saltus_device_info *device, saltus_error *error);

Mark run_mark(int64_t steps);

/* Why a run that could stop at wall time `when` should, or OUTCOME_FINISHED. */
Outcome run_reason_to_stop(const Run *run, double when);
/* Whether a run that could stop at wall time `when` should; if so, the outcome says why. */
bool run_should_stop(Run *run, double when);

/* The share of -maxh that is used up at wall time `when`; 0 without a limit. */
double run_time_used(const Run *run, double when);

/* Gives the run a new simulation, which has no trace of any earlier one. */
saltus_status run_renew_simulation(Run *run, saltus_error *error);
