/* `saltus mdrun`: from flags to the options of a run. */
#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "commands.h"
#include "formats/buffer.h"
#include "mdrun_flags.h"
#include "run/paths.h"
#include "run/run.h"
#include "saltus/device.h"
#include "signals.h"
#include "terminal.h"

enum { DEFAULT_MAX_BACKUPS = 99 };

/* Holds the text that RunOptions points to. */
typedef struct Command {
  FlagValue values[MDRUN_MAX_FLAGS];
  Path files[MDRUN_CPO + 1];
  char device[32];
  Buffer preamble;
  Terminal terminal;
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

static saltus_status name_file(Command *command, MdrunFlag index, saltus_error *error) {
  const Flag *flag = &mdrun_flags[index];
  const char *given = command->values[index].text;
  const char *stem = command->values[MDRUN_DEFFNM].text;
  Path *file = &command->files[index];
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
  (void)snprintf(command->device, sizeof command->device, index < 0 ? "%s" : "%s:%d", kind, index);
  return SALTUS_OK;
}

static saltus_status count_threads(const FlagValue *values, int *threads, saltus_error *error) {
  const int64_t ranks = values[MDRUN_NTMPI].integer > 0 ? values[MDRUN_NTMPI].integer : 1;
  const int64_t total = values[MDRUN_NT].integer > 0 ? values[MDRUN_NT].integer : ranks * values[MDRUN_NTOMP].integer;
  *threads = (int)total;
  if (total <= mdrun_flags[MDRUN_NT].most) return SALTUS_OK;
  return FAIL(error, SALTUS_ERROR_ARGUMENT, "-ntmpi times -ntomp is more than %d.", (int)mdrun_flags[MDRUN_NT].most);
}

static saltus_status count_backups(const FlagValue *values, int *count, saltus_error *error) {
  const char *limit = getenv("GMX_MAXBACKUP"); /* NOLINT(concurrency-mt-unsafe): no other thread exists yet */
  char *end = NULL;
  const long number = limit && *limit ? strtol(limit, &end, 10) : DEFAULT_MAX_BACKUPS;
  if ((end && *end) || number > INT_MAX) {
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "GMX_MAXBACKUP must be a whole number, not '%s'.", limit);
  }
  *count = values[MDRUN_BACKUP].integer && number > 0 ? (int)number : 0;
  return SALTUS_OK;
}

static saltus_status write_preamble(Command *command, int count, char **words, saltus_error *error) {
  Buffer *out = &command->preamble;
  buffer_printf(out, "Command line: saltus mdrun");
  for (int i = 0; i < count; i++) buffer_printf(out, " %s", words[i]);
  const char *opening = "\nFlags without effect in Saltus:";
  for (int i = 0; i < mdrun_flag_count; i++) {
    if (!command->values[i].given || mdrun_flags[i].use == FLAG_HONOURED) continue;
    buffer_printf(out, "%s -%s", opening, mdrun_flags[i].name);
    opening = "";
  }
  buffer_append(out, "\n", sizeof "\n");
  return buffer_status(out, error);
}

static saltus_status read_options(Command *command, RunOptions *options, saltus_error *error) {
  const FlagValue *values = command->values;
  const Path *files = command->files;
  for (int index = MDRUN_S; index <= MDRUN_CPO; index++) TRY(name_file(command, (MdrunFlag)index, error));
  if (values[MDRUN_RERUN].given && values[MDRUN_NSTEPS].integer != STEPS_FROM_INPUT) {
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "-nsteps does not go with -rerun, which evaluates every frame.");
  }
  const Appending spelt_out = values[MDRUN_APPEND].integer ? APPEND_ALWAYS : APPEND_NEVER;
  *options = (RunOptions){
      .input = files[MDRUN_S].text,
      .resume_from = values[MDRUN_CPI].given ? files[MDRUN_CPI].text : NULL,
      .rerun = values[MDRUN_RERUN].given ? files[MDRUN_RERUN].text : NULL,
      .tables = (const char *const *)values[MDRUN_TABLEB].words,
      .table_count = values[MDRUN_TABLEB].word_count,
      .output = {[OUTPUT_LOG] = files[MDRUN_G].text,
                 [OUTPUT_XTC] = files[MDRUN_X].text,
                 [OUTPUT_TRR] = files[MDRUN_O].text,
                 [OUTPUT_EDR] = files[MDRUN_E].text,
                 [OUTPUT_DHDL] = files[MDRUN_DHDL].text,
                 [OUTPUT_PULL_X] = files[MDRUN_PX].text,
                 [OUTPUT_PULL_F] = files[MDRUN_PF].text,
                 [OUTPUT_FIELD] = files[MDRUN_FIELD].text,
                 [OUTPUT_STRUCTURE] = files[MDRUN_C].text,
                 [OUTPUT_CHECKPOINT] = files[MDRUN_CPO].text},
      .appending = values[MDRUN_APPEND].given ? spelt_out : APPEND_IF_RESUMED,
      .steps = values[MDRUN_NSTEPS].integer,
      .max_hours = values[MDRUN_MAXH].real,
      .checkpoint_minutes = values[MDRUN_CPT].real,
      .number_checkpoints = values[MDRUN_CPNUM].integer != 0,
      .write_field = values[MDRUN_FIELD].given,
      .write_final = values[MDRUN_CONFOUT].integer != 0,
      .reset_step = values[MDRUN_RESETSTEP].given ? values[MDRUN_RESETSTEP].integer : -1,
      .reset_halfway = values[MDRUN_RESETHWAY].integer != 0,
      .progress_interval = (int)values[MDRUN_STEPOUT].integer,
      .simulation = {.device = command->device,
                     .profile = values[MDRUN_PROFILE].integer != 0,
                     .audit = values[MDRUN_AUDIT].integer != 0},
      .timeline = values[MDRUN_PROFILE_TRACE].text,
      .preamble = (const char *)command->preamble.data,
      .console = {.self = &command->terminal,
                  .say = terminal_say,
                  .progress = values[MDRUN_V].integer ? terminal_progress : NULL},
  };
  TRY(choose_device(command, error));
  TRY(count_threads(values, &options->simulation.host_threads, error));
  return count_backups(values, &options->max_backups, error);
}

static saltus_status execute(Command *command, int count, char **words, Outcome *outcome, saltus_error *error) {
  RunOptions options;
  TRY(write_preamble(command, count, words, error));
  TRY(read_options(command, &options, error));
  command->terminal = terminal_open(command->values[MDRUN_STEPOUT].given);
  signals_install(&options.console);
  const saltus_status status = run_execute(&options, outcome, error);
  terminal_say(&command->terminal, "");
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
  Outcome outcome = OUTCOME_FAILED;
  const saltus_status status = execute(&command, count, words, &outcome, &error);
  buffer_release(&command.preamble);
  if (status != SALTUS_OK) return complain(&error);
  return outcome == OUTCOME_SIGNALLED ? EXIT_FAILURE : EXIT_SUCCESS;
}
