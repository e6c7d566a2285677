/* Pairs and bonded terms that are divided among the domains of one process give the bits of one domain. */
#include <math.h>
#include <string.h>

#include "device/identical.h"
#include "domain/cards/forecast.h"
#include "domain/cards/region.h"
#include "formats/tpr.h"
#include "support/film.h"

static const Split SPLITS[] = {{.grid = {2, 2, 2}}, {.grid = {1, 1, 3}}, {.grid = {2, 1, 1}}, {.grid = {1, 5, 2}}};

static void need_gpu_kernels(void) {
  if (strcmp(film_device(), "cpu") == 0) skip();
}

/* With CUDA, every other split takes three cards. A machine that has fewer opens some again. */
static void divide(int which) {
  static IdenticalGpus gpus;
  static int more[2];
  const saltus_device_choice any = {.backend = SALTUS_BACKEND_CUDA, .index = -1};
  if (strncmp(film_device(), "cuda", 4) == 0 && gpus.count == 0)
    assert_int_equal(device_find_identical(any, &gpus, NULL), SALTUS_OK);
  for (int g = 0; g < 2 && gpus.count > 0; g++) more[g] = gpus.indices[(g + 1) % gpus.count];
  film_share(NULL, SPLITS[which % COUNT_OF(SPLITS)]);
  film_add_gpus((GpuList){more, gpus.count > 0 && which % 2 == 0 ? 2 : 0});
}

static void unite(void) {
  film_share(NULL, (Split){0});
  film_add_gpus((GpuList){0});
}

static Film expect_bits_of_one(Arena *arena, const RunInput *input, Script script, int which) {
  const Film alone = film_run(arena, input, script);
  divide(which);
  const Film divided = film_run(arena, input, script);
  unite();
  film_expect_same(&alone, &divided);
  assert_int_equal(divided.last.list_level, alone.last.list_level);
  return divided;
}

/* Two jets meet, so the lists tighten, and the domains' lists outgrow their room. */
TEST(plain_domains_follow_the_lists_through_levels_and_restarts) {
  need_gpu_kernels();
  const Recipe recipe = {.seed = 1,
                         .box = {{{3.2, 0, 0}, {0, 3.2, 0}, {0, 0, 3.2}}},
                         .chains = 200,
                         .longest = 3,
                         .type_count = 1,
                         .charge = 0.4,
                         .temperature = 100};
  RunInput *input = mixture_create(arena, recipe);
  input->parameters.verlet_buffer_tolerance = 0.005;
  input->parameters.dt = 0.0005;
  State start;
  OK(state_clone(&input->state, arena, &start, error));
  for (int i = 0; i < start.atom_count; i += 9) start.v[i][0] += i % 2 ? 8 : -8;
  const Film whole = expect_bits_of_one(arena, input, (Script){.steps = 60, .every = 10, .start = &start}, 0);
  assert_true(whole.last.list_level > 0);
  divide(1);
  const Script rest = {.steps = 60 - (int)whole.origin.step, .every = 10, .start = &whole.origin};
  const Film resumed = film_run(arena, input, rest);
  unite();
  film_expect_same(&whole, &resumed);
}

TEST(any_box_and_any_density) {
  need_gpu_kernels();
  const Box boxes[] = {{{{2.9, 0, 0}, {-1.4, 2.6, 0}, {1.3, -1.2, 2.3}}},
                       {{{7, 0, 0}, {0.9, 2.4, 0}, {-1.1, 1.1, 2.2}}},
                       {{{9e3, 0, 0}, {3e3, 8e3, 0}, {-2e3, 2.5e3, 7e3}}},
                       {{{2.6, 0, 0}, {0.7, 2.5, 0}, {0, 0, 3}}}};
  for (int b = 0; b < (int)COUNT_OF(boxes); b++) {
    const Recipe recipe = {.seed = b,
                           .box = boxes[b],
                           .waters = 40,
                           .chains = 12,
                           .longest = 6,
                           .charge = 0.4,
                           .radius = b == 2 ? 1.5 : 0,
                           .temperature = 300};
    RunInput *input = mixture_create(arena, recipe);
    input->parameters.dt = 0.0005;
    if (b == 0) mixture_use_barostat(input, PCOUPL_BERENDSEN, PCOUPLTYPE_ISOTROPIC, 5);
    if (b == 1) input->parameters.deform[2][0] = 1;
    if (b == 3) mixture_add_walls(arena, input, WALL_9_3, 0.3);
    expect_bits_of_one(arena, input, (Script){.steps = 410, .every = 200}, b);
  }
}

TEST(methods_need_not_know_of_domains) {
  need_gpu_kernels();
  RunInput input;
  OK(tpr_read(TEST_SOURCE_DIR "/../forces/data/perturbed.tpr", arena, &input, error));
  expect_bits_of_one(arena, &input, (Script){.steps = 30, .every = 10}, 0);
}

/* They take the coarser units, and do not fit the 32 bits of a message. */
TEST(huge_forces_return_whole) {
  need_gpu_kernels();
  RunInput *input = mixture_create(arena, (Recipe){.chains = 200, .links = LINKS_NONE, .charge = 0.2});
  float(*x)[3] = input->state.x;
  for (int i = 0; i < 40; i += 2) {
    memcpy(x[i + 1], x[i], sizeof *x);
    x[i + 1][0] += 0.02F + 0.005F * (float)i;
  }
  Shot shots[2];
  for (int divided = 0; divided < 2; divided++) {
    if (divided) divide(0);
    shots[divided] = film_still(arena, input, &input->state.box, (const float(*)[3])x);
  }
  unite();
  float largest = 0;
  for (int i = 0; i < 40; i++) largest = fmaxf(largest, fabsf(shots[0].f[i][0]));
  assert_true(largest > 1e9);
  assert_memory_equal(shots[0].f, shots[1].f, input->state.atom_count * sizeof *x);
  assert_memory_equal(shots[0].energies.term, shots[1].energies.term, sizeof shots->energies.term);
}

/* For a slab of liquid under its vapour. */
TEST(each_tile_has_one_domain_and_each_domain_its_share) {
  enum { EDGE = 18, TILES = EDGE * EDGE * EDGE, DOMAINS = 12 };
  const ListShape shape = {.bins_x = EDGE, .bins_y = EDGE, .bins_z = EDGE};
  double shares[DOMAINS];
  for (int d = 0; d < DOMAINS; d++) shares[d] = d == 0 ? 0 : d == 5 ? 2.0 / 12 : 1.0 / 12;
  Extent extents[DOMAINS];
  region_extents((int[]){2, 2, 3}, shares, extents);
  int4 *tiles = test_memory(arena, (size_t)DOMAINS * TILES, sizeof *tiles);
  for (int t = 0; t < TILES; t++) tiles[t] = make_int4(t, 0, t < TILES / 2 ? 64 : 1, 0);

  Device device = {0};
  saltus_kernel *choose = NULL;
  struct {
    saltus_buffer *extents, *counts, *tiles, *status, *chosen, *chosen_counts;
  } on = {0};
  int counts[DOMAINS];
  OK(device_open(&device, film_device(), 1, error));
  OK(BUILD_KERNELS(&device, tiling, error, {"choose_tiles", &choose}));
  OK(device_store(&device, extents, sizeof extents, &on.extents, error));
  OK(device_store(&device, &(ListCounts){.tiles = TILES}, sizeof(ListCounts), &on.counts, error));
  OK(device_store(&device, tiles, TILES * sizeof *tiles, &on.tiles, error));
  OK(device_store(&device, NULL, sizeof(Status), &on.status, error));
  OK(device_store(&device, NULL, sizeof *tiles * DOMAINS * TILES, &on.chosen, error));
  OK(device_store(&device, NULL, sizeof counts, &on.chosen_counts, error));
  OK(SALTUS_LAUNCH(device.stream, choose, saltus_config_blocks(choose, DOMAINS, 64, 0), error, SALTUS_STRUCT(shape),
                   (int)TILES, on.extents, on.counts, on.tiles, NULL, on.status, on.chosen, on.chosen_counts));
  OK(saltus_download(device.stream, counts, on.chosen_counts, 0, sizeof counts, error));
  OK(saltus_download(device.stream, tiles, on.chosen, 0, saltus_buffer_size(on.chosen), error));
  device_close(&device);

  int *owners = test_memory(arena, TILES, sizeof *owners);
  for (int d = 0; d < DOMAINS; d++) {
    int liquid = 0;
    for (const int4 *tile = tiles + (size_t)d * TILES; counts[d]-- > 0; tile++) {
      owners[tile->x]++;
      liquid += tile->z > 1;
    }
    NEAR(liquid, shares[d] * TILES / 2, 0.06 * shares[d] * TILES / 2);
  }
  for (int t = 0; t < TILES; t++) assert_int_equal(owners[t], 1);
}

/* A place is sent before the first piece that stages it, and returned after the last, each once. */
TEST(messages_cover_each_place_in_time) {
  const int first_piece[GROUPS] = {0, 0, 0, 1, 1, 2};
  const int last_piece[GROUPS] = {2, 0, 1, 1, 2, 2};
  const RegionTotals totals = {.places = {2, 3, 5, 7, 11, 13}};
  int sent[41] = {0}, returned[3 * 41] = {0};
  for (int piece = 0; piece < PIECES; piece++) {
    const PlaceRun out = positions_for(&totals, piece), back = forces_after(&totals, piece);
    for (int n = 0; n < out.count; n++) sent[out.first + n] += 1 << 4 * piece;
    for (int n = 0; n < 3 * back.count; n++) returned[run_word(back, n)] += 1 << 4 * piece;
  }
  for (int group = 0; group < GROUPS; group++) {
    for (int word = 3 * group_start(&totals, group); word < 3 * group_start(&totals, group + 1); word++) {
      assert_int_equal(sent[word / 3], 1 << 4 * first_piece[group]);
      assert_int_equal(returned[word], 1 << 4 * last_piece[group]);
    }
  }
}

TEST(more_cards_pay_for_large_systems_over_fast_links) {
  const Workload large = {.pairs = 1200e-6,
                          .bonded = 30e-6,
                          .mesh = 220e-6,
                          .update = 45e-6,
                          .atoms = 1e6,
                          .halo = 0.08,
                          .bonded_copies = 0.15,
                          .list_interval = 20};
  const Workload small = {
      .pairs = 15e-6, .mesh = 6e-6, .update = 1e-6, .atoms = 24e3, .halo = 0.2, .list_interval = 20};
  assert_int_equal(forecast_cards(large, 4, NVLINK_RATE), 4);
  assert_in_range(forecast_cards(large, 32, NVLINK_RATE), 5, 8);
  assert_int_equal(forecast_cards(large, 4, 2e9), 1);
  assert_int_equal(forecast_cards(small, 4, NVLINK_RATE), 1);
  assert_false(forecast_step(large, 2, NVLINK_RATE).divides_bonded);
  assert_true(forecast_step(large, 8, NVLINK_RATE).divides_bonded);
  Workload restless = large;
  restless.list_interval = 1;
  assert_true(forecast_step(restless, 4, NVLINK_RATE).seconds > 1.2 * forecast_step(large, 4, NVLINK_RATE).seconds);
  for (int cards = 2; cards <= 8; cards++) {
    const Forecast forecast = forecast_step(large, cards, NVLINK_RATE);
    assert_true(forecast.seconds > (large.pairs + large.bonded + large.mesh) / cards + large.update);
    assert_true(forecast.seconds > large.mesh + large.update);
    assert_true(forecast.first_share >= 0 && forecast.first_share < 1.0 / cards);
  }
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(plain_domains_follow_the_lists_through_levels_and_restarts),
      cmocka_unit_test(any_box_and_any_density),
      cmocka_unit_test(methods_need_not_know_of_domains),
      cmocka_unit_test(huge_forces_return_whole),
      cmocka_unit_test(each_tile_has_one_domain_and_each_domain_its_share),
      cmocka_unit_test(messages_cover_each_place_in_time),
      cmocka_unit_test(more_cards_pay_for_large_systems_over_fast_links),
  };
  return film_main(argc, argv, tests, COUNT_OF(tests));
}
