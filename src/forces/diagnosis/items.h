/* The interactions of a system one by one, on the host, by the kernels' own formulas: all but the PME mesh, the
 * dispersion correction, biases and what lambda changes. Too slow for dynamics, it serves to tell which of them has the
 * largest force. */
#pragma once

#include "system/arrays.h"

/* A pair's Coulomb and Lennard-Jones terms are two items. */
typedef struct Item {
  InteractionType term; /* of an energy file */
  int atom_count;
  int32_t atoms[INTERACTION_MAX_ATOMS];
  double force; /* the largest on any of its atoms */
} Item;

/* It has no atoms if no item has a force. Takes linear time, and uses only the system's host arrays. */
saltus_status items_find_strongest(const System *system, const Device *device, const Box *box, const float (*x)[3],
                                   Item *strongest, saltus_error *error);
