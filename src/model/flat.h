/* The topology spelt out for the whole system, with global atom indices. All of it takes linear time. */
#pragma once

#include "base/arena.h"
#include "model/topology.h"

/* The A state of each atom. */
typedef struct FlatAtoms {
  int count;
  float *mass, *charge;
  int32_t *type;
  uint8_t *particle;                      /* ParticleType */
  const uint8_t *group[GROUP_KIND_COUNT]; /* never NULL; may point into the topology */
  float *mass_b, *charge_b;               /* the B state; the same arrays as A if no atom is perturbed */
  int32_t *type_b;
  float largest_mass; /* in either state */
  /* See atoms_detach_perturbed. Until then there are no `detached`, and these are `mass` and `charge`. */
  float *mass_a, *charge_a;
  bool *detached;
} FlatAtoms;

saltus_status topology_expand_atoms(const Topology *topology, Arena *arena, FlatAtoms *atoms, saltus_error *error);

/* All terms of one type, molecule by molecule, then the intermolecular ones. */
saltus_status topology_expand_terms(const Topology *topology, InteractionType type, Arena *arena, TermList *terms,
                                    saltus_error *error);

/* Each atom's list is ascending, has no repeats and leaves out the atom itself. Each pair appears from both sides. */
saltus_status topology_expand_exclusions(const Topology *topology, Arena *arena, Exclusions *all, saltus_error *error);
