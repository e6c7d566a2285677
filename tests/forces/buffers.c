/* The estimate of what a pair list misses, against a count among pairs that fly freely from outside it. */
#include "pairlist/buffers/buffers.h"

#include "base/units.h"
#include "forces/probe.h"

enum { SIDE = 15, ATOMS = SIDE * SIDE * SIDE, SAMPLES = 400000, INTERVAL = 40 };
static const double CUTOFF = 0.9;
static const double MASS = 16;
static const double TEMPERATURE = 300;
static const LennardJones LJ = {2.6e-3, 2.6e-6};

/* Equal atoms on a lattice, so that their density is the same everywhere. */
static RunInput *fluid(Arena *arena, double charge, Modifier modifier) {
  RunInput *input = mixture_create(
      arena,
      (Recipe){.chains = ATOMS, .type_count = 1, .spacing = 1e-9, .box = {{{4.5, 0, 0}, {0, 4.5, 0}, {0, 0, 4.5}}}});
  Atom *atoms = mixture_molecule(input)->atoms;
  for (int i = 0; i < ATOMS; i++) {
    const int place[3] = {i % SIDE, i / SIDE % SIDE, i / SIDE / SIDE};
    for (int d = 0; d < 3; d++) input->state.x[i][d] = 0.3F * ((float)place[d] + 0.5F);
    atoms[i].mass = atoms[i].mass_b = MASS;
    atoms[i].charge = atoms[i].charge_b = i % 2 ? charge : -charge;
  }
  *input->topology.lj = LJ;
  input->parameters.vdw_modifier = modifier;
  input->parameters.tcoupl = TCOUPL_V_RESCALE;
  input->parameters.dt = 0.002;
  input->parameters.verlet_buffer_tolerance = 0.005;
  return input;
}

static double draw_normal(uint64_t *seed) {
  return sqrt(-2 * log(draw_between(seed, 1e-300, 1))) * cos(draw_between(seed, 0, 2 * PI));
}

static double lennard_jones(double r) {
  return LJ.c12 * pow(r, -12) - LJ.c6 * pow(r, -6);
}

/* Like and unlike pairs count apart. Flight is reversible, so pairs start inside the cut-off and must end beyond the
 * radius. The pressure is the mean over the list's ages. */
static ListError count_missed(const RunInput *input, double charge, double radius) {
  const double dt = input->parameters.dt;
  const double speed = sqrt(2 * BOLTZMANN * TEMPERATURE / MASS);
  const double depth = 4 * speed * INTERVAL * dt;
  const double density = ATOMS / box_volume(&input->state.box);
  uint64_t seed = 1;
  ListError missed = {0};
  for (int s = 0; s < SAMPLES; s++) {
    const double r = CUTOFF - draw_between(&seed, 0, depth);
    const double pairs = density / 2 * 4 * PI * r * r * depth / SAMPLES;
    const double v[3] = {speed * draw_normal(&seed), speed * draw_normal(&seed), speed * draw_normal(&seed)};
    const double vdw = lennard_jones(r) - lennard_jones(CUTOFF);
    const double field = COULOMB_FACTOR * charge * charge * (1 / r + r * r / (2 * pow(CUTOFF, 3)) - 1.5 / CUTOFF);
    const double virial = r * (lennard_jones(r + 1e-6) - lennard_jones(r - 1e-6)) / 2e-6;
    for (int age = INTERVAL - 1; age > 0; age--) {
      const double t = age * dt;
      if ((r + t * v[0]) * (r + t * v[0]) + t * t * (v[1] * v[1] + v[2] * v[2]) < radius * radius) break;
      if (age == INTERVAL - 1) missed.drift += pairs * (fabs(vdw + field) + fabs(vdw - field)) / 2 / (INTERVAL * dt);
      missed.pressure += pairs * density * virial / 3 * BAR_PER_ENERGY_DENSITY / INTERVAL;
    }
  }
  return missed;
}

TEST(the_estimate_bounds_the_count_and_is_close_to_it) {
  for (int charged = 0; charged < 2; charged++) {
    const RunInput *input = fluid(arena, 0.5 * charged, MODIFIER_POTENTIAL_SHIFT);
    const Splitting splitting = splitting_of_input(&input->parameters);
    BufferModel model;
    OK(buffers_create(input, &splitting, arena, &model, error));
    for (int step = 0; step < 3; step++) {
      const double radius = CUTOFF + 0.04 * step;
      const ListError estimate = buffers_error(&model, INTERVAL, radius, 0);
      const ListError count = count_missed(input, 0.5 * charged, radius);
      NEAR(estimate.drift / count.drift, 1.15, 0.15);
      /* Half of the last age's pressure error bounds the mean, and the more loosely the later the errors set in. */
      assert_true(estimate.pressure > count.pressure && estimate.pressure < (1.3 + 1.5 * step) * count.pressure);
    }
  }
}

TEST(the_chosen_radius_keeps_the_tolerance_with_little_to_spare) {
  RunInput *input = fluid(arena, 0.5, MODIFIER_POTENTIAL_SHIFT);
  const Splitting splitting = splitting_of_input(&input->parameters);
  BufferModel model;
  input->parameters.verlet_buffer_tolerance = 0.05;
  OK(buffers_create(input, &splitting, arena, &model, error));
  const double radius = buffers_radius(&model, INTERVAL, 0, 1);
  assert_true(count_missed(input, 0.5, radius).drift < 0.05);
  assert_true(count_missed(input, 0.5, radius - 0.01).drift > 0.05);
}

TEST(each_force_is_charged_for_its_own_buffer) {
  const RunInput *input = fluid(arena, 0.5, MODIFIER_POTENTIAL_SHIFT);
  const Splitting splitting = splitting_of_input(&input->parameters);
  BufferModel model;
  OK(buffers_create(input, &splitting, arena, &model, error));
  const double radius = CUTOFF + 0.01, excess = 0.05;
  const double vdw = count_missed(input, 0, radius).drift;
  const ListError estimate = buffers_error(&model, INTERVAL, radius, excess);
  NEAR(buffers_error(&model, INTERVAL, radius, INFINITY).drift / vdw, 1.15, 0.15);
  NEAR(estimate.drift / (vdw + count_missed(input, 0.5, radius + excess).drift), 1.15, 0.15);
  CLOSE(estimate.pressure, buffers_error(&model, INTERVAL, radius, 0).pressure);
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(the_estimate_bounds_the_count_and_is_close_to_it),
                                     cmocka_unit_test(the_chosen_radius_keeps_the_tolerance_with_little_to_spare),
                                     cmocka_unit_test(each_force_is_charged_for_its_own_buffer)};
  return film_main(argc, argv, tests, COUNT_OF(tests));
}
