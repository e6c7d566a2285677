/* The launches and events of regions. The first card sends to one region after the other, on a stream for that, so that
 * the first can start while the link serves the rest. On another stream it takes their results in the same order. */
#include "domain/cards/region.h"
#include "domain/cards/regions.h"

enum { BLOCKS_A_MULTIPROCESSOR = 4, ENTRY_BLOCKS = 16 };

/* The queues of one region's turn. */
typedef struct Turn {
  Queue sends, returns;
  StepContext own;
} Turn;

/* A profile has timers only on the first card, and may want all its work in a row. */
static Queue queue_on(const Regions *regions, const Device *device, saltus_stream *stream, Queue first) {
  if (device != regions->all->list->device) return (Queue){stream, NULL};
  return profile_is_serial(first.profile) ? first : (Queue){stream, first.profile};
}

/* The check of the lists changes only the first's pruning. */
static Turn turn_of(const Regions *regions, const Region *region, const StepContext *context) {
  const PairList *first = regions->all->list;
  region->list->shape.pruning = first->shape.pruning;
  return (Turn){queue_on(regions, first->device, regions->sends, context->queue),
                queue_on(regions, first->device, regions->returns, context->queue),
                {.queue = queue_on(regions, region->list->device, region->stream, context->queue),
                 .step = context->step,
                 .xq = region->xq,
                 .cell = region->cell,
                 .force = region->force,
                 .tally = region->tally,
                 .status = region->status,
                 .force_scale = context->force_scale}};
}

static saltus_status hand_on(Queue from, saltus_event *event, Queue to, saltus_error *error) {
  TRY(saltus_event_record(from.stream, event, error));
  return saltus_stream_wait_event(to.stream, event, error);
}

static saltus_launch_config for_items(const saltus_kernel *kernel, int items) {
  return saltus_config_items(kernel, items, REGION_THREADS);
}

static saltus_launch_config for_parts(const saltus_kernel *kernel, const PairList *list) {
  return saltus_config_blocks(kernel, list->room.parts, REGION_THREADS, 0);
}

static saltus_launch_config for_places(const saltus_kernel *kernel, const PairList *list) {
  const int most = BLOCKS_A_MULTIPROCESSOR * saltus_device_get_info(list->device->handle)->compute_units;
  return for_items(kernel, min_int(list->system->atoms.count, most * REGION_THREADS));
}

static saltus_status send_tiles(const Regions *regions, const Region *region, Queue queue, const StepContext *context,
                                saltus_error *error) {
  const PairList *list = region->list;
  const saltus_kernel *kernel = regions->all->kernels.send_tiles;
  ENQUEUE(queue, "domains: borders", kernel, for_items(kernel, list->most_tiles), error, (int)(region - regions->all),
          list->most_tiles, context->status, regions->chosen, regions->chosen_counts, list->tiles, list->counts);
  return SALTUS_OK;
}

static saltus_status search_and_place(const Region *region, const StepContext *own, saltus_error *error) {
  const RegionKernels *k = &region->kernels;
  PairList *list = region->list;
  ENQUEUE(own->queue, "domains: places", k->take_sorting, for_items(k->take_sorting, list->cluster_count), error,
          list->cluster_count, own->status, list->sorted, list->sorted_spheres, list->spheres, region->place_of,
          region->census);
  TRY(pair_list_search(list, own, error));
  ENQUEUE(own->queue, "domains: places", k->mark_staged, for_parts(k->mark_staged, list), error, own->status,
          list->counts, list->parts, list->staged, region->place_of);
  ENQUEUE(own->queue, "domains: places", k->give_places, for_items(k->give_places, list->cluster_count), error,
          list->cluster_count, own->status, list->sorted, region->place_of, region->atom_at, region->census);
  ENQUEUE(own->queue, "domains: places", k->stage_by_place, for_parts(k->stage_by_place, list), error, own->status,
          list->counts, list->parts, region->place_of, list->staged);
  return SALTUS_OK;
}

static saltus_status build_region(const Regions *regions, const Region *region, const StepContext *context,
                                  saltus_error *error) {
  const RegionKernels *k = &regions->all->kernels;
  const PairList *first = regions->all->list;
  const PairList *list = region->list;
  const Turn turn = turn_of(regions, region, context);
  ENQUEUE(turn.sends, "domains: sorted clusters", k->send_sorting,
          for_items(k->send_sorting, max_int(first->cluster_count, first->slot_count)), error,
          SALTUS_STRUCT(first->shape), first->cluster_count, context->status, context->cell, first->counts, first->bins,
          first->bin_names, first->sorted, first->sorted_spheres, region->status, region->cell, list->counts,
          list->bins, list->bin_names, list->sorted, list->sorted_spheres);
  TRY(send_tiles(regions, region, turn.sends, context, error));
  TRY(hand_on(turn.sends, region->sent, turn.own.queue, error));
  TRY(search_and_place(region, &turn.own, error));
  TRY(hand_on(turn.own.queue, region->done, turn.returns, error));
  ENQUEUE(turn.returns, "domains: places", k->fetch_places, for_places(k->fetch_places, first), error, region->status,
          region->census, region->atom_at, context->status, region->fetched_count, region->fetched_atom_at);
  return SALTUS_OK;
}

saltus_status regions_build(Regions *regions, const StepContext *context, saltus_error *error) {
  PairList *first = regions->all->list;
  const saltus_kernel *choose = regions->all->kernels.choose_tiles;
  const Turn turn = turn_of(regions, regions->all + 1, context);
  TRY(pair_list_sort(first, context, error));
  TRY(saltus_clear(context->queue.stream, regions->entries, error));
  ENQUEUE(context->queue, "domains: borders", choose,
          saltus_config_blocks(choose, regions->count, 2 * REGION_THREADS, 0), error, SALTUS_STRUCT(first->shape),
          first->most_tiles, regions->extents, first->counts, first->tiles, first->bin_names, context->status,
          regions->chosen, regions->chosen_counts);
  TRY(send_tiles(regions, regions->all, context->queue, context, error));
  TRY(hand_on(context->queue, regions->ready, turn.sends, error));
  TRY(pair_list_search(first, context, error));
  for (int d = 1; d < regions->count; d++) TRY(build_region(regions, regions->all + d, context, error));
  return hand_on(turn.returns, regions->returned, context->queue, error);
}

static saltus_status prune_and_count(const Region *region, const StepContext *own, saltus_error *error) {
  const saltus_kernel *kernel = region->kernels.sum_entries;
  PairList *list = region->list;
  TRY(pair_list_prune(list, own, error));
  ENQUEUE(own->queue, "list check", kernel, for_items(kernel, ENTRY_BLOCKS * REGION_THREADS), error, list->room.heads,
          list->counts, list->heads, region->census);
  return SALTUS_OK;
}

/* On the first card, a short kernel of low priority would wait until the other regions' pairs have all begun. */
static saltus_status return_forces(const Regions *regions, const Region *region, const Turn *turn,
                                   const StepContext *context, saltus_error *error) {
  const PairList *first = regions->all->list;
  const saltus_kernel *pack = region->kernels.pack_forces;
  const saltus_kernel *add = regions->all->kernels.add_forces;
  const bool on_first = region->list->device == first->device;
  if (on_first) TRY(hand_on(turn->own.queue, region->done, turn->returns, error));
  const Queue packs = on_first ? turn->returns : turn->own.queue;
  ENQUEUE(packs, "domains: packing forces", pack, for_places(pack, region->list), error, region->census, region->force,
          region->packed);
  if (!on_first) TRY(hand_on(turn->own.queue, region->done, turn->returns, error));
  ENQUEUE(turn->returns, "domains: adding forces", add, for_places(add, first), error, SALTUS_STRUCT(context->step),
          region->fetched_count, region->fetched_atom_at, region->packed, region->force, region->tally, region->status,
          region->census, context->force, context->tally, context->status, regions->entries);
  return SALTUS_OK;
}

saltus_status regions_compute(Regions *regions, const StepContext *context, RegionWork *work, void *self,
                              saltus_error *error) {
  PairList *first = regions->all->list;
  const saltus_kernel *send = regions->all->kernels.send_positions;
  Turn turn = turn_of(regions, regions->all + 1, context);
  TRY(hand_on(context->queue, regions->ready, turn.sends, error));
  if (context->step.offset == 0) TRY(pair_list_prune(first, context, error));
  TRY(work(self, 0, context, error));
  for (int d = 1; d < regions->count; d++) {
    const Region *region = regions->all + d;
    turn = turn_of(regions, region, context);
    ENQUEUE(turn.sends, "domains: positions", send, for_places(send, first), error, region->fetched_count,
            region->fetched_atom_at, context->xq, context->cell, region->xq, region->cell);
    TRY(hand_on(turn.sends, region->sent, turn.own.queue, error));
    if (context->step.offset == 0) TRY(prune_and_count(region, &turn.own, error));
    TRY(work(self, d, &turn.own, error));
    TRY(return_forces(regions, region, &turn, context, error));
  }
  return hand_on(turn.returns, regions->returned, context->queue, error);
}
