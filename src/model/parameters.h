/* The run parameters of a .tpr. Fields carry the names of the .mdp options, and hold what GROMACS 2026 would use,
 * whichever version wrote the file. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "model/options.h"

/* One of tc-grps. There is always at least one, also without a thermostat. */
typedef struct TemperatureGroup {
  double degrees_of_freedom; /* less constraints, frozen dimensions and a share of the removed centre-of-mass motion */
  double ref_t;
  double tau_t; /* negative: not coupled */
  Annealing annealing;
  int annealing_npoints;
  double *annealing_time, *annealing_temp;
} TemperatureGroup;

/* Bits of Parameters.energy_group_flags. */
enum { ENERGY_GROUPS_EXCLUDED = 1, ENERGY_GROUPS_TABULATED = 2 };

/* E(t) = e0 exp(-(t - t0)^2 / (2 sigma^2)) cos(omega (t - t0)), in V/nm; with sigma = 0, E(t) = e0 cos(omega t). */
typedef struct ElectricField {
  double e0, omega, t0, sigma;
} ElectricField;

typedef struct MtsLevel {
  int forces; /* a bit for each MtsForce */
  int factor;
} MtsLevel;

typedef struct FreeEnergy {
  int init_lambda_state; /* -1 when init_lambda is used */
  double init_lambda;    /* negative when init_lambda_state is used */
  double delta_lambda;
  int state_count;
  double *lambdas[LAMBDA_COUNT];    /* state_count values for each component */
  bool separate_dvdl[LAMBDA_COUNT]; /* the components that get a dH/dl of their own */
  int calc_lambda_neighbors;
  int first_foreign_state, end_foreign_state; /* the half-open range of states that calc_lambda_neighbors selects */
  ScFunction sc_function;
  double sc_alpha, sc_r_power, sc_sigma;
  int sc_power;
  bool sc_coul;
  double sc_gapsys_scale_linpoint_lj, sc_gapsys_scale_linpoint_q, sc_gapsys_sigma_lj;
  int nstdhdl;
  bool separate_dhdl_file, dhdl_derivatives;
  DhdlPrintEnergy dhdl_print_energy;
  int dh_hist_size;
  double dh_hist_spacing;

  /* These follow from the options of a method that walks among the states: see forces/lambda_walk.h. */
  int move_interval;    /* the steps between its turns; 0 without one */
  bool walks;           /* false if it only looks at the energies */
  double *temperatures; /* of each state; NULL without simulated tempering */
} FreeEnergy;

typedef struct Expanded {
  int nstexpanded;
  LmcMove lmc_move;
  LmcStats lmc_stats;
  int lmc_repeats, lmc_gibbsdelta, lmc_forced_nstart, lmc_seed;
  double mc_temperature;
  bool symmetrized_transition_matrix;
  int nst_transition_matrix, mininum_var_min, weight_c_range;
  double wl_scale, wl_ratio, init_wl_delta;
  bool wl_oneovert;
  LmcWeightsEquil lmc_weights_equil;
  int weight_equil_number_steps, weight_equil_number_samples, weight_equil_number_all_lambda;
  double weight_equil_wl_delta, weight_equil_count_ratio;
  double *init_lambda_weights, *init_lambda_counts, *init_wl_histogram_counts; /* for each state */
} Expanded;

/* A collective variable, which one method defines and another may bias. */
typedef struct Variable {
  const char *bias; /* the input's name for the method that is to act on it, or NULL */
  bool is_angular;  /* so it is in degrees in the input and the output, and in radians on the device */
  int uses;         /* how many dimensions of biases name it */
} Variable;

enum { MAX_METHOD_INPUTS = 8 };

typedef struct Parameters {
  /* Run control */
  Integrator integrator;
  double tinit, dt;
  int64_t nsteps; /* -1: endless */
  int64_t init_step;
  int simulation_part;
  bool mts;
  int mts_levels;
  MtsLevel *mts_level;
  double mass_repartition_factor; /* already applied to the masses */
  CommMode comm_mode;
  int nstcomm;
  double bd_fric;
  int64_t ld_seed;

  /* Minimisation, shells and test-particle insertion */
  double emtol, emstep, fcstep, rtpi;
  int niter, nstcgsteep, nbfgscorr;

  /* Output; an interval of 0 means never */
  int nstxout, nstvout, nstfout, nstlog, nstcalcenergy, nstenergy, nstxout_compressed;
  double compressed_x_precision;

  /* Pair search */
  CutoffScheme cutoff_scheme;
  int nstlist;
  Pbc pbc;
  bool periodic_molecules;
  double verlet_buffer_tolerance, verlet_buffer_pressure_tolerance; /* not positive: unused */
  double rlist;

  /* Electrostatics and Van der Waals */
  CoulombType coulombtype;
  Modifier coulomb_modifier;
  double rcoulomb_switch, rcoulomb;
  double epsilon_r, epsilon_rf; /* 0 means infinity */
  VdwType vdwtype;
  Modifier vdw_modifier;
  double rvdw_switch, rvdw;
  DispCorr dispcorr;
  double table_extension;
  double fourierspacing;
  int fourier_n[3]; /* fourier-nx, -ny, -nz */
  int pme_order;
  double ewald_rtol, ewald_rtol_lj;
  LjPmeCombRule lj_pme_comb_rule;
  EwaldGeometry ewald_geometry;
  double epsilon_surface;

  /* Temperature coupling */
  EnsembleTemperatureSetting ensemble_temperature_setting;
  double ensemble_temperature;
  Tcoupl tcoupl;
  int nsttcouple; /* may be -1 without a thermostat */
  int nh_chain_length;
  bool print_nose_hoover_chain_variables;
  int temperature_group_count;
  TemperatureGroup *temperature_groups;

  /* Pressure coupling */
  Pcoupl pcoupl;
  PcouplType pcoupltype;
  int nstpcouple; /* may be -1 without a barostat */
  double tau_p, ref_p[3][3], compressibility[3][3];
  RefcoordScaling refcoord_scaling;
  /* With refcoord-scaling = com: the centres of the restraints' references, in box-vector units. There is one for all
   * atoms or, from GROMACS 2025 on, one for each centre-of-mass removal group. */
  int posres_com_count;
  double (*posres_com)[3], (*posres_com_b)[3];

  /* Constraints */
  ConstraintAlgorithm constraint_algorithm;
  bool continuation, shake_sor;
  double shake_tol, lincs_warnangle;
  int lincs_order, lincs_iter;

  /* Energy groups; each wall adds one at the end */
  int energy_group_count;
  int32_t *energy_group_flags; /* energy_group_count squared */

  /* Walls */
  int nwall;
  WallType wall_type;
  double wall_r_linpot, wall_density[2], wall_ewald_zfac;
  int wall_atomtype[2];

  /* NMR restraints */
  Disre disre;
  DisreWeighting disre_weighting;
  bool disre_mixed;
  double disre_fc, disre_tau, orire_fc, orire_tau;
  int nstdisreout, nstorireout;

  /* Non-equilibrium. The last freeze and acceleration group is usually "rest", with zeros. */
  int freeze_group_count;
  bool (*freezedim)[3];
  int acceleration_group_count;
  double (*accelerate)[3];
  double cos_acceleration, deform[3][3];
  ElectricField electric_field[3];

  FreeEnergyMode free_energy;
  FreeEnergy fep;
  Expanded expanded; /* with expanded_ensemble, which simulated tempering sets too */

  /* The sections of the methods that have a FORMAT in model/method_table.h; NULL for one that is off. */
  void *method_inputs[MAX_METHOD_INPUTS];
  int variable_count;
  Variable *variables;

  /* Methods of which only the switch is kept */
  bool simulated_tempering, expanded_ensemble, swapcoords, imd, qmmm, implicit_solvent;

  /* The .mdp names of the file's modules that are active, or not known to be inactive: "colvars", "qmmm-cp2k",
   * "density-guided-simulation", "nnpot", "fmm" and any unknown one. The electric field is not listed. */
  int active_module_count;
  const char **active_modules;

  int userint[4];
  double userreal[4];
} Parameters;

/* Zeros if there is no such variable. */
Variable parameters_variable(const Parameters *p, int index);

/* 3 for pbc = xyz or screw, 2 for xy, 0 for no. */
int parameters_periodic_dimensions(const Parameters *parameters);

/* Whether the integrator advances time: not a minimiser, normal modes or test-particle insertion. */
bool parameters_are_dynamical(const Parameters *parameters);

/* Whether the integrator or a coupling draws random numbers. */
bool parameters_use_seed(const Parameters *p);

/* Whether there is a thermostat, or an integrator with one of its own. */
bool parameters_have_bath(const Parameters *p);

/* Of the temperatures that the thermostat asks for at any time. Without one, they are infinity and 0. */
typedef struct BathRange {
  double lowest; /* of the groups that can move */
  double highest;
} BathRange;
BathRange parameters_bath_range(const Parameters *p);

/* Whether any element of `deform` is set. */
bool parameters_deform(const Parameters *parameters);

bool parameters_have_field(const Parameters *p);

/* A bit for each axis, from x on. The atoms of no group have none. */
int parameters_frozen_axes(const Parameters *p, int group);

/* Whether any group is frozen along any axis. */
bool parameters_freeze(const Parameters *p);

/* Whether any group is accelerated along any axis. */
bool parameters_accelerate(const Parameters *p);

/* In ps. */
double parameters_time_of(const Parameters *parameters, int64_t step);

/* Whether Coulomb or Lennard-Jones interactions use the PME grid. */
bool parameters_use_pme_grid(const Parameters *parameters);
