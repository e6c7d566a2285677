/* What Regions are made of. Private to this folder. */
#pragma once

#include "domain/cards/layout.h"
#include "pairlist/pair_list.h"

/* Of one card. */
typedef struct RegionKernels {
  saltus_kernel *choose_tiles, *send_sorting, *send_tiles;
  saltus_kernel *take_sorting, *cut_pieces, *mark_staged, *count_places, *give_places, *stage_by_place, *sum_entries;
  saltus_kernel *fetch_places, *send_positions, *pack_forces, *add_forces;
} RegionKernels;

/* See PIECES. The buffers stand in for the list's own. */
typedef struct Piece {
  saltus_stream *stream;
  saltus_buffer *counts, *parts;
  int room;
} Piece;

/* Of atoms, on a region's card, in arrays that go by place. */
typedef struct Copies {
  saltus_buffer *xq, *force, *packed, *cell, *totals;
  int shift;       /* see pack_forces */
  int usual_count; /* in a message, roughly */
  /* On the first card. */
  saltus_buffer *fetched_atom_at, *fetched_totals;
} Copies;

/* The first has only a list and kernels. */
typedef struct Region {
  PairList *list;
  RegionKernels kernels;
  Copies staged; /* for the pairs, with room for all atoms */
  Copies fixed;  /* all in GROUP_0; see regions_fix_atoms */
  /* On its own card. */
  Piece pieces[PIECES];
  saltus_stream *packs;
  saltus_event *done;
  saltus_buffer *atom_at, *place_of, *staged_by, *piece_of, *tally, *status;
  /* On the first card. */
  saltus_event *sent;
} Region;

typedef struct Regions {
  int count;
  int64_t fixed_count; /* of all their copies */
  Region *all;
  /* On the first card. */
  saltus_stream *sends, *returns;
  saltus_event *ready, *returned;
  saltus_buffer *extents, *chosen, *chosen_counts, *entries;
} Regions;

/* The share of the work that lies before each border follows from the domains' shares. */
void region_extents(const int grid[3], const double *shares, Extent *extents);
