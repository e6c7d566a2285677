/* The topology's listed terms, and the Coulomb terms of excluded pairs and of each atom with itself, in one launch.
 * Those that lambda changes are left to forces/perturbed. The cell is periodic in all three directions. */
#pragma once

#include "domain/cards/regions.h"
#include "forces/term.h"

/* Whether listed terms of this type are computed. Time-averaged distance restraints are left to a module. */
bool bonded_supports(InteractionType type);

/* Refuses a polarisation term whose shell is perturbed. Needs no device. */
saltus_status bonded_check_atoms(const RunInput *input, const FlatAtoms *atoms, Arena *scratch, saltus_error *error);

ForceTermCreate bonded_create;

/* Zeros for any other term, and where the other domains of a process could not take this one. */
BondedLoad bonded_load(const ForceTerm *term);
/* For a term that has a load: they take it in the steps that need only its forces. */
saltus_status bonded_divide(Cards *cards, Regions *regions, const ForceTerm *term, saltus_error *error);
