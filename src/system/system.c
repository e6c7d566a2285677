#include "system/system.h"

#include "model/perturbation.h"

Cell cell_from_box(const Box *box) {
  return cell_from_vectors(vec_rounded(box->m[0]), vec_rounded(box->m[1]), vec_rounded(box->m[2]));
}

Box cell_to_box(const Cell *cell) {
  return (Box){{{cell->a.x, 0, 0}, {cell->b.x, cell->b.y, 0}, {cell->c.x, cell->c.y, cell->c.z}}};
}

saltus_status system_create(const RunInput *input, bool has_bias, Arena *arena, System *system, saltus_error *error) {
  *system = (System){.input = input, .splitting = splitting_of_input(&input->parameters)};
  TRY(topology_expand_atoms(&input->topology, arena, &system->atoms, error));
  TRY(atoms_detach_perturbed(&input->parameters, arena, &system->atoms, error));
  TRY(topology_expand_exclusions(&input->topology, arena, &system->exclusions, error));
  return scales_choose(input, has_bias, &system->atoms, &system->scales, error);
}

LatticeRates lattice_rates_of(const Parameters *p) {
  return (LatticeRates){vec_rounded(p->deform[0]), vec_rounded(p->deform[1]), vec_rounded(p->deform[2])};
}
