/* Checking what a caller gives. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* Returns from the calling function unless `condition` holds. A printf-style message follows `error`. */
#define DEMAND(condition, error, ...)                                         \
  do {                                                                        \
    if (!(condition)) return FAIL(error, SALTUS_ERROR_ARGUMENT, __VA_ARGS__); \
  } while (0)

/* The message names the value as the `what` of `item` number `index`. */
static inline saltus_status demand_range(double value, double low, double high, const char *what, const char *item,
                                         int64_t index, saltus_error *error) {
  DEMAND(value >= low && value <= high, error, "The %s of %s %lld is %.10g, outside %.10g to %.10g.", what, item,
         (long long)index, value, low, high);
  return SALTUS_OK;
}

static inline saltus_status demand_count(const char *what, const void *values, size_t count, size_t wanted,
                                         saltus_error *error) {
  if (values && count == wanted) return SALTUS_OK;
  return FAIL(error, SALTUS_ERROR_ARGUMENT, "It takes %zu numbers to hold the %s, not %zu.", wanted, what,
              values ? count : 0);
}
