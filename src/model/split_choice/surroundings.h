/* What lies around a sample of a system's charges. It tells a crystal or a droplet from a liquid. */
#pragma once

#include "model/state.h"

typedef struct Surroundings {
  /* How far the sample's charges agree on the sharp features of the charge at 0.9 to 1.7 nm from them: the square of
   * their sum over the sum of their squares. That is under 3 in a liquid or a glass, up to 6 in a new box that is made
   * of copies, 11 with two layers of salt in water, 30 in an ice with disordered protons, and 200 in rock salt. */
  double order;
  double crowding; /* the density of squared charge within 0.9 nm, over the box's mean */
} Surroundings;

/* A perturbed atom has the mean of its two charges. With no charge, both results are 0. */
saltus_status surroundings_of_input(const RunInput *input, Surroundings *surroundings, saltus_error *error);
