/* The simulations of an ensemble, and their collective calls. Each member is a thread of the rank that leads it: member
 * m is on leader m mod the number of leaders.
 *
 * All members make the same calls in the same order. One that fails cannot, so whatever follows a step that may fail
 * starts with a vote, which the failed one answers with member_leave. */
#pragma once

#include <pthread.h>
#include <semaphore.h>

#include "base/arena.h"
#include "comm/ranks.h"
#include "formats/buffer.h"

typedef struct Member {
  struct MemberGroup *group;
  int index;
  bool released;            /* it makes no more collective calls */
  bool failed_with_another; /* it failed only since another did */
  bool deferred;            /* it was only checked, and runs alone when its device has room */
  const void *own;
  size_t own_bytes;
} Member;

typedef struct MemberGroup {
  int count;
  Ranks *leaders;
  int slots, present; /* the most members on a leader, and those on this one */
  Member *members;
  sem_t arrivals; /* of all but the first member */
  pthread_barrier_t barrier;
  Buffer sent, received, table;
  Message *messages;
  saltus_error failure;
} MemberGroup;

/* Release it only after a success. */
saltus_status members_create(MemberGroup *group, int count, Ranks *leaders, Arena *arena, saltus_error *error);
void members_release(MemberGroup *group);

/* Replaces `bits`, which must not be negative, by those that any member has. Fails if one has left. A NULL member is a
 * run on its own. */
saltus_status members_vote(Member *member, int *bits, saltus_error *error);
saltus_status members_wait(Member *member, saltus_error *error);
void member_leave(Member *member);

/* `all` has each member's `bytes`, in order. `got` has what member `sources[index]` brought, with zeros up to
 * `most_bytes`; a member that is its own source gets nothing. Both hold until the next call. The first starts with a
 * vote, and the second does not. */
saltus_status members_all_gather(Member *member, const void *own, size_t bytes, const void **all, saltus_error *error);
saltus_status members_permute(Member *member, const int *sources, const Buffer *own, size_t most_bytes,
                              const void **got, saltus_error *error);

/* What members_all_gather does with each member's `own`, for one thread when the members' have ended. */
saltus_status members_collect(MemberGroup *group, size_t bytes, const void **all, saltus_error *error);
