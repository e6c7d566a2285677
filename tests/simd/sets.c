/* The vector operations of each instruction set, and the choice among the sets. */
#include <stdlib.h>

#include "formats/samples.h"
#include "simd/choice.h"

typedef struct Set {
  const char *name;
  void (*check_operations)(void);
} Set;

#define DECLARE(function, set) void function##_##set(void);
#define ROW(function, set) {#set, function##_##set},
SIMD_SETS(DECLARE, check_operations)
static Set sets[] = {SIMD_SETS(ROW, check_operations)};

static saltus_status choose(const char *name, SimdSet *set, saltus_error *error) {
  assert_int_equal(setenv("SALTUS_SIMD", name, 1), 0);
  return simd_choose(set, error);
}

static void operations_match_scalar_code(void **state) {
  const Set *set = *state;
  SimdSet chosen;
  if (choose(set->name, &chosen, NULL) == SALTUS_ERROR_DEVICE) skip();
  assert_string_equal(simd_name(chosen), set->name);
  set->check_operations();
}

TEST(the_default_is_the_last_set_that_the_processor_has) {
  SimdSet best, other;
  OK(choose("", &best, error));
  OK(choose(sets[best].name, &other, error));
  for (size_t s = (size_t)best + 1; s < COUNT_OF(sets); s++)
    FAILS(choose(sets[s].name, &other, error), DEVICE, sets[s].name);
}

TEST(an_unknown_set_is_refused_by_name) {
  SimdSet set;
  FAILS(choose("avx", &set, error), ARGUMENT, "SALTUS_SIMD is 'avx', and must be one of portable");
}

int main(void) {
  struct CMUnitTest tests[2 + COUNT_OF(sets)] = {cmocka_unit_test(the_default_is_the_last_set_that_the_processor_has),
                                                 cmocka_unit_test(an_unknown_set_is_refused_by_name)};
  for (size_t s = 0; s < COUNT_OF(sets); s++)
    tests[2 + s] =
        (struct CMUnitTest){.name = sets[s].name, .test_func = operations_match_scalar_code, .initial_state = &sets[s]};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
