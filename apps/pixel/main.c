#include <stdlib.h>

#include "commands.h"

static saltus_status run(int count, char **words, saltus_error *error) {
  Options options;
  SALTUS_TRY(options_parse(count, words, &options, error));
  SALTUS_TRY(command_run(&options, error));
  return fflush(stdout) == 0 ? SALTUS_OK : FAILURE(error, SALTUS_ERROR_FILE, "Cannot write to standard output.");
}

int main(int argc, char **argv) {
  saltus_error error;
  if (run(argc, argv, &error) == SALTUS_OK) return EXIT_SUCCESS;
  fprintf(stderr, "saltus-pixel: %s\n", error.message);
  return EXIT_FAILURE;
}
