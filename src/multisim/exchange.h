/* A run's part in replica exchange. Each folder keeps its temperature, pressure and lambda, and configurations move,
 * with the modules' state.
 *
 * An exchange at step n swaps the states at the start of that step, by the energies of those very positions. The step
 * has been written by then. A replica that gets a new state does it again from there, and writes nothing of it. */
#pragma once

#include "engine/simulation.h"
#include "multisim/members.h"
#include "multisim/swaps.h"
#include "output/start.h"

enum { SEED_FROM_INPUT = -1 };

typedef struct ExchangeOptions {
  int interval;     /* steps; 0: no exchanges */
  int random_pairs; /* see multisim/swaps.h */
  int64_t seed;
  bool hamiltonian; /* the topologies may differ */
} ExchangeOptions;

typedef struct Exchange {
  Member *member;
  const char *const *folders; /* of all members */
  const RunInput *input;
  const HostMethod *host; /* or NULL */
  ExchangeOptions options;

  Swaps swaps;
  double *sample; /* see multisim/swaps.h; and then the size of `packed` */
  Buffer packed, lines;
  State received;
  double *tau_t;   /* of each replica's groups */
  FlatAtoms atoms; /* none, unless the replicas differ in their masses */

  /* With -hrex or a method on the host: */
  Simulation
      *evaluator; /* with -hrex: gives this replica's energy of any configuration, and leaves its dynamics alone */
  State trial;
  int *partners;
  double *energies; /* of each replica's configuration here */
  double *samples;  /* of all replicas */
} Exchange;

/* If the job died between one member's checkpoint and another's, `start` goes back to the one before, or to the
 * beginning. */
saltus_status exchange_agree_on_start(Member *member, const RunInput *input, const FileOptions *files, Arena *arena,
                                      Start *start, Buffer *remarks, saltus_error *error);
/* The caller fills in the fields down to `options`. Agrees on the start, and refuses replicas that do not fit. Release
 * the exchange after a failure too. */
saltus_status exchange_join(Exchange *exchange, const FileOptions *files, Arena *arena, Start *start, Buffer *remarks,
                            saltus_error *error);
/* Replaces the replica's own choice by the safest of all, so that their energies have the same errors. */
saltus_status exchange_agree_on_splitting(const Exchange *exchange, SplitChoice *choice, saltus_error *error);
/* With -hrex. `options` and `coulomb` are those of the replica's own simulation. */
saltus_status exchange_create_evaluator(Exchange *exchange, const SimulationOptions *options, SplitChoice coulomb,
                                        saltus_error *error);
void exchange_release(Exchange *exchange);

/* Takes what it needs from a report with energies and the state. */
saltus_status exchange_offer(Exchange *exchange, const Report *report, saltus_error *error);
/* `state` is NULL, or the one to go on from; it holds until another comes. `lines` are for the log. */
saltus_status exchange_attempt(Exchange *exchange, int64_t step, const State **state, const char **lines,
                               saltus_error *error);
