#include "ewald/rig.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include "model/nonbonded.h"

/* cmocka.h needs the above. */
#include <cmocka.h>

#define MUST(call)                                          \
  do {                                                      \
    saltus_error error;                                     \
    if ((call) != SALTUS_OK) fail_msg("%s", error.message); \
  } while (0)

double random_signed(uint64_t *seed) {
  *seed = *seed * 6364136223846793005U + 1442695040888963407U;
  return (double)(*seed >> 11) * 0x1p-52 - 1;
}

void sample_create(Sample *sample, Box box, int count, const int size[3], int order) {
  *sample = (Sample){.count = count, .box = box, .size = {size[0], size[1], size[2]}, .order = order};
  uint64_t seed = 1;
  for (int i = 0; i < count; i++) {
    const double size_of_charge = 0.5 + 0.3 * random_signed(&seed);
    sample->charge[i] = i % 7 == 6 ? 0 : (float)((i % 7 % 2 ? -size_of_charge : size_of_charge) + 4.0 / count);
    for (int along = 0; along < 3; along++) {
      const double fraction = (1 + random_signed(&seed)) / 2;
      for (int d = 0; d < 3; d++) sample->x[i][d] += fraction * box.m[along][d];
    }
  }
}

static void take_positions(Rig *rig, Sample *sample) {
  for (int d = 0; d < 3; d++) {
    for (int i = 0; i < sample->count; i++) sample->x[i][d] = rig->x[i][d] = (float)sample->x[i][d];
    for (int i = 0; i < 3; i++) sample->box.m[i][d] = (float)sample->box.m[i][d];
  }
}

Rig *rig_open(Sample *sample, const char *device, int threads) {
  Rig *rig = calloc(1, sizeof *rig);
  if (!rig) abort();
  take_positions(rig, sample);
  for (int i = 0; i < sample->count; i++) rig->atoms[i].charge = rig->atoms[i].charge_b = sample->charge[i];
  rig->molecule = (MoleculeType){.name = "sample", .atom_count = sample->count, .atoms = rig->atoms};
  rig->block.molecule_count = 1;
  rig->input.topology = (Topology){.atom_count = sample->count,
                                   .molecule_type_count = 1,
                                   .block_count = 1,
                                   .molecule_types = &rig->molecule,
                                   .blocks = &rig->block,
                                   .type_count = 1,
                                   .lj = &rig->no_lj};
  rig->input.state = (State){.box = sample->box, .atom_count = sample->count, .x = rig->x};
  rig->input.parameters = (Parameters){.coulombtype = COULOMB_PME,
                                       .rcoulomb = 1,
                                       .epsilon_r = 2,
                                       .ewald_rtol = 1e-5,
                                       .fourier_n = {sample->size[0], sample->size[1], sample->size[2]},
                                       .pme_order = sample->order};
  const CoulombShape shape = coulomb_shape(&rig->input.parameters);
  sample->beta = shape.beta;
  sample->factor = shape.factor;
  MUST(system_create(&rig->input, false, &rig->device.arena, &rig->system, &error));
  MUST(device_open(&rig->device, device, threads, &error));
  rig->decomposition = decomposition_single(&rig->device, rig->system.atoms.count);
  MUST(atom_arrays_create(&rig->decomposition, &rig->arrays, &error));
  MUST(step_sums_create(&rig->system, &rig->decomposition, &rig->sums, &error));
  MUST(atom_arrays_set_positions(&rig->arrays, &rig->system, &rig->decomposition, &rig->input.state.box,
                                 (const float(*)[3])rig->input.state.x, &error));
  rig->setup = (TermSetup){&rig->system, &rig->device, &rig->decomposition, 0, .slots = {0}};
  rig->plan = pme_plan(&rig->system, &rig->device, rig->system.atoms.charge);
  return rig;
}

void rig_close(Rig *rig) {
  device_close(&rig->device);
  free(rig);
}

void rig_build(Rig *rig) {
  MUST(pme_create_for(&rig->setup, (MeshSource){.charges = rig->system.atoms.charge}, &rig->plan, &rig->term, &error));
  rig_prepare(rig);
}

void rig_move(Rig *rig, Sample *sample) {
  take_positions(rig, sample);
  MUST(atom_arrays_set_positions(&rig->arrays, &rig->system, &rig->decomposition, &sample->box,
                                 (const float(*)[3])rig->x, &error));
}

void rig_prepare(Rig *rig) {
  const StepContext context = step_context((Queue){.stream = rig->device.stream}, (Step){0}, &rig->arrays, &rig->sums);
  MUST(rig->term.prepare(rig->term.self, &context, &error));
}

static void take(const Rig *rig, saltus_buffer *buffer, void *to) {
  MUST(saltus_download(rig->device.stream, to, buffer, 0, saltus_buffer_size(buffer), &error));
  MUST(saltus_clear(rig->device.stream, buffer, &error));
}

int rig_compute(Rig *rig, int flags, Outcome *outcome) {
  const StepContext context =
      step_context((Queue){.stream = rig->device.stream}, (Step){.flags = flags}, &rig->arrays, &rig->sums);
  MUST(rig->term.compute(rig->term.self, &context, &error));
  int64_t force[SAMPLE_MAX_ATOMS][3];
  Tally tally;
  Status status;
  take(rig, rig->sums.force, force);
  take(rig, rig->sums.tally, &tally);
  take(rig, rig->sums.status, &status);
  *outcome = (Outcome){.energy = sum_value(tally.energy[INTERACTION_COULOMB_RECIPROCAL])};
  for (int d = 0; d < 3; d++) {
    for (int i = 0; i < 3; i++) outcome->virial[i][d] = sum_value(tally.virial[3 * i + d]);
    for (int i = 0; i < rig->system.atoms.count; i++)
      outcome->force[i][d] = (double)force[i][d] / rig->sums.force_scale;
  }
  return status.faults;
}
