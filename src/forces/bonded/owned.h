/* With several ranks, a listed term belongs to the one where its first atom is at home. */
#ifndef SALTUS_FORCES_BONDED_OWNED_H
#define SALTUS_FORCES_BONDED_OWNED_H

#include "forces/bonded/listing.h"

typedef struct OwnedTerms {
  const Locals *locals;
  const Listing *whole;
  int *start, *terms; /* those of atom a are terms[start[a]] up to terms[start[a + 1]]; NULL on a rank that is alone */
} OwnedTerms;

/* `whole` must last as long as the tenant that uses this. */
saltus_status owned_terms_create(System *system, const Listing *whole, OwnedTerms *owned, saltus_error *error);

void owned_terms_want(const OwnedTerms *owned, Wants wants);

/* This rank's terms, with places for atoms. `numbers`, unless NULL, gets their indices in the whole, or NULL if they
 * are all. */
saltus_status owned_terms_select(const OwnedTerms *owned, Arena *arena, Listing *own, int **numbers,
                                 saltus_error *error);

#endif
