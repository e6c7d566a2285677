#include "forces/ewald/convolution/wave_gains.h"

saltus_status wave_gains_create(const Mesh *mesh, Arena *arena, WaveGains *gains, saltus_error *error) {
  const GridWindow window = mesh_window(mesh->system, mesh->source);
  for (int axis = 0; axis < 3; axis++) {
    const int size = gains->size[axis] = mesh->bricks.size[axis];
    ALLOCATE(arena, gains->along[axis], size, error);
    for (int k = 0; k < size; k++) gains->along[axis][k] = window_gain(window, k, size);
  }
  return SALTUS_OK;
}

static float wave_number(int k, int size) {
  return (float)(2 * k < size ? k : k - size);
}

WaveX wave_x(const WaveGains *gains, int kx) {
  return (WaveX){.m = wave_number(kx, gains->size[0]), .gain = (float)gains->along[0][kx]};
}

WaveLine wave_line(const WaveGains *gains, int ky, int kz) {
  return (WaveLine){.my = wave_number(ky, gains->size[1]),
                    .mz = (float)kz,
                    .gain = (float)(gains->along[1][ky] * gains->along[2][kz]),
                    .weight = kz == 0 || 2 * kz == gains->size[2] ? 0.5F : 1};
}
