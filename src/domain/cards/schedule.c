/* The launches and events of regions. On one stream, the first card sends each region the positions for its first
 * piece, then for its second, and so on. On another it takes their results in the same order. */
#include "domain/cards/region.h"
#include "domain/cards/regions.h"

enum { BLOCKS_A_MULTIPROCESSOR = 4, ENTRY_BLOCKS = 16 };

/* The queues for one piece of a region. */
typedef struct Turn {
  Queue sends, packs, returns;
  StepContext own;
} Turn;

/* A profile has timers only on the first card, and may want all its work in a row. */
static Queue queue_on(const Regions *regions, const Device *device, saltus_stream *stream, Queue first) {
  if (device != regions->all->list->device) return (Queue){stream, NULL};
  return profile_is_serial(first.profile) ? first : (Queue){stream, first.profile};
}

/* The check of the lists changes only the first's pruning. */
static Turn turn_of(const Regions *regions, const Region *region, int piece, const StepContext *context) {
  const PairList *first = regions->all->list;
  region->list->shape.pruning = first->shape.pruning;
  region->list->shape.prune_interval = first->shape.prune_interval;
  return (Turn){queue_on(regions, first->device, regions->sends, context->queue),
                queue_on(regions, region->list->device, region->packs, context->queue),
                queue_on(regions, first->device, regions->returns, context->queue),
                {.queue = queue_on(regions, region->list->device, region->pieces[piece].stream, context->queue),
                 .step = context->step,
                 .xq = region->staged.xq,
                 .cell = region->staged.cell,
                 .force = region->staged.force,
                 .tally = region->tally,
                 .status = region->status,
                 .force_scale = context->force_scale}};
}

static saltus_status hand_on(Queue from, saltus_event *event, Queue to, saltus_error *error) {
  if (from.stream == to.stream) return SALTUS_OK;
  TRY(saltus_event_record(from.stream, event, error));
  return saltus_stream_wait_event(to.stream, event, error);
}

static saltus_launch_config for_items(const saltus_kernel *kernel, int items) {
  return saltus_config_items(kernel, items, REGION_THREADS);
}

static saltus_launch_config for_parts(const saltus_kernel *kernel, const PairList *list) {
  return saltus_config_blocks(kernel, list->room.parts, REGION_THREADS, 0);
}

/* Even a block without work takes a pair block's turn on a full card. */
static saltus_launch_config for_places(const saltus_kernel *kernel, const PairList *list, const Copies *copies) {
  const int most = BLOCKS_A_MULTIPROCESSOR * saltus_device_get_info(list->device->handle)->compute_units;
  return for_items(kernel, min_int(copies->usual_count + 1, most * REGION_THREADS));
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
  const Piece *pieces = region->pieces;
  PairList *list = region->list;
  const int clusters = list->cluster_count;
  ENQUEUE(own->queue, "domains: places", k->take_sorting, for_items(k->take_sorting, clusters), error, clusters,
          own->status, list->sorted, list->sorted_spheres, list->spheres, region->staged_by, region->staged.totals);
  TRY(pair_list_search(list, own, error));
  ENQUEUE(own->queue, "domains: places", k->cut_pieces, saltus_config_blocks(k->cut_pieces, 1, 2 * REGION_THREADS, 0),
          error, SALTUS_STRUCT(list->shape), list->room.parts, own->status, own->cell, list->counts, list->parts,
          region->piece_of, pieces[0].parts, pieces[1].parts, pieces[2].parts, pieces[0].counts, pieces[1].counts,
          pieces[2].counts);
  ENQUEUE(own->queue, "domains: places", k->mark_staged, for_parts(k->mark_staged, list), error, own->status,
          list->counts, list->parts, region->piece_of, list->staged, region->staged_by);
  ENQUEUE(own->queue, "domains: places", k->count_places, for_items(k->count_places, clusters), error, clusters,
          own->status, list->sorted, region->staged_by, region->place_of, region->staged.totals);
  ENQUEUE(own->queue, "domains: places", k->give_places, for_items(k->give_places, clusters), error, clusters,
          own->status, list->sorted, region->staged_by, region->staged.totals, region->place_of, region->atom_at);
  ENQUEUE(own->queue, "domains: places", k->stage_by_place, for_parts(k->stage_by_place, list), error, own->status,
          list->counts, list->parts, region->place_of, list->staged);
  return SALTUS_OK;
}

static saltus_status build_region(const Regions *regions, const Region *region, const StepContext *context,
                                  saltus_error *error) {
  const RegionKernels *k = &regions->all->kernels;
  const PairList *first = regions->all->list;
  const PairList *list = region->list;
  const Turn turn = turn_of(regions, region, 0, context);
  ENQUEUE(turn.sends, "domains: sorted clusters", k->send_sorting,
          for_items(k->send_sorting, max_int(first->cluster_count, first->slot_count)), error,
          SALTUS_STRUCT(first->shape), first->cluster_count, context->status, context->cell, first->counts, first->bins,
          first->bin_names, first->sorted, first->sorted_spheres, region->status, region->staged.cell, list->counts,
          list->bins, list->bin_names, list->sorted, list->sorted_spheres);
  TRY(send_tiles(regions, region, turn.sends, context, error));
  TRY(hand_on(turn.sends, region->sent, turn.own.queue, error));
  TRY(search_and_place(region, &turn.own, error));
  TRY(hand_on(turn.own.queue, region->done, turn.returns, error));
  ENQUEUE(turn.returns, "domains: places", k->fetch_places, for_places(k->fetch_places, first, &region->staged), error,
          region->status, region->staged.totals, region->atom_at, context->status, region->staged.fetched_totals,
          region->staged.fetched_atom_at);
  return SALTUS_OK;
}

saltus_status regions_build(Regions *regions, const StepContext *context, saltus_error *error) {
  PairList *first = regions->all->list;
  const saltus_kernel *choose = regions->all->kernels.choose_tiles;
  const Turn turn = turn_of(regions, regions->all + 1, 0, context);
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

static saltus_status send_positions(const Regions *regions, const Region *region, const Copies *copies, int piece,
                                    const Turn *turn, const StepContext *context, saltus_error *error) {
  const saltus_kernel *send = regions->all->kernels.send_positions;
  ENQUEUE(turn->sends, "domains: positions", send, for_places(send, regions->all->list, copies), error, piece,
          copies->fetched_totals, copies->fetched_atom_at, context->xq, context->cell, copies->xq, copies->cell);
  return hand_on(turn->sends, region->sent, turn->own.queue, error);
}

/* A short kernel on a piece's own stream would wait until the later pieces' blocks have all begun. */
static saltus_status return_forces(const Regions *regions, const Region *region, const Copies *copies, int piece,
                                   const Turn *turn, const StepContext *context, saltus_error *error) {
  const RegionKernels *k = &region->kernels;
  const PairList *list = region->list;
  const saltus_kernel *add = regions->all->kernels.add_forces;
  TRY(hand_on(turn->own.queue, region->done, turn->packs, error));
  if (context->step.offset == 0 && piece == PIECES - 1) {
    ENQUEUE(turn->packs, "list check", k->sum_entries, for_items(k->sum_entries, ENTRY_BLOCKS * REGION_THREADS), error,
            list->room.heads, list->counts, list->heads, copies->totals);
  }
  ENQUEUE(turn->packs, "domains: packing forces", k->pack_forces, for_places(k->pack_forces, list, copies), error,
          piece, copies->shift, copies->totals, copies->force, copies->packed);
  TRY(hand_on(turn->packs, region->done, turn->returns, error));
  ENQUEUE(turn->returns, "domains: adding forces", add, for_places(add, regions->all->list, copies), error,
          SALTUS_STRUCT(context->step), piece, copies->shift, copies->fetched_totals, copies->fetched_atom_at,
          copies->packed, copies->force, region->tally, region->status, copies->totals, context->force, context->tally,
          context->status, regions->entries);
  return SALTUS_OK;
}

static PairList list_of_piece(const Region *region, int piece) {
  PairList list = *region->list;
  list.counts = region->pieces[piece].counts;
  list.parts = region->pieces[piece].parts;
  list.room.parts = region->pieces[piece].room;
  return list;
}

saltus_status regions_compute(Regions *regions, const StepContext *context, RegionWork *work, void *self,
                              saltus_error *error) {
  PairList *first = regions->all->list;
  Turn turn = turn_of(regions, regions->all + 1, 0, context);
  TRY(hand_on(context->queue, regions->ready, turn.sends, error));
  if (context->step.offset == 0) TRY(pair_list_prune(first, context, error));
  TRY(work(self, 0, first, context, error));
  for (int piece = 0; piece < PIECES; piece++) {
    for (int d = 1; d < regions->count; d++) {
      const Region *region = regions->all + d;
      turn = turn_of(regions, region, piece, context);
      PairList list = list_of_piece(region, piece);
      TRY(send_positions(regions, region, &region->staged, piece, &turn, context, error));
      if (context->step.offset == 0) TRY(pair_list_prune(&list, &turn.own, error));
      TRY(work(self, d, &list, &turn.own, error));
      TRY(return_forces(regions, region, &region->staged, piece, &turn, context, error));
    }
  }
  return hand_on(turn.returns, regions->returned, context->queue, error);
}

/* Its messages are short, and give the other cards work while they wait for the pairs'. */
saltus_status regions_compute_fixed(Regions *regions, const StepContext *context, RegionWork *work, void *self,
                                    saltus_error *error) {
  Turn turn = turn_of(regions, regions->all + 1, 0, context);
  TRY(hand_on(context->queue, regions->ready, turn.sends, error));
  for (int d = 1; d < regions->count; d++) {
    const Region *region = regions->all + d;
    const Copies *copies = &region->fixed;
    turn = turn_of(regions, region, 0, context);
    turn.own = (StepContext){.queue = turn.packs,
                             .step = context->step,
                             .xq = copies->xq,
                             .cell = copies->cell,
                             .force = copies->force,
                             .force_scale = context->force_scale};
    TRY(send_positions(regions, region, copies, 0, &turn, context, error));
    TRY(work(self, d, NULL, &turn.own, error));
    TRY(return_forces(regions, region, copies, 0, &turn, context, error));
  }
  return hand_on(turn.returns, regions->returned, context->queue, error);
}
