/* Barostats. Boxes and their strains are lower triangular, with a vector in each row. */
#pragma once

#include "base/random.h"
#include "base/units.h"
#include "dynamics/coupling/variables.h"
#include "model/options.h"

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

FUNCTION Matrix box_inverse(Matrix box) {
  Matrix inverse = matrix_zero();
  UNROLL for (int i = 0; i < 3; i++) inverse.m[i][i] = 1 / box.m[i][i];
  inverse.m[1][0] = -box.m[1][0] * inverse.m[0][0] * inverse.m[1][1];
  inverse.m[2][1] = -box.m[2][1] * inverse.m[1][1] * inverse.m[2][2];
  inverse.m[2][0] = -(box.m[2][0] * inverse.m[0][0] + box.m[2][1] * inverse.m[1][0]) * inverse.m[2][2];
  return inverse;
}

/* Adds the upper triangle to the lower, which turns a small strain into one that keeps the box's orientation. */
FUNCTION Matrix folded(Matrix a) {
  const Matrix lower = {{{a.m[0][0], 0, 0},
                         {a.m[1][0] + a.m[0][1], a.m[1][1], 0},
                         {a.m[2][0] + a.m[0][2], a.m[2][1] + a.m[1][2], a.m[2][2]}}};
  return lower;
}

/* How many axes, from x on, are scaled as one. Any other is on its own. */
FUNCTION int barostat_tied_axes(const CouplingSettings *settings) {
  return settings->pcoupltype == PCOUPLTYPE_ISOTROPIC ? 3 : settings->pcoupltype == PCOUPLTYPE_ANISOTROPIC ? 1 : 2;
}

/* Replaces the tied axes' diagonal elements by their mean. */
FUNCTION Matrix barostat_tie(const CouplingSettings *settings, Matrix a) {
  const int tied = barostat_tied_axes(settings);
  const double mean = (a.m[0][0] + (tied > 1 ? a.m[1][1] : 0) + (tied > 2 ? a.m[2][2] : 0)) / tied;
  UNROLL for (int i = 0; i < 3; i++) a.m[i][i] = i < tied ? mean : a.m[i][i];
  return a;
}

/* Sets the tied columns of a box, or of its velocity, from the first element, so that rounding cannot change the
 * shape. */
FUNCTION Matrix barostat_keep_shape(const CouplingSettings *settings, Matrix shape, Matrix box) {
  const int columns = settings->keeps_shape ? barostat_tied_axes(settings) : 0;
  UNROLL for (int i = 1; i < 3; i++) {
    UNROLL for (int j = 0; j < 3; j++) {
      if (j <= i && j < columns) box.m[i][j] = box.m[0][0] * shape.m[i][j];
    }
  }
  return box;
}

/* The pressure that drives each element of a strain. With surface tension, ref-p has that for x and y, in bar nm, and
 * Berendsen's method follows the section "Surface-tension coupling" of the GROMACS manual. */
FUNCTION Matrix barostat_excess(const CouplingSettings *settings, Matrix pressure, double height) {
  const Matrix felt = barostat_tie(settings, pressure);
  Matrix excess = matrix_add_scaled(felt, -1, settings->ref_p);
  if (settings->pcoupltype != PCOUPLTYPE_SURFACE_TENSION) return excess;
  const bool is_weak = settings->pcoupl == PCOUPL_BERENDSEN;
  const double z_compressibility = settings->compressibility.m[2][2];
  const double relief = z_compressibility != 0 ? excess.m[2][2] * settings->barostat_period / settings->tau_p : 0;
  const double normal = is_weak ? felt.m[2][2] - relief : settings->ref_p.m[2][2];
  const double next_height = is_weak ? height * (1 + z_compressibility * relief) : height;
  UNROLL for (int i = 0; i < 2; i++) {
    excess.m[i][i] = (is_weak ? 1.5 : 1) * (felt.m[i][i] - normal + settings->ref_p.m[i][i] / next_height);
  }
  excess.m[2][2] *= is_weak ? 3 : 1;
  return excess;
}

/* The strain of one period. Berendsen et al., J. Chem. Phys. 81, 3684 (1984); C-rescale is Bernetti and Bussi, J. Chem.
 * Phys. 153, 114107 (2020), whose noise tied axes share. */
FUNCTION Matrix barostat_strain(const CouplingSettings *settings, Matrix pressure, Matrix box, double temperature,
                                Random *stream) {
  const double rate = settings->barostat_period / (3 * settings->tau_p);
  Matrix strain = barostat_excess(settings, pressure, box.m[2][2]);
  UNROLL for (int i = 0; i < 3; i++) {
    UNROLL for (int j = 0; j < 3; j++) strain.m[i][j] *= rate * settings->compressibility.m[i][j];
  }
  if (settings->pcoupl != PCOUPL_C_RESCALE) return folded(strain);
  const int tied = barostat_tied_axes(settings);
  const double thermal_pressure = BOLTZMANN * fmax(temperature, 0.0) * BAR_PER_ENERGY_DENSITY / volume_of(box);
  double noise = 0;
  UNROLL for (int i = 0; i < 3; i++) {
    if (i == 0 || i >= tied) noise = random_normal(stream);
    const double variance = 2 * thermal_pressure * rate * settings->compressibility.m[i][i] / (i < tied ? tied : 1);
    strain.m[i][i] = expm1(strain.m[i][i] + sqrt(variance) * noise);
  }
  return strain;
}

/* Parrinello and Rahman, J. Appl. Phys. 52, 7182 (1981), with GROMACS's choice of mass. This is the inverse mass of an
 * element of the box, in 1 / (bar nm ps^2), over its compressibility. */
FUNCTION double piston_lightness(const CouplingSettings *settings, Matrix box) {
  const double longest = fmax(fmax(box.m[0][0], box.m[1][1]), box.m[2][2]);
  return 4 * PI * PI / (3 * settings->tau_p * settings->tau_p * longest);
}

/* The box's velocity one period later. Where axes are tied only its diagonal is driven, and the shape gives the rest.
 */
FUNCTION Matrix piston_accelerate(const CouplingSettings *settings, Matrix box, Matrix velocity, Matrix pressure) {
  const Matrix inverse = box_inverse(box);
  Matrix transposed;
  UNROLL for (int i = 0; i < 3; i++) {
    UNROLL for (int j = 0; j < 3; j++) transposed.m[i][j] = inverse.m[j][i];
  }
  Matrix push = folded(matrix_product(transposed, matrix_add_scaled(pressure, -1, settings->ref_p)));
  UNROLL for (int i = 0; i < 3; i++) push.m[i][i] *= inverse.m[i][i];
  push = barostat_tie(settings, push);
  const double scale = settings->barostat_period * piston_lightness(settings, box) * volume_of(box);
  UNROLL for (int i = 0; i < 3; i++) {
    push.m[i][i] *= box.m[i][i];
    UNROLL for (int j = 0; j < 3; j++) velocity.m[i][j] += scale * settings->compressibility.m[i][j] * push.m[i][j];
  }
  return velocity;
}

/* The strain that changes the box by `change`. Where it cannot shear, rounding must not either. */
FUNCTION Matrix piston_strain(const CouplingSettings *settings, Matrix box, Matrix change) {
  Matrix strain = matrix_product(box_inverse(box), change);
  if (!settings->has_shear) strain.m[1][0] = strain.m[2][0] = strain.m[2][1] = 0;
  return strain;
}

/* The piston's kinetic energy, and the work against the reference pressure. */
FUNCTION double piston_energy(const CouplingSettings *settings, Matrix box, Matrix velocity) {
  double energy = volume_of(box) * matrix_trace(settings->ref_p) / 3;
  const double lightness = piston_lightness(settings, box);
  UNROLL for (int i = 0; i < 3; i++) {
    UNROLL for (int j = 0; j < 3; j++) {
      const double inverse_mass = lightness * settings->compressibility.m[i][j];
      if (inverse_mass > 0) energy += 0.5 * velocity.m[i][j] * velocity.m[i][j] / inverse_mass;
    }
  }
  return energy / BAR_PER_ENERGY_DENSITY;
}

FUNCTION Vec diagonal_of(Matrix a) {
  return vec((float)a.m[0][0], (float)a.m[1][1], (float)a.m[2][2]);
}

FUNCTION Vec shear_of(Matrix a) {
  return vec((float)a.m[1][0], (float)a.m[2][0], (float)a.m[2][1]);
}

/* A box that is no box is a fault, and is not adopted. */
FUNCTION void propose_box(GLOBAL Adjustment *adjustment, Matrix box, Matrix next, Matrix strain, GLOBAL Status *status,
                          int offset) {
  bool is_sound = fabs(next.m[1][0]) + fabs(next.m[2][0]) + fabs(next.m[2][1]) < 1e6;
  UNROLL for (int i = 0; i < 3; i++) is_sound = is_sound && next.m[i][i] > 1e-6 && next.m[i][i] < 1e6;
  if (!is_sound) fault_raise(status, FAULT_BOX, offset, -1);
  const Vec s = is_sound ? diagonal_of(strain) : vec(0, 0, 0);
  adjustment->next_cell = cell_of_box(is_sound ? next : box);
  adjustment->strain = s;
  adjustment->shear = is_sound ? shear_of(strain) : vec(0, 0, 0);
  adjustment->velocity_strain = vec(-s.x / (1 + s.x), -s.y / (1 + s.y), -s.z / (1 + s.z));
}
