#include "methods/plumed/open_files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/paths.h"

static bool is_written(int descriptor) {
  struct stat facts;
  return fstat(descriptor, &facts) == 0 && S_ISREG(facts.st_mode) && facts.st_nlink > 0 &&
         (fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_WRONLY;
}

/* Both are absolute and without links, and the folder ends in a slash. */
static void append_relative(const char *folder, const char *file, Buffer *out) {
  size_t shared = 0;
  for (size_t i = 0; folder[i] && folder[i] == file[i]; i++) shared = folder[i] == '/' ? i + 1 : shared;
  for (const char *at = folder + shared; (at = strchr(at, '/')); at++) buffer_printf(out, "../");
  buffer_printf(out, "%s\n", file + shared);
}

static bool has_line(const Buffer *lines, const uint8_t *line, size_t length) {
  for (const char *at = lines ? (const char *)lines->data : ""; *at; at = strchr(at, '\n') + 1) {
    if (strncmp(at, (const char *)line, length) == 0) return true;
  }
  return false;
}

static saltus_status find_folder(char folder[PATH_MAX + 1], saltus_error *error) {
  if (!getcwd(folder, PATH_MAX))
    return FAIL(error, SALTUS_ERROR_FILE, "Cannot name the working folder: %s.", errno_text(errno).text);
  if (folder[1]) memcpy(folder + strlen(folder), "/", 2);
  return SALTUS_OK;
}

/* Appends nothing unless it is a plain file that is open for writing. */
static void append_name(const char *folder, int descriptor, Buffer *out) {
  char file[PATH_MAX] = "";
  if (readlink(path_format("/proc/self/fd/%d", descriptor).text, file, sizeof file - 1) > 0 && !strchr(file, '\n') &&
      is_written(descriptor))
    append_relative(folder, file, out);
}

saltus_status open_files_list(const Buffer *known, Buffer *out, saltus_error *error) {
  char folder[PATH_MAX + 1];
  TRY(find_folder(folder, error));
  DIR *descriptors = opendir("/proc/self/fd");
  if (!descriptors) return FAIL(error, SALTUS_ERROR_FILE, "Cannot list /proc/self/fd: %s.", errno_text(errno).text);
  /* NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has this stream */
  for (const struct dirent *entry; (entry = readdir(descriptors));) {
    const size_t start = out->size;
    if (entry->d_name[0] != '.') append_name(folder, (int)strtol(entry->d_name, NULL, 10), out);
    if (!out->failed && out->size > start && has_line(known, out->data + start, out->size - start)) out->size = start;
  }
  (void)closedir(descriptors);
  return buffer_terminate(out, error);
}

/* glibc's list of all streams, which it exports but does not declare. */
void streams_lock(void) __asm__("_IO_list_lock");
void streams_unlock(void) __asm__("_IO_list_unlock");
FILE *streams_first(void) __asm__("_IO_iter_begin");
FILE *streams_next(FILE *stream) __asm__("_IO_iter_next");

static saltus_status check_failed_stream(int descriptor, const Buffer *listed, saltus_error *error) {
  SCRATCH(Buffer, line, buffer_release);
  char folder[PATH_MAX + 1];
  TRY(find_folder(folder, error));
  append_name(folder, descriptor, line);
  TRY(buffer_status(line, error));
  if (line->size == 0 || !has_line(listed, line->data, line->size)) return SALTUS_OK;
  return FAIL(error, SALTUS_ERROR_FILE, "PLUMED could not write %.*s. The disk or the quota may be full.",
              (int)line->size - 1, (const char *)line->data);
}

saltus_status open_files_check(const Buffer *listed, saltus_error *error) {
  saltus_status status = SALTUS_OK;
  streams_lock();
  for (FILE *stream = streams_first(); stream && status == SALTUS_OK; stream = streams_next(stream)) {
    if (ferror(stream)) status = check_failed_stream(fileno(stream), listed, error);
  }
  streams_unlock();
  return status;
}
