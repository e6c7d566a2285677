/* What Saltus can run. An input is refused unless each of its settings is honoured. */
#include "engine/support.h"

#include "dynamics/update/check.h"
#include "engine/modules.h"
#include "engine/simulation.h"
#include "forces/bonded/bonded.h"
#include "model/nonbonded.h"
#include "model/perturbation.h"
#include "model/readings.h"

static void check_choices(const Parameters *p, const Topology *topology, bool evaluate_only,
                          const RuleVisitor *visitor) {
  const bool moving = !evaluate_only && parameters_are_dynamical(p);
  const bool computes_forces = p->integrator != INTEGRATOR_MIMIC && p->integrator != INTEGRATOR_NM;
  const Choice choices[] = {
      CHOICE("integrator", integrator_names,
             ONE(INTEGRATOR_MD) | ONE(INTEGRATOR_SD) | ONE(INTEGRATOR_BD) | ONE(INTEGRATOR_MD_VV) |
                 ONE(INTEGRATOR_MD_VV_AVEK) | ONE(INTEGRATOR_STEEP) | ONE(INTEGRATOR_CG) | ONE(INTEGRATOR_LBFGS) |
                 ONE(INTEGRATOR_TPI) | ONE(INTEGRATOR_TPIC),
             ONE_IF(!evaluate_only || !computes_forces, p->integrator)),
      CHOICE("pbc", pbc_names, ONE(PBC_XYZ) | ONE(PBC_XY), ONE(p->pbc)),
      CHOICE("wall-type", wall_type_names, ~ONE(WALL_TABLE), ONE_IF(p->nwall > 0, p->wall_type)),
      CHOICE("cutoff-scheme", cutoff_scheme_names, ONE(CUTOFF_SCHEME_VERLET), ONE(p->cutoff_scheme)),
      CHOICE("coulombtype", coulombtype_names,
             ONE(COULOMB_CUTOFF) | ONE(COULOMB_REACTION_FIELD) | ONE(COULOMB_REACTION_FIELD_ZERO) | ONE(COULOMB_PME) |
                 ONE(COULOMB_PME_SWITCH) | ONE(COULOMB_EWALD),
             ONE(p->coulombtype)),
      CHOICE("coulomb-modifier", modifier_names, ONE(MODIFIER_POTENTIAL_SHIFT) | ONE(MODIFIER_NONE),
             ONE(p->coulomb_modifier)),
      CHOICE("vdwtype", vdwtype_names, ONE(VDW_CUTOFF) | ONE(VDW_PME), ONE(p->vdwtype)),
      CHOICE("vdw-modifier", modifier_names, ~ONE(MODIFIER_POTENTIAL_SHIFT_VERLET), ONE(p->vdw_modifier)),
      CHOICE("tcoupl", tcoupl_names, ~ONE(TCOUPL_YES), ONE_IF(moving, p->tcoupl)),
      CHOICE("pcoupl", pcoupl_names, ~ONE(PCOUPL_ISOTROPIC), ONE_IF(moving, p->pcoupl)),
      CHOICE("disre", disre_names, ONE(DISRE_NO) | ONE(DISRE_SIMPLE),
             ONE_IF(topology_term_count(topology, INTERACTION_DISTANCE_RESTRAINT) > 0, p->disre)),
  };
  for (size_t c = 0; c < COUNT_OF(choices); c++) VISIT(visitor, choice, choices[c]);
}

static void check_methods(const Parameters *p, const RuleVisitor *visitor) {
  const Limit limits[] = {
      {"pbc = xy without nwall = 2, or walls without pbc = xy", p->nwall != (p->pbc == PBC_XY ? 2 : 0)},
      {"swapcoords", p->swapcoords},
      {"IMD-group", p->imd},
      {"QMMM = yes", p->qmmm},
      {"implicit-solvent", p->implicit_solvent},
  };
  VISIT_LIMITS(visitor, "Methods", limits, true);
}

static bool has_negative_c6(const Topology *topology) {
  bool found = false;
  for (int type = 0; type < topology->type_count; type++) found |= !(mesh_root(topology, type) >= 0);
  return found;
}

static bool has_charges(const Topology *topology) {
  bool found = false;
  for (int b = 0; b < topology->block_count; b++) {
    const MoleculeType *molecule = &topology->molecule_types[topology->blocks[b].type];
    for (const Atom *atom = molecule->atoms; atom < molecule->atoms + molecule->atom_count; atom++)
      found |= topology->blocks[b].molecule_count > 0 && (atom->charge != 0 || atom->charge_b != 0);
  }
  return found;
}

static void check_forces(const Parameters *p, const Topology *topology, const RuleVisitor *visitor) {
  const bool restrained = topology_term_count(topology, INTERACTION_DISTANCE_RESTRAINT) > 0;
  const bool switched = p->vdw_modifier == MODIFIER_FORCE_SWITCH || p->vdw_modifier == MODIFIER_POTENTIAL_SWITCH;
  const bool has_dipole = has_dipole_term(p);
  const bool meshed = p->vdwtype == VDW_PME;
  const int most_waves = max_int(p->fourier_n[0], max_int(p->fourier_n[1], p->fourier_n[2]));
  bool group_flags = false;
  for (int g = 0; p->energy_group_flags && g < p->energy_group_count * p->energy_group_count; g++)
    group_flags |= p->energy_group_flags[g] != 0;
  const Limit limits[] = {
      {"rvdw longer than rcoulomb", p->rvdw > p->rcoulomb},
      {"coulombtype = Ewald with fourier-nx, -ny or -nz above 128",
       p->coulombtype == COULOMB_EWALD && most_waves > 128 && has_charges(topology)},
      {"ewald-geometry = 3dc or epsilon-surface, with free-energy", has_dipole && p->free_energy != FREE_ENERGY_NO},
      {"a negative epsilon-surface", has_dipole && p->epsilon_surface < 0},
      {"vdwtype = PME with a switch, or a negative c6", meshed && (switched || has_negative_c6(topology))},
      {"DispCorr with rvdw-switch = 0", p->dispcorr != DISPCORR_NO && switched && p->rvdw_switch <= 0},
      {"disre = no with distance restraints", restrained && p->disre == DISRE_NO},
      {"energygrp-excl or energygrp-table", group_flags},
  };
  VISIT_LIMITS(visitor, "Forces", limits, true);
}

/* Couplings that work, but not together. */
static void check_dynamics(const Parameters *p, const Topology *topology, bool moving, const RuleVisitor *visitor) {
  bool constrained = false;
  for (int type = 0; type < INTERACTION_COUNT; type++)
    constrained |= interaction_info[type].flags & INTERACTION_IS_CONSTRAINT && topology_term_count(topology, type) > 0;
  const bool verlet = IS_VELOCITY_VERLET(p->integrator);
  const bool avek = p->integrator == INTEGRATOR_MD_VV_AVEK;
  const bool mttk = p->pcoupl == PCOUPL_MTTK;
  const bool brownian = p->integrator == INTEGRATOR_BD;
  const bool piston = p->pcoupl == PCOUPL_PARRINELLO_RAHMAN;
  const bool rescales = p->pcoupl == PCOUPL_C_RESCALE;
  const Limit limits[] = {
      {"tcoupl = Andersen or Andersen-massive, except with integrator = md-vv",
       (p->tcoupl == TCOUPL_ANDERSEN || p->tcoupl == TCOUPL_ANDERSEN_MASSIVE) && (!verlet || avek)},
      {"pcoupl = C-rescale without an ensemble-temperature",
       rescales && p->ensemble_temperature_setting != ENSEMBLE_TEMPERATURE_CONSTANT &&
           p->ensemble_temperature_setting != ENSEMBLE_TEMPERATURE_VARIABLE},
      {"pcoupl = C-rescale with a compressibility off the diagonal", rescales && is_sheared(p->compressibility)},
      {"pcoupl = Parrinello-Rahman with pcoupltype = surface-tension",
       piston && p->pcoupltype == PCOUPLTYPE_SURFACE_TENSION},
      {"pcoupl = Parrinello-Rahman with integrator = md-vv or md-vv-avek", piston && verlet},
      {"pcoupl = MTTK, except with integrator = md-vv, tcoupl = Nose-Hoover and nsttcouple = nstpcouple",
       mttk && (!verlet || avek || p->tcoupl != TCOUPL_NOSE_HOOVER || p->nsttcouple != p->nstpcouple)},
      {"pcoupl = MTTK with constraints, walls, or a pcoupltype other than isotropic",
       mttk && (constrained || p->nwall > 0 || p->pcoupltype != PCOUPLTYPE_ISOTROPIC)},
      {"pcoupl = MTTK without a constant ensemble-temperature and a compressibility above 0",
       mttk && !(p->ensemble_temperature_setting == ENSEMBLE_TEMPERATURE_CONSTANT && p->ensemble_temperature > 0 &&
                 p->compressibility[0][0] > 0)},
      {"integrator = md-vv-avek with free-energy, or nsttcouple other than 1",
       avek && (p->free_energy != FREE_ENERGY_NO || (p->tcoupl != TCOUPL_NO && p->nsttcouple != 1))},
      {"nh-chain-length other than 1, except with integrator = md-vv or md-vv-avek",
       p->tcoupl == TCOUPL_NOSE_HOOVER && p->nh_chain_length != 1 && !verlet},
      {"print-nose-hoover-chain-variables = yes",
       p->tcoupl == TCOUPL_NOSE_HOOVER && p->print_nose_hoover_chain_variables},
      {"mts = yes with integrator = md-vv, md-vv-avek or bd", p->mts && (verlet || brownian)},
      {"mts-level2-forces other than longrange-nonbonded",
       p->mts && (p->mts_levels != 2 || p->mts_level[1].forces != ONE(MTS_LONGRANGE_NONBONDED))},
      {"mts-level2-factor above 100", p->mts && p->mts_levels > 1 && p->mts_level[1].factor > 100},
      {"tcoupl with integrator = sd or bd", p->tcoupl != TCOUPL_NO && (brownian || p->integrator == INTEGRATOR_SD)},
      {"tcoupl = Andersen with constraints", p->tcoupl == TCOUPL_ANDERSEN && constrained},
      {"tcoupl = Andersen-massive with tau-t under half of dt", p->tcoupl == TCOUPL_ANDERSEN_MASSIVE &&
                                                                    p->temperature_group_count > 0 &&
                                                                    !(p->temperature_groups[0].tau_t / p->dt >= 0.5)},
      {"integrator = bd with both constraints and pcoupl", brownian && constrained && p->pcoupl != PCOUPL_NO},
      {"cos-acceleration, except with integrator = md and without acc-grps and deform",
       p->cos_acceleration != 0 &&
           (p->integrator != INTEGRATOR_MD || parameters_deform(p) || parameters_accelerate(p))},
      {"integrator = bd with acc-grps", brownian && parameters_accelerate(p)},
  };
  VISIT_LIMITS(visitor, "Dynamics", limits, moving);
}

static void check_deformation(const Parameters *p, bool evaluate_only, const RuleVisitor *visitor) {
  int elements = 0;
  for (int i = 0; i < 9; i++) elements += p->deform[i / 3][i % 3] != 0;
  const bool removes_motion = p->comm_mode != COMM_NONE && p->nstcomm > 0;
  const Limit limits[] = {
      {"deform, except with integrator = md", p->integrator != INTEGRATOR_MD},
      {"deform with walls", p->nwall > 0},
      {"deform with several tc-grps", p->temperature_group_count > 1},
      {"deform with comm-mode other than Linear or None", removes_motion && p->comm_mode != COMM_LINEAR},
      {"deform that shears, with a second element or with pcoupl",
       is_sheared(p->deform) && (elements > 1 || p->pcoupl != PCOUPL_NO)},
  };
  VISIT_LIMITS(visitor, "Deformation", limits, elements > 0 && !evaluate_only);
}

static void check_topology(const RunInput *input, bool evaluate_only, const RuleVisitor *visitor) {
  const Topology *topology = &input->topology;
  const Limit limits[] = {
      {"[ defaults ] with the Buckingham potential", topology->buckingham},
      {"[ defaults ] with a repulsion power other than 12", topology->repulsion_power != 12},
      {"a group of atoms that all exclude each other", topology->exclusion_group_size > 0},
      {"an input cut down by gmx convert-tpr -n, except with -rerun", input->subset.found && !evaluate_only},
  };
  VISIT_LIMITS(visitor, "Topology", limits, true);
  for (int type = 0; type < INTERACTION_COUNT; type++) {
    const InteractionInfo *info = &interaction_info[type];
    bool has_own_code = info->flags & (INTERACTION_IS_CONSTRAINT | INTERACTION_IS_VIRTUAL_SITE);
    for (const Module *const *module = MODULES; *module; module++)
      has_own_code |= (*module)->has_energy && (*module)->has_energy(&input->parameters, type);
    if (info->atom_count > 0) VISIT(visitor, interaction, type, has_own_code || bonded_supports(type));
  }
}

static void check_ranks(const RunInput *input, const RuleVisitor *visitor) {
  const Parameters *p = &input->parameters;
  const Limit limits[] = {
      {"coulombtype = Ewald", p->coulombtype == COULOMB_EWALD},
      {"free-energy with several energygrps or walls", p->free_energy != FREE_ENERGY_NO && p->energy_group_count > 1},
      {"pcoupl = MTTK", p->pcoupl == PCOUPL_MTTK},
      {"cos-acceleration", p->cos_acceleration != 0},
  };
  for (size_t l = 0; l < COUNT_OF(limits); l++) VISIT(visitor, rank_limit, "", limits[l]);
}

void support_visit(const RunInput *input, bool evaluate_only, const RuleVisitor *visitor) {
  const Parameters *p = &input->parameters;
  const Topology *topology = &input->topology;
  check_choices(p, topology, evaluate_only, visitor);
  check_methods(p, visitor);
  check_forces(p, topology, visitor);
  check_dynamics(p, topology, !evaluate_only && parameters_are_dynamical(p), visitor);
  check_deformation(p, evaluate_only, visitor);
  check_ranks(input, visitor);
  for (const Module *const *module = MODULES; *module; module++) {
    if (!(*module)->spans_ranks && !(*module)->mark_atoms)
      VISIT(visitor, rank_limit, "", (Limit){(*module)->name, (*module)->is_on(input)});
    if ((*module)->visit_rules) (*module)->visit_rules(input, evaluate_only, visitor);
  }
  check_topology(input, evaluate_only, visitor);
}

typedef struct Reasons {
  const RunInput *input;
  int count;
  char text[3800];
} Reasons;

static void append(Reasons *reasons, const char *start, const char *middle, const char *end) {
  const size_t used = strlen(reasons->text);
  snprintf(reasons->text + used, sizeof reasons->text - used, "%s%s%s", start, middle, end);
}

static void refuse(Reasons *reasons, const char *start, const char *middle, const char *end) {
  append(reasons, reasons->count++ ? ";\n  " : "Saltus does not support ", "", "");
  append(reasons, start, middle, end);
}

static void refuse_choice(void *self, Choice choice) {
  for (int value = 0; value < choice.count; value++) {
    if (choice.asked & ~choice.supported & ONE(value)) refuse(self, choice.option, " = ", choice.names[value]);
  }
}

static void refuse_limit(void *self, const char *topic, Limit limit) {
  (void)topic;
  if (limit.asked) refuse(self, limit.what, "", "");
}

static void refuse_interaction(void *self, InteractionType type, bool supported) {
  if (!supported && topology_term_count(&((const Reasons *)self)->input->topology, type) > 0)
    refuse(self, interaction_info[type].topology_name, ": ", interaction_info[type].energy_name);
}

static void refuse_perturbation(void *self, InteractionType type, bool supported) {
  const RunInput *input = ((const Reasons *)self)->input;
  if (!supported && input->parameters.free_energy != FREE_ENERGY_NO && topology_perturbs(&input->topology, type))
    refuse(self, "perturbed ", interaction_info[type].topology_name, "");
}

saltus_status support_check_ranks(const RunInput *input, bool audit, saltus_error *error) {
  Reasons reasons = {.input = input};
  support_visit(input, false, &(RuleVisitor){.self = &reasons, .rank_limit = refuse_limit});
  if (audit) refuse(&reasons, "-audit", "", "");
  if (reasons.count == 0) return SALTUS_OK;
  return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "On several ranks, %s. Use one rank.", reasons.text);
}

/* Each check adds the first atom that it refuses, on a line of its own. The page lists their reasons. */
static saltus_status check_atoms(const RunInput *input, bool evaluate_only, Arena *scratch, Reasons *reasons,
                                 saltus_error *error) {
  typedef saltus_status Check(const RunInput *, const FlatAtoms *, Arena *, saltus_error *);
  Check *checks[3 + MAX_MODULES] = {bonded_check_atoms, dynamics_check_sites,
                                    evaluate_only ? NULL : dynamics_check_constraints};
  FOR_ACTIVE_MODULES(m, input) checks[3 + m] = MODULES[m]->check_atoms;
  FlatAtoms atoms;
  TRY(topology_expand_atoms(&input->topology, scratch, &atoms, error));
  TRY(atoms_detach_perturbed(&input->parameters, scratch, &atoms, error));
  for (size_t c = 0; c < COUNT_OF(checks); c++) {
    saltus_error found;
    const saltus_status status = checks[c] ? checks[c](input, &atoms, scratch, &found) : SALTUS_OK;
    if (status == SALTUS_OK) continue;
    if (status != SALTUS_ERROR_UNSUPPORTED) return FAIL(error, status, "%s", found.message);
    append(reasons, reasons->count++ ? "\n  " : "", found.message, "");
  }
  return SALTUS_OK;
}

static void check_settings(const RunInput *input, bool evaluate_only, Reasons *reasons) {
  const Parameters *p = &input->parameters;
  support_visit(input, evaluate_only,
                &(RuleVisitor){reasons, refuse_choice, refuse_limit, NULL, refuse_interaction, refuse_perturbation});
  for (int m = 0; m < p->active_module_count; m++) refuse(reasons, p->active_modules[m], "-active = yes", "");
  if (reasons->count > 0) append(reasons, ".", "", "");
}

saltus_status support_check_settings(const RunInput *input, bool evaluate_only, saltus_error *error) {
  Reasons reasons = {.input = input};
  check_settings(input, evaluate_only, &reasons);
  return reasons.count > 0 ? FAIL(error, SALTUS_ERROR_UNSUPPORTED, "%s", reasons.text) : SALTUS_OK;
}

saltus_status simulation_check(const RunInput *input, bool evaluate_only, saltus_error *error) {
  Reasons reasons = {.input = input};
  check_settings(input, evaluate_only, &reasons);
  SCRATCH_ARENA(scratch);
  const saltus_status status = check_atoms(input, evaluate_only, scratch, &reasons, error);
  return reasons.count > 0 ? FAIL(error, SALTUS_ERROR_UNSUPPORTED, "%s", reasons.text) : status;
}
