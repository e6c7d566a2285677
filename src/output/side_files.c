#include "output/side_files.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "output/outputs.h"

enum { DIGEST_DIGITS = 2 * CHECKPOINT_DIGEST_SIZE, PIECE_BYTES = 1 << 20 };

/* Appends the digest of the file's first `length` bytes. */
static saltus_status append_digest(const File *file, int64_t length, Buffer *out, saltus_error *error) {
  uint8_t digest[CHECKPOINT_DIGEST_SIZE];
  TRY(outputs_digest(file, length, length < CHECKPOINT_DIGEST_SPAN ? (int)length : CHECKPOINT_DIGEST_SPAN, digest,
                     error));
  for (int i = 0; i < CHECKPOINT_DIGEST_SIZE; i++) buffer_printf(out, "%02x", digest[i]);
  return buffer_status(out, error);
}

static saltus_status list_file(File *file, const char *name, int name_length, Buffer *list, saltus_error *error) {
  TRY(file_open(file, false, error));
  TRY(file_sync(file, error));
  buffer_printf(list, "%" PRId64 " ", file->length);
  TRY(append_digest(file, file->length, list, error));
  buffer_printf(list, " %.*s\n", name_length, name);
  return SALTUS_OK;
}

saltus_status side_files_list(const char *folder, const char *names, Buffer *list, saltus_error *error) {
  for (const char *name = names; *name; name = strchr(name, '\n') + 1) {
    const int length = (int)strcspn(name, "\n");
    File file = {.name = path_format("%s%.*s", folder, length, name)};
    const saltus_status status = path_exists(file.name.text) ? list_file(&file, name, length, list, error) : SALTUS_OK;
    file_close(&file);
    TRY(status);
  }
  return buffer_terminate(list, error);
}

static saltus_status move_end(File *from, int64_t length, File *to, saltus_error *error) {
  SCRATCH(Buffer, piece, buffer_release);
  TRY(file_open(to, true, error));
  for (int64_t at = length; at < from->length; at += PIECE_BYTES) {
    piece->size = 0;
    if (!buffer_reserve(piece, PIECE_BYTES)) return buffer_status(piece, error);
    piece->size = from->length - at < PIECE_BYTES ? from->length - at : PIECE_BYTES;
    TRY(file_read(from, at, piece->data, piece->size, error));
    TRY(file_append(to, piece, error));
  }
  TRY(file_sync(to, error));
  return file_truncate(from, length, error);
}

/* A line of a list. */
typedef struct Listed {
  Path name;
  int64_t length;
  const char *digest;
} Listed;

static saltus_status read_line(const char *folder, const char *line, Listed *listed, saltus_error *error) {
  char *digest = NULL;
  const int64_t length = strtoll(line, &digest, 10);
  const char *end = strchr(line, '\n');
  if (length < 0 || !end || end - digest <= DIGEST_DIGITS + 2)
    return FAIL(error, SALTUS_ERROR_FORMAT, "The checkpoint's list of files is damaged.");
  const char *name = digest + DIGEST_DIGITS + 2;
  *listed = (Listed){path_format("%s%.*s", folder, (int)(end - name), name), length, digest + 1};
  return SALTUS_OK;
}

/* Opens the file if it is there, and tells whether it begins as the listed one did. */
static saltus_status compare(File *file, const Listed *listed, bool *is_alike, saltus_error *error) {
  SCRATCH(Buffer, digest, buffer_release);
  if (path_exists(file->name.text)) TRY(file_open(file, false, error));
  if (file->is_open && file->length >= listed->length) TRY(append_digest(file, listed->length, digest, error));
  *is_alike = digest->size > 0 && memcmp(digest->data, listed->digest, DIGEST_DIGITS) == 0;
  return SALTUS_OK;
}

/* PLUMED moves a file to bck.last.NAME each time that it rewrites it, and to bck.0.NAME and so on when it starts it
 * anew. */
static saltus_status check_file(const Listed *listed, saltus_error *error) {
  const char *name = listed->name.text;
  if (listed->length == 0 || path_exists(path_with_prefix(name, "bck.last.").text)) return SALTUS_OK;
  File file = {.name = listed->name};
  for (int backup = 0; backup == 0 || path_exists(file.name.text); backup++) {
    bool is_alike = false;
    const saltus_status status = compare(&file, listed, &is_alike, error);
    file_close(&file);
    if (status != SALTUS_OK || is_alike) return status;
    file.name = path_with_prefix(name, path_format("bck.%d.", backup).text);
  }
  return FAIL(error, SALTUS_ERROR_FILE,
              "%s has been %s since the checkpoint, so any bias that it held is lost. Put it back, or go on without it "
              "with -noappend.",
              name, path_exists(name) ? "cut short or changed" : "removed");
}

saltus_status side_files_check(const char *folder, const char *list, saltus_error *error) {
  for (const char *line = list; *line; line = strchr(line, '\n') + 1) {
    Listed listed;
    TRY(read_line(folder, line, &listed, error));
    TRY(check_file(&listed, error));
  }
  return SALTUS_OK;
}

static saltus_status cut_file(File *file, const Listed *listed, Buffer *remarks, saltus_error *error) {
  const char *name = file->name.text;
  bool is_alike = false;
  TRY(compare(file, listed, &is_alike, error));
  if (!is_alike) {
    buffer_printf(remarks, "WARNING: %s has been %s since the checkpoint, and cannot be taken back to it.\n", name,
                  file->is_open ? "rewritten" : "removed");
    return SALTUS_OK;
  }
  if (file->length == listed->length) return SALTUS_OK;
  File end = {.name = path_with_prefix(name, "bck.cut.")};
  buffer_printf(remarks, "Note: what %s had from after the checkpoint is now in %s.\n", name, end.name.text);
  const saltus_status status = move_end(file, listed->length, &end, error);
  file_close(&end);
  return status;
}

saltus_status side_files_cut(const char *folder, const char *list, Buffer *remarks, saltus_error *error) {
  for (const char *line = list; *line; line = strchr(line, '\n') + 1) {
    Listed listed;
    TRY(read_line(folder, line, &listed, error));
    File file = {.name = listed.name};
    const saltus_status status = cut_file(&file, &listed, remarks, error);
    file_close(&file);
    TRY(status);
  }
  return SALTUS_OK;
}
