/* Systems that blow up in known ways. data/make-inputs.sh describes them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/trajectory.h"
#include "run/shell.h"

/* Returns the last step. The reader refuses a value that is not finite. */
static int64_t read_through(const char *name, int *count, saltus_error *error) {
  Trajectory *trajectory = NULL;
  const Frame *frame = NULL;
  int64_t step = -1;
  OK(trajectory_open(name, &trajectory, error));
  for (*count = 0;; ++*count) {
    OK(trajectory_next(trajectory, &frame, error));
    if (!frame) break;
    step = frame->step;
  }
  trajectory_close(trajectory);
  return step;
}

TEST(each_blow_up_names_its_step_atoms_term_and_cure) {
  static const char *const cases[][6] = {
      {"snap", "at step 131", "term FENE Bonds", "atom 2 (B2 of BEAD 1 in Dumbbell)", "0.824 nm", "Check this term"},
      {"clash", "at step 0", "term LJ (SR)", "atom 4 (OW of SOL 2 in SOL)", "0.030 nm", "minimise before dynamics"},
      {"unstable", "at step", "The largest force", " of SOL ", "dt = 0.05 ps", "Shorten the time step"},
      {"collapse", "at step", "the box collapsed", "twice the cut-off", "larger box", "tau-p"}};
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    const char *stem = cases[i][0];
    const char *said = REFUSES(text_of("%s_blowup.trr has the frames", stem), MDRUN "-deffnm %s", stem);
    const char *log = contents_of(text_of("%s.log", stem));
    for (size_t part = 1; part < COUNT_OF(cases[i]); part++) {
      CONTAINS(said, cases[i][part]);
      CONTAINS(log, cases[i][part]);
    }
    assert_true(!strstr(log, "Finished mdrun") && !strstr(log, " nan") && !strstr(log, "-nan") &&
                size_of(text_of("%s.gro", stem)) < 0);
    const EnergyFile energies = energies_of(text_of("%s.edr", stem));
    for (int k = 0; k < energies.frame_count * energies.term_count; k++) assert_true(isfinite(energies.values[k]));
    int count = 0;
    const long long step = read_through(text_of("%s_blowup.trr", stem), &count, error);
    assert_int_equal(count, step < 20 ? step + 1 : 21);
    CONTAINS(said, text_of("blew up at step %lld:", step));
    CONTAINS(SUCCEEDS("status %s", stem), text_of("\"blown-up\", \"step\": %lld,", step));
  }
  int count = 0;
  assert_int_equal(read_through("snap.trr", &count, error), 130);
  assert_int_equal(count, 14);
}

TEST(the_frames_are_the_same_from_whichever_state_they_are_replayed) {
  REFUSES("box collapsed", MDRUN "-s collapse -deffnm plain");
  REFUSES("box collapsed", MDRUN "-s collapse -deffnm kept -cpt 0");
  assert_true(same_bytes("kept_blowup.trr", "plain_blowup.trr"));
  SUCCEEDS(MDRUN "-s collapse -deffnm resumed -nsteps 137");
  REFUSES("box collapsed", MDRUN "-s collapse -deffnm resumed -cpi");
  assert_true(same_bytes("resumed_blowup.trr", "plain_blowup.trr"));
}

TEST(pforce_names_the_atoms_from_its_limit_up) {
  const char *said = SUCCEEDS(MDRUN "-s snap -deffnm all -nsteps 3 -pforce 0");
  CONTAINS(said, "step 0 atom      1  x ");
  const char *line = strstr(said, "step 3 atom      2  x ");
  assert_non_null(line);
  const double force = strtod(strstr(line, "force ") + strlen("force "), NULL);
  assert_true(force > 0);
  CONTAINS(SUCCEEDS(MDRUN "-s snap -deffnm some -nsteps 3 -pforce %g", 0.999 * force), "step 3 atom      2  x ");
  assert_null(strstr(SUCCEEDS(MDRUN "-s snap -deffnm none -nsteps 3 -pforce %g", 1.001 * force), "step 3 atom      2"));
  CONTAINS(SUCCEEDS(MDRUN "-s snap -deffnm again -rerun all.gro -pforce 0"), "atom      2  x ");
  CONTAINS(SUCCEEDS(MDRUN "-s steep -nsteps 1 -pforce 0"), "step 0 atom      2  x ");
}

int main(void) {
  const struct CMUnitTest tests[] = {IN_FOLDER(each_blow_up_names_its_step_atoms_term_and_cure),
                                     IN_FOLDER(pforce_names_the_atoms_from_its_limit_up),
                                     IN_FOLDER(the_frames_are_the_same_from_whichever_state_they_are_replayed)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
