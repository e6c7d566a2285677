#include "comm/mailbox.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

enum { OUT_OF_MEMORY = 1, OTHER_SIZE, ALARMED };

typedef struct Packet {
  STAILQ_ENTRY(Packet) link;
  size_t bytes;
  int64_t data[];
} Packet;
typedef STAILQ_HEAD(Packets, Packet) Packets;

/* A receive that has begun. */
typedef struct Request {
  int from; /* in the world */
  bool adds;
  void *data;
  size_t bytes;
} Request;

typedef struct Mailbox Mailbox;

typedef struct Group {
  Mailbox *own;
  int index, count;
  int *members; /* their numbers in the world */
} Group;

/* Other ranks touch only `from`, under the mutex. */
struct Mailbox {
  Mailboxes *all;
  pthread_mutex_t mutex;
  Packets *from;
  Group world;
  Arena arena;
  Request *requests;
  int request_count, request_room;
};

struct Mailboxes {
  int count;
  Mailbox *of;
  atomic_bool is_claimed, is_alarmed; /* the first rank to fail sets one, writes `alarm`, and sets the other */
  saltus_error alarm;
};

saltus_status mailboxes_create(int count, Arena *arena, Mailboxes **mailboxes, saltus_error *error) {
  NEW(arena, Mailboxes, all, 1, error);
  NEW(arena, int, members, count, error);
  NEW(arena, Packets, queues, (size_t)count * count, error);
  ALLOCATE(arena, all->of, count, error);
  all->count = count;
  for (int rank = 0; rank < count; rank++) {
    Mailbox *box = all->of + rank;
    *box = (Mailbox){.all = all, .from = queues + (size_t)rank * count, .world = {box, rank, count, members}};
    pthread_mutex_init(&box->mutex, NULL);
    for (int from = 0; from < count; from++) STAILQ_INIT(box->from + from);
    members[rank] = rank;
  }
  *mailboxes = all;
  return SALTUS_OK;
}

void *mailboxes_world(Mailboxes *mailboxes, int rank) {
  return &mailboxes->of[rank].world;
}

/* NULL if there is none yet. */
static Packet *take_packet(Mailbox *box, int from) {
  pthread_mutex_lock(&box->mutex);
  Packet *packet = STAILQ_FIRST(box->from + from);
  if (packet) STAILQ_REMOVE_HEAD(box->from + from, link);
  pthread_mutex_unlock(&box->mutex);
  return packet;
}

void mailboxes_release(Mailboxes *mailboxes) {
  for (Mailbox *box = mailboxes->of; box < mailboxes->of + mailboxes->count; box++) {
    for (int from = 0; from < mailboxes->count; from++) {
      for (Packet *packet; (packet = take_packet(box, from));) free(packet);
    }
    pthread_mutex_destroy(&box->mutex);
    free(box->requests);
    arena_release(&box->arena);
  }
}

static int send_bytes(void *handle, int to, const void *data, int bytes) {
  const Group *group = handle;
  Mailbox *box = group->own->all->of + group->members[to];
  Packet *packet = malloc(sizeof *packet + (size_t)bytes);
  if (!packet) return OUT_OF_MEMORY;
  packet->bytes = (size_t)bytes;
  if (bytes > 0) memcpy(packet->data, data, packet->bytes);
  pthread_mutex_lock(&box->mutex);
  STAILQ_INSERT_TAIL(box->from + group->own->world.index, packet, link);
  pthread_mutex_unlock(&box->mutex);
  return 0;
}

static int request(const Group *group, int from, void *data, size_t bytes, bool adds) {
  Mailbox *box = group->own;
  if (box->request_count == box->request_room) {
    const int room = 2 * box->request_room + group->count;
    Request *more = realloc(box->requests, room * sizeof *more);
    if (!more) return OUT_OF_MEMORY;
    box->requests = more;
    box->request_room = room;
  }
  box->requests[box->request_count++] = (Request){group->members[from], adds, data, bytes};
  return 0;
}

static int receive_bytes(void *group, int from, void *data, int bytes) {
  return request(group, from, data, (size_t)bytes, false);
}

static void deliver(const Packet *packet, Request to) {
  uint64_t *sums = to.data;
  for (size_t n = 0; to.adds && n < to.bytes / sizeof *sums; n++) sums[n] += (uint64_t)packet->data[n];
  if (!to.adds && to.bytes > 0) memcpy(to.data, packet->data, to.bytes);
}

/* The requests complete in their order. */
static int poll_requests(void *group, bool *done) {
  Mailbox *box = ((Group *)group)->own;
  int count = 0;
  int code = 0;
  for (Packet *packet; !code && count < box->request_count && (packet = take_packet(box, box->requests[count].from));) {
    code = packet->bytes == box->requests[count].bytes ? 0 : OTHER_SIZE;
    if (!code) deliver(packet, box->requests[count++]);
    free(packet);
  }
  box->request_count -= count;
  if (count > 0) memmove(box->requests, box->requests + count, box->request_count * sizeof *box->requests);
  *done = box->request_count == 0;
  return code;
}

static int broadcast(void *handle, int root, void *data, int bytes) {
  const Group *group = handle;
  if (group->index != root) return receive_bytes(handle, root, data, bytes);
  int code = 0;
  for (int to = 0; !code && to < group->count; to++) code = to == root ? 0 : send_bytes(handle, to, data, bytes);
  return code;
}

/* Each rank gets `bytes` from `sent`, which goes on by `stride` for each, and its own go to their place in `received`.
 */
static int swap(Group *group, const char *sent, size_t stride, int bytes, char *received) {
  int code = 0;
  for (int other = 0; !code && other < group->count; other++) {
    code = send_bytes(group, other, sent + other * stride, bytes);
    if (!code) code = receive_bytes(group, other, received + (size_t)other * bytes, bytes);
  }
  return code;
}

static int all_gather(void *group, const void *own, int bytes, void *all) {
  return swap(group, own, 0, bytes, all);
}

static int all_to_all(void *group, const int64_t *to, int64_t *from) {
  return swap(group, (const char *)to, sizeof *to, sizeof *to, (char *)from);
}

static int sum(void *handle, int64_t *values, int count) {
  const Group *group = handle;
  enum { MOST_VALUES = 1 << 24 }; /* in a packet, whose bytes must fit an int */
  int code = 0;
  for (int first = 0; !code && first < count; first += MOST_VALUES) {
    const int bytes = (count - first < MOST_VALUES ? count - first : MOST_VALUES) * (int)sizeof *values;
    for (int other = 0; !code && other < group->count; other++) {
      if (other == group->index) continue;
      code = send_bytes(handle, other, values + first, bytes);
      if (!code) code = request(group, other, values + first, (size_t)bytes, true);
    }
  }
  return code;
}

static void raise_alarm(void *group, const saltus_error *cause) {
  Mailboxes *all = ((Group *)group)->own->all;
  if (atomic_exchange(&all->is_claimed, true)) return;
  all->alarm = *cause;
  atomic_store(&all->is_alarmed, true);
}

static bool hear_alarm(void *group, saltus_error *cause) {
  Mailboxes *all = ((Group *)group)->own->all;
  if (!atomic_load(&all->is_alarmed)) return false;
  *cause = all->alarm;
  return true;
}

static int split(void *handle, int colour, void **part) {
  const Group *group = handle;
  Group *made = *part = arena_take(&group->own->arena, 1, sizeof *made, NULL);
  int *members = arena_take(&group->own->arena, group->count, sizeof *members, NULL); /* first, their colours */
  int code = made && members ? all_gather(handle, &colour, sizeof colour, members) : OUT_OF_MEMORY;
  for (bool done = false; !code && !done; sched_yield())
    code = atomic_load(&group->own->all->is_alarmed) ? ALARMED : poll_requests(handle, &done);
  if (code) return code;
  *made = (Group){.own = group->own, .members = members};
  for (int rank = 0; rank < group->count; rank++) {
    if (rank == group->index) made->index = made->count;
    if (members[rank] == colour) members[made->count++] = group->members[rank];
  }
  return 0;
}

static void locate(void *group, int *index, int *count) {
  *index = ((const Group *)group)->index;
  *count = ((const Group *)group)->count;
}

static void explain(int code, char *text, size_t size) {
  static const char *const words[] = {[OUT_OF_MEMORY] = "Out of memory.",
                                      [OTHER_SIZE] = "A message had another size than was expected.",
                                      [ALARMED] = "Another rank has failed."};
  (void)snprintf(text, size, "%s", words[code]);
}

const Transport mailbox_transport = {.explain = explain,
                                     .split = split,
                                     .locate = locate,
                                     .broadcast = broadcast,
                                     .sum = sum,
                                     .all_gather = all_gather,
                                     .all_to_all = all_to_all,
                                     .send = send_bytes,
                                     .receive = receive_bytes,
                                     .poll = poll_requests,
                                     .raise_alarm = raise_alarm,
                                     .hear_alarm = hear_alarm};
