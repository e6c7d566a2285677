/* `saltus devices`: what a run could use, and what is wrong with the rest. */
#include <stdio.h>
#include <stdlib.h>

#include "base/arena.h"
#include "commands.h"
#include "device_test.h"
#include "flags.h"
#include "saltus/device.h"

enum { HELP, TEST, DEVICE, FLAG_COUNT };
static const Flag FLAGS[FLAG_COUNT] = {
    [HELP] = {.name = "h", .help = "show this"},
    [TEST] = {.name = "test", .help = "hold a short simulation on each device to the CPU's, and time it"},
    [DEVICE] = {.name = "device", .kind = FLAG_TEXT, .help = "test only this one, which may also be a CPU"}};

static const char usage[] =
    "Usage: saltus devices [--test [-device D]]\n\n"
    "Tries each device and lists it with its memory and status. The first word is what `mdrun -device` takes.\n\n";

static void print_device(const saltus_device_info *device) {
  const double gibibytes = (double)device->memory_bytes / (1 << 30);
  printf("%-10s%s: %s\n", device->label, device->name, saltus_device_status_name(device->status));
  printf("%-10s%.1f GiB, %d %s, %s\n", "", gibibytes, device->compute_units,
         device->backend == SALTUS_BACKEND_HOST ? "threads" : "compute units", device->version);
  if (device->problem[0]) printf("%-10s%s\n", "", device->problem);
}

static int test_one(const char *choice) {
  saltus_device *device = NULL;
  saltus_error error;
  if (saltus_device_open(choice, 0, &device, &error) != SALTUS_OK) return complain(&error);
  const saltus_device_info info = *saltus_device_get_info(device);
  saltus_device_close(device);
  print_device(&info);
  return device_test(info.label, &error) == SALTUS_OK ? EXIT_SUCCESS : complain(&error);
}

int command_devices(int count, char **words) {
  static const saltus_backend backends[] = {SALTUS_BACKEND_CUDA, SALTUS_BACKEND_HIP, SALTUS_BACKEND_OPENCL};
  FlagValue values[FLAG_COUNT];
  saltus_error error;
  if (flags_parse(FLAGS, FLAG_COUNT, count, words, values, NULL, &error) != SALTUS_OK) return complain(&error);
  if (values[HELP].integer) return flags_print_help(usage, FLAGS, FLAG_COUNT);
  if (values[DEVICE].given) return test_one(values[DEVICE].text);
  saltus_device_list *list = NULL;
  if (saltus_devices_detect(&list, &error) != SALTUS_OK) return complain(&error);
  int status = EXIT_SUCCESS;
  for (int i = 0; i < saltus_devices_count(list); i++) {
    const saltus_device_info *device = saltus_devices_at(list, i);
    print_device(device);
    const bool is_wanted = device->is_gpu || device->backend == SALTUS_BACKEND_HOST;
    if (!values[TEST].integer || !is_wanted || device->status != SALTUS_DEVICE_COMPATIBLE) continue;
    if (device_test(device->label, &error) != SALTUS_OK) status = complain(&error);
  }
  for (size_t i = 0; i < COUNT_OF(backends); i++) {
    const char *absence = saltus_devices_absence(list, backends[i]);
    if (absence) printf("%-10snone: %s\n", saltus_backend_name(backends[i]), absence);
  }
  saltus_devices_destroy(list);
  return status;
}
