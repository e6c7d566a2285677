#include "model/options.h"

const char *const integrator_names[] = {"md",  "steep", "cg", "bd",    "sd2",        "nm",   "l-bfgs",
                                        "tpi", "tpic",  "sd", "md-vv", "md-vv-avek", "mimic"};
const char *const pbc_names[] = {"xyz", "no", "xy", "screw"};
const char *const cutoff_scheme_names[] = {"Verlet", "group"};
const char *const comm_mode_names[] = {"Linear", "Angular", "None", "Linear-acceleration-correction"};
const char *const coulombtype_names[] = {"Cut-off",
                                         "Reaction-Field",
                                         "Generalized-Reaction-Field",
                                         "PME",
                                         "Ewald",
                                         "P3M-AD",
                                         "Poisson",
                                         "Switch",
                                         "Shift",
                                         "User",
                                         "Generalized-Born",
                                         "Reaction-Field-nec",
                                         "Encad-shift",
                                         "PME-User",
                                         "PME-Switch",
                                         "PME-User-Switch",
                                         "Reaction-Field-zero",
                                         "FMM"};
const char *const vdwtype_names[] = {"Cut-off", "Switch", "Shift", "User", "Encad-shift", "PME"};
const char *const modifier_names[] = {"Potential-shift-Verlet", "Potential-shift", "None",
                                      "Potential-switch",       "Exact-cutoff",    "Force-switch"};
const char *const dispcorr_names[] = {"no", "EnerPres", "Ener", "AllEnerPres", "AllEner"};
const char *const ewald_geometry_names[] = {"3d", "3dc"};
const char *const lj_pme_comb_rule_names[] = {"Geometric", "Lorentz-Berthelot"};
const char *const ensemble_temperature_setting_names[] = {"not-available", "constant", "variable", "auto"};
const char *const tcoupl_names[] = {"no",       "Berendsen",        "Nose-Hoover", "yes",
                                    "Andersen", "Andersen-massive", "V-rescale"};
const char *const pcoupl_names[] = {"no", "Berendsen", "Parrinello-Rahman", "Isotropic", "MTTK", "C-rescale"};
const char *const pcoupltype_names[] = {"isotropic", "semiisotropic", "anisotropic", "surface-tension"};
const char *const refcoord_scaling_names[] = {"no", "all", "com"};
const char *const annealing_names[] = {"no", "single", "periodic"};
const char *const constraint_algorithm_names[] = {"LINCS", "SHAKE"};
const char *const disre_names[] = {"no", "simple", "ensemble"};
const char *const disre_weighting_names[] = {"conservative", "equal"};
const char *const wall_type_names[] = {"9-3", "10-4", "table", "12-6"};
const char *const free_energy_names[] = {"no", "yes", "static", "slow-growth", "expanded"};
const char *const lmc_move_names[] = {"no", "metropolis", "barker", "gibbs", "metropolized-gibbs"};
const char *const lmc_stats_names[] = {"no",     "metropolis-transition", "barker-transition",
                                       "minvar", "wang-landau",           "weighted-wang-landau"};
const char *const lmc_weights_equil_names[] = {
    "no", "yes", "wl-delta", "number-all-lambda", "number-steps", "number-samples", "count-ratio"};
const char *const lambda_names[] = {"fep-lambdas",    "mass-lambdas",      "coul-lambdas",       "vdw-lambdas",
                                    "bonded-lambdas", "restraint-lambdas", "temperature-lambdas"};
const char *const dhdl_print_energy_names[] = {"no", "total", "potential", "yes"};
const char *const sc_function_names[] = {"beutler", "gapsys"};
const char *const mts_force_names[] = {"longrange-nonbonded", "nonbonded", "pair", "dihedral", "angle"};
const char *const rotation_type_names[] = {"iso", "iso-pf", "pm",   "pm-pf",  "rm",    "rm-pf",
                                           "rm2", "rm2-pf", "flex", "flex-t", "flex2", "flex2-t"};
const char *const rotation_fit_names[] = {"rmsd", "norm", "potential"};
const char *const awh_target_names[] = {"constant", "cutoff", "boltzmann", "local-boltzmann"};
