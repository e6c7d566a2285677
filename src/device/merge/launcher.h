/* A stream on which sequences are launched together. One thread at a time may use it. */
#pragma once

#include "device/merge/sequence.h"

enum { KEPT_MERGERS = 24 };

/* The sequences of one launch. */
typedef struct Merger {
  Hash digest;
  void *graph; /* the back end's; NULL until they come a second time */
  int node_count;
  int64_t last_launch; /* 0: free */
} Merger;

typedef struct Launcher {
  saltus_stream *stream;
  saltus_event *done;
  int64_t launches;
  Merger kept[KEPT_MERGERS];
} Launcher;

/* Its stream and event end with the device. Call launcher_forget before that. */
saltus_status launcher_create(saltus_device *device, Launcher *launcher, saltus_error *error);

/* The sequences are of devices on the same card. `*node_count` is the number of launches that they took. */
saltus_status launcher_launch(Launcher *launcher, const Sequence *const *sequences, int count, int *node_count,
                              saltus_error *error);

/* Whether the last launch is still under way. */
bool launcher_is_busy(const Launcher *launcher);

/* Drops its graphs. Those under way still finish. */
void launcher_forget(Launcher *launcher);
