/* The constants of forces/pairs/formulas.h for an input. */
#ifndef SALTUS_FORCES_PAIRS_FORMS_H
#define SALTUS_FORCES_PAIRS_FORMS_H

#include "forces/pairs/formulas.h"
#include "model/parameters.h"

/* The fewest terms that keep the force's error, relative to Coulomb's, under 7% of what the cut-off itself drops and
 * between 1e-6 and 1e-5, and the energy's under 2e-7. */
Screening screening_fit(double beta, double cutoff);

PairForms pair_forms(const Parameters *parameters, bool has_charges, bool has_vdw);
/* For the pass that takes LJ-PME's share out of the pairs. */
PairForms mesh_share_forms(const Parameters *parameters);

#endif
