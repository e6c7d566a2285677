/* The entries of the influence function's tables. */
#pragma once

#include "forces/ewald/convolution/influence.h"
#include "forces/ewald/mesh/mesh.h"

/* The window_gain of each wave number along each axis. */
typedef struct WaveGains {
  int size[3];
  double *along[3];
} WaveGains;

saltus_status wave_gains_create(const Mesh *mesh, Arena *arena, WaveGains *gains, saltus_error *error);
/* Each k is an index in [0, size). */
WaveX wave_x(const WaveGains *gains, int kx);
WaveLine wave_line(const WaveGains *gains, int ky, int kz);
