/* What the mock's compiler makes of a program. The host's code needs only the constants. */
#pragma once

#include <stdint.h>

typedef struct Image {
  uint64_t constants_bytes;
  _Alignas(16) uint32_t constants[];
} Image;
