/* Putting a fault into words. */
#ifndef SALTUS_ENGINE_FAULTS_H
#define SALTUS_ENGINE_FAULTS_H

#include "space/system.h"

/* Returns SALTUS_ERROR_UNSTABLE, with the step, the atom and the likely cure of the status's first fault. */
saltus_status fault_explain(const System *system, const Status *status, saltus_error *error);

#endif
