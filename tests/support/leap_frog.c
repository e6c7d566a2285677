#include "support/leap_frog.h"

#include <math.h>
#include <string.h>

#include "base/units.h"
#include "support/all_pairs.h"

enum { MAX_GROUPS = 8 };

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declared names. */
#define EACH_AXIS(d) for (int d = 0; (d) < 3; (d)++)
#define EACH_ATOM(i) for (int i = 0; (i) < run->count; (i)++)
#define EACH_LOWER(i, j) EACH_AXIS(i) for (int j = 0; (j) <= (i); (j)++)
/* NOLINTEND(bugprone-macro-parentheses) */

typedef struct Tensor {
  double m[3][3];
} Tensor;

typedef struct Run {
  const RunInput *input;
  const Parameters *p;
  const Atom *atoms;
  int count, rod_count;
  Rod *rods;

  int64_t step;
  Box box;
  double (*x)[3], (*v)[3];
  double friction[MAX_GROUPS];
  Tensor half_kinetic[MAX_GROUPS], box_velocity, pressure;
  double temperature[MAX_GROUPS];
} Run;

int mixture_rods(Arena *arena, const RunInput *input, Rod **rods) {
  const TermList *bonds = &mixture_molecule(input)->terms[INTERACTION_CONSTRAINT];
  const TermList *waters = &mixture_molecule(input)->terms[INTERACTION_SETTLE];
  const InteractionParameters *parameters = input->topology.parameters;
  Rod *next = *rods = test_memory(arena, bonds->count + 3 * waters->count, sizeof(Rod));
  for (size_t t = 0; t < (size_t)bonds->count; t++)
    *next++ = (Rod){{bonds->atoms[2 * t], bonds->atoms[2 * t + 1]}, parameters[bonds->parameter[t]].constraint.length};
  for (size_t t = 0; t < (size_t)waters->count; t++) {
    const InteractionParameters *shape = &parameters[waters->parameter[t]];
    EACH_AXIS(side) {
      *next++ = (Rod){{waters->atoms[3 * t + side], waters->atoms[3 * t + (side + 1) % 3]},
                      side == 1 ? shape->settle.d_hh : shape->settle.d_oh};
    }
  }
  return (int)(next - *rods);
}

static double dot(const double a[3], const double b[3]) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

void rods_expect(const RunInput *input, const Shot *shot, double tolerance) {
  Arena arena = {0};
  Rod *rods = NULL;
  const int count = mixture_rods(&arena, input, &rods);
  assert_true(count > 0);
  for (const Rod *rod = rods; rod < rods + count; rod++) {
    double d[3];
    shot_difference(shot, rod->atom[0], rod->atom[1], d);
    NEAR(sqrt(dot(d, d)) / rod->length, 1, tolerance);
  }
  arena_release(&arena);
}

static double trace(Tensor a) {
  return a.m[0][0] + a.m[1][1] + a.m[2][2];
}

static int group_of(const Run *run, GroupKind kind, int atom) {
  return topology_group_of(&run->input->topology, kind, atom);
}

static bool is_free(const Run *run, int atom, int d) {
  return run->p->freeze_group_count == 0 || !run->p->freezedim[group_of(run, GROUP_FREEZE, atom)][d];
}

static bool is_due(const Run *run, int interval, int phase) {
  return (run->step + interval - phase) % interval == 0;
}

static void measure_kinetic(Run *run) {
  memset(run->half_kinetic, 0, sizeof run->half_kinetic);
  EACH_ATOM(i) EACH_AXIS(a) EACH_AXIS(b) {
    run->half_kinetic[group_of(run, GROUP_TEMPERATURE, i)].m[a][b] +=
        run->atoms[i].mass * run->v[i][a] * run->v[i][b] / 2;
  }
}

static double target_temperature(const TemperatureGroup *group, double time) {
  if (group->annealing == ANNEALING_NO) return group->ref_t;
  const double *times = group->annealing_time;
  const double *temperatures = group->annealing_temp;
  const int last = group->annealing_npoints - 1;
  if (group->annealing == ANNEALING_PERIODIC) time = fmod(time, times[last]);
  for (int k = 0; k < last; k++) {
    if (time <= times[k + 1])
      return temperatures[k] + (temperatures[k + 1] - temperatures[k]) * (time - times[k]) / (times[k + 1] - times[k]);
  }
  return temperatures[last];
}

/* v(n + 1/2) = (scale v - drag v + f dt / m) / (1 + drag) */
static void thermostat(Run *run, int g, double *scale, double *drag) {
  const Parameters *p = run->p;
  const TemperatureGroup *group = &p->temperature_groups[g];
  *scale = 1;
  *drag = 0;
  if (p->tcoupl == TCOUPL_NO || !is_due(run, p->nsttcouple, 1) || group->tau_t < 0) return;
  const double period = p->nsttcouple * p->dt;
  const double target = target_temperature(group, p->tinit + (double)run->step * p->dt);
  const double now = 2 * trace(run->half_kinetic[g]) / (BOLTZMANN * group->degrees_of_freedom);
  if (p->tcoupl == TCOUPL_BERENDSEN) {
    *scale = fmin(fmax(sqrt(1 + period / group->tau_t * (target / now - 1)), 0.8), 1.25);
  } else {
    run->friction[g] += period * pow(2 * PI / group->tau_t, 2) * (now - target) / target_temperature(group, p->tinit);
    *drag = period * run->friction[g] / 2;
  }
}

/* box^-1 a, for lower triangles. */
static Tensor over_box(const Box *box, Tensor a) {
  EACH_AXIS(i) EACH_AXIS(j) {
    for (int k = 0; k < i; k++) a.m[i][j] -= box->m[i][k] * a.m[k][j];
    a.m[i][j] /= box->m[i][i];
  }
  return a;
}

static int tied_axes(const Parameters *p) {
  return p->pcoupltype == PCOUPLTYPE_ISOTROPIC ? 3 : p->pcoupltype == PCOUPLTYPE_ANISOTROPIC ? 1 : 2;
}

static void tie(const Parameters *p, Tensor *a) {
  double mean = 0;
  for (int d = 0; d < tied_axes(p); d++) mean += a->m[d][d] / tied_axes(p);
  for (int d = 0; d < tied_axes(p); d++) a->m[d][d] = mean;
}

/* Returns the strain of one period. Tied axes need a rectangular box here. */
static Tensor parrinello_rahman(Run *run) {
  const Parameters *p = run->p;
  const Box *box = &run->box;
  const Tensor inverse = over_box(box, (Tensor){{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}});
  const double longest = fmax(box->m[0][0], fmax(box->m[1][1], box->m[2][2]));
  Tensor push = {0};
  EACH_AXIS(i) EACH_AXIS(j) EACH_AXIS(k) {
    push.m[i > j ? i : j][i > j ? j : i] += inverse.m[k][i] * (run->pressure.m[k][j] - p->ref_p[k][j]);
  }
  EACH_AXIS(d) push.m[d][d] /= box->m[d][d];
  tie(p, &push);
  EACH_AXIS(d) push.m[d][d] *= box->m[d][d];
  Tensor change = {0};
  EACH_LOWER(i, j) {
    const double inverse_mass = 4 * PI * PI * p->compressibility[i][j] / (3 * p->tau_p * p->tau_p * longest);
    run->box_velocity.m[i][j] += p->nstpcouple * p->dt * box_volume(box) * inverse_mass * push.m[i][j];
    change.m[i][j] = p->nstpcouple * p->dt * run->box_velocity.m[i][j];
  }
  return over_box(box, change);
}

static Tensor berendsen_strain(const Run *run) {
  const Parameters *p = run->p;
  const double rate = p->nstpcouple * p->dt / p->tau_p;
  Tensor felt = run->pressure;
  tie(p, &felt);
  Tensor strain = {0};
  EACH_LOWER(i, j)
  strain.m[i][j] = (i == j ? 1 : 2) * rate * p->compressibility[i][j] * (felt.m[i][j] - p->ref_p[i][j]) / 3;
  if (p->pcoupltype != PCOUPLTYPE_SURFACE_TENSION) return strain;
  const double correction = rate * (p->ref_p[2][2] - felt.m[2][2]);
  strain.m[2][2] = -p->compressibility[2][2] * correction;
  const double tension = p->ref_p[0][0] / ((1 + strain.m[2][2]) * run->box.m[2][2]);
  strain.m[0][0] = strain.m[1][1] =
      rate * p->compressibility[0][0] * (tension - (felt.m[2][2] + correction - felt.m[0][0])) / 2;
  return strain;
}

static void strain_all(Run *run, Tensor strain) {
  for (int i = 0; i < run->count + 3; i++) {
    double *x = i < run->count ? run->x[i] : run->box.m[i - run->count];
    EACH_AXIS(d) {
      if (i >= run->count || is_free(run, i, d))
        x[d] += x[0] * strain.m[0][d] + x[1] * strain.m[1][d] + x[2] * strain.m[2][d];
    }
  }
}

static bool in_water(const Run *run, int atom) {
  return atom < 3 * mixture_molecule(run->input)->terms[INTERACTION_SETTLE].count;
}

/* Only an atom that is frozen along all axes is heavy to the constraints, and not even that in a water. */
static double mobility(const Run *run, int atom) {
  return in_water(run, atom) || is_free(run, atom, 0) || is_free(run, atom, 1) || is_free(run, atom, 2)
             ? 1 / run->atoms[atom].mass
             : 0;
}

static void shake(Run *run, double virial[3][3]) {
  const double dt = run->p->dt;
  for (double worst = 1; worst > 1e-11;) {
    worst = 0;
    for (const Rod *rod = run->rods; rod < run->rods + run->rod_count; rod++) {
      const int i = rod->atom[0];
      const int j = rod->atom[1];
      if (mobility(run, i) + mobility(run, j) == 0) continue;
      double old[3];
      double moved[3];
      nearest_image(&run->box, run->x[i], run->x[j], old);
      EACH_AXIS(d) moved[d] = old[d] + dt * (run->v[i][d] - run->v[j][d]);
      const double lack = rod->length * rod->length - dot(moved, moved);
      const double impulse = lack / (2 * dt * dot(old, moved) * (mobility(run, i) + mobility(run, j)));
      const double arm = in_water(run, i) ? 1 : rod->length / sqrt(dot(old, old)); /* as LINCS has it */
      worst = fmax(worst, fabs(lack));
      EACH_AXIS(d) {
        run->v[i][d] += impulse * mobility(run, i) * old[d];
        run->v[j][d] -= impulse * mobility(run, j) * old[d];
        EACH_AXIS(e) virial[d][e] -= impulse / dt * arm * old[d] * old[e] / 2;
      }
    }
  }
}

static void remove_motion(Run *run) {
  const bool shifts = run->p->comm_mode == COMM_LINEAR_ACCELERATION_CORRECTION;
  for (int g = 0; g < (int)fmax(run->input->topology.groups[GROUP_COM_REMOVAL].count, 1); g++) {
    EACH_AXIS(d) {
      double mass = 0;
      double momentum = 0;
      EACH_ATOM(i) {
        if (group_of(run, GROUP_COM_REMOVAL, i) != g) continue;
        mass += run->atoms[i].mass;
        momentum += run->atoms[i].mass * run->v[i][d];
      }
      EACH_ATOM(i) {
        if (group_of(run, GROUP_COM_REMOVAL, i) != g || !is_free(run, i, d)) continue;
        run->v[i][d] -= momentum / mass;
        if (shifts) run->x[i][d] -= momentum / mass * run->p->nstcomm * run->p->dt / 2;
      }
    }
  }
}

static void kick(Run *run, const Exact *exact, Tensor strain) {
  const Parameters *p = run->p;
  double scale[MAX_GROUPS] = {0};
  double drag[MAX_GROUPS] = {0};
  for (int g = 0; g < p->temperature_group_count; g++) thermostat(run, g, &scale[g], &drag[g]);
  EACH_ATOM(i) {
    const int g = group_of(run, GROUP_TEMPERATURE, i);
    const double v[3] = {run->v[i][0], run->v[i][1], run->v[i][2]};
    EACH_AXIS(d) {
      const double push = p->acceleration_group_count ? p->accelerate[group_of(run, GROUP_ACCELERATION, i)][d] : 0;
      const double pull = exact->f[i][d] / (run->atoms[i].mass * (1 + drag[g])) + push;
      run->v[i][d] =
          ((scale[g] - drag[g]) * v[d] - dot(strain.m[d], v)) / (1 + drag[g]) + is_free(run, i, d) * p->dt * pull;
    }
  }
}

/* The mesh kicks only now and then, and harder. The virial stays that of the plain sum. */
static void kick_with_slow_mesh(Run *run, const Exact *exact) {
  const int factor = run->p->mts_level[1].factor;
  const double extra = (is_due(run, factor, 0) ? factor : 0) - 1;
  double unused[3][3] = {{0}};
  EACH_ATOM(i) EACH_AXIS(d) run->v[i][d] += extra * run->p->dt * exact->mesh_f[i][d] / run->atoms[i].mass;
  shake(run, unused);
}

static void advance(Run *run) {
  const Parameters *p = run->p;
  Arena arena = {0};
  Exact exact = all_pairs(&arena, run->input, &run->box, (const double(*)[3])run->x);
  Tensor strain = {0};
  if (p->pcoupl == PCOUPL_PARRINELLO_RAHMAN && is_due(run, p->nstpcouple, 1)) strain = parrinello_rahman(run);
  kick(run, &exact, strain);
  shake(run, exact.virial);
  if (p->mts) kick_with_slow_mesh(run, &exact);
  arena_release(&arena);
  EACH_ATOM(i) EACH_AXIS(d) {
    if (!is_free(run, i, d)) run->v[i][d] = 0;
    run->x[i][d] += p->dt * run->v[i][d];
  }

  const Run before = *run;
  measure_kinetic(run);
  EACH_AXIS(a) EACH_AXIS(b) {
    double kinetic = 0;
    for (int g = 0; g < p->temperature_group_count; g++)
      kinetic += (before.half_kinetic[g].m[a][b] + run->half_kinetic[g].m[a][b]) / 2;
    run->pressure.m[a][b] = 2 * BAR_PER_ENERGY_DENSITY * (kinetic - exact.virial[a][b]) / box_volume(&run->box);
  }
  for (int g = 0; g < p->temperature_group_count; g++) {
    run->temperature[g] = (trace(before.half_kinetic[g]) + trace(run->half_kinetic[g])) /
                          (BOLTZMANN * p->temperature_groups[g].degrees_of_freedom);
  }
  if (p->comm_mode != COMM_NONE && is_due(run, p->nstcomm, 0)) remove_motion(run);
  if (p->pcoupl == PCOUPL_BERENDSEN && is_due(run, p->nstpcouple, 0)) strain = berendsen_strain(run);
  strain_all(run, strain);
  run->step++;
}

static void expect_step(Run *run, const Shot *shot) {
  assert_int_equal(run->step, shot->step);
  EACH_LOWER(i, j) NEAR(shot->box.m[i][j], run->box.m[i][j], 5e-6);
  EACH_ATOM(i) {
    double apart[3];
    nearest_image(&run->box, (double[]){shot->x[i][0], shot->x[i][1], shot->x[i][2]}, run->x[i], apart);
    EACH_AXIS(d) NEAR(apart[d], 0, 3e-5);
    EACH_AXIS(d) NEAR(shot->v[i][d], run->v[i][d], 1.5e-3);
  }
  advance(run);
  for (int g = 0; g < run->p->temperature_group_count; g++)
    NEAR(shot->energies.group_temperature[g], run->temperature[g], 0.03);
  /* Constraint forces take up the rounding of positions, which is about half a bar here. */
  EACH_AXIS(a) EACH_AXIS(b) NEAR(shot->energies.pressure[a][b], run->pressure.m[a][b], 1.5);
}

Film leap_frog_expect(Arena *arena, const RunInput *input, int steps) {
  const State *start = &input->state;
  Run *run = &(Run){.input = input,
                    .p = &input->parameters,
                    .atoms = mixture_molecule(input)->atoms,
                    .count = start->atom_count,
                    .step = start->step,
                    .box = start->box,
                    .x = test_memory(arena, start->atom_count, sizeof *run->x),
                    .v = test_memory(arena, start->atom_count, sizeof *run->v)};
  assert_true(input->parameters.temperature_group_count <= MAX_GROUPS);
  run->rod_count = mixture_rods(arena, input, &run->rods);
  EACH_ATOM(i) EACH_AXIS(d) {
    run->x[i][d] = start->x[i][d];
    run->v[i][d] = start->v[i][d];
  }
  measure_kinetic(run);
  const Film film = film_run(arena, input, (Script){.steps = steps});
  for (int s = 0; s < film.count; s++) expect_step(run, &film.shots[s]);
  return film;
}
