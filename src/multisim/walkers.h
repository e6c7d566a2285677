/* Walkers: simulations of an ensemble that add up parts of a module's state, before each step at a multiple of its
 * interval. Each then begins a segment, so that no replay or roll-back crosses that step. */
#pragma once

#include "engine/modules.h"
#include "multisim/members.h"

/* Starts as zeros. */
typedef struct Walkers {
  Member *member;
  const char *const *folders; /* of all members */
  const RunInput *input;
  const Module *module; /* NULL if no member shares anything */
  int64_t interval;
  Arena arena; /* of `state` */
  State state;
} Walkers;

/* For all members. The caller fills in the fields down to `input`. Refuses walkers that do not fit each other. */
saltus_status walkers_join(Walkers *walkers, saltus_error *error);
void walkers_release(Walkers *walkers);

/* Makes walkers->state a copy of the state before such a step, with the sums. */
saltus_status walkers_add_up(Walkers *walkers, const State *state, saltus_error *error);
