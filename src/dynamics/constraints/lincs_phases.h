/* LINCS for any coupled set, as phases of a thread a constraint with a barrier or a new launch between them.
 * Define LINCS_SPACE first, as SHARED or GLOBAL: where the atoms and rows are. */
#pragma once

#include "dynamics/constraints/lincs.h"

typedef struct LincsSet {
  GLOBAL const Coupled *constraints;
  GLOBAL const int *links;
  LINCS_SPACE LincsRow *rows;
  LINCS_SPACE float4 *x, *v;
} LincsSet;

FUNCTION Vec lincs_relative_velocity(LincsSet set, GLOBAL const Coupled *constraint) {
  return vec_sub(vec_of(set.v[constraint->atom[0]]), vec_of(set.v[constraint->atom[1]]));
}

FUNCTION float4 row_bond(LINCS_SPACE const LincsRow *row) {
  return vec_with(row->bond, row->inverse_length);
}

FUNCTION Vec row_direction(LINCS_SPACE const LincsRow *row) {
  return lincs_direction(row_bond(row));
}

FUNCTION void lincs_start_row(LincsSet set, const Cell *cell, int index) {
  GLOBAL const Coupled *constraint = set.constraints + index;
  const float4 bond = lincs_bond(cell, set.x[constraint->atom[0]], set.x[constraint->atom[1]]);
  set.rows[index].bond = vec_of(bond);
  set.rows[index].inverse_length = bond.w;
  set.rows[index].multiplier = 0;
}

FUNCTION void lincs_start_round(LincsSet set, const Cell *cell, int index, int round_number, bool projects, float dt) {
  GLOBAL const Coupled *constraint = set.constraints + index;
  LINCS_SPACE LincsRow *row = set.rows + index;
  if (round_number == 0) lincs_start_row(set, cell, index);
  const Vec velocity = lincs_relative_velocity(set, constraint);
  const float term =
      constraint->reduced_mass * lincs_excess(round_number, projects, row_bond(row), velocity, dt, constraint->target);
  row->term[0] = term;
  row->solution = term;
}

/* Links are taken so many at a time for each of a constraint's atoms, with no branch between their loads. That is all
 * of them, unless the atom has over four constraints. */
enum { LINKS_AT_ONCE = 3 };

/* From `skipped` on. Past an atom's last link, `sign` is 0 and the link names the constraint itself. */
FUNCTION int lincs_link(LincsSet set, int index, int side, int skipped, float *sign) {
  GLOBAL const Coupled *constraint = set.constraints + index;
  const int at = constraint->link[side] + skipped;
  const bool exists = at < constraint->link[side + 1];
  const int link = exists ? set.links[at] : index * LINK_UNIT;
  *sign = !exists ? 0.0F : link & LINK_SECOND_ATOM ? -1.0F : 1.0F;
  return link;
}

FUNCTION int lincs_most_links(GLOBAL const Coupled *constraint) {
  return max_int(constraint->link[1] - constraint->link[0], constraint->link[2] - constraint->link[1]);
}

/* Some elements in a row of the matrix whose powers the series sums. */
typedef struct LincsCouplings {
  int link[2 * LINKS_AT_ONCE];
  float value[2 * LINKS_AT_ONCE];
  bool has_more;
} LincsCouplings;

/* After the first phase. They hold for all rounds. */
FUNCTION LincsCouplings lincs_couplings(LincsSet set, int index, int skipped) {
  GLOBAL const Coupled *constraint = set.constraints + index;
  const Vec direction = row_direction(set.rows + index);
  LincsCouplings couplings;
  UNROLL for (int n = 0; n < 2 * LINKS_AT_ONCE; n++) {
    const int side = n / LINKS_AT_ONCE;
    float sign;
    couplings.link[n] = lincs_link(set, index, side, skipped + n % LINKS_AT_ONCE, &sign);
    const float cosine = vec_dot(direction, row_direction(set.rows + (uint32_t)couplings.link[n] / LINK_UNIT));
    couplings.value[n] = (side ? sign : -sign) * constraint->reduced_mass * set.v[constraint->atom[side]].w * cosine;
  }
  couplings.has_more = skipped + LINKS_AT_ONCE < lincs_most_links(constraint);
  return couplings;
}

/* Their part of a term, from the last one. */
FUNCTION float lincs_coupled_sum(LincsSet set, const LincsCouplings *couplings, int last, bool triangles_only) {
  float sum = 0;
  UNROLL for (int n = 0; n < 2 * LINKS_AT_ONCE; n++) {
    const float value = !triangles_only || couplings->link[n] & LINK_TRIANGLE ? couplings->value[n] : 0;
    sum += value * set.rows[(uint32_t)couplings->link[n] / LINK_UNIT].term[last];
  }
  return sum;
}

FUNCTION_APART float lincs_further_sum(LincsSet set, int index, int last, bool triangles_only) {
  float sum = 0;
  NO_UNROLL
  for (int skipped = LINKS_AT_ONCE; skipped < lincs_most_links(set.constraints + index); skipped += LINKS_AT_ONCE) {
    const LincsCouplings couplings = lincs_couplings(set, index, skipped);
    sum += lincs_coupled_sum(set, &couplings, last, triangles_only);
  }
  return sum;
}

/* `first` has the constraint's first couplings. The series converges slowly within triangles, so the terms past `order`
 * go on with their couplings alone. */
FUNCTION void lincs_add_term(LincsSet set, const MoveConstants *constants, int index, const LincsCouplings *first,
                             int term_number) {
  const bool triangles_only = constants->triangle_order > 0 && term_number > constants->order;
  const int last = (term_number - 1) & 1;
  float term = lincs_coupled_sum(set, first, last, triangles_only);
  if (first->has_more) term += lincs_further_sum(set, index, last, triangles_only);
  set.rows[index].term[1 - last] = term;
  set.rows[index].solution += term;
}

FUNCTION void lincs_move_atoms(LincsSet set, int index, float inverse_dt) {
  GLOBAL const Coupled *constraint = set.constraints + index;
  LINCS_SPACE LincsRow *row = set.rows + index;
  row->multiplier += row->solution;
  const Vec own = vec_scale(row_direction(row), row->solution);
  Vec sums[2] = {own, vec_scale(own, -1)};
  NO_UNROLL for (int skipped = 0; skipped < lincs_most_links(constraint); skipped += LINKS_AT_ONCE) {
    UNROLL for (int n = 0; n < 2 * LINKS_AT_ONCE; n++) {
      const int side = n / LINKS_AT_ONCE;
      float sign;
      LINCS_SPACE const LincsRow *other =
          set.rows + (uint32_t)lincs_link(set, index, side, skipped + n % LINKS_AT_ONCE, &sign) / LINK_UNIT;
      sums[side] = vec_add_scaled(sums[side], sign * other->solution * other->inverse_length, other->bond);
    }
  }
  UNROLL for (int side = 0; side < 2; side++) {
    if (!(constraint->moves >> side & 1)) continue;
    const float4 velocity = set.v[constraint->atom[side]];
    set.v[constraint->atom[side]] = nudged(velocity, -velocity.w * inverse_dt, sums[side]);
  }
}

/* After the last phase. Reads no position. Returns false if the constraint has failed. */
FUNCTION bool lincs_conclude(LincsSet set, const MoveConstants *constants, Move move, bool projects, int index,
                             GLOBAL Stress *stress) {
  GLOBAL const Coupled *constraint = set.constraints + index;
  const float4 bond = row_bond(set.rows + index);
  const float stretch =
      lincs_stretch(bond, lincs_relative_velocity(set, constraint), projects ? 0 : move.dt, constraint->target);
  if (move.flags & MOVE_STRESS) {
    Stress sum = stress_zero();
    lincs_add_stress(&sum, bond, constraint->target, set.rows[index].multiplier, stretch, move.inverse_dt);
    stress[index] = sum;
  }
  return lincs_holds(constants, projects, stretch);
}
