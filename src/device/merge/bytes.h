/* Turning copies and fills into launches. */
#pragma once

#include "device/objects.h"

typedef struct ByteKernels {
  saltus_kernel *copy, *fill;
} ByteKernels;

saltus_status byte_kernels_create(saltus_device *device, ByteKernels *kernels, saltus_error *error);

/* The launch that does the command. Its arguments may point into the command. A kernel must be able to address the
 * device's pinned memory. */
saltus_status command_as_launch(const ByteKernels *kernels, Command *command, Launch *launch, saltus_error *error);
