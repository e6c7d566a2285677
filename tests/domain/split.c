/* Choosing the grid of domains, and refusing one that cannot be. */
#include "engine/support.h"
#include "support/film.h"

static const Box ROD = {{{3, 0, 0}, {0, 3, 0}, {0, 0, 24}}};

TEST(each_count_gets_a_domain_for_each_rank) {
  const RunInput *input = mixture_create(arena, (Recipe){.waters = 3});
  for (int count = 1; count <= MOST_DOMAINS_AN_AXIS; count++) {
    Split split = {0};
    OK(split_complete(input, count, &split, error));
    assert_int_equal(split.grid[0] * split.grid[1] * split.grid[2], count);
  }
}

TEST(a_long_box_is_cut_across_unless_told_otherwise) {
  const RunInput *input = mixture_create(arena, (Recipe){.box = ROD, .waters = 3});
  Split free = {0};
  Split told = {.grid = {2, 0, 0}};
  OK(split_complete(input, 8, &free, error));
  OK(split_complete(input, 8, &told, error));
  assert_memory_equal(free.grid, ((int[]){1, 1, 8}), sizeof free.grid);
  assert_memory_equal(told.grid, ((int[]){2, 1, 4}), sizeof told.grid);
}

TEST(what_cannot_work_is_refused_with_the_reason) {
  RunInput *input = mixture_create(arena, (Recipe){.waters = 3, .charge = 1});
  FAILS(split_complete(input, 8, &(Split){.grid = {3, 1, 1}}, error), ARGUMENT, "-dd 3 1 1");
  FAILS(split_complete(input, 67, &(Split){0}, error), ARGUMENT, "at most 64");
  FAILS(split_complete(input, 4, &(Split){.mesh_ranks = 1}, error), ARGUMENT, "the input has none");
  mixture_use_pme(input);
  FAILS(split_complete(input, 4, &(Split){.mesh_ranks = 4}, error), ARGUMENT, "at most 3");
  OK(support_check_ranks(input, false, error));
  input->parameters.coulombtype = COULOMB_EWALD;
  FAILS(support_check_ranks(input, true, error), UNSUPPORTED, "coulombtype = Ewald;\n  -audit");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_count_gets_a_domain_for_each_rank),
      cmocka_unit_test(a_long_box_is_cut_across_unless_told_otherwise),
      cmocka_unit_test(what_cannot_work_is_refused_with_the_reason),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
