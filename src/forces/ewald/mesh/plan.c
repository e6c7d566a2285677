#include "forces/ewald/mesh/plan.h"

#include "forces/ewald/mesh/bricks.h"

enum {
  WARP_THREADS = 32,
  ENOUGH_BRICKS = 120,      /* about one for each multiprocessor of a large GPU */
  MERGED_ENOUGH_BRICKS = 8, /* other simulations fill the GPU, and the bricks change no bit */
  SUBGRID_EDGE = 20,        /* grid points; 32 kB */
  HOST_ENOUGH_BRICKS = 16,
  HOST_SUBGRID_EDGE = 28,
  LEAST_SUBGRID_EDGE = 12,
  LEAST_BRICK_EDGE = 3
};

#define LIQUID_DENSITY 140.0 /* charges in 1 nm^3, with room for fluctuations */

int threads_for(double items, int least, int most) {
  const double warps = ceil(items / fmax(ceil(items / most), 1) / WARP_THREADS);
  return max_int((int)warps * WARP_THREADS, least);
}

static int brick_total(const int size[3], const int brick[3]) {
  return divide_up(size[0], brick[0]) * divide_up(size[1], brick[1]) * divide_up(size[2], brick[2]);
}

static size_t subgrid_bytes(const MeshPlan *plan, int order) {
  size_t bytes = sizeof(float);
  for (int d = 0; d < 3; d++) bytes *= (size_t)subgrid_edge(plan->brick[d], plan->margin, order);
  return bytes;
}

/* The largest bricks whose subgrids have these edges. */
static void fit_bricks(const Parameters *parameters, const int size[3], const int subgrid[3], MeshPlan *plan) {
  for (int d = 0; d < 3; d++) {
    const int limit = max_int(subgrid[d] - (parameters->pme_order - 1) - 2 * plan->margin, LEAST_BRICK_EDGE);
    plan->brick[d] = divide_up(size[d], divide_up(size[d], limit));
  }
}

void mesh_plan(const System *system, const Device *device, const float *charges, MeshPlan *plan) {
  const Parameters *parameters = &system->input->parameters;
  const GridSize grid = splitting_grid(&system->splitting, parameters);
  const int *size = grid.n;
  const bool host = saltus_device_get_info(device->handle)->backend == SALTUS_BACKEND_HOST;
  const size_t room = saltus_device_get_limits(device->handle)->max_shared_bytes - SHARED_BYTES_KEPT;
  const int edge = host ? HOST_SUBGRID_EDGE : SUBGRID_EDGE;
  int subgrid[3] = {edge, edge, edge};
  plan->margin = 1;
  fit_bricks(parameters, size, subgrid, plan);
  /* With few bricks the slowest block sets the time, and one atom outside its subgrid would hold it up. */
  const int enough = host ? HOST_ENOUGH_BRICKS : device->merges ? MERGED_ENOUGH_BRICKS : ENOUGH_BRICKS;
  const bool few = !host && brick_total(size, plan->brick) < enough;
  plan->margin += few;
  fit_bricks(parameters, size, subgrid, plan);
  /* z, along which the grid is contiguous, shrinks last. */
  for (int d = 0; subgrid[d] > LEAST_SUBGRID_EDGE; d = (d + 1) % 3) {
    if (brick_total(size, plan->brick) >= enough && subgrid_bytes(plan, parameters->pme_order) <= room) break;
    subgrid[d] -= 4;
    fit_bricks(parameters, size, subgrid, plan);
  }

  int charged = 0;
  for (int i = 0; i < system->atoms.count; i++) charged += charges[i] != 0;
  double share = 1;
  for (int d = 0; d < 3; d++) share *= (double)plan->brick[d] / size[d];
  const double mean = share * charged;
  /* A droplet in a large box has far more atoms in a brick than the mean. */
  const double liquid = share * box_volume(&system->input->state.box) * LIQUID_DENSITY;
  const double slots = fmin(fmax(2 * mean + WARP_THREADS, fmin(liquid, share * size[0] * size[1] * size[2])), charged);
  plan->slots = max_int(divide_up((int)slots, WARP_THREADS), 1) * WARP_THREADS;
  plan->spread_threads = plan->gather_threads =
      few ? threads_for(1.12 * mean, 256, 384) : threads_for(1.12 * mean, 128, 256);
}
