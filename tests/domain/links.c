/* Which cards of the mock driver may share a system, and what they leave behind. */
#include "device/mock/cards.h"
#include "support/film.h"

static const int OTHERS[] = {1, 2, 3};

static RunInput *liquid(Arena *arena) {
  const Recipe recipe = {.waters = 60, .chains = 20, .longest = 6, .charge = 0.4, .temperature = 300};
  RunInput *input = mixture_create(arena, recipe);
  input->parameters.dt = 0.0005;
  return input;
}

static void use_cards(int count) {
  film_share(NULL, (Split){.grid = {1, 1, count}});
  film_add_gpus((GpuList){OTHERS, count - 1});
}

static void expect_all_closed(void) {
  assert_int_equal(mock_counts.open_cards, 0);
  assert_int_equal(mock_counts.live_objects, 0);
}

TEST(four_cards_in_one_graph_give_the_bits_of_one) {
  RunInput *input = liquid(arena);
  mixture_use_pme(input);
  const Script script = {.steps = 100, .every = 50, .list_interval = 10};
  use_cards(1);
  const Film alone = film_run(arena, input, script);
  mock_counts = (MockCounts){0};
  use_cards(MOCK_CARDS);
  const Film divided = film_run(arena, input, script);
  film_expect_same(&alone, &divided);
  for (int card = 0; card < MOCK_CARDS; card++) assert_true(mock_counts.kernels[card] > script.steps);
  assert_true(mock_counts.graphs_across_cards > 0);
  expect_all_closed();
}

TEST(a_card_that_falls_short_is_refused_by_name) {
  const MockCard sound = mock_cards[2];
  struct {
    MockCard card;
    const char *reason;
  } faults[] = {{sound, "CtxEnablePeerAccess"},
                {sound, "wrote to it did not arrive"},
                {sound, "read from it did not arrive"},
                {sound, "another model"},
                {sound, "another model"}};
  faults[0].card.link = LINK_ABSENT;
  faults[1].card.link = LINK_LOSES_WRITES;
  faults[2].card.link = LINK_READS_ZEROS;
  faults[3].card.name = "Mock A100";
  faults[4].card.multiprocessors /= 2;
  const RunInput *input = liquid(arena);
  use_cards(3);
  const SimulationOptions options = film_options();
  for (size_t f = 0; f < COUNT_OF(faults); f++) {
    Simulation *simulation = NULL;
    mock_cards[2] = faults[f].card;
    const saltus_status status = simulation_create(input, &options, &simulation, error);
    simulation_destroy(simulation);
    mock_cards[2] = sound;
    if (status == SALTUS_OK) fail_msg("Fault %zu went unnoticed.", f);
    CONTAINS(error->message, "cuda:2 cannot share this system");
    CONTAINS(error->message, faults[f].reason);
    expect_all_closed();
  }
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(four_cards_in_one_graph_give_the_bits_of_one),
                                     cmocka_unit_test(a_card_that_falls_short_is_refused_by_name)};
  return film_main(argc, argv, tests, COUNT_OF(tests));
}
