/* `saltus check`: whether an input can be run, without opening a device. */
#include <stdlib.h>

#include "commands.h"
#include "flags.h"
#include "formats/tpr.h"
#include "run/log.h"
#include "run/warnings.h"

enum { CHECK_RERUN, CHECK_H, CHECK_FLAG_COUNT };
static const Flag flags[CHECK_FLAG_COUNT] = {
    [CHECK_RERUN] = {.name = "rerun",
                     .help = "judge it for `mdrun -rerun`, where integrator and couplings do not matter"},
    [CHECK_H] = {.name = "h", .help = "show this"}};

static int print_help(void) {
  printf(
      "Usage: saltus check FILE.tpr [FLAGS]\n\n"
      "Says whether Saltus can run the file, every reason if it cannot, and how much device memory it needs.\n"
      "The exit status is 0 if it can, and 1 if not.\n\n");
  flags_print_help(flags, CHECK_FLAG_COUNT);
  return EXIT_SUCCESS;
}

static saltus_status check(const char *name, bool rerun, Arena *arena, Buffer *out, saltus_error *error) {
  RunInput input;
  TRY(tpr_read(name, arena, &input, error));
  TRY(run_check(&input, rerun, error));
  log_input(out, name, &input);
  if (!rerun) warnings_describe(&input, out);
  const uint64_t megabyte = 1000000;
  buffer_printf(out, "Saltus can run it, in about %llu MB of device memory.\n",
                (unsigned long long)((simulation_estimate_bytes(&input) + megabyte - 1) / megabyte));
  return buffer_status(out, error);
}

int command_check(int count, char **words) {
  FlagValue values[CHECK_FLAG_COUNT];
  const char *name = NULL;
  saltus_error error;
  if (flags_parse(flags, CHECK_FLAG_COUNT, count, words, values, &name, &error) != SALTUS_OK) return complain(&error);
  if (values[CHECK_H].integer) return print_help();
  if (!name) {
    error_set(&error, SALTUS_ERROR_ARGUMENT, "Name a run input first: saltus check FILE.tpr");
    return complain(&error);
  }
  Arena arena = {0};
  Buffer out = {0};
  const saltus_status status = check(name, values[CHECK_RERUN].integer != 0, &arena, &out, &error);
  if (status == SALTUS_OK) (void)fwrite(out.data, 1, out.size, stdout);
  buffer_release(&out);
  arena_release(&arena);
  return status == SALTUS_OK ? EXIT_SUCCESS : complain(&error);
}
