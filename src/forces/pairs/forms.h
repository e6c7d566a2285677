/* The constants of forces/pairs/formulas.h for an input. */
#ifndef SALTUS_FORCES_PAIRS_FORMS_H
#define SALTUS_FORCES_PAIRS_FORMS_H

#include "forces/pairs/formulas.h"
#include "model/parameters.h"

/* The fewest terms whose error, relative to the bare Coulomb force, stays under 7% of what the cut-off itself drops.
 * Single precision sets a floor of 1e-6. */
Screening screening_fit(double beta, double cutoff);

PairForms pair_forms(const Parameters *parameters, bool has_charges, bool has_vdw);

#endif
