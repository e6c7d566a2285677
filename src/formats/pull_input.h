/* The pull options of a run input. */
#pragma once

#include "formats/pull_choices.h"
#include "model/method_table.h"
#include "model/parameters.h"

typedef struct PullGroup {
  int atom_count;
  int32_t *atoms;
  double *weights; /* one for each atom, or NULL; the masses are not yet multiplied in */
  int pbcatom;     /* a global index from 0; -1 asks for cosine weighting, or marks a group that needs no reference */
} PullGroup;

enum { PULL_MAX_GROUPS_PER_COORD = 6 };

typedef struct PullCoord {
  PullType type;
  PullGeometry geometry;
  const char *potential_provider, *expression;
  int group_count;
  int groups[PULL_MAX_GROUPS_PER_COORD];
  bool dim[3];
  double origin[3], vec[3];
  bool start; /* grompp has already added the starting value to init */
  double init, rate, k, kb;
} PullCoord;

typedef struct Pull {
  int ngroups, ncoords; /* ngroups counts group 0, the absolute reference, which has no atoms */
  PullGroup *groups;
  PullCoord *coords;
  double cylinder_r, constr_tol;
  bool print_com, print_ref_value, print_components, pbc_ref_prev_step_com, xout_average, fout_average;
  int nstxout, nstfout;
} Pull;

/* Zeros if it is off. */
static inline const Pull *pull_input(const Parameters *p) {
  static const Pull off;
  return p->method_inputs[PULL_INPUT] ? p->method_inputs[PULL_INPUT] : &off;
}

/* The state that pull-pbc-ref-prev-step-com keeps. */
#define PULL_CENTRES "pull groups' centres"
enum { PULL_CENTRES_VERSION = 1 };

/* Its values are in degrees in the input and the output, and in radians on the device. */
static inline bool pull_is_angular(const PullCoord *coordinate) {
  return coordinate->geometry >= PULL_GEOMETRY_ANGLE && coordinate->geometry <= PULL_GEOMETRY_ANGLE_AXIS;
}
