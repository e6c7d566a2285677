#include "comm/ranks.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/clock.h"
#include "comm/launcher.h"

/* MPI counts in ints. */
enum { MOST_BYTES = 1 << 30, POLLS_BETWEEN_IDLE_WORK = 8, POLLS_BETWEEN_RESTS = 32 };

static const double EAGER_SECONDS = 0.02; /* a longer wait is for a file or a compiler, and sleeps */
static const double LINGER_SECONDS = 30;

typedef struct Job {
  const Transport *transport;
  Arena arena;
  int index, count;
  int64_t node; /* its first rank */
  bool takes_cuda;
  saltus_error alarm;
} Job;

struct Ranks {
  Job *job;
  void *group;
  int index, count;
  bool share_node;
  IdleWork idle_work;
};

int ranks_count(const Ranks *ranks) {
  return ranks ? ranks->count : 1;
}

int ranks_index(const Ranks *ranks) {
  return ranks ? ranks->index : 0;
}

int ranks_node(const Ranks *ranks) {
  return ranks ? (int)ranks->job->node : 0;
}

bool ranks_share_node(const Ranks *ranks) {
  return !ranks || ranks->share_node;
}

bool ranks_take_cuda(const Ranks *ranks) {
  return ranks && ranks->job->takes_cuda;
}

bool ranks_are_threads(const Ranks *ranks) {
  return ranks && !ranks->job->transport->start;
}

const void *ranks_communicator(const Ranks *ranks) {
  return ranks->job->transport->communicator(ranks->group);
}

bool ranks_are_alarmed(const Ranks *ranks) {
  return ranks && ranks->job->alarm.status != SALTUS_OK;
}

void ranks_alarm(Ranks *ranks, const saltus_error *cause) {
  if (!ranks || ranks_are_alarmed(ranks)) return;
  Job *job = ranks->job;
  job->alarm = *cause;
  error_prefix(&job->alarm, "Rank %d of %d failed: ", job->index, job->count);
  job->transport->raise_alarm(ranks->group, &job->alarm);
}

static saltus_status check(Ranks *ranks, int code, saltus_error *error) {
  if (code) {
    saltus_error cause = {.status = SALTUS_ERROR_DEVICE};
    ranks->job->transport->explain(code, cause.message, sizeof cause.message);
    ranks_alarm(ranks, &cause);
  }
  return error_pass_on(&ranks->job->alarm, error);
}

#define BEGIN(ranks, error, call, ...) \
  check(ranks, ranks_are_alarmed(ranks) ? 0 : (ranks)->job->transport->call((ranks)->group, __VA_ARGS__), error)

static void nap(void) {
  (void)nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
}

void ranks_set_idle_work(Ranks *ranks, IdleWork idle_work) {
  if (ranks) ranks->idle_work = idle_work;
}

/* Its failure is an alarm, since messages may be under way. */
static saltus_status advance_idle_work(Ranks *ranks, saltus_error *error) {
  bool is_done = false;
  saltus_error cause;
  if (ranks->idle_work.advance(ranks->idle_work.self, &is_done, &cause) != SALTUS_OK) ranks_alarm(ranks, &cause);
  if (is_done) ranks->idle_work = (IdleWork){0};
  return check(ranks, 0, error);
}

saltus_status ranks_await(Ranks *ranks, Poll *poll, void *self, saltus_error *error) {
  Job *job = ranks->job;
  double began = wall_seconds();
  bool done = false;
  for (int64_t polls = 1; !done; polls++) {
    if (!ranks_are_alarmed(ranks)) TRY(poll(self, &done, error));
    TRY(check(ranks, 0, error));
    if (!done && ranks->idle_work.advance && polls % POLLS_BETWEEN_IDLE_WORK == 0) {
      TRY(advance_idle_work(ranks, error));
      began = wall_seconds();
      continue;
    }
    if (done || polls % POLLS_BETWEEN_RESTS != 0 || job->transport->hear_alarm(ranks->group, &job->alarm)) continue;
    if (wall_seconds() - began > EAGER_SECONDS) nap();
    sched_yield();
  }
  return SALTUS_OK;
}

static saltus_status poll_transport(void *self, bool *done, saltus_error *error) {
  Ranks *ranks = self;
  return check(ranks, ranks->job->transport->poll(ranks->group, done), error);
}

static saltus_status complete(Ranks *ranks, saltus_error *error) {
  return ranks_await(ranks, poll_transport, ranks, error);
}

static int piece_of(size_t bytes, size_t done) {
  return bytes - done < MOST_BYTES ? (int)(bytes - done) : MOST_BYTES;
}

saltus_status ranks_broadcast(Ranks *ranks, int root, void *data, size_t bytes, saltus_error *error) {
  if (!ranks) return SALTUS_OK;
  for (size_t done = 0; done < bytes; done += MOST_BYTES)
    TRY(BEGIN(ranks, error, broadcast, root, (char *)data + done, piece_of(bytes, done)));
  return complete(ranks, error);
}

saltus_status ranks_sum(Ranks *ranks, int64_t *values, size_t count, saltus_error *error) {
  if (!ranks) return SALTUS_OK;
  for (size_t done = 0; done < count; done += MOST_BYTES)
    TRY(BEGIN(ranks, error, sum, values + done, piece_of(count, done)));
  return complete(ranks, error);
}

saltus_status ranks_all_agree(Ranks *ranks, bool *holds, saltus_error *error) {
  int64_t against = !*holds;
  TRY(ranks_sum(ranks, &against, 1, error));
  *holds = against == 0;
  return SALTUS_OK;
}

saltus_status ranks_barrier(Ranks *ranks, saltus_error *error) {
  int64_t nothing = 0;
  return ranks_sum(ranks, &nothing, 1, error);
}

saltus_status ranks_all_gather(Ranks *ranks, const void *own, size_t bytes, void *all, saltus_error *error) {
  if (bytes > MOST_BYTES) return FAIL(error, SALTUS_ERROR_ARGUMENT, "%zu bytes are too many to share.", bytes);
  if (!ranks) {
    memcpy(all, own, bytes);
    return SALTUS_OK;
  }
  TRY(BEGIN(ranks, error, all_gather, own, (int)bytes, all));
  return complete(ranks, error);
}

saltus_status ranks_all_to_all(Ranks *ranks, const int64_t *to, int64_t *from, saltus_error *error) {
  if (!ranks) {
    *from = *to;
    return SALTUS_OK;
  }
  TRY(BEGIN(ranks, error, all_to_all, to, from));
  return complete(ranks, error);
}

size_t messages_lay_out(const Ranks *ranks, Message *messages) {
  size_t end = 0;
  for (int rank = 0; rank < ranks_count(ranks); end += messages[rank++].bytes) messages[rank].offset = end;
  return end;
}

saltus_status ranks_exchange(Ranks *ranks, const void *outbox, const Message *sent, void *inbox,
                             const Message *received, saltus_error *error) {
  if (!ranks) {
    if (sent->bytes) memcpy((char *)inbox + received->offset, (const char *)outbox + sent->offset, sent->bytes);
    return SALTUS_OK;
  }
  /* Each starts with another partner, so that they do not all queue for one. */
  for (int turn = 0; turn < ranks->count; turn++) {
    const int from = (ranks->index + ranks->count - turn) % ranks->count;
    const Message message = received[from];
    for (size_t done = 0; done < message.bytes; done += MOST_BYTES)
      TRY(BEGIN(ranks, error, receive, from, (char *)inbox + message.offset + done, piece_of(message.bytes, done)));
  }
  for (int turn = 0; turn < ranks->count; turn++) {
    const int to = (ranks->index + turn) % ranks->count;
    const Message message = sent[to];
    for (size_t done = 0; done < message.bytes; done += MOST_BYTES)
      TRY(BEGIN(ranks, error, send, to, (const char *)outbox + message.offset + done, piece_of(message.bytes, done)));
  }
  return complete(ranks, error);
}

static saltus_status adopt(Job *job, void *group, Ranks **ranks, saltus_error *error) {
  NEW(&job->arena, Ranks, made, 1, error);
  *made = (Ranks){.job = job, .group = group};
  job->transport->locate(group, &made->index, &made->count);
  *ranks = made;
  return SALTUS_OK;
}

/* Splitting cannot hear an alarm, so a barrier comes first. */
static saltus_status divide(Ranks *ranks, int colour, Ranks **group, saltus_error *error) {
  void *part = NULL;
  TRY(ranks_barrier(ranks, error));
  TRY(BEGIN(ranks, error, split, colour, &part));
  return adopt(ranks->job, part, group, error);
}

saltus_status ranks_split(Ranks *ranks, int colour, Ranks **group, saltus_error *error) {
  *group = NULL;
  if (!ranks) return SALTUS_OK;
  TRY(divide(ranks, colour, group, error));
  int64_t node = ranks->job->node;
  TRY(ranks_broadcast(*group, 0, &node, sizeof node, error));
  (*group)->share_node = node == ranks->job->node;
  return ranks_all_agree(*group, &(*group)->share_node, error);
}

static saltus_status locate_on_nodes(Ranks *world, saltus_error *error) {
  Job *job = world->job;
  Ranks *node = NULL;
  job->node = job->index = world->index;
  job->count = world->count;
  TRY(divide(world, COLOUR_OF_NODE, &node, error));
  world->share_node = node->count == world->count;
  return ranks_broadcast(node, 0, &job->node, sizeof job->node, error);
}

saltus_status ranks_enter(const Transport *transport, void *group, bool takes_cuda, Ranks **world,
                          saltus_error *error) {
  Job *job = calloc(1, sizeof *job);
  if (!job) return FAIL(error, SALTUS_ERROR_MEMORY, "Out of memory.");
  *job = (Job){.transport = transport, .takes_cuda = takes_cuda};
  if (adopt(job, group, world, error) == SALTUS_OK) return locate_on_nodes(*world, error);
  free(job);
  return SALTUS_ERROR_MEMORY;
}

/* Gives NULL if MPI sees no other rank. */
static saltus_status start(const Transport *transport, Ranks **world, saltus_error *error) {
  void *group = NULL;
  bool takes_cuda = false;
  if (transport->start(&group, &takes_cuda) != 0) return FAIL(error, SALTUS_ERROR_DEVICE, "MPI could not be started.");
  TRY(ranks_enter(transport, group, takes_cuda, world, error));
  if (ranks_count(*world) > 1) return SALTUS_OK;
  ranks_leave(*world);
  *world = NULL;
  return SALTUS_OK;
}

saltus_status ranks_join(Ranks **world, saltus_error *error) {
  static atomic_bool proved_alone; /* MPI cannot start twice in a process */
  *world = NULL;
  const Launched launched = launcher_read_environment();
  if (launched == LAUNCHED_ALONE) return SALTUS_OK;
  const Transport *transport = NULL;
  TRY(launcher_find_transport(&transport, error));
  if (transport && !proved_alone) TRY(start(transport, world, error));
  if (*world) return SALTUS_OK;
  proved_alone = true;
  /* Any others know that they are not the first, and fail. */
  if (launched == LAUNCHED_FIRST) return SALTUS_OK;
  return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "Several ranks were started, but %s.",
              transport ? "MPI sees only one. Use the launcher of the MPI that Saltus was built with"
                        : "this Saltus was built without MPI. Install Open MPI or MPICH with its headers and build "
                          "again, or start one process");
}

static void leave_mpi(Ranks *world) {
  const Transport *transport = world->job->transport;
  if (ranks_barrier(world, NULL) == SALTUS_OK) transport->finish();
  /* Polling sends the alarm on its way. */
  const double linger = !ranks_are_alarmed(world) ? 0 : world->index == 0 ? 0.1 : LINGER_SECONDS;
  saltus_error later;
  for (const double began = wall_seconds(); wall_seconds() - began < linger; nap())
    transport->hear_alarm(world->group, &later);
}

void ranks_leave(Ranks *world) {
  if (!world) return;
  Job *job = world->job;
  if (!ranks_are_threads(world)) leave_mpi(world);
  arena_release(&job->arena);
  free(job);
}
