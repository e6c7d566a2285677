/* The time that named regions of work take on a device: as a table, and as a timeline. */
#pragma once

#include <stdio.h>

#include "base/arena.h"
#include "saltus/device.h"

enum { PROFILE_MAX_REGIONS = 384, PROFILE_MAX_SPANS = 100000 };

typedef struct Profile Profile;

/* With `timeline`, it also keeps the first PROFILE_MAX_SPANS calls. It ends with the arena and the device. */
saltus_status profile_create(saltus_device *device, saltus_stream *stream, bool timeline, Arena *arena,
                             Profile **profile, saltus_error *error);

/* A timeline shows streams side by side. A table alone is sharper if all work goes to one. NULL is not serial. */
bool profile_is_serial(const Profile *profile);

/* `name` is a literal. Without a profile, `region` is NULL. */
saltus_status profile_open_region(Profile *profile, saltus_stream *stream, const char *name, saltus_timer **region,
                                  saltus_error *error);

/* These wait for the regions so far. */
saltus_status profile_reset(Profile *profile, saltus_error *error);
saltus_status profile_write_table(Profile *profile, FILE *out, saltus_error *error);
/* In the JSON trace event format, which Perfetto opens. */
saltus_status profile_write_timeline(Profile *profile, FILE *out, saltus_error *error);
