#include "base/union_find.h"
#include "domain/partition.h"

static saltus_status join_terms(Domain *domain, InteractionType type, saltus_error *error) {
  SCRATCH_ARENA(scratch);
  const size_t width = (size_t)interaction_info[type].atom_count;
  TermList terms;
  TRY(topology_expand_terms(&domain->system->input->topology, type, scratch, &terms, error));
  for (size_t at = 0; at < terms.count * width; at++) {
    const int a = find_leader(domain->leader_of, domain->clusters->cluster_of[terms.atoms[at - at % width]]);
    const int b = find_leader(domain->leader_of, domain->clusters->cluster_of[terms.atoms[at]]);
    domain->leader_of[max_int(a, b)] = min_int(a, b);
  }
  return SALTUS_OK;
}

saltus_status update_groups_create(Domain *domain, saltus_error *error) {
  const int count = domain->clusters->count;
  ALLOCATE(&domain->decomposition->device->arena, domain->leader_of, count, error);
  for (int c = 0; c < count; c++) domain->leader_of[c] = c;
  for (InteractionType type = 0; type < INTERACTION_COUNT; type++) {
    if (interaction_info[type].flags & (INTERACTION_IS_CONSTRAINT | INTERACTION_IS_VIRTUAL_SITE))
      TRY(join_terms(domain, type, error));
  }
  for (int c = 0; c < count; c++) domain->leader_of[c] = find_leader(domain->leader_of, c);
  return SALTUS_OK;
}
