#include "run/ensemble.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/paths.h"
#include "run/execute.h"
#include "run/run.h"

typedef struct Result {
  Outcome outcome;
  bool failed_with_another;
  saltus_error error;
} Result;

typedef struct Ensemble {
  const RunOptions *options;
  MemberGroup group;
  Arena arena;
  pthread_mutex_t mutex; /* guards the console, and holds the threads back until all exist */
  bool cancelled;
  Backlog *backlogs; /* one for each device */
  int backlog_count;
} Ensemble;

typedef struct Worker {
  Ensemble *ensemble;
  pthread_t thread;
  RunOptions options;
  Result result;
} Worker;

static saltus_status check_name(const char *folder, const char *name, bool written, saltus_error *error) {
  if (!name) return SALTUS_OK;
  if (written && *name == '/') {
    return FAIL(error, SALTUS_ERROR_ARGUMENT,
                "With -multidir, every simulation would write %s. Give a name within its folder.", name);
  }
  return path_check(*name == '/' ? name : path_format("%s/%s", folder, name).text, error);
}

saltus_status ensemble_check_names(const RunOptions *options, saltus_error *error) {
  for (int f = 0; f < options->folder_count; f++) {
    const char *folder = options->folders[f];
    if (!*folder) return FAIL(error, SALTUS_ERROR_ARGUMENT, "A folder of -multidir has no name.");
    for (int kind = 0; kind < OUTPUT_COUNT; kind++) TRY(check_name(folder, options->files.output[kind], true, error));
    TRY(check_name(folder, options->timeline, true, error));
    TRY(check_name(folder, options->files.input, false, error));
  }
  return SALTUS_OK;
}

static saltus_status move_name(const char *folder, const char **name, Arena *arena, saltus_error *error) {
  if (!*name || **name == '/') return SALTUS_OK;
  const size_t size = strlen(folder) + strlen(*name) + 1;
  NEW(arena, char, moved, size, error);
  (void)snprintf(moved, size, "%s%s", folder, *name);
  *name = moved;
  return SALTUS_OK;
}

saltus_status ensemble_enter_folder(RunOptions *options, int index, Arena *arena, saltus_error *error) {
  const char *given = options->folders[index];
  options->files.folder = "";
  TRY(move_name(path_format("%s%s", given, given[strlen(given) - 1] == '/' ? "" : "/").text, &options->files.folder,
                arena, error));
  /* PLUMED changes the process's working folder. */
  Path here;
  if (options->files.plumed && !getcwd(here.text, PATH_MAX_GIVEN / 2))
    return FAIL(error, SALTUS_ERROR_FILE, "Cannot name the working folder: %s.", errno_text(errno).text);
  if (options->files.plumed) TRY(move_name(path_format("%s/", here.text).text, &options->files.folder, arena, error));
  const char **tables = NULL;
  ALLOCATE(arena, tables, options->table_count, error);
  for (int t = 0; t < options->table_count; t++) {
    tables[t] = options->tables[t];
    TRY(move_name(options->files.folder, &tables[t], arena, error));
  }
  options->tables = tables;
  for (int kind = 0; kind < OUTPUT_COUNT; kind++)
    TRY(move_name(options->files.folder, &options->files.output[kind], arena, error));
  const char **const others[] = {&options->files.input, &options->files.resume_from, &options->files.rerun,
                                 &options->files.methods.awh, &options->timeline};
  for (size_t i = 0; i < COUNT_OF(others); i++) TRY(move_name(options->files.folder, others[i], arena, error));
  return SALTUS_OK;
}

/* A folder may be named twice, or an output may lead out of it. */
static saltus_status check_folder(const RunOptions *given, int index, saltus_error *error) {
  const char *folder = given->folders[index];
  struct stat facts;
  if (stat(folder, &facts) != 0 || !S_ISDIR(facts.st_mode))
    return FAIL(error, SALTUS_ERROR_FILE, "There is no such folder.");
  for (int kind = 0; kind < OUTPUT_COUNT; kind++) {
    const char *name = given->files.output[kind];
    if (kind != OUTPUT_LOG && !(name && strchr(name, '/'))) continue;
    const Path own = path_folder(path_format("%s/%s", folder, name).text);
    for (int other = 0; other < index; other++) {
      if (!path_same_file(own.text, path_folder(path_format("%s/%s", given->folders[other], name).text).text)) continue;
      return FAIL(error, SALTUS_ERROR_ARGUMENT, "Its %s would be that of the simulation in %s too.", name,
                  given->folders[other]);
    }
  }
  return SALTUS_OK;
}

/* Each line gets the member's folder. */
static void say(void *self, const char *text) {
  const Worker *worker = self;
  const RunOptions *given = worker->ensemble->options;
  Buffer lines = {0};
  for (const char *line = text; *line; line += strspn(line, "\n")) {
    const int length = (int)strcspn(line, "\n");
    if (length > 0) buffer_printf(&lines, "%s: %.*s\n", given->folders[worker->options.member->index], length, line);
    line += length;
  }
  buffer_append(&lines, "", 1);
  pthread_mutex_lock(&worker->ensemble->mutex);
  given->console.say(given->console.self, lines.failed ? text : (const char *)lines.data);
  pthread_mutex_unlock(&worker->ensemble->mutex);
  buffer_release(&lines);
}

static void show_progress(void *self, const Progress *progress) {
  Ensemble *ensemble = ((const Worker *)self)->ensemble;
  pthread_mutex_lock(&ensemble->mutex);
  ensemble->options->console.progress(ensemble->options->console.self, progress);
  pthread_mutex_unlock(&ensemble->mutex);
}

/* It holds no file meanwhile, so it starts from the beginning, as a run on its own. It takes the device of those before
 * it: if that is full or has failed by then, another would give other bits. */
static saltus_status run_when_admitted(const Worker *worker, Outcome *outcome, saltus_error *error) {
  RunOptions alone = worker->options;
  alone.member = NULL;
  alone.simulation.device = alone.ticket.backlog->device.label;
  for (;;) {
    backlog_wait_for_set_up(alone.ticket);
    *outcome = run_reason_not_to_start(&alone);
    if (*outcome != OUTCOME_FINISHED) return SALTUS_OK;
    const saltus_status status = run_execute(&alone, outcome, error);
    if (!backlog_withdraw(alone.ticket)) return status;
  }
}

static void *work(void *self) {
  Worker *worker = self;
  Ensemble *ensemble = worker->ensemble;
  Member *member = worker->options.member;
  Result *result = &worker->result;
  pthread_mutex_lock(&ensemble->mutex);
  const bool cancelled = ensemble->cancelled;
  pthread_mutex_unlock(&ensemble->mutex);
  if (cancelled) return NULL;

  result->outcome = OUTCOME_FAILED;
  saltus_status status = check_folder(ensemble->options, member->index, &result->error);
  if (status == SALTUS_OK) {
    status = run_execute(&worker->options, &result->outcome, &result->error);
    if (status == SALTUS_OK && member->deferred) status = run_when_admitted(worker, &result->outcome, &result->error);
    if (member->released && !member->failed_with_another) backlog_leave(worker->options.ticket);
  } else {
    (void)run_call_followers(&worker->options, NULL, NULL);
  }
  result->error.status = status;
  result->failed_with_another = member->failed_with_another;
  if (status != SALTUS_OK && member->released && !member->failed_with_another && member->group->count > 1 &&
      !ranks_are_alarmed(member->group->leaders)) {
    say(worker, result->error.message);
    say(worker, "This simulation has failed. The others go on.");
  }
  member_leave(member);
  member->own = result;
  member->own_bytes = sizeof *result;
  return NULL;
}

static saltus_status set_up_worker(Ensemble *ensemble, const Placement *placement, int slot, Worker *worker,
                                   saltus_error *error) {
  RunOptions *options = &worker->options;
  *worker = (Worker){.ensemble = ensemble, .options = *ensemble->options};
  options->member = &ensemble->group.members[slot];
  options->console.self = worker;
  options->console.say = say;
  options->console.progress = options->member->index == 0 && options->console.progress ? show_progress : NULL;
  options->simulation.in_ensemble = true;
  options->simulation.tuning.shares_device = options->pin.beside_others = ensemble->group.present > 1;
  TRY(ensemble_enter_folder(options, options->member->index, &ensemble->arena, error));
  return placement_apply(placement, slot, &ensemble->arena, options, error);
}

/* Workers with one device are consecutive. */
static saltus_status hand_out_tickets(Ensemble *ensemble, Worker *workers, int count, saltus_error *error) {
  ALLOCATE(&ensemble->arena, ensemble->backlogs, count, error);
  for (int first = 0, end = 0; first < count; first = end) {
    const char *device = workers[first].options.simulation.device;
    while (end < count && (!device || strcmp(workers[end].options.simulation.device, device) == 0)) end++;
    Backlog *backlog = ensemble->backlogs + ensemble->backlog_count;
    Capacity capacity;
    TRY(placement_capacity(device, &capacity, error));
    TRY(backlog_create(end - first, capacity.simulations, capacity.bytes, &ensemble->arena, backlog, error));
    ensemble->backlog_count++;
    for (int w = first; w < end; w++) workers[w].options.ticket = (Ticket){backlog, w - first};
  }
  return SALTUS_OK;
}

static saltus_status run_workers(Ensemble *ensemble, const Placement *placement, saltus_error *error) {
  const int count = ensemble->group.present;
  NEW(&ensemble->arena, Worker, workers, count, error);
  for (int slot = 0; slot < count; slot++) TRY(set_up_worker(ensemble, placement, slot, &workers[slot], error));
  TRY(hand_out_tickets(ensemble, workers, count, error));
  int started = 1;
  pthread_mutex_lock(&ensemble->mutex);
  while (started < count && pthread_create(&workers[started].thread, NULL, work, &workers[started]) == 0) started++;
  ensemble->cancelled = started < count;
  pthread_mutex_unlock(&ensemble->mutex);
  work(workers);
  for (int slot = 1; slot < started; slot++) pthread_join(workers[slot].thread, NULL);
  if (!ensemble->cancelled) return SALTUS_OK;
  return FAIL(error, SALTUS_ERROR_MEMORY, "Only %d of %d threads for the simulations could be started.", started,
              count);
}

static bool fail_alike(const Result *a, const Result *b) {
  return a->error.status == b->error.status && strcmp(a->error.message, b->error.message) == 0;
}

/* Each different failure is told once, after the folders that had it. */
static saltus_status sum_up(const RunOptions *options, const Result *results, Outcome *outcome, saltus_error *error) {
  const int count = options->folder_count;
  *outcome = OUTCOME_FINISHED;
  error_set(error, SALTUS_OK, "%s", "");
  for (const Result *result = results; result < results + count; result++) {
    if (result->failed_with_another) continue;
    if (result->outcome > *outcome) *outcome = result->outcome;
    int earlier = 0;
    int alike = 0;
    for (const Result *other = results; other < results + count; other++) {
      earlier += other < result && fail_alike(other, result);
      alike += fail_alike(other, result);
    }
    if (result->error.status == SALTUS_OK || earlier > 0) continue;
    if (error->status != SALTUS_OK) error_append(error, "\n");
    const char *folder = options->folders[result - results];
    const bool names_itself = strstr(result->error.message, path_format("%s/", folder).text) == result->error.message;
    for (int m = 0, left = alike; m < count && alike < count && !names_itself; m++) {
      if (fail_alike(&results[m], result)) error_append(error, "%s%s ", options->folders[m], --left > 0 ? "," : ":");
    }
    error_append(error, "%s", result->error.message);
    if (error->status == SALTUS_OK) error->status = result->error.status;
  }
  return error->status;
}

saltus_status ensemble_execute(const RunOptions *options, Ranks *leaders, const Placement *placement, Outcome *outcome,
                               saltus_error *error) {
  Ensemble ensemble = {.options = options};
  saltus_status status = members_create(&ensemble.group, options->folder_count, leaders, &ensemble.arena, error);
  if (status == SALTUS_OK) {
    const void *results = NULL;
    pthread_mutex_init(&ensemble.mutex, NULL);
    status = run_workers(&ensemble, placement, error);
    if (status == SALTUS_OK) status = members_collect(&ensemble.group, sizeof(Result), &results, error);
    if (status == SALTUS_OK) status = sum_up(options, results, outcome, error);
    for (int b = 0; b < ensemble.backlog_count; b++) backlog_release(ensemble.backlogs + b);
    pthread_mutex_destroy(&ensemble.mutex);
    members_release(&ensemble.group);
  }
  arena_release(&ensemble.arena);
  return status;
}
