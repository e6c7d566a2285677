/* `saltus devices`: what a run could use, and what is wrong with the rest. */
#include <stdio.h>
#include <stdlib.h>

#include "base/arena.h"
#include "commands.h"
#include "flags.h"
#include "saltus/device.h"

static const Flag help_flag = {.name = "h", .help = "show this"};

static int print_help(void) {
  printf(
      "Usage: saltus devices\n\n"
      "Tests each device and lists it with its memory and status. The first word is what `mdrun -device` takes.\n");
  return EXIT_SUCCESS;
}

static void print_device(const saltus_device_info *device) {
  const double gibibytes = (double)device->memory_bytes / (1 << 30);
  printf("%-10s%s: %s\n", device->label, device->name, saltus_device_status_name(device->status));
  printf("%-10s%.1f GiB, %d %s, %s\n", "", gibibytes, device->compute_units,
         device->backend == SALTUS_BACKEND_HOST ? "threads" : "compute units", device->version);
  if (device->problem[0]) printf("%-10s%s\n", "", device->problem);
}

int command_devices(int count, char **words) {
  static const saltus_backend backends[] = {SALTUS_BACKEND_CUDA, SALTUS_BACKEND_OPENCL};
  FlagValue help;
  saltus_error error;
  if (flags_parse(&help_flag, 1, count, words, &help, NULL, &error) != SALTUS_OK) return complain(&error);
  if (help.integer) return print_help();
  saltus_device_list *list = NULL;
  if (saltus_devices_detect(&list, &error) != SALTUS_OK) return complain(&error);
  for (int i = 0; i < saltus_devices_count(list); i++) print_device(saltus_devices_at(list, i));
  for (size_t i = 0; i < COUNT_OF(backends); i++) {
    const char *absence = saltus_devices_absence(list, backends[i]);
    if (absence) printf("%-10snone: %s\n", saltus_backend_name(backends[i]), absence);
  }
  saltus_devices_destroy(list);
  return EXIT_SUCCESS;
}
