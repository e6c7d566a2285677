/* Pulling: potentials and constraints on distances, angles and dihedrals between centres of mass. Each step leaves its
 * coordinates and forces in the system's readings. */
#ifndef SALTUS_FORCES_BIAS_PULL_H
#define SALTUS_FORCES_BIAS_PULL_H

#include "forces/term.h"

ForceTermCreate pull_create;

#endif
