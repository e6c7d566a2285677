/* Replica exchange. data/replicas/make-inputs.sh describes the ladders. */
#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/units.h"
#include "formats/pull_input.h"
#include "multisim/replica.h"
#include "run/shell.h"

enum { REPLICAS = 3 };

#define LADDER MDRUN "-deffnm md -multidir a0 a1 a2 "
#define OTHER MDRUN "-deffnm md -multidir b0 b1 b2 "

static void make_ladders(const char *name) {
  for (int r = 0; r < 2 * REPLICAS; r++)
    make_member(text_of("%c%d", 'a' + r / REPLICAS, r % REPLICAS), text_of("replicas/%s%d", name, r % REPLICAS));
}

/* Those that demux.pl reads. */
static const char *exchange_lines(const char *log) {
  const char *lines = "";
  for (const char *at = contents_of(log); (at = strstr(at + 1, "\nRepl ex"));)
    lines = text_of("%s%.*s", lines, 1 + (int)strcspn(at + 1, "\n"), at);
  return lines;
}

static void expect_same_ladders(void) {
  for (int r = 0; r < REPLICAS; r++) SAME_OUTPUTS(text_of("a%d/md", r), text_of("b%d/md", r));
  assert_string_equal(exchange_lines("a0/md.log"), exchange_lines("b2/md.log"));
}

static int column_of(const EnergyFile *file, const char *term) {
  int column = 0;
  while (strcmp(file->names[column], term) != 0) assert_true(++column < file->term_count);
  return column;
}

/* `term` over `scale` has the weight y^(n - 1) exp(-y), and so n as its mean and its variance. The bath and the
 * barostat make it forget in 0.5 ps, which gives the standard error. */
static void expect_mean(int replica, const char *term, double scale, int n) {
  enum { SETTLING_FRAMES = 25 };
  const double memory = 0.5;
  const double between_frames = 0.2;
  const EnergyFile file = energies_of(text_of("a%d/md.edr", replica));
  const int column = column_of(&file, term);
  const int frames = file.frame_count - SETTLING_FRAMES;
  double mean = 0;
  for (int f = SETTLING_FRAMES; f < file.frame_count; f++)
    mean += file.values[f * file.term_count + column] / scale / frames;
  const double standard_error = sqrt(n * 2 * memory / (frames * between_frames));
  print_message("Replica %d, %s: %.3f, for %d +- %.3f\n", replica, term, mean, n, standard_error);
  NEAR(mean, n, 3.5 * standard_error);
}

/* Two replicas with weights y^(n - 1) exp(-c y) accept twice as often as the steeper one has the larger y, which is an
 * incomplete beta function and so, for a whole n, a binomial tail. */
static double known_acceptance(int n, double steepness, double other) {
  const double x = fmin(steepness, other) / (steepness + other);
  double tail = 0;
  for (int k = n; k < 2 * n; k++)
    tail += tgamma(2 * n) / tgamma(k + 1) / tgamma(2 * n - k) * pow(x, k) * pow(1 - x, 2 * n - 1 - k);
  return 2 * tail;
}

static void expect_acceptance(int n, const double steepness[REPLICAS]) {
  const char *statistics = strstr(contents_of("a0/md.log"), "Replica exchange statistics\nRepl ");
  assert_non_null(statistics);
  const double attempts = strtod(strchr(statistics, '\n') + strlen("\nRepl"), NULL) / 2;
  static const char heading[] = "number of exchanges:\nRepl     0    1    2\nRepl";
  char *at = strstr(statistics, heading) + strlen(heading);
  for (int r = 1; r < REPLICAS; r++) {
    const double share = strtod(at, &at) / attempts;
    const double known = known_acceptance(n, steepness[r - 1], steepness[r]);
    print_message("Replicas %d and %d, acceptance: %.3f of %.0f, for %.3f\n", r - 1, r, share, attempts, known);
    /* Successive attempts are correlated, which about doubles the variance. */
    NEAR(share, known, 4 * sqrt(2 * known * (1 - known) / attempts));
  }
}

#ifdef __SANITIZE_ADDRESS__
#define SAMPLING_STEPS "1000"
#else
#define SAMPLING_STEPS "6000"
#endif

/* SALTUS_TEST_STEPS makes the statistics finer. */
static const char *sampling_steps(void) {
  return getenv("SALTUS_TEST_STEPS") ? getenv("SALTUS_TEST_STEPS") : SAMPLING_STEPS;
}

/* Exchanges come faster than the thermostat can mend what wrong ones would do. */
static void expect_springs(const char *ladder, const char *flags) {
  static const double temperatures[REPLICAS] = {300, 400, 450};
  static const double steepness[REPLICAS] = {1000 / 300.0, 2000 / 400.0, 1500 / 450.0};
  make_ladders(ladder);
  for (int pairs = 0; pairs <= 20; pairs += 20) {
    SUCCEEDS(LADDER "-replex 10 -nex %d -nsteps %s %s", pairs, sampling_steps(), flags);
    for (int r = 0; r < REPLICAS; r++) {
      expect_mean(r, "Potential", BOLTZMANN * temperatures[r], 6);
      expect_mean(r, "Kinetic En.", BOLTZMANN * temperatures[r], 6);
    }
    if (pairs == 0) expect_acceptance(6, steepness);
  }
  CONTAINS(contents_of("a1/md.log"), "\nOrder After Exchange: 2 0 1 \n");
}

TEST(springs_keep_their_distributions_in_temperature_and_lambda) {
  expect_springs("springs", "");
}

TEST(springs_keep_their_distributions_in_temperature_and_topology) {
  expect_springs("stiff", "-hrex");
}

TEST(a_gas_keeps_its_distributions_in_temperature_and_pressure) {
  static const double steepness[REPLICAS] = {10 / 300.0, 10 / 360.0, 8 / 360.0};
  make_ladders("gas");
  SUCCEEDS(LADDER "-replex 10 -nsteps %s", sampling_steps());
  for (int r = 0; r < REPLICAS; r++) expect_mean(r, "Volume", BOLTZMANN * BAR_PER_ENERGY_DENSITY / steepness[r], 32);
  expect_acceptance(32, steepness);
}

TEST(restarts_are_exact_at_and_between_exchanges) {
  make_ladders("water");
  SUCCEEDS(OTHER "-replex 14 -nsteps 100");
  CONTAINS(contents_of("b0/md.log"), "\nRepl  There are 3 replicas:\n");
  CONTAINS(contents_of("b0/md.log"), "\nReplica exchange at step 14 time 0.02800\nRepl 0 <-> 1  dE_term = ");
  CONTAINS(exchange_lines("b0/md.log"), "\nRepl ex  0 x  1    2\nRepl ex  0    1 x  2\n");
  static const int parts[] = {14, 1, 13, 17, 55};
  for (size_t i = 0; i < COUNT_OF(parts); i++) SUCCEEDS(LADDER "-replex 14 -cpi -nsteps %d", parts[i]);
  expect_same_ladders();

  SUCCEEDS(OTHER "-replex 14 -nsteps 14 -nobackup");
  assert_string_equal(exchange_lines("b0/md.log"), "");
}

TEST(replicas_that_share_launches_exchange_as_others_do) {
  make_ladders("water");
  SUCCEEDS(OTHER "-replex 14 -nsteps 100");
  SUCCEEDS("SALTUS_MERGE_ON_CPU=1 " LADDER "-replex 14 -nsteps 100");
  CONTAINS(contents_of("a0/md.log"), "Shared launches");
  expect_same_ladders();
}

/* At step 14, of the configuration that replica `source` wrote in the topology of replica `r`. */
static double rerun_energy(int r, int source) {
  SUCCEEDS(MDRUN "-s b%d/md.tpr -rerun b%d/md.trr -deffnm rerun -nobackup", r, source);
  const EnergyFile file = energies_of("rerun.edr");
  return file.values[file.term_count + column_of(&file, "Potential")];
}

TEST(other_topologies_exchange_by_their_cross_energies_and_restart_exactly) {
  make_ladders("charged");
  SUCCEEDS(OTHER "-replex 14 -hrex -nsteps 20 -notunepme");
  const char *term = strstr(contents_of("b0/md.log"), "dE_term =");
  assert_non_null(term);
  const double logged = strtod(term + strlen("dE_term ="), NULL);
  const double cost = rerun_energy(0, 1) + rerun_energy(1, 0) - rerun_energy(0, 0) - rerun_energy(1, 1);
  NEAR(logged, cost / (BOLTZMANN * 300), 1e-3);

  SUCCEEDS(OTHER "-replex 14 -hrex -nsteps 100 -nobackup");
  CONTAINS(exchange_lines("b0/md.log"), " x ");
  static const int parts[] = {14, 1, 30, 55};
  for (size_t i = 0; i < COUNT_OF(parts); i++) SUCCEEDS(LADDER "-replex 14 -hrex -cpi -nsteps %d", parts[i]);
  expect_same_ladders();

  make_member("a1", "replicas/stretched");
  REFUSES("-hrex needs the same atoms", MDRUN "-deffnm md -multidir a0 a1 -replex 14 -hrex");
}

TEST(replicas_stop_together_and_find_a_common_checkpoint) {
  make_ladders("water");
  for (int round = 0; round < 3; round++) {
    const int64_t enough = size_of("a1/md.xtc") + 8000;
    const Process process = start(LADDER "-replex 14 -cpi -nsteps -1 -cpt 0 -nobackup");
    WAIT_UNTIL(process, size_of("a1/md.xtc") > enough);
    send_signal(process, round == 1 ? SIGKILL : SIGTERM);
    ENDS(process, round == 1 ? -SIGKILL : 1);
  }
  assert_int_equal(checkpoint_of("a0/md.cpt").state.step, checkpoint_of("a2/md.cpt").state.step);
  /* As if the job had died before this one's last checkpoint. */
  assert_int_equal(rename("a1/md_prev.cpt", "a1/md.cpt"), 0);
  const int64_t step = checkpoint_of("a1/md.cpt").state.step;
  CONTAINS(SUCCEEDS(LADDER "-replex 14 -cpi -nsteps 20"), "goes on from a0/md_prev.cpt");
  SUCCEEDS(OTHER "-replex 14 -nsteps %" PRId64, step + 20);
  expect_same_ladders();
  assert_int_equal(remove("a1/md.cpt"), 0);
  REFUSES("Go on from a1/md_prev.cpt", LADDER "-replex 14 -cpi");
  assert_int_equal(remove("a1/md_prev.cpt"), 0);
  REFUSES("they start at steps", LADDER "-replex 14 -cpi");
}

/* Only a GPU's form of a run plans steps ahead, here past the vote at step 50. The replay of a0 strays, and that of a1
 * does not. */
TEST(replicas_stay_in_step_if_only_one_replay_strays) {
  if (!strstr(finish(start("devices")).text, "opencl:")) skip();
  make_ladders("water");
  SUCCEEDS(MDRUN "-deffnm md -multidir a0 -nsteps 48");
  SUCCEEDS("mdrun -device opencl -deffnm md -multidir a1 -nsteps 48");
  const char *said = SUCCEEDS("mdrun -device opencl -deffnm md -multidir a0 a1 -replex 56 -cpi -nsteps 12");
  CONTAINS(said, "a0: Note: the device");
  assert_null(strstr(said, "a1: Note: the device"));
  CONTAINS(exchange_lines("a0/md.log"), "Repl ex  0");
  assert_string_equal(exchange_lines("a0/md.log"), exchange_lines("a1/md.log"));
}

/* A folder in the draft's place stands for a full disk. The checkpoint is the run's last, or with -cpt 0 an earlier
 * one. */
TEST(replicas_go_back_to_the_beginning_if_one_has_no_first_checkpoint) {
  static const char *const flags[] = {"", "-cpt 0 -nobackup"};
  make_ladders("water");
  SUCCEEDS(OTHER "-replex 14 -nsteps 55");
  for (size_t i = 0; i < COUNT_OF(flags); i++) {
    for (int r = 0; r < REPLICAS; r++) (void)remove(text_of("a%d/md.cpt", r));
    assert_int_equal(mkdir("a1/md.cpt.tmp", S_IRWXU), 0);
    REFUSES("md.cpt.tmp", LADDER "-replex 14 -cpi -nsteps 55 %s", flags[i]);
    assert_true(size_of("a0/md.cpt") > 0 && size_of("a0/md_prev.cpt") < 0);
    assert_int_equal(remove("a1/md.cpt.tmp"), 0);
    CONTAINS(SUCCEEDS(LADDER "-replex 14 -cpi -nsteps 55 %s", flags[i]), "goes on from the beginning");
    expect_same_ladders();
  }
}

TEST(ranks_exchange_as_threads_do) {
  need_ranks();
  make_ladders("water");
  SUCCEEDS(OTHER "-replex 14 -nex 9 -reseed 5 -nsteps 100");
  SUCCEEDS("RANKS=2 " LADDER "-replex 14 -nex 9 -reseed 5 -nsteps 100");
  expect_same_ladders();
  make_ladders("charged");
  SUCCEEDS(OTHER "-replex 14 -hrex -nex 9 -nsteps 50");
  SUCCEEDS("RANKS=2 " LADDER "-replex 14 -hrex -nex 9 -nsteps 50");
  expect_same_ladders();
}

TEST(a_blow_up_ends_all_replicas) {
  make_member("a0", "unstable");
  make_member("a1", "unstable");
  REFUSES("nothing to exchange", MDRUN "-deffnm md -multidir a0 a1 -replex 10");
  make_ladders("gas");
  make_member("a2", "replicas/crushed");
  const char *said = REFUSES("saltus: a2: The system blew up", LADDER "-replex 1000 -nsteps -1");
  assert_null(strstr(said, "Another simulation"));
  CONTAINS(contents_of("a0/md.log"), "Error: Another simulation of the ensemble has failed.");
}

TEST(replicas_that_do_not_fit_are_refused) {
  static const char *const cases[][3] = {
      {"md", "nose", "a0 and a1 cannot exchange: they differ in tcoupl; "},
      {"replicas/gas0", "replicas/springs1", "they differ in the topology"},
      {"replicas/blinkered", "replicas/springs2", "Set calc-lambda-neighbors = -1"},
      {"hot", "late", "they start at steps 0 and 4294967203"},
      {"md", "unwise", "a1: -replex needs a canonical distribution"},
      {"snap", "md", "a0: -replex needs a thermostat"},
      {"steep", "steep", "saltus: -replex is for dynamics"},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    make_member("a0", cases[i][0]);
    make_member("a1", cases[i][1]);
    REFUSES(cases[i][2], MDRUN "-deffnm md -multidir a0 a1 -replex 10");
    assert_true(size_of("a0/md.log") < 0 && size_of("a1/md.log") < 0);
  }
}

static saltus_status compare_with(const RunInput *input, const Replica *other, saltus_error *error) {
  SCRATCH(Buffer, remarks, buffer_release);
  Replica pair[2] = {*other};
  TRY(replica_describe(input, 10, false, pair + 1, error));
  return replicas_compare(pair, (const char *[]){"a0", "a1"}, 2, false, remarks, error);
}

TEST(couplings_of_another_distribution_are_refused) {
  RunInput *input = sample_input(arena, "run/data/replicas/piston0.tpr");
  Parameters *p = &input->parameters;
  Replica first;
  OK(replica_describe(input, 10, false, &first, error));
  p->temperature_groups->ref_t = 310;
  OK(compare_with(input, &first, error));
  p->compressibility[2][2] = 0;
  p->temperature_groups->tau_t = 0;
  FAILS(compare_with(input, &first, error), UNSUPPORTED, "have a positive tau-t; where the compressibility is 0");
  p->pcoupl = PCOUPL_BERENDSEN;
  FAILS(compare_with(input, &first, error), UNSUPPORTED, "which pcoupl = Berendsen lacks");
  p->pcoupl = PCOUPL_C_RESCALE;
  FAILS(compare_with(input, &first, error), UNSUPPORTED, "an ensemble-temperature that is ref-t");
}

/* Two pairs of the beads whose masses change with lambda. The first change is one that does no harm. */
TEST(whatever_changes_the_energy_of_pulling_is_refused) {
  enum { HARMLESS, PBC_ATOM, BOUNDARY, TIME, MASSES, CHANGES };
  for (int change = HARMLESS; change < CHANGES; change++) {
    RunInput *input = sample_input(arena, "run/data/replicas/heavy0.tpr");
    Parameters *p = &input->parameters;
    int32_t atoms[] = {0, 1, 2, 3};
    PullGroup groups[] = {{.pbcatom = -1}, {2, atoms, NULL, 0}, {2, atoms + 2, NULL, 3}};
    PullCoord coordinate = {.group_count = 2, .groups = {1, 2}, .dim = {true}, .k = 100, .rate = change == TIME};
    Pull pull = {.ngroups = 3, .ncoords = 1, .groups = groups, .coords = &coordinate};
    p->method_inputs[PULL_INPUT] = &pull;
    Replica first;
    OK(replica_describe(input, 10, false, &first, error));
    p->tinit = 5;
    if (change == PBC_ATOM) groups[1].pbcatom = -1;
    if (change == BOUNDARY) groups[1].atom_count = 3, groups[2] = (PullGroup){1, atoms + 3, NULL, 3};
    if (change == MASSES) {
      p->fep.init_lambda_state = 1;
    } else {
      p->temperature_groups->ref_t = 310;
    }
    if (change == HARMLESS) {
      OK(compare_with(input, &first, error));
    } else {
      FAILS(compare_with(input, &first, error), UNSUPPORTED,
            change == MASSES ? "differ in the masses within a pull group" : "differ in pulling");
    }
  }
}

static void expect_own_noise(const char *launch) {
  make_member("a0", "replicas/charged0");
  make_member("a1", "replicas/charged0");
  make_member("b0", "replicas/charged0");
  make_member("b1", "replicas/reseeded");
  CONTAINS(SUCCEEDS("%s" MDRUN "-deffnm md -multidir a0 a1 -replex 14 -hrex -nsteps 30", launch),
           "a0 has the same ld-seed");
  SUCCEEDS("%s" MDRUN "-deffnm md -multidir b0 b1 -replex 14 -hrex -nsteps 30", launch);
  assert_false(same_bytes("a0/md.gro", "a1/md.gro"));
  assert_true(same_bytes("a0/md.gro", "b0/md.gro") && same_bytes("a1/md.gro", "b1/md.gro"));
}

TEST(replicas_with_one_seed_have_noise_of_their_own) {
  expect_own_noise("");
}

TEST(so_have_all_their_ranks) {
  need_ranks();
  expect_own_noise("RANKS=4 ");
}

/* Equal topologies always exchange. The second replica's thermostat has 2.5^2 times the mass, and its piston 3^2 times.
 * One step's acceleration is within the tolerance. */
TEST(coupling_variables_of_other_masses_keep_their_energy) {
  for (int r = 0; r < 2; r++) make_member(text_of("a%d", r), text_of("replicas/piston%d", r));
  SUCCEEDS(MDRUN "-deffnm md -multidir a0 a1 -replex 50 -hrex -nsteps 50");
  const State before[] = {checkpoint_of("a0/md.cpt").state, checkpoint_of("a1/md.cpt").state};
  SUCCEEDS(MDRUN "-deffnm md -multidir a0 a1 -replex 50 -hrex -nsteps 1 -cpi");
  for (int r = 0; r < 2; r++) {
    const State after = checkpoint_of(text_of("a%d/md.cpt", r)).state;
    NEAR(*after.vxi / *before[1 - r].vxi * pow(2.5, 2 * r - 1), 1, 0.2);
    NEAR(after.box_velocity[0][0] / before[1 - r].box_velocity[0][0] * pow(3, 2 * r - 1), 1, 0.2);
  }
}

TEST(other_masses_exchange_by_the_velocities_that_move) {
  for (int r = 0; r < 2; r++) make_member(text_of("a%d", r), text_of("replicas/heavy%d", r));
  SUCCEEDS(MDRUN "-deffnm md -multidir a0 a1 -replex 10 -nsteps 10");
  double cost = 0;
  for (int r = 0; r < 2; r++) {
    const State state = checkpoint_of(text_of("a%d/md.cpt", r)).state;
    for (int i = 0; i < 3 * state.atom_count; i++) cost += (r == 0 ? 10 : -10) * pow(state.v[i / 3][i % 3], 2) / 2;
  }
  SUCCEEDS(MDRUN "-deffnm md -multidir a0 a1 -replex 10 -nsteps 1 -cpi");
  const char *term = strstr(contents_of("a0/md.log"), "dE_term =");
  assert_non_null(term);
  NEAR(strtod(term + strlen("dE_term ="), NULL), cost / (BOLTZMANN * 300), 0.01);
}

int main(int argc, char **argv) {
  if (argc > 1) cmocka_set_test_filter(argv[argc - 1]);
  const struct CMUnitTest on_opencl[] = {IN_FOLDER(replicas_stay_in_step_if_only_one_replay_strays)};
  if (argc > 1 && strcmp(argv[1], "opencl") == 0) return cmocka_run_group_tests(on_opencl, NULL, NULL);
  const struct CMUnitTest tests[] = {IN_FOLDER(springs_keep_their_distributions_in_temperature_and_lambda),
                                     IN_FOLDER(springs_keep_their_distributions_in_temperature_and_topology),
                                     IN_FOLDER(a_gas_keeps_its_distributions_in_temperature_and_pressure),
                                     IN_FOLDER(restarts_are_exact_at_and_between_exchanges),
                                     IN_FOLDER(replicas_that_share_launches_exchange_as_others_do),
                                     IN_FOLDER(other_topologies_exchange_by_their_cross_energies_and_restart_exactly),
                                     IN_FOLDER(replicas_stop_together_and_find_a_common_checkpoint),
                                     IN_FOLDER(replicas_go_back_to_the_beginning_if_one_has_no_first_checkpoint),
                                     IN_FOLDER(ranks_exchange_as_threads_do),
                                     IN_FOLDER(a_blow_up_ends_all_replicas),
                                     IN_FOLDER(replicas_that_do_not_fit_are_refused),
                                     cmocka_unit_test(couplings_of_another_distribution_are_refused),
                                     cmocka_unit_test(whatever_changes_the_energy_of_pulling_is_refused),
                                     IN_FOLDER(replicas_with_one_seed_have_noise_of_their_own),
                                     IN_FOLDER(so_have_all_their_ranks),
                                     IN_FOLDER(coupling_variables_of_other_masses_keep_their_energy),
                                     IN_FOLDER(other_masses_exchange_by_the_velocities_that_move)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
