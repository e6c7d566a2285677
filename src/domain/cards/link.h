/* Peer access from one card to another. */
#pragma once

#include "system/device.h"

/* Lets `first` reach `other`, and has it write a sample there and read it back. It must arrive whole both ways. `rate`
 * is in bytes a second. */
saltus_status link_open(const Device *first, const Device *other, double *rate, saltus_error *error);
