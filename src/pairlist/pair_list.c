#include "pairlist/pair_list.h"

#include <limits.h>
#include <string.h>

#include "pairlist/bin_table.h"
#include "pairlist/cpu_layout.h"
#include "pairlist/groups.h"
#include "pairlist/list_shape.h"
#include "pairlist/search.h"

extern const saltus_program_source sort_program, order_program, tiles_program, search_program, prune_program;
SIMD_PROGRAMS(groups);
SIMD_PROGRAMS(prune);
SIMD_PROGRAMS(returns);
SIMD_PROGRAMS(search);
SIMD_PROGRAMS(sort);

/* The list that has the tiles, the spheres, the masks and the kernels. */
static const PairList *base_of(const PairList *list) {
  return list->local ? list->local : list;
}

static bool keeps_copies(const Device *device) {
  return device->simd != SIMD_NONE && !device_has_one_thread(device);
}

static int share_count(const Device *device) {
  return saltus_device_get_info(device->handle)->compute_units;
}

static int local_cluster_count(const PairList *list) {
  return list->local ? list->local->cluster_count : 0;
}

static saltus_status store_sums(PairList *list, saltus_error *error) {
  Device *device = list->device;
  const size_t clusters = (size_t)list->cluster_count + local_cluster_count(list);
  const size_t places = (size_t)list->decomposition->locals.count;
  TRY(device_store(device, NULL, clusters * sizeof(ClusterAtoms), &list->cluster_atoms, error));
  TRY(device_store(device, NULL, clusters * CLUSTER_SIZE * sizeof(float4), &list->sums, error));
  if (keeps_copies(device)) TRY(device_store(device, NULL, saltus_buffer_size(list->sums), &list->totals, error));
  TRY(device_store(device, NULL, (places + RETURN_PADDING) * sizeof(int), &list->rows, error));
  return device_store(device, NULL, share_count(device) * sizeof(Share), &list->shares, error);
}

static saltus_status store_masks(PairList *list, const Clusters *clusters, saltus_error *error) {
  TRY(device_store(list->device, NULL, list->decomposition->locals.count * sizeof(float4), &list->spheres, error));
  TRY(device_store(list->device, clusters->mask_start, (list->decomposition->locals.home + 1) * sizeof(int),
                   &list->mask_start, error));
  return device_store(list->device, clusters->masks, clusters->mask_count * sizeof(int2), &list->masks, error);
}

static saltus_status store_zones(PairList *list, saltus_error *error) {
  const Locals *locals = &list->decomposition->locals;
  memcpy(list->shape.zone_strides, locals->zone_strides, sizeof locals->zone_strides);
  return locals->zones ? device_store(list->device, locals->zones, locals->count * sizeof(int), &list->zones, error)
                       : SALTUS_OK;
}

static saltus_status reindex(void *self, Arena *scratch, saltus_error *error) {
  PairList *list = self;
  Device *device = list->device;
  const Locals *locals = &list->decomposition->locals;
  Clusters own = list->whole;
  if (list->local) {
    TRY(clusters_select(&list->local->whole, locals, locals->home, locals->count, scratch, &own, error));
  } else if (locals->home < locals->count || !locals_are_fixed(locals)) {
    TRY(clusters_select(&list->whole, locals, 0, locals->home, scratch, &own, error));
  }
  if (!list->local) TRY(store_masks(list, &own, error));
  if (list->local || list->has_groups) TRY(store_zones(list, error));
  if (!list->local && list->has_groups)
    TRY(device_store(device, NULL, locals->count * sizeof(Membership), &list->members, error));
  const size_t clusters = (size_t)own.count;
  list->cluster_count = own.count;
  list->is_empty = own.count == 0 || locals->home == 0;
  const ListShape *shape = &list->shape;
  list->slot_count = bin_slot_count(*shape);
  list->most_tiles =
      min_int(max_int(list->slot_count, shape->most_tiles), own.count) + own.count / shape->tile_clusters;
  const struct {
    saltus_buffer **buffer;
    size_t bytes;
  } buffers[] = {{&list->counts, sizeof(ListCounts)},
                 {&list->places, clusters * sizeof(int4)},
                 {&list->bins, list->slot_count * sizeof(int2)},
                 {&list->bin_names, bin_name_count(*shape) * sizeof(int64_t)},
                 {&list->weights, shape->most_tiles > 0 ? list->slot_count * sizeof(int) : 0},
                 {&list->tiles, list->most_tiles * sizeof(int4)},
                 {&list->keys, clusters * sizeof(int64_t)},
                 {&list->sorted, clusters * sizeof(int4)},
                 {&list->sorted_spheres, clusters * sizeof(float4)}};
  for (size_t b = 0; b < COUNT_OF(buffers); b++)
    TRY(device_store(device, NULL, buffers[b].bytes, buffers[b].buffer, error));
  if (base_of(list)->has_groups)
    TRY(device_store(device, NULL, 2 * list->most_tiles * sizeof(float4), &list->tile_corners, error));
  if (device->simd != SIMD_NONE) TRY(store_sums(list, error));
  return device_store(device, own.clusters, clusters * sizeof(int4), &list->clusters, error);
}

static saltus_status build_kernels(PairList *list, saltus_error *error) {
  const KernelName sort[] = {{"clear_bins", &list->clear_bins},       {"wrap_clusters", &list->wrap_clusters},
                             {"place_bins", &list->place_bins},       {"scatter_keys", &list->scatter_keys},
                             {"rank_clusters", &list->rank_clusters}, {0}};
  const KernelName tiles[] = {{"make_parts", &list->make_parts}, {0}};
  const KernelName search[] = {{"search_parts", &list->search_parts}, {0}};
  const KernelName prune[] = {{"prune_parts", &list->prune_parts}, {0}};
  TRY(device_build_aside(list->device, &sort_program, NULL, 0, sort, error));
  TRY(device_build_aside(list->device, &tiles_program, &list->shape.first_part_radius, sizeof(float), tiles, error));
  const SimdSet simd = list->device->simd;
  TRY(device_build_aside(list->device, simd == SIMD_NONE ? &search_program : search_programs[simd], NULL, 0, search,
                         error));
  if (simd == SIMD_NONE) {
    if (list->shape.has_waves)
      TRY(device_build_aside(list->device, &order_program, NULL, 0,
                             (KernelName[]){{"order_by_cost", &list->order_by_cost}, {0}}, error));
    return device_build_aside(list->device, &prune_program, &list->shape.pruning.width, sizeof(int), prune, error);
  }
  const KernelName returns[] = {{"order_parts", &list->order_parts},         {"index_copies", &list->index_copies},
                                {"return_sums", &list->return_sums},         {"add_copies", &list->add_copies},
                                {"number_clusters", &list->number_clusters}, {0}};
  TRY(device_build(list->device, sort_programs[simd], NULL, 0, NULL,
                   (KernelName[]){{"count_arrivals", &list->count_arrivals}, {"sort_bins", &list->sort_bins}, {0}},
                   error));
  const KernelName groups[] = {{"group_atoms", &list->group_atoms}, {0}};
  TRY(device_build(list->device, groups_programs[simd], NULL, 0, NULL, groups, error));
  TRY(device_build(list->device, returns_programs[simd], NULL, 0, NULL, returns, error));
  return device_build(list->device, prune_programs[simd], NULL, 0, NULL, prune, error);
}

static saltus_status form_clusters(PairList *list, const uint16_t *tags, Arena *scratch, saltus_error *error) {
  Arena *arena = locals_arena(list->decomposition, scratch);
  TRY(clusters_create(list->system, list->decomposition, tags, CLUSTER_SIZE, arena, &list->whole, error));
  list->shape.pruning.width = list_shape_width(list->device, &list->decomposition->locals, &list->whole);
  if (list->shape.pruning.width == 1 && list->whole.single_count < list->whole.count)
    TRY(clusters_create(list->system, list->decomposition, tags, 1, arena, &list->whole, error));
  list->has_groups = list_shape_wants_groups(list->device, &list->whole);
  TRY(list_shape_choose(list->system, list->device, &list->whole, scratch, &list->shape, error));
  return locals_add_hook(list->decomposition, (LocalsHook){.self = list, .reindex = reindex}, error);
}

saltus_status pair_list_create(const System *system, Device *device, Decomposition *decomposition, ListShape radii,
                               const uint16_t *tags, PairList *list, saltus_error *error) {
  *list = (PairList){.system = system, .device = device, .decomposition = decomposition, .shape = radii};
  Arena scratch = {0};
  const saltus_status formed = form_clusters(list, tags, &scratch, error);
  arena_release(&scratch);
  TRY(formed);
  return build_kernels(list, error);
}

saltus_status pair_list_create_non_local(const PairList *local, PairList *list, saltus_error *error) {
  *list = (PairList){.system = local->system,
                     .device = local->device,
                     .decomposition = local->decomposition,
                     .local = local,
                     .shape = local->shape};
  list->shape.is_non_local = true;
  return locals_add_hook(list->decomposition, (LocalsHook){.self = list, .reindex = reindex}, error);
}

saltus_launch_config pair_list_launch(const PairList *list, const saltus_kernel *kernel) {
  size_t bytes = (size_t)stage_bytes(&list->shape);
  if (list->device->simd != SIMD_NONE) bytes *= 2; /* see pairlist/cpu_stage.h */
  return saltus_config_uniform_blocks(kernel, list->room.parts, list->shape.threads, bytes);
}

/* A CPU's threads would take longer to pass a few bins' counts between their caches than one takes to count alone. */
static bool counts_on_one_thread(const PairList *list) {
  enum { MOST_SLOTS = 256 };
  return list->device->simd != SIMD_NONE && list->slot_count <= MOST_SLOTS;
}

saltus_status pair_list_wrap(PairList *list, const StepContext *context, saltus_error *error) {
  const PairList *base = base_of(list);
  if (list->is_empty) return SALTUS_OK;
  TRY(SALTUS_LAUNCH(context->queue.stream, base->clear_bins,
                    saltus_config_items(base->clear_bins, list->slot_count, 128), error, SALTUS_STRUCT(list->shape),
                    list->slot_count, context->status, list->bins, list->bin_names, list->weights, list->counts));
  ENQUEUE(context->queue, LOCALITY(list, "list build: wrap"), base->wrap_clusters,
          saltus_config_items(base->wrap_clusters, list->cluster_count, 128), error, SALTUS_STRUCT(list->shape),
          list->cluster_count, (int)locals_are_fixed(&list->decomposition->locals), (int)counts_on_one_thread(list),
          list->clusters, context->cell, context->xq, base->spheres, list->places, list->bins, list->bin_names,
          list->weights, list->counts, context->status);
  if (!counts_on_one_thread(list)) return SALTUS_OK;
  ENQUEUE(context->queue, LOCALITY(list, "list build: wrap"), base->count_arrivals,
          saltus_config_blocks(base->count_arrivals, 1, 1, 0), error, list->cluster_count, context->status,
          list->places, list->bins);
  return SALTUS_OK;
}

static saltus_status sort_clusters(PairList *list, const StepContext *context, saltus_error *error) {
  const PairList *base = base_of(list);
  saltus_launch_config placing = saltus_config_items(base->place_bins, list->slot_count, 128);
  placing.grain = INT_MAX; /* one thread of a CPU keeps neighbours together */
  TRY(SALTUS_LAUNCH(context->queue.stream, base->place_bins, placing, error, list->slot_count,
                    SALTUS_STRUCT(list->shape), list->weights, list->bins, list->tiles, list->counts, context->status));
  TRY(SALTUS_LAUNCH(context->queue.stream, base->scatter_keys,
                    saltus_config_items(base->scatter_keys, list->cluster_count, 128), error, list->counts,
                    list->places, list->bins, list->keys));
  if (base->sort_bins) {
    return SALTUS_LAUNCH(context->queue.stream, base->sort_bins,
                         saltus_config_blocks(base->sort_bins, list->slot_count, 1, 0), error, context->status,
                         list->keys, list->bins, list->clusters, base->spheres, list->sorted, list->sorted_spheres);
  }
  return SALTUS_LAUNCH(context->queue.stream, base->rank_clusters,
                       saltus_config_items(base->rank_clusters, list->cluster_count, 128), error, list->counts,
                       list->keys, list->places, list->bins, list->clusters, base->spheres, list->sorted,
                       list->sorted_spheres);
}

saltus_status pair_list_prune(PairList *list, const StepContext *context, saltus_error *error) {
  const char *name = LOCALITY(list, "prune");
  const PairList *base = base_of(list);
  const saltus_launch_config config = pair_list_launch(list, base->prune_parts);
  if (list->device->simd == SIMD_NONE) {
    ENQUEUE(context->queue, name, base->prune_parts, config, error, SALTUS_STRUCT(list->shape), list->counts,
            list->parts, list->staged, context->cell, context->xq, list->outer, list->heads, list->inner);
  } else {
    ENQUEUE(context->queue, name, base->prune_parts, config, error, SALTUS_STRUCT(list->shape), list->counts,
            list->order, list->parts, list->staged, list->numbers, list->cluster_atoms, context->cell, context->xq,
            list->heads, list->inner);
  }
  return SALTUS_OK;
}

static saltus_status order_on_cpu(PairList *list, const StepContext *context, saltus_error *error) {
  const PairList *base = base_of(list);
  TRY(SALTUS_LAUNCH(context->queue.stream, base->number_clusters,
                    saltus_config_blocks(base->number_clusters, share_count(list->device), 1, 0), error,
                    list->cluster_count, list->sorted, local_cluster_count(list), base->sorted, base->members,
                    list->cluster_atoms, list->rows, list->shares));
  return SALTUS_LAUNCH(context->queue.stream, base->order_parts,
                       saltus_config_blocks(base->order_parts, 1, 1, (size_t)list->room.parts * PART_KEY_BYTES), error,
                       SALTUS_STRUCT(list->shape), SALTUS_STRUCT(list->room), context->cell, list->counts, list->parts,
                       list->staged, list->order);
}

/* A CPU's search stages whole clusters, and a GPU's only their spheres. */
static saltus_status search(PairList *list, const StepContext *context, saltus_error *error) {
  const PairList *base = base_of(list);
  const saltus_kernel *kernel = base->search_parts;
  const char *name = LOCALITY(list, "list build: search");
  saltus_buffer *zones = list->local ? list->zones : NULL;
  if (list->device->simd == SIMD_NONE) {
    const size_t bytes = (size_t)search_bytes(&list->shape);
    ENQUEUE(context->queue, name, kernel,
            saltus_config_uniform_blocks(kernel, list->room.parts, list->shape.threads, bytes), error,
            SALTUS_STRUCT(list->shape), SALTUS_STRUCT(list->room), context->cell, list->staged, base->spheres,
            base->mask_start, base->masks, zones, list->parts, list->heads, list->outer, list->counts, context->status);
    if (!list->shape.has_waves) return SALTUS_OK;
    ENQUEUE(context->queue, LOCALITY(list, "list build: order"), base->order_by_cost,
            saltus_config_blocks(base->order_by_cost, 1, PART_MAX_THREADS, 0), error, list->room.parts, list->counts,
            context->status, list->parts, list->spare_parts);
    return SALTUS_OK;
  }
  TIMED(context->queue, LOCALITY(list, "list build: order"), error, order_on_cpu(list, context, error));
  ENQUEUE(context->queue, name, kernel, pair_list_launch(list, kernel), error, SALTUS_STRUCT(list->shape),
          SALTUS_STRUCT(list->room), context->cell, list->staged, base->spheres, base->mask_start, base->masks, zones,
          list->parts, list->heads, list->inner, list->counts, context->status, base->members, list->order, list->rows,
          list->numbers);
  if (!keeps_copies(list->device)) return SALTUS_OK;
  ENQUEUE(context->queue, LOCALITY(list, "list build: copies"), base->index_copies,
          saltus_config_blocks(base->index_copies, share_count(list->device), 1, 0), error, SALTUS_STRUCT(list->room),
          list->counts, list->parts, list->numbers, list->order, list->shares, list->copies);
  return SALTUS_OK;
}

saltus_status pair_list_sort(PairList *list, const StepContext *context, saltus_error *error) {
  const PairList *base = base_of(list);
  TIMED(context->queue, LOCALITY(list, "list build: sort"), error, sort_clusters(list, context, error));
  if (base->has_groups) {
    ENQUEUE(context->queue, LOCALITY(list, "list build: groups"), base->group_atoms,
            saltus_config_blocks(base->group_atoms, list->most_tiles, 1, 0), error, list->shape.cutoff, list->zones,
            context->status, list->tiles, list->tile_corners, list->bins, list->sorted, list->sorted_spheres,
            base->spheres, base->members, list->counts);
  }
  return SALTUS_OK;
}

saltus_status pair_list_search(PairList *list, const StepContext *context, saltus_error *error) {
  const PairList *base = base_of(list);
  const size_t tile_count = offsetof(ListCounts, tiles);
  if (list->local)
    TRY(saltus_copy(context->queue.stream, list->counts, tile_count, base->counts, tile_count, sizeof(int), error));
  /* Many warps for a tile pay only while the card is not full. */
  const int tile_threads = list->slot_count > 1000 ? 128 : list->slot_count > 200 ? 256 : PART_MAX_THREADS;
  ENQUEUE(context->queue, LOCALITY(list, "list build: tiles"), base->make_parts,
          saltus_config_lane_blocks(base->make_parts, base->most_tiles, tile_threads, 0), error,
          SALTUS_STRUCT(list->shape), SALTUS_STRUCT(list->room), context->cell, base->tiles, base->bin_names,
          base->sorted, base->sorted_spheres, base->tile_corners, list->bins, list->bin_names, list->sorted,
          list->sorted_spheres, list->staged, list->parts, list->counts, context->status);
  return search(list, context, error);
}

saltus_status pair_list_build(PairList *list, const StepContext *context, saltus_error *error) {
  if (list->is_empty) return SALTUS_OK;
  TRY(pair_list_sort(list, context, error));
  TRY(pair_list_search(list, context, error));
  return pair_list_prune(list, context, error);
}

saltus_status pair_list_return_forces(PairList *list, const StepContext *context, saltus_error *error) {
  const PairList *base = base_of(list);
  const char *name = LOCALITY(list, "pairs: forces back to atoms");
  const int places = list->local ? list->decomposition->locals.count : list->decomposition->locals.home;
  if (keeps_copies(list->device)) {
    ENQUEUE(context->queue, name, base->add_copies,
            saltus_config_blocks(base->add_copies, share_count(list->device), 1, 0), error, list->shares, list->copies,
            list->numbers, list->staged_force, list->sums, list->totals);
  }
  ENQUEUE(context->queue, name, base->return_sums,
          saltus_config_blocks(base->return_sums, (places + RETURN_PLACES - 1) / RETURN_PLACES, 1, 0), error,
          SALTUS_STRUCT(context->step), places, list->rows, keeps_copies(list->device) ? list->totals : list->sums,
          context->force, context->force_scale, context->status);
  if (keeps_copies(list->device)) return SALTUS_OK;
  return saltus_fill(context->queue.stream, list->sums, 0, saltus_buffer_size(list->sums), 0, error);
}

saltus_status pair_list_check_empty(PairList *list, saltus_error *error) {
  ListCounts counts;
  TRY(saltus_download(list->device->stream, &counts, list->counts, 0, sizeof counts, error));
  list->is_empty = counts.wanted.parts == 0;
  return SALTUS_OK;
}

/* A negative count has wrapped. A list that runs out of room costs all with which its launches are merged. */
static saltus_status raise_room(const Device *device, int wanted, int *room, saltus_error *error) {
  const int64_t ample = (int64_t)wanted + wanted / (device->merges ? 4 : 16) + 8;
  if (wanted < 0 || ample > INT_MAX) {
    return FAIL(error, SALTUS_ERROR_MEMORY,
                "The pair list is too large: the system is too dense, or its cut-off too long.");
  }
  if (wanted > *room) *room = (int)ample;
  return SALTUS_OK;
}

saltus_status pair_list_grow(PairList *list, saltus_error *error) {
  const Device *device = list->device;
  ListRoom *room = &list->room;
  ListCounts counts;
  TRY(saltus_download(device->stream, &counts, list->counts, 0, sizeof counts, error));
  TRY(raise_room(device, counts.wanted.parts, &room->parts, error));
  TRY(raise_room(device, counts.wanted.staged, &room->staged, error));
  TRY(raise_room(device, counts.wanted.heads, &room->heads, error));
  TRY(raise_room(device, counts.wanted.units, &room->units, error));
  const size_t on_cpu = device->simd != SIMD_NONE;
  const size_t copies = keeps_copies(device) ? room->staged : 0;
  const size_t entries = (size_t)room->units * ENTRY_UNIT + ENTRY_PADDING;
  const struct {
    saltus_buffer **buffer;
    size_t bytes;
  } buffers[] = {{&list->parts, room->parts * sizeof(Part)},
                 {&list->staged, room->staged * sizeof(int4)},
                 {&list->staged_force, CLUSTER_SIZE * copies * sizeof(float4)},
                 {&list->numbers, on_cpu ? ((size_t)room->staged + RETURN_PADDING) * sizeof(int) : 0},
                 {&list->order, on_cpu ? room->parts * sizeof(int) : 0},
                 {&list->spare_parts, list->shape.has_waves ? room->parts * sizeof(Part) : 0},
                 {&list->copies, copies * sizeof(int)},
                 {&list->heads, room->heads * sizeof(int4)},
                 {&list->outer, on_cpu ? 0 : entries * sizeof(uint32_t)},
                 {&list->inner, entries * CLUSTER_SIZE * sizeof(uint16_t)}};
  for (size_t b = 0; b < COUNT_OF(buffers); b++) {
    saltus_buffer **buffer = buffers[b].buffer;
    if (*buffer && saltus_buffer_size(*buffer) == buffers[b].bytes) continue;
    saltus_buffer_destroy(*buffer);
    *buffer = NULL;
    TRY(saltus_buffer_create(device->handle, buffers[b].bytes, buffer, error));
  }
  return SALTUS_OK;
}
