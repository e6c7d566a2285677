/* Carries positions to a HostMethod, and its forces back. The method hears of each step once, and never of one that
 * comes after a fault. A fault of the lists can make the engine repeat the step that was answered last, but no earlier
 * one, so that answer is kept. With several ranks, all make the same calls, and only the first has the method. */
#pragma once

#include "engine/host_layout.h"
#include "methods/host.h"
#include "system/arrays.h"

/* How many atoms a launch has room for. It is rounded up, so that steps can share a graph. */
typedef struct HostRoom {
  int asked, forced;
  int scales; /* whether the other forces change */
} HostRoom;

typedef struct HostTerm {
  HostMethod *method; /* NULL but on the first rank */
  const Decomposition *decomposition;
  const AtomArrays *arrays;
  const StepSums *sums;
  int atom_count;
  saltus_kernel *gather, *scale, *add;
  saltus_buffer *list, *question, *answer;
  saltus_buffer *places; /* of each atom, or -1 unless it is at home; NULL where that is its number */
  int *listed;           /* a copy of `list` */
  HostQuestion *asked;
  HostAnswer *answered;
  Tally *tally;
  Vec *forces;
  saltus_stream *copies; /* on the step's own stream, each copy would hold up the kernels */
  saltus_event *gathered, *sent, *returned;

  HostRequest request;
  int64_t requested_step; /* the latest */
  int64_t answered_step;
  int answered_flags;
} HostTerm;

saltus_status host_term_create(HostMethod *method, Decomposition *decomposition, const AtomArrays *arrays,
                               const StepSums *sums, int atom_count, HostTerm **term, saltus_error *error);

/* The next step is this one, with a configuration that the method has not seen. */
void host_term_rewind(HostTerm *term, int64_t step);

typedef enum HostNeed {
  HOST_IDLE,
  HOST_ANSWERED,
  HOST_POSITIONS,
  HOST_ENERGY /* and positions */
} HostNeed;

/* Asks the method what it needs of a new step. May wait for the device. */
saltus_status host_term_plan(HostTerm *term, saltus_stream *stream, int64_t step, saltus_error *error);
/* Of a step that has been planned. */
HostNeed host_term_need(const HostTerm *term, int64_t step);
int host_term_flags(const HostTerm *term, int64_t step);
/* For the latest request, and the latest answer. */
HostRoom host_term_question_room(const HostTerm *term);
HostRoom host_term_answer_room(const HostTerm *term);

/* These two only enqueue, and may be captured. */
saltus_status host_term_gather(const HostTerm *term, Queue queue, HostRoom room, saltus_error *error);
saltus_status host_term_add(const HostTerm *term, Queue queue, Step step, HostRoom room, saltus_error *error);

/* Starts copying what was gathered for the latest request. The event `sent` marks its arrival. */
saltus_status host_term_send(const HostTerm *term, Queue queue, saltus_error *error);

/* When what was sent has come. Later work on the queue waits for the answer. After a fault the step stays unanswered.
 */
saltus_status host_term_answer(HostTerm *term, Queue queue, saltus_error *error);

/* All of that for the latest planned step, after its other forces. It waits. */
saltus_status host_term_evaluate(HostTerm *term, Queue queue, Step step, saltus_error *error);
