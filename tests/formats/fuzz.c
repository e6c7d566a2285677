/* A libFuzzer target for the reader of FUZZED_NAME. */
#include <stdint.h>

#include "formats/exercise.h"

/* NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  (void)exercise_reader(FUZZED_NAME, bytes, size);
  return 0;
}
