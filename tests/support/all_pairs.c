#include "support/all_pairs.h"

#include <math.h>

#include "base/units.h"
#include "ewald/reference.h"

static const double RELATIVE_ERROR = 3e-6; /* of one term */
static const double EWALD_ERROR = 1e-5;    /* of the screened force, relative to Coulomb's */
static const double MESH_ERROR = 1e-4;     /* relative to the root mean square of the mesh's forces */
static const double FORCE_QUANTUM = 1e-4;  /* of the fixed-point sums, for each term */

/* A potential, its slope, and the sizes of the parts that they are sums of. */
typedef struct Radial {
  double v, slope, v_size, slope_size;
} Radial;

static double ewald_beta(const Parameters *p) {
  double beta = 3;
  for (int i = 0; i < 200; i++)
    beta += log(erfc(beta * p->rcoulomb) / p->ewald_rtol) / (2 * beta * pow(p->rcoulomb, 2) + 2);
  return beta;
}

/* r^-n under the input's modifier, as the GROMACS manual gives it. */
static Radial modified_power(const Parameters *p, int n, double r) {
  const double rc = p->rvdw;
  const double r1 = p->rvdw_switch;
  const double w = rc - r1;
  const double t = fmax(r - r1, 0);
  Radial u = {pow(r, -n), -n * pow(r, -n - 1), pow(r, -n), n * pow(r, -n - 1)};
  if (p->vdw_modifier == MODIFIER_POTENTIAL_SHIFT) u.v -= pow(rc, -n);
  if (p->vdw_modifier == MODIFIER_FORCE_SWITCH) {
    const double a = -n * ((n + 4) * rc - (n + 1) * r1) / (pow(rc, n + 2) * w * w);
    const double b = n * ((n + 3) * rc - (n + 1) * r1) / (pow(rc, n + 2) * w * w * w);
    u.v -= a / 3 * (pow(t, 3) - pow(w, 3)) + b / 4 * (pow(t, 4) - pow(w, 4)) + pow(rc, -n);
    u.slope -= a * t * t + b * t * t * t;
  }
  if (p->vdw_modifier == MODIFIER_POTENTIAL_SWITCH) {
    const double s = t / w;
    const double factor = 1 - 10 * pow(s, 3) + 15 * pow(s, 4) - 6 * pow(s, 5);
    u.slope = u.slope * factor + u.v * (-30 * s * s + 60 * pow(s, 3) - 30 * pow(s, 4)) / w;
    u.v *= factor;
  }
  return u;
}

static Radial lennard_jones(const Parameters *p, LennardJones c, double r) {
  const Radial a = modified_power(p, 12, r);
  const Radial b = modified_power(p, 6, r);
  return (Radial){c.c12 * a.v - c.c6 * b.v, c.c12 * a.slope - c.c6 * b.slope, c.c12 * a.v_size + c.c6 * b.v_size,
                  c.c12 * a.slope_size + c.c6 * b.slope_size};
}

/* At r = 0, an atom with itself. */
static Radial coulomb(const Parameters *p, double beta, double charges, bool excluded, double r) {
  const double rc = p->rcoulomb;
  const double shifted = p->coulomb_modifier == MODIFIER_POTENTIAL_SHIFT;
  Radial u = {excluded ? 0 : 1 / r, excluded ? 0 : -1 / (r * r), 1 / (r > 0 ? r : rc), r > 0 ? 1 / (r * r) : 0};
  if (p->coulombtype == COULOMB_PME && r == 0) {
    u.v = -2 * beta / sqrt(PI);
  } else if (p->coulombtype == COULOMB_PME) {
    u.v -= erf(beta * r) / r + (excluded ? 0 : shifted * erfc(beta * rc) / rc);
    u.slope += erf(beta * r) / (r * r) - 2 * beta / sqrt(PI) * exp(-beta * beta * r * r) / r;
    u.slope_size *= 1 + EWALD_ERROR / RELATIVE_ERROR;
  } else if (p->coulombtype == COULOMB_CUTOFF) {
    u.v -= shifted / rc;
  } else {
    const double ratio = p->epsilon_rf == 0 ? 0 : p->epsilon_r / p->epsilon_rf;
    const double k = (1 - ratio) / (2 + ratio) / pow(rc, 3);
    u.v += k * (r * r - rc * rc) - 1 / rc;
    u.slope += 2 * k * r;
  }
  const double scale = COULOMB_FACTOR / p->epsilon_r * charges;
  return (Radial){scale * u.v, scale * u.slope, fabs(scale) * u.v_size, fabs(scale) * u.slope_size};
}

typedef struct Pair {
  int i, j;
  double d[3], r;
  double blur; /* of r, from the rounding of positions */
} Pair;

/* `power` bounds the slope's logarithmic derivative. */
static void add(Exact *exact, InteractionType term, const Pair *pair, Radial u, double cutoff, double power) {
  const bool unsure = fabs(pair->r - cutoff) < pair->blur;
  if (u.v_size == 0 || (pair->r > cutoff && !unsure)) return;
  const double counts = pair->r < cutoff;
  const double slack =
      u.slope_size * (RELATIVE_ERROR + power * pair->blur / pair->r) + FORCE_QUANTUM + unsure * fabs(u.slope);
  exact->energy[term] += counts * u.v;
  exact->energy_slack[term] += (RELATIVE_ERROR * u.v_size + fabs(u.slope) * pair->blur) / 4 + unsure * fabs(u.v);
  exact->f_slack[pair->i] += slack;
  exact->f_slack[pair->j] += slack;
  exact->virial_slack = hypot(exact->virial_slack, slack * (pair->r + cutoff)) + unsure * fabs(u.slope) * pair->r;
  for (int a = 0; a < 3; a++) {
    const double f = -counts * u.slope * pair->d[a] / pair->r;
    exact->f[pair->i][a] += f;
    exact->f[pair->j][a] -= f;
    for (int b = 0; b < 3; b++) exact->virial[a][b] -= f * pair->d[b] / 2;
  }
}

static Pair pair_of(const Box *box, const double (*x)[3], int i, int j) {
  Pair pair = {.i = i, .j = j, .blur = 0x1p-22 * fmax(fmax(box->m[0][0], box->m[1][1]), box->m[2][2])};
  nearest_image(box, x[i], x[j], pair.d);
  pair.r = sqrt(pair.d[0] * pair.d[0] + pair.d[1] * pair.d[1] + pair.d[2] * pair.d[2]);
  return pair;
}

static bool are_excluded(const Exclusions *exclusions, int i, int j) {
  for (int64_t e = exclusions->start[i]; e < exclusions->start[i + 1]; e++) {
    if (exclusions->atoms[e] == j) return true;
  }
  return false;
}

static void add_pairs(Exact *exact, const RunInput *input, const Box *box, const double (*x)[3]) {
  const Parameters *p = &input->parameters;
  const MoleculeType *molecule = mixture_molecule(input);
  const double beta = ewald_beta(p);
  for (int i = 0; i < molecule->atom_count; i++) {
    const Atom *a = &molecule->atoms[i];
    const double self = coulomb(p, beta, a->charge * a->charge, true, 0).v / 2;
    exact->energy[INTERACTION_COULOMB] += self;
    exact->energy_slack[INTERACTION_COULOMB] += RELATIVE_ERROR / 10 * fabs(self);
    for (int j = 0; j < i; j++) {
      const Atom *b = &molecule->atoms[j];
      const Pair pair = pair_of(box, x, i, j);
      const bool excluded = are_excluded(&molecule->exclusions, i, j);
      if (!excluded && pair.r > p->rcoulomb + pair.blur) continue;
      const double reach = excluded && p->coulombtype == COULOMB_PME ? pair.r + 1 : p->rcoulomb;
      add(exact, INTERACTION_COULOMB, &pair, coulomb(p, beta, a->charge * b->charge, excluded, pair.r), reach, 2);
      if (excluded) continue;
      const LennardJones c = input->topology.lj[a->type * input->topology.type_count + b->type];
      add(exact, INTERACTION_LJ, &pair, lennard_jones(p, c, pair.r), p->rvdw, 13);
      exact->pair_count++;
    }
  }
}

static void add_bonds(Exact *exact, const RunInput *input, const Box *box, const double (*x)[3]) {
  const TermList *bonds = &mixture_molecule(input)->terms[INTERACTION_BOND];
  for (size_t t = 0; t < (size_t)bonds->count; t++) {
    const Pair pair = pair_of(box, x, bonds->atoms[2 * t], bonds->atoms[2 * t + 1]);
    const double k = input->topology.parameters[bonds->parameter[t]].harmonic.k;
    const double stretch = pair.r - input->topology.parameters[bonds->parameter[t]].harmonic.x0;
    const Radial u = {k * stretch * stretch / 2, k * stretch, k * (fabs(stretch) + 1e-3) * pair.r, k * pair.r};
    add(exact, INTERACTION_BOND, &pair, u, 2 * pair.r, 1);
  }
}

static void add_mesh(Arena *arena, Exact *exact, const RunInput *input, const Box *box, const double (*x)[3]) {
  const Parameters *p = &input->parameters;
  const int count = input->topology.atom_count;
  Sample *sample = test_memory(arena, 1, sizeof *sample);
  Outcome *mesh = test_memory(arena, 1, sizeof *mesh);
  assert_true(count <= SAMPLE_MAX_ATOMS);
  sample->count = count;
  sample->box = *box;
  sample->order = p->pme_order;
  sample->beta = ewald_beta(p);
  sample->factor = COULOMB_FACTOR / p->epsilon_r;
  for (int d = 0; d < 3; d++) {
    sample->size[d] = p->fourier_n[d];
    for (int i = 0; i < count; i++) sample->x[i][d] = x[i][d];
  }
  for (int i = 0; i < count; i++) sample->charge[i] = mixture_molecule(input)->atoms[i].charge;
  reference_pme(sample, mesh);

  exact->mesh_f = mesh->force;
  double squares = 0;
  for (int d = 0; d < 3; d++) {
    for (int i = 0; i < count; i++) exact->f[i][d] += mesh->force[i][d];
    for (int i = 0; i < count; i++) squares += mesh->force[i][d] * mesh->force[i][d];
    for (int i = 0; i < 3; i++) exact->virial[i][d] += mesh->virial[i][d];
  }
  for (int i = 0; i < count; i++) exact->f_slack[i] += MESH_ERROR * sqrt(squares / count);
  exact->energy[INTERACTION_COULOMB_RECIPROCAL] = mesh->energy;
  exact->energy_slack[INTERACTION_COULOMB_RECIPROCAL] = MESH_ERROR / 10 * fabs(mesh->energy);
  exact->virial_slack += MESH_ERROR / 10 * fabs(mesh->energy);
}

Exact all_pairs(Arena *arena, const RunInput *input, const Box *box, const double (*x)[3]) {
  const int count = input->topology.atom_count;
  Exact exact = {.f = test_memory(arena, count, sizeof *exact.f), .f_slack = test_memory(arena, count, sizeof(double))};
  add_pairs(&exact, input, box, x);
  add_bonds(&exact, input, box, x);
  if (input->parameters.coulombtype == COULOMB_PME) add_mesh(arena, &exact, input, box, x);
  for (int term = 0; term < INTERACTION_COUNT; term++) exact.potential += exact.energy[term];
  return exact;
}

static void expect(const Shot *shot, const char *what, int index, double got, double wanted, double slack) {
  if (fabs(got - wanted) <= slack + 1e-6) return;
  fail_msg("At step %d, %s %d is %.9g, not %.9g within %.2g.", (int)shot->step, what, index, got, wanted, slack);
}

Exact all_pairs_of_shot(Arena *arena, const RunInput *input, const Shot *shot) {
  const int count = input->topology.atom_count;
  double(*x)[3] = test_memory(arena, count, sizeof *x);
  for (int i = 0; i < 3 * count; i++) x[i / 3][i % 3] = shot->x[i / 3][i % 3];
  return all_pairs(arena, input, &shot->box, (const double(*)[3])x);
}

void all_pairs_compare(const Exact *exact, const Shot *shot, int atom_count) {
  for (int i = 0; i < atom_count; i++) {
    for (int d = 0; d < 3; d++) expect(shot, "the force on atom", i, shot->f[i][d], exact->f[i][d], exact->f_slack[i]);
  }
  for (int term = 0; term < INTERACTION_POTENTIAL_ENERGY; term++) {
    expect(shot, interaction_info[term].energy_name, term, shot->energies.term[term], exact->energy[term],
           exact->energy_slack[term]);
  }
  for (int i = 0; i < 9; i++) {
    expect(shot, "virial element", i, shot->energies.virial[i / 3][i % 3], exact->virial[i / 3][i % 3],
           exact->virial_slack);
  }
}

int all_pairs_expect(const RunInput *input, const Shot *shot) {
  Arena arena = {0};
  const Exact exact = all_pairs_of_shot(&arena, input, shot);
  all_pairs_compare(&exact, shot, input->topology.atom_count);
  arena_release(&arena);
  return exact.pair_count;
}
