/* The pull groups as the kernels take them: their atoms' weights, in chunks. */
#pragma once

#include "formats/pull_input.h"
#include "methods/pull/layout.h"
#include "model/flat.h"
#include "model/state.h"

/* Such a group is weighted by the distance from an axis, and its plain centre is not needed. */
static inline bool pull_slot_is_cylinder(const PullCoord *coordinate, int slot) {
  return slot == 0 && coordinate->geometry == PULL_GEOMETRY_CYLINDER;
}

/* The atom near which the others' periodic images are taken, or -1. */
static inline int pull_group_anchor(const PullGroup *group) {
  if (group->atom_count == 0) return -1;
  return group->atom_count == 1 || group->pbcatom < 0 ? group->atoms[0] : group->pbcatom;
}

/* The dimensions, a bit for each, of the coordinates that weigh a group by cosines. */
int pull_cosine_dimensions(const Pull *pull, int group);

bool pull_masses_move(const RunInput *input);

/* Lists of chunks: of every group that has a centre, of the cylinders, of each group of each potential, and of every
 * group that a constraint moves. */
typedef enum Use { USE_CENTRE, USE_CYLINDER, USE_FORCE, USE_CONSTRAINT, USE_COUNT } Use;

typedef struct PullGroups {
  PullBody *bodies;
  PullMember *members;
  PullChunk *chunks[USE_COUNT];
  int member_count, chunk_count[USE_COUNT];
} PullGroups;

/* The groups' previous centres start at `first_state`. */
saltus_status pull_groups_create(const RunInput *input, const FlatAtoms *atoms, int first_state, Arena *arena,
                                 PullGroups *groups, saltus_error *error);

/* Refuses groups that cannot be pulled. */
saltus_status pull_groups_check(const Pull *pull, const FlatAtoms *atoms, Arena *scratch, saltus_error *error);
