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
                    {"send_tiles", &k->send_tiles}));
  TRY(BUILD_KERNELS(device, places, error, {"take_sorting", &k->take_sorting}, {"cut_pieces", &k->cut_pieces},
                    {"mark_staged", &k->mark_staged}, {"count_places", &k->count_places},
                    {"give_places", &k->give_places}, {"stage_by_place", &k->stage_by_place},
                    {"sum_entries", &k->sum_entries}));
  return BUILD_KERNELS(device, traffic, error, {"fetch_places", &k->fetch_places},
                       {"send_positions", &k->send_positions}, {"pack_forces", &k->pack_forces},
                       {"add_forces", &k->add_forces});
}

/* With a stream each, a piece's blocks fill the card as those of the one before end. A graph has too few streams for
 * that with many regions. */
static saltus_status create_streams(const Regions *regions, Region *region, saltus_error *error) {
  enum { MOST_WITH_STREAMS_APART = 8 };
  saltus_device *own = region->list->device->handle;
  const bool apart = regions->count <= MOST_WITH_STREAMS_APART;
  for (Piece *piece = region->pieces; piece < region->pieces + PIECES; piece++) {
    piece->stream = region->pieces->stream;
    if (apart || !piece->stream) TRY(saltus_stream_create(own, SALTUS_PRIORITY_LOW, &piece->stream, error));
  }
  region->packs = region->pieces->stream;
  return apart ? saltus_stream_create(own, SALTUS_PRIORITY_HIGH, &region->packs, error) : SALTUS_OK;
}

typedef struct WantedBuffer {
  saltus_device *device;
  saltus_buffer **buffer;
  size_t bytes;
} WantedBuffer;

static saltus_status create_buffers(const WantedBuffer *wanted, saltus_error *error) {
  for (; wanted->device; wanted++) TRY(saltus_buffer_create(wanted->device, wanted->bytes, wanted->buffer, error));
  return SALTUS_OK;
}

static saltus_status create_copies(saltus_device *first, saltus_device *own, size_t atoms, Copies *copies,
                                   saltus_error *error) {
  const WantedBuffer buffers[] = {{own, &copies->xq, atoms * sizeof(float4)},
                                  {own, &copies->force, 3 * atoms * sizeof(int64_t)},
                                  {own, &copies->packed, 3 * atoms * sizeof(int)},
                                  {own, &copies->cell, sizeof(Cell)},
                                  {own, &copies->totals, sizeof(RegionTotals)},
                                  {first, &copies->fetched_atom_at, atoms * sizeof(int)},
                                  {first, &copies->fetched_totals, sizeof(RegionTotals)},
                                  {0}};
  return create_buffers(buffers, error);
}

static saltus_status create_own_parts(const Regions *regions, Region *region, saltus_error *error) {
  saltus_device *first = regions->all->list->device->handle;
  saltus_device *own = region->list->device->handle;
  const size_t atoms = (size_t)region->list->system->atoms.count;
  const WantedBuffer buffers[] = {
      {own, &region->atom_at, atoms * sizeof(int)},   {own, &region->place_of, atoms * sizeof(int)},
      {own, &region->staged_by, atoms * sizeof(int)}, {own, &region->tally, sizeof(Tally)},
      {own, &region->status, sizeof(Status)},         {0}};
  TRY(create_buffers(buffers, error));
  TRY(create_copies(first, own, atoms, &region->staged, error));
  region->staged.usual_count = (int)atoms / regions->count;
  region->staged.shift = lowest_bit(UNITS_PER_STAGED_UNIT);
  for (int piece = 0; piece < PIECES; piece++)
    TRY(saltus_buffer_create(own, sizeof(ListCounts), &region->pieces[piece].counts, error));
  TRY(create_streams(regions, region, error));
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
  }
  TRY(create_shared_parts(cards, self, error));
  for (int d = 1; d < self->count; d++) TRY(create_own_parts(self, &self->all[d], error));
  *regions = self;
  return SALTUS_OK;
}

saltus_status regions_fix_atoms(Regions *regions, int domain, const int *atoms, int count, saltus_error *error) {
  const Device *first = regions->all->list->device;
  const Device *own = regions->all[domain].list->device;
  Copies *copies = &regions->all[domain].fixed;
  const RegionTotals totals = {.places[GROUP_0] = count};
  copies->usual_count = count;
  regions->fixed_count += count;
  TRY(create_copies(first->handle, own->handle, (size_t)count, copies, error));
  TRY(device_store(own, &totals, sizeof totals, &copies->totals, error));
  TRY(device_store(first, &totals, sizeof totals, &copies->fetched_totals, error));
  return device_store(first, atoms, count * sizeof *atoms, &copies->fetched_atom_at, error);
}

/* Unlike device_store, it leaves nothing pending on a stream for which the region's do not wait. */
static saltus_status renew(const Device *device, size_t bytes, saltus_buffer **buffer, saltus_error *error) {
  saltus_buffer_destroy(*buffer);
  return saltus_buffer_create(device->handle, bytes, buffer, error);
}

static saltus_status grow_pieces(Region *region, saltus_error *error) {
  const Device *device = region->list->device;
  const int64_t room = region->list->room.parts;
  for (int p = 0; p < PIECES; p++) {
    Piece *piece = &region->pieces[p];
    piece->room = (int)((room * (piece_start(p + 1) - piece_start(p)) + PIECE_PARTS - 1) / PIECE_PARTS);
    TRY(renew(device, piece->room * sizeof(Part), &piece->parts, error));
  }
  return renew(device, room * sizeof(int), &region->piece_of, error);
}

saltus_status regions_grow(Regions *regions, saltus_error *error) {
  for (int d = 0; d < regions->count; d++) {
    TRY(pair_list_grow(regions->all[d].list, error));
    if (d > 0) TRY(grow_pieces(&regions->all[d], error));
  }
  return SALTUS_OK;
}

const saltus_buffer *regions_entries(const Regions *regions) {
  return regions->entries;
}

saltus_status regions_describe_costs(const Regions *regions, FILE *out, saltus_error *error) {
  const PairList *first = regions->all->list;
  double sent = 0, early = 0, late = 0;
  for (int d = 1; d < regions->count; d++) {
    RegionTotals totals;
    TRY(saltus_download(first->device->stream, &totals, regions->all[d].staged.fetched_totals, 0, sizeof totals,
                        error));
    sent += group_start(&totals, GROUPS);
    early += positions_for(&totals, 0).count;
    late += forces_after(&totals, PIECES - 1).count;
  }
  const int atoms = first->system->atoms.count;
  fprintf(out,
          "Domains: the first sent the others %.0f positions a step, %.2f for each atom. They needed %.2f to begin, "
          "and returned %.2f at their end\n",
          sent, sent / atoms, early / atoms, late / atoms);
  if (regions->fixed_count > 0)
    fprintf(out, "Domains: for bonded terms it sent %.2f more\n", (double)regions->fixed_count / atoms);
  return SALTUS_OK;
}
