#include "device/bench.h"

#include <string.h>

void expect_status(saltus_status status, saltus_status expected, const char *words, const saltus_error *error,
                   const char *file, int line) {
  if (status == expected && (status == SALTUS_OK || strstr(error->message, words))) return;
  fail_msg("%s:%d: expected status %d '%s', got %d '%s'", file, line, expected, words, status,
           status ? error->message : "");
}

void *bench_memory(Bench *bench, size_t bytes) {
  void *memory = arena_take(&bench->arena, bytes, 1, bench->error);
  assert_non_null(memory);
  return memory;
}

saltus_buffer *bench_buffer(Bench *bench, const void *contents, size_t bytes) {
  saltus_error *error = bench->error;
  saltus_buffer *buffer = NULL;
  OK(saltus_buffer_create(bench->device, bytes, &buffer, error));
  if (contents) OK(saltus_upload(bench->stream, buffer, 0, contents, bytes, error));
  return buffer;
}

void *bench_read(Bench *bench, const saltus_buffer *buffer) {
  saltus_error *error = bench->error;
  void *memory = bench_memory(bench, saltus_buffer_size(buffer));
  OK(saltus_download(bench->stream, memory, buffer, 0, saltus_buffer_size(buffer), error));
  return memory;
}

saltus_kernel *bench_kernel(Bench *bench, const char *name) {
  saltus_error *error = bench->error;
  saltus_kernel *kernel = NULL;
  OK(saltus_program_kernel(bench->program, name, &kernel, error));
  return kernel;
}

void bench_triple_and_add(Bench *bench, saltus_stream *stream, saltus_buffer *values, int addend) {
  saltus_error *error = bench->error;
  const saltus_kernel *kernel = bench_kernel(bench, "triple_and_add");
  const int count = (int)(saltus_buffer_size(values) / sizeof(int));
  OK(SALTUS_LAUNCH(stream, kernel, saltus_config_items(kernel, count, 128), error, values, count, addend));
}
