#include "space/list_shape.h"

#include <math.h>

#include "base/units.h"
#include "space/staging.h"

enum {
  SHARED_BUDGET = 112 * 1024, /* two blocks on a multiprocessor of an H100 */
  STATIC_SHARED = 3 * 1024,   /* what the kernels declare beside the stage */
  TILE_CLUSTERS = 64,
  MOST_BINS_IN_SPARSE_BOX = 1 << 18
};
static const double CLUSTER_RADIUS = 0.08;
static const double CROWDING = 1.12; /* of the fullest part over the mean */

/* Bins of about `edge`, or wider ones if a nearly empty box would need too many. */
static void divide_box(const Cell *cell, double edge, int cluster_count, int bins[3]) {
  const double heights[3] = {cell->a.x, cell->b.y, cell->c.z};
  for (;; edge *= 1.1) {
    for (int axis = 0; axis < 3; axis++) bins[axis] = (int)fmin(fmax(round(heights[axis] / edge), 1), 4096);
    if ((double)bins[0] * bins[1] * bins[2] <= fmax(cluster_count, MOST_BINS_IN_SPARSE_BOX)) return;
  }
}

/* Clusters in a nm^3, as a cluster sees it around itself; that is not the mean where the box is partly empty. */
static saltus_status local_density(const System *system, const Clusters *clusters, const Cell *cell, double edge,
                                   Arena *scratch, double *density, saltus_error *error) {
  int bins[3];
  divide_box(cell, edge, clusters->count, bins);
  const int bin_count = bins[0] * bins[1] * bins[2];
  int *filled = NULL;
  ALLOCATE(scratch, filled, bin_count, error);
  double pairs = 0;
  for (int c = 0; c < clusters->count; c++) {
    const float *x = system->input->state.x[clusters->clusters[c].x];
    const Vec d = cell_difference(cell, vec(x[0], x[1], x[2]), vec(0, 0, 0));
    int bin = 0;
    for (int axis = 0; axis < 3; axis++) {
      const float fraction = saturate(vec_at(d, axis) * vec_at(cell->inverse_height, axis) + 0.5F);
      bin = bin * bins[axis] + min_int((int)(fraction * (float)bins[axis]), bins[axis] - 1);
    }
    pairs += 2.0 * filled[bin]++;
  }
  *density = fmax(pairs / clusters->count * bin_count, clusters->count) / cell_volume(cell);
  return SALTUS_OK;
}

/* The volume of a bin and of half of what lies within reach of it. */
static double staged_volume(const double edges[3], double outer_radius) {
  const double a = edges[0] + 2 * CLUSTER_RADIUS;
  const double b = edges[1] + 2 * CLUSTER_RADIUS;
  const double c = edges[2] + 2 * CLUSTER_RADIUS;
  const double r = outer_radius + CLUSTER_RADIUS;
  return (edges[0] * edges[1] * edges[2] + a * b * c) / 2 + (a * b + b * c + c * a) * r + PI / 2 * (a + b + c) * r * r +
         2 * PI / 3 * r * r * r;
}

saltus_status list_shape_choose(const System *system, const Clusters *clusters, Arena *scratch, ListShape *shape,
                                saltus_error *error) {
  const Cell cell = cell_from_box(&system->input->state.box);
  double density = 0;
  TRY(local_density(system, clusters, &cell, shape->outer_radius, scratch, &density, error));

  const double bytes = fmin((double)saltus_device_get_limits(system->device)->max_shared_bytes - STATIC_SHARED,
                            tuned(1024 * system->tuning.stage_kilobytes, SHARED_BUDGET));
  const int most = min_int((int)((bytes - STAGE_FIXED_BYTES) / STAGE_BYTES_PER_CLUSTER), PART_MAX_CLUSTERS) / 4 * 4;
  if (most < 2 * TILE_MAX_CLUSTERS) {
    return FAIL(error, SALTUS_ERROR_DEVICE, "The device has too little shared memory for the pair kernel.");
  }
  int bins[3];
  divide_box(&cell, cbrt(tuned(system->tuning.tile_clusters, TILE_CLUSTERS) / density), clusters->count, bins);
  const double edges[3] = {(double)cell.a.x / bins[0], (double)cell.b.y / bins[1], (double)cell.c.z / bins[2]};
  const double staged = CROWDING * density * staged_volume(edges, shape->outer_radius);
  shape->bins_x = bins[0];
  shape->bins_y = bins[1];
  shape->bins_z = bins[2];
  /* In coarse steps, so that similar inputs share a compiled kernel. */
  shape->part_clusters = (int)fmin(fmax(64 * ceil(staged / 64), 2 * TILE_MAX_CLUSTERS), most);
  return SALTUS_OK;
}
