/* Structs that the caller makes, and that may be of an older or a newer header. */
#pragma once

#include <stddef.h>
#include <string.h>

#include "base/demand.h"

static inline size_t sized_size(const void *theirs) {
  return *(const size_t *)theirs;
}

/* Members that the caller does not know become zero. One that the library does not know must be zero, since it would
 * otherwise be ignored. */
static inline saltus_status sized_read(const void *theirs, void *ours, size_t size, saltus_error *error) {
  enum { MAX_SIZE = 4096 };
  memset(ours, 0, size);
  const size_t given = theirs ? sized_size(theirs) : 0;
  DEMAND(given >= sizeof(size_t) && given <= MAX_SIZE, error,
         "A struct is missing, or its `size` was not set to its sizeof.");
  for (size_t at = size; at < given; at++) {
    if (((const char *)theirs)[at] == 0) continue;
    return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "A struct has a setting that only a newer Saltus knows.");
  }
  memcpy(ours, theirs, given < size ? given : size);
  return SALTUS_OK;
}

/* `ours` came from sized_read. */
static inline void sized_write(const void *ours, size_t size, void *theirs) {
  memcpy(theirs, ours, sized_size(theirs) < size ? sized_size(theirs) : size);
}
