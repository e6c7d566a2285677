/* Pulling: potentials and constraints on distances, angles and dihedrals between centres of mass. Each step leaves its
 * coordinates and forces in the step's readings. */
#pragma once

#include "methods/module.h"

ForceTermCreate pull_create;

/* Refuses groups that cannot be pulled, and expressions that cannot be read. Needs no device. */
saltus_status pull_check(const RunInput *input, const FlatAtoms *atoms, Arena *scratch, saltus_error *error);
