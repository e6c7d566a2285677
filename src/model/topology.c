#include "model/topology.h"

#include <stddef.h>

int64_t topology_term_count(const Topology *topology, InteractionType type) {
  int64_t count = topology->intermolecular[type].count;
  for (int b = 0; b < topology->block_count; b++) {
    const MoleculeBlock *block = &topology->blocks[b];
    count += (int64_t)block->molecule_count * topology->molecule_types[block->type].terms[type].count;
  }
  return count;
}

/* Molecules of one residue (water, ions, lipids) are numbered in sequence, unless the system is a single molecule. */
static bool is_renumbered(const Topology *topology, const MoleculeType *type) {
  return type->residue_count <= 1 && !(topology->block_count == 1 && topology->blocks[0].molecule_count == 1);
}

/* The sequence starts after the highest number that any molecule type keeps. */
static int64_t first_free_residue_number(const Topology *topology) {
  int highest = 0;
  for (int t = 0; t < topology->molecule_type_count; t++) {
    const MoleculeType *type = &topology->molecule_types[t];
    if (is_renumbered(topology, type)) continue;
    for (int r = 0; r < type->residue_count; r++) {
      if (type->residues[r].number > highest) highest = type->residues[r].number;
    }
  }
  return (int64_t)highest + 1;
}

static void seek_block(const Topology *topology, int atom, AtomLabel *label) {
  if (!label->atom || atom < label->block_first_atom) {
    *label = (AtomLabel){.block_first_residue = first_free_residue_number(topology)};
  }
  for (;; label->block++) {
    const MoleculeBlock *block = &topology->blocks[label->block];
    const MoleculeType *type = &topology->molecule_types[block->type];
    const int size = block->molecule_count * type->atom_count;
    if (atom < label->block_first_atom + size) return;
    label->block_first_atom += size;
    label->block_first_molecule += block->molecule_count;
    if (is_renumbered(topology, type)) label->block_first_residue += block->molecule_count;
  }
}

void topology_seek_atom(const Topology *topology, int atom, AtomLabel *label) {
  static const Residue unnamed = {.name = "", .insertion_code = ' '};
  seek_block(topology, atom, label);
  const MoleculeType *type = &topology->molecule_types[topology->blocks[label->block].type];
  const int molecule = (atom - label->block_first_atom) / type->atom_count;
  label->atom = &type->atoms[(atom - label->block_first_atom) % type->atom_count];
  const Residue *residue = type->residues ? &type->residues[label->atom->residue] : &unnamed;
  label->atom_name = label->atom->name ? label->atom->name : "";
  label->residue_name = residue->name;
  label->molecule_name = type->name ? type->name : "";
  label->residue_number =
      is_renumbered(topology, type) ? (int)(label->block_first_residue + molecule) : residue->number;
  label->insertion_code = residue->insertion_code;
  label->molecule = label->block_first_molecule + molecule;
}

const BondedTable *topology_find_table(const Topology *topology, const InteractionParameters *parameters) {
  for (int t = 0; t < topology->table_count; t++) {
    const BondedTable *table = &topology->tables[t];
    if (table->atom_count == interaction_info[parameters->type].atom_count && table->number == parameters->table)
      return table;
  }
  return NULL;
}
