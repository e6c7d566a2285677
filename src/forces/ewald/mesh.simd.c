/* Spreading and gathering on a CPU, for splines of order 4: the splines with a lane for each atom, and then each row of
 * a stencil as one quad. Tiles are stored plainly, by x, y and z. Each brick spreads on a tile of its own in memory,
 * and the grid's planes then collect them, so that only atoms that have left their tile need atomics. */
#include "simd/simd.h"

#include "forces/ewald/bricks.h"
#include "space/sums.h"

enum { ORDER = 4, STENCIL_POINTS = ORDER * ORDER * ORDER };

typedef struct Batch {
  int count;
  size_t atom[SIMD_WIDTH];
  float charge[SIMD_WIDTH], u[3][SIMD_WIDTH];
  float weight[3][ORDER][SIMD_WIDTH], slope[3][ORDER][SIMD_WIDTH];
  int place[SIMD_WIDTH]; /* of the stencil's first point in the tile, or -1 */
} Batch;

/* The listed places of the batch after that at `first`. A brick's atoms lie scattered in memory. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `place` is a declared name. */
#define EACH_PLACE_AHEAD(place, roster, first) \
  for (int place = (first) + SIMD_WIDTH; place < min_int((first) + 2 * SIMD_WIDTH, (roster).listed_count); place++)
/* NOLINTEND(bugprone-macro-parentheses) */

FUNCTION void batch_load(const Bricks *bricks, Roster roster, int first, Point origin, Reciprocal reciprocal,
                         const float4 *xq, Batch *batch) {
  batch->count = min_int(roster.count - first, SIMD_WIDTH);
  for (int lane = 0; lane < SIMD_WIDTH; lane++) {
    const int place = min_int(first + lane, roster.count - 1);
    batch->atom[lane] =
        (size_t)(place < roster.listed_count ? roster.listed[place] : roster.spilled[place - roster.listed_count]);
  }
  EACH_PLACE_AHEAD(place, roster, first) __builtin_prefetch(xq + roster.listed[place]);
  const Columns atoms = simd_gather_rows(xq, batch->atom);
  float x[3][SIMD_WIDTH];
  simd_store(x[0], atoms.x);
  simd_store(x[1], atoms.y);
  simd_store(x[2], atoms.z);
  simd_store(batch->charge, atoms.w);
  const Bricks shape = *bricks;
  for (int lane = 0; lane < SIMD_WIDTH; lane++) {
    const Vec u = grid_coordinates(reciprocal, shape.size, vec(x[0][lane], x[1][lane], x[2][lane]));
    float place = 0;
    int inside = 1;
    SIMD_UNROLL for (int d = 0; d < 3; d++) {
      const float size = (float)shape.size[d];
      const float cell = floorf(vec_at(u, d)) - (float)origin.at[d];
      const float wrapped = cell - size * floorf((cell + 0.5F) * (1 / size));
      inside &= (fabsf(cell) < 0x1p20F) & (wrapped >= 0) & (wrapped <= (float)(shape.tile[d] - ORDER));
      place = place * (float)shape.tile[d] + wrapped;
      batch->u[d][lane] = vec_at(u, d);
    }
    batch->place[lane] = (int)(inside ? place : -1);
  }
  for (int d = 0; d < 3; d++) {
    for (int lane = 0; lane < SIMD_WIDTH; lane++) {
      Spline spline;
      spline_at(batch->u[d][lane], ORDER, &spline);
      SIMD_UNROLL for (int k = 0; k < ORDER; k++) {
        batch->weight[d][k][lane] = spline.weight[k];
        batch->slope[d][k][lane] = spline.slope[k];
      }
    }
  }
}

FUNCTION Quad along_z(const float values[3][ORDER][SIMD_WIDTH], int lane) {
  return (Quad){values[2][0][lane], values[2][1][lane], values[2][2][lane], values[2][3][lane]};
}

/* Where the points of a stencil are in the grid. */
static void stencil_points(const Bricks *bricks, const Batch *batch, int lane, int points[STENCIL_POINTS]) {
  for (int n = 0; n < STENCIL_POINTS; n++) {
    const Point steps = point_of(n, ORDER, ORDER);
    points[n] = 0;
    for (int d = 0; d < 3; d++)
      points[n] += grid_offset(bricks, d, grid_cell(batch->u[d][lane], 0, bricks->size[d]), steps.at[d]);
  }
}

FUNCTION void spread_rows(const Batch *batch, int lane, float charge, int *first, int plane_step, int row_step) {
  const Quad offset = ROUNDING_OFFSET - (Quad){0};
  const Quad weights = along_z(batch->weight, lane) * charge;
  Quad rows[ORDER];
  SIMD_UNROLL for (int j = 0; j < ORDER; j++) rows[j] = weights * batch->weight[1][j][lane];
  SIMD_UNROLL for (int i = 0; i < ORDER; i++) {
    const float in_plane = batch->weight[0][i][lane];
    SIMD_UNROLL for (int j = 0; j < ORDER; j++) {
      int *row = first + i * plane_step + j * row_step;
      bits_quad_store(row, bits_quad_load(row) + ((BitsQuad)(rows[j] * in_plane + offset) - (BitsQuad)offset));
    }
  }
}

/* A block for each brick. */
KERNEL(pme_spread, IN(float4, xq), IN(Cell, cell), IN(int, counts), IN(int, slots), OUT(int, grid), OUT(int, tiles)) {
  CONSTANTS(Bricks, bricks);
  if (brick_is_skipped(bricks, BLOCK, counts, slots)) return;
  const Roster roster = roster_of(bricks, BLOCK, counts, slots);
  const Point origin = tile_origin(bricks, BLOCK);
  int *tile = tiles + (int64_t)BLOCK * tile_points(bricks);
  memset(tile, 0, sizeof(int) * tile_points(bricks));
  for (int first = 0; first < roster.count; first += SIMD_WIDTH) {
    Batch batch;
    batch_load(bricks, roster, first, origin, reciprocal_of(*cell), xq, &batch);
    for (int lane = 0; lane < batch.count; lane++) {
      const bool in_tile = batch.place[lane] >= 0;
      int aside[STENCIL_POINTS];
      if (!in_tile) memset(aside, 0, sizeof aside);
      spread_rows(&batch, lane, batch.charge[lane] * bricks->charge_scale, in_tile ? tile + batch.place[lane] : aside,
                  in_tile ? bricks->tile[1] * bricks->tile[2] : ORDER * ORDER, in_tile ? bricks->tile[2] : ORDER);
      if (in_tile) continue;
      int points[STENCIL_POINTS];
      stencil_points(bricks, &batch, lane, points);
      for (int n = 0; n < STENCIL_POINTS; n++) atomic_add_int(grid + points[n], aside[n]);
    }
  }
}

/* A tile's row along z lies in the grid in runs, between which it wraps round. */
FUNCTION int run_length(const Bricks *bricks, int in_tile, int in_grid) {
  return min_int(bricks->tile[2] - in_tile, bricks->size[2] - in_grid);
}

FUNCTION void add_tile_plane(const Bricks *bricks, Point origin, const uint32_t *restrict from,
                             uint32_t *restrict plane) {
  for (int j = 0; j < bricks->tile[1]; j++, from += bricks->tile[2]) {
    uint32_t *row = plane + grid_offset(bricks, 1, origin.at[1], j);
    for (int k = 0, z = origin.at[2]; k < bricks->tile[2]; z = 0) {
      const int end = k + run_length(bricks, k, z);
      for (; k + 4 <= end; k += 4, z += 4) bits_quad_store(row + z, bits_quad_load(row + z) + bits_quad_load(from + k));
      for (; k < end; k++, z++) row[z] += from[k];
    }
  }
}

/* A block for each plane of constant x. */
KERNEL(pme_collect, IN(int, counts), IN(int, slots), IN(uint32_t, tiles), OUT(uint32_t, grid)) {
  CONSTANTS(Bricks, constants);
  const Bricks bricks = *constants;
  const int layer = bricks.count[1] * bricks.count[2];
  uint32_t *plane = grid + grid_offset(&bricks, 0, BLOCK, 0);
  for (int first = 0; first < brick_count(&bricks); first += layer) {
    const int lowest = (BLOCK + bricks.size[0] - tile_origin(&bricks, first).at[0]) % bricks.size[0];
    for (int i = lowest; i < bricks.tile[0]; i += bricks.size[0]) {
      for (int brick = first; brick < first + layer; brick++) {
        if (brick_is_skipped(&bricks, brick, counts, slots)) continue;
        const int64_t at = (int64_t)brick * tile_points(&bricks) + (int64_t)i * bricks.tile[1] * bricks.tile[2];
        add_tile_plane(&bricks, tile_origin(&bricks, brick), tiles + at, plane);
      }
    }
  }
}

FUNCTION void load_tile(const Bricks *bricks, Point origin, const float *restrict grid, float *restrict to) {
  for (int i = 0; i < bricks->tile[0]; i++) {
    for (int j = 0; j < bricks->tile[1]; j++, to += bricks->tile[2]) {
      const float *row = grid + grid_offset(bricks, 0, origin.at[0], i) + grid_offset(bricks, 1, origin.at[1], j);
      for (int k = 0, z = origin.at[2]; k < bricks->tile[2]; z = 0) {
        const int run = run_length(bricks, k, z);
        memcpy(to + k, row + z, sizeof(float) * run);
        k += run;
      }
    }
  }
}

FUNCTION float sum_of(Quad a) {
  return (a[0] + a[2]) + (a[1] + a[3]);
}

FUNCTION Vec gather_rows(const Batch *batch, int lane, const float *first, int plane_step, int row_step) {
  Quad gradient[3] = {{0}};
  SIMD_UNROLL for (int i = 0; i < ORDER; i++) {
    Quad value = {0};
    Quad slope = {0};
    SIMD_UNROLL for (int j = 0; j < ORDER; j++) {
      const Quad row = quad_load(first + i * plane_step + j * row_step);
      value += row * batch->weight[1][j][lane];
      slope += row * batch->slope[1][j][lane];
    }
    gradient[0] += value * batch->slope[0][i][lane];
    gradient[1] += slope * batch->weight[0][i][lane];
    gradient[2] += value * batch->weight[0][i][lane];
  }
  const Quad weights = along_z(batch->weight, lane);
  return vec(sum_of(gradient[0] * weights), sum_of(gradient[1] * weights),
             sum_of(gradient[2] * along_z(batch->slope, lane)));
}

/* A block for each brick. An atom is in one roster, and the host runs one kernel at a time, so no atomics are needed.
 */
KERNEL(pme_gather, IN(float4, xq), IN(Cell, cell), IN(int, counts), IN(int, slots), IN(float, grid),
       OUT(int64_t, force)) {
  CONSTANTS(Bricks, constants);
  DYNAMIC_SHARED(float, tile);
  const Bricks bricks = *constants;
  const Roster roster = roster_of(&bricks, BLOCK, counts, slots);
  const Reciprocal reciprocal = reciprocal_of(*cell);
  const Point origin = tile_origin(&bricks, BLOCK);
  if (roster.count > 0) load_tile(&bricks, origin, grid, tile);
  for (int first = 0; first < roster.count; first += SIMD_WIDTH) {
    Batch batch;
    batch_load(&bricks, roster, first, origin, reciprocal, xq, &batch);
    EACH_PLACE_AHEAD(place, roster, first) {
      __builtin_prefetch(force + 3 * (int64_t)roster.listed[place], 1);
      __builtin_prefetch(force + 3 * (int64_t)roster.listed[place] + 2, 1);
    }
    for (int lane = 0; lane < batch.count; lane++) {
      const bool in_tile = batch.place[lane] >= 0;
      float aside[STENCIL_POINTS];
      if (!in_tile) {
        int points[STENCIL_POINTS];
        stencil_points(&bricks, &batch, lane, points);
        for (int n = 0; n < STENCIL_POINTS; n++) aside[n] = grid[points[n]];
      }
      const Vec gradient =
          gather_rows(&batch, lane, in_tile ? tile + batch.place[lane] : aside,
                      in_tile ? bricks.tile[1] * bricks.tile[2] : ORDER * ORDER, in_tile ? bricks.tile[2] : ORDER);
      const Vec f = force_of_gradient(&bricks, reciprocal, gradient, batch.charge[lane]);
      SIMD_UNROLL for (int d = 0; d < 3; d++) force[3 * batch.atom[lane] + d] += force_to_fixed(vec_at(f, d));
    }
  }
}

SIMD_PROGRAM(pme_mesh, pme_spread, pme_collect, pme_gather)
