#include "run/job.h"

#include <pthread.h>

#include "base/clock.h"
#include "base/integers.h"
#include "comm/threads.h"
#include "device/identical.h"
#include "methods/plumed/library.h"
#include "run/ensemble.h"
#include "run/execute.h"

/* A rank that was given other flags may have refused them. It is then in ranks_leave, where it adds a zero. */
static saltus_status check_all_joined(Ranks *world, saltus_error *error) {
  int64_t present = 1;
  TRY(ranks_sum(world, &present, 1, error));
  if (present == ranks_count(world)) return SALTUS_OK;
  error_set(error, SALTUS_ERROR_ARGUMENT, "Another rank has refused its flags. All need the same.");
  ranks_alarm(world, error);
  return error->status;
}

static saltus_status check_division(const RunOptions *options, int count, int ranks, saltus_error *error) {
  if (options->exchange.hamiltonian && options->exchange.interval == 0)
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "-hrex needs -replex.");
  if (options->exchange.interval > 0 && count < 2) {
    return FAIL(error, SALTUS_ERROR_ARGUMENT,
                "-replex needs two or more simulations. Name their folders with -multidir.");
  }
  if (ranks <= count || ranks % count == 0) return SALTUS_OK;
  return FAIL(error, SALTUS_ERROR_ARGUMENT,
              "%d ranks cannot be divided among %d simulations. Start a multiple of %d, or fewer than that.", ranks,
              count, count);
}

/* `leaders` are the ranks that have a simulation's files, and `own->simulation.ranks` those that work on this one's. */
static saltus_status take_part(RunOptions *own, Ranks *world, Arena *arena, Outcome *outcome, saltus_error *error) {
  const int count = own->folder_count > 0 ? own->folder_count : 1;
  const int ranks = ranks_count(world);
  const int index = ranks_index(world);
  const int width = ranks > count ? ranks / count : 1;
  Ranks *leaders = world;
  if (width > 1) {
    TRY(ranks_split(world, index / width, &own->simulation.ranks, error));
    TRY(ranks_split(world, index % width, &leaders, error));
  }
  Placement placement;
  const int here = width > 1 ? 1 : divide_up(count - index, ranks);
  const int most = ranks_are_threads(world) ? ranks : divide_up(count, ranks);
  own->pin.beside_others = ranks_are_threads(world);
  TRY(placement_find(world, here, most, own->simulation.host_threads, &placement, error));
  if (own->folder_count > 0 && index % width == 0) return ensemble_execute(own, leaders, &placement, outcome, error);
  if (own->folder_count > 0) TRY(ensemble_enter_folder(own, index / width, arena, error));
  TRY(placement_apply(&placement, 0, arena, own, error));
  return index % width == 0 ? run_execute(own, outcome, error) : run_follow(own, outcome, error);
}

typedef struct Job {
  RunOptions options;
  Outcome *outcome;
} Job;

static saltus_status execute_as_rank(void *self, Ranks *world, saltus_error *error) {
  const Job *job = self;
  RunOptions own = job->options;
  Outcome unseen = OUTCOME_FAILED;
  Outcome *outcome = ranks_are_threads(world) && ranks_index(world) > 0 ? &unseen : job->outcome;
  SCRATCH_ARENA(arena);
  const saltus_status status = take_part(&own, world, arena, outcome, error);
  /* Whatever else fails in one rank alone, its simulation passes on. */
  if (status == SALTUS_ERROR_MEMORY) ranks_alarm(world, error);
  return status;
}

static saltus_status execute_as_threads(Job *job, saltus_error *error) {
  enum { MOST_THREADS = 256 };
  const Split split = job->options.simulation.split;
  const int64_t count = split_domain_count(split) + split.mesh_ranks;
  if (count <= MOST_THREADS) return ranks_run_as_threads((int)count, execute_as_rank, job, error);
  return FAIL(error, SALTUS_ERROR_ARGUMENT, "-dd and -npme ask for %lld ranks, and one process runs at most %d.",
              (long long)count, MOST_THREADS);
}

static void *look_for_gpus(void *choice) {
  IdenticalGpus unused;
  (void)device_find_identical(*(const saltus_device_choice *)choice, &unused, NULL);
  return NULL;
}

/* A driver takes longer to start than most inputs take to be read, so another thread starts it meanwhile. */
static saltus_status execute_while_driver_starts(Job *job, saltus_device_choice choice, saltus_error *error) {
  pthread_t thread;
  const bool has_thread =
      choice.backend != SALTUS_BACKEND_HOST && pthread_create(&thread, NULL, look_for_gpus, &choice) == 0;
  const saltus_status status = execute_as_rank(job, NULL, error);
  if (has_thread) pthread_join(thread, NULL);
  return status;
}

/* Without a launcher, one thread drives the domains of all GPUs, and -dd on a CPU starts a thread for each. */
static saltus_status execute_alone(Job *job, saltus_device_choice choice, saltus_error *error) {
  RunOptions *options = &job->options;
  const bool takes_list = options->gpu_count > 0 && choice.index < 0 && choice.backend != SALTUS_BACKEND_HOST;
  if (takes_list) options->simulation.more_gpus = (GpuList){options->gpus + 1, options->gpu_count - 1};
  if (takes_list || split_domain_count(options->simulation.split) == 1)
    return execute_while_driver_starts(job, choice, error);
  /* It stays open, or the run would start the driver again. */
  saltus_device *device = NULL;
  TRY(saltus_device_open(options->simulation.device, 1, &device, error));
  const bool on_cpu = saltus_device_get_info(device)->backend == SALTUS_BACKEND_HOST;
  const saltus_status status = on_cpu ? execute_as_threads(job, error) : execute_as_rank(job, NULL, error);
  saltus_device_close(device);
  return status;
}

saltus_status job_execute(const RunOptions *options, Ranks *world, Outcome *outcome, saltus_error *error) {
  saltus_error unseen;
  if (!error) error = &unseen;
  *outcome = OUTCOME_FAILED;
  saltus_device_choice choice;
  TRY(check_all_joined(world, error));
  TRY(saltus_device_parse(options->simulation.device, &choice, error));
  TRY(check_division(options, options->folder_count > 0 ? options->folder_count : 1, ranks_count(world), error));
  TRY(ensemble_check_names(options, error));
  if (options->files.plumed) plumed_preload();
  Job job = {*options, outcome};
  job.options.simulation.tuning.forgoes_timers = !options->simulation.profile && !options->timeline;
  job.options.began = wall_seconds();
  job.options.simulation.split.mesh_ranks = max_int(options->simulation.split.mesh_ranks, 0);
  return world || options->folder_count > 0 ? execute_as_rank(&job, world, error) : execute_alone(&job, choice, error);
}
