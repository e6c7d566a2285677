/* docs/support.md is what the engine's rules say. `test_support_page --print > docs/support.md` renews it. */
#include <stdlib.h>
#include <string.h>

#include "engine/support.h"
#include "formats/samples.h"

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

int main(int argc, char **argv) {
  if (argc > 1 && strcmp(argv[1], "--print") == 0) {
    support_print_page(stdout);
    return 0;
  }
  const struct CMUnitTest tests[] = {cmocka_unit_test(the_page_is_current)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
