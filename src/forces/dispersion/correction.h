/* The dispersion correction of one state, as a function of the volume V. */
#ifndef SALTUS_FORCES_DISPERSION_CORRECTION_H
#define SALTUS_FORCES_DISPERSION_CORRECTION_H

/* The energy is `energy_volume` / V + `self_energy`, and each diagonal element of the virial `virial_volume` / V. */
typedef struct Correction {
  double energy_volume, self_energy, virial_volume;
} Correction;

#endif
