/* The mean of pairlist/buffers/list_error.h over thermal motion. As in Pall and Hess, Comput. Phys. Commun. 184, 2641
 * (2013), atoms are taken to fly freely: a displacement is Gaussian, with the variance kT t^2 / m along each axis. */
#include "pairlist/buffers/buffers.h"

#include <math.h>

#define DEFAULT_TOLERANCE ((ListError){0.005, 0.5})
#define LEAST_TOLERANCE ((ListError){1e-8, 1e-5})
#define RESOLUTION 0.001 /* nm */

/* A cut-off is about 2.5 diameters, so a pair this deep within it is still clear of the repulsive core. */
#define SAFE_DEPTH 0.4

/* Of a Gaussian in three dimensions, one draw in 10^10 lies beyond seven deviations, and one in 10^13 beyond eight. */
enum { RARE_DEVIATIONS = 7, LIMIT_DEVIATIONS = 8 };

/* Along one axis: of the centre of mass of an atom and its constrained partner, and of its turning about that. */
typedef struct Variances {
  double flight, turning;
} Variances;

/* Of a free atom of unit mass. Brownian dynamics diffuses. */
static double unit_variance(const BufferModel *model, int steps) {
  const Parameters *run = model->parameters;
  const double time = steps * run->dt;
  if (run->integrator != INTEGRATOR_BD) return BOLTZMANN * model->temperature * time * time;
  double tau = 0;
  for (int g = 0; g < run->temperature_group_count; g++) tau = fmax(tau, run->temperature_groups[g].tau_t);
  return 2 * BOLTZMANN * model->temperature * time * (run->bd_fric > 0 ? 1 / run->bd_fric : tau);
}

static double arm_of(const Mobility *atom) {
  return (double)atom->length * atom->partner_mass / (atom->mass + atom->partner_mass);
}

/* An atom at the end of an arm has two directions in which to move. In the end it is anywhere on its sphere, and the
 * mean square of the chord is 2 arm^2. */
static Variances variances_of(const Mobility *atom, double unit) {
  const double flight = unit / ((double)atom->mass + atom->partner_mass);
  const double arm = arm_of(atom);
  if (arm == 0) return (Variances){flight, 0};
  const double tangential = unit / atom->mass - flight;
  return (Variances){flight, -2.0 / 3 * arm * arm * expm1(-tangential / (arm * arm))};
}

static double deviation_of(const Mobility *atom, double unit) {
  const Variances variances = variances_of(atom, unit);
  return sqrt(variances.flight + variances.turning);
}

/* The mean over all atoms, for a list of this age. Against a partner like itself, an atom moves sqrt 2 times as far. */
static Missed mean_missed(const BufferModel *model, int age, double buffer, double excess) {
  enum { NODES = 48 };
  const double span = RARE_DEVIATIONS;
  const float2 buffers = make_float2((float)buffer, (float)(buffer + excess));
  Missed mean = {0, 0};
  for (int c = 0; c < model->classes.count; c++) {
    const double sigma = sqrt(2) * deviation_of(&model->classes.mobility[c], unit_variance(model, age));
    for (int node = 0; node < NODES && sigma > 0; node++) {
      const double z = buffer / sigma + (node + 0.5) * span / NODES;
      const double maxwell = sqrt(2 / PI) * z * z * exp(-z * z / 2) * span / NODES;
      const Missed missed = missed_by_atom(&model->tail.table, model->classes.weights[c], buffers, (float)(z * sigma));
      mean.energy += (float)(maxwell * missed.energy);
      mean.vdw_force += (float)(maxwell * missed.vdw_force);
    }
  }
  return mean;
}

ListError buffers_error(const BufferModel *model, int interval, double radius, double excess) {
  const Missed missed = mean_missed(model, interval - 1, radius - model->cutoff, excess);
  const float density = (float)model->density.local;
  return (ListError){list_drift(missed, density, interval, (float)model->parameters->dt),
                     list_pressure_error(missed, density, (float)model->cutoff)};
}

static double widest_deviation(const BufferModel *model, int interval) {
  double widest = 0;
  for (int c = 0; c < model->classes.count; c++)
    widest = fmax(widest, deviation_of(&model->classes.mobility[c], unit_variance(model, interval - 1)));
  return widest;
}

/* Hardly any atom gets farther. */
static double rare_displacement(const BufferModel *model, int interval) {
  double farthest = 0;
  for (const Mobility *atom = model->classes.mobility; atom < model->classes.mobility + model->classes.count; atom++) {
    const Variances variances = variances_of(atom, unit_variance(model, interval - 1));
    const double free_to_turn = RARE_DEVIATIONS * sqrt(variances.flight + variances.turning);
    farthest = fmax(farthest, fmin(free_to_turn, RARE_DEVIATIONS * sqrt(variances.flight) + 2 * arm_of(atom)));
  }
  return farthest;
}

/* Within half of the buffer, no pair can be missed at all. A constrained atom's variance is all in two of the three
 * directions. */
double buffers_displacement_limit(const BufferModel *model, int interval, double radius) {
  const double buffer = radius - model->cutoff;
  return fmin(buffer + SAFE_DEPTH * model->cutoff,
              fmax(buffer / 2, LIMIT_DEVIATIONS * sqrt(1.5) * widest_deviation(model, interval)));
}

static bool keeps_tolerance(const BufferModel *model, int interval, double radius, double excess, double share) {
  const ListError error = buffers_error(model, interval, radius, excess);
  return error.drift <= share * model->tolerance.drift && error.pressure <= share * model->tolerance.pressure;
}

double buffers_radius(const BufferModel *model, int interval, double excess, double share) {
  const double few_neighbours = 32;
  const double pair_deviation = sqrt(2) * widest_deviation(model, interval);
  /* A list with few neighbours costs next to nothing, so a thin gas gets up to six deviations and misses no pair. */
  const double cheap = cbrt(few_neighbours / (4 * PI / 3 * model->density.neighbours)) - model->cutoff;
  const double least =
      fmax(fmin(cheap, 6 * pair_deviation), rare_displacement(model, interval) - SAFE_DEPTH * model->cutoff);
  int64_t fails = (int64_t)ceil(fmin(fmax(least, 0) / RESOLUTION, 1e15)) - 1;
  int64_t holds = fails + 1 + (int64_t)fmin(12 * pair_deviation / RESOLUTION, 1e15);
  while (holds - fails > 1) {
    const int64_t middle = (fails + holds) / 2;
    *(keeps_tolerance(model, interval, model->cutoff + (double)middle * RESOLUTION, excess, share) ? &holds : &fails) =
        middle;
  }
  return model->cutoff + (double)holds * RESOLUTION;
}

/* An input's own rlist is meant for clusters of four atoms. A pair just beyond it is still listed if any of the sixteen
 * pairs of its two clusters is within, so such a list misses at least a sixteenth of what one of atoms does. */
static ListError choose_tolerance(const BufferModel *model) {
  const Parameters *run = model->parameters;
  if (run->verlet_buffer_tolerance > 0) {
    const double pressure = run->verlet_buffer_pressure_tolerance;
    return (ListError){run->verlet_buffer_tolerance, pressure > 0 ? pressure : INFINITY};
  }
  const double share = 1.0 / 16;
  const double shortened = fmax(run->rcoulomb - model->cutoff, 0); /* by another splitting */
  const ListError own = buffers_error(model, max_int(run->nstlist, 1), fmax(run->rlist - shortened, model->cutoff), 0);
  return (ListError){fmax(LEAST_TOLERANCE.drift, fmin(share * own.drift, DEFAULT_TOLERANCE.drift)),
                     fmax(LEAST_TOLERANCE.pressure, fmin(share * own.pressure, DEFAULT_TOLERANCE.pressure))};
}

saltus_status buffers_create(const RunInput *input, const Splitting *splitting, Arena *arena, BufferModel *model,
                             saltus_error *error) {
  *model = (BufferModel){.parameters = &input->parameters,
                         .cutoff = splitting_pair_cutoff(splitting, &input->parameters),
                         .temperature = conditions_temperature(input)};
  TRY(pair_tail_create(input, splitting, arena, &model->tail, error));
  Arena scratch = {0};
  saltus_status status = atom_classes_find(input, &model->tail, &scratch, &model->classes, error);
  if (status == SALTUS_OK) status = conditions_density(&input->state, model->cutoff, &scratch, &model->density, error);
  arena_release(&scratch);
  if (status == SALTUS_OK) model->tolerance = choose_tolerance(model);
  return status;
}
