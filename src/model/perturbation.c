#include "model/perturbation.h"

LambdaPath lambda_path(const Parameters *parameters) {
  const FreeEnergy *fep = &parameters->fep;
  if (parameters->free_energy == FREE_ENERGY_NO) return (LambdaPath){0};
  const bool in_state = fep->init_lambda_state >= 0 && fep->state_count > 0;
  /* init-lambda is a share of the way through the states only if lambda moves. */
  const int states = in_state || fep->delta_lambda != 0 ? fep->state_count : 0;
  const double length = states > 0 ? states - 1 : 1;
  return (LambdaPath){.start = in_state ? fep->init_lambda_state : length * fmax(fep->init_lambda, 0),
                      .rate = length * fep->delta_lambda,
                      .state_count = states};
}

double lambda_at(const Parameters *parameters, LambdaComponent component, int64_t step) {
  return lambda_on_path(lambda_path(parameters), parameters->fep.lambdas[component], step);
}

int lambda_state_in(const Parameters *parameters, const State *state) {
  const int found = state_find_module(state, LAMBDA_STATE_NAME);
  return found < 0 ? parameters->fep.init_lambda_state : (int)*state->modules[found].values;
}

bool lambda_moves(const Parameters *parameters, LambdaComponent component) {
  const LambdaPath path = lambda_path(parameters);
  bool differ = path.state_count == 0;
  for (int s = 1; s < path.state_count; s++) {
    differ |= parameters->fep.lambdas[component][s] != parameters->fep.lambdas[component][0];
  }
  return differ && (path.rate != 0 || (parameters->fep.walks && path.state_count > 0));
}

bool interaction_is_perturbed(const InteractionParameters *parameters) {
  const int size = interaction_info[parameters->type].state_size;
  bool differ = false;
  for (int i = 0; i < size; i++) differ |= parameters->real[i] != parameters->real[size + i];
  return differ;
}

static bool list_is_perturbed(const Topology *topology, const TermList *terms) {
  for (int t = 0; t < terms->count; t++) {
    if (interaction_is_perturbed(&topology->parameters[terms->parameter[t]])) return true;
  }
  return false;
}

bool topology_perturbs(const Topology *topology, InteractionType type) {
  bool found = list_is_perturbed(topology, &topology->intermolecular[type]);
  for (const MoleculeBlock *block = topology->blocks; block < topology->blocks + topology->block_count; block++) {
    found |=
        block->molecule_count > 0 && list_is_perturbed(topology, &topology->molecule_types[block->type].terms[type]);
  }
  return found;
}

bool topology_perturbs_lengths(const Topology *topology) {
  return topology_perturbs(topology, INTERACTION_CONSTRAINT) ||
         topology_perturbs(topology, INTERACTION_CONSTRAINT_NO_EXCLUSION);
}

bool topology_perturbs_atoms(const Topology *topology, LambdaComponent kind) {
  for (const MoleculeBlock *block = topology->blocks; block < topology->blocks + topology->block_count; block++) {
    const MoleculeType *molecule = &topology->molecule_types[block->type];
    for (int a = 0; block->molecule_count > 0 && a < molecule->atom_count; a++) {
      const Atom *atom = &molecule->atoms[a];
      if (kind == LAMBDA_MASS && atom->mass != atom->mass_b) return true;
      if (kind == LAMBDA_COUL && atom->charge != atom->charge_b) return true;
      if (kind == LAMBDA_VDW && atom->type != atom->type_b) return true;
    }
  }
  return false;
}

saltus_status atoms_detach_perturbed(const Parameters *parameters, Arena *arena, FlatAtoms *atoms,
                                     saltus_error *error) {
  if (parameters->free_energy == FREE_ENERGY_NO || atoms->charge_b == atoms->charge) return SALTUS_OK;
  const double lambda = lambda_at(parameters, LAMBDA_MASS, parameters->init_step);
  ALLOCATE(arena, atoms->detached, atoms->count, error);
  ALLOCATE(arena, atoms->charge, atoms->count, error);
  ALLOCATE(arena, atoms->mass, atoms->count, error);
  for (int i = 0; i < atoms->count; i++) {
    atoms->detached[i] = atoms->charge_a[i] != atoms->charge_b[i] || atoms->type[i] != atoms->type_b[i] ||
                         atoms->mass_a[i] != atoms->mass_b[i];
    atoms->charge[i] = atoms->detached[i] ? 0 : atoms->charge_a[i];
    atoms->mass[i] = (float)(atoms->mass_a[i] + lambda * (atoms->mass_b[i] - atoms->mass_a[i]));
  }
  return SALTUS_OK;
}
