/* cos-acceleration, enforced rotation and test-particle insertion, against what GROMACS wrote for the same inputs. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "formats/rotation_input.h"
#include "formats/trajectory.h"
#include "methods/insertion/widom.h"
#include "run/shell.h"
#include "support/all_pairs.h"

#define DATA TEST_SOURCE_DIR "/data/driven/"

enum { MAX_COLUMNS = 64, MAX_ROWS = 1024 };

typedef struct Table {
  int rows, columns;
  double (*at)[MAX_COLUMNS];
} Table;

static Table table_of(Arena *arena, const char *name) {
  Table table = {.at = arena_take(arena, MAX_ROWS, sizeof *table.at, NULL)};
  for (const char *at = contents_of(name); *at; at = strchr(at, '\n') + 1) {
    if (*at == '@' || *at == '#') continue;
    for (table.columns = 0; *at != '\n'; table.columns++) {
      assert_true(table.rows < MAX_ROWS && table.columns < MAX_COLUMNS);
      table.at[table.rows][table.columns] = strtod(at, (char **)&at);
    }
    table.rows++;
  }
  return table;
}

/* Ours, once its legends and its shape are found to be those of the stored one. */
static Table table_like(Arena *arena, const char *name, Table *theirs) {
  const char *stored = text_of(DATA "%s", name);
  for (const char *at = contents_of(stored); (at = strstr(at, "\n@ s")) != NULL; at++) {
    if (at[4] != 'u') CONTAINS(contents_of(name), text_of("%.*s", 1 + (int)strcspn(at + 1, "\n"), at));
  }
  const Table ours = table_of(arena, name);
  *theirs = table_of(arena, stored);
  assert_true(ours.rows == theirs->rows && ours.columns == theirs->columns && ours.rows > 1);
  return ours;
}

static void expect_term(const char *stem, const char *term, double tolerance) {
  const EnergyFile ours = energies_of(text_of("%s.edr", stem)), theirs = energies_of(text_of(DATA "%s.edr", stem));
  assert_true(ours.frame_count == theirs.frame_count && ours.term_count == theirs.term_count);
  int column = 0;
  while (strcmp(theirs.names[column], term) != 0) assert_true(++column < theirs.term_count);
  assert_string_equal(ours.names[column], term);
  for (int k = column; k < ours.frame_count * ours.term_count; k += ours.term_count)
    expect_near(ours.values[k], theirs.values[k], tolerance, term, __FILE__, __LINE__);
}

static const char *mdrun(void) {
  return text_of("mdrun -nt 1 -notunepme -device %s", film_device());
}

/* The flow reaches 0.7 nm/ps, and then has the energy of 100 K. GROMACS takes the amplitude of the step before. */
TEST(plain_cosine_flow_is_driven_and_is_not_heat) {
  static const char *const inputs[] = {"cosine-weak", "cosine-extended"};
  for (size_t i = 0; i < COUNT_OF(inputs); i++) {
    SUCCEEDS("%s -s " DATA "%s -deffnm %s", mdrun(), inputs[i], inputs[i]);
    expect_term(inputs[i], "2CosZ*Vel-X", 1e-3);
    expect_term(inputs[i], "1/Viscosity", 1);
    expect_term(inputs[i], "Temperature", 1);
  }
}

TEST(plain_rotation_has_the_forces_of_all_twelve_potentials) {
  SUCCEEDS("%s -s " DATA "rotated -deffnm rotated", mdrun());
  Table stored;
  const Table table = table_like(arena, "rotated.xvg", &stored);
  for (int i = 0; i < table.rows * table.columns; i++) {
    const int row = i / table.columns, column = i % table.columns;
    const int own = column - 1 - ROTATION_TYPE_COUNT;
    if (own == 3 * ROTATION_FLEX_T || own == 3 * ROTATION_FLEX2_T) continue; /* GROMACS's fit about a tilted axis */
    expect_near(table.at[row][column], stored.at[row][column], 1e-3 * fabs(stored.at[row][column]) + 0.01,
                text_of("row %d, column %d", row, column), __FILE__, __LINE__);
  }
  expect_term("rotated", "COM Pull En.", 0.02);
  expect_term("rotated", "Pressure", 0.02);
  Trajectory *ours = NULL, *theirs = NULL;
  OK(trajectory_open("rotated.trr", &ours, error));
  OK(trajectory_open(DATA "rotated.trr", &theirs, error));
  for (int frame = 0; frame < 2; frame++) {
    const Frame *own = NULL, *other = NULL;
    OK(trajectory_next(ours, &own, error));
    OK(trajectory_next(theirs, &other, error));
    for (int i = 0; i < 3 * own->atom_count; i++)
      expect_near(own->f[i / 3][i % 3], other->f[i / 3][i % 3], 0.05, text_of("atom %d", i / 3), __FILE__, __LINE__);
  }
  trajectory_close(ours);
  trajectory_close(theirs);
}

TEST(a_run_in_pieces_has_the_bytes_of_a_whole_one) {
  static const char *const inputs[] = {"rotated", "cosine-extended"};
  for (size_t i = 0; i < COUNT_OF(inputs); i++) {
    SUCCEEDS("mdrun -device cpu -nt 2 -s " DATA "%s -deffnm whole%zu -nsteps 120", inputs[i], i);
    for (int steps = 30; steps <= 50; steps += 10)
      SUCCEEDS(MDRUN "-s " DATA "%s -deffnm pieces%zu -cpi -nsteps %d", inputs[i], i, steps);
    assert_true(same_bytes(text_of("pieces%zu.gro", i), text_of("whole%zu.gro", i)));
  }
  assert_true(same_bytes("pieces0.xvg", "whole0.xvg") && same_bytes("pieces0.trr", "whole0.trr"));
  assert_true(same_bytes("pieces1.edr", "whole1.edr"));
}

/* Groups that move many boxes at a speed for which the lists must be remade, and steps with them. */
TEST(a_group_is_followed_through_the_box_and_through_roll_backs) {
  RunInput *input = sample_input(arena, "forces/data/driven/rotated.tpr");
  Rotation *rotation = input->parameters.method_inputs[ROTATION_INPUT];
  const RotationGroup *all = rotation->groups;
  *rotation = (Rotation){2, 0, (RotationGroup[]){all[ROTATION_RM2_PF], all[ROTATION_FLEX_T]}};
  input->parameters.verlet_buffer_tolerance = 0.005;
  const Film resting = film_run(arena, input, (Script){.steps = 60, .every = 60});
  State moving;
  OK(state_clone(&input->state, arena, &moving, error));
  for (int atom = 0; atom < moving.atom_count; atom++) moving.v[atom][0] += 40, moving.v[atom][1] += 20;
  const Film film = film_run(arena, input, (Script){.steps = 60, .every = 60, .start = &moving});
  const double wanted = resting.shots[1].energies.term[INTERACTION_BIAS];
  assert_true(wanted > 10);
  NEAR(film.shots[1].energies.term[INTERACTION_BIAS], wanted, 1e-3 * wanted);
}

/* Of a table of insertions. From ENERGY on, they are means of an energy times the Boltzmann factor. */
enum { POTENTIAL = 1, FRAME_POTENTIAL, FACTOR, ENERGY = 5, TERMS };

/* The input, with all its atoms in one molecule that excludes nothing, at the first frame with the ion in the cavity.
 */
static RunInput *ion_in_cavity(Arena *arena, const char *name) {
  saltus_error *error = &(saltus_error){0};
  RunInput *input = sample_input(arena, text_of("forces/data/driven/%s.tpr", name));
  const int count = input->topology.atom_count;
  MoleculeType *water = mixture_molecule(input);
  MoleculeType all = {.atom_count = count, .atoms = test_memory(arena, count, sizeof(Atom))};
  all.exclusions.start = test_memory(arena, count + 1, sizeof *all.exclusions.start);
  for (int i = 0; i < count - 1; i++) all.atoms[i] = water->atoms[i % 3];
  all.atoms[count - 1] = input->topology.molecule_types[input->topology.blocks[1].type].atoms[0];
  *water = all;
  Trajectory *frames = NULL;
  const Frame *frame = NULL;
  OK(trajectory_open(DATA "cavity.trr", &frames, error));
  OK(trajectory_next(frames, &frame, error));
  input->state.box = frame->box;
  memcpy(input->state.x, frame->x, count * sizeof *frame->x);
  trajectory_close(frames);
  return input;
}

/* The ion's Coulomb energy with the water is the part of the whole system's that is odd in its charge. */
TEST(plain_insertion_at_one_point_has_the_exact_energies) {
  for (int has_waves = 0; has_waves < 2; has_waves++) {
    const char *name = has_waves ? "ion-pme" : "ion-field";
    SUCCEEDS("%s -s " DATA "%s -deffnm %s -rerun " DATA "cavity.trr", mdrun(), name, name);
    const double *row = table_of(arena, text_of("%s.xvg", name)).at[0];
    RunInput *input = ion_in_cavity(arena, name);
    const Shot shot = {.box = input->state.box, .x = input->state.x};
    Atom *atoms = mixture_molecule(input)->atoms, *ion = atoms + input->topology.atom_count - 1;
    const Exact cation = all_pairs_of_shot(arena, input, &shot);
    ion->charge = -ion->charge;
    ion->type = atoms[1].type; /* a hydrogen has no Lennard-Jones */
    const Exact anion = all_pairs_of_shot(arena, input, &shot);
    const double vdw = cation.energy[INTERACTION_LJ] - anion.energy[INTERACTION_LJ];
    const double coulomb = (cation.potential - anion.potential - vdw) / 2;
    const double *terms = row + TERMS; /* with PME, of two energy groups */
    NEAR((has_waves ? terms[0] + terms[1] : terms[0]) / row[FACTOR], vdw, 1e-3);
    NEAR((has_waves ? terms[2] + terms[3] + terms[4] : terms[1]) / row[FACTOR], coulomb, 3e-3);
    NEAR(row[FRAME_POTENTIAL], vdw + coulomb + (has_waves ? 0 : terms[2] / row[FACTOR]), 3e-3);
  }
  assert_true(size_of("ion-pme.edr") < 0 && size_of("ion-pme_tpidist.xvg") > 0);
  REFUSES("test-particle insertion with this input needs", MDRUN "-s " DATA "ion-pme -rerun " DATA "solvent.trr");
  REFUSES("without -rerun", MDRUN "-s " DATA "ion-pme");
}

static saltus_status keep_potential(void *self, int file, double time, const double *readings, saltus_error *error) {
  (void)file, (void)time, (void)error;
  *(double *)self = readings[WIDOM_FRAME_POTENTIAL];
  return SALTUS_OK;
}

/* Without the background that makes the frame neutral, the ion's energy would depend on ewald-rtol. */
TEST(plain_insertion_into_a_charged_frame_counts_its_background) {
  const RunInput *placed = ion_in_cavity(arena, "ion-pme");
  double potentials[2];
  for (int i = 0; i < 2; i++) {
    RunInput *input = sample_input(arena, "forces/data/driven/ion-pme.tpr");
    input->parameters.ewald_rtol = i == 0 ? 1e-5 : 1e-7;
    mixture_molecule(input)->atoms->charge += 0.02F;
    Simulation *simulation = NULL;
    void *widom = NULL;
    const SimulationOptions options = {.device = film_device(), .host_threads = 1, .evaluate_only = true};
    OK(simulation_create(input, &options, &simulation, error));
    OK(widom_analysis.create(simulation_system(simulation), simulation_device(simulation), &widom, error));
    OK(widom_analysis.take(widom, 0, &placed->state.box, (const float(*)[3])placed->state.x,
                           &(Rows){potentials + i, keep_potential}, error));
    simulation_destroy(simulation);
  }
  NEAR(potentials[0], potentials[1], 0.01);
}

/* With shifted Lennard-Jones and a conducting reaction field, at `offset` from the cavity. */
static double ion_energy(const RunInput *input, const double offset[3]) {
  const int last = input->topology.atom_count - 1;
  const Atom *atoms = mixture_molecule(input)->atoms, *ion = atoms + last;
  const double cutoff = input->parameters.rcoulomb;
  const float *cavity = input->state.x[last];
  const double place[3] = {cavity[0] + offset[0], cavity[1] + offset[1], cavity[2] + offset[2]};
  double energy = -0.75 * COULOMB_FACTOR * ion->charge * ion->charge / cutoff;
  for (int i = 0; i < last; i++) {
    const float *x = input->state.x[i];
    double d[3];
    nearest_image(&input->state.box, (double[]){x[0], x[1], x[2]}, place, d);
    const double r = sqrt(d[0] * d[0] + d[1] * d[1] + d[2] * d[2]);
    if (r >= cutoff) continue;
    const LennardJones c = input->topology.lj[ion->type * input->topology.type_count + atoms[i].type];
    energy += c.c12 * (pow(r, -12) - pow(cutoff, -12)) - c.c6 * (pow(r, -6) - pow(cutoff, -6));
    energy += COULOMB_FACTOR * ion->charge * atoms[i].charge * (1 / r + 0.5 * r * r / pow(cutoff, 3) - 1.5 / cutoff);
  }
  return energy;
}

/* The mean is over a spiral of points that fills the sphere evenly. */
TEST(a_cavity_is_sampled_evenly) {
  enum { POINTS = 1000 };
  SUCCEEDS(MDRUN "-s " DATA "ion-sphere -rerun " DATA "cavity.trr");
  const RunInput *input = ion_in_cavity(arena, "ion-sphere");
  const double kt = BOLTZMANN * 300;
  double factor = 0;
  for (int i = 0; i < POINTS; i++) {
    const double r = input->parameters.rtpi * cbrt((i + 0.5) / POINTS);
    const double z = 2 * fmod(i * 0.7548776662, 1) - 1, turn = 2 * PI * i * 0.5698402910;
    const double across = r * sqrt(1 - z * z);
    factor += exp(-ion_energy(input, (double[]){across * cos(turn), across * sin(turn), r * z}) / kt) / POINTS;
  }
  assert_true(fabs(-kt * log(factor) - ion_energy(input, (double[3]){0})) > 0.5);
  NEAR(table_of(arena, "tpi.xvg").at[0][FRAME_POTENTIAL], -kt * log(factor), 0.1);
  SUCCEEDS("mdrun -device cpu -nt 2 -s " DATA "ion-sphere -tpi again -rerun " DATA "cavity.trr");
  assert_true(same_bytes("again.xvg", "tpi.xvg"));
}

/* A frame's chemical potential has an error near 0.05 kJ/mol, and a small Coulomb term one of 10%. */
TEST(random_places_and_orientations_give_the_chemical_potential_of_gromacs) {
  static const char *const inputs[] = {"dipole-pme", "dipole-field"};
  for (size_t i = 0; i < COUNT_OF(inputs); i++) {
    const char *said = SUCCEEDS(MDRUN "-s " DATA "%s -deffnm %s -rerun " DATA "solvent.trr", inputs[i], inputs[i]);
    Table theirs;
    const Table ours = table_like(arena, text_of("%s.xvg", inputs[i]), &theirs);
    for (int row = 0; row < ours.rows; row++) {
      NEAR(ours.at[row][FRAME_POTENTIAL], theirs.at[row][FRAME_POTENTIAL], 0.1);
      for (int column = ENERGY; column < ours.columns; column++) {
        const double wanted = theirs.at[row][column] / theirs.at[row][FACTOR];
        NEAR(ours.at[row][column] / ours.at[row][FACTOR], wanted, 0.25 * fabs(wanted));
      }
    }
    NEAR(strtod(strstr(said, "<mu> =") + 6, NULL), theirs.at[1][POTENTIAL], 0.08);
    const Table distribution = table_of(arena, text_of("%s_tpidist.xvg", inputs[i]));
    double weight = 0;
    for (int row = 0; row < distribution.rows; row++) weight += distribution.at[row][2];
    NEAR(weight / 100000, 1, 0.01);
  }
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {IN_FOLDER(plain_cosine_flow_is_driven_and_is_not_heat),
                                     IN_FOLDER(plain_rotation_has_the_forces_of_all_twelve_potentials),
                                     IN_FOLDER(a_run_in_pieces_has_the_bytes_of_a_whole_one),
                                     cmocka_unit_test(a_group_is_followed_through_the_box_and_through_roll_backs),
                                     IN_FOLDER(plain_insertion_at_one_point_has_the_exact_energies),
                                     cmocka_unit_test(plain_insertion_into_a_charged_frame_counts_its_background),
                                     IN_FOLDER(a_cavity_is_sampled_evenly),
                                     IN_FOLDER(random_places_and_orientations_give_the_chemical_potential_of_gromacs)};
  return film_main(argc, argv, tests, COUNT_OF(tests));
}
