/* Runs that are stopped from outside. They are endless, so no test depends on how soon a signal arrives. */
#include <inttypes.h>
#include <signal.h>
#include <string.h>

#include "run/shell.h"

#define ENDLESS MDRUN "-deffnm md -nsteps -1 "

/* Returns once the run has written about this many more bytes of frames. */
static Process start_and_wait(const char *command, int64_t bytes) {
  const int64_t enough = size_of("md.xtc") + bytes;
  const Process process = start(command);
  WAIT_UNTIL(process, size_of("md.xtc") > enough);
  return process;
}

static void expect_seamless_end(void) {
  const int64_t step = checkpoint_of("md.cpt").state.step;
  assert_true(size_of("md.gro") < 0);
  SUCCEEDS(MDRUN "-deffnm md -cpi -nsteps 17");
  SUCCEEDS(MDRUN "-s md -deffnm whole -nsteps %" PRId64, step + 17);
  SAME_OUTPUTS("md", "whole");
}

static void expect_status_of_md(const char *state, const char *reason) {
  const char *json = SUCCEEDS("status md");
  CONTAINS(json, text_of("{\"state\": \"%s\", \"step\": ", state));
  CONTAINS(json, reason);
}

TEST(signals_and_maxh_stop_with_a_checkpoint) {
  static const int signals[] = {SIGTERM, SIGINT, SIGHUP};
  uint64_t seed = 10;
  for (size_t i = 0; i < COUNT_OF(signals); i++) {
    const Process process = start_and_wait(ENDLESS "-cpi", 1000 + (int64_t)draw_below(&seed, 8000));
    send_signal(process, signals[i]);
    CONTAINS(ENDS(process, 1), "Finished mdrun");
    expect_status_of_md(
        "interrupted", text_of("%" PRId64 ", \"reason\": \"stopped by a signal\"", checkpoint_of("md.cpt").state.step));
  }
  SUCCEEDS(ENDLESS "-cpi -maxh 1e-6");
  expect_status_of_md("interrupted", "out of time");
  expect_seamless_end();
}

/* Two signals of one kind may arrive as one. Those to a stopped process arrive together. */
TEST(further_signals_stop_sooner) {
  for (int count = 2; count <= 3; count++) {
    const Process process = start_and_wait(ENDLESS "-cpi", 2000);
    send_signal(process, SIGSTOP);
    send_signal(process, SIGINT);
    send_signal(process, SIGTERM);
    if (count == 3) send_signal(process, SIGHUP);
    send_signal(process, SIGCONT);
    CONTAINS(ENDS(process, 1), count == 2 ? "Stopping as soon as possible" : "Aborting");
  }
  expect_seamless_end();
}

/* Every other kill comes as a checkpoint is announced, and so while it is being written. */
TEST(a_run_that_is_killed_at_any_moment_ends_with_the_same_bytes) {
  uint64_t seed = 11;
  for (int round = 0; round < 10; round++) {
    const Process process = start_and_wait(ENDLESS "-cpi -cpt 0 -nobackup", 1 + (int64_t)draw_below(&seed, 9000));
    const size_t logged = strlen(contents_of("md.log"));
    WAIT_UNTIL(process, round % 2 == 0 || strstr(contents_of("md.log") + logged, "Writing checkpoint"));
    WAIT_UNTIL(process, round < 9 || size_of("md.cpt") > 0);
    send_signal(process, SIGKILL);
    ENDS(process, -SIGKILL);
    expect_status_of_md("interrupted", "died");
  }
  expect_seamless_end();
}

TEST(usr1_writes_a_checkpoint_and_the_run_goes_on) {
  const Process process = start_and_wait(ENDLESS, 1000);
  send_signal(process, SIGUSR1);
  WAIT_UNTIL(process, size_of("md.cpt") > 0);
  const int64_t enough = size_of("md.xtc") + 3000;
  WAIT_UNTIL(process, size_of("md.xtc") > enough);
  send_signal(process, SIGKILL);
  ENDS(process, -SIGKILL);
  expect_seamless_end();
}

TEST(a_second_run_on_the_same_files_is_refused) {
  const Process process = start_and_wait(ENDLESS "-cpt 0", 1000);
  WAIT_UNTIL(process, size_of("md.cpt") > 0);
  send_signal(process, SIGSTOP);
  expect_status_of_md("running", "\"reason\": null");
  static const char *const others[] = {"-deffnm md", "-deffnm md -nobackup", "-deffnm md -cpi",
                                       "-deffnm md -cpi -noappend", "-s md -deffnm other -x md.xtc"};
  for (size_t i = 0; i < COUNT_OF(others); i++) REFUSES("is in use by another run", MDRUN "-nsteps 1 %s", others[i]);
  assert_true(size_of("other.log") < 0 && size_of("#md.log.1#") < 0);
  send_signal(process, SIGTERM);
  send_signal(process, SIGCONT);
  ENDS(process, 1);
  expect_seamless_end();
}

TEST(a_file_that_cannot_grow_ends_the_run_by_name) {
  CONTAINS(ENDS(start_with(ENDLESS "-cpt 0", -1, 25000), 1), "Cannot write md.trr");
  expect_status_of_md("interrupted", "failed");
  assert_null(strstr(contents_of("md.log"), "Finished mdrun"));
  expect_seamless_end();
}

int main(void) {
  const struct CMUnitTest tests[] = {IN_FOLDER(signals_and_maxh_stop_with_a_checkpoint),
                                     IN_FOLDER(further_signals_stop_sooner),
                                     IN_FOLDER(a_run_that_is_killed_at_any_moment_ends_with_the_same_bytes),
                                     IN_FOLDER(usr1_writes_a_checkpoint_and_the_run_goes_on),
                                     IN_FOLDER(a_second_run_on_the_same_files_is_refused),
                                     IN_FOLDER(a_file_that_cannot_grow_ends_the_run_by_name)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
