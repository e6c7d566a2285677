#include "api/system_input.h"

#include "api/floats.h"
#include "api/pair_input.h"
#include "api/system_settings.h"
#include "api/system_terms.h"
#include "api/text.h"
#include "base/demand.h"
#include "formats/size_limits.h"
#include "formats/tpr.h"

static saltus_status read_name(const char *const *names, int atom, const char *otherwise, Arena *arena,
                               const char **name, saltus_error *error) {
  *name = otherwise;
  if (!names) return SALTUS_OK;
  DEMAND(names[atom] && !strpbrk(names[atom], "\r\n"), error, "A name of atom %d is NULL, or has several lines.", atom);
  return arena_copy_text(arena, names[atom], name, error);
}

static saltus_status read_atoms(const saltus_system *system, Arena *arena, MoleculeType *all, saltus_error *error) {
  for (int i = 0; i < all->atom_count; i++) {
    Atom *atom = &all->atoms[i];
    atom->mass = atom->mass_b = system->masses[i];
    atom->charge = atom->charge_b = system->charges ? system->charges[i] : 0;
    atom->type = atom->type_b = system->types[i];
    atom->type_name = atom->type_name_b = "";
    atom->atomic_number = system->atomic_numbers ? system->atomic_numbers[i] : 0;
    const bool is_site = atom->particle == PARTICLE_VIRTUAL_SITE;
    TRY(demand_range(atom->mass, is_site ? 0 : MIN_MASS, is_site ? 0 : MAX_MASS, "mass",
                     is_site ? "the virtual site that is atom" : "atom", i, error));
    TRY(demand_range(atom->charge, -MAX_CHARGE, MAX_CHARGE, "charge", "atom", i, error));
    TRY(demand_range(atom->type, 0, (double)system->type_count - 1, "type", "atom", i, error));
    DEMAND(!is_site || !system->frozen || !system->frozen[i], error, "Atom %d is a virtual site, and frozen.", i);
    TRY(read_name(system->atom_names, i, "X", arena, &atom->name, error));
  }
  return SALTUS_OK;
}

/* Without numbers, a residue ends where no exclusion leads on. The choice of the Ewald sum goes by residues. */
static saltus_status read_residues(const saltus_system *system, Arena *arena, MoleculeType *all, saltus_error *error) {
  const int32_t *numbers = system->residue_numbers;
  ALLOCATE(arena, all->residues, all->atom_count, error);
  for (int i = 0, reach = -1; i < all->atom_count; i++) {
    Residue own = {.number = numbers ? numbers[i] : all->residue_count + 1, .insertion_code = ' '};
    TRY(read_name(system->residue_names, i, "UNK", arena, &own.name, error));
    const bool goes_on = i > 0 && (numbers ? numbers[i] == numbers[i - 1] : i <= reach) &&
                         strcmp(own.name, all->residues[all->residue_count - 1].name) == 0;
    if (!goes_on) all->residues[all->residue_count++] = own;
    all->atoms[i].residue = all->residue_count - 1;
    for (int64_t e = all->exclusions.start[i]; e < all->exclusions.start[i + 1]; e++)
      reach = all->exclusions.atoms[e] > reach ? all->exclusions.atoms[e] : reach;
  }
  return SALTUS_OK;
}

/* Frozen atoms are the second freeze group, and in none whose motion is removed. */
static saltus_status make_groups(const saltus_system *system, Arena *arena, RunInput *input, saltus_error *error) {
  Parameters *p = &input->parameters;
  AtomGroups *groups = input->topology.groups;
  NEW(arena, const char *, names, 3, error);
  memcpy((void *)names, (const char *[]){"System", "rest", "Frozen"}, 3 * sizeof *names);
  for (int kind = 0; kind < GROUP_KIND_COUNT; kind++)
    groups[kind] = (AtomGroups){1, names + (kind != GROUP_TEMPERATURE), NULL};
  p->energy_group_count = p->acceleration_group_count = p->freeze_group_count = 1;
  ALLOCATE(arena, p->energy_group_flags, 1, error);
  ALLOCATE(arena, p->accelerate, 1, error);
  ALLOCATE(arena, p->freezedim, 2, error);
  if (!system->frozen || !memchr(system->frozen, true, system->atom_count)) return SALTUS_OK;
  NEW(arena, uint8_t, frozen, system->atom_count, error);
  for (int i = 0; i < system->atom_count; i++) frozen[i] = system->frozen[i];
  groups[GROUP_FREEZE].of_atom = groups[GROUP_COM_REMOVAL].of_atom = frozen;
  groups[GROUP_FREEZE].count = p->freeze_group_count = 2;
  for (int d = 0; d < 3; d++) p->freezedim[1][d] = true;
  return SALTUS_OK;
}

static double count_freedom(const RunInput *input) {
  const Topology *topology = &input->topology;
  const MoleculeType *all = topology->molecule_types;
  const CommMode removed = input->parameters.comm_mode;
  double freedom = removed == COMM_NONE ? 0 : removed == COMM_ANGULAR ? -6 : -3;
  for (int i = 0; i < all->atom_count; i++)
    freedom += all->atoms[i].mass > 0 && !topology_group_of(topology, GROUP_FREEZE, i) ? 3 : 0;
  for (int type = INTERACTION_CONSTRAINT; type <= INTERACTION_SETTLE; type++) {
    const int width = interaction_info[type].atom_count;
    for (int t = 0; t < all->terms[type].count; t++) {
      int frozen = 0;
      for (int k = 0; k < width; k++)
        frozen += topology_group_of(topology, GROUP_FREEZE, all->terms[type].atoms[(size_t)t * width + k]);
      freedom -= (width * (width - 1) - frozen * (frozen - 1)) / 2.0;
    }
  }
  return fmax(freedom, 0);
}

static saltus_status read_state(const saltus_system *system, Arena *arena, RunInput *input, saltus_error *error) {
  const size_t count = 3 * (size_t)system->atom_count;
  State *state = &input->state;
  const Box box = state->box;
  TRY(floats_check("positions", system->positions, count, error));
  if (system->velocities) TRY(floats_check("velocities", system->velocities, count, error));
  TRY(pair_input_check_box(&box, input->parameters.rlist, error));
  TRY(state_create(state, (int)system->atom_count, 1, input->parameters.nh_chain_length, arena, error));
  state->box = box;
  state->step = input->parameters.init_step;
  memcpy(state->x, system->positions, count * sizeof **state->x);
  input->has_velocities = system->velocities != NULL;
  /* As when they are set: velocity Verlet's are those of the step itself. */
  state->has_kinetics = IS_VELOCITY_VERLET(input->parameters.integrator);
  for (size_t i = 0; system->velocities && i < count; i++)
    state->v[i / 3][i % 3] = system->frozen && system->frozen[i / 3] ? 0 : system->velocities[i];
  return SALTUS_OK;
}

static void add_array(Md5 *md5, const void *array, int64_t count, size_t size) {
  const int64_t bytes = array ? count * (int64_t)size : 0;
  md5_add(md5, &bytes, sizeof bytes);
  if (bytes > 0) md5_add(md5, array, bytes);
}

/* Names change no number, and are left out. */
static void take_identity(const saltus_system *system, Md5 *whole, RunInput *input) {
  const int64_t atoms = system->atom_count;
  Md5 md5 = md5_start();
  add_array(&md5, system->masses, atoms, sizeof *system->masses);
  add_array(&md5, system->charges, atoms, sizeof *system->charges);
  add_array(&md5, system->frozen, atoms, sizeof *system->frozen);
  add_array(&md5, system->types, atoms, sizeof *system->types);
  add_array(&md5, input->topology.lj, system->type_count * system->type_count, sizeof *input->topology.lj);
  add_array(&md5, system->exclusions, 2 * system->exclusion_count, sizeof *system->exclusions);
  add_array(&md5, system->maps, system->map_count,
            sizeof *system->maps * input->topology.cmap_size * input->topology.cmap_size);
  for (int64_t l = 0; l < system->term_list_count; l++) {
    const saltus_terms *list = &system->term_lists[l];
    add_array(&md5, list->kind, (int64_t)strlen(list->kind), 1);
    add_array(&md5, list->atoms, list->count * list->atoms_each, sizeof *list->atoms);
    add_array(&md5, list->parameters, list->count * list->parameters_each, sizeof *list->parameters);
  }
  md5_finish(&md5, input->topology_identity);
  md5_add(whole, input->topology_identity, sizeof input->topology_identity);
  add_array(whole, system->box, 9, sizeof *system->box);
  add_array(whole, system->positions, 3 * atoms, sizeof *system->positions);
  add_array(whole, system->velocities, 3 * atoms, sizeof *system->velocities);
  md5_finish(whole, input->identity);
}

saltus_status system_input_create(const saltus_system *system, Arena *arena, RunInput *input, saltus_error *error) {
  DEMAND(system->atom_count >= 1 && system->atom_count <= MAX_ATOMS && system->masses && system->types, error,
         "There must be from 1 to %d atoms, with masses and types.", MAX_ATOMS);
  Topology *topology = &input->topology;
  Md5 identity = md5_start();
  TRY(floats_to_box(system->box, 3, &input->state.box, error));
  TRY(system_settings_read(system->settings, arena, input, &identity, error));
  TRY(read_state(system, arena, input, error));

  TRY(pair_input_make_molecule((int)system->atom_count, arena, topology, error));
  MoleculeType *all = topology->molecule_types;
  topology->name = all->name = "System";
  TRY(pair_input_read_types(system->type_count, system->c6, system->c12, arena, topology, error));
  TRY(pair_input_read_exclusions(system->exclusion_count, system->exclusions, arena, all, error));
  TRY(system_terms_read(system, arena, input, error));
  TRY(read_atoms(system, arena, all, error));
  TRY(read_residues(system, arena, all, error));
  TRY(make_groups(system, arena, input, error));
  input->parameters.temperature_groups->degrees_of_freedom = count_freedom(input);
  take_identity(system, &identity, input);
  return tpr_check_made(input, error);
}
