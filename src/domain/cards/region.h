/* What Regions are made of. Private to this folder. */
#pragma once

#include "domain/cards/layout.h"
#include "pairlist/pair_list.h"

/* Of one card. */
typedef struct RegionKernels {
  saltus_kernel *choose_tiles, *send_sorting, *send_tiles, *take_sorting, *mark_staged, *give_places, *stage_by_place,
      *sum_entries;
  saltus_kernel *fetch_places, *send_positions, *pack_forces, *add_forces;
} RegionKernels;

/* The first has only a list and kernels. */
typedef struct Region {
  PairList *list;
  RegionKernels kernels;
  /* On its own card. Arrays go by place, and have room for all atoms. */
  saltus_stream *stream;
  saltus_event *done;
  saltus_buffer *xq, *force, *packed, *atom_at, *place_of, *cell, *tally, *status, *census;
  /* On the first card. */
  saltus_event *sent;
  saltus_buffer *fetched_atom_at, *fetched_count;
} Region;

typedef struct Regions {
  int count;
  Region *all;
  /* On the first card. */
  saltus_stream *sends, *returns;
  saltus_event *ready, *returned;
  saltus_buffer *extents, *chosen, *chosen_counts, *entries;
} Regions;

/* The share of the work that lies before each border follows from the domains' shares. */
void region_extents(const int grid[3], const double *shares, Extent *extents);
