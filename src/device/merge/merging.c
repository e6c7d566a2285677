#include "device/merge/merging.h"

#include <stdlib.h>

#include "base/clock.h"
#include "device/backend/support.h"
#include "device/merge/groups.h"
#include "device/reuse.h"

typedef struct Participant Participant;

/* Seconds for which a group with nothing to do waits for one more stream, and for one that has yet to start. */
static const double patience = 0.02, patience_for_new = 0.2;

/* The streams of one card and kind. */
typedef struct StreamSet {
  struct StreamSet *next;
  saltus_device *device;
  uint64_t kind;
  Participant *participants; /* in the order in which they joined */
  Groups groups;
} StreamSet;

/* A stream that has joined. */
struct Participant {
  Object object;
  Participant *next;
  StreamSet *set;
  Group *group; /* NULL until it first launches */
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

/* Simulations know nothing of each other, so they find each other here. The lock guards all sets, with their groups
 * and participants, but for the launcher of a group that `is_launching`. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static StreamSet *sets;

static saltus_status find_set(const saltus_device *device, uint64_t kind, StreamSet **found, saltus_error *error) {
  for (*found = sets; *found; *found = (*found)->next)
    if ((*found)->kind == kind && devices_share_card((*found)->device, device)) return SALTUS_OK;
  saltus_device_info info = device->info;
  StreamSet *set = device_allocate(sizeof *set, error);
  const saltus_status status = set ? device_start(device->backend, &info, 1, &set->device, error) : SALTUS_ERROR_MEMORY;
  if (status != SALTUS_OK) {
    free(set);
    return status;
  }
  set->kind = kind;
  set->next = sets;
  *found = sets = set;
  return SALTUS_OK;
}

static void end_set_if_empty(StreamSet *set) {
  if (set->participants) return;
  StreamSet **link = &sets;
  while (*link != set) link = &(*link)->next;
  *link = set->next;
  groups_release(&set->groups);
  saltus_device_close(set->device);
  free(set);
}

static saltus_status enter_set(Participant *self, uint64_t kind, saltus_error *error) {
  TRY(find_set(self->object.device, kind, &self->set, error));
  Participant **link = &self->set->participants;
  while (*link) link = &(*link)->next;
  *link = self;
  return SALTUS_OK;
}

/* The stream's work is done. */
static void leave_set(Object *object) {
  Participant *self = (Participant *)object;
  self->stream->participant = NULL;
  StreamSet *set = self->set;
  pthread_mutex_lock(&lock);
  Participant **link = &set->participants;
  while (*link != self) link = &(*link)->next;
  *link = self->next;
  if (self->group) groups_remove(&set->groups, self->group, wall_seconds());
  groups_wake_all(&set->groups);
  end_set_if_empty(set);
  pthread_mutex_unlock(&lock);
}

/* Waits for the stream's work in a group's queue, and gives it its own back. */
static saltus_status leave_queue(saltus_stream *stream, saltus_error *error) {
  Participant *self = stream->participant;
  if (!self->queue) return SALTUS_OK;
  saltus_status status = saltus_event_record(stream, self->done, error);
  if (status == SALTUS_OK) status = saltus_event_wait(self->done, error);
  stream->object.handle = self->own_handle;
  pthread_mutex_lock(&lock);
  self->queue = NULL;
  pthread_mutex_unlock(&lock);
  return status;
}

saltus_status merging_join(saltus_stream *stream, uint64_t kind, bool *joined, saltus_error *error) {
  saltus_device *device = stream->object.device;
  const bool can_merge = device->merges && !device->has_fft;
  *joined = can_merge && stream->participant;
  if (!can_merge || *joined) return SALTUS_OK;
  ByteKernels byte_kernels;
  TRY(byte_kernels_create(device, &byte_kernels, error));
  Participant *self = object_create(device, OBJECT_OTHER, sizeof *self, NULL, error);
  if (!self) return SALTUS_ERROR_MEMORY;
  self->stream = stream;
  self->own_handle = stream->object.handle;
  self->byte_kernels = byte_kernels;
  TRY(saltus_event_create(device, &self->done, error));
  pthread_mutex_lock(&lock);
  const saltus_status status = enter_set(self, kind, error);
  pthread_mutex_unlock(&lock);
  TRY(status);
  stream->participant = self;
  stream->leave_queue = leave_queue;
  self->object.release = leave_set;
  *joined = true;
  return SALTUS_OK;
}

saltus_status merging_prepare(saltus_device *device, bool *can_merge, saltus_error *error) {
  *can_merge = device->merges = device->backend->node_launch || device->info.backend == SALTUS_BACKEND_HOST;
  if (!device->merges) return SALTUS_OK;
  reuse_join(device);
  return memory_add_slabs(device, error);
}

static void expect(saltus_stream *stream, bool is_expected) {
  Participant *self = stream->participant;
  if (!self || device_check_alive(stream->object.device, NULL) != SALTUS_OK) return;
  pthread_mutex_lock(&lock);
  self->is_expected = is_expected;
  if (self->group && !is_expected) pthread_cond_broadcast(&self->group->changed);
  pthread_mutex_unlock(&lock);
}

void merging_pause(saltus_stream *stream) {
  expect(stream, false);
}

void merging_resume(saltus_stream *stream) {
  expect(stream, true);
}

MergeCounts merging_counts(const saltus_stream *stream) {
  return stream->participant ? stream->participant->counts : (MergeCounts){0};
}

saltus_status merging_begin_graph(saltus_stream *stream, saltus_error *error) {
  return graph_begin_list(stream, error);
}

void merging_mark(saltus_stream *stream, int mark) {
  if (stream->capture) stream->capture->mark = mark;
}

#define FOR_GROUP(each, set, own_group)                                         \
  for (Participant * (each) = (set)->participants; each; (each) = (each)->next) \
    if ((each)->group == (own_group))

/* When all stand still, as at the start or after an exchange, the first that goes on expects the others to. But not if
 * they are used one after the other. */
static void expect_all_if_idle(const StreamSet *set, const Group *group) {
  bool is_idle = !group->was_alone;
  FOR_GROUP(each, set, group) is_idle &= !each->queue;
  FOR_GROUP(each, set, group) each->is_expected |= is_idle;
}

/* Whether only streams that have never been launched wait in it. If they start together, they stay at the same step. */
static bool is_starting(const StreamSet *set, const Group *group) {
  bool all_new = !group->was_alone;
  FOR_GROUP(each, set, group) all_new &= !each->waiting || each->counts.commands == 0;
  return all_new;
}

static bool may_grow(const StreamSet *set, const Group *group) {
  bool has_candidate = false;
  FOR_GROUP(each, set, NULL) has_candidate = true;
  return has_candidate && (group->launched_size == 0 || group->size < group->launched_size);
}

static bool all_have_come(const StreamSet *set, const Group *group) {
  const bool expects_all = is_starting(set, group);
  bool all = !(expects_all && may_grow(set, group));
  FOR_GROUP(each, set, group) all &= each->waiting || !(each->is_expected || expects_all);
  return all;
}

/* For those that wait. The others are not waited for again until they have come. */
static void launch_group(StreamSet *set, Group *group) {
  Participant *launched[MAX_MERGED];
  const Sequence *sequences[MAX_MERGED];
  int count = 0, node_count = 0;
  double commands = 0;
  FOR_GROUP(each, set, group) {
    each->is_expected = each->waiting != NULL;
    if (!each->waiting || count == MAX_MERGED) continue;
    commands += each->waiting->count;
    sequences[count] = each->waiting;
    launched[count++] = each;
  }
  group->is_launching = true;
  group->was_alone = count == 1;
  if (group->size > group->launched_size) group->launched_size = group->size;
  const bool has_lost = group->has_lost;
  group->has_lost = false;
  pthread_mutex_unlock(&lock);
  if (has_lost) launcher_forget(&group->launcher);
  saltus_error failure;
  const saltus_status status = launcher_launch(&group->launcher, sequences, count, &node_count, &failure);
  pthread_mutex_lock(&lock);
  group->is_launching = false;
  for (int s = 0; s < count; s++) {
    if (status != SALTUS_OK) launched[s]->outcome = failure;
    launched[s]->outcome.status = status;
    launched[s]->counts.commands += sequences[s]->count;
    if (commands > 0) launched[s]->counts.launches += node_count * (sequences[s]->count / commands);
    launched[s]->waiting = NULL;
  }
  pthread_cond_broadcast(&group->changed);
}

static void wait_until_deadline(Group *group) {
  const double seconds = group->deadline;
  const struct timespec until = {(time_t)seconds, (long)(1e9 * (seconds - (double)(time_t)seconds))};
  (void)pthread_cond_timedwait(&group->changed, &lock, &until);
}

/* Waiting costs nothing while the group has work on the device. */
static bool has_waited_enough(Group *group) {
  if (wall_seconds() < group->deadline) return false;
  if (!launcher_is_busy(&group->launcher)) return true;
  group->deadline = wall_seconds() + patience;
  return false;
}

static void wait_and_launch(Participant *self, const Sequence *sequence) {
  StreamSet *set = self->set;
  Group *group = self->group;
  self->waiting = sequence;
  self->is_expected = true;
  group->deadline = wall_seconds() + (is_starting(set, group) ? patience_for_new : patience);
  while (self->waiting) {
    if (group->is_launching) {
      pthread_cond_wait(&group->changed, &lock);
    } else if (all_have_come(set, group) || has_waited_enough(group)) {
      launch_group(set, group);
    } else {
      wait_until_deadline(group);
    }
  }
}

static saltus_status choose_group(Participant *self, saltus_error *error) {
  StreamSet *set = self->set;
  const Group *earlier = self->group;
  saltus_status status = SALTUS_OK;
  pthread_mutex_lock(&lock);
  if (earlier) {
    self->group = groups_even_out(&set->groups, self->group, wall_seconds());
  } else {
    status = groups_add(&set->groups, set->device, wall_seconds(), &self->group, error);
  }
  if (self->group != earlier) groups_wake_all(&set->groups);
  pthread_mutex_unlock(&lock);
  return status;
}

/* Events between the streams and their group's would tie the groups to each other, since a card has only a few queues
 * for all streams. So a stream borrows its group's, once its earlier work is done. The host's is done at once. */
saltus_status merging_launch(saltus_stream *stream, saltus_graph *graph, saltus_error *error) {
  TRY(object_check(stream, graph, "graph", error));
  Participant *self = stream->participant;
  if (!graph->sequence) TRY(sequence_create(graph, &self->byte_kernels, error));
  TRY(choose_group(self, error));
  const bool changes_queue = self->queue != self->group;
  if (changes_queue) TRY(saltus_stream_wait(stream, error));
  pthread_mutex_lock(&lock);
  if (changes_queue) {
    expect_all_if_idle(self->set, self->group);
    self->queue = self->group;
    if (stream->object.device->info.backend != SALTUS_BACKEND_HOST)
      stream->object.handle = self->group->launcher.stream->object.handle;
  }
  wait_and_launch(self, graph->sequence);
  pthread_mutex_unlock(&lock);
  return error_pass_on(&self->outcome, error);
}
