#include "model/surroundings.h"

#include <math.h>

#include "base/units.h"

enum { WORDS = 4, CENTRES = 64 * WORDS /* a bit for each */, SHELLS = 20, SLICES = 256 };

/* In nm. The shells lie beyond a liquid's sharp peaks, and short of the 1.86 nm at which a new box of water repeats. */
static const double FIRST_SHELL = 0.9, SHELL_WIDTH = 0.04;

typedef struct Sample {
  int count, atom[CENTRES];
  Box reciprocal;
  uint64_t within_reach[3][SLICES][WORDS]; /* of each slice of the box along each of its vectors: these centres */
  double shell_charge[CENTRES][SHELLS];    /* times the centre's sign */
  double squares, squares_nearby;          /* of all charges, and of those inside each centre's first shell */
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

/* One from each equal share of the charges' squares. Its place in that share goes by the golden ratio, or a box of
 * copies would give the same atom of each. */
static void pick_centres(const float *charges, int atom_count, Sample *sample) {
  double passed = 0;
  for (int i = 0; i < atom_count; i++) sample->squares += charges[i] * charges[i];
  for (int i = 0, share = 0; i < atom_count; i++) {
    passed += charges[i] * charges[i];
    const int first = share;
    while (share < CENTRES && passed * CENTRES > sample->squares * (share + fmod(share * (sqrt(5) - 1) / 2, 1)))
      share++;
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
        sample->within_reach[d][(own + step + SLICES) % SLICES][c / 64] |= (uint64_t)1 << c % 64;
    }
  }
}

static void add_atom(const State *state, const float *charges, int atom, Sample *sample) {
  const uint64_t *along[3];
  for (int d = 0; d < 3; d++) along[d] = sample->within_reach[d][slice_of(sample, d, state->x[atom])];
  for (int word = 0; word < WORDS; word++) {
    for (uint64_t near = along[0][word] & along[1][word] & along[2][word]; near; near &= near - 1) {
      const int c = 64 * word + __builtin_ctzll(near), centre = sample->atom[c];
      const double distance = box_distance(&state->box, state->x[atom], state->x[centre]);
      const double shell = (distance - FIRST_SHELL) / SHELL_WIDTH;
      if (shell < 0 && atom != centre) sample->squares_nearby += charges[atom] * charges[atom];
      if (shell >= 0 && shell < SHELLS)
        sample->shell_charge[c][(int)shell] += copysignf(1, charges[centre]) * charges[atom];
    }
  }
}

/* Second differences leave out the smooth layers of charge around an ion in a melt. */
static double order_of(const Sample *sample) {
  double together = 0, apart = 0;
  for (int shell = 1; shell < SHELLS - 1; shell++) {
    double sum = 0;
    for (int c = 0; c < sample->count; c++) {
      const double *charge = sample->shell_charge[c] + shell;
      const double feature = charge[-1] - 2 * charge[0] + charge[1];
      sum += feature;
      apart += feature * feature;
    }
    together += sum * sum;
  }
  return apart > 0 ? together / apart : 0;
}

static Surroundings survey(const RunInput *input, const float *charges, Sample *sample) {
  mark_slices(&input->state, FIRST_SHELL + SHELLS * SHELL_WIDTH, sample);
  for (int i = 0; i < input->topology.atom_count; i++) {
    if (charges[i] != 0) add_atom(&input->state, charges, i, sample);
  }
  const double if_uniform =
      sample->count * 4 * PI / 3 * pow(FIRST_SHELL, 3) * sample->squares / box_volume(&input->state.box);
  return (Surroundings){.order = order_of(sample),
                        .crowding = sample->squares_nearby > 0 ? sample->squares_nearby / if_uniform : 0};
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
