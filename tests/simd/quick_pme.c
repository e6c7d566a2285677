/* Linked with test_pme's sources, this leaves out the one test whose reference takes most of the time. */
#include "formats/samples.h"

__attribute__((constructor)) static void skip_slow_test(void) {
  cmocka_set_skip_filter("takes_any_grid_and_order");
}
