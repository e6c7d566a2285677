#include <string.h>

#include "device/bench.h"

static void buffers_start_zeroed_and_are_counted(void **state) {
  Bench *bench = *state;
  saltus_error *error = bench->error;
  enum { BYTES = 100003 };
  const uint64_t before = saltus_device_bytes_in_use(bench->device);
  /* The second round probably reuses the memory that the first one dirtied. */
  for (int round = 0; round < 2; round++) {
    saltus_buffer *buffer = bench_buffer(bench, NULL, BYTES);
    assert_int_equal(saltus_buffer_size(buffer), BYTES);
    assert_int_equal(saltus_device_bytes_in_use(bench->device), before + BYTES);
    assert_memory_equal(bench_read(bench, buffer), bench_memory(bench, BYTES), BYTES);
    OK(saltus_fill(bench->stream, buffer, 0, BYTES - 3, 0xdeadbeef, error));
    OK(saltus_stream_wait(bench->stream, error));
    saltus_buffer_destroy(buffer);
  }
  assert_int_equal(saltus_device_bytes_in_use(bench->device), before);
  assert_true(saltus_device_peak_bytes(bench->device) >= before + BYTES);

  saltus_buffer *buffer = bench_buffer(bench, NULL, 0);
  OK(saltus_clear(bench->stream, buffer, error));
  assert_int_equal(saltus_buffer_create(bench->device, SIZE_MAX, &buffer, error), SALTUS_ERROR_MEMORY);
  assert_null(buffer);
}

static void copies_and_fills_honour_offsets(void **state) {
  Bench *bench = *state;
  saltus_error *error = bench->error;
  saltus_buffer *from = bench_buffer(bench, "abcdefghijklmnop", 16),
                *to = bench_buffer(bench, "0123456789012345678", 19);
  OK(saltus_upload(bench->stream, from, 3, "XY", 2, error));
  OK(saltus_copy(bench->stream, to, 1, from, 2, 5, error));
  OK(saltus_fill(bench->stream, to, 8, 8, 0x2e2e2e2e, error));
  assert_memory_equal(bench_read(bench, to), "0cXYfg67........678", 19);
  char part[3];
  OK(saltus_download(bench->stream, part, to, 2, sizeof part, error));
  assert_memory_equal(part, "XYf", sizeof part);
  OK(saltus_clear(bench->stream, to, error));
  assert_memory_equal(bench_read(bench, to), bench_memory(bench, 19), 19);

  REFUSED(saltus_upload(bench->stream, from, 15, "XY", 2, error), "do not fit");
  REFUSED(saltus_download(bench->stream, part, from, SIZE_MAX, 2, error), "do not fit");
  REFUSED(saltus_copy(bench->stream, to, 0, to, 3, 4, error), "overlap");
  REFUSED(saltus_fill(bench->stream, to, 2, 4, 0, error), "multiples of four");
  REFUSED(saltus_clear(bench->stream, NULL, error), "NULL");
}

static void asynchronous_copies_need_pinned_memory(void **state) {
  Bench *bench = *state;
  saltus_error *error = bench->error;
  int ordinary[4] = {0};
  void *memory = NULL;
  OK(saltus_pinned_create(bench->device, sizeof ordinary, &memory, error));
  int *pinned = memory;
  assert_true(saltus_is_pinned(bench->device, pinned + 1, 12));
  assert_false(saltus_is_pinned(bench->device, pinned + 1, 13));
  assert_false(saltus_is_pinned(bench->device, ordinary, 1));

  saltus_buffer *buffer = bench_buffer(bench, NULL, sizeof ordinary);
  pinned[0] = 42;
  OK(saltus_upload_async(bench->stream, buffer, 8, pinned, sizeof(int), error));
  OK(saltus_download_async(bench->stream, pinned + 3, buffer, 8, sizeof(int), error));
  OK(saltus_stream_wait(bench->stream, error));
  assert_memory_equal(pinned, ((int[]){42, 0, 0, 42}), sizeof ordinary);
  REFUSED(saltus_upload_async(bench->stream, buffer, 0, ordinary, sizeof ordinary, error), "saltus_pinned_create");
  saltus_pinned_destroy(bench->device, pinned);
  assert_false(saltus_is_pinned(bench->device, pinned, 1));
}

static void a_mirror_lasts_as_long_as_its_buffer(void **state) {
  Bench *bench = *state;
  saltus_error *error = bench->error;
  const size_t bytes = 2 * sizeof(int);
  saltus_buffer *buffer = bench_buffer(bench, NULL, bytes);
  void *memory = NULL, *again = NULL;
  OK(saltus_buffer_mirror(buffer, &memory, error));
  OK(saltus_buffer_mirror(buffer, &again, error));
  assert_ptr_equal(memory, again);
  saltus_pinned_destroy(bench->device, memory);
  memcpy(memory, (int[]){5, 7}, bytes);
  OK(saltus_upload_async(bench->stream, buffer, 0, memory, bytes, error));
  bench_triple_and_add(bench, bench->stream, buffer, 1);
  OK(saltus_download_async(bench->stream, memory, buffer, 0, bytes, error));
  OK(saltus_stream_wait(bench->stream, error));
  assert_memory_equal(memory, ((int[]){16, 22}), bytes);
  saltus_buffer_destroy(buffer);
  assert_false(saltus_is_pinned(bench->device, again, 1));
}

static const struct CMUnitTest tests[] = {
    cmocka_unit_test(buffers_start_zeroed_and_are_counted), cmocka_unit_test(copies_and_fills_honour_offsets),
    cmocka_unit_test(asynchronous_copies_need_pinned_memory), cmocka_unit_test(a_mirror_lasts_as_long_as_its_buffer)};
const Suite memory_suite = {tests, COUNT_OF(tests)};
