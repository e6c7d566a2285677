#include "pairlist/buffers/monitor.h"

#include <math.h>

#include "pairlist/buffers/monitor_layout.h"

extern const saltus_program_source monitor_program;

enum { CHECK_SPACING = 8, THREADS = 256 };

/* Over a list's life, the displacements in a liquid grow no faster than this power of the time. */
static const double LIQUID_EXPONENT = 0.75;

static saltus_status store_weights(ListMonitor *monitor, Arena *arena, saltus_error *error) {
  const Topology *topology = &monitor->system->input->topology;
  float2 *weights = NULL;
  ALLOCATE(arena, weights, (size_t)topology->atom_count, error);
  float2 *next = weights;
  for (const MoleculeBlock *block = topology->blocks; block < topology->blocks + topology->block_count; block++) {
    const MoleculeType *molecule = &topology->molecule_types[block->type];
    for (int copy = 0; copy < block->molecule_count; copy++) {
      for (int i = 0; i < molecule->atom_count; i++, next++)
        *next = copy > 0 ? next[-molecule->atom_count]
                         : pair_tail_weights(&monitor->first.model->tail, molecule->atoms + i);
    }
  }
  return locals_array(monitor->decomposition, weights, sizeof *weights, &monitor->weights, error);
}

static int blocks_for(int atoms) {
  return atoms / MONITOR_BLOCK_ATOMS + 1;
}

saltus_status monitor_create(const ListPlan *plan, PairList *list, ListMonitor *monitor, saltus_error *error) {
  Device *device = list->device;
  Decomposition *decomposition = list->decomposition;
  *monitor = (ListMonitor){.system = list->system,
                           .decomposition = decomposition,
                           .lists = {list},
                           .cluster_count = list->whole.count,
                           .first = *plan,
                           .plan = *plan};
  Arena scratch = {0};
  const saltus_status stored = store_weights(monitor, locals_arena(decomposition, &scratch), error);
  arena_release(&scratch);
  TRY(stored);
  TRY(device_store(device, &plan->model->tail.table, sizeof(TailTable), &monitor->table, error));
  TRY(locals_array(decomposition, NULL, sizeof(Vec), &monitor->built, error));
  TRY(locals_array(decomposition, NULL, sizeof(Vec), &monitor->checked, error));
  TRY(saltus_buffer_create(device->handle, sizeof(MonitorCells), &monitor->cells, error));
  TRY(saltus_buffer_create(device->handle, sizeof(MonitorSums), &monitor->sums, error));
  TRY(saltus_buffer_create(device->handle, sizeof(int64_t) * THREADS * blocks_for(list->system->atoms.count),
                           &monitor->entries, error));
  const KernelName kernels[] = {{"keep_build", &monitor->keep_build},
                                {"measure_motion", &monitor->measure_motion},
                                {"judge_lists", &monitor->judge_lists},
                                {0}};
  return device_build_aside(device, &monitor_program, NULL, 0, kernels, error);
}

void monitor_set_level(ListMonitor *monitor, int level) {
  level = min_int(level, LIST_MAX_LEVEL);
  if (level == monitor->level) return;
  monitor->level = level;
  monitor->plan = list_plan_at_level(&monitor->first, level);
  monitor->looser = list_plan_at_level(&monitor->first, max_int(level - 1, 0));
  for (size_t l = 0; l < COUNT_OF(monitor->lists) && monitor->lists[l]; l++) {
    monitor->lists[l]->shape.prune_interval = monitor->plan.prune_interval;
    monitor->lists[l]->shape.pruning.radius = (float)monitor->plan.inner_radius;
  }
}

/* The two kernels share their warps' sums, and so their launch. */
static saltus_launch_config launch_of(const ListMonitor *monitor) {
  const int blocks = blocks_for(monitor->decomposition->locals.home);
  const saltus_launch_config keep = saltus_config_uniform_blocks(monitor->keep_build, blocks, THREADS, 0);
  const saltus_launch_config measure = saltus_config_uniform_blocks(monitor->measure_motion, blocks, THREADS, 0);
  return keep.block_size < measure.block_size ? keep : measure;
}

saltus_status monitor_keep_build(ListMonitor *monitor, const StepContext *context, saltus_error *error) {
  const PairList *list = monitor->lists[0];
  const PairList *other = monitor->lists[1] ? monitor->lists[1] : list;
  if (monitor->plan.interval == 1) return SALTUS_OK;
  ENQUEUE(context->queue, "list check", monitor->keep_build, launch_of(monitor), error,
          monitor->decomposition->locals.home, context->xq, context->cell, list->is_empty ? 0 : list->room.heads,
          list->counts, list->heads, other == list || other->is_empty ? 0 : other->room.heads, other->counts,
          other->heads, monitor->entries_elsewhere, monitor->built, monitor->cells, monitor->entries);
  return SALTUS_OK;
}

bool monitor_checks_at(int offset) {
  return offset % CHECK_SPACING == 1;
}

/* How many times as far an atom gets in `steps` as in `measured` steps. */
static float flight_ratio(const Parameters *run, int steps, int measured) {
  const double ratio = (double)steps / measured;
  return (float)(run->integrator == INTEGRATOR_BD ? sqrt(ratio) : ratio);
}

/* The same for the box, which a barostat changes only now and then. */
static float strain_ratio(const Parameters *run, int steps, int measured) {
  const double period = parameters_deform(run) ? 1 : fmax(run->nstpcouple, 1);
  return (float)(ceil(steps / period) / ceil(measured / period));
}

/* With the outer list at the age `last`, and the displacements known up to `offset`. Atoms in a stream can meet head
 * on; only at level 0 are they taken to move independently. */
static LevelTest test_of(const Parameters *run, const ListPlan *plan, int level, int offset, int last) {
  const int span = min_int(offset, CHECK_SPACING);
  const int inner_age = plan->prune_interval - 1;
  return (LevelTest){{[OUTER_LIST] = {.steps = last + 1,
                                      .of_total = 1,
                                      .of_recent = flight_ratio(run, span + last - offset, span) - 1,
                                      .strain_of_total = strain_ratio(run, last, offset),
                                      .radius = (float)plan->outer_radius,
                                      .excess = (float)plan->outer_excess,
                                      .limit = (float)plan->outer_limit},
                      [INNER_LIST] = {.steps = inner_age + 1,
                                      .of_recent = flight_ratio(run, inner_age, span),
                                      .strain_of_recent = strain_ratio(run, inner_age, span),
                                      .radius = (float)plan->inner_radius,
                                      .excess = (float)plan->inner_excess,
                                      .limit = (float)plan->inner_limit}},
                     level == 0 ? sqrtf(2) : 2};
}

/* Free flight over the whole life of a looser list would hold a liquid at its level for good. A guess will do, since
 * that list is checked in its turn. */
static LevelTest looser_test(const ListMonitor *monitor, int offset) {
  const Parameters *run = &monitor->system->input->parameters;
  const int last = monitor->looser.interval - 1;
  LevelTest test = test_of(run, &monitor->looser, monitor->level - 1, offset, last);
  test.lists[OUTER_LIST].of_total =
      fminf(flight_ratio(run, last, offset), (float)pow((double)last / offset, LIQUID_EXPONENT));
  test.lists[OUTER_LIST].of_recent = 0;
  return test;
}

/* Each pair of clusters is listed once, and a cluster's near list has at least the atoms within its radius. */
static double density_per_entry(const ListMonitor *monitor) {
  const Pruning *pruning = &monitor->lists[0]->shape.pruning;
  return 2 / (monitor->cluster_count * 4 * PI / 3 * pow(pruning->radius - pruning->far_shell, 3));
}

saltus_status monitor_check(ListMonitor *monitor, const StepContext *context, int offset, saltus_error *error) {
  const Parameters *run = &monitor->system->input->parameters;
  const BufferModel *model = monitor->first.model;
  const int last = min_int(offset + CHECK_SPACING, monitor->plan.interval) - 1;
  ListCheck check = {.offset = offset,
                     .is_first = offset == 1,
                     .level_count = monitor->level > 0 ? TESTED_LEVELS : 1,
                     .levels[PRESENT_LEVEL] = test_of(run, &monitor->plan, monitor->level, offset, last),
                     .density = (float)model->density.local,
                     .dt = (float)run->dt,
                     .inverse_drift = (float)fmin(1 / model->tolerance.drift, 1e30),
                     .inverse_pressure = (float)fmin(1 / model->tolerance.pressure, 1e30),
                     .density_per_entry = (float)density_per_entry(monitor)};
  if (monitor->level > 0) check.levels[LOOSER_LEVEL] = looser_test(monitor, offset);
  ENQUEUE(context->queue, "list check", monitor->measure_motion, launch_of(monitor), error, SALTUS_STRUCT(check),
          monitor->decomposition->locals.home, monitor->table, monitor->weights, context->xq, context->cell,
          monitor->built, monitor->cells, monitor->entries, context->status, monitor->checked, monitor->sums);
  TRY(decomposition_sum(monitor->decomposition, context->queue, &(SumRange){monitor->sums, 0, sizeof(MonitorSums)}, 1,
                        error));
  ENQUEUE(context->queue, "list check", monitor->judge_lists, saltus_config_items(monitor->judge_lists, 1, 1), error,
          SALTUS_STRUCT(check), monitor->system->atoms.count, (int)CHECK_SPACING, context->cell, monitor->cells,
          monitor->sums, context->status);
  return SALTUS_OK;
}
