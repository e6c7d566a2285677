/* Text that crosses the public interface. */
#pragma once

#include <string.h>

#include "base/arena.h"

static inline saltus_status arena_copy_text(Arena *arena, const char *text, const char **copy, saltus_error *error) {
  NEW(arena, char, room, strlen(text) + 1, error);
  *copy = memcpy(room, text, strlen(text) + 1);
  return SALTUS_OK;
}
