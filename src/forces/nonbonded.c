#include "forces/nonbonded.h"

#include <math.h>

#include "base/units.h"

/* The beta with erfc(beta cutoff) = tolerance. */
static double ewald_splitting(double cutoff, double tolerance) {
  double low = 0;
  double high = 30;
  for (int halving = 0; halving < 64; halving++) {
    const double middle = (low + high) / 2;
    *(erfc(middle) > tolerance ? &low : &high) = middle;
  }
  return low / cutoff;
}

CoulombShape coulomb_shape(const Parameters *parameters) {
  const double cutoff = parameters->rcoulomb;
  const double inside = parameters->epsilon_r;
  const bool shifted = parameters->coulomb_modifier == MODIFIER_POTENTIAL_SHIFT;
  CoulombShape shape = {.cutoff = cutoff, .factor = inside == 0 ? 0 : COULOMB_FACTOR / inside};
  if (parameters->coulombtype == COULOMB_PME || parameters->coulombtype == COULOMB_EWALD) {
    shape.ewald = true;
    shape.beta = ewald_splitting(cutoff, parameters->ewald_rtol);
    shape.shift = shifted ? erfc(shape.beta * cutoff) / cutoff : 0;
  } else if (parameters->coulombtype == COULOMB_CUTOFF) {
    shape.shift = shifted ? 1 / cutoff : 0;
  } else {
    const double outside = parameters->epsilon_rf;
    shape.k_rf = (outside == 0 ? 0.5 : (outside - inside) / (2 * outside + inside)) / pow(cutoff, 3);
    shape.shift = 1 / cutoff + shape.k_rf * cutoff * cutoff;
  }
  return shape;
}

/* A force switch takes the force and its derivative to zero at the cut-off. */
static PowerShape power_shape(const VdwShape *vdw, double power) {
  const double end = vdw->cutoff;
  const double start = vdw->switch_start;
  const double width = end - start;
  PowerShape shape = {0};
  if (vdw->modifier == MODIFIER_FORCE_SWITCH) {
    const double scale = power / pow(end, power + 2);
    shape.a = -scale * ((power + 4) * end - (power + 1) * start) / pow(width, 2);
    shape.b = scale * ((power + 3) * end - (power + 1) * start) / pow(width, 3);
  }
  if (vdw->modifier == MODIFIER_FORCE_SWITCH || vdw->modifier == MODIFIER_POTENTIAL_SHIFT) {
    shape.shift = pow(end, -power) - shape.a * pow(width, 3) / 3 - shape.b * pow(width, 4) / 4;
  }
  return shape;
}

VdwShape vdw_shape(const Parameters *parameters) {
  VdwShape shape = {.modifier = parameters->vdw_modifier, .cutoff = parameters->rvdw, .switch_start = parameters->rvdw};
  if (shape.modifier == MODIFIER_EXACT_CUTOFF) shape.modifier = MODIFIER_NONE;
  if (shape.modifier == MODIFIER_FORCE_SWITCH || shape.modifier == MODIFIER_POTENTIAL_SWITCH) {
    shape.switch_start = parameters->rvdw_switch;
  }
  shape.dispersion = power_shape(&shape, 6);
  shape.repulsion = power_shape(&shape, 12);
  return shape;
}

double vdw_shape_at(const VdwShape *shape, int power, double r, double *derivative) {
  const PowerShape *part = power == 6 ? &shape->dispersion : &shape->repulsion;
  const double t = fmax(r - shape->switch_start, 0);
  const double value = pow(r, -power) - t * t * t * (part->a / 3 + part->b * t / 4) - part->shift;
  *derivative = -power * pow(r, -power - 1) - t * t * (part->a + part->b * t);
  if (shape->modifier != MODIFIER_POTENTIAL_SWITCH) return value;
  const double width = shape->cutoff - shape->switch_start;
  const double u = t / width;
  const double factor = 1 + u * u * u * (-10 + u * (15 - 6 * u));
  *derivative = *derivative * factor - value * 30 * u * u * (1 - u) * (1 - u) / width;
  return value * factor;
}
