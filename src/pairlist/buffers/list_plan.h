/* How often the lists are built and pruned, and how far they reach. */
#pragma once

#include "pairlist/buffers/buffers.h"
#include "system/arrays.h"

enum { LIST_MAX_INTERVAL = 100, LIST_MAX_LEVEL = 40 };

typedef struct ListPlan {
  int interval, prune_interval;
  double cutoff, outer_radius, inner_radius;
  double far_shell;                  /* between the two cut-offs: see pairlist/shells.h */
  double outer_excess, inner_excess; /* of Coulomb's buffers over the others, by which a list's far shell is thinner */
  double overhead;                   /* how many times dearer than in water staging and pruning are, beside the pairs */
  double outer_limit, inner_limit;   /* see buffers_displacement_limit */
  double build_latency, repartition_cost; /* what each build adds to its search */
  const BufferModel *model;               /* NULL if nothing moves */
} ListPlan;

/* The cheapest plan that keeps the input's tolerances at its temperature, or at `max_temperature` if that is higher:
 * that of level 0. Without `moving`, each evaluation builds its own list. */
saltus_status list_plan_choose(const System *system, Device *device, Decomposition *decomposition, bool moving,
                               double max_temperature, ListPlan *plan, saltus_error *error);

/* The plan for atoms that are 2^level times as hot as those of `first`. It keeps the outer radius, on which much
 * depends, and has no longer an interval. */
ListPlan list_plan_at_level(const ListPlan *first, int level);
