/* Going on from checkpoints: to the same bytes, or not at all. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "formats/trajectory.h"
#include "run/shell.h"

/* late.tpr passes step 2^32 and starts between list builds; nose.tpr has the couplings with the most state. */
TEST(a_run_in_pieces_on_any_threads_has_the_bytes_of_a_whole_one) {
  static const char *const inputs[] = {"md", "late", "nose", "verlet"};
  enum { STEPS = 230 };
  uint64_t seed = 9;
  for (size_t i = 0; i < COUNT_OF(inputs); i++) {
    SUCCEEDS(MDRUN "-s %s -deffnm whole%zu -nsteps %d", inputs[i], i, STEPS);
    for (int left = STEPS, threads = 1; left > 0; threads = threads % 3 + 1) {
      const int steps = 1 + (int)draw_below(&seed, left < 100 ? left + 20 : 100);
      const char *said =
          SUCCEEDS("OMP_WAIT_POLICY=passive mdrun -device cpu -nt %d -s %s -deffnm pieces%zu -cpi -nsteps %d", threads,
                   inputs[i], i, steps < left ? steps : left);
      assert_null(strstr(said, "not bit for bit"));
      left -= steps;
    }
    SAME_OUTPUTS(text_of("pieces%zu", i), text_of("whole%zu", i));
  }
  const EnergyFile late = energies_of("pieces1.edr");
  assert_int_equal(late.steps[late.frame_count - 1], 4294967203 + STEPS);
  assert_int_equal(checkpoint_of("pieces1.cpt").state.step, 4294967203 + STEPS);
}

/* Step 100 builds the lists, with any interval. */
TEST(md_vv_with_annealing_saves_the_velocities_of_its_frames) {
  SUCCEEDS(MDRUN "-s verlet -deffnm whole -nsteps 130");
  SUCCEEDS(MDRUN "-s verlet -deffnm md -nsteps 100");
  const Checkpoint saved = checkpoint_of("md.cpt");
  Trajectory *structure = NULL;
  const Frame *last = NULL;
  OK(trajectory_open("md.gro", &structure, error));
  OK(trajectory_next(structure, &last, error));
  for (int atom = 0; atom < saved.state.atom_count; atom++) NEAR(saved.state.v[atom][2], last->v[atom][2], 6e-5);
  trajectory_close(structure);
  assert_null(strstr(SUCCEEDS(MDRUN "-s verlet -deffnm md -cpi -nsteps 30"), "not bit for bit"));
  SAME_OUTPUTS("md", "whole");
}

TEST(a_finished_run_gains_no_frames_and_the_previous_checkpoint_serves_too) {
  SUCCEEDS(MDRUN "-s nose -deffnm whole");
  SUCCEEDS(MDRUN "-s nose -deffnm md -nsteps 21");
  SUCCEEDS(MDRUN "-s nose -deffnm md -cpi");
  assert_int_equal(checkpoint_of("md_prev.cpt").state.step, 21);
  SUCCEEDS(MDRUN "-s nose -deffnm md -cpi md_prev");
  SUCCEEDS(MDRUN "-s nose -deffnm md -cpi");
  SAME_OUTPUTS("md", "whole");
  SUCCEEDS(MDRUN "-s nose -deffnm md -cpi -nsteps 1 -cpnum");
  REFUSES("is at step 43, but nose.tpr ends at step 42", MDRUN "-s nose -deffnm md -cpi md_step43");
}

TEST(checkpoints_that_a_run_does_not_go_on_from_are_backed_up) {
  SUCCEEDS(MDRUN "-deffnm md -nsteps 3");
  SUCCEEDS(MDRUN "-deffnm md -nsteps 2 -cpi");
  SUCCEEDS(MDRUN "-deffnm md -nsteps 4 -cpi md_prev");
  assert_true(size_of("#md.cpt.1#") < 0 && size_of("#md_prev.cpt.1#") < 0);
  SUCCEEDS(MDRUN "-deffnm md -nsteps 1");
  assert_int_equal(checkpoint_of("#md.cpt.1#").state.step, 7);
  assert_int_equal(checkpoint_of("#md_prev.cpt.1#").state.step, 3);
  assert_int_equal(checkpoint_of("md_prev.cpt").state.step, 7);

  REFUSES("md_prev.cpt already has 1 backups", "GMX_MAXBACKUP=1 " MDRUN "-s md -deffnm other -cpo md.cpt -nsteps 1");
  assert_true(size_of("other.log") < 0);
  SUCCEEDS(MDRUN "-deffnm md -nsteps 1 -cpi gromacs.cpt -noappend");
  assert_int_equal(checkpoint_of("#md.cpt.2#").state.step, 1);
  for (int again = 0; again < 2; again++) SUCCEEDS(MDRUN "-deffnm md -nsteps 2 -cpnum");
  assert_int_equal(checkpoint_of("#md_step2.cpt.1#").state.step, 2);
}

TEST(the_previous_checkpoint_stands_in_for_one_that_is_missing_or_empty) {
  SUCCEEDS(MDRUN "-s md -deffnm whole -nsteps 30");
  SUCCEEDS(MDRUN "-deffnm md -nsteps 10");
  SUCCEEDS(MDRUN "-deffnm md -nsteps 10 -cpi");
  assert_int_equal(unlink("md.cpt"), 0);
  const char *before = fingerprint();
  REFUSES("Go on from md_prev.cpt", MDRUN "-deffnm md -cpi -nobackup");
  assert_string_equal(fingerprint(), before);
  write_file("md.cpt", "", 0);
  REFUSES("can go on from md_prev.cpt", MDRUN "-deffnm md -cpi");
  SUCCEEDS(MDRUN "-deffnm md -cpi md_prev -nsteps 20");
  assert_int_equal(checkpoint_of("md_prev.cpt").state.step, 10);
  SAME_OUTPUTS("md", "whole");

  /* It holds back neither another input, nor a run whose log is not its own. */
  for (int own_input = 0; own_input < 2; own_input++) {
    assert_int_equal(unlink("md.cpt"), 0);
    CONTAINS(SUCCEEDS(MDRUN "-s %s -deffnm md -cpi -nsteps 1", own_input ? "md" : "hot"), "FROM THE BEGINNING");
    write_file("md_prev.cpt", bytes_of("#md_prev.cpt.1#").data, bytes_of("#md_prev.cpt.1#").size);
  }
}

TEST(a_chain_with_numbered_checkpoints_advances) {
  SUCCEEDS(MDRUN "-s md -deffnm whole -nsteps 30 -cpnum");
  assert_true(size_of("whole.cpt") < 0);
  for (int job = 1; job <= 3; job++) {
    SUCCEEDS(MDRUN "-deffnm md -cpi -cpnum -nsteps 10");
    assert_true(same_bytes("md.cpt", text_of("md_step%d.cpt", 10 * job)));
  }
  SAME_OUTPUTS("md", "whole");
}

TEST(a_finished_run_uses_up_no_backups) {
  for (int job = 0; job < 3; job++) SUCCEEDS("GMX_MAXBACKUP=1 " MDRUN "-s nose -deffnm md -cpi");
  assert_true(size_of("#md.gro.1#") < 0);
  SUCCEEDS(MDRUN "-s longer -deffnm md -cpi");
  assert_true(size_of("#md.gro.1#") > 0);
}

TEST(plain_cpi_goes_on_with_the_part_files_of_noappend) {
  SUCCEEDS(MDRUN "-s md -deffnm whole -nsteps 10");
  SUCCEEDS(MDRUN "-s md -deffnm whole -nsteps 40 -cpi -noappend");
  SUCCEEDS(MDRUN "-deffnm md -nsteps 10");
  SUCCEEDS(MDRUN "-deffnm md -nsteps 15 -cpi -noappend");
  SUCCEEDS(MDRUN "-deffnm md -nsteps 25 -cpi");
  SAME_OUTPUTS("md.part0002", "whole.part0002");
  SAME_OUTPUTS("md", "whole");
  assert_int_equal(checkpoint_of("md.cpt").simulation_part, 3);
  CONTAINS(SUCCEEDS("status md"), "\"step\": 50, \"reason\": null, \"log\": \"md.part0002.log\"");
}

TEST(a_refused_restart_touches_no_file) {
  static const struct {
    const char *file;
    enum { KEEP, CHANGE, CUT, REMOVE } harm;
    const char *flags, *words;
  } cases[] = {
      {"md.cpt", CHANGE, "", "md.cpt: The checkpoint is damaged"},
      {"md.cpt", CUT, "", "md.cpt: The checkpoint is damaged"},
      {"md.xtc", CHANGE, "", "md.xtc has changed"},
      {"md.trr", CUT, "", "md.trr has "},
      {"md.edr", REMOVE, "", "md.edr is missing"},
      {"md.cpt", KEEP, "-x other", "md.xtc, which is not among"},
      {"md.cpt", KEEP, "-s nose", "does not belong to this run input"},
      {"md.cpt", KEEP, "-s snap", "it has 195 atoms, not 2"},
      {"md.cpt", KEEP, "-c nowhere/md", "Cannot write nowhere/md.gro"},
  };
  SUCCEEDS(MDRUN "-deffnm md -nsteps 50");
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    const Bytes sound = bytes_of(cases[i].file);
    const Bytes harmed = bytes_of(cases[i].file);
    harmed.data[harmed.size / 3] ^= cases[i].harm == CHANGE;
    write_file(cases[i].file, harmed.data, cases[i].harm == CUT ? harmed.size / 3 : harmed.size);
    if (cases[i].harm == REMOVE) unlink(cases[i].file);
    const char *before = fingerprint();
    REFUSES(cases[i].words, MDRUN "-deffnm md -cpi %s", cases[i].flags);
    assert_string_equal(fingerprint(), before);
    write_file(cases[i].file, sound.data, sound.size);
  }
  REFUSES("gromacs.log, which is not among", MDRUN "-deffnm md -cpi gromacs.cpt");
  SUCCEEDS(MDRUN "-deffnm md -cpi -nsteps 1");
}

static void save_checkpoint(Arena *arena, const Checkpoint *checkpoint, saltus_error *error) {
  Buffer out = {0};
  OK(checkpoint_encode(checkpoint, &sample_input(arena, "run/data/md.tpr")->parameters, &out, error));
  write_file("md.cpt", out.data, out.size);
  buffer_release(&out);
}

/* Positions may have been moved into the box, so velocities tell. */
static void expect_state_of(const char *checkpoint, const char *structure) {
  const float *v = checkpoint_of(checkpoint).state.v[9];
  CONTAINS(contents_of(structure), text_of("%8.4f%8.4f%8.4f\n", v[0], v[1], v[2]));
}

TEST(an_inexact_restart_says_so_and_starts_from_the_checkpoint) {
  CONTAINS(SUCCEEDS(MDRUN "-s md -deffnm taken -cpi gromacs.cpt -noappend -nsteps 0"), "from GROMACS");
  expect_state_of("gromacs.cpt", "taken.part0002.gro");
  SUCCEEDS(MDRUN "-deffnm md -nsteps 42");
  CONTAINS(SUCCEEDS(MDRUN "-s hot -deffnm changed -cpi md.cpt -noappend -nsteps 0"),
           "WARNING: md.cpt is from a run input that differs");
  expect_state_of("md.cpt", "changed.part0002.gro");

  /* A velocity that the replay will not reach stands for another device's rounding. */
  Checkpoint other = checkpoint_of("md.cpt");
  other.state.v[9][0] += 0.01F;
  save_checkpoint(arena, &other, error);
  CONTAINS(SUCCEEDS(MDRUN "-s md -deffnm strayed -cpi md.cpt -noappend -nsteps 0"), "not bit for bit");
  expect_state_of("md.cpt", "strayed.part0002.gro");
}

TEST(an_input_that_gromacs_made_longer_goes_on_exactly) {
  SUCCEEDS(MDRUN "-s longer -deffnm whole");
  SUCCEEDS(MDRUN "-s nose -deffnm md");
  assert_null(strstr(SUCCEEDS(MDRUN "-s longer -deffnm md -cpi"), "WARNING"));
  SAME_OUTPUTS("md", "whole");
}

/* The run's .trr gets a hole of 5 GB in front, and its checkpoint is made to vouch for that. */
TEST(files_beyond_four_gigabytes_are_continued) {
  const int64_t hole = 5000000000;
  SUCCEEDS(MDRUN "-s md -deffnm whole -nsteps 100");
  SUCCEEDS(MDRUN "-deffnm md -nsteps 40");
  const Bytes frames = bytes_of("md.trr");
  const int file = open("md.trr", O_RDWR | O_TRUNC);
  assert_int_equal(pwrite(file, frames.data, frames.size, hole), frames.size);

  Checkpoint checkpoint = checkpoint_of("md.cpt");
  CheckpointFile *listed = checkpoint.files;
  while (strcmp(listed->name, "md.trr") != 0) listed++;
  listed->length += hole;
  listed->digest_span = CHECKPOINT_DIGEST_SPAN;
  uint8_t *tail = test_memory(arena, CHECKPOINT_DIGEST_SPAN, 1);
  assert_int_equal(pread(file, tail, listed->digest_span, listed->length - listed->digest_span), listed->digest_span);
  checkpoint_digest(tail, listed->digest_span, listed->digest);
  save_checkpoint(arena, &checkpoint, error);

  SUCCEEDS(MDRUN "-deffnm md -cpi -nsteps 30");
  SUCCEEDS(MDRUN "-deffnm md -cpi -nsteps 30");
  const Bytes whole = bytes_of("whole.trr");
  assert_int_equal(pread(file, tail, CHECKPOINT_DIGEST_SPAN, hole), whole.size);
  assert_memory_equal(tail, whole.data, whole.size);
  close(file);
}

int main(void) {
  const struct CMUnitTest tests[] = {IN_FOLDER(a_run_in_pieces_on_any_threads_has_the_bytes_of_a_whole_one),
                                     IN_FOLDER(md_vv_with_annealing_saves_the_velocities_of_its_frames),
                                     IN_FOLDER(a_finished_run_gains_no_frames_and_the_previous_checkpoint_serves_too),
                                     IN_FOLDER(checkpoints_that_a_run_does_not_go_on_from_are_backed_up),
                                     IN_FOLDER(the_previous_checkpoint_stands_in_for_one_that_is_missing_or_empty),
                                     IN_FOLDER(a_chain_with_numbered_checkpoints_advances),
                                     IN_FOLDER(a_finished_run_uses_up_no_backups),
                                     IN_FOLDER(plain_cpi_goes_on_with_the_part_files_of_noappend),
                                     IN_FOLDER(a_refused_restart_touches_no_file),
                                     IN_FOLDER(an_inexact_restart_says_so_and_starts_from_the_checkpoint),
                                     IN_FOLDER(an_input_that_gromacs_made_longer_goes_on_exactly),
                                     IN_FOLDER(files_beyond_four_gigabytes_are_continued)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
