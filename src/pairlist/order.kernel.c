/* Blocks start in the order of their numbers. With the costly parts first, few multiprocessors idle while the last end.
 * The order changes no bit. */
#include "base/prefix_sums.h"
#include "pairlist/layout.h"
#include "system/step.h"

enum { COST_CLASSES = 32 };

FUNCTION int cost_class(int cost, int most) {
  return min_int((int)((float)(most - cost) / (float)max_int(most, 1) * COST_CLASSES), COST_CLASSES - 1);
}

/* One block, which sorts by counting. */
KERNEL(order_by_cost, VALUE(int, room), IN(ListCounts, counts), IN(Status, status), OUT(Part, parts),
       OUT(Part, copies)) {
  SHARED_ARRAY(int, next, COST_CLASSES + 1);
  SHARED int *most = next + COST_CLASSES;
  const int count = status->stale ? 0 : min_int(counts->wanted.parts, room);
  for (int c = THREAD; c <= COST_CLASSES; c += BLOCK_SIZE) next[c] = 0;
  barrier_block();
  int own_most = 0;
  for (int p = THREAD; p < count; p += BLOCK_SIZE) {
    copies[p] = parts[p];
    own_most = max_int(own_most, parts[p].cost);
  }
  shared_max_int(most, own_most);
  barrier_block();
  for (int p = THREAD; p < count; p += BLOCK_SIZE) shared_add_int(next + cost_class(copies[p].cost, *most), 1);
  barrier_block();
  counts_to_starts(next, COST_CLASSES, THREAD);
  barrier_block();
  for (int p = THREAD; p < count; p += BLOCK_SIZE)
    parts[shared_add_int(next + cost_class(copies[p].cost, *most), 1)] = copies[p];
}

PROGRAM(order, order_by_cost)
