#include "engine/segment.h"

saltus_status segment_create(Simulation *simulation, Segment *segment, saltus_error *error) {
  saltus_device *device = simulation->device.handle;
  segment->simulation = simulation;
  TRY(BUILD_KERNELS(&simulation->device, segment, error, {"begin_segment", &segment->begin}));
  segment->record_bytes = sizeof(Tally) + saltus_buffer_size(dynamics_buffers(simulation->dynamics).observables) +
                          saltus_buffer_size(simulation->sums.readings);
  TRY(saltus_buffer_create(device, sizeof(int64_t), &segment->next_start, error));
  TRY(saltus_buffer_create(device, simulation->forces.plan.interval * segment->record_bytes, &segment->records, error));
  TRY(snapshot_create(&simulation->source, REPORT_X | REPORT_V, &segment->origin, error));
  TRY(snapshot_create(&simulation->source, REPORT_X | REPORT_V, &segment->cut, error));
  if (device_has_slow_events(&simulation->device)) return SALTUS_OK;
  /* A module may change its part of the state, or move particles, while the forces are computed. */
  if (simulation->device.simd != SIMD_NONE || simulation->decomposition.blocks_host || simulation->queue.profile ||
      simulation->forces.module_state || simulation->forces.relaxes)
    return SALTUS_OK;
  TRY(saltus_event_create(device, &segment->may_check, error));
  TRY(saltus_event_create(device, &segment->has_checked, error));
  return saltus_stream_create(device, SALTUS_PRIORITY_NORMAL, &segment->checks, error);
}

saltus_status segment_rewind(Segment *segment, int64_t step, saltus_error *error) {
  Device *device = &segment->simulation->device;
  segment->step = step;
  segment->offset = 0;
  TRY(saltus_clear(device->stream, segment->simulation->sums.status, error));
  TRY(device_upload(device, segment->next_start, &step, sizeof step, error));
  return device_wait(device, error);
}

saltus_status segment_begin(Segment *segment, saltus_error *error) {
  Simulation *simulation = segment->simulation;
  const Queue queue = simulation->queue;
  TRY(SALTUS_LAUNCH(queue.stream, segment->begin, saltus_config_items(segment->begin, 1, 1), error,
                    simulation->monitor.plan.interval, segment->next_start, simulation->sums.status));
  TRY(dynamics_prepare_lists(simulation->dynamics, queue, error));
  return snapshot_take(&simulation->source, queue, REPORT_X | REPORT_V, &segment->origin, error);
}

saltus_status segment_record(Segment *segment, Step step, saltus_error *error) {
  const Device *device = &segment->simulation->device;
  const StepSums *sums = &segment->simulation->sums;
  const saltus_buffer *observables = dynamics_buffers(segment->simulation->dynamics).observables;
  const size_t at = segment->record_count++ * segment->record_bytes;
  const size_t bytes = saltus_buffer_size(sums->readings);
  if (bytes) {
    const SumRange readings = {segment->records, at + segment->record_bytes - bytes, bytes};
    TRY(saltus_copy(device->stream, segment->records, readings.offset, sums->readings, 0, bytes, error));
    TRY(decomposition_sum(&segment->simulation->decomposition, segment->simulation->queue, &readings, 1, error));
  }
  if (!(step.flags & STEP_ENERGY)) return SALTUS_OK;
  TRY(saltus_copy(device->stream, segment->records, at, sums->tally, 0, sizeof(Tally), error));
  return saltus_copy(device->stream, segment->records, at + sizeof(Tally), observables, 0,
                     saltus_buffer_size(observables), error);
}

saltus_status segment_start_check(Segment *segment, Step step, saltus_error *error) {
  Simulation *simulation = segment->simulation;
  if (!monitor_checks_at(step.offset)) return SALTUS_OK;
  Queue queue = simulation->queue;
  if (segment->checks) {
    TRY(saltus_event_record(queue.stream, segment->may_check, error));
    TRY(saltus_stream_wait_event(segment->checks, segment->may_check, error));
    queue.stream = segment->checks;
  }
  const StepContext context = parts_context(simulation, queue, step);
  TRY(monitor_check(&simulation->monitor, &context, step.offset, error));
  TRY(snapshot_take_if_cut(&simulation->source, queue, step.offset, &segment->cut, error));
  return segment->checks ? saltus_event_record(queue.stream, segment->has_checked, error) : SALTUS_OK;
}

saltus_status segment_finish_check(Segment *segment, Step step, saltus_error *error) {
  Simulation *simulation = segment->simulation;
  const StepContext context = parts_context(simulation, simulation->queue, step);
  if (segment->checks && monitor_checks_at(step.offset))
    TRY(saltus_stream_wait_event(context.queue.stream, segment->has_checked, error));
  if (step.offset == 0) TRY(monitor_keep_build(&simulation->monitor, &context, error));
  return simulation->audit ? audit_step(simulation->audit, &context, error) : SALTUS_OK;
}
