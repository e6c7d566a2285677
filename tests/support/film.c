#include "support/film.h"

#include <string.h>

#include "saltus/device.h"

enum { NO_DEVICE = 77 };

static const char *device = "cpu";

static SimulationOptions sharing;

void film_share(Ranks *ranks, Split split) {
  sharing.ranks = ranks;
  sharing.split = split;
}

void film_add_gpus(GpuList more) {
  sharing.more_gpus = more;
}

void film_split_coulomb(Splitting splitting) {
  sharing.coulomb.splitting = splitting;
}

SimulationOptions film_options(void) {
  SimulationOptions options = sharing;
  options.device = device;
  options.host_threads = 1;
  return options;
}

int film_wants_nothing(void *self, int64_t step) {
  (void)self, (void)step;
  return 0;
}

const char *film_device(void) {
  return device;
}

int film_main(int argc, char **argv, const struct CMUnitTest *tests, size_t count) {
  if (argc > 1) device = argv[1];
  saltus_error error;
  saltus_device *probe = NULL;
  if (saltus_device_open(device, 1, &probe, &error) != SALTUS_OK) {
    printf("%s\n", error.message);
    return NO_DEVICE;
  }
  saltus_device_close(probe);
  if (argc > 2) cmocka_set_test_filter(argv[2]);
  return _cmocka_run_group_tests(device, tests, count, NULL, NULL) != 0;
}

typedef struct Recording {
  Arena *arena;
  Script script;
  int64_t last_step;
  Film film;
} Recording;

static void *keep(Arena *arena, const float (*rows)[3], size_t count) {
  return rows ? memcpy(test_memory(arena, count, sizeof *rows), rows, count * sizeof *rows) : NULL;
}

Shot shot_of(Arena *arena, const Report *report, int count) {
  Shot shot = {.step = report->step,
               .box = report->box,
               .x = keep(arena, report->x, count),
               .v = keep(arena, report->v, count),
               .f = keep(arena, report->f, count)};
  if (report->energies) shot.energies = *report->energies;
  return shot;
}

static int wants(void *self, int64_t step) {
  const Recording *recording = self;
  const int contents = REPORT_X | REPORT_V | recording->script.contents;
  if (step == recording->last_step) return contents | REPORT_STATE | REPORT_LAST;
  return (step % recording->script.every == 0 ? contents : 0) | (step + 1 == recording->last_step ? REPORT_STATE : 0);
}

static saltus_status take(void *self, const Report *report, saltus_error *error) {
  Recording *recording = self;
  Film *film = &recording->film;
  if (report->x) film->shots[film->count++] = shot_of(recording->arena, report, film->atom_count);
  if (!report->state) return SALTUS_OK;
  if (report->step == recording->last_step) return state_clone(report->state, recording->arena, &film->last, error);
  return state_clone(report->origin, recording->arena, &film->origin, error);
}

Film film_run(Arena *arena, const RunInput *input, Script script) {
  saltus_error *error = &(saltus_error){0};
  const State *start = script.start ? script.start : &input->state;
  if (script.every == 0) script.every = 1;
  if (script.contents == 0) script.contents = REPORT_ENERGIES | REPORT_F;
  SimulationOptions options = film_options();
  if (script.threads) options.host_threads = script.threads;
  options.host = script.host;
  options.tuning.list_interval = script.list_interval;
  Simulation *simulation = NULL;
  OK(simulation_create(input, &options, &simulation, error));
  Recording recording = {arena, script, start->step + script.steps,
                         (Film){.atom_count = start->atom_count,
                                .shots = test_memory(arena, script.steps / script.every + 2, sizeof(Shot)),
                                .list_interval = simulation_list_interval(simulation)}};
  const saltus_status status = simulation_run(simulation, start, !script.start,
                                              &(Observer){.self = &recording, .wants = wants, .report = take}, error);
  simulation_destroy(simulation);
  OK(status);
  return recording.film;
}

Shot film_still(Arena *arena, const RunInput *input, const Box *box, const float (*x)[3]) {
  saltus_error *error = &(saltus_error){0};
  SimulationOptions options = film_options();
  options.evaluate_only = true;
  Simulation *simulation = NULL;
  Report report;
  OK(simulation_create(input, &options, &simulation, error));
  OK(simulation_evaluate(simulation, box, x, &report, error));
  const Shot shot = shot_of(arena, &report, input->topology.atom_count);
  simulation_destroy(simulation);
  return shot;
}

void shot_difference(const Shot *shot, int to, int from, double d[3]) {
  const float *a = shot->x[to];
  const float *b = shot->x[from];
  nearest_image(&shot->box, (double[]){a[0], a[1], a[2]}, (double[]){b[0], b[1], b[2]}, d);
}

void film_expect_same(const Film *whole, const Film *part) {
  assert_true(part->count > 0 && part->count <= whole->count);
  const size_t bytes = whole->atom_count * sizeof *whole->shots->x;
  for (int s = 0; s < part->count; s++) {
    const Shot *a = &whole->shots[whole->count - part->count + s];
    const Shot *b = &part->shots[s];
    const char *differs = NULL;
    if (memcmp((const char *)&a->energies, (const char *)&b->energies, sizeof a->energies) != 0) differs = "energies";
    if (a->f && memcmp((const char *)a->f, (const char *)b->f, bytes) != 0) differs = "forces";
    if (memcmp((const char *)a->v, (const char *)b->v, bytes) != 0) differs = "velocities";
    if (memcmp((const char *)a->x, (const char *)b->x, bytes) != 0) differs = "positions";
    if (a->step != b->step) differs = "steps";
    if (differs) fail_msg("The %s differ at step %d.", differs, (int)a->step);
  }
}

Film film_run_repeatably(Arena *arena, const RunInput *input, Script script) {
  const Film film = film_run(arena, input, script);
  script.threads = 3;
  const Film again = film_run(arena, input, script);
  film_expect_same(&film, &again);
  script.start = &film.origin;
  script.steps = (int)(film.shots[film.count - 1].step - film.origin.step);
  assert_true(script.steps > 0 && film.origin.step > input->state.step);
  const Film rest = film_run(arena, input, script);
  film_expect_same(&film, &rest);
  return film;
}
