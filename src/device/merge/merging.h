/* One launch for many simulations. A card starts only about a kernel a microsecond, which a few small simulations use
 * up. So streams of several threads, each with a saltus_device of its own on one card, launch their graphs together,
 * and the same kernel in all of them becomes one launch. Each gets the bits that it would get alone. */
#pragma once

#include "base/error.h"
#include "saltus/device.h"

/* Once, before the programs are built, which then get their merged form too. Its small buffers then share one
 * allocation, and it leaves its memory to the next devices, so that a simulation that starts or ends holds up the
 * others less. Only CUDA and the host can merge. */
saltus_status merging_prepare(saltus_device *device, bool *can_merge, saltus_error *error);

/* Puts the stream among those of this process that have the same card and `kind`, until its device is closed. Any may
 * be merged, but it pays only for graphs that are alike. `*joined` is false unless the device has been prepared, can
 * merge, and has no FFT plan. A stream keeps the kind with which it first joined. */
saltus_status merging_join(saltus_stream *stream, uint64_t kind, bool *joined, saltus_error *error);

/* saltus_graph_begin for a graph that is to be merged. */
saltus_status merging_begin_graph(saltus_stream *stream, saltus_error *error);

/* Within such a graph, what follows has this mark, which must not fall. Only commands with equal marks are merged. Does
 * nothing in other graphs, or outside one. */
void merging_mark(saltus_stream *stream, int mark);

/* Launches such a graph on a stream that has joined. Returns when it is enqueued, with those of the stream's group. It
 * waits for them while the group has work on the device, and a little longer. From then until the next
 * saltus_stream_wait, the stream's work is in one queue with the group's. */
saltus_status merging_launch(saltus_stream *stream, saltus_graph *graph, saltus_error *error);

/* The group need not wait for this stream until it resumes or launches again. Neither does anything unless it has
 * joined. */
void merging_pause(saltus_stream *stream);
void merging_resume(saltus_stream *stream);

typedef struct MergeCounts {
  int64_t commands; /* in the stream's merged graphs that were launched */
  double launches;  /* its share of the launches that did them */
} MergeCounts;

MergeCounts merging_counts(const saltus_stream *stream);
