#include "forces/dispersion/dispersion.h"

#include "base/units.h"
#include "model/nonbonded.h"

typedef struct Dispersion {
  const Decomposition *decomposition;
  saltus_kernel *kernel;
  const System *system;
  LennardJones mean;
  Correction states[2];
} Dispersion;

/* LJ-PME's mesh leaves only the difference from its own c6. */
static LennardJones missing_pair(const RunInput *input, size_t a, size_t b) {
  const Topology *topology = &input->topology;
  LennardJones pair = topology->lj[a * topology->type_count + b];
  if (input->parameters.vdwtype == VDW_PME) pair.c6 -= mesh_c6(&input->parameters, topology, (int)a, (int)b);
  return pair;
}

/* Over all pairs of atoms that are not excluded. */
static saltus_status average_pair(const System *system, const int32_t *type, LennardJones *mean, saltus_error *error) {
  const Topology *topology = &system->input->topology;
  const FlatAtoms *atoms = &system->atoms;
  const size_t types = (size_t)topology->type_count;
  SCRATCH_ARENA(scratch);
  NEW(scratch, double, of_type, types, error);
  for (int i = 0; i < atoms->count; i++) of_type[type[i]]++;

  /* Each pair is counted from both sides. */
  LennardJones sum = {0};
  for (size_t a = 0; a < types; a++) {
    for (size_t b = 0; b < types; b++) {
      const double pairs = of_type[a] * (of_type[b] - (a == b));
      const LennardJones missing = missing_pair(system->input, a, b);
      sum.c6 += pairs * missing.c6;
      sum.c12 += pairs * missing.c12;
    }
  }
  const Exclusions *exclusions = &system->exclusions;
  for (int i = 0; i < atoms->count; i++) {
    for (int64_t e = exclusions->start[i]; e < exclusions->start[i + 1]; e++) {
      const LennardJones pair = missing_pair(system->input, type[i], type[exclusions->atoms[e]]);
      sum.c6 -= pair.c6;
      sum.c12 -= pair.c12;
    }
  }
  const double pairs = (double)atoms->count * (atoms->count - 1) - (double)exclusions->start[atoms->count];
  *mean = pairs > 0 ? (LennardJones){sum.c6 / pairs, sum.c12 / pairs} : (LennardJones){0};
  return SALTUS_OK;
}

/* Adds what is lost of V = coefficient r^-power: the integrals over space of that loss and of r / 2 times its slope. */
static void add_power(Correction *self, double atoms, const VdwShape *shape, int power, double coefficient) {
  enum { INTERVALS = 1024 };
  const double shift = (power == 6 ? shape->dispersion : shape->repulsion).shift;
  const double tail = pow(shape->cutoff, 3 - power) / (power - 3);
  double energy = shift * pow(shape->switch_start, 3) / 3 + tail;
  double virial = -power * tail / 2;

  /* Simpson's rule over the switch. */
  const double spacing = (shape->cutoff - shape->switch_start) / INTERVALS;
  for (int i = 0; spacing > 0 && i <= INTERVALS; i++) {
    const double r = shape->switch_start + i * spacing;
    const double weight = (i % INTERVALS == 0 ? 1 : 2 + 2 * (i % 2)) * spacing / 3 * r * r;
    double slope = 0;
    energy += weight * (pow(r, -power) - vdw_shape_at(shape, power, r, &slope));
    virial += weight * (-power * pow(r, -power) - r * slope) / 2;
  }

  const double scale = coefficient * 4 * PI * atoms * atoms / 2;
  self->energy_volume += scale * energy;
  self->virial_volume += scale * virial / 3;
  /* The uniform fluid around an atom includes the atom itself, which has no shifted potential to restore. */
  self->self_energy -= coefficient * shift * atoms / 2;
}

Correction dispersion_of_fluid(const Parameters *parameters, LennardJones mean, double atoms) {
  const DispCorr mode = parameters->dispcorr;
  const VdwShape shape = vdw_shape(parameters);
  Correction correction = {0};
  add_power(&correction, atoms, &shape, 6, -mean.c6);
  if (mode == DISPCORR_ALL_ENER || mode == DISPCORR_ALL_ENER_PRES) add_power(&correction, atoms, &shape, 12, mean.c12);
  if (mode != DISPCORR_ENER_PRES && mode != DISPCORR_ALL_ENER_PRES) correction.virial_volume = 0;
  return correction;
}

static saltus_status compute(void *state, const StepContext *context, saltus_error *error) {
  const Dispersion *self = state;
  if (!(context->step.flags & STEP_VIRIAL) || !decomposition_leads(self->decomposition)) return SALTUS_OK;
  ENQUEUE(context->queue, "Dispersion correction", self->kernel, saltus_config_blocks(self->kernel, 1, 1, 0), error,
          SALTUS_STRUCT(self->states[0]), SALTUS_STRUCT(self->states[1]), SALTUS_STRUCT(context->step), context->cell,
          context->lambdas, context->status, context->tally);
  return SALTUS_OK;
}

static saltus_status find_corrections(Dispersion *self, saltus_error *error) {
  const RunInput *input = self->system->input;
  const FlatAtoms *atoms = &self->system->atoms;
  for (int state = atoms->detached ? 1 : 0; state >= 0; state--) {
    TRY(average_pair(self->system, state == 1 ? atoms->type_b : atoms->type, &self->mean, error));
    if (input->topology.mean_lj) self->mean = *input->topology.mean_lj;
    self->states[state] = dispersion_of_fluid(&input->parameters, self->mean, atoms->count);
  }
  if (!atoms->detached) self->states[1] = self->states[0];
  return SALTUS_OK;
}

static saltus_status refresh(void *self, Change change, saltus_error *error) {
  return change == CHANGE_LENNARD_JONES ? find_corrections(self, error) : SALTUS_OK;
}

saltus_status dispersion_create(const TermSetup *setup, ForceTerm *term, saltus_error *error) {
  const Parameters *parameters = &setup->system->input->parameters;
  const DispCorr mode = parameters->dispcorr;
  if (mode == DISPCORR_NO) return SALTUS_OK;
  const VdwShape shape = vdw_shape(parameters);
  if (shape.switch_start <= 0) {
    return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "DispCorr = %s needs rvdw-switch above zero", dispcorr_names[mode]);
  }

  NEW(&setup->device->arena, Dispersion, self, 1, error);
  self->decomposition = setup->decomposition;
  self->system = setup->system;
  TRY(find_corrections(self, error));

  TRY(BUILD_KERNELS(setup->device, dispersion, error, {"correct_dispersion", &self->kernel}));
  *term = (ForceTerm){.self = self, .compute = compute, .refresh = refresh, .only_with = STEP_VIRIAL};
  (void)snprintf(term->description, sizeof term->description, "Dispersion correction: %s, <C6> %.4e, <C12> %.4e",
                 dispcorr_names[mode], self->mean.c6, self->mean.c12);
  return SALTUS_OK;
}
