/* `saltus mdrun`: from flags to the options of a run. */
#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/arena.h"
#include "base/paths.h"
#include "commands.h"
#include "mdrun_flags.h"
#include "saltus/device.h"
#include "signals.h"
#include "terminal.h"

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
             {MDRUN_DHDL, SALTUS_RUN_DHDL, false},
             {MDRUN_PX, SALTUS_RUN_PULL_X, false},
             {MDRUN_PF, SALTUS_RUN_PULL_F, false},
             {MDRUN_FIELD, SALTUS_RUN_FIELD, true},
             {MDRUN_CPO, SALTUS_RUN_CHECKPOINT, false},
             {MDRUN_TABLEB, SALTUS_RUN_TABLE, true},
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
             {MDRUN_PROFILE, SALTUS_RUN_PROFILE, true},
             {MDRUN_PROFILE_TRACE, SALTUS_RUN_PROFILE_TRACE, true},
             {MDRUN_AUDIT, SALTUS_RUN_AUDIT, true}};

typedef struct Command {
  FlagValue values[MDRUN_MAX_FLAGS];
  saltus_run *run;
} Command;

static int print_help(void) {
  printf(
      "Usage: saltus mdrun -deffnm md [FLAGS]\n\n"
      "Runs dynamics or a minimisation from a GROMACS .tpr file, or evaluates a trajectory.\n\n");
  flags_print_help(mdrun_flags, mdrun_flag_count);
  printf(
      "\nSIGTERM, SIGINT and SIGHUP stop the run with a checkpoint; a second stops it sooner and a third at once.\n"
      "SIGUSR1 writes a checkpoint and goes on. With -cpi, the run then ends with the same bytes as an unbroken one.\n"
      "The exit status is 0 after the last step or -maxh, and 1 after a signal, a refusal or an error.\n");
  return EXIT_SUCCESS;
}

/* Where `extension` is in a list such as ".gro.pdb .g96", or NULL. */
static const char *find_extension(const char *list, const char *extension) {
  for (const char *at = strchr(list, '.'); at; at = strchr(at + 1, '.')) {
    const size_t length = 1 + strcspn(at + 1, ". ");
    if (length == strlen(extension) && strncasecmp(at, extension, length) == 0) return at;
  }
  return NULL;
}

/* The first extension, or for a trajectory to read, the first with which it exists. */
static Path add_extension(const char *stem, MdrunFlag index) {
  const char *list = mdrun_flags[index].choices;
  for (const char *at = list; index == MDRUN_RERUN && *at == '.'; at += 1 + strcspn(at + 1, ". ")) {
    const Path name = path_format("%s%.*s", stem, 1 + (int)strcspn(at + 1, ". "), at);
    if (path_exists(name.text)) return name;
  }
  return path_format("%s%s", stem, path_extension(mdrun_flags[index].preset));
}

static saltus_status name_file(const Command *command, MdrunFlag index, Path *file, saltus_error *error) {
  const Flag *flag = &mdrun_flags[index];
  const char *given = command->values[index].text;
  const char *stem = command->values[MDRUN_DEFFNM].text;
  if (!given) {
    *file = stem ? add_extension(stem, index) : path_format("%s", flag->preset);
    return path_check(file->text, error);
  }
  const char *known = find_extension(flag->choices, path_extension(given));
  if (known && known > flag->choices + strcspn(flag->choices, " ")) {
    return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "-%s %s: Saltus does not support %s files here.", flag->name, given,
                path_extension(given));
  }
  *file = known ? path_format("%s", given) : add_extension(given, index);
  return path_check(file->text, error);
}

/* -gpu_id takes "01", or "0,1" where a number has two digits. */
static saltus_status first_gpu(const char *list, int *index, saltus_error *error) {
  if (!isdigit((unsigned char)list[0]) || list[strspn(list, "0123456789,")] != '\0' || strspn(list, "0123456789") > 9) {
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "-gpu_id takes numbers, as in 0, 01 or 0,1, not '%s'.", list);
  }
  *index = strchr(list, ',') ? (int)strtol(list, NULL, 10) : list[0] - '0';
  return SALTUS_OK;
}

static saltus_status choose_device(Command *command, saltus_error *error) {
  const FlagValue *values = command->values;
  const char *device = values[MDRUN_DEVICE].text;
  const Placement placement = (Placement)values[MDRUN_NB].integer;
  saltus_device_choice choice;
  if (saltus_device_parse(device, &choice, error) != SALTUS_OK) {
    error_prefix(error, "-device: ");
    return SALTUS_ERROR_ARGUMENT;
  }
  int gpu = -1;
  if (values[MDRUN_GPU_ID].given) TRY(first_gpu(values[MDRUN_GPU_ID].text, &gpu, error));

  const bool asks_cpu = choice.backend == SALTUS_BACKEND_HOST;
  const bool asks_other = choice.gpu_only || (choice.backend >= 0 && !asks_cpu);
  if ((asks_cpu && placement == PLACEMENT_GPU) || (asks_other && placement == PLACEMENT_CPU)) {
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "-device %s contradicts -nb %s.", device, values[MDRUN_NB].text);
  }
  if (asks_other && gpu >= 0 && choice.index >= 0 && gpu != choice.index) {
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "-device %s contradicts -gpu_id %s.", device, values[MDRUN_GPU_ID].text);
  }
  const char *kind = placement == PLACEMENT_GPU || gpu >= 0 || choice.gpu_only ? "gpu" : "auto";
  if (choice.backend >= 0) kind = saltus_backend_name((saltus_backend)choice.backend);
  int index = choice.index >= 0 ? choice.index : gpu;
  if (asks_cpu || placement == PLACEMENT_CPU) { /* as in GROMACS, -gpu_id then has nothing to choose from */
    kind = "cpu";
    index = -1;
  }
  return saltus_run_set_text(command->run, SALTUS_RUN_DEVICE, path_format(index < 0 ? "%s" : "%s:%d", kind, index).text,
                             error);
}

static saltus_status count_threads(const Command *command, saltus_error *error) {
  const FlagValue *values = command->values;
  const int64_t ranks = values[MDRUN_NTMPI].integer > 0 ? values[MDRUN_NTMPI].integer : 1;
  const int64_t total = values[MDRUN_NT].integer > 0 ? values[MDRUN_NT].integer : ranks * values[MDRUN_NTOMP].integer;
  if (total <= mdrun_flags[MDRUN_NT].most)
    return saltus_run_set_integer(command->run, SALTUS_RUN_HOST_THREADS, total, error);
  return FAIL(error, SALTUS_ERROR_ARGUMENT, "-ntmpi times -ntomp is more than %d.", (int)mdrun_flags[MDRUN_NT].most);
}

/* Saltus never leaves the CPUs that it was given, so inherit is on. */
static saltus_status choose_pinning(const Command *command, saltus_error *error) {
  static const int of_choice[] = {2, 1, 0, 1}; /* auto, on, off, inherit */
  return saltus_run_set_integer(command->run, SALTUS_RUN_PIN, of_choice[command->values[MDRUN_PIN].integer], error);
}

static saltus_status count_backups(const Command *command, saltus_error *error) {
  const char *limit = getenv("GMX_MAXBACKUP"); /* NOLINT(concurrency-mt-unsafe): no other thread exists yet */
  char *end = NULL;
  const long number = limit ? strtol(limit, &end, 10) : 0;
  if ((end && *end) || number > INT_MAX) {
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "GMX_MAXBACKUP must be a whole number, not '%s'.", limit);
  }
  const bool wanted = command->values[MDRUN_BACKUP].integer;
  if (wanted && !(limit && *limit)) return SALTUS_OK;
  return saltus_run_set_integer(command->run, SALTUS_RUN_MAX_BACKUPS, wanted && number > 0 ? number : 0, error);
}

static saltus_status write_preamble(const Command *command, int count, char **words, saltus_error *error) {
  char *text = NULL;
  size_t size = 0;
  FILE *out = open_memstream(&text, &size);
  if (!out) return FAIL(error, SALTUS_ERROR_MEMORY, "Out of memory.");
  (void)fprintf(out, "Command line: saltus mdrun");
  for (int i = 0; i < count; i++) (void)fprintf(out, " %s", words[i]);
  const char *opening = "\nFlags without effect in Saltus:";
  for (int i = 0; i < mdrun_flag_count; i++) {
    if (!command->values[i].given || mdrun_flags[i].use == FLAG_HONOURED) continue;
    (void)fprintf(out, "%s -%s", opening, mdrun_flags[i].name);
    opening = "";
  }
  (void)fprintf(out, "\n");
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
      TRY(name_file(command, index, &file, error));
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

static saltus_status execute(Command *command, int count, char **words, saltus_outcome *outcome, saltus_error *error) {
  const FlagValue *values = command->values;
  TRY(saltus_run_create(&command->run, error));
  TRY(write_preamble(command, count, words, error));
  for (size_t i = 0; i < COUNT_OF(PLAIN); i++) {
    if (values[PLAIN[i].flag].given || !PLAIN[i].only_if_given)
      TRY(pass_on(command, PLAIN[i].flag, PLAIN[i].option, error));
  }
  TRY(choose_device(command, error));
  TRY(count_threads(command, error));
  TRY(choose_pinning(command, error));
  TRY(count_backups(command, error));
  Terminal terminal = terminal_open(values[MDRUN_STEPOUT].given);
  saltus_run_set_console(command->run, terminal_say, values[MDRUN_V].integer ? terminal_progress : NULL, &terminal);
  signals_send_to(command->run);
  const saltus_status status = saltus_run_execute(command->run, outcome, error);
  signals_send_to(NULL);
  terminal_say(&terminal, "");
  return status;
}

int command_mdrun(int count, char **words) {
  Command command = {0};
  saltus_error error;
  if (flags_parse(mdrun_flags, mdrun_flag_count, count, words, command.values, NULL, &error) != SALTUS_OK) {
    return complain(&error);
  }
  if (command.values[MDRUN_H].integer) return print_help();
  if (command.values[MDRUN_VERSION].integer) return print_version();
  saltus_outcome outcome = SALTUS_OUTCOME_FAILED;
  const saltus_status status = execute(&command, count, words, &outcome, &error);
  saltus_run_destroy(command.run);
  if (status != SALTUS_OK) return complain(&error);
  return outcome == SALTUS_OUTCOME_STOPPED ? EXIT_FAILURE : EXIT_SUCCESS;
}
