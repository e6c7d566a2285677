#include "engine/energies.h"

#include "base/units.h"
#include "system/potential.h"
#include "system/system.h"

static void read_potential(const Tally *tally, Energies *energies) {
  memset(energies, 0, sizeof *energies);
  for (int term = 0; term < INTERACTION_COUNT; term++) energies->term[term] = sum_value(tally->energy[term]);
  for (int m = 0; m < MAX_MODULES; m++) energies->module_term[m] = sum_value(tally->module_energy[m]);
  energies->term[INTERACTION_POTENTIAL_ENERGY] = tally_potential(tally);
}

void energies_at_rest(const Tally *tally, const Box *box, const double constraint_virial[3][3], Energies *energies) {
  read_potential(tally, energies);
  energies->box = *box;
  for (int i = 0; i < 3; i++) {
    for (int j = 0; j < 3; j++) {
      energies->virial[i][j] = sum_value(tally->virial[3 * i + j]) + (constraint_virial ? constraint_virial[i][j] : 0);
      energies->pressure[i][j] = -2 * BAR_PER_ENERGY_DENSITY * energies->virial[i][j] / box_volume(box);
    }
    energies->term[INTERACTION_PRESSURE] += energies->pressure[i][i] / 3;
  }
}

void energies_in_motion(const Tally *tally, const Observables *observables, int group_count, Energies *energies) {
  read_potential(tally, energies);
  double *term = energies->term;
  term[INTERACTION_KINETIC_ENERGY] = observables->kinetic_energy;
  term[INTERACTION_TOTAL_ENERGY] = term[INTERACTION_POTENTIAL_ENERGY] + observables->kinetic_energy;
  term[INTERACTION_CONSERVED_ENERGY] = term[INTERACTION_TOTAL_ENERGY] + observables->coupling_energy;
  term[INTERACTION_TEMPERATURE] = observables->temperature;
  term[INTERACTION_PRESSURE] = observables->scalar_pressure;
  memcpy(energies->virial, observables->virial, sizeof energies->virial);
  memcpy(energies->pressure, observables->pressure, sizeof energies->pressure);
  memcpy(energies->box_velocity, observables->box_velocity, sizeof energies->box_velocity);
  energies->box = cell_to_box(&observables->cell);
  energies->mass_slope = term[INTERACTION_DVDL_REMAINING + LAMBDA_MASS];
  energies->constraint_rmsd = observables->constraint_rmsd;
  for (int group = 0; group < group_count; group++) {
    energies->group_temperature[group] = observables->groups[group].temperature;
    energies->group_scaling[group] = observables->groups[group].scaling;
  }
}
