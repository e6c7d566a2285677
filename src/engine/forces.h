/* All force terms of an input. */
#pragma once

#include "domain/domain.h"
#include "engine/modules.h"
#include "engine/streams.h"
#include "forces/pairs/divided.h"

enum { MAX_FORCE_TERMS = 12 + MAX_MODULES * MAX_MODULE_TERMS };

typedef struct Forces {
  const System *system;
  Device *device;
  Decomposition *decomposition;
  AtomArrays *arrays;
  StepSums *sums;
  ListPlan plan;
  PairList *list;
  PairList *non_local;     /* NULL without a halo */
  Regions *regions;        /* NULL unless the pairs are divided within this process; `list` is then the first's */
  Repartition repartition; /* at a list build */
  int64_t step_count;

  saltus_buffer *module_state; /* see methods/module.h; NULL if none has any */
  bool moves_atoms;            /* some term does */
  bool relaxes;                /* some term does */
  bool lists_have_grown;       /* so graphs from before name buffers that are gone; whoever drops those clears it */
  int term_count, early_count; /* the last so many need no halo, and start before it comes */
  ForceTerm terms[MAX_FORCE_TERMS];
  StreamRole roles[MAX_FORCE_TERMS];
  bool is_long_range[MAX_FORCE_TERMS];
  Streams streams;
} Forces;

/* `moving`: the atoms will move between list builds. */
saltus_status forces_create(const System *system, Device *device, Decomposition *decomposition, AtomArrays *arrays,
                            StepSums *sums, bool moving, double max_temperature, Forces *forces, saltus_error *error);

/* Attaches the domain, and splits the pairs into those among home atoms and those with the halo. */
saltus_status forces_add_halo(Forces *forces, Domain *domain, saltus_error *error);

BondedLoad forces_bonded_load(const Forces *forces);
/* Shares the pairs, and perhaps the bonded terms, out among the domains of these cards, which must outlive the forces.
 */
saltus_status forces_divide(Forces *forces, Cards *cards, saltus_error *error);

/* Of all atoms. With several ranks, the velocities become zero. */
saltus_status forces_set_positions(Forces *forces, const Box *box, const float (*x)[3], saltus_error *error);

/* With the device idle, and no halo. */
saltus_status forces_add_term(Forces *forces, const ForceTerm *term, saltus_error *error);

/* The stages of step_forces in engine/step.c. `halo` is where to import its positions. */
saltus_status forces_update_lists(Forces *forces, Queue queue, saltus_error *error);
saltus_status forces_start(Forces *forces, Queue queue, Step step, Queue *halo, saltus_error *error);
saltus_status forces_compute(Forces *forces, Step step, saltus_error *error);
saltus_status forces_finish(Forces *forces, Step step, saltus_error *error);
/* Leaves the forces zero if they must be computed `again`. */
saltus_status forces_relax(Forces *forces, Queue queue, Step step, bool *again, saltus_error *error);

/* Each calls the terms' hook of that name. The first loads the modules' state before that. */
saltus_status forces_load(Forces *forces, const State *state, saltus_error *error);
saltus_status forces_begin(Forces *forces, Queue queue, int64_t step, saltus_error *error);
saltus_status forces_move_lambda(Forces *forces, Queue queue, Step step, saltus_error *error);
saltus_status forces_refresh(Forces *forces, Change change, saltus_error *error);

/* Grows the lists until the present positions fit. Waits for the device. With a halo, each list build does
 * that for itself. */
saltus_status forces_make_room(Forces *forces, saltus_error *error);
