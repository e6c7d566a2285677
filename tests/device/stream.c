#include <pthread.h>
#include <sched.h>

#include "device/bench.h"

enum { COUNT = 200000 };

typedef struct Fork {
  saltus_stream *side;
  saltus_event *forked, *joined;
  saltus_buffer *values;
} Fork;

static Fork make_fork(Bench *bench) {
  saltus_error *error = bench->error;
  Fork fork = {.values = bench_buffer(bench, NULL, COUNT * sizeof(int))};
  OK(saltus_stream_create(bench->device, SALTUS_PRIORITY_HIGH, &fork.side, error));
  OK(saltus_event_create(bench->device, &fork.forked, error));
  OK(saltus_event_create(bench->device, &fork.joined, error));
  return fork;
}

static void hand_over(Bench *bench, saltus_stream *from, saltus_event *event, saltus_stream *to) {
  saltus_error *error = bench->error;
  OK(saltus_event_record(from, event, error));
  OK(saltus_stream_wait_event(to, event, error));
}

/* Turns v into 27 v + 18, if the three launches run in order. */
static void there_and_back(Bench *bench, const Fork *fork) {
  bench_triple_and_add(bench, bench->stream, fork->values, 1);
  hand_over(bench, bench->stream, fork->forked, fork->side);
  bench_triple_and_add(bench, fork->side, fork->values, 2);
  hand_over(bench, fork->side, fork->joined, bench->stream);
  bench_triple_and_add(bench, bench->stream, fork->values, 3);
}

static void events_order_streams(void **state) {
  Bench *bench = *state;
  saltus_error *error = bench->error;
  const Fork fork = make_fork(bench);
  bool done = false;
  OK(saltus_event_query(fork.joined, &done, error));
  assert_true(done);
  OK(saltus_stream_wait_event(bench->stream, fork.joined, error));
  there_and_back(bench, &fork);
  there_and_back(bench, &fork);
  for (done = false; !done; sched_yield()) OK(saltus_stream_query(bench->stream, &done, error));
  OK(saltus_event_query(fork.joined, &done, error));
  assert_true(done);
  const int *values = bench_read(bench, fork.values);
  for (int i = 0; i < COUNT; i++) assert_int_equal(values[i], 27 * 18 + 18);
}

typedef struct Waiter {
  saltus_event *event;
  const int *result;
  int seen;
} Waiter;

static void *wait_and_look(void *argument) {
  Waiter *waiter = argument;
  if (saltus_event_wait(waiter->event, NULL) == SALTUS_OK) waiter->seen = *waiter->result;
  return NULL;
}

static void another_thread_can_wait(void **state) {
  Bench *bench = *state;
  saltus_error *error = bench->error;
  const Fork fork = make_fork(bench);
  void *pinned = NULL;
  OK(saltus_pinned_create(bench->device, sizeof(int), &pinned, error));
  there_and_back(bench, &fork);
  OK(saltus_download_async(bench->stream, pinned, fork.values, 0, sizeof(int), error));
  OK(saltus_event_record(bench->stream, fork.joined, error));
  Waiter waiter = {fork.joined, pinned, 0};
  pthread_t thread;
  assert_int_equal(pthread_create(&thread, NULL, wait_and_look, &waiter), 0);
  pthread_join(thread, NULL);
  assert_int_equal(waiter.seen, 18);
}

static void graphs_replay_every_kind_of_command(void **state) {
  Bench *bench = *state;
  saltus_error *error = bench->error;
  const Fork fork = make_fork(bench);
  saltus_buffer *copied = bench_buffer(bench, NULL, 2 * sizeof(int));
  saltus_graph *graph = NULL;
  void *memory = NULL;
  OK(saltus_pinned_create(bench->device, 3 * sizeof(int), &memory, error));
  int *pinned = memory;
  OK(saltus_graph_begin(bench->stream, error));
  OK(saltus_fill(bench->stream, fork.values, 0, COUNT * sizeof(int), 1, error));
  OK(saltus_upload_async(bench->stream, fork.values, 0, pinned, sizeof(int), error));
  there_and_back(bench, &fork);
  OK(saltus_copy(bench->stream, copied, 0, fork.values, 0, 2 * sizeof(int), error));
  OK(saltus_download_async(bench->stream, pinned + 1, copied, 0, 2 * sizeof(int), error));
  OK(saltus_graph_end(bench->stream, &graph, error));
  assert_int_equal(*(int *)bench_read(bench, fork.values), 0);
  for (int round = 0; round < 3; round++) {
    saltus_stream *stream = round == 2 ? fork.side : bench->stream;
    pinned[0] = round;
    OK(saltus_graph_launch(stream, graph, error));
    OK(saltus_stream_wait(stream, error));
    assert_memory_equal(pinned, ((int[]){round, 27 * round + 18, 27 + 18}), 3 * sizeof(int));
  }
  saltus_graph_destroy(graph);
}

/* A CPU keeps its threads from one launch of a graph to the next, and leaves those with a large grain to one of them.
 */
static void a_long_graph_keeps_the_order_of_launches_of_any_grain(void **state) {
  enum { LAUNCHES = 300, MOST = 20000, ROUNDS = 3 };
  Bench *bench = *state;
  saltus_error *error = bench->error;
  saltus_kernel *kernel = bench_kernel(bench, "triple_and_add");
  saltus_buffer *values = bench_buffer(bench, NULL, MOST * sizeof(int));
  uint32_t *expected = bench_memory(bench, MOST * sizeof *expected);
  int counts[LAUNCHES];
  saltus_graph *graph = NULL;
  OK(saltus_graph_begin(bench->stream, error));
  for (int n = 0; n < LAUNCHES; n++) {
    const uint32_t draw = (uint32_t)n * (uint32_t)n * 2654435761U >> 8;
    counts[n] = 1 + (int)(draw / 2 % MOST);
    saltus_launch_config config = saltus_config_items(kernel, counts[n], 64);
    if (draw % 2) config.grain = MOST;
    OK(SALTUS_LAUNCH(bench->stream, kernel, config, error, values, counts[n], n));
  }
  OK(saltus_graph_end(bench->stream, &graph, error));
  for (int round = 0; round < ROUNDS; round++) OK(saltus_graph_launch(bench->stream, graph, error));
  for (int n = 0; n < ROUNDS * LAUNCHES; n++) {
    for (int i = 0; i < counts[n % LAUNCHES]; i++) expected[i] = 3 * expected[i] + (uint32_t)(n % LAUNCHES);
  }
  assert_memory_equal(bench_read(bench, values), expected, MOST * sizeof *expected);
  saltus_graph_destroy(graph);
}

static void captures_keep_cudas_rules_everywhere(void **state) {
  Bench *bench = *state;
  saltus_error *error = bench->error;
  const Fork fork = make_fork(bench);
  saltus_graph *graph = NULL;
  int value = 0;
  OK(saltus_event_record(fork.side, fork.joined, error));
  OK(saltus_graph_begin(bench->stream, error));
  REFUSED(saltus_graph_begin(bench->stream, error), "being captured");
  REFUSED(saltus_stream_wait(bench->stream, error), "being captured");
  REFUSED(saltus_download(bench->stream, &value, fork.values, 0, sizeof value, error), "being captured");
  REFUSED(saltus_stream_wait_event(bench->stream, fork.joined, error), "outside its capture");
  hand_over(bench, bench->stream, fork.forked, fork.side);
  bench_triple_and_add(bench, fork.side, fork.values, 1);
  REFUSED(saltus_graph_end(fork.side, &graph, error), "No graph was begun");
  REFUSED(saltus_graph_end(bench->stream, &graph, error), "must wait for the other streams");
  assert_null(graph);
  REFUSED(saltus_event_wait(fork.forked, error), "capture");

  OK(saltus_graph_begin(bench->stream, error));
  there_and_back(bench, &fork);
  OK(saltus_graph_end(bench->stream, NULL, error));
  there_and_back(bench, &fork);
  assert_int_equal(*(int *)bench_read(bench, fork.values), 18);
}

static void timers_count_regions(void **state) {
  Bench *bench = *state;
  saltus_error *error = bench->error;
  enum { REGIONS = 15 };
  saltus_buffer *values = bench_buffer(bench, NULL, COUNT * sizeof(int));
  saltus_timer *timer = NULL;
  OK(saltus_timer_open(bench->stream, NULL, error));
  OK(saltus_timer_create(bench->device, &timer, error));
  REFUSED(saltus_timer_close(bench->stream, timer, error), "not open");
  for (int i = 0; i < REGIONS; i++) {
    OK(saltus_timer_open(bench->stream, timer, error));
    REFUSED(saltus_timer_open(bench->stream, timer, error), "already open");
    bench_triple_and_add(bench, bench->stream, values, 1);
    OK(saltus_timer_close(bench->stream, timer, error));
  }
  double last = 0, total = 0;
  int64_t count = 0;
  OK(saltus_timer_read(timer, &last, &total, &count, error));
  assert_int_equal(count, REGIONS);
  assert_true(last > 0 && total > last && total < 60);
  OK(saltus_timer_reset(timer, error));
  OK(saltus_timer_read(timer, NULL, &total, &count, error));
  assert_true(count == 0 && total == 0);
}

static const struct CMUnitTest tests[] = {cmocka_unit_test(events_order_streams),
                                          cmocka_unit_test(another_thread_can_wait),
                                          cmocka_unit_test(graphs_replay_every_kind_of_command),
                                          cmocka_unit_test(a_long_graph_keeps_the_order_of_launches_of_any_grain),
                                          cmocka_unit_test(captures_keep_cudas_rules_everywhere),
                                          cmocka_unit_test(timers_count_regions)};
const Suite stream_suite = {tests, COUNT_OF(tests)};
