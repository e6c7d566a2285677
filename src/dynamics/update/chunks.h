/* Packs atoms into the chunks of dynamics/layout.h, in nearly the order of the input. */
#pragma once

#include "dynamics/constraints/graph.h"
#include "dynamics/sites/site_list.h"

typedef struct Chunks {
  int count;
  int *slots;           /* CHUNK_ATOMS a chunk */
  float4 *units;        /* CHUNK_UNITS a chunk */
  float2 *site_weights; /* beside the units */
  int *first_coupled;   /* count + 1 */
  Coupled *coupled;     /* those of the chunks, then those of the large sets */
  int *constraint_of;   /* beside those, their numbers in the graph */
  int *links;
  int star_count, chunk_coupled_count, large_count, link_count;
  int most_coupled; /* in one chunk */
  bool has_triangles;
} Chunks;

/* Of the home atoms, by their places. Of the virtual sites, only the fused ones are in a chunk. */
saltus_status chunks_pack(const ConstraintGraph *graph, const SiteList *sites, const Locals *locals, bool for_cpu,
                          Arena *arena, Chunks *chunks, saltus_error *error);
