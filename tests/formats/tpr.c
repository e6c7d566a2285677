/* The .tpr reader, against what the .mdp files in data/, system.top and system.gro gave to grompp. */
#include "formats/tpr.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "formats/samples.h"

static const InteractionParameters *first_of(const Topology *topology, int molecule, InteractionType type) {
  const TermList *terms = &topology->molecule_types[molecule].terms[type];
  assert_true(terms->count > 0);
  return &topology->parameters[terms->parameter[0]];
}

static void check_topology(const Topology *topology) {
  assert_string_equal(topology->name, "Small mixture");
  assert_int_equal(topology->atom_count, 20);
  assert_int_equal(topology->block_count, 3);
  assert_int_equal(topology->blocks[1].molecule_count, 4);
  const Atom *atoms = topology->molecule_types[0].atoms;
  const Atom *oxygen = topology->molecule_types[1].atoms;
  assert_string_equal(atoms[3].name, "C4");
  assert_int_equal(atoms[5].particle, PARTICLE_VIRTUAL_SITE);
  CLOSE(atoms[4].mass, 14);
  CLOSE(atoms[0].charge, 0.25);
  CLOSE(topology->lj[atoms[0].type * topology->type_count + oxygen->type].c6, 0.003);
  CLOSE(topology->fudge_qq, 0.8);
  CLOSE(first_of(topology, 0, INTERACTION_MORSE)->morse.beta, 20);
  CLOSE(first_of(topology, 0, INTERACTION_UREY_BRADLEY)->urey_bradley.r13, 0.25);
  CLOSE(first_of(topology, 0, INTERACTION_RESTRICTED_ANGLE)->harmonic.k_b, 25);
  CLOSE(first_of(topology, 0, INTERACTION_RB_DIHEDRAL)->series.c[5], 6);
  CLOSE(first_of(topology, 0, INTERACTION_LJ_14)->lj_14.c12, 0.5 * 4e-6);
  CLOSE(first_of(topology, 0, INTERACTION_POSITION_RESTRAINT)->position_restraint.k[2], 300);
  CLOSE(first_of(topology, 1, INTERACTION_SETTLE)->settle.d_hh, 0.16);
  assert_int_equal(first_of(topology, 0, INTERACTION_PROPER_DIHEDRAL)->multiplicity, 3);
  assert_int_equal(first_of(topology, 0, INTERACTION_VSITE_N)->vsite_n_count, 3);
  assert_int_equal(topology->cmap_size, 2);
  CLOSE(topology->cmap[2].v, 0.3);
  assert_int_equal(topology->intermolecular[INTERACTION_HARMONIC_POTENTIAL].atoms[1], 19);
  assert_string_equal(topology->groups[GROUP_TEMPERATURE].names[1], "Solvent");
  assert_int_equal(topology_group_of(topology, GROUP_TEMPERATURE, 5), 0);
  assert_int_equal(topology_group_of(topology, GROUP_TEMPERATURE, 6), 1);
}

static const RunInput *read_common(Arena *arena, const char *name, int year) {
  char path[64];
  (void)snprintf(path, sizeof path, "formats/data/%s-%d.tpr", name, year);
  const RunInput *input = sample_input(arena, path);
  const Parameters *p = &input->parameters;
  assert_int_equal(input->double_precision, year == 2022);
  assert_int_equal(input->file_version, year == 2022 ? 127 : 138);
  check_topology(&input->topology);
  NEAR(p->dt, 0.001, 0);
  assert_int_equal(p->nsteps, 6);
  assert_int_equal(p->ld_seed, 1234567);
  assert_int_equal(p->coulombtype, COULOMB_PME);
  assert_int_equal(p->fourier_n[2], 28);
  assert_int_equal(p->tcoupl, TCOUPL_V_RESCALE);
  CLOSE(p->rvdw, 0.9);
  CLOSE(p->temperature_groups[0].tau_t, 0.5);
  CLOSE(input->state.box.m[2][0], -0.4);
  CLOSE(input->state.x[19][1], 1.2);
  CLOSE(input->state.v[19][1], -0.08);
  return input;
}

TEST(a_plain_run_is_read) {
  for (int year = 2022; year <= 2026; year += 4) {
    const Parameters *p = &read_common(arena, "plain", year)->parameters;
    assert_int_equal(p->pcoupl, PCOUPL_C_RESCALE);
    assert_int_equal(p->refcoord_scaling, REFCOORD_SCALING_COM);
    assert_int_equal(p->nstenergy, 4);
    assert_int_equal(p->ensemble_temperature_setting, ENSEMBLE_TEMPERATURE_CONSTANT);
    CLOSE(p->ensemble_temperature, 300);
    CLOSE(p->ref_p[2][2], 1.5);
    CLOSE(p->compressibility[1][1], 4e-5);
    assert_false(p->pull || p->awh || p->rotation || p->imd || p->swapcoords || p->active_module_count);
  }
}

TEST(free_energy_pulling_and_fields_are_read) {
  for (int year = 2022; year <= 2026; year += 4) {
    const RunInput *input = read_common(arena, "features", year);
    const Parameters *p = &input->parameters;
    assert_int_equal(input->state.step, 5000000000);
    assert_int_equal(p->vdw_modifier, MODIFIER_FORCE_SWITCH);
    assert_int_equal(p->temperature_groups[1].annealing, ANNEALING_PERIODIC);
    CLOSE(p->temperature_groups[1].annealing_temp[1], 330);
    assert_true(p->freezedim[0][1] && !p->freezedim[0][2]);
    CLOSE(p->accelerate[0][2], 0.25);
    CLOSE(p->electric_field[1].omega, 150);
    CLOSE(input->topology.molecule_types[0].atoms[0].charge_b, -0.25);
    CLOSE(input->state.lambda[LAMBDA_COUL], 0.75);
    CLOSE(p->fep.sc_alpha, 0.5);
    assert_true(p->fep.sc_coul && !p->fep.dhdl_derivatives && p->fep.separate_dhdl_file);
    CLOSE(p->pulling.groups[1].weights[2], 3);
    CLOSE(p->pulling.coords[0].k, 500);
    assert_true(p->pulling.coords[0].dim[2] && !p->pulling.coords[0].dim[1]);
    assert_int_equal(p->userint[0], 17);
    assert_int_equal(p->active_module_count, 0);
  }
}

TEST(methods_that_are_stepped_over_are_noted) {
  for (int year = 2022; year <= 2026; year += 4) {
    const Parameters *p = &read_common(arena, "methods", year)->parameters;
    assert_true(p->awh && p->rotation && p->imd && p->swapcoords);
    assert_string_equal(p->pulling.coords[0].potential_provider, "awh");
    assert_int_equal(p->active_module_count, 1);
    assert_string_equal(p->active_modules[0], "density-guided-simulation");
  }
}

TEST(an_unknown_version_is_named_beside_the_known_ones) {
  const Bytes file = sample_bytes(arena, "formats/data/plain-2026.tpr");
  uint8_t *version = memchr(file.data, 138, file.size);
  RunInput input;
  *version = 139;
  FAILS(tpr_decode(file.data, file.size, "x.tpr", arena, &input, error), UNSUPPORTED, "too new: it has version 139");
  CONTAINS(error->message, "to 138 (GROMACS 2026)");
  *version = 110;
  FAILS(tpr_decode(file.data, file.size, "x.tpr", arena, &input, error), UNSUPPORTED, "too old: it has version 110");
}

TEST(a_grid_far_too_large_for_the_atoms_is_refused) {
  static const uint8_t grid[] = {0, 0, 0, 20, 0, 0, 0, 24, 0, 0, 0, 28};
  const Bytes file = sample_bytes(arena, "formats/data/plain-2026.tpr");
  size_t at = 0;
  while (memcmp(file.data + at, grid, sizeof grid) != 0) at++;
  file.data[at + 2] = file.data[at + 6] = file.data[at + 10] = 3;
  FAILS(tpr_decode(file.data, file.size, "x.tpr", arena, &(RunInput){0}, error), FORMAT, "the number of grid points");
  file.data[at + 2] = 16;
  file.data[at + 6] = file.data[at + 10] = 0;
  FAILS(tpr_decode(file.data, file.size, "x.tpr", arena, &(RunInput){0}, error), FORMAT, "fourier-nx");
}

TEST(other_files_are_named_in_the_error) {
  RunInput input;
  FAILS(tpr_read("absent.tpr", arena, &input, error), FILE, "absent.tpr: Cannot open");
  FAILS(tpr_read(TEST_SOURCE_DIR, arena, &input, error), FILE, "Cannot read");
  FAILS(tpr_read(TEST_SOURCE_DIR "/data/system.top", arena, &input, error), FORMAT, "system.top: This is not");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_plain_run_is_read),
                                     cmocka_unit_test(free_energy_pulling_and_fields_are_read),
                                     cmocka_unit_test(methods_that_are_stepped_over_are_noted),
                                     cmocka_unit_test(an_unknown_version_is_named_beside_the_known_ones),
                                     cmocka_unit_test(a_grid_far_too_large_for_the_atoms_is_refused),
                                     cmocka_unit_test(other_files_are_named_in_the_error)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
