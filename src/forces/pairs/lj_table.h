/* The Lennard-Jones table, cut down to the types that occur and differ. */
#pragma once

#include "system/arrays.h"

typedef struct LjTable {
  int tag_count;
  uint16_t *tags;       /* for each atom */
  float2 *entries;      /* tag_count squared: 6 c6 and 12 c12 */
  float2 *mesh_entries; /* the same with the c6 of LJ-PME's mesh and 0; or NULL */
} LjTable;

saltus_status lj_table_create(const System *system, Arena *arena, LjTable *table, saltus_error *error);

/* The commonest tag whose atoms exert next to no force on each other from `distance` on: under a hundredth of
 * `resolution`. Such are the hydrogens of CHARMM's water. TAG_WITHOUT_VDW if there is none. */
int lj_table_weak_tag(const LjTable *table, double distance, double resolution);

/* A float4 for every pair of the topology's types: the same entry, then the c6 of LJ-PME's mesh. */
saltus_status lj_table_upload_whole(const System *system, Device *device, saltus_buffer **buffer, saltus_error *error);

/* Fills `entries`, which start as zeros, from the system's present parameters, unless these need other tags. `tag_of`
 * has each type's, or -1 if no atom has that type. */
saltus_status lj_table_refill(const System *system, const int *tag_of, int tag_count, float2 *entries,
                              saltus_error *error);
