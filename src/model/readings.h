/* Readings: the numbers of a step that only some inputs have, and so as many as the input asks for. */
#pragma once

#include "model/state.h"

/* Where each kind starts. These hold only in steps with energies. The modules' own follow them. */
typedef struct ReadingLayout {
  int groups; /* GroupEnergies for each pair of energygrps */
  int flow;   /* its amplitude, with cos-acceleration */
  int dipole; /* in debye, if the Ewald sum has a term in it */
  int count;
} ReadingLayout;

/* Whether the Ewald sum has a term in the dipole. */
bool has_dipole_term(const Parameters *p);

ReadingLayout reading_layout(const RunInput *input);
