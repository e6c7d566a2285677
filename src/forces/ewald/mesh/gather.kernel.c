/* Forces from the potential on the grid. */
#include "device/async_copy.h"
#include "forces/ewald/mesh/bricks.h"
#include "forces/lane_forces.h"

FUNCTION int subgrid_index(const Bricks *bricks, Point point) {
  return (point.at[0] * bricks->subgrid[1] + point.at[1]) * bricks->subgrid[2] + point.at[2];
}

FUNCTION void start_loading_subgrid(const Bricks *bricks, Point origin, GLOBAL const float *grid,
                                    SHARED float *subgrid) {
  NO_UNROLL for (int index = THREAD; index < subgrid_points(bricks) / 4; index += BLOCK_SIZE) {
    const FourPoints points = subgrid_four_points(bricks, origin, index);
    SHARED float *first = subgrid + subgrid_index(bricks, points.in_subgrid);
    UNROLL for (int i = 0; i < 4; i++)
        start_copy(&first[i * bricks->subgrid[1] * bricks->subgrid[2]], &grid[points.in_grid[i]]);
  }
}

/* Adds row j of a plane of the stencil to the plane's sums: its slopes along y and z, and in x its value. */
FUNCTION Vec add_row(int order, const Stencil *stencil, int j, const float *row, Vec plane) {
  float value = 0;
  float slope = 0;
  UNROLL for (int k = 0; k < order; k++) {
    value = multiply_add(row[k], stencil->spline[2].weight[k], value);
    slope = multiply_add(row[k], stencil->spline[2].slope[k], slope);
  }
  const float weight = spline_pick(stencil->spline[1].weight, order, j);
  return vec(multiply_add(value, weight, plane.x),
             multiply_add(value, spline_pick(stencil->spline[1].slope, order, j), plane.y),
             multiply_add(slope, weight, plane.z));
}

FUNCTION Vec add_plane(int order, const Stencil *stencil, int i, Vec plane, Vec gradient) {
  const float weight = spline_pick(stencil->spline[0].weight, order, i);
  return vec(multiply_add(plane.x, spline_pick(stencil->spline[0].slope, order, i), gradient.x),
             multiply_add(plane.y, weight, gradient.y), multiply_add(plane.z, weight, gradient.z));
}

FUNCTION Vec gradient_on_subgrid(const Bricks *bricks, int order, const Stencil *stencil, SHARED const float *subgrid) {
  SHARED const float *first = subgrid + subgrid_index(bricks, stencil->first);
  Vec gradient = vec(0, 0, 0);
  STENCIL_LOOP for (int i = 0; i < order; i++) {
    Vec plane = vec(0, 0, 0);
    UNROLL for (int j = 0; j < order; j++) {
      float row[PME_MAX_ORDER];
      UNROLL for (int k = 0; k < order; k++) row[k] = first[(i * bricks->subgrid[1] + j) * bricks->subgrid[2] + k];
      plane = add_row(order, stencil, j, row, plane);
    }
    gradient = add_plane(order, stencil, i, plane, gradient);
  }
  return gradient;
}

FUNCTION Vec gradient_on_grid(const Bricks *bricks, int order, const Stencil *stencil, Point first,
                              GLOBAL const float *grid) {
  Vec gradient = vec(0, 0, 0);
  NO_UNROLL for (int i = 0; i < order; i++) {
    Vec plane = vec(0, 0, 0);
    STENCIL_LOOP for (int j = 0; j < order; j++) {
      const int start = grid_offset(bricks, 0, first.at[0], i) + grid_offset(bricks, 1, first.at[1], j);
      float row[PME_MAX_ORDER];
      UNROLL for (int k = 0; k < order; k++) row[k] = grid[start + grid_offset(bricks, 2, first.at[2], k)];
      plane = add_row(order, stencil, j, row, plane);
    }
    gradient = add_plane(order, stencil, i, plane, gradient);
  }
  return gradient;
}

FUNCTION Vec atom_force(const Bricks *bricks, int order, Point origin, Reciprocal reciprocal, float4 xq,
                        SHARED const float *subgrid, GLOBAL const float *grid) {
  Stencil stencil;
  stencil_at(bricks, order, origin, grid_coordinates(reciprocal, bricks->size, vec_of(xq)), &stencil);
  const Vec g = stencil.in_subgrid
                    ? gradient_on_subgrid(bricks, order, &stencil, subgrid)
                    : gradient_on_grid(bricks, order, &stencil, stencil_in_grid(bricks, origin, &stencil), grid);
  return force_of_gradient(bricks, reciprocal, g, xq.w);
}

/* A block for each brick. Shared memory holds the subgrid, then 4 words a thread. */
KERNEL_BOUNDED(pme_gather, STENCIL_MAX_THREADS, 1, IN(float4, xq), IN(Cell, cell), IN(int, counts), IN(int, slots),
               IN(float, grid), OUT(int64_t, force), VALUE(float, force_scale)) {
  CONSTANTS(Bricks, bricks);
  DYNAMIC_SHARED(float, subgrid);
  const Lanes lanes = LANES();
  if (brick_is_skipped(bricks, BLOCK, counts, slots)) return;
  SHARED int *stage = (SHARED int *)(subgrid + subgrid_points(bricks) + (int64_t)4 * (THREAD - LANE));
  const Point origin = subgrid_origin(bricks, BLOCK);
  start_loading_subgrid(bricks, origin, grid, subgrid);
  const BrickList list = brick_list(bricks, BLOCK, counts, slots);
  const Reciprocal reciprocal = reciprocal_of(*cell);
  Cursor cursor = cursor_start(bricks, list, xq);
  barrier_after_copies();
  /* One round at least, or the compiler puts the loads above off until it knows the count. */
  NO_UNROLL for (int first = 0; first < max_int(list.count, 1); first += BLOCK_SIZE) {
    int atom = -1;
    Vec f = vec(0, 0, 0);
    if (first + THREAD < list.count) {
      const Cursor here = cursor_take(bricks, list, xq, first + THREAD, &cursor);
      atom = here.atom;
      f = atom_force(bricks, STENCIL_ORDER(bricks), origin, reciprocal, here.xq, subgrid, grid);
    }
    force_add_lanes(lanes, stage, force, force_scale, atom, f);
  }
}

PROGRAM(pme_gathering, pme_gather)
