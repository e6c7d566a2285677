#include "dynamics/coupling/couplings.h"

#include "base/integers.h"
#include "dynamics/coupling/passes.h"
#include "dynamics/coupling/temperatures.h"

SIMD_PROGRAMS(measure);

enum { COUPLING_BLOCK = 64, ADJUST_BLOCK = 256 };

static saltus_status list_knots(Couplings *couplings, saltus_error *error) {
  const Parameters *p = &couplings->update->system->input->parameters;
  size_t count = 0;
  for (int g = 0; g < p->temperature_group_count; g++) count += (size_t)p->temperature_groups[g].annealing_npoints;
  ALLOCATE(&couplings->update->device->arena, couplings->host_knots, count, error);
  for (int g = 0, next = 0; g < p->temperature_group_count; g++) {
    const TemperatureGroup *group = &p->temperature_groups[g];
    for (int k = 0; k < group->annealing_npoints; k++)
      couplings->host_knots[next++] = (Knot){group->annealing_time[k], group->annealing_temp[k]};
  }
  return device_store(couplings->update->device, couplings->host_knots, count * sizeof(Knot), &couplings->knots, error);
}

saltus_status couplings_tune(Couplings *couplings, saltus_error *error) {
  Update *update = couplings->update;
  TRY(coupling_plan_create(update->system->input, &couplings->plan, error));
  couplings->plan.settings.lincs_count = update->lincs_count;
  const CouplingSettings *settings = &couplings->plan.settings;
  GroupSettings groups[DYNAMICS_MAX_GROUPS + 1] = {0};
  Bath baths[DYNAMICS_MAX_GROUPS] = {0};
  for (int g = 0, knots = 0; g < settings->group_count; knots += groups[g++].knot_count) {
    const TemperatureGroup *group = &update->system->input->parameters.temperature_groups[g];
    groups[g] = (GroupSettings){.degrees_of_freedom = group->degrees_of_freedom,
                                .tau_t = group->tau_t,
                                .ref_t = group->ref_t,
                                .annealing = (int)group->annealing,
                                .first_knot = knots,
                                .knot_count = group->annealing_npoints};
    groups[g].first_ref_t = annealed_temperature(groups[g], couplings->host_knots, settings->tinit);
    baths[g] = bath_of_group(settings, groups[g]);
  }
  for (int atom = 0; atom < update->system->atoms.count; atom++) {
    const int g = update->system->atoms.group[GROUP_COM_REMOVAL][atom];
    if (g >= settings->motion_group_count ||
        update->system->atoms.group[GROUP_TEMPERATURE][atom] >= settings->group_count) {
      return FAIL(error, SALTUS_ERROR_FORMAT, "Atom %d is in a coupling group that does not exist.", atom + 1);
    }
    if (g < settings->motion_group_count - 1) groups[g].motion_mass += update->mass[atom];
  }
  TRY(saltus_upload(update->device->stream, update->baths, 0, baths, sizeof baths, error));
  return saltus_upload(update->device->stream, couplings->group_settings, 0, groups, sizeof groups, error);
}

static saltus_status create_buffers(Couplings *couplings, saltus_error *error) {
  Update *update = couplings->update;
  Device *device = update->device;
  const size_t groups = (size_t)couplings->plan.settings.group_count;
  const size_t observables_bytes = offsetof(Observables, groups) + groups * sizeof(GroupObservables);
  TRY(saltus_buffer_create(device->handle, coupling_bytes(&couplings->plan), &couplings->coupling, error));
  TRY(saltus_buffer_create(device->handle, observables_bytes, &couplings->observables, error));
  TRY(saltus_buffer_create(device->handle, sizeof(Adjustment), &couplings->adjustment, error));
  TRY(saltus_buffer_create(device->handle, sizeof(Scaling), &update->scaling, error));
  TRY(locals_array(update->decomposition, update->system->atoms.group[GROUP_TEMPERATURE], 1, &update->group, error));
  TRY(locals_array(update->decomposition, update->system->atoms.group[GROUP_COM_REMOVAL], 1, &couplings->motion_group,
                   error));
  TRY(saltus_buffer_create(device->handle, DYNAMICS_MAX_GROUPS * sizeof(Bath), &update->baths, error));
  TRY(saltus_buffer_create(device->handle, (DYNAMICS_MAX_GROUPS + 1) * sizeof(GroupSettings),
                           &couplings->group_settings, error));
  update->expiring = couplings->coupling;
  return list_knots(couplings, error);
}

saltus_status couplings_create(Update *update, Couplings *couplings, saltus_error *error) {
  Device *device = update->device;
  CouplingPlan *plan = &couplings->plan;
  *couplings = (Couplings){.update = update};
  TRY(coupling_plan_create(update->system->input, plan, error));
  TRY(create_buffers(couplings, error));
  TRY(couplings_tune(couplings, error));

  saltus_kernel *measure = NULL;
  TRY(BUILD_KERNELS(device, couplings, error, {"couple_before", &couplings->before},
                    {"couple_midway", &couplings->midway}, {"couple_after", &couplings->after},
                    {"correct_box", &couplings->correct_box}));
  TRY(device_build(device, device->simd == SIMD_NONE ? PROGRAM_SOURCE(measure) : measure_programs[device->simd], NULL,
                   0, NULL, (KernelName[]){{"measure", &measure}, {"adjust", &couplings->adjust}, {0}}, error));
  if (plan->anneals) TRY(BUILD_KERNELS(device, annealing, error, {"anneal", &couplings->anneal}));
  const FreeEnergy *fep = &update->system->input->parameters.fep;
  if (fep->temperatures) {
    TRY(BUILD_KERNELS(device, tempering, error, {"temper", &couplings->temper}, {"heat", &couplings->heat}));
    TRY(device_store(device, fep->temperatures, fep->state_count * sizeof(double), &couplings->temperatures, error));
  }
  if (plan->settings.integrator == INTEGRATOR_MD_VV_AVEK)
    TRY(BUILD_KERNELS(device, half_step, error, {"couple_half_step", &couplings->half_step}));
  if (plan->settings.pcoupl == PCOUPL_MTTK) {
    TRY(BUILD_KERNELS(device, mttk, error, {"mttk_before", &couplings->mttk_before},
                      {"mttk_midway", &couplings->mttk_midway}, {"mttk_expand", &couplings->mttk_expand}));
  }
  if (plan->removes_rotation) {
    TRY(BUILD_KERNELS(device, rotation, error, {"measure_rotation", &couplings->measure_rotation},
                      {"remove_rotation", &couplings->remove_rotation}));
    TRY(saltus_buffer_create(device->handle, (size_t)plan->settings.motion_group_count * MEASURE_COLUMNS * sizeof(Sum),
                             &couplings->moments, error));
  }
  TRY(reduction_create(update, measure, &couplings->reduction, error));
  TRY(cosine_flow_create(&couplings->reduction, &couplings->cosine_flow, error));
  return deform_create(&couplings->reduction, &couplings->deform, error);
}

saltus_status couplings_anneal(Couplings *couplings, Queue queue, Step step, saltus_error *error) {
  const CouplingSettings *settings = &couplings->plan.settings;
  if (couplings->temper) {
    ENQUEUE(queue, "coupling", couplings->temper,
            saltus_config_items(couplings->temper, settings->group_count, COUPLING_BLOCK), error,
            couplings->temperatures, couplings->update->arrays->lambdas, couplings->group_settings,
            couplings->update->baths, SALTUS_STRUCT(couplings->plan.settings));
  }
  if (!couplings->anneal) return SALTUS_OK;
  ENQUEUE(queue, "coupling", couplings->anneal,
          saltus_config_items(couplings->anneal, settings->group_count, COUPLING_BLOCK), error, couplings->knots,
          couplings->update->sums->status, couplings->group_settings, couplings->update->baths,
          SALTUS_STRUCT(couplings->plan.settings), step.offset);
  return SALTUS_OK;
}

saltus_status couplings_follow_state(Couplings *couplings, Queue queue, saltus_error *error) {
  const Update *update = couplings->update;
  const int count = update->decomposition->locals.home;
  if (!couplings->heat) return SALTUS_OK;
  ENQUEUE(queue, "rescale", couplings->heat, saltus_config_items(couplings->heat, max_int(count, 1), ADJUST_BLOCK),
          error, couplings->temperatures, update->arrays->lambdas, couplings->group_settings, couplings->coupling,
          update->v, SALTUS_STRUCT(couplings->plan.settings), count);
  return SALTUS_OK;
}

saltus_status couplings_before(Couplings *couplings, Queue queue, Step step, saltus_error *error) {
  ENQUEUE(queue, "coupling", couplings->before, saltus_config_blocks(couplings->before, 1, COUPLING_BLOCK, 0), error,
          couplings->group_settings, couplings->update->arrays->cell, couplings->coupling, couplings->adjustment,
          couplings->update->scaling, couplings->update->sums->status, SALTUS_STRUCT(couplings->plan.settings),
          SALTUS_STRUCT(step));
  return SALTUS_OK;
}

/* Each rank then does the couplings' arithmetic for itself, on the same numbers. */
static saltus_status sum_over_ranks(Couplings *couplings, Queue queue, bool with_tally, saltus_error *error) {
  const CouplingSettings *settings = &couplings->plan.settings;
  saltus_buffer *totals = couplings->reduction.totals;
  const SumRange ranges[] = {{totals, 0, offsetof(Totals, momentum) + sizeof(Sum) * 3 * settings->motion_group_count},
                             {totals, offsetof(Totals, kinetic), sizeof(Sum) * KINETIC_COLUMNS * settings->group_count},
                             {couplings->update->sums->tally, 0, sizeof(Tally)}};
  return decomposition_sum(couplings->update->decomposition, queue, ranges, with_tally ? 3 : 2, error);
}

saltus_status couplings_midway(Couplings *couplings, Queue queue, Step step, saltus_error *error) {
  TRY(reduction_run(&couplings->reduction, queue, REDUCE_ATOMS, error));
  TRY(sum_over_ranks(couplings, queue, false, error));
  ENQUEUE(queue, "coupling", couplings->midway, saltus_config_blocks(couplings->midway, 1, COUPLING_BLOCK, 0), error,
          couplings->group_settings, couplings->update->arrays->cell, couplings->reduction.totals, couplings->coupling,
          couplings->adjustment, couplings->observables, SALTUS_STRUCT(couplings->plan.settings), SALTUS_STRUCT(step));
  if (!couplings->mttk_midway) return SALTUS_OK;
  ENQUEUE(queue, "coupling", couplings->mttk_midway, saltus_config_items(couplings->mttk_midway, 1, 1), error,
          couplings->group_settings, couplings->update->arrays->cell, couplings->update->sums->tally,
          couplings->coupling, couplings->adjustment, couplings->observables, SALTUS_STRUCT(couplings->plan.settings),
          SALTUS_STRUCT(step));
  return SALTUS_OK;
}

saltus_status couplings_half_step(Couplings *couplings, Queue queue, saltus_error *error) {
  TRY(reduction_run(&couplings->reduction, queue, REDUCE_ATOMS, error));
  TRY(sum_over_ranks(couplings, queue, false, error));
  ENQUEUE(queue, "coupling", couplings->half_step, saltus_config_items(couplings->half_step, 1, 1), error,
          couplings->group_settings, couplings->reduction.totals, couplings->coupling, couplings->update->scaling,
          SALTUS_STRUCT(couplings->plan.settings));
  return SALTUS_OK;
}

saltus_status couplings_drag(Couplings *couplings, Queue queue, Step step, bool is_second, saltus_error *error) {
  const Update *update = couplings->update;
  if (!couplings->mttk_before) return SALTUS_OK;
  ENQUEUE(queue, "coupling", couplings->mttk_before, saltus_config_items(couplings->mttk_before, 1, 1), error,
          couplings->group_settings, update->arrays->cell, update->sums->tally, couplings->coupling,
          couplings->adjustment, update->scaling, update->sums->status, SALTUS_STRUCT(couplings->plan.settings),
          SALTUS_STRUCT(step), (int)is_second);
  return SALTUS_OK;
}

saltus_status couplings_expand(Couplings *couplings, Queue queue, saltus_error *error) {
  const Update *update = couplings->update;
  const int count = update->decomposition->locals.home;
  if (!couplings->mttk_expand) return SALTUS_OK;
  ENQUEUE(queue, "rescale", couplings->mttk_expand, saltus_config_items(couplings->mttk_expand, count, ADJUST_BLOCK),
          error, update->arrays->xq, update->v, update->forcings, couplings->adjustment, update->arrays->cell, count,
          (float)couplings->plan.settings.dt);
  return SALTUS_OK;
}

saltus_status couplings_measure_flow(Couplings *couplings, Queue queue, saltus_error *error) {
  TRY(deform_measure(&couplings->deform, queue, error));
  return cosine_flow_measure(&couplings->cosine_flow, queue, error);
}

saltus_status couplings_after(Couplings *couplings, Queue queue, Step step, saltus_error *error) {
  CouplingSettings settings = couplings->plan.settings;
  /* md-vv-avek has already taken its mean. */
  if (couplings->half_step && !(step.flags & STEP_PRIME)) settings.integrator = INTEGRATOR_MD_VV;
  const int atoms = settings.integrator == INTEGRATOR_MD_VV ? 0 : REDUCE_ATOMS;
  TRY(reduction_run(&couplings->reduction, queue, atoms | (step_needs_pressure(step) ? REDUCE_STRESSES : 0), error));
  TRY(sum_over_ranks(couplings, queue, step_needs_pressure(step), error));
  TRY(deform_subtract(&couplings->deform, queue, error));
  TRY(cosine_flow_subtract(&couplings->cosine_flow, queue, error));
  ENQUEUE(queue, "coupling", couplings->after,
          saltus_config_blocks(couplings->after, 1, COUPLING_BLOCK, (size_t)settings.group_count * sizeof(Matrix)),
          error, couplings->group_settings, couplings->update->arrays->cell, couplings->update->sums->tally,
          couplings->reduction.totals, couplings->coupling, couplings->adjustment, couplings->observables,
          couplings->update->sums->status, SALTUS_STRUCT(settings), SALTUS_STRUCT(step));
  return SALTUS_OK;
}

static saltus_status remove_rotation(Couplings *couplings, saltus_stream *stream, saltus_error *error) {
  const Update *update = couplings->update;
  const Reduction *reduction = &couplings->reduction;
  TRY(saltus_clear(stream, couplings->moments, error));
  TRY(SALTUS_LAUNCH(stream, couplings->measure_rotation,
                    saltus_config_blocks(couplings->measure_rotation, reduction->atom_slices, MEASURE_BLOCK, 0), error,
                    reduction->slices, reduction->order, reduction->mass, update->arrays->xq, update->v,
                    couplings->moments));
  TRY(decomposition_sum(update->decomposition, (Queue){.stream = stream},
                        &(SumRange){couplings->moments, 0, saltus_buffer_size(couplings->moments)}, 1, error));
  return SALTUS_LAUNCH(
      stream, couplings->remove_rotation,
      saltus_config_items(couplings->remove_rotation, update->decomposition->locals.home, MEASURE_BLOCK), error,
      couplings->moments, couplings->group_settings, couplings->motion_group, update->forcings, update->arrays->xq,
      update->v, update->decomposition->locals.home);
}

saltus_status couplings_adjust(Couplings *couplings, Queue queue, int flags, saltus_error *error) {
  const Update *update = couplings->update;
  const CouplingPlan *plan = &couplings->plan;
  const int what = (flags & STEP_REMOVE_MOTION ? ADJUST_MOTION : 0) | (flags & STEP_END_CHAIN ? ADJUST_HEAT : 0) |
                   (flags & STEP_PRIME && update->forcings ? ADJUST_FROZEN : 0) |
                   (flags & (STEP_PISTON | STEP_RESCALE_BOX) ? ADJUST_BOX : 0) |
                   (flags & STEP_RESCALE_BOX && plan->barostat_scales_velocities ? ADJUST_VELOCITY_STRAIN : 0);
  if (what == 0) return SALTUS_OK;
  if (what & ADJUST_MOTION && couplings->moments)
    TIMED(queue, "removal of rotation", error, remove_rotation(couplings, queue.stream, error));
  const float rewind = what & ADJUST_MOTION && !(flags & STEP_PRIME) ? plan->motion_rewind : 0;
  const int count = max_int(update->decomposition->locals.home, 1);
  const saltus_launch_config config =
      update->device->simd == SIMD_NONE
          ? saltus_config_items(couplings->adjust, count, ADJUST_BLOCK)
          : saltus_config_blocks(couplings->adjust, divide_up(count, ADJUST_HOST_ATOMS), 1, 0);
  ENQUEUE(queue, "rescale", couplings->adjust, config, error, update->arrays->xq, update->v, update->group,
          couplings->motion_group, update->forcings, couplings->adjustment, update->arrays->cell,
          update->decomposition->locals.home, what, rewind);
  return SALTUS_OK;
}

saltus_status couplings_correct_box(Couplings *couplings, Queue queue, saltus_error *error) {
  const bool is_triclinic = is_sheared(couplings->update->system->input->state.box.m);
  const bool can_skew = couplings->plan.barostat.interval > 0 && (is_triclinic || couplings->plan.settings.has_shear);
  if (!can_skew && !couplings->deform.reduction) return SALTUS_OK;
  ENQUEUE(queue, "coupling", couplings->correct_box, saltus_config_blocks(couplings->correct_box, 1, 1, 0), error,
          couplings->update->arrays->cell, couplings->coupling);
  return SALTUS_OK;
}
