/* Droplets and films in boxes that are mostly empty: no pair is lost, and the work follows the atoms. */
#include <math.h>

#include "forces/diagnosis/neighbours.h"
#include "pairlist/folded_grid.h"
#include "pairlist/pair_scan.h"
#include "support/all_pairs.h"

static const Box LARGE = {{{9e4, 0, 0}, {3e4, 8e4, 0}, {-2e4, 2.5e4, 7e4}}};
/* The droplet meets its own images across the two short axes. */
static const Box LONG = {{{3, 0, 0}, {1, 3, 0}, {0, 0, 5000}}};

/* It lies near the origin, where floats are fine. */
static RunInput *droplet(Arena *arena, Box box, int chains, double radius) {
  RunInput *input = mixture_create(
      arena, (Recipe){.box = box, .chains = chains, .longest = 4, .charge = 0.4, .radius = radius, .temperature = 300});
  for (int i = 0; i < input->state.atom_count; i++) {
    for (int d = 0; d < 3; d++) input->state.x[i][d] += (float)radius + 1;
  }
  return input;
}

TEST(plain_droplets_and_films_lose_no_pair_and_repeat) {
  const RunInput *inputs[] = {droplet(arena, LARGE, 300, 2.2), droplet(arena, LONG, 150, 1.8)};
  for (size_t i = 0; i < COUNT_OF(inputs); i++) {
    const Film film = film_run_repeatably(arena, inputs[i], (Script){.steps = 111, .every = 37});
    for (int s = 0; s < film.count; s++) assert_true(all_pairs_expect(inputs[i], &film.shots[s]) > 5000);
  }
}

typedef struct Lists {
  System system;
  Device device;
  Decomposition decomposition;
  StepContext context;
  PairList list;
} Lists;

/* Built once, with no buffer. */
static Lists *lists_of(Arena *arena, const RunInput *input) {
  saltus_error *error = &(saltus_error){0};
  Lists *lists = test_memory(arena, 1, sizeof *lists);
  System *system = &lists->system;
  const ListShape radii = {.cutoff = 0.9F, .outer_radius = 0.901F, .pruning = {.radius = 0.901F}, .prune_interval = 1};
  const uint16_t *tags = test_memory(arena, input->state.atom_count, sizeof *tags);
  AtomArrays arrays = {0};
  StepSums sums = {0};
  OK(system_create(input, false, &lists->device.arena, system, error));
  OK(device_open(&lists->device, film_device(), 1, error));
  lists->decomposition = decomposition_single(&lists->device, system->atoms.count);
  OK(atom_arrays_create(&lists->decomposition, &arrays, error));
  OK(step_sums_create(system, &lists->decomposition, &sums, error));
  OK(atom_arrays_set_positions(&arrays, system, &lists->decomposition, &input->state.box,
                               (const float(*)[3])input->state.x, error));
  OK(pair_list_create(system, &lists->device, &lists->decomposition, radii, tags, &lists->list, error));
  const Queue queue = {.stream = lists->device.stream};
  lists->context = step_context(queue, (Step){0}, &arrays, &sums);
  for (Status status = {.faults = FAULT_LIST_ROOM}; status.faults & FAULT_LIST_ROOM;) {
    OK(pair_list_grow(&lists->list, error));
    OK(saltus_clear(queue.stream, sums.status, error));
    OK(pair_list_wrap(&lists->list, &lists->context, error));
    OK(pair_list_build(&lists->list, &lists->context, error));
    OK(saltus_download(queue.stream, &status, sums.status, 0, sizeof status, error));
  }
  return lists;
}

static int count_pairs(const State *state, const Exclusions *exclusions) {
  int count = 0;
  for (int i = 0; i < state->atom_count; i++) {
    for (int j = 0; j < i; j++) {
      const float *to = state->x[i];
      const float *from = state->x[j];
      double d[3];
      nearest_image(&state->box, (double[]){to[0], to[1], to[2]}, (double[]){from[0], from[1], from[2]}, d);
      count += hypot(d[0], hypot(d[1], d[2])) < 0.9 && !are_excluded(exclusions, i, j);
    }
  }
  return count;
}

static void count_visit(void *self, int first, int second, double distance_squared) {
  *(int64_t *)self += first != second && distance_squared > 0;
}

TEST(plain_searches_on_the_host_find_each_pair_once) {
  const RunInput *inputs[] = {droplet(arena, LARGE, 150, 3.5), droplet(arena, LONG, 150, 1.8)};
  for (size_t i = 0; i < COUNT_OF(inputs); i++) {
    const State *state = &inputs[i]->state;
    Lists *lists = lists_of(arena, inputs[i]);
    const int pairs = count_pairs(state, &lists->system.exclusions);
    PairScan listed;
    PairScan exact;
    int64_t visited = 0;
    const NeighbourSearch search = {.box = &state->box,
                                    .atom_count = state->atom_count,
                                    .x = (const float(*)[3])state->x,
                                    .exclusions = &lists->system.exclusions,
                                    .cutoff = 0.9,
                                    .self = &visited,
                                    .visit = count_visit};
    OK(pair_scan(&lists->list, &lists->context, NULL, &listed, &exact, error));
    OK(neighbours_visit(&search, arena, error));
    assert_true(pairs > 300);
    assert_int_equal(listed.in_range, pairs);
    assert_int_equal(exact.in_range, pairs);
    assert_int_equal(visited, pairs);
    device_close(&lists->device);
  }
}

TEST(plain_bins_and_memory_do_not_grow_with_the_box) {
  RunInput *input = droplet(arena, (Box){{{12, 0, 0}, {0, 12, 0}, {0, 0, 12}}}, 2500, 4.5);
  Lists *snug = lists_of(arena, input);
  input->state.box = LARGE;
  Lists *lost = lists_of(arena, input);
  const double edge = 12.0 / snug->list.shape.bins_x;
  NEAR(LARGE.m[0][0] / lost->list.shape.bins_x, edge, edge / 2);
  assert_true(saltus_device_peak_bytes(lost->device.handle) < 1.3 * saltus_device_peak_bytes(snug->device.handle));
  device_close(&snug->device);
  device_close(&lost->device);
}

TEST(a_folded_grid_keeps_its_cells_thin) {
  const double widths[3] = {4, 900, 70000};
  const FoldedGrid grid = folded_grid(widths, 0.5, 1000);
  assert_in_range(folded_slot_count(&grid), 700, 1000);
  for (int d = 0; d < 3; d++) {
    assert_int_equal(grid.cells[d] % grid.slots[d], 0);
    NEAR(widths[d] / grid.cells[d], 0.52, 0.021);
  }
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(plain_droplets_and_films_lose_no_pair_and_repeat),
                                     cmocka_unit_test(plain_searches_on_the_host_find_each_pair_once),
                                     cmocka_unit_test(plain_bins_and_memory_do_not_grow_with_the_box),
                                     cmocka_unit_test(a_folded_grid_keeps_its_cells_thin)};
  return film_main(argc, argv, tests, COUNT_OF(tests));
}
