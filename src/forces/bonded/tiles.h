/* Cuts a listing into the tiles of layout.h. */
#ifndef SALTUS_FORCES_BONDED_TILES_H
#define SALTUS_FORCES_BONDED_TILES_H

#include "forces/bonded/owned.h"

typedef struct Tiles {
  int count;        /* at least one */
  int needed_count; /* the rest hold only cancelled terms, or none */
  int *headers, *atoms;
  uint2 *terms; /* with padding that threads may read ahead into */
  size_t atom_count, term_count;
} Tiles;

/* The tiles name places. */
saltus_status tiles_create(const Listing *listing, TermOrder order, const Locals *locals, Arena *arena, Tiles *tiles,
                           saltus_error *error);

#endif
