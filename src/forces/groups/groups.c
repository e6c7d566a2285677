#include "forces/groups/groups.h"

#include <string.h>

#include "forces/groups/items.h"

typedef struct Split {
  const Topology *topology;
  GroupEnergies *pairs;
} Split;

static void add_item(void *self, const Item *item) {
  const Split *split = self;
  const int first = topology_group_of(split->topology, GROUP_ENERGY, item->atoms[0]);
  const int last = topology_group_of(split->topology, GROUP_ENERGY, item->atoms[item->atom_count - 1]);
  GroupEnergies *pair = &split->pairs[energy_group_pair(split->topology, min_int(first, last), max_int(first, last))];
  if (item->term == INTERACTION_COULOMB) pair->coulomb += item->energy;
  if (item->term == INTERACTION_LJ) pair->lj += item->energy;
  if (item->term == INTERACTION_COULOMB_14) pair->coulomb_14 += item->energy;
  if (item->term == INTERACTION_LJ_14) pair->lj_14 += item->energy;
}

saltus_status groups_split_energies(const System *system, const Box *box, const float (*x)[3], GroupEnergies *pairs,
                                    saltus_error *error) {
  const Topology *topology = &system->input->topology;
  const int count = energy_group_pair_count(topology);
  if (count == 0) return SALTUS_OK;
  Split split = {topology, pairs};
  memset(pairs, 0, count * sizeof *pairs);
  return items_visit(system, box, x, add_item, &split, error);
}
