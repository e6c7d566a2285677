#include "formats/method_formats.h"

#include <string.h>

#define DECLARE(object, place) extern const MethodFormat object;
#define ADDRESS(object, place) &(object),
FORMAT_ROWS(DECLARE)
const MethodFormat *const METHOD_FORMATS[] = {FORMAT_ROWS(ADDRESS)};
_Static_assert(COUNT_OF(METHOD_FORMATS) <= MAX_METHOD_INPUTS, "raise MAX_METHOD_INPUTS");

const StoredState *stored_state_at(int bit) {
  for (int m = 0; m < METHOD_INPUT_COUNT; m++) {
    const StoredState *stored = METHOD_FORMATS[m]->state;
    if (stored && stored->bit == bit) return stored;
  }
  return NULL;
}

const StoredState *stored_state_in(const char *element) {
  for (int m = 0; m < METHOD_INPUT_COUNT; m++) {
    const StoredState *stored = METHOD_FORMATS[m]->state;
    if (stored && strcmp(stored->element, element) == 0) return stored;
  }
  return NULL;
}
