/* The simulations of one device, of which only as many run at once as fit. They start in the order of their tickets.
 * One is admitted, to be set up, shortly before its turn to run, so that the device does not wait for that.
 *
 * That takes more memory and open files than the runs need, so such a set-up is only tentative. If one fails, all are
 * withdrawn, and from then on each is made in its turn. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"
#include "saltus/device.h"

typedef struct Backlog {
  pthread_mutex_t mutex;
  pthread_cond_t changed;
  int count;
  uint64_t *bytes;                /* for each ticket */
  bool *is_ending, *is_tentative; /* likewise */
  int most;                       /* at once */
  uint64_t room;
  int next;         /* to be admitted */
  int ending, left; /* of those before it */
  uint64_t used;
  int tentative; /* set-ups */
  bool has_withdrawn;
  saltus_device_info device; /* which the first ticket got */
} Backlog;

typedef enum Deferral {
  DEFERRAL_ANY,        /* it ends by itself, so others can wait for that */
  DEFERRAL_FOR_MEMORY, /* its time is limited, so it waits only for memory */
  DEFERRAL_NEVER       /* it never ends, or works with the others: all must run at once */
} Deferral;

typedef enum BacklogStage { BACKLOG_SET_UP, BACKLOG_RUN } BacklogStage;

typedef struct Ticket {
  Backlog *backlog;
  int number;
} Ticket;

saltus_status backlog_create(int count, int most, uint64_t room, Arena *arena, Backlog *backlog, saltus_error *error);
void backlog_release(Backlog *backlog);

/* All tickets must have asked before any of the other calls. */
void backlog_ask(Ticket ticket, uint64_t bytes, Deferral deferral);
bool backlog_allows(Ticket ticket, BacklogStage stage);
void backlog_wait_for_set_up(Ticket ticket);
/* For one that is set up. False if it must withdraw instead. */
bool backlog_wait_for_turn(Ticket ticket);
/* For one that has let go of all it held. True if its set-up was still tentative: it must then begin again. */
bool backlog_withdraw(Ticket ticket);
/* For one that has its turn, and will leave within seconds. */
void backlog_announce_end(Ticket ticket);
/* Does nothing unless it was admitted. */
void backlog_leave(Ticket ticket);
