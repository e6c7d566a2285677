/* Lennard-Jones and short-range Coulomb forces of the pairs that are not excluded, and the lists that they need. */
#pragma once

#include "forces/term.h"
#include "pairlist/buffers/list_plan.h"
#include "pairlist/pair_list.h"

/* The term's `prepare` builds `*list`; the schedule calls pair_list_wrap before that, and pair_list_grow at need. */
saltus_status pairs_create(const TermSetup *setup, const ListPlan *plan, ForceTerm *term, PairList **list,
                           saltus_error *error);

/* That term has the pairs among the home atoms, and this one those with the halo. Its `prepare` needs no wrap, and
 * comes after the other's. */
saltus_status pairs_create_non_local(const ForceTerm *local, ForceTerm *term, PairList **list, saltus_error *error);

/* On a GPU: the term's `compute`, for its own list or a copy with only some of the parts. */
saltus_status pairs_compute_list(const ForceTerm *term, PairList *list, const StepContext *context,
                                 saltus_error *error);
