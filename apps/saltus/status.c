/* `saltus status`: how runs are doing, for scripts. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "flags.h"
#include "folders.h"
#include "saltus/saltus.h"

enum { STATUS_DEFFNM, STATUS_MULTIDIR, STATUS_H, STATUS_FLAG_COUNT };
static const Flag flags[STATUS_FLAG_COUNT] = {
    [STATUS_DEFFNM] = DEFFNM_FLAG, [STATUS_MULTIDIR] = MULTIDIR_FLAG, [STATUS_H] = {.name = "h", .help = "show this"}};

static const char usage[] =
    "Usage: saltus status [NAME... | FOLDER...] [FLAGS]\n\n"
    "Prints one line of JSON about each run whose log is NAME.log (md.log), or its latest part file.\n"
    "A folder has a run for each of its .tpr files.\n\n"
    "  state   not-started, running, interrupted, finished, unconverged or blown-up;\n"
    "          unknown if GROMACS was the last to stop it\n"
    "  step    the latest step in the log, or null\n"
    "  reason  for an interrupted run: out of time, stopped by a signal, failed or died; otherwise null\n"
    "  log     the file that was read\n\n";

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

static Path log_of(const char *name) {
  return path_format("%s%s", name, strcmp(path_extension(name), ".log") == 0 ? "" : ".log");
}

static bool has_started(const char *name) {
  return path_exists(path_latest_part(log_of(name).text, NULL).text);
}

static saltus_status print_status(const char *name, saltus_error *error) {
  saltus_log_summary status = {.size = sizeof status};
  TRY(saltus_log_summarise(log_of(name).text, &status, error));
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
  return SALTUS_OK;
}

/* Without -deffnm, mdrun names its log md.log, whatever the input's name. */
static saltus_status visit_run(void *self, const FolderRun *run, saltus_error *error) {
  (void)self;
  const Path preset = path_format("%smd", run->folder.text);
  const bool is_topol = strcmp(run->stem.text + strlen(run->folder.text), "topol") == 0;
  const bool takes_preset = !run->is_named && (is_topol || (run->is_alone && has_started(preset.text)));
  return print_status(takes_preset && !has_started(run->stem.text) ? preset.text : run->stem.text, error);
}

int command_status(int count, char **words) {
  FlagValue values[STATUS_FLAG_COUNT], names;
  saltus_error error;
  if (flags_parse(flags, STATUS_FLAG_COUNT, count, words, values, &names, &error) != SALTUS_OK) return complain(&error);
  if (values[STATUS_H].integer) return flags_print_help(usage, flags, STATUS_FLAG_COUNT);
  const char *stem = values[STATUS_DEFFNM].text;
  const FlagValue *folders = &values[STATUS_MULTIDIR];
  int failures = 0;
  if (!names.given && !folders->given && print_status(stem ? stem : "md", &error) != SALTUS_OK) return complain(&error);
  for (int i = 0; i < names.word_count; i++) {
    const char *name = names.words[i];
    if (stem || (is_folder(name) && !has_started(name))) {
      failures += folder_visit_runs(name, stem, visit_run, NULL);
    } else if (print_status(name, &error) != SALTUS_OK) {
      failures += complain(&error);
    }
  }
  for (int i = 0; i < folders->word_count; i++) failures += folder_visit_runs(folders->words[i], stem, visit_run, NULL);
  return failures > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
