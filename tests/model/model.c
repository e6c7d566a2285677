/* Spelling a topology out, naming atoms, making molecules whole and judging boxes, on formats/data/system.top. */
#include <math.h>
#include <string.h>

#include "formats/samples.h"
#include "model/flat.h"
#include "model/whole.h"

#define SAMPLE "formats/data/plain-2026.tpr"

TEST(molecules_are_spelt_out_with_global_indices) {
  const Topology *topology = &sample_input(arena, SAMPLE)->topology;
  FlatAtoms atoms;
  OK(topology_expand_atoms(topology, arena, &atoms, error));
  assert_true(atoms.count == 20 && atoms.mass[15] == 16 && atoms.charge[17] == 0.4F && atoms.mass[19] == 23);
  assert_int_equal(atoms.group[GROUP_FREEZE][19], 0);

  TermList terms;
  OK(topology_expand_terms(topology, INTERACTION_SETTLE, arena, &terms, error));
  assert_int_equal(terms.count, 4);
  for (int i = 0; i < 12; i++) assert_int_equal(terms.atoms[i], 6 + i);
  OK(topology_expand_terms(topology, INTERACTION_HARMONIC_POTENTIAL, arena, &terms, error));
  assert_true(terms.count == 1 && terms.atoms[0] == 18 && terms.atoms[1] == 19);

  Exclusions exclusions;
  OK(topology_expand_exclusions(topology, arena, &exclusions, error));
  assert_int_equal(exclusions.start[17] - exclusions.start[16], 2);
  assert_memory_equal(exclusions.atoms + exclusions.start[16], ((int32_t[]){15, 17}), 2 * sizeof(int32_t));
  assert_int_equal(exclusions.start[20], exclusions.start[18]);
}

TEST(atoms_are_named_in_any_order) {
  const Topology *topology = &sample_input(arena, SAMPLE)->topology;
  static const struct {
    int atom, residue_number, molecule;
    const char *name, *residue_name, *molecule_name;
  } cases[] = {{19, 14, 6, "X", "ION", "Ion"}, {3, 8, 0, "C4", "TAIL", "Chain"}, {13, 11, 3, "HW1", "SOL", "Water"}};
  AtomLabel label = {0};
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    topology_seek_atom(topology, cases[i].atom, &label);
    assert_true(label.residue_number == cases[i].residue_number && label.molecule == cases[i].molecule);
    assert_string_equal(label.atom_name, cases[i].name);
    assert_string_equal(label.residue_name, cases[i].residue_name);
    assert_string_equal(label.molecule_name, cases[i].molecule_name);
  }
}

TEST(molecules_scattered_over_many_boxes_become_whole) {
  const RunInput *input = sample_input(arena, SAMPLE);
  const State *start = &input->state;
  BondGraph graph;
  OK(whole_create(&input->topology, arena, &graph, error));
  uint64_t seed = 8;
  for (int trial = 0; trial < 50; trial++) {
    float x[20][3];
    memcpy(x, start->x, sizeof x);
    for (int i = 0; i < 3 * 20; i++) {
      const double turns = (double)draw_below(&seed, 7) - 3;
      for (int d = 0; d < 3; d++) x[i / 3][d] += (float)(turns * start->box.m[i % 3][d]);
    }
    whole_apply(&graph, &start->box, 3, x);
    for (int i = 0; i < 18; i++) {
      const int first = i < 6 ? 0 : i / 3 * 3;
      for (int d = 0; d < 3; d++) NEAR(x[i][d] - x[first][d], start->x[i][d] - start->x[first][d], 1e-5);
    }
  }
}

TEST(unusable_boxes_are_refused) {
  static const struct {
    int row, column;
    double value;
    const char *words;
  } cases[] = {{1, 1, 0, "no positive height"},
               {0, 2, 0.1, "lower triangular"},
               {2, 0, 1.6, "too skewed"},
               {2, 2, 1e6, "the limit"},
               {1, 0, NAN, "the limit"}};
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    Box box = {{{2, 0, 0}, {1, 2, 0}, {-1, 1, 2}}};
    OK(box_check(&box, 3, error));
    box.m[cases[i].row][cases[i].column] = cases[i].value;
    FAILS(box_check(&box, 3, error), FORMAT, cases[i].words);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(molecules_are_spelt_out_with_global_indices), cmocka_unit_test(atoms_are_named_in_any_order),
      cmocka_unit_test(molecules_scattered_over_many_boxes_become_whole), cmocka_unit_test(unusable_boxes_are_refused)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
