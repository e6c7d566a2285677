#include "engine/pipeline.h"

#include <time.h>

#include "device/merge/merging.h"
#include "engine/energies.h"
#include "engine/faults.h"
#include "engine/readings.h"
#include "engine/rollback.h"

enum {
  DEPTH = 3,
  KEPT_STEPS = 512,
  SMALL_PARTS_BYTES = 16384, /* of a state, beside x and v */
  RECORDED = REPORT_ENERGIES | REPORT_READINGS,
  PER_ATOM = REPORT_X | REPORT_V | REPORT_F,
  /* A snapshot has one place on the device, and these should be reported without delay. */
  ENDS_BATCH = PER_ATOM | REPORT_STATE | REPORT_MODULES | REPORT_STEP | REPORT_LAST
};

_Static_assert(KEPT_STEPS >= DEPTH * LIST_MAX_INTERVAL, "What each pending step wants is kept.");

/* A batch that was launched and has not been reported on, and the pinned memory for what it sends back. */
typedef struct PendingBatch {
  Batch batch;
  int64_t first_step;
  saltus_event *done;
  Status *status;
  char *records;
  HostSnapshot snapshot, origin, before_kick;
} PendingBatch;

typedef struct Pipeline {
  Segment segment;
  Graphs graphs;
  Rollback rollback;
  PendingBatch pending[DEPTH];
  State state, origin;    /* for reports; their x and v are a pending batch's */
  bool is_merging;        /* the steps under way, with other simulations' */
  int64_t first_step;     /* of those */
  int64_t unasked;        /* the first step that the observer has not been asked about */
  int wanted[KEPT_STEPS]; /* its answers, since steps may have to be launched again */
} Pipeline;

static saltus_status pipeline_create(Simulation *simulation, saltus_error *error) {
  Device *device = &simulation->device;
  const State *start = &simulation->system.input->state;
  NEW(&device->arena, Pipeline, pipeline, 1, error);
  TRY(segment_create(simulation, &pipeline->segment, error));
  TRY(graphs_create(simulation, &pipeline->graphs, error));
  pipeline->rollback = (Rollback){.segment = &pipeline->segment, .graphs = &pipeline->graphs};
  State *const states[] = {&pipeline->state, &pipeline->origin, &pipeline->rollback.state};
  for (size_t s = 0; s < COUNT_OF(states); s++)
    TRY(state_create(states[s], 0, start->temperature_group_count, start->chain_length, &device->arena, error));
  for (PendingBatch *pending = pipeline->pending; pending < pipeline->pending + DEPTH; pending++) {
    void *memory = NULL;
    TRY(saltus_event_create(device->handle, &pending->done, error));
    TRY(saltus_pinned_create(device->handle, sizeof(Status) + saltus_buffer_size(pipeline->segment.records), &memory,
                             error));
    pending->status = memory;
    pending->records = (char *)(pending->status + 1);
  }
  const size_t state_bytes = 2 * sizeof(float4) * simulation->system.atoms.count + SMALL_PARTS_BYTES;
  if (device->merges) TRY(device_create_staging(device, state_bytes, error));
  simulation->pipeline = pipeline;
  return SALTUS_OK;
}

static int *wanted_in(Pipeline *pipeline, int64_t step) {
  return &pipeline->wanted[(uint64_t)step % KEPT_STEPS];
}

static int wanted_last(Pipeline *pipeline, const PendingBatch *pending) {
  return *wanted_in(pipeline, pending->first_step + pending->batch.count - 1);
}

/* Tighter lists have shorter segments than the others' have. In lockstep, no other will come to steps that are launched
 * again. Otherwise the group must wait for the next batch, even if the observer now wakes the others first. */
static bool keep_up_with_group(const Simulation *simulation) {
  const Pipeline *pipeline = simulation->pipeline;
  const bool is_behind = simulation->in_lockstep && pipeline->segment.step < pipeline->unasked;
  const bool keeps_up = pipeline->is_merging && simulation->monitor.level == 0 && !is_behind;
  (keeps_up ? merging_resume : merging_pause)(simulation->queue.stream);
  return keeps_up;
}

/* The others may not have such a step, as after an exchange, and it would put this simulation a launch behind them. */
static bool is_lone_first_step(Pipeline *pipeline, const PendingBatch *pending) {
  return pending->first_step == pipeline->first_step && pending->batch.count == 1 &&
         !(wanted_last(pipeline, pending) & REPORT_LAST);
}

/* Takes the next steps, until one ends the batch. One in which a method on the host has work is a batch of its own. */
static saltus_status plan_batch(Simulation *simulation, const Observer *observer, PendingBatch *pending,
                                saltus_error *error) {
  Pipeline *pipeline = simulation->pipeline;
  HostTerm *host = simulation->host;
  bool is_alone = observer->before != NULL;
  Batch *batch = &pending->batch;
  *batch = (Batch){.first_offset = pipeline->segment.offset};
  pending->first_step = pipeline->segment.step;
  const bool may_merge = keep_up_with_group(simulation);
  int wanted = 0;
  do {
    const int64_t step = pipeline->segment.step;
    if (step == pipeline->unasked) *wanted_in(pipeline, pipeline->unasked++) = observer->wants(observer->self, step);
    if (host) TRY(host_term_plan(host, simulation->queue.stream, step, error));
    is_alone |= host && host_term_need(host, step) != HOST_IDLE;
    if (is_alone && batch->count > 0) break;
    pipeline->segment.step++;
    wanted = *wanted_in(pipeline, step);
    batch->flags[batch->count++] =
        dynamics_flags(simulation->dynamics, step) | modules_step_flags(simulation->system.input, step) |
        (host ? host_term_flags(host, step) : 0) | (wanted & REPORT_F ? STEP_TRUE_FORCES : 0) |
        (wanted & RECORDED ? STEP_READINGS : 0) |
        (wanted & REPORT_ENERGIES ? STEP_ENERGY | STEP_VIRIAL | STEP_TRUE_FORCES : 0);
    pipeline->segment.offset =
        pipeline->segment.step % simulation->monitor.plan.interval == 0 ? 0 : pipeline->segment.offset + 1;
  } while (pipeline->segment.offset > 0 && !(wanted & ENDS_BATCH) && !is_alone);
  batch->shown = (wanted & (PER_ATOM | REPORT_MODULES)) | (wanted & REPORT_STATE ? REPORT_X | REPORT_V : 0);
  if (simulation->before_kick.parts[SNAPSHOT_HEAD]) batch->shown |= wanted & REPORT_STATE;
  batch->is_merged = may_merge && !is_lone_first_step(pipeline, pending);
  return SALTUS_OK;
}

/* A driver spins while it waits, and an ensemble may have more members than the host has cores. */
static saltus_status await(const Simulation *simulation, saltus_event *event, saltus_error *error) {
  bool done = !simulation->device.tuning.shares_device;
  while (!done) {
    TRY(saltus_event_query(event, &done, error));
    if (!done) (void)nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
  }
  return saltus_event_wait(event, error);
}

/* The device works on the other forces while a method on the host does its own. After a fault that method is left
 * out. */
static saltus_status launch_stages(Simulation *simulation, const PendingBatch *pending, saltus_error *error) {
  Segment *segment = &simulation->pipeline->segment;
  Graphs *graphs = &simulation->pipeline->graphs;
  HostTerm *host = simulation->host;
  const HostNeed need = host ? host_term_need(host, pending->first_step) : HOST_IDLE;
  Batch batch = pending->batch;
  int left = STAGES_PLAIN;
  if (need >= HOST_POSITIONS) {
    batch.stages = (Stages){STAGE_BEGIN | (need == HOST_ENERGY ? STAGE_FORCES | STAGE_SEND_LATE : STAGE_SEND_EARLY),
                            host_term_question_room(host)};
    TRY(batch_launch(segment, &batch, graphs, error));
    TRY(host_term_send(host, simulation->queue, error));
    batch.stages = (Stages){.bits = STAGE_FORCES};
    if (need == HOST_POSITIONS) TRY(batch_launch(segment, &batch, graphs, error));
    TRY(await(simulation, host->sent, error));
    TRY(host_term_answer(host, simulation->queue, error));
    left = STAGE_MOVE;
  }
  const bool adds = host && host_term_need(host, pending->first_step) == HOST_ANSWERED;
  batch.stages = adds ? (Stages){left | STAGE_ADD, host_term_answer_room(host)} : (Stages){.bits = left};
  return batch_launch(segment, &batch, graphs, error);
}

/* A step that a method on the host has answered needs no copy of the status, unless it is reported or ends its segment:
 * a fault in it leaves the next step unanswered. */
static bool is_silent(Simulation *simulation, const Observer *observer, const PendingBatch *pending) {
  return simulation->host && host_term_need(simulation->host, pending->first_step) == HOST_ANSWERED &&
         !observer->before && !wanted_last(simulation->pipeline, pending) && simulation->pipeline->segment.offset > 0;
}

/* Launches the next batch, and the silent ones before it. */
static saltus_status launch_batch(Simulation *simulation, const Observer *observer, PendingBatch *pending,
                                  saltus_error *error) {
  Segment *segment = &simulation->pipeline->segment;
  const Batch *batch = &pending->batch;
  const Queue queue = simulation->queue;
  do {
    TRY(plan_batch(simulation, observer, pending, error));
    saltus_range_push("steps");
    const saltus_status launched = launch_stages(simulation, pending, error);
    saltus_range_pop();
    TRY(launched);
  } while (is_silent(simulation, observer, pending));

  size_t bytes = 0;
  for (int n = 0; n < batch->count; n++) bytes += batch->flags[n] & STEP_READINGS ? segment->record_bytes : 0;
  if (bytes) {
    TIMED(queue, "copy to the host: energies", error,
          saltus_download_async(queue.stream, pending->records, segment->records, 0, bytes, error));
  }
  if (batch->shown)
    TRY(snapshot_fetch(&simulation->source, queue, batch->shown, &simulation->snapshot, &pending->snapshot, error));
  if (batch->shown & REPORT_STATE)
    TRY(snapshot_fetch(&simulation->source, queue, REPORT_X | REPORT_V, &simulation->before_kick, &pending->before_kick,
                       error));
  if (wanted_last(simulation->pipeline, pending) & REPORT_STATE) {
    TRY(snapshot_fetch(&simulation->source, queue, REPORT_X | REPORT_V, &segment->origin, &pending->origin, error));
  }
  TIMED(queue, "copy to the host: status", error,
        saltus_download_async(queue.stream, pending->status, simulation->sums.status, 0, sizeof(Status), error));
  return saltus_event_record(queue.stream, pending->done, error);
}

/* Reports on the batch's first `count` steps. */
static saltus_status report_batch(Simulation *simulation, const PendingBatch *pending, int count,
                                  const Observer *observer, saltus_error *error) {
  Pipeline *pipeline = simulation->pipeline;
  const char *record = pending->records;
  for (int n = 0; n < count; n++) {
    Report report = {.step = pending->first_step + n, .contents = *wanted_in(pipeline, pending->first_step + n)};
    const int offset = pending->batch.first_offset + n;
    if (report.contents & REPORT_ENERGIES) {
      energies_in_motion((const Tally *)record, (const Observables *)(record + sizeof(Tally)),
                         simulation->system.input->parameters.temperature_group_count, &simulation->energies);
      report.energies = &simulation->energies;
      report.box = simulation->energies.box;
    }
    if (report.contents & RECORDED) {
      record += pipeline->segment.record_bytes;
      readings_finish(&simulation->forces, report.step,
                      (const Sum *)(record - saltus_buffer_size(simulation->sums.readings)),
                      report.energies ? &simulation->energies : NULL, simulation->readings);
      report.readings = simulation->readings;
    }
    if (report.contents & (PER_ATOM | REPORT_STATE)) snapshot_fill_report(&pending->snapshot, &report);
    if (report.contents & REPORT_MODULES)
      report.module_state = snapshot_module_state(&simulation->source, &pending->snapshot);
    if (report.contents & REPORT_STATE) {
      snapshot_fill_state(&simulation->source, &pending->origin, report.step - offset, &pipeline->origin);
      const bool before_kick = pending->batch.shown & REPORT_STATE;
      snapshot_fill_state(&simulation->source, before_kick ? &pending->before_kick : &pending->snapshot, report.step,
                          &pipeline->state);
      report.origin = &pipeline->origin;
      const bool is_origin =
          offset == 0 && (before_kick || !IS_VELOCITY_VERLET(simulation->system.input->parameters.integrator));
      report.state = is_origin ? &pipeline->origin : &pipeline->state;
    }
    if (report.contents) TRY(observer->report(observer->self, &report, error));
  }
  return SALTUS_OK;
}

/* The device's status then names the first fault of any rank too. */
static saltus_status agree_on_faults(const Simulation *simulation, Status *status, saltus_error *error) {
  const Status own = *status;
  TRY(decomposition_agree_on_faults(&simulation->decomposition, status, error));
  return status->faults != own.faults || status->first_fault != own.first_fault
             ? saltus_upload(simulation->queue.stream, simulation->sums.status, 0, status, sizeof *status, error)
             : SALTUS_OK;
}

/* `*must_repeat`: the lists had a fault, so this batch's later steps and all later batches must be launched again. */
static saltus_status complete_batch(Simulation *simulation, PendingBatch *pending, const Observer *observer,
                                    bool *must_repeat, saltus_error *error) {
  TRY(await(simulation, pending->done, error));
  TRY(agree_on_faults(simulation, pending->status, error));
  const Status status = *pending->status;
  *must_repeat = status.faults != 0;
  if (!status.faults) return report_batch(simulation, pending, pending->batch.count, observer, error);
  merging_pause(simulation->queue.stream);
  const int good_steps =
      min_int(fault_offset(status.first_fault) - pending->batch.first_offset, pending->batch.count - 1);
  TRY(report_batch(simulation, pending, good_steps, observer, error));
  const bool can_go_on = fault_kind(status.first_fault) == FAULT_LIST_ROOM || fault_changes_level(status.first_fault);
  return can_go_on ? rollback_renew_lists(&simulation->pipeline->rollback, &status, error)
                   : fault_explain(&simulation->system, &status, error);
}

/* A method on the host must not go past a step that it could not do, nor past one whose state is to be reported. */
static bool holds_host_back(const Simulation *simulation, const PendingBatch *pending) {
  return host_term_need(simulation->host, pending->first_step) >= HOST_POSITIONS ||
         wanted_last(simulation->pipeline, pending) & REPORT_STATE;
}

/* Batches are numbered; those from `completed` to `launched` are pending. A step that builds or checks the lists may
 * have to be launched again, so with a `before` hook, none follows until it is complete. */
static saltus_status keep_launching(Simulation *simulation, const Observer *observer, saltus_status *refusal,
                                    saltus_error *error) {
  Pipeline *pipeline = simulation->pipeline;
  int64_t launched = 0;
  /* The host has done a batch when the launch returns, so more of them would only make its reports late. Ranks
   * wait for each other within a batch. */
  const int depth = simulation->device.simd == SIMD_NONE && !simulation->decomposition.blocks_host ? DEPTH : 1;
  int64_t awaited = 0;
  bool ended = false;
  pipeline->first_step = pipeline->unasked = pipeline->segment.step;
  for (int64_t completed = 0; !ended || completed < launched; completed++) {
    for (; !ended && launched < completed + depth && completed >= awaited; launched++) {
      if (observer->before && pipeline->segment.step == pipeline->unasked)
        *refusal = observer->before(observer->self, pipeline->segment.step, error);
      ended = *refusal != SALTUS_OK;
      if (ended) break;
      if (observer->before && (pipeline->segment.offset == 0 || monitor_checks_at(pipeline->segment.offset)))
        awaited = launched + 1;
      PendingBatch *pending = &pipeline->pending[launched % DEPTH];
      TRY(launch_batch(simulation, observer, pending, error));
      ended = wanted_last(pipeline, pending) & REPORT_LAST;
      if (ended) merging_pause(simulation->queue.stream);
      if (simulation->host && holds_host_back(simulation, pending)) awaited = launched + 1;
    }
    bool must_repeat = false;
    if (completed < launched)
      TRY(complete_batch(simulation, &pipeline->pending[completed % DEPTH], observer, &must_repeat, error));
    if (!must_repeat) continue;
    launched = completed + 1;
    ended = false;
  }
  return SALTUS_OK;
}

static saltus_status check_start(Simulation *simulation, const State *state, saltus_error *error) {
  Status status;
  TRY(saltus_download(simulation->queue.stream, &status, simulation->sums.status, 0, sizeof status, error));
  TRY(agree_on_faults(simulation, &status, error));
  status.segment_start = state->step;
  return status.faults ? fault_explain(&simulation->system, &status, error) : SALTUS_OK;
}

/* A term's constraints and the integrator's may hold the same atoms, and meeting either then breaks the other. Met in
 * turn, they come to agree. */
static saltus_status begin_terms(Simulation *simulation, int64_t step, saltus_error *error) {
  enum { TURNS = 30 };
  Forces *forces = &simulation->forces;
  bool constrains = false;
  for (int t = 0; t < forces->term_count; t++) constrains |= forces->terms[t].begin != NULL;
  for (int turn = 0; constrains && turn < TURNS; turn++) {
    TRY(forces_begin(forces, simulation->queue, step, error));
    TRY(dynamics_tidy(simulation->dynamics, simulation->queue, error));
  }
  return forces_begin(forces, simulation->queue, step, error);
}

saltus_status pipeline_load(Simulation *simulation, const State *state, bool fresh, saltus_error *error) {
  if (!simulation->dynamics) return FAIL(error, SALTUS_ERROR_ARGUMENT, "This simulation was not made for dynamics.");
  if (!simulation->pipeline) TRY(pipeline_create(simulation, error));
  TRY((fresh ? rollback_load : rollback_reload)(&simulation->pipeline->rollback, state, error));
  if (simulation->host) host_term_rewind(simulation->host, state->step);
  if (!fresh) return SALTUS_OK;
  TRY(begin_terms(simulation, state->step, error));
  TRY(dynamics_begin(simulation->dynamics, simulation->queue, error));
  return check_start(simulation, state, error);
}

saltus_status pipeline_constrain(Simulation *simulation, const State *state, saltus_error *error) {
  TRY(pipeline_load(simulation, state, false, error));
  TRY(dynamics_tidy(simulation->dynamics, simulation->queue, error));
  TRY(sites_build(&simulation->sites, simulation->queue, SITES_ALL, true, NULL, error));
  return check_start(simulation, state, error);
}

saltus_status pipeline_amend(Simulation *simulation, const State *state, saltus_error *error) {
  TRY(forces_load(&simulation->forces, state, error));
  return segment_rewind(&simulation->pipeline->segment, state->step, error);
}

static saltus_status advance(Simulation *simulation, const Observer *observer, bool merges, saltus_error *error) {
  saltus_status refusal = SALTUS_OK;
  simulation->pipeline->is_merging = merges;
  const saltus_status status = keep_launching(simulation, observer, &refusal, error);
  merging_pause(simulation->queue.stream);
  /* After a failure, batches are still pending. A stream that was merged gets its own queue back. */
  if (status != SALTUS_OK || merges) saltus_stream_wait(simulation->queue.stream, NULL);
  return status != SALTUS_OK ? status : refusal;
}

saltus_status pipeline_advance(Simulation *simulation, const Observer *observer, saltus_error *error) {
  return advance(simulation, observer, simulation->device.merges && !observer->before, error);
}

saltus_status pipeline_preview(Simulation *simulation, const Observer *observer, saltus_error *error) {
  TRY(rollback_save(&simulation->pipeline->rollback, error));
  const saltus_status status = advance(simulation, observer, false, error);
  TRY(rollback_restore(&simulation->pipeline->rollback, error));
  return status;
}

saltus_status pipeline_read_snapshot(Simulation *simulation, const State **state, saltus_error *error) {
  Pipeline *pipeline = simulation->pipeline;
  *state = &pipeline->rollback.state;
  return rollback_fetch(&pipeline->rollback, &simulation->snapshot, pipeline->segment.step, error);
}

saltus_status pipeline_read_state(Simulation *simulation, const State **state, saltus_error *error) {
  TRY(snapshot_take(&simulation->source, simulation->queue, REPORT_X | REPORT_V, &simulation->snapshot, error));
  return pipeline_read_snapshot(simulation, state, error);
}

saltus_status pipeline_read_origin(Simulation *simulation, const State **state, saltus_error *error) {
  Pipeline *pipeline = simulation->pipeline;
  Status status;
  *state = &pipeline->rollback.state;
  TRY(saltus_download(simulation->queue.stream, &status, simulation->sums.status, 0, sizeof status, error));
  return rollback_fetch(&pipeline->rollback, &pipeline->segment.origin, status.segment_start, error);
}

void pipeline_forget_graphs(Simulation *simulation) {
  if (simulation->pipeline) graphs_forget(&simulation->pipeline->graphs);
}
