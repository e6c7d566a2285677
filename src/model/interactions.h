/* GROMACS's function types: the kinds of interaction in a topology, and the energy terms that share their list. */
#ifndef SALTUS_MODEL_INTERACTIONS_H
#define SALTUS_MODEL_INTERACTIONS_H

/* In GROMACS 2026's order, which is also the order of the terms in an .edr file. */
typedef enum InteractionType {
  INTERACTION_BOND,
  INTERACTION_G96_BOND,
  INTERACTION_MORSE,
  INTERACTION_CUBIC_BOND,
  INTERACTION_CONNECTION,
  INTERACTION_HARMONIC_POTENTIAL,
  INTERACTION_FENE_BOND,
  INTERACTION_TABULATED_BOND,
  INTERACTION_TABULATED_BOND_NO_EXCLUSION,
  INTERACTION_RESTRAINT_POTENTIAL,
  INTERACTION_ANGLE,
  INTERACTION_G96_ANGLE,
  INTERACTION_RESTRICTED_ANGLE,
  INTERACTION_LINEAR_ANGLE,
  INTERACTION_CROSS_BOND_BOND,
  INTERACTION_CROSS_BOND_ANGLE,
  INTERACTION_UREY_BRADLEY,
  INTERACTION_QUARTIC_ANGLE,
  INTERACTION_TABULATED_ANGLE,
  INTERACTION_PROPER_DIHEDRAL,
  INTERACTION_RB_DIHEDRAL,
  INTERACTION_RESTRICTED_DIHEDRAL,
  INTERACTION_CBT_DIHEDRAL,
  INTERACTION_FOURIER_DIHEDRAL,
  INTERACTION_IMPROPER_DIHEDRAL,
  INTERACTION_PERIODIC_IMPROPER,
  INTERACTION_TABULATED_DIHEDRAL,
  INTERACTION_CMAP,
  INTERACTION_GB_12,
  INTERACTION_GB_13,
  INTERACTION_GB_14,
  INTERACTION_GB_POLARIZATION,
  INTERACTION_NONPOLAR_SOLVATION,
  INTERACTION_LJ_14,
  INTERACTION_COULOMB_14,
  INTERACTION_LJC_14_Q,
  INTERACTION_LJC_PAIR_NB,
  INTERACTION_LJ,
  INTERACTION_BUCKINGHAM,
  INTERACTION_LJ_LONG_RANGE,
  INTERACTION_BUCKINGHAM_LONG_RANGE,
  INTERACTION_DISPERSION_CORRECTION,
  INTERACTION_COULOMB,
  INTERACTION_COULOMB_LONG_RANGE,
  INTERACTION_RF_EXCLUSION,
  INTERACTION_COULOMB_RECIPROCAL,
  INTERACTION_LJ_RECIPROCAL,
  INTERACTION_DPD,
  INTERACTION_POLARIZATION,
  INTERACTION_WATER_POLARIZATION,
  INTERACTION_THOLE_POLARIZATION,
  INTERACTION_ANHARMONIC_POLARIZATION,
  INTERACTION_POSITION_RESTRAINT,
  INTERACTION_FLAT_BOTTOM_RESTRAINT,
  INTERACTION_DISTANCE_RESTRAINT,
  INTERACTION_DISTANCE_VIOLATION,
  INTERACTION_ORIENTATION_RESTRAINT,
  INTERACTION_ORIENTATION_DEVIATION,
  INTERACTION_ANGLE_RESTRAINT,
  INTERACTION_ANGLE_RESTRAINT_Z,
  INTERACTION_DIHEDRAL_RESTRAINT,
  INTERACTION_DIHEDRAL_VIOLATION,
  INTERACTION_CONSTRAINT,
  INTERACTION_CONSTRAINT_NO_EXCLUSION,
  INTERACTION_SETTLE,
  INTERACTION_VSITE_1,
  INTERACTION_VSITE_2,
  INTERACTION_VSITE_2FD,
  INTERACTION_VSITE_3,
  INTERACTION_VSITE_3FD,
  INTERACTION_VSITE_3FAD,
  INTERACTION_VSITE_3OUT,
  INTERACTION_VSITE_4FD,
  INTERACTION_VSITE_4FDN,
  INTERACTION_VSITE_N,
  INTERACTION_COM_PULL,
  INTERACTION_DENSITY_FITTING,
  INTERACTION_QUANTUM,
  INTERACTION_NEURAL_POTENTIAL,
  INTERACTION_POTENTIAL_ENERGY,
  INTERACTION_KINETIC_ENERGY,
  INTERACTION_TOTAL_ENERGY,
  INTERACTION_CONSERVED_ENERGY,
  INTERACTION_TEMPERATURE,
  INTERACTION_VIRIAL_TEMPERATURE,
  INTERACTION_PRESSURE_CORRECTION,
  INTERACTION_PRESSURE,
  INTERACTION_DHDL_CONSTRAINT,
  INTERACTION_DVDL_REMAINING,
  INTERACTION_DKDL,
  INTERACTION_DVDL_COULOMB,
  INTERACTION_DVDL_VDW,
  INTERACTION_DVDL_BONDED,
  INTERACTION_DVDL_RESTRAINT,
  INTERACTION_DVDL_TEMPERATURE,
  INTERACTION_COUNT
} InteractionType;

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
} InteractionInfo;

extern const InteractionInfo interaction_info[INTERACTION_COUNT];

enum { INTERACTION_MAX_ATOMS = 5, INTERACTION_MAX_REALS = 12, INTERACTION_MAX_INTEGERS = 3 };

/* Values of InteractionParameters.geometry. The plain cylinder is along z. */
typedef enum FlatBottomGeometry {
  FLAT_BOTTOM_SPHERE = 1,
  FLAT_BOTTOM_CYLINDER,
  FLAT_BOTTOM_X,
  FLAT_BOTTOM_Y,
  FLAT_BOTTOM_Z,
  FLAT_BOTTOM_CYLINDER_X,
  FLAT_BOTTOM_CYLINDER_Y,
  FLAT_BOTTOM_CYLINDER_Z
} FlatBottomGeometry;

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
    struct { double phi0, dphi, k, phi0_b, dphi_b, k_b; } dihedral_restraint;
    struct { double length, length_b; } constraint;
    struct { double d_oh, d_hh; } settle;
    struct { double a, b, c; } vsite; /* VSITE_3FAD: a = d cos(theta), b = d sin(theta) */
  };
  /* clang-format on */
} InteractionParameters;

#endif
