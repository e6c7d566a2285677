/* File names, and those that GROMACS derives from them. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

/* A checkpoint holds names of under 1024 bytes. The rest is room for what is added to a name. */
enum { PATH_MAX_GIVEN = 960, PATH_CAPACITY = 1024 };

typedef struct Path {
  char text[PATH_CAPACITY];
} Path;

/* Names that pass are never cut short by the functions below. */
saltus_status path_check(const char *name, saltus_error *error);

Path path_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Without its folder. */
const char *path_own_name(const char *name);
/* From the last dot of the file's own name, or the empty end of the string. */
const char *path_extension(const char *name);
Path path_folder(const char *name);

/* run/md.log with "." gives run/.md.log. */
Path path_with_prefix(const char *name, const char *prefix);
/* md.cpt with "_step5" gives md_step5.cpt. */
Path path_with_suffix(const char *name, const char *suffix);
/* md.cpt gives md_prev.cpt. */
Path path_of_previous(const char *name);
/* md.log gives md.part0002.log, or itself for part 0. */
Path path_of_part(const char *name, int part);
/* The part for which path_of_part(name, part) is `numbered`, or 0. */
int path_part_number(const char *name, const char *numbered);
/* Of `name` and its parts, one that is in use, or else the one written last. `is_in_use` may be NULL. */
Path path_latest_part(const char *name, bool (*is_in_use)(const char *name));
/* md.log gives #md.log.1#. */
Path path_of_backup(const char *name, int number);

/* False only if it is certain that nothing has that name. */
bool path_exists(const char *name);
/* Whether the two are spelt alike, or lead to one file. */
bool path_same_file(const char *a, const char *b);
