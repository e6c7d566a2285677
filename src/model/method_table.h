/* The one table of the methods. It holds only names, so that each layer can take its own rows:
 *
 * - MODULE(object): a Module (methods/module.h). Terms are launched in this order.
 * - FORMAT(object, place): a MethodFormat (formats/method_format.h), in the order of a .tpr, and a name for its place
 *   in Parameters.method_inputs.
 * - OUTPUT(option, flag, default, on request, help): the flag of mdrun, and SALTUS_RUN_<option>, that name a Series.
 * - ENERGY(type, name): a term that GROMACS keeps for a method, with its name in the energy file. */
#pragma once

/* clang-format off */
#define METHOD_TABLE(MODULE, FORMAT, OUTPUT, ENERGY)                                             \
  MODULE(free_energy_module)                                                                     \
    OUTPUT(DHDL, "dhdl", "dhdl.xvg", false, "dH/dlambda and foreign energies")                   \
  MODULE(expanded_module)                                                                        \
  MODULE(pull_module)                                                                            \
    FORMAT(pull_format, PULL_INPUT)                                                              \
    OUTPUT(PULL_X, "px", "pullx.xvg", false, "pull coordinates")                                 \
    OUTPUT(PULL_F, "pf", "pullf.xvg", false, "pull forces")                                      \
    ENERGY(INTERACTION_BIAS, "COM Pull En.")                                                     \
  MODULE(awh_module)                                                                             \
    FORMAT(awh_format, AWH_INPUT)                                                                \
  MODULE(field_module)                                                                           \
    OUTPUT(FIELD, "field", "field.xvg", true, "write the electric field at every step")          \
  MODULE(rotation_module)                                                                        \
    FORMAT(rotation_format, ROTATION_INPUT)                                                      \
    OUTPUT(ROTATION, "ro", "rotation.xvg", false, "angles and torques of enforced rotation")     \
  MODULE(insertion_module)                                                                       \
    OUTPUT(INSERTION, "tpi", "tpi.xvg", false, "results of test-particle insertion")             \
    OUTPUT(DISTRIBUTION, "tpid", "tpidist.xvg", false, "the distribution of its energies")       \
  MODULE(ratchet_module)                                                                         \
  MODULE(plumed_module)                                                                          \
  MODULE(orientation_module)                                                                     \
  MODULE(distance_module)                                                                        \
  MODULE(shells_module)                                                                          \
  MODULE(energy_groups_module)
/* clang-format on */

#define SKIP_ROW(...)
#define MODULE_ROWS(X) METHOD_TABLE(X, SKIP_ROW, SKIP_ROW, SKIP_ROW)
#define FORMAT_ROWS(X) METHOD_TABLE(SKIP_ROW, X, SKIP_ROW, SKIP_ROW)
#define OUTPUT_ROWS(X) METHOD_TABLE(SKIP_ROW, SKIP_ROW, X, SKIP_ROW)
#define ENERGY_ROWS(X) METHOD_TABLE(SKIP_ROW, SKIP_ROW, SKIP_ROW, X)

#define INPUT_PLACE(object, place) place,
enum { FORMAT_ROWS(INPUT_PLACE) METHOD_INPUT_COUNT };
