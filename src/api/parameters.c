/* The parameters of the forces that a caller may change. They are written into the input, and each term then follows.
 */

#include "api/handle.h"
#include "base/demand.h"
#include "engine/modules.h"
#include "formats/size_limits.h"

/* The lists keep the buffers that they got for the input's pairs, for an eighth of its tolerances. So the pairs' energy
 * may grow by this factor. */
static const double MOST_GROWTH = 2;

typedef struct Kind {
  const char *name;
  Change change;
  size_t (*size)(const RunInput *input);
  void (*read)(const saltus_simulation *simulation, double *values);
  /* `old` are the present values. */
  saltus_status (*check)(saltus_simulation *simulation, const double *old, const double *values, saltus_error *error);
  void (*write)(saltus_simulation *simulation, const double *values);
  const ModuleSetting *of_module; /* in place of those three */
} Kind;

static const FlatAtoms *atoms_of(const saltus_simulation *simulation) {
  return &simulation_system(simulation->run.simulation)->atoms;
}

/* `*first` becomes `old` at the first change. */
static saltus_status check_growth(double *first, double old, double now, saltus_error *error) {
  if (*first == 0) *first = old;
  if (now <= MOST_GROWTH * *first) return SALTUS_OK;
  return FAIL(
      error, SALTUS_ERROR_UNSUPPORTED,
      "The mean pair would be over %g times as strong as the lists were made for. Start from the stronger values.",
      MOST_GROWTH);
}

static size_t count_charges(const RunInput *input) {
  return (size_t)input->topology.atom_count;
}

static void read_charges(const saltus_simulation *simulation, double *values) {
  for (int i = 0; i < atoms_of(simulation)->count; i++) values[i] = atoms_of(simulation)->charge_a[i];
}

static void write_charges(saltus_simulation *simulation, const double *values) {
  const Topology *topology = &simulation->run.input.topology;
  for (int i = 0; i < topology->atom_count; i++) topology->charges[i] = (float)values[i];
}

static saltus_status check_charges(saltus_simulation *simulation, const double *old, const double *values,
                                   saltus_error *error) {
  Topology *topology = &simulation->run.input.topology;
  double sums[2] = {0};
  for (int i = 0; i < topology->atom_count; i++) {
    TRY(demand_range(values[i], -MAX_CHARGE, MAX_CHARGE, "charge", "atom", i, error));
    sums[0] += fabs(old[i]);
    sums[1] += fabs(values[i]);
  }
  TRY(check_growth(&simulation->first_strengths[0], sums[0] * sums[0], sums[1] * sums[1], error));
  if (topology->charges) return SALTUS_OK;
  ALLOCATE(&simulation->run.arena, topology->charges, topology->atom_count, error);
  write_charges(simulation, old);
  return SALTUS_OK;
}

static size_t count_lennard_jones(const RunInput *input) {
  return 2 * (size_t)input->topology.type_count * input->topology.type_count;
}

static void read_lennard_jones(const saltus_simulation *simulation, double *values) {
  const size_t pairs = count_lennard_jones(&simulation->run.input) / 2;
  for (size_t at = 0; at < pairs; at++) {
    values[at] = simulation->run.input.topology.lj[at].c6;
    values[pairs + at] = simulation->run.input.topology.lj[at].c12;
  }
}

static saltus_status check_lennard_jones(saltus_simulation *simulation, const double *old, const double *values,
                                         saltus_error *error) {
  const RunInput *input = &simulation->run.input;
  const size_t types = (size_t)input->topology.type_count;
  if (input->topology.mean_lj || input->parameters.vdwtype == VDW_PME)
    return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "The input has DispCorr-means or vdwtype = PME.");
  SCRATCH_ARENA(scratch);
  NEW(scratch, double, of_type, types, error);
  for (int i = 0; i < atoms_of(simulation)->count; i++) of_type[atoms_of(simulation)->type[i]]++;
  double sums[2] = {0};
  for (size_t at = 0; at < 2 * types * types; at++) {
    const size_t table = at / (types * types), first = at / types % types, second = at % types;
    DEMAND(fabs(values[at]) <= MAX_LENNARD_JONES && values[at] == values[(table * types + second) * types + first],
           error, "Those of types %zu and %zu must be finite, and the same both ways.", first, second);
    const double weight = of_type[first] * of_type[second] / pow(input->parameters.rvdw, table ? 12 : 6);
    sums[0] += weight * fabs(old[at]);
    sums[1] += weight * fabs(values[at]);
  }
  return check_growth(&simulation->first_strengths[1], sums[0], sums[1], error);
}

static void write_lennard_jones(saltus_simulation *simulation, const double *values) {
  const size_t pairs = count_lennard_jones(&simulation->run.input) / 2;
  for (size_t at = 0; at < pairs; at++)
    simulation->run.input.topology.lj[at] = (LennardJones){values[at], values[pairs + at]};
}

static size_t count_centres(const RunInput *input) {
  return 3 * (size_t)input->topology.atom_count;
}

/* Between a centre in nm and the reference that the input stores, which scales with the box wholly, by its group's
 * centre of mass, or not at all. Across a slab it never does. */
static void convert_centre(const RunInput *input, int atom, bool to_reference, double *centre, float *reference) {
  const Parameters *p = &input->parameters;
  const double(*box)[3] = input->state.box.m;
  const int group = p->posres_com_count > 1 ? topology_group_of(&input->topology, GROUP_COM_REMOVAL, atom) : 0;
  double x[3];
  for (int d = 0; d < 3; d++) x[d] = to_reference ? centre[d] : reference[d];
  const int scaled = p->refcoord_scaling == REFCOORD_SCALING_NO ? 0 : min_int(parameters_periodic_dimensions(p), 3);
  for (int n = 0; n < scaled; n++) {
    const int row = to_reference ? scaled - 1 - n : n;
    const bool wholly = p->refcoord_scaling == REFCOORD_SCALING_ALL;
    const double turns = !wholly ? p->posres_com[group][row] : to_reference ? x[row] / box[row][row] : x[row];
    for (int d = 0; d <= row; d++) x[d] += (to_reference ? -turns : turns) * box[row][d];
    if (wholly) x[row] = to_reference ? turns : turns * box[row][row];
  }
  for (int d = 0; d < 3; d++) {
    if (to_reference) reference[d] = (float)x[d];
    if (!to_reference) centre[d] = x[d];
  }
}

static void convert_centres(const RunInput *input, bool to_references, double *values) {
  static const InteractionType types[] = {INTERACTION_POSITION_RESTRAINT, INTERACTION_FLAT_BOTTOM_RESTRAINT};
  const Topology *topology = &input->topology;
  int first = 0;
  for (const MoleculeBlock *block = topology->blocks; block < topology->blocks + topology->block_count; block++) {
    const MoleculeType *molecule = &topology->molecule_types[block->type];
    for (size_t t = 0; t < COUNT_OF(types); t++) {
      const TermList *terms = &molecule->terms[types[t]];
      for (int64_t n = 0; n < (int64_t)terms->count * block->molecule_count; n++) {
        const int own = (int)(n / terms->count) * molecule->atom_count + terms->atoms[n % terms->count];
        convert_centre(input, first + own, to_references, values + 3 * (size_t)(first + own), block->reference[own]);
      }
    }
    first += block->molecule_count * molecule->atom_count;
  }
}

static void read_centres(const saltus_simulation *simulation, double *values) {
  for (size_t i = 0; i < count_centres(&simulation->run.input); i++) values[i] = NAN;
  convert_centres(&simulation->run.input, false, values);
}

static saltus_status check_centres(saltus_simulation *simulation, const double *old, const double *values,
                                   saltus_error *error) {
  for (size_t i = 0; i < count_centres(&simulation->run.input); i++) {
    DEMAND(!isnan(old[i]) || isnan(values[i]), error, "Atom %zu is not restrained, so its row must be NaN.", i / 3);
    if (!isnan(old[i]))
      TRY(demand_range(values[i], -MAX_COORDINATE, MAX_COORDINATE, "centre", "atom", (int64_t)i / 3, error));
  }
  return SALTUS_OK;
}

static void write_centres(saltus_simulation *simulation, const double *values) {
  convert_centres(&simulation->run.input, true, (double *)values);
}

#define KIND(name, change, word) \
  { name, change, count_##word, read_##word, check_##word, write_##word, NULL }
static const Kind KINDS[] = {
    [SALTUS_PARAMETER_CHARGES] = KIND("charges", CHANGE_CHARGES, charges),
    [SALTUS_PARAMETER_LENNARD_JONES] = KIND("Lennard-Jones parameters", CHANGE_LENNARD_JONES, lennard_jones),
    [SALTUS_PARAMETER_RESTRAINT_CENTRES] = KIND("restraints' centres", CHANGE_RESTRAINT_CENTRES, centres)};

/* Its name is NULL if there is no such parameter. */
static Kind kind_of(saltus_force_parameter parameter) {
  if ((size_t)parameter < COUNT_OF(KINDS)) return KINDS[parameter];
  for (const Module *const *module = MODULES; *module; module++) {
    const ModuleSetting *setting = (*module)->setting;
    if (setting && setting->parameter == parameter)
      return (Kind){setting->name, CHANGE_MODULE, setting->size, .of_module = setting};
  }
  return (Kind){0};
}

static void read_values(const saltus_simulation *simulation, const Kind *kind, double *values) {
  if (kind->of_module) kind->of_module->read(&simulation->run.input, saltus_simulation_time(simulation), values);
  if (!kind->of_module) kind->read(simulation, values);
}

static void write_values(saltus_simulation *simulation, const Kind *kind, const double *values) {
  if (kind->of_module) kind->of_module->write(&simulation->run.input, saltus_simulation_time(simulation), values);
  if (!kind->of_module) kind->write(simulation, values);
}

size_t saltus_simulation_parameter_size(const saltus_simulation *simulation, saltus_force_parameter parameter) {
  const Kind kind = kind_of(parameter);
  return kind.name ? kind.size(&simulation->run.input) : 0;
}

/* Centres depend on the present box. */
static saltus_status prepare(saltus_simulation *simulation, saltus_force_parameter parameter, const double *values,
                             size_t count, Kind *kind, saltus_error *error) {
  *kind = kind_of(parameter);
  DEMAND(kind->name, error, "There is no parameter %d.", (int)parameter);
  TRY(demand_count(kind->name, values, count, kind->size(&simulation->run.input), error));
  return handle_fetch(simulation, error);
}

static saltus_status get(saltus_simulation *simulation, saltus_force_parameter parameter, double *values, size_t count,
                         saltus_error *error) {
  Kind kind;
  TRY(prepare(simulation, parameter, values, count, &kind, error));
  read_values(simulation, &kind, values);
  return SALTUS_OK;
}

saltus_status saltus_simulation_get_parameter(saltus_simulation *simulation, saltus_force_parameter parameter,
                                              double *values, size_t count, saltus_error *error) {
  GUARDED(simulation, error, get(simulation, parameter, values, count, error));
}

static saltus_status replace(saltus_simulation *simulation, const Kind *kind, const double *values, size_t count,
                             saltus_error *error) {
  if (simulation->run.input.parameters.free_energy != FREE_ENERGY_NO && !kind->of_module)
    return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "The input has free-energy = yes.");
  SCRATCH_ARENA(scratch);
  NEW(scratch, double, old, count, error);
  read_values(simulation, kind, old);
  TRY(kind->of_module ? kind->of_module->check(&simulation->run.input, old, values, error)
                      : kind->check(simulation, old, values, error));
  TRY(handle_fetch_for_change(simulation, error));
  write_values(simulation, kind, values);
  const saltus_status status = simulation_refresh(simulation->run.simulation, kind->change, error);
  if (status == SALTUS_OK) handle_changed(simulation);
  if (status == SALTUS_OK) simulation->changes |= 1U << kind->change;
  if (status != SALTUS_ERROR_UNSUPPORTED) return handle_judge(simulation, status, error);
  /* The terms up to the one that refused follow again. */
  write_values(simulation, kind, old);
  (void)simulation_refresh(simulation->run.simulation, kind->change, NULL);
  return status;
}

static saltus_status set(saltus_simulation *simulation, saltus_force_parameter parameter, const double *values,
                         size_t count, saltus_error *error) {
  Kind kind;
  TRY(prepare(simulation, parameter, values, count, &kind, error));
  const saltus_status status = replace(simulation, &kind, values, count, error);
  if (status != SALTUS_OK) error_prefix(error, "The %s cannot be set. ", kind.name);
  return status;
}

saltus_status saltus_simulation_set_parameter(saltus_simulation *simulation, saltus_force_parameter parameter,
                                              const double *values, size_t count, saltus_error *error) {
  GUARDED(simulation, error, set(simulation, parameter, values, count, error));
}
