#include "multisim/backlog.h"

saltus_status backlog_create(int count, int most, uint64_t room, Arena *arena, Backlog *backlog, saltus_error *error) {
  *backlog = (Backlog){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, .count = count, .most = most, .room = room};
  ALLOCATE(arena, backlog->bytes, count, error);
  ALLOCATE(arena, backlog->is_ending, count, error);
  ALLOCATE(arena, backlog->is_tentative, count, error);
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
  const bool has_turn = ticket.number - self->left < self->most;
  if (ticket.number >= self->next) return false;
  if (stage == BACKLOG_RUN) return has_turn;
  return !self->has_withdrawn || (has_turn && self->tentative == 0);
}

static void set_tentative(Ticket ticket, bool is_tentative) {
  Backlog *self = ticket.backlog;
  self->tentative += is_tentative - self->is_tentative[ticket.number];
  self->is_tentative[ticket.number] = is_tentative;
  if (self->has_withdrawn) pthread_cond_broadcast(&self->changed);
}

bool backlog_allows(Ticket ticket, BacklogStage stage) {
  Backlog *self = ticket.backlog;
  pthread_mutex_lock(&self->mutex);
  admit_what_fits(self);
  const bool may = may_go_on(ticket, stage);
  pthread_mutex_unlock(&self->mutex);
  return may;
}

void backlog_wait_for_set_up(Ticket ticket) {
  Backlog *self = ticket.backlog;
  pthread_mutex_lock(&self->mutex);
  while (!may_go_on(ticket, BACKLOG_SET_UP)) pthread_cond_wait(&self->changed, &self->mutex);
  if (!self->has_withdrawn) set_tentative(ticket, true);
  pthread_mutex_unlock(&self->mutex);
}

bool backlog_wait_for_turn(Ticket ticket) {
  Backlog *self = ticket.backlog;
  pthread_mutex_lock(&self->mutex);
  while (!may_go_on(ticket, BACKLOG_RUN) && !self->has_withdrawn) pthread_cond_wait(&self->changed, &self->mutex);
  const bool has_turn = may_go_on(ticket, BACKLOG_RUN);
  if (has_turn) set_tentative(ticket, false);
  pthread_mutex_unlock(&self->mutex);
  return has_turn;
}

bool backlog_withdraw(Ticket ticket) {
  Backlog *self = ticket.backlog;
  pthread_mutex_lock(&self->mutex);
  const bool was_tentative = self->is_tentative[ticket.number];
  self->has_withdrawn |= was_tentative;
  set_tentative(ticket, false);
  pthread_mutex_unlock(&self->mutex);
  return was_tentative;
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
    set_tentative(ticket, false);
    self->left++;
    self->ending -= self->is_ending[ticket.number];
    self->used -= self->bytes[ticket.number];
    admit_what_fits(self);
    pthread_cond_broadcast(&self->changed);
  }
  pthread_mutex_unlock(&self->mutex);
}
