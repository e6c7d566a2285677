/* A mesh sums products of one number for each atom. With Lorentz and Berthelot's rule, c6 is seven such products by the
 * binomial theorem. With t = sigma over any common length,
 *
 *   c6 = root_i root_j sum_k C(6, 3 + k) / 64 t_i^k t_j^-k,  for k from -3 to 3,
 *
 * and the terms of k and -k make a difference of two meshes: 2 (cosh_i cosh_j - sinh_i sinh_j), of k ln t.
 * Where the types differ between the states of free energy, each state has meshes of its own. */
#include "forces/ewald/lennard_jones.h"

#include <stdio.h>

#include "forces/ewald/states.h"
#include "model/nonbonded.h"
#include "model/perturbation.h"

enum { MOST_ORDER = 3, MOST_MESHES = 2 * (2 * MOST_ORDER + 1) };

typedef struct Meshes {
  int count;
  ForceTerm terms[MOST_MESHES];
} Meshes;

#define FOR_EACH_MESH(hook)                                                                   \
  static saltus_status hook(void *self, const StepContext *context, saltus_error *error) {    \
    const Meshes *meshes = self;                                                              \
    for (const ForceTerm *term = meshes->terms; term < meshes->terms + meshes->count; term++) \
      TRY(term->hook(term->self, context, error));                                            \
    return SALTUS_OK;                                                                         \
  }
FOR_EACH_MESH(prepare)
FOR_EACH_MESH(compute)
FOR_EACH_MESH(conclude)

/* The meshes cancel least where the common length is that of the atoms that attract most. */
static double mean_log_sigma(const Topology *topology, const int32_t *type, int count) {
  double sum = 0;
  double weights = 0;
  for (int i = 0; i < count; i++) {
    sum += mesh_root(topology, type[i]) * log(mesh_sigma(topology, type[i]));
    weights += mesh_root(topology, type[i]);
  }
  return weights > 0 ? sum / weights : 0;
}

/* The mesh of k >= 0 has the hyperbolic cosines, and that of -k the sines. */
static saltus_status add_state(const TermSetup *setup, const int32_t *type, MeshWeight weight, Meshes *meshes,
                               saltus_error *error) {
  static const float shares[MOST_ORDER + 1] = {20.0F / 64, 30.0F / 64, 12.0F / 64, 2.0F / 64};
  const Topology *topology = &setup->system->input->topology;
  const int count = setup->system->atoms.count;
  const int order = setup->system->input->parameters.lj_pme_comb_rule == LJ_PME_GEOMETRIC ? 0 : MOST_ORDER;
  const double middle = order > 0 ? mean_log_sigma(topology, type, count) : 0;
  for (int k = -order; k <= order; k++) {
    NEW(&setup->device->arena, float, charges, count, error);
    for (int i = 0; i < count; i++) {
      const double exponent = k == 0 ? 0 : k * (log(mesh_sigma(topology, type[i])) - middle);
      charges[i] = (float)(mesh_root(topology, type[i]) * (k < 0 ? sinh(exponent) : cosh(exponent)));
    }
    const float share = order == 0 ? 1 : k < 0 ? -shares[-k] : shares[k];
    TRY(pme_weighted_create(setup, (MeshSource){.charges = charges, .dispersion = true},
                            (MeshWeight){weight.component, share * weight.at_zero, share * weight.slope},
                            "Lennard-Jones", meshes->terms + meshes->count++, error));
  }
  return SALTUS_OK;
}

saltus_status pme_dispersion_create(const TermSetup *setup, ForceTerm *term, saltus_error *error) {
  const System *system = setup->system;
  if (system->input->parameters.vdwtype != VDW_PME) return SALTUS_OK;
  NEW(&setup->device->arena, Meshes, meshes, 1, error);
  const bool differs = system->atoms.detached && topology_perturbs_atoms(&system->input->topology, LAMBDA_VDW);
  TRY(add_state(setup, system->atoms.type, (MeshWeight){LAMBDA_VDW, 1, differs ? -1 : 0}, meshes, error));
  if (differs) TRY(add_state(setup, system->atoms.type_b, (MeshWeight){LAMBDA_VDW, 0, 1}, meshes, error));
  *term = meshes->terms[0];
  if (meshes->count == 1) return SALTUS_OK;
  *term =
      (ForceTerm){.self = meshes, .prepare = prepare, .compute = compute, .conclude = term->conclude ? conclude : NULL};
  (void)snprintf(term->description, sizeof term->description, "%.230s, %d meshes", meshes->terms[0].description,
                 meshes->count);
  return SALTUS_OK;
}
