#include "forces/ewald/mesh/mesh.h"

#include "base/units.h"
#include "device/carveout.h"
#include "model/nonbonded.h"

SIMD_PROGRAMS(pme_mesh);

enum { BIN_THREADS = 256 };

/* The largest power of two that keeps each addition under 2^22 units, so that a grid point has room for 256 of the
 * largest. A B-spline's peak is lower than that of the Gaussian with its variance, order / 12. */
static float charge_scale(const float *charges, int count, int order) {
  float largest = 0x1p-20F;
  for (int i = 0; i < count; i++) {
    if (fabsf(charges[i]) > largest) largest = fabsf(charges[i]);
  }
  return ldexpf(1, 21 - ilogb(largest * pow(6 / (PI * order), 1.5)));
}

static bool has_vector_kernels(const TermSetup *setup) {
  return setup->device->simd != SIMD_NONE && setup->system->input->parameters.pme_order == 4;
}

/* The vector kernels work out a place in a subgrid as a float, and wrap round its planes only once. */
static bool works_in_local_grid(const TermSetup *setup) {
  const GridSize grid = splitting_grid(&setup->system->splitting, &setup->system->input->parameters);
  const int *size = grid.n;
  const int order = setup->system->input->parameters.pme_order;
  const double points = (double)size[0] * (size[1] + order) * (size[2] + order);
  return setup->decomposition->ranks && has_vector_kernels(setup) && device_has_one_thread(setup->device) &&
         points <= 0x1p24 && size[0] >= order;
}

bool mesh_holds_charges(const Mesh *mesh) {
  return charge_scale(mesh->source.charges, mesh->system->atoms.count, mesh->bricks.order) >= mesh->bricks.charge_scale;
}

Splitting mesh_splitting(const System *system, MeshSource source) {
  return source.dispersion ? (Splitting){.beta = mesh_beta(&system->input->parameters)} : system->splitting;
}

GridWindow mesh_window(const System *system, MeshSource source) {
  const Splitting splitting = mesh_splitting(system, source);
  return splitting_window(&splitting, system->input->parameters.pme_order);
}

static Bricks bricks_of(const TermSetup *setup, MeshSource source, const MeshPlan *plan) {
  const Parameters *parameters = &setup->system->input->parameters;
  Bricks bricks = {.order = parameters->pme_order,
                   .is_quartic = mesh_window(setup->system, source).is_quartic,
                   .slots = plan->slots,
                   .is_sparse = setup->decomposition->ranks != NULL,
                   .in_local_grid = works_in_local_grid(setup),
                   .charge_scale = charge_scale(source.charges, setup->system->atoms.count, parameters->pme_order)};
  for (int d = 0; d < 3; d++) {
    bricks.size[d] = splitting_grid(&setup->system->splitting, parameters).n[d];
    bricks.edge[d] = plan->brick[d];
    bricks.count[d] = divide_up(bricks.size[d], bricks.edge[d]);
    bricks.subgrid[d] = subgrid_edge(bricks.edge[d], plan->margin, bricks.order);
    bricks.margin[d] = (bricks.subgrid[d] - bricks.edge[d] - (bricks.order - 1)) / 2;
  }
  return bricks;
}

saltus_status mesh_create(const TermSetup *setup, MeshSource source, const MeshPlan *plan, Mesh *mesh,
                          saltus_error *error) {
  *mesh = (Mesh){.system = setup->system,
                 .device = setup->device,
                 .decomposition = setup->decomposition,
                 .source = source,
                 .bricks = bricks_of(setup, source, plan)};
  const Bricks *bricks = &mesh->bricks;
  const int count = brick_count(bricks);
  const size_t slots = (size_t)count * bricks->slots + setup->system->atoms.count;
  if (!bricks->in_local_grid) {
    const size_t points = (size_t)bricks->size[0] * bricks->size[1] * bricks->size[2];
    TRY(saltus_buffer_create(setup->device->handle, points * sizeof(int), &mesh->charge, error));
    TRY(saltus_buffer_create(setup->device->handle, points * sizeof(float), &mesh->potential, error));
  }
  TRY(saltus_buffer_create(setup->device->handle, sizeof(int) * BRICK_COUNT_STRIDE * (count + 1), &mesh->counts,
                           error));
  TRY(saltus_buffer_create(setup->device->handle, slots * sizeof(int), &mesh->slots, error));

  const saltus_define defines[] = {{"LITERAL_ORDER", bricks->order}, {0}};
  TRY(device_build(setup->device, PROGRAM_SOURCE(pme_spreading), bricks, sizeof *bricks, defines,
                   (KernelName[]){{"pme_bin", &mesh->bin}, {"pme_spread", &mesh->spread}, {0}}, error));
  /* It is a step's first kernel, and the pairs start beside it. With many bricks it has more use for the cache. */
  if (count <= 2 * saltus_device_get_info(setup->device->handle)->compute_units)
    kernel_prefer_shared_memory(mesh->spread);
  TRY(device_build(setup->device, PROGRAM_SOURCE(pme_gathering), bricks, sizeof *bricks, defines,
                   (KernelName[]){{"pme_gather", &mesh->gather}, {0}}, error));
  const size_t subgrid_bytes = bricks->in_local_grid ? 0 : sizeof(float) * subgrid_points(bricks);
  if (has_vector_kernels(setup)) {
    const KernelName kernels[] = {
        {"pme_spread", &mesh->spread}, {"pme_collect", &mesh->collect}, {"pme_gather", &mesh->gather}, {0}};
    TRY(device_build(setup->device, pme_mesh_programs[setup->device->simd], bricks, sizeof *bricks, NULL, kernels,
                     error));
    TRY(saltus_buffer_create(setup->device->handle, count * subgrid_bytes, &mesh->subgrids, error));
  }
  mesh->spread_config = saltus_config_blocks(mesh->spread, count, plan->spread_threads, subgrid_bytes);
  mesh->gather_config = saltus_config_uniform_blocks(mesh->gather, count, plan->gather_threads, subgrid_bytes);
  mesh->gather_config.shared_bytes += 4 * sizeof(int) * mesh->gather_config.block_size;
  return SALTUS_OK;
}

saltus_status mesh_bin(const Mesh *mesh, const StepContext *context, saltus_error *error) {
  TRY(saltus_clear(context->queue.stream, mesh->counts, error));
  /* Positions that have blown up may have left charge outside the rank's local grid. */
  if (mesh->decomposition->ranks && !mesh->bricks.in_local_grid)
    TRY(saltus_clear(context->queue.stream, mesh->charge, error));
  ENQUEUE(context->queue, "PME bin", mesh->bin,
          saltus_config_items(mesh->bin, mesh->decomposition->locals.home, BIN_THREADS), error, context->xq,
          context->cell, mesh->counts, mesh->slots, mesh->decomposition->locals.home);
  return SALTUS_OK;
}

static saltus_status spread_through_subgrids(const Mesh *mesh, const StepContext *context, saltus_error *error) {
  if (mesh->bricks.in_local_grid) TRY(saltus_clear(context->queue.stream, mesh->charge, error));
  TRY(SALTUS_LAUNCH(context->queue.stream, mesh->spread, mesh->spread_config, error, context->xq, context->cell,
                    mesh->counts, mesh->slots, mesh->charge, mesh->subgrids, SALTUS_STRUCT(mesh->local_grid)));
  if (mesh->bricks.in_local_grid) return SALTUS_OK;
  return SALTUS_LAUNCH(context->queue.stream, mesh->collect,
                       saltus_config_blocks(mesh->collect, mesh->bricks.size[0], 1, 0), error, mesh->counts,
                       mesh->slots, mesh->subgrids, mesh->charge);
}

saltus_status mesh_spread(const Mesh *mesh, const StepContext *context, saltus_error *error) {
  if (mesh->subgrids) {
    TIMED(context->queue, "PME spread", error, spread_through_subgrids(mesh, context, error));
    return SALTUS_OK;
  }
  ENQUEUE(context->queue, "PME spread", mesh->spread, mesh->spread_config, error, context->xq, context->cell,
          mesh->counts, mesh->slots, mesh->charge);
  return SALTUS_OK;
}

saltus_status mesh_gather(const Mesh *mesh, const StepContext *context, saltus_error *error) {
  if (mesh->subgrids) {
    ENQUEUE(context->queue, "PME gather", mesh->gather, mesh->gather_config, error,
            mesh->source.gather ? mesh->source.gather : context->xq, context->cell, mesh->counts, mesh->slots,
            mesh->potential, context->force, context->force_scale, SALTUS_STRUCT(mesh->local_grid));
    return SALTUS_OK;
  }
  ENQUEUE(context->queue, "PME gather", mesh->gather, mesh->gather_config, error,
          mesh->source.gather ? mesh->source.gather : context->xq, context->cell, mesh->counts, mesh->slots,
          mesh->potential, context->force, context->force_scale);
  return SALTUS_OK;
}
