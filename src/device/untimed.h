/* Doing without timers, for which an OpenCL queue stamps each command. That costs a small system up to a fifth. */
#pragma once

#include "saltus/device.h"

/* No timer will be opened on a stream that is made from now on. */
void device_forgo_timers(const saltus_device *device);
