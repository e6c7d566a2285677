#include "forces/ewald/pme.h"

#include <stdio.h>
#include <stdlib.h>

#include "forces/ewald/convolution/fused/fused.h"
#include "forces/ewald/convolution/lanes/lanes.h"
#include "forces/ewald/convolution/library/library.h"
#include "forces/ewald/plain/plain.h"
#include "forces/ewald/slabs/exchange.h"
#include "model/nonbonded.h"

/* Indices into the grid are ints, and a float must resolve a cell. */
enum { MAX_GRID_POINTS = 1 << 30, MAX_GRID_EDGE = 1 << 14 };

typedef struct Pme {
  Mesh mesh;
  Slab slab;
  GridExchange *exchange;  /* NULL alone */
  Convolution convolution; /* none on a rank without a slab */
  bool is_pending;         /* between `compute` and `conclude` */
  /* The mesh's kernels are compiled for the first net charge. This adds what another's background has more. */
  saltus_kernel *add_background;
  double first_net_charge, background;
} Pme;

static saltus_status prepare(void *self, const StepContext *context, saltus_error *error) {
  const Pme *pme = self;
  return mesh_bin(&pme->mesh, context, error);
}

static saltus_status compute(void *self, const StepContext *context, saltus_error *error) {
  Pme *pme = self;
  if (pme->exchange) TRY(grid_exchange_find_own(pme->exchange, context, error));
  if (pme->background != 0 && context->step.flags & STEP_VIRIAL) {
    ENQUEUE(context->queue, "PME: background", pme->add_background, saltus_config_blocks(pme->add_background, 1, 1, 0),
            error, pme->background, SALTUS_STRUCT(context->step), context->cell, context->tally);
  }
  TRY(mesh_spread(&pme->mesh, context, error));
  if (pme->exchange) TRY(grid_exchange_collect_charge(pme->exchange, context->queue, error));
  if (pme->convolution.run) TRY(pme->convolution.run(pme->convolution.self, context, error));
  pme->is_pending = pme->exchange != NULL;
  return pme->is_pending ? SALTUS_OK : mesh_gather(&pme->mesh, context, error);
}

static saltus_status conclude(void *self, const StepContext *context, saltus_error *error) {
  Pme *pme = self;
  if (!pme->is_pending) return SALTUS_OK;
  pme->is_pending = false;
  TRY(grid_exchange_return_potential(pme->exchange, context->queue, error));
  return mesh_gather(&pme->mesh, context, error);
}

/* The grid's check of its total charge has room for 2^31 units. */
static saltus_status refresh(void *self, Change change, saltus_error *error) {
  Pme *pme = self;
  if (change != CHANGE_CHARGES) return SALTUS_OK;
  if (!mesh_holds_charges(&pme->mesh))
    return FAIL(error, SALTUS_ERROR_UNSUPPORTED,
                "One is too large for the PME grid, whose units suit the input's largest.");
  const Ewald now = ewald_of(&pme->mesh);
  const double room = 0x1p30 * now.charge_unit;
  if (fabs(now.net_charge - pme->first_net_charge) > room)
    return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "Their sum must stay within %g of the input's.", room);
  pme->background = -0.5 * now.factor * now.decay * (pow(now.net_charge, 2) - pow(pme->first_net_charge, 2));
  if (pme->background == 0 || pme->add_background) return SALTUS_OK;
  return BUILD_KERNELS(pme->mesh.device, background, error, {"add_background", &pme->add_background});
}

bool pme_is_needed(const System *system, const float *charges) {
  const CoulombShape shape = coulomb_shape(&system->input->parameters);
  if (!shape.ewald || shape.factor == 0) return false;
  for (int i = 0; i < system->atoms.count; i++) {
    if (charges[i] != 0) return true;
  }
  return false;
}

static saltus_status check_grid(const Parameters *parameters, saltus_error *error) {
  if (parameters->pme_order < PME_MIN_ORDER || parameters->pme_order > PME_MAX_ORDER) {
    return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "pme-order is %d, and must be from %d to %d", parameters->pme_order,
                PME_MIN_ORDER, PME_MAX_ORDER);
  }
  const int *size = parameters->fourier_n;
  bool valid = (double)size[0] * size[1] * size[2] <= MAX_GRID_POINTS;
  for (int d = 0; d < 3; d++) valid = valid && size[d] >= 1 && size[d] <= MAX_GRID_EDGE;
  if (valid) return SALTUS_OK;
  return FAIL(error, SALTUS_ERROR_UNSUPPORTED,
              "the PME grid (fourier-nx, -ny, -nz) is %d x %d x %d; it may have 1 to %d points an edge and %d in all",
              size[0], size[1], size[2], MAX_GRID_EDGE, MAX_GRID_POINTS);
}

PmePlan pme_plan(const System *system, const Device *device, const float *charges) {
  const GridSize grid = splitting_grid(&system->splitting, &system->input->parameters);
  const int *size = grid.n;
  PmePlan plan = {0};
  mesh_plan(system, device, charges, &plan.mesh);
  fused_plan(size, device, &plan.convolution);
  if (getenv("SALTUS_LIBRARY_FFT")) return plan;
  plan.convolution.fused =
      saltus_device_get_info(device->handle)->is_gpu && fused_can_take(size, device, &plan.convolution);
  plan.convolution.in_lanes = lanes_can_take(size, device);
  return plan;
}

/* The fused kernels take no slab. A spectrum in lanes lies differently for each instruction set, so all ranks must have
 * the same. */
static saltus_status agree_on_convolution(const TermSetup *setup, ConvolutionPlan *plan, saltus_error *error) {
  SimdSet first = setup->device->simd;
  TRY(ranks_broadcast(setup->decomposition->ranks, 0, &first, sizeof first, error));
  plan->in_lanes &= first == setup->device->simd;
  plan->fused &= !setup->decomposition->ranks;
  return ranks_all_agree(setup->decomposition->ranks, &plan->in_lanes, error);
}

static saltus_status create_convolution(Pme *pme, const ConvolutionPlan *plan, saltus_error *error) {
  TRY(slab_create(&pme->mesh, &pme->slab, error));
  const Ranks *ranks = pme->mesh.decomposition->ranks;
  if (ranks) TRY(grid_exchange_create(&pme->mesh, &pme->slab, &pme->exchange, error));
  if (!slab_is_mesh_rank(&pme->slab, ranks_index(ranks))) return SALTUS_OK;
  ConvolutionCreate *create = plan->in_lanes ? lanes_convolution_create : library_convolution_create;
  return (plan->fused ? fused_convolution_create : create)(&pme->slab, plan, &pme->convolution, error);
}

saltus_status pme_create_for(const TermSetup *setup, MeshSource source, const PmePlan *plan, ForceTerm *term,
                             saltus_error *error) {
  const Parameters *parameters = &setup->system->input->parameters;
  if (parameters->coulombtype == COULOMB_EWALD && !source.dispersion)
    return plain_ewald_create(setup, source, term, error);
  TRY(check_grid(parameters, error));
  PmePlan chosen = plan ? *plan : pme_plan(setup->system, setup->device, source.charges);
  TRY(agree_on_convolution(setup, &chosen.convolution, error));
  NEW(&setup->device->arena, Pme, pme, 1, error);
  TRY(mesh_create(setup, source, &chosen.mesh, &pme->mesh, error));
  TRY(create_convolution(pme, &chosen.convolution, error));
  *term = (ForceTerm){
      .self = pme, .prepare = prepare, .compute = compute, .conclude = setup->decomposition->ranks ? conclude : NULL};
  if (source.charges == setup->system->atoms.charge) {
    term->refresh = refresh;
    pme->first_net_charge = ewald_of(&pme->mesh).net_charge;
  }
  const int *size = pme->mesh.bricks.size;
  const Splitting splitting = mesh_splitting(setup->system, source);
  char kernel[32] = "polynomial splitting";
  if (!splitting.is_polynomial) (void)snprintf(kernel, sizeof kernel, "beta %.5f / nm", splitting.beta);
  (void)snprintf(term->description, sizeof term->description,
                 "PME: grid %d x %d x %d, order %d, %s, bricks of %d x %d x %d cells, %s FFT%s", size[0], size[1],
                 size[2], parameters->pme_order, kernel, chosen.mesh.brick[0], chosen.mesh.brick[1],
                 chosen.mesh.brick[2], chosen.convolution.fused || chosen.convolution.in_lanes ? "fused" : "library",
                 setup->decomposition->ranks ? " in slabs" : "");
  return SALTUS_OK;
}

saltus_status pme_create(const TermSetup *setup, ForceTerm *term, saltus_error *error) {
  if (setup->system->atoms.detached || !pme_is_needed(setup->system, setup->system->atoms.charge)) return SALTUS_OK;
  return pme_create_for(setup, (MeshSource){setup->system->atoms.charge, NULL, false}, NULL, term, error);
}
