/* Setting regions up. Their steps are in schedule.c. */
#include "domain/cards/regions.h"

#include <math.h>

#include "domain/cards/region.h"

/* Domains are numbered along x first, so those of a row or a layer follow each other. */
void region_extents(const int grid[3], const double *shares, Extent *extents) {
  double before[MOST_LOCAL_DOMAINS + 1] = {0};
  const int count = grid[0] * grid[1] * grid[2];
  for (int d = 0; d < count; d++) before[d + 1] = before[d] + fmax(shares[d], 1e-9);
  for (int d = 0; d < count; d++) {
    for (int axis = 0, stride = 1; axis < 3; stride *= grid[axis++]) {
      const int whole = stride * grid[axis];
      const double start = before[d - d % whole];
      const double total = before[d - d % whole + whole] - start;
      extents[d].low[axis] = (int)lround(EXTENT_PARTS * (before[d - d % stride] - start) / total);
      extents[d].high[axis] = (int)lround(EXTENT_PARTS * (before[d - d % stride + stride] - start) / total);
    }
  }
}

static saltus_status build_kernels(const Device *device, RegionKernels *k, saltus_error *error) {
  TRY(BUILD_KERNELS(device, tiling, error, {"choose_tiles", &k->choose_tiles}, {"send_sorting", &k->send_sorting},
                    {"send_tiles", &k->send_tiles}, {"take_sorting", &k->take_sorting},
                    {"mark_staged", &k->mark_staged}, {"give_places", &k->give_places},
                    {"stage_by_place", &k->stage_by_place}, {"sum_entries", &k->sum_entries}));
  return BUILD_KERNELS(device, traffic, error, {"fetch_places", &k->fetch_places},
                       {"send_positions", &k->send_positions}, {"pack_forces", &k->pack_forces},
                       {"add_forces", &k->add_forces});
}

static saltus_status furnish(Region *region, saltus_device *first, saltus_error *error) {
  saltus_device *own = region->list->device->handle;
  const size_t atoms = (size_t)region->list->system->atoms.count;
  const struct {
    saltus_device *device;
    saltus_buffer **buffer;
    size_t bytes;
  } buffers[] = {{own, &region->xq, atoms * sizeof(float4)},
                 {own, &region->force, 3 * atoms * sizeof(int64_t)},
                 {own, &region->packed, 3 * atoms * sizeof(int)},
                 {own, &region->atom_at, atoms * sizeof(int)},
                 {own, &region->place_of, atoms * sizeof(int)},
                 {own, &region->cell, sizeof(Cell)},
                 {own, &region->tally, sizeof(Tally)},
                 {own, &region->status, sizeof(Status)},
                 {own, &region->census, sizeof(Census)},
                 {first, &region->fetched_atom_at, atoms * sizeof(int)},
                 {first, &region->fetched_count, sizeof(int)}};
  for (size_t b = 0; b < COUNT_OF(buffers); b++)
    TRY(saltus_buffer_create(buffers[b].device, buffers[b].bytes, buffers[b].buffer, error));
  TRY(saltus_stream_create(own, SALTUS_PRIORITY_LOW, &region->stream, error));
  TRY(saltus_event_create(own, &region->done, error));
  return saltus_event_create(first, &region->sent, error);
}

static saltus_status create_shared_parts(const Cards *cards, Regions *regions, saltus_error *error) {
  const Device *first = cards->first;
  double shares[MOST_LOCAL_DOMAINS] = {0};
  Extent extents[MOST_LOCAL_DOMAINS];
  const size_t count = (size_t)regions->count;
  for (int d = 0; d < regions->count; d++) shares[d] = cards_share_of(cards, d);
  region_extents(cards->grid, shares, extents);
  TRY(device_store(first, extents, count * sizeof *extents, &regions->extents, error));
  TRY(device_store(first, NULL, count * regions->all->list->most_tiles * sizeof(int4), &regions->chosen, error));
  TRY(device_store(first, NULL, count * sizeof(int), &regions->chosen_counts, error));
  TRY(device_store(first, NULL, sizeof(int64_t), &regions->entries, error));
  TRY(saltus_stream_create(first->handle, SALTUS_PRIORITY_HIGH, &regions->sends, error));
  TRY(saltus_stream_create(first->handle, SALTUS_PRIORITY_HIGH, &regions->returns, error));
  TRY(saltus_event_create(first->handle, &regions->ready, error));
  return saltus_event_create(first->handle, &regions->returned, error);
}

saltus_status regions_create(Cards *cards, PairList *const *lists, Regions **regions, saltus_error *error) {
  Device *first = cards->first;
  if (lists[0]->system->atoms.count > INT32_MAX / 4)
    return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "The system has too many atoms for domains in one process.");
  NEW(&first->arena, Regions, self, 1, error);
  self->count = cards->domain_count;
  ALLOCATE(&first->arena, self->all, self->count, error);
  for (int d = 0; d < self->count; d++) {
    Region *region = &self->all[d];
    region->list = lists[d];
    if (d > 0 && lists[d]->device == lists[d - 1]->device) {
      region->kernels = region[-1].kernels;
    } else {
      TRY(build_kernels(lists[d]->device, &region->kernels, error));
    }
    if (d > 0) TRY(furnish(region, first->handle, error));
  }
  *regions = self;
  return create_shared_parts(cards, self, error);
}

saltus_status regions_grow(Regions *regions, saltus_error *error) {
  for (int d = 0; d < regions->count; d++) TRY(pair_list_grow(regions->all[d].list, error));
  return SALTUS_OK;
}

const saltus_buffer *regions_entries(const Regions *regions) {
  return regions->entries;
}

saltus_status regions_describe_costs(const Regions *regions, FILE *out, saltus_error *error) {
  const PairList *first = regions->all->list;
  double sent = 0;
  for (int d = 1; d < regions->count; d++) {
    int count = 0;
    TRY(saltus_download(first->device->stream, &count, regions->all[d].fetched_count, 0, sizeof count, error));
    sent += count;
  }
  fprintf(out, "Domains: the first sent the others %.0f positions a step, %.2f for each atom\n", sent,
          sent / first->system->atoms.count);
  return SALTUS_OK;
}
