#include "engine/parts.h"

#include <stdlib.h>

#include "base/c_locale.h"
#include "device/merge/merging.h"
#include "engine/readings.h"

/* A larger system fills a card by itself. */
static bool may_merge(const Simulation *simulation, const SimulationOptions *options) {
  enum { MOST_ATOMS = 100000 };
  return options->tuning.shares_device && (simulation->device.simd == SIMD_NONE || getenv("SALTUS_MERGE_ON_CPU")) &&
         simulation->system.atoms.count <= MOST_ATOMS &&
         parameters_are_dynamical(&simulation->system.input->parameters) && !options->evaluate_only &&
         !options->ranks && !options->host && !options->profile && !options->timeline && !options->audit;
}

/* Those of a kind have segments of the same length, which take about the same time. */
static saltus_status join_others(Simulation *simulation, saltus_error *error) {
  Device *device = &simulation->device;
  device->merges &= !simulation->forces.relaxes && simulation->cards.domain_count == 1;
  if (!device->merges) return SALTUS_OK;
  const uint64_t kind =
      (uint64_t)simulation->forces.plan.interval << 8 | (uint8_t)ilogb(simulation->system.atoms.count);
  return merging_join(simulation->queue.stream, kind, &device->merges, error);
}

static saltus_status create_dynamics(Simulation *simulation, saltus_error *error) {
  TRY(dynamics_create(&simulation->system, &simulation->device, &simulation->decomposition, &simulation->arrays,
                      &simulation->sums, &simulation->sites, &simulation->dynamics, error));
  simulation->arrays.v = dynamics_buffers(simulation->dynamics).v;
  const Forces *forces = &simulation->forces;
  TRY(monitor_create(&forces->plan, forces->list, &simulation->monitor, error));
  for (const ForceTerm *term = forces->terms; term < forces->terms + forces->term_count; term++) {
    if (term->after_move) TRY(dynamics_add_hook(simulation->dynamics, (MoveHook){term->self, term->after_move}, error));
  }
  return SALTUS_OK;
}

static saltus_status create_parts(const RunInput *input, const SimulationOptions *options, Simulation *simulation,
                                  saltus_error *error) {
  Device *device = &simulation->device;
  Decomposition *decomposition = &simulation->decomposition;
  *device = (Device){.tuning = options->tuning, .builds_aside = true};
  TRY(system_create(input, modules_have_bias(input), &device->arena, &simulation->system, error));
  simulation->coulomb = options->coulomb;
  if (options->coulomb.splitting.cutoff > 0) simulation->system.splitting = options->coulomb.splitting;
  if (options->lender) {
    device_borrow(device, options->lender);
  } else {
    TRY(device_open(device, options->device, options->host_threads, error));
    if (may_merge(simulation, options)) TRY(merging_prepare(device->handle, &device->merges, error));
  }
  *decomposition = decomposition_single(device, simulation->system.atoms.count);
  if (options->ranks)
    TRY(domain_create(&simulation->system, device, options->ranks, options->split, decomposition, &simulation->domain,
                      error));
  TRY(atom_arrays_create(decomposition, &simulation->arrays, error));
  return step_sums_create(&simulation->system, decomposition, &simulation->sums, error);
}

static saltus_status divide_forces(Simulation *simulation, const SimulationOptions *options, saltus_error *error) {
  Forces *forces = &simulation->forces;
  TRY(cards_open(forces->list, forces->plan.interval, forces_bonded_load(forces), options->split,
                 options->audit ? (GpuList){0} : options->more_gpus, &simulation->cards, error));
  if (simulation->cards.domain_count == 1) return SALTUS_OK;
  if (options->audit)
    return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "-audit needs one domain. Its lists have the same pairs.");
  TRY(forces_divide(forces, &simulation->cards, error));
  simulation->monitor.entries_elsewhere = regions_entries(forces->regions);
  return SALTUS_OK;
}

static saltus_status set_up(const RunInput *input, const SimulationOptions *options, Simulation *simulation,
                            saltus_error *error) {
  Device *device = &simulation->device;
  const bool moving = !options->evaluate_only && parameters_are_dynamical(&input->parameters);
  TRY(create_parts(input, options, simulation, error));
  simulation->stop_requests = options->stop_requests;
  simulation->in_lockstep = options->in_lockstep;
  simulation->rms_tolerance = options->rms_tolerance;
  simulation->minimised_step = options->minimised_step;
  simulation->queue.stream = device->stream;
  if (options->profile || options->timeline) {
    TRY(profile_create(device->handle, device->stream, options->timeline, &device->arena, &simulation->queue.profile,
                       error));
  }
  TRY(readings_create(&simulation->system, device, &simulation->arrays, &simulation->sums, error));
  TRY(forces_create(&simulation->system, device, &simulation->decomposition, &simulation->arrays, &simulation->sums,
                    moving, options->max_temperature, &simulation->forces, error));
  if (options->host)
    TRY(host_term_create(options->host, &simulation->decomposition, &simulation->arrays, &simulation->sums,
                         simulation->system.atoms.count, &simulation->host, error));
  TRY(sites_create(&simulation->system, device, &simulation->decomposition, &simulation->arrays, &simulation->sums,
                   simulation->forces.moves_atoms, &simulation->sites, error));
  if (moving) TRY(create_dynamics(simulation, error));
  ALLOCATE(&device->arena, simulation->readings, modules_reading_count(input), error);
  ALLOCATE(&device->arena, simulation->reading_sums, modules_reading_count(input), error);
  if (moving && options->audit) TRY(audit_create(simulation->forces.list, &simulation->audit, error));

  SnapshotSource *source = &simulation->source;
  *source = (SnapshotSource){.system = &simulation->system,
                             .device = device,
                             .decomposition = &simulation->decomposition,
                             .arrays = &simulation->arrays,
                             .sums = &simulation->sums,
                             .dynamics = simulation->dynamics,
                             .module_state = simulation->forces.module_state,
                             .monitor = &simulation->monitor};
  TRY(BUILD_KERNELS(device, snapshot, error, {"take_snapshot", &source->take_snapshot}));
  TRY(device_finish_builds(&simulation->device, error));
  if (simulation->domain) TRY(forces_add_halo(&simulation->forces, simulation->domain, error));
  if (!simulation->domain) TRY(divide_forces(simulation, options, error));
  simulation->monitor.lists[1] = simulation->forces.non_local;
  TRY(forces_set_positions(&simulation->forces, &input->state.box, (const float(*)[3])input->state.x, error));
  TRY(forces_load(&simulation->forces, &input->state, error));
  if (moving && input->parameters.integrator == INTEGRATOR_MD_VV && !options->in_ensemble &&
      input->parameters.pcoupl != PCOUPL_MTTK && !dynamics_passes_full_steps(simulation->dynamics))
    TRY(snapshot_create(source, REPORT_X | REPORT_V, &simulation->before_kick, error));
  TRY(snapshot_create(source, REPORT_X | REPORT_F | (moving ? REPORT_V : 0), &simulation->snapshot, error));
  return join_others(simulation, error);
}

saltus_status parts_create(const RunInput *input, const SimulationOptions *options, Simulation **simulation,
                           saltus_error *error) {
  *simulation = NULL;
  Simulation *made = calloc(1, sizeof *made);
  if (!made) return FAIL(error, SALTUS_ERROR_MEMORY, "Out of memory.");
  saltus_status status; /* the terms describe themselves as they are made */
  IN_C_LOCALE(status = set_up(input, options, made, error));
  if (status != SALTUS_OK) parts_destroy(made);
  *simulation = status == SALTUS_OK ? made : NULL;
  return status;
}

void parts_destroy(Simulation *simulation) {
  if (!simulation) return;
  device_close(&simulation->device);
  cards_close(&simulation->cards);
  free(simulation);
}
