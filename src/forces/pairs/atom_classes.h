/* The atoms in a few classes by how fast they move, and the strength of the pairs between each two classes. */
#ifndef SALTUS_FORCES_PAIRS_ATOM_CLASSES_H
#define SALTUS_FORCES_PAIRS_ATOM_CLASSES_H

#include "base/arena.h"
#include "model/state.h"

enum { MAX_CLASSES = 20, SIGNS = 3 };

/* How an atom moves. Of its constraints only that to the heaviest partner counts, which errs on the safe side. */
typedef struct Mobility {
  float mass, partner_mass, length;
} Mobility;

/* Sums over the pairs of two classes whose charges multiply to one sign. */
typedef struct PairSum {
  double c6, c12, charges;
} PairSum;

typedef struct AtomClasses {
  int count;
  Mobility mobility[MAX_CLASSES];                /* each as mobile as any of its atoms */
  PairSum sums[MAX_CLASSES][MAX_CLASSES][SIGNS]; /* the later class first */
} AtomClasses;

/* `classes` starts as zeros. */
saltus_status atom_classes_find(const RunInput *input, Arena *scratch, AtomClasses *classes, saltus_error *error);

#endif
