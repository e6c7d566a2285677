/* prune_part, which renews a part's inner lists from its outer ones, at the staged positions. */
#pragma once

#include "base/hints.h"
#include "pairlist/prune_rules.h"

#if BLOCK_WIDE_LANES
#include "pairlist/prune_runs.h"
#else
#include "pairlist/prune_votes.h"
#endif
