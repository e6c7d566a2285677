#include "dynamics/check.h"

#include "dynamics/constraint_graph.h"
#include "dynamics/inertia.h"
#include "dynamics/site_list.h"

static saltus_status check(const RunInput *input, bool evaluate_only, Arena *scratch, saltus_error *error) {
  FlatAtoms atoms;
  SiteList sites;
  Inertia inertia;
  ConstraintGraph graph;
  TRY(topology_expand_atoms(&input->topology, scratch, &atoms, error));
  TRY(site_list_create(input, &atoms, scratch, &sites, error));
  if (evaluate_only) return SALTUS_OK;
  TRY(inertia_create(input, &atoms, scratch, &inertia, error));
  return constraint_graph_create(input, inertia.held_mass, scratch, &graph, error);
}

saltus_status dynamics_check_atoms(const RunInput *input, bool evaluate_only, saltus_error *error) {
  Arena scratch = {0};
  const saltus_status status = check(input, evaluate_only, &scratch, error);
  arena_release(&scratch);
  return status;
}
