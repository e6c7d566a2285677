/* The waves of charge in SPC/E water at 300 K and 1 bar, from the pairs of a simulation. Its structure lies between
 * those of TIP3P and TIP4P-Ew. */
#pragma once

#include "model/split_choice/charge_structure.h"

typedef struct WaterWaves {
  double density; /* of q^2, in e^2 / nm^3 */
  StructureFactor energy;
  /* The same, less its slope by the logarithm of the box's size, as waves grow with the box and molecules do not. */
  StructureFactor virial;
} WaterWaves;

WaterWaves water_waves(void);
