#include <math.h>

#include "domain/split.h"

static saltus_status check_mesh_ranks(const Parameters *parameters, int rank_count, int mesh_ranks,
                                      saltus_error *error) {
  if (mesh_ranks == 0) return SALTUS_OK;
  if (!parameters_use_pme_grid(parameters))
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "-npme %d asks for ranks that do only PME, and the input has none.",
                mesh_ranks);
  const int *size = parameters->fourier_n;
  const int most = (int)fmin(rank_count - 1, fmin(size[0], size[1]));
  if (mesh_ranks > 0 && mesh_ranks <= most) return SALTUS_OK;
  return FAIL(
      error, SALTUS_ERROR_ARGUMENT,
      "-npme is %d, and can be at most %d: one of the %d ranks must be left for the atoms, and each of these needs "
      "a plane of the PME grid along x and along y.",
      mesh_ranks, most, rank_count);
}

/* Of a domain with its halo, or infinity for a grid that was not asked for. */
static double volume_with_halo(const RunInput *input, const int asked[3], const int grid[3]) {
  const double reach = fmax(input->parameters.rcoulomb, input->parameters.rvdw);
  double volume = 1;
  for (int axis = 0; axis < 3; axis++) {
    if (grid[axis] > MOST_DOMAINS_AN_AXIS || (asked[axis] != 0 && asked[axis] != grid[axis])) return INFINITY;
    volume *= input->state.box.m[axis][axis] / grid[axis] + (grid[axis] > 1 ? reach : 0);
  }
  return volume;
}

saltus_status split_complete(const RunInput *input, int rank_count, Split *split, saltus_error *error) {
  TRY(check_mesh_ranks(&input->parameters, rank_count, split->mesh_ranks, error));
  const int count = rank_count - split->mesh_ranks;
  const Split asked = *split;
  double least = INFINITY;
  /* Among equals, the most along x, as PME's slabs are. */
  for (int x = count; x >= 1; x--) {
    for (int y = count / x; y >= 1 && count % x == 0; y--) {
      const int grid[3] = {x, y, count / x / y};
      const double volume = x * y * grid[2] == count ? volume_with_halo(input, asked.grid, grid) : INFINITY;
      if (!(volume < 0.999 * least)) continue;
      least = volume;
      for (int axis = 0; axis < 3; axis++) split->grid[axis] = grid[axis];
    }
  }
  if (least < INFINITY) return SALTUS_OK;
  error_set(error, SALTUS_ERROR_ARGUMENT, "The %d ranks for the atoms cannot form a grid", count);
  if (asked.grid[0] || asked.grid[1] || asked.grid[2])
    error_append(error, " of -dd %d %d %d", asked.grid[0], asked.grid[1], asked.grid[2]);
  error_append(error, ". It has a domain for each, and at most %d along an axis.", MOST_DOMAINS_AN_AXIS);
  return SALTUS_ERROR_ARGUMENT;
}
