/* Pulling in device memory. */
#pragma once

#include "base/vec.h"
#include "forces/variable_layout.h"

enum { PULL_SLOTS = 6, PULL_CHUNK_SIZE = 128 };

/* Of one pull coordinate, in the units of its output files. A link leads from one group of a pair to the other. */
enum {
  PULL_READING_VALUE,
  PULL_READING_REFERENCE,
  PULL_READING_FORCE,
  PULL_READING_LINKS,                            /* three vectors */
  PULL_READING_CENTRES = PULL_READING_LINKS + 9, /* six */
  PULL_READING_COUNT = PULL_READING_CENTRES + 18
};

/* An atom of a group. With weights w, `share` is w m / sum(w m), and `mobility` is how far a constraint moves the atom
 * when it moves the centre by 1. */
typedef struct PullMember {
  int atom; /* -1 if it is at home on another rank */
  float share, mobility;
  float share_slope; /* by lambda, where that changes masses: `share` is then that at 0, and so is the sum below it */
} PullMember;

/* Some members of one group, for a warp. Where it serves a coordinate, the group is in that one's `slot`. */
typedef struct PullChunk {
  int first, end;
  int group, coordinate, slot;
} PullChunk;

typedef struct PullBody {
  double inverse_mass;
  int anchor;   /* the atom whose nearest images make up the group; -1 for the absolute reference, which has none */
  int previous; /* where its centre of the step before is, in the modules' state */
  float share_slope; /* of all its members */
  int cosine_axis;   /* along which it has cosine weighting, or -1 */
} PullBody;

/* Angles are in radians, and `unit` takes them to degrees. */
typedef struct PullRow {
  double init, rate, k, kb, unit;
  double axis[3], origin[3], dim[3];
  int type, geometry, group_count, groups[PULL_SLOTS];
  int first_node, node_count; /* of its expression */
  int unused;
} PullRow;

typedef struct PullSettings {
  double tinit, dt, tolerance;
  float cylinder_radius;
  int group_count, coordinate_count;
  int fault;
} PullSettings;

/* What a step finds out about a coordinate. */
typedef struct PullAction {
  double link[3];      /* from its first group to its second */
  double displacement; /* that its constraint has made so far */
  Vec force[PULL_SLOTS];
  float crest[PULL_SLOTS], amplitude[PULL_SLOTS]; /* of a group with cosine weighting */
  /* Of a cylinder: a point on its axis, the centre's place along it, and the coordinate's force over its weight. */
  Vec base;
  float centre, pull;
  int unused;
} PullAction;

/* With cosine weighting, a group's sums are over share times these, of each atom's phase from the anchor. */
enum { COSINE_COS, COSINE_SIN, COSINE_LENGTH /* of a radian */ };

/* A group has three sums. A coordinate has these, for its cylinder: over share times weight, or its gradient. */
enum { CYLINDER_WEIGHT, CYLINDER_HEIGHT, CYLINDER_GRADIENT, CYLINDER_GRADIENT_HEIGHT = 5, CYLINDER_SUMS = 8 };

/* The sums are kept times this, for their resolution. */
#define PULL_SUM_SCALE 1048576.0

/* How a constraint acts: it meets its reference of `lead` ps from now, if the atoms coast for that time. */
typedef struct PullCorrection {
  double lead;
  float to_position, to_velocity; /* factors of the displacement */
} PullCorrection;
