#include "device/merge/merging.h"

#include <stdlib.h>

#include "base/clock.h"
#include "device/backend/support.h"
#include "device/merge/launcher.h"

typedef struct Seat Seat;

/* Seconds for which a group with nothing to do waits for one more stream. */
static const double patience = 0.02;

typedef struct Group {
  struct Group *next;
  int index, size;
  Launcher launcher;
  bool is_launching; /* a thread uses the launcher, without the lock */
  bool was_alone;    /* its last launch was for one stream */
  bool has_lost;     /* a stream since then, so its graphs are of no more use */
  double deadline;
} Group;

/* The streams of one card and kind. */
typedef struct Pool {
  struct Pool *next;
  saltus_device *device;
  uint64_t kind;
  pthread_cond_t changed;
  Seat *seats; /* in the order in which they joined */
  int size;
  Group *groups;
  Arena arena;
} Pool;

/* A stream that has joined. */
struct Seat {
  Object object;
  Seat *next;
  Pool *pool;
  Group *group;
  Group *queue; /* the group whose stream has its latest work, or NULL */
  saltus_stream *stream;
  void *own_handle;
  saltus_event *done;
  ByteKernels byte_kernels;
  bool is_expected;
  const Sequence *waiting; /* until it is launched */
  saltus_error outcome;
  MergeCounts counts;
};

/* Simulations know nothing of each other, so they meet here. The lock guards all pools, groups and seats. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Pool *pools;

/* While one group's kernel ends, or is too small for the card, another's fills it. */
static int groups_for(int seats) {
  enum { LEAST_GROUPS = 4 };
  const int needed = (seats + MAX_MERGED - 1) / MAX_MERGED;
  return needed > LEAST_GROUPS ? needed : LEAST_GROUPS;
}

static saltus_status add_groups(Pool *pool, int count, saltus_error *error) {
  Group **link = &pool->groups;
  for (int index = 0; index < count; index++, link = &(*link)->next) {
    if (*link) continue;
    NEW(&pool->arena, Group, group, 1, error);
    group->index = index;
    TRY(launcher_create(pool->device, &group->launcher, error));
    *link = group;
  }
  return SALTUS_OK;
}

/* Moves a stream that does not wait, if that makes the groups more even. */
static void choose_group(Seat *seat) {
  const int count = groups_for(seat->pool->size);
  Group *smallest = seat->pool->groups, *own = seat->group;
  for (Group *group = smallest->next; group && group->index < count; group = group->next)
    if (group->size < smallest->size) smallest = group;
  if (own && own->index < count && own->size <= smallest->size + 1) return;
  if (own) own->size--;
  seat->group = smallest;
  smallest->size++;
  pthread_cond_broadcast(&seat->pool->changed);
}

/* A fork's child cannot use its parent's pools. */
static saltus_status find_pool(const saltus_device *device, uint64_t kind, Pool **found, saltus_error *error) {
  for (*found = pools; *found; *found = (*found)->next) {
    const saltus_device *other = (*found)->device;
    if ((*found)->kind == kind && other->backend == device->backend && other->info.index == device->info.index &&
        other->generation == device->generation)
      return SALTUS_OK;
  }
  saltus_device_info info = device->info;
  Pool *pool = device_allocate(sizeof *pool, error);
  const saltus_status status =
      pool ? device_start(device->backend, &info, 1, &pool->device, error) : SALTUS_ERROR_MEMORY;
  if (status != SALTUS_OK) {
    free(pool);
    return status;
  }
  pthread_condattr_t attributes;
  pthread_condattr_init(&attributes);
  pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
  pthread_cond_init(&pool->changed, &attributes);
  pthread_condattr_destroy(&attributes);
  pool->kind = kind;
  pool->next = pools;
  *found = pools = pool;
  return SALTUS_OK;
}

static void end_pool_if_empty(Pool *pool) {
  if (pool->size > 0) return;
  Pool **link = &pools;
  while (*link != pool) link = &(*link)->next;
  *link = pool->next;
  for (Group *group = pool->groups; group; group = group->next) launcher_forget(&group->launcher);
  saltus_device_close(pool->device);
  pthread_cond_destroy(&pool->changed);
  arena_release(&pool->arena);
  free(pool);
}

static saltus_status enter_pool(Seat *seat, uint64_t kind, saltus_error *error) {
  Pool *pool = NULL;
  TRY(find_pool(seat->stream->object.device, kind, &pool, error));
  const saltus_status status = add_groups(pool, groups_for(pool->size + 1), error);
  if (status != SALTUS_OK) {
    end_pool_if_empty(pool);
    return status;
  }
  Seat **link = &pool->seats;
  while (*link) link = &(*link)->next;
  *link = seat;
  seat->pool = pool;
  pool->size++;
  choose_group(seat);
  for (Seat *other = pool->seats; other; other = other->next)
    if (!other->waiting && !other->queue) choose_group(other);
  return SALTUS_OK;
}

/* The stream's work is done. */
static void leave_pool(Object *object) {
  Seat *seat = (Seat *)object;
  seat->stream->seat = NULL;
  Pool *pool = seat->pool;
  pthread_mutex_lock(&lock);
  Seat **link = &pool->seats;
  while (*link != seat) link = &(*link)->next;
  *link = seat->next;
  seat->group->size--;
  seat->group->has_lost = true;
  pool->size--;
  pthread_cond_broadcast(&pool->changed);
  end_pool_if_empty(pool);
  pthread_mutex_unlock(&lock);
}

/* Waits for the stream's work in a group's queue, and gives it its own back. */
static saltus_status leave_queue(saltus_stream *stream, saltus_error *error) {
  Seat *seat = stream->seat;
  if (!seat->queue) return SALTUS_OK;
  saltus_status status = saltus_event_record(stream, seat->done, error);
  if (status == SALTUS_OK) status = saltus_event_wait(seat->done, error);
  stream->object.handle = seat->own_handle;
  pthread_mutex_lock(&lock);
  seat->queue = NULL;
  pthread_mutex_unlock(&lock);
  return status;
}

saltus_status merging_join(saltus_stream *stream, uint64_t kind, bool *joined, saltus_error *error) {
  saltus_device *device = stream->object.device;
  *joined = false;
  if (!device->merges || device->has_fft) return SALTUS_OK;
  ByteKernels byte_kernels;
  TRY(byte_kernels_create(device, &byte_kernels, error));
  Seat *seat = object_create(device, OBJECT_OTHER, sizeof *seat, NULL, error);
  if (!seat) return SALTUS_ERROR_MEMORY;
  seat->stream = stream;
  seat->own_handle = stream->object.handle;
  seat->byte_kernels = byte_kernels;
  TRY(saltus_event_create(device, &seat->done, error));
  pthread_mutex_lock(&lock);
  const saltus_status status = enter_pool(seat, kind, error);
  pthread_mutex_unlock(&lock);
  TRY(status);
  stream->seat = seat;
  stream->leave_queue = leave_queue;
  seat->object.release = leave_pool;
  *joined = true;
  return SALTUS_OK;
}

saltus_status merging_prepare(saltus_device *device, bool *can_merge, saltus_error *error) {
  *can_merge = device->merges = device->backend->node_launch || device->info.backend == SALTUS_BACKEND_HOST;
  return device->merges ? memory_add_slabs(device, error) : SALTUS_OK;
}

void merging_pause(saltus_stream *stream) {
  Seat *seat = stream->seat;
  if (!seat) return;
  pthread_mutex_lock(&lock);
  seat->is_expected = false;
  pthread_cond_broadcast(&seat->pool->changed);
  pthread_mutex_unlock(&lock);
}

MergeCounts merging_counts(const saltus_stream *stream) {
  return stream->seat ? stream->seat->counts : (MergeCounts){0};
}

saltus_status merging_begin_graph(saltus_stream *stream, saltus_error *error) {
  return graph_begin_list(stream, error);
}

void merging_mark(saltus_stream *stream, int mark) {
  if (stream->capture) stream->capture->mark = mark;
}

#define FOR_SEATS(seat, pool, own_group)                           \
  for (Seat * (seat) = (pool)->seats; seat; (seat) = (seat)->next) \
    if ((seat)->group == (own_group))

/* When all stand still, as at the start or after an exchange, the first that goes on expects the others to. But not if
 * they are used one after the other. */
static void expect_all_if_idle(const Pool *pool, const Group *group) {
  bool is_idle = !group->was_alone;
  FOR_SEATS(seat, pool, group) is_idle &= !seat->queue;
  FOR_SEATS(seat, pool, group) seat->is_expected |= is_idle;
}

static bool all_have_come(const Pool *pool, const Group *group) {
  bool all = true;
  FOR_SEATS(seat, pool, group) all &= seat->waiting || !seat->is_expected;
  return all;
}

/* For those that wait. The others are not waited for again until they have come. */
static void launch_group(Pool *pool, Group *group) {
  Seat *seats[MAX_MERGED];
  const Sequence *sequences[MAX_MERGED];
  int count = 0, node_count = 0;
  double commands = 0;
  FOR_SEATS(seat, pool, group) {
    seat->is_expected = seat->waiting != NULL;
    if (!seat->waiting || count == MAX_MERGED) continue;
    commands += seat->waiting->count;
    sequences[count] = seat->waiting;
    seats[count++] = seat;
  }
  group->is_launching = true;
  group->was_alone = count == 1;
  const bool has_lost = group->has_lost;
  group->has_lost = false;
  pthread_mutex_unlock(&lock);
  if (has_lost) launcher_forget(&group->launcher);
  saltus_error failure;
  const saltus_status status = launcher_launch(&group->launcher, sequences, count, &node_count, &failure);
  pthread_mutex_lock(&lock);
  group->is_launching = false;
  for (int s = 0; s < count; s++) {
    if (status != SALTUS_OK) seats[s]->outcome = failure;
    seats[s]->outcome.status = status;
    seats[s]->counts.commands += sequences[s]->count;
    if (commands > 0) seats[s]->counts.launches += node_count * (sequences[s]->count / commands);
    seats[s]->waiting = NULL;
  }
  pthread_cond_broadcast(&pool->changed);
}

static void wait_until(Pool *pool, double seconds) {
  const struct timespec until = {(time_t)seconds, (long)(1e9 * (seconds - (double)(time_t)seconds))};
  (void)pthread_cond_timedwait(&pool->changed, &lock, &until);
}

/* Waiting costs nothing while the group has work on the device. */
static bool has_waited_enough(Group *group) {
  if (wall_seconds() < group->deadline) return false;
  if (!launcher_is_busy(&group->launcher)) return true;
  group->deadline = wall_seconds() + patience;
  return false;
}

static void meet_and_launch(Seat *seat, const Sequence *sequence) {
  Pool *pool = seat->pool;
  Group *group = seat->group;
  seat->waiting = sequence;
  seat->is_expected = true;
  group->deadline = wall_seconds() + patience;
  while (seat->waiting) {
    if (group->is_launching) {
      pthread_cond_wait(&pool->changed, &lock);
    } else if (all_have_come(pool, group) || has_waited_enough(group)) {
      launch_group(pool, group);
    } else {
      wait_until(pool, group->deadline);
    }
  }
}

/* Events between the streams and their group's would tie the groups to each other, since a card has only a few queues
 * for all streams. So a stream borrows its group's, once its earlier work is done. The host's is done at once. */
saltus_status merging_launch(saltus_stream *stream, saltus_graph *graph, saltus_error *error) {
  TRY(object_check(stream, graph, "graph", error));
  Seat *seat = stream->seat;
  if (!graph->sequence) TRY(sequence_create(graph, &seat->byte_kernels, error));
  pthread_mutex_lock(&lock);
  choose_group(seat);
  if (seat->queue != seat->group) {
    pthread_mutex_unlock(&lock);
    TRY(saltus_stream_wait(stream, error));
    pthread_mutex_lock(&lock);
    expect_all_if_idle(seat->pool, seat->group);
    seat->queue = seat->group;
    if (stream->object.device->info.backend != SALTUS_BACKEND_HOST)
      stream->object.handle = seat->group->launcher.stream->object.handle;
  }
  meet_and_launch(seat, graph->sequence);
  pthread_mutex_unlock(&lock);
  if (seat->outcome.status != SALTUS_OK && error) *error = seat->outcome;
  return seat->outcome.status;
}
