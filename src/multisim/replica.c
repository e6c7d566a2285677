#include "multisim/replica.h"

#include <inttypes.h>

#include "engine/modules.h"
#include "model/perturbation.h"

static Hash add_topology(Hash hash, const RunInput *input) {
  return HASH_ADD(hash, input->topology_identity);
}

static Hash add_tables(Hash hash, const RunInput *input) {
  for (int t = 0; t < input->topology.table_count; t++) {
    const BondedTable *table = &input->topology.tables[t];
    hash = hash_add(HASH_ADD(hash, table->spacing), table->energy, table->count * sizeof(double));
  }
  return hash;
}

static Hash add_frozen(Hash hash, const RunInput *input) {
  const Parameters *p = &input->parameters;
  return hash_add(hash, p->freezedim, p->freeze_group_count * sizeof *p->freezedim);
}

static Hash add_references(Hash hash, const RunInput *input) {
  const Parameters *p = &input->parameters;
  const size_t bytes = p->posres_com_count * sizeof *p->posres_com;
  return hash_add(hash_add(hash, p->posres_com, bytes), p->posres_com_b, bytes);
}

/* An exchange cannot scale the velocity of a coupling variable that one of the replicas lacks. */
static Hash add_chains(Hash hash, const RunInput *input) {
  const Parameters *p = &input->parameters;
  for (int g = 0; p->tcoupl == TCOUPL_NOSE_HOOVER && g < p->temperature_group_count; g++) {
    const bool is_coupled = p->temperature_groups[g].tau_t > 0;
    hash = HASH_ADD(hash, is_coupled);
  }
  return hash;
}

static Hash add_free_axes(Hash hash, const RunInput *input) {
  const Parameters *p = &input->parameters;
  for (int i = 0; p->pcoupl != PCOUPL_NO && i < 9; i++) {
    const bool is_free = p->compressibility[i / 3][i % 3] != 0;
    hash = HASH_ADD(hash, is_free);
  }
  return hash;
}

/* The first of the settings, in which replicas may differ with -hrex. */
enum { TOPOLOGY_SETTINGS = 3 };

/* Not the PME grid: it follows from each one's box, and changes the energy by less than the mesh's own error. */
static const SharedSetting SETTINGS[] = {
    SHARED_DIGEST("the topology, its groups or its restraints' reference positions", add_topology),
    SHARED_DIGEST("the tables of -tableb", add_tables),
    SHARED_DIGEST("the centre of the restraints' reference positions", add_references),
    SHARED_DIGEST("freezedim", add_frozen),
    SHARED_FIELD("integrator", integrator),
    SHARED_FIELD("dt", dt),
    SHARED_FIELD("mts", mts),
    SHARED_FIELD("comm-mode", comm_mode),
    SHARED_FIELD("pbc", pbc),
    SHARED_FIELD("coulombtype", coulombtype),
    SHARED_FIELD("coulomb-modifier", coulomb_modifier),
    SHARED_FIELD("rcoulomb", rcoulomb),
    SHARED_FIELD("epsilon-r", epsilon_r),
    SHARED_FIELD("epsilon-rf", epsilon_rf),
    SHARED_FIELD("vdwtype", vdwtype),
    SHARED_FIELD("vdw-modifier", vdw_modifier),
    SHARED_FIELD("rvdw-switch", rvdw_switch),
    SHARED_FIELD("rvdw", rvdw),
    SHARED_FIELD("DispCorr", dispcorr),
    SHARED_FIELD("ewald-rtol", ewald_rtol),
    SHARED_FIELD("ewald-rtol-lj", ewald_rtol_lj),
    SHARED_FIELD("lj-pme-comb-rule", lj_pme_comb_rule),
    SHARED_FIELD("ewald-geometry", ewald_geometry),
    SHARED_FIELD("epsilon-surface", epsilon_surface),
    SHARED_FIELD("tcoupl", tcoupl),
    SHARED_FIELD("nh-chain-length", nh_chain_length),
    SHARED_FIELD("the number of tc-grps", temperature_group_count),
    SHARED_DIGEST("which tc-grps have a positive tau-t", add_chains),
    SHARED_FIELD("pcoupl", pcoupl),
    SHARED_FIELD("pcoupltype", pcoupltype),
    SHARED_DIGEST("where the compressibility is 0", add_free_axes),
    SHARED_FIELD("refcoord-scaling", refcoord_scaling),
    SHARED_FIELD("nwall", nwall),
    SHARED_FIELD("wall-type", wall_type),
    SHARED_FIELD("wall-r-linpot", wall_r_linpot),
    SHARED_FIELD("wall-density", wall_density),
    SHARED_FIELD("wall-atomtype", wall_atomtype),
    SHARED_FIELD("wall-ewald-zfac", wall_ewald_zfac),
    SHARED_FIELD("disre", disre),
    SHARED_FIELD("disre-weighting", disre_weighting),
    SHARED_FIELD("disre-fc", disre_fc),
    SHARED_FIELD("orire-fc", orire_fc),
    {0}};

/* These and then the modules', or NULL past the last. */
static const SharedSetting *setting_at(int index) {
  const SharedSetting *setting = SETTINGS;
  for (const Module *const *next = MODULES;; setting = (*next++)->shared) {
    for (; setting && setting->name; setting++) {
      if (index-- == 0) return setting;
    }
    if (!*next) return NULL;
  }
}

/* 0 unless all coupled groups have one. */
static double common_temperature(const Parameters *p) {
  double temperature = -1;
  for (int g = 0; g < p->temperature_group_count; g++) {
    const TemperatureGroup *group = &p->temperature_groups[g];
    if (group->tau_t < 0 || group->degrees_of_freedom <= 0) continue;
    if (temperature >= 0 && group->ref_t != temperature) return 0;
    temperature = group->ref_t;
  }
  return fmax(temperature, 0);
}

/* The setting that keeps it from any equilibrium with a known energy, or NULL. */
static const char *disturbance(const RunInput *input) {
  const Parameters *p = &input->parameters;
  for (int g = 0; g < p->temperature_group_count; g++) {
    if (p->temperature_groups[g].annealing != ANNEALING_NO) return "annealing";
  }
  for (int g = 0; g < p->acceleration_group_count; g++) {
    if (p->accelerate[g][0] != 0 || p->accelerate[g][1] != 0 || p->accelerate[g][2] != 0) return "accelerate";
  }
  if (p->disre_tau != 0 || p->orire_tau != 0) return "time-averaged restraints";
  if (p->cos_acceleration != 0) return "cos-acceleration";
  if (parameters_deform(p)) return "deform";
  FOR_ACTIVE_MODULES(m, input) {
    if (MODULES[m]->disturbance && (!MODULES[m]->disturbs || MODULES[m]->disturbs(p))) return MODULES[m]->disturbance;
  }
  return NULL;
}

static saltus_status check_alone(const RunInput *input, int interval, saltus_error *error) {
  const Parameters *p = &input->parameters;
  const saltus_status refused = SALTUS_ERROR_UNSUPPORTED;
  if (!parameters_have_bath(p)) return FAIL(error, refused, "-replex needs a thermostat.");
  if (p->pcoupl == PCOUPL_MTTK || p->integrator == INTEGRATOR_MD_VV_AVEK)
    return FAIL(error, refused, "-replex does not support pcoupl = MTTK or integrator = md-vv-avek.");
  if (p->tcoupl == TCOUPL_BERENDSEN) {
    return FAIL(error, refused,
                "-replex needs a canonical distribution, which tcoupl = Berendsen lacks. Use v-rescale.");
  }
  if (p->pcoupl == PCOUPL_BERENDSEN) {
    return FAIL(error, refused,
                "-replex needs the true fluctuations of the volume, which pcoupl = Berendsen lacks. Use C-rescale.");
  }
  if (common_temperature(p) <= 0) return FAIL(error, refused, "-replex needs one positive ref-t for all tc-grps.");
  if (p->pcoupl == PCOUPL_C_RESCALE && p->ensemble_temperature_setting == ENSEMBLE_TEMPERATURE_CONSTANT &&
      p->ensemble_temperature != common_temperature(p))
    return FAIL(error, refused, "-replex with pcoupl = C-rescale needs an ensemble-temperature that is ref-t.");
  if (disturbance(input)) return FAIL(error, refused, "-replex does not go with %s.", disturbance(input));
  const int factor = p->mts ? p->mts_level[p->mts_levels - 1].factor : 1;
  if (interval % factor == 0) return SALTUS_OK;
  return FAIL(error, refused, "-replex must be a multiple of mts-level2-factor, %d.", factor);
}

static void describe_barostat(const Parameters *p, Replica *replica) {
  replica->has_barostat = p->pcoupl != PCOUPL_NO;
  replica->has_work = true;
  if (!replica->has_barostat) return;
  for (int i = 0; p->pcoupl == PCOUPL_PARRINELLO_RAHMAN && i < 9; i++)
    replica->piston_lightness[i / 3][i % 3] = p->compressibility[i / 3][i % 3] / (p->tau_p * p->tau_p);
  replica->stresses = HASH_ADD(hash_start(), p->ref_p).low;
  if (p->pcoupltype == PCOUPLTYPE_SURFACE_TENSION) {
    replica->pressure = p->ref_p[2][2];
    replica->tension = p->ref_p[0][0];
    return;
  }
  bool found = false;
  for (int i = 0; i < 3; i++) {
    for (int j = 0; j < 3; j++) {
      if (p->compressibility[i][j] == 0) continue;
      if (i == j && !found) replica->pressure = p->ref_p[i][i];
      found = found || i == j;
      if (p->ref_p[i][j] != (i == j ? replica->pressure : 0)) replica->has_work = false;
    }
  }
}

/* What a state must fit: the atoms' masses, constraints, virtual sites and groups, however they are divided into
 * molecule types. */
static saltus_status describe_mechanics(const Topology *topology, Replica *replica, saltus_error *error) {
  static const GroupKind kinds[] = {GROUP_TEMPERATURE, GROUP_FREEZE, GROUP_COM_REMOVAL};
  SCRATCH_ARENA(scratch);
  FlatAtoms atoms;
  TRY(topology_expand_atoms(topology, scratch, &atoms, error));
  Hash hash = hash_add(hash_start(), atoms.mass, atoms.count * sizeof *atoms.mass);
  hash = hash_add(hash, atoms.mass_b, atoms.count * sizeof *atoms.mass_b);
  for (size_t k = 0; k < COUNT_OF(kinds); k++) hash = hash_add(hash, atoms.group[kinds[k]], atoms.count);
  for (InteractionType type = 0; type < INTERACTION_COUNT; type++) {
    if (!(interaction_info[type].flags & (INTERACTION_IS_CONSTRAINT | INTERACTION_IS_VIRTUAL_SITE))) continue;
    const size_t width = interaction_info[type].atom_count;
    TermList terms;
    TRY(topology_expand_terms(topology, type, scratch, &terms, error));
    for (int t = 0; t < terms.count; t++) {
      const InteractionParameters *parameters = &topology->parameters[terms.parameter[t]];
      hash = hash_add(HASH_ADD(HASH_ADD(hash, type), parameters->real), terms.atoms + t * width,
                      width * sizeof *terms.atoms);
    }
  }
  replica->mechanics = hash.high ^ hash.low;
  return SALTUS_OK;
}

saltus_status replica_describe(const RunInput *input, int interval, bool hamiltonian, Replica *replica,
                               saltus_error *error) {
  const Parameters *p = &input->parameters;
  TRY(check_alone(input, interval, error));
  memset(replica, 0, sizeof *replica);
  replica->temperature = common_temperature(p);
  describe_barostat(p, replica);
  replica->lambda_state = p->free_energy == FREE_ENERGY_NO ? -1 : p->fep.init_lambda_state;
  replica->first_foreign_state = p->fep.first_foreign_state;
  replica->end_foreign_state = p->fep.end_foreign_state;
  if (topology_perturbs_atoms(&input->topology, LAMBDA_MASS)) replica->mass_lambda = lambda_at(p, LAMBDA_MASS, 0);
  if (topology_perturbs_lengths(&input->topology)) replica->length_lambda = lambda_at(p, LAMBDA_BONDED, 0);
  replica->volume = box_volume(&input->state.box);
  replica->seed = p->ld_seed;
  replica->hamiltonian = hamiltonian;
  for (int s = hamiltonian ? TOPOLOGY_SETTINGS : 0; setting_at(s); s++) {
    const SharedSetting *setting = setting_at(s);
    const Hash hash = setting->add ? setting->add(hash_start(), input)
                                   : hash_add(hash_start(), (const char *)p + setting->offset, setting->size);
    replica->settings[s % MAX_REPLICA_SETTINGS] ^= hash.high ^ hash.low;
  }
  if (!hamiltonian) return SALTUS_OK;
  FOR_ACTIVE_MODULES(m, input) {
    if (!MODULES[m]->state.count || MODULES[m]->state.count(input) == 0) continue;
    return FAIL(error, SALTUS_ERROR_UNSUPPORTED,
                "-hrex does not go with a method that remembers earlier steps: the %s.", MODULES[m]->state.name);
  }
  return describe_mechanics(&input->topology, replica, error);
}

static saltus_status compare_settings(const Replica *a, const Replica *b, saltus_error *error) {
  int differences = 0;
  error_set(error, SALTUS_ERROR_UNSUPPORTED, "they differ in");
  for (int s = 0; setting_at(s); s++) {
    if (a->settings[s % MAX_REPLICA_SETTINGS] != b->settings[s % MAX_REPLICA_SETTINGS])
      error_append(error, "%s %s", differences++ ? ";" : "", setting_at(s)->name);
  }
  error_append(error,
               ". Only the temperature, the pressure and the lambda state may differ, and with -hrex the topology.");
  return differences > 0 ? SALTUS_ERROR_UNSUPPORTED : SALTUS_OK;
}

static bool knows_energy(const Replica *replica, int state) {
  return replica->hamiltonian || state == replica->lambda_state ||
         (state >= replica->first_foreign_state && state < replica->end_foreign_state);
}

static saltus_status compare_pair(const Replica *a, const Replica *b, saltus_error *error) {
  const saltus_status refused = SALTUS_ERROR_UNSUPPORTED;
  if (memcmp(a->settings, b->settings, sizeof a->settings) != 0) return compare_settings(a, b, error);
  if (a->mechanics != b->mechanics || (a->hamiltonian && a->mass_lambda != b->mass_lambda)) {
    return FAIL(error, refused,
                "-hrex needs the same atoms, with the same masses, constraints, virtual sites, tc-grps, freezegrps and "
                "comm-grps.");
  }
  if (a->first_step != b->first_step) {
    return FAIL(error, refused,
                "they start at steps %" PRId64 " and %" PRId64
                ". Give all the same init-step, or checkpoints of one step.",
                a->first_step, b->first_step);
  }
  if (a->last_step != b->last_step) return FAIL(error, refused, "they differ in nsteps.");
  if (!knows_energy(a, b->lambda_state) || !knows_energy(b, a->lambda_state)) {
    return FAIL(error, refused, "each needs its energy in the other's lambda state. Set calc-lambda-neighbors = -1.");
  }
  if (a->length_lambda != b->length_lambda) return FAIL(error, refused, "their constraints have other lengths.");
  const bool one_temperature = a->temperature == b->temperature;
  if (a->mass_lambda != b->mass_lambda && !one_temperature)
    return FAIL(error, refused, "they differ in both masses and temperature.");
  if ((a->has_work && b->has_work) || (one_temperature && a->stresses == b->stresses)) return SALTUS_OK;
  return FAIL(error, refused, "with a ref-p that depends on the direction, they need the same ref-p and ref-t.");
}

static void warn(const Replica *replicas, int count, Buffer *remarks) {
  bool one_volume = true;
  for (int r = 1; r < count; r++) one_volume = one_volume && fabs(replicas[r].volume / replicas[0].volume - 1) < 1e-5;
  if (!one_volume && !replicas->has_barostat) {
    buffer_printf(remarks,
                  "WARNING: the replicas' fixed boxes differ in volume. A box goes with its atoms, so each replica "
                  "samples a mixture of them.\n");
  }
}

saltus_status replicas_compare(const Replica *replicas, const char *const *names, int count, bool any_pair,
                               Buffer *remarks, saltus_error *error) {
  bool all_alike = !replicas->hamiltonian && !replicas->has_own_bias;
  for (int b = 1; b < count; b++) {
    for (int a = any_pair ? 0 : b - 1; a < b; a++) {
      const saltus_status status = compare_pair(&replicas[a], &replicas[b], error);
      if (status != SALTUS_OK) error_prefix(error, "The replicas in %s and %s cannot exchange: ", names[a], names[b]);
      TRY(status);
    }
    all_alike = all_alike && replicas[b].temperature == replicas->temperature &&
                replicas[b].stresses == replicas->stresses && replicas[b].lambda_state == replicas->lambda_state;
  }
  if (all_alike) {
    return FAIL(error, SALTUS_ERROR_ARGUMENT,
                "All replicas have the same temperature, pressure and lambda state, so there is nothing to exchange.");
  }
  warn(replicas, count, remarks);
  return SALTUS_OK;
}
