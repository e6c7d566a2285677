#include "dynamics/update/update.h"

#include "dynamics/constraints/lincs.h"

SIMD_PROGRAMS(move);

enum { LINCS_MAX_ORDER = 100, LINCS_MAX_ITERATIONS = 100, LARGE_SETS_BLOCK = 128 };

/* An input that asks for SHAKE gets LINCS with these, except in chunks if there are triangles. Each step checks that it
 * reaches shake-tol, or what single precision allows. */
enum { SHAKE_ORDER = 8, SHAKE_ITERATIONS = 4 };
#define SHAKE_LEAST_TOLERANCE 2e-6

static saltus_status upload_chunks(Update *update, const Chunks *chunks, saltus_error *error) {
  Device *device = update->device;
  const size_t count = (size_t)chunks->count;
  const size_t coupled = (size_t)chunks->chunk_coupled_count + (size_t)chunks->large_count;
  TRY(device_store(device, chunks->slots, count * CHUNK_ATOMS * sizeof(int), &update->slots, error));
  TRY(device_store(device, chunks->units, count * CHUNK_UNITS * sizeof(float4), &update->units, error));
  const size_t weights = update->constants.has_water_sites ? count * CHUNK_UNITS : 0;
  TRY(device_store(device, chunks->site_weights, weights * sizeof(float2), &update->site_weights, error));
  TRY(device_store(device, chunks->first_coupled, (count + 1) * sizeof(int), &update->first_coupled, error));
  TRY(device_store(device, chunks->coupled, coupled * sizeof(Coupled), &update->coupled, error));
  TRY(device_store(device, chunks->links, (size_t)chunks->link_count * sizeof(int), &update->links, error));
  TRY(device_store(device, NULL, (size_t)chunks->large_count * sizeof(LincsRow), &update->large_rows, error));
  const size_t stresses = count * CHUNK_UNITS + coupled;
  update->stress_count = update_constrains(update) ? (int)stresses : 0;
  update->chunk_count = chunks->count;
  update->most_coupled = chunks->most_coupled;
  update->first_large = chunks->chunk_coupled_count;
  update->large_count = chunks->large_count;
  return device_store(device, NULL, (size_t)update->stress_count * sizeof(Stress), &update->stress, error);
}

static saltus_status choose_lincs(const Parameters *p, MoveConstants *constants, saltus_error *error) {
  const bool shakes = p->constraint_algorithm == CONSTRAINT_ALGORITHM_SHAKE;
  const double tolerance = fmin(fmax(p->shake_tol, SHAKE_LEAST_TOLERANCE), 0.25);
  constants->order = shakes ? SHAKE_ORDER : p->lincs_order;
  constants->iterations = shakes ? SHAKE_ITERATIONS : p->lincs_iter;
  constants->least_stretch = shakes ? (float)(1 - 2 * tolerance) : LINCS_LEAST_STRETCH;
  constants->most_stretch = shakes ? (float)(1 + 2 * tolerance) : LINCS_MOST_STRETCH;
  if (constants->order >= 0 && constants->order <= LINCS_MAX_ORDER && constants->iterations >= 0 &&
      constants->iterations <= LINCS_MAX_ITERATIONS) {
    return SALTUS_OK;
  }
  return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "lincs-order must be from 0 to %d, and lincs-iter from 0 to %d.",
              LINCS_MAX_ORDER, LINCS_MAX_ITERATIONS);
}

static saltus_status take_inertia(Update *update, const Inertia *inertia, saltus_error *error) {
  const size_t count = (size_t)update->system->atoms.count;
  NEW(&update->device->arena, float, mass, count, error);
  NEW(&update->device->arena, float, inverse_mass, count, error);
  for (size_t i = 0; i < count; i++) inverse_mass[i] = inertia->held_mass[i] > 0 ? 1 / inertia->held_mass[i] : 0;
  update->mass = memcpy(mass, inertia->mass, count * sizeof *mass);
  update->inverse_mass = inverse_mass;
  return inertia->forcings
             ? locals_array(update->decomposition, inertia->forcings, sizeof(Forcing), &update->forcings, error)
             : SALTUS_OK;
}

/* Counts them, or with room for that, lists them. */
static void find_perturbed(Update *update, const ConstraintGraph *graph, const Chunks *chunks) {
  const FlatAtoms *atoms = &update->system->atoms;
  update->perturbed_count = 0;
  for (int index = 0; index < chunks->chunk_coupled_count + chunks->large_count; index++) {
    const float *lengths = graph->lengths[chunks->constraint_of[index]];
    PerturbedConstraint own = {.index = index, .length = {lengths[0], lengths[1]}};
    bool changes = lengths[0] != lengths[1];
    for (int side = 0; side < 2; side++) {
      const int atom = graph->atoms[2 * chunks->constraint_of[index] + side];
      own.mass[side][0] = atoms->mass_a[atom];
      own.mass[side][1] = atoms->mass_b[atom];
      changes |= atoms->detached && own.mass[side][0] != own.mass[side][1];
    }
    if (changes && update->perturbed) update->perturbed[update->perturbed_count] = own;
    update->perturbed_count += changes;
  }
}

static saltus_status reindex(void *self, Arena *scratch, saltus_error *error) {
  Update *update = self;
  Chunks chunks = *update->whole_chunks;
  if (!locals_are_fixed(&update->decomposition->locals))
    TRY(chunks_pack(update->graph, update->sites, &update->decomposition->locals, update->device->simd != SIMD_NONE,
                    scratch, &chunks, error));
  find_perturbed(update, update->graph, &chunks);
  TRY(upload_chunks(update, &chunks, error));
  const size_t bytes = (size_t)update->decomposition->locals.home * sizeof(float4);
  TRY(device_store(update->device, NULL, bytes, &update->v, error));
  TRY(device_store(update->device, NULL, bytes, &update->old_v, error));
  if (update->constants.has_friction && update->has_large_sets)
    TRY(device_store(update->device, NULL, bytes, &update->undamped_v, error));
  return update->arrays->v == update->v ? SALTUS_OK
                                        : update_set_velocities(update, NULL, error); /* those move with the atoms */
}

static bool can_hide_cut_force(const System *system) {
  return scales_hide_cut_force(&system->scales, system->atoms.largest_mass, system->input->parameters.dt);
}

/* The kernels are the same on all ranks, and so follow from the chunks of the whole system. */
static saltus_status plan(Update *update, const SiteList *sites, Arena *scratch, saltus_error *error) {
  const RunInput *input = update->system->input;
  const Parameters *p = &input->parameters;
  Inertia inertia;
  const Locals all = {.home = input->topology.atom_count, .count = input->topology.atom_count};
  ALLOCATE(scratch, update->graph, 1, error);
  ALLOCATE(scratch, update->whole_chunks, 1, error);
  ConstraintGraph *graph = update->graph;
  Chunks *chunks = update->whole_chunks;
  TRY(inertia_create(input, &update->system->atoms, scratch, &inertia, error));
  TRY(take_inertia(update, &inertia, error));
  TRY(constraint_graph_create(input, inertia.held_mass, scratch, graph, error));
  TRY(chunks_pack(graph, sites, &all, update->device->simd != SIMD_NONE, scratch, chunks, error));
  find_perturbed(update, graph, chunks);
  ALLOCATE(&update->device->arena, update->perturbed, update->perturbed_count, error);
  update->has_perturbed = update->perturbed_count > 0;
  update->has_large_sets = chunks->large_count > 0;
  update->water_count = graph->waters.count;
  update->lincs_count = graph->count;

  MoveConstants *constants = &update->constants;
  *constants =
      (MoveConstants){.has_waters = graph->waters.count > 0,
                      .has_uneven_waters = graph->has_uneven_waters,
                      .has_water_sites = sites->fused_count > 0,
                      .has_stars = chunks->star_count > 0,
                      .has_coupled = chunks->chunk_coupled_count > 0,
                      .has_forcings = inertia.forcings != NULL,
                      .has_shear = p->pcoupl == PCOUPL_PARRINELLO_RAHMAN && p->pcoupltype == PCOUPLTYPE_ANISOTROPIC,
                      .can_keep_forces = IS_VELOCITY_VERLET(p->integrator) || p->mts,
                      .has_friction = p->integrator == INTEGRATOR_SD,
                      .has_collisions = p->integrator == INTEGRATOR_BD || p->tcoupl == TCOUPL_ANDERSEN ||
                                        p->tcoupl == TCOUPL_ANDERSEN_MASSIVE,
                      .can_project = IS_VELOCITY_VERLET(p->integrator) || !parameters_are_dynamical(p)};
  constants->checks_forces = parameters_are_dynamical(p) && can_hide_cut_force(update->system);
  if (graph->count > 0) TRY(choose_lincs(p, constants, error));
  constants->shakes =
      p->constraint_algorithm == CONSTRAINT_ALGORITHM_SHAKE && chunks->has_triangles && constants->has_coupled;
  constants->triangle_order = chunks->has_triangles ? constants->order : 0;
  TRY(saltus_buffer_create(update->device->handle, update->decomposition->locals.home * sizeof(float4), &update->v,
                           error));
  return locals_add_hook(update->decomposition, (LocalsHook){.self = update, .reindex = reindex}, error);
}

static saltus_status build_kernels(Update *update, saltus_error *error) {
  Device *device = update->device;
  const KernelName chunk_kernels[] = {{"move_chunks", &update->move_chunks}, {0}};
  const saltus_program_source *program = device->simd == SIMD_NONE ? PROGRAM_SOURCE(move) : move_programs[device->simd];
  const saltus_define defines[] = {{"MAY_HAVE_COUPLED", update->constants.has_coupled},
                                   {"MAY_SHAKE", update->constants.shakes},
                                   {"MAY_HAVE_FRICTION", update->constants.has_friction},
                                   {0}};
  TRY(device_build(device, program, &update->constants, sizeof update->constants, defines, chunk_kernels, error));
  if (saltus_device_get_info(device->handle)->backend != SALTUS_BACKEND_HOST &&
      saltus_kernel_max_block(update->move_chunks) < CHUNK_BLOCK) {
    return FAIL(error, SALTUS_ERROR_DEVICE, "The device cannot run the integrator in blocks of %d threads.",
                CHUNK_BLOCK);
  }
  if (!update->has_large_sets) return SALTUS_OK;
  const KernelName large_kernels[] = {{"large_sets_phase", &update->large_sets_phase}, {0}};
  return device_build(device, PROGRAM_SOURCE(large_sets), &update->constants, sizeof update->constants, NULL,
                      large_kernels, error);
}

saltus_status update_create(const System *system, Device *device, Decomposition *decomposition,
                            const AtomArrays *arrays, StepSums *sums, const SiteList *sites, Update *update,
                            saltus_error *error) {
  *update = (Update){.system = system,
                     .device = device,
                     .decomposition = decomposition,
                     .arrays = arrays,
                     .sums = sums,
                     .sites = sites,
                     .status = sums->status};
  SCRATCH_ARENA(scratch);
  TRY(plan(update, sites, locals_arena(decomposition, scratch), error));
  return build_kernels(update, error);
}

saltus_status update_set_velocities(Update *update, const float (*v)[3], saltus_error *error) {
  const Locals *locals = &update->decomposition->locals;
  const size_t count = (size_t)locals->home;
  SCRATCH_ARENA(scratch);
  float4 *packed = NULL;
  ALLOCATE_UNSET(scratch, packed, count, error);
  for (int place = 0; place < locals->home; place++) {
    const int i = local_atom(locals, place);
    packed[place] = vec_with(v ? vec(v[i][0], v[i][1], v[i][2]) : vec(0, 0, 0), update->inverse_mass[i]);
  }
  return device_upload(update->device, update->v, packed, count * sizeof *packed, error);
}

Move update_plain_drift(double dt) {
  return (Move){.retain = 1,
                .dt = (float)dt,
                .inverse_dt = (float)(1 / dt),
                .drift = (float)dt,
                .speed_limit_squared = (float)(1 / (dt * dt))};
}

static saltus_status move_large_sets(Update *update, saltus_stream *stream, Move move, saltus_error *error) {
  const saltus_launch_config config =
      saltus_config_items(update->large_sets_phase, update->large_count, LARGE_SETS_BLOCK);
  const int first_stress = update->stress_count - update->large_count;
  for (int phase = 0; phase <= large_sets_last_phase(&update->constants, move); phase++) {
    TRY(SALTUS_LAUNCH(stream, update->large_sets_phase, config, error, update->arrays->xq, update->v,
                      update->undamped_v, update->forcings, update->arrays->cell, update->coupled, update->links,
                      update->large_rows, update->stress, update->status, update->first_large, first_stress,
                      update->large_count, phase, SALTUS_STRUCT(move)));
  }
  return SALTUS_OK;
}

static saltus_status move_chunks(Update *update, saltus_stream *stream, Move move, saltus_error *error) {
  if (update->chunk_count == 0 && move.flags & MOVE_EXPIRE)
    return saltus_fill(stream, update->expiring, 0, sizeof(int), 0, error);
  move.speed_limit_squared *= (float)(update->system->scales.longest_step * update->system->scales.longest_step);
  move.force_scale = update->sums->force_scale;
  if (update->device->simd != SIMD_NONE && !device_has_one_thread(update->device)) move.flags |= MOVE_PUBLISH;
  const saltus_launch_config config = saltus_config_blocks(update->move_chunks, update->chunk_count, CHUNK_BLOCK,
                                                           (size_t)update->most_coupled * sizeof(LincsRow));
  return SALTUS_LAUNCH(stream, update->move_chunks, config, error, update->arrays->xq, update->v, update->old_v,
                       update->undamped_v, update->sums->force, update->group, update->forcings, update->scaling,
                       update->baths, update->decomposition->atom_at, update->arrays->cell, update->slots,
                       update->units, update->site_weights, update->first_coupled, update->coupled, update->links,
                       update->stress, update->status, update->expiring, SALTUS_STRUCT(move));
}

static saltus_status move_all(Update *update, Queue queue, Move move, saltus_error *error) {
  TIMED(queue, "update", error, move_chunks(update, queue.stream, move, error));
  if (update->large_count == 0) return SALTUS_OK;
  TIMED(queue, "LINCS of large sets", error, move_large_sets(update, queue.stream, move, error));
  return SALTUS_OK;
}

/* Friction comes between two rounds of constraints, so with large sets it takes a move of its own. */
saltus_status update_move(Update *update, Queue queue, Move move, saltus_error *error) {
  if (!update->has_large_sets || !(move.flags & MOVE_FRICTION)) return move_all(update, queue, move, error);
  Move kick = move;
  kick.drift = 0;
  kick.flags &= ~MOVE_FRICTION;
  TRY(move_all(update, queue, kick, error));
  move.retain = 1;
  move.kick = 0;
  move.flags = MOVE_FRICTION;
  return move_all(update, queue, move, error);
}

static saltus_status move_keeping_velocities(Update *update, Queue queue, Move move, saltus_error *error) {
  move.flags |= MOVE_KEEP_OLD;
  TRY(update_move(update, queue, move, error));
  return saltus_copy(queue.stream, update->v, 0, update->old_v, 0, saltus_buffer_size(update->v), error);
}

saltus_status update_try(Update *update, Queue queue, Move move, saltus_error *error) {
  move.drift = 0;
  move.flags = (move.flags & MOVE_SCALING) | MOVE_STRESS | MOVE_KEEP_FORCES;
  return move_keeping_velocities(update, queue, move, error);
}

saltus_status update_constrain_positions(Update *update, Queue queue, saltus_error *error) {
  Move move = update_plain_drift(1);
  move.retain = 0;
  move.flags = MOVE_THAW;
  return move_keeping_velocities(update, queue, move, error);
}
