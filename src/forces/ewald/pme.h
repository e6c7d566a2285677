/* The reciprocal part of smooth particle-mesh Ewald (Essmann et al., J. Chem. Phys. 103, 8577, 1995), with the term
 * for a net charge. The self and exclusion terms belong to the short-range part. */
#ifndef SALTUS_FORCES_EWALD_PME_H
#define SALTUS_FORCES_EWALD_PME_H

#include "forces/term.h"

/* Gives no term if the input has no PME or no charges. */
ForceTermCreate pme_create;

#endif
