#include <stdlib.h>

#include "domain/parts.h"

static int by_cluster(const void *a, const void *b) {
  return ((const Resident *)a)->cluster - ((const Resident *)b)->cluster;
}

/* Both are ascending. */
static saltus_status take_in(Division *division, const Resident *arrivals, int count, saltus_error *error) {
  Resident *all = NULL;
  ALLOCATE(&division->scratch, all, division->count + count, error);
  for (int old = 0, fresh = 0; old + fresh < division->count + count;) {
    const bool takes_old =
        fresh == count || (old < division->count && division->residents[old].cluster < arrivals[fresh].cluster);
    Resident *next = &all[old + fresh];
    *next = takes_old ? division->residents[old++] : arrivals[fresh++];
  }
  division->residents = all;
  division->count += count;
  return SALTUS_OK;
}

saltus_status migrate(Division *division, saltus_error *error) {
  Ranks *ranks = division->domain->system->ranks;
  const int own = ranks_index(ranks);
  int64_t *sent = NULL;
  int64_t *next = NULL;
  ALLOCATE(&division->scratch, sent, ranks_count(ranks), error);
  ALLOCATE(&division->scratch, next, ranks_count(ranks) + 1, error);
  for (int r = 0; r < division->count; r++) sent[division->residents[r].rank] += division->residents[r].rank != own;
  for (int rank = 0; rank < ranks_count(ranks); rank++) next[rank + 1] = next[rank] + sent[rank];
  Resident *leavers = NULL;
  ALLOCATE(&division->scratch, leavers, next[ranks_count(ranks)], error);
  int stayers = 0;
  for (int r = 0; r < division->count; r++) {
    const Resident resident = division->residents[r];
    *(resident.rank == own ? &division->residents[stayers++] : &leavers[next[resident.rank]++]) = resident;
  }
  division->count = stayers;

  Runs arrivals;
  TRY(runs_exchange(ranks, leavers, sent, sizeof *leavers, &division->scratch, &arrivals, error));
  qsort(arrivals.elements, arrivals.total, sizeof(Resident), by_cluster);
  return take_in(division, arrivals.elements, arrivals.total, error);
}
