/* What the kernels of domain/cards/regions.h share with the host. */
#pragma once

#include "saltus/kernel.h"

/* Of the box along z, of its layer along y and of its row along x, a region has the work from `low` to `high`, in these
 * parts. */
#define EXTENT_PARTS 65536

typedef struct Extent {
  int low[3], high[3];
} Extent;

/* A region works on its parts in three pieces, from below to above. It begins the first while the positions for the
 * others are on their way, and the forces of those return while it works on the last. Both are short. */
#define PIECES 3
#define PIECE_PARTS 5

/* The share of the work before a piece, in PIECE_PARTS. */
FUNCTION int piece_start(int piece) {
  return piece == 0 ? 0 : piece == 1 ? 1 : piece == 2 ? PIECE_PARTS - 1 : PIECE_PARTS;
}

/* Places go by the first and the last piece that stage their atoms, in an order that makes each message one run. */
enum { GROUP_0_TO_2, GROUP_0, GROUP_0_TO_1, GROUP_1, GROUP_1_TO_2, GROUP_2, GROUPS };

/* What a region's last list build found. */
typedef struct RegionTotals {
  int64_t entries; /* see pairlist/buffers/entries.h */
  int places[GROUPS];
} RegionTotals;

/* A run of places, which goes on from the last of all to the first. */
typedef struct PlaceRun {
  int first, count, all;
} PlaceRun;

FUNCTION int group_start(GLOBAL const RegionTotals *totals, int group) {
  int start = 0;
  UNROLL for (int g = 0; g < GROUPS; g++) start += g < group ? totals->places[g] : 0;
  return start;
}

FUNCTION PlaceRun run_of_groups(GLOBAL const RegionTotals *totals, int first, int end) {
  const int start = group_start(totals, first);
  const PlaceRun run = {start, group_start(totals, end) - start, group_start(totals, GROUPS)};
  return run;
}

/* The atoms that no earlier piece stages. */
FUNCTION PlaceRun positions_for(GLOBAL const RegionTotals *totals, int piece) {
  return run_of_groups(totals, piece == 0 ? GROUP_0_TO_2 : GROUP_0 + 2 * piece, min_int(GROUP_1 + 2 * piece, GROUPS));
}

/* Those that no later one does. */
FUNCTION PlaceRun forces_after(GLOBAL const RegionTotals *totals, int piece) {
  PlaceRun run = run_of_groups(totals, max_int(2 * piece, GROUP_0), GROUP_0_TO_1 + 2 * piece);
  if (piece == PIECES - 1) run.count += totals->places[GROUP_0_TO_2];
  return run;
}

/* Word n of a run, in an array that has three for each place. */
FUNCTION int run_word(PlaceRun run, int n) {
  const int to_end = 3 * (run.all - run.first);
  return n < to_end ? 3 * run.first + n : n - to_end;
}

#define REGION_THREADS 256
