/* The limits of virtual sites, masses and the constraints' solvers. Needs no device. */
#ifndef SALTUS_DYNAMICS_CHECK_H
#define SALTUS_DYNAMICS_CHECK_H

#include "model/state.h"

/* With `evaluate_only`, no atom will be moved. */
saltus_status dynamics_check_atoms(const RunInput *input, bool evaluate_only, saltus_error *error);

#endif
