/* The error of a buffered pair list (Pall and Hess, Comput. Phys. Commun. 184, 2641, 2013). Atoms fly freely, so a
 * pair's distance changes by a Gaussian amount; a pair from outside the list that ends inside the cut-off loses the
 * potential there, taken as its Taylor series at the cut-off. Errors of different kinds of pair never cancel. */
#include "forces/pairs/buffers.h"

#include <math.h>
#include <string.h>

#include "base/units.h"
#include "forces/nonbonded.h"
#include "saltus/kernel.h"

enum { MAX_CLASSES = 20, SIGNS = 3, ORDERS = 3, MAX_AGES = 8 };

#define DEFAULT_TOLERANCE ((ListError){0.005, 0.5})
#define LEAST_TOLERANCE ((ListError){1e-8, 1e-5})
#define FALLBACK_TEMPERATURE 300.0
#define MOST_MISSED_COLLISIONS 1e-5
#define RESOLUTION 0.001 /* nm */

/* How an atom moves. Of its constraints only that to the heaviest partner counts, which errs on the safe side. */
typedef struct Mobility {
  float mass, partner_mass, length;
} Mobility;

/* Sums over the pairs of two classes whose charges multiply to one sign. */
typedef struct PairSum {
  double c6, c12, charges;
} PairSum;

struct BufferModel {
  const Parameters *parameters;
  int atom_count, class_count;
  Mobility classes[MAX_CLASSES]; /* each as mobile as any of its atoms */
  PairSum sums[MAX_CLASSES][MAX_CLASSES][SIGNS];
  double dispersion[ORDERS], repulsion[ORDERS], coulomb[ORDERS]; /* -V', V'' and -V''' at the cut-off */
  double cutoff, temperature;
  double mean_density, density, neighbour_density; /* see measure_density */
  ListError tolerance;
};

/* ---- Classes of atoms ---- */

static void constrain(Mobility *atom, const Mobility *partner, double length) {
  if (length <= 0 || partner->mass <= atom->partner_mass) return;
  atom->partner_mass = partner->mass;
  atom->length = (float)length;
}

/* A linear site moves as the weighted sum of its atoms; any other is taken to move as the lightest of them. */
static void add_site_masses(const Topology *topology, const TermList *terms, InteractionType type, Mobility *atoms) {
  const int size = interaction_info[type].atom_count;
  const bool linear = type == INTERACTION_VSITE_2 || type == INTERACTION_VSITE_3 || type == INTERACTION_VSITE_N;
  for (int t = 0; t < terms->count; t++) {
    const int32_t *members = terms->atoms + (size_t)t * (size_t)size;
    const InteractionParameters *site = &topology->parameters[terms->parameter[t]];
    const double b = type == INTERACTION_VSITE_3 ? site->vsite.b : 0;
    const double weights[] = {type == INTERACTION_VSITE_N ? site->vsite.a : 1 - site->vsite.a - b, site->vsite.a, b};
    double inverse = atoms[*members].mass > 0 ? 1 / atoms[*members].mass : 0;
    for (int i = 1; i < size; i++) {
      const double mass = atoms[members[i]].mass;
      if (mass > 0) inverse = linear ? inverse + weights[i - 1] * weights[i - 1] / mass : fmax(inverse, 1 / mass);
    }
    if (inverse > 0) atoms[*members].mass = (float)(1 / inverse);
  }
}

static void find_mobilities(const RunInput *input, const MoleculeType *molecule, Mobility *atoms) {
  const bool uniform_friction = input->parameters.integrator == INTEGRATOR_BD && input->parameters.bd_fric > 0;
  for (int i = 0; i < molecule->atom_count; i++) {
    const double mass = fmin(molecule->atoms[i].mass, molecule->atoms[i].mass_b);
    atoms[i].mass = (float)(uniform_friction && mass > 0 ? 1 : mass > 0 ? mass : molecule->atoms[i].mass);
  }
  for (InteractionType type = 0; type < INTERACTION_COUNT; type++) {
    const TermList *terms = &molecule->terms[type];
    const InteractionInfo *info = &interaction_info[type];
    if (info->flags & INTERACTION_IS_VIRTUAL_SITE) add_site_masses(&input->topology, terms, type, atoms);
    for (int t = 0; info->flags & INTERACTION_IS_CONSTRAINT && t < terms->count; t++) {
      const int32_t *members = terms->atoms + (size_t)t * (size_t)info->atom_count;
      const double length = input->topology.parameters[terms->parameter[t]].real[0]; /* d_oh for SETTLE */
      for (int i = 1; i < info->atom_count; i++) {
        constrain(&atoms[*members], &atoms[members[i]], length);
        constrain(&atoms[members[i]], &atoms[*members], length);
      }
    }
  }
}

/* Atoms share a class if their numbers differ only in the lowest `coarseness` bits. Returns -1 if there is no room. */
static int join_class(BufferModel *model, Mobility atom, int coarseness) {
  for (int c = 0; c < model->class_count; c++) {
    Mobility *class = &model->classes[c];
    const uint32_t others = (float_bits(atom.partner_mass) ^ float_bits(class->partner_mass)) |
                            (float_bits(atom.length) ^ float_bits(class->length));
    /* The atom's own mass matters most. */
    if (((float_bits(atom.mass) ^ float_bits(class->mass)) | others >> 2) >> coarseness) continue;
    *class = (Mobility){fminf(atom.mass, class->mass), fminf(atom.partner_mass, class->partner_mass),
                        fmaxf(atom.length, class->length)};
    return c;
  }
  if (model->class_count == MAX_CLASSES) return -1;
  model->classes[model->class_count] = atom;
  return model->class_count++;
}

/* The atoms of one class and sign of charge. */
typedef struct Census {
  double charge;
  double *of_type;
} Census;

static bool take_census(BufferModel *model, const Topology *topology, Mobility *const *mobilities, int coarseness,
                        Census *census) {
  model->class_count = 0;
  for (int i = 0; i < MAX_CLASSES * SIGNS; i++) {
    census[i].charge = 0;
    memset(census[i].of_type, 0, (size_t)topology->type_count * sizeof(double));
  }
  for (const MoleculeBlock *block = topology->blocks; block < topology->blocks + topology->block_count; block++) {
    const MoleculeType *molecule = &topology->molecule_types[block->type];
    for (int i = 0; i < molecule->atom_count && block->molecule_count > 0; i++) {
      if (!(mobilities[block->type][i].mass > 0)) continue;
      const int class = join_class(model, mobilities[block->type][i], coarseness);
      if (class < 0) return false;
      const Atom *atom = &molecule->atoms[i];
      Census *entry = &census[class * SIGNS + 1 + (atom->charge > 0) - (atom->charge < 0)];
      entry->charge += block->molecule_count * atom->charge;
      entry->of_type[atom->type] += block->molecule_count;
    }
  }
  return true;
}

/* `field` is room for a value for each type. */
static void sum_pairs(BufferModel *model, const Topology *topology, const Census *census, LennardJones *field) {
  const size_t types = (size_t)topology->type_count;
  for (int i = 0; i < model->class_count * SIGNS; i++) {
    memset(field, 0, types * sizeof *field);
    for (size_t a = 0; a < types; a++) {
      for (size_t b = 0; b < types && census[i].of_type[a] > 0; b++) {
        field[b].c6 += census[i].of_type[a] * topology->lj[a * types + b].c6;
        field[b].c12 += census[i].of_type[a] * topology->lj[a * types + b].c12;
      }
    }
    for (int j = 0; j < model->class_count * SIGNS; j++) {
      /* Each pair comes by twice. */
      const int sign = (i % SIGNS - 1) * (j % SIGNS - 1);
      PairSum *sum = &model->sums[max_int(i, j) / SIGNS][min_int(i, j) / SIGNS][1 + sign];
      sum->charges += census[i].charge * census[j].charge / 2;
      for (size_t b = 0; b < types; b++) {
        sum->c6 += field[b].c6 * census[j].of_type[b] / 2;
        sum->c12 += field[b].c12 * census[j].of_type[b] / 2;
      }
    }
  }
}

static saltus_status classify(BufferModel *model, const RunInput *input, Arena *scratch, saltus_error *error) {
  const Topology *topology = &input->topology;
  Mobility **mobilities = NULL;
  /* NOLINTNEXTLINE(bugprone-sizeof-expression): the elements are pointers */
  ALLOCATE(scratch, mobilities, (size_t)topology->molecule_type_count, error);
  for (int m = 0; m < topology->molecule_type_count; m++) {
    ALLOCATE(scratch, mobilities[m], (size_t)topology->molecule_types[m].atom_count, error);
    find_mobilities(input, &topology->molecule_types[m], mobilities[m]);
  }
  Census census[MAX_CLASSES * SIGNS];
  for (size_t i = 0; i < COUNT_OF(census); i++)
    ALLOCATE(scratch, census[i].of_type, (size_t)topology->type_count, error);
  int coarseness = 18; /* masses within 3% */
  while (!take_census(model, topology, mobilities, coarseness, census)) coarseness++;
  LennardJones *field = NULL;
  ALLOCATE(scratch, field, (size_t)topology->type_count, error);
  sum_pairs(model, topology, census, field);
  return SALTUS_OK;
}

/* ---- The state and the potentials ---- */

/* Counts atoms in cells as wide as the cut-off, so that empty space does not dilute a droplet. `density` is the mean
 * over atoms of that in their cell; `neighbour_density` leaves out the atom itself. Only occupied cells take memory. */
static saltus_status measure_density(BufferModel *model, const State *state, Arena *scratch, saltus_error *error) {
  const double most_density = 1000; /* ten times water's: more is an overlap that cannot last */
  const double(*box)[3] = state->box.m;
  double cells[3];
  for (int d = 0; d < 3; d++) cells[d] = fmin(fmax(round(box[d][d] / model->cutoff), 1), 0x1p20);
  const double cell_count = cells[0] * cells[1] * cells[2];
  int bits = 1;
  while (ldexp(1, bits) < 2 * fmin(cell_count, state->atom_count)) bits++;
  struct {
    uint64_t cell, atoms;
  } *table = NULL;
  ALLOCATE(scratch, table, (size_t)1 << bits, error);

  double neighbours = 0;
  for (int i = 0; i < state->atom_count; i++) {
    double x[3] = {state->x[i][0], state->x[i][1], state->x[i][2]};
    uint64_t cell = 0;
    for (int d = 2; d >= 0; d--) {
      double place = x[d] / box[d][d];
      if (!(place >= 0 && place < 1)) {
        const double turns = floor(place);
        for (int e = 0; e < d; e++) x[e] -= turns * box[d][e];
        place = place - turns < 1 ? place - turns : 0;
      }
      cell = cell << 20 | (uint32_t)(place * cells[d]);
    }
    size_t slot = cell * 0x9E3779B97F4A7C15U >> (64 - bits);
    while (table[slot].atoms && table[slot].cell != cell) slot = (slot + 1) & (((size_t)1 << bits) - 1);
    table[slot].cell = cell;
    neighbours += 2.0 * (double)table[slot].atoms++ / state->atom_count;
  }
  const double volume = box_volume(&state->box);
  model->mean_density = state->atom_count / volume;
  model->density = fmax(model->mean_density, fmin((neighbours + 1) * cell_count / volume, most_density));
  model->neighbour_density = fmax(model->mean_density, fmin(neighbours * cell_count / volume, most_density));
  return SALTUS_OK;
}

static double degrees_of_freedom(const RunInput *input) {
  double freedom = 0;
  for (int g = 0; g < input->parameters.temperature_group_count; g++) {
    freedom += input->parameters.temperature_groups[g].degrees_of_freedom;
  }
  return freedom > 0 ? freedom : 3.0 * input->topology.atom_count;
}

static double initial_temperature(const RunInput *input) {
  const Topology *topology = &input->topology;
  const float *v = *input->state.v;
  double twice_kinetic = 0;
  for (const MoleculeBlock *block = topology->blocks; block < topology->blocks + topology->block_count; block++) {
    const MoleculeType *molecule = &topology->molecule_types[block->type];
    for (int copy = 0; copy < block->molecule_count; copy++) {
      for (int i = 0; i < molecule->atom_count; i++, v += 3) {
        twice_kinetic += molecule->atoms[i].mass * ((double)v[0] * v[0] + (double)v[1] * v[1] + (double)v[2] * v[2]);
      }
    }
  }
  return twice_kinetic / (BOLTZMANN * degrees_of_freedom(input));
}

/* The highest that a thermostat asks for, or 0. */
static double reference_temperature(const Parameters *run) {
  const bool stochastic = run->integrator == INTEGRATOR_SD || run->integrator == INTEGRATOR_BD;
  double reference = 0;
  for (int g = 0; g < run->temperature_group_count && (stochastic || run->tcoupl != TCOUPL_NO); g++) {
    const TemperatureGroup *group = &run->temperature_groups[g];
    if (group->tau_t < 0) continue;
    reference = fmax(reference, group->ref_t);
    for (int i = 0; group->annealing != ANNEALING_NO && i < group->annealing_npoints; i++) {
      reference = fmax(reference, group->annealing_temp[i]);
    }
  }
  return reference;
}

/* The velocities decide if there is no thermostat, or if they are far hotter. Atoms at rest say nothing of the energy
 * that their positions will release, so they count as at room temperature. */
static double choose_temperature(const RunInput *input) {
  const double reference = reference_temperature(&input->parameters);
  const double initial = initial_temperature(input);
  const double temperature = initial > 1.2 * reference ? initial : reference;
  return temperature > 0 ? temperature : FALLBACK_TEMPERATURE;
}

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
  for (int a = 0; a < model->class_count; a++) {
    for (int b = 0; b <= a; b++) {
      const Spread atoms[2] = {spread_of(&model->classes[a], unit), spread_of(&model->classes[b], unit)};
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
      for (const PairSum *sum = model->sums[a][b]; sum < model->sums[a][b] + SIGNS; sum++) {
        total += shell * fabs(sum->c6 * each.c6 + sum->c12 * each.c12 + sum->charges * each.charges);
      }
    }
  }
  return total * model->density / model->atom_count / model->atom_count;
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
  return sum / interval * model->parameters->rvdw * model->density * BAR_PER_ENERGY_DENSITY;
}

/* The largest standard deviation of the change in a pair's distance. */
static double widest_spread(const BufferModel *model, int interval) {
  double variance = 0;
  for (int c = 0; c < model->class_count; c++) {
    const Spread spread = spread_of(&model->classes[c], unit_variance(model, interval - 1));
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
  return (1 + energy) * exp(-energy - path * PI * contact * contact * model->mean_density);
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
  const double cheap = cbrt(few_neighbours / (4 * PI / 3 * model->neighbour_density));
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
  const double chance = 4 * sqrt(2 / degrees_of_freedom(input));
  return (Conditions){fmax(reference_temperature(&input->parameters), initial_temperature(input) / (1 + chance)),
                      fmax(model->atom_count / box_volume(&input->state.box) / model->mean_density, 1)};
}

bool buffers_suffice(const BufferModel *model, Conditions conditions, int interval, double radius, double share) {
  BufferModel changed = *model;
  changed.temperature = conditions.temperature;
  changed.density *= conditions.compression;
  changed.mean_density *= conditions.compression;
  if (interval <= 1 || widest_spread(&changed, interval) == 0) return true;
  const ListError error = buffers_error(&changed, interval, radius);
  return error.drift <= share * model->tolerance.drift && error.pressure <= share * model->tolerance.pressure &&
         missed_collisions(&changed, interval, radius) <= share * MOST_MISSED_COLLISIONS;
}

/* ---- Tolerances ---- */

/* The share of atom pairs just beyond `radius` that a list of 4 x 4 clusters leaves out. GROMACS takes a cluster to be
 * a close-packed tetrahedron: of the spheres around its corners, this much of the surface is outside the others. */
static double unlisted_share(const BufferModel *model, double radius) {
  const double d = cbrt(sqrt(2) / model->density) / (2 * radius);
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
  self->temperature = choose_temperature(input);
  expand_potentials(self);

  Arena scratch = {0};
  saltus_status status = classify(self, input, &scratch, error);
  if (status == SALTUS_OK) status = measure_density(self, &input->state, &scratch, error);
  arena_release(&scratch);
  TRY(status);
  self->tolerance = choose_tolerance(self);
  *model = self;
  return SALTUS_OK;
}
