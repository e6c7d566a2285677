/* All terms of a system in one list, with their parameters as the formulas read them. */
#pragma once

#include "forces/bonded/layout.h"
#include "forces/bonded/parameter_table.h"
#include "system/arrays.h"

typedef struct ListedTerm {
  int32_t atoms[INTERACTION_MAX_ATOMS];
  uint32_t parameters; /* a place in the parameter table */
  uint8_t form, atom_count;
  bool cancelled; /* an excluded pair within a free rigid water: its constraints take up the force and the virial */
} ListedTerm;

typedef struct Listing {
  int count;
  ListedTerm *terms;
  ParameterTable parameters;
  BondedModel model;
  size_t cmap_points;
  float4 *cmap; /* see Term */
} Listing;

/* With free energy, the terms that lambda changes are listed apart, in the same order for both states. Their periodic
 * dihedrals stay single, and their excluded pairs include each perturbed atom with itself. */
typedef enum ListingKind { LISTING_FIXED, LISTING_STATE_A, LISTING_STATE_B } ListingKind;

/* `listing` starts as zeros. Excluded pairs are left out if either atom has no charge. */
saltus_status listing_create(const System *system, const Device *device, ListingKind kind, Arena *arena,
                             Listing *listing, saltus_error *error);
