/* Virtual sites: Berendsen and van Gunsteren (1984); Feenstra, Hess and Berendsen, J. Comput. Chem. 20, 786 (1999).
 *
 * A site lies at an offset from its first parent. For every kind that GROMACS has, the offset is one of four shapes of
 * two vectors, p and q, each a weighted sum of the arms from the first parent to the others. */
#pragma once

#include "system/cell.h"

enum {
  SITE_SUM,    /* a p + b q + c p x q */
  SITE_ALONG,  /* a along p */
  SITE_NORMAL, /* a along p x q */
  SITE_BENT    /* a along p, and b along the part of q that is across p */
};

/* A block of a CPU spreads so many families, to share the cost of adding their virial. */
enum { HOST_SPREAD_FAMILIES = 8 };

typedef struct Site {
  int atom, shape;
  int first_parent, end_parent;
  float a, b, c;
} Site;

typedef struct Parent {
  int atom;
  float p, q; /* the weights of its arm */
} Parent;

/* What goes with p and with q: the vectors themselves, their rates of change, or the forces on them. */
typedef struct Span {
  Vec p, q;
} Span;

FUNCTION Vec site_along(float size, Vec a) {
  return vec_scale(a, size / sqrtf(vec_square(a)));
}

/* The part of a that is across b. */
FUNCTION Vec site_across(Vec a, Vec b) {
  return vec_add_scaled(a, -vec_dot(a, b) / vec_square(b), b);
}

/* The force on a, from f on site_along(size, a). */
FUNCTION Vec site_along_force(float size, Vec a, Vec f) {
  return vec_scale(site_across(f, a), size / sqrtf(vec_square(a)));
}

FUNCTION Vec site_offset(Site site, Span s) {
  switch (site.shape) {
    case SITE_ALONG:
      return site_along(site.a, s.p);
    case SITE_NORMAL:
      return site_along(site.a, vec_cross(s.p, s.q));
    case SITE_BENT:
      return vec_add(site_along(site.a, s.p), site_along(site.b, site_across(s.q, s.p)));
    default:
      return vec_add_scaled(vec_add_scaled(vec_scale(s.p, site.a), site.b, s.q), site.c, vec_cross(s.p, s.q));
  }
}

/* The gradient of f . site_offset. */
FUNCTION Span site_forces(Site site, Span s, Vec f) {
  Span on = {{0, 0, 0}, {0, 0, 0}};
  if (site.shape == SITE_ALONG || site.shape == SITE_BENT) on.p = site_along_force(site.a, s.p, f);
  if (site.shape == SITE_BENT) {
    const Vec g = site_along_force(site.b, site_across(s.q, s.p), f);
    const float inverse_square = 1 / vec_square(s.p);
    on.q = site_across(g, s.p);
    on.p = vec_add_scaled(on.p, -vec_dot(s.q, s.p) * inverse_square, on.q);
    on.p = vec_add_scaled(on.p, -vec_dot(g, s.p) * inverse_square, site_across(s.q, s.p));
  } else if (site.shape != SITE_ALONG) {
    const bool sums = site.shape == SITE_SUM;
    const Vec g = sums ? vec_scale(f, site.c) : site_along_force(site.a, vec_cross(s.p, s.q), f);
    on.p = vec_add_scaled(vec_cross(s.q, g), sums ? site.a : 0, f);
    on.q = vec_add_scaled(vec_cross(g, s.p), sums ? site.b : 0, f);
  }
  return on;
}

/* Moves a site to the image of `place` that is nearest to where it was, which is the one that the pair lists know. */
FUNCTION float4 site_in_its_image(const Cell *cell, float4 was, Vec place) {
  return vec_with(cell_follow(cell, place, vec_sub(place, vec_of(was))), was.w);
}
