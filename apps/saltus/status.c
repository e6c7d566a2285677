/* `saltus status`: how a run is doing, for scripts. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/paths.h"
#include "commands.h"
#include "flags.h"
#include "saltus/saltus.h"

static const Flag help_flag = {.name = "h", .help = "show this"};

static int print_help(void) {
  printf(
      "Usage: saltus status [NAME]\n\n"
      "Prints one line of JSON about the run whose log is NAME.log (md.log), or its latest part file.\n\n"
      "  state   not-started, running, interrupted, finished, unconverged or blown-up;\n"
      "          unknown if GROMACS was the last to stop it\n"
      "  step    the latest step in the log, or null\n"
      "  reason  for an interrupted run: out of time, stopped by a signal, failed or died; otherwise null\n"
      "  log     the file that was read\n");
  return EXIT_SUCCESS;
}

static void print_string(const char *text) {
  if (!text) {
    printf("null");
    return;
  }
  printf("\"");
  for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
    printf(*at < ' ' || *at == '"' || *at == '\\' ? "\\u%04x" : "%c", *at);
  }
  printf("\"");
}

int command_status(int count, char **words) {
  FlagValue help;
  const char *name = NULL;
  saltus_error error;
  if (flags_parse(&help_flag, 1, count, words, &help, &name, &error) != SALTUS_OK) return complain(&error);
  if (help.integer) return print_help();
  if (!name) name = "md";
  const Path log = path_format("%s%s", name, strcmp(path_extension(name), ".log") == 0 ? "" : ".log");
  saltus_log_summary status = {.size = sizeof status};
  if (saltus_log_summarise(log.text, &status, &error) != SALTUS_OK) return complain(&error);

  printf("{\"state\": \"%s\", \"step\": ", status.state);
  if (status.step < 0) {
    print_string(NULL);
  } else {
    printf("%" PRId64, status.step);
  }
  printf(", \"reason\": ");
  print_string(status.reason);
  printf(", \"log\": ");
  print_string(status.log);
  printf("}\n");
  return EXIT_SUCCESS;
}
