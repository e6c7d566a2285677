/* A frame has a block that describes the run's state, and one for each column, with its samples or their histogram.
 * gmx bar -g and gmx energy -odh read them. */
#include "methods/free_energy/samples.h"

#include <float.h>

#include "base/units.h"
#include "formats/xdr_writer.h"
#include "methods/free_energy/perturbed.h"

/* The file's own numbers. */
enum { BLOCK_STATE = 4, BLOCK_HISTOGRAM, BLOCK_SAMPLES };
typedef enum Kind { KIND_DIFFERENCE, KIND_SLOPE, KIND_ENERGY, KIND_PV, KIND_STATE } Kind;

int separate_count(const FreeEnergy *fep) {
  int count = 0;
  for (int c = 0; c < LAMBDA_COUNT; c++) count += fep->separate_dvdl[c];
  return count;
}

double printed_energy(const Columns *row) {
  const bool potential = row->input->parameters.fep.dhdl_print_energy == DHDL_PRINT_ENERGY_POTENTIAL;
  return row->terms[potential ? INTERACTION_POTENTIAL_ENERGY : INTERACTION_TOTAL_ENERGY];
}

double energy_difference(const Columns *row, int state) {
  const Parameters *p = &row->input->parameters;
  const double potential = row->readings[FOREIGN_READINGS + state - p->fep.first_foreign_state];
  if (!p->fep.temperatures) return potential;
  const double ratio = p->fep.temperatures[state] / p->fep.temperatures[(int)row->readings[state_reading(p)]];
  return potential + (ratio - 1) * row->terms[INTERACTION_KINETIC_ENERGY];
}

bool has_pv(const Parameters *p) {
  return p->pcoupl != PCOUPL_NO && !is_sheared(p->ref_p);
}

double pv_of(const Columns *row) {
  const Parameters *p = &row->input->parameters;
  const double pressure = (p->ref_p[0][0] + p->ref_p[1][1] + p->ref_p[2][2]) / 3;
  return has_pv(p) ? pressure * box_volume(row->box) / BAR_PER_ENERGY_DENSITY : 0;
}

/* Among those with a dH/dlambda of their own. */
static int nth_component(const FreeEnergy *fep, int n) {
  int c = 0;
  while (!fep->separate_dvdl[c] || n-- > 0) c++;
  return c;
}

static int count_of(const Parameters *p, Kind kind) {
  const FreeEnergy *fep = &p->fep;
  if (kind == KIND_DIFFERENCE) return foreign_state_count(p);
  if (kind == KIND_SLOPE) return fep->dhdl_derivatives ? separate_count(fep) : 0;
  if (fep->init_lambda >= 0) return 0;
  if (kind == KIND_STATE) return fep->walks;
  return kind == KIND_PV ? p->pcoupl != PCOUPL_NO : fep->dhdl_print_energy != DHDL_PRINT_ENERGY_NO;
}

static const Kind ORDER[] = {KIND_STATE, KIND_ENERGY, KIND_SLOPE, KIND_DIFFERENCE, KIND_PV};

static bool is_chosen(const Parameters *p) {
  return !p->fep.separate_dhdl_file && p->fep.nstdhdl > 0;
}

static int width(const Parameters *p) {
  int count = 0;
  for (size_t k = 0; k < COUNT_OF(ORDER); k++) count += count_of(p, ORDER[k]);
  return count;
}

typedef struct Quantity {
  Kind kind;
  int index;      /* among those of its kind */
  int derivative; /* the same for a slope, and otherwise 0 */
} Quantity;

static Quantity quantity_in(const Parameters *p, int column) {
  size_t k = 0;
  for (; k + 1 < COUNT_OF(ORDER) && column >= count_of(p, ORDER[k]); k++) column -= count_of(p, ORDER[k]);
  return (Quantity){ORDER[k], column, ORDER[k] == KIND_SLOPE ? column : 0};
}

static double value(const Columns *row, int column) {
  const Parameters *p = &row->input->parameters;
  const Quantity quantity = quantity_in(p, column);
  if (quantity.kind == KIND_DIFFERENCE) return energy_difference(row, p->fep.first_foreign_state + quantity.index);
  if (quantity.kind == KIND_STATE) return row->readings[state_reading(p)];
  if (quantity.kind == KIND_SLOPE)
    return row->terms[INTERACTION_DVDL_REMAINING + nth_component(&p->fep, quantity.index)];
  return quantity.kind == KIND_PV ? pv_of(row) : printed_energy(row);
}

typedef struct Target {
  int count;
  double lambdas[LAMBDA_COUNT];
} Target;

static Target target_of_state(const FreeEnergy *fep, int state) {
  Target target = {.count = separate_count(fep)};
  for (int n = 0; n < target.count; n++)
    target.lambdas[n] = state >= 0 && state < fep->state_count ? fep->lambdas[nth_component(fep, n)][state] : -1;
  return target;
}

static Target target_of(const FreeEnergy *fep, Quantity quantity) {
  if (quantity.kind == KIND_DIFFERENCE) return target_of_state(fep, fep->first_foreign_state + quantity.index);
  return (Target){quantity.kind == KIND_SLOPE, {fep->init_lambda}};
}

static void add_doubles(EnergyBlocks *out, const double *first, int count, const Target *then) {
  Buffer *array = edr_add_array(out, EDR_DOUBLE, count + then->count);
  for (int i = 0; i < count; i++) write_double(array, first[i]);
  for (int i = 0; i < then->count; i++) write_double(array, then->lambdas[i]);
}

static void add_state(const Parameters *p, double start_time, EnergyBlocks *out) {
  const FreeEnergy *fep = &p->fep;
  const bool by_state = fep->init_lambda < 0;
  const Target own = by_state ? target_of_state(fep, fep->init_lambda_state) : (Target){0};
  const double head[] = {p->ensemble_temperature_setting == ENSEMBLE_TEMPERATURE_CONSTANT ? p->ensemble_temperature : 0,
                         start_time, p->dt * fep->nstdhdl, fep->init_lambda, fep->delta_lambda * fep->nstdhdl};
  edr_add_block(out, BLOCK_STATE, 1 + by_state);
  add_doubles(out, head, COUNT_OF(head), &own);
  if (!by_state) return;
  Buffer *array = edr_add_array(out, EDR_INT, 2 + own.count);
  write_int(array, fep->init_lambda_state);
  write_int(array, own.count);
  for (int n = 0; n < own.count; n++) write_int(array, nth_component(fep, n));
}

static float sample_at(const Samples *samples, int row, int column) {
  return samples->values[(size_t)row * samples->width + column];
}

static void add_samples(const Parameters *p, const Samples *samples, int column, EnergyBlocks *out) {
  const Quantity quantity = quantity_in(p, column);
  const Target target = target_of(&p->fep, quantity);
  edr_add_block(out, BLOCK_SAMPLES, 3);
  Buffer *array = edr_add_array(out, EDR_INT, 2);
  write_int(array, (int32_t)quantity.kind);
  write_int(array, quantity.derivative);
  add_doubles(out, NULL, 0, &target);
  array = edr_add_array(out, EDR_FLOAT, samples->count);
  for (int row = 0; row < samples->count; row++) write_float(array, sample_at(samples, row, column));
}

/* It starts at the bin of the least value. It ends with an empty bin, or else at dh-hist-size with one that takes all
 * greater values. */
typedef struct Histogram {
  int64_t first;
  int length, *counts;
} Histogram;

static int bin_of(const FreeEnergy *fep, int64_t first, double x) {
  const double bin = (x - (double)first * fep->dh_hist_spacing) / fep->dh_hist_spacing;
  return (int)fmax(0, fmin(bin, fep->dh_hist_size - 1));
}

static saltus_status histogram_of(const FreeEnergy *fep, const Samples *samples, int column, double sign, Arena *arena,
                                  Histogram *histogram, saltus_error *error) {
  const double farthest_bin = 0x1p62;
  double least = INFINITY;
  for (int row = 0; row < samples->count; row++) least = fmin(least, sign * sample_at(samples, row, column));
  const int64_t first = (int64_t)fmax(-farthest_bin, fmin(farthest_bin, floor(least / fep->dh_hist_spacing)));
  int last = 0;
  for (int row = 0; row < samples->count; row++) {
    const int bin = bin_of(fep, first, sign * sample_at(samples, row, column));
    if (bin > last) last = bin;
  }
  *histogram = (Histogram){first, last + 1 + (last + 1 < fep->dh_hist_size), NULL};
  ALLOCATE(arena, histogram->counts, histogram->length, error);
  for (int row = 0; row < samples->count; row++)
    histogram->counts[bin_of(fep, first, sign * sample_at(samples, row, column))]++;
  return SALTUS_OK;
}

/* As in GROMACS, a slope other than the first that does not fit gets a second histogram, of its negative. */
static saltus_status add_histograms(const Parameters *p, const Samples *samples, int column, EnergyBlocks *out,
                                    saltus_error *error) {
  const FreeEnergy *fep = &p->fep;
  const Quantity quantity = quantity_in(p, column);
  SCRATCH_ARENA(arena);
  Histogram histograms[2];
  int count = 0;
  for (bool more = samples->count > 1; more; count++) {
    Histogram *made = &histograms[count];
    TRY(histogram_of(fep, samples, column, count == 0 ? 1 : -1, arena, made, error));
    more = count == 0 && quantity.derivative > 0 && made->counts[made->length - 1] > 0;
  }
  Target target = target_of(fep, quantity);
  const double head[] = {target.count == 1 ? target.lambdas[0] : -1, fep->dh_hist_spacing};
  if (target.count == 1) target.count = 0;
  edr_add_block(out, BLOCK_HISTOGRAM, 2 + count);
  add_doubles(out, head, COUNT_OF(head), &target);
  Buffer *array = edr_add_array(out, EDR_INT64, 3 + count);
  write_int64(array, count);
  write_int64(array, quantity.kind);
  for (int h = 0; h < count; h++) write_int64(array, histograms[h].first);
  write_int64(array, quantity.derivative);
  for (int h = 0; h < count; h++) {
    array = edr_add_array(out, EDR_INT, histograms[h].length);
    for (int bin = 0; bin < histograms[h].length; bin++) write_int(array, histograms[h].counts[bin]);
  }
  return SALTUS_OK;
}

/* One sample makes no histogram, and waits for more. */
static saltus_status write_blocks(const Parameters *p, Samples *samples, EnergyBlocks *out, saltus_error *error) {
  const bool binned = p->fep.dh_hist_size > 0 && p->fep.dh_hist_spacing >= 10 * FLT_EPSILON;
  add_state(p, samples->start_time, out);
  for (int column = 0; column < samples->width; column++) {
    if (binned) {
      TRY(add_histograms(p, samples, column, out, error));
    } else {
      add_samples(p, samples, column, out);
    }
  }
  if (!binned || samples->count > 1) samples->count = 0;
  return SALTUS_OK;
}

const SampledSeries free_energy_samples = {is_chosen, width, value, write_blocks};
