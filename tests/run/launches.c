/* The command under mpirun: what it says, and what is left when a rank is stopped or killed. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "run/shell.h"

#define ENDLESS "RANKS=2 " MDRUN "-s replicas/gas0 -deffnm md -nsteps -1 "

static int count_of(const char *text, const char *words) {
  int count = 0;
  for (const char *at = text; (at = strstr(at, words)); at++) count++;
  return count;
}

/* The launcher's last child, which Open MPI makes its last rank. */
static Process last_rank(Process launcher, int count) {
  FILE *file = fopen(text_of("/proc/%d/task/%d/children", launcher.id, launcher.id), "r");
  char line[256] = "";
  if (file && !fgets(line, sizeof line, file)) line[0] = '\0';
  if (file) (void)fclose(file);
  if (count_of(line, " ") != count) {
    send_signal(launcher, SIGTERM);
    finish(launcher);
    skip();
  }
  *strrchr(line, ' ') = '\0';
  return (Process){.id = (pid_t)strtol(strrchr(line, ' '), NULL, 10)};
}

static Process start_and_wait(const char *command) {
  const Process process = start(command);
  WAIT_UNTIL(process, size_of("md.edr") > 20000);
  return process;
}

TEST(a_refusal_is_said_once) {
  need_ranks();
  assert_int_equal(count_of(REFUSES("Did you mean", "RANKS=2 " MDRUN "-defnm md"), "saltus: "), 1);
  assert_int_equal(count_of(REFUSES("saltus: none.tpr: Cannot open", "RANKS=2 " MDRUN "-s none"), "saltus: "), 1);
  assert_string_equal(fingerprint(), "");
}

TEST(a_signal_to_any_rank_stops_the_run_in_order) {
  need_ranks();
  const Process launcher = start_and_wait(ENDLESS "-dd 1 2 1 -dlb no");
  send_signal(last_rank(launcher, 2), SIGTERM);
  assert_int_equal(count_of(ENDS(launcher, 1), "Outcome: stopped by a signal"), 1);
  CONTAINS(contents_of("md.log"), "2 domains of equal volume, as 1 x 2 x 1");
  const EnergyFile energies = energies_of("md.edr");
  assert_int_equal(checkpoint_of("md.cpt").state.step, energies.steps[energies.frame_count - 1]);
}

TEST(a_killed_rank_leaves_a_checkpoint) {
  need_ranks();
  const Process launcher = start_and_wait(ENDLESS);
  assert_true(size_of("md.cpt") < 0);
  send_signal(last_rank(launcher, 2), SIGKILL);
  assert_int_not_equal(finish(launcher).code, 0);
  assert_true(checkpoint_of("md.cpt").state.step > 0);
  SUCCEEDS(MDRUN "-s replicas/gas0 -deffnm md -cpi -nsteps 10");
}

TEST(a_checkpoint_between_list_builds_resumes_on_any_number_of_ranks) {
  need_ranks();
  const char *command = MDRUN "-s replicas/water0 -deffnm md -cpi -nsteps 13";
  SUCCEEDS("RANKS=3 %s", command);
  SUCCEEDS("RANKS=2 %s", command);
  SUCCEEDS("%s", command);
  SUCCEEDS("RANKS=2 %s", command);
  assert_int_equal(checkpoint_of("md.cpt").state.step, 52);
  CONTAINS(contents_of("md.log"), "is not that of the checkpoint");
}

TEST(threads_give_the_bits_of_processes) {
  const char *command = MDRUN "-s replicas/water0 -dd 2 1 1 -npme 1 -cpi -deffnm";
  SUCCEEDS("%s threads -nsteps 13", command);
  SUCCEEDS("%s threads -nsteps 17", command);
  CONTAINS(contents_of("threads.log"), "Ranks: 3, with 2 domains");
  REFUSES("at most 256", MDRUN "-s replicas/water0 -dd 7");
  REFUSES("Cannot open", MDRUN "-s none -dd 2");
  need_ranks();
  SUCCEEDS("RANKS=3 %s processes -nsteps 30", command);
  assert_true(same_bytes("threads.edr", "processes.edr") && same_bytes("threads.gro", "processes.gro"));
}

TEST(replicas_of_several_ranks_exchange_and_restart_exactly) {
  need_ranks();
  for (int r = 0; r < 4; r++) make_member(text_of("%c%d", 'a' + r / 2, r % 2), text_of("replicas/gas%d", r % 2));
  const char *command = "RANKS=4 " MDRUN "-deffnm md -replex 15 -cpi -multidir";
  SUCCEEDS("%s a0 a1 -nsteps 100", command);
  CONTAINS(contents_of("a1/md.log"), "Ranks: 2");
  CONTAINS(contents_of("a1/md.log"), "Repl ex  0 x  1");
  SUCCEEDS("%s b0 b1 -nsteps 47", command);
  SUCCEEDS("%s b0 b1 -nsteps 53", command);
  assert_true(same_bytes("a0/md.edr", "b0/md.edr") && same_bytes("a1/md.gro", "b1/md.gro"));
}

/* Each would have kept its own in memory at another step. */
TEST(a_killed_rank_leaves_walkers_no_checkpoints_of_their_own) {
  need_ranks();
  make_member("a", "../../forces/data/awh/noiseless");
  make_member("b", "../../forces/data/awh/noiseless");
  const char *command = "RANKS=4 " MDRUN "-deffnm md -multidir a b -cpi -nsteps";
  SUCCEEDS("%s 20", command);
  const int64_t enough = size_of("b/md.xtc") + 1000;
  const Process launcher = start(text_of("%s -1", command));
  WAIT_UNTIL(launcher, size_of("b/md.xtc") > enough);
  send_signal(last_rank(launcher, 4), SIGKILL);
  assert_int_not_equal(finish(launcher).code, 0);
  CONTAINS(SUCCEEDS("%s 10", command), "a: Starting at step 20 ");
}

int main(void) {
  const struct CMUnitTest tests[] = {IN_FOLDER(a_refusal_is_said_once),
                                     IN_FOLDER(a_signal_to_any_rank_stops_the_run_in_order),
                                     IN_FOLDER(a_killed_rank_leaves_a_checkpoint),
                                     IN_FOLDER(threads_give_the_bits_of_processes),
                                     IN_FOLDER(a_checkpoint_between_list_builds_resumes_on_any_number_of_ranks),
                                     IN_FOLDER(replicas_of_several_ranks_exchange_and_restart_exactly),
                                     IN_FOLDER(a_killed_rank_leaves_walkers_no_checkpoints_of_their_own)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
