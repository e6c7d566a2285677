/* Cuts a listing into the chunks of layout.h. */
#pragma once

#include "forces/bonded/owned.h"

typedef struct Chunks {
  int count;        /* at least one */
  int needed_count; /* the rest hold only cancelled terms, or none */
  int *headers, *atoms;
  bool *is_shared; /* for each of `atoms`: whether two of the needed chunks have it */
  uint2 *terms;    /* with padding that threads may read ahead into */
  size_t atom_count, needed_atom_count, term_count;
} Chunks;

/* The chunks name places. */
saltus_status chunks_create(const Listing *listing, TermOrder order, const Locals *locals, Arena *arena, Chunks *chunks,
                            saltus_error *error);
