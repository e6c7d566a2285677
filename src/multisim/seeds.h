/* Simulations that exchange configurations or share a bias must be independent of each other, and with one ld-seed
 * their noise would be the same. */
#pragma once

#include "model/state.h"
#include "multisim/members.h"

/* For all members. If an earlier one has this input's ld-seed, adds 2^32 times the member's index to it, and says so.
 * Where there is no noise, it warns of equal inputs if they are `walkers`. */
saltus_status seeds_separate(Member *member, const char *const *folders, bool walkers, RunInput *input, Buffer *remarks,
                             saltus_error *error);

/* For all members. The first warns if some of them have one input, and `only_input` decides the steps of each. */
saltus_status seeds_warn_of_copies(Member *member, const char *const *folders, const RunInput *input, bool only_input,
                                   Buffer *remarks, saltus_error *error);
