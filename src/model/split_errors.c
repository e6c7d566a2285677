#include "model/split_errors.h"

#include <math.h>
#include <stdlib.h>

#include "base/units.h"

enum { DIRECTIONS = 48, ANGLES = 128, ALIASES = 2 * WINDOW_ALIASES };

/* Along one axis, at even angles from 0 to pi. */
typedef struct AliasTable {
  double kept[ANGLES];           /* the share of a wave's response that stays with it */
  double ratio[ANGLES][ALIASES]; /* of an alias's amplitude to the wave's */
} AliasTable;

/* 1, -1, 2, -2, ... */
static int alias_number(int alias) {
  return alias % 2 ? -(alias / 2 + 1) : alias / 2 + 1;
}

static void find_aliases(GridWindow window, AliasTable *table) {
  for (int n = 0; n < ANGLES; n++) {
    const double angle = PI * (n + 0.5) / ANGLES;
    const double own = window_transform(window, angle);
    table->kept[n] = own * own * window_gain(window, 2 * n + 1, 4 * ANGLES);
    for (int alias = 0; alias < ALIASES; alias++)
      table->ratio[n][alias] = window_transform(window, angle + 2 * PI * alias_number(alias)) / own;
  }
}

/* A wave's strength as a source, and how much each probe's force feels it. */
typedef struct Coupling {
  double source, probe[PROBE_COUNT];
} Coupling;

static void add_coupling(const ChargeStructure *structure, double k2, double weight, Coupling *sum) {
  sum->source += weight * structure_factor_at(&structure->whole, sqrt(k2));
  sum->probe[PROBE_ATOM] += weight * k2;
  sum->probe[PROBE_RESIDUE] += weight * k2 * structure_factor_at(&structure->residue, sqrt(k2));
}

/* Aliases along two axes at once are too weak to count. A wave that the grid does not have is lost whole. */
static void add_wave(const Box *cell, const Box *reciprocal, const AliasTable *table, const double wave[3], int shell,
                     ErrorWeights *weights) {
  const double k2 = dot3(wave, wave);
  double kept = 1;
  int place[3];
  for (int d = 0; d < 3; d++) {
    place[d] = (int)fmin(fabs(dot3(wave, cell->m[d])) / PI * ANGLES, ANGLES);
    kept *= place[d] < ANGLES ? table->kept[place[d]] : 0;
  }
  Coupling own = {0}, aliased = {0};
  add_coupling(weights->structure, k2, 1, &own);
  for (int d = 0; d < 3 && kept > 0; d++) {
    const double step2 = dot3(reciprocal->m[d], reciprocal->m[d]);
    const double along = copysign(1, dot3(wave, cell->m[d])) * dot3(wave, reciprocal->m[d]);
    for (int alias = 0; alias < ALIASES; alias++) {
      const int m = alias_number(alias);
      const double ratio = table->ratio[place[d]][alias];
      add_coupling(weights->structure, fabs(k2 + m * (2 * along + m * step2)), kept * ratio * ratio, &aliased);
      weights->self[d * WINDOW_ALIASES + alias / 2][shell] += kept * ratio * own.source * abs(m) * sqrt(step2) / 2;
    }
  }
  for (int probe = 0; probe < PROBE_COUNT; probe++) {
    weights->pair[probe][shell] += (own.source * own.probe[probe] * (1 - kept) * (1 - kept) +
                                    kept * (own.source * aliased.probe[probe] + aliased.source * own.probe[probe]) +
                                    aliased.source * aliased.probe[probe]) /
                                   k2;
  }
}

static double shell_wave(const ErrorWeights *weights, int shell) {
  return (shell + 0.5) * weights->shell_width;
}

void error_weights_find(const ChargeStructure *structure, const Box *cell, GridWindow window, ErrorWeights *weights) {
  AliasTable table;
  find_aliases(window, &table);
  const Box reciprocal = box_reciprocal(cell, 2 * PI);
  double longest = 0;
  for (int d = 0; d < 3; d++) longest = fmax(longest, sqrt(dot3(cell->m[d], cell->m[d])));
  *weights = (ErrorWeights){.structure = structure, .shell_width = 3 * PI / longest / ERROR_SHELLS};
  for (int shell = 0; shell < ERROR_SHELLS; shell++) {
    const double k = shell_wave(weights, shell);
    for (int n = 0; n < DIRECTIONS; n++) { /* a spiral over half a sphere, with the golden angle */
      const double height = (n + 0.5) / DIRECTIONS, turn = (n + shell * DIRECTIONS) * PI * (3 - sqrt(5));
      const double radius = k * sqrt(1 - height * height);
      add_wave(cell, &reciprocal, &table, (double[]){radius * cos(turn), radius * sin(turn), k * height}, shell,
               weights);
    }
  }
}

typedef struct Spectrum {
  double at[ERROR_SHELLS];
} Spectrum;

static Spectrum spectrum_of(const ErrorWeights *weights, const Splitting *splitting) {
  const CosineTransform transform = splitting_spectrum(splitting);
  Spectrum spectrum;
  for (int shell = 0; shell < ERROR_SHELLS; shell++) {
    const double k = shell_wave(weights, shell);
    spectrum.at[shell] = splitting->is_polynomial
                             ? cosine_transform_at(&transform, (float)pow(k * splitting->cutoff, 2))
                             : exp(-pow(k / (2 * splitting->beta), 2));
  }
  return spectrum;
}

/* Of the mesh's errors with two spectra, for each of the probe's atoms. */
static double covariance(const ErrorWeights *weights, int probe, const Spectrum *a, const Spectrum *b) {
  const double measure = weights->shell_width / DIRECTIONS;
  double pairs = 0, self = 0;
  for (int shell = 0; shell < ERROR_SHELLS; shell++) pairs += weights->pair[probe][shell] * a->at[shell] * b->at[shell];
  for (int harmonic = 0; harmonic < 3 * WINDOW_ALIASES; harmonic++) {
    double of_a = 0, of_b = 0;
    for (int shell = 0; shell < ERROR_SHELLS; shell++) {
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
        covariance(weights, probe, &spectrum, &spectrum) + dropped_variance(weights->structure, probe, splitting);
    errors.on[probe] = sqrt(variance * (probe == PROBE_ATOM ? 1 : weights->structure->residue_atoms));
  }
  return errors;
}

/* The variance is a quadratic form M in the terms' shares. Among those that add up to 1, M^-1 (1, ..., 1) has the
 * least. */
Splitting split_fit(const ErrorWeights *weights, double cutoff) {
  const double atom_weight = 0.1; /* a residue's error is the harder to meet */
  Spectrum terms[SPLIT_TERMS];
  double matrix[SPLIT_TERMS][SPLIT_TERMS], shares[SPLIT_TERMS];
  for (int i = 0; i < SPLIT_TERMS; i++) {
    double alone[SPLIT_TERMS] = {0};
    shares[i] = alone[i] = 1;
    const Splitting term = splitting_of_shares(cutoff, alone);
    terms[i] = spectrum_of(weights, &term);
    for (int j = 0; j <= i; j++) {
      matrix[i][j] = matrix[j][i] = covariance(weights, PROBE_RESIDUE, terms + i, terms + j) +
                                    atom_weight * covariance(weights, PROBE_ATOM, terms + i, terms + j);
    }
  }
  for (int pivot = 0; pivot < SPLIT_TERMS; pivot++) { /* Gauss-Jordan; M is positive definite */
    for (int i = 0; i < SPLIT_TERMS; i++) {
      const double factor = i == pivot ? 0 : matrix[i][pivot] / matrix[pivot][pivot];
      for (int j = 0; j < SPLIT_TERMS; j++) matrix[i][j] -= factor * matrix[pivot][j];
      shares[i] -= factor * shares[pivot];
    }
  }
  double total = 0;
  for (int i = 0; i < SPLIT_TERMS; i++) total += shares[i] /= matrix[i][i];
  /* Rounded, so that no bit of a run depends on the last ones of the host's sines. */
  for (int i = 0; i < SPLIT_TERMS; i++) shares[i] = rint(1e4 * shares[i] / total);
  return splitting_of_shares(cutoff, shares);
}
