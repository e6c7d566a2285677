/* What lies beyond the cut-off, and the split of what lies within it by energy groups. */
#include <string.h>

#include "base/units.h"
#include "forces/probe.h"

/* The potential that a run has between atoms 0 and 1, from a system of just those two. */
static double pair_energy(Simulation *simulation, const Box *box, double r) {
  saltus_error *error = &(saltus_error){0};
  const float x[2][3] = {{0, 0, 0}, {(float)r, 0, 0}};
  Report report;
  OK(simulation_evaluate(simulation, box, x, &report, error));
  return report.energies->term[INTERACTION_LJ];
}

/* Integrates what the pair kernel leaves out of the whole potential. GROMACS counts N^2 / 2 pairs in a uniform fluid,
 * less each atom with itself. The virial has no share from the step of an unshifted potential. */
TEST(the_dispersion_correction_is_the_integral_of_what_is_missing) {
  enum { POINTS = 400 };
  const Modifier modifiers[] = {MODIFIER_NONE, MODIFIER_POTENTIAL_SHIFT, MODIFIER_FORCE_SWITCH,
                                MODIFIER_POTENTIAL_SWITCH};
  for (size_t m = 0; m < 2 * COUNT_OF(modifiers); m++) {
    RunInput *input = mixture_create(arena, (Recipe){.seed = 1, .chains = 2, .type_count = 1});
    Parameters *p = &input->parameters;
    const LennardJones lj = *input->topology.lj = (LennardJones){200, m % 2 ? 40 : 0};
    p->vdw_modifier = modifiers[m / 2];
    p->dispcorr = m % 2 ? DISPCORR_ALL_ENER_PRES : DISPCORR_ENER_PRES;
    Simulation *simulation = NULL;
    OK(simulation_create(input, &(SimulationOptions){.device = film_device(), .host_threads = 1, .evaluate_only = true},
                         &simulation, error));
    const double start = p->rvdw_switch;
    const double width = (p->rvdw - start) / POINTS;
    double lost[POINTS + 1];
    for (int i = 0; i <= POINTS; i++) {
      const double r = (float)(start + i * width - 1e-6);
      lost[i] = lj.c12 * pow(r, -12) - lj.c6 * pow(r, -6) - pair_energy(simulation, &input->state.box, r);
    }
    simulation_destroy(simulation);
    double energy = lost[0] * pow(start, 3) / 3 + lj.c12 * pow(p->rvdw, -9) / 9 - lj.c6 * pow(p->rvdw, -3) / 3;
    double virial = -12 * lj.c12 * pow(p->rvdw, -9) / 9 + 6 * lj.c6 * pow(p->rvdw, -3) / 3;
    for (int i = 0; i < POINTS; i++) {
      const double r = start + (i + 0.5) * width;
      energy += r * r * (lost[i] + lost[i + 1]) / 2 * width;
      virial += r * r * r * (lost[i + 1] - lost[i]);
    }
    const double volume = box_volume(&input->state.box);
    const double pairs = 4 * PI * 2 / volume;
    const Still still = probe_still(arena, input);
    NEAR(still.energies.term[INTERACTION_DISPERSION_CORRECTION], pairs * energy - lost[0], 1e-4 * fabs(pairs * energy));
    const double pressure = -pairs * virial / (3 * volume) * BAR_PER_ENERGY_DENSITY;
    NEAR(still.energies.term[INTERACTION_PRESSURE_CORRECTION], pressure, 1e-4 * fabs(pressure));
    p->dispcorr = DISPCORR_NO;
    NEAR(still.energies.term[INTERACTION_PRESSURE] - probe_still(arena, input).energies.term[INTERACTION_PRESSURE],
         pressure, 1e-4 * fabs(pressure));
  }
}

TEST(the_dispersion_correction_averages_over_pairs_that_are_not_excluded) {
  RunInput *input = mixture_create(arena, (Recipe){.seed = 1, .chains = 6, .shortest = 3});
  const Atom *atoms = mixture_molecule(input)->atoms;
  input->parameters.dispcorr = DISPCORR_ENER;
  input->parameters.vdw_modifier = MODIFIER_NONE;
  double sum = 0;
  for (int i = 0; i < 18; i++) {
    for (int j = 0; j < i - i % 3; j++) sum += input->topology.lj[4 * atoms[i].type + atoms[j].type].c6;
  }
  const double wanted = -2 * PI * 18 * 18 * (sum / 135) / (3 * pow(0.9, 3) * box_volume(&input->state.box));
  const Still still = probe_still(arena, input);
  NEAR(still.energies.term[INTERACTION_DISPERSION_CORRECTION], wanted, 1e-6);
  NEAR(still.energies.term[INTERACTION_PRESSURE_CORRECTION], 0, 0);
}

TEST(plain_ewald_is_a_gradient_and_the_limit_of_pme) {
  RunInput *input = mixture_create(
      arena, (Recipe){.seed = 6, .box = SKEWED_BOX, .chains = 12, .charge = 1, .net_charge = 1, .type_count = 1});
  Parameters *p = &input->parameters;
  probe_remove_lennard_jones(input);
  p->coulombtype = COULOMB_PME;
  p->pme_order = 8;
  for (int d = 0; d < 3; d++) p->fourier_n[d] = 48;
  const Still mesh = probe_still(arena, input);
  p->coulombtype = COULOMB_EWALD;
  for (int d = 0; d < 3; d++) p->fourier_n[d] = 11 + 3 * d; /* a line along z is two unequal runs */
  const Still sum = probe_still(arena, input);
  NEAR(sum.potential, mesh.potential, 2e-3);
  for (int i = 0; i < 36; i++) NEAR(sum.f[i / 3][i % 3], mesh.f[i / 3][i % 3], 5e-3);
  probe_expect_smooth_gradient(arena, input, "Ewald", 4, VIRIAL_WHOLE);
}

/* Waters in a ball, with atoms in all images. A slab's energy must not depend on the empty space above it, which that
 * of the plain sum does; so must that of a ball in vacuum, for which epsilon-surface is 1. */
TEST(dipole_terms_are_gradients_and_undo_the_images) {
  for (int slab = 0; slab < 2; slab++) {
    double energies[2][2];
    for (int variant = 0; variant < 4; variant++) {
      const double height = variant % 2 ? 7 : 5;
      const double width = slab ? 2.6 : height;
      RunInput *input = mixture_create(arena, (Recipe){.seed = 3,
                                                       .box = {{{width, 0, 0}, {0, width, 0}, {0, 0, height}}},
                                                       .waters = 4,
                                                       .charge = 1,
                                                       .net_charge = slab,
                                                       .radius = 0.3,
                                                       .type_count = 1});
      Parameters *p = &input->parameters;
      probe_remove_lennard_jones(input);
      for (int i = 0; i < 12; i++) {
        input->state.x[i][0] += (float)(width * (i % 2));
        input->state.x[i][2] += 2;
      }
      p->coulombtype = COULOMB_EWALD;
      p->ewald_rtol = 1e-2;
      for (int d = 0; d < 3; d++) p->fourier_n[d] = (int)(2.4 * input->state.box.m[d][d]);
      if (variant / 2 && slab) p->ewald_geometry = EWALD_GEOMETRY_3DC;
      if (variant / 2 && !slab) p->epsilon_surface = 1;
      energies[variant / 2][variant % 2] = probe_still(arena, input).potential;
      if (variant == 2) probe_expect_gradient(arena, input, "dipole", 3, VIRIAL_NONE);
    }
    NEAR(energies[1][0], energies[1][1], 0.1 * fabs(energies[0][0] - energies[0][1]));
  }
}

/* Molecules without repulsion, against a sum over their images to 12 nm and the integral beyond. */
TEST(lj_pme_is_a_gradient_and_the_sum_over_all_images) {
  enum { ATOMS = 12, REACH = 6 };
  const double radius = 12;
  RunInput *input = mixture_create(
      arena, (Recipe){.seed = 7, .box = SKEWED_BOX, .chains = 4, .shortest = 3, .links = LINKS_NONE, .type_count = 1});
  Parameters *p = &input->parameters;
  *input->topology.lj = (LennardJones){0.5, 0};
  mixture_use_pme(input);
  p->vdwtype = VDW_PME;
  p->vdw_modifier = MODIFIER_NONE;
  p->ewald_rtol_lj = 1e-5;
  p->pme_order = 8;
  for (int d = 0; d < 3; d++) p->fourier_n[d] = 48;
  double wanted = -0.5 * ATOMS * ATOMS * 2 * PI / (3 * pow(radius, 3) * box_volume(&input->state.box));
  for (int pair = 0; pair < ATOMS * ATOMS; pair++) {
    const int side = 2 * REACH + 1;
    for (int image = 0; image < side * side * side; image++) {
      const int n[3] = {image % side - REACH, image / side % side - REACH, image / side / side - REACH};
      double square = 0;
      for (int d = 0; d < 3; d++) {
        double apart = input->state.x[pair / ATOMS][d] - input->state.x[pair % ATOMS][d];
        for (int row = 0; row < 3; row++) apart += n[row] * input->state.box.m[row][d];
        square += apart * apart;
      }
      const bool excluded = pair / ATOMS / 3 == pair % ATOMS / 3 && square < 1;
      if (!excluded && square < radius * radius) wanted -= 0.25 / (square * square * square);
    }
  }
  NEAR(probe_still(arena, input).potential, wanted, 1e-4 * fabs(wanted));
  /* With so sharp a split, the mesh and the excluded pairs cancel to a thousandth, and leave their rounding. */
  p->ewald_rtol_lj = 0.1;
  p->vdw_modifier = MODIFIER_POTENTIAL_SHIFT;
  probe_expect_gradient(arena, input, "LJ-PME", ATOMS, VIRIAL_WHOLE);
}

/* With all atoms outside the groups in `kept` left with no charge and no Lennard-Jones. */
static Energies energies_of_groups(Arena *arena, Recipe recipe, int kept, bool ewald, double **readings) {
  RunInput *input = mixture_create(arena, recipe);
  Atom *atoms = mixture_molecule(input)->atoms;
  mixture_divide(arena, input, GROUP_ENERGY, 3, 7);
  input->parameters.energy_group_count = 3;
  input->parameters.rvdw = 0.8;
  if (ewald) mixture_use_pme(input);
  for (int i = 0; i < input->topology.atom_count; i++) {
    if (kept >> (i / 7 % 3) & 1) continue;
    atoms[i].charge = atoms[i].charge_b = 0;
    atoms[i].type = atoms[i].type_b = 3;
  }
  for (int i = 0; i + 3 < input->topology.atom_count; i += 4) {
    if (!(kept >> (i / 7 % 3) & kept >> ((i + 3) / 7 % 3) & 1)) continue;
    mixture_add_term(arena, input, (InteractionParameters){.type = INTERACTION_LJ_14, .lj_14 = {1e-3, 1e-6, 0, 0}},
                     (int[]){i, i + 3});
  }
  const Still still = probe_still(arena, input);
  if (readings) *readings = still.readings;
  return still.energies;
}

TEST(energy_groups_have_what_their_atoms_have_alone) {
  const InteractionType terms[] = {INTERACTION_COULOMB, INTERACTION_LJ, INTERACTION_COULOMB_14, INTERACTION_LJ_14};
  const Box boxes[] = {SKEWED_BOX,
                       {{{2.2, 0, 0}, {0, 2.2, 0}, {1.1, 1.1, 1.556}}},
                       {{{5, 0, 0}, {0, 2, 0}, {0, 0, 3}}},
                       {{{12, 0, 0}, {3.6, 11, 0}, {-2.8, 3.2, 10}}}};
  for (size_t b = 0; b < COUNT_OF(boxes); b++) {
    const double radius = box_volume(&boxes[b]) > 1000 ? 1.8 : 0; /* a droplet around the corner */
    const Recipe recipe = {.seed = b, .box = boxes[b], .chains = 40, .shortest = 4, .charge = 0.5, .radius = radius};
    double *readings = NULL;
    energies_of_groups(arena, recipe, 7, b % 2, &readings);
    for (int low = 0; low < 3; low++) {
      for (int high = low; high < 3; high++, readings += COUNT_OF(terms)) {
        const Energies both = energies_of_groups(arena, recipe, 1 << low | 1 << high, b % 2, NULL);
        const Energies first = energies_of_groups(arena, recipe, low < high ? 1 << low : 0, b % 2, NULL);
        const Energies second = energies_of_groups(arena, recipe, low < high ? 1 << high : 0, b % 2, NULL);
        for (size_t t = 0; t < COUNT_OF(terms); t++) {
          NEAR(readings[t], both.term[terms[t]] - first.term[terms[t]] - second.term[terms[t]], 1e-3);
        }
      }
    }
  }
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_dispersion_correction_is_the_integral_of_what_is_missing),
      cmocka_unit_test(the_dispersion_correction_averages_over_pairs_that_are_not_excluded),
      cmocka_unit_test(plain_ewald_is_a_gradient_and_the_limit_of_pme),
      cmocka_unit_test(dipole_terms_are_gradients_and_undo_the_images),
      cmocka_unit_test(lj_pme_is_a_gradient_and_the_sum_over_all_images),
      cmocka_unit_test(energy_groups_have_what_their_atoms_have_alone),
  };
  return film_main(argc, argv, tests, COUNT_OF(tests));
}
