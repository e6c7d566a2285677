#include "multisim/backlog.h"

saltus_status backlog_create(int count, int most, uint64_t room, Arena *arena, Backlog *backlog, saltus_error *error) {
  *backlog = (Backlog){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, .count = count, .most = most, .room = room};
  ALLOCATE(arena, backlog->bytes, count, error);
  ALLOCATE(arena, backlog->is_ending, count, error);
  return SALTUS_OK;
}

void backlog_release(Backlog *backlog) {
  pthread_cond_destroy(&backlog->changed);
  pthread_mutex_destroy(&backlog->mutex);
}

void backlog_ask(Ticket ticket, uint64_t bytes, Deferral deferral) {
  Backlog *self = ticket.backlog;
  pthread_mutex_lock(&self->mutex);
  self->bytes[ticket.number] = bytes;
  if (deferral != DEFERRAL_ANY) self->most = self->count;
  if (deferral == DEFERRAL_NEVER) self->room = UINT64_MAX;
  pthread_mutex_unlock(&self->mutex);
}

/* One that is too large for the room gets it alone. */
static void admit_what_fits(Backlog *self) {
  while (self->next < self->count && self->next - self->left - self->ending < self->most &&
         (self->next == self->left || self->used + self->bytes[self->next] <= self->room))
    self->used += self->bytes[self->next++];
}

static bool may_go_on(Ticket ticket, BacklogStage stage) {
  const Backlog *self = ticket.backlog;
  return ticket.number < self->next && (stage == BACKLOG_SET_UP || ticket.number - self->left < self->most);
}

bool backlog_allows(Ticket ticket, BacklogStage stage) {
  Backlog *self = ticket.backlog;
  pthread_mutex_lock(&self->mutex);
  admit_what_fits(self);
  const bool may = may_go_on(ticket, stage);
  pthread_mutex_unlock(&self->mutex);
  return may;
}

void backlog_wait(Ticket ticket, BacklogStage stage) {
  Backlog *self = ticket.backlog;
  pthread_mutex_lock(&self->mutex);
  while (!may_go_on(ticket, stage)) pthread_cond_wait(&self->changed, &self->mutex);
  pthread_mutex_unlock(&self->mutex);
}

void backlog_announce_end(Ticket ticket) {
  Backlog *self = ticket.backlog;
  pthread_mutex_lock(&self->mutex);
  if (!self->is_ending[ticket.number]) {
    self->is_ending[ticket.number] = true;
    self->ending++;
    admit_what_fits(self);
    pthread_cond_broadcast(&self->changed);
  }
  pthread_mutex_unlock(&self->mutex);
}

void backlog_leave(Ticket ticket) {
  Backlog *self = ticket.backlog;
  pthread_mutex_lock(&self->mutex);
  if (ticket.number < self->next) {
    self->left++;
    self->ending -= self->is_ending[ticket.number];
    self->used -= self->bytes[ticket.number];
    admit_what_fits(self);
    pthread_cond_broadcast(&self->changed);
  }
  pthread_mutex_unlock(&self->mutex);
}
