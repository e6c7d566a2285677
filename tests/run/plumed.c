/* -plumed, with the kernel that PLUMED_KERNEL names. Without one, only the first test runs. */
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "run/shell.h"

#define PLUMED MDRUN "-plumed plumed.dat "
#define PAIR PLUMED "-deffnm md -multidir a0 a1 "
#define METAD "d: DISTANCE ATOMS=1,34\nm: METAD ARG=d SIGMA=0.02 HEIGHT=2 BIASFACTOR=5 PACE=10 "

static void put(const char *name, const char *text) {
  write_file(name, text, strlen(text));
}

static void need_plumed(const char *input) {
  if (!getenv("PLUMED_KERNEL")) skip();
  put("plumed.dat", input);
}

/* ASan cannot pass on a C++ exception unless that runtime was loaded with the program. */
static void need_exceptions(void) {
#ifdef __SANITIZE_ADDRESS__
  skip();
#endif
}

static void make_pair(const char *first, const char *second, const char *input) {
  need_plumed(input);
  make_member("a0", first);
  make_member("a1", second);
  put("a0/plumed.dat", input);
  put("a1/plumed.dat", input);
}

typedef struct Column {
  int count;
  double *values, mean;
} Column;

static Column column_of(Arena *arena, const char *file, int column) {
  const char *text = contents_of(file);
  Column found = {.values = test_memory(arena, strlen(text), sizeof(double))};
  for (const char *line = text; *line; line = strchr(line, '\n') + 1) {
    if (*line == '#') continue;
    char *at = (char *)line;
    for (int c = 0; c <= column; c++) found.values[found.count] = strtod(at, &at);
    found.mean += found.values[found.count++];
  }
  found.mean /= found.count;
  return found;
}

static double first_exchange_cost(void) {
  const char *term = strstr(contents_of("a0/md.log"), "dE_term =");
  assert_non_null(term);
  return strtod(term + strlen("dE_term ="), NULL);
}

static double potential_in(const char *file, int frame) {
  const EnergyFile energies = energies_of(file);
  int term = 0;
  while (strcmp(energies.names[term], "Potential") != 0) term++;
  return energies.values[frame * energies.term_count + term];
}

TEST(what_is_missing_or_cannot_work_is_named) {
  put("plumed.dat", "");
  REFUSES("Set PLUMED_KERNEL", "PLUMED_KERNEL=absent.so " PLUMED "-deffnm md");
  REFUSES("not the kernel of PLUMED", "PLUMED_KERNEL=libm.so.6 " PLUMED "-deffnm md");
  REFUSES("absent.dat: Cannot open", MDRUN "-deffnm md -plumed absent");
  REFUSES("-plumed in a minimisation", PLUMED "-deffnm steep");
  put("plumed.dat", "INCLUDE FILE=plumed.dat\n");
  REFUSES("plumed.dat includes itself", PLUMED "-deffnm md");
  assert_true(size_of("md.log") < 0);
}

TEST(plumeds_errors_are_the_runs) {
  need_exceptions();
  need_plumed("d: DISTANSE ATOMS=1,34\n");
  REFUSES("DISTANSE", PLUMED "-deffnm md");
  assert_true(size_of("md.log") < 0);
  put("plumed.dat", METAD "GRID_MIN=2 GRID_MAX=3\n");
  REFUSES("At step 0, PLUMED failed", PLUMED "-deffnm md");
  CONTAINS(contents_of("md.log"), "outside the grid");
  put("plumed.dat", "d: DISTANCE ATOMS=1,34\ns: CUSTOM ARG=d FUNC=sqrt(-x) PERIODIC=NO\nBIASVALUE ARG=s\n");
  REFUSES("PLUMED's forces are not finite", PLUMED "-deffnm md");
  put("plumed.dat", "d: DISTANCE ATOMS=1,34\nRESTRAINT ARG=d AT=0 KAPPA=1e12\n");
  REFUSES("cannot be replayed", PLUMED "-deffnm md");
}

TEST(it_loads_while_the_drivers_are_searched) {
  need_plumed("d: DISTANCE ATOMS=1,34\nPRINT ARG=d FILE=COLVAR\n");
  SUCCEEDS("mdrun -plumed plumed.dat -deffnm md -nsteps 4 -nt 1");
  assert_int_equal(column_of(arena, "COLVAR", 0).count, 5);
}

TEST(watching_changes_no_bit) {
  need_plumed("d: DISTANCE ATOMS=1,34\nPRINT ARG=d STRIDE=4 FILE=COLVAR\nDUMPMASSCHARGE FILE=atoms\n");
  SUCCEEDS(MDRUN "-s md -deffnm plain -nsteps 100");
  SUCCEEDS(PLUMED "-deffnm md -nsteps 100");
  SAME_OUTPUTS("md", "plain");
  assert_int_equal(column_of(arena, "COLVAR", 0).count, 26);
  NEAR(column_of(arena, "atoms", 1).values[4], 1.008, 1e-5);
  NEAR(column_of(arena, "atoms", 2).values[3], -0.834, 1e-5);
  CONTAINS(contents_of("md.log"), "PLUMED: Action DISTANCE");
  CONTAINS(contents_of("md.log"), "Prepare dependencies");
}

TEST(a_rerun_sees_what_the_run_saw) {
  need_plumed("d: DISTANCE ATOMS=1,34\ne: ENERGY\nv: VOLUME\nPRINT ARG=d,e,v STRIDE=45 FILE=COLVAR\n");
  SUCCEEDS(PLUMED "-deffnm md -nsteps 90 -notunepme");
  assert_int_equal(rename("COLVAR", "run"), 0);
  SUCCEEDS(PLUMED "-s md -deffnm again -rerun md.trr");
  for (int c = 0; c < 4; c++) {
    const Column again = column_of(arena, "COLVAR", c);
    assert_int_equal(again.count, 3);
    for (int f = 0; f < 3; f++) NEAR(again.values[f], column_of(arena, "run", c).values[f], c == 2 ? 0.02 : 2e-6);
  }
  NEAR(column_of(arena, "run", 2).values[0], potential_in("md.edr", 0), 1e-3);
  make_pair("md", "hot", "UNITS ENERGY=kcal/mol\ne: ENERGY\nPRINT ARG=e FILE=COLVAR\n");
  SUCCEEDS(PAIR "-nsteps 0");
  NEAR(4.184 * column_of(arena, "a1/COLVAR.1", 1).mean, potential_in("a1/md.edr", 0), 1e-3);
}

TEST(several_domains_feel_the_same_bias) {
  need_plumed(METAD
              "\ng: GYRATION ATOMS=1-90:3\ne: ENERGY\nv: VOLUME\nRESTRAINT ARG=g,e,v AT=0,0,0 SLOPE=900,0.1,20\n"
              "PRINT ARG=d,g,e,v,m.bias STRIDE=5 FILE=COLVAR\n");
  SUCCEEDS(PLUMED "-s md -deffnm alone -nsteps 45");
  assert_int_equal(rename("COLVAR", "alone"), 0);
  SUCCEEDS(PLUMED "-s md -deffnm pieces -cpi -nsteps 20 -dd 3 1 1 -npme 1");
  SUCCEEDS(PLUMED "-s md -deffnm pieces -cpi -nsteps 25 -dd 3 1 1 -npme 1");
  expect_energies_like("pieces.edr", "alone.edr", 0.1, 1e-3);
  SUCCEEDS(PLUMED "-s md -deffnm again -rerun alone.trr -dd 1 2 1");
  NEAR(column_of(arena, "COLVAR", 2).values[1], column_of(arena, "alone", 2).values[9], 2e-6);
}

/* Four beads on springs of 1000 kJ/(mol nm^2) at 300 K. Half as much energy again makes them as cold as at 200 K, and
 * a constant force moves two of them towards each other. 800 samples are nearly independent. */
TEST(a_bias_on_the_energy_gives_the_known_distribution) {
  need_plumed(
      "e: ENERGY\nd: DISTANCE ATOMS=1,2 COMPONENTS\nRESTRAINT ARG=e,d.x AT=0,0 SLOPE=0.5,75\n"
      "PRINT ARG=e,d.x STRIDE=25 FILE=COLVAR\n");
  SUCCEEDS(PLUMED "-s replicas/stiff0 -deffnm md -nsteps 20000");
  const double shift = 75 / 1500.0;
  NEAR(column_of(arena, "COLVAR", 1).mean, 6 * BOLTZMANN * 200 + 1000 * shift * shift, 0.8);
  NEAR(column_of(arena, "COLVAR", 2).mean, 1 - 2 * shift, 0.008);
}

/* An ideal gas of 31 beads at 300 K and 10 bar, with 5 bar more from the bias's virial. */
TEST(a_bias_on_the_volume_gives_the_known_distribution) {
  need_plumed(text_of("v: VOLUME\nRESTRAINT ARG=v AT=0 SLOPE=%g\nPRINT ARG=v STRIDE=25 FILE=COLVAR\n",
                      5 / BAR_PER_ENERGY_DENSITY));
  SUCCEEDS(PLUMED "-s replicas/gas0 -deffnm md -nsteps 10000");
  NEAR(column_of(arena, "COLVAR", 1).mean / (BOLTZMANN * 300 * BAR_PER_ENERGY_DENSITY / 15), 32, 1.6);
}

/* Each hill is there once, and is as high as all before it and ref-t make it. */
static void expect_hills(Arena *arena, const char *file, int count) {
  const Column time = column_of(arena, file, 0);
  const double *centre = column_of(arena, file, 1).values;
  const double *height = column_of(arena, file, 3).values;
  assert_int_equal(time.count, count);
  for (int h = 0; h < count; h++) {
    double bias = 0;
    for (int before = 0; before < h; before++)
      bias += 0.8 * height[before] * exp(-pow((centre[h] - centre[before]) / 0.02, 2) / 2);
    NEAR(time.values[h], 0.02 * (h + 1), 1e-6);
    NEAR(0.8 * height[h], 2 * exp(-bias / (4 * BOLTZMANN * 300)), 0.02);
  }
}

TEST(hills_from_beyond_the_checkpoint_are_cut_off) {
  need_plumed(METAD "\nFLUSH STRIDE=10\n");
  SUCCEEDS(PLUMED "-deffnm md -nsteps 50");
  const Process process = start(PLUMED "-deffnm md -cpi -nsteps -1");
  const int64_t enough = size_of("HILLS") + 1000;
  WAIT_UNTIL(process, size_of("HILLS") > enough);
  send_signal(process, SIGKILL);
  ENDS(process, -SIGKILL);
  CONTAINS(SUCCEEDS(PLUMED "-deffnm md -cpi -nsteps 73"), "is now in bck.cut.HILLS");
  assert_true(size_of("bck.cut.HILLS") > 1000);
  SUCCEEDS(PLUMED "-deffnm md -cpi -nsteps 77 -cpt 0");
  expect_hills(arena, "HILLS", 20);
  assert_int_equal(rename("md_prev.cpt", "md.cpt"), 0);
  SUCCEEDS(PLUMED "-deffnm md -cpi -nsteps %d", 200 - (int)checkpoint_of("md.cpt").state.step);
  expect_hills(arena, "HILLS", 20);
}

TEST(outputs_do_not_go_on_without_their_bias) {
  need_plumed(METAD "\n");
  SUCCEEDS(PLUMED "-deffnm md -nsteps 53");
  REFUSES("md.cpt is from a run with -plumed", MDRUN "-deffnm md -cpi");
  assert_null(strstr(SUCCEEDS(MDRUN "-s md -deffnm free -cpi md.cpt -noappend -nsteps 1"), "Note"));

  const char *hills = contents_of("HILLS");
  assert_int_equal(remove("HILLS"), 0);
  REFUSES("HILLS has been removed", PLUMED "-deffnm md -cpi");
  const int64_t size = strstr(hills, "\n ") + 1 - hills;
  write_file("HILLS", hills, size);
  const char *before = fingerprint();
  REFUSES("HILLS has been cut short", PLUMED "-deffnm md -cpi");
  assert_string_equal(fingerprint(), before);
  CONTAINS(SUCCEEDS(PLUMED "-deffnm md -cpi -noappend -nsteps 0"), "HILLS has been rewritten");
  assert_true(size_of("HILLS") >= size);
}

/* The second job writes no checkpoint, as if it had been killed. */
TEST(files_that_plumed_itself_replaces_hold_no_restart_back) {
  need_plumed(METAD "GRID_MIN=0 GRID_MAX=2 GRID_WFILE=grid GRID_WSTRIDE=10\nPRINT ARG=d FILE=COLVAR RESTART=NO\n");
  SUCCEEDS(PLUMED "-deffnm md -nsteps 25");
  SUCCEEDS(PLUMED "-deffnm md -cpi -nsteps 25 -cpt -1");
  const char *said = SUCCEEDS(PLUMED "-deffnm md -cpi -nsteps 25");
  CONTAINS(said, "grid has been rewritten");
  CONTAINS(said, "COLVAR has been rewritten");
  expect_hills(arena, "HILLS", 5);
}

/* One limit is met while PLUMED writes, and the other only by the last bytes, which wait for the checkpoint. */
TEST(a_write_that_fails_within_plumed_gets_no_checkpoint) {
  need_plumed(METAD "\nDUMPATOMS ATOMS=1-195 FILE=atoms.xyz\n");
  SUCCEEDS(PLUMED "-deffnm md -nsteps 10");
  SUCCEEDS(PLUMED "-deffnm md -cpi -nsteps 20 -cpt -1");
  const int64_t size = size_of("atoms.xyz");
  for (int last = 0; last < 2; last++) {
    (void)remove("bck.cut.atoms.xyz");
    const Process process = start_with(PLUMED "-deffnm md -cpi -nsteps 20", -1, last ? size - 1 : size * 3 / 4);
    CONTAINS(ENDS(process, 1), "PLUMED could not write atoms.xyz");
    assert_int_equal(checkpoint_of("md.cpt").state.step, 10);
  }
  SUCCEEDS(PLUMED "-deffnm md -cpi -nsteps 20");
  assert_int_equal(size_of("atoms.xyz"), size);
  expect_hills(arena, "HILLS", 3);
}

TEST(plumed_can_end_the_run) {
  need_plumed("d: DISTANCE ATOMS=1,2\nCOMMITTOR ARG=d STRIDE=7 BASIN_LL1=0.5 BASIN_UL1=9 FILE=basin\n");
  CONTAINS(SUCCEEDS(PLUMED "-deffnm snap"), "as PLUMED asked");
  assert_int_equal(checkpoint_of("snap.cpt").state.step, 57);
  assert_true(size_of("snap.gro") > 0);
}

TEST(walkers_work_in_their_folders_and_share_hills) {
  make_pair("md", "hot",
            METAD
            "WALKERS_N=2 WALKERS_ID=@replicas:0,1 WALKERS_DIR=.. WALKERS_RSTRIDE=10\n"
            "p: CONSTANT VALUES=@replicas:{{1,2} {3,4}} # @replicas:\nPRINT ARG=p.* STRIDE=50 FILE=COLVAR\n");
  SUCCEEDS(PAIR "-nsteps 50 -cpnum");
  SUCCEEDS(PAIR "-nsteps 50 -cpi md_step50.cpt");
  SUCCEEDS(PAIR "-nsteps 20 -cpi md_step50.cpt");
  for (int w = 0; w < 2; w++) {
    assert_int_equal(column_of(arena, text_of("HILLS.%d", w), 0).count, 7);
    NEAR(column_of(arena, text_of("a%d/COLVAR.%d", w, w), 2).mean, 2 + 2 * w, 0);
    CONTAINS(contents_of(text_of("a%d/md.log", w)), text_of("Restarting from ../HILLS.%d", 1 - w));
  }
  put("a1/plumed.1.dat", "INCLUDE FILE=more.dat\n");
  put("a1/more.dat", METAD "WALKERS_MPI\n");
  REFUSES("WALKERS_MPI needs a process for each simulation", PAIR);
}

TEST(walkers_share_hills_through_mpi) {
  need_ranks();
  need_exceptions();
  make_pair("md", "hot", METAD "WALKERS_MPI\n");
  const Process first = finish(start("RANKS=2 " PAIR "-nsteps 50"));
  if (strstr(first.text, "compiled without MPI")) skip();
  assert_int_equal(first.code, 0);
  SUCCEEDS("RANKS=2 " PAIR "-nsteps 70 -cpi -cpt 0");
  assert_int_equal(rename("a1/md_prev.cpt", "a1/md.cpt"), 0);
  SUCCEEDS("RANKS=2 " PAIR "-nsteps 50 -cpi");
  assert_int_equal(column_of(arena, "a0/HILLS", 0).count, 2 * 15);
}

/* Equal replicas, each pulled its own way. The springs of both beads give way by 0.03 nm, and without the biases in
 * the acceptance all would swap and neither would. */
TEST(replicas_exchange_by_their_biases) {
  make_pair("replicas/stiff0", "replicas/stiff0",
            "d: DISTANCE ATOMS=1,2 COMPONENTS\nRESTRAINT ARG=d.x AT=0 SLOPE=@replicas:30,-30\n"
            "PRINT ARG=d.x STRIDE=5 FILE=COLVAR\n");
  for (int hamiltonian = 0; hamiltonian < 2; hamiltonian++) {
    SUCCEEDS(PAIR "-replex 5 -nsteps 20 %s", hamiltonian ? "-hrex" : "");
    const double apart = column_of(arena, "a1/COLVAR.1", 1).values[1] - column_of(arena, "a0/COLVAR.0", 1).values[1];
    NEAR(first_exchange_cost(), 60 * apart / (BOLTZMANN * 300), 2e-3);
  }
  SUCCEEDS(PAIR "-replex 5 -nsteps 5000");
  CONTAINS(contents_of("a0/md.log"), "Repl ex  0 x  1");
  assert_int_equal(column_of(arena, "a0/COLVAR.0", 1).count, 1001);
  NEAR(column_of(arena, "a0/COLVAR.0", 1).mean, 0.94, 0.015);
  NEAR(column_of(arena, "a1/COLVAR.1", 1).mean, 1.06, 0.015);

  put("a0/plumed.dat", "COORDINATION GROUPA=1-4 R_0=1 NLIST NL_CUTOFF=2 NL_STRIDE=4\n");
  REFUSES("multiple of PLUMED's NL_STRIDE", PAIR "-replex 5");
}

#define HALF_AS_MUCH_AGAIN "e: ENERGY\nRESTRAINT ARG=e AT=0 SLOPE=0.5\nPRINT ARG=e STRIDE=10 FILE=COLVAR\n"

/* The springs are twice as stiff in the second state. Free beads have no potential energy, whatever their masses. */
TEST(an_exchange_biases_the_potential_of_the_other_lambda_state) {
  make_pair("replicas/springs0", "replicas/springs1", HALF_AS_MUCH_AGAIN);
  SUCCEEDS(PAIR "-replex 10 -nsteps 11");
  const double rise = column_of(arena, "a1/COLVAR.1", 1).values[1] / 2 - column_of(arena, "a0/COLVAR.0", 1).values[1];
  NEAR(first_exchange_cost(), 1.5 * rise * (1 / 300.0 - 2 / 400.0) / BOLTZMANN, 2e-3);

  make_pair("replicas/heavy0", "replicas/heavy1", HALF_AS_MUCH_AGAIN);
  SUCCEEDS(MDRUN "-deffnm md -multidir a0 a1 -replex 10 -nsteps 11");
  const double unbiased = first_exchange_cost();
  SUCCEEDS(PAIR "-replex 10 -nsteps 11");
  NEAR(first_exchange_cost(), unbiased, 2e-3);
}

TEST(a_walk_among_lambda_states_may_watch_the_energy_but_not_bias_it) {
  static const char *const inputs[] = {"expanded", "awh/lambda"};
  for (size_t i = 0; i < COUNT_OF(inputs); i++) {
    const char *run = text_of(PLUMED "-s %s/../forces/data/%s -deffnm walk -nsteps 10", TEST_SOURCE_DIR, inputs[i]);
    need_plumed("e: ENERGY\nd: DISTANCE ATOMS=1,2\nRESTRAINT ARG=d AT=0 SLOPE=1\nPRINT ARG=e FILE=COLVAR\n");
    SUCCEEDS("%s", run);
    put("plumed.dat", HALF_AS_MUCH_AGAIN);
    REFUSES("a bias on PLUMED's ENERGY with moves among lambda states", "%s", run);
  }
}

int main(int argc, char **argv) {
  if (argc > 1) cmocka_set_test_filter(argv[1]);
  const struct CMUnitTest tests[] = {IN_FOLDER(what_is_missing_or_cannot_work_is_named),
                                     IN_FOLDER(plumeds_errors_are_the_runs),
                                     IN_FOLDER(it_loads_while_the_drivers_are_searched),
                                     IN_FOLDER(watching_changes_no_bit),
                                     IN_FOLDER(a_rerun_sees_what_the_run_saw),
                                     IN_FOLDER(several_domains_feel_the_same_bias),
                                     IN_FOLDER(a_bias_on_the_energy_gives_the_known_distribution),
                                     IN_FOLDER(a_bias_on_the_volume_gives_the_known_distribution),
                                     IN_FOLDER(hills_from_beyond_the_checkpoint_are_cut_off),
                                     IN_FOLDER(outputs_do_not_go_on_without_their_bias),
                                     IN_FOLDER(files_that_plumed_itself_replaces_hold_no_restart_back),
                                     IN_FOLDER(a_write_that_fails_within_plumed_gets_no_checkpoint),
                                     IN_FOLDER(plumed_can_end_the_run),
                                     IN_FOLDER(walkers_work_in_their_folders_and_share_hills),
                                     IN_FOLDER(walkers_share_hills_through_mpi),
                                     IN_FOLDER(replicas_exchange_by_their_biases),
                                     IN_FOLDER(an_exchange_biases_the_potential_of_the_other_lambda_state),
                                     IN_FOLDER(a_walk_among_lambda_states_may_watch_the_energy_but_not_bias_it)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
