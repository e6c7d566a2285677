/* What Saltus can run. An input is refused unless each of its settings is honoured. */
#include <stdarg.h>
#include <string.h>

#include "dynamics/check.h"
#include "engine/simulation.h"
#include "forces/bias/field.h"
#include "forces/bonded/bonded.h"
#include "forces/nonbonded.h"
#include "forces/perturbed/perturbed.h"
#include "model/perturbation.h"

typedef struct Reasons {
  int count;
  char text[3800];
} Reasons;

__attribute__((format(printf, 2, 3))) static void refuse(Reasons *reasons, const char *format, ...) {
  char reason[256];
  va_list values;
  va_start(values, format);
  vsnprintf(reason, sizeof reason, format, values);
  va_end(values);
  const size_t used = strlen(reasons->text);
  snprintf(reasons->text + used, sizeof reasons->text - used, "%s%s", reasons->count++ ? ";\n  " : "", reason);
}

#define ONE(value) (1U << (value))

static void check_choices(const Parameters *p, const Topology *topology, bool evaluate_only, Reasons *reasons) {
  const bool moving = !evaluate_only && parameters_are_dynamical(p);
  const bool verlet = p->integrator == INTEGRATOR_MD_VV;
  const bool computes_forces = p->integrator != INTEGRATOR_TPI && p->integrator != INTEGRATOR_TPIC &&
                               p->integrator != INTEGRATOR_MIMIC && p->integrator != INTEGRATOR_NM;
  const struct {
    const char *option;
    const char *const *names;
    int value;
    unsigned supported;
    bool matters;
  } choices[] = {
      {"integrator", integrator_names, p->integrator,
       ONE(INTEGRATOR_MD) | ONE(INTEGRATOR_SD) | ONE(INTEGRATOR_BD) | ONE(INTEGRATOR_MD_VV) | ONE(INTEGRATOR_STEEP),
       !evaluate_only || !computes_forces},
      {"pbc", pbc_names, p->pbc, ONE(PBC_XYZ), true},
      {"cutoff-scheme", cutoff_scheme_names, p->cutoff_scheme, ONE(CUTOFF_SCHEME_VERLET), true},
      {"coulombtype", coulombtype_names, p->coulombtype,
       ONE(COULOMB_CUTOFF) | ONE(COULOMB_REACTION_FIELD) | ONE(COULOMB_REACTION_FIELD_ZERO) | ONE(COULOMB_PME) |
           ONE(COULOMB_EWALD),
       true},
      {"coulomb-modifier", modifier_names, p->coulomb_modifier, ONE(MODIFIER_POTENTIAL_SHIFT) | ONE(MODIFIER_NONE),
       true},
      {"vdwtype", vdwtype_names, p->vdwtype, ONE(VDW_CUTOFF), true},
      {"vdw-modifier", modifier_names, p->vdw_modifier, ~ONE(MODIFIER_POTENTIAL_SHIFT_VERLET), true},
      {"ewald-geometry", ewald_geometry_names, p->ewald_geometry, ONE(EWALD_GEOMETRY_3D), coulomb_shape(p).ewald},
      {"tcoupl", tcoupl_names, p->tcoupl,
       ONE(TCOUPL_NO) | ONE(TCOUPL_BERENDSEN) | ONE(TCOUPL_NOSE_HOOVER) | ONE(TCOUPL_V_RESCALE) |
           (verlet ? ONE(TCOUPL_ANDERSEN) | ONE(TCOUPL_ANDERSEN_MASSIVE) : 0),
       moving},
      {"pcoupl", pcoupl_names, p->pcoupl,
       ONE(PCOUPL_NO) | ONE(PCOUPL_BERENDSEN) | ONE(PCOUPL_PARRINELLO_RAHMAN) | ONE(PCOUPL_C_RESCALE), moving},
      {"disre", disre_names, p->disre, ONE(DISRE_SIMPLE),
       topology_term_count(topology, INTERACTION_DISTANCE_RESTRAINT) > 0},
      {"free-energy", free_energy_names, p->free_energy, ~ONE(FREE_ENERGY_EXPANDED), true},
  };
  for (size_t c = 0; c < COUNT_OF(choices); c++) {
    if (choices[c].matters && !(choices[c].supported & ONE(choices[c].value))) {
      refuse(reasons, "%s = %s", choices[c].option, choices[c].names[choices[c].value]);
    }
  }
}

static bool any_not_zero(const double *values, int count) {
  while (count > 0 && values[count - 1] == 0) count--;
  return count > 0;
}

static void check_switches(const Parameters *p, const Topology *topology, bool evaluate_only, Reasons *reasons) {
  bool group_flags = false;
  bool field = false;
  for (int g = 0; p->energy_group_flags && g < p->energy_group_count * p->energy_group_count; g++)
    group_flags |= p->energy_group_flags[g] != 0;
  for (int axis = 0; axis < 3; axis++)
    field |=
        p->electric_field[axis].e0 != 0 && (p->electric_field[axis].omega != 0 || p->electric_field[axis].sigma > 0);
  const bool pme = coulomb_shape(p).ewald;
  const bool switched = p->vdw_modifier == MODIFIER_FORCE_SWITCH || p->vdw_modifier == MODIFIER_POTENTIAL_SWITCH;
  const struct {
    const char *what;
    bool asked;
  } switches[] = {
      {"mts = yes", p->mts},
      {"rvdw longer than rcoulomb", p->rvdw > p->rcoulomb},
      {"epsilon-surface", pme && p->epsilon_surface != 0},
      {"nwall", p->nwall > 0},
      {"DispCorr with rvdw-switch = 0", p->dispcorr != DISPCORR_NO && switched && p->rvdw_switch <= 0},
      {"disre-tau other than 0", p->disre_tau != 0 && parameters_are_dynamical(p) &&
                                     topology_term_count(topology, INTERACTION_DISTANCE_RESTRAINT) > 0},
      {"energygrp-excl or energygrp-table", group_flags},
      {"cos-acceleration", p->cos_acceleration != 0},
      {"deform", any_not_zero((const double *)p->deform, 9)},
      {"electric-field-x, -y or -z that changes in time, with -rerun", field && evaluate_only},
      {"simulated-tempering = yes", p->simulated_tempering},
      {"free-energy = expanded", p->expanded_ensemble},
      {"awh = yes", p->awh},
      {"rotation = yes", p->rotation},
      {"swapcoords", p->swapcoords},
      {"IMD-group", p->imd},
      {"QMMM = yes", p->qmmm},
      {"implicit-solvent", p->implicit_solvent},
      {"[ defaults ] with the Buckingham potential", topology->buckingham},
      {"[ defaults ] with a repulsion power other than 12", topology->repulsion_power != 12},
      {"a group of atoms that all exclude each other", topology->exclusion_group_size > 0},
  };
  for (size_t s = 0; s < COUNT_OF(switches); s++) {
    if (switches[s].asked) refuse(reasons, "%s", switches[s].what);
  }
  for (int m = 0; m < p->active_module_count; m++) refuse(reasons, "%s-active = yes", p->active_modules[m]);
}

/* Couplings that work, but not together. */
static void check_dynamics(const Parameters *p, const Topology *topology, Reasons *reasons) {
  bool constrained = false;
  for (int type = 0; type < INTERACTION_COUNT; type++)
    constrained |= interaction_info[type].flags & INTERACTION_IS_CONSTRAINT && topology_term_count(topology, type) > 0;
  const bool verlet = p->integrator == INTEGRATOR_MD_VV;
  const bool brownian = p->integrator == INTEGRATOR_BD;
  const bool piston = p->pcoupl == PCOUPL_PARRINELLO_RAHMAN;
  const bool rescales = p->pcoupl == PCOUPL_C_RESCALE;
  const struct {
    const char *what;
    bool asked;
  } pairs[] = {
      {"pcoupl = C-rescale without an ensemble-temperature",
       rescales && p->ensemble_temperature_setting != ENSEMBLE_TEMPERATURE_CONSTANT &&
           p->ensemble_temperature_setting != ENSEMBLE_TEMPERATURE_VARIABLE},
      {"pcoupl = C-rescale with pcoupltype = anisotropic", rescales && p->pcoupltype == PCOUPLTYPE_ANISOTROPIC},
      {"pcoupl = Parrinello-Rahman with pcoupltype = surface-tension",
       piston && p->pcoupltype == PCOUPLTYPE_SURFACE_TENSION},
      {"pcoupl = Parrinello-Rahman with integrator = md-vv", piston && verlet},
      {"nh-chain-length other than 1, except with integrator = md-vv",
       p->tcoupl == TCOUPL_NOSE_HOOVER && p->nh_chain_length != 1 && !verlet},
      {"tcoupl with integrator = sd or bd", p->tcoupl != TCOUPL_NO && (brownian || p->integrator == INTEGRATOR_SD)},
      {"tcoupl = Andersen with constraints", p->tcoupl == TCOUPL_ANDERSEN && constrained},
      {"integrator = bd with both constraints and pcoupl", brownian && constrained && p->pcoupl != PCOUPL_NO},
      {"integrator = bd with acc-grps",
       brownian && any_not_zero((const double *)p->accelerate, 3 * p->acceleration_group_count)},
  };
  for (size_t s = 0; s < COUNT_OF(pairs); s++) {
    if (pairs[s].asked) refuse(reasons, "%s", pairs[s].what);
  }
}

static void check_pulling(const Parameters *p, bool evaluate_only, Reasons *reasons) {
  const Pull *pull = &p->pulling;
  for (int g = 0; p->pull && g < pull->ngroups; g++) {
    if (pull->groups[g].atom_count > 1 && pull->groups[g].pbcatom < 0) refuse(reasons, "pull-group%d-pbcatom = -1", g);
  }
  for (int c = 0; p->pull && c < pull->ncoords; c++) {
    const PullCoord *coordinate = &pull->coords[c];
    const bool constrains = coordinate->type == PULL_TYPE_CONSTRAINT && !evaluate_only;
    if (coordinate->type == PULL_TYPE_EXTERNAL_POTENTIAL)
      refuse(reasons, "pull-coord%d-type = external-potential", c + 1);
    if (coordinate->geometry == PULL_GEOMETRY_TRANSFORMATION)
      refuse(reasons, "pull-coord%d-geometry = transformation", c + 1);
    if (coordinate->rate != 0 && evaluate_only) refuse(reasons, "pull-coord%d-rate, with -rerun", c + 1);
    if (constrains && p->integrator != INTEGRATOR_MD) refuse(reasons, "pull-coord%d-type = constraint", c + 1);
  }
}

static void check_free_energy(const Parameters *p, const Topology *topology, bool evaluate_only, Reasons *reasons) {
  if (p->free_energy == FREE_ENERGY_NO) return;
  const bool masses = topology_perturbs_atoms(topology, LAMBDA_MASS) && !evaluate_only;
  if (p->fep.sc_r_power != 6) refuse(reasons, "sc-r-power other than 6");
  if (p->fep.delta_lambda != 0 && evaluate_only) refuse(reasons, "delta-lambda, with -rerun");
  if (masses && lambda_moves(p, LAMBDA_MASS)) refuse(reasons, "perturbed masses");
  if (field_is_on(p) && topology_perturbs_atoms(topology, LAMBDA_COUL))
    refuse(reasons, "an electric field with perturbed charges");
  if (p->energy_group_count > 1) refuse(reasons, "several energygrps with free-energy");
  for (int type = 0; type < INTERACTION_COUNT; type++) {
    if (perturbed_supports(type) || interaction_info[type].flags & INTERACTION_IS_CONSTRAINT ||
        !topology_perturbs(topology, type))
      continue;
    refuse(reasons, "perturbed %s", interaction_info[type].topology_name);
  }
}

static void check_topology(const Topology *topology, Reasons *reasons) {
  for (int type = 0; type < INTERACTION_COUNT; type++) {
    const InteractionInfo *info = &interaction_info[type];
    if (info->flags & INTERACTION_IS_VIRTUAL_SITE) continue;
    if (info->flags & INTERACTION_IS_CONSTRAINT || type == INTERACTION_CONNECTION || bonded_supports(type)) continue;
    if (topology_term_count(topology, type) > 0) refuse(reasons, "%s (%s)", info->topology_name, info->energy_name);
  }
  bool shells = false;
  for (int b = 0; b < topology->block_count; b++) {
    const MoleculeType *molecule = &topology->molecule_types[topology->blocks[b].type];
    for (int a = 0; topology->blocks[b].molecule_count > 0 && a < molecule->atom_count; a++)
      shells |= molecule->atoms[a].particle == PARTICLE_SHELL;
  }
  if (shells) refuse(reasons, "[ atomtypes ] with particle type S (shells)");
}

saltus_status simulation_check(const RunInput *input, bool evaluate_only, saltus_error *error) {
  const Topology *topology = &input->topology;
  Reasons reasons = {0};
  check_choices(&input->parameters, topology, evaluate_only, &reasons);
  check_switches(&input->parameters, topology, evaluate_only, &reasons);
  if (!evaluate_only && parameters_are_dynamical(&input->parameters))
    check_dynamics(&input->parameters, topology, &reasons);
  check_pulling(&input->parameters, evaluate_only, &reasons);
  check_free_energy(&input->parameters, topology, evaluate_only, &reasons);
  check_topology(topology, &reasons);
  if (reasons.count > 0) return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "Saltus does not support %s.", reasons.text);
  return dynamics_check_atoms(input, evaluate_only, error);
}
