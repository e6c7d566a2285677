/* `saltus mdrun`: from flags to the options of a run. */
#include <limits.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/arena.h"
#include "commands.h"
#include "fallback.h"
#include "hardware.h"
#include "mdrun_files.h"
#include "signals.h"
#include "terminal.h"
#include "version.h"

#define METHOD_OUTPUT(option, flag, file, on_request, text) {MDRUN_##option, SALTUS_RUN_##option, on_request},

/* Flags that are passed on as they are. -deffnm also names the files that are not given. */
static const struct {
  MdrunFlag flag;
  saltus_run_option option;
  bool only_if_given;
} PLAIN[] = {{MDRUN_S, SALTUS_RUN_INPUT, false},
             {MDRUN_CPI, SALTUS_RUN_RESUME_FROM, true},
             {MDRUN_RERUN, SALTUS_RUN_RERUN, true},
             {MDRUN_G, SALTUS_RUN_LOG, false},
             {MDRUN_E, SALTUS_RUN_ENERGIES, false},
             {MDRUN_X, SALTUS_RUN_XTC, false},
             {MDRUN_O, SALTUS_RUN_TRR, false},
             {MDRUN_C, SALTUS_RUN_STRUCTURE, false},
             {MDRUN_CPO, SALTUS_RUN_CHECKPOINT, false},
             {MDRUN_TABLEB, SALTUS_RUN_TABLE, true},
             {MDRUN_PLUMED, SALTUS_RUN_PLUMED, true},
             {MDRUN_AWH, SALTUS_RUN_AWH, false},
             {MDRUN_MULTIDIR, SALTUS_RUN_FOLDER, true},
             {MDRUN_REPLEX, SALTUS_RUN_EXCHANGE_INTERVAL, true},
             {MDRUN_NEX, SALTUS_RUN_EXCHANGE_PAIRS, true},
             {MDRUN_RESEED, SALTUS_RUN_EXCHANGE_SEED, true},
             {MDRUN_HREX, SALTUS_RUN_EXCHANGE_HAMILTONIAN, true},
             {MDRUN_STEPOUT, SALTUS_RUN_PROGRESS_INTERVAL, true},
             {MDRUN_NSTEPS, SALTUS_RUN_STEPS, true},
             {MDRUN_MAXH, SALTUS_RUN_MAX_HOURS, true},
             {MDRUN_CPT, SALTUS_RUN_CHECKPOINT_MINUTES, true},
             {MDRUN_CPNUM, SALTUS_RUN_NUMBER_CHECKPOINTS, true},
             {MDRUN_APPEND, SALTUS_RUN_APPEND, true},
             {MDRUN_CONFOUT, SALTUS_RUN_WRITE_FINAL, true},
             {MDRUN_RESETSTEP, SALTUS_RUN_RESET_STEP, true},
             {MDRUN_RESETHWAY, SALTUS_RUN_RESET_HALFWAY, true},
             {MDRUN_PINOFFSET, SALTUS_RUN_PIN_OFFSET, true},
             {MDRUN_PINSTRIDE, SALTUS_RUN_PIN_STRIDE, true},
             {MDRUN_TUNEPME, SALTUS_RUN_TUNE_PME, true},
             {MDRUN_PROFILE, SALTUS_RUN_PROFILE, true},
             {MDRUN_PROFILE_TRACE, SALTUS_RUN_PROFILE_TRACE, true},
             {MDRUN_PFORCE, SALTUS_RUN_LARGE_FORCE, true},
             {MDRUN_AUDIT, SALTUS_RUN_AUDIT, true},
             OUTPUT_ROWS(METHOD_OUTPUT)};

typedef struct Command {
  const CommandLine *line;
  FlagValue values[MDRUN_MAX_FLAGS];
  saltus_run *run;
  int rank, rank_count;
} Command;

static int print_help(void) {
  static const char usage[] =
      "Usage: saltus mdrun -deffnm md [FLAGS]\n\n"
      "Runs dynamics or a minimisation from a GROMACS .tpr file, or evaluates a trajectory.\n\n";
  flags_print_help(usage, mdrun_flags, mdrun_flag_count);
  printf(
      "\nSIGTERM, SIGINT and SIGHUP stop the run with a checkpoint; a second stops it sooner and a third at once.\n"
      "SIGUSR1 writes a checkpoint and goes on. With -cpi, the run then ends with the same bytes as an unbroken one.\n"
      "The exit status is 0 after the last step or -maxh, and 1 after a signal, a refusal or an error.\n");
  return EXIT_SUCCESS;
}

static saltus_status count_backups(const Command *command, saltus_error *error) {
  const char *limit = getenv("GMX_MAXBACKUP"); /* NOLINT(concurrency-mt-unsafe): nothing sets one any more */
  char *end = NULL;
  const long number = limit ? strtol(limit, &end, 10) : 0;
  if ((end && *end) || number > INT_MAX) {
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "GMX_MAXBACKUP must be a whole number, not '%s'.", limit);
  }
  const bool wanted = command->values[MDRUN_BACKUP].integer;
  if (wanted && !(limit && *limit)) return SALTUS_OK;
  return saltus_run_set_integer(command->run, SALTUS_RUN_MAX_BACKUPS, wanted && number > 0 ? number : 0, error);
}

static saltus_status choose_xvg_style(const Command *command, saltus_error *error) {
  const FlagValue *flag = &command->values[MDRUN_XVG];
  const char *usual = getenv("GMX_VIEW_XVG"); /* NOLINT(concurrency-mt-unsafe): nothing sets one any more */
  const bool bare =
      flag->given ? flag->integer == XVG_NONE : usual && strcmp(usual, "xmgrace") != 0 && strcmp(usual, "xmgr") != 0;
  return saltus_run_set_integer(command->run, SALTUS_RUN_XVG_HEADERS, !bare, error);
}

static saltus_status write_preamble(const Command *command, saltus_error *error) {
  char *text = NULL;
  size_t size = 0;
  FILE *out = open_memstream(&text, &size);
  if (!out) return FAIL(error, SALTUS_ERROR_MEMORY, "Out of memory.");
  char folder[PATH_MAX];
  if (getcwd(folder, sizeof folder)) (void)fprintf(out, "Working dir:  %s\n", folder);
  (void)fprintf(out, "Command line:\n  ");
  command_line_print(command->line, out);
  const char *opening = "\n\nFlags without effect in Saltus:";
  for (int i = 0; i < mdrun_flag_count; i++) {
    const bool honoured =
        mdrun_flags[i].use == FLAG_HONOURED && !hardware_ignores(command->values, command->rank_count, (MdrunFlag)i);
    if (!command->values[i].given || honoured) continue;
    (void)fprintf(out, "%s -%s", opening, mdrun_flags[i].name);
    opening = "";
  }
  (void)fprintf(out, "\n\n");
  const saltus_status status = fclose(out) == 0 ? saltus_run_set_text(command->run, SALTUS_RUN_PREAMBLE, text, error)
                                                : FAIL(error, SALTUS_ERROR_MEMORY, "Out of memory.");
  free(text);
  return status;
}

static saltus_status pass_on(const Command *command, MdrunFlag index, saltus_run_option option, saltus_error *error) {
  const FlagValue *value = &command->values[index];
  Path file;
  switch (mdrun_flags[index].kind) {
    case FLAG_FILE:
      TRY(mdrun_name_file(command->values, index, &file, error));
      return saltus_run_set_text(command->run, option, file.text, error);
    case FLAG_FILES:
    case FLAG_TEXT:
      for (int i = 0; i < value->word_count; i++)
        TRY(saltus_run_set_text(command->run, option, value->words[i], error));
      return SALTUS_OK;
    case FLAG_REAL:
      return saltus_run_set_real(command->run, option, value->real, error);
    default:
      return saltus_run_set_integer(command->run, option, value->integer, error);
  }
}

static saltus_status check_ensemble(const FlagValue *values, saltus_error *error) {
  if (values[MDRUN_MULTIDIR].given && values[MDRUN_MULTIDIR].word_count == 0)
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "-multidir needs the folders of the simulations.");
  if (values[MDRUN_NEX].integer > 0 && values[MDRUN_REPLEX].integer == 0)
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "-nex needs -replex.");
  return SALTUS_OK;
}

/* glibc would raise this threshold, and then keep what set-up and output have freed: 3% of a small run's memory. Ranks
 * and ensembles use large scratch often enough to gain from that. */
static void return_freed_memory(const Command *command) {
#ifdef M_MMAP_THRESHOLD
  /* NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread exists yet */
  if (command->rank_count == 1 && !command->values[MDRUN_MULTIDIR].given) (void)mallopt(M_MMAP_THRESHOLD, 128 << 10);
#endif
}

/* The usual soft limit of 1,024 is too low for a few hundred folders. */
static void allow_many_files(void) {
  struct rlimit limit;
  if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
    (void)setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static saltus_status execute(Command *command, saltus_outcome *outcome, saltus_error *error) {
  const FlagValue *values = command->values;
  return_freed_memory(command);
  TRY(check_ensemble(values, error));
  TRY(write_preamble(command, error));
  for (size_t i = 0; i < COUNT_OF(PLAIN); i++) {
    if (values[PLAIN[i].flag].given || !PLAIN[i].only_if_given)
      TRY(pass_on(command, PLAIN[i].flag, PLAIN[i].option, error));
  }
  TRY(hardware_choose(values, command->rank_count, command->run, error));
  TRY(count_backups(command, error));
  TRY(choose_xvg_style(command, error));
  Terminal terminal = terminal_open(values[MDRUN_STEPOUT].given);
  saltus_run_set_console(command->run, terminal_say, values[MDRUN_V].integer ? terminal_progress : NULL, &terminal);
  if (values[MDRUN_MULTIDIR].given) allow_many_files();
  signals_send_to(command->run, command->rank == 0);
  const saltus_status status = saltus_run_execute(command->run, outcome, error);
  signals_send_to(NULL, command->rank == 0);
  terminal_say(&terminal, "");
  return status;
}

/* Every rank reads the same flags, so only the first speaks of them. `refusal` is that of the flags, or NULL. */
static int obey(Command *command, const saltus_error *refusal) {
  saltus_error error;
  if (saltus_run_join(command->run, &command->rank, &command->rank_count, &error) != SALTUS_OK) return complain(&error);
  const bool speaks = command->rank == 0;
  if (refusal) return speaks ? complain(refusal) : EXIT_FAILURE;
  if (command->values[MDRUN_H].integer) return speaks ? print_help() : EXIT_SUCCESS;
  if (command->values[MDRUN_VERSION].integer)
    return speaks ? version_print(command->line->words[0], command->line->as_gmx && command->rank_count == 1)
                  : EXIT_SUCCESS;
  saltus_outcome outcome = SALTUS_OUTCOME_FAILED;
  if (execute(command, &outcome, &error) != SALTUS_OK) return speaks ? complain(&error) : EXIT_FAILURE;
  return outcome == SALTUS_OUTCOME_STOPPED ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* Before MPI starts, which GROMACS will do itself. Returns -1 if the run is Saltus's. */
static int fall_back(const Command *command) {
  const FlagValue *values = command->values;
  saltus_error reason;
  saltus_error error;
  int status = -1;
  if (values[MDRUN_H].integer || values[MDRUN_VERSION].integer) return status;
  if (!fallback_is_wanted(values) || !fallback_is_needed(values, &reason)) return status;
  return fallback_run(command->line, values, reason.message, &status, &error) == SALTUS_OK ? status : complain(&error);
}

int command_mdrun(const CommandLine *line) {
  Command command = {.line = line};
  saltus_error error;
  saltus_status parsed = command_line_parse(line, true, command.values, &error);
  const int fallen_back = parsed == SALTUS_OK ? fall_back(&command) : -1;
  if (fallen_back >= 0) return fallen_back;
  if (parsed == SALTUS_OK) parsed = flags_refuse(mdrun_flags, mdrun_flag_count, command.values, &error);
  if (saltus_run_create(&command.run, &error) != SALTUS_OK) return complain(&error);
  /* CUDA has eight queues for all streams unless it is told otherwise before it starts, which MPI may make it do.
   * NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread exists yet */
  if (command.values[MDRUN_MULTIDIR].given) (void)setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 0);
  const int status = obey(&command, parsed == SALTUS_OK ? NULL : &error);
  saltus_run_destroy(command.run);
  return status;
}
