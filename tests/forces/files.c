/* The files of pulling, free energy, fields and tables, as a user meets them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "engine/modules.h"
#include "formats/bonded_table.h"
#include "formats/pull_input.h"
#include "formats/tpr.h"
#include "run/shell.h"

#define DATA TEST_SOURCE_DIR "/data/"

static const char *next_line(const char *line) {
  return strchr(line, '\n') + 1;
}

/* Each number is within `share` of the largest of its column, and GROMACS's legends are all there. */
static void expect_like_gromacs(const char *name, double share) {
  enum { MAX_COLUMNS = 32 };
  const char *ours = contents_of(name);
  const char *theirs = contents_of(text_of(DATA "%s", name));
  for (; *theirs == '@'; theirs = next_line(theirs)) {
    if (strncmp(theirs, "@ s", 3) == 0) CONTAINS(ours, text_of("%.*s", (int)strcspn(theirs, "\n"), theirs));
  }
  while (*ours == '@' || *ours == '#') ours = next_line(ours);
  double largest[MAX_COLUMNS] = {0};
  double worst[MAX_COLUMNS] = {0};
  for (; *theirs; theirs = next_line(theirs), ours = next_line(ours)) {
    for (int column = 0; *theirs != '\n'; column++) {
      assert_true(*ours && *ours != '\n' && column < MAX_COLUMNS);
      const double wanted = strtod(theirs, (char **)&theirs);
      largest[column] = fmax(largest[column], fabs(wanted));
      worst[column] = fmax(worst[column], fabs(strtod(ours, (char **)&ours) - wanted));
    }
    assert_int_equal(*ours, '\n');
  }
  assert_int_equal(*ours, '\0');
  assert_true(largest[0] > 0);
  for (int column = 0; column < MAX_COLUMNS; column++) NEAR(worst[column], 0, share * largest[column]);
}

TEST(the_columns_are_those_of_gromacs) {
  SUCCEEDS(MDRUN "-notunepme -s " DATA "perturbed -deffnm perturbed");
  SUCCEEDS(MDRUN "-notunepme -s " DATA "pulled -deffnm pulled -field");
  expect_like_gromacs("perturbed.xvg", 1e-3);
  expect_like_gromacs("pulled_pullx.xvg", 1e-3);
  /* A position's last bit, times a constraint's reduced mass over dt^2, is 3 kJ/(mol nm). */
  expect_like_gromacs("pulled_pullf.xvg", 0.05);
  expect_like_gromacs("pulled_field.xvg", 1e-5);
  SUCCEEDS(MDRUN "-s " DATA "pulled -px x -pf f.xvg");
  assert_true(same_bytes("x.xvg", "pulled_pullx.xvg") && same_bytes("f.xvg", "pulled_pullf.xvg"));
  assert_true(size_of("field.xvg") < 0 && size_of("dhdl.xvg") < 0);
}

/* GROMACS leaves the masses out of its first row, and takes the constraints' force from the half kick before. */
TEST(velocity_verlet_has_the_slopes_of_masses_and_constraints) {
  SUCCEEDS(MDRUN "-notunepme -s " DATA "verlet -deffnm own_verlet -dhdl verlet.xvg");
  expect_like_gromacs("verlet.xvg", 0.02);
}

/* Later rows depend on random numbers. */
TEST(the_first_row_of_a_walk_among_states_is_that_of_gromacs) {
  SUCCEEDS(MDRUN "-notunepme -s " DATA "expanded -deffnm expanded -nsteps 0");
  SUCCEEDS(MDRUN "-notunepme -s " DATA "tempering -deffnm tempering -nsteps 0");
  expect_like_gromacs("expanded.xvg", 5e-3);
  expect_like_gromacs("tempering.xvg", 2e-3);
}

TEST(xvg_none_leaves_only_the_rows) {
  static const char *const ends[] = {"_pullx", "_pullf", "_field", "_perturbed"};
  static const char *const ways[][3] = {{"full", "GMX_VIEW_XVG=none ", "-xvg xmgrace"},
                                        {"flag", "", "-xvg none"},
                                        {"variable", "GMX_VIEW_XVG=none ", ""}};
  for (size_t w = 0; w < COUNT_OF(ways); w++) {
    SUCCEEDS("%s" MDRUN "-s " DATA "pulled -field -deffnm %s %s", ways[w][1], ways[w][0], ways[w][2]);
    SUCCEEDS("%s" MDRUN "-s " DATA "perturbed -deffnm %s_perturbed %s", ways[w][1], ways[w][0], ways[w][2]);
    for (size_t e = 0; w > 0 && e < COUNT_OF(ends); e++) {
      const char *rows = next_line(strrchr(contents_of(text_of("full%s.xvg", ends[e])), '@'));
      assert_true(*rows == '0');
      assert_string_equal(contents_of(text_of("%s%s.xvg", ways[w][0], ends[e])), rows);
    }
  }
}

/* The meshes of both states, that of LJ-PME and the dipole's term all act at the outer steps only. */
TEST(multiple_time_steps_follow_gromacs) {
  static const char *const inputs[] = {"slow-states", "slow-meshes"};
  for (size_t i = 0; i < COUNT_OF(inputs); i++) {
    SUCCEEDS(MDRUN "-s " DATA "%s -deffnm %s", inputs[i], inputs[i]);
    const EnergyFile ours = energies_of(text_of("%s.edr", inputs[i]));
    const EnergyFile theirs = energies_of(text_of(DATA "%s.edr", inputs[i]));
    assert_true(ours.term_count == theirs.term_count && ours.frame_count == 3 && theirs.frame_count == 3);
    for (int k = 0; k < ours.frame_count * ours.term_count; k++) {
      const char *term = theirs.names[k % ours.term_count];
      if (strstr(term, "recip") || strstr(term, "Kinetic") || strstr(term, "Mu-"))
        expect_near(ours.values[k], theirs.values[k], 0.02, term, __FILE__, __LINE__);
    }
  }
  expect_like_gromacs("slow-states.xvg", 1e-3);
}

/* Free energy with PME-Switch; and with energygrps and each rule of LJ-PME, against double precision. */
TEST(perturbed_groups_and_lennard_jones_meshes_follow_gromacs) {
  static const char *const inputs[] = {"pme-switch", "geometric", "lorentz"};
  for (size_t i = 0; i < COUNT_OF(inputs); i++) {
    SUCCEEDS(MDRUN "-notunepme -s " DATA "%s -deffnm %s", inputs[i], inputs[i]);
    const EnergyFile ours = energies_of(text_of("%s.edr", inputs[i]));
    const EnergyFile theirs = energies_of(text_of(DATA "%s.edr", inputs[i]));
    assert_true(ours.term_count == theirs.term_count && ours.frame_count == 3 && theirs.frame_count == 3);
    int compared = 0;
    for (int k = 0; k < ours.frame_count * ours.term_count; k++) {
      const char *term = theirs.names[k % ours.term_count];
      assert_string_equal(ours.names[k % ours.term_count], term);
      const bool is_virial = strncmp(term, "Vir-", 4) == 0;
      if (!is_virial && !strstr(term, "LJ") && !strstr(term, "oul") && !strstr(term, "dV") && !strstr(term, "Disper"))
        continue;
      expect_near(ours.values[k], theirs.values[k], is_virial ? 0.5 : 0.003 + 2e-5 * fabs(theirs.values[k]), term,
                  __FILE__, __LINE__);
      compared++;
    }
    assert_true(compared > (i == 0 ? 45 : 150));
    expect_like_gromacs(text_of("%s.xvg", inputs[i]), 1e-3);
  }
}

TEST(a_run_in_pieces_has_the_bytes_of_a_whole_one) {
  static const char *const inputs[] = {"perturbed", "pulled"};
  for (size_t i = 0; i < COUNT_OF(inputs); i++) {
    SUCCEEDS(MDRUN "-s " DATA "%s -deffnm whole%zu -nsteps 130", inputs[i], i);
    for (int steps = 25; steps <= 40; steps += 5) {
      const char *said = SUCCEEDS(MDRUN "-s " DATA "%s -deffnm pieces%zu -cpi -nsteps %d", inputs[i], i, steps);
      assert_null(strstr(said, "not bit for bit"));
    }
    SAME_OUTPUTS(text_of("pieces%zu", i), text_of("whole%zu", i));
  }
  assert_true(same_bytes("pieces0.xvg", "whole0.xvg"));
  assert_true(same_bytes("pieces1_pullx.xvg", "whole1_pullx.xvg") &&
              same_bytes("pieces1_pullf.xvg", "whole1_pullf.xvg"));
  const State state = checkpoint_of("pieces0.cpt").state;
  assert_int_equal(state.lambda_state, 1);
  CLOSE(state.lambda[LAMBDA_VDW], 0.4);
}

/* `springs1` is in another state than `springs0`, and `blinkered` has fewer neighbours. */
TEST(rows_of_another_lambda_or_other_columns_are_not_appended) {
  static const char command[] = MDRUN "-s " DATA "../../run/data/replicas/%s -deffnm md -cpi -nsteps 1 %s";
  SUCCEEDS(command, "springs0", "");
  const char *before = fingerprint();
  REFUSES("md.cpt was saved at another lambda", command, "springs1", "");
  REFUSES("md.xvg has other columns", command, "blinkered", "");
  assert_string_equal(fingerprint(), before);
  SUCCEEDS(command, "springs1", "-noappend");
  CONTAINS(contents_of("md.part0002.xvg"), "state 1:");
}

/* A histogram's time is that of its first sample. GROMACS gives that of the second if the first is from step 0. */
TEST(samples_in_the_energy_file_are_those_of_gromacs) {
  static const char *const inputs[] = {"samples", "one-lambda", "histograms"};
  for (size_t i = 0; i < COUNT_OF(inputs); i++) {
    SUCCEEDS(MDRUN "-notunepme -s " DATA "%s -deffnm md", inputs[i]);
    const EnergyFile ours = energies_of("md.edr");
    const EnergyFile theirs = energies_of(text_of(DATA "%s.edr", inputs[i]));
    assert_true(size_of("md.xvg") < 0 && size_of("md_dhdl.xvg") < 0 && theirs.extra_count > 30);
    assert_int_equal(ours.layout_count, theirs.layout_count);
    assert_memory_equal(ours.layout, theirs.layout, theirs.layout_count * sizeof(int));
    for (int k = 0; k < theirs.extra_count; k++) {
      const bool late =
          strcmp(inputs[i], "histograms") == 0 && theirs.extras[k] == 0.005 && theirs.extras[k + 1] == 0.005;
      const double wanted = late ? 0 : theirs.extras[k];
      NEAR(ours.extras[k], wanted, theirs.extra_types[k] == EDR_FLOAT ? 0.02 + 1e-4 * fabs(wanted) : 1e-12);
    }
  }
}

TEST(samples_pass_through_checkpoints) {
  static const char *const inputs[] = {"samples", "histograms"};
  for (size_t i = 0; i < COUNT_OF(inputs); i++) {
    SUCCEEDS(MDRUN "-s " DATA "%s -deffnm whole%zu -nsteps 45", inputs[i], i);
    static const int pieces[] = {3, 9, 8, 2, 23};
    for (size_t p = 0; p < COUNT_OF(pieces); p++)
      SUCCEEDS(MDRUN "-s " DATA "%s -deffnm pieces%zu -cpi -nsteps %d", inputs[i], i, pieces[p]);
    SAME_OUTPUTS(text_of("pieces%zu", i), text_of("whole%zu", i));
  }
  SUCCEEDS(MDRUN "-notunepme -s " DATA "samples -deffnm begun -nsteps 12");
  const Samples ours = checkpoint_of("begun.cpt").samples;
  const Samples theirs = checkpoint_of(DATA "samples-begun.cpt").samples;
  assert_true(ours.count == 2 && theirs.count == 2 && ours.width == theirs.width);
  CLOSE(ours.start_time, theirs.start_time);
  for (int k = 0; k < 2 * ours.width; k++)
    NEAR(ours.values[k], theirs.values[k], 0.02 + 1e-4 * fabsf(theirs.values[k]));
  SUCCEEDS(MDRUN "-s " DATA "samples -deffnm rest -cpi " DATA "samples-begun -noappend");
}

TEST(pull_averages_are_those_of_gromacs_also_in_pieces) {
  SUCCEEDS(MDRUN "-notunepme -s " DATA "averaged -deffnm averaged");
  expect_like_gromacs("averaged_pullx.xvg", 1e-3);
  expect_like_gromacs("averaged_pullf.xvg", 1e-3);
  CONTAINS(contents_of("averaged_pullf.xvg"), "Pull Average force");
  static const int pieces[] = {4, 4, 5, 7};
  for (size_t p = 0; p < COUNT_OF(pieces); p++)
    SUCCEEDS(MDRUN "-notunepme -s " DATA "averaged -deffnm pieces -cpi -nsteps %d", pieces[p]);
  assert_true(same_bytes("pieces_pullx.xvg", "averaged_pullx.xvg") &&
              same_bytes("pieces_pullf.xvg", "averaged_pullf.xvg"));
}

/* The ligand's masses are those of mutant.top, at a mass-lambda of 0.6. */
TEST(the_density_follows_perturbed_masses) {
  SUCCEEDS(MDRUN "-s " DATA "perturbed -deffnm md -nsteps 0");
  const int waters = ((int)strtol(next_line(contents_of("md.gro")), NULL, 10) - 6) / 3;
  const double mass = 18.0154 * waters + 0.4 * 32.042 + 0.6 * 24.024;
  const EnergyFile file = energies_of("md.edr");
  int term = 0;
  while (strcmp(file.names[term], "Volume") != 0) assert_true(++term + 1 < file.term_count);
  assert_string_equal(file.names[term + 1], "Density");
  NEAR(file.values[term] * file.values[term + 1], 1.660539 * mass, 0.05);
}

/* GROMACS stores NaN as the centre of the absolute reference, and of any other group that needs none. */
TEST(a_pull_goes_on_from_the_checkpoint_of_gromacs) {
  SUCCEEDS(MDRUN "-s " DATA "pulled -deffnm whole");
  SUCCEEDS(MDRUN "-s " DATA "pulled -deffnm rest -cpi " DATA "begun -noappend");
  const State whole = checkpoint_of("whole.cpt").state;
  const State rest = checkpoint_of("rest.cpt").state;
  assert_true(rest.step == whole.step && rest.step > 12 && rest.modules[0].count == 12);
  for (int i = 0; i < 12; i++) NEAR(rest.modules[0].values[i], whole.modules[0].values[i], 1e-4);

  State begun = checkpoint_of(DATA "begun.cpt").state;
  double *centres = begun.modules[0].values;
  RunInput input;
  OK(tpr_read(DATA "pulled.tpr", arena, &input, error));
  assert_true(isnan(centres[0]) && !isnan(centres[6]));
  centres[6] = NAN;
  FAILS(modules_restore_state(&input, &begun, error), ARGUMENT, "no centre for pull group 2");
  Pull *pull = input.parameters.method_inputs[PULL_INPUT];
  pull->coords[0] = (PullCoord){.geometry = PULL_GEOMETRY_CYLINDER, .group_count = 2, .groups = {2, 1}};
  pull->ncoords = 1;
  centres[6] = NAN;
  OK(modules_restore_state(&input, &begun, error));
  assert_true(centres[0] == 0 && centres[6] == 0);
}

TEST(tables_are_checked) {
  static const char *const cases[][2] = {{"# x V F\n@ title\n0 2 1\n0.1 1.9 1\n0.2 1.8 1\n", NULL},
                                         {"0 2 1\n", "fewer than two"},
                                         {"0 2 1\n0.1 1.9\n", "line 2"},
                                         {"0 2 1\n0.1 nan 1\n", "line 2"},
                                         {"0 2 1 4\n0.1 1 1 4\n", "line 1"},
                                         {"0.1 2 1\n0.2 1.9 1\n", "must run from 0"},
                                         {"0 2 1\n0.1 1.9 1\n0.3 1.8 1\n", "evenly"},
                                         {"0 2 0\n0.1 1.9 0\n", "needs the forces"}};
  InteractionParameters parameters = {.type = INTERACTION_TABULATED_BOND, .table = 12};
  Topology topology = {.parameters = &parameters};
  topology.intermolecular[parameters.type] = (TermList){.count = 1, .parameter = (int32_t[]){0}};
  const char *const paths[] = {"t_b2.xvg", "t_a12.xvg", "t_b12.xvg"};
  FAILS(bonded_tables_read(paths, 2, arena, &topology, &(Buffer){0}, error), ARGUMENT, "ends in _b12.xvg");
  FAILS(bonded_tables_read(paths, 3, arena, &topology, &(Buffer){0}, error), FILE, "t_b12.xvg");
  for (size_t c = 0; c < COUNT_OF(cases); c++) {
    write_file(paths[2], cases[c][0], strlen(cases[c][0]));
    assert_int_equal(bonded_tables_read(paths, 3, arena, &topology, &(Buffer){0}, error) == SALTUS_OK, !cases[c][1]);
    if (cases[c][1]) CONTAINS(error->message, cases[c][1]);
    if (!cases[c][1]) CLOSE(topology_find_table(&topology, &parameters)->energy[2], 1.8);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {IN_FOLDER(the_columns_are_those_of_gromacs),
                                     IN_FOLDER(the_first_row_of_a_walk_among_states_is_that_of_gromacs),
                                     IN_FOLDER(velocity_verlet_has_the_slopes_of_masses_and_constraints),
                                     IN_FOLDER(xvg_none_leaves_only_the_rows),
                                     IN_FOLDER(multiple_time_steps_follow_gromacs),
                                     IN_FOLDER(perturbed_groups_and_lennard_jones_meshes_follow_gromacs),
                                     IN_FOLDER(a_run_in_pieces_has_the_bytes_of_a_whole_one),
                                     IN_FOLDER(rows_of_another_lambda_or_other_columns_are_not_appended),
                                     IN_FOLDER(samples_in_the_energy_file_are_those_of_gromacs),
                                     IN_FOLDER(samples_pass_through_checkpoints),
                                     IN_FOLDER(pull_averages_are_those_of_gromacs_also_in_pieces),
                                     IN_FOLDER(the_density_follows_perturbed_masses),
                                     IN_FOLDER(a_pull_goes_on_from_the_checkpoint_of_gromacs),
                                     IN_FOLDER(tables_are_checked)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
