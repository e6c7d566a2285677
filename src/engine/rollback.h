/* Taking a run back: to a state that it is given, to before a fault of the lists, or to before a preview. */
#pragma once

#include "engine/batch.h"

enum { MAX_CARRIED = 16 };

/* Starts as zeros, but for the first two and the small arrays of `state`. */
typedef struct Rollback {
  Segment *segment;
  Graphs *graphs;
  HostSnapshot copy;
  State state; /* the last that was fetched */
  struct {
    int64_t step;
    int offset, level;
    saltus_buffer *buffers[MAX_CARRIED];
  } saved;
} Rollback;

/* With the device idle. Gives the lists room for `state`; the next step begins a segment. */
saltus_status rollback_load(Rollback *rollback, const State *state, saltus_error *error);
/* The same, but it may leave a lack of room to the next step's fault. */
saltus_status rollback_reload(Rollback *rollback, const State *state, saltus_error *error);

/* Waits for the device, and fills `state` from a snapshot that is of `step`. */
saltus_status rollback_fetch(Rollback *rollback, const Snapshot *snapshot, int64_t step, saltus_error *error);

/* After a fault of the lists: a new segment begins at its step, with lists that mend it. */
saltus_status rollback_renew_lists(Rollback *rollback, const Status *status, saltus_error *error);

/* Before and after a step that is to leave no trace. */
saltus_status rollback_save(Rollback *rollback, saltus_error *error);
saltus_status rollback_restore(Rollback *rollback, saltus_error *error);
