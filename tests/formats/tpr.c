/* The .tpr reader, against what the .mdp files in data/, system.top and system.gro gave to grompp. */
#include "formats/tpr.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/md5.h"
#include "formats/parameters_text.h"
#include "formats/pull_input.h"
#include "formats/samples.h"
#include "formats/tpr_parts.h"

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
    for (int m = 0; m < METHOD_INPUT_COUNT; m++) assert_null(p->method_inputs[m]);
    assert_false(p->imd || p->swapcoords || p->active_module_count);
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
    CLOSE(pull_input(p)->groups[1].weights[2], 3);
    CLOSE(pull_input(p)->coords[0].k, 500);
    assert_true(pull_input(p)->coords[0].dim[2] && !pull_input(p)->coords[0].dim[1]);
    assert_int_equal(p->userint[0], 17);
    assert_int_equal(p->active_module_count, 0);
  }
}

TEST(methods_that_are_stepped_over_are_noted) {
  for (int year = 2022; year <= 2026; year += 4) {
    const Parameters *p = &read_common(arena, "methods", year)->parameters;
    assert_true(p->method_inputs[AWH_INPUT] && p->method_inputs[ROTATION_INPUT] && p->imd && p->swapcoords);
    assert_string_equal(pull_input(p)->coords[0].potential_provider, "awh");
    assert_int_equal(p->active_module_count, 1);
    assert_string_equal(p->active_modules[0], "density-guided-simulation");
  }
}

static const Parameters *read_version(Arena *arena, const char *name) {
  char path[64];
  (void)snprintf(path, sizeof path, "formats/data/versions/%s.tpr", name);
  const RunInput *input = sample_input(arena, path);
  const Parameters *p = &input->parameters;
  const int intervals[] = {p->nstlog,    p->nstxout,       p->nstvout,           p->nstfout,
                           p->nstenergy, p->nstcalcenergy, p->nstxout_compressed};
  assert_memory_equal(intervals, ((int[]){7, 8, 16, 24, 4, 2, 6}), sizeof intervals);
  CLOSE(p->compressed_x_precision, 500);
  CLOSE(p->rvdw, 0.9);
  CLOSE(p->temperature_groups[0].ref_t, 300);
  CLOSE(input->state.x[3][2], 1.3);
  const PullCoord *coord = pull_input(p)->coords;
  assert_true(coord->type == PULL_TYPE_CONSTANT_FORCE && coord->geometry == PULL_GEOMETRY_DIRECTION);
  assert_true(coord->group_count == 2 && coord->groups[1] == 2 && coord->dim[2] && !coord->dim[1]);
  assert_true(pull_input(p)->print_components && !pull_input(p)->print_ref_value && pull_input(p)->nstfout == 20);
  CLOSE(coord->k, 50);
  assert_int_equal(p->active_module_count, 0);
  return p;
}

TEST(the_layouts_before_2018_and_after_2026_are_read) {
  static const char *const old[] = {"100", "103", "110"};
  for (size_t i = 0; i < COUNT_OF(old); i++) {
    const ElectricField wanted[3] = {{.e0 = 0.5}, {.e0 = 2, .omega = 150}};
    assert_memory_equal(read_version(arena, old[i])->electric_field, wanted, sizeof wanted);
  }
  assert_memory_equal(&read_version(arena, "110-pulse")->electric_field[2], (&(ElectricField){3, 100, 5, 1}),
                      sizeof(ElectricField));
  assert_true(read_version(arena, "103-swap")->swapcoords && read_version(arena, "110-swap")->swapcoords);
  assert_false(read_version(arena, "139")->swapcoords);

  const Bytes file = sample_bytes(arena, "formats/data/versions/139.tpr");
  size_t at = 0;
  while (memcmp(file.data + at, "nstfout", strlen("nstfout")) != 0) at++;
  file.data[at] = 'm';
  FAILS(tpr_decode(file.data, file.size, "x.tpr", arena, &(RunInput){0}, error), FORMAT, "section lacks nstfout");
}

/* Each line must be one of gmx dump's, in its order, and only a few of those may be left out. */
TEST(the_parameters_are_written_as_by_gromacs) {
  static const char *const names[][2] = {{"formats/data/plain-2026.tpr", "formats/data/plain-2026.txt"},
                                         {"formats/data/features-2026.tpr", "formats/data/features-2026.txt"}};
  for (size_t n = 0; n < COUNT_OF(names); n++) {
    Buffer out = {0};
    parameters_encode(&sample_input(arena, names[n][0])->parameters, &out);
    const char *rest = (const char *)sample_bytes(arena, names[n][1]).data;
    char *at = NULL;
    int count = 0;
    assert_string_equal(strtok_r((char *)out.data, "\n", &at), "Input Parameters:");
    for (const char *line; (line = strtok_r(NULL, "\n", &at)); count++) {
      CONTAINS(rest, line);
      rest = strstr(rest, line) + strlen(line);
      assert_int_equal(*rest, '\n');
    }
    assert_string_equal(rest, "\n");
    assert_true(count > 140);
    buffer_release(&out);
  }
}

/* From RFC 1321, and then a length on each side of where the padding takes another block. */
TEST(digests_are_md5) {
  static const char digits[] = "12345678901234567890123456789012345678901234567890123456789012345678901234567890";
  static const struct {
    size_t size;
    const char *digest;
  } cases[] = {{0, "d41d8cd98f00b204e9800998ecf8427e"},
               {80, "57edf4a22be3c955ac49da2e2107b67a"},
               {55, "c9ccf168914a1bcfc3229f1948e67da0"},
               {56, "49f193adce178490e34d1b3a4ec0064c"},
               {64, "eb6c4179c0a7c82cc2828c1e6338e165"}};
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    uint8_t digest[MD5_SIZE];
    char text[2 * MD5_SIZE + 1];
    Md5 md5 = md5_start();
    md5_add(&md5, digits, cases[i].size / 3);
    md5_add(&md5, digits + cases[i].size / 3, cases[i].size - cases[i].size / 3);
    md5_finish(&md5, digest);
    for (size_t k = 0; k < MD5_SIZE; k++) (void)snprintf(text + 2 * k, 3, "%02x", digest[k]);
    assert_string_equal(text, cases[i].digest);
  }
}

TEST(an_unknown_version_is_named_beside_the_known_ones) {
  const Bytes file = sample_bytes(arena, "formats/data/plain-2026.tpr");
  uint8_t *version = memchr(file.data, 138, file.size);
  RunInput input;
  *version = 140;
  FAILS(tpr_decode(file.data, file.size, "x.tpr", arena, &input, error), UNSUPPORTED, "too new: it has version 140");
  CONTAINS(error->message, "any GROMACS from 5.0 to 2026");
  *version = 83;
  FAILS(tpr_decode(file.data, file.size, "x.tpr", arena, &input, error), UNSUPPORTED, "too old: it has version 83");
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

/* Only the second atom is restrained. */
TEST(only_the_groups_of_restrained_atoms_need_a_centre) {
  RunInput input = *sample_input(arena, "formats/data/plain-2026.tpr");
  AtomGroups *groups = &input.topology.groups[GROUP_COM_REMOVAL];
  input.parameters.refcoord_scaling = REFCOORD_SCALING_COM;
  input.parameters.posres_com_count = 2;
  groups->count = 3;
  groups->of_atom = test_memory(arena, input.topology.atom_count, 1);
  memset(groups->of_atom, 2, input.topology.atom_count);
  FAILS(tpr_check(&(Reader){.arena = arena, .error = error}, &input), FORMAT, "restraint centres");
  groups->of_atom[1] = 1;
  OK(tpr_check(&(Reader){.arena = arena, .error = error}, &input));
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
                                     cmocka_unit_test(the_layouts_before_2018_and_after_2026_are_read),
                                     cmocka_unit_test(the_parameters_are_written_as_by_gromacs),
                                     cmocka_unit_test(digests_are_md5),
                                     cmocka_unit_test(an_unknown_version_is_named_beside_the_known_ones),
                                     cmocka_unit_test(a_grid_far_too_large_for_the_atoms_is_refused),
                                     cmocka_unit_test(only_the_groups_of_restrained_atoms_need_a_centre),
                                     cmocka_unit_test(other_files_are_named_in_the_error)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
