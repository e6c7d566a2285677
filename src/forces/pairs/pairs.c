#include "forces/pairs/pairs.h"

#include <limits.h>
#include <stdio.h>

#include "forces/pairs/forms.h"
#include "forces/pairs/lj_table.h"
#include "forces/pairs/model.h"
#include "space/list_shape.h"

extern const saltus_program_source pairs_program;
SIMD_PROGRAMS(pairs);

typedef struct Pass {
  saltus_buffer *table;
  saltus_kernel *forces, *energies;
} Pass;

/* A step's pass over a list. */
typedef struct Sweep {
  PairList *list;
  const Pass *pass;
  Queue queue;
  Step step;
  int prune_offset;
  int next_part; /* on a CPU */
} Sweep;

/* With LJ-PME, a second pass over the list takes out what the mesh has of each pair. */
typedef struct Pairs {
  PairList list, non_local;
  Pass whole, mesh_share;
  Sweep chore, non_local_chore;
} Pairs;

static saltus_status prepare(void *self, Queue queue, saltus_error *error) {
  return pair_list_build(&((Pairs *)self)->list, queue, error);
}

static const char *name_of(const Sweep *sweep) {
  const PairList *list = sweep->list;
  const char *const names[2][2] = {
      {LOCALITY(list, "pairs, pruned list"), LOCALITY(list, "pairs, fresh list")},
      {LOCALITY(list, "pairs with energies, pruned list"), LOCALITY(list, "pairs with energies, fresh list")}};
  return names[(sweep->step.flags & STEP_ENERGY) != 0][sweep->step.offset == 0];
}

static saltus_status sweep_on_gpu(const Sweep *sweep, saltus_error *error) {
  const PairList *list = sweep->list;
  const System *system = list->system;
  const saltus_kernel *kernel = sweep->step.flags & STEP_ENERGY ? sweep->pass->energies : sweep->pass->forces;
  saltus_launch_config config = pair_list_launch(list, kernel);
  /* Forces are sums of integers, but the block's size orders those of the virial and the energies. */
  if (system->tuning.shares_device && !(sweep->step.flags & STEP_VIRIAL)) {
    config = saltus_config_lane_blocks(kernel, config.blocks, list_shape_threads_when_sharing(&list->shape),
                                       config.shared_bytes);
  }
  ENQUEUE(sweep->queue, name_of(sweep), kernel, config, error, SALTUS_STRUCT(sweep->step), sweep->prune_offset,
          list->counts, list->parts, list->staged, system->cell, system->xq, sweep->pass->table, list->outer,
          list->heads, list->inner, system->force, system->tally, system->status);
  return SALTUS_OK;
}

/* Takes at most so many parts. */
static saltus_status sweep_on_cpu(Sweep *sweep, int parts, saltus_error *error) {
  const PairList *list = sweep->list;
  const System *system = list->system;
  saltus_launch_config config = pair_list_launch(list, sweep->pass->forces);
  config.blocks = min_int(parts, list->room.parts - sweep->next_part);
  if (config.blocks == 0) return SALTUS_OK;
  ENQUEUE(sweep->queue, name_of(sweep), sweep->pass->forces, config, error, SALTUS_STRUCT(sweep->step),
          sweep->prune_offset, sweep->next_part, system_has_one_thread(system) ? list->order : NULL, list->counts,
          list->parts, list->staged, system->cell, system->xq, sweep->pass->table, list->heads, list->inner,
          list->staged_force, system->tally, system->status);
  sweep->next_part += (int)config.blocks;
  return SALTUS_OK;
}

/* The rest of this pass, and then any second. */
static saltus_status finish(const Pairs *pairs, Sweep sweep, saltus_error *error) {
  for (;;) {
    const bool on_cpu = sweep.list->system->simd != SIMD_NONE;
    TRY(on_cpu ? sweep_on_cpu(&sweep, INT_MAX, error) : sweep_on_gpu(&sweep, error));
    if (on_cpu) TRY(pair_list_return_forces(sweep.list, sweep.queue, sweep.step, error));
    if (!pairs->mesh_share.table || sweep.pass == &pairs->mesh_share) return SALTUS_OK;
    sweep = (Sweep){.list = sweep.list, .pass = &pairs->mesh_share, .queue = sweep.queue, .step = sweep.step};
  }
}

static bool has_parts_left(const Sweep *sweep) {
  return sweep->list && sweep->next_part < sweep->list->room.parts;
}

/* Other ranks wait for the non-local pairs. Each thread gets a few parts, so that none waits long for the others. */
static saltus_status advance_chore(void *self, bool *is_done, saltus_error *error) {
  Pairs *pairs = self;
  Sweep *sweep = has_parts_left(&pairs->non_local_chore) ? &pairs->non_local_chore : &pairs->chore;
  const int threads = saltus_device_get_info(pairs->list.system->device)->compute_units;
  *is_done = !has_parts_left(sweep);
  return *is_done ? SALTUS_OK : sweep_on_cpu(sweep, threads == 1 ? 1 : 4 * threads, error);
}

/* A GPU works on the pairs while its host waits for other ranks. A CPU has them as its chore. The parts' forces
 * add up in a fixed order, so no bit depends on when that is done. */
static saltus_status compute_list(Pairs *pairs, PairList *list, Queue queue, Step step, saltus_error *error) {
  if (list->is_empty) return SALTUS_OK;
  /* The pair kernel prunes too, unless the two are to be timed apart. */
  const bool apart = profile_is_serial(queue.profile);
  if (apart) TRY(pair_list_rolling_prune(list, queue, step.offset, error));
  const Sweep sweep = {list, &pairs->whole, queue, step, apart ? 0 : step.offset, 0};
  if (apart || !list->system->ranks || list->system->simd == SIMD_NONE) return finish(pairs, sweep, error);
  *(list->local ? &pairs->non_local_chore : &pairs->chore) = sweep;
  ranks_set_chore(list->system->ranks, (Chore){pairs, advance_chore});
  return SALTUS_OK;
}

static saltus_status finish_chore(const Pairs *pairs, Sweep *chore, saltus_error *error) {
  const Sweep rest = *chore;
  *chore = (Sweep){0};
  return rest.list ? finish(pairs, rest, error) : SALTUS_OK;
}

static saltus_status conclude(void *self, Queue queue, saltus_error *error) {
  (void)queue;
  return finish_chore(self, &((Pairs *)self)->chore, error);
}

static saltus_status conclude_non_local(void *self, Queue queue, saltus_error *error) {
  (void)queue;
  return finish_chore(self, &((Pairs *)self)->non_local_chore, error);
}

static saltus_status compute(void *self, Queue queue, Step step, saltus_error *error) {
  return compute_list(self, &((Pairs *)self)->list, queue, step, error);
}

static saltus_status prepare_non_local(void *self, Queue queue, saltus_error *error) {
  PairList *list = &((Pairs *)self)->non_local;
  TRY(pair_list_wrap(list, queue, error));
  return pair_list_build(list, queue, error);
}

static saltus_status compute_non_local(void *self, Queue queue, Step step, saltus_error *error) {
  return compute_list(self, &((Pairs *)self)->non_local, queue, step, error);
}

static saltus_status build_pass(System *system, const PairModel *model, const float2 *table, Pass *pass,
                                saltus_error *error) {
  const size_t entries = (size_t)model->tag_count * model->tag_count + LJ_TABLE_PADDING;
  TRY(system_upload(system, table, sizeof *table * entries, &pass->table, error));
  if (system->simd != SIMD_NONE) {
    return system_build(system, pairs_programs[system->simd], model, sizeof *model, NULL,
                        (KernelName[]){{"pair_forces", &pass->forces}, {0}}, error);
  }
  const KernelName kernels[] = {{"pair_forces", &pass->forces}, {"pair_energies", &pass->energies}, {0}};
  return system_build_aside(system, &pairs_program, model, sizeof *model, kernels, error);
}

static saltus_status set_up(System *system, const ListPlan *plan, Pairs *pairs, Arena *scratch, saltus_error *error) {
  LjTable table;
  TRY(lj_table_create(system, scratch, &table, error));
  const ListShape radii = {.cutoff = (float)plan->cutoff,
                           .outer_radius = (float)plan->outer_radius,
                           .inner_radius = (float)plan->inner_radius,
                           .prune_interval = plan->prune_interval};
  TRY(pair_list_create(system, radii, table.tags, &pairs->list, error));

  bool has_charges = false;
  for (int atom = 0; atom < system->atoms.count; atom++) has_charges |= system->atoms.charge[atom] != 0;
  PairModel model = {.forms = pair_forms(&system->input->parameters, has_charges, table.tag_count > 1),
                     .tag_count = table.tag_count,
                     .tile_clusters = pairs->list.shape.tile_clusters,
                     .part_clusters = pairs->list.shape.part_clusters,
                     .prune_interval = radii.prune_interval,
                     .inner_radius = radii.inner_radius};
  TRY(build_pass(system, &model, table.entries, &pairs->whole, error));
  if (!table.mesh_entries) return SALTUS_OK;
  model.forms = mesh_share_forms(&system->input->parameters);
  return build_pass(system, &model, table.mesh_entries, &pairs->mesh_share, error);
}

saltus_status pairs_create(System *system, const ListPlan *plan, ForceTerm *term, PairList **list,
                           saltus_error *error) {
  Pairs *pairs = NULL;
  ALLOCATE(&system->arena, pairs, 1, error);
  Arena scratch = {0};
  const saltus_status status = set_up(system, plan, pairs, &scratch, error);
  arena_release(&scratch);
  *list = &pairs->list;
  *term = (ForceTerm){.self = pairs, .prepare = prepare, .compute = compute, .conclude = conclude};
  const Parameters *parameters = &system->input->parameters;
  snprintf(term->description, sizeof term->description, "Pairs: Lennard-Jones to %g nm (%s), Coulomb to %g nm (%s)",
           parameters->rvdw, modifier_names[parameters->vdw_modifier], parameters->rcoulomb,
           coulombtype_names[parameters->coulombtype]);
  return status;
}

saltus_status pairs_create_non_local(const ForceTerm *local, ForceTerm *term, PairList **list, saltus_error *error) {
  Pairs *pairs = local->self;
  *list = &pairs->non_local;
  *term = (ForceTerm){
      .self = pairs, .prepare = prepare_non_local, .compute = compute_non_local, .conclude = conclude_non_local};
  return pair_list_create_non_local(&pairs->list, *list, error);
}
