/* An NVIDIA multiprocessor divides its memory between cache and shared memory, to suit the kernel that finds it idle. A
 * kernel that needs more shared memory than that carve-out must wait until it is idle again. */
#pragma once

#include "saltus/device.h"

/* So that such a kernel can start beside this one. Other cards ignore it, and it changes no result. */
void kernel_prefer_shared_memory(const saltus_kernel *kernel);
