#include "dynamics/sites.h"

extern const saltus_program_source sites_program;

enum { SITES_BLOCK = 64 };

saltus_status sites_create(System *system, Sites *sites, saltus_error *error) {
  *sites = (Sites){.system = system};
  const SiteList *list = &sites->list;
  TRY(site_list_create(system->input, &system->atoms, &system->arena, &sites->list, error));
  if (list->count == 0) return SALTUS_OK;
  TRY(system_upload(system, list->families, ((size_t)list->family_count + 1) * sizeof(int), &sites->families, error));
  TRY(system_upload(system, list->sites, (size_t)list->count * sizeof(Site), &sites->sites, error));
  TRY(system_upload(system, list->parents, (size_t)list->parent_count * sizeof(Parent), &sites->parents, error));
  const KernelName kernels[] = {{"build_sites", &sites->build}, {"spread_sites", &sites->spread}, {0}};
  return system_build(system, &sites_program, NULL, 0, NULL, kernels, error);
}

static int family_count(const Sites *sites, SiteChoice choice) {
  return sites->list.family_count - (choice == SITES_ALL ? 0 : sites->list.rider_count);
}

saltus_status sites_build(const Sites *sites, Queue queue, SiteChoice choice, bool places, saltus_buffer *v,
                          saltus_error *error) {
  const System *system = sites->system;
  const int count = family_count(sites, choice);
  if (count == 0) return SALTUS_OK;
  ENQUEUE(queue, "virtual sites: build", sites->build, saltus_config_items(sites->build, count, SITES_BLOCK), error,
          sites->families, sites->sites, sites->parents, system->cell, system->xq, v, count, (int)places);
  return SALTUS_OK;
}

saltus_status sites_spread(const Sites *sites, Queue queue, SiteChoice choice, Step step, saltus_error *error) {
  const System *system = sites->system;
  const int count = family_count(sites, choice);
  if (count == 0) return SALTUS_OK;
  const int lanes = saltus_device_get_limits(system->device)->lane_count;
  ENQUEUE(queue, "virtual sites: spread", sites->spread,
          saltus_config_warps(sites->spread, (count + lanes - 1) / lanes, SITES_BLOCK, 0), error, sites->families,
          sites->sites, sites->parents, system->cell, system->xq, system->force, system->tally, count,
          step.flags & STEP_VIRIAL);
  return SALTUS_OK;
}
