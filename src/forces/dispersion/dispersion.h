/* DispCorr: the Lennard-Jones energy and virial that the cut-off and its modifier leave out, for a uniform fluid. */
#ifndef SALTUS_FORCES_DISPERSION_DISPERSION_H
#define SALTUS_FORCES_DISPERSION_DISPERSION_H

#include "forces/term.h"

/* The term adds its virial to the tally. INTERACTION_PRESSURE_CORRECTION is that same share in bar, for output only. */
ForceTermCreate dispersion_create;

#endif
