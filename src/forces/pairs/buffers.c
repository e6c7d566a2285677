/* The error of a buffered pair list (Pall and Hess, Comput. Phys. Commun. 184, 2641, 2013). Atoms fly freely, so a
 * pair's distance changes by a Gaussian amount; a pair from outside the list that ends inside the cut-off loses the
 * potential there, taken as its Taylor series at the cut-off. Errors of different kinds of pair never cancel. */
#include "forces/pairs/buffers.h"

#include <math.h>
#include <string.h>

#include "base/units.h"
#include "forces/nonbonded.h"
#include "forces/pairs/atom_classes.h"
#include "forces/pairs/conditions.h"
#include "saltus/kernel.h"

enum { ORDERS = 3, MAX_AGES = 8 };

#define DEFAULT_TOLERANCE ((ListError){0.005, 0.5})
#define LEAST_TOLERANCE ((ListError){1e-8, 1e-5})
#define MOST_MISSED_COLLISIONS 1e-5
#define RESOLUTION 0.001 /* nm */

struct BufferModel {
  const Parameters *parameters;
  int atom_count;
  AtomClasses classes;
  double dispersion[ORDERS], repulsion[ORDERS], coulomb[ORDERS]; /* -V', V'' and -V''' at the cut-off */
  double cutoff, temperature;
  Density density;
  ListError tolerance;
};

/* ---- The potentials ---- */

#define SLOPE_STEP 1e-4

/* From V' at the cut-off less SLOPE_STEP, at it, and beyond it. */
static void differentiate(const double slopes[3], double scale, double derivatives[ORDERS]) {
  derivatives[0] = -scale * slopes[1];
  derivatives[1] = scale * (slopes[2] - slopes[0]) / (2 * SLOPE_STEP);
  derivatives[2] = -scale * (slopes[2] - 2 * slopes[1] + slopes[0]) / (SLOPE_STEP * SLOPE_STEP);
}

static void expand_potentials(BufferModel *model) {
  const VdwShape vdw = vdw_shape(model->parameters);
  const CoulombShape coulomb = coulomb_shape(model->parameters);
  double slopes[3][3];
  for (int i = 0; i < 3; i++) {
    vdw_shape_at(&vdw, 6, vdw.cutoff + (i - 1) * SLOPE_STEP, &slopes[0][i]);
    vdw_shape_at(&vdw, 12, vdw.cutoff + (i - 1) * SLOPE_STEP, &slopes[1][i]);
    const double r = coulomb.cutoff + (i - 1) * SLOPE_STEP;
    const double z = coulomb.beta * r;
    slopes[2][i] = 2 * coulomb.k_rf * r - (erfc(z) + 2 / sqrt(PI) * z * exp(-z * z)) / (r * r);
  }
  differentiate(slopes[0], -1, model->dispersion);
  differentiate(slopes[1], 1, model->repulsion);
  differentiate(slopes[2], coulomb.factor, model->coulomb);
  model->coulomb[2] = 0; /* The tolerance is defined with GROMACS's estimate, which ends at the second order. */
}

/* ---- The estimate ---- */

/* Variances of a displacement along one axis: of free flight, and of rotation about a constraint's centre of mass. */
typedef struct Spread {
  double flight, rotation;
} Spread;

/* Of a free atom of unit mass. */
static double unit_variance(const BufferModel *model, double steps) {
  const Parameters *run = model->parameters;
  const double time = steps * run->dt;
  if (run->integrator != INTEGRATOR_BD) return BOLTZMANN * model->temperature * time * time;
  double tau = 0;
  for (int g = 0; g < run->temperature_group_count; g++) tau = fmax(tau, run->temperature_groups[g].tau_t);
  return 2 * BOLTZMANN * model->temperature * time * (run->bd_fric > 0 ? 1 / run->bd_fric : tau);
}

static Spread spread_of(const Mobility *atom, double unit) {
  const double mass = (double)atom->mass + atom->partner_mass;
  if (atom->partner_mass == 0) return (Spread){unit / mass, 0};
  /* The chord falls behind the arc: a rational bound on its mean square, held at its peak. */
  const double arm = (double)atom->length * atom->partner_mass / mass;
  const double angle2 = fmin(unit * atom->partner_mass / (mass * atom->mass * arm * arm), sqrt(22.5));
  return (Spread){unit / mass, arm * arm * angle2 / (1 + angle2 / 3 + angle2 * angle2 / 22.5)};
}

/* With X the amount by which a pair closes in, depth[n] is the mean of max(X - buffer, 0)^(n + 1) / (n + 1)!. */
static void penetrations(const Spread atoms[2], double variance, double buffer, double depth[ORDERS + 1]) {
  memset(depth, 0, (ORDERS + 1) * sizeof *depth);
  if (buffer * buffer >= 100 * variance) return;
  /* Rotation in a random plane has an erfc for its density along an axis. The Gaussian that touches that where it
   * matters is scaled and shifted. */
  double scale = 1;
  double reach = buffer;
  for (int i = 0; i < 2; i++) {
    if (atoms[i].rotation == 0) continue;
    const double sigma = sqrt(atoms[i].rotation);
    const double z = buffer * sigma / variance;
    const double tail = erfc(z / sqrt(2));
    const double hazard = sqrt(2 / PI) * exp(-z * z / 2) / tail;
    reach += sigma * (hazard - z);
    scale *= PI / 2 * tail * exp(hazard * hazard / 2);
  }
  double before = scale * exp(-reach * reach / (2 * variance)) / sqrt(2 * PI * variance);
  double last = scale * erfc(reach / sqrt(2 * variance)) / 2;
  for (int n = 0; n <= ORDERS; n++) {
    depth[n] = (variance * before - reach * last) / (n + 1);
    before = last;
    last = depth[n];
  }
}

/* For each atom, the energy that a list of this age misses or, with `force`, the Lennard-Jones force. The Coulomb
 * forces that it misses cancel in the pressure. */
static double missed(const BufferModel *model, double age, double radius, bool force) {
  const double unit = unit_variance(model, age);
  const Parameters *run = model->parameters;
  double total = 0;
  for (int a = 0; a < model->classes.count; a++) {
    for (int b = 0; b <= a; b++) {
      const Spread atoms[2] = {spread_of(&model->classes.mobility[a], unit),
                               spread_of(&model->classes.mobility[b], unit)};
      const double variance = atoms[0].flight + atoms[0].rotation + atoms[1].flight + atoms[1].rotation;
      double depth[ORDERS + 1];
      PairSum each = {0};
      penetrations(atoms, variance, fmax(radius - run->rvdw, 0), depth);
      for (int n = 0; n < ORDERS; n++) {
        each.c6 += model->dispersion[n] * depth[force ? n : n + 1];
        each.c12 += model->repulsion[n] * depth[force ? n : n + 1];
      }
      if (!force && run->rcoulomb != run->rvdw) penetrations(atoms, variance, fmax(radius - run->rcoulomb, 0), depth);
      for (int n = 0; n < ORDERS && !force; n++) each.charges += model->coulomb[n] * depth[n + 1];

      const double shell = 4 * PI * (radius + sqrt(variance)) * (radius + sqrt(variance));
      for (const PairSum *sum = model->classes.sums[a][b]; sum < model->classes.sums[a][b] + SIGNS; sum++) {
        total += shell * fabs(sum->c6 * each.c6 + sum->c12 * each.c12 + sum->charges * each.charges);
      }
    }
  }
  return total * model->density.local / model->atom_count / model->atom_count;
}

typedef double Measure(const BufferModel *model, int interval, double radius);

static double drift_error(const BufferModel *model, int interval, double radius) {
  return missed(model, interval - 1, radius, false) / (interval * model->parameters->dt);
}

/* The mean over the list's life, by trapezoids, which overestimate a convex curve. It is the trace of the pressure
 * tensor, and so a bound on each of its components. */
static double pressure_error(const BufferModel *model, int interval, double radius) {
  const int ages = min_int(interval - 1, MAX_AGES);
  const double width = (interval - 1.0) / ages;
  double sum = 0;
  for (int i = 1; i <= ages; i++) sum += (i < ages ? width : (width + 1) / 2) * missed(model, i * width, radius, true);
  return sum / interval * model->parameters->rvdw * model->density.local * BAR_PER_ENERGY_DENSITY;
}

/* The largest standard deviation of the change in a pair's distance. */
static double widest_spread(const BufferModel *model, int interval) {
  double variance = 0;
  for (int c = 0; c < model->classes.count; c++) {
    const Spread spread = spread_of(&model->classes.mobility[c], unit_variance(model, interval - 1));
    variance = fmax(variance, 2 * (spread.flight + spread.rotation));
  }
  return sqrt(variance);
}

/* In a gas few pairs are near the cut-off, so the drift allows a thin buffer, and a pair may fly from outside the list
 * into the repulsive core, of which the Taylor series knows nothing. This is the share of collisions that are fast
 * enough for that, by the flux-weighted Maxwell distribution, and meet no third atom on the way. */
static double missed_collisions(const BufferModel *model, int interval, double radius) {
  const double contact = 0.4 * model->cutoff; /* a cut-off is about 2.5 diameters */
  const double path = radius - contact;
  const double energy = pow(path / widest_spread(model, interval), 2) / 2;
  return (1 + energy) * exp(-energy - path * PI * contact * contact * model->density.mean);
}

/* The least radius from `low` on with a measure within `limit`. Beyond ten deviations nothing is missed. */
static double least_radius(const BufferModel *model, Measure *measure, int interval, double limit, double low) {
  if (isinf(limit) || measure(model, interval, low) <= limit) return low;
  int64_t fails = (int64_t)((low - model->cutoff) / RESOLUTION);
  int64_t holds = fails + 1 + (int64_t)fmin(10 * widest_spread(model, interval) / RESOLUTION, 1e15);
  while (holds - fails > 1) {
    const int64_t middle = (fails + holds) / 2;
    *(measure(model, interval, model->cutoff + (double)middle * RESOLUTION) <= limit ? &holds : &fails) = middle;
  }
  return model->cutoff + (double)holds * RESOLUTION;
}

ListError buffers_error(const BufferModel *model, int interval, double radius) {
  if (interval <= 1 || !(unit_variance(model, 1) > 0)) return (ListError){0};
  return (ListError){drift_error(model, interval, radius), pressure_error(model, interval, radius)};
}

double buffers_radius(const BufferModel *model, int interval, double share) {
  const double few_neighbours = 32;
  if (interval <= 1 || !(widest_spread(model, interval) > 0)) return model->cutoff;
  /* A list with few neighbours costs next to nothing, so a thin gas gets up to six deviations and misses no pair. */
  const double cheap = cbrt(few_neighbours / (4 * PI / 3 * model->density.neighbours));
  double radius = fmax(model->cutoff, fmin(cheap, model->cutoff + 6 * widest_spread(model, interval)));
  radius = least_radius(model, missed_collisions, interval, share * MOST_MISSED_COLLISIONS, radius);
  radius = least_radius(model, drift_error, interval, share * model->tolerance.drift, radius);
  return least_radius(model, pressure_error, interval, share * model->tolerance.pressure, radius);
}

/* ---- Other conditions than the input's ---- */

void buffers_heat(BufferModel *model, double temperature) {
  model->temperature = fmax(model->temperature, temperature);
}

Conditions buffers_conditions(const BufferModel *model, const RunInput *input) {
  return (Conditions){conditions_least_temperature(input),
                      fmax(model->atom_count / box_volume(&input->state.box) / model->density.mean, 1)};
}

bool buffers_suffice(const BufferModel *model, Conditions conditions, int interval, double radius, double share) {
  BufferModel changed = *model;
  changed.temperature = conditions.temperature;
  changed.density.local *= conditions.compression;
  changed.density.mean *= conditions.compression;
  if (interval <= 1 || widest_spread(&changed, interval) == 0) return true;
  const ListError error = buffers_error(&changed, interval, radius);
  return error.drift <= share * model->tolerance.drift && error.pressure <= share * model->tolerance.pressure &&
         missed_collisions(&changed, interval, radius) <= share * MOST_MISSED_COLLISIONS;
}

/* ---- Tolerances ---- */

/* The share of atom pairs just beyond `radius` that a list of 4 x 4 clusters leaves out. GROMACS takes a cluster to be
 * a close-packed tetrahedron: of the spheres around its corners, this much of the surface is outside the others. */
static double unlisted_share(const BufferModel *model, double radius) {
  const double d = cbrt(sqrt(2) / model->density.local) / (2 * radius);
  if (d >= 1) return 1;
  const double outside = (1 + (6 * acos(1 / sqrt(3)) * d + sqrt(3) * d * d * (1 + 5 * d * d / 18)) / PI) / 4;
  return outside * outside;
}

static ListError choose_tolerance(const BufferModel *model) {
  const Parameters *run = model->parameters;
  if (run->verlet_buffer_tolerance > 0) {
    const double pressure = run->verlet_buffer_pressure_tolerance;
    return (ListError){run->verlet_buffer_tolerance, pressure > 0 ? pressure : INFINITY};
  }
  const double radius = fmax(run->rlist, model->cutoff);
  const ListError own = buffers_error(model, run->nstlist, radius);
  const double share = unlisted_share(model, radius);
  return (ListError){fmax(LEAST_TOLERANCE.drift, fmin(share * own.drift, DEFAULT_TOLERANCE.drift)),
                     fmax(LEAST_TOLERANCE.pressure, fmin(share * own.pressure, DEFAULT_TOLERANCE.pressure))};
}

ListError buffers_tolerance(const BufferModel *model) {
  return model->tolerance;
}

saltus_status buffers_create(const RunInput *input, Arena *arena, BufferModel **model, saltus_error *error) {
  BufferModel *self = NULL;
  ALLOCATE(arena, self, 1, error);
  self->parameters = &input->parameters;
  self->atom_count = input->topology.atom_count;
  self->cutoff = fmax(input->parameters.rvdw, input->parameters.rcoulomb);
  self->temperature = conditions_temperature(input);
  expand_potentials(self);

  Arena scratch = {0};
  saltus_status status = atom_classes_find(input, &scratch, &self->classes, error);
  if (status == SALTUS_OK) status = conditions_density(&input->state, self->cutoff, &scratch, &self->density, error);
  arena_release(&scratch);
  TRY(status);
  self->tolerance = choose_tolerance(self);
  *model = self;
  return SALTUS_OK;
}
