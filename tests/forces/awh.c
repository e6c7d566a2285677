/* AWH on four beads, whose free energies are known: see data/awh/make-inputs.sh. */
#include <string.h>

#include "base/units.h"
#include "forces/probe.h"
#include "formats/pull_input.h"
#include "methods/awh/plan.h"
#include "output/settings.h"
#include "run/shell.h"

#define DATA TEST_SOURCE_DIR "/data/awh/"

static const double KT = BOLTZMANN * 300;

/* The arrays of a bias in an energy file, after those of its points' values. */
enum { PMF, BIAS, VISITS, WEIGHT, TARGET, METRIC, FRICTION };

typedef struct Profile {
  int count, dimensions;
  const double *head, *values;
} Profile;

static const double *column(Profile profile, int which) {
  return profile.values + (size_t)(profile.dimensions + which) * profile.count;
}

/* The `index`th in the file, counting on through its frames. */
static Profile profile_of(const EnergyFile *file, const RunInput *input, int index) {
  Profile profile = {.head = file->extras};
  for (int i = 0; i <= index; i++) {
    if (i > 0) profile.head = column(profile, FRICTION + tensor_size(profile.dimensions));
    const Bias bias = awh_plan(&input->parameters, i % awh_input(&input->parameters)->nbias);
    profile = (Profile){bias.point_count, bias.dimensions, profile.head, profile.head + 3};
  }
  assert_true(column(profile, FRICTION + tensor_size(profile.dimensions)) <= file->extras + file->extra_count);
  return profile;
}

static RunInput *beads(Arena *arena, const char *name) {
  char path[64];
  (void)snprintf(path, sizeof path, "forces/data/awh/%s.tpr", name);
  return sample_input(arena, path);
}

/* These are in kT. A second dimension is lambda. */
static double torsion_pmf(Profile profile, int point) {
  static const double lambdas[] = {0, 0.3, 0.7, 1};
  const double lambda = profile.dimensions > 1 ? lambdas[(int)profile.values[profile.count + point]] : 0;
  return (7 - 6 * lambda) * (1 + cos((profile.values[point] - 60) * PI / 180)) / KT;
}

static double bond_pmf(Profile profile, int point) {
  return 4000 * pow(profile.values[point] - 0.3, 2) / KT - 2 * log(profile.values[point]);
}

/* The root-mean-square error, apart from a constant, is below a fifth of the PMF's own spread. */
static void expect_pmf(Profile profile, double (*exact)(Profile, int)) {
  double sums[4] = {0};
  for (int point = 0; point < profile.count; point++) {
    const double miss = column(profile, PMF)[point] - exact(profile, point);
    sums[0] += miss / profile.count;
    sums[1] += miss * miss / profile.count;
    sums[2] += exact(profile, point) / profile.count;
    sums[3] += pow(exact(profile, point), 2) / profile.count;
  }
  NEAR(sqrt(sums[1] - sums[0] * sums[0]), 0, 0.2 * sqrt(sums[3] - sums[2] * sums[2]));
}

static double mean_of(Profile profile, int which) {
  double sum = 0;
  for (int point = 0; point < profile.count; point++) sum += column(profile, which)[point];
  return sum / profile.count;
}

/* The targets, the initial stage, user data and transformations. The friction's blocks are not GROMACS's. */
TEST(short_runs_have_the_numbers_of_gromacs) {
  static const char *const names[] = {"cutoff", "local"};
  for (size_t n = 0; n < COUNT_OF(names); n++) {
    SUCCEEDS(MDRUN "-s " DATA "%s -deffnm md -awh " DATA "start.xvg", names[n]);
    const RunInput *input = beads(arena, names[n]);
    const EnergyFile ours = energies_of("md.edr");
    const EnergyFile theirs = energies_of(text_of(DATA "%s.edr", names[n]));
    assert_true(ours.layout_count == theirs.layout_count && ours.term_count == theirs.term_count);
    assert_memory_equal(ours.layout, theirs.layout, theirs.layout_count * sizeof(int));
    for (int k = 0; k < theirs.frame_count * theirs.term_count; k++) {
      if (strstr(theirs.names[k % theirs.term_count], "COM Pull")) NEAR(ours.values[k], theirs.values[k], 0.01);
    }
    for (int index = 0; index < 6; index++) {
      const Profile got = profile_of(&ours, input, index);
      const Profile wanted = profile_of(&theirs, input, index);
      for (int k = 0; got.head + k < column(got, METRIC); k++) NEAR(got.head[k], wanted.head[k], 5e-3);
    }
    if (n == 0) CONTAINS(contents_of("md.log"), "awh2: covering at t = ");
  }
}

TEST(both_potentials_find_the_exact_pmf) {
  static const char *const names[] = {"umbrella", "convolved"};
  for (size_t n = 0; n < COUNT_OF(names); n++) {
    SUCCEEDS(MDRUN "-s " DATA "%s -deffnm md", names[n]);
    const EnergyFile file = energies_of("md.edr");
    expect_pmf(profile_of(&file, beads(arena, names[n]), 2), torsion_pmf);
    expect_pmf(profile_of(&file, beads(arena, names[n]), 3), bond_pmf);
    CONTAINS(contents_of("md.log"), "awh1: out of the initial stage at t = ");
  }
  const RunInput *input = beads(arena, "convolved");
  const EnergyFile ours = energies_of("md.edr");
  const EnergyFile theirs = energies_of(DATA "convolved.edr");
  for (int index = 2; index < 4; index++)
    NEAR(mean_of(profile_of(&ours, input, index), FRICTION) / mean_of(profile_of(&theirs, input, index), FRICTION), 1,
         0.4);
  const Profile scaled = profile_of(&ours, input, 3);
  for (int point = 0; point < scaled.count; point++)
    NEAR(column(scaled, TARGET)[point], column(scaled, METRIC)[point], 1e-3);
}

TEST(lambda_is_a_dimension) {
  SUCCEEDS(MDRUN "-s " DATA "lambda -deffnm md");
  const EnergyFile file = energies_of("md.edr");
  expect_pmf(profile_of(&file, beads(arena, "lambda"), 1), torsion_pmf);
  CONTAINS(contents_of("md.xvg"), "Thermodynamic state");
  CONTAINS(contents_of("md.log"), "potential-provider             = awh");
}

/* The pieces end before, at and after samples and updates. */
static void expect_pieces_like_whole(const char *options, const char *folder) {
  static const int pieces[] = {29, 1, 1, 69, 20, 33};
  SUCCEEDS(MDRUN "%s -deffnm whole -nsteps 153", options);
  for (size_t i = 0; i < COUNT_OF(pieces); i++)
    assert_null(strstr(SUCCEEDS(MDRUN "%s -deffnm pieces -cpi -nsteps %d", options, pieces[i]), "not bit for bit"));
  assert_true(same_bytes(text_of("%swhole.gro", folder), text_of("%spieces.gro", folder)));
  const Checkpoint checkpoints[] = {checkpoint_of(text_of("%swhole.cpt", folder)),
                                    checkpoint_of(text_of("%spieces.cpt", folder))};
  assert_true(checkpoints[0].extension_size == checkpoints[1].extension_size && checkpoints[0].extension_size > 4000);
  assert_memory_equal(checkpoints[0].extension, checkpoints[1].extension, checkpoints[0].extension_size);
}

TEST(a_run_in_pieces_has_the_bytes_of_a_whole_one) {
  expect_pieces_like_whole("-s " DATA "cutoff", "");
  SAME_OUTPUTS("pieces", "whole");
}

TEST(so_has_one_along_lambda) {
  expect_pieces_like_whole("-s " DATA "lambda", "");
  assert_true(same_bytes("pieces.xvg", "whole.xvg"));
}

/* The second bias is not shared. */
TEST(walkers_share_a_bias) {
  make_member("a", "../../forces/data/awh/walker1");
  make_member("b", "../../forces/data/awh/walker2");
  SUCCEEDS(MDRUN "-multidir a b -deffnm md");
  const RunInput *input = beads(arena, "walker1");
  const EnergyFile files[] = {energies_of("a/md.edr"), energies_of("b/md.edr")};
  const Profile shared = profile_of(&files[0], input, 2);
  expect_pmf(shared, torsion_pmf);
  assert_memory_equal(column(shared, BIAS), column(profile_of(&files[1], input, 2), BIAS),
                      (size_t)(FRICTION - BIAS) * shared.count * sizeof(double));
  assert_true(column(profile_of(&files[0], input, 3), BIAS)[0] != column(profile_of(&files[1], input, 3), BIAS)[0]);
  CONTAINS(contents_of("b/md.log"), "awh1: out of the initial stage");
  expect_pieces_like_whole("-multidir a b -s md", "b/");
  make_member("b", "../../forces/data/awh/convolved");
  REFUSES("all need it", MDRUN "-multidir a b -s md -deffnm other");
  make_member("b", "../../forces/data/awh/crossed");
  REFUSES("Only those of the same number can be shared", MDRUN "-multidir a b -s md -deffnm other");
}

TEST(walkers_of_one_input_part_or_are_warned) {
  for (int noisy = 0; noisy < 2; noisy++) {
    make_member("a", noisy ? "../../forces/data/awh/walker1" : "../../forces/data/awh/noiseless");
    make_member("b", noisy ? "../../forces/data/awh/walker1" : "../../forces/data/awh/noiseless");
    CONTAINS(SUCCEEDS(MDRUN "-multidir a b -deffnm md -nsteps 100"),
             noisy ? "a has the same ld-seed" : "each sample counts twice");
    assert_int_equal(same_bytes("a/md.gro", "b/md.gro"), !noisy);
  }
}

/* The offset cancels the potential's jumps. What is left is of first order in the time step, as the forces jump too. */
TEST(plain_updates_conserve_the_energy) {
  RunInput *input = beads(arena, "cutoff");
  input->parameters.dt = 0.0005;
  for (int is_umbrella = 0; is_umbrella < 2; is_umbrella++) {
    Awh *awh = input->parameters.method_inputs[AWH_INPUT];
    awh->is_umbrella = is_umbrella;
    const Film film = film_run_repeatably(arena, input, (Script){.steps = 233});
    double offset = 0;
    for (int b = 0; b < 2; b++)
      offset +=
          ((const BiasHead *)(film.last.modules->values + awh_plan(&input->parameters, b).first_state))->energy_offset;
    assert_true(fabs(offset) > 1);
    for (const Shot *shot = film.shots; shot < film.shots + film.count; shot++)
      NEAR(shot->energies.term[INTERACTION_TOTAL_ENERGY], film.shots->energies.term[INTERACTION_TOTAL_ENERGY],
           0.05 * fabs(offset));
  }
}

static double samples_in(const RunInput *input, const State *state) {
  const Bias bias = awh_plan(&input->parameters, 0);
  const double *values = state->modules[state->module_count - 1].values;
  double sum = 0;
  for (int point = 0; point < bias.point_count; point++)
    sum += values[field_place(&bias, FIELD_WEIGHT) + point] +
           values[field_place(&bias, field_new(&bias) + NEW_WEIGHT) + point];
  return sum;
}

/* Lists for a cold gas fail their check, and steps are done again. So is a step whose state a run starts from. */
TEST(no_sample_counts_twice) {
  RunInput *input = mixture_create(arena, (Recipe){.seed = 3, .chains = 200, .type_count = 1, .temperature = 5});
  Parameters *p = &input->parameters;
  const Parameters *given = &beads(arena, "cutoff")->parameters;
  Pull *pull = p->method_inputs[PULL_INPUT] = given->method_inputs[PULL_INPUT];
  Awh *awh = p->method_inputs[AWH_INPUT] = given->method_inputs[AWH_INPUT];
  p->variables = given->variables;
  p->variable_count = pull->ncoords = awh->nbias = awh->biases->ndim = 1;
  awh->biases->dims->start = -(awh->biases->dims->end = 180);
  p->ensemble_temperature_setting = ENSEMBLE_TEMPERATURE_CONSTANT;
  p->ensemble_temperature = 300;
  p->verlet_buffer_tolerance = 0.005;
  memcpy(input->state.x, (float[][3]){{0, 0.4F, 0}, {0, 0, 0}, {0.4F, 0, 0}, {0.4F, 0, 0.4F}},
         4 * sizeof *input->state.x);
  for (int i = 0; i < 4; i++) mixture_molecule(input)->atoms[i].mass = mixture_molecule(input)->atoms[i].mass_b = 1000;
  probe_remove_lennard_jones(input);
  State hot;
  OK(state_clone(&input->state, arena, &hot, error));
  for (int i = 12; i < 3 * hot.atom_count; i++) hot.v[i / 3][i % 3] *= 30;
  const Film film = film_run(arena, input, (Script){.steps = 62, .start = &hot});
  assert_true(film.last.list_level > 0);
  NEAR(samples_in(input, &film.last), 31, 1e-9);
  const Film later = film_run(arena, input, (Script){.steps = 4, .start = &film.last});
  NEAR(samples_in(input, &later.last), 33, 1e-9);
}

TEST(bad_user_data_is_refused) {
  static const char *const cases[][2] = {{"0.2 0 1\n", "fewer than two rows"},
                                         {"0.2 0 1\n0.4 0\n", "line 2"},
                                         {"0.2 0 1\n0.4 0 1 1\n", "line 2"},
                                         {"0.2 0 1\n0.4 nan 1\n", "finite numbers"},
                                         {"0.2 0 1\n0.4 0 -1\n", "negative weight"},
                                         {"0.2 0 0\n0.4 0 0\n", "are zero"},
                                         {"0.2 0 1\n0.21 0 1\n0.4 0 1\n", "even, ascending steps"},
                                         {"0.4 0 1\n0.2 0 1\n", "even, ascending steps"},
                                         {"0.2 0 1\n0.25 0 1\n", "do not span"}};
  REFUSES("awhinit1.xvg, for awh2-user-data", MDRUN "-s " DATA "local");
  for (size_t c = 0; c < COUNT_OF(cases); c++) {
    write_file("awhinit1.xvg", cases[c][0], strlen(cases[c][0]));
    REFUSES(cases[c][1], MDRUN "-s " DATA "local");
  }
  const char *outside =
      "@ as gmx awh -more has it\n0.2 0 9 9 9 0 9\n0.25 0 9 9 9 1 9\n0.3 0 9 9 9 0 9\n0.35 0 9 9 9 0 9\n0.4 0 9 9 9 "
      "0\n";
  write_file("awhinit1.xvg", outside, strlen(outside));
  SUCCEEDS(MDRUN "-s " DATA "local -nsteps 0");
  const EnergyFile file = energies_of("ener.edr");
  const Profile profile = profile_of(&file, beads(arena, "local"), 1);
  for (int point = 0; point < profile.count; point++)
    assert_true((column(profile, TARGET)[point] > 0) == (profile.values[point] < 0.275));
}

TEST(user_data_is_not_overwritten_by_the_samples) {
  static const char rows[] = "-180 0 0 1\n-180 3 0 1\n0 0 0 1\n0 3 0 1\n";
  write_file("md.xvg", rows, strlen(rows));
  REFUSES("md.xvg is both read as user data and written", MDRUN "-s " DATA "informed -deffnm md -nobackup -nsteps 1");
  for (int job = 0; job < 2; job++) SUCCEEDS(MDRUN "-s " DATA "informed -deffnm md -dhdl dhdl -cpi -nsteps 1");
  assert_string_equal(contents_of("md.xvg"), rows);
}

static int never_ends(void *self, int64_t step) {
  (void)self, (void)step;
  return 0;
}

TEST(what_cannot_be_honoured_is_refused) {
  RunInput *input = beads(arena, "convolved");
  Parameters *p = &input->parameters;
  FAILS(simulation_check(input, true, error), UNSUPPORTED, "awh = yes in a minimisation or with -rerun");
  FAILS(settings_check((Settings){.temperature = 310}, p, error), UNSUPPORTED, "AWH");
  AwhDimension *bond = awh_input(p)->biases[1].dims;
  bond->start += 1;
  bond->end += 1;
  Simulation *simulation = NULL;
  OK(simulation_create(input, &(SimulationOptions){.device = film_device(), .host_threads = 1}, &simulation, error));
  FAILS(simulation_run(simulation, &input->state, true, &(Observer){.wants = never_ends}, error), UNSTABLE,
        "left its grid");
  simulation_destroy(simulation);
  AwhBias *biases = awh_input(p)->biases;
  biases[0].share_group = biases[1].share_group = 1;
  biases->dims->cover_diameter = 1;
  input->file_version = 122;
  FAILS(simulation_check(input, false, error), UNSUPPORTED, "with the same share-group");
  CONTAINS(error->message, "which has it in radians");
  bond->force_constant = 1e30;
  FAILS(simulation_check(input, false, error), UNSUPPORTED, "over 4,000,000 points");
  bond->coord_index = 7;
  FAILS(simulation_check(input, false, error), UNSUPPORTED, "is not an external-potential of awh");
  p->method_inputs[AWH_INPUT] = NULL;
  p->variables->uses = 0;
  FAILS(simulation_check(input, false, error), UNSUPPORTED, "external-potential, except for one dimension of AWH");
}

/* As GROMACS reads them. Without AWH they would be those of half a step before. */
TEST(with_velocity_verlet_the_input_has_the_velocities_of_its_first_step) {
  RunInput *input = beads(arena, "convolved");
  input->parameters.integrator = INTEGRATOR_MD_VV;
  input->parameters.continuation = true;
  const Film film = film_run(arena, input, (Script){.steps = 2});
  assert_memory_equal(film.shots[0].v, input->state.v, film.atom_count * sizeof *input->state.v);
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      IN_FOLDER(short_runs_have_the_numbers_of_gromacs),
      IN_FOLDER(both_potentials_find_the_exact_pmf),
      IN_FOLDER(lambda_is_a_dimension),
      IN_FOLDER(a_run_in_pieces_has_the_bytes_of_a_whole_one),
      IN_FOLDER(so_has_one_along_lambda),
      IN_FOLDER(walkers_share_a_bias),
      IN_FOLDER(walkers_of_one_input_part_or_are_warned),
      cmocka_unit_test(plain_updates_conserve_the_energy),
      cmocka_unit_test(no_sample_counts_twice),
      cmocka_unit_test(with_velocity_verlet_the_input_has_the_velocities_of_its_first_step),
      IN_FOLDER(bad_user_data_is_refused),
      IN_FOLDER(user_data_is_not_overwritten_by_the_samples),
      cmocka_unit_test(what_cannot_be_honoured_is_refused)};
  return film_main(argc, argv, tests, COUNT_OF(tests));
}
