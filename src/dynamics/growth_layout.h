/* Masses and constraints that lambda changes, in device memory. Each pair of numbers is for the A and the B state. */
#ifndef SALTUS_DYNAMICS_GROWTH_LAYOUT_H
#define SALTUS_DYNAMICS_GROWTH_LAYOUT_H

typedef struct GrowingAtom {
  int atom;
  float mass[2];
} GrowingAtom;

typedef struct GrowingConstraint {
  int index; /* of a Coupled */
  float length[2];
  float mass[2][2]; /* of its atoms */
} GrowingConstraint;

#endif
