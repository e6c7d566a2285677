#undef _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier,cert-*): it makes glibc's strerror_r differ from POSIX's */
#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/c_locale.h"

void error_set(saltus_error *error, saltus_status status, const char *format, ...) {
  if (!error) return;
  va_list values;
  va_start(values, format);
  IN_C_LOCALE(vsnprintf(error->message, sizeof error->message, format, values));
  va_end(values);
  error->status = status;
}

void error_prefix(saltus_error *error, const char *format, ...) {
  if (!error) return;
  const saltus_error cause = *error;
  va_list values;
  va_start(values, format);
  IN_C_LOCALE(vsnprintf(error->message, sizeof error->message, format, values));
  va_end(values);
  error_append(error, "%s", cause.message);
}

void error_append(saltus_error *error, const char *format, ...) {
  if (!error) return;
  const size_t used = strlen(error->message);
  va_list values;
  va_start(values, format);
  IN_C_LOCALE(vsnprintf(error->message + used, sizeof error->message - used, format, values));
  va_end(values);
}

ErrnoText errno_text(int number) {
  ErrnoText words = {"unknown error"};
  (void)strerror_r(number, words.text, sizeof words.text);
  return words;
}
