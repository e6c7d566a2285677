#include "forces/pairs/divided.h"

typedef struct DividedPairs {
  int count;
  Regions *regions;
  ForceTerm terms[MOST_LOCAL_DOMAINS];
  Decomposition decompositions[MOST_LOCAL_DOMAINS];
} DividedPairs;

static saltus_status prepare(void *self, const StepContext *context, saltus_error *error) {
  return regions_build(((DividedPairs *)self)->regions, context, error);
}

static saltus_status compute_domain(void *self, int domain, PairList *list, const StepContext *context,
                                    saltus_error *error) {
  return pairs_compute_list(&((DividedPairs *)self)->terms[domain], list, context, error);
}

static saltus_status compute(void *self, const StepContext *context, saltus_error *error) {
  return regions_compute(((DividedPairs *)self)->regions, context, compute_domain, self, error);
}

static saltus_status refresh(void *self, Change change, saltus_error *error) {
  const DividedPairs *pairs = self;
  for (int d = 0; d < pairs->count; d++) TRY(pairs->terms[d].refresh(pairs->terms[d].self, change, error));
  return SALTUS_OK;
}

saltus_status pairs_divide(Cards *cards, const ListPlan *plan, PairList *list, ForceTerm *term, Regions **regions,
                           saltus_error *error) {
  NEW(&cards->first->arena, DividedPairs, pairs, 1, error);
  PairList *lists[MOST_LOCAL_DOMAINS] = {list};
  pairs->count = cards->domain_count;
  pairs->terms[0] = *term;
  for (int d = 1; d < pairs->count; d++) {
    Device *device = cards_device_of(cards, d);
    pairs->decompositions[d] = decomposition_single(device, list->system->atoms.count);
    const TermSetup setup = {.system = list->system, .device = device, .decomposition = &pairs->decompositions[d]};
    TRY(pairs_create(&setup, plan, &pairs->terms[d], &lists[d], error));
    if (lists[d]->slot_count != list->slot_count || lists[d]->shape.part_clusters != list->shape.part_clusters)
      return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "The GPUs want pair lists of different shapes.");
  }
  TRY(regions_create(cards, lists, &pairs->regions, error));
  *regions = pairs->regions;
  term->self = pairs;
  term->prepare = prepare;
  term->compute = compute;
  term->conclude = NULL;
  term->refresh = refresh;
  return SALTUS_OK;
}
