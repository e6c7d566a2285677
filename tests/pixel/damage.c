#include "damage.h"

#include <stdlib.h>

#include "commands.h"

saltus_status run_with(const Folder *folder, FileKind kind, Bytes contents, Rules rules, saltus_error *error) {
  char event[PATH_MAX], digis[PATH_MAX], errors[PATH_MAX], out[PATH_MAX];
  folder_path(folder, "out/deeper", out);
  const Options options = {.command = kind == FILE_EVENT ? COMMAND_DIGIS : COMMAND_CLUSTERS,
                           .input = kind == FILE_EVENT ? folder_path(folder, "event.bin", event) : folder->path,
                           .device = "cpu",
                           .threads = 1,
                           .digis_path = folder_path(folder, "digis.csv", digis),
                           .errors_path = folder_path(folder, "errors.csv", errors),
                           .folder = out,
                           .rules = rules};
  folder_write(folder, kind, contents);
  const saltus_status status = command_run(&options, error);
  folder_write(folder, kind, folder->files[kind]);
  return status;
}

enum { EDIT_BYTES = 7, MAX_EDITS = 32 };

/* An edit is an operation, a 16-bit distance and four bytes. Beyond its first slots and ranges, what matters in a large
 * file is near its end. */
static void edit(Bytes *file, FileKind kind, const uint8_t *script) {
  const size_t map_arrays = 7, array_bytes = SLOT_COUNT * sizeof(uint32_t), distance = script[1] | script[2] << 8;
  const int operation = script[0] & 7, region = script[0] >> 3;
  size_t at = file->size - 1 - distance % (kind == FILE_EVENT ? 200 : 2000) % file->size;
  if (region % 2) at = (region / 2 % map_arrays * array_bytes + distance % 64) % file->size;
  const size_t word = at / 4 * 4, room = file->size - word < 4 ? file->size - word : 4;
  if (operation == 0) {
    file->size = at;
  } else if (operation == 1) {
    put(file, script + 3, 1 + distance % 4);
  } else if (operation < 5) {
    file->data[at] ^= script[3];
  } else {
    memcpy(file->data + word, script + 3, room);
  }
}

bool survives_edits(const Folder *folder, const uint8_t *script, size_t size, saltus_error *error) {
  if (size == 0) return true;
  const FileKind kind = script[0] / 4 % FILE_KINDS;
  Bytes file = {0};
  put(&file, folder->files[kind].data, folder->files[kind].size);
  for (size_t i = 0; i < (size - 1) / EDIT_BYTES && i < MAX_EDITS && file.size; i++)
    edit(&file, kind, script + 1 + i * EDIT_BYTES);
  const saltus_status status = run_with(folder, kind, file, (Rules){script[0] & 1, script[0] >> 1 & 1}, error);
  free(file.data);
  return status == SALTUS_OK || (status == SALTUS_ERROR_FORMAT && strstr(error->message, ".bin, offset "));
}
