/* How a simulation is to be run, beside what its input says. */
#pragma once

#include <stdatomic.h>

#include "comm/ranks.h"
#include "domain/split.h"
#include "model/split_choice/split_choice.h"
#include "system/tuning.h"

typedef struct SimulationOptions {
  const char *device;          /* see saltus_device_parse */
  const struct Device *lender; /* or NULL. In place of `device`: see device_borrow */
  int host_threads;            /* 0: OpenMP's default */
  bool profile;                /* time each kernel, one at a time; slower, with the same bits */
  bool evaluate_only;  /* only simulation_evaluate will be called, so the integrator and couplings do not matter */
  bool timeline;       /* time each kernel on its own stream, for simulation_write_timeline */
  bool audit;          /* compare the pair list with an exact search now and then; much slower, with the same bits */
  bool in_ensemble;    /* GROMACS then wants v(n) in every checkpoint of md-vv */
  bool in_lockstep;    /* the others of the ensemble wait for each of its steps */
  SplitChoice coulomb; /* of the Ewald sum */
  Tuning tuning;
  double max_temperature;    /* the lists serve up to this, or to the input's if that is higher */
  double rms_tolerance;      /* a minimisation has also converged once the forces' root mean square is under this */
  int64_t minimised_step;    /* it has the forces of this step, where they change with time */
  Ranks *ranks;              /* NULL, or a group whose first rank this is, and whose others are in simulation_follow */
  Split split;               /* without ranks, of the pairs alone: see domain/cards/regions.h */
  GpuList more_gpus;         /* without ranks: others of the device's back end, which may take pairs */
  struct HostMethod *host;   /* or NULL; see methods/host.h */
  atomic_int *stop_requests; /* NULL on all ranks or none. If any rank has one, the first soon has too */
} SimulationOptions;
