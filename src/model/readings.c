#include "model/readings.h"

#include "model/energy_groups.h"
#include "model/state.h"

ReadingLayout reading_layout(const RunInput *input) {
  const Parameters *p = &input->parameters;
  const bool perturbed = p->free_energy != FREE_ENERGY_NO;
  ReadingLayout layout = {0};
  layout.foreign = layout.slopes + (perturbed ? LAMBDA_COUNT : 0);
  layout.groups = layout.foreign + (perturbed ? p->fep.end_foreign_state - p->fep.first_foreign_state : 0);
  layout.dipole =
      layout.groups + energy_group_pair_count(&input->topology) * (int)(sizeof(GroupEnergies) / sizeof(double));
  const bool ewald = p->coulombtype == COULOMB_PME || p->coulombtype == COULOMB_EWALD;
  layout.pull = layout.dipole + (ewald && (p->ewald_geometry == EWALD_GEOMETRY_3DC || p->epsilon_surface != 0) ? 3 : 0);
  layout.count = layout.pull + (p->pull ? p->pulling.ncoords * PULL_READING_COUNT : 0);
  return layout;
}
