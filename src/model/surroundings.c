#include "model/surroundings.h"

#include <math.h>

#include "base/units.h"

enum { CENTRES = 64 /* a bit of a word for each */, SHELLS = 30, SLICES = 256 };
static const double SHELL_WIDTH = 0.02; /* in cut-offs; about as far as a crystal's atoms vibrate */

typedef struct Sample {
  int count, atom[CENTRES];
  Box reciprocal;
  uint64_t within_reach[3][SLICES]; /* of each slice of the box along each of its vectors: these centres */
  double shell_charge[CENTRES][SHELLS];
} Sample;

static void list_charges(const Topology *topology, float *charges) {
  for (const MoleculeBlock *block = topology->blocks; block < topology->blocks + topology->block_count; block++) {
    const MoleculeType *type = &topology->molecule_types[block->type];
    for (int molecule = 0; molecule < block->molecule_count; molecule++) {
      for (const Atom *atom = type->atoms; atom < type->atoms + type->atom_count; atom++)
        *charges++ = (float)((atom->charge + atom->charge_b) / 2);
    }
  }
}

/* One from each equal share of the charges' sizes. Its place in that share goes by the golden ratio, or a box of copies
 * would give the same atom of each. */
static void pick_centres(const float *charges, int atom_count, Sample *sample) {
  double total = 0, passed = 0;
  for (int i = 0; i < atom_count; i++) total += fabsf(charges[i]);
  for (int i = 0, share = 0; i < atom_count; i++) {
    passed += fabsf(charges[i]);
    const int first = share;
    while (share < CENTRES && passed * CENTRES > total * (share + fmod(share * (sqrt(5) - 1) / 2, 1))) share++;
    if (share > first) sample->atom[sample->count++] = i;
  }
}

static int slice_of(const Sample *sample, int d, const float *x) {
  const double along = dot3(sample->reciprocal.m[d], (double[]){x[0], x[1], x[2]});
  return (int)fmin(fmax((along - floor(along)) * SLICES, 0), SLICES - 1);
}

static void mark_slices(const State *state, double reach, Sample *sample) {
  sample->reciprocal = box_reciprocal(&state->box, 1);
  for (int d = 0; d < 3; d++) {
    const double *normal = sample->reciprocal.m[d];
    const int span = (int)fmin(reach * sqrt(dot3(normal, normal)) * SLICES + 1, SLICES);
    for (int c = 0; c < sample->count; c++) {
      const int own = slice_of(sample, d, state->x[sample->atom[c]]);
      for (int step = -span; step <= span; step++)
        sample->within_reach[d][(own + step + SLICES) % SLICES] |= (uint64_t)1 << c;
    }
  }
}

static Surroundings survey(const RunInput *input, const float *charges, Sample *sample) {
  const State *state = &input->state;
  const int atom_count = input->topology.atom_count;
  const double cutoff = input->parameters.rcoulomb;
  mark_slices(state, cutoff * (1 + SHELLS * SHELL_WIDTH), sample);
  double neighbours = 0, squares = 0, net_squares = 0;
  for (int i = 0; i < atom_count; i++) {
    uint64_t near = UINT64_MAX;
    for (int d = 0; d < 3 && near; d++) near &= sample->within_reach[d][slice_of(sample, d, state->x[i])];
    for (; near; near &= near - 1) {
      const int c = __builtin_ctzll(near);
      const double shell =
          (box_distance(&state->box, state->x[i], state->x[sample->atom[c]]) / cutoff - 1) / SHELL_WIDTH;
      neighbours += shell < 0 && i != sample->atom[c];
      if (!(shell >= 0 && shell < SHELLS)) continue;
      sample->shell_charge[c][(int)shell] += charges[i];
      squares += charges[i] * charges[i];
    }
  }
  for (int c = 0; c < sample->count; c++) {
    for (int shell = 0; shell < SHELLS; shell++) net_squares += pow(sample->shell_charge[c][shell], 2);
  }
  const double if_uniform = sample->count * 4 * PI / 3 * pow(cutoff, 3) * atom_count / box_volume(&state->box);
  return (Surroundings){.order = squares > 0 ? net_squares / squares : 0,
                        .crowding = neighbours > 0 ? neighbours / if_uniform : 0};
}

saltus_status surroundings_of_input(const RunInput *input, Surroundings *surroundings, saltus_error *error) {
  SCRATCH_ARENA(scratch);
  NEW(scratch, float, charges, input->topology.atom_count, error);
  NEW(scratch, Sample, sample, 1, error);
  list_charges(&input->topology, charges);
  pick_centres(charges, input->topology.atom_count, sample);
  *surroundings = survey(input, charges, sample);
  return SALTUS_OK;
}
