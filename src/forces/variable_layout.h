#pragma once

/* A collective variable on the device, and the force on it. */
typedef struct VariableState {
  double value, force;
} VariableState;
