/* Barostats that stretch the box along its axes. Boxes are lower triangular, with a vector in each row. */
#ifndef SALTUS_DYNAMICS_BAROSTAT_H
#define SALTUS_DYNAMICS_BAROSTAT_H

#include "base/random.h"
#include "base/units.h"
#include "dynamics/coupling.h"
#include "model/options.h"

typedef struct Diagonal {
  double at[3];
} Diagonal;

FUNCTION Matrix box_of_cell(Cell cell) {
  const Matrix box = {{{cell.a.x, 0, 0}, {cell.b.x, cell.b.y, 0}, {cell.c.x, cell.c.y, cell.c.z}}};
  return box;
}

FUNCTION Cell cell_of_box(Matrix box) {
  return cell_from_vectors(vec((float)box.m[0][0], 0, 0), vec((float)box.m[1][0], (float)box.m[1][1], 0),
                           vec((float)box.m[2][0], (float)box.m[2][1], (float)box.m[2][2]));
}

FUNCTION double volume_of(Matrix box) {
  return box.m[0][0] * box.m[1][1] * box.m[2][2];
}

/* How many axes, from x on, are scaled as one. Any other is on its own. */
FUNCTION int barostat_tied_axes(const CouplingSettings *settings) {
  return settings->pcoupltype == PCOUPLTYPE_ISOTROPIC ? 3 : 2;
}

/* Replaces the tied axes' values by their mean. */
FUNCTION Diagonal barostat_tie(const CouplingSettings *settings, Diagonal a) {
  const int tied = barostat_tied_axes(settings);
  const double mean = (a.at[0] + a.at[1] + (tied == 3 ? a.at[2] : 0)) / tied;
  UNROLL for (int i = 0; i < 3; i++) a.at[i] = i < tied ? mean : a.at[i];
  return a;
}

/* Sets the tied columns of a box, or of its velocity, from the first element, so that rounding cannot change the
 * shape. */
FUNCTION Matrix barostat_keep_shape(const CouplingSettings *settings, Matrix shape, Matrix box) {
  UNROLL for (int i = 1; i < 3; i++) {
    UNROLL for (int j = 0; j < 3; j++) {
      if (j <= i && j < barostat_tied_axes(settings)) box.m[i][j] = box.m[0][0] * shape.m[i][j];
    }
  }
  return box;
}

/* The relative change of each axis over one period. Berendsen et al., J. Chem. Phys. 81, 3684 (1984); C-rescale is
 * Bernetti and Bussi, J. Chem. Phys. 153, 114107 (2020), whose noise tied axes share. */
FUNCTION Diagonal barostat_strain(const CouplingSettings *settings, Matrix pressure, double volume, Random *stream) {
  const Diagonal own = {{pressure.m[0][0], pressure.m[1][1], pressure.m[2][2]}};
  const Diagonal felt = barostat_tie(settings, own);
  const int tied = barostat_tied_axes(settings);
  const double thermal_pressure =
      BOLTZMANN * fmax(settings->ensemble_temperature, 0.0) * BAR_PER_ENERGY_DENSITY / volume;
  Diagonal strain;
  double noise = 0;
  UNROLL for (int i = 0; i < 3; i++) {
    const double mobility = settings->compressibility.m[i][i] * settings->barostat_period / (3 * settings->tau_p);
    strain.at[i] = mobility * (felt.at[i] - settings->ref_p.m[i][i]);
    if (settings->pcoupl != PCOUPL_C_RESCALE) continue;
    if (i == 0 || i >= tied) noise = random_normal(stream);
    strain.at[i] = expm1(strain.at[i] + sqrt(2 * thermal_pressure * mobility / (i < tied ? tied : 1)) * noise);
  }
  return strain;
}

FUNCTION Matrix barostat_stretch(Matrix box, Diagonal strain) {
  UNROLL for (int i = 0; i < 3; i++) {
    UNROLL for (int j = 0; j < 3; j++) box.m[i][j] += strain.at[j] * box.m[i][j];
  }
  return box;
}

/* Parrinello and Rahman, J. Appl. Phys. 52, 7182 (1981), with GROMACS's choice of mass; in 1 / (bar nm ps^2). */
FUNCTION double piston_inverse_mass(const CouplingSettings *settings, Matrix box, int axis) {
  const double longest = fmax(fmax(box.m[0][0], box.m[1][1]), box.m[2][2]);
  return 4 * PI * PI * settings->compressibility.m[axis][axis] / (3 * settings->tau_p * settings->tau_p * longest);
}

/* The box's velocity one period later. Only its diagonal is driven; the shape gives the rest. */
FUNCTION Matrix piston_accelerate(const CouplingSettings *settings, Matrix box, Matrix velocity, Matrix pressure) {
  /* The diagonal of (box^-1)^T (pressure - ref_p), over that of the box. */
  const Matrix excess = matrix_add_scaled(pressure, -1, settings->ref_p);
  const double yx = box.m[1][0] / box.m[1][1];
  const double zy = box.m[2][1] / box.m[2][2];
  const double zx = box.m[2][0] / box.m[2][2] - yx * zy;
  Diagonal push = {{excess.m[0][0] - yx * excess.m[1][0] - zx * excess.m[2][0], excess.m[1][1] - zy * excess.m[2][1],
                    excess.m[2][2]}};
  UNROLL for (int i = 0; i < 3; i++) push.at[i] /= box.m[i][i] * box.m[i][i];
  push = barostat_tie(settings, push);
  UNROLL for (int i = 0; i < 3; i++) {
    velocity.m[i][i] +=
        settings->barostat_period * piston_inverse_mass(settings, box, i) * volume_of(box) * push.at[i] * box.m[i][i];
  }
  return velocity;
}

/* The piston's kinetic energy, and the work against the reference pressure. */
FUNCTION double piston_energy(const CouplingSettings *settings, Matrix box, Matrix velocity) {
  double energy = volume_of(box) * matrix_trace(settings->ref_p) / 3;
  UNROLL for (int i = 0; i < 3; i++) {
    const double inverse_mass = piston_inverse_mass(settings, box, i);
    if (inverse_mass > 0) energy += 0.5 * velocity.m[i][i] * velocity.m[i][i] / inverse_mass;
  }
  return energy / BAR_PER_ENERGY_DENSITY;
}

#endif
