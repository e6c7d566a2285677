/* What `saltus mdrun` makes of its flags. */
#pragma once

#include "multisim/backlog.h"
#include "multisim/exchange.h"
#include "output/log.h"
#include "run/pinning.h"

typedef struct Progress {
  int64_t step, first_step, last_step; /* last_step is negative if it is not known */
  double seconds_per_step;             /* 0 until it is known */
  double ns_per_step;                  /* 0 unless time advances */
  const Energies *energies;            /* only in a minimisation or rerun */
  bool done;                           /* no more will follow */
} Progress;

/* How a run talks to its user. The calls come from the thread that started the run. */
typedef struct Console {
  void *self;
  void (*say)(void *self, const char *text);              /* whole lines */
  void (*progress)(void *self, const Progress *progress); /* or NULL */
  /* Counts that only grow, which a signal handler may raise. The first stop request ends the run at a list build, and
   * a second as soon as can be. */
  const atomic_int *stop_requests, *checkpoint_requests;
} Console;

typedef struct RunOptions {
  FileOptions files;
  const char *const *tables; /* of bonded terms */
  int table_count;
  const char *timeline; /* a file for the profile's timeline, or NULL */

  double max_hours;          /* not positive: no limit */
  double checkpoint_minutes; /* negative: no checkpoints */
  bool number_checkpoints;
  bool bare_series; /* .xvg files without a header */
  bool write_final; /* the structure and the last checkpoint */

  int64_t reset_step; /* time the run from this many steps after its start; negative: from the start */
  bool reset_halfway;
  int progress_interval; /* steps */
  bool shows_large_forces;
  double least_shown_force;

  bool tune_pme; /* let model/split_choice/split_choice.h choose the splitting */
  SimulationOptions simulation;
  PinRequest pin;
  const char *preamble; /* lines for the top of the log, such as the command */
  Console console;

  const char *const *folders; /* one for each simulation of an ensemble */
  const int *gpus;            /* to divide among ranks and simulations, unless the device has a number */
  int folder_count, gpu_count;
  ExchangeOptions exchange;

  /* job_execute fills this in, and the simulation's ranks. */
  Member *member; /* or NULL, outside an ensemble */
  Ticket ticket;  /* of a member */
  double began;   /* the wall time from which -maxh counts */
} RunOptions;

/* Those of mdrun without flags. The console has no counts yet. */
RunOptions run_default_options(void);
