/* How the Ewald sum divides 1 / r: pairs have 1 / r - L(r) within a cut-off, and the mesh has the long-range part L.
 *
 * The input's own L is erf(beta r) / r. A polynomial one is Phi(r / cutoff) / r, where Phi is the integral from 0 of
 * chi(x) = sum of b_j (1 - x^2)^(j + 1), and Phi(1) = 1. Its short-range part and that part's force reach zero at the
 * cut-off, so nothing is dropped or shifted. Such a chi is close to a prolate spheroidal function, whose spectrum is
 * the narrowest for its range (Liang, Lu, Barnett, Greengard and Jiang, arXiv:2505.09727). */
#pragma once

#include "model/cosine_transform.h"
#include "model/grid_window.h"
#include "model/parameters.h"

typedef struct Splitting {
  bool is_polynomial;
  bool is_for_crystal; /* whose pairs lie at a few distances, so that the errors of their formula add up */
  double cutoff;       /* of the Coulomb pairs */
  double beta;         /* of a Gaussian splitting; 0 without an Ewald sum, and L is then 0 */
  double b[SPLIT_TERMS];
  double coarsening; /* unless it is 0, the grid has about so many times the input's spacing */
} Splitting;

/* Points along each of the box's vectors. */
typedef struct GridSize {
  int n[3];
} GridSize;

Splitting splitting_of_input(const Parameters *parameters);
/* `shares` are those of the terms of chi in Phi(1), and are scaled to add up to 1. */
Splitting splitting_of_shares(double cutoff, const double shares[SPLIT_TERMS]);

/* The longer of Coulomb's and Lennard-Jones's. */
double splitting_pair_cutoff(const Splitting *splitting, const Parameters *parameters);

GridSize splitting_grid(const Splitting *splitting, const Parameters *parameters);

/* The next with no prime factor above 7. */
int smooth_grid_size(int size);

GridWindow splitting_window(const Splitting *splitting, int order);

/* L(r), which is also what an excluded pair takes back from the mesh, and at r = 0 twice what an atom does. */
double splitting_long_range(const Splitting *splitting, double r);

/* The integral of 1 / r - L over space, over pi. A net charge's neutralising background has it. */
double splitting_short_range_integral(const Splitting *splitting);

/* These give zeros unless the splitting is polynomial. The spectrum is the Fourier transform of L over that of 1 / r,
 * at z = k cutoff, and its fall is minus its slope by z^2. */
SplitPolynomial splitting_polynomial(const Splitting *splitting);
CosineTransform splitting_spectrum(const Splitting *splitting);
CosineTransform splitting_spectrum_fall(const Splitting *splitting);
