/* `saltus report`: Python's libraries make the page, so this only starts the modules of report/, whose texts the
 * program holds. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/arena.h"
#include "commands.h"
#include "flags.h"
#include "folders.h"

extern const char *const report_modules[];

enum { REPORT_O, REPORT_B, REPORT_TEMP, REPORT_DEFFNM, REPORT_MULTIDIR, REPORT_H, REPORT_FLAG_COUNT };
static const Flag flags[REPORT_FLAG_COUNT] = {
    [REPORT_O] = {.name = "o", .kind = FLAG_TEXT, .help = "the page; by default FILE.html, or report.html"},
    [REPORT_B] = {.name = "b",
                  .kind = FLAG_REAL,
                  .help = "use lambda windows from this time (ps); by default it is found"},
    [REPORT_TEMP] = {.name = "temp", .kind = FLAG_REAL, .help = "the temperature (K), for files that give none"},
    [REPORT_DEFFNM] = DEFFNM_FLAG,
    [REPORT_MULTIDIR] = MULTIDIR_FLAG,
    [REPORT_H] = {.name = "h", .help = "show this"}};

static const char usage[] =
    "Usage: saltus report FILE.edr [FLAGS]\n"
    "       saltus report FOLDER... | FILE... [FLAGS]\n\n"
    "Writes one HTML page. For an energy file: temperature, pressure, density, energies and drift over time, with\n"
    "means, errors, and where equilibration seems to end. For lambda windows or switches: the free energy, its\n"
    "convergence and the overlap. Also the rates of replica exchange, and the profile of a bias.\n\n"
    "It needs matplotlib and pyedr in python3, or in $SALTUS_PYTHON; and alchemlyb for windows and switches.\n\n";

/* With -c, Python would import from the working folder first, where a user's random.py may lie. */
static const char starter[] =
    "import sys; sys.path = [p for p in sys.path if p]; end = sys.argv.index(''); "
    "texts = dict(zip(sys.argv[1:end:2], sys.argv[2:end:2])); exec(texts['start']); start(texts, sys.argv[end + 1:])";

/* Returns only if it fails. */
static saltus_status start_script(const FlagValue *names, const FlagValue *values, saltus_error *error) {
  const FlagValue *folders = &values[REPORT_MULTIDIR];
  if (!names->given && !folders->given)
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "Name an energy file or folders first: saltus report FILE.edr");
  const char *python = getenv("SALTUS_PYTHON"); /* NOLINT(concurrency-mt-unsafe): no other thread exists */
  if (!python || !*python) python = "python3";
  int texts = 0;
  while (report_modules[texts]) texts++;
  SCRATCH_ARENA(arena);
  NEW(arena, const char *, words, 5 + texts + REPORT_MULTIDIR + names->word_count + folders->word_count, error);
  int count = 0;
  words[count++] = python;
  words[count++] = "-c";
  words[count++] = starter;
  for (int i = 0; i < texts; i++) words[count++] = report_modules[i];
  words[count++] = "";
  /* These are the first arguments of main in report/command.py. */
  for (int i = 0; i < REPORT_MULTIDIR; i++) words[count++] = values[i].given ? values[i].text : "";
  for (int i = 0; i < names->word_count; i++) words[count++] = names->words[i];
  for (int i = 0; i < folders->word_count; i++) words[count++] = folders->words[i];
  execvp(python, (char *const *)words);
  return FAIL(error, SALTUS_ERROR_FILE, "A report needs Python, and %s could not be started: %s.", python,
              strerror(errno)); /* NOLINT(concurrency-mt-unsafe) */
}

int command_report(int count, char **words) {
  FlagValue values[REPORT_FLAG_COUNT], names;
  saltus_error error;
  if (flags_parse(flags, REPORT_FLAG_COUNT, count, words, values, &names, &error) != SALTUS_OK) return complain(&error);
  if (values[REPORT_H].integer) return flags_print_help(usage, flags, REPORT_FLAG_COUNT);
  (void)start_script(&names, values, &error);
  return complain(&error);
}
