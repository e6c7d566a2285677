/* Raising errors and passing them up. */
#pragma once

#include "saltus/error.h"

/* Returns from the calling function if `call` fails. */
#define TRY SALTUS_TRY

/* Records a printf-style message and evaluates to `status`: `return FAIL(error, SALTUS_ERROR_FILE, "...")`. */
#define FAIL(error, status, ...) (error_set(error, status, __VA_ARGS__), (status))

void error_set(saltus_error *error, saltus_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Puts context, such as a file's name, before the message that `error` already holds. */
void error_prefix(saltus_error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Adds to the end of the message that `error` already holds. */
void error_append(saltus_error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Returns the status of a `failure` that was kept, and copies it to `error` if there was one. */
static inline saltus_status error_pass_on(const saltus_error *failure, saltus_error *error) {
  if (error && failure->status != SALTUS_OK) *error = *failure;
  return failure->status;
}

typedef struct ErrnoText {
  char text[128];
} ErrnoText;

/* The system's words for a value of errno, on any thread. */
ErrnoText errno_text(int number);
