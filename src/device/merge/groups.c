#include "device/merge/groups.h"

#include "base/integers.h"

/* Seconds within which a simulation that has ended is replaced, if any is waiting. */
static const double settling_time = 1;

/* While one group's kernel ends, or is too small for the card, another's fills it. */
static int groups_for(int streams) {
  enum { LEAST_GROUPS = 4 };
  return max_int((int)divide_up(streams, MAX_MERGED), LEAST_GROUPS);
}

static Group *smallest_group(const Groups *groups) {
  Group *smallest = groups->first;
  for (Group *group = smallest->next; group && group->index < groups_for(groups->streams); group = group->next)
    if (group->size < smallest->size) smallest = group;
  return smallest;
}

saltus_status groups_add(Groups *groups, saltus_device *device, double now, Group **group, saltus_error *error) {
  Group **link = &groups->first;
  for (int index = 0; index < groups_for(groups->streams + 1); index++, link = &(*link)->next) {
    if (*link) continue;
    NEW(&groups->arena, Group, made, 1, error);
    made->index = index;
    TRY(launcher_create(device, &made->launcher, error));
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&made->changed, &attributes);
    pthread_condattr_destroy(&attributes);
    *link = made;
  }
  groups->streams++;
  groups->last_change = now;
  *group = smallest_group(groups);
  (*group)->size++;
  return SALTUS_OK;
}

void groups_remove(Groups *groups, Group *group, double now) {
  group->size--;
  group->has_lost = true;
  group->was_alone &= group->size > 0;
  groups->streams--;
  groups->last_change = now;
}

Group *groups_even_out(Groups *groups, Group *own, double now) {
  if (now < groups->last_change + settling_time) return own;
  Group *smallest = smallest_group(groups);
  if (own->index < groups_for(groups->streams) && own->size <= smallest->size + 1) return own;
  own->size--;
  smallest->size++;
  return smallest;
}

void groups_wake_all(Groups *groups) {
  for (Group *group = groups->first; group; group = group->next) pthread_cond_broadcast(&group->changed);
}

void groups_release(Groups *groups) {
  for (Group *group = groups->first; group; group = group->next) {
    launcher_forget(&group->launcher);
    pthread_cond_destroy(&group->changed);
  }
  arena_release(&groups->arena);
}
