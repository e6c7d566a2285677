/* Damaged run inputs, all the way through two steps. `test_run_damaged_inputs COUNT SEED` tries others. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "run/shell.h"

enum { MOST_KILOBYTES = 1 << 20, PARAMETER_BYTES = 2600 };

static long trial_count = 150;
static uint64_t first_seed = 12;

/* The parameters come last and decide most sizes, so they take half of the damage. */
static void write_damaged(uint64_t *seed, Bytes sound, bool only_parameters) {
  const size_t spared = only_parameters ? sound.size - PARAMETER_BYTES : 0;
  Buffer rest = {0};
  Buffer file = {0};
  draw_damage(seed, (Bytes){sound.data + spared, sound.size - spared}, &rest);
  buffer_append(&file, sound.data, spared);
  buffer_append(&file, rest.data, rest.size);
  write_file("damaged.tpr", file.data, file.size);
  buffer_release(&rest);
  buffer_release(&file);
}

TEST(no_damaged_input_crashes_hangs_or_takes_much_memory) {
  static const char *const inputs[] = {"md.tpr", "collapse.tpr", "nose.tpr", "steep.tpr", "snap.tpr"};
  uint64_t seed = first_seed;
  long ran = 0;
  for (long trial = 0; trial < trial_count; trial++) {
    const uint64_t own_seed = seed;
    write_damaged(&seed, bytes_of(inputs[trial % COUNT_OF(inputs)]), trial % 2);
    const Process run = finish(start(MDRUN "-deffnm damaged -nsteps 2 -nobackup"));
    if (run.code < 0 || run.peak_kilobytes > MOST_KILOBYTES)
      fail_msg("Trial %ld, seed %llu: status %d, %ld kB", trial, (unsigned long long)own_seed, run.code,
               run.peak_kilobytes);
    expect_exit(run, run.code != 0, run.code ? "saltus: " : "Finished mdrun", __FILE__, __LINE__);
    if (run.code == 0) assert_null(strstr(contents_of("damaged.log"), "nan "));
    ran += run.code == 0;
  }
  assert_in_range(ran, 1, trial_count - 1);
}

int main(int count, char **words) {
  if (count == 3) {
    trial_count = strtol(words[1], NULL, 10);
    first_seed = strtoull(words[2], NULL, 10);
  }
  const struct CMUnitTest tests[] = {IN_FOLDER(no_damaged_input_crashes_hangs_or_takes_much_memory)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
