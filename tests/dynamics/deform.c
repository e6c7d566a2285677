/* A deforming box. */
#include <math.h>

#include "support/all_pairs.h"

static const Box BRICK = {{{2.4, 0, 0}, {0, 2.6, 0}, {0, 0, 2.8}}};

/* Gives the atoms the flow of one element of `deform`, with the origin at rest. */
static RunInput *flowing(Arena *arena, Recipe recipe, int row, int column, double rate) {
  recipe.box = BRICK;
  RunInput *input = mixture_create(arena, recipe);
  input->parameters.vdw_modifier = MODIFIER_FORCE_SWITCH;
  input->parameters.dt = 0.002;
  input->parameters.deform[row][column] = rate;
  for (int i = 0; i < input->state.atom_count; i++)
    input->state.v[i][column] += (float)(rate * input->state.x[i][row] / BRICK.m[row][row]);
  return input;
}

static const struct {
  int row, column;
  double rate;
} DEFORMATIONS[] = {{1, 0, 4}, {2, 0, -4}, {2, 1, 4}, {2, 2, 1}, {0, 0, -0.5}};

/* Streaming atoms cross the faces and the box is folded back, yet nothing is warm. */
TEST(the_flow_has_no_temperature) {
  for (size_t n = 0; n < COUNT_OF(DEFORMATIONS); n++) {
    const int row = DEFORMATIONS[n].row;
    const int column = DEFORMATIONS[n].column;
    RunInput *input = flowing(arena, (Recipe){.chains = 100, .spacing = 1e-3}, row, column, DEFORMATIONS[n].rate);
    for (int i = 0; i < 16; i++) input->topology.lj[i] = (LennardJones){0, 0};
    for (int i = 0; i < 100; i++) input->state.v[i][row] += 1.5F;
    const Film film = film_run_repeatably(arena, input, (Script){.steps = 250, .every = 25});
    for (int s = 0; s < film.count; s++) NEAR(film.shots[s].energies.term[INTERACTION_TEMPERATURE], 0, 0.01);
    const double element = BRICK.m[row][column] + 0.5 * DEFORMATIONS[n].rate;
    NEAR(film.last.box.m[row][column], row == column ? element : remainder(element, BRICK.m[column][column]), 1e-6);
  }
}

/* Atoms that keep their places in the lattice have no temperature, whichever way its vectors lean. */
TEST(the_flow_of_a_triclinic_box_has_no_temperature) {
  const Box box = {{{2.4, 0, 0}, {1, 2.6, 0}, {-0.9, 1.2, 2.8}}};
  for (size_t n = 0; n < COUNT_OF(DEFORMATIONS); n++) {
    const int row = DEFORMATIONS[n].row;
    const int column = DEFORMATIONS[n].column;
    RunInput *input = mixture_create(arena, (Recipe){.box = box, .chains = 100, .spacing = 1e-3});
    for (int i = 0; i < 16; i++) input->topology.lj[i] = (LennardJones){0, 0};
    input->parameters.deform[row][column] = DEFORMATIONS[n].rate;
    for (int i = 0; i < 100; i++) {
      double place[3];
      for (int d = 2; d >= 0; d--) {
        place[d] = input->state.x[i][d];
        for (int e = d + 1; e < 3; e++) place[d] -= place[e] * box.m[e][d];
        place[d] /= box.m[d][d];
      }
      input->state.v[i][column] = (float)(DEFORMATIONS[n].rate * place[row]);
    }
    const Film film = film_run(arena, input, (Script){.steps = 250, .every = 25});
    for (int s = 0; s < film.count; s++) NEAR(film.shots[s].energies.term[INTERACTION_TEMPERATURE], 0, 0.01);
  }
}

TEST(forces_and_work_follow_the_box) {
  RunInput *input = flowing(arena, (Recipe){.chains = 90, .longest = 3, .charge = 0.3, .temperature = 300}, 2, 0, 2);
  input->parameters.dt = 0.001;
  const Film film = film_run(arena, input, (Script){.steps = 700, .contents = REPORT_ENERGIES | REPORT_F});
  double work = 0;
  for (int s = 0; s < film.count; s++) {
    const double weight = s == 0 || s == film.count - 1 ? 0.5 : 1;
    work -= weight * 0.001 * 2 / BRICK.m[2][2] * film.shots[s].energies.pressure[0][2] * box_volume(&BRICK) / 16.6054;
    if (s % 100 == 99) all_pairs_expect(input, &film.shots[s]);
  }
  assert_true(work > 20);
  NEAR(film.shots[700].energies.term[INTERACTION_TOTAL_ENERGY] - film.shots[0].energies.term[INTERACTION_TOTAL_ENERGY],
       work, 1.5);
}

/* Which molecules cross a moving face depends on the origin, and nothing else may. */
TEST(the_origin_does_not_matter) {
  for (size_t n = 2; n < 4; n++) {
    const int row = DEFORMATIONS[n].row;
    const int column = DEFORMATIONS[n].column;
    Energies last[2];
    for (int moved = 0; moved < 2; moved++) {
      const Recipe recipe = {.waters = 60, .chains = 30, .longest = 5, .charge = 0.3, .temperature = 300};
      RunInput *input = flowing(arena, recipe, row, column, DEFORMATIONS[n].rate);
      input->parameters.dt = 0.001;
      for (int i = 0; moved && i < input->state.atom_count; i++) {
        input->state.x[i][row] += (float)(BRICK.m[row][row] / 2);
        input->state.v[i][column] += (float)(DEFORMATIONS[n].rate / 2);
      }
      last[moved] = film_run(arena, input, (Script){.steps = 40, .every = 40}).shots[1].energies;
    }
    NEAR(last[1].term[INTERACTION_POTENTIAL_ENERGY], last[0].term[INTERACTION_POTENTIAL_ENERGY], 0.05);
    NEAR(last[1].term[INTERACTION_KINETIC_ENERGY], last[0].term[INTERACTION_KINETIC_ENERGY], 0.05);
  }
}

/* In an ideal gas, a thermostat that cools to a quarter halves the thermal velocities and leaves the flow. */
TEST(a_thermostat_spares_the_flow) {
  RunInput *input = flowing(arena, (Recipe){.chains = 300, .spacing = 1e-3, .temperature = 400}, 1, 0, 3);
  for (int i = 0; i < 16; i++) input->topology.lj[i] = (LennardJones){0, 0};
  input->parameters.dt = 1e-5;
  input->parameters.tcoupl = TCOUPL_BERENDSEN;
  input->parameters.nsttcouple = 2;
  input->parameters.temperature_groups->tau_t = 1e-4;
  input->parameters.temperature_groups->ref_t = 100;
  const Film film = film_run_repeatably(arena, input, (Script){.steps = 110, .every = 1000});
  const Shot *first = &film.shots[0];
  const Shot *last = &film.shots[1];
  NEAR(last->energies.term[INTERACTION_TEMPERATURE], 100, 0.05);
  const double factor = sqrt(100 / first->energies.term[INTERACTION_TEMPERATURE]);
  for (int i = 0; i < 300; i++) {
    const double before = first->v[i][0] - 3 * (first->x[i][1] / BRICK.m[1][1] - 0.5);
    NEAR(last->v[i][0] - 3 * (last->x[i][1] / BRICK.m[1][1] - 0.5), factor * before, 3e-3);
  }
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_flow_has_no_temperature), cmocka_unit_test(forces_and_work_follow_the_box),
      cmocka_unit_test(the_flow_of_a_triclinic_box_has_no_temperature), cmocka_unit_test(the_origin_does_not_matter),
      cmocka_unit_test(a_thermostat_spares_the_flow)};
  return film_main(argc, argv, tests, COUNT_OF(tests));
}
