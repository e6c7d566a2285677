/* Domains within one process: the pair list's tiles, shared out among GPUs.
 *
 * The first card keeps all atoms, as one that is alone does, and does all of a step but the other regions' pairs. At a
 * list build it sorts the clusters and draws the borders. Each region then searches its own tiles, and the atoms that
 * they stage, its halo among them, are those that it is sent in each step. Tiles do not depend on the borders, and
 * forces return as integers, so the bits are those of one domain.
 *
 * The host learns no count and waits for nothing, so a graph can hold it all. The first region works on the atoms' own
 * arrays. Any other has its copies, even on the first card. */
#pragma once

#include "domain/cards/cards.h"

typedef struct Regions Regions;

/* `lists` has one for each domain, of the whole system and on that domain's card. The result ends with the first card.
 */
saltus_status regions_create(Cards *cards, PairList *const *lists, Regions **regions, saltus_error *error);

/* In place of pair_list_build, after the first list's wrap. The first prunes are left to the step. */
saltus_status regions_build(Regions *regions, const StepContext *context, saltus_error *error);
/* In place of pair_list_grow. */
saltus_status regions_grow(Regions *regions, saltus_error *error);

/* Enqueues the pairs of `list`, which is one domain's or a piece of it, and lasts only for the call. */
typedef saltus_status RegionWork(void *self, int domain, PairList *list, const StepContext *context,
                                 saltus_error *error);

/* Sends the positions, has each region do its `work`, and adds the results to the context's sums. */
saltus_status regions_compute(Regions *regions, const StepContext *context, RegionWork *work, void *self,
                              saltus_error *error);

/* For a term whose atoms stay the same, once for each domain but the first: it is to have copies of these, in this
 * order. An atom may come twice. */
saltus_status regions_fix_atoms(Regions *regions, int domain, const int *atoms, int count, saltus_error *error);
/* regions_compute for those copies. `work` gets no list, and may add only to the forces. */
saltus_status regions_compute_fixed(Regions *regions, const StepContext *context, RegionWork *work, void *self,
                                    saltus_error *error);

/* An int64_t: after the step of a build, the entries of all lists but the first. See pairlist/buffers/entries.h. */
const saltus_buffer *regions_entries(const Regions *regions);

/* With the device idle. */
saltus_status regions_describe_costs(const Regions *regions, FILE *out, saltus_error *error);
