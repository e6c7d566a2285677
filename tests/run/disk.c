/* A disk that fills or has no locks or links, and the order in which files reach it. The linker sends the run's
 * writes, syncs, renames, links and locks here. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output/file.h"
#include "run/execute.h"
#include "run/shell.h"

enum { MAX_DESCRIPTORS = 256 };

static struct {
  const char *full; /* the end of the name of the file that finds no room, once there is a checkpoint */
  bool at_sync;     /* as on a network, where a write seems to succeed */
  bool lacks_locks, lacks_links;
  bool unsynced[MAX_DESCRIPTORS];
  int renames, early_renames, renames_without_checkpoint;
} disk;

static bool is_full(int descriptor) {
  char link[64];
  char name[2048] = "";
  (void)snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
  return disk.full && disk.renames > 0 && readlink(link, name, sizeof name - 1) > 0 && strstr(name, disk.full);
}

ssize_t __real_pwrite64(int descriptor, const void *bytes, size_t size, off_t offset);
int __real_fsync(int descriptor);
int __real_rename(const char *from, const char *to);
int __real_link(const char *from, const char *to);
int __real_fcntl64(int descriptor, int command, void *argument);

/* The disk fills in the middle of a record. */
ssize_t __wrap_pwrite64(int descriptor, const void *bytes, size_t size, off_t offset) {
  disk.unsynced[descriptor % MAX_DESCRIPTORS] = true;
  if (disk.at_sync || !is_full(descriptor)) return __real_pwrite64(descriptor, bytes, size, offset);
  if (size > 16) return __real_pwrite64(descriptor, bytes, size - 16, offset);
  errno = ENOSPC;
  return -1;
}

int __wrap_fsync(int descriptor) {
  disk.unsynced[descriptor % MAX_DESCRIPTORS] = false;
  if (!is_full(descriptor)) return __real_fsync(descriptor);
  errno = ENOSPC;
  return -1;
}

int __wrap_rename(const char *from, const char *to) {
  disk.renames++;
  disk.early_renames += memchr(disk.unsynced, true, sizeof disk.unsynced) != NULL;
  const int result = __real_rename(from, to);
  disk.renames_without_checkpoint += size_of("md.cpt") < 0;
  return result;
}

int __wrap_link(const char *from, const char *to) {
  if (!disk.lacks_links) return __real_link(from, to);
  errno = EPERM;
  return -1;
}

int __wrap_fcntl64(int descriptor, int command, void *argument) {
  if (!disk.lacks_locks) return __real_fcntl64(descriptor, command, argument);
  errno = ENOSYS;
  return -1;
}

static void say_nothing(void *self, const char *text) {
  (void)self, (void)text;
}

static saltus_status run_with_checkpoints(const char *stem, saltus_error *error) {
  static const char *const extensions[OUTPUT_COUNT] = {
      [OUTPUT_LOG] = "log", [OUTPUT_XTC] = "xtc",       [OUTPUT_TRR] = "trr",
      [OUTPUT_EDR] = "edr", [OUTPUT_STRUCTURE] = "gro", [OUTPUT_CHECKPOINT] = "cpt"};
  static const atomic_int never = 0;
  RunOptions options = {.files = {.input = "md.tpr", .folder = "", .steps = 140},
                        .write_final = true,
                        .tune_pme = true,
                        .reset_step = -1,
                        .simulation = {.device = "cpu", .host_threads = 1},
                        .preamble = "",
                        .console = {.say = say_nothing, .stop_requests = &never, .checkpoint_requests = &never}};
  for (int kind = 0; kind < OUTPUT_COUNT; kind++)
    options.files.output[kind] = text_of("%s.%s", stem, extensions[kind] ? extensions[kind] : "xvg");
  Outcome outcome;
  return run_execute(&options, &outcome, error);
}

TEST(checkpoints_and_the_structure_appear_only_when_all_else_is_on_disk) {
  memset(&disk, 0, sizeof disk);
  OK(run_with_checkpoints("md", error));
  assert_true(disk.renames >= 3);
  assert_int_equal(disk.early_renames, 0);
  assert_true(size_of("md_prev.cpt") > 0);
}

TEST(without_links_a_checkpoint_is_never_missing) {
  memset(&disk, 0, sizeof disk);
  disk.lacks_links = true;
  OK(run_with_checkpoints("md", error));
  assert_int_equal(disk.renames_without_checkpoint + disk.early_renames, 0);
  assert_in_range(checkpoint_of("md_prev.cpt").state.step, 1, checkpoint_of("md.cpt").state.step - 1);
}

TEST(whichever_file_meets_a_full_disk_is_named_and_the_run_can_go_on) {
  static const char *const extensions[] = {".log", ".xtc", ".trr", ".edr", ".cpt", ".gro"};
  SUCCEEDS(MDRUN "-s md -deffnm whole -nsteps 150");
  for (size_t i = 0; i < 2 * COUNT_OF(extensions); i++) {
    const char *stem = text_of("md%zu", i);
    memset(&disk, 0, sizeof disk);
    disk.full = extensions[i / 2];
    disk.at_sync = i % 2;
    FAILS(run_with_checkpoints(stem, error), FILE, text_of("Cannot write %s%s", stem, disk.full));
    CONTAINS(error->message, strerror(ENOSPC));
    assert_true(size_of(text_of("%s.gro", stem)) < 0 && size_of(text_of("%s%s.tmp", stem, disk.full)) < 0);
    SUCCEEDS(MDRUN "-s md -deffnm %s -cpi -nsteps %d", stem,
             150 - (int)checkpoint_of(text_of("%s.cpt", stem)).state.step);
    SAME_OUTPUTS(stem, "whole");
  }
}

TEST(without_locks_a_file_has_one_writer) {
  memset(&disk, 0, sizeof disk);
  disk.lacks_locks = true;
  const Buffer bytes = {.data = (uint8_t *)"frame", .size = 5};
  File first = {.name = path_format("md.log")};
  File second = first;
  OK(file_open(&first, true, error));
  OK(file_append(&first, &bytes, error));
  assert_true(file_is_locked("md.log"));
  FAILS(run_with_checkpoints("md", error), FILE, "in use by another run");
  FAILS(file_open(&second, false, error), FILE, "in use by another run");

  /* As if the first ran on another machine. Only a second that writes takes its place. */
  assert_true(chmod(".md.log.lock", S_IRUSR | S_IWUSR) == 0 && truncate(".md.log.lock", strlen("/proc/")) == 0);
  OK(file_open(&second, false, error));
  file_close(&second);
  OK(file_append(&first, &bytes, error));
  OK(file_open(&second, false, error));
  OK(file_truncate(&second, 5, error));
  FAILS(file_append(&first, &bytes, error), FILE, "in use by another run");
  FAILS(file_sync(&first, error), FILE, "in use by another run");
  file_close(&first);
  OK(file_append(&second, &bytes, error));
  assert_string_equal(contents_of("md.log"), "frameframe");
  file_close(&second);
  assert_false(file_is_locked("md.log"));

  /* What a killed run leaves. */
  write_file(".md.log.lock", "/proc/0/fd/3", 12);
  OK(run_with_checkpoints("md", error));
  assert_true(size_of("md.gro") > 0 && size_of(".md.log.lock") < 0 && size_of(".md.xtc.lock") < 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {IN_FOLDER(checkpoints_and_the_structure_appear_only_when_all_else_is_on_disk),
                                     IN_FOLDER(without_links_a_checkpoint_is_never_missing),
                                     IN_FOLDER(whichever_file_meets_a_full_disk_is_named_and_the_run_can_go_on),
                                     IN_FOLDER(without_locks_a_file_has_one_writer)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
