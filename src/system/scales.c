#include "system/scales.h"

#include "base/units.h"
#include "system/sums.h"

/* In kJ/(mol nm). The usual units serve pair forces from argon's, 70, to beyond those of molten oxides. Any other
 * system gets the units that make its own look like water's. */
static const double LEAST_USUAL_FORCE = 32, MOST_USUAL_FORCE = 65536, WATER_FORCE = 256;
static const double LEAST_LONGEST_STEP = 1; /* nm */
/* No sound force is more than this share of the one that blows an atom up in one step. */
static const double SOUND_SHARE = 1.0 / 16;
/* Pair forces in units this much coarser than they should be still have six digits. */
static const float MOST_COARSENING = 256;
enum { MOST_SHIFT = 60 };

/* The slope at sigma. A potential without that zero is taken at the distance of neighbours. */
static double lennard_jones_force(LennardJones lj, double cutoff, double spacing) {
  const double r = fmin(lj.c6 > 0 && lj.c12 > 0 ? pow(lj.c12 / lj.c6, 1.0 / 6) : spacing, cutoff);
  return r > 0 ? 6 * fmax(fabs(lj.c12) / pow(r, 13), fabs(lj.c6) / pow(r, 7)) : 0;
}

/* For each type in use, its force with the strongest partner. `forces` starts as zeros, and so does `used`. */
static void find_type_forces(const RunInput *input, const FlatAtoms *atoms, double spacing, bool *used,
                             double *forces) {
  const size_t types = (size_t)input->topology.type_count;
  for (int i = 0; i < atoms->count; i++) used[atoms->type[i]] = used[atoms->type_b[i]] = true;
  for (size_t a = 0; a < types; a++) {
    for (size_t b = 0; used[a] && b < types; b++) {
      if (!used[b]) continue;
      const LennardJones lj = input->topology.lj[a * types + b];
      forces[a] = fmax(forces[a], lennard_jones_force(lj, input->parameters.rvdw, spacing));
    }
  }
}

/* fmax is a call. */
static double larger(double a, double b) {
  return a > b ? a : b;
}

/* The mean over the atoms of the force from a close neighbour. */
static saltus_status find_pair_force(const RunInput *input, const FlatAtoms *atoms, double *mean, saltus_error *error) {
  SCRATCH_ARENA(scratch);
  const Parameters *p = &input->parameters;
  const double spacing = fmin(cbrt(box_volume(&input->state.box) / atoms->count), p->rcoulomb);
  const double coulomb = p->epsilon_r > 0 && spacing > 0 ? COULOMB_FACTOR / (p->epsilon_r * spacing * spacing) : 0;
  NEW(scratch, bool, used, input->topology.type_count, error);
  NEW(scratch, double, of_type, input->topology.type_count, error);
  find_type_forces(input, atoms, spacing, used, of_type);
  *mean = 0;
  for (int i = 0; i < atoms->count; i++) {
    const double charge = larger(fabsf(atoms->charge_a[i]), fabsf(atoms->charge_b[i]));
    *mean += (larger(of_type[atoms->type[i]], of_type[atoms->type_b[i]]) + coulomb * charge * charge) / atoms->count;
  }
  return SALTUS_OK;
}

/* The geometric mean, on which a few atoms that are held by a huge mass have little effect. */
static double typical_mass(const FlatAtoms *atoms) {
  double logarithms = 0;
  int count = 0;
  for (int i = 0; i < atoms->count; i++) {
    logarithms += atoms->mass[i] > 0 ? log((double)atoms->mass[i]) : 0;
    count += atoms->mass[i] > 0;
  }
  return count > 0 ? exp(logarithms / count) : 0;
}

/* Whether anything but the pairs, or heat far above their energy, may give a force. */
static bool has_other_forces(const RunInput *input, const FlatAtoms *atoms, double pair_energy) {
  const Parameters *p = &input->parameters;
  bool has = p->nwall > 0 || p->pcoupl != PCOUPL_NO || p->acceleration_group_count > 1 || parameters_deform(p);
  for (int d = 0; d < 3; d++) has |= p->acceleration_group_count && p->accelerate[0][d] != 0;
  for (InteractionType type = 0; type < INTERACTION_COUNT; type++)
    has |= interaction_info[type].flags & INTERACTION_IS_POTENTIAL && topology_term_count(&input->topology, type) > 0;
  const double hot = 1024 * pair_energy;
  for (const TemperatureGroup *g = p->temperature_groups; g < p->temperature_groups + p->temperature_group_count; g++)
    has |= g->annealing != ANNEALING_NO || BOLTZMANN * g->ref_t > hot;
  for (int i = 0; input->state.v && i < 3 * atoms->count; i++)
    has |= atoms->mass[i / 3] * pow(input->state.v[i / 3][i % 3], 2) > hot;
  return has;
}

static double blow_up_force(const Scales *scales, double mass, double dt) {
  return mass * scales->longest_step / (dt * dt);
}

/* The power of two at or below `ratio`. */
static float shift_for(double ratio) {
  return (float)exp2(fmax(fmin(floor(log2(ratio)), MOST_SHIFT), -MOST_SHIFT));
}

saltus_status scales_choose(const RunInput *input, bool has_bias, const FlatAtoms *atoms, Scales *scales,
                            saltus_error *error) {
  const Parameters *p = &input->parameters;
  double pair_force = 0;
  TRY(find_pair_force(input, atoms, &pair_force, error));

  /* A step longer than the cut-off passes through neighbours unseen. Without pair forces, only the box has a size. */
  const double(*box)[3] = input->state.box.m;
  const double length = pair_force > 0 ? p->rcoulomb : fmax(box[0][0], fmax(box[1][1], box[2][2]));
  scales->longest_step = fmax(length, LEAST_LONGEST_STEP);

  const bool is_usual = pair_force >= LEAST_USUAL_FORCE && pair_force <= MOST_USUAL_FORCE;
  float shift = is_usual ? 1 : shift_for(WATER_FORCE / pair_force);
  scales->staged_force = USUAL_FORCE_SCALE / UNITS_PER_STAGED_UNIT * (pair_force > 0 ? shift : 1);
  /* Bonds, biases and heat may be far stronger than weak pairs, but not stronger than the time step allows. */
  const double mass = shift > 1 && p->dt > 0 ? typical_mass(atoms) : 0;
  if (mass > 0) {
    const double room = CUT_FORCE_UNITS / USUAL_FORCE_SCALE / (SOUND_SHARE * blow_up_force(scales, mass, p->dt));
    const float least = has_bias || has_other_forces(input, atoms, pair_force * p->rcoulomb) || !(pair_force > 0)
                            ? 1
                            : shift / MOST_COARSENING;
    shift = fmaxf(fminf(shift, shift_for(room)), fmaxf(least, 1));
  } else if (!(pair_force > 0)) {
    shift = 1;
  }
  scales->force = USUAL_FORCE_SCALE * shift;
  return SALTUS_OK;
}

bool scales_are_weak(const Scales *scales) {
  return scales->staged_force * UNITS_PER_STAGED_UNIT > USUAL_FORCE_SCALE;
}

/* Velocity Verlet's kick is a half, and the atom may have been flying the other way. */
bool scales_hide_cut_force(const Scales *scales, double mass, double dt) {
  return CUT_FORCE_UNITS / scales->force < 4 * blow_up_force(scales, mass, dt);
}
