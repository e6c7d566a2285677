#include "space/queue.h"

#include <string.h>

saltus_status queue_open_region(Queue queue, const char *name, saltus_timer **region, saltus_error *error) {
  Profile *profile = queue.profile;
  *region = NULL;
  if (!profile) return SALTUS_OK;
  int at = 0;
  while (at < profile->count && strcmp(profile->names[at], name) != 0) at++;
  if (at == PROFILE_MAX_REGIONS) return FAIL(error, SALTUS_ERROR_ARGUMENT, "The profile has no room for %s.", name);
  if (at == profile->count) {
    TRY(saltus_timer_create(profile->device, &profile->timers[at], error));
    profile->names[profile->count++] = name;
  }
  *region = profile->timers[at];
  return saltus_timer_open(queue.stream, *region, error);
}
