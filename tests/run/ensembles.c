/* -multidir without exchanges. */
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "run/shell.h"

#define ENSEMBLE MDRUN "-deffnm md -multidir a b/ c "

static const char *const INPUTS[] = {"md", "nose", "late"};

static void make_members(void) {
  for (int m = 0; m < 3; m++) make_member(text_of("%c", 'a' + m), INPUTS[m]);
}

static void expect_as_alone(int member, int64_t steps) {
  SUCCEEDS(MDRUN "-s %s -deffnm alone -nobackup -nsteps %" PRId64, INPUTS[member], steps);
  SAME_OUTPUTS(text_of("%c/md", 'a' + member), "alone");
}

TEST(each_simulation_gives_the_bits_that_it_does_alone) {
  make_members();
  CONTAINS(SUCCEEDS(ENSEMBLE "-nsteps 33"), "\nb/: Performance: ");
  /* A folder can go on by itself, and then with the others again. */
  assert_int_equal(chdir("b"), 0);
  SUCCEEDS(MDRUN "-deffnm md -cpi -nsteps 10");
  assert_int_equal(chdir(".."), 0);
  SUCCEEDS("OMP_WAIT_POLICY=passive mdrun -device cpu -ntomp 2 -deffnm md -multidir a b c -cpi -nsteps 20");
  CONTAINS(contents_of("c/md.log"), "Threads: 2,");
  for (int m = 0; m < 3; m++) expect_as_alone(m, m == 1 ? 63 : 53);
}

TEST(copies_of_an_input_get_one_warning_at_their_beginning) {
  make_members();
  assert_null(strstr(SUCCEEDS(ENSEMBLE "-nsteps 1"), "same input"));
  make_member("d", INPUTS[1]);
  make_member("e", INPUTS[1]);
  const char *said = SUCCEEDS(ENSEMBLE "d e -nsteps 1");
  CONTAINS(said, "WARNING: d has the same input as b/,");
  assert_null(strstr(said, "e has the same input"));
  assert_null(strstr(SUCCEEDS(ENSEMBLE "d e -nsteps 1 -cpi"), "same input"));
}

TEST(a_command_with_cpi_gets_on_also_without_final_structures) {
  make_members();
  SUCCEEDS(ENSEMBLE "-nsteps -1 -cpi -noconfout -maxh 1e-6");
  const int64_t step = checkpoint_of("a/md.cpt").state.step;
  SUCCEEDS(ENSEMBLE "-nsteps 7 -cpi -noconfout");
  assert_int_equal(checkpoint_of("a/md.cpt").state.step, step + 7);
  assert_true(step > 0 && size_of("a/md.gro") < 0);
}

TEST(ranks_share_the_folders) {
  need_ranks();
  make_members();
  SUCCEEDS("RANKS=2 " ENSEMBLE "-nsteps 33");
  for (int m = 0; m < 3; m++) expect_as_alone(m, 33);
}

TEST(one_refusal_stops_all_before_any_file_is_written) {
  make_members();
  make_member("d", "unsupported");
  static const char *const cases[][2] = {{"a d", "d: "},
                                         {"d a", "integrator = nm"},
                                         {"a none", "none: There is no such folder"},
                                         {"a b ./a", "would be that of the simulation in a"},
                                         {"a b -e ../all.edr", "b: Its ../all.edr"},
                                         {"a b -g /md.log", "every simulation would write /md.log"},
                                         {"a b -s none", "a/none.tpr: Cannot open"},
                                         {"a b -ntmpi 3", "-ntmpi starts no ranks"},
                                         {"a b -gputasks 00", "does not support -gputasks"},
                                         {"a b -nex 10", "-nex needs -replex"},
                                         {"a b -hrex", "-hrex needs -replex"},
                                         {"", "-multidir needs the folders"}};
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    assert_null(strstr(REFUSES(cases[i][1], MDRUN "-deffnm md -multidir %s", cases[i][0]), "Another simulation"));
    assert_true(size_of("a/md.log") < 0 && size_of("b/md.log") < 0);
  }
}

TEST(the_others_outlive_a_blow_up) {
  make_members();
  make_member("b", "unstable");
  const char *said = REFUSES("saltus: b/: The system blew up", ENSEMBLE "-nsteps 60");
  CONTAINS(said, "The others go on.");
  assert_true(size_of("b/md_blowup.trr") > 0);
  expect_as_alone(2, 60);
}

TEST(signals_and_maxh_reach_every_simulation) {
  make_members();
  const Process process = start(ENSEMBLE "-nsteps -1");
  WAIT_UNTIL(process, size_of("c/md.xtc") > 0);
  send_signal(process, SIGUSR1);
  WAIT_UNTIL(process, size_of("a/md.cpt") > 0 && size_of("b/md.cpt") > 0 && size_of("c/md.cpt") > 0);
  send_signal(process, SIGTERM);
  ENDS(process, 1);
  for (int m = 0; m < 3; m++) CONTAINS(SUCCEEDS("status %c/md", 'a' + m), "stopped by a signal");
  SUCCEEDS(ENSEMBLE "-nsteps -1 -cpi -maxh 1e-6");
  for (int m = 0; m < 3; m++) CONTAINS(SUCCEEDS("status %c/md", 'a' + m), "out of time");
}

/* A CPU goes through the same merging as a GPU, and then does a launch's parts one by one. */
TEST(shared_launches_change_no_bit) {
  const char *folders = "";
  for (int m = 0; m < 6; m++) {
    make_member(text_of("%c", 'a' + m), m == 5 ? "unstable" : INPUTS[m % 3]);
    folders = text_of("%s %c", folders, 'a' + m);
  }
  REFUSES("f: The system blew up", "SALTUS_MERGE_ON_CPU=1 " MDRUN "-deffnm md -nsteps 33 -multidir %s", folders);
  SUCCEEDS("SALTUS_MERGE_ON_CPU=1 " MDRUN "-deffnm md -nsteps 20 -cpi -multidir a b c d e");
  CONTAINS(contents_of("e/md.log"), "Shared launches: each served");
  for (int m = 0; m < 3; m++) expect_as_alone(m, 53);
  SAME_OUTPUTS("d/md", "a/md");
  SAME_OUTPUTS("e/md", "b/md");
}

enum { MANY = 34 }; /* two more than run at once */

static const char *many_folders(void) {
  if (sysconf(_SC_NPROCESSORS_ONLN) > MANY - 2) skip();
  const char *folders = "";
  for (int m = 0; m < MANY; m++) {
    make_member(text_of("f%d", m), "replicas/gas0");
    folders = text_of("%s f%d", folders, m);
  }
  return folders;
}

TEST(folders_that_do_not_fit_wait_their_turn) {
  const char *folders = many_folders();
  make_member("bad", "unsupported");
  const char *before = fingerprint();
  REFUSES("bad: ", MDRUN "-deffnm md -nsteps 20 -multidir %s bad", folders);
  assert_string_equal(fingerprint(), before);

  const Process process = start(text_of(MDRUN "-deffnm md -nsteps 1000000000 -multidir %s", folders));
  WAIT_UNTIL(process, size_of("f31/md.log") > 0);
  send_signal(process, SIGTERM);
  CONTAINS(ENDS(process, 1), "f33: The command ends before this simulation's turn");
  assert_true(size_of("f32/md.log") < 0);

  /* The last two are set up while the others end, and take over their memory and their groups. */
  SUCCEEDS("SALTUS_MERGE_ON_CPU=1 " MDRUN "-deffnm md -nsteps 300 -multidir %s", folders);
  SUCCEEDS(MDRUN "-s replicas/gas0 -deffnm alone -nsteps 300");
  assert_true(same_bytes("f33/md.edr", "alone.edr") && same_bytes("f0/md.edr", "alone.edr"));
}

/* The name is a pipe. Its next reader gets these bytes, and the one after that finds `next` in its place. */
static void answer_reader(Process process, const char *name, Bytes bytes, const char *next) {
  int descriptor = -1;
  WAIT_UNTIL(process, (descriptor = open(name, O_WRONLY | O_NONBLOCK)) >= 0);
  assert_int_equal(rename(next, name), 0);
  assert_int_equal(write(descriptor, bytes.data, bytes.size), bytes.size);
  close(descriptor);
}

/* An input that is empty for once stands for memory or files that run out while those before it still run. */
TEST(a_set_up_that_fails_before_its_turn_is_made_again_on_the_same_device) {
  const char *folders = many_folders();
  assert_int_equal(rename("f33/md.tpr", "input"), 0);
  assert_true(mkfifo("f33/md.tpr", 0600) == 0 && mkfifo("pipe", 0600) == 0);
  const Process process =
      start(text_of("CUDA_VISIBLE_DEVICES= HIP_VISIBLE_DEVICES= mdrun -deffnm md -nsteps 100 -multidir %s", folders));
  answer_reader(process, "f33/md.tpr", bytes_of("input"), "pipe");
  answer_reader(process, "f33/md.tpr", (Bytes){0}, "input");
  assert_null(strstr(ENDS(process, 0), "failed"));
  assert_true(same_bytes("f33/md.edr", "f0/md.edr") && same_bytes("f32/md.edr", "f0/md.edr"));
  CONTAINS(contents_of("f0/md.log"), "It is the fastest device");
  CONTAINS(contents_of("f33/md.log"), "It was asked for");
}

int main(void) {
  const struct CMUnitTest tests[] = {IN_FOLDER(each_simulation_gives_the_bits_that_it_does_alone),
                                     IN_FOLDER(copies_of_an_input_get_one_warning_at_their_beginning),
                                     IN_FOLDER(a_command_with_cpi_gets_on_also_without_final_structures),
                                     IN_FOLDER(ranks_share_the_folders),
                                     IN_FOLDER(one_refusal_stops_all_before_any_file_is_written),
                                     IN_FOLDER(the_others_outlive_a_blow_up),
                                     IN_FOLDER(signals_and_maxh_reach_every_simulation),
                                     IN_FOLDER(folders_that_do_not_fit_wait_their_turn),
                                     IN_FOLDER(a_set_up_that_fails_before_its_turn_is_made_again_on_the_same_device),
                                     IN_FOLDER(shared_launches_change_no_bit)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
