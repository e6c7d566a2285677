#define _DEFAULT_SOURCE /* NOLINT: for madvise */
#include <stdlib.h>
#include <sys/mman.h>

#include "device/host/host.h"

enum { HUGE_PAGE_BYTES = 2 << 20 };

/* The pair lists are read in each step, and span more small pages than a processor keeps addresses for. It is only
 * advice, which the system may refuse. */
static void ask_for_huge_pages(uint8_t *block, size_t bytes) {
#ifdef MADV_HUGEPAGE
  const size_t skipped = -(uintptr_t)block % HUGE_PAGE_BYTES;
  if (bytes >= skipped + HUGE_PAGE_BYTES)
    madvise(block + skipped, (bytes - skipped) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES, MADV_HUGEPAGE);
#else
  (void)block, (void)bytes;
#endif
}

/* Only calloc gives zeros that take no memory until they are used. The byte before the result says where its block
 * starts. */
saltus_status host_allocate(size_t bytes, void **memory, saltus_error *error) {
  uint8_t *block = bytes <= PTRDIFF_MAX - CACHE_LINE ? calloc(1, bytes + CACHE_LINE) : NULL;
  *memory = NULL;
  if (!block) return FAIL(error, SALTUS_ERROR_MEMORY, "There is not enough host memory for %zu more bytes.", bytes);
  ask_for_huge_pages(block, bytes);
  const uint8_t gap = CACHE_LINE - (uintptr_t)block % CACHE_LINE;
  block[gap - 1] = gap;
  *memory = block + gap;
  return SALTUS_OK;
}

void host_free(void *memory) {
  uint8_t *start = memory;
  if (start) free(start - start[-1]);
}
