#include "dynamics/sites/sites.h"

#include "base/integers.h"

enum { SITES_BLOCK = 64 };

static saltus_status reindex(void *self, Arena *scratch, saltus_error *error) {
  Sites *sites = self;
  SiteList own = sites->list;
  if (!locals_are_fixed(&sites->decomposition->locals))
    TRY(site_list_select(&sites->list, &sites->decomposition->locals, scratch, &own, error));
  sites->family_count = own.family_count;
  sites->fused_count = own.fused_count;
  TRY(device_store(sites->device, own.families, ((size_t)own.family_count + 1) * sizeof(int), &sites->families, error));
  TRY(device_store(sites->device, own.sites, (size_t)own.count * sizeof(Site), &sites->sites, error));
  return device_store(sites->device, own.parents, (size_t)own.parent_count * sizeof(Parent), &sites->parents, error);
}

saltus_status sites_create(const System *system, Device *device, Decomposition *decomposition, const AtomArrays *arrays,
                           StepSums *sums, bool atoms_move_again, Sites *sites, saltus_error *error) {
  *sites = (Sites){.device = device, .decomposition = decomposition, .arrays = arrays, .sums = sums};
  TRY(site_list_create(system->input, &system->atoms, atoms_move_again, &device->arena, &sites->list, error));
  if (sites->list.count == 0) return SALTUS_OK;
  TRY(locals_add_hook(decomposition, (LocalsHook){.self = sites, .reindex = reindex}, error));
  return BUILD_KERNELS(device, sites, error, {"build_sites", &sites->build}, {"spread_sites", &sites->spread});
}

static int family_count(const Sites *sites, SiteChoice choice) {
  return sites->family_count - (choice == SITES_ALL ? 0 : sites->fused_count);
}

saltus_status sites_build(const Sites *sites, Queue queue, SiteChoice choice, bool places, saltus_buffer *v,
                          saltus_error *error) {
  const int count = family_count(sites, choice);
  if (count == 0) return SALTUS_OK;
  ENQUEUE(queue, "virtual sites: build", sites->build, saltus_config_items(sites->build, count, SITES_BLOCK), error,
          sites->families, sites->sites, sites->parents, sites->arrays->cell, sites->arrays->xq, v, count, (int)places);
  return SALTUS_OK;
}

saltus_status sites_spread(const Sites *sites, Queue queue, SiteChoice choice, Step step, saltus_error *error) {
  const int count = family_count(sites, choice);
  if (count == 0) return SALTUS_OK;
  const int lanes = saltus_device_get_limits(sites->device->handle)->lane_count;
  const saltus_launch_config config =
      sites->device->simd == SIMD_NONE
          ? saltus_config_warps(sites->spread, divide_up(count, lanes), SITES_BLOCK, 0)
          : saltus_config_blocks(sites->spread, divide_up(count, HOST_SPREAD_FAMILIES), 1, 0);
  ENQUEUE(queue, "virtual sites: spread", sites->spread, config, error, sites->families, sites->sites, sites->parents,
          sites->arrays->cell, sites->arrays->xq, sites->sums->force, sites->sums->force_scale, sites->sums->tally,
          count, step.flags & STEP_VIRIAL);
  return SALTUS_OK;
}
