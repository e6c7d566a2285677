#include "base/paths.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/c_locale.h"

static const char part_mark[] = ".part";

saltus_status path_check(const char *name, saltus_error *error) {
  if (strlen(name) <= PATH_MAX_GIVEN) return SALTUS_OK;
  return FAIL(error, SALTUS_ERROR_ARGUMENT, "The file name %.60s... is longer than %d bytes.", name, PATH_MAX_GIVEN);
}

Path path_format(const char *format, ...) {
  Path path;
  va_list arguments;
  va_start(arguments, format);
  IN_C_LOCALE((void)vsnprintf(path.text, sizeof path.text, format, arguments));
  va_end(arguments);
  return path;
}

const char *path_own_name(const char *name) {
  const char *slash = strrchr(name, '/');
  return slash ? slash + 1 : name;
}

const char *path_extension(const char *name) {
  const char *dot = strrchr(path_own_name(name), '.');
  return dot ? dot : name + strlen(name);
}

Path path_folder(const char *name) {
  const int length = (int)(path_own_name(name) - name);
  return length ? path_format("%.*s", length, name) : path_format(".");
}

Path path_with_prefix(const char *name, const char *prefix) {
  const char *own = path_own_name(name);
  return path_format("%.*s%s%s", (int)(own - name), name, prefix, own);
}

Path path_with_suffix(const char *name, const char *suffix) {
  const char *extension = path_extension(name);
  return path_format("%.*s%s%s", (int)(extension - name), name, suffix, extension);
}

Path path_of_previous(const char *name) {
  return path_with_suffix(name, "_prev");
}

Path path_of_part(const char *name, int part) {
  return path_with_suffix(name, part ? path_format("%s%04d", part_mark, part).text : "");
}

int path_part_number(const char *name, const char *numbered) {
  const size_t digits_at = (size_t)(path_extension(name) - name) + strlen(part_mark);
  if (strlen(numbered) <= digits_at) return 0;
  const long part = strtol(numbered + digits_at, NULL, 10);
  if (part <= 0 || part > INT_MAX) return 0;
  return strcmp(path_of_part(name, (int)part).text, numbered) == 0 ? (int)part : 0;
}

Path path_of_backup(const char *name, int number) {
  return path_format("%s.%d#", path_with_prefix(name, "#").text, number);
}

bool path_exists(const char *name) {
  struct stat facts;
  return stat(name, &facts) == 0 || (errno != ENOENT && errno != ENOTDIR);
}

bool path_same_file(const char *a, const char *b) {
  if (strcmp(a, b) == 0) return true;
  struct stat first;
  struct stat second;
  return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

static double written_at(const char *name) {
  struct stat facts;
  return stat(name, &facts) == 0 ? (double)facts.st_mtim.tv_sec + 1e-9 * (double)facts.st_mtim.tv_nsec : -1;
}

Path path_latest_part(const char *name, bool (*is_in_use)(const char *name)) {
  const Path folder = path_folder(name);
  struct dirent **entries = NULL;
  const int count = scandir(folder.text, &entries, NULL, alphasort);
  Path latest = path_format("%s", name);
  bool in_use = is_in_use && is_in_use(name);
  for (int i = 0; i < count; i++) {
    const Path entry = path_format("%s%s", strchr(name, '/') ? folder.text : "", entries[i]->d_name);
    free(entries[i]);
    if (in_use || !path_part_number(name, entry.text)) continue;
    in_use = is_in_use && is_in_use(entry.text);
    if (in_use || written_at(entry.text) >= written_at(latest.text)) latest = entry;
  }
  free((void *)entries);
  return latest;
}
