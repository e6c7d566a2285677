/* The fit of Ewald's screening that the pair kernels use. */
#pragma once

#include "forces/pairs/formulas.h"

/* The fewest terms that keep the force's error, relative to Coulomb's, under 7% of what the cut-off itself drops and
 * between 1e-6 and 1e-5, and the energy's under 2e-7. `is_closest` asks for 1e-6. */
Screening screening_fit(double beta, double cutoff, bool is_closest);
