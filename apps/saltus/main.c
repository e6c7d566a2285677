#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "commands.h"
#include "saltus/saltus.h"
#include "spelling.h"

static const struct {
  const char *name;
  int (*run)(int count, char **words);
  const char *purpose;
} commands[] = {
    {"mdrun", command_mdrun, "run a GROMACS .tpr file, with the flags and files of gmx mdrun"},
    {"check", command_check, "say whether a .tpr file can be run, and in how much device memory"},
    {"status", command_status, "say in JSON how a run is doing"},
    {"report", command_report, "plot an .edr file, with means and errors, as one HTML page"},
    {"devices", command_devices, "list the devices that a run can use"},
};

int complain(const saltus_error *error) {
  (void)fprintf(stderr, "saltus: %s\n", error->message);
  return EXIT_FAILURE;
}

int print_version(void) {
  printf("Saltus %s\n", saltus_version());
  return EXIT_SUCCESS;
}

static int print_help(void) {
  printf("Saltus %s: molecular dynamics from GROMACS's input files.\n\nUsage: saltus COMMAND [FLAGS]\n\n",
         saltus_version());
  for (size_t i = 0; i < COUNT_OF(commands); i++) printf("  %-9s%s\n", commands[i].name, commands[i].purpose);
  printf("\n`saltus COMMAND --help` describes each.\n");
  return EXIT_SUCCESS;
}

static int dispatch(int count, char **words) {
  if (count == 0) return print_help();
  const char *word = words[0] + strspn(words[0], "-");
  if (strcmp(word, "h") == 0 || strcmp(word, "help") == 0) return print_help();
  if (strcmp(word, "version") == 0) return print_version();
  Nearest nearest = {0};
  for (size_t i = 0; i < COUNT_OF(commands); i++) {
    if (strcmp(words[0], commands[i].name) == 0) return commands[i].run(count - 1, words + 1);
    nearest_consider(&nearest, word, commands[i].name);
  }
  (void)fprintf(stderr, "saltus: There is no command %s. Did you mean %s? `saltus --help` lists them.\n", words[0],
                nearest.word);
  return EXIT_FAILURE;
}

int main(int argc, char **argv) {
  const int status = dispatch(argc - 1, argv + 1);
  if (fflush(stdout) == 0) return status;
  (void)fputs("saltus: Cannot write to standard output.\n", stderr);
  return EXIT_FAILURE;
}
