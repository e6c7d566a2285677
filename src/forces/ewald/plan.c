#include "forces/ewald/plan.h"

#include "forces/ewald/bricks.h"
#include "forces/ewald/fused.h"

enum {
  WARP_THREADS = 32,
  ENOUGH_BRICKS = 120, /* about one for each multiprocessor of a large GPU */
  TILE_EDGE = 20,      /* grid points; 32 kB */
  HOST_TILE_EDGE = 28,
  MARGIN = 1, /* twice the drift of a water molecule in 0.2 ps, on the usual grids */
  LEAST_BRICK_EDGE = 4,
  LARGEST_RADIX = 20, /* that stays in 64 registers */
  MANY_LINES = 4096
};

#define LIQUID_DENSITY 140.0 /* charges in 1 nm^3, with room for fluctuations */

/* Whole warps, between `least` and `most` threads, that take `items` in the fewest rounds with few left idle. */
static int threads_for(double items, int least, int most) {
  const double warps = ceil(items / fmax(ceil(items / most), 1) / WARP_THREADS);
  return max_int((int)warps * WARP_THREADS, least);
}

static int brick_total(const int size[3], const int brick[3]) {
  return divide_up(size[0], brick[0]) * divide_up(size[1], brick[1]) * divide_up(size[2], brick[2]);
}

static size_t tile_bytes(const PmePlan *plan, int order) {
  size_t bytes = sizeof(float);
  for (int d = 0; d < 3; d++) bytes *= (size_t)tile_edge(plan->brick[d], plan->margin, order);
  return bytes;
}

/* The length of equal parts of `size` that are at most `limit` long. */
static int equal_part(int size, int limit) {
  return divide_up(size, divide_up(size, limit));
}

static void plan_bricks(const System *system, PmePlan *plan) {
  const int *size = system->input->parameters.fourier_n;
  const int order = system->input->parameters.pme_order;
  const bool host = saltus_device_get_info(system->device)->backend == SALTUS_BACKEND_HOST;
  const size_t room = saltus_device_get_limits(system->device)->max_shared_bytes * 3 / 4;
  plan->margin = MARGIN;
  const int edge = (host ? HOST_TILE_EDGE : TILE_EDGE) - (order - 1) - 2 * MARGIN;
  for (int d = 0; d < 3; d++) plan->brick[d] = equal_part(size[d], edge);
  /* The longest edge shrinks first, and z last, along which the grid is contiguous. */
  while ((!host && brick_total(size, plan->brick) < ENOUGH_BRICKS) || tile_bytes(plan, order) > room) {
    int longest = 0;
    for (int d = 1; d < 3; d++) longest = plan->brick[d] > plan->brick[longest] ? d : longest;
    if (plan->brick[longest] <= LEAST_BRICK_EDGE) break;
    plan->brick[longest] = equal_part(size[longest], plan->brick[longest] - 1);
  }

  int charged = 0;
  for (int i = 0; i < system->atoms.count; i++) charged += system->atoms.charge[i] != 0;
  double share = 1;
  for (int d = 0; d < 3; d++) share *= (double)plan->brick[d] / size[d];
  const double mean = share * charged;
  /* A droplet in a large box has far more atoms in a brick than the mean. */
  const double liquid = share * box_volume(&system->input->state.box) * LIQUID_DENSITY;
  const double slots = fmin(fmax(2 * mean + WARP_THREADS, fmin(liquid, share * size[0] * size[1] * size[2])), charged);
  plan->slots = max_int(divide_up((int)slots, WARP_THREADS), 1) * WARP_THREADS;
  plan->spread_threads = plan->gather_threads = threads_for(1.12 * mean, 128, 256);
}

/* Two passes if they can do, else three; the radices as even as can be, and falling. Zeros if none will do. */
static void plan_radices(int length, int radix[AXIS_PASSES]) {
  for (int passes = 2; passes <= AXIS_PASSES; passes++) {
    for (int first = 1; first <= LARGEST_RADIX; first++) {
      for (int middle = 1; middle <= (passes == 2 ? 1 : first); middle++) {
        const int last = length / (first * middle);
        if (first * middle * last != length || last > first) continue;
        if (!radix_split(first) || !radix_split(middle) || !radix_split(last)) continue;
        radix[0] = first;
        radix[1] = middle;
        radix[2] = last;
        return;
      }
    }
  }
}

static void plan_convolution(const System *system, PmePlan *plan) {
  const int *size = system->input->parameters.fourier_n;
  for (int d = 0; d < 3; d++) plan_radices(fused_length(size, d), plan->radix[d]);
  plan->plane_threads = threads_for(size[1] * size[2] / 8.0, 128, 512);
  plan->lines = fused_line_count(size) >= MANY_LINES ? 16 : 8;
  plan->line_threads = threads_for((double)plan->lines * size[0] / max_int(plan->radix[0][0], 1), 128, 256);
  plan->fused = saltus_device_get_info(system->device)->is_gpu && pme_plan_can_fuse(system, plan);
}

PmePlan pme_plan(const System *system) {
  PmePlan plan = {0};
  plan_bricks(system, &plan);
  plan_convolution(system, &plan);
  return plan;
}

bool pme_plan_can_fuse(const System *system, const PmePlan *plan) {
  const int *size = system->input->parameters.fourier_n;
  for (int d = 0; d < 3; d++) {
    int product = 1;
    for (int pass = 0; pass < AXIS_PASSES; pass++) {
      if (!radix_split(plan->radix[d][pass])) return false;
      product *= plan->radix[d][pass];
    }
    if (product != fused_length(size, d)) return false;
  }
  /* What is kept back is for sums over the block, and for the lanes of devices without shuffles. */
  const size_t room = saltus_device_get_limits(system->device)->max_shared_bytes - 5120;
  return size[2] % 2 == 0 && (size_t)fused_plane_bytes(size) <= room &&
         (size_t)fused_lines_bytes(size, plan->lines) <= room;
}
