#include "model/split_choice/surroundings.h"

#include <math.h>

#include "base/units.h"
#include "saltus/kernel.h"

enum { WORDS = 4, CENTRES = 64 * WORDS /* a bit for each */, SHELLS = 20, SLICES = 256, BATCH = 2 * CENTRES };

/* In nm. The shells lie beyond a liquid's sharp peaks, and short of the 1.86 nm at which a new box of water repeats. */
static const double FIRST_SHELL = 0.9, SHELL_WIDTH = 0.04;

/* Of an atom and a centre. They are measured many at a time, which the compiler does with vectors. */
typedef struct Pairs {
  int count, centre[BATCH];
  float charge[BATCH], d[3][BATCH]; /* the atom's, and its place from the centre */
} Pairs;

typedef struct Sample {
  int count, atom[CENTRES];
  float x[CENTRES][3], sign[CENTRES];
  Box reciprocal;
  uint64_t within_reach[3][SLICES][WORDS];  /* of each slice of the box along each of its vectors: these centres */
  double shell_charge[CENTRES][SHELLS + 1]; /* times the centre's sign; the last takes all that lies beyond */
  double squares, squares_nearby;           /* of all charges, and of those inside each centre's first shell */
  Pairs waiting;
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

/* Times CENTRES. It goes by the golden ratio, or a box of copies would give the same atom of each. */
static double place_in(int share, double squares) {
  return share < CENTRES ? squares * (share + fractional_part(share * (sqrt(5) - 1) / 2)) : INFINITY;
}

/* One from each equal share of the charges' squares. */
static void pick_centres(const float *charges, int atom_count, Sample *sample) {
  for (int i = 0; i < atom_count; i++) sample->squares += charges[i] * charges[i];
  double passed = 0, next = 0;
  for (int i = 0, share = 0; i < atom_count; i++) {
    passed += charges[i] * charges[i];
    if (passed * CENTRES > next) sample->atom[sample->count++] = i;
    while (passed * CENTRES > next) next = place_in(++share, sample->squares);
  }
}

static int slice_of(const Sample *sample, int d, const float *x) {
  const double along = dot3(sample->reciprocal.m[d], (double[]){x[0], x[1], x[2]});
  return min_int((int)(fractional_part(along) * SLICES), SLICES - 1);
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

static void add_waiting(const Box *box, Sample *sample) {
  Pairs *pairs = &sample->waiting;
  double shells[BATCH];
  for (int p = 0; p < pairs->count; p++) {
    const double distance = box_image_length(box, pairs->d[0][p], pairs->d[1][p], pairs->d[2][p]);
    shells[p] = (distance - FIRST_SHELL) / SHELL_WIDTH;
  }
  for (int p = 0; p < pairs->count; p++) {
    const int c = pairs->centre[p];
    if (shells[p] < 0) {
      sample->squares_nearby += pairs->charge[p] * pairs->charge[p];
    } else {
      sample->shell_charge[c][min_int((int)shells[p], SHELLS)] += sample->sign[c] * pairs->charge[p];
    }
  }
  pairs->count = 0;
}

static void add_atom(const State *state, float charge, int atom, Sample *sample) {
  Pairs *pairs = &sample->waiting;
  const uint64_t *along[3];
  for (int d = 0; d < 3; d++) along[d] = sample->within_reach[d][slice_of(sample, d, state->x[atom])];
  int p = pairs->count;
  for (int word = 0; word < WORDS; word++) {
    for (uint64_t near = along[0][word] & along[1][word] & along[2][word]; near; near &= near - 1) {
      const int c = pairs->centre[p] = 64 * word + __builtin_ctzll(near);
      pairs->charge[p] = charge;
      for (int d = 0; d < 3; d++) pairs->d[d][p] = state->x[atom][d] - sample->x[c][d];
      p += atom != sample->atom[c];
    }
  }
  pairs->count = p;
  if (p > BATCH - CENTRES) add_waiting(&state->box, sample);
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
  for (int c = 0; c < sample->count; c++) {
    for (int d = 0; d < 3; d++) sample->x[c][d] = input->state.x[sample->atom[c]][d];
    sample->sign[c] = copysignf(1, charges[sample->atom[c]]);
  }
  for (int i = 0; i < input->topology.atom_count; i++) {
    if (charges[i] != 0) add_atom(&input->state, charges[i], i, sample);
  }
  add_waiting(&input->state.box, sample);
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
