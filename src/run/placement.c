#include "run/placement.h"

#include <omp.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/cpus.h"
#include "device/identical.h"

typedef struct RankNeeds {
  uint64_t cpus; /* a hash of those allowed */
  int node, count;
} RankNeeds;

static int count_threads(const Placement *placement, const Machine *machine, int most, int process_threads) {
  if (placement->total == 1) return process_threads;
  if (process_threads == 0 && getenv("OMP_NUM_THREADS")) process_threads = omp_get_max_threads();
  if (process_threads > 0) return max_int(1, process_threads / most);
  return max_int(1, min_int(machine->allowed_count / placement->all_sharing, cpus_quota("") / placement->total));
}

static saltus_status compare_ranks(Ranks *world, RankNeeds own, Arena *arena, Placement *placement,
                                   saltus_error *error) {
  NEW(arena, RankNeeds, needs, ranks_count(world), error);
  TRY(ranks_all_gather(world, &own, sizeof own, needs, error));
  *placement = (Placement){0};
  for (int rank = 0; rank < ranks_count(world); rank++) {
    if (rank == ranks_index(world)) {
      placement->first = placement->total;
      placement->first_sharing = placement->all_sharing;
    }
    if (needs[rank].node != own.node) continue;
    placement->total += needs[rank].count;
    if (needs[rank].cpus == own.cpus) placement->all_sharing += needs[rank].count;
  }
  return SALTUS_OK;
}

saltus_status placement_find(Ranks *world, int count, int most, int process_threads, Placement *placement,
                             saltus_error *error) {
  Machine machine;
  machine_survey(&machine);
  const Hash cpus = hash_add(hash_start(), machine.allowed, machine.allowed_count * sizeof *machine.allowed);
  SCRATCH_ARENA(arena);
  TRY(compare_ranks(world, (RankNeeds){cpus.low ^ cpus.high, ranks_node(world), count}, arena, placement, error));
  placement->threads = count_threads(placement, &machine, most, process_threads);
  return SALTUS_OK;
}

/* Neighbours share a GPU, since they have the most to say to each other. */
static saltus_status take_device(int slot, int total, Arena *arena, RunOptions *options, saltus_error *error) {
  enum { LABEL_SIZE = 24 };
  saltus_device_choice choice;
  TRY(saltus_device_parse(options->simulation.device, &choice, error));
  if (choice.index >= 0 || choice.backend == SALTUS_BACKEND_HOST) return SALTUS_OK;
  const int *gpus = options->gpus;
  int count = options->gpu_count;
  IdenticalGpus identical;
  if (count == 0 && total > 1) {
    TRY(device_find_identical(choice, &identical, error));
    if (identical.count < 2) return SALTUS_OK;
    choice.backend = (int)identical.backend;
    gpus = identical.indices;
    count = identical.count;
  }
  if (count == 0) return SALTUS_OK;
  NEW(arena, char, label, LABEL_SIZE, error);
  (void)snprintf(label, LABEL_SIZE, "%s:%d",
                 choice.backend < 0 ? "gpu" : saltus_backend_name((saltus_backend)choice.backend),
                 gpus[(int64_t)slot * count / total]);
  options->simulation.device = label;
  if (total <= count) options->simulation.tuning.shares_device = false;
  return SALTUS_OK;
}

saltus_status placement_apply(const Placement *placement, int slot, Arena *arena, RunOptions *options,
                              saltus_error *error) {
  options->simulation.host_threads = placement->threads;
  options->pin.teams_before = placement->first_sharing + slot;
  options->pin.other_teams = placement->all_sharing - 1;
  options->pin.teams_apart = placement->total - placement->all_sharing;
  return take_device(placement->first + slot, placement->total, arena, options, error);
}

/* More simulations than that add no speed. Half of the memory is for the estimate's error, and for lists that grow. */
saltus_status placement_capacity(const char *device, Capacity *capacity, saltus_error *error) {
  enum { SIMULATIONS = 32 };
  saltus_device_choice choice;
  IdenticalGpus gpus;
  TRY(saltus_device_parse(device, &choice, error));
  TRY(device_find_identical(choice, &gpus, error));
  if (gpus.count > 0) {
    *capacity = (Capacity){SIMULATIONS, gpus.memory_bytes / 2};
  } else {
    saltus_device *host;
    TRY(saltus_device_open("cpu", 1, &host, error));
    const uint64_t bytes = saltus_device_get_info(host)->memory_bytes;
    saltus_device_close(host);
    *capacity = (Capacity){max_int(SIMULATIONS, (int)sysconf(_SC_NPROCESSORS_ONLN)), bytes / 2};
  }
  return SALTUS_OK;
}
