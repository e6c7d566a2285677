#include "pairlist/list_shape.h"

#include <math.h>
#include <string.h>

#include "base/units.h"
#include "pairlist/balance.h"
#include "pairlist/bin_table.h"
#include "pairlist/search.h"
#include "pairlist/wrap.h"

/* These suit an H100. A card with less shared memory takes what it has. */
enum {
  USUAL_MULTIPROCESSORS = 132,
  PAIRED_SHARED = 110 * 1024, /* for each of two blocks on a multiprocessor */
  LONE_SHARED = 180 * 1024,   /* for one, leaving room for PME beside it */
  PAIRED_THREADS = 512,
  LONE_THREADS = 768
};
enum {
  STATIC_SHARED = 3 * 1024, /* what the kernels declare beside the stage */
  GPU_TILE_CLUSTERS = 128,
  FULLEST_MEAN_TILE = 96, /* clusters; few then exceed GPU_TILE_CLUSTERS */
  USUAL_MEAN_TILE = 64,
  CRAMPED_MEAN_TILE = 100, /* for a multiprocessor that holds one block, and not all of a usual tile's neighbours */
  EMPTIEST_MEAN_TILE = 16,
  EMPTIEST_BESIDE_MESH = 21,
  EMPTIEST_BESIDE_PERTURBED = 48
};
enum { HOST_TILES = 64, HOST_EMPTIEST_MEAN_TILE = 64, HOST_FULLEST_MEAN_TILE = 256, HOST_FULLEST_MEAN_GROUPED = 384 };
/* In units of an inner entry's time. */
static const double STAGED_CLUSTER_COST = 5;
static const double OWN_CLUSTER_COST = 50;
static const double PART_COST = 1000;
static const double CLUSTER_RADIUS = 0.08;
static const double USUAL_IMBALANCE = 1.3, HALVED_SHARE = 0.55; /* see pairlist/balance.h */
enum { MOST_BALANCED_BINS = 256, SPARE_MULTIPROCESSORS = 1 /* for a tile that needs two parts */ };
static const double CROWDING = 1.12; /* of the fullest part over the mean */

/* Bins of about `edge`. There is room for one more along each axis. */
static void divide_box(const Cell *cell, double edge, int bins[3]) {
  const double heights[3] = {cell->a.x, cell->b.y, cell->c.z};
  for (int axis = 0; axis < 3; axis++)
    bins[axis] = (int)fmin(fmax(round(heights[axis] / edge), 1), (1 << BIN_AXIS_BITS) - 1);
}

static void set_bins(const int bins[3], int cluster_count, ListShape *shape) {
  shape->bins_x = bins[0];
  shape->bins_y = bins[1];
  shape->bins_z = bins[2];
  shape->table_bits = bin_table_bits(*shape, cluster_count);
}

/* The input's clusters, as the choice sees them. */
typedef struct Sample {
  Cell cell;
  const Clusters *clusters;
  Vec *fractions; /* of the box's heights, for each cluster */
  double density; /* see local_density */
  int most_tiles; /* see most_lone_tiles */
} Sample;

static saltus_status locate_clusters(const System *system, Arena *scratch, Sample *sample, saltus_error *error) {
  const Cell *cell = &sample->cell;
  ALLOCATE_UNSET(scratch, sample->fractions, sample->clusters->count, error);
  for (int c = 0; c < sample->clusters->count; c++) {
    const float *x = system->input->state.x[sample->clusters->clusters[c].x];
    const Vec d = cell_difference(cell, vec(x[0], x[1], x[2]), cell_middle(cell));
    const Vec inverse = cell->inverse_height;
    sample->fractions[c] =
        vec(saturate(d.x * inverse.x + 0.5F), saturate(d.y * inverse.y + 0.5F), saturate(d.z * inverse.z + 0.5F));
  }
  return SALTUS_OK;
}

static Bin bin_of(const Sample *sample, int cluster, const int bins[3]) {
  int at[3];
  for (int axis = 0; axis < 3; axis++)
    at[axis] = min_int((int)(vec_at(sample->fractions[cluster], axis) * (float)bins[axis]), bins[axis] - 1);
  return (Bin){at[0], at[1], at[2]};
}

/* Clusters in a nm^3, as a cluster sees it around itself; that is not the mean where the box is partly empty. */
static saltus_status local_density(Sample *sample, double edge, Arena *scratch, saltus_error *error) {
  const Cell *cell = &sample->cell;
  const Clusters *clusters = sample->clusters;
  int bins[3];
  divide_box(cell, edge, bins);
  ListShape grid = {0};
  set_bins(bins, clusters->count, &grid);
  int64_t *names = NULL;
  int *filled = NULL;
  ALLOCATE(scratch, names, bin_name_count(grid), error);
  ALLOCATE(scratch, filled, bin_slot_count(grid), error);
  double pairs = 0;
  for (int c = 0; c < clusters->count; c++) pairs += 2.0 * filled[bin_claim(grid, names, bin_of(sample, c, bins))]++;
  const double bin_count = (double)bins[0] * bins[1] * bins[2];
  sample->density = fmax(pairs / clusters->count * bin_count, clusters->count) / cell_volume(cell);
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

/* OpenCL's compute units may be far less than a multiprocessor: each of Intel's runs a few warps. */
static int multiprocessors_of(const Device *device) {
  const saltus_device_info *info = saltus_device_get_info(device->handle);
  return info->backend == SALTUS_BACKEND_OPENCL ? USUAL_MULTIPROCESSORS : max_int(info->compute_units, 1);
}

static bool is_roomy(const Device *device) {
  return saltus_device_get_limits(device->handle)->max_shared_bytes >= PAIRED_SHARED;
}

/* Of a system whose tiles all run at once. Tiny tiles stage far more than they compute, and the mesh then takes longer
 * than the pairs anyway. Leaving it up to half of the card is faster alone, and far faster among other simulations.
 * Perturbed atoms add terms that hide still fuller tiles: those cost one window a few percent, and gain many a seventh.
 */
static int most_lone_tiles(const System *system, const Device *device, const Clusters *clusters) {
  const int all = multiprocessors_of(device);
  if (!parameters_use_pme_grid(&system->input->parameters)) return all;
  if (system->atoms.detached) return min_int(max_int(clusters->count / EMPTIEST_BESIDE_PERTURBED + 1, all / 8), all);
  return min_int(max_int(clusters->count / EMPTIEST_BESIDE_MESH, all / 2), all);
}

/* A block's limit is about its multiprocessor's shared memory, except in OpenCL. */
int list_shape_threads_to_fill(const Device *device, const ListShape *shape) {
  const int bytes = stage_bytes(shape);
  const int half = (int)(saltus_device_get_limits(device->handle)->max_shared_bytes / 2) - STATIC_SHARED;
  const bool is_known = saltus_device_get_info(device->handle)->backend != SALTUS_BACKEND_OPENCL;
  return bytes <= PAIRED_SHARED && (bytes <= half || !is_known) ? PAIRED_THREADS : PART_MAX_THREADS;
}

/* Of the heaviest tile over the mean bin, for a shape with `most_tiles`. */
static double imbalance(const Sample *sample, const int bins[3], const ListShape *shape) {
  int weights[MOST_BALANCED_BINS] = {0};
  const int count = bin_slot_count(*shape);
  for (int c = 0; c < sample->clusters->count; c++)
    weights[bin_index(*shape, bin_of(sample, c, bins))] += cluster_weight(sample->clusters->clusters[c]);
  double total = 0;
  double heaviest = 0;
  for (int bin = 0; bin < count; bin++) {
    total += weights[bin];
    if (weights[bin] > heaviest)
      heaviest =
          fmax(heaviest, weights[bin] * (bin_is_halved(weights, count, shape->most_tiles, bin) ? HALVED_SHARE : 1));
  }
  return heaviest * count / total;
}

/* The widest whose clusters fit the first part, in coarse steps since it is compiled in. If that would leave the other
 * parts no pairs, even ones fill the card better. */
static float first_part_radius(const double edges[3], double density, const ListShape *shape) {
  const double step = 0.05;
  for (int steps = 1; steps * step < shape->pruning.radius; steps++) {
    if (density * staged_volume(edges, (steps + 1) * step) >= shape->part_clusters) return (float)(steps * step);
  }
  return 0;
}

/* Gives the shape these bins and what follows from them. Returns the time of the pair kernel, roughly. */
static double try_bins(const Device *device, const Sample *sample, const int bins[3], ListShape *shape) {
  const Cell *cell = &sample->cell;
  const int cluster_count = sample->clusters->count;
  const double density = sample->density;
  const double edges[3] = {(double)cell->a.x / bins[0], (double)cell->b.y / bins[1], (double)cell->c.z / bins[2]};
  const double own = density * edges[0] * edges[1] * edges[2];
  const double tiles = fmin(cluster_count / own, (double)bins[0] * bins[1] * bins[2]);
  const int multiprocessors = multiprocessors_of(device);
  const bool lone = tiles <= multiprocessors;
  const double bytes = fmin((double)saltus_device_get_limits(device->handle)->max_shared_bytes - STATIC_SHARED,
                            tuned(1024 * device->tuning.stage_kilobytes, lone ? LONE_SHARED : PAIRED_SHARED));
  const int most = min_int((int)((bytes - shape->tile_clusters * STAGE_BYTES_PER_OWN_CLUSTER) /
                                 stage_bytes_per_cluster(shape->pruning.width)),
                           PART_MAX_CLUSTERS) /
                   8 * 8;
  const double staged = density * staged_volume(edges, shape->outer_radius);
  set_bins(bins, cluster_count, shape);
  const bool is_balanced = lone && bin_slot_count(*shape) <= min_int(multiprocessors, MOST_BALANCED_BINS);
  shape->has_waves = tiles > 2 * multiprocessors;
  shape->most_tiles = is_balanced ? sample->most_tiles - SPARE_MULTIPROCESSORS : 0;
  /* In coarse steps, so that similar inputs share a compiled kernel. A lone block must not have a second part. */
  shape->part_clusters =
      (int)fmin(fmax(64 * ceil((lone ? CROWDING * CROWDING : CROWDING) * staged / 64), 2 * shape->tile_clusters), most);

  while (shape->part_clusters > 0 && search_bytes(shape) > bytes) shape->part_clusters -= 8;

  shape->threads = tuned(device->tuning.pair_threads, lone ? LONE_THREADS : list_shape_threads_to_fill(device, shape));

  const double parts = ceil(CROWDING * staged / max_int(shape->part_clusters, 1));
  /* Uneven parts suit only a device that runs them one after another. */
  const bool may_be_uneven =
      !is_roomy(device) && parts > 1 && (!lone || !saltus_device_get_info(device->handle)->is_gpu);
  shape->first_part_radius = may_be_uneven ? first_part_radius(edges, density, shape) : 0;
  shape->has_waves |= shape->first_part_radius > 0;
  const double entries =
      shape->pruning.width * density * 2 * PI / 3 * pow(shape->pruning.radius + CLUSTER_RADIUS / 2, 3);
  const double slowest = own * (is_balanced ? imbalance(sample, bins, shape) / USUAL_IMBALANCE : 1);
  const double work =
      slowest * entries + STAGED_CLUSTER_COST * staged + parts * (PART_COST + slowest * OWN_CLUSTER_COST);
  const double rounds = lone ? ceil(tiles * parts / multiprocessors) : 2 * ceil(tiles * parts / (2 * multiprocessors));
  return rounds * work / parts;
}

/* A system whose tiles can all run at once takes as long as its fullest multiprocessor, so tiles of all sizes are
 * tried, each with its edges rounded either way. For larger ones the size matters little. */
static void choose_bins(const Device *device, const Sample *sample, ListShape *shape) {
  const Cell *cell = &sample->cell;
  const double density = sample->density;
  /* Single atoms are staged in a third of the room, which only a card with much shared memory can fill. */
  const int factor = shape->pruning.width == 1 && is_roomy(device) ? 2 : 1;
  const int fullest = factor * FULLEST_MEAN_TILE;
  shape->tile_clusters = factor * GPU_TILE_CLUSTERS;
  int nearest[3];
  divide_box(cell, cbrt(tuned(device->tuning.tile_clusters, factor * USUAL_MEAN_TILE) / density), nearest);
  double least = try_bins(device, sample, nearest, shape);
  /* A tile then has several parts anyway, and each of its many warps should get a few clusters. */
  if (!is_roomy(device) && shape->threads == PART_MAX_THREADS) {
    divide_box(cell, cbrt(tuned(device->tuning.tile_clusters, CRAMPED_MEAN_TILE) / density), nearest);
    least = try_bins(device, sample, nearest, shape);
  }
  if (device->tuning.tile_clusters || sample->clusters->count > 2 * multiprocessors_of(device) * factor * fullest)
    return;
  int last[3] = {0, 0, 0};
  for (int own = EMPTIEST_MEAN_TILE; own <= fullest; own += 4) {
    divide_box(cell, cbrt(own / density), nearest);
    if (memcmp(nearest, last, sizeof last) == 0) continue;
    memcpy(last, nearest, sizeof last);
    for (int more = 0; more < 8; more++) {
      const int bins[3] = {nearest[0] + (more & 1), nearest[1] + (more >> 1 & 1), nearest[2] + (more >> 2)};
      if (sample->most_tiles < multiprocessors_of(device) && (double)bins[0] * bins[1] * bins[2] > sample->most_tiles)
        continue;
      ListShape trial = *shape;
      const double cost = try_bins(device, sample, bins, &trial);
      if (cost >= least || density * cell_volume(cell) / bins[0] / bins[1] / bins[2] > fullest) continue;
      least = cost;
      *shape = trial;
    }
  }
}

int list_shape_width(const Device *device, const Locals *locals, const Clusters *clusters) {
  /* A rank's halo and its wrapping go by whole clusters, which must then stay whole. */
  const int most_others = locals_are_fixed(locals) ? clusters->count / 4 : 0;
  return device->simd == SIMD_NONE && clusters->count - clusters->single_count <= most_others ? 1 : CLUSTER_SIZE;
}

bool list_shape_wants_groups(const Device *device, const Clusters *clusters) {
  return device->simd != SIMD_NONE && clusters->single_count > clusters->count / 4;
}

/* A CPU's cache holds large tiles, which stage less for each pair; a small system still gets enough to share out. */
static void choose_host_bins(const Device *device, const Cell *cell, const Clusters *clusters, double density,
                             ListShape *shape) {
  const int cluster_count = clusters->count;
  const int halving = list_shape_wants_groups(device, clusters) ? 2 : 1; /* of their number, at least */
  const int own = min_int(halving * max_int(cluster_count / HOST_TILES, HOST_EMPTIEST_MEAN_TILE),
                          halving > 1 ? HOST_FULLEST_MEAN_GROUPED : HOST_FULLEST_MEAN_TILE);
  int bins[3];
  divide_box(cell, cbrt(tuned(device->tuning.tile_clusters, own) / density), bins);
  set_bins(bins, cluster_count, shape);
  shape->tile_clusters = TILE_MAX_CLUSTERS;
  shape->part_clusters = PART_MAX_CLUSTERS / 8 * 8 - 8; /* a stage has slots past the last */
  shape->threads = 1;
}

saltus_status list_shape_choose(const System *system, const Device *device, const Clusters *clusters, Arena *scratch,
                                ListShape *shape, saltus_error *error) {
  Sample sample = {.cell = cell_from_box(&system->input->state.box), .clusters = clusters};
  TRY(locate_clusters(system, scratch, &sample, error));
  TRY(local_density(&sample, shape->outer_radius, scratch, error));
  if (device->simd == SIMD_NONE) {
    sample.most_tiles = most_lone_tiles(system, device, clusters);
    choose_bins(device, &sample, shape);
  } else {
    choose_host_bins(device, &sample.cell, clusters, sample.density, shape);
  }
  if (shape->part_clusters >= 2 * shape->tile_clusters) return SALTUS_OK;
  return FAIL(error, SALTUS_ERROR_DEVICE, "The device has too little shared memory for the pair kernel.");
}
