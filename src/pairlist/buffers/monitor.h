/* Checks, on the device, that the pair lists keep the input's tolerances for the motion that really takes place.
 *
 * A check comes before the forces of a segment's second step are used, and again every few steps. It takes each atom's
 * displacement, less what the box's strain gave it, carries that on to the step before the next check, and sums
 * pairlist/buffers/list_error.h at the density that the lists themselves show. If a tolerance would break, or one atom
 * would outrun its limit, it raises FAULT_LIST_ERROR, and the run goes on from that step at the next higher level of
 * pairlist/buffers/list_plan.h. Now and then it raises FAULT_LIST_SLACK if the next lower level would do. The verdict
 * follows from the state at the segment's start alone. */
#pragma once

#include "pairlist/buffers/list_plan.h"
#include "pairlist/pair_list.h"

typedef struct ListMonitor {
  const System *system;
  Decomposition *decomposition;
  PairList *lists[2]; /* the local one, and any other */
  const saltus_buffer
      *entries_elsewhere; /* NULL, or an int64_t: those of the lists that this process's other domains have */
  int cluster_count;      /* of the whole system */
  int level;
  ListPlan first, plan, looser; /* at level 0, at `level`, and one below */

  saltus_buffer *built, *checked, *cells, *entries; /* carried from one step of a segment to the next */
  saltus_buffer *table, *weights, *sums;
  saltus_kernel *keep_build, *measure_motion, *judge_lists;
} ListMonitor;

/* At level 0. With several ranks, set the second list before the first step. */
saltus_status monitor_create(const ListPlan *plan, PairList *list, ListMonitor *monitor, saltus_error *error);

/* Gives the lists that level's prune interval and inner radius, from their next build on. Graphs with them are void. */
void monitor_set_level(ListMonitor *monitor, int level);

/* After the forces of a segment's first step. */
saltus_status monitor_keep_build(ListMonitor *monitor, const StepContext *context, saltus_error *error);

bool monitor_checks_at(int offset);

/* In such a step, before the atoms move. It reads only the positions and the cell, so it can run beside the forces. */
saltus_status monitor_check(ListMonitor *monitor, const StepContext *context, int offset, saltus_error *error);
