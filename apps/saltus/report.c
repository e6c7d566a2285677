/* `saltus report`: Python's plotting library draws the page, so this only starts report.py. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/paths.h"
#include "commands.h"
#include "flags.h"

extern const char report_script[];

enum { REPORT_O, REPORT_H, REPORT_FLAG_COUNT };
static const Flag flags[REPORT_FLAG_COUNT] = {
    [REPORT_O] = {.name = "o", .kind = FLAG_TEXT, .help = "the page; by default FILE.html"},
    [REPORT_H] = {.name = "h", .help = "show this"}};

static int print_help(void) {
  printf(
      "Usage: saltus report FILE.edr [FLAGS]\n\n"
      "Writes one HTML page: temperature, pressure, density, energies and drift over time, with means, errors, and\n"
      "where equilibration seems to end. It needs matplotlib and pyedr in python3, or in $SALTUS_PYTHON.\n\n");
  flags_print_help(flags, REPORT_FLAG_COUNT);
  return EXIT_SUCCESS;
}

/* Returns only if it fails. */
static saltus_status start_script(const char *name, const char *output, saltus_error *error) {
  if (!name) return FAIL(error, SALTUS_ERROR_ARGUMENT, "Name an energy file first: saltus report FILE.edr");
  TRY(path_check(name, error));
  const Path preset = path_format("%.*s.html", (int)(path_extension(name) - name), name);
  if (!output) output = preset.text;
  if (path_same_file(name, output)) return FAIL(error, SALTUS_ERROR_ARGUMENT, "The page would replace %s.", name);
  const char *python = getenv("SALTUS_PYTHON"); /* NOLINT(concurrency-mt-unsafe): no other thread exists */
  if (!python || !*python) python = "python3";
  /* With -c, Python would import from the working folder first, where a user's random.py may lie. */
  static const char starter[] = "import sys; sys.path = [p for p in sys.path if p]; exec(sys.argv.pop(1))";
  execlp(python, python, "-c", starter, report_script, name, output, (char *)NULL);
  return FAIL(error, SALTUS_ERROR_FILE, "A report needs Python, and %s could not be started: %s.", python,
              strerror(errno)); /* NOLINT(concurrency-mt-unsafe) */
}

int command_report(int count, char **words) {
  FlagValue values[REPORT_FLAG_COUNT];
  const char *name = NULL;
  saltus_error error;
  if (flags_parse(flags, REPORT_FLAG_COUNT, count, words, values, &name, &error) != SALTUS_OK) return complain(&error);
  if (values[REPORT_H].integer) return print_help();
  (void)start_script(name, values[REPORT_O].text, &error);
  return complain(&error);
}
