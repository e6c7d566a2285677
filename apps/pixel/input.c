#include "input.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

saltus_status input_open(Input *input, const char *folder, const char *name, saltus_error *error) {
  *input = (Input){0};
  if (snprintf(input->name, sizeof input->name, "%s%s%s", folder ? folder : "", folder ? "/" : "", name) >=
      (int)sizeof input->name)
    return FAILURE(error, SALTUS_ERROR_FILE, "The path %s... is too long.", input->name);
  struct stat facts;
  const int found = stat(input->name, &facts) == 0;
  if (found && !S_ISREG(facts.st_mode))
    return FAILURE(error, SALTUS_ERROR_FILE, "%s is not a plain file.", input->name);
  input->file = found ? fopen(input->name, "rb") : NULL;
  if (!input->file) return FAILURE(error, SALTUS_ERROR_FILE, "%s cannot be opened: %s.", input->name, strerror(errno));
  input->size = facts.st_size;
  return SALTUS_OK;
}

void input_close(Input *input) {
  if (input->file) fclose(input->file);
  input->file = NULL;
}

static saltus_status check_room(const Input *input, int64_t bytes, const char *what, saltus_error *error) {
  if (bytes <= input->size - input->offset) return SALTUS_OK;
  return DAMAGED(input, input->offset, error, "%" PRId64 " bytes are needed for %s, but the file ends at %" PRId64 ".",
                 bytes, what, input->size);
}

saltus_status input_skip(Input *input, int64_t bytes, const char *what, saltus_error *error) {
  SALTUS_TRY(check_room(input, bytes, what, error));
  input->offset += bytes;
  return SALTUS_OK;
}

saltus_status input_read(Input *input, void *to, int64_t bytes, const char *what, saltus_error *error) {
  const int64_t start = input->offset;
  SALTUS_TRY(input_skip(input, bytes, what, error));
  if (bytes == 0 || (fseeko(input->file, start, SEEK_SET) == 0 && fread(to, (size_t)bytes, 1, input->file) == 1))
    return SALTUS_OK;
  return FAILURE(error, SALTUS_ERROR_FILE, "%s cannot be read at offset %" PRId64 ": %s.", input->name, start,
                 feof(input->file) ? "it has become shorter" : strerror(errno));
}

saltus_status input_expect_rest(const Input *input, int64_t bytes, const char *what, saltus_error *error) {
  SALTUS_TRY(check_room(input, bytes, what, error));
  if (input->offset + bytes == input->size) return SALTUS_OK;
  return DAMAGED(input, input->offset + bytes, error, "the file should end here, after %s, but goes on to %" PRId64 ".",
                 what, input->size);
}

saltus_status input_take(Input *input, void **memory, int64_t bytes, const char *what, saltus_error *error) {
  *memory = NULL;
  SALTUS_TRY(check_room(input, bytes, what, error));
  *memory = malloc(bytes ? (size_t)bytes : 1);
  if (!*memory) return FAILURE(error, SALTUS_ERROR_MEMORY, "%s: there is not enough memory for %s.", input->name, what);
  return input_read(input, *memory, bytes, what, error);
}
