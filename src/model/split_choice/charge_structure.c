#include "model/split_choice/charge_structure.h"

#include <math.h>

#include "base/units.h"
#include "model/nonbonded.h"

#define DISTANCE_STEP 0.005 /* nm */
#define CELL_EDGE 0.8       /* nm */

/* A longer residue counts as several. A block of molecules is represented by about SAMPLED_PAIRS of their pairs. */
enum { DISTANCES = 800, LONGEST_RESIDUE = 256, SAMPLED_PAIRS = 20000, CELL_BITS = 18 };

/* Sums over the system. */
typedef struct Moments {
  double products[DISTANCES]; /* of the charges of two atoms of a residue, by their distance, in either order */
  double squares, fourths, residues;
} Moments;

static double charge_product(const Atom *a, const Atom *b) {
  return (a->charge * b->charge + a->charge_b * b->charge_b) / 2;
}

static void add_pair(Moments *moments, double product, double distance) {
  const double place = distance / DISTANCE_STEP;
  if (!(place < DISTANCES - 1)) return;
  const int below = (int)place;
  moments->products[below] += 2 * product * (below + 1 - place);
  moments->products[below + 1] += 2 * product * (place - below);
}

static int residue_end(const MoleculeType *type, int first) {
  const int most = min_int(first + LONGEST_RESIDUE, type->atom_count);
  int end = first;
  while (end < most && type->atoms[end].residue == type->atoms[first].residue) end++;
  return end;
}

/* `x` are the positions of the first of `count` molecules. */
static void add_molecules(const MoleculeType *type, int count, const Box *box, const float (*x)[3], Moments *moments) {
  int64_t pairs = 0;
  for (int first = 0, end = 0; first < type->atom_count; first = end) {
    end = residue_end(type, first);
    pairs += (end - first) * (end - first) / 2;
    moments->residues += count;
  }
  const int sampled = (int)fmin(count, 1 + (double)SAMPLED_PAIRS / (double)(pairs + type->atom_count + 1));
  for (int sample = 0; sample < sampled; sample++) {
    const float(*own)[3] = x + (int64_t)sample * (count / sampled) * type->atom_count;
    for (int i = 0, end = 0; i < type->atom_count; i++) {
      if (i == end) end = residue_end(type, i);
      for (int j = i + 1; j < end; j++) {
        add_pair(moments, charge_product(type->atoms + i, type->atoms + j) * count / sampled,
                 box_distance(box, own[i], own[j]));
      }
    }
  }
}

/* Cells are hashed, since a box may be mostly empty. */
static uint32_t cell_of(const Box *box, const double counts[3], const float *position) {
  const double(*m)[3] = box->m;
  const double c = position[2] / m[2][2];
  const double b = (position[1] - c * m[2][1]) / m[1][1];
  const double along[3] = {(position[0] - c * m[2][0] - b * m[1][0]) / m[0][0], b, c};
  uint32_t hash = 0;
  for (int row = 2; row >= 0; row--)
    hash = (hash + (uint32_t)(fractional_part(along[row]) * counts[row])) * 2654435761U;
  return hash >> (32 - CELL_BITS);
}

/* Adds up the moments, and returns the density. */
static double add_system(const RunInput *input, float *cells, Moments *moments) {
  const Topology *topology = &input->topology;
  const Box *box = &input->state.box;
  const float(*x)[3] = (const float(*)[3])input->state.x;
  double counts[3];
  for (int d = 0; d < 3; d++) counts[d] = fmax(rint(box->m[d][d] / CELL_EDGE), 1);
  double in_one_cell = 0;
  for (const MoleculeBlock *block = topology->blocks; block < topology->blocks + topology->block_count; block++) {
    const MoleculeType *type = &topology->molecule_types[block->type];
    add_molecules(type, block->molecule_count, box, x, moments);
    for (int molecule = 0; molecule < block->molecule_count; molecule++) {
      for (const Atom *atom = type->atoms; atom < type->atoms + type->atom_count; atom++, x++) {
        const double square = charge_product(atom, atom);
        float *cell = cells + cell_of(box, counts, *x);
        in_one_cell += 2 * square * *cell;
        *cell += (float)square;
        moments->squares += square;
        moments->fourths += square * square;
      }
    }
  }
  return fmax(moments->squares, in_one_cell / moments->squares * counts[0] * counts[1] * counts[2]) / box_volume(box);
}

/* Residues screen each other in the random-phase approximation, at room temperature and with a core of 0.08 nm, and
 * ions order into shells, with the peak of a molten alkali halide. On water and its solutions, the errors that follow
 * are within 20% of the true ones. Without the screening they would be three times too large, and favour a short
 * cut-off.
 */
static ChargeStructure structure_of(const Moments *moments, double density, double coulomb_factor, double atom_count) {
  const double thermal_energy = 2.5, core = 0.08, peak_height = 2, peak_place = 17, peak_width = 3;
  ChargeStructure structure = {.density = density,
                               .mean_square = moments->squares / atom_count,
                               .mean_fourth = moments->fourths / atom_count,
                               .residue_atoms = atom_count / moments->residues};
  for (int n = 0; n < STRUCTURE_POINTS; n++) {
    const double k = STRUCTURE_STEP * n + 1e-6;
    const double twice_cosine = 2 * cos(k * DISTANCE_STEP);
    double sum = moments->squares + moments->products[0];
    double sine = sin(k * DISTANCE_STEP), last_sine = 0;
    for (int place = 1; place < DISTANCES; place++) {
      sum += moments->products[place] * sine / (k * DISTANCE_STEP * place);
      const double next = twice_cosine * sine - last_sine;
      last_sine = sine;
      sine = next;
    }
    const double own = structure.residue.at[n] = fmax(sum / moments->squares, 0);
    const double coupling = 4 * PI * coulomb_factor * density / (thermal_energy * k * k) * exp(-pow(core * k, 2));
    if (n == 0) structure.ionic_share = fmin(own, 1);
    structure.whole.at[n] =
        own / (1 + coupling * own) + structure.ionic_share * peak_height * exp(-pow((k - peak_place) / peak_width, 2));
  }
  return structure;
}

saltus_status charge_structure_of_input(const RunInput *input, ChargeStructure *structure, saltus_error *error) {
  SCRATCH_ARENA(scratch);
  NEW(scratch, float, cells, 1 << CELL_BITS, error);
  Moments moments = {0};
  const double density = add_system(input, cells, &moments);
  *structure = structure_of(&moments, density, coulomb_shape(&input->parameters).factor, input->topology.atom_count);
  return SALTUS_OK;
}

/* TIP3P */
ChargeStructure charge_structure_of_water(void) {
  const double square = 0.417 * 0.417, molecules_in_a_cubic_nm = 33;
  Moments moments = {.squares = 6 * square, .fourths = 18 * square * square, .residues = 1};
  add_pair(&moments, -4 * square, 0.09572);
  add_pair(&moments, square, 0.15139);
  return structure_of(&moments, molecules_in_a_cubic_nm * moments.squares, COULOMB_FACTOR, 3);
}

double structure_factor_at(const StructureFactor *factor, double k) {
  const double place = k / STRUCTURE_STEP;
  if (!(place < STRUCTURE_POINTS - 1)) return 1;
  const int below = (int)place;
  return factor->at[below] + (place - below) * (factor->at[below + 1] - factor->at[below]);
}
