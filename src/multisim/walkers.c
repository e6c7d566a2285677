#include "multisim/walkers.h"

/* Marks the members that have the part in this one's group. `*most` is the greatest count of any that is shared. */
static saltus_status find_partners(const Walkers *walkers, int index, WalkersPart own, bool *is_partner, int *most,
                                   saltus_error *error) {
  const WalkersPart *all = NULL;
  TRY(members_all_gather(walkers->member, &own, sizeof own, (const void **)&all, error));
  *most = 0;
  for (int m = 0; m < walkers->member->group->count; m++) {
    if (all[m].group > 0) *most = max_int(*most, all[m].count);
    is_partner[m] = own.group > 0 && all[m].group == own.group;
    if (!is_partner[m] || (all[m].count == own.count && memcmp(&all[m].digest, &own.digest, sizeof own.digest) == 0))
      continue;
    return FAIL(error, SALTUS_ERROR_ARGUMENT,
                "It cannot share %s %d with %s, which has other options, user data or history for it.",
                walkers->module->walkers.part_name, index + 1, walkers->folders[m]);
  }
  return SALTUS_OK;
}

/* Without `values`, the module's state, it only compares. All add in the members' order, and get the same bits. */
static saltus_status add_up_part(const Walkers *walkers, int index, double *values, saltus_error *error) {
  SCRATCH_ARENA(scratch);
  const int members = walkers->member->group->count;
  const WalkersPart part = walkers->module->walkers.part(walkers->input, index, values);
  int most = 0;
  NEW(scratch, bool, is_partner, members, error);
  TRY(find_partners(walkers, index, part, is_partner, &most, error));
  if (!values || most == 0) return SALTUS_OK;
  const double *all = NULL;
  NEW(scratch, double, own, most, error);
  if (part.group > 0) memcpy(own, values + part.first, part.count * sizeof *own);
  TRY(members_all_gather(walkers->member, own, most * sizeof *own, (const void **)&all, error));
  if (part.group > 0) memset(values + part.first, 0, part.count * sizeof *own);
  for (int m = 0; m < members; m++) {
    for (int i = 0; i < part.count && is_partner[m]; i++) values[part.first + i] += all[(size_t)m * most + i];
  }
  return SALTUS_OK;
}

static saltus_status add_up_parts(const Walkers *walkers, double *values, saltus_error *error) {
  for (int p = 0; p < walkers->module->walkers.part_count(&walkers->input->parameters); p++)
    TRY(add_up_part(walkers, p, values, error));
  return SALTUS_OK;
}

/* Only parts of one index are added up. */
static saltus_status check_indices(const Walkers *walkers, int count, saltus_error *error) {
  SCRATCH_ARENA(scratch);
  NEW(scratch, int64_t, own, count, error);
  for (int p = 0; p < count; p++) own[p] = walkers->module->walkers.part(walkers->input, p, NULL).group;
  const int64_t *all = NULL;
  TRY(members_all_gather(walkers->member, own, count * sizeof *own, (const void **)&all, error));
  for (int i = 0; i < walkers->member->group->count * count; i++) {
    for (int p = 0; p < count; p++) {
      if (own[p] <= 0 || own[p] != all[i] || p == i % count) continue;
      return FAIL(error, SALTUS_ERROR_UNSUPPORTED,
                  "Its %s %d has the share-group of number %d in %s. Only those of the same number can be shared.",
                  walkers->module->walkers.part_name, p + 1, i % count + 1, walkers->folders[i / count]);
    }
  }
  return SALTUS_OK;
}

saltus_status walkers_join(Walkers *walkers, saltus_error *error) {
  const Parameters *p = &walkers->input->parameters;
  struct Terms {
    int64_t interval, module, parts;
  } own = {0}, shared = {0};
  FOR_ACTIVE_MODULES(m, walkers->input) {
    if (MODULES[m]->walkers.interval && MODULES[m]->walkers.interval(p) > 0)
      own = (struct Terms){MODULES[m]->walkers.interval(p), m, MODULES[m]->walkers.part_count(p)};
  }
  const struct Terms *all = NULL;
  TRY(members_all_gather(walkers->member, &own, sizeof own, (const void **)&all, error));
  for (int m = 0; m < walkers->member->group->count && shared.interval == 0; m++) shared = all[m];
  if (shared.interval == 0) return SALTUS_OK;
  walkers->module = MODULES[shared.module];
  walkers->interval = shared.interval;
  if (memcmp(&own, &shared, sizeof own) != 0)
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "%s", walkers->module->walkers.condition);
  TRY(check_indices(walkers, (int)own.parts, error));
  return add_up_parts(walkers, NULL, error);
}

void walkers_release(Walkers *walkers) {
  arena_release(&walkers->arena);
}

saltus_status walkers_add_up(Walkers *walkers, const State *state, saltus_error *error) {
  arena_release(&walkers->arena);
  TRY(state_clone(state, &walkers->arena, &walkers->state, error));
  return add_up_parts(walkers, walkers->state.modules[state_find_module(state, walkers->module->state.name)].values,
                      error);
}
