/* What lies around a sample of a system's charges. It tells a crystal or a droplet from a liquid. */
#pragma once

#include "model/state.h"

typedef struct Surroundings {
  /* The mean square of the net charge in thin shells just beyond the cut-off, over what it would be with random signs.
   * That is 0.8 to 1.1 in a liquid, 1.4 in an ice with ordered protons, and 3 to 8 in rock salt. */
  double order;
  double crowding; /* the density of atoms within the cut-off, over the box's mean */
} Surroundings;

/* The cut-off is `rcoulomb`. A perturbed atom has the mean of its two charges. With no charge, both results are 0. */
saltus_status surroundings_of_input(const RunInput *input, Surroundings *surroundings, saltus_error *error);
