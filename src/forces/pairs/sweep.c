#include "forces/pairs/sweep.h"

#include <limits.h>
#include <string.h>

#include "forces/pairs/lj_table.h"
#include "pairlist/list_shape.h"

extern const saltus_program_source pairs_program;
SIMD_PROGRAMS(pairs);

/* Scaling the table saves a GPU a product for each pair. */
static float table_scale_for(const System *system, const Device *device, int tag_count, const float2 *table) {
  const float scale = system->scales.staged_force;
  float largest = 0;
  for (size_t e = 0; e < (size_t)tag_count * tag_count; e++)
    largest = fmaxf(largest, fmaxf(fabsf(table[e].x), fabsf(table[e].y)));
  return device->simd == SIMD_NONE && scale >= 1 && scale * largest < 0x1p60F ? scale : 1;
}

static void append_common_rows(int tag_count, float2 *table) {
  for (int64_t tag = 0; tag < tag_count; tag++) {
    float common[2][LJ_COMMON_TAGS] = {{0}};
    for (int other = 0; other < min_int(tag_count, LJ_COMMON_TAGS); other++) {
      common[0][other] = table[tag * tag_count + other].x;
      common[1][other] = table[tag * tag_count + other].y;
    }
    memcpy(table + lj_common_row(tag_count, tag), common, sizeof common);
  }
}

saltus_status pass_store_table(Device *device, int tag_count, const float2 *table, Pass *pass, saltus_error *error) {
  SCRATCH_ARENA(scratch);
  const size_t count = (size_t)tag_count * tag_count;
  const size_t room = device->simd == SIMD_NONE ? count : (size_t)lj_common_row(tag_count, tag_count);
  const float scale = pass->table_scale;
  NEW(scratch, float2, scaled, room, error);
  for (size_t e = 0; e < count; e++) scaled[e] = make_float2(scale * table[e].x, scale * table[e].y);
  if (device->simd != SIMD_NONE) append_common_rows(tag_count, scaled);
  return device_store(device, scaled, room * sizeof *scaled, &pass->table, error);
}

saltus_status pass_create(const System *system, Device *device, const PairModel *model, const float2 *table, Pass *pass,
                          saltus_error *error) {
  pass->table_scale = table_scale_for(system, device, model->tag_count, table);
  TRY(pass_store_table(device, model->tag_count, table, pass, error));
  if (device->simd != SIMD_NONE) {
    return device_build(device, pairs_programs[device->simd], model, sizeof *model, NULL,
                        (KernelName[]){{"pair_forces", &pass->forces}, {0}}, error);
  }
  const KernelName kernels[] = {{"pair_forces", &pass->forces}, {"pair_energies", &pass->energies}, {0}};
  PairModel scaled = *model;
  scaled.staged_scale = system->scales.staged_force;
  scaled.table_scale = pass->table_scale;
  return device_build_aside(device, &pairs_program, &scaled, sizeof scaled, kernels, error);
}

static const char *name_of(const Sweep *sweep) {
  const PairList *list = sweep->list;
  const char *const names[2][2] = {
      {LOCALITY(list, "pairs, pruned list"), LOCALITY(list, "pairs, fresh list")},
      {LOCALITY(list, "pairs with energies, pruned list"), LOCALITY(list, "pairs with energies, fresh list")}};
  return names[(sweep->context.step.flags & STEP_ENERGY) != 0][sweep->context.step.offset == 0];
}

static saltus_status sweep_on_gpu(const Sweep *sweep, saltus_error *error) {
  const PairList *list = sweep->list;
  const saltus_kernel *kernel = sweep->context.step.flags & STEP_ENERGY ? sweep->pass->energies : sweep->pass->forces;
  saltus_launch_config config = pair_list_launch(list, kernel);
  /* No room need be left for this simulation's PME. Forces are sums of integers, but the block's size orders those of
   * the virial and the energies. */
  if (list->device->tuning.shares_device && !(sweep->context.step.flags & STEP_VIRIAL)) {
    config = saltus_config_uniform_blocks(kernel, config.blocks, list_shape_threads_to_fill(list->device, &list->shape),
                                          config.shared_bytes);
  }
  ENQUEUE(sweep->context.queue, name_of(sweep), kernel, config, error, SALTUS_STRUCT(sweep->context.step),
          sweep->prunes, list->counts, list->parts, list->staged, sweep->context.cell, sweep->context.xq,
          sweep->pass->table, list->outer, list->heads, list->inner, sweep->context.force, sweep->context.force_scale,
          sweep->context.tally, sweep->context.status);
  return SALTUS_OK;
}

saltus_status sweep_advance(Sweep *sweep, int parts, saltus_error *error) {
  const PairList *list = sweep->list;
  saltus_launch_config config = pair_list_launch(list, sweep->pass->forces);
  config.blocks = min_int(parts, list->room.parts - sweep->next_part);
  if (config.blocks == 0) return SALTUS_OK;
  ENQUEUE(sweep->context.queue, name_of(sweep), sweep->pass->forces, config, error, SALTUS_STRUCT(sweep->context.step),
          sweep->prunes, sweep->next_part, list->order, list->counts, list->parts, list->staged, list->numbers,
          list->cluster_atoms, sweep->context.cell, sweep->context.xq, sweep->pass->table, list->heads, list->inner,
          device_has_one_thread(list->device) ? NULL : list->staged_force, list->sums, sweep->context.tally,
          sweep->context.status);
  sweep->next_part += (int)config.blocks;
  return SALTUS_OK;
}

bool sweep_has_parts_left(const Sweep *sweep) {
  return sweep->list && sweep->next_part < sweep->list->room.parts;
}

saltus_status sweep_finish(Sweep *sweep, saltus_error *error) {
  if (sweep->list->device->simd == SIMD_NONE) return sweep_on_gpu(sweep, error);
  TRY(sweep_advance(sweep, INT_MAX, error));
  return pair_list_return_forces(sweep->list, &sweep->context, error);
}
