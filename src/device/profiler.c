/* Word to an outside profiler. */
#include "device/objects.h"

#ifdef SALTUS_HAVE_NVTX
#include <nvtx3/nvToolsExt.h>
#else
#define nvtxRangePushA(name) (void)(name)
#define nvtxRangePop()
#endif

void saltus_range_push(const char *name) {
  nvtxRangePushA(name);
}

void saltus_range_pop(void) {
  nvtxRangePop();
}

void saltus_profiler_enable(saltus_device *device, bool enabled) {
  if (device->backend->profiler_enable) device->backend->profiler_enable(device->context, enabled);
}
