#include <pthread.h>

#include "device/bench.h"

static void every_kind_of_argument_arrives(void **state) {
  Bench *bench = *state;
  saltus_error *error = bench->error;
  const saltus_kernel *kernel = bench_kernel(bench, "echo");
  const Mixed mixed = {7, {1, 2, 3, 4.5F}, -9, 0.1};
  const int64_t wide = -((int64_t)1 << 40);
  const double expected[] = {0, -3, 4e9, (double)wide, 0.25, 1e300, 7, 4.5, -9, 0.1, sizeof mixed};
  saltus_buffer *out = bench_buffer(bench, NULL, sizeof expected);
  OK(SALTUS_LAUNCH(bench->stream, kernel, saltus_config_blocks(kernel, 1, 4, 0), error, out, NULL, -3,
                   SALTUS_STRUCT(mixed), 4000000000U, wide, 0.25F, 1e300));
  assert_memory_equal(bench_read(bench, out), expected, sizeof expected);
}

static void every_item_runs_once(void **state) {
  Bench *bench = *state;
  const int counts[] = {0, 1, 127, 128, 513, 100003};
  for (size_t c = 0; c < COUNT_OF(counts); c++) {
    saltus_buffer *buffer = bench_buffer(bench, NULL, (size_t)counts[c] * sizeof(int));
    bench_triple_and_add(bench, bench->stream, buffer, 5);
    const int *values = bench_read(bench, buffer);
    for (int i = 0; i < counts[c]; i++) assert_int_equal(values[i], 5);
  }
}

static void wrong_arguments_are_refused_by_name(void **state) {
  Bench *bench = *state;
  saltus_error *error = bench->error;
  saltus_kernel *kernel = bench_kernel(bench, "triple_and_add");
  saltus_buffer *buffer = bench_buffer(bench, NULL, sizeof(int));
  const saltus_launch_config one = saltus_config_items(kernel, 1, 1);
  REFUSED(SALTUS_LAUNCH(bench->stream, kernel, one, error, buffer, 1), "Kernel triple_and_add: it has 3 parameters");
  REFUSED(SALTUS_LAUNCH(bench->stream, kernel, one, error, buffer, 1, 2.0F), "addend is an integer");
  REFUSED(SALTUS_LAUNCH(bench->stream, kernel, one, error, buffer, (int64_t)1, 2), "count is an integer of 4 bytes");
  REFUSED(SALTUS_LAUNCH(bench->stream, kernel, one, error, (void *)bench, 1, 2), "host pointer");
  REFUSED(saltus_program_kernel(bench->program, "missing", &kernel, error), "no kernel named missing");
}

static void configurations_are_clamped_or_refused(void **state) {
  Bench *bench = *state;
  saltus_error *error = bench->error;
  const saltus_kernel *kernel = bench_kernel(bench, "triple_and_add");
  const int most = saltus_kernel_max_block(kernel);
  assert_int_equal(saltus_config_items(kernel, 10, 1 << 20).block_size, most);
  assert_in_range(saltus_config_warps(kernel, 10, 1 << 20, 0).block_size, bench->limits->lane_count,
                  bench->limits->max_lane_block);
  assert_int_equal(saltus_config_warps(kernel, 10, 256, bench->limits->max_shared_bytes / 2 + 4).blocks, 10);
  const struct {
    saltus_launch_config config;
    const char *words;
  } cases[] = {{{.blocks = 1, .block_size = most + 1}, "threads"},
               {{.blocks = -1, .block_size = 1}, "grid"},
               {{.blocks = (int64_t)1 << 31, .block_size = 1}, "grid"},
               {{.blocks = 1, .block_size = 1, .shared_bytes = bench->limits->max_shared_bytes + 1}, "shared memory"}};
  for (size_t i = 0; i < COUNT_OF(cases); i++)
    REFUSED(SALTUS_LAUNCH(bench->stream, kernel, cases[i].config, error, NULL, 0, 0), cases[i].words);
}

typedef struct Job {
  saltus_device *device;
  SampleModel model;
  size_t model_bytes;
  float value;
  saltus_status status;
  saltus_error error;
} Job;

static saltus_status evaluate(Job *job, saltus_error *error) {
  saltus_program *program = NULL;
  saltus_kernel *kernel = NULL;
  saltus_stream *stream = NULL;
  saltus_buffer *buffer = NULL;
  TRY(saltus_program_build(job->device, &folding_program, &job->model, job->model_bytes, &(saltus_define){"SCALE", -2},
                           1, &program, error));
  TRY(saltus_program_kernel(program, "evaluate", &kernel, error));
  TRY(saltus_stream_create(job->device, SALTUS_PRIORITY_LOW, &stream, error));
  TRY(saltus_buffer_create(job->device, sizeof(float), &buffer, error));
  TRY(saltus_upload(stream, buffer, 0, &job->value, sizeof(float), error));
  TRY(SALTUS_LAUNCH(stream, kernel, saltus_config_items(kernel, 1, 128), error, buffer, 1));
  TRY(saltus_download(stream, &job->value, buffer, 0, sizeof(float), error));
  saltus_stream_destroy(stream);
  saltus_program_destroy(program);
  return SALTUS_OK;
}

static void *run_job(void *argument) {
  Job *job = argument;
  job->status = evaluate(job, &job->error);
  return NULL;
}

static void threads_build_and_run_with_their_own_constants(void **state) {
  Bench *bench = *state;
  enum { JOBS = 3 };
  Job jobs[JOBS];
  pthread_t threads[JOBS];
  for (int i = 0; i < JOBS; i++) {
    jobs[i] = (Job){.device = bench->device,
                    .model = {0, i % 2, 0.5F, {1, -2, 3, (float)i}},
                    .model_bytes = sizeof(SampleModel),
                    .value = 2};
    assert_int_equal(pthread_create(&threads[i], NULL, run_job, &jobs[i]), 0);
  }
  for (int i = 0; i < JOBS; i++) pthread_join(threads[i], NULL);
  const float scale = bench->info->backend == SALTUS_BACKEND_HOST ? 1.0F : -2.0F;
  for (int i = 0; i < JOBS; i++) {
    const saltus_error *error = &jobs[i].error;
    OK(jobs[i].status);
    assert_true(jobs[i].value == scale * sample_formula(&jobs[i].model, 2));
  }
}

static void constants_of_the_wrong_size_are_refused(void **state) {
  const Bench *bench = *state;
  Job job = {.device = bench->device, .model_bytes = sizeof(SampleModel) - 4};
  assert_int_not_equal(evaluate(&job, &job.error), SALTUS_OK);
  assert_non_null(strstr(job.error.message, "constants"));
}

static void another_devices_objects_are_refused(void **state) {
  Bench *bench = *state;
  saltus_error *error = bench->error;
  saltus_device *other = NULL;
  saltus_buffer *foreign = NULL;
  OK(saltus_device_open(bench->info->label, 1, &other, error));
  OK(saltus_buffer_create(other, sizeof(int), &foreign, error));
  const saltus_kernel *kernel = bench_kernel(bench, "triple_and_add");
  REFUSED(SALTUS_LAUNCH(bench->stream, kernel, saltus_config_items(kernel, 1, 1), error, foreign, 1, 1),
          "another device");
  REFUSED(saltus_clear(bench->stream, foreign, error), "another device");
  saltus_device_close(other);
}

static const struct CMUnitTest tests[] = {cmocka_unit_test(every_kind_of_argument_arrives),
                                          cmocka_unit_test(every_item_runs_once),
                                          cmocka_unit_test(wrong_arguments_are_refused_by_name),
                                          cmocka_unit_test(configurations_are_clamped_or_refused),
                                          cmocka_unit_test(threads_build_and_run_with_their_own_constants),
                                          cmocka_unit_test(constants_of_the_wrong_size_are_refused),
                                          cmocka_unit_test(another_devices_objects_are_refused)};
const Suite launch_suite = {tests, COUNT_OF(tests)};
