#include "model/parameters.h"

#include <math.h>

Variable parameters_variable(const Parameters *p, int index) {
  return index >= 0 && index < p->variable_count ? p->variables[index] : (Variable){0};
}

int parameters_periodic_dimensions(const Parameters *parameters) {
  static const int dimensions[PBC_COUNT] = {[PBC_XYZ] = 3, [PBC_NO] = 0, [PBC_XY] = 2, [PBC_SCREW] = 3};
  return dimensions[parameters->pbc];
}

bool parameters_are_dynamical(const Parameters *parameters) {
  static const bool dynamical[INTEGRATOR_COUNT] = {
      [INTEGRATOR_MD] = true,    [INTEGRATOR_BD] = true,         [INTEGRATOR_SD2] = true,  [INTEGRATOR_SD] = true,
      [INTEGRATOR_MD_VV] = true, [INTEGRATOR_MD_VV_AVEK] = true, [INTEGRATOR_MIMIC] = true};
  return dynamical[parameters->integrator];
}

bool parameters_have_field(const Parameters *p) {
  const ElectricField *field = p->electric_field;
  return field[0].e0 != 0 || field[1].e0 != 0 || field[2].e0 != 0;
}

bool parameters_use_seed(const Parameters *p) {
  return p->integrator == INTEGRATOR_SD || p->integrator == INTEGRATOR_BD || p->pcoupl == PCOUPL_C_RESCALE ||
         (p->tcoupl != TCOUPL_NO && p->tcoupl != TCOUPL_BERENDSEN && p->tcoupl != TCOUPL_NOSE_HOOVER);
}

bool parameters_have_bath(const Parameters *p) {
  return p->tcoupl != TCOUPL_NO || p->integrator == INTEGRATOR_SD || p->integrator == INTEGRATOR_BD;
}

static void widen(BathRange *range, double temperature, bool can_move) {
  if (can_move) range->lowest = fmin(range->lowest, temperature);
  range->highest = fmax(range->highest, temperature);
}

BathRange parameters_bath_range(const Parameters *p) {
  BathRange range = {INFINITY, 0};
  for (int g = 0; parameters_have_bath(p) && g < p->temperature_group_count; g++) {
    const TemperatureGroup *group = &p->temperature_groups[g];
    if (group->tau_t < 0) continue;
    widen(&range, group->ref_t, group->degrees_of_freedom > 0);
    for (int i = 0; group->annealing != ANNEALING_NO && i < group->annealing_npoints; i++)
      widen(&range, group->annealing_temp[i], group->degrees_of_freedom > 0);
  }
  for (int s = 0; p->fep.temperatures && s < p->fep.state_count; s++) widen(&range, p->fep.temperatures[s], true);
  return range;
}

bool parameters_deform(const Parameters *parameters) {
  bool deforms = false;
  for (int i = 0; i < 9; i++) deforms |= parameters->deform[i / 3][i % 3] != 0;
  return deforms;
}

int parameters_frozen_axes(const Parameters *p, int group) {
  int axes = 0;
  for (int axis = 0; axis < 3 && group < p->freeze_group_count; axis++) axes |= p->freezedim[group][axis] << axis;
  return axes;
}

bool parameters_freeze(const Parameters *p) {
  bool frozen = false;
  for (int g = 0; g < p->freeze_group_count; g++) frozen |= parameters_frozen_axes(p, g) != 0;
  return frozen;
}

bool parameters_accelerate(const Parameters *p) {
  bool accelerated = false;
  for (int g = 0; g < 3 * p->acceleration_group_count; g++) accelerated |= p->accelerate[g / 3][g % 3] != 0;
  return accelerated;
}

double parameters_time_of(const Parameters *parameters, int64_t step) {
  return parameters->tinit + (double)step * parameters->dt;
}

bool parameters_use_pme_grid(const Parameters *parameters) {
  static const bool on_grid[COULOMB_COUNT] = {[COULOMB_PME] = true,
                                              [COULOMB_P3M_AD] = true,
                                              [COULOMB_PME_USER] = true,
                                              [COULOMB_PME_SWITCH] = true,
                                              [COULOMB_PME_USER_SWITCH] = true};
  return on_grid[parameters->coulombtype] || parameters->vdwtype == VDW_PME;
}
