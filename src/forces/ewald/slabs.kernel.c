#include "forces/ewald/slabs.h"

#include "forces/ewald/bricks.h"

/* Each block takes `share` consecutive atoms. */
KERNEL(pme_reach, VALUE(int, count), VALUE(int, share), VALUE(Vec, middle), IN(float4, xq), IN(Cell, cell),
       OUT(Reach, reach)) {
  CONSTANTS(Bricks, bricks);
  const Reciprocal reciprocal = reciprocal_of(*cell);
  const Vec centre = grid_coordinates(reciprocal, bricks->size, middle);
  float size[3];
  float origin[3];
  float low[3];
  float high[3];
  UNROLL for (int d = 0; d < 3; d++) {
    size[d] = low[d] = (float)bricks->size[d];
    origin[d] = (float)grid_cell(vec_at(centre, d), bricks->size[d] / 2, bricks->size[d]);
    high[d] = 0;
  }
  for (int atom = BLOCK * share + THREAD; atom < min_int((BLOCK + 1) * share, count); atom += BLOCK_SIZE) {
    const Vec u = grid_coordinates(reciprocal, bricks->size, vec_of(xq[atom]));
    UNROLL for (int d = 0; d < 3; d++) {
      const float from_origin = vec_at(u, d) - origin[d];
      const float at = from_origin - size[d] * floorf(from_origin * (1 / size[d]));
      low[d] = at < low[d] ? at : low[d];
      high[d] = at > high[d] ? at : high[d];
    }
  }
  UNROLL for (int d = 0; d < 3; d++) {
    const int before_end = bricks->size[d] - (int)fmaxf(low[d], 0);
    const int end = (int)fminf(high[d], size[d]) + 1;
    if (GLOBAL_THREAD == 0) reach->origin[d] = (int)origin[d];
    if (before_end > reach->before_end[d]) atomic_max_int(&reach->before_end[d], before_end);
    if (end > reach->end[d]) atomic_max_int(&reach->end[d], end);
  }
}

/* `move` should be a literal. Charges add as unsigned numbers, which may wrap. */
FUNCTION void move_run(int move, GLOBAL uint32_t *grid, GLOBAL uint32_t *tray, int count) {
  for (int k = THREAD; k < count; k += BLOCK_SIZE) {
    if (move == PIECE_TAKE || move == PIECE_GET) tray[k] = grid[k];
    if (move != PIECE_GET) grid[k] = move == PIECE_TAKE ? 0 : move == PIECE_ADD ? grid[k] + tray[k] : tray[k];
  }
}

/* A block for each row along z. */
KERNEL(pme_move_piece, VALUE(Piece, piece), OUT(uint32_t, grid), OUT(uint32_t, tray)) {
  CONSTANTS(Bricks, bricks);
  const Window window = piece.window;
  const int plane = piece.first_plane + BLOCK / window.extent[1];
  const int wrapped = window_wrapped_planes(&window, bricks->size[0]);
  const int x = (plane < wrapped ? plane : window.start[0] + plane - wrapped) - piece.grid_start;
  const int y = (window.start[1] + BLOCK % window.extent[1]) % bricks->size[1];
  GLOBAL uint32_t *row = grid + ((int64_t)x * bricks->size[1] + y) * bricks->size[2];
  GLOBAL uint32_t *own = tray + piece.tray_start + (int64_t)BLOCK * window.extent[2];
  const int straight = min_int(window.extent[2], bricks->size[2] - window.start[2]);
  UNROLL for (int move = PIECE_TAKE; move <= PIECE_PUT; move++) {
    if (move != piece.move) continue;
    move_run(move, row + window.start[2], own, straight);
    move_run(move, row, own + straight, window.extent[2] - straight);
  }
}

/* Between a slab's spectrum and a tray with each mesh rank's rows of it. A block for each row along z. */
KERNEL(pme_sort_rows, VALUE(int, planes), VALUE(int, mesh_ranks), VALUE(int, back), OUT(float2, spectrum),
       OUT(float2, tray)) {
  CONSTANTS(Bricks, bricks);
  const int rows = bricks->size[1];
  const int columns = bricks->size[2] / 2 + 1;
  const int y = BLOCK % rows;
  const int owner = ((y + 1) * mesh_ranks - 1) / rows;
  const int first = share_start(rows, mesh_ranks, owner);
  const int sorted = first * planes + BLOCK / rows * (share_start(rows, mesh_ranks, owner + 1) - first) + y - first;
  GLOBAL float2 *in_slab = spectrum + (int64_t)BLOCK * columns;
  GLOBAL float2 *in_tray = tray + (int64_t)sorted * columns;
  GLOBAL float2 *to = back ? in_slab : in_tray;
  GLOBAL const float2 *from = back ? in_tray : in_slab;
  for (int k = THREAD; k < columns; k += BLOCK_SIZE) to[k] = from[k];
}

PROGRAM(pme_slabs, pme_reach, pme_move_piece, pme_sort_rows)
