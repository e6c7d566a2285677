#include "multisim/members.h"

#include <errno.h>
#include <string.h>

enum { GONE = -1 };

saltus_status members_create(MemberGroup *group, int count, Ranks *leaders, Arena *arena, saltus_error *error) {
  const int stride = ranks_count(leaders);
  const int first = ranks_index(leaders);
  *group = (MemberGroup){.count = count,
                         .leaders = leaders,
                         .slots = (count + stride - 1) / stride,
                         .present = (count - first + stride - 1) / stride};
  ALLOCATE(arena, group->members, group->present, error);
  ALLOCATE(arena, group->messages, 2 * (size_t)stride, error);
  for (int slot = 0; slot < group->present; slot++)
    group->members[slot] = (Member){.group = group, .index = first + slot * stride};
  if (sem_init(&group->arrivals, 0, 0) == 0 && pthread_barrier_init(&group->barrier, NULL, group->present) == 0)
    return SALTUS_OK;
  return FAIL(error, SALTUS_ERROR_MEMORY, "Out of memory.");
}

void members_release(MemberGroup *group) {
  pthread_barrier_destroy(&group->barrier);
  sem_destroy(&group->arrivals);
  buffer_release(&group->sent);
  buffer_release(&group->received);
  buffer_release(&group->table);
}

static saltus_status make_room(MemberGroup *group, Buffer *buffer, size_t bytes, saltus_error *error) {
  if (buffer_reserve(buffer, bytes)) return SALTUS_OK;
  const saltus_status status = FAIL(error, SALTUS_ERROR_MEMORY, "Out of memory.");
  ranks_alarm(group->leaders, error);
  return status;
}

static void copy_padded(const Member *member, uint8_t *to, size_t bytes) {
  memcpy(to, member->own, member->own_bytes);
  memset(to + member->own_bytes, 0, bytes - member->own_bytes);
}

static saltus_status pack_members(MemberGroup *group, size_t bytes, saltus_error *error) {
  TRY(make_room(group, &group->sent, group->slots * bytes, error));
  for (int slot = 0; slot < group->present; slot++)
    copy_padded(&group->members[slot], group->sent.data + slot * bytes, bytes);
  memset(group->sent.data + group->present * bytes, 0, (group->slots - group->present) * bytes);
  return SALTUS_OK;
}

saltus_status members_collect(MemberGroup *group, size_t bytes, const void **all, saltus_error *error) {
  const int stride = ranks_count(group->leaders);
  const size_t rank_bytes = group->slots * bytes;
  TRY(pack_members(group, bytes, error));
  TRY(make_room(group, &group->received, stride * rank_bytes, error));
  TRY(make_room(group, &group->table, group->count * bytes, error));
  TRY(ranks_all_gather(group->leaders, group->sent.data, rank_bytes, group->received.data, error));
  for (int m = 0; m < group->count; m++)
    memcpy(group->table.data + m * bytes, group->received.data + m % stride * rank_bytes + m / stride * bytes, bytes);
  *all = group->table.data;
  return SALTUS_OK;
}

/* A round fills one slot of each leader, so that two of them have at most one message between them. */
static saltus_status deliver(MemberGroup *group, const int *sources, size_t bytes, saltus_error *error) {
  const int stride = ranks_count(group->leaders);
  const int here = ranks_index(group->leaders);
  Message *sent = group->messages;
  Message *received = sent + stride;
  if (stride > 1) TRY(pack_members(group, bytes, error));
  TRY(make_room(group, &group->received, group->slots * bytes, error));
  for (int slot = 0; slot < group->slots; slot++) {
    memset(sent, 0, 2 * (size_t)stride * sizeof *sent);
    for (int to = slot * stride; to < group->count && to / stride == slot; to++) {
      const int from = sources[to];
      const bool sends = from != to && from % stride == here;
      const bool receives = from != to && to % stride == here;
      if (sends && receives) {
        copy_padded(&group->members[from / stride], group->received.data + slot * bytes, bytes);
      } else if (sends) {
        sent[to % stride] = (Message){from / stride * bytes, bytes};
      } else if (receives) {
        received[from % stride] = (Message){slot * bytes, bytes};
      }
    }
    TRY(ranks_exchange(group->leaders, group->sent.data, sent, group->received.data, received, error));
  }
  return SALTUS_OK;
}

static void wait_for_others(MemberGroup *group) {
  for (int others = group->present - 1; others > 0; others--) {
    while (sem_wait(&group->arrivals) != 0 && errno == EINTR) continue;
  }
}

/* One thread does the group's work for all that are present, and is the only one to use the ranks. The others are woken
 * only once, since the device is idle while replicas exchange. */
static saltus_status communicate(Member *member, const int *sources, size_t bytes, saltus_error *error) {
  MemberGroup *group = member->group;
  const void *all = NULL;
  if (member == group->members) {
    wait_for_others(group);
    group->failure.status = sources ? deliver(group, sources, bytes, &group->failure)
                                    : members_collect(group, bytes, &all, &group->failure);
  } else {
    sem_post(&group->arrivals);
  }
  pthread_barrier_wait(&group->barrier);
  if (group->failure.status == SALTUS_OK) return SALTUS_OK;
  member->released = true;
  if (error) *error = group->failure;
  return group->failure.status;
}

static saltus_status gather(Member *member, const void *own, size_t bytes, const void **all, saltus_error *error) {
  member->own = own;
  member->own_bytes = bytes;
  TRY(communicate(member, NULL, bytes, error));
  *all = member->group->table.data;
  return SALTUS_OK;
}

saltus_status members_permute(Member *member, const int *sources, const Buffer *own, size_t most_bytes,
                              const void **got, saltus_error *error) {
  member->own = own->data;
  member->own_bytes = own->size;
  TRY(communicate(member, sources, most_bytes, error));
  *got = member->group->received.data + (member - member->group->members) * most_bytes;
  return SALTUS_OK;
}

saltus_status members_vote(Member *member, int *bits, saltus_error *error) {
  if (!member) return SALTUS_OK;
  const void *all = NULL;
  TRY(gather(member, bits, sizeof *bits, &all, error));
  for (int m = 0; m < member->group->count; m++) *bits |= ((const int *)all)[m];
  if (*bits != GONE) return SALTUS_OK;
  member->released = member->failed_with_another = true;
  return FAIL(error, SALTUS_ERROR_ARGUMENT, "Another simulation of the ensemble has failed.");
}

saltus_status members_wait(Member *member, saltus_error *error) {
  int nothing = 0;
  return members_vote(member, &nothing, error);
}

saltus_status members_all_gather(Member *member, const void *own, size_t bytes, const void **all, saltus_error *error) {
  TRY(members_wait(member, error));
  return gather(member, own, bytes, all, error);
}

void member_leave(Member *member) {
  const void *all = NULL;
  if (!member->released) (void)gather(member, &(int){GONE}, sizeof(int), &all, NULL);
  member->released = true;
}
