#include "output/thread.h"

#include <stdlib.h>
#include <time.h>

/* Two jobs may always wait, however large. */
enum { MIN_JOBS = 2, MAX_JOBS = 256, MAX_QUEUED_BYTES = 128 << 20 };

typedef struct Job {
  Arena arena; /* holds all that `record` points to */
  Record record;
  size_t bytes;
  bool is_incomplete; /* a copy found no memory */
} Job;

struct OutputThread {
  Recorder *recorder;
  pthread_t id;
  pthread_mutex_t mutex; /* guards all below */
  pthread_cond_t changed;
  Job jobs[MAX_JOBS]; /* a ring; a job leaves it when it has been written */
  int first, count;
  size_t bytes;
  bool finishing;
  saltus_error failure;
};

/* A launcher that has lost a rank asks the others to stop, and kills them a second later. They are waiting for that
 * rank, so only this thread can act. A signal handler cannot wake it. */
static saltus_status watch_for_stop(OutputThread *thread, saltus_error *error) {
  enum { PAUSE = 50000000, SECOND = 1000000000 };
  struct timespec until;
  (void)clock_gettime(CLOCK_REALTIME, &until);
  until.tv_sec += (until.tv_nsec + PAUSE) / SECOND;
  until.tv_nsec = (until.tv_nsec + PAUSE) % SECOND;
  pthread_cond_timedwait(&thread->changed, &thread->mutex, &until);
  if (atomic_load(thread->recorder->stop_requests) == 0) return SALTUS_OK;
  pthread_mutex_unlock(&thread->mutex);
  const saltus_status status = recorder_save_reserve(thread->recorder, error);
  pthread_mutex_lock(&thread->mutex);
  if (status != SALTUS_OK) thread->failure = *error;
  return status;
}

static void *work(void *self) {
  OutputThread *thread = self;
  saltus_error error = {0};
  pthread_mutex_lock(&thread->mutex);
  while (thread->count > 0 || !thread->finishing) {
    if (thread->count == 0 && thread->recorder->stop_requests && error.status == SALTUS_OK) {
      error.status = watch_for_stop(thread, &error);
      continue;
    }
    if (thread->count == 0) {
      pthread_cond_wait(&thread->changed, &thread->mutex);
      continue;
    }
    Job *job = &thread->jobs[thread->first];
    pthread_mutex_unlock(&thread->mutex);
    if (error.status == SALTUS_OK) error.status = recorder_write(thread->recorder, &job->record, &error);
    arena_release(&job->arena);
    pthread_mutex_lock(&thread->mutex);
    if (error.status != SALTUS_OK) thread->failure = error;
    thread->bytes -= job->bytes;
    thread->first = (thread->first + 1) % MAX_JOBS;
    thread->count--;
    pthread_cond_broadcast(&thread->changed);
  }
  pthread_mutex_unlock(&thread->mutex);
  return NULL;
}

static void destroy(OutputThread *thread) {
  pthread_cond_destroy(&thread->changed);
  pthread_mutex_destroy(&thread->mutex);
  free(thread);
}

saltus_status output_thread_start(Recorder *recorder, OutputThread **thread, saltus_error *error) {
  OutputThread *made = calloc(1, sizeof *made);
  if (!made) return FAIL(error, SALTUS_ERROR_MEMORY, "There is no memory for the output queue.");
  made->recorder = recorder;
  pthread_mutex_init(&made->mutex, NULL);
  pthread_cond_init(&made->changed, NULL);
  if (pthread_create(&made->id, NULL, work, made) != 0) {
    destroy(made);
    return FAIL(error, SALTUS_ERROR_MEMORY, "The output thread could not be started.");
  }
  *thread = made;
  return SALTUS_OK;
}

pthread_t output_thread_id(const OutputThread *thread) {
  return thread->id;
}

static const void *duplicate(Job *job, const void *from, size_t size, saltus_error *error) {
  void *copy = arena_take(&job->arena, 1, size, error);
  job->bytes += size;
  job->is_incomplete |= !copy;
  return copy ? memcpy(copy, from, size) : NULL;
}

static saltus_status copy_state(Job *job, const State *from, const State **to, saltus_error *error) {
  NEW(&job->arena, State, copy, 1, error);
  job->bytes += 2 * (size_t)from->atom_count * sizeof from->x[0];
  *to = copy;
  return state_clone(from, &job->arena, copy, error);
}

static saltus_status copy_record(const Recorder *recorder, const Record *record, Job *job, saltus_error *error) {
  const Report *from = &record->report;
  Report *to = &job->record.report;
  const int needs = record_needs(record->actions, recorder->mode);
  const size_t size = (size_t)recorder->input->topology.atom_count * sizeof from->x[0];
  job->record = *record;
  if (record->remark) job->record.remark = duplicate(job, record->remark, strlen(record->remark) + 1, error);
  if (record->side_files)
    job->record.side_files = duplicate(job, record->side_files, strlen(record->side_files) + 1, error);
  *to = (Report){.step = from->step, .contents = needs, .box = from->box};
  if (needs & REPORT_STATE) {
    TRY(copy_state(job, from->state, &to->state, error));
    to->origin = to->state;
    if (from->origin != from->state) TRY(copy_state(job, from->origin, &to->origin, error));
  }
  /* A state mostly has the frame's own arrays. */
  const bool shares = to->state && (const void *)from->x == from->state->x && (const void *)from->v == from->state->v;
  if (needs & REPORT_X) to->x = shares ? to->state->x : duplicate(job, from->x, size, error);
  if (needs & REPORT_V) to->v = shares ? to->state->v : duplicate(job, from->v, size, error);
  if (needs & REPORT_F) to->f = duplicate(job, from->f, size, error);
  if (needs & REPORT_ENERGIES) to->energies = duplicate(job, from->energies, sizeof *from->energies, error);
  if (needs & REPORT_MODULES)
    to->module_state = duplicate(job, from->module_state, modules_state_count(recorder->input) * sizeof(double), error);
  if (from->readings)
    to->readings = duplicate(job, from->readings, modules_reading_count(recorder->input) * sizeof(double), error);
  return job->is_incomplete ? SALTUS_ERROR_MEMORY : SALTUS_OK;
}

static bool has_room(const OutputThread *thread, const Job *job) {
  return thread->count < MIN_JOBS || (thread->count < MAX_JOBS && thread->bytes + job->bytes <= MAX_QUEUED_BYTES);
}

static saltus_status enqueue(OutputThread *thread, const Job *job, saltus_error *error) {
  pthread_mutex_lock(&thread->mutex);
  while (!has_room(thread, job)) pthread_cond_wait(&thread->changed, &thread->mutex);
  const saltus_status status = error_pass_on(&thread->failure, error);
  if (status == SALTUS_OK) {
    thread->jobs[(thread->first + thread->count++) % MAX_JOBS] = *job;
    thread->bytes += job->bytes;
    pthread_cond_broadcast(&thread->changed);
  }
  pthread_mutex_unlock(&thread->mutex);
  return status;
}

saltus_status output_thread_submit(OutputThread *thread, const Record *record, saltus_error *error) {
  Job job = {0};
  saltus_status status = copy_record(thread->recorder, record, &job, error);
  if (status == SALTUS_OK) status = enqueue(thread, &job, error);
  if (status != SALTUS_OK) arena_release(&job.arena);
  return status;
}

saltus_status output_thread_wait(OutputThread *thread, saltus_error *error) {
  pthread_mutex_lock(&thread->mutex);
  while (thread->count > 0) pthread_cond_wait(&thread->changed, &thread->mutex);
  const saltus_status status = error_pass_on(&thread->failure, error);
  pthread_mutex_unlock(&thread->mutex);
  return status;
}

saltus_status output_thread_finish(OutputThread *thread, saltus_error *error) {
  if (!thread) return SALTUS_OK;
  pthread_mutex_lock(&thread->mutex);
  thread->finishing = true;
  pthread_cond_broadcast(&thread->changed);
  pthread_mutex_unlock(&thread->mutex);
  pthread_join(thread->id, NULL);
  const saltus_status status = error_pass_on(&thread->failure, error);
  destroy(thread);
  return status;
}
