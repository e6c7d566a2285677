/* NOLINTBEGIN(concurrency-mt-unsafe): no other thread exists */
#include "fallback.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/arena.h"
#include "gromacs.h"
#include "mdrun_files.h"
#include "output/log.h"
#include "saltus/saltus.h"

#define NOTE "Note: GROMACS runs this, as -fallback allows, because Saltus refuses it:\n"

enum { TAIL_BYTES = 2 * sizeof(saltus_error), SIGNALLED_STATUS = 128 };

bool fallback_is_wanted(const FlagValue *values) {
  const char *usual = getenv("SALTUS_FALLBACK");
  if (values[MDRUN_FALLBACK].given) return values[MDRUN_FALLBACK].integer;
  return usual && flags_truth_of(usual) > 0;
}

static saltus_status name_in_folder(const FlagValue *values, MdrunFlag flag, int simulation, Path *file,
                                    saltus_error *error) {
  TRY(mdrun_name_file(values, flag, file, error));
  if (values[MDRUN_MULTIDIR].word_count > 0 && file->text[0] != '/')
    *file = path_format("%s/%s", values[MDRUN_MULTIDIR].words[simulation], file->text);
  return SALTUS_OK;
}

static saltus_status check(const FlagValue *values, saltus_run *run, saltus_error *error) {
  Path file;
  TRY(flags_refuse(mdrun_flags, mdrun_flag_count, values, error));
  for (int flag = 0; flag < mdrun_flag_count; flag++) {
    if (mdrun_flags[flag].kind == FLAG_FILE && mdrun_flags[flag].use == FLAG_HONOURED)
      TRY(mdrun_name_file(values, (MdrunFlag)flag, &file, error));
  }
  if (values[MDRUN_RERUN].given) TRY(saltus_run_set_text(run, SALTUS_RUN_RERUN, "", error));
  if (values[MDRUN_PLUMED].given) TRY(saltus_run_set_text(run, SALTUS_RUN_PLUMED, "", error));
  for (int i = 0; i < simulation_count(values); i++) {
    TRY(name_in_folder(values, MDRUN_S, i, &file, error));
    TRY(saltus_run_set_text(run, SALTUS_RUN_INPUT, file.text, error));
    TRY(saltus_run_check(run, error));
  }
  return SALTUS_OK;
}

bool fallback_is_needed(const FlagValue *values, saltus_error *reason) {
  saltus_run *run = NULL;
  saltus_status status = saltus_run_create(&run, reason);
  if (status == SALTUS_OK) status = check(values, run, reason);
  saltus_run_destroy(run);
  return status == SALTUS_ERROR_UNSUPPORTED || status == SALTUS_ERROR_FORMAT;
}

/* Whether the word is a flag that GROMACS lacks, or a value of one. */
static bool is_own(char **word, const FlagValue *values) {
  static const MdrunFlag own[] = {MDRUN_DEVICE, MDRUN_FALLBACK,      MDRUN_PROFILE,
                                  MDRUN_AUDIT,  MDRUN_PROFILE_TRACE, MDRUN_GCOM};
  for (size_t i = 0; i < COUNT_OF(own); i++) {
    const FlagValue *value = &values[own[i]];
    if (value->given && word >= value->words - 1 && word < value->words + value->word_count) return true;
  }
  return false;
}

static saltus_status become_gromacs(const CommandLine *line, const FlagValue *values, Gromacs *gromacs, Arena *arena,
                                    saltus_error *error) {
  int count = 0;
  NEW(arena, char *, words, (size_t)line->count + 3, error);
  for (char **word = line->words; word < line->words + line->count; word++) {
    if (!is_own(word, values)) words[count++] = *word;
  }
  if (strcmp(values[MDRUN_DEVICE].text, "cpu") == 0 && !values[MDRUN_NB].given)
    memcpy((void *)(words + count), (char *[]){"-nb", "cpu"}, 2 * sizeof *words);
  (void)setenv("SALTUS_FALLBACK", "1", 1); /* for a gmx that turns out to be Saltus */
  (void)prctl(PR_SET_PDEATHSIG, SIGKILL);
  return gromacs_exec(gromacs, words, error);
}

/* Passes signals on, but for those of the terminal, which the child gets by itself. */
static int wait_for(pid_t child, const sigset_t *signals) {
  int status = 0;
  pid_t ended = 0;
  while ((ended = waitpid(child, &status, WNOHANG)) == 0) {
    siginfo_t info;
    const int number = sigwaitinfo(signals, &info);
    if (number > 0 && number != SIGCHLD && info.si_code == SI_USER) (void)kill(child, number);
  }
  if (ended < 0) return EXIT_FAILURE;
  return WIFEXITED(status) ? WEXITSTATUS(status) : SIGNALLED_STATUS + WTERMSIG(status);
}

/* Scripts look for GROMACS's last line at the end, so the note goes before it. That is after all that a checkpoint
 * vouches for. Of several ranks, the first to get here writes it. */
static void write_note(FILE *log, const char *reason) {
  char tail[TAIL_BYTES + 1] = "";
  (void)lockf(fileno(log), F_LOCK, 0);
  (void)fseeko(log, -TAIL_BYTES, SEEK_END); /* a shorter file is read from its start */
  (void)!fread(tail, 1, TAIL_BYTES, log);
  const char *end = strstr(tail, LOG_END_MARK);
  for (const char *later = end; later; later = strstr(later + 1, LOG_END_MARK)) end = later;
  const char *earlier = strstr(tail, NOTE);
  if (!end) end = "";
  if (!earlier && fseeko(log, -(off_t)strlen(end), SEEK_END) == 0) (void)fprintf(log, NOTE "%s\n\n%s", reason, end);
}

static Path latest_log(const FlagValue *values, int simulation) {
  Path name = {""};
  return name_in_folder(values, MDRUN_G, simulation, &name, NULL) == SALTUS_OK ? path_latest_part(name.text, NULL)
                                                                               : name;
}

/* The time of the last change, which is 0 for no file. */
static int64_t changed_at(const char *name) {
  struct stat file;
  return stat(name, &file) == 0 ? file.st_ctim.tv_sec * INT64_C(1000000000) + file.st_ctim.tv_nsec : 0;
}

static saltus_status run_child(const CommandLine *line, const FlagValue *values, Gromacs *gromacs, Arena *arena,
                               int *exit_status, saltus_error *error) {
  static const int watched[] = {SIGCHLD, SIGTERM, SIGINT, SIGHUP, SIGUSR1};
  sigset_t signals;
  sigset_t before;
  sigemptyset(&signals);
  for (size_t i = 0; i < COUNT_OF(watched); i++) sigaddset(&signals, watched[i]);
  (void)signal(SIGCHLD, SIG_DFL);
  sigprocmask(SIG_BLOCK, &signals, &before);
  const pid_t child = fork();
  if (child < 0) return FAIL(error, SALTUS_ERROR_MEMORY, "Cannot start GROMACS: %s.", errno_text(errno).text);
  if (child > 0) {
    *exit_status = wait_for(child, &signals);
    return SALTUS_OK;
  }
  sigprocmask(SIG_SETMASK, &before, NULL);
  return become_gromacs(line, values, gromacs, arena, error);
}

static saltus_status hand_over(const CommandLine *line, const FlagValue *values, const char *reason, int *exit_status,
                               saltus_error *error) {
  SCRATCH_ARENA(arena);
  Gromacs gromacs;
  TRY(gromacs_find(line->words[0], &gromacs, error));
  NEW(arena, int64_t, before, simulation_count(values), error);
  for (int i = 0; i < simulation_count(values); i++) before[i] = changed_at(latest_log(values, i).text);
  (void)fprintf(stderr, NOTE "%s\n\n", reason);
  TRY(run_child(line, values, &gromacs, arena, exit_status, error));
  for (int i = 0; i < simulation_count(values); i++) {
    const Path name = latest_log(values, i);
    FILE *log = changed_at(name.text) != before[i] ? fopen(name.text, "r+") : NULL;
    if (log) write_note(log, reason);
    if (log && fclose(log) != 0) (void)fprintf(stderr, "saltus: Cannot add the note to %s.\n", name.text);
  }
  return SALTUS_OK;
}

saltus_status fallback_run(const CommandLine *line, const FlagValue *values, const char *reason, int *exit_status,
                           saltus_error *error) {
  const saltus_status status = hand_over(line, values, reason, exit_status, error);
  if (status != SALTUS_OK) error_prefix(error, "%s\nNor can the run go to GROMACS. ", reason);
  return status;
}
/* NOLINTEND(concurrency-mt-unsafe) */
