/* A link to this program is known by its file. A copy, or a script that starts it, cannot be told from gmx in advance.
 * So each file that is started as gmx is listed in the environment, and a Saltus that finds it there goes on to the
 * next. */
/* NOLINTBEGIN(concurrency-mt-unsafe): no other thread exists */
#include "gromacs.h"

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/paths.h"

#define STARTED "SALTUS_GMX_STARTED"

typedef struct FileId {
  char text[48]; /* empty unless the file is a program */
} FileId;

static FileId id_of(const char *path) {
  FileId id = {""};
  struct stat file;
  if (stat(path, &file) == 0 && S_ISREG(file.st_mode) && access(path, X_OK) == 0)
    (void)snprintf(id.text, sizeof id.text, "(%jx:%jx)", (uintmax_t)file.st_dev, (uintmax_t)file.st_ino);
  return id;
}

static const char *variable(const char *name) {
  const char *value = getenv(name);
  return value ? value : "";
}

/* A wheel's script is known by the name that it passes on. */
static bool is_gromacs(const char *path, const char *own_name) {
  const FileId id = id_of(path);
  return id.text[0] && strcmp(id.text, id_of("/proc/self/exe").text) != 0 && !strstr(variable(STARTED), id.text) &&
         !(strchr(own_name, '/') && strcmp(id.text, id_of(own_name).text) == 0);
}

static bool search(const char *name, const char *own_name, Gromacs *gromacs) {
  char *path = gromacs->path;
  if (strchr(name, '/')) return snprintf(path, PATH_MAX, "%s", name) < PATH_MAX && is_gromacs(path, own_name);
  for (const char *at = variable("PATH"); *at; at += *at == ':') {
    const int length = (int)strcspn(at, ":");
    if (length > 0 && snprintf(path, PATH_MAX, "%.*s/%s", length, at, name) < PATH_MAX && is_gromacs(path, own_name))
      return true;
    at += length;
  }
  return false;
}

saltus_status gromacs_find(const char *own_name, Gromacs *gromacs, saltus_error *error) {
  const char *chosen = variable("SALTUS_GMX");
  if (*chosen) {
    if (search(chosen, own_name, gromacs)) return SALTUS_OK;
    return FAIL(error, SALTUS_ERROR_FILE, "SALTUS_GMX is %s, which is no program, or is Saltus itself.", chosen);
  }
  const char *const names[] = {path_own_name(own_name), "gmx", "gmx_mpi", "gmx_d", "gmx_mpi_d"};
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    if (strncmp(names[i], "gmx", 3) == 0 && search(names[i], own_name, gromacs)) return SALTUS_OK;
  }
  return FAIL(
      error, SALTUS_ERROR_FILE,
      "This needs GROMACS, and the PATH has no gmx but Saltus. Add its folder, or set SALTUS_GMX to the program.");
}

saltus_status gromacs_exec(Gromacs *gromacs, char **words, saltus_error *error) {
  char started[PATH_MAX];
  words[0] = gromacs->path;
  const int length = snprintf(started, sizeof started, "%s%s", variable(STARTED), id_of(gromacs->path).text);
  errno = ELOOP;
  if (length < PATH_MAX && setenv(STARTED, started, 1) == 0) execv(gromacs->path, words);
  return FAIL(error, SALTUS_ERROR_FILE, "Cannot start %s: %s.", gromacs->path, errno_text(errno).text);
}
/* NOLINTEND(concurrency-mt-unsafe) */
