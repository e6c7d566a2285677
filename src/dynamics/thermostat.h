/* Thermostats that scale a group's velocities, at once or by a friction. */
#ifndef SALTUS_DYNAMICS_THERMOSTAT_H
#define SALTUS_DYNAMICS_THERMOSTAT_H

#include "base/random.h"
#include "base/units.h"
#include "dynamics/coupling.h"
#include "model/options.h"

FUNCTION double temperature_of(double kinetic_energy, double degrees_of_freedom) {
  return degrees_of_freedom > 0 ? 2 * kinetic_energy / (degrees_of_freedom * BOLTZMANN) : 0;
}

/* Berendsen et al., J. Chem. Phys. 81, 3684 (1984), within GROMACS's bounds. */
FUNCTION double berendsen_factor(GroupSettings group, double period, double kinetic_energy) {
  if (!(group.tau_t > 0)) return 1;
  const double ratio = fmax(group.ref_t, 0.0) / temperature_of(kinetic_energy, group.degrees_of_freedom);
  return fmin(sqrt(fmax(1 + period / group.tau_t * (ratio - 1), 0.8 * 0.8)), 1.25);
}

/* Bussi, Donadio and Parrinello, J. Chem. Phys. 126, 014101 (2007), equation A7, written as a sum of squares. As in
 * GROMACS, a time constant of a tenth of the period or less draws an independent kinetic energy. */
FUNCTION double v_rescale_factor(GroupSettings group, double period, double kinetic_energy, Random *stream) {
  if (group.tau_t < 0) return 1;
  const double memory = group.tau_t > 0.1 * period ? exp(-period / group.tau_t) : 0;
  const double noise = (1 - memory) * 0.5 * BOLTZMANN * fmax(group.ref_t, 0.0) / kinetic_energy;
  const double along = sqrt(memory) + sqrt(noise) * random_normal(stream);
  const double across = 2 * random_gamma(stream, 0.5 * (group.degrees_of_freedom - 1));
  return sqrt(along * along + noise * across);
}

/* Hoover, Phys. Rev. A 31, 1695 (1985), with the mass that makes tau-t the period of oscillation; in 1 / (K ps^2). */
FUNCTION double nose_hoover_inverse_mass(GroupSettings group) {
  const bool coupled = group.tau_t > 0 && group.ref_t > 0 && group.degrees_of_freedom > 0;
  return coupled ? 4 * PI * PI / (group.tau_t * group.tau_t * group.ref_t) : 0;
}

/* Advances the friction by one period, and returns its integral over half of that. */
FUNCTION double nose_hoover_advance(GroupSettings group, double period, double kinetic_energy,
                                    GLOBAL GroupCoupling *state) {
  const double excess = temperature_of(kinetic_energy, group.degrees_of_freedom) - group.ref_t;
  const double change = period * nose_hoover_inverse_mass(group) * excess;
  state->xi += period * (state->vxi + 0.5 * change);
  state->vxi += change;
  return 0.5 * period * state->vxi;
}

/* What a group's thermostat has taken out of the system. */
FUNCTION double thermostat_energy(const CouplingSettings *settings, GroupSettings group,
                                  GLOBAL const GroupCoupling *state) {
  if (settings->tcoupl != TCOUPL_NOSE_HOOVER) return settings->tcoupl == TCOUPL_NO ? 0 : state->thermostat_integral;
  const double inverse_mass = nose_hoover_inverse_mass(group);
  const double moving = inverse_mass > 0 ? 0.5 * state->vxi * state->vxi / inverse_mass : 0;
  return BOLTZMANN * group.degrees_of_freedom * (moving + group.ref_t * state->xi);
}

/* `kinetic_energy` is that of the velocities to be scaled. */
FUNCTION double thermostat_factor(const CouplingSettings *settings, GroupSettings group, double kinetic_energy,
                                  Random *stream) {
  if (!(kinetic_energy > 0 && group.degrees_of_freedom > 0)) return 1;
  switch (settings->tcoupl) {
    case TCOUPL_BERENDSEN:
      return berendsen_factor(group, settings->thermostat_period, kinetic_energy);
    case TCOUPL_V_RESCALE:
      return v_rescale_factor(group, settings->thermostat_period, kinetic_energy, stream);
    default:
      return 1;
  }
}

#endif
