#include "output/claim.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* For a write that the earlier holder had already begun. */
static const struct timespec grace = {.tv_nsec = 500000000};

static Path name_of_claim(const char *file) {
  return path_format("%s.lock", path_with_prefix(file, ".").text);
}

static Path name_of_descriptor(int descriptor) {
  return path_format("/proc/%ld/fd/%d", (long)getpid(), descriptor);
}

bool claim_is_in_use(const char *file) {
  const Path name = name_of_claim(file);
  const int descriptor = open(name.text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return false;
  Path holder = {0};
  const bool known = read(descriptor, holder.text, sizeof holder.text - 1) > 0;
  (void)close(descriptor);
  return known && path_same_file(holder.text, name.text);
}

static int create(Claim *claim) {
  claim->descriptor = open(claim->name.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IRGRP | S_IROTH);
  if (claim->descriptor < 0) return errno == EEXIST ? EBUSY : errno;
  claim->stage = CLAIM_HELD;
  const Path holder = name_of_descriptor(claim->descriptor);
  return write(claim->descriptor, holder.text, strlen(holder.text)) < 0 ? errno : 0;
}

int claim_make(Claim *claim, const char *file) {
  *claim = (Claim){.stage = CLAIM_WANTED, .name = name_of_claim(file)};
  const int failure = create(claim);
  return failure == EBUSY && !claim_is_in_use(file) ? 0 : failure;
}

int claim_secure(Claim *claim) {
  if (claim->stage == CLAIM_WANTED) {
    if (unlink(claim->name.text) != 0 && errno != ENOENT) return errno;
    const int failure = create(claim);
    if (failure) return failure;
    (void)nanosleep(&grace, NULL);
  }
  return claim_confirm(claim);
}

int claim_confirm(const Claim *claim) {
  if (claim->stage != CLAIM_HELD) return 0;
  struct stat held;
  struct stat named;
  if (fstat(claim->descriptor, &held) != 0 || stat(claim->name.text, &named) != 0)
    return errno == ENOENT || errno == ESTALE ? EBUSY : errno;
  return held.st_ino == named.st_ino ? 0 : EBUSY;
}

void claim_drop(Claim *claim) {
  if (claim->stage == CLAIM_HELD) {
    if (claim_confirm(claim) == 0) (void)unlink(claim->name.text);
    (void)close(claim->descriptor);
  }
  claim->stage = CLAIM_UNNEEDED;
}
