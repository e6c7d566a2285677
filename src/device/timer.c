/* Region timers: pairs of events, each read only once the device has passed it. */
#include "base/arena.h"
#include "device/objects.h"
#include "device/untimed.h"

typedef struct Region {
  struct Region *next; /* in the queue, or among the spare */
  struct Region *older;
  void *start, *end;
} Region;

struct saltus_timer {
  Object object;
  Arena arena;
  Region *newest; /* of all, through `older` */
  Region *open, *spare;
  Region *first, *last; /* the queue of closed regions that are not yet read */
  double last_seconds, total_seconds;
  int64_t count;
  void *origin; /* an event, if there is a hook */
  saltus_region_hook *hook;
  void *hook_self;
};

static void release_timer(Object *object) {
  saltus_timer *timer = (saltus_timer *)object;
  const saltus_device *device = object->device;
  for (const Region *region = timer->newest; region; region = region->older) {
    if (region->start) device->backend->event_destroy(device->context, region->start);
    if (region->end) device->backend->event_destroy(device->context, region->end);
  }
  arena_release(&timer->arena);
}

void device_forgo_timers(const saltus_device *device) {
  if (device->backend->forgo_timers) device->backend->forgo_timers(device->context);
}

saltus_status saltus_timer_create(saltus_device *device, saltus_timer **timer, saltus_error *error) {
  *timer = object_create(device, OBJECT_OTHER, sizeof **timer, NULL, error);
  if (!*timer) return SALTUS_ERROR_MEMORY;
  (*timer)->object.release = release_timer;
  return SALTUS_OK;
}

void saltus_timer_destroy(saltus_timer *timer) {
  object_destroy(timer);
}

static saltus_status collect(saltus_timer *timer, bool wait, saltus_error *error) {
  const saltus_device *device = timer->object.device;
  TRY(device_check_alive(device, error));
  while (timer->first) {
    Region *region = timer->first;
    bool done = true;
    TRY(device->backend->event_finish(device->context, region->end, wait ? NULL : &done, error));
    if (!done) break;
    TRY(device->backend->event_elapsed(device->context, region->start, region->end, &timer->last_seconds, error));
    if (timer->hook) {
      double start = 0;
      TRY(device->backend->event_elapsed(device->context, timer->origin, region->start, &start, error));
      timer->hook(timer->hook_self, start, timer->last_seconds);
    }
    timer->total_seconds += timer->last_seconds;
    timer->count++;
    timer->first = region->next;
    region->next = timer->spare;
    timer->spare = region;
  }
  return SALTUS_OK;
}

static saltus_status add_spare(saltus_timer *timer, saltus_error *error) {
  const saltus_device *device = timer->object.device;
  NEW(&timer->arena, Region, region, 1, error);
  region->older = timer->newest;
  timer->newest = region;
  TRY(device->backend->event_create(device->context, true, &region->start, error));
  TRY(device->backend->event_create(device->context, true, &region->end, error));
  timer->spare = region;
  return SALTUS_OK;
}

saltus_status saltus_timer_open(saltus_stream *stream, saltus_timer *timer, saltus_error *error) {
  if (!timer) return SALTUS_OK;
  TRY(object_check(stream, timer, "timer", error));
  if (stream->capture) return SALTUS_OK;
  if (timer->open) return FAIL(error, SALTUS_ERROR_ARGUMENT, "The timer is already open.");
  if (!timer->spare) TRY(collect(timer, false, error));
  if (!timer->spare) TRY(add_spare(timer, error));
  const saltus_device *device = timer->object.device;
  TRY(device->backend->event_record(device->context, stream->object.handle, timer->spare->start, error));
  timer->open = timer->spare;
  timer->spare = timer->open->next;
  return SALTUS_OK;
}

saltus_status saltus_timer_close(saltus_stream *stream, saltus_timer *timer, saltus_error *error) {
  if (!timer) return SALTUS_OK;
  TRY(object_check(stream, timer, "timer", error));
  if (stream->capture) return SALTUS_OK;
  Region *region = timer->open;
  if (!region) return FAIL(error, SALTUS_ERROR_ARGUMENT, "The timer is not open.");
  const saltus_device *device = timer->object.device;
  TRY(device->backend->event_record(device->context, stream->object.handle, region->end, error));
  region->next = NULL;
  *(timer->first ? &timer->last->next : &timer->first) = region;
  timer->last = region;
  timer->open = NULL;
  return SALTUS_OK;
}

saltus_status saltus_timer_read(saltus_timer *timer, double *last_seconds, double *total_seconds, int64_t *count,
                                saltus_error *error) {
  if (timer) TRY(collect(timer, true, error));
  if (last_seconds) *last_seconds = timer ? timer->last_seconds : 0;
  if (total_seconds) *total_seconds = timer ? timer->total_seconds : 0;
  if (count) *count = timer ? timer->count : 0;
  return SALTUS_OK;
}

saltus_status saltus_timer_reset(saltus_timer *timer, saltus_error *error) {
  if (!timer) return SALTUS_OK;
  TRY(collect(timer, true, error));
  timer->last_seconds = timer->total_seconds = 0;
  timer->count = 0;
  return SALTUS_OK;
}

saltus_status saltus_timer_watch(saltus_timer *timer, const saltus_timer *origin, saltus_region_hook *hook, void *self,
                                 saltus_error *error) {
  if (!timer) return SALTUS_OK;
  if (!origin || origin->object.device != timer->object.device || origin->count != 1 || origin->newest->older) {
    return FAIL(error, SALTUS_ERROR_ARGUMENT,
                "A timeline's origin is a timer of the same device with one region, read.");
  }
  timer->origin = origin->newest->start;
  timer->hook = hook;
  timer->hook_self = self;
  return SALTUS_OK;
}
