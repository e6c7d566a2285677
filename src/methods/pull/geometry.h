/* From the centres of a pull coordinate's groups to its value and gradient. */
#pragma once

#include "forces/bonded/geometry.h"
#include "forces/images.h"
#include "forces/lambdas.h"
#include "formats/pull_choices.h"
#include "methods/pull/layout.h"

FUNCTION double inner_product(const double *a, const double *b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/* to - from, in the coordinate's dimensions, for the image that is nearest to `expected` times its axis. */
FUNCTION void pull_link(const Cell *cell, const PullRow *row, const double *to, const double *from, double expected,
                        double *link) {
  for (int d = 0; d < 3; d++) link[d] = to[d] - from[d] - expected * row->axis[d];
  const Vec raw = vec_rounded(link);
  const Vec n = cell_turns(cell, vec_sub(raw, shortest_difference(cell, raw, vec(0, 0, 0))));
  for (int d = 0; d < 3; d++) {
    link[d] += (double)n.x * vec_at(cell->a, d) + (double)n.y * vec_at(cell->b, d) + (double)n.z * vec_at(cell->c, d);
    link[d] = link[d] * row->dim[d] + expected * row->axis[d];
  }
}

FUNCTION bool pulls_along_axis(const PullRow *row) {
  return row->geometry >= PULL_GEOMETRY_DIRECTION && row->geometry <= PULL_GEOMETRY_DIRECTION_RELATIVE;
}

/* Whether a link is so long that it may soon jump to another image: GROMACS's limit, 0.49 of the box. */
FUNCTION bool link_is_too_long(const Cell *cell, const PullRow *row, const double *link) {
  const Vec vectors[3] = {cell->a, cell->b, cell->c};
  const bool directed = pulls_along_axis(row);
  double square = 0;
  double room = 1e30;
  for (int d = 0; d < 3; d++) {
    if (directed ? row->axis[d] == 0 : row->dim[d] == 0) continue;
    if (d == 2 && cell_is_slab(cell)) continue;
    square += link[d] * link[d];
    double width = 0;
    for (int e = 0; e < 3; e++) {
      const double part = directed ? vec_at(vectors[e], d) : vec_at(vectors[d], e) * row->dim[e];
      width += directed && e != d ? -part * part : part * part;
    }
    room = fmin(room, width);
  }
  return row->geometry != PULL_GEOMETRY_DIRECTION_PERIODIC && room > 0 && square > 0.49 * 0.49 * room;
}

/* Returns the value, and leaves its gradient by each link in `term`, which has the links rounded. */
FUNCTION double pull_value(const PullRow *row, const double *link, Term *term) {
  const Vec axis = vec_rounded(row->axis);
  if (row->geometry == PULL_GEOMETRY_DISTANCE) {
    add_gradient(term, 0, 1, stretch_of(term->link[0]).unit);
    return sqrt(inner_product(link, link));
  }
  if (row->geometry == PULL_GEOMETRY_DIHEDRAL) {
    const Torsion torsion = torsion_at(term, 0);
    add_torsion_slope(term, 0, torsion, 1);
    return atan2f(torsion.sine, torsion.cosine);
  }
  if (!pulls_along_axis(row)) {
    const bool two_links = row->geometry == PULL_GEOMETRY_ANGLE;
    const Bend bend = bend_between(term->link[0], two_links ? term->link[1] : axis);
    add_gradient(term, 0, 1, bend.by_first);
    if (two_links) add_gradient(term, 1, 1, bend.by_second);
    return bend_angle(bend);
  }
  const double value = inner_product(link, row->axis);
  add_gradient(term, 0, 1, axis);
  if (row->geometry == PULL_GEOMETRY_DIRECTION_RELATIVE) {
    const Vec across = vec_add_scaled(term->link[0], (float)-value, axis);
    add_gradient(term, 1, fast_rsqrt(vec_square(term->link[1]) + TINY_SQUARE), across);
  }
  return value;
}

FUNCTION double within_half_turn(double angle) {
  return angle - 2 * PI * floor(angle / (2 * PI) + 0.5);
}

FUNCTION double time_of(PullSettings settings, GLOBAL const Status *status, Step when) {
  return settings.tinit + settings.dt * (double)step_number_of(status, when);
}

FUNCTION double pull_stiffness(const PullRow *row, GLOBAL const Lambdas *lambdas, GLOBAL const Status *status,
                               Step when) {
  return row->k + (row->kb - row->k) * lambda_now(lambdas, LAMBDA_RESTRAINT, step_number_of(status, when));
}

FUNCTION double pull_reference(const PullRow *row, double time) {
  const double reference = row->init + row->rate * time;
  return row->geometry == PULL_GEOMETRY_DIHEDRAL ? within_half_turn(reference) : reference;
}

FUNCTION bool can_be_reached(const PullRow *row, double reference) {
  if (row->type == PULL_TYPE_EXTERNAL_POTENTIAL || row->geometry == PULL_GEOMETRY_TRANSFORMATION) return true;
  if (row->type == PULL_TYPE_CONSTANT_FORCE || row->geometry == PULL_GEOMETRY_DIHEDRAL || pulls_along_axis(row))
    return true;
  return reference >= 0 && (row->geometry == PULL_GEOMETRY_DISTANCE || reference <= PI * (1 + 1e-7));
}

/* The energy for a force constant of 1, and its slope. */
FUNCTION double pull_potential(const PullRow *row, double value, double reference, double *slope) {
  *slope = row->type == PULL_TYPE_CONSTANT_FORCE ? 1 : 0;
  if (row->type == PULL_TYPE_CONSTANT_FORCE) return value;
  if (row->type == PULL_TYPE_CONSTRAINT || row->type == PULL_TYPE_EXTERNAL_POTENTIAL) return 0;
  double away = value - reference;
  if (row->geometry == PULL_GEOMETRY_DIHEDRAL) away = within_half_turn(away);
  if (row->type == PULL_TYPE_FLAT_BOTTOM) away = fmax(away, 0.0);
  if (row->type == PULL_TYPE_FLAT_BOTTOM_HIGH) away = fmin(away, 0.0);
  *slope = away;
  return 0.5 * away * away;
}

/* An atom's weight in a cylinder is (1 - rho^2 / radius^2)^2, at distance rho from the axis. */
typedef struct InCylinder {
  float height, weight;
  Vec gradient; /* of the weight */
} InCylinder;

FUNCTION InCylinder in_cylinder(const Cell *cell, Vec base, Vec axis, float radius, Vec x) {
  const Vec d = shortest_difference(cell, x, base);
  InCylinder place;
  place.height = vec_dot(d, axis);
  const Vec across = vec_add_scaled(d, -place.height, axis);
  const float depth = fmaxf(1 - vec_square(across) / (radius * radius), 0);
  place.weight = depth * depth;
  place.gradient = vec_scale(across, -4 * depth / (radius * radius));
  return place;
}
