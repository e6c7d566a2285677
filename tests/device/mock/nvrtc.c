/* NVRTC for the mock. It gives no PTX, so no kernel has a merged form. */
#include <stdlib.h>
#include <string.h>

#include "device/mock/cards.h"
#include "device/mock/image.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(readability-non-const-parameter) */

/* Of no real release, so that a cache cannot mix their programs up. */
EXPORTED int nvrtcVersion(int *major, int *minor) {
  *major = 13;
  *minor = 999;
  return 0;
}

EXPORTED int nvrtcGetNumSupportedArchs(int *count) {
  *count = MOCK_CARDS;
  return 0;
}

EXPORTED int nvrtcGetSupportedArchs(int *architectures) {
  for (int card = 0; card < MOCK_CARDS; card++) architectures[card] = mock_cards[card].architecture;
  return 0;
}

static char *after(const char *text, const char *words) {
  char *found = strstr(text, words);
  return found ? found + strlen(words) : NULL;
}

EXPORTED int nvrtcCreateProgram(void **program, const char *text, const char *name, int header_count,
                                const char *const *headers, const char *const *header_names) {
  const char *size = after(text, "#define SALTUS_CONSTANT_BYTES ");
  char *word = after(text, "#define SALTUS_CONSTANT_WORDS ");
  if (!size || !word) return 1;
  const size_t bytes = strtoul(size, NULL, 10);
  Image *image = *program = calloc(1, sizeof *image + bytes);
  if (!image) return 1;
  image->constants_bytes = bytes;
  for (size_t w = 0; w < bytes / 4; w++, word += strlen("U,")) image->constants[w] = strtoul(word, &word, 16);
  return 0;
}

EXPORTED int nvrtcDestroyProgram(void **program) {
  free(*program);
  return 0;
}

EXPORTED int nvrtcCompileProgram(void *program, int option_count, const char *const *options) {
  return 0;
}

EXPORTED int nvrtcGetCUBINSize(Image *image, size_t *bytes) {
  *bytes = sizeof *image + image->constants_bytes;
  return 0;
}

EXPORTED int nvrtcGetCUBIN(Image *image, char *cubin) {
  memcpy(cubin, image, sizeof *image + image->constants_bytes);
  return 0;
}

#define GIVES_NOTHING(name)                            \
  EXPORTED int nvrtc##name(void *program, void *out) { \
    return 1;                                          \
  }
GIVES_NOTHING(GetPTXSize)
GIVES_NOTHING(GetPTX)
GIVES_NOTHING(GetProgramLogSize)
GIVES_NOTHING(GetProgramLog)
/* NOLINTEND(readability-non-const-parameter) */

#define H100 \
  { "Mock H100", 90, 132, 227, LINK_WORKS }
MockCard mock_cards[MOCK_CARDS] = {H100, H100, H100, H100};
