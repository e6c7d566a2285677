#include <stdlib.h>

#include "base/arena.h"
#include "device/host/host.h"

/* Only calloc gives zeros that take no memory until they are used. The byte before the result says where its block
 * starts. */
saltus_status host_allocate(size_t bytes, void **memory, saltus_error *error) {
  uint8_t *block = bytes <= PTRDIFF_MAX - CACHE_LINE ? calloc(1, bytes + CACHE_LINE) : NULL;
  *memory = NULL;
  if (!block) return FAIL(error, SALTUS_ERROR_MEMORY, "There is not enough host memory for %zu more bytes.", bytes);
  ask_for_huge_pages(block, bytes); /* each step reads more small pages than a processor keeps addresses for */
  const uint8_t gap = CACHE_LINE - (uintptr_t)block % CACHE_LINE;
  block[gap - 1] = gap;
  *memory = block + gap;
  return SALTUS_OK;
}

void host_free(void *memory) {
  uint8_t *start = memory;
  if (start) free(start - start[-1]);
}
