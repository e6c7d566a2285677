/* Host allocations that share one lifetime, so that an early return leaks nothing. */
#pragma once

#include <stddef.h>

#include "base/error.h"

/* Starts as {0}. */
typedef struct Arena {
  struct ArenaBlock *newest;
} Arena;

/* Declares `name`, a pointer to a zeroed `Type`, which `release` is given when its block is left. */
#define SCRATCH(Type, name, release)                           \
  __attribute__((cleanup(release))) Type name##_storage = {0}; \
  Type *const name = &name##_storage /* NOLINT(bugprone-macro-parentheses): it declares `name` */
#define SCRATCH_ARENA(name) SCRATCH(Arena, name, arena_release)

/* Points `pointer` at `count` zeroed elements, or returns a memory error from the calling function. */
#define ALLOCATE(arena, pointer, count, error) ALLOCATE_BY(arena_take, arena, pointer, count, error)
/* The same without the zeros, for large arrays that are made often and written before they are read. */
#define ALLOCATE_UNSET(arena, pointer, count, error) ALLOCATE_BY(arena_take_unset, arena, pointer, count, error)
/* ALLOCATE for a new variable, `Type *name`. */
#define NEW(arena, Type, name, count, error) \
  Type *name = NULL;                         \
  ALLOCATE(arena, name, count, error)

#define ALLOCATE_BY(take, arena, pointer, count, error)       \
  do {                                                        \
    (pointer) = take(arena, count, sizeof *(pointer), error); \
    if (!(pointer)) return SALTUS_ERROR_MEMORY;               \
  } while (0)

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Zeroed and aligned for any type, also for a count of zero. NULL, with `error` set, if there is no room. */
void *arena_take(Arena *arena, size_t count, size_t size, saltus_error *error);
void *arena_take_unset(Arena *arena, size_t count, size_t size, saltus_error *error);

/* Frees all that was taken. The arena can be used again. */
void arena_release(Arena *arena);

/* For those that lie wholly within the block. It is only advice, which the system may refuse. */
void ask_for_huge_pages(void *block, size_t bytes);
