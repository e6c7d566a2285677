#include "multisim/seeds.h"

#include <inttypes.h>
#include <string.h>

typedef struct Origin {
  int64_t seed;
  uint8_t identity[sizeof((RunInput *)NULL)->identity];
} Origin;

saltus_status seeds_separate(Member *member, const char *const *folders, bool walkers, RunInput *input, Buffer *remarks,
                             saltus_error *error) {
  Parameters *p = &input->parameters;
  Origin own = {.seed = p->ld_seed};
  memcpy(own.identity, input->identity, sizeof own.identity);
  const Origin *all = NULL;
  TRY(members_all_gather(member, &own, sizeof own, (const void **)&all, error));
  for (int m = 0; m < member->index; m++) {
    if (parameters_use_seed(p) && all[m].seed == own.seed) {
      p->ld_seed = (int64_t)((uint64_t)own.seed + ((uint64_t)member->index << 32));
      buffer_printf(remarks,
                    "Note: %s has the same ld-seed, and so the same noise. This simulation takes %" PRId64 ".\n",
                    folders[m], p->ld_seed);
      break;
    }
    if (walkers && memcmp(all[m].identity, own.identity, sizeof own.identity) == 0) {
      buffer_printf(remarks,
                    "WARNING: %s has the same input, which has no noise. From the same start, both walkers take the "
                    "same steps, and each sample counts twice. Give them other velocities.\n",
                    folders[m]);
      break;
    }
  }
  return SALTUS_OK;
}

typedef struct Source {
  bool only_input;
  uint8_t identity[sizeof((RunInput *)NULL)->identity];
} Source;

saltus_status seeds_warn_of_copies(Member *member, const char *const *folders, const RunInput *input, bool only_input,
                                   Buffer *remarks, saltus_error *error) {
  Source own = {.only_input = only_input};
  memcpy(own.identity, input->identity, sizeof own.identity);
  const Source *all = NULL;
  TRY(members_all_gather(member, &own, sizeof own, (const void **)&all, error));
  for (int copy = 1; member->index == 0 && copy < member->group->count; copy++) {
    for (int m = 0; all[copy].only_input && m < copy; m++) {
      if (memcmp(all + m, all + copy, sizeof own) != 0) continue;
      buffer_printf(remarks,
                    "WARNING: %s has the same input as %s, and will take the very same steps. For independent "
                    "samples, give each folder seeds of its own.\n",
                    folders[copy], folders[m]);
      return SALTUS_OK;
    }
  }
  return SALTUS_OK;
}
