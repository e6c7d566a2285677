#include "forces/ewald/convolution/influence.h"

#include "base/units.h"
#include "forces/ewald/mesh/mesh.h"
#include "model/nonbonded.h"

Ewald ewald_of(const Mesh *mesh) {
  const CoulombShape shape = coulomb_shape(&mesh->system->input->parameters);
  const bool dispersion = mesh->source.dispersion;
  const Splitting splitting = mesh_splitting(mesh->system, mesh->source);
  const double decay = PI * PI * splitting_short_range_integral(&splitting);
  double net_charge = 0;
  for (int i = 0; i < mesh->system->atoms.count; i++) net_charge += mesh->source.charges[i];
  const int *size = mesh->bricks.size;
  return (Ewald){.size = {size[0], size[1], size[2]},
                 .factor = (float)(dispersion ? -pow(sqrt(PI) * splitting.beta, 3) / 3 : shape.factor / PI),
                 .decay = (float)decay,
                 .decay_bits = (float)(decay / log(2)),
                 .net_charge = (float)net_charge,
                 .charge_unit = 1 / mesh->bricks.charge_scale,
                 .dispersion = dispersion,
                 .spectrum_scale = splitting.is_polynomial ? (float)pow(2 * PI * splitting.cutoff, 2) : 0,
                 .spectrum = splitting_spectrum(&splitting),
                 .spectrum_fall = splitting_spectrum_fall(&splitting)};
}
