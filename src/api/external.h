/* The caller's forces. They are found before a step is launched, and a force term of the step adds them. */
#pragma once

#include "engine/simulation.h"
#include "saltus/saltus.h"

typedef struct Callback {
  saltus_host_forces *on_host;
  saltus_device_forces *on_device;
  void *self;
} Callback;

/* Starts as zeros. What it makes ends with the device. */
typedef struct External {
  Callback callback;
  bool failed;            /* the last call did */
  Simulation *simulation; /* NULL until the term is added */
  Simulation *other;      /* NULL, or one that has the term too */
  int count;              /* of the chosen atoms */
  int32_t *chosen;        /* with room for all */
  saltus_buffer *atoms;
  saltus_device_arrays arrays; /* they have room for all too */
  saltus_kernel *expose, *add;
} External;

static inline bool external_is_on(const External *external) {
  return external->callback.on_host || external->callback.on_device;
}

saltus_status external_set(External *external, Simulation *simulation, Callback callback, saltus_error *error);
/* From now on for `simulation`, which shares the device and its stream. The caller's arrays stay the same. */
saltus_status external_move(External *external, Simulation *simulation, saltus_error *error);
/* NULL chooses all. */
saltus_status external_choose(External *external, Simulation *simulation, const int32_t *atoms, size_t count,
                              saltus_error *error);
saltus_status external_call(External *external, const saltus_force_step *step, saltus_error *error);
/* Asks the callback about the positions of another simulation, whose own callback got `arrays`. */
saltus_status external_pass_on(External *external, const saltus_force_step *step, const saltus_host_arrays *arrays,
                               saltus_error *error);
