/* Which atom is which. */

#include "api/handle.h"
#include "base/demand.h"
#include "base/union_find.h"
#include "dynamics/inertia.h"

static saltus_status label_atoms(const System *system, Arena *arena, saltus_labels *labels, saltus_error *error) {
  const size_t count = (size_t)system->atoms.count;
  NEW(arena, const char *, names, 3 * count, error);
  NEW(arena, int32_t, numbers, 4 * count, error);
  AtomLabel label = {0};
  for (size_t i = 0; i < count; i++) {
    const AtomLabel before = label;
    topology_seek_atom(&system->input->topology, (int)i, &label);
    names[i] = label.atom_name;
    names[count + i] = label.atom->type_name;
    names[2 * count + i] = label.residue_name;
    if (i > 0)
      numbers[i] = numbers[i - 1] + (label.molecule != before.molecule || label.atom->residue != before.atom->residue);
    numbers[count + i] = label.residue_number;
    numbers[2 * count + i] = max_int(label.atom->atomic_number, 0);
    numbers[3 * count + i] = inertia_forcing(&system->input->parameters, &system->atoms, (int)i).frozen;
  }
  *labels = (saltus_labels){names,
                            names + count,
                            names + 2 * count,
                            system->atoms.type,
                            numbers,
                            numbers + count,
                            .atomic_numbers = numbers + 2 * count,
                            .frozen_axes = numbers + 3 * count};
  return SALTUS_OK;
}

/* A molecule hangs from its lowest atom. */
static saltus_status label_molecules(const BondGraph *graph, Arena *arena, saltus_labels *labels, saltus_error *error) {
  SCRATCH_ARENA(scratch);
  const int count = graph->topology->atom_count;
  NEW(scratch, int, parents, count, error);
  NEW(scratch, float, zeros, count, error);
  NEW(arena, int32_t, molecules, count, error);
  whole_hang(graph, parents, zeros);
  for (int i = 0; i < count; i++) parents[i] = parents[i] < 0 ? i : parents[i];
  for (int i = 0, next = 0; i < count; i++)
    molecules[i] = parents[i] == i ? next++ : molecules[find_leader(parents, i)];
  labels->molecules = molecules;
  return SALTUS_OK;
}

/* `flag` is that of bonds or of constraints. A water gives the pairs 0-1 and 0-2, and as constraints also 1-2. */
static saltus_status list_pairs(const Topology *topology, int flag, Arena *arena, const int32_t **found, int64_t *count,
                                saltus_error *error) {
  SCRATCH_ARENA(scratch);
  int64_t most = 0;
  for (int type = 0; type < INTERACTION_COUNT; type++) {
    if (interaction_info[type].flags & flag)
      most += topology_term_count(topology, type) * (type == INTERACTION_SETTLE ? 3 : 1);
  }
  NEW(arena, int32_t, pairs, 2 * most, error);
  *found = pairs;
  for (int type = 0; type < INTERACTION_COUNT; type++) {
    TermList terms = {0};
    if (interaction_info[type].flags & flag) TRY(topology_expand_terms(topology, type, scratch, &terms, error));
    const int width = interaction_info[type].atom_count;
    const int each = type != INTERACTION_SETTLE ? 1 : flag == INTERACTION_IS_BOND ? 2 : 3;
    for (int64_t n = 0; n < (int64_t)terms.count * each; n++) {
      const int32_t *atoms = terms.atoms + n / each * width;
      *pairs++ = atoms[n % each / 2];
      *pairs++ = atoms[n % each == 0 ? 1 : 2];
    }
  }
  *count = (pairs - *found) / 2;
  return SALTUS_OK;
}

static bool is_listed(const char *name, const char *const *names, int64_t count) {
  while (count > 0 && strcmp(name, names[count - 1]) != 0) count--;
  return count > 0;
}

/* "rest" is not a group of the user's, and a wall's has no atoms. */
static saltus_status list_groups(const Topology *topology, Arena *arena, saltus_labels *labels, saltus_error *error) {
  size_t most = 0;
  for (int kind = 0; kind < GROUP_KIND_COUNT; kind++) most += topology->groups[kind].count;
  NEW(arena, const char *, names, most, error);
  NEW(arena, int64_t, starts, most + 1, error);
  NEW(arena, int32_t, atoms, (size_t)GROUP_KIND_COUNT * topology->atom_count, error);
  int64_t count = 0;
  for (int kind = 0; kind < GROUP_KIND_COUNT; kind++) {
    for (int g = 0; g < topology->groups[kind].count; g++) {
      names[count] = topology->groups[kind].names[g];
      if (strcmp(names[count], "rest") == 0 || is_listed(names[count], names, count)) continue;
      starts[count + 1] = starts[count];
      for (int i = 0; i < topology->atom_count; i++) {
        if (topology_group_of(topology, kind, i) == g) atoms[starts[count + 1]++] = i;
      }
      count += starts[count + 1] > starts[count];
    }
  }
  labels->group_count = count;
  labels->group_names = names;
  labels->group_starts = starts;
  labels->group_atoms = atoms;
  return SALTUS_OK;
}

static saltus_status lend(saltus_simulation *simulation, const saltus_labels **labels, saltus_error *error) {
  DEMAND(labels, error, "The place for the labels is NULL.");
  *labels = simulation->labels;
  if (*labels) return SALTUS_OK;
  Arena *arena = &simulation->run.arena;
  const Topology *topology = &simulation->run.input.topology;
  NEW(arena, saltus_labels, made, 1, error);
  TRY(handle_need_bonds(simulation, error));
  TRY(label_atoms(simulation_system(simulation->run.simulation), arena, made, error));
  TRY(label_molecules(&simulation->bonds, arena, made, error));
  TRY(list_pairs(topology, INTERACTION_IS_BOND, arena, &made->bonds, &made->bond_count, error));
  TRY(list_pairs(topology, INTERACTION_IS_CONSTRAINT, arena, &made->constraints, &made->constraint_count, error));
  TRY(list_groups(topology, arena, made, error));
  *labels = simulation->labels = made;
  return SALTUS_OK;
}

saltus_status saltus_simulation_labels(saltus_simulation *simulation, const saltus_labels **labels,
                                       saltus_error *error) {
  GUARDED(simulation, error, lend(simulation, labels, error));
}
