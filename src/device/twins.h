/* The GPUs that several simulations or ranks can spread over, and get the same bits from. */
#ifndef SALTUS_DEVICE_TWINS_H
#define SALTUS_DEVICE_TWINS_H

#include "device/backend.h"

typedef struct Twins {
  saltus_backend backend;
  int count, indices[MAX_DEVICES];
} Twins;

/* The fastest GPU that `choice` allows, and all of its model. Opens none of them. */
saltus_status device_find_twins(saltus_device_choice choice, Twins *twins, saltus_error *error);

#endif
