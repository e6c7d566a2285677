/* SHAKE: Ryckaert, Ciccotti and Berendsen, J. Comput. Phys. 23, 327 (1977); for projections, Andersen's RATTLE. One
 * thread solves a whole set, which is slow, but converges also where triangles of constraints defeat LINCS's series. */
#pragma once

#include "dynamics/constraints/lincs_phases.h"

enum { SHAKE_MAX_SWEEPS = 1000 };

/* Brings one constraint to its length. Returns whether it was there already, to half of what lincs_holds allows. */
FUNCTION bool shake_one(LincsSet set, const MoveConstants *constants, Move move, bool projects, int index) {
  GLOBAL const Coupled *constraint = set.constraints + index;
  LINCS_SPACE LincsRow *row = set.rows + index;
  const float4 first = set.v[constraint->atom[0]];
  const float4 second = set.v[constraint->atom[1]];
  const Vec velocity = vec_sub(vec_of(first), vec_of(second));
  const Vec direction = row_direction(row);
  const Vec moved = vec_add_scaled(row->bond, move.dt, velocity);
  const float square = constraint->target * constraint->target;
  const float error = projects ? vec_dot(direction, velocity) : vec_square(moved) - square;
  const float size = projects ? sqrtf(vec_square(vec_of(first)) + vec_square(vec_of(second))) : square;
  if (!(fabsf(error) > 0.5F * (constants->most_stretch - 1) * size)) return true;
  const float multiplier = constraint->reduced_mass * (projects ? error : error / (2 * vec_dot(direction, moved)));
  row->multiplier += multiplier;
  set.v[constraint->atom[0]] = nudged(first, -multiplier * first.w * move.inverse_dt, direction);
  set.v[constraint->atom[1]] = nudged(second, multiplier * second.w * move.inverse_dt, direction);
  return false;
}

/* Does nothing unless `first` leads a set. Leaves the rows for lincs_conclude. */
FUNCTION_APART void shake_set(LincsSet set, const Cell *cell, const MoveConstants *constants, Move move, bool projects,
                              int first) {
  const int end = first + set.constraints[first].moves / COUPLED_SET_UNIT;
  for (int i = first; i < end; i++) {
    lincs_start_row(set, cell, i);
  }
  bool settled = false;
  for (int sweep = 0; sweep < SHAKE_MAX_SWEEPS && !settled; sweep++) {
    settled = true;
    for (int i = first; i < end; i++) settled &= shake_one(set, constants, move, projects, i);
  }
}
