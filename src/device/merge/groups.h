/* Which streams are launched together. One thread at a time may use these.
 *
 * A group's graphs are made anew whenever its streams change, which takes as long as several launches run. So a stream
 * stays in its group while others come and go, and those that replace a whole group start together. */
#pragma once

#include <pthread.h>

#include "device/merge/launcher.h"

typedef struct Group {
  struct Group *next;
  int index, size;
  int launched_size; /* the greatest that it had at a launch */
  bool has_lost;     /* a stream since then, so its graphs are of no more use */
  Launcher launcher;
  pthread_cond_t changed; /* its streams' threads wait on this, by the monotonic clock */
  bool is_launching;      /* a thread uses the launcher */
  bool was_alone;         /* its last launch was for one stream */
  double deadline;        /* of its wait for more streams */
} Group;

/* Starts as zeros. Times are in seconds. */
typedef struct Groups {
  Group *first;
  int streams;
  double last_change; /* when a stream last came or left */
  Arena arena;
} Groups;

/* Gives the group of a new stream. The launchers of further groups are made on `device`. */
saltus_status groups_add(Groups *groups, saltus_device *device, double now, Group **group, saltus_error *error);
void groups_remove(Groups *groups, Group *group, double now);

/* Moves a stream of `own` if that makes the groups more even and none has come or left for a while. Gives its group. */
Group *groups_even_out(Groups *groups, Group *own, double now);

void groups_wake_all(Groups *groups);

/* Before the device is closed. */
void groups_release(Groups *groups);
