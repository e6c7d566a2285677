#include "comm/threads.h"

#include <pthread.h>

#include "comm/mailbox.h"

typedef struct RankThread {
  pthread_t id;
  void *group;
  RankBody *body;
  void *self;
  saltus_error error;
} RankThread;

static void *run_rank(void *data) {
  RankThread *thread = data;
  Ranks *world = NULL;
  saltus_status status = ranks_enter(&mailbox_transport, thread->group, false, &world, &thread->error);
  if (status == SALTUS_OK) {
    status = thread->body(thread->self, world, &thread->error);
  } else {
    mailbox_transport.raise_alarm(thread->group, &thread->error);
  }
  thread->error.status = status;
  ranks_leave(world);
  return NULL;
}

saltus_status ranks_run_as_threads(int count, RankBody *body, void *self, saltus_error *error) {
  SCRATCH_ARENA(arena);
  NEW(arena, RankThread, threads, count, error);
  Mailboxes *mailboxes = NULL;
  TRY(mailboxes_create(count, arena, &mailboxes, error));
  for (int rank = 0; rank < count; rank++)
    threads[rank] = (RankThread){.group = mailboxes_world(mailboxes, rank), .body = body, .self = self};
  int started = 1;
  while (started < count && pthread_create(&threads[started].id, NULL, run_rank, threads + started) == 0) started++;
  if (started == count) {
    run_rank(threads);
  } else {
    error_set(&threads->error, SALTUS_ERROR_MEMORY, "Only %d of %d threads for the domains could be started.", started,
              count);
    mailbox_transport.raise_alarm(threads->group, &threads->error);
  }
  for (int rank = 1; rank < started; rank++) pthread_join(threads[rank].id, NULL);
  mailboxes_release(mailboxes);
  return error_pass_on(&threads->error, error);
}
