/* Groups of processes that an MPI launcher started, or of threads (comm/threads.h). MPI itself is in a module that only
 * ranks_join loads.
 *
 * All ranks of a group make the same calls in the same order, and each makes one call at a time. Each call waits
 * until it is done, or until any rank of the job has raised the alarm. From then on, all fail with its message.
 * NULL stands for a process on its own: a group of one, in which nothing fails. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "comm/transport.h"

typedef struct Ranks Ranks;

/* Gives NULL unless a launcher started this process as one of several. If so, it fails without the module, since each
 * would otherwise write the same files. Once in a process. */
saltus_status ranks_join(Ranks **world, saltus_error *error);
/* As the member `group` of a transport's world. Leave it even after a failure. */
saltus_status ranks_enter(const Transport *transport, void *group, bool takes_cuda, Ranks **world, saltus_error *error);
/* Ends all groups, and waits for the other ranks. After an alarm it cannot, so rank 0 returns at once, to report it and
 * exit with a failure, upon which the launcher ends the rest. Should that not happen, they return after a while. */
void ranks_leave(Ranks *world);

int ranks_count(const Ranks *ranks);
int ranks_index(const Ranks *ranks);
/* A number for this machine. */
int ranks_node(const Ranks *ranks);
/* Whether the whole group is on one machine. */
bool ranks_share_node(const Ranks *ranks);
/* Whether ranks_exchange takes CUDA's device addresses. */
bool ranks_take_cuda(const Ranks *ranks);
bool ranks_are_threads(const Ranks *ranks);
/* The address of its MPI_Comm, for another library. The group must be MPI's. */
const void *ranks_communicator(const Ranks *ranks);

/* Those with equal `colour` form a group, in their present order. It lasts until ranks_leave. */
saltus_status ranks_split(Ranks *ranks, int colour, Ranks **group, saltus_error *error);

saltus_status ranks_barrier(Ranks *ranks, saltus_error *error);
saltus_status ranks_broadcast(Ranks *ranks, int root, void *data, size_t bytes, saltus_error *error);
/* Every rank gets the sums. */
saltus_status ranks_sum(Ranks *ranks, int64_t *values, size_t count, saltus_error *error);
/* `holds` stays true only if it is on every rank. */
saltus_status ranks_all_agree(Ranks *ranks, bool *holds, saltus_error *error);
/* Every rank gets each one's `bytes`, in order. */
saltus_status ranks_all_gather(Ranks *ranks, const void *own, size_t bytes, void *all, saltus_error *error);
/* Each sends `to[r]` to rank r, and gets in `from[r]` what that sent. */
saltus_status ranks_all_to_all(Ranks *ranks, const int64_t *to, int64_t *from, saltus_error *error);

/* A range of bytes for each rank. Both ends must know its size, and an empty one is no message. */
typedef struct Message {
  size_t offset, bytes;
} Message;

/* Puts the messages one after the other, and returns where they end. */
size_t messages_lay_out(const Ranks *ranks, Message *messages);

saltus_status ranks_exchange(Ranks *ranks, const void *outbox, const Message *sent, void *inbox,
                             const Message *received, saltus_error *error);

/* For this rank alone, and not NULL: waits as the calls above do, for messages that go another way. */
typedef saltus_status Poll(void *self, bool *done, saltus_error *error);
saltus_status ranks_await(Ranks *ranks, Poll *poll, void *self, saltus_error *error);

/* Work that a rank does in small pieces while it waits for others. It must not call on them. */
typedef struct IdleWork {
  void *self;
  saltus_status (*advance)(void *self, bool *is_done, saltus_error *error);
} IdleWork;

/* It replaces any earlier one, and `(IdleWork){0}` is none. */
void ranks_set_idle_work(Ranks *ranks, IdleWork idle_work);

/* For a failure that leaves other ranks waiting. Does nothing after an earlier alarm. */
void ranks_alarm(Ranks *ranks, const saltus_error *cause);
bool ranks_are_alarmed(const Ranks *ranks);
