#include "forces/ewald/convolution/convolution.h"

#include "forces/ewald/convolution/wave_gains.h"

saltus_status wave_tables_create(const Slab *slab, saltus_buffer **along_x, saltus_buffer **lines,
                                 saltus_error *error) {
  const Mesh *mesh = slab->mesh;
  const int *size = mesh->bricks.size;
  const int columns = size[2] / 2 + 1;
  NEW(&mesh->device->arena, WaveX, x, size[0], error);
  NEW(&mesh->device->arena, WaveLine, yz, (size_t)slab->rows * columns, error);
  WaveGains gains;
  TRY(wave_gains_create(mesh, &mesh->device->arena, &gains, error));
  for (int k = 0; k < size[0]; k++) x[k] = wave_x(&gains, k);
  for (int n = 0; n < slab->rows * columns; n++) yz[n] = wave_line(&gains, slab->first_row + n / columns, n % columns);
  TRY(device_store(mesh->device, x, sizeof *x * size[0], along_x, error));
  return device_store(mesh->device, yz, sizeof *yz * slab->rows * columns, lines, error);
}
