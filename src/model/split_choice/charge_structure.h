/* How a system's charges lie about each other, as far as the errors of a mesh depend on it. */
#pragma once

#include "model/state.h"

enum { STRUCTURE_POINTS = 256 };
#define STRUCTURE_STEP 0.5 /* 1/nm */

/* The mean of |sum of q exp(i k x)|^2 over directions, over the sum of q^2. */
typedef struct StructureFactor {
  double at[STRUCTURE_POINTS];
} StructureFactor;

/* A perturbed atom has the mean of its two states. */
typedef struct ChargeStructure {
  StructureFactor residue;         /* with each residue's charges alone */
  StructureFactor whole;           /* with all of them, as they screen each other in a liquid */
  double density;                  /* of q^2 around a charge, in e^2 / nm^3 */
  double mean_square, mean_fourth; /* of an atom's charge */
  double residue_atoms;            /* on average */
  double ionic_share;              /* the squares of the residues' net charges over those of the atoms', at most 1 */
} ChargeStructure;

/* With no charge at all, `mean_square` is 0 and the rest means nothing. */
saltus_status charge_structure_of_input(const RunInput *input, ChargeStructure *structure, saltus_error *error);
ChargeStructure charge_structure_of_water(void);

/* `k` is an angular wave number. */
double structure_factor_at(const StructureFactor *factor, double k);
