#include "space/pair_list.h"

#include <limits.h>

#include "space/list_shape.h"
#include "space/staging.h"

extern const saltus_program_source sort_program, tiles_program, search_program, prune_program;
SIMD_PROGRAMS(prune);
SIMD_PROGRAMS(returns);

static saltus_status upload_clusters(PairList *list, const uint16_t *tags, Arena *scratch, saltus_error *error) {
  System *system = list->system;
  Clusters clusters;
  TRY(clusters_create(system, tags, scratch, &clusters, error));
  TRY(list_shape_choose(system, &clusters, scratch, &list->shape, error));
  list->cluster_count = clusters.count;
  TRY(system_upload(system, clusters.clusters, clusters.count * sizeof(int4), &list->clusters, error));
  TRY(system_upload(system, clusters.mask_start, (system->atoms.count + 1) * sizeof(int), &list->mask_start, error));
  return system_upload(system, clusters.masks, clusters.mask_count * sizeof(int2), &list->masks, error);
}

static saltus_status build_kernels(PairList *list, saltus_error *error) {
  const KernelName sort[] = {{"clear_bins", &list->clear_bins},       {"wrap_clusters", &list->wrap_clusters},
                             {"place_bins", &list->place_bins},       {"scatter_keys", &list->scatter_keys},
                             {"rank_clusters", &list->rank_clusters}, {0}};
  const KernelName tiles[] = {{"make_parts", &list->make_parts}, {0}};
  const KernelName search[] = {{"search_parts", &list->search_parts}, {0}};
  const KernelName prune[] = {{"prune_parts", &list->prune_parts}, {0}};
  TRY(system_build_aside(list->system, &sort_program, NULL, 0, sort, error));
  TRY(system_build_aside(list->system, &tiles_program, NULL, 0, tiles, error));
  TRY(system_build_aside(list->system, &search_program, NULL, 0, search, error));
  const SimdSet simd = list->system->simd;
  if (simd == SIMD_NONE) return system_build_aside(list->system, &prune_program, NULL, 0, prune, error);
  const KernelName returns[] = {{"index_copies", &list->index_copies}, {"return_forces", &list->return_forces}, {0}};
  TRY(system_build(list->system, returns_programs[simd], NULL, 0, NULL, returns, error));
  return system_build(list->system, prune_programs[simd], NULL, 0, NULL, prune, error);
}

saltus_status pair_list_create(System *system, ListShape radii, const uint16_t *tags, PairList *list,
                               saltus_error *error) {
  *list = (PairList){.system = system, .shape = radii};
  Arena scratch = {0};
  const saltus_status uploaded = upload_clusters(list, tags, &scratch, error);
  arena_release(&scratch);
  TRY(uploaded);

  const size_t clusters = (size_t)list->cluster_count;
  list->bin_count = list->shape.bins_x * list->shape.bins_y * list->shape.bins_z;
  list->most_tiles = min_int(list->bin_count, list->cluster_count) + list->cluster_count / list->shape.tile_clusters;
  const struct {
    saltus_buffer **buffer;
    size_t bytes;
  } buffers[] = {{&list->counts, sizeof(ListCounts)},
                 {&list->spheres, system->atoms.count * sizeof(float4)},
                 {&list->places, clusters * sizeof(int4)},
                 {&list->bins, list->bin_count * sizeof(int2)},
                 {&list->tiles, list->most_tiles * sizeof(int4)},
                 {&list->copy_start, system->simd == SIMD_NONE ? 0 : (system->atoms.count + 1) * sizeof(int)},
                 {&list->keys, clusters * sizeof(int64_t)},
                 {&list->sorted, clusters * sizeof(int4)},
                 {&list->sorted_spheres, clusters * sizeof(float4)}};
  for (size_t b = 0; b < COUNT_OF(buffers); b++) {
    TRY(saltus_buffer_create(system->device, buffers[b].bytes, buffers[b].buffer, error));
  }
  return build_kernels(list, error);
}

saltus_launch_config pair_list_launch(const PairList *list, const saltus_kernel *kernel) {
  const ListShape *shape = &list->shape;
  size_t bytes = (size_t)shape->tile_clusters * STAGE_BYTES_PER_OWN_CLUSTER +
                 (size_t)shape->part_clusters * STAGE_BYTES_PER_CLUSTER;
  if (list->system->simd != SIMD_NONE) bytes *= 2; /* see space/cpu_stage.h */
  return saltus_config_lane_blocks(kernel, list->room.parts, list->shape.threads, bytes);
}

saltus_status pair_list_wrap(PairList *list, Queue queue, saltus_error *error) {
  const System *system = list->system;
  TRY(SALTUS_LAUNCH(queue.stream, list->clear_bins, saltus_config_items(list->clear_bins, list->bin_count, 128), error,
                    list->bin_count, system->status, list->bins, list->counts));
  ENQUEUE(queue, "list build: wrap", list->wrap_clusters,
          saltus_config_items(list->wrap_clusters, list->cluster_count, 128), error, SALTUS_STRUCT(list->shape),
          list->cluster_count, list->clusters, system->cell, system->xq, list->spheres, list->places, list->bins,
          list->counts, system->status);
  return SALTUS_OK;
}

static saltus_status sort_clusters(PairList *list, saltus_stream *stream, saltus_error *error) {
  TRY(SALTUS_LAUNCH(stream, list->place_bins, saltus_config_items(list->place_bins, list->bin_count, 128), error,
                    list->bin_count, list->shape.tile_clusters, list->bins, list->tiles, list->counts,
                    list->system->status));
  TRY(SALTUS_LAUNCH(stream, list->scatter_keys, saltus_config_items(list->scatter_keys, list->cluster_count, 128),
                    error, list->counts, list->places, list->bins, list->keys));
  return SALTUS_LAUNCH(stream, list->rank_clusters, saltus_config_items(list->rank_clusters, list->cluster_count, 128),
                       error, list->counts, list->keys, list->places, list->bins, list->clusters, list->spheres,
                       list->sorted, list->sorted_spheres);
}

static saltus_status prune(PairList *list, Queue queue, const char *name, int offset, saltus_error *error) {
  ENQUEUE(queue, name, list->prune_parts, pair_list_launch(list, list->prune_parts), error, SALTUS_STRUCT(list->shape),
          offset, list->counts, list->parts, list->staged, list->system->cell, list->system->xq, list->outer,
          list->heads, list->inner);
  return SALTUS_OK;
}

saltus_status pair_list_build(PairList *list, Queue queue, saltus_error *error) {
  const System *system = list->system;
  TIMED(queue, "list build: sort", error, sort_clusters(list, queue.stream, error));
  /* Each warp walks over all the bins near its tile, which pays only while the card is not full. */
  const int tile_threads = list->bin_count > 1000 ? 64 : 256;
  ENQUEUE(queue, "list build: tiles", list->make_parts,
          saltus_config_lane_blocks(list->make_parts, list->most_tiles, tile_threads, 0), error,
          SALTUS_STRUCT(list->shape), SALTUS_STRUCT(list->room), system->cell, list->tiles, list->bins, list->sorted,
          list->sorted_spheres, list->staged, list->parts, list->counts, system->status);
  const size_t search_bytes = (list->shape.part_clusters + SEARCH_PADDING) * (sizeof(float4) + sizeof(int));
  ENQUEUE(queue, "list build: search", list->search_parts,
          saltus_config_lane_blocks(list->search_parts, list->room.parts, list->shape.threads, search_bytes), error,
          SALTUS_STRUCT(list->shape), SALTUS_STRUCT(list->room), system->cell, list->staged, list->spheres,
          list->mask_start, list->masks, list->parts, list->heads, list->outer, list->counts, system->status);
  if (system->simd != SIMD_NONE) {
    ENQUEUE(queue, "list build: copies", list->index_copies, saltus_config_blocks(list->index_copies, 1, 1, 0), error,
            system->atoms.count, SALTUS_STRUCT(list->room), list->counts, list->parts, list->staged, list->part_order,
            list->copy_start, list->copies);
  }
  return prune(list, queue, "first prune", 0, error);
}

saltus_status pair_list_return_forces(PairList *list, Queue queue, Step step, saltus_error *error) {
  ENQUEUE(queue, "pairs: forces back to atoms", list->return_forces,
          saltus_config_items(list->return_forces, list->cluster_count, 128), error, SALTUS_STRUCT(step),
          list->clusters, list->copy_start, list->copies, list->staged_force, list->system->force,
          list->system->status);
  return SALTUS_OK;
}

saltus_status pair_list_rolling_prune(PairList *list, Queue queue, int offset, saltus_error *error) {
  return offset > 0 ? prune(list, queue, "rolling prune", offset, error) : SALTUS_OK;
}

/* A negative count has wrapped. */
static saltus_status raise_room(int wanted, int *room, saltus_error *error) {
  const int64_t ample = (int64_t)wanted + wanted / 16 + 8;
  if (wanted < 0 || ample > INT_MAX) {
    return FAIL(error, SALTUS_ERROR_MEMORY,
                "The pair list is too large: the system is too dense, or its cut-off too long.");
  }
  if (wanted > *room) *room = (int)ample;
  return SALTUS_OK;
}

saltus_status pair_list_grow(PairList *list, saltus_error *error) {
  const System *system = list->system;
  ListRoom *room = &list->room;
  ListCounts counts;
  TRY(saltus_download(system->stream, &counts, list->counts, 0, sizeof counts, error));
  TRY(raise_room(counts.wanted.parts, &room->parts, error));
  TRY(raise_room(counts.wanted.staged, &room->staged, error));
  TRY(raise_room(counts.wanted.heads, &room->heads, error));
  TRY(raise_room(counts.wanted.units, &room->units, error));
  const size_t on_cpu = system->simd != SIMD_NONE;
  const size_t entries = (size_t)room->units * ENTRY_UNIT + ENTRY_PADDING;
  const struct {
    saltus_buffer **buffer;
    size_t bytes;
  } buffers[] = {{&list->parts, room->parts * sizeof(Part)},
                 {&list->staged, room->staged * sizeof(int4)},
                 {&list->staged_force, on_cpu * room->staged * CLUSTER_SIZE * sizeof(float4)},
                 {&list->part_order, on_cpu * room->parts * sizeof(int64_t)},
                 {&list->copies, on_cpu * ((size_t)room->staged + COPIES_AHEAD) * sizeof(int)},
                 {&list->heads, room->heads * sizeof(int4)},
                 {&list->outer, entries * sizeof(uint32_t)},
                 {&list->inner, entries * CLUSTER_SIZE * sizeof(uint16_t)}};
  for (size_t b = 0; b < COUNT_OF(buffers); b++) {
    saltus_buffer **buffer = buffers[b].buffer;
    if (*buffer && saltus_buffer_size(*buffer) == buffers[b].bytes) continue;
    saltus_buffer_destroy(*buffer);
    *buffer = NULL;
    TRY(saltus_buffer_create(system->device, buffers[b].bytes, buffer, error));
  }
  return SALTUS_OK;
}
