#define _DEFAULT_SOURCE /* NOLINT: for madvise */
#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { HUGE_PAGE_BYTES = 2 << 20 };

struct ArenaBlock {
  struct ArenaBlock *older;
  max_align_t data[];
};

void ask_for_huge_pages(void *block, size_t bytes) {
#ifdef MADV_HUGEPAGE
  const size_t skipped = -(uintptr_t)block % HUGE_PAGE_BYTES;
  if (bytes >= skipped + HUGE_PAGE_BYTES)
    madvise((char *)block + skipped, (bytes - skipped) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES, MADV_HUGEPAGE);
#else
  (void)block, (void)bytes;
#endif
}

static void *take(Arena *arena, size_t count, size_t size, bool zeroed, saltus_error *error) {
  const int fits = size == 0 || count <= (PTRDIFF_MAX - sizeof(struct ArenaBlock)) / size;
  const size_t bytes = sizeof(struct ArenaBlock) + count * size;
  struct ArenaBlock *block = !fits ? NULL : zeroed ? calloc(1, bytes) : malloc(bytes);
  if (!block) {
    error_set(error, SALTUS_ERROR_MEMORY, "Out of memory: %zu items of %zu bytes do not fit.", count, size);
    return NULL;
  }
  ask_for_huge_pages(block, bytes); /* a large system's set-up is otherwise a third page faults */
  block->older = arena->newest;
  arena->newest = block;
  return block->data;
}

void *arena_take(Arena *arena, size_t count, size_t size, saltus_error *error) {
  return take(arena, count, size, true, error);
}

void *arena_take_unset(Arena *arena, size_t count, size_t size, saltus_error *error) {
  return take(arena, count, size, false, error);
}

void arena_release(Arena *arena) {
  /* The arena may itself live in one of its blocks. */
  struct ArenaBlock *block = arena->newest;
  arena->newest = NULL;
  while (block) {
    struct ArenaBlock *older = block->older;
    free(block);
    block = older;
  }
}
