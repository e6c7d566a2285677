/* Two Lennard-Jones walls, at z = 0 and at the height of the box. Each is an energy group, after those of the atoms. */
#ifndef SALTUS_FORCES_WALLS_WALLS_H
#define SALTUS_FORCES_WALLS_WALLS_H

#include "forces/term.h"

ForceTermCreate walls_create;

#endif
