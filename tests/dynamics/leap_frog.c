/* Leap-frog's options, against the plain integrator of the tests. */
#include "support/leap_frog.h"

#include <math.h>
#include <string.h>

static const Box BRICK = {{{2.4, 0, 0}, {0, 2.6, 0}, {0, 0, 2.8}}};
static const Box SKEWED = {{{2.6, 0, 0}, {0.7, 2.6, 0}, {-0.5, 0.9, 2.6}}};

static Film expect_exact_and_repeatable(Arena *arena, const RunInput *input) {
  film_run_repeatably(arena, input, (Script){.steps = 45, .every = 19});
  return leap_frog_expect(arena, input, 45);
}

static void allow_shear(Parameters *p) {
  const double ref_p[3][3] = {{1, 900, -400}, {900, 500, 700}, {-400, 700, -300}};
  for (int i = 0; i < 9; i++) {
    p->ref_p[i / 3][i % 3] = ref_p[i / 3][i % 3];
    p->compressibility[i / 3][i % 3] = 2e-5 + 1e-5 * (floor(i / 3.0) + i % 3);
  }
}

TEST(anisotropic_barostats_shear_the_box) {
  for (Pcoupl kind = PCOUPL_BERENDSEN; kind <= PCOUPL_PARRINELLO_RAHMAN; kind++) {
    RunInput *input = mixture_smooth_liquid(arena, SKEWED);
    mixture_use_barostat(input, kind, PCOUPLTYPE_ANISOTROPIC, 3);
    allow_shear(&input->parameters);
    const Film film = expect_exact_and_repeatable(arena, input);
    assert_true(fabs(film.last.box.m[2][1] - SKEWED.m[2][1]) > 1e-3);
  }
}

TEST(a_box_that_shears_too_far_is_folded_back) {
  RunInput *input = mixture_smooth_liquid(arena, (Box){{{2.6, 0, 0}, {1.3, 2.6, 0}, {0, 0, 2.6}}});
  mixture_use_barostat(input, PCOUPL_BERENDSEN, PCOUPLTYPE_ANISOTROPIC, 3);
  allow_shear(&input->parameters);
  input->parameters.ref_p[1][0] = input->parameters.ref_p[0][1] = -5000;
  const Film film = film_run_repeatably(arena, input, (Script){.steps = 45, .every = 5});
  assert_true(film.last.box.m[1][0] < -1.25);
  rods_expect(input, &film.shots[film.count - 1], 1e-3);
}

TEST(surface_tension) {
  RunInput *input = mixture_smooth_liquid(arena, BRICK);
  mixture_use_barostat(input, PCOUPL_BERENDSEN, PCOUPLTYPE_SURFACE_TENSION, 3);
  input->parameters.ref_p[0][0] = input->parameters.ref_p[1][1] = 2000;
  input->parameters.tau_p = 0.3;
  assert_true(expect_exact_and_repeatable(arena, input).last.box.m[0][0] > BRICK.m[0][0] + 5e-3);
}

/* At a fixed height, C-rescale with a surface tension is the semi-isotropic one with that much less lateral pressure.
 */
TEST(surface_tension_lowers_the_lateral_pressure_of_c_rescale) {
  RunInput *input = mixture_smooth_liquid(arena, BRICK);
  Parameters *p = &input->parameters;
  mixture_use_barostat(input, PCOUPL_C_RESCALE, PCOUPLTYPE_SURFACE_TENSION, 3);
  p->compressibility[2][2] = 0;
  p->ref_p[0][0] = p->ref_p[1][1] = 2000;
  const Film tense = film_run(arena, input, (Script){.steps = 30, .every = 100});
  p->pcoupltype = PCOUPLTYPE_SEMIISOTROPIC;
  p->ref_p[0][0] = p->ref_p[1][1] = p->ref_p[2][2] - 2000 / BRICK.m[2][2];
  const Film plain = film_run(arena, input, (Script){.steps = 30, .every = 100});
  NEAR(tense.last.box.m[0][0], plain.last.box.m[0][0], 2e-6);
  assert_true(fabs(tense.last.box.m[0][0] - BRICK.m[0][0]) > 2e-4);
}

TEST(annealing_once_and_periodically) {
  for (Tcoupl kind = TCOUPL_BERENDSEN; kind <= TCOUPL_NOSE_HOOVER; kind++) {
    RunInput *input = mixture_smooth_liquid(arena, BRICK);
    Parameters *p = &input->parameters;
    mixture_divide(arena, input, GROUP_TEMPERATURE, 3, 15);
    p->tcoupl = kind;
    p->nsttcouple = 3;
    p->tinit = 0.0105;
    const TemperatureGroup schedules[] = {{.annealing = ANNEALING_SINGLE,
                                           .annealing_npoints = 4,
                                           (double[]){0, 0.17, 0.17, 0.22},
                                           (double[]){200, 600, 100, 400}},
                                          {.annealing = ANNEALING_PERIODIC,
                                           .annealing_npoints = 3,
                                           (double[]){0, 0.02, 0.05},
                                           (double[]){150, 700, 200}}};
    for (int g = 0; g < 2; g++) {
      const TemperatureGroup plain = p->temperature_groups[g];
      p->temperature_groups[g] = schedules[g];
      p->temperature_groups[g].degrees_of_freedom = plain.degrees_of_freedom;
      p->temperature_groups[g].tau_t = 0.2;
    }
    expect_exact_and_repeatable(arena, input);
  }
}

/* Runs of nine atoms, so that waters stay whole and chains do not. */
static void freeze_and_accelerate(Arena *arena, RunInput *input) {
  static bool frozen[5][3] = {{false}, {true, true, true}, {false}, {false, false, true}, {false}};
  static double accelerations[2][3] = {{3, -2, 1}, {0, 0, 0}};
  mixture_divide(arena, input, GROUP_FREEZE, 5, 9);
  mixture_divide(arena, input, GROUP_ACCELERATION, 2, 30);
  input->parameters.freeze_group_count = 5;
  input->parameters.freezedim = frozen;
  input->parameters.acceleration_group_count = 2;
  input->parameters.accelerate = accelerations;
}

TEST(frozen_and_accelerated_groups) {
  RunInput *inputs[] = {mixture_smooth_liquid(arena, BRICK), mixture_long_chain(arena)};
  for (size_t i = 0; i < COUNT_OF(inputs); i++) {
    RunInput *input = inputs[i];
    freeze_and_accelerate(arena, input);
    input->parameters.comm_mode = COMM_LINEAR;
    input->parameters.nstcomm = 7;
    const Film film = expect_exact_and_repeatable(arena, input);
    for (int d = 0; d < 3; d++) assert_true(film.last.x[10][d] == film.shots[0].x[10][d] && film.last.v[10][d] == 0);
  }
}

TEST(a_barostat_leaves_frozen_atoms_where_they_are) {
  RunInput *input = mixture_smooth_liquid(arena, BRICK);
  freeze_and_accelerate(arena, input);
  mixture_use_barostat(input, PCOUPL_BERENDSEN, PCOUPLTYPE_ISOTROPIC, 3);
  const Film film = film_run(arena, input, (Script){.steps = 20});
  assert_true(film.last.box.m[0][0] != (float)BRICK.m[0][0]);
  for (int i = 0; i < film.atom_count; i++) {
    for (int d = 0; d < 3; d++)
      assert_int_equal(film.last.x[i][d] == film.shots[0].x[i][d], input->parameters.freezedim[i / 9 % 5][d]);
  }
}

/* SETTLE cannot take up the forces within a water that is held, so no step may leave them out. */
TEST(frozen_waters_act_alike_in_steps_with_and_without_energies) {
  RunInput *input = mixture_create(arena, (Recipe){.box = BRICK, .waters = 150, .charge = 0.4, .temperature = 300});
  freeze_and_accelerate(arena, input);
  mixture_use_pme(input);
  mixture_use_barostat(input, PCOUPL_BERENDSEN, PCOUPLTYPE_ISOTROPIC, 1);
  input->parameters.tau_p = 0.1;
  const Film often = film_run(arena, input, (Script){.steps = 20, .contents = REPORT_ENERGIES});
  const Film seldom = film_run(arena, input, (Script){.steps = 20, .every = 1000, .contents = REPORT_ENERGIES});
  NEAR(seldom.last.box.m[0][0], often.last.box.m[0][0], 1e-5);
  for (int i = 0; i < 3 * often.atom_count; i++) NEAR(seldom.last.v[i / 3][i % 3], often.last.v[i / 3][i % 3], 2e-3);
}

/* Otherwise a molecule that lies across a face is strained more than the others. */
TEST(an_anisotropic_piston_strains_the_atoms_as_it_does_a_triclinic_box) {
  const Box box = {{{2.4, 0, 0}, {1, 2.6, 0}, {-0.9, 1.2, 2.8}}};
  RunInput *input = mixture_create(arena, (Recipe){.box = box, .chains = 30});
  for (int i = 0; i < 16; i++) input->topology.lj[i] = (LennardJones){0, 0};
  mixture_use_barostat(input, PCOUPL_PARRINELLO_RAHMAN, PCOUPLTYPE_ANISOTROPIC, 2);
  input->parameters.tau_p = 0.1;
  for (int d = 0; d < 3; d++) input->parameters.ref_p[d][d] = -300 * (d + 1);
  const Film film = film_run_repeatably(arena, input, (Script){.steps = 110, .every = 1000});
  const Box *now = &film.last.box;
  assert_true(now->m[0][0] > 1.01 * box.m[0][0] && now->m[1][0] == box.m[1][0]);
  for (int i = 0; i < film.atom_count; i++) {
    double place[3];
    double expected[3] = {0};
    for (int d = 2; d >= 0; d--) {
      place[d] = input->state.x[i][d];
      for (int e = d + 1; e < 3; e++) place[d] -= place[e] * box.m[e][d];
      place[d] /= box.m[d][d];
      for (int e = 0; e <= d; e++) expected[e] += place[d] * now->m[d][e];
    }
    double miss[3];
    nearest_image(now, (double[]){film.last.x[i][0], film.last.x[i][1], film.last.x[i][2]}, expected, miss);
    for (int d = 0; d < 3; d++) NEAR(miss[d], 0, 2e-5);
  }
}

TEST(the_acceleration_correction_moves_groups_back) {
  RunInput *input = mixture_smooth_liquid(arena, BRICK);
  for (int i = 0; i < input->state.atom_count; i++) input->state.v[i][0] += 0.3F;
  input->parameters.comm_mode = COMM_LINEAR_ACCELERATION_CORRECTION;
  input->parameters.nstcomm = 9;
  expect_exact_and_repeatable(arena, input);
}

/* Of atoms from `first` on, about their centre of mass. */
static double angular_momentum(const RunInput *input, const Shot *shot, int first, int count, int axis) {
  const int a = (axis + 1) % 3;
  const int b = (axis + 2) % 3;
  double mass = 0;
  double turn = 0;
  double place[3] = {0};
  double momentum[3] = {0};
  for (int i = first; i < first + count; i++) {
    const double m = mixture_molecule(input)->atoms[i].mass;
    mass += m;
    turn += m * ((double)shot->x[i][a] * shot->v[i][b] - (double)shot->x[i][b] * shot->v[i][a]);
    for (int d = 0; d < 3; d++) place[d] += m * shot->x[i][d];
    for (int d = 0; d < 3; d++) momentum[d] += m * shot->v[i][d];
  }
  return turn - (place[a] * momentum[b] - place[b] * momentum[a]) / mass;
}

TEST(rotation_is_removed_group_by_group) {
  const Box box = {{{8, 0, 0}, {0, 8, 0}, {0, 0, 8}}};
  RunInput *input =
      mixture_create(arena, (Recipe){.box = box, .chains = 50, .shortest = 3, .radius = 1.4, .temperature = 300});
  for (int i = 0; i < 3 * 150; i++) input->state.x[i / 3][i % 3] += 4;
  mixture_divide(arena, input, GROUP_COM_REMOVAL, 4, 50);
  input->topology.groups[GROUP_COM_REMOVAL].count = 3;
  for (int i = 101; i < 150; i++) input->topology.groups[GROUP_COM_REMOVAL].of_atom[i] = 3; /* group 2 is one atom */
  input->parameters.comm_mode = COMM_ANGULAR;
  input->parameters.nstcomm = 7;
  const Film film = film_run_repeatably(arena, input, (Script){.steps = 106});
  for (int axis = 0; axis < 3; axis++) {
    assert_true(fabs(angular_momentum(input, &film.shots[0], 0, 50, axis)) > 0.05);
    NEAR(angular_momentum(input, &film.shots[106], 0, 50, axis), 0, 1e-4);
    NEAR(angular_momentum(input, &film.shots[106], 50, 50, axis), 0, 1e-4);
    NEAR(film.shots[106].v[100][axis], 0, 1e-5);
    assert_true(fabs(angular_momentum(input, &film.shots[106], 101, 49, axis)) > 0.05);
  }
}

TEST(settle_weighs_each_hydrogen_by_its_own_mass) {
  RunInput *input = mixture_smooth_liquid(arena, SKEWED);
  mixture_make_waters_uneven(input);
  const Film film = expect_exact_and_repeatable(arena, input);
  rods_expect(input, &film.shots[45], 1e-5);
}

TEST(shake_reaches_its_tolerance_whatever_lincs_was_set_to) {
  RunInput *inputs[] = {mixture_smooth_liquid(arena, BRICK), mixture_long_chain(arena)};
  for (size_t i = 0; i < COUNT_OF(inputs); i++) {
    Parameters *p = &inputs[i]->parameters;
    p->constraint_algorithm = CONSTRAINT_ALGORITHM_SHAKE;
    p->shake_tol = 1e-5;
    p->lincs_order = 1;
    p->lincs_iter = 0;
    const Film film = leap_frog_expect(arena, inputs[i], 20);
    rods_expect(inputs[i], &film.shots[20], 1e-5);
  }
}

/* Each chain of four becomes a rigid tetrahedron, for which LINCS's series diverges. */
TEST(shake_solves_coupled_triangles) {
  RunInput *input = mixture_create(
      arena, (Recipe){.chains = 40, .shortest = 4, .links = LINKS_NONE, .charge = 0.3, .temperature = 200});
  const double corners[4][3] = {{0, 0, 0}, {0.05, 0.05, 0}, {0.05, 0, 0.05}, {0, 0.05, 0.05}};
  const InteractionParameters edge = {.type = INTERACTION_CONSTRAINT, .constraint.length = 0.05 * sqrt(2)};
  for (int i = 0; i < 160; i++) {
    mixture_molecule(input)->atoms[i].mass = i % 4 ? 3 : 20;
    for (int d = 0; d < 3; d++) input->state.x[i][d] = input->state.x[i - i % 4][d] + (float)corners[i % 4][d];
    for (int j = i - i % 4; j < i; j++) mixture_add_term(arena, input, edge, (int[]){i, j});
  }
  mixture_divide(arena, input, GROUP_TEMPERATURE, 1, 1);
  Parameters *p = &input->parameters;
  p->vdw_modifier = MODIFIER_FORCE_SWITCH;
  p->dt = 0.002;
  p->constraint_algorithm = CONSTRAINT_ALGORITHM_SHAKE;
  p->shake_tol = 1e-6;
  const Film leaping = leap_frog_expect(arena, input, 20);
  rods_expect(input, &leaping.shots[20], 1e-5);
  p->integrator = INTEGRATOR_MD_VV;
  const Film film = film_run(arena, input, (Script){.steps = 20});
  for (int i = 0; i < 3 * 160; i++) NEAR(film.last.x[i / 3][i % 3], leaping.last.x[i / 3][i % 3], 3e-5);
}

/* As in an octahedral ion whose six bonds are all constrained. */
TEST(lincs_couples_all_constraints_of_a_crowded_atom) {
  enum { SIZE = 7, COUNT = 20 * SIZE };
  RunInput *input = mixture_create(
      arena, (Recipe){.chains = COUNT / SIZE, .shortest = SIZE, .links = LINKS_NONE, .temperature = 200});
  const InteractionParameters bond = {.type = INTERACTION_CONSTRAINT, .constraint.length = 0.1};
  for (int i = 0; i < COUNT; i++) {
    const int tip = i % SIZE;
    mixture_molecule(input)->atoms[i].mass = tip ? 10 : 40;
    if (tip == 0) continue;
    memcpy(input->state.x[i], input->state.x[i - tip], sizeof input->state.x[i]);
    input->state.x[i][tip % 3] += tip > 3 ? 0.1F : -0.1F;
    mixture_add_term(arena, input, bond, (int[]){i - tip, i});
  }
  memset(input->topology.lj, 0, sizeof(LennardJones) * input->topology.type_count * input->topology.type_count);
  mixture_divide(arena, input, GROUP_TEMPERATURE, 1, 1);
  input->parameters.lincs_order = 10;
  const Film film = leap_frog_expect(arena, input, 20);
  rods_expect(input, &film.shots[20], 1e-5);
}

TEST(the_mesh_kicks_only_in_its_own_steps) {
  RunInput *input = mixture_smooth_liquid(arena, BRICK);
  Parameters *p = &input->parameters;
  mixture_use_pme(input);
  p->mts = true;
  p->mts_levels = 2;
  p->mts_level = (MtsLevel[]){{0, 1}, {1 << MTS_LONGRANGE_NONBONDED, 3}};
  const Film watched = expect_exact_and_repeatable(arena, input);
  const Film unwatched = film_run(arena, input, (Script){.steps = 45, .every = 1000});
  for (int i = 0; i < 3 * watched.atom_count; i++)
    NEAR(unwatched.last.v[i / 3][i % 3], watched.last.v[i / 3][i % 3], 1.5e-3);
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(anisotropic_barostats_shear_the_box),
      cmocka_unit_test(a_box_that_shears_too_far_is_folded_back),
      cmocka_unit_test(surface_tension),
      cmocka_unit_test(surface_tension_lowers_the_lateral_pressure_of_c_rescale),
      cmocka_unit_test(annealing_once_and_periodically),
      cmocka_unit_test(frozen_and_accelerated_groups),
      cmocka_unit_test(a_barostat_leaves_frozen_atoms_where_they_are),
      cmocka_unit_test(frozen_waters_act_alike_in_steps_with_and_without_energies),
      cmocka_unit_test(an_anisotropic_piston_strains_the_atoms_as_it_does_a_triclinic_box),
      cmocka_unit_test(the_acceleration_correction_moves_groups_back),
      cmocka_unit_test(rotation_is_removed_group_by_group),
      cmocka_unit_test(settle_weighs_each_hydrogen_by_its_own_mass),
      cmocka_unit_test(shake_reaches_its_tolerance_whatever_lincs_was_set_to),
      cmocka_unit_test(shake_solves_coupled_triangles),
      cmocka_unit_test(lincs_couples_all_constraints_of_a_crowded_atom),
      cmocka_unit_test(the_mesh_kicks_only_in_its_own_steps),
  };
  return film_main(argc, argv, tests, COUNT_OF(tests));
}
