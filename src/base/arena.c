#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

struct ArenaBlock {
  struct ArenaBlock *older;
  max_align_t data[];
};

static void *take(Arena *arena, size_t count, size_t size, bool zeroed, saltus_error *error) {
  const int fits = size == 0 || count <= (PTRDIFF_MAX - sizeof(struct ArenaBlock)) / size;
  const size_t bytes = sizeof(struct ArenaBlock) + count * size;
  struct ArenaBlock *block = !fits ? NULL : zeroed ? calloc(1, bytes) : malloc(bytes);
  if (!block) {
    error_set(error, SALTUS_ERROR_MEMORY, "Out of memory: %zu items of %zu bytes do not fit.", count, size);
    return NULL;
  }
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
