/* How often the lists are built and pruned, and how far they reach. */
#ifndef SALTUS_FORCES_PAIRS_LIST_PLAN_H
#define SALTUS_FORCES_PAIRS_LIST_PLAN_H

#include "base/arena.h"
#include "forces/pairs/buffers.h"
#include "space/system.h"

enum { LIST_MAX_INTERVAL = 100 };

typedef struct ListPlan {
  int interval, prune_interval;
  double cutoff, outer_radius, inner_radius;
  ListError tolerance;
  const BufferModel *model; /* NULL if nothing moves */
} ListPlan;

/* The cheapest plan that keeps the input's tolerances. Without `moving`, each evaluation builds its own list. */
saltus_status list_plan_choose(System *system, bool moving, ListPlan *plan, saltus_error *error);

/* Fails if the lists would not keep the tolerances with the velocities and box that `input` has now. */
saltus_status list_plan_check(const ListPlan *plan, const RunInput *input, saltus_error *error);

#endif
