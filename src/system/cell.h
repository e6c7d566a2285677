/* The periodic cell as kernels see it. It lives in device memory, where the barostat changes it. */
#pragma once

#include "base/vec.h"

/* Floats, as in a checkpoint. a lies along x and b in the xy plane. */
typedef struct Cell {
  Vec a, b, c;
  Vec inverse_height;   /* 1 / a.x, 1 / b.y, 1 / c.z; the last is 0 in a slab, which has no images along c */
  float stretch;        /* an Ewald sum repeats after this many c: 1, except in a slab */
  float inverse_period; /* 1 / (stretch c.z) */
} Cell;

FUNCTION Cell cell_from_vectors(Vec a, Vec b, Vec c) {
  Cell cell;
  cell.a = a;
  cell.b = b;
  cell.c = c;
  cell.inverse_height = vec(1.0F / a.x, 1.0F / b.y, 1.0F / c.z);
  cell.stretch = 1;
  cell.inverse_period = cell.inverse_height.z;
  return cell;
}

/* The same cell between two walls. */
FUNCTION Cell cell_as_slab(Cell cell, float stretch) {
  cell.inverse_height.z = 0;
  cell.stretch = stretch;
  cell.inverse_period = 1.0F / (stretch * cell.c.z);
  return cell;
}

FUNCTION bool cell_is_slab(const Cell *cell) {
  return cell->inverse_height.z == 0;
}

FUNCTION double cell_volume(const Cell *cell) {
  return (double)cell->a.x * cell->b.y * cell->c.z;
}

/* x + n.x a + n.y b + n.z c */
FUNCTION Vec cell_translate(const Cell *cell, Vec x, Vec n) {
  return vec(x.x + n.z * cell->c.x + n.y * cell->b.x + n.x * cell->a.x, x.y + n.z * cell->c.y + n.y * cell->b.y,
             x.z + n.z * cell->c.z);
}

/* How many of each box vector take d into the brick of the cell's heights around the origin. */
FUNCTION Vec cell_turns(const Cell *cell, Vec d) {
  const float nz = -rintf(d.z * cell->inverse_height.z);
  const float ny = -rintf((d.y + nz * cell->c.y) * cell->inverse_height.y);
  return vec(-rintf((d.x + nz * cell->c.x + ny * cell->b.x) * cell->inverse_height.x), ny, nz);
}

/* x, moved as cell_turns would move d. For scalar code where that is mostly not at all: a CPU predicts the branch, and
 * would wait for each rounding. */
FUNCTION Vec cell_follow(const Cell *cell, Vec x, Vec d) {
  const Vec inverse = cell->inverse_height;
  if (TARGET_HOST && fabsf(d.x * inverse.x) < 0.5F && fabsf(d.y * inverse.y) < 0.5F && fabsf(d.z * inverse.z) < 0.5F)
    return x;
  return cell_translate(cell, x, cell_turns(cell, d));
}

/* to - from, for the nearest image if that is closer than half the least height. */
FUNCTION Vec cell_difference(const Cell *cell, Vec to, Vec from) {
  const Vec d = vec_sub(to, from);
  return cell_translate(cell, d, cell_turns(cell, d));
}
