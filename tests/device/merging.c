/* Graphs of several devices that are launched as one. */
#include "device/merge/merging.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "device/bench.h"
#include "device/cuda/table.h"
#include "device/merge/groups.h"
#include "device/program.h"
#include "device/reuse.h"

enum { STEPS = 3, MEMBERS = 37, ROUNDS = 6 };

static const SampleModel model = {0, 1, 0.5F, {1.5F, -2, 3, 4}};

/* A simulation of sorts. Its size, its arguments and the step in which it has extra work follow from its number. */
typedef struct Member {
  int number, count;
  saltus_device *device;
  saltus_stream *main, *side;
  saltus_event *forked, *joined;
  saltus_kernel *triple, *echo;
  saltus_buffer *values, *copy, *echoed;
  saltus_graph *graph;
  pthread_t thread;
  saltus_error error;
} Member;

static saltus_status triple(Member *self, saltus_stream *stream, saltus_buffer *buffer, int addend) {
  return SALTUS_LAUNCH(stream, self->triple, saltus_config_items(self->triple, self->count, 64), &self->error, buffer,
                       self->count, addend);
}

/* Four commands, of which the two in the middle are side by side; one step has a fifth. */
static saltus_status enqueue_step(Member *self, int step) {
  saltus_error *error = &self->error;
  const Mixed mixed = {.first = self->number, .vector.w = 0.5F, .middle = step, .last = -self->number};
  merging_mark(self->main, step);
  if (step == self->number % STEPS) TRY(saltus_fill(self->main, self->values, 4, 4, (uint32_t)self->number, error));
  TRY(triple(self, self->main, self->values, self->number));
  TRY(saltus_event_record(self->main, self->forked, error));
  TRY(saltus_stream_wait_event(self->side, self->forked, error));
  TRY(saltus_copy(self->side, self->copy, 1, self->values, 2, saltus_buffer_size(self->copy) - 3, error));
  TRY(SALTUS_LAUNCH(self->main, self->echo, saltus_config_blocks(self->echo, 1, 32, 0), error, self->echoed, NULL, step,
                    SALTUS_STRUCT(mixed), 7U, (int64_t)self->number << 40, 0.25F, 1.5 * self->number));
  TRY(saltus_event_record(self->side, self->joined, error));
  TRY(saltus_stream_wait_event(self->main, self->joined, error));
  return triple(self, self->main, self->copy, step);
}

static void make_member(const char *choice, int number, Member *self) {
  saltus_error *error = &self->error;
  saltus_program *program = NULL;
  *self = (Member){.number = number, .count = 2 + 29 * number};
  if (saltus_device_open(choice, 1, &self->device, error) != SALTUS_OK) skip();
  bool can_merge = false;
  OK(merging_prepare(self->device, &can_merge, error));
  assert_true(can_merge);
  OK(saltus_stream_create(self->device, SALTUS_PRIORITY_HIGH, &self->main, error));
  OK(saltus_stream_create(self->device, SALTUS_PRIORITY_LOW, &self->side, error));
  OK(saltus_event_create(self->device, &self->forked, error));
  OK(saltus_event_create(self->device, &self->joined, error));
  OK(saltus_program_build(self->device, &samples_program, &model, sizeof model, NULL, 0, &program, error));
  OK(saltus_program_kernel(program, "triple_and_add", &self->triple, error));
  OK(saltus_program_kernel(program, "echo", &self->echo, error));
  OK(saltus_buffer_create(self->device, self->count * sizeof(int), &self->values, error));
  OK(saltus_buffer_create(self->device, self->count * sizeof(int), &self->copy, error));
  OK(saltus_buffer_create(self->device, 11 * sizeof(double), &self->echoed, error));
  OK(merging_begin_graph(self->main, error));
  for (int step = 0; step < STEPS; step++) OK(enqueue_step(self, step));
  OK(saltus_graph_end(self->main, &self->graph, error));
}

static bool follows(const Node *nodes, int later, int earlier) {
  for (int a = 0; a < nodes[later].after_count; a++)
    if (nodes[later].after[a] == earlier) return true;
  return false;
}

/* Only CUDA heeds these dependencies, so no result on the host would show a wrong one. */
static void merged_nodes_keep_the_dependencies(void **state) {
  (void)state;
  SCRATCH_ARENA(arena);
  Member members[2];
  const Sequence *sequences[2];
  saltus_error *error = &(saltus_error){0};
  for (int m = 0; m < 2; m++) {
    ByteKernels kernels;
    make_member("cpu", m + 1, &members[m]);
    OK(byte_kernels_create(members[m].device, &kernels, error));
    OK(sequence_create(members[m].graph, &kernels, error));
    sequences[m] = members[m].graph->sequence;
  }
  assert_memory_not_equal(&sequences[0]->digest, &sequences[1]->digest, sizeof(Hash));
  Node *nodes = NULL;
  int count = 0;
  OK(sequences_merge(sequences, 2, arena, &nodes, &count, error));
  /* Launches, and the nodes that they follow. Each member's fill goes alone. */
  static const int expected[][3] = {{2, -1, -1}, {2, 0, -1},  {2, 0, -1},  {2, 1, 2},  {1, 3, -1},
                                    {2, 3, 4},   {2, 5, -1},  {2, 5, -1},  {2, 6, 7},  {1, 8, -1},
                                    {2, 8, 9},   {2, 10, -1}, {2, 10, -1}, {2, 11, 12}};
  assert_int_equal(count, COUNT_OF(expected));
  for (int n = 0; n < count; n++) {
    assert_int_equal(nodes[n].count, expected[n][0]);
    for (int other = 0; other < count; other++)
      assert_int_equal(follows(nodes, n, other), other == expected[n][1] || other == expected[n][2]);
  }
  assert_true(nodes[1].priority == SALTUS_PRIORITY_LOW && nodes[2].priority == SALTUS_PRIORITY_HIGH);
  for (int m = 0; m < 2; m++) saltus_device_close(members[m].device);
}

/* Some end early without a word, and the others must not wait for them for ever. */
static int rounds_of(const Member *member) {
  return member->number % 5 == 4 ? 2 : ROUNDS;
}

static void *launch_rounds(void *member) {
  Member *self = member;
  saltus_status status = SALTUS_OK;
  for (int round = 0; round < rounds_of(self) && status == SALTUS_OK; round++) {
    status = merging_launch(self->main, self->graph, &self->error);
    if (status == SALTUS_OK) status = triple(self, self->main, self->values, round);
  }
  self->error.status = status;
  return NULL;
}

static void expect_same(Member *a, const saltus_buffer *of_a, Member *b, const saltus_buffer *of_b) {
  saltus_error *error = &a->error;
  const size_t size = saltus_buffer_size(of_a);
  char *bytes = test_malloc(2 * size);
  OK(saltus_download(a->main, bytes, of_a, 0, size, error));
  OK(saltus_download(b->main, bytes + size, of_b, 0, size, error));
  assert_memory_equal(bytes, bytes + size, size);
  test_free(bytes);
}

static void each_gets_what_it_would_alone(void **state) {
  static Member members[MEMBERS];
  for (int m = 0; m < MEMBERS; m++) {
    saltus_error *error = &members[m].error;
    bool joined = false;
    make_member(*state, m, &members[m]);
    OK(merging_join(members[m].main, 1, &joined, error));
    assert_true(joined);
  }
  for (int m = 0; m < MEMBERS; m++)
    assert_int_equal(pthread_create(&members[m].thread, NULL, launch_rounds, &members[m]), 0);
  for (int m = 0; m < MEMBERS; m++) pthread_join(members[m].thread, NULL);
  MergeCounts all = {0};
  for (Member *member = members; member < members + MEMBERS; member++) {
    saltus_error *error = &member->error;
    Member alone;
    OK(error->status);
    make_member(*state, member->number, &alone);
    for (int round = 0; round < rounds_of(member); round++) {
      for (int step = 0; step < STEPS; step++) OK(enqueue_step(&alone, step));
      OK(triple(&alone, alone.main, alone.values, round));
    }
    expect_same(member, member->values, &alone, alone.values);
    expect_same(member, member->copy, &alone, alone.copy);
    expect_same(member, member->echoed, &alone, alone.echoed);
    const MergeCounts counts = merging_counts(member->main);
    assert_int_equal(counts.commands, rounds_of(member) * (4 * STEPS + 1));
    all = (MergeCounts){all.commands + counts.commands, all.launches + counts.launches};
    saltus_device_close(alone.device);
    saltus_device_close(member->device);
  }
  assert_true(all.launches < 0.99 * (double)all.commands);
}

/* Takes a stream out of the group, and lets all the others launch. */
static void end_one_and_launch(Groups *groups, Group **of_stream, int count, int ended, double now) {
  groups_remove(groups, of_stream[ended], now);
  of_stream[ended] = NULL;
  for (int s = 0; s < count; s++)
    if (of_stream[s]) assert_ptr_equal(groups_even_out(groups, of_stream[s], now + 0.1), of_stream[s]);
}

static void a_group_is_replaced_without_changing_the_others(void **state) {
  enum { STREAMS = 32, GROUPS = 4 };
  saltus_error *error = &(saltus_error){0};
  saltus_device *device = NULL;
  Groups groups = {0};
  Group *of_stream[STREAMS];
  OK(saltus_device_open(*state, 1, &device, error));
  for (int s = 0; s < STREAMS; s++) OK(groups_add(&groups, device, 0, &of_stream[s], error));
  Group *const replaced = of_stream[1];
  for (int s = 1; s < STREAMS; s += GROUPS) end_one_and_launch(&groups, of_stream, STREAMS, s, 10 + 0.01 * s);
  assert_int_equal(replaced->size, 0);
  for (int s = 1; s < STREAMS; s += GROUPS) {
    OK(groups_add(&groups, device, 11, &of_stream[s], error));
    assert_ptr_equal(of_stream[s], replaced);
  }
  /* If none comes, the others spread out. */
  for (int s = 1; s < STREAMS; s += GROUPS) end_one_and_launch(&groups, of_stream, STREAMS, s, 20);
  for (int s = 0; s < STREAMS; s++)
    if (of_stream[s]) of_stream[s] = groups_even_out(&groups, of_stream[s], 30);
  for (const Group *group = groups.first; group; group = group->next) assert_int_equal(group->size, 6);
  groups_release(&groups);
  saltus_device_close(device);
}

/* Too large for a slab. */
enum { LARGE_BYTES = 3 << 20 };

/* Gives the addresses of a new device's large buffer and pinned memory. They start as zeros, and are then soiled. */
static saltus_device *open_and_soil(const char *choice, void *addresses[2]) {
  saltus_error *error = &(saltus_error){0};
  saltus_device *device = NULL;
  saltus_stream *stream = NULL;
  saltus_buffer *buffer = NULL;
  bool can_merge = false;
  if (saltus_device_open(choice, 1, &device, error) != SALTUS_OK) skip();
  OK(merging_prepare(device, &can_merge, error));
  OK(saltus_stream_create(device, SALTUS_PRIORITY_NORMAL, &stream, error));
  OK(saltus_buffer_create(device, LARGE_BYTES, &buffer, error));
  OK(saltus_pinned_create(device, LARGE_BYTES + 4, &addresses[1], error));
  addresses[0] = buffer_handle(buffer);
  void *zeros = test_calloc(1, LARGE_BYTES);
  assert_memory_equal(addresses[1], zeros, LARGE_BYTES);
  OK(saltus_download(stream, addresses[1], buffer, 0, LARGE_BYTES, error));
  assert_memory_equal(addresses[1], zeros, LARGE_BYTES);
  test_free(zeros);
  OK(saltus_fill(stream, buffer, 0, LARGE_BYTES, 7, error));
  OK(saltus_download_async(stream, addresses[1], buffer, 0, LARGE_BYTES, error));
  return device;
}

static void a_closed_device_leaves_its_memory_to_the_next(void **state) {
  void *staying[2], *ended[2], *next[2];
  saltus_device *stays = open_and_soil(*state, staying);
  saltus_device_close(open_and_soil(*state, ended));
  Object left = {.device = stays, .destroy_handle = stays->backend->buffer_destroy, .allocated_bytes = LARGE_BYTES + 8};
  assert_false(reuse_take(&left));
  left.allocated_bytes = LARGE_BYTES;
  saltus_device *follower = open_and_soil(*state, next);
  assert_memory_equal(next, ended, sizeof next);
  assert_false(reuse_take(&left));
  saltus_device_close(stays);
  left.device = follower;
  assert_true(reuse_take(&left));
  assert_ptr_equal(left.handle, staying[0]);
  left.destroy_handle(follower->context, left.handle);
  saltus_device_close(follower);
}

/* A card with room for three large buffers. */
static int large_buffers;

static saltus_status create_if_room(void *context, size_t bytes, void **buffer, saltus_error *error) {
  *buffer = NULL;
  if (large_buffers == 3) return FAIL(error, SALTUS_ERROR_MEMORY, "The card is full.");
  large_buffers++;
  return host_backend.buffer_create(context, bytes, buffer, error);
}

static void destroy_and_count(void *context, void *buffer) {
  large_buffers--;
  host_backend.buffer_destroy(context, buffer);
}

/* No memory is kept after this test. */
static void kept_memory_makes_no_allocation_fail(void **state) {
  (void)state;
  saltus_error *error = &(saltus_error){0};
  Backend small = host_backend;
  small.buffer_create = create_if_room;
  small.buffer_destroy = destroy_and_count;
  saltus_device *devices[3];
  saltus_buffer *buffer = NULL;
  for (int d = 0; d < 3; d++) {
    bool can_merge = false;
    OK(saltus_device_open("cpu", 1, &devices[d], error));
    devices[d]->backend = &small;
    OK(merging_prepare(devices[d], &can_merge, error));
  }
  saltus_device_close(devices[2]);
  assert_int_equal(large_buffers, 3);
  OK(saltus_buffer_create(devices[1], LARGE_BYTES, &buffer, error));
  assert_int_equal(saltus_buffer_create(devices[1], LARGE_BYTES, &buffer, error), SALTUS_ERROR_MEMORY);
  saltus_device_close(devices[1]);
  assert_int_equal(large_buffers, 1);
  saltus_device_close(devices[0]);
}

/* The merged form, or the plain one. */
static Blob compile(const saltus_program_source *source, SampleModel constants, bool merged, const char *tail) {
  saltus_error *error = &(saltus_error){0};
  Nvrtc nvrtc;
  if (nvrtc_open(&nvrtc, 90, INT_MAX, NULL) != SALTUS_OK || !table_is_possible(&nvrtc)) skip();
  char *text = NULL;
  Blob image = {0};
  OK(program_text(source, &constants, sizeof constants, NULL, 0, &text, error));
  text = realloc(text, strlen(text) + strlen(tail) + 1);
  assert_non_null(text);
  memcpy(text + strlen(text), tail, strlen(tail) + 1);
  OK(merged ? table_compile(&nvrtc, source, text, &image, error) : nvrtc_compile(&nvrtc, text, &image, error));
  free(text);
  return image;
}

static void the_merged_form_compiles_and_rounds_alike(void **state) {
  (void)state;
  SampleModel without_offset = model;
  without_offset.has_offset = 0;
  const Blob images[] = {compile(&samples_program, model, false, ""), compile(&samples_program, model, true, ""),
                         compile(&folding_program, model, false, ""), compile(&folding_program, model, true, ""),
                         compile(&folding_program, without_offset, true, "")};
  assert_true(table_rounds_alike(images[0], images[1], "echo") && table_rounds_alike(images[0], images[1], "numbers"));
  assert_false(table_rounds_alike(images[0], images[1], "missing"));
  assert_true(table_rounds_alike(images[2], images[3], "evaluate"));
  assert_false(table_rounds_alike(images[2], images[4], "evaluate"));
  for (size_t i = 0; i < COUNT_OF(images); i++) free(images[i].bytes);
}

static void the_assembler_fuses_nothing_in_a_program_that_is_always_merged(void **state) {
  (void)state;
#define FUSIBLE                                                                                                        \
  "\nextern \"C\" __global__ void fusible(float *x) { asm(\"mul.f32 %0, %0, %0; add.f32 %0, %0, %1;\" : \"+f\"(x[0]) " \
  ": \"f\"(x[1])); }"
  const Blob images[] = {compile(&folding_program, model, false, FUSIBLE),
                         compile(&folding_program, model, false, FUSIBLE ALWAYS_MERGED_LINE),
                         compile(&folding_program, model, true, FUSIBLE ALWAYS_MERGED_LINE)};
  assert_false(table_rounds_alike(images[0], images[1], "fusible"));
  assert_true(table_rounds_alike(images[1], images[2], "fusible"));
  for (size_t i = 0; i < COUNT_OF(images); i++) free(images[i].bytes);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(merged_nodes_keep_the_dependencies),
                                     cmocka_unit_test_prestate(each_gets_what_it_would_alone, "cpu"),
                                     cmocka_unit_test_prestate(each_gets_what_it_would_alone, "cuda"),
                                     cmocka_unit_test_prestate(a_group_is_replaced_without_changing_the_others, "cpu"),
                                     cmocka_unit_test_prestate(a_closed_device_leaves_its_memory_to_the_next, "cpu"),
                                     cmocka_unit_test_prestate(a_closed_device_leaves_its_memory_to_the_next, "cuda"),
                                     cmocka_unit_test(kept_memory_makes_no_allocation_fail),
                                     cmocka_unit_test(the_merged_form_compiles_and_rounds_alike),
                                     cmocka_unit_test(the_assembler_fuses_nothing_in_a_program_that_is_always_merged)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
