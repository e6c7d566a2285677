#include "dynamics/update/perturbation.h"

#include "model/perturbation.h"

enum { THREADS = 64 };

static saltus_status follow(const Perturbed *perturbed, Queue queue, const saltus_buffer *status, int64_t base,
                            int lead, saltus_error *error) {
  const Update *update = perturbed->update;
  const int count = max_int(perturbed->atom_count, perturbed->constraint_count);
  if (!perturbed->moves || count == 0) return SALTUS_OK;
  ENQUEUE(queue, "Slow growth", perturbed->follow, saltus_config_items(perturbed->follow, count, THREADS), error,
          perturbed->atom_count, perturbed->constraint_count, base, lead, perturbed->atoms, perturbed->constraints,
          update->arrays->lambdas, status, perturbed->mass, update->v, update->coupled);
  return SALTUS_OK;
}

/* After a division, masses and lengths are again as the last step left them. */
static saltus_status reindex(void *self, Arena *scratch, saltus_error *error) {
  Perturbed *perturbed = self;
  const Update *update = perturbed->update;
  Decomposition *decomposition = update->decomposition;
  const FlatAtoms *flat = &update->system->atoms;
  NEW(scratch, PerturbedAtom, atoms, decomposition->locals.home, error);
  perturbed->atom_count = 0;
  perturbed->constraint_count = update->perturbed_count;
  for (int place = 0; flat->detached && place < decomposition->locals.home; place++) {
    const int i = local_atom(&decomposition->locals, place);
    if (flat->mass_a[i] != flat->mass_b[i])
      atoms[perturbed->atom_count++] = (PerturbedAtom){place, {flat->mass_a[i], flat->mass_b[i]}};
  }
  TRY(device_store(update->device, atoms, perturbed->atom_count * sizeof *atoms, &perturbed->atoms, error));
  TRY(device_store(update->device, update->perturbed, update->perturbed_count * sizeof *update->perturbed,
                   &perturbed->constraints, error));
  if (locals_are_fixed(&decomposition->locals)) return SALTUS_OK;
  return follow(perturbed, (Queue){.stream = update->device->stream}, update->sums->status, -1, 1, error);
}

saltus_status perturbed_setup(const Update *update, saltus_buffer *mass, Perturbed *perturbed, saltus_error *error) {
  const Parameters *p = &update->system->input->parameters;
  *perturbed = (Perturbed){.update = update, .mass = mass};
  const Topology *topology = &update->system->input->topology;
  perturbed->has_masses = p->free_energy != FREE_ENERGY_NO && topology_perturbs_atoms(topology, LAMBDA_MASS);
  perturbed->moves = (lambda_moves(p, LAMBDA_MASS) && perturbed->has_masses) ||
                     (lambda_moves(p, LAMBDA_BONDED) && topology_perturbs_lengths(topology));
  if (!perturbed->moves && !perturbed->has_masses && !update->has_perturbed) return SALTUS_OK;
  TRY(BUILD_KERNELS(update->device, perturbation, error, {"follow_lambda", &perturbed->follow},
                    {"length_slopes", &perturbed->length_slopes}, {"mass_slopes", &perturbed->mass_slopes}));
  return locals_add_hook(update->decomposition, (LocalsHook){.self = perturbed, .reindex = reindex}, error);
}

saltus_status perturbed_start(const Perturbed *perturbed, int64_t step, int lead, saltus_error *error) {
  return follow(perturbed, (Queue){.stream = perturbed->update->device->stream}, NULL, step, lead, error);
}

saltus_status perturbed_follow(const Perturbed *perturbed, Queue queue, Step step, saltus_error *error) {
  return follow(perturbed, queue, perturbed->update->sums->status, step.offset, 1, error);
}

saltus_status perturbed_tally_masses(const Perturbed *perturbed, Queue queue, Step step, const saltus_buffer *v,
                                     float share, saltus_error *error) {
  if (!(step.flags & STEP_ENERGY) || perturbed->atom_count == 0) return SALTUS_OK;
  ENQUEUE(queue, "Perturbed masses", perturbed->mass_slopes,
          saltus_config_items(perturbed->mass_slopes, perturbed->atom_count, THREADS), error, perturbed->atom_count,
          share, perturbed->atoms, v, perturbed->update->sums->tally);
  return SALTUS_OK;
}

/* Velocity Verlet's constraints act on only half a kick. */
saltus_status perturbed_tally(const Perturbed *perturbed, Queue queue, Step step, saltus_error *error) {
  const Update *update = perturbed->update;
  if (!(step.flags & STEP_ENERGY) || perturbed->constraint_count == 0) return SALTUS_OK;
  const float factor = update->system->input->parameters.integrator == INTEGRATOR_MD_VV ? 2 : 1;
  ENQUEUE(queue, "Perturbed constraints", perturbed->length_slopes,
          saltus_config_items(perturbed->length_slopes, perturbed->constraint_count, THREADS), error,
          perturbed->constraint_count, update->chunk_count * CHUNK_UNITS, factor, perturbed->constraints,
          update->coupled, update->stress, update->sums->tally);
  return SALTUS_OK;
}
