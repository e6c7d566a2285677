/* Pulling and electric fields, on atoms that feel nothing else. */
#include <string.h>

#include "base/units.h"
#include "forces/probe.h"
#include "formats/pull_input.h"
#include "methods/pull/expression.h"
#include "methods/pull/layout.h"

enum { GROUPS = 6, SIZE = 3, ATOMS = GROUPS * SIZE };

/* Six weighted groups of three atoms in a ball, each atom in an image of its own. */
static RunInput *pulled(Arena *arena, PullCoord coordinate) {
  RunInput *input = mixture_create(arena, (Recipe){.seed = 8,
                                                   .box = SKEWED_BOX,
                                                   .chains = GROUPS,
                                                   .shortest = SIZE,
                                                   .links = LINKS_NONE,
                                                   .radius = 0.4,
                                                   .temperature = 30});
  probe_remove_lennard_jones(input);
  for (int i = 0; i < 3 * ATOMS; i++)
    input->state.x[i / 3][i % 3] += (float)(SKEWED_BOX.m[i / 3 % 3][i % 3] * (i / 3 % 2));
  Pull *pull = input->parameters.method_inputs[PULL_INPUT] = test_memory(arena, 1, sizeof *pull);
  *pull = (Pull){.ngroups = GROUPS + 1,
                 .ncoords = 1,
                 .groups = test_memory(arena, GROUPS + 1, sizeof(PullGroup)),
                 .coords = test_memory(arena, 4, sizeof(PullCoord)),
                 .cylinder_r = 0.6,
                 .constr_tol = 1e-7};
  for (int g = 0; g < GROUPS; g++) {
    PullGroup *group = &pull->groups[g + 1];
    *group = (PullGroup){SIZE, test_memory(arena, SIZE, sizeof(int32_t)), test_memory(arena, SIZE, sizeof(double)),
                         g * SIZE + 1};
    for (int i = 0; i < SIZE; i++) {
      group->atoms[i] = g * SIZE + i;
      group->weights[i] = 1 + 0.5 * i;
    }
  }
  for (int slot = 0; slot < coordinate.group_count; slot++) coordinate.groups[slot] = slot + 1;
  for (int d = 0; d < 3; d++) {
    coordinate.dim[d] = !coordinate.dim[d];
    coordinate.vec[d] = (d + 1) / sqrt(14);
  }
  coordinate.kb = coordinate.k;
  pull->coords[0] = coordinate;
  return input;
}

/* `dim` names the dimensions to leave out. */
#define COORDINATE(of_type, of_geometry, groups, ...) \
  { .type = PULL_TYPE_##of_type, .geometry = PULL_GEOMETRY_##of_geometry, .group_count = groups, __VA_ARGS__ }

TEST(plain_each_geometry_and_potential_is_a_gradient) {
  const struct {
    PullCoord coordinate;
    VirialCheck virial;
  } cases[] = {{COORDINATE(UMBRELLA, DISTANCE, 2, .init = 1, .k = 100), VIRIAL_WHOLE},
               {COORDINATE(UMBRELLA, DISTANCE, 2, .init = 1, .k = 100, .dim[1] = true), VIRIAL_DIAGONAL},
               {COORDINATE(CONSTANT_FORCE, DISTANCE, 2, .k = 50), VIRIAL_WHOLE},
               {COORDINATE(FLAT_BOTTOM, DISTANCE, 2, .init = 0.05, .k = 100), VIRIAL_WHOLE},
               {COORDINATE(FLAT_BOTTOM_HIGH, DISTANCE, 2, .init = 1, .k = 100), VIRIAL_WHOLE},
               {COORDINATE(UMBRELLA, DIRECTION, 2, .init = -0.8, .k = 100), VIRIAL_DIAGONAL},
               {COORDINATE(UMBRELLA, DIRECTION_PERIODIC, 2, .init = 7, .k = 100), VIRIAL_NONE},
               {COORDINATE(UMBRELLA, DIRECTION_RELATIVE, 4, .init = 0.8, .k = 100), VIRIAL_WHOLE},
               {COORDINATE(UMBRELLA, CYLINDER, 2, .init = 0.6, .k = 100), VIRIAL_NONE},
               {COORDINATE(UMBRELLA, ANGLE, 4, .init = 10, .k = 20), VIRIAL_WHOLE},
               {COORDINATE(UMBRELLA, ANGLE_AXIS, 2, .init = 170, .k = 20), VIRIAL_DIAGONAL},
               {COORDINATE(UMBRELLA, DIHEDRAL, 6, .init = 170, .k = 20), VIRIAL_WHOLE}};
  for (size_t c = 0; c < COUNT_OF(cases); c++) {
    const PullCoord *coordinate = &cases[c].coordinate;
    probe_expect_gradient(arena, pulled(arena, *coordinate), pull_geometry_names[coordinate->geometry],
                          SIZE * coordinate->group_count, cases[c].virial);
  }
}

static void centre_of(const RunInput *input, const Box *box, float (*x)[3], int group, double centre[3]) {
  const PullGroup *members = &pull_input(&input->parameters)->groups[group];
  const float *anchor = x[members->pbcatom];
  double total = 0;
  memset(centre, 0, 3 * sizeof *centre);
  for (int m = 0; m < members->atom_count; m++) {
    const float *own = x[members->atoms[m]];
    const double weight = members->weights[m] * mixture_molecule(input)->atoms[members->atoms[m]].mass;
    double d[3];
    nearest_image(box, (double[]){own[0], own[1], own[2]}, (double[]){anchor[0], anchor[1], anchor[2]}, d);
    for (int k = 0; k < 3; k++) centre[k] += weight * (anchor[k] + d[k]);
    total += weight;
  }
  for (int k = 0; k < 3; k++) centre[k] /= total;
}

static double distance_of(const RunInput *input, float (*x)[3], int first, int second) {
  double centres[2][3];
  double d[3];
  centre_of(input, &input->state.box, x, first, centres[0]);
  centre_of(input, &input->state.box, x, second, centres[1]);
  nearest_image(&input->state.box, centres[1], centres[0], d);
  return sqrt(d[0] * d[0] + d[1] * d[1] + d[2] * d[2]);
}

TEST(readings_have_the_value_and_force_and_flat_bottoms_are_flat) {
  const PullCoord cases[] = {COORDINATE(UMBRELLA, DISTANCE, 2, .init = 1, .k = 100),
                             COORDINATE(FLAT_BOTTOM, DISTANCE, 2, .init = 1, .k = 100),
                             COORDINATE(FLAT_BOTTOM_HIGH, DISTANCE, 2, .init = 0.01, .k = 100)};
  for (size_t c = 0; c < COUNT_OF(cases); c++) {
    const RunInput *input = pulled(arena, cases[c]);
    const Still still = probe_still(arena, input);
    const double distance = distance_of(input, input->state.x, 1, 2);
    NEAR(still.readings[PULL_READING_VALUE], distance, 1e-6);
    NEAR(still.readings[PULL_READING_FORCE], c == 0 ? 100 * (1 - distance) : 0, 1e-4);
    NEAR(still.potential, c == 0 ? 50 * pow(1 - distance, 2) : 0, 1e-4);
  }
}

TEST(an_absolute_reference_and_a_perturbed_force_constant) {
  RunInput *input =
      pulled(arena, (PullCoord)COORDINATE(UMBRELLA, DISTANCE, 2, .init = 1, .k = 100, .origin = {0.1, 0.2, 0}));
  pull_input(&input->parameters)->coords->groups[0] = 0;
  pull_input(&input->parameters)->coords->kb = 20;
  probe_use_states(arena, input, (const double[LAMBDA_COUNT][PROBE_STATES]){[LAMBDA_RESTRAINT] = {0, 0.25, 1}});
  probe_expect_gradient(arena, input, "absolute", 2 * SIZE, VIRIAL_NONE);
  assert_int_equal(probe_expect_slopes(arena, input, "absolute"), 1 << LAMBDA_RESTRAINT);
}

/* A function of a distance and an angle, and one of that and the distance; all but the angle have potentials. */
static RunInput *transformed(Arena *arena, const char *first, const char *second) {
  RunInput *input = pulled(arena, (PullCoord)COORDINATE(UMBRELLA, ANGLE, 4, .k = 0));
  Pull *pull = input->parameters.method_inputs[PULL_INPUT];
  pull->ncoords = 4;
  pull->coords[1] =
      pull_input(&pulled(arena, (PullCoord)COORDINATE(UMBRELLA, DISTANCE, 2, .init = 1, .k = 10))->parameters)
          ->coords[0];
  pull->coords[2] =
      (PullCoord)COORDINATE(UMBRELLA, TRANSFORMATION, 0, .expression = first, .init = -1, .k = 3, .kb = 3);
  pull->coords[3] = (PullCoord)COORDINATE(CONSTANT_FORCE, TRANSFORMATION, 0, .expression = second, .k = 5, .kb = 5);
  return input;
}

TEST(plain_transformations_are_gradients) {
  probe_expect_gradient(arena,
                        transformed(arena, "x2^x1 / (2 + x2) - atan2(x1, x2)", "x2 < 9 ? x3 * max(-x2, x1) : log(-1)"),
                        "nested", 4 * SIZE, VIRIAL_WHOLE);
}

TEST(each_function_has_its_slope) {
#define NAME_OF(name, ...) #name,
  static const char *const names[] = {EXPRESSION_FUNCTIONS(NAME_OF)};
  for (size_t f = 0; f < COUNT_OF(names); f++) {
    char text[32];
    ExpressionNode nodes[sizeof text];
    int count = 0;
    (void)snprintf(text, sizeof text, "%s(%s)", names[f], strcmp(names[f], "acosh") == 0 ? "1.3" : "0.3");
    OK(expression_compile(text, 0, nodes, &count, error));
    operate(nodes, &nodes[1]);
    const ExpressionNode before = nodes[1];
    nodes[0].value += 1e-7;
    operate(nodes, &nodes[1]);
    NEAR(before.slopes[0], (nodes[1].value - before.value) / 1e-7, 1e-5);
  }
}

TEST(expressions_are_read_as_muparser_reads_them) {
  const struct {
    const char *text;
    double value;
  } cases[] = {{"1 - 2 - 3 * 4 / 2 / 3", -3},
               {"-2^2 + 2^3^2 + 2^-1 * 4", 510},
               {"1 < 2 && 2 <= 1 || 3 != 2", 1},
               {"0 ? 1 : 0 ? 2 : 3 + 1", 4},
               {"min(3, 1, 2) + avg(1,2,6) + sum(1e1, .5)", 14.5},
               {"log(_e) + log10(100) + log2(8) + cos(_pi) + rint(1.6) ", 7}};
  for (size_t c = 0; c < COUNT_OF(cases); c++)
    NEAR(probe_still(arena, transformed(arena, cases[c].text, "0"))
             .readings[2 * PULL_READING_COUNT + PULL_READING_VALUE],
         cases[c].value, 1e-6);
  static const char *const bad[][2] = {
      {"", "lacks a number"}, {"x3", "does not come before"}, {"x1 x2", "lacks an operator at \"x2\""},
      {"(x1", "lacks a )"},   {"erf(x1)", "known function"},  {"sin(1, 2)", "arguments"},
      {"x1 ? 2", "lacks a :"}};
  for (size_t b = 0; b < COUNT_OF(bad); b++)
    FAILS(simulation_check(transformed(arena, bad[b][0], "0"), false, error), UNSUPPORTED, bad[b][1]);
}

/* No image is the nearest for all atoms of a slab that fills most of the box. */
TEST(plain_cosine_weighting_finds_the_middle_of_a_slab) {
  RunInput *input =
      pulled(arena, (PullCoord)COORDINATE(UMBRELLA, DISTANCE, 2, .init = 1, .k = 100, .dim = {true, true}));
  Pull *pull = input->parameters.method_inputs[PULL_INPUT];
  pull->groups[1].pbcatom = -1;
  static const float heights[] = {2.3F, 0.4F, 0.9F};
  for (int i = 0; i < SIZE; i++) {
    input->state.x[i][2] = heights[i];
    pull->groups[1].weights[i] = (i == 1 ? 2 : 1) / mixture_molecule(input)->atoms[i].mass;
  }
  probe_expect_gradient(arena, input, "cosine", 2 * SIZE, VIRIAL_NONE);
  NEAR(remainder(probe_still(arena, input).readings[PULL_READING_CENTRES + 2] - 0.4, SKEWED_BOX.m[2][2]), 0, 1e-6);
  pull->coords->dim[0] = true;
  FAILS(simulation_check(input, false, error), UNSUPPORTED, "pull-group-pbcatom = -1");
}

TEST(centres_follow_masses_that_change_with_lambda) {
  RunInput *input = pulled(arena, (PullCoord)COORDINATE(UMBRELLA, DISTANCE, 2, .init = 1, .k = 100));
  Atom *atom = mixture_molecule(input)->atoms;
  const double mass = atom->mass;
  atom->mass_b = 5 * mass;
  probe_use_states(arena, input, (const double[LAMBDA_COUNT][PROBE_STATES]){[LAMBDA_MASS] = {0, 0.5, 1}});
  input->parameters.fep.delta_lambda = 0.01;
  const Film film = film_run(arena, input, (Script){.steps = 40, .every = 10});
  for (const Shot *shot = film.shots; shot < film.shots + film.count; shot++) {
    atom->mass = mass * (1 + 4 * (0.5 + 0.01 * (double)shot->step));
    NEAR(shot->energies.term[INTERACTION_BIAS], 50 * pow(1 - distance_of(input, shot->x, 1, 2), 2), 1e-3);
  }
}

/* The pbc atom flies off and comes round the box; a centre that it defined would jump. */
TEST(the_previous_centre_keeps_a_group_together_through_a_restart) {
  RunInput *input = pulled(arena, (PullCoord)COORDINATE(UMBRELLA, DISTANCE, 2, .init = 0.3, .rate = 0.1, .k = 100));
  Pull *pull = input->parameters.method_inputs[PULL_INPUT];
  pull->pbc_ref_prev_step_com = true;
  pull->groups[1].weights[1] = 0;
  input->state.v[1][0] = 12;
  const Film film = film_run_repeatably(arena, input, (Script){.steps = 233});
  assert_int_equal(film.origin.modules[0].count, 3 * (GROUPS + 1));
  for (int s = 1; s < film.count; s++) {
    NEAR(film.shots[s].energies.term[INTERACTION_BIAS], film.shots[s - 1].energies.term[INTERACTION_BIAS], 0.02);
  }
}

/* Two constraints share a group. The first starts off its reference, and moves. */
TEST(plain_constraints_hold_and_keep_the_momentum) {
  RunInput *input = pulled(arena, (PullCoord)COORDINATE(CONSTRAINT, DISTANCE, 2, .rate = 0.5));
  Pull *pull = input->parameters.method_inputs[PULL_INPUT];
  input->parameters.continuation = false;
  pull->coords[0].init = distance_of(input, input->state.x, 1, 2) + 0.05;
  pull->coords[pull->ncoords++] = pull->coords[0];
  pull->coords[1].groups[0] = 3;
  pull->coords[1].init = distance_of(input, input->state.x, 3, 2);
  pull->coords[1].rate = 0;
  const Film film = film_run_repeatably(arena, input, (Script){.steps = 133, .every = 10});
  for (const Shot *shot = film.shots; shot < film.shots + film.count; shot++) {
    NEAR(distance_of(input, shot->x, 1, 2), pull->coords[0].init + 0.5e-3 * (double)shot->step, 1e-6);
    NEAR(distance_of(input, shot->x, 3, 2), pull->coords[1].init, 1e-6);
    for (int d = 0; d < 3; d++) {
      double change = 0;
      for (int i = 0; i < ATOMS; i++)
        change += mixture_molecule(input)->atoms[i].mass * (shot->v[i][d] - input->state.v[i][d]);
      NEAR(change, 0, 1e-3);
    }
  }
}

/* All masses double from A to B, so halfway the kinetic energy is 1.5 times its own slope. */
TEST(the_slope_of_the_masses_has_the_constrained_velocities) {
  RunInput *input = pulled(arena, (PullCoord)COORDINATE(CONSTRAINT, DISTANCE, 2, .rate = 0.5));
  ((Pull *)input->parameters.method_inputs[PULL_INPUT])->coords->init = distance_of(input, input->state.x, 1, 2);
  for (int i = 0; i < ATOMS; i++) mixture_molecule(input)->atoms[i].mass_b = 2 * mixture_molecule(input)->atoms[i].mass;
  probe_use_states(arena, input, (const double[LAMBDA_COUNT][PROBE_STATES]){[LAMBDA_MASS] = {0, 0.5, 1}});
  const Film film = film_run(arena, input, (Script){.steps = 3});
  for (const Shot *shot = film.shots; shot < film.shots + film.count; shot++)
    NEAR(1.5 * shot->energies.term[INTERACTION_DKDL] / shot->energies.term[INTERACTION_KINETIC_ENERGY], 1, 1e-5);
}

/* Constraining either kind disturbs the other. */
TEST(a_run_starts_on_its_pull_constraint_though_a_rigid_bond_joins_the_groups) {
  RunInput *input = pulled(arena, (PullCoord)COORDINATE(CONSTRAINT, DISTANCE, 2));
  Pull *pull = input->parameters.method_inputs[PULL_INPUT];
  const Shot start = {.box = input->state.box, .x = input->state.x};
  double bond[3];
  shot_difference(&start, SIZE, 0, bond);
  const double length = hypot(hypot(bond[0], bond[1]), bond[2]) + 0.02;
  mixture_add_term(arena, input, (InteractionParameters){.type = INTERACTION_CONSTRAINT, .real = {length, length}},
                   (int[]){0, SIZE});
  input->parameters.continuation = false;
  pull->coords[0].init = distance_of(input, input->state.x, 1, 2);
  const Shot *first = film_run(arena, input, (Script){.steps = 3}).shots;
  shot_difference(first, SIZE, 0, bond);
  NEAR(hypot(hypot(bond[0], bond[1]), bond[2]), length, 2e-6);
  NEAR(distance_of(input, first->x, 1, 2), pull->coords[0].init, 2e-6);
  for (int i = 0; i < 3 * ATOMS; i++) first->x[i / 3][i % 3] -= (float)input->parameters.dt * first->v[i / 3][i % 3];
  NEAR(distance_of(input, first->x, 1, 2), pull->coords[0].init, 2e-6);
}

static int wants_1000_steps(void *self, int64_t step) {
  (void)self;
  return step == 1000 ? REPORT_LAST : 0;
}

static saltus_status ignore_report(void *self, const Report *report, saltus_error *error) {
  (void)self, (void)report, (void)error;
  return SALTUS_OK;
}

TEST(a_coordinate_out_of_range_stops_the_run) {
  const PullCoord cases[] = {COORDINATE(UMBRELLA, DISTANCE, 2, .init = 0.3, .rate = 10, .k = 1e5),
                             COORDINATE(UMBRELLA, DISTANCE, 2, .init = 0.3, .rate = -10, .k = 1)};
  for (size_t c = 0; c < COUNT_OF(cases); c++) {
    const RunInput *input = pulled(arena, cases[c]);
    Simulation *simulation = NULL;
    OK(simulation_create(input, &(SimulationOptions){.device = film_device(), .host_threads = 1}, &simulation, error));
    FAILS(simulation_run(simulation, &input->state, true,
                         &(Observer){.wants = wants_1000_steps, .report = ignore_report}, error),
          UNSTABLE, "a pull coordinate left its range");
    simulation_destroy(simulation);
  }
}

TEST(plain_fields_push_each_charge) {
  RunInput *input = pulled(arena, (PullCoord)COORDINATE(UMBRELLA, DISTANCE, 2, .k = 0));
  Parameters *p = &input->parameters;
  p->tinit = 1;
  p->epsilon_r = 0;
  p->electric_field[0] = (ElectricField){.e0 = 0.5};
  p->electric_field[1] = (ElectricField){.e0 = -0.3, .omega = 40, .t0 = 7};
  p->electric_field[2] = (ElectricField){.e0 = 0.2, .omega = 100, .t0 = 1.1, .sigma = 0.05};
  Atom *atoms = mixture_molecule(input)->atoms;
  for (int i = 0; i < ATOMS; i++) atoms[i].charge = atoms[i].charge_b = 0.25 * (i % 3 - 1);
  const Film film = film_run_repeatably(arena, input, (Script){.steps = 133, .every = 10});
  for (const Shot *shot = film.shots; shot < film.shots + film.count; shot++) {
    const double t = 1 + 0.001 * (double)shot->step;
    const double field[3] = {0.5, -0.3 * cos(40 * t), 0.2 * exp(-200 * pow(t - 1.1, 2)) * cos(100 * (t - 1.1))};
    for (int i = 0; i < 3 * ATOMS; i++)
      NEAR(shot->f[i / 3][i % 3], 96.485332 * atoms[i / 3].charge * field[i % 3], 1e-5);
  }
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(plain_each_geometry_and_potential_is_a_gradient),
      cmocka_unit_test(readings_have_the_value_and_force_and_flat_bottoms_are_flat),
      cmocka_unit_test(an_absolute_reference_and_a_perturbed_force_constant),
      cmocka_unit_test(the_previous_centre_keeps_a_group_together_through_a_restart),
      cmocka_unit_test(plain_transformations_are_gradients),
      cmocka_unit_test(each_function_has_its_slope),
      cmocka_unit_test(expressions_are_read_as_muparser_reads_them),
      cmocka_unit_test(plain_cosine_weighting_finds_the_middle_of_a_slab),
      cmocka_unit_test(centres_follow_masses_that_change_with_lambda),
      cmocka_unit_test(plain_constraints_hold_and_keep_the_momentum),
      cmocka_unit_test(the_slope_of_the_masses_has_the_constrained_velocities),
      cmocka_unit_test(a_run_starts_on_its_pull_constraint_though_a_rigid_bond_joins_the_groups),
      cmocka_unit_test(a_coordinate_out_of_range_stops_the_run),
      cmocka_unit_test(plain_fields_push_each_charge),
  };
  return film_main(argc, argv, tests, COUNT_OF(tests));
}
