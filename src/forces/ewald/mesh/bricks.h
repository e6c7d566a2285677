/* Bricks of grid cells, each with a list of the charged atoms that were in it at the last list build.
 *
 * A block takes one brick, and keeps in shared memory a subgrid of the grid: the points that the brick's atoms reach,
 * and a margin for their drift. An atom that reaches beyond the subgrid uses the grid itself, with the same arithmetic,
 * so no bit depends on the lists. Each list has a fixed number of slots, which saves a prefix sum and a dependent load.
 * Atoms that find theirs full go to one spill list, which all blocks share out. */
#pragma once

#include "base/integers.h"
#include "forces/ewald/mesh/spline.h"

typedef struct Bricks {
  int size[3], order, is_quartic; /* see GridWindow */
  int edge[3], count[3];          /* a brick's cells, and the bricks, along each axis */
  int subgrid[3], margin[3];      /* a subgrid's points, and how far it starts before its brick */
  int slots;
  int is_sparse;      /* most bricks are empty, as on one of several ranks */
  int in_local_grid;  /* for a rank with one thread: it has no grid, and its local grid is every brick's subgrid; see
                         local_grid.h */
  float charge_scale; /* units of the integer grid in 1 e */
} Bricks;

/* The spill list's count comes first, then each brick's. They lie apart so that their atomics do not queue. */
enum { BRICK_COUNT_STRIDE = 8 };

FUNCTION int subgrid_edge(int brick_edge, int margin, int order) {
  return divide_up(brick_edge + 2 * margin + order - 1, 4) * 4;
}

FUNCTION int subgrid_points(const Bricks *bricks) {
  return bricks->subgrid[0] * bricks->subgrid[1] * bricks->subgrid[2];
}

FUNCTION int brick_count(const Bricks *bricks) {
  return bricks->count[0] * bricks->count[1] * bricks->count[2];
}

/* a b + c, with a rounding that does not depend on what the compiler makes of the code around it. */
FUNCTION float multiply_add(float a, float b, float c) {
  return TARGET_HOST ? a * b + c : fmaf(a, b, c);
}

/* Floats near this, 1.5 2^23, are one apart: adding it rounds a number under 2^22 in size to an integer. */
#define ROUNDING_OFFSET 12582912.0F

/* From the potential's gradient by the grid's coordinates. */
FUNCTION Vec force_of_gradient(const Bricks *bricks, Reciprocal reciprocal, Vec g, float charge) {
  const Vec by_fraction = vec(g.x * (float)bricks->size[0], g.y * (float)bricks->size[1], g.z * (float)bricks->size[2]);
  return vec_scale(reciprocal_combine(reciprocal, by_fraction), -charge);
}

typedef struct Point {
  int at[3];
} Point;

/* Element `index` of an array whose last two dimensions are given. */
FUNCTION Point point_of(int index, int size_y, int size_z) {
  const uint32_t row = (uint32_t)index / (uint32_t)size_z;
  Point point;
  point.at[0] = (int)(row / (uint32_t)size_y);
  point.at[1] = (int)row - point.at[0] * size_y;
  point.at[2] = index - (int)row * size_z;
  return point;
}

/* The grid point at the first corner of a brick's subgrid. */
FUNCTION Point subgrid_origin(const Bricks *bricks, int brick) {
  Point origin = point_of(brick, bricks->count[1], bricks->count[2]);
  UNROLL for (int d = 0; d < 3; d++) {
    const uint32_t size = (uint32_t)bricks->size[d];
    origin.at[d] =
        (int)(((uint32_t)(origin.at[d] * bricks->edge[d]) + size - (uint32_t)bricks->margin[d] % size) % size);
  }
  return origin;
}

/* What the point `steps` past `start` along axis d adds to an index into the grid. `start` is within the grid, and
 * `steps` less than the subgrid's edge. */
FUNCTION int grid_offset(const Bricks *bricks, int d, int start, int steps) {
  const uint32_t size = (uint32_t)bricks->size[d];
  const uint32_t sum = (uint32_t)(start + steps);
  const uint32_t once_wrapped = sum - size < sum ? sum - size : sum;
  const int wrapped = (int)(bricks->subgrid[d] <= bricks->size[d] ? once_wrapped : sum % size);
  return wrapped * (d < 1 ? bricks->size[1] : 1) * (d < 2 ? bricks->size[2] : 1);
}

/* Subgrids are moved four points along x at a time, with neighbouring threads along z. */
typedef struct FourPoints {
  Point in_subgrid;
  int in_grid[4];
} FourPoints;

FUNCTION FourPoints subgrid_four_points(const Bricks *bricks, Point origin, int index) {
  FourPoints points;
  points.in_subgrid = point_of(index, bricks->subgrid[1], bricks->subgrid[2]);
  points.in_subgrid.at[0] *= 4;
  const int *at = points.in_subgrid.at;
  const int column = grid_offset(bricks, 1, origin.at[1], at[1]) + grid_offset(bricks, 2, origin.at[2], at[2]);
  UNROLL for (int i = 0; i < 4; i++) points.in_grid[i] = column + grid_offset(bricks, 0, origin.at[0], at[0] + i);
  return points;
}

/* The points that an atom touches. */
typedef struct Stencil {
  Spline spline[3];
  Point first; /* counted from the subgrid's origin, within the grid's size */
  bool in_subgrid;
} Stencil;

FUNCTION void stencil_at(const Bricks *bricks, int order, Point origin, Vec u, Stencil *stencil) {
  stencil->in_subgrid = true;
  UNROLL for (int d = 0; d < 3; d++) {
    spline_at(vec_at(u, d), order, bricks->is_quartic, &stencil->spline[d]);
    stencil->first.at[d] = grid_cell(vec_at(u, d), origin.at[d], bricks->size[d]);
    stencil->in_subgrid &= stencil->first.at[d] <= bricks->subgrid[d] - order;
  }
}

/* A stencil's first point, counted from the grid's origin. */
FUNCTION Point stencil_in_grid(const Bricks *bricks, Point origin, const Stencil *stencil) {
  Point first;
  UNROLL for (int d = 0; d < 3; d++) {
    const int sum = origin.at[d] + stencil->first.at[d];
    first.at[d] = sum < bricks->size[d] ? sum : sum - bricks->size[d];
  }
  return first;
}

/* A block's atoms: its brick's, then its share of the spill list, which follows the bricks' slots. */
typedef struct BrickList {
  GLOBAL const int *listed;
  GLOBAL const int *spilled;
  int listed_count, count;
} BrickList;

FUNCTION BrickList brick_list(const Bricks *bricks, int brick, GLOBAL const int *counts, GLOBAL const int *slots) {
  const int spilled = counts[0];
  const int share = (int)(((uint32_t)spilled + (uint32_t)brick_count(bricks) - 1) / (uint32_t)brick_count(bricks));
  const int first = min_int(brick * share, spilled);
  BrickList list;
  list.listed = slots + (int64_t)brick * bricks->slots;
  list.spilled = slots + (int64_t)brick_count(bricks) * bricks->slots + first;
  list.listed_count = min_int(counts[(int64_t)(brick + 1) * BRICK_COUNT_STRIDE], bricks->slots);
  list.count = list.listed_count + min_int(share, spilled - first);
  return list;
}

FUNCTION bool brick_is_skipped(const Bricks *bricks, int brick, GLOBAL const int *counts, GLOBAL const int *slots) {
  return bricks->is_sparse && brick_list(bricks, brick, counts, slots).count == 0;
}

/* A thread's way through a list, every BLOCK_SIZE places. It loads from the brick's list ahead of need, and without
 * waiting for the counts: every slot holds some valid atom. */
typedef struct Cursor {
  int atom, next_atom;
  float4 xq;
} Cursor;

FUNCTION int listed_atom(const Bricks *bricks, BrickList list, int place) {
  return list.listed[min_int(place, bricks->slots - 1)];
}

FUNCTION Cursor cursor_start(const Bricks *bricks, BrickList list, GLOBAL const float4 *xq) {
  Cursor cursor;
  cursor.atom = listed_atom(bricks, list, THREAD);
  cursor.next_atom = listed_atom(bricks, list, THREAD + BLOCK_SIZE);
  cursor.xq = xq[cursor.atom];
  return cursor;
}

/* Returns the cursor at `place`, which is within the list, and moves on. */
FUNCTION Cursor cursor_take(const Bricks *bricks, BrickList list, GLOBAL const float4 *xq, int place, Cursor *cursor) {
  Cursor here = *cursor;
  if (place >= list.listed_count) {
    here.atom = list.spilled[place - list.listed_count];
    here.xq = xq[here.atom];
  } else if (place + BLOCK_SIZE < list.listed_count) {
    cursor->atom = cursor->next_atom;
    cursor->xq = xq[cursor->atom];
    cursor->next_atom = listed_atom(bricks, list, place + 2 * BLOCK_SIZE);
  }
  return here;
}

/* Compilers keep a stencil in registers only if the order is a literal, so a device's is told it. High orders unroll
 * only the inner loops. */
#ifndef LITERAL_ORDER
#define LITERAL_ORDER 4
#endif
#define STENCIL_ORDER(bricks) (TARGET_HOST ? (bricks)->order : LITERAL_ORDER)
#if LITERAL_ORDER <= 5
#define STENCIL_LOOP UNROLL
#else
#define STENCIL_LOOP NO_UNROLL
#endif

/* Bounds of 1024 threads hold a kernel to 64 registers a thread, so that its blocks find room beside others. */
#define STENCIL_MAX_THREADS (LITERAL_ORDER <= 5 ? 1024 : 256)
