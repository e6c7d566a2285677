#include "model/split_choice/pressure_error.h"

#include <math.h>

#include "base/units.h"
#include "model/split_choice/water_pairs.h"

/* The sum over the shells swings about its limit, so the last ones fade out. */
static const double FADING_SHARE = 0.35;

/* What the mesh makes of a wave and its aliases, less the wave itself. */
static double excess(const StructureFactor *factor, const GridWave *wave) {
  double sum = (wave->kept - 1) * structure_factor_at(factor, sqrt(wave->square));
  for (const Alias *alias = wave->aliases; alias < wave->aliases + wave->alias_count; alias++)
    sum += wave->kept * alias->ratio * alias->ratio * structure_factor_at(factor, sqrt(alias->square));
  return sum;
}

/* The energy's error in a unit of volume is the density of q^2, over pi, times the integral over k of s times the
 * excess. The grid grows with the box, so a wave keeps its aliases. */
void pressure_weights_find(const GridWaves *waves, PressureWeights *weights) {
  const WaterWaves water = water_waves();
  const double measure =
      BAR_PER_ENERGY_DENSITY * COULOMB_FACTOR * water.density / (3 * PI) * waves->shell_width / WAVE_DIRECTIONS;
  *weights = (PressureWeights){.shell_width = waves->shell_width};
  for (int shell = 0; shell < WAVE_SHELLS; shell++) {
    const double left = fmin((1 - (shell + 1.0) / WAVE_SHELLS) / FADING_SHARE, 1);
    const double weight = measure * pow(sin(PI / 2 * left), 2);
    for (int direction = 0; direction < WAVE_DIRECTIONS; direction++) {
      GridWave wave;
      grid_wave_at(waves, shell, direction, &wave);
      weights->level[shell] += weight * excess(&water.virial, &wave);
      weights->slope[shell] += weight * excess(&water.energy, &wave);
    }
  }
}

double pressure_error(const PressureWeights *weights, const Splitting *splitting) {
  const CosineTransform spectrum = splitting_spectrum(splitting), fall = splitting_spectrum_fall(splitting);
  double sum = 0;
  for (int shell = 0; shell < WAVE_SHELLS; shell++) {
    const float z2 = (float)pow(shell_wave(weights->shell_width, shell) * splitting->cutoff, 2);
    sum += weights->level[shell] * cosine_transform_at(&spectrum, z2) -
           weights->slope[shell] * 2 * z2 * cosine_transform_at(&fall, z2);
  }
  return sum;
}
