#include "model/readings.h"

#include "model/energy_groups.h"
#include "model/nonbonded.h"

bool has_dipole_term(const Parameters *p) {
  return coulomb_shape(p).ewald && (p->ewald_geometry == EWALD_GEOMETRY_3DC || p->epsilon_surface != 0);
}

ReadingLayout reading_layout(const RunInput *input) {
  const Parameters *p = &input->parameters;
  ReadingLayout layout = {0};
  layout.flow =
      layout.groups + energy_group_pair_count(&input->topology) * (int)(sizeof(GroupEnergies) / sizeof(double));
  layout.dipole = layout.flow + (p->cos_acceleration != 0);
  layout.count = layout.dipole + (has_dipole_term(p) ? 3 : 0);
  return layout;
}
