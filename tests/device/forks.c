/* Devices in a fork of a process that has used them. */
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "device/bench.h"
#include "device/merge/merging.h"
#include "device/objects.h"

enum { PATIENCE_SECONDS = 60 };

static void expect_of_fork(bool (*holds)(saltus_device *), saltus_device *inherited) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(PATIENCE_SECONDS);
    const bool held = holds(inherited);
    saltus_device_close(inherited);
    _exit(!held);
  }
  int status = -1;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
}

/* Opening a device runs a kernel on all its threads, and checks the result. */
static bool threads_work(saltus_device *inherited) {
  saltus_device *device = NULL;
  saltus_buffer *buffer = NULL;
  const saltus_status status = saltus_device_open("cpu", 2, &device, NULL);
  saltus_device_close(device);
  return status == SALTUS_OK && saltus_buffer_create(inherited, 4, &buffer, NULL) == SALTUS_OK;
}

static void the_hosts_threads_work_on_both_sides(void **state) {
  (void)state;
  saltus_error *error = &(saltus_error){0};
  saltus_device *device = NULL;
  OK(saltus_device_open("cpu", 2, &device, error));
  expect_of_fork(threads_work, device);
  assert_true(threads_work(device));
  saltus_device_close(device);
}

static pthread_barrier_t around_fork;
static bool stops_in_free, stops_in_close;

static void stop_once(bool *stops) {
  for (int side = 0; side < 2 && *stops; side++) pthread_barrier_wait(&around_fork);
  *stops = false;
}

static void free_slowly(void *context, void *buffer) {
  stop_once(&stops_in_free);
  host_backend.buffer_destroy(context, buffer);
}

static void close_slowly(void *context) {
  stop_once(&stops_in_close);
  host_backend.close(context);
}

static void *close_device(void *device) {
  saltus_device_close(device);
  return NULL;
}

/* As a GPU's stream does when its steps have been refused. */
static bool pauses_and_threads_work(saltus_device *inherited) {
  inherited->info.backend = SALTUS_BACKEND_CUDA;
  merging_pause(inherited->service);
  saltus_device *device = NULL;
  return saltus_device_open("cpu", 1, &device, NULL) == SALTUS_OK && threads_work(device);
}

/* The last device of a card holds one lock while it frees what others have left, and one while it ends its groups. */
static void a_fork_waits_for_no_lock_of_its_parents_threads(void **state) {
  (void)state;
  saltus_error *error = &(saltus_error){0};
  Backend slow = host_backend;
  slow.buffer_destroy = free_slowly;
  slow.close = close_slowly;
  saltus_device *devices[3];
  for (int d = 0; d < 3; d++) {
    bool merges = false;
    OK(saltus_device_open("cpu", 1, &devices[d], error));
    if (d > 0) devices[d]->backend = &slow;
    OK(merging_prepare(devices[d], &merges, error));
    OK(merging_join(devices[d]->service, 1, &merges, error));
  }
  saltus_device_close(devices[2]);
  stops_in_free = stops_in_close = true;
  pthread_t thread;
  assert_int_equal(pthread_barrier_init(&around_fork, NULL, 2), 0);
  assert_int_equal(pthread_create(&thread, NULL, close_device, devices[1]), 0);
  for (int stop = 0; stop < 2; stop++) {
    pthread_barrier_wait(&around_fork);
    expect_of_fork(pauses_and_threads_work, devices[0]);
    pthread_barrier_wait(&around_fork);
  }
  pthread_join(thread, NULL);
  pthread_barrier_destroy(&around_fork);
  saltus_device_close(devices[0]);
}

static bool names_fork(saltus_status status, const saltus_error *error) {
  return status != SALTUS_OK && strstr(error->message, "fork");
}

static bool driver_is_refused(saltus_device *inherited) {
  const saltus_device_info *info = saltus_device_get_info(inherited);
  saltus_error error;
  saltus_device *device = NULL;
  saltus_buffer *buffer = NULL;
  return names_fork(saltus_buffer_create(inherited, 4, &buffer, &error), &error) &&
         names_fork(saltus_device_open(info->label, 0, &device, &error), &error) &&
         (!info->is_gpu || names_fork(saltus_device_open("auto", 0, &device, &error), &error));
}

static void a_driver_is_refused_by_name(void **state) {
  (void)state;
  saltus_device *device = NULL;
  if (saltus_device_open("gpu", 0, &device, NULL) != SALTUS_OK &&
      saltus_device_open("opencl", 0, &device, NULL) != SALTUS_OK)
    skip();
  expect_of_fork(driver_is_refused, device);
  saltus_device_close(device);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(the_hosts_threads_work_on_both_sides),
                                     cmocka_unit_test(a_fork_waits_for_no_lock_of_its_parents_threads),
                                     cmocka_unit_test(a_driver_is_refused_by_name)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
