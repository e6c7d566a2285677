#include "run/pinning.h"

#include <omp.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/cpus.h"

_Static_assert(MAX_CPUS <= CPU_SETSIZE, "a cpu_set_t must hold every CPU");

/* If OpenMP binds, it has narrowed this thread's mask already, and its places tell what there was. */
static void add_places(cpu_set_t *set) {
  for (int place = 0; place < omp_get_num_places(); place++) {
    int cpus[MAX_CPUS];
    const int count = omp_get_place_num_procs(place);
    if (count > MAX_CPUS) continue;
    omp_get_place_proc_ids(place, cpus);
    for (int i = 0; i < count; i++) CPU_SET(cpus[i], set);
  }
}

void machine_survey(Machine *machine) {
  *machine = (Machine){
      .online = (int)sysconf(_SC_NPROCESSORS_ONLN),
      .openmp_decides = getenv("OMP_PROC_BIND") || getenv("OMP_PLACES") || omp_get_proc_bind() != omp_proc_bind_false};
  cpu_set_t set;
  if (sched_getaffinity(0, sizeof set, &set) != 0) CPU_ZERO(&set);
  add_places(&set);
  for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
    if (CPU_ISSET(cpu, &set)) machine->allowed[machine->allowed_count++] = cpu;
  }
  machine->threads_per_core = cpus_order_by_core("", machine->allowed, machine->allowed_count);
}

static bool confine_thread(pthread_t thread, const int *cpus, int count) {
  cpu_set_t set;
  CPU_ZERO(&set);
  for (int i = 0; i < count; i++) CPU_SET(cpus[i], &set);
  return pthread_setaffinity_np(thread, sizeof set, &set) == 0;
}

void machine_free_thread(const Machine *machine, pthread_t thread) {
  (void)confine_thread(thread, machine->allowed, machine->allowed_count);
}

static bool fits(const Machine *machine, int threads, int offset, int stride) {
  return offset + (int64_t)(threads - 1) * stride < machine->allowed_count;
}

static const char *objection(const Machine *machine, PinRequest request, int threads, int stride) {
  const int sharing = threads * (request.other_teams + 1);
  const int all = sharing + threads * request.teams_apart;
  if (!(machine->openmp_decides && request.beside_others)) {
    if (request.mode == PIN_OFF) return "-pin is off";
    if (machine->openmp_decides) return "the environment sets OpenMP's own binding";
    if (request.mode == PIN_AUTO && (all != machine->online || sharing != machine->allowed_count))
      return "-pin auto pins only a run with one thread for each CPU of the machine";
  }
  if (fits(machine, sharing, request.offset, stride)) return NULL;
  return "with this offset and stride they do not fit the allowed CPUs";
}

void pinning_plan(Pinning *pinning, PinRequest request, int threads) {
  const Machine *machine = &pinning->machine;
  const bool spreads = fits(machine, threads * (request.other_teams + 1), request.offset, machine->threads_per_core);
  const int spread = spreads ? machine->threads_per_core : 1;
  pinning->stride = request.stride > 0 ? request.stride : spread;
  pinning->why_not = objection(machine, request, threads, pinning->stride);
  pinning->threads = pinning->why_not ? 0 : threads;
  pinning->offset = request.offset + request.teams_before * pinning->threads * pinning->stride;
}

static const int *cpu_of(const Pinning *pinning, int thread) {
  return &pinning->machine.allowed[pinning->offset + thread * pinning->stride];
}

/* OpenMP keeps a team's threads, and their numbers, while its size stays the same, so that becomes the default. */
void pinning_apply(Pinning *pinning) {
  if (pinning->threads == 0) return;
  pinning->earlier_team = omp_get_max_threads();
  omp_set_num_threads(pinning->threads);
  int pinned = 0;
#pragma omp parallel num_threads(pinning->threads) reduction(+ : pinned)
  pinned += confine_thread(pthread_self(), cpu_of(pinning, omp_get_thread_num()), 1);
  if (pinned == pinning->threads && !omp_get_dynamic()) return;
  pinning_undo(pinning);
  pinning->why_not = "the system refused, or OpenMP may start fewer threads";
}

void pinning_describe(const Pinning *pinning, Buffer *out) {
  if (pinning->threads == 0) {
    buffer_printf(out, "Threads are not pinned: %s.\n", pinning->why_not);
    return;
  }
  buffer_printf(out, "Threads are pinned to CPUs");
  for (int thread = 0; thread < pinning->threads; thread++) buffer_printf(out, " %d", *cpu_of(pinning, thread));
  buffer_printf(out, ".\n");
}

void pinning_undo(Pinning *pinning) {
  if (pinning->threads == 0) return;
#pragma omp parallel num_threads(pinning->threads)
  machine_free_thread(&pinning->machine, pthread_self());
  omp_set_num_threads(pinning->earlier_team);
  pinning->threads = 0;
}
