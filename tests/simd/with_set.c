/* with_simd_set SET PROGRAM...: runs a test with that instruction set, unless the processor lacks it or chooses it
 * anyway. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "simd/choice.h"

enum { SKIPPED = 77 };

int main(int argc, char **argv) {
  SimdSet usual, asked;
  if (argc < 3 || simd_choose(&usual, NULL) != SALTUS_OK || setenv("SALTUS_SIMD", argv[1], 1) != 0) return EXIT_FAILURE;
  const saltus_status status = simd_choose(&asked, NULL);
  if (status == SALTUS_ERROR_DEVICE || asked == usual) return SKIPPED;
  execv(argv[2], argv + 2);
  perror(argv[2]);
  return EXIT_FAILURE;
}
