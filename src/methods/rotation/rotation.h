/* The forces of enforced rotation. As in GROMACS, they count towards INTERACTION_BIAS, and have no virial. */
#pragma once

#include "forces/term.h"
#include "formats/rotation_input.h"

ForceTermCreate rotation_create;

bool rotation_is_flexible(RotationType type);
/* Whether its atoms are followed through the box from step to step, so that the group may drift from its references. */
bool rotation_follows_atoms(RotationType type);
