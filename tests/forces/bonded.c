/* Each listed form alone, on a few chains that cross the faces of a skewed box. */
#include <string.h>

#include "base/units.h"
#include "forces/bonded/bonded.h"
#include "forces/probe.h"
#include "methods/free_energy/perturbed.h"
#include "model/perturbation.h"

enum { CHAINS = 3, LENGTH = 5, ATOMS = CHAINS * LENGTH, CMAP_SIZE = 24, TABLE_ROWS = 181 };

#define TERM(name, integer, ...)       \
  {                                    \
    INTERACTION_##name, {{integer}}, { \
      { __VA_ARGS__ }                  \
    }                                  \
  }

/* The links are 0.15 nm long and meet at 103 to 126 degrees. Where a form has a B state, that follows the A state. */
static const InteractionParameters TERMS[] = {
    TERM(BOND, 0, 0.12, 2e4, 0.14, 1e4),
    TERM(G96_BOND, 0, 0.0144, 5e5, 0.04, 2e5),
    TERM(MORSE, 0, 0.12, 100, 20, 0.14, 60, 15),
    TERM(CUBIC_BOND, 0, 0.12, 1e4, -5),
    TERM(HARMONIC_POTENTIAL, 0, 0.2, 1e4, 0.1, 3e3),
    TERM(FENE_BOND, 0, 0.2, 1e3),
    TERM(RESTRAINT_POTENTIAL, 0, 0.2, 0.3, 0.4, 1e3, 0.25, 0.35, 0.5, 2e3),
    TERM(RESTRAINT_POTENTIAL, 0, 0.02, 0.05, 0.3, 1e3, 0.03, 0.1, 0.4, 3e3),
    TERM(RESTRAINT_POTENTIAL, 0, 0.02, 0.05, 0.1, 1e3, 0.01, 0.03, 0.12, 3e3),
    TERM(ANGLE, 0, 90, 300, 140, 100),
    TERM(G96_ANGLE, 0, 0.1, 300, -0.9, 100),
    TERM(RESTRICTED_ANGLE, 0, 140, 50, 140, 50),
    TERM(LINEAR_ANGLE, 0, 5e3, 0.4, 2e3, 0.7),
    TERM(CROSS_BOND_BOND, 0, 0.12, 0.2, 1e4),
    TERM(CROSS_BOND_ANGLE, 0, 0.12, 0.13, 0.3, 1e4),
    TERM(UREY_BRADLEY, 0, 90, 300, 0.2, 1e4, 130, 200, 0.3, 4e3),
    TERM(QUARTIC_ANGLE, 0, 90, 1, 20, 100, -50, 80),
    TERM(PROPER_DIHEDRAL, 3, 20, 5, 70, 9),
    TERM(PROPER_DIHEDRAL, -2, 50, 5, 50, 0),
    TERM(PROPER_DIHEDRAL, 7, 30, 1, 10, 2), /* longer than the series of a CPU's vectors */
    TERM(RB_DIHEDRAL, 0, 9, 12, -13, -3, 26, -31, 1, -2, 3, 4, -5, 6),
    TERM(RESTRICTED_DIHEDRAL, 0, 100, 1, 100, 1),
    TERM(CBT_DIHEDRAL, 0, 5, 2, -3, 1, 4, -2, 5, 2, -3, 1, 4, -2),
    TERM(FOURIER_DIHEDRAL, 0, 3, -2, 6, 4, -1, 0, 0, 1, 2, 0, 3, 0),
    TERM(IMPROPER_DIHEDRAL, 0, 10, 20, 30, 5),
    TERM(PERIODIC_IMPROPER, 2, 180, 10, 160, 3),
    TERM(CMAP, 0, 0),
    TERM(TABULATED_BOND, 0, 3, 7),
    TERM(TABULATED_BOND_NO_EXCLUSION, 0, 3, 1),
    TERM(TABULATED_ANGLE, 0, 3, 7),
    TERM(TABULATED_DIHEDRAL, 0, 3, 7),
    TERM(LJ_14, 0, 1e-4, 1e-9, 2e-4, 4e-9),
    TERM(LJC_14_Q, 0, 0.5, 0.3, -0.4, 1e-4, 1e-9),
    TERM(LJC_PAIR_NB, 0, 0.3, 0.4, 1e-4, 1e-9),
    TERM(POLARIZATION, 0, 1e-3),
    TERM(ANHARMONIC_POLARIZATION, 0, 1e-2, 0.1, 1e6),
    TERM(THOLE_POLARIZATION, 0, 2.6, 1e-3, 2e-3),
    TERM(POSITION_RESTRAINT, 0, 0, 0, 0, 100, 200, 300, 0, 0, 0, 500, 0, 100),
    TERM(FLAT_BOTTOM_RESTRAINT, FLAT_BOTTOM_SPHERE, 0, 0, 0, 0.1, 500),
    TERM(FLAT_BOTTOM_RESTRAINT, FLAT_BOTTOM_SPHERE, 0, 0, 0, -0.6, 500),
    TERM(FLAT_BOTTOM_RESTRAINT, FLAT_BOTTOM_CYLINDER_X, 0, 0, 0, 0.1, 500),
    TERM(FLAT_BOTTOM_RESTRAINT, FLAT_BOTTOM_CYLINDER_Y, 0, 0, 0, 0.1, 500),
    TERM(FLAT_BOTTOM_RESTRAINT, FLAT_BOTTOM_CYLINDER_Z, 0, 0, 0, 0.1, 500),
    TERM(FLAT_BOTTOM_RESTRAINT, FLAT_BOTTOM_X, 0, 0, 0, 0.1, 500),
    TERM(FLAT_BOTTOM_RESTRAINT, FLAT_BOTTOM_Y, 0, 0, 0, 0.1, 500),
    TERM(FLAT_BOTTOM_RESTRAINT, FLAT_BOTTOM_Z, 0, 0, 0, -0.4, 500),
    TERM(DISTANCE_RESTRAINT, 0, 0.02, 0.05, 0.3, 1),
    TERM(DISTANCE_RESTRAINT, 0, 0.02, 0.05, 0.08, 1),
    TERM(DISTANCE_RESTRAINT, 0, 0.3, 0.4, 0.5, 1),
    TERM(ANGLE_RESTRAINT, 2, 20, 10, 60, 30),
    TERM(ANGLE_RESTRAINT_Z, 1, 20, 10, 60, 30),
    TERM(DIHEDRAL_RESTRAINT, 0, 10, 5, 20, 30, 15, 5),
};

static void add_cmap(Arena *arena, Topology *topology) {
  const double radian = PI / 180;
  topology->cmap_count = 1;
  topology->cmap_size = CMAP_SIZE;
  topology->cmap = test_memory(arena, (size_t)CMAP_SIZE * CMAP_SIZE, sizeof(CmapPoint));
  for (int i = 0; i < CMAP_SIZE; i++) {
    for (int j = 0; j < CMAP_SIZE; j++) {
      const double phase = 2 * PI * (i + 2 * j) / CMAP_SIZE;
      topology->cmap[i * CMAP_SIZE + j] = (CmapPoint){5 * sin(phase), 5 * radian * cos(phase), 10 * radian * cos(phase),
                                                      -10 * radian * radian * sin(phase)};
    }
  }
}

static void add_table(Arena *arena, Topology *topology, int atom_count) {
  const double spacing[] = {0.002, 1, 2};
  BondedTable *table = topology->tables = test_memory(arena, 1, sizeof *table);
  topology->table_count = 1;
  *table = (BondedTable){atom_count,
                         0,
                         TABLE_ROWS,
                         spacing[atom_count - 2],
                         test_memory(arena, TABLE_ROWS, sizeof(double)),
                         test_memory(arena, TABLE_ROWS, sizeof(double))};
  for (int i = 0; i < TABLE_ROWS; i++) {
    const double rate = 2 * PI / (TABLE_ROWS - 1);
    table->energy[i] = 2 + cos(rate * i);
    table->force[i] = rate * sin(rate * i) / table->spacing;
  }
}

static void add_references(Arena *arena, RunInput *input) {
  MoleculeBlock *block = input->topology.blocks;
  block->reference = test_memory(arena, ATOMS, sizeof *block->reference);
  block->reference_b = test_memory(arena, ATOMS, sizeof *block->reference);
  for (int i = 0; i < 3 * ATOMS; i++) {
    block->reference[i / 3][i % 3] = input->state.x[i / 3][i % 3] + (i % 2 ? 0.2F : -0.25F);
    block->reference_b[i / 3][i % 3] = input->state.x[i / 3][i % 3] + 0.1F;
  }
}

static RunInput *chains_with(Arena *arena, InteractionParameters term) {
  const int size = interaction_info[term.type].atom_count;
  const double charge = term.type == INTERACTION_LJ_14 || (term.type >= INTERACTION_POLARIZATION &&
                                                           term.type <= INTERACTION_ANHARMONIC_POLARIZATION)
                            ? 0.3
                            : 0;
  RunInput *input = mixture_create(
      arena,
      (Recipe){
          .seed = 3, .box = SKEWED_BOX, .chains = CHAINS, .shortest = LENGTH, .links = LINKS_NONE, .charge = charge});
  probe_remove_lennard_jones(input);
  input->parameters.disre = DISRE_SIMPLE;
  input->parameters.disre_fc = 1000;
  for (int i = 0; i < ATOMS; i++) {
    for (int d = 0; d < 3; d++) input->state.x[i][d] += (float)(SKEWED_BOX.m[i % 3][d] * (i % 2));
  }
  for (int first = 0; first < ATOMS; first++) {
    if (first % LENGTH + size > LENGTH) continue;
    mixture_add_term(arena, input, term, (int[]){first, first + 1, first + 2, first + 3, first + 4});
  }
  /* The pairs of one restraint share their parameters. */
  TermList *averaged = &mixture_molecule(input)->terms[INTERACTION_DISTANCE_RESTRAINT];
  for (int t = 0; t < averaged->count; t++) averaged->parameter[t] = averaged->parameter[t - t % 2];
  add_cmap(arena, &input->topology);
  if (size >= 2 && size <= 4) add_table(arena, &input->topology, size);
  add_references(arena, input);
  return input;
}

static void expect_gradient(Arena *arena, const RunInput *input, InteractionType type) {
  const InteractionInfo *info = &interaction_info[type];
  probe_expect_gradient(arena, input, info->topology_name, ATOMS, info->atom_count == 1 ? VIRIAL_NONE : VIRIAL_WHOLE);
}

TEST(every_form_is_the_gradient_of_its_energy) {
  /* The second leaves out a torque, and is compared with GROMACS in polarisation.c. */
  bool tried[INTERACTION_COUNT] = {[INTERACTION_CONNECTION] = true, [INTERACTION_WATER_POLARIZATION] = true};
  for (size_t t = 0; t < COUNT_OF(TERMS); t++) {
    expect_gradient(arena, chains_with(arena, TERMS[t]), TERMS[t].type);
    tried[TERMS[t].type] = true;
  }
  for (int type = 0; type < INTERACTION_COUNT; type++) assert_int_equal(tried[type], bonded_supports(type));
}

/* The virial is taken about the point that moves with the box. */
TEST(position_restraints_have_the_virial_of_their_refcoord_scaling) {
  const InteractionParameters terms[] = {TERM(POSITION_RESTRAINT, 0, 0, 0, 0, 100, 200, 300),
                                         TERM(FLAT_BOTTOM_RESTRAINT, FLAT_BOTTOM_SPHERE, 0, 0, 0, 0.1, 500)};
  for (int i = 0; i < 2 * REFCOORD_SCALING_COUNT; i++) {
    RunInput *input = chains_with(arena, terms[i % 2]);
    Parameters *p = &input->parameters;
    double centre[1][3] = {{0.5, 0.25, 0.125}};
    input->state.box = (Box){{{8, 0, 0}, {0, 8, 0}, {0, 0, 8}}};
    p->refcoord_scaling = i / 2;
    p->posres_com_count = 1;
    p->posres_com = p->posres_com_b = centre;
    for (int k = 0; k < 3 * ATOMS; k++) {
      float *reference = &input->topology.blocks->reference[k / 3][k % 3];
      if (p->refcoord_scaling == REFCOORD_SCALING_ALL) *reference /= 8;
      if (p->refcoord_scaling == REFCOORD_SCALING_COM) *reference -= (float)(8 * centre[0][k % 3]);
    }
    probe_expect_gradient(arena, input, refcoord_scaling_names[i / 2], ATOMS, VIRIAL_DIAGONAL);
  }
}

TEST(excluded_pairs_are_the_gradient_of_their_energy) {
  for (int ewald = 0; ewald < 2; ewald++) {
    RunInput *input = mixture_create(arena, (Recipe){.seed = 5,
                                                     .box = SKEWED_BOX,
                                                     .chains = 1,
                                                     .shortest = 4,
                                                     .links = LINKS_NONE,
                                                     .charge = 1,
                                                     .type_count = 1});
    /* With so few waves, the reciprocal sum does not cancel their forces. */
    if (ewald) input->parameters.coulombtype = COULOMB_EWALD;
    for (int d = 0; d < 3; d++) input->parameters.fourier_n[d] = 1;
    probe_expect_gradient(arena, input, "excluded pairs", 4, VIRIAL_WHOLE);
  }
}

/* The first and last states must be the two sets of parameters without free energy. */
TEST(every_perturbed_form_has_its_slope_and_its_end_states) {
  static const double lambdas[LAMBDA_COUNT][PROBE_STATES] = {
      [LAMBDA_VDW] = {0, 0.25, 1}, [LAMBDA_BONDED] = {0, 0.375, 1}, [LAMBDA_RESTRAINT] = {0, 0.625, 1}};
  /* Excluded pairs have no parameters of their own; tests/forces/perturbed.c has them. */
  bool tried[INTERACTION_COUNT] = {[INTERACTION_COULOMB] = true, [INTERACTION_LJ] = true};
  for (size_t t = 0; t < COUNT_OF(TERMS); t++) {
    const InteractionType type = TERMS[t].type;
    if (!interaction_is_perturbed(&TERMS[t])) continue;
    tried[type] = true;
    RunInput *input = chains_with(arena, TERMS[t]);
    const double in_a = probe_still(arena, input).potential;
    probe_use_states(arena, input, lambdas);
    expect_gradient(arena, input, type);
    const bool restrains = strstr(interaction_info[type].energy_name, "Rest");
    const int component = type == INTERACTION_LJ_14 ? LAMBDA_VDW : restrains ? LAMBDA_RESTRAINT : LAMBDA_BONDED;
    assert_int_equal(probe_expect_slopes(arena, input, interaction_info[type].topology_name), 1 << component);

    InteractionParameters b = TERMS[t];
    memcpy(b.real, b.real + interaction_info[type].state_size, interaction_info[type].state_size * sizeof(double));
    RunInput *plain_b = chains_with(arena, b);
    plain_b->topology.blocks->reference = plain_b->topology.blocks->reference_b;
    const double in_b = probe_still(arena, plain_b).potential;
    const Still still = probe_still(arena, input);
    NEAR(still.potential + modules_foreign_energy(input, still.readings, 0), in_a, 1e-4 + 1e-5 * fabs(in_a));
    NEAR(still.potential + modules_foreign_energy(input, still.readings, 2), in_b, 1e-4 + 1e-5 * fabs(in_b));
  }
  for (int type = 0; type < INTERACTION_COUNT; type++) assert_int_equal(tried[type], perturbed_supports(type));
}

TEST(a_bond_beyond_its_table_is_a_blow_up) {
  RunInput *input = chains_with(arena, (InteractionParameters)TERM(TABULATED_BOND, 0, 3, 3));
  input->topology.tables->count = 50;
  Simulation *simulation = NULL;
  OK(simulation_create(input, &(SimulationOptions){.device = film_device(), .evaluate_only = true}, &simulation,
                       error));
  FAILS(simulation_evaluate(simulation, &input->state.box, (const float(*)[3])input->state.x, &(Report){0}, error),
        UNSTABLE, "absurdly large");
  simulation_destroy(simulation);
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_form_is_the_gradient_of_its_energy),
      cmocka_unit_test(position_restraints_have_the_virial_of_their_refcoord_scaling),
      cmocka_unit_test(excluded_pairs_are_the_gradient_of_their_energy),
      cmocka_unit_test(every_perturbed_form_has_its_slope_and_its_end_states),
      cmocka_unit_test(a_bond_beyond_its_table_is_a_blow_up),
  };
  return film_main(argc, argv, tests, COUNT_OF(tests));
}
