/* A graph that the front end has recorded itself, as a list of commands. */
#pragma once

#include "base/arena.h"
#include "device/objects.h"

typedef struct Recorded {
  struct Recorded *next;
  Command command;
  /* Of its stream, at that time. */
  saltus_priority priority;
  Progress progress;
  int mark;
} Recorded;

struct saltus_graph {
  Object object;
  Arena arena;
  bool is_list; /* otherwise the back end has it */
  Recorded *first, *last;
  int command_count;
  struct Sequence *sequence; /* made from the list when it is first merged with others */
  /* The rest matters only during the capture. The first member began it. */
  saltus_stream *members[MAX_CAPTURED_STREAMS];
  int member_count, mark;
  struct Edge *edges;
};

/* saltus_graph_begin for a list, also where the back end has graphs. */
saltus_status graph_begin_list(saltus_stream *stream, saltus_error *error);
