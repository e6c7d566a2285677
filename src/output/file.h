/* Writing files so that nothing is lost: locks, backups, syncing and atomic replacement. Errors name the file. */
#pragma once

#include "formats/buffer.h"
#include "output/claim.h"

/* An output that grows. It is locked while it is open, against Saltus and GROMACS alike, or else claimed. */
typedef struct File {
  Path name;
  bool is_open;
  int descriptor;
  int64_t length;
  Claim claim;
} File;

/* Opens and locks file->name, and changes nothing in it. */
saltus_status file_open(File *file, bool create, saltus_error *error);
/* Accepts a file that is not open. */
void file_close(File *file);

/* Writes all of `bytes` at the end, or none. */
saltus_status file_append(File *file, const Buffer *bytes, saltus_error *error);
saltus_status file_read(const File *file, int64_t offset, void *bytes, size_t size, saltus_error *error);
saltus_status file_truncate(File *file, int64_t length, saltus_error *error);
saltus_status file_sync(const File *file, saltus_error *error);

bool file_is_locked(const char *name);
saltus_status file_fail_locked(const char *name, saltus_error *error);

/* Whether a file of this name could be made or replaced. */
saltus_status file_check_writable(const char *name, saltus_error *error);

/* The first free backup name. Fails if `max_backups` are taken. */
saltus_status file_find_backup(const char *name, int max_backups, Path *backup, saltus_error *error);
saltus_status file_rename(const char *from, const char *to, saltus_error *error);
/* Accepts a file that is not there. */
saltus_status file_remove(const char *name, saltus_error *error);

/* After a crash at any moment, `name` holds all of its old bytes or all of the new. The old file stays as `keep_as`,
 * unless that is NULL. */
saltus_status file_replace(const char *name, const Buffer *bytes, const char *keep_as, saltus_error *error);

/* Whether the file can be read, and has just these bytes. */
bool file_holds(const char *name, const Buffer *bytes);
