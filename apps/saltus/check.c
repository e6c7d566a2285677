/* `saltus check`: whether inputs can be run, without opening a device. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "flags.h"
#include "folders.h"
#include "saltus/saltus.h"

enum { CHECK_RERUN, CHECK_TABLEB, CHECK_DEFFNM, CHECK_MULTIDIR, CHECK_H, CHECK_FLAG_COUNT };
static const Flag flags[CHECK_FLAG_COUNT] = {
    [CHECK_RERUN] = {.name = "rerun",
                     .help = "judge it for `mdrun -rerun`, where integrator and couplings do not matter"},
    [CHECK_TABLEB] = {.name = "tableb", .kind = FLAG_FILES, .help = "judge its tables of bonded terms too"},
    [CHECK_DEFFNM] = DEFFNM_FLAG,
    [CHECK_MULTIDIR] = MULTIDIR_FLAG,
    [CHECK_H] = {.name = "h", .help = "show this"}};

static const char usage[] =
    "Usage: saltus check FILE.tpr... | FOLDER... [FLAGS]\n\n"
    "Says whether Saltus can run each file, every reason if it cannot, and how much device memory it needs.\n"
    "A folder stands for its .tpr files. The exit status is 0 if it can run all, and 1 if not.\n\n";

static void print(void *self, const char *text) {
  (void)self;
  (void)fputs(text, stdout);
}

typedef struct Verdicts {
  const FlagValue *values;
  bool several;
  int accepted;
} Verdicts;

/* As under -multidir, the relative name of a table is taken within the folder. */
static saltus_status check_with(saltus_run *run, const char *folder, const char *name, const FlagValue *values,
                                saltus_error *error) {
  TRY(saltus_run_set_text(run, SALTUS_RUN_INPUT, name, error));
  for (int i = 0; i < values[CHECK_TABLEB].word_count; i++) {
    const char *table = values[CHECK_TABLEB].words[i];
    TRY(saltus_run_set_text(run, SALTUS_RUN_TABLE, path_format("%s%s", *table == '/' ? "" : folder, table).text,
                            error));
  }
  if (values[CHECK_RERUN].integer) TRY(saltus_run_set_text(run, SALTUS_RUN_RERUN, "", error));
  saltus_run_set_console(run, print, NULL, NULL);
  return saltus_run_check(run, error);
}

static saltus_status check(Verdicts *verdicts, const char *folder, const char *name, saltus_error *error) {
  saltus_run *run = NULL;
  saltus_status status = saltus_run_create(&run, error);
  if (status == SALTUS_OK) status = check_with(run, folder, name, verdicts->values, error);
  saltus_run_destroy(run);
  verdicts->accepted += status == SALTUS_OK;
  if (status == SALTUS_OK && verdicts->several) printf("\n");
  (void)fflush(stdout); /* so that a refusal has its place among the verdicts */
  if (status != SALTUS_OK && verdicts->several && !strstr(error->message, name)) error_prefix(error, "%s: ", name);
  return status;
}

static saltus_status visit_run(void *self, const FolderRun *run, saltus_error *error) {
  return check(self, run->folder.text, path_format("%s.tpr", run->stem.text).text, error);
}

int command_check(int count, char **words) {
  FlagValue values[CHECK_FLAG_COUNT], names;
  saltus_error error;
  if (flags_parse(flags, CHECK_FLAG_COUNT, count, words, values, &names, &error) != SALTUS_OK) return complain(&error);
  if (values[CHECK_H].integer) return flags_print_help(usage, flags, CHECK_FLAG_COUNT);
  const FlagValue *folders = &values[CHECK_MULTIDIR];
  if (!names.given && !folders->given) {
    error_set(&error, SALTUS_ERROR_ARGUMENT, "Name a run input or a folder first: saltus check FILE.tpr");
    return complain(&error);
  }
  const char *stem = values[CHECK_DEFFNM].text;
  Verdicts verdicts = {values, folders->given || names.word_count > 1 || is_folder(names.words[0]), 0};
  int failures = 0;
  for (int i = 0; i < names.word_count; i++) {
    if (is_folder(names.words[i])) {
      failures += folder_visit_runs(names.words[i], stem, visit_run, &verdicts);
    } else if (check(&verdicts, "", names.words[i], &error) != SALTUS_OK) {
      failures += complain(&error);
    }
  }
  for (int i = 0; i < folders->word_count; i++)
    failures += folder_visit_runs(folders->words[i], stem, visit_run, &verdicts);
  if (verdicts.several) printf("Saltus can run %d of %d.\n", verdicts.accepted, verdicts.accepted + failures);
  return failures > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
