/* GROMACS's function types: the kinds of interaction in a topology, and the energy terms that share their list. */
#pragma once

#include "model/interaction_type.h"

enum {
  INTERACTION_IS_POTENTIAL = 1, /* listed terms that give an energy and forces */
  INTERACTION_IS_BOND = 2,      /* a chemical bond from the first atom to each other one */
  INTERACTION_IS_CONSTRAINT = 4,
  INTERACTION_IS_VIRTUAL_SITE = 8 /* the first atom is the site, and the others build it */
};

typedef struct InteractionInfo {
  const char *energy_name;   /* as in an .edr file */
  const char *topology_name; /* directive and function in a .top file; NULL for a mere energy term */
  const char *layout;        /* the parameters in file order, r for real and i for integer; NULL for an energy term */
  int atom_count;            /* of a listed term; 0 for a type that has no list */
  int flags;
  int state_size; /* how many reals, from the first, are the A state's; the B state's follow. 0 without a B state */
} InteractionInfo;

extern const InteractionInfo interaction_info[INTERACTION_COUNT];

/* One set of parameters, as grompp stored it: angles in degrees unless noted. A name ending in _b is the B state. */
typedef struct InteractionParameters {
  InteractionType type;
  union {
    int integer[INTERACTION_MAX_INTEGERS];
    int multiplicity;  /* with `periodic` */
    int table;         /* with `tabulated` */
    int cmap_grid;     /* integer[1] is the B state's */
    int geometry;      /* with `flat_bottom` */
    int vsite_n_count; /* VSITE_N: this many consecutive terms, each (site, atom) with weight vsite.a, build one site */
    struct {
      int label, type;
    } distance_restraint_id;
    struct {
      int experiment, label, power; /* experiments count from 0 */
    } orientation_restraint_id;
  };
  /* clang-format off */
  union {
    double real[INTERACTION_MAX_REALS];
    /* BOND, HARMONIC_POTENTIAL, ANGLE, RESTRICTED_ANGLE, IMPROPER_DIHEDRAL; G96_BOND, where x0 is the squared length;
     * G96_ANGLE, where it is the cosine. */
    struct { double x0, k, x0_b, k_b; } harmonic;
    struct { double b0, depth, beta, b0_b, depth_b, beta_b; } morse;
    struct { double b0, k, k_cubic; } cubic;
    struct { double b_max, k; } fene;
    struct { double k, k_b; } tabulated;
    struct { double low, up1, up2, k, low_b, up1_b, up2_b, k_b; } restraint_potential;
    struct { double k, a, k_b, a_b; } linear_angle;
    struct { double r1, r2, k; } cross_bond_bond;
    struct { double r1, r2, r3, k; } cross_bond_angle;
    struct { double theta0, k_theta, r13, k_ub, theta0_b, k_theta_b, r13_b, k_ub_b; } urey_bradley;
    struct { double theta0, c[5]; } quartic_angle;
    /* PROPER_DIHEDRAL, PERIODIC_IMPROPER, RESTRICTED_DIHEDRAL, ANGLE_RESTRAINT, ANGLE_RESTRAINT_Z */
    struct { double phi0, k, phi0_b, k_b; } periodic;
    /* RB_DIHEDRAL, CBT_DIHEDRAL; FOURIER_DIHEDRAL, already in Ryckaert-Bellemans form */
    struct { double c[6], c_b[6]; } series;
    struct { double c6, c12, c6_b, c12_b; } lj_14; /* already scaled by fudgeLJ */
    struct { double fudge_qq, qi, qj, c6, c12; } ljc_14;
    struct { double qi, qj, c6, c12; } ljc_pair;
    struct { double c6, c12; } lj;
    struct { double unused[3], k[3], unused_b[3], k_b[3]; } position_restraint; /* references are in the TermList */
    struct { double unused[3], r, k; } flat_bottom;
    struct { double low, up1, up2, k_factor; } distance_restraint;
    struct { double c, observed, weight; } orientation_restraint;
    struct { double alpha, r_cut, k_hyp; } polarization; /* the plain one has only alpha */
    struct { double alpha[3], r_oh, r_hh, r_od; } water_polarization;
    struct { double a, alpha[2]; } thole;
    struct { double phi0, dphi, k, phi0_b, dphi_b, k_b; } dihedral_restraint;
    struct { double length, length_b; } constraint;
    struct { double d_oh, d_hh; } settle;
    struct { double a, b, c; } vsite; /* VSITE_3FAD: a = d cos(theta), b = d sin(theta) */
  };
  /* clang-format on */
} InteractionParameters;
