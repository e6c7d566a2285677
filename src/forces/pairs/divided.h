/* The pair term, on the domains of one process. */
#pragma once

#include "domain/cards/regions.h"
#include "forces/pairs/pair_term.h"

/* `term` and `list` are from pairs_create. They become the first domain's, and `term` then stands for all. */
saltus_status pairs_divide(Cards *cards, const ListPlan *plan, PairList *list, ForceTerm *term, Regions **regions,
                           saltus_error *error);
