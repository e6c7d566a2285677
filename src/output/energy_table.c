#include "output/energy_table.h"

#include <inttypes.h>

#include "base/units.h"
#include "engine/modules.h"
#include "model/nonbonded.h"
#include "model/perturbation.h"
#include "model/readings.h"

static const double density_unit = 1.66053906660; /* kg/m^3 in 1 u/nm^3 */
static const char energy_unit[] = "kJ/mol";

typedef enum SourceKind {
  SOURCE_FIELD,   /* `where` is the offset of a double in Energies */
  SOURCE_READING, /* or among the readings */
  SOURCE_ZERO,
  SOURCE_VOLUME,
  SOURCE_DENSITY,
  SOURCE_PV,
  SOURCE_ENTHALPY,
  SOURCE_FLUIDITY, /* `where` is the reading of the flow */
  SOURCE_SURFACE_TENSION
} SourceKind;

typedef struct EnergySource {
  SourceKind kind;
  size_t where;
} EnergySource;

#define FIELD(member, index) \
  ((EnergySource){SOURCE_FIELD, offsetof(Energies, member) + (size_t)(index) * sizeof(double)})
#define DERIVED(kind) ((EnergySource){kind, 0})

/* The list is gone through twice: to measure it, while `text` is NULL, and to fill it in. */
typedef struct Builder {
  const RunInput *input;
  const Parameters *parameters;
  const Topology *topology;
  ReadingLayout readings;
  RunMode mode;
  EnergyTable *table;
  char *text;
  size_t text_size, text_capacity;
} Builder;

static void add_joined(Builder *builder, const char *const parts[4], const char *unit, EnergySource source) {
  EnergyTable *table = builder->table;
  char *name = builder->text ? builder->text + builder->text_size : NULL;
  const size_t room = name ? builder->text_capacity - builder->text_size : 0;
  builder->text_size += (size_t)snprintf(name, room, "%s%s%s%s", parts[0], parts[1], parts[2], parts[3]) + 1;
  if (name) {
    table->names[table->count] = name;
    table->units[table->count] = unit;
    table->sources[table->count] = source;
  }
  table->count++;
}

static void add(Builder *builder, const char *stem, const char *suffix, const char *unit, EnergySource source) {
  add_joined(builder, (const char *const[]){stem, suffix, "", ""}, unit, source);
}

static bool has_terms(const Builder *builder, InteractionType type) {
  return topology_term_count(builder->topology, type) > 0;
}

static bool has_one_four_pairs(const Builder *builder) {
  return has_terms(builder, INTERACTION_LJ_14) || has_terms(builder, INTERACTION_LJC_14_Q);
}

static bool has_box_velocity(const Parameters *p) {
  return p->pcoupl == PCOUPL_PARRINELLO_RAHMAN || p->pcoupl == PCOUPL_MTTK;
}

static bool has_conserved_energy(const Parameters *p) {
  const bool newtonian =
      p->integrator == INTEGRATOR_MD || p->integrator == INTEGRATOR_MD_VV || p->integrator == INTEGRATOR_MD_VV_AVEK;
  const bool coupled = p->tcoupl != TCOUPL_NO || p->pcoupl != PCOUPL_NO;
  const bool andersen = p->tcoupl == TCOUPL_ANDERSEN || p->tcoupl == TCOUPL_ANDERSEN_MASSIVE;
  return newtonian && coupled && !andersen && !(has_box_velocity(p) && is_sheared(p->ref_p));
}

static bool has_reciprocal_coulomb(const Parameters *p) {
  return parameters_use_pme(p) || p->coulombtype == COULOMB_EWALD || p->coulombtype == COULOMB_P3M_AD;
}

static bool is_listed(const Builder *builder, InteractionType type) {
  const Parameters *p = builder->parameters;
  FOR_ACTIVE_MODULES(m, builder->input) {
    if (MODULES[m]->has_energy && MODULES[m]->has_energy(p, type)) return true;
  }
  switch (type) {
    case INTERACTION_LJ:
    case INTERACTION_COULOMB:
    case INTERACTION_POTENTIAL_ENERGY:
      return true;
    case INTERACTION_LJC_14_Q:
    case INTERACTION_LJC_PAIR_NB:
      return false; /* they count towards the plain terms */
    case INTERACTION_LJ_14:
    case INTERACTION_COULOMB_14:
      return has_one_four_pairs(builder);
    case INTERACTION_DISPERSION_CORRECTION:
      return p->dispcorr != DISPCORR_NO;
    case INTERACTION_COULOMB_RECIPROCAL:
      return has_reciprocal_coulomb(p);
    case INTERACTION_LJ_RECIPROCAL:
      return p->vdwtype == VDW_PME;
    case INTERACTION_DISTANCE_VIOLATION:
      return has_terms(builder, INTERACTION_DISTANCE_RESTRAINT);
    case INTERACTION_ORIENTATION_DEVIATION:
      return has_terms(builder, INTERACTION_ORIENTATION_RESTRAINT);
    case INTERACTION_KINETIC_ENERGY:
    case INTERACTION_TOTAL_ENERGY:
    case INTERACTION_TEMPERATURE:
      return builder->mode == MODE_DYNAMICS;
    case INTERACTION_CONSERVED_ENERGY:
      return builder->mode == MODE_DYNAMICS && has_conserved_energy(p);
    case INTERACTION_PRESSURE_CORRECTION:
      return builder->mode != MODE_RERUN && p->dispcorr != DISPCORR_NO;
    case INTERACTION_PRESSURE:
      return builder->mode != MODE_RERUN;
    default:
      return (interaction_info[type].flags & INTERACTION_IS_POTENTIAL) && has_terms(builder, type);
  }
}

static void add_module_terms(Builder *builder) {
  FOR_ACTIVE_MODULES(m, builder->input) {
    if (MODULES[m]->energy_name) add(builder, MODULES[m]->energy_name, "", energy_unit, FIELD(module_term, m));
  }
}

static void add_totals(Builder *builder) {
  static const char *const units[INTERACTION_COUNT] = {[INTERACTION_DISTANCE_VIOLATION] = "nm",
                                                       [INTERACTION_ORIENTATION_DEVIATION] = "obs",
                                                       [INTERACTION_TEMPERATURE] = "K",
                                                       [INTERACTION_PRESSURE_CORRECTION] = "bar",
                                                       [INTERACTION_PRESSURE] = "bar"};
  for (int type = 0; type < INTERACTION_COUNT; type++) {
    if (!is_listed(builder, (InteractionType)type)) continue;
    if (type == INTERACTION_POTENTIAL_ENERGY) add_module_terms(builder);
    add(builder, interaction_info[type].energy_name, "", units[type] ? units[type] : energy_unit, FIELD(term, type));
  }
  if (builder->mode != MODE_RERUN && has_terms(builder, INTERACTION_CONSTRAINT) &&
      builder->parameters->constraint_algorithm == CONSTRAINT_ALGORITHM_LINCS) {
    builder->table->unsummed = builder->table->count;
    add(builder, "Constr. rmsd", "", "", FIELD(constraint_rmsd, 0));
  }
}

static const char *const elements[9] = {"XX", "XY", "XZ", "YX", "YY", "YZ", "ZX", "ZY", "ZZ"};
static const int box_elements[6] = {0, 4, 8, 3, 6, 7};

static int box_element_count(const Parameters *p) {
  return is_sheared(p->compressibility) || is_sheared(p->deform) ? 6 : 3;
}

static void add_box(Builder *builder) {
  const Parameters *p = builder->parameters;
  bool changes = p->pcoupl != PCOUPL_NO;
  for (int i = 0; i < 6; i++) changes = changes || p->deform[box_elements[i] / 3][box_elements[i] % 3] != 0;
  if (!changes) return;
  const int count = box_element_count(p);
  for (int i = 0; i < count; i++) {
    const char *element = elements[box_elements[i]];
    add(builder, "Box-", count == 3 ? element + 1 : element, "nm", FIELD(box, box_elements[i]));
  }
  add(builder, "Volume", "", "nm^3", DERIVED(SOURCE_VOLUME));
  add(builder, "Density", "", "kg/m^3", DERIVED(SOURCE_DENSITY));
  if (builder->mode == MODE_RERUN || is_sheared(p->ref_p)) return;
  add(builder, "pV", "", energy_unit, DERIVED(SOURCE_PV));
  add(builder, "Enthalpy", "", energy_unit, DERIVED(SOURCE_ENTHALPY));
}

static void add_pressure(Builder *builder) {
  for (int i = 0; i < 9; i++) add(builder, "Vir-", elements[i], energy_unit, FIELD(virial, i));
  for (int i = 0; i < 9; i++) add(builder, "Pres-", elements[i], "bar", FIELD(pressure, i));
  add(builder, "#Surf*SurfTen", "", "bar nm",
      DERIVED(builder->mode == MODE_DYNAMICS ? SOURCE_SURFACE_TENSION : SOURCE_ZERO));
  if (!has_box_velocity(builder->parameters)) return;
  for (int i = 0; i < box_element_count(builder->parameters); i++) {
    add(builder, "Box-Vel-", elements[box_elements[i]], "nm/ps", FIELD(box_velocity, box_elements[i]));
  }
}

static void add_temperatures(Builder *builder) {
  const AtomGroups *groups = &builder->topology->groups[GROUP_TEMPERATURE];
  const Tcoupl tcoupl = builder->parameters->tcoupl;
  for (int i = 0; i < groups->count; i++) {
    add(builder, "T-", groups->names[i], "K",
        builder->mode == MODE_DYNAMICS ? FIELD(group_temperature, i) : DERIVED(SOURCE_ZERO));
  }
  if (tcoupl != TCOUPL_BERENDSEN && tcoupl != TCOUPL_V_RESCALE) return;
  for (int i = 0; i < groups->count; i++) add(builder, "Lamb-", groups->names[i], "", FIELD(group_scaling, i));
}

static void add_group_pairs(Builder *builder) {
  static const struct {
    const char *name;
    size_t offset;
  } terms[] = {{"Coul-SR:", offsetof(GroupEnergies, coulomb)},
               {"LJ-SR:", offsetof(GroupEnergies, lj)},
               {"Coul-14:", offsetof(GroupEnergies, coulomb_14)},
               {"LJ-14:", offsetof(GroupEnergies, lj_14)}};
  const AtomGroups *groups = &builder->topology->groups[GROUP_ENERGY];
  const size_t term_count = has_one_four_pairs(builder) ? COUNT_OF(terms) : 2;
  for (int low = 0; groups->count > 1 && low < groups->count; low++) {
    for (int high = low; high < groups->count; high++) {
      const size_t pair = builder->readings.groups * sizeof(double) +
                          (size_t)energy_group_pair(builder->topology, low, high) * sizeof(GroupEnergies);
      for (size_t t = 0; t < term_count; t++) {
        add_joined(builder, (const char *const[]){terms[t].name, groups->names[low], "-", groups->names[high]},
                   energy_unit, (EnergySource){SOURCE_READING, pair + terms[t].offset});
      }
    }
  }
}

static void add_all(Builder *builder) {
  builder->table->count = 0;
  builder->text_size = 0;
  add_totals(builder);
  builder->table->logged_count = builder->table->count;
  add_box(builder);
  if (builder->mode != MODE_RERUN) add_pressure(builder);
  for (int i = builder->readings.dipole; i < builder->readings.count; i++) {
    add(builder, "Mu-", elements[i - builder->readings.dipole] + 1, "D",
        (EnergySource){SOURCE_READING, i * sizeof(double)});
  }
  if (builder->mode == MODE_DYNAMICS && builder->parameters->cos_acceleration != 0) {
    add(builder, "2CosZ*Vel-X", "", "nm/ps", (EnergySource){SOURCE_READING, builder->readings.flow * sizeof(double)});
    add(builder, "1/Viscosity", "", "m s/kg", (EnergySource){SOURCE_FLUIDITY, builder->readings.flow});
  }
  add_group_pairs(builder);
  if (builder->mode != MODE_RERUN) add_temperatures(builder);
}

saltus_status energy_table_check(const RunInput *input, saltus_error *error) {
  if (input->topology.groups[GROUP_TEMPERATURE].count <= MAX_TEMPERATURE_GROUPS) return SALTUS_OK;
  return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "Saltus cannot write the output of so many tc-grps.");
}

static double total_mass(const Topology *topology, bool in_b) {
  double total = 0;
  for (int b = 0; b < topology->block_count; b++) {
    const MoleculeType *type = &topology->molecule_types[topology->blocks[b].type];
    for (int i = 0; i < type->atom_count; i++)
      total += (in_b ? type->atoms[i].mass_b : type->atoms[i].mass) * topology->blocks[b].molecule_count;
  }
  return total;
}

saltus_status energy_table_create(const RunInput *input, RunMode mode, Arena *arena, EnergyTable *table,
                                  saltus_error *error) {
  const Parameters *p = &input->parameters;
  *table = (EnergyTable){.unsummed = -1,
                         .parameters = p,
                         .total_mass = {total_mass(&input->topology, false), total_mass(&input->topology, true)},
                         .reference_pressure = (p->ref_p[0][0] + p->ref_p[1][1] + p->ref_p[2][2]) / 3};
  Builder builder = {.input = input,
                     .parameters = p,
                     .topology = &input->topology,
                     .readings = reading_layout(input),
                     .mode = mode,
                     .table = table};
  add_all(&builder);
  builder.text_capacity = builder.text_size;
  ALLOCATE(arena, builder.text, builder.text_capacity, error);
  ALLOCATE(arena, table->names, (size_t)table->count, error);
  ALLOCATE(arena, table->units, (size_t)table->count, error);
  ALLOCATE(arena, table->sources, (size_t)table->count, error);
  add_all(&builder);
  return SALTUS_OK;
}

static double mass_at(const EnergyTable *table, int64_t step) {
  const double lambda = lambda_at(table->parameters, LAMBDA_MASS, step);
  return table->total_mass[0] + lambda * (table->total_mass[1] - table->total_mass[0]);
}

static double value_of(const EnergyTable *table, const Energies *energies, const double *readings, int64_t step,
                       EnergySource source) {
  const double volume = box_volume(&energies->box);
  const double pv = table->reference_pressure * volume / BAR_PER_ENERGY_DENSITY;
  const double(*pressure)[3] = energies->pressure;
  double field = 0;
  switch (source.kind) {
    case SOURCE_FIELD:
    case SOURCE_READING:
      memcpy(&field, (source.kind == SOURCE_FIELD ? (const char *)energies : (const char *)readings) + source.where,
             sizeof field);
      return field;
    case SOURCE_VOLUME:
      return volume;
    case SOURCE_DENSITY:
      return density_unit * mass_at(table, step) / volume;
    case SOURCE_PV:
      return pv;
    case SOURCE_ENTHALPY:
      return energies->term[INTERACTION_TOTAL_ENERGY] + pv;
    case SOURCE_FLUIDITY: /* V k^2 / (A rho), where a ps over a nm^2 is 1e6 s/m^2 */
      return 1e6 * readings[source.where] * pow(2 * PI / energies->box.m[2][2], 2) * volume /
             (table->parameters->cos_acceleration * density_unit * mass_at(table, step));
    case SOURCE_SURFACE_TENSION:
      return energies->box.m[2][2] * (pressure[2][2] - (pressure[0][0] + pressure[1][1]) / 2);
    default:
      return 0;
  }
}

saltus_status energy_table_fill(const EnergyTable *table, const Energies *energies, const double *readings,
                                int64_t step, double *values, saltus_error *error) {
  for (int i = 0; i < table->count; i++) {
    values[i] = value_of(table, energies, readings, step, table->sources[i]);
    if (isfinite(values[i])) continue;
    return FAIL(error, SALTUS_ERROR_UNSTABLE, "The system blew up at step %" PRId64 ": the term %s is not finite.",
                step, table->names[i]);
  }
  return SALTUS_OK;
}
