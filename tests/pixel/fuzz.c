/* A libFuzzer target for every reader and kernel of saltus-pixel. docs/pixel.md says how to run it. */
#include <stdlib.h>

#include "damage.h"

static Folder folder;

static void clean_up(void) {
  folder_destroy(&folder);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (!folder.path[0]) {
    folder_create(&folder);
    atexit(clean_up);
  }
  saltus_error error;
  if (survives_edits(&folder, data, size, &error)) return 0;
  fprintf(stderr, "%s\n", error.message);
  abort();
}
