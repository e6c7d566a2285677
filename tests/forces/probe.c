#include "forces/probe.h"

#include <string.h>

#include "base/units.h"

const Box SKEWED_BOX = {{{2.6, 0, 0}, {0.7, 2.5, 0}, {-0.9, 0.6, 2.4}}};

static const double TOLERANCE = 1e-3;
static const double STEP = 0x1p-10, SMOOTH_STEP = 0x1p-8;
static const double STRAIN_STEP = 0x1p-8;

/* A derivative of fourth order is the sum of weight f(x + place h) / h. */
static const struct {
  double place, weight;
} STENCIL[] = {{-2, 1.0 / 12}, {-1, -8.0 / 12}, {1, 8.0 / 12}, {2, -1.0 / 12}};

static Simulation *open_simulation(const RunInput *input) {
  saltus_error *error = &(saltus_error){0};
  Simulation *simulation = NULL;
  SimulationOptions options = film_options();
  options.evaluate_only = true;
  OK(simulation_create(input, &options, &simulation, error));
  return simulation;
}

static Report evaluate(Simulation *simulation, const Box *box, float (*x)[3]) {
  saltus_error *error = &(saltus_error){0};
  Report report;
  OK(simulation_evaluate(simulation, box, (const float(*)[3])x, &report, error));
  return report;
}

static void *copy_of(Arena *arena, const void *from, size_t bytes) {
  return memcpy(test_memory(arena, 1, bytes), from, bytes);
}

static Still still_of(Arena *arena, Simulation *simulation, const RunInput *input) {
  const Report report = evaluate(simulation, &input->state.box, input->state.x);
  return (Still){*report.energies, report.energies->term[INTERACTION_POTENTIAL_ENERGY],
                 copy_of(arena, report.readings, modules_reading_count(input) * sizeof(double)),
                 copy_of(arena, report.f, input->state.atom_count * sizeof *report.f)};
}

Still probe_still(Arena *arena, const RunInput *input) {
  Simulation *simulation = open_simulation(input);
  const Still still = still_of(arena, simulation, input);
  simulation_destroy(simulation);
  return still;
}

/* By one atom's coordinate along `axis` or, with an `atom` of -1, by the strain that adds coordinate `by` to it. */
static double energy_slope(Arena *arena, Simulation *simulation, const State *state, int atom, int axis, int by,
                           double h) {
  double slope = 0;
  for (size_t s = 0; s < COUNT_OF(STENCIL); s++) {
    const double step = STENCIL[s].place * h;
    float(*x)[3] = copy_of(arena, state->x, state->atom_count * sizeof *x);
    Box box = state->box;
    if (atom >= 0) x[atom][axis] += (float)step;
    for (int i = 0; atom < 0 && i < state->atom_count; i++) x[i][axis] += (float)(step * x[i][by]);
    for (int i = 0; atom < 0 && i < 3; i++) box.m[i][axis] += step * box.m[i][by];
    slope += STENCIL[s].weight * evaluate(simulation, &box, x).energies->term[INTERACTION_POTENTIAL_ENERGY] / h;
  }
  return slope;
}

static void expect(const char *name, const char *what, int index, double got, double wanted, double tolerance) {
  if (!(fabs(got - wanted) <= tolerance)) {
    fail_msg("%s: %s %d is %.7g, not %.7g within %.2g.", name, what, index, got, wanted, tolerance);
  }
}

static void expect_gradient(Arena *arena, const RunInput *input, const char *name, int atoms, VirialCheck virial,
                            double step) {
  Simulation *simulation = open_simulation(input);
  const Still still = still_of(arena, simulation, input);
  double largest = 0;
  double largest_virial = 0;
  for (int i = 0; i < 3 * atoms; i++) largest = fmax(largest, fabsf(still.f[i / 3][i % 3]));
  for (int i = 0; i < 9; i++) largest_virial = fmax(largest_virial, fabs(still.energies.virial[i / 3][i % 3]));
  /* Coulomb energies are sums of floats as large as that of a charge with itself, which may far exceed the virial. */
  double rounding = 0;
  for (int i = 0; i < atoms; i++)
    rounding += 0x1p-23 * COULOMB_FACTOR * pow(mixture_molecule(input)->atoms[i].charge, 2);
  if (!(largest > 1)) fail_msg("%s: the largest force is only %g.", name, largest);
  for (int i = 0; i < 3 * atoms; i++) {
    const double slope = energy_slope(arena, simulation, &input->state, i / 3, i % 3, 0, step);
    expect(name, "force component", i, still.f[i / 3][i % 3], -slope, TOLERANCE * largest + rounding / step);
  }
  for (int by = 0; by < 3 && virial != VIRIAL_NONE; by++) {
    for (int axis = virial == VIRIAL_DIAGONAL ? by : 0; axis <= by; axis++) {
      const double slope = energy_slope(arena, simulation, &input->state, -1, axis, by, STRAIN_STEP);
      expect(name, "virial element", 3 * by + axis, still.energies.virial[by][axis], slope / 2,
             TOLERANCE * fmax(largest_virial, largest / 10) + rounding / STRAIN_STEP);
    }
  }
  simulation_destroy(simulation);
}

void probe_expect_gradient(Arena *arena, const RunInput *input, const char *name, int atoms, VirialCheck virial) {
  expect_gradient(arena, input, name, atoms, virial, STEP);
}

void probe_expect_smooth_gradient(Arena *arena, const RunInput *input, const char *name, int atoms,
                                  VirialCheck virial) {
  expect_gradient(arena, input, name, atoms, virial, SMOOTH_STEP);
}

void probe_use_states(Arena *arena, RunInput *input, const double lambdas[LAMBDA_COUNT][PROBE_STATES]) {
  FreeEnergy *fep = &input->parameters.fep;
  input->parameters.free_energy = FREE_ENERGY_YES;
  *fep = (FreeEnergy){.init_lambda_state = 1,
                      .init_lambda = -1,
                      .state_count = PROBE_STATES,
                      .end_foreign_state = PROBE_STATES,
                      .sc_r_power = 6,
                      .sc_power = 1,
                      .sc_sigma = 0.3,
                      .sc_gapsys_sigma_lj = 0.3,
                      .separate_dhdl_file = true};
  for (int c = 0; c < LAMBDA_COUNT; c++) {
    fep->lambdas[c] = copy_of(arena, lambdas[c], sizeof lambdas[c]);
    fep->separate_dvdl[c] = true;
  }
}

int probe_expect_slopes(Arena *arena, RunInput *input, const char *name) {
  const double h = 0x1p-6;
  FreeEnergy *fep = &input->parameters.fep;
  const Still still = probe_still(arena, input);
  const double rounding = 1e-6 * fabs(still.potential) + 1e-5;
  int sloped = 0;
  for (int c = 0; c < LAMBDA_TEMPERATURE; c++) {
    const double got = still.energies.term[INTERACTION_DVDL_REMAINING + c];
    const double lambda = fep->lambdas[c][1];
    double slope = 0;
    for (size_t s = 0; s < COUNT_OF(STENCIL) && c > LAMBDA_MASS; s++) {
      fep->lambdas[c][1] = lambda + STENCIL[s].place * h;
      slope += STENCIL[s].weight * probe_still(arena, input).potential / h;
    }
    fep->lambdas[c][1] = lambda;
    expect(name, "the slope by lambda", c, got, slope, TOLERANCE * fabs(slope) + rounding / h);
    sloped |= (fabs(got) > 20 * rounding / h) << c;
  }
  for (int state = 0; state < PROBE_STATES; state++) {
    fep->init_lambda_state = state;
    const double rise = probe_still(arena, input).potential - still.potential;
    expect(name, "foreign energy", state, modules_foreign_energy(input, still.readings, state), rise,
           state == 1 ? 0 : 1e-5 * fabs(rise) + rounding);
  }
  fep->init_lambda_state = 1;
  return sloped;
}

void probe_remove_lennard_jones(RunInput *input) {
  memset(input->topology.lj, 0, sizeof(LennardJones) * input->topology.type_count * input->topology.type_count);
}
