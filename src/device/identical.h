/* The GPUs that several simulations or ranks can spread over, and get the same bits from. */
#pragma once

#include "device/backend/backend.h"

/* NVIDIA sells cards with different numbers of multiprocessors under one name, and lists are shaped by that number. */
bool device_is_same_model(const saltus_device_info *one, const saltus_device_info *other);

typedef struct IdenticalGpus {
  saltus_backend backend;
  int count, indices[MAX_DEVICES];
  uint64_t memory_bytes; /* of each */
} IdenticalGpus;

/* The fastest GPU that `choice` allows, and all of its model that it allows. Opens none of them. */
saltus_status device_find_identical(saltus_device_choice choice, IdenticalGpus *gpus, saltus_error *error);
