/* Walls, and the cell between them, which has no images along z. */
#include <string.h>

#include "base/units.h"
#include "forces/probe.h"

static const Box SLAB = {{{2.6, 0, 0}, {0.7, 2.5, 0}, {0, 0, 3}}};

/* Atoms alternate between the walls, from `nearest` outwards. */
static RunInput *near_walls(Arena *arena, WallType type, double linear_from, double nearest) {
  RunInput *input = mixture_create(arena, (Recipe){.seed = 4, .box = SLAB, .chains = 6, .type_count = 3});
  mixture_add_walls(arena, input, type, linear_from);
  for (int i = 0; i < 6; i++) {
    const double distance = nearest + 0.04 * i;
    input->state.x[i][0] = 0.4F * (float)i;
    input->state.x[i][2] = (float)(i % 2 ? SLAB.m[2][2] - distance : distance);
  }
  return input;
}

TEST(walls_are_gradients) {
  const WallType types[] = {WALL_9_3, WALL_10_4, WALL_12_6};
  for (size_t t = 0; t < COUNT_OF(types); t++) {
    probe_expect_gradient(arena, near_walls(arena, types[t], -1, 0.26), "wall", 6, VIRIAL_DIAGONAL);
    probe_expect_gradient(arena, near_walls(arena, types[t], 0.27, -0.1), "linear wall", 6, VIRIAL_NONE);
  }
}

TEST(a_wall_is_a_half_space_or_a_plane_of_atoms) {
  const double ring = 1e-3;
  for (int plane = 0; plane < 2; plane++) {
    RunInput *input = mixture_create(arena, (Recipe){.seed = 1, .box = SLAB, .chains = 1, .type_count = 3});
    mixture_add_walls(arena, input, plane ? WALL_10_4 : WALL_9_3, -1);
    const double z = input->state.x[0][2] = 0.25F;
    const LennardJones lj = input->topology.lj[mixture_molecule(input)->atoms[0].type];
    double wanted = 0;
    for (int shell = 0; shell < 40000; shell++) {
      const double r = z + (shell + 0.5) * ring;
      wanted += 30 * 2 * PI * r * (plane ? 1 : r - z) * ring * (lj.c12 * pow(r, -12) - lj.c6 * pow(r, -6));
    }
    const Still still = probe_still(arena, input);
    const double lower = still.readings[4 + 1];
    assert_true(fabs(wanted) > 0.1);
    NEAR(lower, wanted, 1e-3 * fabs(wanted));
    NEAR(lower + still.readings[8 + 1], still.potential, 1e-5);
  }
}

/* Walls of the type without Lennard-Jones leave a periodic system with empty space, even if atoms lie beyond them. */
TEST(a_slab_is_a_stretched_box_without_images) {
  const Recipe recipe = {.seed = 2, .box = SLAB, .waters = 150, .chains = 60, .longest = 4, .charge = 0.5};
  Still stills[2];
  int count = 0;
  for (int walled = 0; walled < 2; walled++) {
    RunInput *input = mixture_create(arena, recipe);
    Parameters *p = &input->parameters;
    count = input->topology.atom_count;
    for (int i = 0; i < count; i++) {
      /* The recipe spreads atoms over images. Bring each next to the one before it, or else into the box. */
      float *z = &input->state.x[i][2];
      const float beside = i > 0 ? *z - 3 * rintf((*z - z[-3]) / 3) : 0;
      *z = i > 0 && fabsf(beside - z[-3]) < 0.16F ? beside : *z - 3 * floorf(*z / 3 + 0.2F);
    }
    input->state.box.m[2][2] = 9;
    mixture_use_pme(input);
    p->fourier_n[2] = 72;
    for (int i = 0; !walled && i < count; i++) input->state.x[i][2] += 3;
    p->ewald_geometry = EWALD_GEOMETRY_3DC;
    if (walled) {
      mixture_add_walls(arena, input, WALL_9_3, -1);
      p->wall_atomtype[0] = p->wall_atomtype[1] = 3;
      input->state.box = SLAB;
    }
    stills[walled] = probe_still(arena, input);
  }
  NEAR(stills[1].potential, stills[0].potential, 1e-5 * fabs(stills[0].potential) + 1e-2);
  for (int i = 0; i < 3 * count; i++) NEAR(stills[1].f[i / 3][i % 3], stills[0].f[i / 3][i % 3], 0.05);
}

TEST(perturbed_atoms_feel_the_walls_of_both_states) {
  RunInput *input = near_walls(arena, WALL_9_3, -1, 0.24);
  Atom *atoms = mixture_molecule(input)->atoms;
  for (int i = 0; i < 3; i++) atoms[i].type_b = atoms[i].type == 2 ? 0 : 2;
  const double lambdas[LAMBDA_COUNT][PROBE_STATES] = {[LAMBDA_VDW] = {0.1, 0.4, 0.9}};
  probe_use_states(arena, input, lambdas);
  assert_int_equal(probe_expect_slopes(arena, input, "walls"), 1 << LAMBDA_VDW);
  probe_expect_gradient(arena, input, "perturbed walls", 6, VIRIAL_DIAGONAL);
}

TEST(position_restraints_between_walls_have_the_slope_of_their_energy) {
  for (int scaling = 0; scaling < REFCOORD_SCALING_COUNT; scaling++) {
    RunInput *input = near_walls(arena, WALL_9_3, -1, 0.4);
    Parameters *p = &input->parameters;
    MoleculeBlock *block = input->topology.blocks;
    double centre[1][3] = {{0}};
    p->refcoord_scaling = scaling;
    p->posres_com_count = 1;
    p->posres_com = p->posres_com_b = centre;
    block->reference = test_memory(arena, 6, sizeof *block->reference);
    block->reference_b = test_memory(arena, 6, sizeof *block->reference);
    for (int i = 0; i < 6; i++) {
      const InteractionParameters spring = {.type = INTERACTION_POSITION_RESTRAINT,
                                            .real = {0, 0, 0, 10, 20, 300, 0, 0, 0, 30, 0, 100}};
      mixture_add_term(arena, input, spring, &i);
      block->reference[i][2] = input->state.x[i][2] + 0.1F;
      block->reference_b[i][2] = input->state.x[i][2] - 0.2F;
    }
    probe_use_states(arena, input, (const double[LAMBDA_COUNT][PROBE_STATES]){[LAMBDA_RESTRAINT] = {0, 0.25, 1}});
    assert_int_equal(probe_expect_slopes(arena, input, refcoord_scaling_names[scaling]), 1 << LAMBDA_RESTRAINT);
  }
}

TEST(an_atom_beyond_a_hard_wall_is_named) {
  const RunInput *input = near_walls(arena, WALL_9_3, -1, -0.01);
  Simulation *simulation = NULL;
  Report report;
  mixture_molecule(input)->atoms[0].type = mixture_molecule(input)->atoms[0].type_b = 0;
  OK(simulation_create(input, &(SimulationOptions){.device = film_device(), .host_threads = 1, .evaluate_only = true},
                       &simulation, error));
  assert_int_equal(simulation_evaluate(simulation, &SLAB, (const float(*)[3])input->state.x, &report, error),
                   SALTUS_ERROR_UNSTABLE);
  assert_non_null(strstr(error->message, "beyond a wall, at atom 1 "));
  simulation_destroy(simulation);
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(walls_are_gradients),
      cmocka_unit_test(a_wall_is_a_half_space_or_a_plane_of_atoms),
      cmocka_unit_test(a_slab_is_a_stretched_box_without_images),
      cmocka_unit_test(perturbed_atoms_feel_the_walls_of_both_states),
      cmocka_unit_test(position_restraints_between_walls_have_the_slope_of_their_energy),
      cmocka_unit_test(an_atom_beyond_a_hard_wall_is_named),
  };
  return film_main(argc, argv, tests, COUNT_OF(tests));
}
