#include "model/flat.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool has_perturbed_atoms(const Topology *topology) {
  for (int t = 0; t < topology->molecule_type_count; t++) {
    const MoleculeType *type = &topology->molecule_types[t];
    for (int i = 0; i < type->atom_count; i++) {
      const Atom *atom = &type->atoms[i];
      if (atom->mass != atom->mass_b || atom->charge != atom->charge_b || atom->type != atom->type_b) return true;
    }
  }
  return false;
}

static saltus_status allocate_atoms(const Topology *topology, Arena *arena, FlatAtoms *atoms, saltus_error *error) {
  const int count = topology->atom_count;
  atoms->count = count;
  ALLOCATE(arena, atoms->mass, count, error);
  ALLOCATE(arena, atoms->charge, count, error);
  ALLOCATE(arena, atoms->type, count, error);
  ALLOCATE(arena, atoms->particle, count, error);
  NEW(arena, uint8_t, zeros, count, error);
  for (int kind = 0; kind < GROUP_KIND_COUNT; kind++) {
    atoms->group[kind] = topology->groups[kind].of_atom ? topology->groups[kind].of_atom : zeros;
  }
  atoms->detached = NULL;
  atoms->mass_b = atoms->mass_a = atoms->mass;
  atoms->charge_b = atoms->charge_a = atoms->charge;
  atoms->type_b = atoms->type;
  if (has_perturbed_atoms(topology)) {
    ALLOCATE(arena, atoms->mass_b, count, error);
    ALLOCATE(arena, atoms->charge_b, count, error);
    ALLOCATE(arena, atoms->type_b, count, error);
  }
  return SALTUS_OK;
}

static float largest_mass_in(const MoleculeType *type) {
  double largest = 0;
  for (const Atom *atom = type->atoms; atom < type->atoms + type->atom_count; atom++) {
    if (atom->mass > largest) largest = atom->mass;
    if (atom->mass_b > largest) largest = atom->mass_b;
  }
  return (float)largest;
}

saltus_status topology_expand_atoms(const Topology *topology, Arena *arena, FlatAtoms *atoms, saltus_error *error) {
  TRY(allocate_atoms(topology, arena, atoms, error));
  atoms->largest_mass = 0;
  int next = 0;
  for (int b = 0; b < topology->block_count; b++) {
    const MoleculeType *type = &topology->molecule_types[topology->blocks[b].type];
    if (topology->blocks[b].molecule_count > 0) atoms->largest_mass = fmaxf(atoms->largest_mass, largest_mass_in(type));
    for (int m = 0; m < topology->blocks[b].molecule_count; m++) {
      for (int i = 0; i < type->atom_count; i++, next++) {
        const Atom *atom = &type->atoms[i];
        atoms->mass_b[next] = (float)atom->mass_b;
        atoms->charge_b[next] = (float)atom->charge_b;
        atoms->type_b[next] = atom->type_b;
        atoms->mass[next] = (float)atom->mass;
        atoms->charge[next] = topology->charges ? topology->charges[next] : (float)atom->charge;
        atoms->type[next] = atom->type;
        atoms->particle[next] = (uint8_t)atom->particle;
      }
    }
  }
  return SALTUS_OK;
}

static void append_terms(TermList *all, const TermList *local, int width, int first_atom) {
  int32_t *atoms = all->atoms + (size_t)all->count * width;
  for (int i = 0; i < local->count * width; i++) atoms[i] = local->atoms[i] + first_atom;
  for (int i = 0; i < local->count; i++) all->parameter[all->count + i] = local->parameter[i];
  all->count += local->count;
}

/* For the restraints from `first_term` on, which belong to `block`. */
static void copy_references(TermList *all, int first_term, const MoleculeBlock *block, int block_first_atom) {
  float(*reference_b)[3] = block->reference_b ? block->reference_b : block->reference;
  for (int i = first_term; i < all->count; i++) {
    memcpy(all->reference[i], block->reference[all->atoms[i] - block_first_atom], sizeof *all->reference);
    memcpy(all->reference_b[i], reference_b[all->atoms[i] - block_first_atom], sizeof *all->reference);
  }
}

saltus_status topology_expand_terms(const Topology *topology, InteractionType type, Arena *arena, TermList *terms,
                                    saltus_error *error) {
  const int width = interaction_info[type].atom_count;
  const int64_t count = topology_term_count(topology, type);
  if (count * width > INT32_MAX) {
    return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "The system has too many terms of %s.",
                interaction_info[type].topology_name);
  }
  *terms = (TermList){0};
  ALLOCATE(arena, terms->parameter, count, error);
  ALLOCATE(arena, terms->atoms, count * width, error);
  if (type == INTERACTION_POSITION_RESTRAINT || type == INTERACTION_FLAT_BOTTOM_RESTRAINT) {
    ALLOCATE(arena, terms->reference, count, error);
    ALLOCATE(arena, terms->reference_b, count, error);
  }
  int first_atom = 0;
  for (int b = 0; b < topology->block_count; b++) {
    const MoleculeBlock *block = &topology->blocks[b];
    const MoleculeType *molecule = &topology->molecule_types[block->type];
    const int first_term = terms->count;
    for (int m = 0; molecule->terms[type].count > 0 && m < block->molecule_count; m++) {
      append_terms(terms, &molecule->terms[type], width, first_atom + m * molecule->atom_count);
    }
    if (terms->reference && block->reference) copy_references(terms, first_term, block, first_atom);
    first_atom += block->molecule_count * molecule->atom_count;
  }
  append_terms(terms, &topology->intermolecular[type], width, 0);
  return SALTUS_OK;
}

static int compare_atoms(const void *left, const void *right) {
  const int32_t a = *(const int32_t *)left;
  const int32_t b = *(const int32_t *)right;
  return (a > b) - (a < b);
}

/* Copies a molecule type's exclusions with each list ascending, and without repeats or the atom itself. */
static saltus_status tidy_exclusions(const MoleculeType *type, Arena *arena, Exclusions *tidy, saltus_error *error) {
  const Exclusions *given = &type->exclusions;
  ALLOCATE(arena, tidy->start, (size_t)type->atom_count + 1, error);
  ALLOCATE(arena, tidy->atoms, given->start ? given->start[type->atom_count] : 0, error);
  for (int i = 0; given->start && i < type->atom_count; i++) {
    int32_t *list = tidy->atoms + tidy->start[i];
    const int64_t length = given->start[i + 1] - given->start[i];
    for (int64_t k = 0; k < length; k++) list[k] = given->atoms[given->start[i] + k];
    qsort(list, length, sizeof *list, compare_atoms);
    int64_t kept = 0;
    for (int64_t k = 0; k < length; k++) {
      if (list[k] != i && (kept == 0 || list[k] != list[kept - 1])) list[kept++] = list[k];
    }
    tidy->start[i + 1] = tidy->start[i] + kept;
  }
  return SALTUS_OK;
}

saltus_status topology_expand_exclusions(const Topology *topology, Arena *arena, Exclusions *all, saltus_error *error) {
  SCRATCH_ARENA(scratch);
  NEW(scratch, Exclusions, of_type, topology->molecule_type_count, error);
  int64_t total = 0;
  for (int b = 0; b < topology->block_count; b++) {
    const MoleculeBlock *block = &topology->blocks[b];
    const MoleculeType *type = &topology->molecule_types[block->type];
    if (!of_type[block->type].start) TRY(tidy_exclusions(type, scratch, &of_type[block->type], error));
    total += block->molecule_count * of_type[block->type].start[type->atom_count];
  }
  ALLOCATE(arena, all->start, (size_t)topology->atom_count + 1, error);
  ALLOCATE(arena, all->atoms, total, error);
  int first_atom = 0;
  for (int b = 0; b < topology->block_count; b++) {
    const Exclusions *local = &of_type[topology->blocks[b].type];
    const int size = topology->molecule_types[topology->blocks[b].type].atom_count;
    for (int m = 0; m < topology->blocks[b].molecule_count; m++, first_atom += size) {
      const int64_t first = all->start[first_atom];
      for (int i = 1; i <= size; i++) all->start[first_atom + i] = first + local->start[i];
      for (int64_t k = 0; k < local->start[size]; k++) all->atoms[first + k] = first_atom + local->atoms[k];
    }
  }
  return SALTUS_OK;
}
