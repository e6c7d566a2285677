#include "base/units.h"
#include "space/cell.h"
#include "space/step.h"
#include "space/sums.h"

/* The energy is `energy_volume` / V + `self_energy`, and each diagonal element of the virial `virial_volume` / V. */
KERNEL(correct_dispersion, IN(Cell, cell), OUT(Tally, tally), VALUE(double, energy_volume), VALUE(double, self_energy),
       VALUE(double, virial_volume), VALUE(int, flags)) {
  if (GLOBAL_THREAD != 0) return;
  const Cell box = *cell;
  const double volume = cell_volume(&box);
  const double virial = virial_volume / volume;
  for (int diagonal = 0; diagonal < 9; diagonal += 4) sum_add(&tally->virial[diagonal], virial);
  if (!(flags & STEP_ENERGY)) return;
  sum_add(&tally->energy[INTERACTION_DISPERSION_CORRECTION], energy_volume / volume + self_energy);
  sum_add(&tally->energy[INTERACTION_PRESSURE_CORRECTION], -2 * virial / volume * BAR_PER_ENERGY_DENSITY);
}

PROGRAM(dispersion, correct_dispersion)
