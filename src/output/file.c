#include "output/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arena.h"
#include "formats/source.h"

enum { NEW_FILE_MODE = 0666 }; /* less the umask */

static saltus_status fail_errno(const char *verb, const char *name, saltus_error *error) {
  return FAIL(error, SALTUS_ERROR_FILE, "Cannot %s %s: %s.", verb, name, errno_text(errno).text);
}

saltus_status file_fail_locked(const char *name, saltus_error *error) {
  return FAIL(error, SALTUS_ERROR_FILE, "%s is in use by another run. Stop that run, or choose other file names.",
              name);
}

static saltus_status pass_claim(const File *file, int failure, saltus_error *error) {
  if (failure == 0) return SALTUS_OK;
  if (failure == EBUSY) return file_fail_locked(file->name.text, error);
  errno = failure;
  return fail_errno("write", file->claim.name.text, error);
}

static saltus_status lock(File *file, saltus_error *error) {
  const char *name = file->name.text;
  struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
  if (fcntl(file->descriptor, F_OFD_SETLK, &whole) != 0) {
    if (errno == EAGAIN || errno == EACCES) return file_fail_locked(name, error);
    /* A file system without locks, as some clusters have. */
    TRY(pass_claim(file, claim_make(&file->claim, name), error));
  }
  struct stat opened;
  struct stat named;
  if (fstat(file->descriptor, &opened) != 0) return fail_errno("open", name, error);
  /* Between the open and the lock, another run may have moved the file to a backup and let go of it. */
  if (stat(name, &named) != 0 || named.st_ino != opened.st_ino) return file_fail_locked(name, error);
  file->length = opened.st_size;
  return SALTUS_OK;
}

saltus_status file_open(File *file, bool create, saltus_error *error) {
  file->descriptor = open(file->name.text, O_RDWR | O_CLOEXEC | (create ? O_CREAT : 0), NEW_FILE_MODE);
  if (file->descriptor < 0) return fail_errno("write", file->name.text, error);
  file->is_open = true;
  const saltus_status status = lock(file, error);
  if (status != SALTUS_OK) file_close(file);
  return status;
}

void file_close(File *file) {
  if (file->is_open) (void)close(file->descriptor);
  claim_drop(&file->claim);
  file->is_open = false;
}

saltus_status file_append(File *file, const Buffer *bytes, saltus_error *error) {
  TRY(buffer_status(bytes, error));
  TRY(pass_claim(file, claim_secure(&file->claim), error));
  for (size_t done = 0; done < bytes->size;) {
    const ssize_t count = pwrite(file->descriptor, bytes->data + done, bytes->size - done, file->length + (off_t)done);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) {
      const saltus_status status = fail_errno("write", file->name.text, error);
      (void)file_truncate(file, file->length, NULL);
      return status;
    }
    done += (size_t)count;
  }
  file->length += (int64_t)bytes->size;
  return SALTUS_OK;
}

saltus_status file_read(const File *file, int64_t offset, void *bytes, size_t size, saltus_error *error) {
  for (size_t done = 0; done < size;) {
    const ssize_t count = pread(file->descriptor, (char *)bytes + done, size - done, offset + (off_t)done);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return fail_errno("read", file->name.text, error);
    if (count == 0) return FAIL(error, SALTUS_ERROR_FILE, "%s has been cut short.", file->name.text);
    done += (size_t)count;
  }
  return SALTUS_OK;
}

saltus_status file_truncate(File *file, int64_t length, saltus_error *error) {
  TRY(pass_claim(file, claim_secure(&file->claim), error));
  if (ftruncate(file->descriptor, length) != 0) return fail_errno("shorten", file->name.text, error);
  file->length = length;
  return SALTUS_OK;
}

saltus_status file_sync(const File *file, saltus_error *error) {
  /* EINVAL: this kind of file has nothing to sync. */
  if (fsync(file->descriptor) != 0 && errno != EINVAL) return fail_errno("write", file->name.text, error);
  return pass_claim(file, claim_confirm(&file->claim), error);
}

bool file_is_locked(const char *name) {
  const int descriptor = open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return false;
  struct flock whole = {.l_type = F_RDLCK, .l_whence = SEEK_SET};
  const bool locked = fcntl(descriptor, F_OFD_GETLK, &whole) == 0 && whole.l_type != F_UNLCK;
  (void)close(descriptor);
  return locked || claim_is_in_use(name);
}

saltus_status file_check_writable(const char *name, saltus_error *error) {
  if (access(path_folder(name).text, W_OK | X_OK) != 0) return fail_errno("write", name, error);
  struct stat facts;
  if (stat(name, &facts) != 0) return errno == ENOENT ? SALTUS_OK : fail_errno("write", name, error);
  if (S_ISREG(facts.st_mode)) return SALTUS_OK;
  return FAIL(error, SALTUS_ERROR_FILE, "Cannot write %s: it exists and is not a plain file.", name);
}

saltus_status file_find_backup(const char *name, int max_backups, Path *backup, saltus_error *error) {
  for (int taken = 0; taken < max_backups; taken++) {
    *backup = path_of_backup(name, taken + 1);
    struct stat facts;
    if (lstat(backup->text, &facts) != 0) return errno == ENOENT ? SALTUS_OK : fail_errno("back up", name, error);
  }
  return FAIL(error, SALTUS_ERROR_FILE,
              "%s already has %d backups. Remove some, raise GMX_MAXBACKUP, or overwrite with -nobackup.", name,
              max_backups);
}

saltus_status file_rename(const char *from, const char *to, saltus_error *error) {
  return rename(from, to) == 0 ? SALTUS_OK : fail_errno("write", to, error);
}

saltus_status file_remove(const char *name, saltus_error *error) {
  return unlink(name) == 0 || errno == ENOENT ? SALTUS_OK : fail_errno("remove", name, error);
}

/* Makes new names durable. Not every file system can, and the data itself is synced already. */
static void sync_folder(const char *name) {
  const int descriptor = open(path_folder(name).text, O_RDONLY | O_CLOEXEC | O_DIRECTORY);
  if (descriptor < 0) return;
  (void)fsync(descriptor);
  (void)close(descriptor);
}

static saltus_status fill(File *draft, const Buffer *bytes, saltus_error *error) {
  TRY(file_open(draft, true, error));
  TRY(file_truncate(draft, 0, error));
  TRY(file_append(draft, bytes, error));
  return file_sync(draft, error);
}

static File draft_of(const char *name) {
  return (File){.name = path_format("%s.tmp", name)};
}

/* The draft takes `name` if `status` says that all went well, and is removed otherwise. */
static saltus_status settle(File *draft, const char *name, saltus_status status, saltus_error *error) {
  if (status == SALTUS_OK) status = file_rename(draft->name.text, name, error);
  if (status == SALTUS_OK) sync_folder(name);
  if (status != SALTUS_OK && draft->is_open) (void)unlink(draft->name.text);
  file_close(draft);
  return status;
}

/* There must be no moment at which `name` is missing, so a file system without hard links gets a copy. */
static saltus_status keep(const char *name, const char *keep_as, saltus_error *error) {
  if (!keep_as || !path_exists(name)) return SALTUS_OK;
  (void)unlink(keep_as);
  if (link(name, keep_as) == 0) return SALTUS_OK;
  SCRATCH(Buffer, old, buffer_release);
  TRY(source_load(name, NULL, old, error));
  File draft = draft_of(keep_as);
  return settle(&draft, keep_as, fill(&draft, old, error), error);
}

saltus_status file_replace(const char *name, const Buffer *bytes, const char *keep_as, saltus_error *error) {
  File draft = draft_of(name);
  saltus_status status = fill(&draft, bytes, error);
  if (status == SALTUS_OK) status = keep(name, keep_as, error);
  return settle(&draft, name, status, error);
}

bool file_holds(const char *name, const Buffer *bytes) {
  SCRATCH(Buffer, held, buffer_release);
  return source_load(name, NULL, held, NULL) == SALTUS_OK && held->size == bytes->size &&
         memcmp(held->data, bytes->data, bytes->size) == 0;
}
