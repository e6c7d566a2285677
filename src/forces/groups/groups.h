/* The energies of each pair of energygrps. */
#ifndef SALTUS_FORCES_GROUPS_GROUPS_H
#define SALTUS_FORCES_GROUPS_GROUPS_H

#include "model/energy_groups.h"
#include "space/system.h"

/* Fills in as many `pairs` as energy_group_pair_count gives. */
saltus_status groups_split_energies(const System *system, const Box *box, const float (*x)[3], GroupEnergies *pairs,
                                    saltus_error *error);

#endif
