/* docs/support.md is what the engine's rules say. `test_support_page --print > docs/support.md` renews it. */
#include <stdlib.h>
#include <string.h>

#include "engine/modules.h"
#include "formats/samples.h"
#include "support_page_writer.h"

TEST(the_page_is_current) {
  char *text = NULL;
  size_t size = 0;
  FILE *page = open_memstream(&text, &size);
  assert_non_null(page);
  support_print_page(page);
  assert_int_equal(fclose(page), 0);
  const bool same = strcmp(text, (const char *)sample_bytes(arena, "../docs/support.md").data) == 0;
  free(text);
  if (!same) fail_msg("Run: test_support_page --print > docs/support.md");
}

static int count_bars(const char *line) {
  int count = 0;
  for (; *line && *line != '\n'; line++) count += *line == '|';
  return count;
}

TEST(each_row_has_the_columns_of_its_table) {
  int rows = 0;
  int above = 0;
  for (const char *line = (const char *)sample_bytes(arena, "../docs/support.md").data; line;
       line = strchr(line + 1, '\n')) {
    const int bars = count_bars(line + 1);
    if (above > 0 && bars > 0) assert_int_equal(bars, above);
    rows += bars > 0;
    above = bars;
  }
  assert_true(rows > 100);
}

/* Each has a bit among a record's actions. */
TEST(the_modules_files_fit_their_places) {
  assert_null(modules_series(MAX_SERIES));
}

/* A name that was cut would not be found again, by a restart or by a roll-back. */
TEST(the_names_of_the_modules_states_fit) {
  for (const Module *const *module = MODULES; *module; module++)
    assert_true(!(*module)->state.name || strlen((*module)->state.name) < sizeof((ModuleState *)NULL)->name);
}

int main(int argc, char **argv) {
  if (argc > 1 && strcmp(argv[1], "--print") == 0) {
    support_print_page(stdout);
    return 0;
  }
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_page_is_current), cmocka_unit_test(the_modules_files_fit_their_places),
      cmocka_unit_test(each_row_has_the_columns_of_its_table), cmocka_unit_test(the_names_of_the_modules_states_fit)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
