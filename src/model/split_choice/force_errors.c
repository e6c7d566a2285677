#include "model/split_choice/force_errors.h"

#include <math.h>

#include "base/units.h"

/* A wave's strength as a source, and how much each probe's force feels it. */
typedef struct Coupling {
  double source, probe[PROBE_COUNT];
} Coupling;

static void add_coupling(const ChargeStructure *structure, double k2, double weight, Coupling *sum) {
  sum->source += weight * structure_factor_at(&structure->whole, sqrt(k2));
  sum->probe[PROBE_ATOM] += weight * k2;
  sum->probe[PROBE_RESIDUE] += weight * k2 * structure_factor_at(&structure->residue, sqrt(k2));
}

static void add_wave(const GridWave *wave, int shell, ErrorWeights *weights) {
  const double k2 = wave->square, kept = wave->kept;
  Coupling own = {0}, aliased = {0};
  add_coupling(weights->structure, k2, 1, &own);
  for (const Alias *alias = wave->aliases; alias < wave->aliases + wave->alias_count; alias++) {
    add_coupling(weights->structure, alias->square, kept * alias->ratio * alias->ratio, &aliased);
    weights->self[alias->harmonic][shell] += kept * alias->ratio * own.source * alias->shift / 2;
  }
  for (int probe = 0; probe < PROBE_COUNT; probe++) {
    weights->pair[probe][shell] += (own.source * own.probe[probe] * (1 - kept) * (1 - kept) +
                                    kept * (own.source * aliased.probe[probe] + aliased.source * own.probe[probe]) +
                                    aliased.source * aliased.probe[probe]) /
                                   k2;
  }
}

void error_weights_find(const ChargeStructure *structure, const GridWaves *waves, ErrorWeights *weights) {
  *weights = (ErrorWeights){.structure = structure, .shell_width = waves->shell_width};
  for (int shell = 0; shell < WAVE_SHELLS; shell++) {
    for (int direction = 0; direction < WAVE_DIRECTIONS; direction++) {
      GridWave wave;
      grid_wave_at(waves, shell, direction, &wave);
      add_wave(&wave, shell, weights);
    }
  }
}

Spectrum spectrum_of(const ErrorWeights *weights, const Splitting *splitting) {
  const CosineTransform transform = splitting_spectrum(splitting);
  Spectrum spectrum;
  for (int shell = 0; shell < WAVE_SHELLS; shell++) {
    const double k = shell_wave(weights->shell_width, shell);
    spectrum.at[shell] = splitting->is_polynomial
                             ? cosine_transform_at(&transform, (float)pow(k * splitting->cutoff, 2))
                             : exp(-pow(k / (2 * splitting->beta), 2));
  }
  return spectrum;
}

double error_covariance(const ErrorWeights *weights, int probe, const Spectrum *a, const Spectrum *b) {
  const double measure = weights->shell_width / WAVE_DIRECTIONS;
  double pairs = 0, self = 0;
  for (int shell = 0; shell < WAVE_SHELLS; shell++) pairs += weights->pair[probe][shell] * a->at[shell] * b->at[shell];
  for (int harmonic = 0; harmonic < 3 * WINDOW_ALIASES; harmonic++) {
    double of_a = 0, of_b = 0;
    for (int shell = 0; shell < WAVE_SHELLS; shell++) {
      of_a += weights->self[harmonic][shell] * a->at[shell];
      of_b += weights->self[harmonic][shell] * b->at[shell];
    }
    self += of_a * of_b;
  }
  const ChargeStructure *structure = weights->structure;
  return 8 * measure * pairs * structure->mean_square * structure->density +
         2 * pow(2 / PI * measure, 2) * self * structure->mean_fourth;
}

/* The force beyond the cut-off decays nearly as an exponential (Kolafa and Perram, Mol. Simul. 9, 351, 1992), whose
 * waves have a Lorentzian's weights. */
static double dropped_variance(const ChargeStructure *structure, int probe, const Splitting *splitting) {
  enum { NODES = 256 };
  if (splitting->is_polynomial) return 0;
  const double x = splitting->beta * splitting->cutoff;
  const double decay = 2 * splitting->beta * x + 1 / splitting->cutoff;
  double coupling = 0;
  for (int node = 0; node < NODES; node++) {
    const double k = decay * tan(PI / 2 * (node + 0.5) / NODES);
    coupling += structure_factor_at(&structure->whole, k) / NODES *
                (probe == PROBE_ATOM ? 1 : structure_factor_at(&structure->residue, k));
  }
  const double force_times_r = (erfc(x) + 2 / sqrt(PI) * x * exp(-x * x)) / splitting->cutoff;
  return 2 * PI * force_times_r * force_times_r / decay * coupling * structure->mean_square * structure->density;
}

ForceErrors split_errors(const ErrorWeights *weights, const Splitting *splitting) {
  const Spectrum spectrum = spectrum_of(weights, splitting);
  ForceErrors errors;
  for (int probe = 0; probe < PROBE_COUNT; probe++) {
    const double variance =
        error_covariance(weights, probe, &spectrum, &spectrum) + dropped_variance(weights->structure, probe, splitting);
    errors.on[probe] = sqrt(variance * (probe == PROBE_ATOM ? 1 : weights->structure->residue_atoms));
  }
  return errors;
}
