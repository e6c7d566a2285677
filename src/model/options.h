/* The choices of the .mdp options. Values are those stored in a .tpr; each table of names gives the .mdp spelling. */
#pragma once

typedef enum Integrator {
  INTEGRATOR_MD,
  INTEGRATOR_STEEP,
  INTEGRATOR_CG,
  INTEGRATOR_BD,
  INTEGRATOR_SD2,
  INTEGRATOR_NM,
  INTEGRATOR_LBFGS,
  INTEGRATOR_TPI,
  INTEGRATOR_TPIC,
  INTEGRATOR_SD,
  INTEGRATOR_MD_VV,
  INTEGRATOR_MD_VV_AVEK,
  INTEGRATOR_MIMIC,
  INTEGRATOR_COUNT
} Integrator;
extern const char *const integrator_names[INTEGRATOR_COUNT];
#define IS_VELOCITY_VERLET(integrator) ((integrator) == INTEGRATOR_MD_VV || (integrator) == INTEGRATOR_MD_VV_AVEK)

typedef enum Pbc { PBC_XYZ, PBC_NO, PBC_XY, PBC_SCREW, PBC_COUNT } Pbc;
extern const char *const pbc_names[PBC_COUNT];

typedef enum CutoffScheme { CUTOFF_SCHEME_VERLET, CUTOFF_SCHEME_GROUP, CUTOFF_SCHEME_COUNT } CutoffScheme;
extern const char *const cutoff_scheme_names[CUTOFF_SCHEME_COUNT];

typedef enum CommMode {
  COMM_LINEAR,
  COMM_ANGULAR,
  COMM_NONE,
  COMM_LINEAR_ACCELERATION_CORRECTION,
  COMM_COUNT
} CommMode;
extern const char *const comm_mode_names[COMM_COUNT];

typedef enum CoulombType {
  COULOMB_CUTOFF,
  COULOMB_REACTION_FIELD,
  COULOMB_GENERALIZED_REACTION_FIELD,
  COULOMB_PME,
  COULOMB_EWALD,
  COULOMB_P3M_AD,
  COULOMB_POISSON,
  COULOMB_SWITCH,
  COULOMB_SHIFT,
  COULOMB_USER,
  COULOMB_GENERALIZED_BORN,
  COULOMB_REACTION_FIELD_NEC,
  COULOMB_ENCAD_SHIFT,
  COULOMB_PME_USER,
  COULOMB_PME_SWITCH,
  COULOMB_PME_USER_SWITCH,
  COULOMB_REACTION_FIELD_ZERO,
  COULOMB_FMM,
  COULOMB_COUNT
} CoulombType;
extern const char *const coulombtype_names[COULOMB_COUNT];

typedef enum VdwType { VDW_CUTOFF, VDW_SWITCH, VDW_SHIFT, VDW_USER, VDW_ENCAD_SHIFT, VDW_PME, VDW_COUNT } VdwType;
extern const char *const vdwtype_names[VDW_COUNT];

/* grompp turns Potential-shift-Verlet into Potential-shift. */
typedef enum Modifier {
  MODIFIER_POTENTIAL_SHIFT_VERLET,
  MODIFIER_POTENTIAL_SHIFT,
  MODIFIER_NONE,
  MODIFIER_POTENTIAL_SWITCH,
  MODIFIER_EXACT_CUTOFF,
  MODIFIER_FORCE_SWITCH,
  MODIFIER_COUNT
} Modifier;
extern const char *const modifier_names[MODIFIER_COUNT];

typedef enum DispCorr {
  DISPCORR_NO,
  DISPCORR_ENER_PRES,
  DISPCORR_ENER,
  DISPCORR_ALL_ENER_PRES,
  DISPCORR_ALL_ENER,
  DISPCORR_COUNT
} DispCorr;
extern const char *const dispcorr_names[DISPCORR_COUNT];

typedef enum EwaldGeometry { EWALD_GEOMETRY_3D, EWALD_GEOMETRY_3DC, EWALD_GEOMETRY_COUNT } EwaldGeometry;
extern const char *const ewald_geometry_names[EWALD_GEOMETRY_COUNT];

typedef enum LjPmeCombRule { LJ_PME_GEOMETRIC, LJ_PME_LORENTZ_BERTHELOT, LJ_PME_COUNT } LjPmeCombRule;
extern const char *const lj_pme_comb_rule_names[LJ_PME_COUNT];

typedef enum EnsembleTemperatureSetting {
  ENSEMBLE_TEMPERATURE_NOT_AVAILABLE,
  ENSEMBLE_TEMPERATURE_CONSTANT,
  ENSEMBLE_TEMPERATURE_VARIABLE,
  ENSEMBLE_TEMPERATURE_AUTO,
  ENSEMBLE_TEMPERATURE_COUNT
} EnsembleTemperatureSetting;
extern const char *const ensemble_temperature_setting_names[ENSEMBLE_TEMPERATURE_COUNT];

/* grompp turns yes into Berendsen. */
typedef enum Tcoupl {
  TCOUPL_NO,
  TCOUPL_BERENDSEN,
  TCOUPL_NOSE_HOOVER,
  TCOUPL_YES,
  TCOUPL_ANDERSEN,
  TCOUPL_ANDERSEN_MASSIVE,
  TCOUPL_V_RESCALE,
  TCOUPL_COUNT
} Tcoupl;
extern const char *const tcoupl_names[TCOUPL_COUNT];

/* grompp turns Isotropic into Berendsen. */
typedef enum Pcoupl {
  PCOUPL_NO,
  PCOUPL_BERENDSEN,
  PCOUPL_PARRINELLO_RAHMAN,
  PCOUPL_ISOTROPIC,
  PCOUPL_MTTK,
  PCOUPL_C_RESCALE,
  PCOUPL_COUNT
} Pcoupl;
extern const char *const pcoupl_names[PCOUPL_COUNT];

typedef enum PcouplType {
  PCOUPLTYPE_ISOTROPIC,
  PCOUPLTYPE_SEMIISOTROPIC,
  PCOUPLTYPE_ANISOTROPIC,
  PCOUPLTYPE_SURFACE_TENSION,
  PCOUPLTYPE_COUNT
} PcouplType;
extern const char *const pcoupltype_names[PCOUPLTYPE_COUNT];

typedef enum RefcoordScaling {
  REFCOORD_SCALING_NO,
  REFCOORD_SCALING_ALL,
  REFCOORD_SCALING_COM,
  REFCOORD_SCALING_COUNT
} RefcoordScaling;
extern const char *const refcoord_scaling_names[REFCOORD_SCALING_COUNT];

typedef enum Annealing { ANNEALING_NO, ANNEALING_SINGLE, ANNEALING_PERIODIC, ANNEALING_COUNT } Annealing;
extern const char *const annealing_names[ANNEALING_COUNT];

typedef enum ConstraintAlgorithm {
  CONSTRAINT_ALGORITHM_LINCS,
  CONSTRAINT_ALGORITHM_SHAKE,
  CONSTRAINT_ALGORITHM_COUNT
} ConstraintAlgorithm;
extern const char *const constraint_algorithm_names[CONSTRAINT_ALGORITHM_COUNT];

typedef enum Disre { DISRE_NO, DISRE_SIMPLE, DISRE_ENSEMBLE, DISRE_COUNT } Disre;
extern const char *const disre_names[DISRE_COUNT];

typedef enum DisreWeighting {
  DISRE_WEIGHTING_CONSERVATIVE,
  DISRE_WEIGHTING_EQUAL,
  DISRE_WEIGHTING_COUNT
} DisreWeighting;
extern const char *const disre_weighting_names[DISRE_WEIGHTING_COUNT];

typedef enum WallType { WALL_9_3, WALL_10_4, WALL_TABLE, WALL_12_6, WALL_COUNT } WallType;
extern const char *const wall_type_names[WALL_COUNT];

typedef enum FreeEnergyMode {
  FREE_ENERGY_NO,
  FREE_ENERGY_YES,
  FREE_ENERGY_STATIC,
  FREE_ENERGY_SLOW_GROWTH,
  FREE_ENERGY_EXPANDED,
  FREE_ENERGY_COUNT
} FreeEnergyMode;
extern const char *const free_energy_names[FREE_ENERGY_COUNT];

typedef enum LambdaComponent {
  LAMBDA_FEP,
  LAMBDA_MASS,
  LAMBDA_COUL,
  LAMBDA_VDW,
  LAMBDA_BONDED,
  LAMBDA_RESTRAINT,
  LAMBDA_TEMPERATURE,
  LAMBDA_COUNT
} LambdaComponent;
extern const char *const lambda_names[LAMBDA_COUNT];

typedef enum LmcMove {
  LMC_MOVE_NO,
  LMC_MOVE_METROPOLIS,
  LMC_MOVE_BARKER,
  LMC_MOVE_GIBBS,
  LMC_MOVE_METROPOLIZED_GIBBS,
  LMC_MOVE_COUNT
} LmcMove;
extern const char *const lmc_move_names[LMC_MOVE_COUNT];

typedef enum LmcStats {
  LMC_STATS_NO,
  LMC_STATS_METROPOLIS,
  LMC_STATS_BARKER,
  LMC_STATS_MINVAR,
  LMC_STATS_WANG_LANDAU,
  LMC_STATS_WEIGHTED_WANG_LANDAU,
  LMC_STATS_COUNT
} LmcStats;
extern const char *const lmc_stats_names[LMC_STATS_COUNT];

typedef enum LmcWeightsEquil {
  LMC_EQUIL_NO,
  LMC_EQUIL_YES,
  LMC_EQUIL_WL_DELTA,
  LMC_EQUIL_NUMBER_ALL_LAMBDA,
  LMC_EQUIL_NUMBER_STEPS,
  LMC_EQUIL_NUMBER_SAMPLES,
  LMC_EQUIL_COUNT_RATIO,
  LMC_EQUIL_COUNT
} LmcWeightsEquil;
extern const char *const lmc_weights_equil_names[LMC_EQUIL_COUNT];

typedef enum DhdlPrintEnergy {
  DHDL_PRINT_ENERGY_NO,
  DHDL_PRINT_ENERGY_TOTAL,
  DHDL_PRINT_ENERGY_POTENTIAL,
  DHDL_PRINT_ENERGY_YES,
  DHDL_PRINT_ENERGY_COUNT
} DhdlPrintEnergy;
extern const char *const dhdl_print_energy_names[DHDL_PRINT_ENERGY_COUNT];

typedef enum ScFunction { SC_FUNCTION_BEUTLER, SC_FUNCTION_GAPSYS, SC_FUNCTION_COUNT } ScFunction;
extern const char *const sc_function_names[SC_FUNCTION_COUNT];

/* Bit numbers in MtsLevel.forces. */
typedef enum MtsForce {
  MTS_LONGRANGE_NONBONDED,
  MTS_NONBONDED,
  MTS_PAIR,
  MTS_DIHEDRAL,
  MTS_ANGLE,
  MTS_METHODS, /* from here on, those of the first two of Parameters.method_inputs */
  MTS_COUNT = MTS_METHODS + 2
} MtsForce;
extern const char *const mts_force_names[MTS_METHODS];

typedef enum RotationType {
  ROTATION_ISO,
  ROTATION_ISO_PF,
  ROTATION_PM,
  ROTATION_PM_PF,
  ROTATION_RM,
  ROTATION_RM_PF,
  ROTATION_RM2,
  ROTATION_RM2_PF,
  ROTATION_FLEX,
  ROTATION_FLEX_T,
  ROTATION_FLEX2,
  ROTATION_FLEX2_T,
  ROTATION_TYPE_COUNT
} RotationType;
extern const char *const rotation_type_names[ROTATION_TYPE_COUNT];

typedef enum RotationFit {
  ROTATION_FIT_RMSD,
  ROTATION_FIT_NORM,
  ROTATION_FIT_POTENTIAL,
  ROTATION_FIT_COUNT
} RotationFit;
extern const char *const rotation_fit_names[ROTATION_FIT_COUNT];

typedef enum AwhTarget {
  AWH_TARGET_CONSTANT,
  AWH_TARGET_CUTOFF,
  AWH_TARGET_BOLTZMANN,
  AWH_TARGET_LOCAL_BOLTZMANN,
  AWH_TARGET_COUNT
} AwhTarget;
extern const char *const awh_target_names[AWH_TARGET_COUNT];

enum { AWH_MAX_DIMENSIONS = 4 };
