#include "hardware.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/integers.h"
#include "saltus/device.h"

static bool asks_for_domains(const FlagValue *grid) {
  for (int w = 0; grid->given && w < grid->word_count; w++) {
    if (strcmp(grid->words[w], "0") != 0 && strcmp(grid->words[w], "1") != 0) return true;
  }
  return false;
}

bool hardware_ignores(const FlagValue *values, int ranks, MdrunFlag flag) {
  if (flag != MDRUN_DD && flag != MDRUN_NPME && flag != MDRUN_DLB) return false;
  if (ranks == 1 && !values[MDRUN_MULTIDIR].given) return !asks_for_domains(&values[MDRUN_DD]);
  return ranks <= simulation_count(values);
}

/* -gpu_id takes "01", or "0,1" where a number has two digits. */
static saltus_status list_gpus(const char *list, saltus_run *run, int *first, saltus_error *error) {
  enum { MAX_DIGITS = 9 };
  const bool commas = strchr(list, ',') != NULL;
  for (const char *at = list; *at; at += *at == ',') {
    const size_t digits = commas ? strspn(at, "0123456789") : isdigit((unsigned char)*at) != 0;
    if (digits == 0 || digits > MAX_DIGITS)
      return FAIL(error, SALTUS_ERROR_ARGUMENT, "-gpu_id takes numbers, as in 0, 01 or 0,1, not '%s'.", list);
    const int gpu = commas ? (int)strtol(at, NULL, 10) : *at - '0';
    if (at == list) *first = gpu;
    TRY(saltus_run_set_integer(run, SALTUS_RUN_GPU, gpu, error));
    at += digits;
  }
  return SALTUS_OK;
}

static saltus_status choose_device(const FlagValue *values, saltus_run *run, saltus_error *error) {
  const char *device = values[MDRUN_DEVICE].text;
  const Placement placement = (Placement)values[MDRUN_NB].integer;
  saltus_device_choice choice;
  if (saltus_device_parse(device, &choice, error) != SALTUS_OK) {
    error_prefix(error, "-device: ");
    return SALTUS_ERROR_ARGUMENT;
  }
  int gpu = -1;
  if (values[MDRUN_GPU_ID].given) TRY(list_gpus(values[MDRUN_GPU_ID].text, run, &gpu, error));

  const bool asks_cpu = choice.backend == SALTUS_BACKEND_HOST;
  const bool asks_other = choice.gpu_only || (choice.backend >= 0 && !asks_cpu);
  if ((asks_cpu && placement == PLACEMENT_GPU) || (asks_other && placement == PLACEMENT_CPU)) {
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "-device %s contradicts -nb %s.", device, values[MDRUN_NB].text);
  }
  if (asks_other && gpu >= 0 && choice.index >= 0 && gpu != choice.index) {
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "-device %s contradicts -gpu_id %s.", device, values[MDRUN_GPU_ID].text);
  }
  if (placement == PLACEMENT_GPU && !asks_other) device = "gpu";
  if (placement == PLACEMENT_CPU) device = "cpu"; /* as in GROMACS, -gpu_id then has nothing to choose from */
  return saltus_run_set_text(run, SALTUS_RUN_DEVICE, device, error);
}

/* The run divides a process's threads among its simulations. */
static saltus_status count_threads(const FlagValue *values, int ranks, saltus_run *run, saltus_error *error) {
  const int simulations = simulation_count(values);
  const int workers = ranks > simulations ? ranks : simulations;
  const int64_t asked = values[MDRUN_NTMPI].integer;
  if (workers > 1 && asked > 1 && asked != workers) {
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "-ntmpi starts no ranks. Leave it out, and give the number to mpirun.");
  }
  const int64_t teams = workers == 1 && asked > 1 ? asked : divide_up(simulations, ranks);
  const int64_t total = values[MDRUN_NT].integer > 0 ? values[MDRUN_NT].integer : teams * values[MDRUN_NTOMP].integer;
  if (total <= mdrun_flags[MDRUN_NT].most) return saltus_run_set_integer(run, SALTUS_RUN_HOST_THREADS, total, error);
  return FAIL(error, SALTUS_ERROR_ARGUMENT, "-%s times -ntomp is more than %d.", workers == 1 ? "ntmpi" : "multidir",
              (int)mdrun_flags[MDRUN_NT].most);
}

/* Saltus never leaves the CPUs that it was given, so inherit is on. */
static saltus_status choose_pinning(const FlagValue *values, saltus_run *run, saltus_error *error) {
  static const int of_choice[] = {2, 1, 0, 1}; /* auto, on, off, inherit */
  return saltus_run_set_integer(run, SALTUS_RUN_PIN, of_choice[values[MDRUN_PIN].integer], error);
}

/* As in GROMACS, one number of -dd stands for all three. */
static saltus_status choose_split(const FlagValue *values, saltus_run *run, saltus_error *error) {
  enum { DLB_NO = 1 };
  const FlagValue *grid = &values[MDRUN_DD];
  for (int axis = 0; grid->given && axis < 3; axis++) {
    char *end = NULL;
    const long long domains = strtoll(grid->words[axis % grid->word_count], &end, 10);
    if (grid->word_count == 2 || *end ||
        saltus_run_set_integer(run, (saltus_run_option)(SALTUS_RUN_DOMAINS_X + axis), domains, NULL) != SALTUS_OK) {
      return FAIL(error, SALTUS_ERROR_ARGUMENT, "-dd takes the numbers of domains along x, y and z, as in 2 2 1.");
    }
  }
  TRY(saltus_run_set_integer(run, SALTUS_RUN_PME_RANKS, values[MDRUN_NPME].integer, error));
  return saltus_run_set_integer(run, SALTUS_RUN_BALANCE, values[MDRUN_DLB].integer != DLB_NO, error);
}

saltus_status hardware_choose(const FlagValue *values, int ranks, saltus_run *run, saltus_error *error) {
  if (values[MDRUN_GPUTASKS].given && (ranks > 1 || simulation_count(values) > 1)) {
    return FAIL(error, SALTUS_ERROR_UNSUPPORTED,
                "Saltus does not support -gputasks with several ranks or simulations. Give -gpu_id, which may name a "
                "GPU for each of a machine's.");
  }
  TRY(choose_device(values, run, error));
  TRY(count_threads(values, ranks, run, error));
  if (!hardware_ignores(values, ranks, MDRUN_DD)) TRY(choose_split(values, run, error));
  return choose_pinning(values, run, error);
}
